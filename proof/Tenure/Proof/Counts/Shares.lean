import Tenure.Proof.Counts.Tally

/-! # The operations on shares keep the counts right -/

namespace Tenure

open Memory

variable {m : Memory} {frame : Frame} {pointer : Pointer} {index : Nat} {tie : Tie} {copy : Value}
  {share : Share} {answer : Option Nat} {outcome : Outcome} {to source : Var} {place : Place}

theorem Memory.of_shareAt (ok : m.shareAt pointer = .ok (index, tie, copy, share)) :
    m.get pointer.address = some (.handle index tie copy) ∧ m.shares[index]? = some share ∧
      (tie ≠ .weak → 0 < share.owners) := by
  simp only [shareAt, Except.bind_eq_ok] at ok
  obtain ⟨_, -, value, present, ok⟩ := ok
  cases value <;> try contradiction
  obtain ⟨_, alive, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  exact ⟨(present_eq_ok.1 present).1, (share_eq_ok.1 alive).imp_right (by grind)⟩

theorem Memory.of_vaultAt (ok : m.vaultAt pointer = .ok (index, share)) :
    m.shares[index]? = some share ∧ share.isVault ∧ 0 < share.owners := by
  simp only [vaultAt, Except.bind_eq_ok, require_eq_ok] at ok
  obtain ⟨⟨_, _, _, _⟩, found, _, sort, ⟨⟩⟩ := ok
  have := of_shareAt found
  grind

theorem not_holds_hole : ¬Value.hole.Holds index := by simp [Value.Holds, Value.owned]

/-- The operation fails, or recounts a share. -/
def Outcome.Recounts (m : Memory) (outcome : Outcome) : Prop :=
  outcome = .failed m ∨ ∃ index new lost gained,
    Tenure.Recounts m outcome.memory index new lost gained

theorem getElem?_recount {shares : Array Share} {change} (there : shares[index]? = some share)
    (other : Nat) : (shares.modify index change)[other]? = if other =
      index then some (change share) else shares[other]? := by
  grind

theorem weigh_allot {test} (shallow : Shallow test) (hole : m.get (frame.local to) = some .hole) :
    (m.allot frame to share tie copy).weigh test =
      m.weigh test + share.payload.count test + (test (.handle m.shares.size tie copy)).toNat := by
  rw [allot, weigh_fill (m := { m with shares := m.shares.push share }) shallow hole,
    Value.count_handle]
  simp [weigh, kept, Nat.add_assoc]

theorem weigh_count {test step} (there : m.shares[index]? = some share) :
    (m.recount index (·.count tie step)).weigh test = m.weigh test := by
  have := weigh_recount (test := test) (change := (·.count tie step)) there
  cases tie <;> simpa [Share.count] using this

namespace Tally

variable (tally : Tally m)
include tally

theorem freeze {content sharing} (orderly : Orderly m frame (.freeze to source content sharing))
    (ok : (Op.freeze to source content sharing).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨parts, elements, ok⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨duty, got⟩ := elements_eq_ok elements
  obtain rfl : duty = .nothing := orderly.2 _ got
  obtain ⟨_ | ⟨value, _ | _⟩⟩ := parts <;> try (cases ok; exact .inl rfl)
  obtain ⟨_, vacant, ok⟩ := Except.bind_eq_ok.1 ok
  obtain rfl : outcome = .done ((m.write (frame.owner source) .hole).allot frame to
      ⟨false, sharing, content, 1, 0, value⟩ .strong value) := (Except.ok.inj ok).symm
  refine .inr ⟨m.shares.size, ⟨false, sharing, content, 1, 0, value⟩, none, some (.strong, value),
    by simp [Outcome.memory, Array.getElem?_push], fun shallow => ?_,
    by simp [Share.holders, Tie.owns], by simp, by rintro _ _ ⟨⟩; exact ⟨rfl, fun _ _ => rfl⟩,
    nofun, nofun, fun _ ⟨_, _, mem⟩ => ?_⟩
  · have taken := weigh_empty shallow got
    simp only [Value.count_node, shallow.light (value := .node .nothing _) rfl] at taken
    simp [Outcome.memory, weigh_allot shallow
      ((get_write_local (Ne.symm orderly.1)).trans (vacant_eq_ok.1 vacant)), ← taken]
  · obtain ⟨_, there, -⟩ := tally.backed ((has_local got).inside
      (Value.mem_owned.2 (.inr ⟨rfl, .part 0, value, rfl, mem⟩)))
    exact (Array.getElem?_eq_some_iff.1 there).1

omit tally in
theorem build {content sharing}
    (ok : (Op.build to content sharing).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  refine .inr ⟨m.shares.size, ⟨true, sharing, content, 1, 0, .hole⟩, none, some (.vault, .scalar 0),
    by simp [Outcome.memory, Array.getElem?_push], fun shallow => ?_,
    by simp [Share.holders, Tie.owns], by simp, by rintro _ _ ⟨⟩; exact ⟨rfl, nofun⟩,
    nofun, fun _ _ => rfl, nofun⟩
  simp [Outcome.memory, weigh_allot shallow (vacant_eq_ok.1 vacant), Value.count_leaf shallow]

/-- One more handle, where that does not bring a share back to life. -/
theorem another (there : m.shares[index]? = some share) (hole : m.get (frame.local to) = some .hole)
    (backs : share.Backs tie copy) (alive : tie.owns → 0 < share.owners)
    (full : tie.inVault → share.payload ≠ .hole) :
    (Outcome.done (((m.access pointer false).recount index (·.count tie (· + 1))).set
      (frame.local to) (.handle index tie copy))).Recounts m := by
  have still {other copy} (backs : share.Backs other copy) :
      (share.count tie (· + 1)).Backs other copy := by
    obtain ⟨sort, faithful⟩ := backs
    cases tie <;> exact ⟨sort, fun a b => faithful a (by first | exact alive rfl | exact b)⟩
  obtain ⟨freed, unread, older⟩ := tally.tidy there
  refine .inr ⟨index, share.count tie (· + 1), none, some (tie, copy), getElem?_recount there,
    fun shallow => ?_, ?_, fun is backs _ => still (Option.some.inj (is.symm.trans there) ▸ backs),
    by rintro _ _ ⟨⟩; exact still backs, ?_⟩
  · simp only [Outcome.memory, weigh_fill (m := (m.access pointer false).recount ..) shallow hole,
      weigh_count (m := m.access pointer false) there, Value.count_handle]
    rfl
  · cases tie <;> simp [there, Share.holders, Share.count, Tie.owns]
  · have := backs.sort
    cases tie <;> refine ⟨?_, ?_, older⟩ <;> simp_all [Share.count, Tie.inVault]

theorem clone (orderly : Orderly m frame (.clone to place tie))
    (ok : (Op.clone to place tie).execute m frame answer = .ok outcome) : outcome.Recounts m := by
  obtain ⟨-, rfl⟩ | ⟨pointer, located, ok⟩ := at_cases ok
  · exact .inl rfl
  simp only [Except.bind_eq_ok, require_eq_ok] at ok
  obtain ⟨⟨index, old, copy, share⟩, found, _, ties, ok⟩ := ok
  split at ok
  · cases ok; exact .inl rfl
  obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨got, there, -⟩ := of_shareAt found
  obtain ⟨_, same, sort, faithful⟩ := tally.backed (orderly _ located _ got rfl)
  cases same.symm.trans there
  obtain ⟨rfl | rfl, rfl | rfl⟩ :
      (tie = .strong ∨ tie = .weak) ∧ (old = .strong ∨ old = .weak) := by
    simpa using ties
  all_goals exact (tally.another there (vacant_eq_ok.1 vacant) ⟨sort, fun _ => faithful nofun⟩
    (by simp only [Tie.owns]; grind) nofun)

theorem peek (ok : (Op.peek to place).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
  · exact .inl rfl
  obtain ⟨⟨index, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact .inl rfl
  rename_i full
  obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨there, isVault, -⟩ := of_vaultAt found
  exact tally.another there (vacant_eq_ok.1 vacant) ⟨isVault, fun _ _ => rfl⟩ nofun
    fun _ => by simpa using full

omit tally in
/-- A vault that has no readers may be given any value. -/
theorem refill {m' : Memory} {payload} (there : m.shares[index]? = some share)
    (isVault : share.isVault) (alive : 0 < share.owners) (unread : share.others = 0)
    (shares : m'.shares = m.shares.modify index ({ · with payload }))
    (weigh : ∀ test, Shallow test → m'.weigh test = m.weigh test) :
    (Outcome.done m').Recounts m := by
  refine .inr ⟨index, { share with payload }, none, none, (shares ▸ getElem?_recount there :), weigh
    _, by simp [there, Share.holders], @fun old tie _ is ⟨sort, _⟩ pos => ?_, nofun, fun dead =>
      absurd dead (Nat.ne_of_gt alive), fun _ _ => unread, by simp [isVault]⟩
  cases is.symm.trans there
  refine ⟨sort, fun _ => ?_⟩
  cases tie <;> simp_all [Tie.inVault, Tie.owns, Share.holders]

theorem put (ok : (Op.put place source).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
  · exact .inl rfl
  obtain ⟨⟨index, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact .inl rfl
  rename_i notFull
  have empty :=
    Value.isHole_iff.1 (by simpa only [Bool.not_eq_true', Bool.not_eq_false] using notFull)
  obtain ⟨payload, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨there, isVault, alive⟩ := of_vaultAt found
  refine refill there isVault alive ((tally.tidy there).unread isVault empty) rfl
    fun test shallow => ?_
  have taken := weigh_empty (m := m.access pointer false) shallow (present_eq_ok.1 present).1
  have given := weigh_recount (m := (m.access pointer false).write (frame.owner source) .hole)
    (test := test) (change := ({ · with payload })) there
  rw [empty, (Value.count_leaf shallow).1] at given
  exact given.trans taken

omit tally in
theorem take (ok : (Op.take to place).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
  · exact .inl rfl
  obtain ⟨⟨index, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact .inl rfl
  obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨there, isVault, alive⟩ := of_vaultAt found
  refine refill (payload := .hole) there isVault alive (by grind) rfl fun test shallow => ?_
  have taken := weigh_recount (m := m.access pointer false) (test := test)
    (change := ({ · with payload := .hole })) there
  rw [(Value.count_leaf shallow).1] at taken
  exact (weigh_fill (m := (m.access pointer false).recount ..) shallow
    (vacant_eq_ok.1 vacant)).trans taken

omit tally in
/-- The last owner takes the value. -/
theorem last {m' : Memory} (there : m.shares[index]? = some share) (only : share.owners = 1)
    (frozen : share.isVault = false)
    (shares : m'.shares = m.shares.modify index ({ · with owners := 0, payload := .hole }))
    (weigh : ∀ {test}, Shallow test →
      m'.weigh test + (test (.handle index .strong copy)).toNat = m.weigh test) :
    (Outcome.done m').Recounts m := by
  refine .inr ⟨index, { share with owners := 0, payload := .hole }, some (.strong, copy), none,
    (shares ▸ getElem?_recount there :), weigh, ?_, fun is backs _ => ?_, nofun, fun _ => rfl,
    by simp [frozen], fun _ holds => absurd holds not_holds_hole⟩
  · simp [there, Share.holders, Tie.owns, only]
  · cases is.symm.trans there
    exact ⟨backs.sort, nofun⟩

/-- Any other handle just lowers a count. -/
theorem fewer {m' : Memory} (there : m.shares[index]? = some share)
    (pos : 0 < share.holders tie.owns)
    (emptied : tie.owns → share.owners = 1 → share.payload = .hole)
    (shares : m'.shares = m.shares.modify index (·.count tie (· - 1)))
    (weigh : ∀ {test}, Shallow test →
      m'.weigh test + (test (.handle index tie copy)).toNat = m.weigh test) :
    (Outcome.done m').Recounts m := by
  obtain ⟨freed, unread, older⟩ := tally.tidy there
  refine .inr ⟨index, share.count tie (· - 1), some (tie, copy), none,
    (shares ▸ getElem?_recount there :), weigh, ?_, fun is ⟨sort, faithful⟩ _ => ?_, nofun, ?_⟩
  · clear weigh shares emptied
    cases tie <;> simp [there, Share.holders, Share.count, Tie.owns] at pos ⊢ <;> omega
  · cases is.symm.trans there
    cases tie <;> exact ⟨sort, fun a b => faithful a (by simp only [Share.count] at b; omega)⟩
  · have owner (pos : 0 < share.owners) (gone : share.owners - 1 = 0) : share.owners = 1 := by omega
    cases tie with
    | strong | vault => exact ⟨fun gone => emptied rfl (owner pos gone), unread, older⟩
    | weak | peek => exact ⟨freed, fun a b => congrArg (· - 1) (unread a b), older⟩

theorem unshare {onlyLast} (orderly : Orderly m frame (.unshare to source onlyLast))
    (ok : (Op.unshare to source onlyLast).execute m frame answer = .ok outcome) :
    outcome.Recounts m := by
  obtain ⟨⟨index, tie, copy, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact .inl rfl
  rename_i allowed
  obtain ⟨_, vacant, ok⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨got, there, -⟩ := of_shareAt found
  obtain ⟨_, same, ⟨sort, faithful⟩, pos⟩ := tally.held (has_local got)
  cases same.symm.trans there
  have hole := (get_write_local (new := .hole) (Ne.symm orderly)).trans (vacant_eq_ok.1 vacant)
  have taken {test} (shallow : Shallow test) := weigh_empty shallow got
  have shares := write_shares (m := m) (pointer := frame.owner source) (value := .hole)
  generalize m.write (frame.owner source) .hole = paid at ok hole taken shares
  have weigh {test} (shallow : Shallow test) (change parts) :
      ((paid.recount index change).set (frame.local to) (.node .nothing parts)).weigh test =
        (paid.recount index change).weigh test + (parts.toList.map (·.count test)).sum := by
    rw [weigh_fill (m := paid.recount index change) shallow hole, Value.count_node,
      shallow.light rfl]
    simp
  split at ok
  next isLast =>
    cases ok
    obtain ⟨rfl, only⟩ : tie = .strong ∧ share.owners = 1 := by simpa using isLast
    refine last (copy := copy) there only sort (by simp [shares]) @fun test shallow => ?_
    have moved :=
      weigh_recount (test := test) (change := ({ · with owners := 0, payload := .hole }))
        (shares ▸ there)
    rw [← faithful nofun (by omega), (Value.count_leaf shallow).1] at moved
    simp only [weigh shallow, ← taken shallow, Value.count_handle]
    simpa using moved
  next notLast =>
    cases ok
    refine tally.fewer (copy := copy) there pos ?_ (by simp [shares]) fun shallow => ?_
    · clear weigh taken
      cases tie <;> simp [Tie.owns] at allowed notLast ⊢ <;> simp [allowed, notLast]
    · simp [weigh shallow, weigh_count (shares ▸ there), ← taken shallow, Value.count_handle]

theorem recounts {op} (orderly : Orderly m frame op) (onShares : op.isOnShares)
    (ok : op.execute m frame answer = .ok outcome) : outcome.Recounts m := by
  cases op <;> try contradiction
  case freeze => exact tally.freeze orderly ok
  case clone => exact tally.clone orderly ok
  case unshare => exact tally.unshare orderly ok
  case build => exact build ok
  case put => exact tally.put ok
  case take => exact take ok
  case peek => exact tally.peek ok

/-- Any operation keeps the counts of handles right, and the ledger of all else. -/
theorem execute {op} (orderly : Orderly m frame op) (ok : op.execute m frame answer = .ok outcome) :
    Tally outcome.memory ∧ ∀ test, Shallow test → (∀ value, test value → value.isHandle = false) →
      outcome.memory.weigh test + op.discharges test m frame = m.weigh test + op.incurs test := by
  cases onShares : op.isOnShares
  · refine ⟨tally.same ((Op.steady ok).2.2 onShares) fun test handles => ?_,
      fun _ shallow _ => orderly.balance onShares shallow ok⟩
    have none := orderly.tokens (test := test) (fun value is => by
      have := handles value is; cases value <;> first | rfl | cases this) ok
    simpa [none] using orderly.balance onShares (shallow_handles handles) ok
  have none (test) : op.discharges test m frame = 0 ∧ op.incurs test = 0 := by
    cases op <;> first | contradiction | exact ⟨rfl, rfl⟩
  obtain rfl | ⟨_, _, _, _, step⟩ := tally.recounts orderly onShares ok
  · exact ⟨tally, fun test _ _ => by simp [none, Outcome.memory]⟩
  refine ⟨step.tally tally, fun test shallow others => ?_⟩
  have handles (index tie copy) : test (.handle index tie copy) = false :=
    Bool.eq_false_iff.2 fun is => nomatch others _ is
  simpa [none, handles] using step.weigh shallow

end Tally

end Tenure

import Tenure.Proof.Crossing.Operations

/-! # The operations on shares, by which handles change keepers -/

namespace Tenure.Grip.Ready

open Ownership Memory

variable {g : Grip} {keepers : Keepers} {m : Memory} {frame : Frame} {to source : Var}
  {answer : Option Nat} {outcome : Outcome} {place : Place} {tie : Tie} {content : TypeId}
  {sharing : Sharing} {op : Op} {pointer : Pointer} {index : Nat} {share : Share}

private theorem vault (ready : g.Ready keepers m frame op) (named : op.handle = some place)
    (located : m.locate frame place = .ok (some pointer))
    (found : m.vaultAt pointer = .ok (index, share)) : keepers.Allow (.thread g.id) index := by
  obtain ⟨⟨_, _, _, _⟩, found, rest⟩ := Except.bind_eq_ok.1 found
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 rest
  exact ready.handle named located found

/-- Gives the thread another handle to a share that it has one to. -/
private theorem another {copy} (ready : g.Ready keepers m frame op) (mem : to ∈ op.carriers)
    (there : m.shares[index]? = some share) (allowed : keepers.Allow (.thread g.id) index) :
    g.Confined keepers (((m.access pointer false).recount index (·.count tie (· + 1))).set
      (frame.local to) (.handle index tie copy)) :=
  ⟨put (reshare (m := m.access pointer false) ready.confined.stacked) (ready.carriers _ mem)
    (mayHold_handle.2 allowed), by simpa using ready.confined.housed.count there⟩

theorem freeze (ready : g.Ready keepers m frame (.freeze to source content sharing))
    (ok : (Op.freeze to source content sharing).execute m frame answer = .ok outcome) :
    ∃ next, g.Confined next outcome.memory := by
  obtain ⟨⟨_ | ⟨value, _ | _⟩⟩, elements, ok⟩ := Except.bind_eq_ok.1 ok <;>
    try (cases ok; exact ⟨_, ready.confined⟩)
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨_, got⟩ := elements_eq_ok elements
  obtain ⟨next, fresh, confined⟩ := ready.confined.fresh ready.graded
    (if g.levels.ofShare ⟨false, sharing, content, 1, 0, value⟩ = 0 then .anyone else .thread g.id)
  have may := read confined ready.graded (ready.carriers _ (.tail _ (.head _))) exposed_root got
  exact ⟨next, allot ⟨empty confined.stacked, by simpa using confined.housed⟩
    (ready.carriers _ (.head _)) (by rw [write_shares]; exact fresh)
    (.inr ⟨rfl, mayHold_node.1 may _ (by simp)⟩)⟩

theorem build (ready : g.Ready keepers m frame (.build to content sharing))
    (ok : (Op.build to content sharing).execute m frame answer = .ok outcome) :
    ∃ next, g.Confined next outcome.memory := by
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨next, fresh, confined⟩ := ready.confined.fresh ready.graded
    (if g.levels.ofShare ⟨true, sharing, content, 1, 0, .hole⟩ = 0 then .anyone else .thread g.id)
  exact ⟨next, allot confined (ready.carriers _ (.head _)) fresh (.inl rfl)⟩

theorem clone (ready : g.Ready keepers m frame (.clone to place tie))
    (ok : (Op.clone to place tie).execute m frame answer = .ok outcome) :
    g.Confined keepers outcome.memory := by
  obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
  · exact ready.confined
  simp only [Except.bind_eq_ok] at ok
  obtain ⟨⟨_, _, _, _⟩, found, _, -, ok⟩ := ok
  split at ok
  · cases ok; exact ready.confined
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  exact ready.another (.head _) (of_shareAt found).2.1 (ready.handle rfl located found)

theorem peek (ready : g.Ready keepers m frame (.peek to place))
    (ok : (Op.peek to place).execute m frame answer = .ok outcome) :
    g.Confined keepers outcome.memory := by
  obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
  · exact ready.confined
  obtain ⟨⟨_, _⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact ready.confined
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  exact ready.another (.head _) (of_vaultAt found).1 (ready.vault rfl located found)

theorem unshare {onlyLast} (ready : g.Ready keepers m frame (.unshare to source onlyLast))
    (ok : (Op.unshare to source onlyLast).execute m frame answer = .ok outcome) :
    g.Confined keepers outcome.memory := by
  have ⟨stacked, housed⟩ := ready.confined
  obtain ⟨⟨index, tie, copy, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact ready.confined
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  obtain ⟨got, there, -⟩ := of_shareAt found
  refine ⟨put (reshare (empty stacked)) (ready.carriers _ (.head _)) (mayHold_node.2 ?_), ?_⟩
  · split
    case isFalse => simp
    next isLast =>
    obtain rfl : tie = .strong := by grind
    obtain ⟨_, same, frozen, rfl⟩ := ready.tally.faithful (has_local got) nofun nofun
    exact Array.forall_mem_singleton.2 fun _ => housed.inside ready.graded same
      (by simp [frozen, Tie.inVault]) (mayHold_handle.1 (ready.carried (var := source) got))
  · simp only [Outcome.memory, set_shares, recount_shares, write_shares]
    split
    · exact housed.modify there (by simp) fun _ _ holds => absurd holds not_holds_hole
    · exact housed.count there

/-- All that the vault kept is the thread's now. -/
theorem take (ready : g.Ready keepers m frame (.take to place))
    (ok : (Op.take to place).execute m frame answer = .ok outcome) :
    ∃ next, g.Confined next outcome.memory := by
  have ⟨stacked, housed⟩ := ready.confined
  obtain ⟨-, rfl⟩ | ⟨pointer, located, ok⟩ := at_cases ok
  · exact ⟨_, ready.confined⟩
  obtain ⟨⟨index, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact ⟨_, ready.confined⟩
  obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  have there := (of_vaultAt found).1
  refine ⟨keepers.pass (.vault index) (.thread g.id), put (reshare (m := m.access pointer false)
    fun _ _ found tied => ?_) (ready.carriers _ (.head _)) fun _ holds => ?_, ?_⟩
  · simpa using (stacked found tied).pass (giver := .vault index) (taker := .thread g.id) nofun
  · have := (housed.allows ready.graded there holds).pass
      (giver := .vault index) (taker := .thread g.id) nofun
    obtain free | own := ready.vault rfl located found <;> simpa [Keepers.within, *] using this
  simp only [Outcome.memory, set_shares, recount_shares, access_shares]
  refine (housed.modify there (by simp) fun _ _ holds => absurd holds not_holds_hole).pass
    (by simp) ?_
  rintro _ _ emptied ⟨⟩
  rw [getElem?_recount there, if_pos rfl] at emptied
  cases emptied
  rfl

/-- What goes into a sealed vault that any thread may have is the vault's to keep. -/
theorem put {failed next} (ready : g.Ready keepers m frame (.put place source))
    (valid : g.levels.check g.program)
    (typed : ∀ {pointer index share}, m.locate frame place = .ok (some pointer) →
      m.vaultAt pointer = .ok (index, share) → frame.locals.getD source 0 = share.type)
    (whole : m.Whole (m.Crosses frame (.op (.put place source) failed next)))
    (ok : (Op.put place source).execute m frame answer = .ok outcome) :
    ∃ next, g.Confined next outcome.memory := by
  have ⟨stacked, housed⟩ := ready.confined
  obtain ⟨-, rfl⟩ | ⟨pointer, located, ok⟩ := at_cases ok
  · exact ⟨_, ready.confined⟩
  obtain ⟨⟨index, share⟩, found, ok⟩ := Except.bind_eq_ok.1 ok
  dsimp only at ok
  split at ok
  · cases ok; exact ⟨_, ready.confined⟩
  obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  have got := (present_eq_ok.1 present).1
  have there := (of_vaultAt found).1
  suffices ∃ next, g.Stacked next (m.write (frame.owner source) .hole) ∧
      Housed g.levels next m.shares ∧ (0 < g.levels.of share.type →
        ∀ inner, value.Holds inner → next.Allow (next.within index) inner) by
    obtain ⟨next, stacked, housed, kept⟩ := this
    refine ⟨next, stacked.congr ?_, ?_⟩
    · rfl
    simp only [Outcome.memory, recount_shares, write_shares, access_shares]
    exact housed.modify there (by simp) fun _ tied holds => .inr (kept tied _ holds)
  by_cases hides : keepers index = .anyone ∧ 0 < g.levels.of share.type
  case neg =>
    refine ⟨keepers, empty stacked, housed, fun tied _ holds => ?_⟩
    have own := (ready.vault rfl located found).resolve_left (hides ⟨·, tied⟩)
    simpa [Keepers.within, own] using ready.carried (var := source) got (.head _) _ holds
  obtain ⟨sealed, light⟩ := Levels.whole_of_hidden ((housed.free there).1 hides.1 ▸ hides.2)
  obtain ⟨next, housed, spared, moved⟩ :=
    ready.confined.cross (taker := .vault index) ready.graded whole (fun a ⟨_, root⟩ => by
      refine Nat.le_trans (Levels.at_extend valid { root := a.root } a.path) ?_
      rw [root]
      exact Nat.le_of_eq (typed located found ▸ light :)) nofun
  refine ⟨next, fun _ _ found tied => ?_, housed, fun _ _ holds => ?_⟩
  · obtain ⟨outside, found⟩ := handleAt_clear (m := m.overwrite _) found not_holds_hole
    have same := (moved found).2 fun ⟨_, root⟩ => outside ⟨root.symm, List.nil_prefix⟩
    simpa only [Keepers.Allow, same] using stacked found tied
  · obtain ⟨_, inside⟩ := exposed_root.handleAt got holds
    rw [Keepers.within, if_pos (spared _ hides.1)]
    exact (moved inside).1 ⟨⟨_, _, _, located, found, sealed⟩, rfl⟩

end Tenure.Grip.Ready

import Tenure.Proof.Counts.Steady

/-! # What each operation does to the count of some sort of value -/

namespace Tenure

open Memory

variable {test : Value → Bool} {m : Memory} {frame : Frame} {place : Place} {answer : Option Nat}
  {outcome : Outcome} {op : Op}

/-- What the ownership check sees to, and the counts depend on. -/
def Orderly (m : Memory) (frame : Frame) : Op → Prop
  | .discard place _ | .compute (some place) .. => exposed place
  | .swap first second => exposed first ∧ exposed second
  | .move var place _ | .store place var | .exchange place var =>
    ∀ pointer, m.locate frame place = .ok (some pointer) → m.Apart frame pointer var
  | .convert var other _ | .insert var _ other | .remove other var _ | .unshare var other _ =>
    var ≠ other
  | .literal _ value => ∀ path part, value.get path = some part → part.isToken = false
  | .borrow _ _ kind | .split _ _ _ _ kind | .empty _ kind => kind.marks = false
  | .freeze to source .. => to ≠ source ∧ ∀ list ∈ m.get (frame.local source), list.duty = .nothing
  | .clone _ place _ => ∀ pointer, m.locate frame place = .ok (some pointer) →
    ∀ value ∈ m.get pointer.address, value.isHandle → m.Has value
  | _ => True
where
  exposed (place : Place) : Prop :=
    ∀ pointer, m.locate frame place = .ok (some pointer) → m.Exposed pointer.address

/-- Only making a value and discarding one change how many there are. -/
theorem Orderly.balance (orderly : Orderly m frame op) (plain : op.isOnShares = false)
    (shallow : Shallow test) (ok : op.execute m frame answer = .ok outcome) :
    outcome.memory.weigh test + op.discharges test m frame = m.weigh test + op.incurs test := by
  have leaf := Value.count_leaf shallow
  cases op <;> try contradiction
  case discard =>
    obtain ⟨located, rfl⟩ | ⟨pointer, located, ok⟩ := at_cases ok
    · simp [Op.discharges, located, Outcome.memory, Op.incurs]
    simp only [Except.bind_eq_ok, target_eq_ok] at ok
    obtain ⟨old, ⟨-, -, got⟩, done, disposed, ok⟩ := ok
    have := weigh_write (new := .hole) shallow (orderly _ located) got
    simp only [Op.discharges, located, got, Option.elim, Disposal.discharges_eq shallow disposed]
    cases done <;> cases ok
    · rfl
    · rwa [leaf.1] at this
  case compute to _ _ =>
    obtain ⟨_ | _, -, ok⟩ := Except.bind_eq_ok.1 ok
    · cases ok; rfl
    obtain _ | _ := answer
    · cases ok; rfl
    obtain _ | _ := to
    · obtain ⟨_, read, rfl⟩ := Except.fmap_eq_ok.1 ok
      obtain ⟨_, rfl⟩ := readAll_eq_ok read
      rfl
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · rfl
    simp only [Except.bind_eq_ok, Except.fmap_eq_ok] at ok
    obtain ⟨_, read, _, put, rfl⟩ := ok
    obtain ⟨views, rfl⟩ := readAll_eq_ok read
    have exposed := orderly _ located
    exact weigh_putNumber (m := { m with views }) shallow ⟨exposed.stack, exposed.bare⟩ put
  case literal =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨_, vacant, _, -, ⟨⟩⟩ := ok
    exact weigh_fill shallow (vacant_eq_ok.1 vacant)
  case copy =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
    · rfl
    simp only [Except.bind_eq_ok, require_eq_ok] at ok
    obtain ⟨_, vacant, _, -, _, -, _, -, _, copyable, ⟨⟩⟩ := ok
    exact (weigh_fill (m := m.access pointer false) shallow (vacant_eq_ok.1 vacant)).trans
      (congrArg _ (Value.count_light shallow (Bool.and_eq_true_iff.1 copyable).1))
  case borrow =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
    · rfl
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, vacant, _, -, _, -, ⟨⟩⟩ := ok
    exact weigh_grant (m := m.access pointer _) shallow orderly vacant
  case split =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
    · rfl
    split at ok <;> try contradiction
    obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
    dsimp only at ok
    split at ok
    · cases ok; rfl
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, left, _, -, _, -, _, right, ⟨⟩⟩ := ok
    exact (weigh_grant shallow orderly right).trans
      (weigh_grant (m := m.access pointer _) shallow orderly left)
  case move =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · rfl
    obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
    exact weigh_move shallow (orderly _ located) moved
  case convert =>
    obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
    split at ok
    · obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
      refine weigh_move shallow ?_ moved
      exact ⟨exposed_root, fun _ same => orderly (Nat.add_left_cancel (Root.stack.inj same).2.1)⟩
    · cases ok; rfl
  case store =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · rfl
    simp only [Except.bind_eq_ok, require_eq_ok, target_eq_ok] at ok
    obtain ⟨_, -, _, ⟨-, -, got⟩, _, light, _, exchanged, ⟨⟩⟩ := ok
    obtain ⟨same, old⟩ := weigh_exchange shallow (orderly _ located) exchanged
    have := weigh_empty shallow (old.trans got)
    rwa [same, Value.count_light shallow light] at this
  case exchange =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · rfl
    simp only [Except.bind_eq_ok, Except.fmap_eq_ok] at ok
    obtain ⟨_, -, _, -, _, exchanged, rfl⟩ := ok
    exact (weigh_exchange shallow (orderly _ located) exchanged).1
  case swap =>
    obtain ⟨-, rfl⟩ | ⟨left, first, ok⟩ := at_cases ok
    · rfl
    obtain ⟨-, rfl⟩ | ⟨right, second, ok⟩ := at_cases ok
    · rfl
    split at ok
    · cases ok; rfl
    rename_i apart
    simp only [Except.bind_eq_ok, target_eq_ok] at ok
    obtain ⟨one, ⟨-, leftWhole, gotOne⟩, other, ⟨-, rightWhole, gotOther⟩, _, -, _, -, ⟨⟩⟩ := ok
    have apart : ¬left.address.Contains right.address ∧ ¬right.address.Contains left.address := by
      simpa [Region.covers, Address.Contains, leftWhole, rightWhole] using apart
    have := weigh_write (new := other) shallow (orderly.1 _ first) gotOne
    have :=
      weigh_write (new := one) (old := other) (m := m.write left other) shallow
        ((orderly.2 _ second).write apart.1)
        (by rw [get_write, get_set_apart apart.1 apart.2, gotOther])
    simp only [Outcome.memory, Op.discharges, Op.incurs]
    omega
  case insert list _ source =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    · cases ok; rfl
    rename_i bound
    obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨_, got⟩ := elements_eq_ok elements
    have taken := weigh_empty shallow (present_eq_ok.1 present).1
    have put := weigh_reallocate (change := (·.insertIdxIfInBounds index value)) shallow
      ((get_write_local (new := .hole) (Ne.symm orderly)).trans got)
    have more := ((List.perm_insertIdx value parts.toList (i := index) (by simpa using bound)).map
      (·.count test)).sum_nat
    simp only [Array.insertIdxIfInBounds, dif_pos (Nat.not_lt.1 bound), Array.toList_insertIdx,
      more, List.map_cons, List.sum_cons] at put
    simp only [Outcome.memory, Op.discharges, Op.incurs, Array.insertIdxIfInBounds]
    omega
  case remove to list _ =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    case h_2 => cases ok; rfl
    rename_i value got
    obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨_, there⟩ := elements_eq_ok elements
    have taken := weigh_reallocate (change := (·.eraseIdxIfInBounds index)) shallow there
    have fewer := sum_eraseIdx (·.count test) (Array.getElem?_toList.trans got)
    have put :=
      weigh_fill (m := m.reallocate frame list (·.eraseIdxIfInBounds index)) (new := value) shallow
        ((get_modify_other fun same =>
          orderly (Nat.add_left_cancel (Root.stack.inj same).2.1)).trans (vacant_eq_ok.1 vacant))
    simp only [Array.toList_eraseIdxIfInBounds] at taken
    simp only [Outcome.memory, Op.discharges, Op.incurs]
    omega
  case define =>
    simp only [Op.execute] at ok
    split at ok
    case h_2 => cases ok; rfl
    rename_i unset
    obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    have taken := weigh_empty shallow (present_eq_ok.1 present).1
    have put := sum_modify (Option.elim · 0 (·.count test)) (change := fun _ => some value)
      (Array.getElem?_toList.trans unset)
    simp only [List.modify_eq_set, Option.elim_none, Option.elim_some] at put
    simp only [Outcome.memory, Op.discharges, Op.incurs, weigh, kept, write_globals,
      Array.toList_setIfInBounds] at taken ⊢
    omega
  case global =>
    simp only [Op.execute] at ok
    split at ok
    · cases ok; rfl
    obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    exact weigh_grant shallow rfl vacant
  case empty =>
    obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    exact weigh_grant shallow orderly vacant

/-- Handles and marks are neither made nor discarded so. -/
theorem Orderly.tokens (orderly : Orderly m frame op) (tokens : ∀ value, test value → value.isToken)
    (ok : op.execute m frame answer = .ok outcome) :
    op.discharges test m frame = 0 ∧ op.incurs test = 0 := by
  cases op <;> try exact ⟨rfl, rfl⟩
  case discard =>
    obtain ⟨located, -⟩ | ⟨pointer, located, ok⟩ := at_cases ok
    · simp [Op.discharges, located, Op.incurs]
    simp only [Except.bind_eq_ok, target_eq_ok] at ok
    obtain ⟨old, ⟨-, -, got⟩, done, disposed, -⟩ := ok
    simp [Op.discharges, located, got, Disposal.discharges_tokens tokens disposed, Op.incurs]
  case literal =>
    exact ⟨rfl, Value.count_eq_zero fun path part got => by have := orderly path part got; grind⟩

end Tenure

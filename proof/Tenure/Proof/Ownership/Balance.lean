import Tenure.Proof.Ownership.Counting
import Tenure.Proof.Ownership.Writes

/-! # What each operation does to the count of duties -/

namespace Tenure.Ownership

variable {duty : Duty} {s : Scope} {state next : Presence} {m : Memory} {pointer : Pointer}
  {var other : Var}
  {place : Place} {t u : TypeId} {part : Option Path} {answer : Option Nat} {outcome : Outcome}

def _root_.Tenure.Outcome.memory : Outcome → Memory
  | .done m | .failed m => m

theorem at_eq_ok {frame rest} (ok : m.at frame place rest = .ok outcome) :
    m.locate frame place = .ok none ∧ outcome = .failed m ∨
      ∃ pointer, m.locate frame place = .ok (some pointer) ∧ rest pointer = .ok outcome := by
  obtain ⟨_ | pointer, located, ok⟩ := Except.bind_eq_ok.1 ok
  · cases ok; exact .inl ⟨located, rfl⟩
  · exact .inr ⟨pointer, located, ok⟩

theorem Scope.Destination.apart (dest : s.Destination state m var t pointer part)
    (h : s.Inv state m)
    (isLocal : s.c.localType other = some u) (different : other ≠ var) :
    m.Apart s.frame pointer other := by
  refine ⟨dest.onStack, ?_⟩
  simp only [Frame.owner, h.wf.local_eq isLocal]
  exact fun holds =>
    (dest.elsewhere h (Scope.owned_of_local isLocal) different holds dest.covers).symm

/-- What the check sees to, and the count depends on: no value is put inside itself or in
a global. -/
def Orderly (m : Memory) (frame : Frame) : Op → Prop
  | .discard place _ => onStack place
  | .swap first second => onStack first ∧ onStack second
  | .move var place _ | .store place var | .exchange place var =>
    ∀ pointer, m.locate frame place = .ok (some pointer) → m.Apart frame pointer var
  | .convert var other _ | .insert var _ other | .remove other var _ => var ≠ other
  | _ => True
where
  onStack (place : Place) : Prop :=
    ∀ pointer, m.locate frame place = .ok (some pointer) →
      ∃ index, pointer.address.root = .stack index

theorem Scope.Inv.orderly {op} (h : s.Inv state m) (check : s.c.transfer state op = some next) :
    Orderly m s.frame op := by
  cases op with
  | discard =>
    obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
    exact fun _ ok => (Found.destination ((h.locate located).of_ok ok)).onStack
  | swap first second =>
    obtain ⟨⟨_, _⟩, read, check⟩ := Option.bind_eq_some_iff.1 check
    split at check <;> try contradiction
    rename_i same; cases same
    have h := (h.weaken (Presence.implies_lend (place := first))).weaken
      (Presence.implies_lend (place := second))
    exact ⟨fun _ ok => (Destination.whole ((h.read read).of_ok ok)).onStack, fun _ ok =>
      (Destination.whole ((h.grants (guard_bind_eq_some.1 check).1).2.of_ok ok)).onStack⟩
  | move =>
    obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
    obtain ⟨⟨different, -⟩, check⟩ := guard_bind_eq_some.1 check
    obtain ⟨_, produce, -⟩ := Option.bind_eq_some_iff.1 check
    exact fun _ ok => (Found.destination ((h.locate located).of_ok ok)).apart h
      (h.vacant (guard_bind_eq_some.1 produce).1).1 different
  | store | exchange =>
    obtain ⟨_, filled, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨different, check⟩ := guard_bind_eq_some.1 check
    obtain ⟨_, writes, -⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨_, _, _, _, -, -, located⟩ := h.write writes
    exact fun _ ok => (And.left (located.of_ok ok)).apart (h.weaken Presence.implies_prepare)
      (h.filled filled).1 different
  | convert =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    exact (guard_bind_eq_some.1 check).1.1
  | insert =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    exact (guard_bind_eq_some.1 check).1.1.symm
  | remove => exact (guard_bind_eq_some.1 (guard_bind_eq_some.1 check).2).1.symm
  | _ => trivial

open Memory

/-- Only making a value and discarding one change how many have a duty. -/
theorem Orderly.balance {frame op} (orderly : Orderly m frame op) (real : duty ≠ .nothing)
    (ok : op.execute m frame answer = .ok outcome) :
    outcome.memory.owes duty + op.discharges duty m frame = m.owes duty + op.incurs duty := by
  have leaf := Value.owes_leaf real
  have roots {var other} (different : var ≠ other) :
      (frame.local var).root ≠ (frame.local other).root := by
    simpa [Frame.local]
  cases op with
  | discard =>
    obtain ⟨located, rfl⟩ | ⟨pointer, located, ok⟩ := at_eq_ok ok
    · simp [Op.discharges, located, Outcome.memory, Op.incurs]
    simp only [Except.bind_eq_ok, target_eq_ok] at ok
    obtain ⟨old, ⟨-, -, got⟩, done, disposed, ok⟩ := ok
    obtain ⟨_, stack⟩ := orderly _ located
    have := owes_write (duty := duty) (new := .hole) stack got
    simp only [Op.discharges, located, got, Option.elim, Disposal.discharges_eq real disposed]
    cases done <;> cases ok
    · rfl
    · rwa [leaf.1] at this
  | compute to =>
    obtain ⟨_ | _, -, ok⟩ := Except.bind_eq_ok.1 ok
    · cases ok; rfl
    obtain _ | _ := answer
    · cases ok; rfl
    obtain _ | _ := to
    · obtain ⟨_, read, rfl⟩ := Except.fmap_eq_ok.1 ok
      exact owes_readAll read
    obtain ⟨-, rfl⟩ | ⟨_, -, ok⟩ := at_eq_ok ok
    · rfl
    simp only [Except.bind_eq_ok, Except.fmap_eq_ok] at ok
    obtain ⟨_, read, _, put, rfl⟩ := ok
    exact (owes_putNumber real put).trans (owes_readAll read)
  | literal =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨_, vacant, _, -, ⟨⟩⟩ := ok
    exact owes_fill real vacant
  | copy =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_eq_ok ok
    · rfl
    simp only [Except.bind_eq_ok, require_eq_ok] at ok
    obtain ⟨_, vacant, _, -, _, -, _, -, _, copyable, ⟨⟩⟩ := ok
    exact (owes_fill (m := m.access pointer false) real vacant).trans
      (congrArg _ (Value.owes_eq_zero real (Bool.and_eq_true_iff.1 copyable).1))
  | borrow =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_eq_ok ok
    · rfl
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, vacant, _, -, _, -, ⟨⟩⟩ := ok
    exact owes_grant (m := m.access pointer _) real vacant
  | split =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_eq_ok ok
    · rfl
    split at ok <;> try contradiction
    obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
    dsimp only at ok
    split at ok
    · cases ok; rfl
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, left, _, -, _, -, _, right, ⟨⟩⟩ := ok
    exact (owes_grant real right).trans (owes_grant (m := m.access pointer _) real left)
  | move =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_eq_ok ok
    · rfl
    obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
    exact owes_move (orderly _ located) moved
  | convert =>
    obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
    split at ok
    · obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
      refine owes_move ?_ moved
      exact ⟨⟨_, rfl⟩, fun _ => roots orderly⟩
    · cases ok; rfl
  | store _ source =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_eq_ok ok
    · rfl
    simp only [Except.bind_eq_ok, require_eq_ok, target_eq_ok] at ok
    obtain ⟨_, -, _, ⟨-, -, got⟩, _, light, _, exchanged, ⟨⟩⟩ := ok
    obtain ⟨same, old⟩ := owes_exchange (duty := duty) (orderly _ located) exchanged
    have := owes_write (duty := duty) (new := .hole) (pointer := frame.owner source) rfl
      (old.trans got)
    rwa [same, leaf.1, Value.owes_eq_zero real light] at this
  | exchange =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_eq_ok ok
    · rfl
    simp only [Except.bind_eq_ok, Except.fmap_eq_ok] at ok
    obtain ⟨_, -, _, -, _, exchanged, rfl⟩ := ok
    exact (owes_exchange (orderly _ located) exchanged).1
  | swap =>
    obtain ⟨-, rfl⟩ | ⟨left, first, ok⟩ := at_eq_ok ok
    · rfl
    obtain ⟨-, rfl⟩ | ⟨right, second, ok⟩ := at_eq_ok ok
    · rfl
    split at ok
    · cases ok; rfl
    rename_i apart
    simp only [Except.bind_eq_ok, target_eq_ok] at ok
    obtain ⟨one, ⟨-, leftWhole, gotOne⟩, other, ⟨-, rightWhole, gotOther⟩, _, -, _, -, ⟨⟩⟩ := ok
    simp only [Bool.or_eq_true, not_or, covers_solo (.inl leftWhole),
      covers_solo (.inl rightWhole)] at apart
    have := owes_write (duty := duty) (new := other) (orderly.1 _ first).choose_spec gotOne
    have := owes_write (duty := duty) (new := one) (m := m.write left other)
      (orderly.2 _ second).choose_spec
      (old := other) (by rw [get_write, get_set_apart apart.1 apart.2, gotOther])
    simp only [Outcome.memory, Op.discharges, Op.incurs]
    omega
  | insert list _ source =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    · cases ok; rfl
    rename_i bound
    obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    have taken := owes_write (duty := duty) (new := .hole) (pointer := frame.owner source) rfl
      (present_eq_ok.1 present).1
    have put := owes_reallocate (duty := duty) (m := m.write (frame.owner source) .hole)
      (frame := frame) (var := list) (parts := parts)
      (change := (·.insertIdxIfInBounds index value)) (by
        rw [← elements]
        simp only [Memory.elements, Memory.present, find, get_write,
          get_set_other (address := (frame.owner source).address) (roots (Ne.symm orderly))])
    have more := ((List.perm_insertIdx value parts.toList (i := index) (by simpa using bound)).map
      (·.owes duty)).sum_nat
    simp only [Array.insertIdxIfInBounds, dif_pos (Nat.not_lt.1 bound), Array.toList_insertIdx,
      more, List.map_cons, List.sum_cons] at put
    simp only [Outcome.memory, Op.discharges, Op.incurs, Array.insertIdxIfInBounds]
    omega
  | remove to list =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    case h_2 => cases ok; rfl
    rename_i value got
    obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    have taken := owes_reallocate (duty := duty) (change := (·.eraseIdxIfInBounds index)) elements
    have fewer := sum_eraseIdx (·.owes duty) (Array.getElem?_toList.trans got)
    have put := owes_fill (m := m.reallocate frame list (·.eraseIdxIfInBounds index)) (new := value)
      (frame := frame) (var := to) (done := ()) real (by
        rw [← vacant]
        simp only [Memory.vacant, find, reallocate, get_modify_other (roots orderly),
          get_overwrite])
    simp only [Array.toList_eraseIdxIfInBounds] at taken
    simp only [Outcome.memory, Op.discharges, Op.incurs]
    omega
  | define index source =>
    simp only [Op.execute] at ok
    split at ok
    case h_2 => cases ok; rfl
    rename_i unset
    obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    have taken := owes_write (duty := duty) (new := .hole) (pointer := frame.owner source) rfl
      (present_eq_ok.1 present).1
    have put := sum_modify (Option.elim · 0 (·.owes duty)) (change := fun _ => some value)
      (Array.getElem?_toList.trans unset)
    simp only [List.modify_eq_set, Option.elim_none, Option.elim_some] at put
    simp only [Outcome.memory, Op.discharges, Op.incurs, owes, globalsOwe, write_globals,
      Array.toList_setIfInBounds] at taken ⊢
    omega
  | global =>
    simp only [Op.execute] at ok
    split at ok
    · cases ok; rfl
    obtain ⟨_, vacant, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    exact owes_grant real vacant

end Tenure.Ownership

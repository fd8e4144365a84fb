import Tenure.Kernel.Ledger
import Tenure.Proof.Ownership.Heads

/-! # How the changes of memory change the count of duties -/

namespace Tenure

variable {duty : Duty} {value old new : Value} {m m' : Memory} {a : Address} {frame : Frame}
  {var : Var}
  {pointer : Pointer}

theorem sum_modify {α} {list : List α} {index item change} (count : α → Nat)
    (got : list[index]? = some item) :
    ((list.modify index change).map count).sum + count item =
      (list.map count).sum + count (change item) := by
  induction list generalizing index with
  | nil => cases got
  | cons _ _ ih =>
    cases index with
    | zero => cases got; simp; omega
    | succ => have := ih got; simp; omega

theorem sum_eraseIdx {α} {list : List α} {index item} (count : α → Nat)
    (got : list[index]? = some item) :
    ((list.eraseIdx index).map count).sum + count item = (list.map count).sum := by
  induction list generalizing index with
  | nil => cases got
  | cons _ _ ih =>
    cases index with
    | zero => cases got; simp; omega
    | succ => have := ih got; simp; omega

namespace Value

theorem owes_node {own parts} : (node own parts).owes duty =
    (node own parts).owesItself duty + (parts.toList.map (·.owes duty)).sum := by
  rw [owes]; simp

theorem owes_variant {own tag payload} : (variant own tag payload).owes duty =
    (variant own tag payload).owesItself duty + payload.owes duty := by
  rw [owes]

theorem owesItself_node {own parts} :
    (node own parts).owesItself duty = (node own #[]).owesItself duty := rfl

theorem owes_eq_zero (real : duty ≠ .nothing) (light : value.within .nothing) :
    value.owes duty = 0 := by
  induction value using parts_induction with | step value ih
  obtain ⟨own, parts⟩ := all_iff_parts.1 light
  have own : value.owesItself duty = 0 := if_neg (by grind)
  cases value with
  | node =>
    simp only [owes_node, own, Nat.zero_add, List.sum_eq_zero_iff_forall_eq_nat,
      List.forall_mem_map]
    intro part mem
    obtain ⟨index, got⟩ := Array.getElem?_of_mem (Array.mem_toList_iff.1 mem)
    exact ih (.part index) part got (parts (.part index) part got)
  | variant _ tag payload =>
    rw [owes_variant, own, ih (.part tag) payload (by simp) (parts (.part tag) payload (by simp))]
  | _ => simp [owes, own]

theorem owes_leaf (real : duty ≠ .nothing) :
    hole.owes duty = 0 ∧ (∀ bits, (scalar bits).owes duty = 0) ∧
    ∀ seen, (view seen).owes duty = 0 := by
  simp [owes, owesItself, Value.duty, real.symm]

theorem owes_modify {path} (got : value.get path = some old) :
    (value.modify (fun _ => new) path).owes duty + old.owes duty =
      value.owes duty + new.owes duty := by
  induction path generalizing value with
  | nil => cases got; simp [Nat.add_comm]
  | cons key path ih =>
    obtain ⟨part, isPart, got⟩ := Option.bind_eq_some_iff.1 got
    have := ih got
    cases value <;> cases key <;> simp at isPart
    · rename_i parts _
      have := sum_modify (·.owes duty) (change := (modify (fun _ => new) · path))
        (Array.getElem?_toList.trans isPart)
      simp only [modify, owes_node, Array.toList_modify]
      rw [owesItself_node, owesItself_node (parts := parts)]
      omega
    · simp only [modify, owes_variant, if_pos isPart.1, isPart.2, Nat.add_assoc, this]
      rfl

end Value

theorem Disposal.discharges_eq {how : Disposal} {done} (real : duty ≠ .nothing)
    (check : how.check value = .ok done) :
    how.discharges duty value = if done then value.owes duty else 0 := by
  have zero {value} := Value.owes_eq_zero (value := value) real
  cases how
  · simp [Disposal.check] at check
    simp [discharges, zero check.1]
  · simp [Disposal.check] at check
    simp [discharges, check]
  · cases value <;> simp [Disposal.check, -Array.all_eq_true] at check
    · have := Array.all_eq_true'.1 check.1
      simp +contextual [discharges, check.2, Value.owes_node,
        List.sum_eq_zero_iff_forall_eq_nat, zero, this]
    · simp [discharges, check.2, Value.owes_variant, zero check.1]
  · cases value <;> cases check
    rename_i parts
    obtain ⟨_ | _⟩ := parts <;> simp [discharges, Value.owes_node]

namespace Memory

def owes (duty : Duty) (m : Memory) : Nat :=
  (m.stack.toList.map (·.owes duty)).sum + m.globalsOwe duty

theorem owes_set {index} (stack : a.root = .stack index) (got : m.get a = some old) :
    (m.set a new).owes duty + old.owes duty = m.owes duty + new.owes duty := by
  obtain ⟨root, there, got⟩ := Option.bind_eq_some_iff.1 got
  rw [stack] at there
  have := Value.owes_modify (duty := duty) (new := new) got
  have := sum_modify (·.owes duty) (change := (Value.modify (fun _ => new) · a.path))
    (Array.getElem?_toList.trans there)
  simp only [set, modify, stack, owes, globalsOwe, Array.toList_modify]
  omega

theorem owes_write {index} (stack : pointer.address.root = .stack index)
    (got : m.get pointer.address = some old) :
    (m.write pointer new).owes duty + old.owes duty = m.owes duty + new.owes duty :=
  owes_set (m := m.overwrite pointer) stack got

theorem owes_fill {done} (real : duty ≠ .nothing) (vacant : m.vacant frame var = .ok done) :
    (m.set (frame.local var) new).owes duty = m.owes duty + new.owes duty := by
  simp [Memory.vacant] at vacant
  simpa [Value.owes_leaf real] using owes_set (duty := duty) (new := new)
    (a := frame.local var) rfl vacant

theorem owes_grant {done region kind} (real : duty ≠ .nothing)
    (vacant : m.vacant frame var = .ok done) :
    (m.grant (frame.local var) region kind).owes duty = m.owes duty :=
  (owes_fill (m := { m with views := _, clock := _ }) real vacant).trans
    (by simp [Value.owes_leaf real])

theorem target_eq_ok : m.target pointer = .ok value ↔
    pointer.writable ∧ pointer.window = .whole ∧ m.get pointer.address = some value := by
  simp [target]

/-- The pointer is to the stack, and into the variable only by a view that a write to it ends. -/
structure Apart (m : Memory) (frame : Frame) (pointer : Pointer) (var : Var) : Prop where
  stack : ∃ index, pointer.address.root = .stack index
  elsewhere {value : Value} : (m.write (frame.owner var) value).holds pointer →
    (frame.owner var).address.root ≠ pointer.address.root

theorem owes_exchange (apart : m.Apart frame pointer var)
    (ok : m.exchange frame pointer var = .ok m') :
    m'.owes duty = m.owes duty ∧ m'.get (frame.local var) = m.get pointer.address := by
  simp [exchange, target_eq_ok] at ok
  obtain ⟨old, ⟨-, -, gotOld⟩, new, gotNew, holds, rfl⟩ := ok
  obtain ⟨_, stack⟩ := apart.stack
  have elsewhere := apart.elsewhere holds
  have first := owes_write (duty := duty) (new := old) (pointer := frame.owner var) rfl gotNew
  have second := owes_write (duty := duty) (new := new) (m := m.write (frame.owner var) old) stack
    (old := old) (by rw [get_write, get_set_other elsewhere, gotOld])
  refine ⟨by omega, ?_⟩
  rw [get_write, get_set_other (other := frame.local var) elsewhere.symm, get_write, gotOld]
  exact get_set_self rfl gotNew

theorem owes_move (apart : m.Apart frame pointer var) (ok : m.move frame var pointer = .ok m') :
    m'.owes duty = m.owes duty := by
  simp only [move, Except.bind_eq_ok] at ok
  obtain ⟨_, -, _, -, ok⟩ := ok
  exact (owes_exchange apart ok).1

theorem owes_reallocate {parts change} (ok : m.elements frame var = .ok parts) :
    (m.reallocate frame var change).owes duty + (parts.toList.map (·.owes duty)).sum =
      m.owes duty + ((change parts).toList.map (·.owes duty)).sum := by
  obtain ⟨list, present, ok⟩ := Except.bind_eq_ok.1 ok
  have got := (present_eq_ok.1 present).1
  cases list <;> cases ok
  rw [reallocate, Frame.local, modify_eq_set (m := m.overwrite _) got]
  have := owes_write (duty := duty) (new := .node ‹_› (change parts))
    (pointer := frame.owner var) rfl got
  simp only [Value.owes_node, write, Frame.owner, Frame.local, Value.reshape] at this ⊢
  rw [Value.owesItself_node, Value.owesItself_node (parts := change parts)] at this
  omega

theorem owes_readAll {pointers} (ok : m.readAll pointers = .ok m') :
    m'.owes duty = m.owes duty := by
  induction pointers generalizing m with
  | nil => cases ok; rfl
  | cons _ _ ih =>
    simp only [readAll, Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, -, ok⟩ := ok
    exact (ih ok).trans rfl

theorem owes_putNumber {bits} (real : duty ≠ .nothing) (ok : m.putNumber pointer bits = .ok m') :
    m'.owes duty = m.owes duty := by
  simp only [putNumber, Except.bind_eq_ok, target_eq_ok] at ok
  obtain ⟨_, -, old, ⟨-, -, got⟩, ok⟩ := ok
  cases root : pointer.address.root with
  | global => cases old <;> cases ok <;> (rw [write, set, modify_global root]; rfl)
  | stack =>
    have := owes_write (duty := duty) (new := .scalar bits) root got
    cases old <;> cases ok <;> simpa [Value.owes_leaf real] using this

theorem owes_push {locals leases} (real : duty ≠ .nothing) :
    (m.push locals leases).owes duty = m.owes duty := by
  simp [owes, globalsOwe, push, Value.owes_leaf real]

theorem owes_pop (real : duty ≠ .nothing) (ok : m.pop frame = .ok m') :
    m'.owes duty = m.owes duty := by
  have popped := popped ok
  obtain ⟨_, light, -⟩ := Except.bind_eq_ok.1 ok
  have light := Array.all_eq_true'.1 (require_eq_ok.1 light)
  have gone : ((m.stack.toList.drop frame.base).map (·.owes duty)).sum = 0 := by
    simp only [List.sum_eq_zero_iff_forall_eq_nat, List.forall_mem_map]
    refine fun value mem => Value.owes_eq_zero real (light value ?_)
    rw [← Array.mem_toList_iff, Array.toList_extract, List.extract,
      List.take_of_length_le (by simp)]
    exact mem
  have := congrArg (fun values => (values.map (Value.owes duty)).sum)
    (m.stack.toList.take_append_drop frame.base)
  simp only [List.map_append, List.sum_append, gone] at this
  simp [owes, globalsOwe, popped.stack, popped.globals, ← this]

end Memory

end Tenure

import Tenure.Kernel.Machine
import Tenure.Proof.Region
import Tenure.Proof.Value

/-! # What the primitive changes of memory do to each of its parts -/

namespace Tenure.Memory

variable {m m' : Memory} {address other : Address} {path : List Key} {value : Value}
  {change : Value → Value} {pointer : Pointer} {writes : Bool} {view : View} {root : Root}
  {region : Region} {kind : Kind} {frame : Frame} {index : Nat}

/-! ## Reading -/

theorem get_extend : m.get (address.extend path) = (m.get address).bind (·.get path) := by
  simp [get, Value.get_append, Option.bind_assoc]

@[simp] theorem find_eq_ok : m.find address = .ok value ↔ m.get address = some value := by
  unfold find; split <;> simp [*]

@[simp] theorem find_eq_error {fault} :
    m.find address = .error fault ↔ m.get address = none ∧ .confusion = fault := by
  unfold find; split <;> simp [*]

@[simp] theorem present_eq_ok {fault} :
    m.present address fault = .ok value ↔ m.get address = some value ∧ value.isHole = false := by
  simp [present]

/-- The view that is kept at an address, ended or not. -/
def viewAt (m : Memory) (address : Address) : Option View := (m.get address).bind Value.asView

theorem viewAt_eq_some : m.viewAt address = some view ↔ m.get address = some (.view view) := by
  simp [viewAt, Option.bind_eq_some_iff]

theorem viewAt_extend : m.viewAt (address.extend path) = (m.get address).bind (·.viewAt path) := by
  simp [viewAt, get_extend, Value.viewAt, Option.bind_assoc]

/-! ## `modify` and `set` -/

@[simp] theorem modify_views : (m.modify address change).views = m.views := by
  unfold modify; split <;> rfl
@[simp] theorem modify_leases : (m.modify address change).leases = m.leases := by
  unfold modify; split <;> rfl
@[simp] theorem modify_clock : (m.modify address change).clock = m.clock := by
  unfold modify; split <;> rfl
@[simp] theorem modify_globals : (m.modify address change).globals = m.globals := by
  unfold modify; split <;> rfl
@[simp] theorem modify_size : (m.modify address change).stack.size = m.stack.size := by
  unfold modify; split <;> simp

@[simp] theorem set_views : (m.set address value).views = m.views := modify_views
@[simp] theorem set_leases : (m.set address value).leases = m.leases := modify_leases
@[simp] theorem set_clock : (m.set address value).clock = m.clock := modify_clock
@[simp] theorem set_globals : (m.set address value).globals = m.globals := modify_globals
@[simp] theorem set_size : (m.set address value).stack.size = m.stack.size := modify_size

theorem modify_global (global : address.root = .global index) : m.modify address change = m := by
  simp [modify, global]

theorem root_modify_self (stack : address.root = .stack index) :
    (m.modify address change).root address.root =
      (m.root address.root).map (·.modify change address.path) := by
  simp [modify, stack, Memory.root, Array.getElem?_modify]

theorem root_modify_other (different : address.root ≠ root) :
    (m.modify address change).root root = m.root root := by
  unfold modify
  split <;> cases root <;> simp_all [Memory.root, Array.getElem?_modify]

theorem get_modify_above (stack : address.root = .stack index) :
    (m.modify (address.extend path) change).get address =
      (m.get address).map (·.modify change path) := by
  have := root_modify_self (m := m) (change := change) (address := address.extend path) stack
  rw [Address.extend_root] at this
  cases found : m.root address.root <;> simp [get, this, found, Value.get_modify_above]

theorem get_modify_self (stack : address.root = .stack index) :
    (m.modify address change).get address = (m.get address).map change := by
  simpa using get_modify_above (path := []) stack

theorem get_modify_below (stack : address.root = .stack index) :
    (m.modify address change).get (address.extend path) =
      (m.get address).bind fun old => (change old).get path := by
  simp [get_extend, get_modify_self stack, Option.bind_map, Function.comp_def]

/-- What no change at a path does to a value, no change at an address does to memory. -/
private theorem modify_unseen {α} (see : Value → Option α)
    (unseen : address.root = other.root →
      ∀ value, see (value.modify change address.path) = see value) :
    ((m.modify address change).root other.root).bind see = (m.root other.root).bind see := by
  by_cases same : address.root = other.root
  · cases found : address.root with
    | global => rw [modify_global found]
    | stack =>
      simp [← same, root_modify_self found, Option.bind_map, Function.comp_def, unseen same]
  · rw [root_modify_other same]

theorem get_modify_apart (notBelow : ¬address.Contains other) (notAbove : ¬other.Contains address) :
    (m.modify address change).get other = m.get other :=
  modify_unseen _ fun same _ =>
    Value.get_modify_apart (notBelow ⟨same, ·⟩) (notAbove ⟨same.symm, ·⟩)

theorem get_modify_other (different : address.root ≠ other.root) :
    (m.modify address change).get other = m.get other := by
  simp [get, root_modify_other different]

theorem viewAt_modify_outside (outside : ¬address.Contains other) :
    (m.modify address change).viewAt other = m.viewAt other := by
  simp only [viewAt, get, Option.bind_assoc]
  exact modify_unseen _ fun same _ => Value.viewAt_modify_outside (outside ⟨same, ·⟩)

theorem viewAt_modify_below (stack : address.root = .stack index) :
    (m.modify address change).viewAt (address.extend path) =
      (m.get address).bind fun old => (change old).viewAt path := by
  simp [viewAt_extend, get_modify_self stack, Option.bind_map, Function.comp_def]

theorem get_set_below {old} (stack : address.root = .stack index)
    (there : m.get address = some old) :
    (m.set address value).get (address.extend path) = value.get path := by
  simp [set, get_modify_below stack, there]

theorem get_set_self {old} (stack : address.root = .stack index)
    (there : m.get address = some old) : (m.set address value).get address = some value := by
  simp [set, get_modify_self stack, there]

theorem get_set_apart (notBelow : ¬address.Contains other) (notAbove : ¬other.Contains address) :
    (m.set address value).get other = m.get other := get_modify_apart notBelow notAbove

theorem get_set_other (different : address.root ≠ other.root) :
    (m.set address value).get other = m.get other := get_modify_other different

theorem viewAt_set_below {old} (stack : address.root = .stack index)
    (there : m.get address = some old) :
    (m.set address value).viewAt (address.extend path) = value.viewAt path := by
  simp [set, viewAt_modify_below stack, there]

theorem viewAt_set_outside (outside : ¬address.Contains other) :
    (m.set address value).viewAt other = m.viewAt other := viewAt_modify_outside outside

/-! ## `access` and `overwrite` -/

@[simp] theorem access_stack : (m.access pointer writes).stack = m.stack := rfl
@[simp] theorem access_globals : (m.access pointer writes).globals = m.globals := rfl
@[simp] theorem access_leases : (m.access pointer writes).leases = m.leases := rfl
@[simp] theorem access_clock : (m.access pointer writes).clock = m.clock := rfl
@[simp] theorem root_access : (m.access pointer writes).root = m.root := rfl
@[simp] theorem get_access : (m.access pointer writes).get = m.get := rfl
@[simp] theorem viewAt_access : (m.access pointer writes).viewAt = m.viewAt := rfl

theorem mem_access_views : view ∈ (m.access pointer writes).views ↔ view ∈ m.views ∧
    (view.region.overlaps pointer.toRegion →
      if view.kind.exclusive then view.birth ≤ pointer.birth else writes = false) := by
  simp only [access, List.mem_filter]
  cases view.region.overlaps pointer.toRegion <;> cases view.kind.exclusive <;> simp

@[simp] theorem overwrite_stack : (m.overwrite pointer).stack = m.stack := rfl
@[simp] theorem overwrite_globals : (m.overwrite pointer).globals = m.globals := rfl
@[simp] theorem overwrite_clock : (m.overwrite pointer).clock = m.clock := rfl
@[simp] theorem root_overwrite : (m.overwrite pointer).root = m.root := rfl
@[simp] theorem get_overwrite : (m.overwrite pointer).get = m.get := rfl
@[simp] theorem viewAt_overwrite : (m.overwrite pointer).viewAt = m.viewAt := rfl

theorem mem_overwrite_views : view ∈ (m.overwrite pointer).views ↔
    view ∈ (m.access pointer true).views ∧ view.region.displacedBy pointer.address = false := by
  simp [overwrite]

theorem mem_overwrite_leases {lease} : lease ∈ (m.overwrite pointer).leases ↔
    lease ∈ m.leases ∧ lease.pointer.displacedBy pointer.address = false := by
  simp [overwrite]

/-! ## `write` and `grant` store as `set` does -/

theorem root_modify_congr (stack : m.stack = m'.stack) (globals : m.globals = m'.globals) :
    (m.modify address change).root = (m'.modify address change).root := by
  funext root
  unfold modify
  split <;> simp [Memory.root, stack, globals]

theorem get_congr (same : m.root = m'.root) : m.get = m'.get := by unfold get; rw [same]
theorem viewAt_congr (same : m.get = m'.get) : m.viewAt = m'.viewAt := by unfold viewAt; rw [same]

@[simp] theorem write_views : (m.write pointer value).views = (m.overwrite pointer).views :=
  set_views
@[simp] theorem write_leases : (m.write pointer value).leases = (m.overwrite pointer).leases :=
  set_leases
@[simp] theorem write_clock : (m.write pointer value).clock = m.clock := set_clock
@[simp] theorem write_globals : (m.write pointer value).globals = m.globals := set_globals
@[simp] theorem write_size : (m.write pointer value).stack.size = m.stack.size := set_size

theorem root_write : (m.write pointer value).root = (m.set pointer.address value).root :=
  root_modify_congr rfl rfl
theorem get_write : (m.write pointer value).get = (m.set pointer.address value).get :=
  get_congr root_write
theorem viewAt_write : (m.write pointer value).viewAt = (m.set pointer.address value).viewAt :=
  viewAt_congr get_write

@[simp] theorem grant_views :
    (m.grant address region kind).views = ⟨m.clock, region, kind⟩ :: m.views :=
  set_views
@[simp] theorem grant_leases : (m.grant address region kind).leases = m.leases := set_leases
@[simp] theorem grant_clock : (m.grant address region kind).clock = m.clock + 1 := set_clock
@[simp] theorem grant_globals : (m.grant address region kind).globals = m.globals := set_globals
@[simp] theorem grant_size : (m.grant address region kind).stack.size = m.stack.size := set_size

theorem root_grant :
    (m.grant address region kind).root = (m.set address (.view ⟨m.clock, region, kind⟩)).root :=
  root_modify_congr rfl rfl
theorem get_grant :
    (m.grant address region kind).get = (m.set address (.view ⟨m.clock, region, kind⟩)).get :=
  get_congr root_grant
theorem viewAt_grant :
    (m.grant address region kind).viewAt = (m.set address (.view ⟨m.clock, region, kind⟩)).viewAt :=
  viewAt_congr get_grant

/-! ## `push` and `pop` -/

variable {locals : Nat} {leases : List (Option Lease)}

@[simp] theorem push_views : (m.push locals leases).views = m.views := rfl
@[simp] theorem push_globals : (m.push locals leases).globals = m.globals := rfl
@[simp] theorem push_clock : (m.push locals leases).clock = m.clock + 1 := rfl
@[simp] theorem push_size : (m.push locals leases).stack.size = m.stack.size + locals := by
  simp [push]

theorem mem_push_leases {lease} :
    lease ∈ (m.push locals leases).leases ↔ some lease ∈ leases ∨ lease ∈ m.leases := by simp [push]

theorem root_push : (m.push locals leases).root root = match root with
    | .stack index =>
      if m.stack.size ≤ index ∧ index < m.stack.size + locals then some .hole else m.root root
    | .global _ => m.root root := by
  cases root <;> simp [push, Memory.root]
  grind

theorem get_push_of_get (got : m.get address = some value) :
    (m.push locals leases).get address = some value := by
  obtain ⟨_ | _, path⟩ := address <;> simp only [get, root_push] at got ⊢
  · split
    next fresh => simp [Memory.root, Array.getElem?_eq_none fresh.1] at got
    · exact got
  · exact got

@[simp] theorem viewAt_push : (m.push locals leases).viewAt = m.viewAt := by
  funext ⟨root, path⟩
  cases root <;> simp only [viewAt, get, root_push]
  split
  next fresh =>
    simpa [Memory.root, Array.getElem?_eq_none fresh.1, Value.viewAt] using Value.viewAt_hole
  · rfl

/-- The root outlasts the frames from `base` up. -/
def _root_.Tenure.Root.Below (root : Root) (base : Nat) : Prop :=
  ∀ index, root = .stack index → index < base

@[simp] theorem _root_.Tenure.Root.stack_below {base} :
    (Root.stack index).Below base ↔ index < base := by
  simp [Root.Below]
@[simp] theorem _root_.Tenure.Root.global_below {base} : (Root.global index).Below base := nofun

/-- `m'` is `m` without the stack from `base` up. -/
structure Popped (m m' : Memory) (base : Nat) : Prop where
  stack : m'.stack = m.stack.extract 0 base
  globals : m'.globals = m.globals
  leases : m'.leases = m.leases
  clock : m'.clock = m.clock
  views {view : View} : view ∈ m'.views ↔
    view ∈ m.views ∧ (view.region.address.root.Below base ∨ view.region.window.isEmpty)

theorem popped (ok : m.pop frame = .ok m') : Popped m m' frame.base := by
  simp only [pop, Except.bind_eq_ok, Except.pure_eq_ok, Except.ok.injEq] at ok
  obtain ⟨-, -, rfl⟩ := ok
  refine ⟨by simp, rfl, rfl, rfl, fun {view} => ?_⟩
  cases found : view.region.address.root <;> simp [found]

theorem Popped.root_below {base} (popped : Popped m m' base) (below : root.Below base) :
    m'.root root = m.root root := by
  cases root <;> simp [Memory.root, popped.stack, popped.globals] at below ⊢
  grind

theorem Popped.root_gone {base} (popped : Popped m m' base) (gone : ¬root.Below base) :
    m'.root root = none := by
  cases root <;> simp [Memory.root, popped.stack] at gone ⊢
  omega

theorem Popped.get {base} (popped : Popped m m' base) :
    m'.get address = some value ↔ address.root.Below base ∧ m.get address = some value := by
  by_cases below : address.root.Below base
  · simp [Memory.get, popped.root_below below, below]
  · simp [Memory.get, popped.root_gone below, below]

theorem Popped.viewAt {base} (popped : Popped m m' base) :
    m'.viewAt address = some view ↔ address.root.Below base ∧ m.viewAt address = some view := by
  simp only [viewAt_eq_some, popped.get]

end Tenure.Memory

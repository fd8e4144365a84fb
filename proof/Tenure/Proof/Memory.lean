import Tenure.Kernel.Machine
import Tenure.Proof.Region
import Tenure.Proof.Value

/-! # What the primitive changes of memory do to each of its parts -/

namespace Tenure.Memory

variable {m m' : Memory} {address other : Address} {path : List Key} {value : Value}
  {change : Value → Value} {pointer : Pointer} {writes : Bool} {view : View} {root : Root}
  {region : Region} {kind : Kind} {frame : Frame} {index : Nat} {thread : ThreadId} {type : TypeId}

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
@[simp] theorem modify_shares : (m.modify address change).shares = m.shares := by
  unfold modify; split <;> rfl
@[simp] theorem modify_stacks_size : (m.modify address change).stacks.size = m.stacks.size := by
  unfold modify; split <;> simp

theorem stack_modify (stack : address.root = .stack thread index type) (any : ThreadId) :
    (m.modify address change).stack any =
      if thread.number = any.number then
        (m.stack any).modify index fun (root, value) =>
          (root, if root = address.root then value.modify change address.path else value)
      else m.stack any := by
  simp only [modify, stack, Memory.stack, Array.getD_eq_getD_getElem?, Array.getElem?_modify]
  split
  · cases m.stacks[any.number]? <;> rfl
  · rfl

@[simp] theorem modify_size :
    ((m.modify address change).stack thread).size = (m.stack thread).size := by
  cases found : address.root with
  | stack => rw [stack_modify found]; split <;> simp
  | _ => simp [modify, found]

@[simp] theorem set_views : (m.set address value).views = m.views := modify_views
@[simp] theorem set_leases : (m.set address value).leases = m.leases := modify_leases
@[simp] theorem set_clock : (m.set address value).clock = m.clock := modify_clock
@[simp] theorem set_globals : (m.set address value).globals = m.globals := modify_globals
@[simp] theorem set_shares : (m.set address value).shares = m.shares := modify_shares
@[simp] theorem set_stacks_size : (m.set address value).stacks.size = m.stacks.size :=
  modify_stacks_size
@[simp] theorem set_size : ((m.set address value).stack thread).size = (m.stack thread).size :=
  modify_size

theorem modify_global (global : address.root = .global index) : m.modify address change = m := by
  simp [modify, global]

theorem modify_vault (vault : address.root = .vault index type) : m.modify address change = m := by
  simp [modify, vault]

theorem root_modify_self (stack : address.root = .stack thread index type) :
    (m.modify address change).root address.root =
      (m.root address.root).map (·.modify change address.path) := by
  simp only [stack, Memory.root, stack_modify stack, if_true, Array.getElem?_modify]
  cases (m.stack thread)[index]? <;> grind

theorem root_modify_other (different : address.root ≠ root) :
    (m.modify address change).root root = m.root root := by
  cases found : address.root with
  | global => rw [modify_global found]
  | vault => rw [modify_vault found]
  | stack =>
    cases root with
    | stack thread index type =>
      simp only [Memory.root, stack_modify found]
      split
      · rw [Array.getElem?_modify]
        cases (m.stack thread)[index]? <;> grind
      · rfl
    | _ => simp [Memory.root]

@[simp] theorem isSome_root_modify :
    ((m.modify address change).root root).isSome = (m.root root).isSome := by
  by_cases same : address.root = root
  · cases found : address.root with
    | global => rw [modify_global found]
    | vault => rw [modify_vault found]
    | stack => simp [← same, root_modify_self found]
  · rw [root_modify_other same]

@[simp] theorem isSome_root_set :
    ((m.set address value).root root).isSome = (m.root root).isSome := isSome_root_modify

theorem get_modify_above (stack : address.root = .stack thread index type) :
    (m.modify (address.extend path) change).get address =
      (m.get address).map (·.modify change path) := by
  have := root_modify_self (m := m) (change := change) (address := address.extend path) stack
  rw [Address.extend_root] at this
  cases found : m.root address.root <;> simp [get, this, found, Value.get_modify_above]

theorem get_modify_self (stack : address.root = .stack thread index type) :
    (m.modify address change).get address = (m.get address).map change := by
  simpa using get_modify_above (path := []) stack

theorem get_modify_below (stack : address.root = .stack thread index type) :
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
    | vault => rw [modify_vault found]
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

theorem viewAt_modify_below (stack : address.root = .stack thread index type) :
    (m.modify address change).viewAt (address.extend path) =
      (m.get address).bind fun old => (change old).viewAt path := by
  simp [viewAt_extend, get_modify_self stack, Option.bind_map, Function.comp_def]

theorem get_set_below {old} (stack : address.root = .stack thread index type)
    (there : m.get address = some old) :
    (m.set address value).get (address.extend path) = value.get path := by
  simp [set, get_modify_below stack, there]

theorem get_set_self {old} (stack : address.root = .stack thread index type)
    (there : m.get address = some old) : (m.set address value).get address = some value := by
  simp [set, get_modify_self stack, there]

theorem get_set_apart (notBelow : ¬address.Contains other) (notAbove : ¬other.Contains address) :
    (m.set address value).get other = m.get other := get_modify_apart notBelow notAbove

theorem get_set_other (different : address.root ≠ other.root) :
    (m.set address value).get other = m.get other := get_modify_other different

theorem viewAt_set_below {old} (stack : address.root = .stack thread index type)
    (there : m.get address = some old) :
    (m.set address value).viewAt (address.extend path) = value.viewAt path := by
  simp [set, viewAt_modify_below stack, there]

theorem viewAt_set_outside (outside : ¬address.Contains other) :
    (m.set address value).viewAt other = m.viewAt other := viewAt_modify_outside outside

/-! ## `access` and `overwrite` -/

@[simp] theorem access_stack : (m.access pointer writes).stack = m.stack := rfl
@[simp] theorem access_stacks : (m.access pointer writes).stacks = m.stacks := rfl
@[simp] theorem access_shares : (m.access pointer writes).shares = m.shares := rfl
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
@[simp] theorem overwrite_stacks : (m.overwrite pointer).stacks = m.stacks := rfl
@[simp] theorem overwrite_shares : (m.overwrite pointer).shares = m.shares := rfl
@[simp] theorem overwrite_globals : (m.overwrite pointer).globals = m.globals := rfl
@[simp] theorem overwrite_clock : (m.overwrite pointer).clock = m.clock := rfl
@[simp] theorem root_overwrite : (m.overwrite pointer).root = m.root := rfl
@[simp] theorem get_overwrite : (m.overwrite pointer).get = m.get := rfl
@[simp] theorem viewAt_overwrite : (m.overwrite pointer).viewAt = m.viewAt := rfl

theorem mem_overwrite_views : view ∈ (m.overwrite pointer).views ↔
    view ∈ (m.access pointer true).views ∧ view.region.displacedBy pointer.address = false := by
  simp [overwrite]

theorem mem_overwrite_leases {lease} : lease ∈ (m.overwrite pointer).leases ↔
    lease ∈ m.leases ∧ lease.endsBy pointer.address = false := by
  simp [overwrite]

/-! ## `write` and `grant` store as `set` does -/

theorem root_modify_congr (same : m.root root = m'.root root) :
    (m.modify address change).root root = (m'.modify address change).root root := by
  by_cases here : address.root = root
  · subst here
    cases found : address.root with
    | global => rw [modify_global found, modify_global found, ← found, same]
    | vault => rw [modify_vault found, modify_vault found, ← found, same]
    | stack => rw [← found, root_modify_self found, root_modify_self found, same]
  · rw [root_modify_other here, root_modify_other here, same]

theorem get_congr (same : m.root = m'.root) : m.get = m'.get := by unfold get; rw [same]
theorem viewAt_congr (same : m.get = m'.get) : m.viewAt = m'.viewAt := by unfold viewAt; rw [same]

@[simp] theorem write_views : (m.write pointer value).views = (m.overwrite pointer).views :=
  set_views
@[simp] theorem write_leases : (m.write pointer value).leases = (m.overwrite pointer).leases :=
  set_leases
@[simp] theorem write_clock : (m.write pointer value).clock = m.clock := set_clock
@[simp] theorem write_globals : (m.write pointer value).globals = m.globals := set_globals
@[simp] theorem write_shares : (m.write pointer value).shares = m.shares := set_shares
@[simp] theorem write_stacks_size : (m.write pointer value).stacks.size = m.stacks.size :=
  set_stacks_size
@[simp] theorem write_size :
    ((m.write pointer value).stack thread).size = (m.stack thread).size := set_size

theorem root_write : (m.write pointer value).root = (m.set pointer.address value).root :=
  funext fun _ => root_modify_congr rfl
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
@[simp] theorem grant_shares : (m.grant address region kind).shares = m.shares := set_shares
@[simp] theorem grant_stacks_size : (m.grant address region kind).stacks.size = m.stacks.size :=
  set_stacks_size
@[simp] theorem grant_size :
    ((m.grant address region kind).stack thread).size = (m.stack thread).size := set_size

theorem root_grant :
    (m.grant address region kind).root = (m.set address (.view ⟨m.clock, region, kind⟩)).root :=
  funext fun _ => root_modify_congr rfl
theorem get_grant :
    (m.grant address region kind).get = (m.set address (.view ⟨m.clock, region, kind⟩)).get :=
  get_congr root_grant
theorem viewAt_grant :
    (m.grant address region kind).viewAt = (m.set address (.view ⟨m.clock, region, kind⟩)).viewAt :=
  viewAt_congr get_grant

/-! ## `recount` and `allot` -/

section Shares

variable {change : Share → Share} {share : Share} {to : Var} {tie : Tie}

@[simp] theorem recount_stacks : (m.recount index change).stacks = m.stacks := rfl
@[simp] theorem recount_stack : (m.recount index change).stack = m.stack := rfl
@[simp] theorem recount_globals : (m.recount index change).globals = m.globals := rfl
@[simp] theorem recount_views : (m.recount index change).views = m.views := rfl
@[simp] theorem recount_leases : (m.recount index change).leases = m.leases := rfl
@[simp] theorem recount_clock : (m.recount index change).clock = m.clock := rfl
@[simp] theorem recount_shares :
    (m.recount index change).shares = m.shares.modify index change := rfl

theorem root_recount_vault : (m.recount index change).root (.vault index type) =
    ((m.shares[index]?.map change).filter fun share => share.isVault && share.type = type).map
      (·.payload) := by
  simp [Memory.root, Array.getElem?_modify]

theorem root_recount_other (different : ∀ type, root ≠ .vault index type) :
    (m.recount index change).root root = m.root root := by
  cases root with
  | vault other type =>
    have : index ≠ other := fun same => different type (same ▸ rfl)
    simp [Memory.root, Array.getElem?_modify, this]
  | _ => rfl

/-- Only what a vault holds has an address. -/
theorem root_recount (same : ∀ share, m.shares[index]? = some share →
      (change share).isVault = share.isVault ∧ (change share).type = share.type ∧
        (share.isVault → (change share).payload = share.payload)) :
    (m.recount index change).root = m.root := by
  funext root
  by_cases here : ∃ type, root = .vault index type
  · obtain ⟨type, rfl⟩ := here
    rw [root_recount_vault, Memory.root]
    cases found : m.shares[index]? <;> grind
  · exact root_recount_other (not_exists.1 here)

@[simp] theorem root_recount_count {step} :
    (m.recount index (·.count tie step)).root = m.root :=
  root_recount fun _ _ => by cases tie <;> simp [Share.count]

@[simp] theorem get_recount_count {step} : (m.recount index (·.count tie step)).get = m.get :=
  get_congr root_recount_count

theorem get_recount_other (different : ∀ type, address.root ≠ .vault index type) :
    (m.recount index change).get address = m.get address := by
  simp [get, root_recount_other different]

@[simp] theorem get_recount_local {var} :
    (m.recount index change).get (frame.local var) = m.get (frame.local var) := rfl

@[simp] theorem allot_views : (m.allot frame to share tie value).views = m.views := set_views
@[simp] theorem allot_leases : (m.allot frame to share tie value).leases = m.leases := set_leases
@[simp] theorem allot_clock : (m.allot frame to share tie value).clock = m.clock := set_clock
@[simp] theorem allot_globals : (m.allot frame to share tie value).globals = m.globals :=
  set_globals
@[simp] theorem allot_shares : (m.allot frame to share tie value).shares = m.shares.push share :=
  set_shares
@[simp] theorem allot_stacks_size :
    (m.allot frame to share tie value).stacks.size = m.stacks.size := set_stacks_size
@[simp] theorem allot_size :
    ((m.allot frame to share tie value).stack thread).size = (m.stack thread).size := set_size

theorem root_allot : (m.allot frame to share tie value).root root =
    if share.isVault ∧ root = .vault m.shares.size share.type then some share.payload
    else (m.set (frame.local to) (.handle m.shares.size tie value)).root root := by
  cases root with
  | vault index type =>
    simp only [Memory.root, allot_shares, set_shares, Array.getElem?_push]
    grind
  | _ => rw [if_neg (by simp)]; unfold allot set; apply root_modify_congr; rfl

/-- A new share adds no views but those of its handle, unless it is a vault with some. -/
theorem viewAt_allot (empty : share.isVault → share.payload = .hole) :
    (m.allot frame to share tie value).viewAt =
      (m.set (frame.local to) (.handle m.shares.size tie value)).viewAt := by
  funext ⟨root, path⟩
  simp only [viewAt, get, root_allot]
  split
  next fresh =>
    simpa [fresh.2, empty fresh.1, Memory.root, Value.viewAt] using Value.viewAt_hole
  · rfl

end Shares

/-! ## `push` and `pop` -/

theorem _root_.Tenure.Frame.local_root {var} :
    (frame.local var).root = .stack frame.thread (frame.base + var) (frame.locals.getD var 0) := rfl

@[simp] theorem _root_.Tenure.Frame.outlivedBy_stack :
    frame.outlivedBy (.stack thread index type) ↔ (thread = frame.thread → index < frame.base) := by
  simp [Frame.outlivedBy, Decidable.imp_iff_not_or]
@[simp] theorem _root_.Tenure.Frame.outlivedBy_global : frame.outlivedBy (.global index) := rfl
@[simp] theorem _root_.Tenure.Frame.outlivedBy_vault : frame.outlivedBy (.vault index type) := rfl
@[simp] theorem _root_.Tenure.Frame.outlivedBy_local {var} :
    frame.outlivedBy (frame.local var).root = false := by
  simp [Frame.outlivedBy, Frame.local]

theorem root_stack_eq_some : m.root (.stack thread index type) = some value ↔
    (m.stack thread)[index]? = some (.stack thread index type, value) := by
  simp only [Memory.root]
  cases (m.stack thread)[index]? <;> grind

theorem lt_size_of_root (there : (m.root (.stack thread index type)).isSome) :
    index < (m.stack thread).size := by
  obtain ⟨_, found⟩ := Option.isSome_iff_exists.1 there
  exact (Array.getElem?_eq_some_iff.1 (root_stack_eq_some.1 found)).1

theorem number_lt_of_root (there : (m.root (.stack thread index type)).isSome) :
    thread.number < m.stacks.size :=
  Decidable.byContradiction fun outside => by simpa [stack, outside] using lt_size_of_root there

theorem stack_congr {other : ThreadId} (same : thread.number = other.number) :
    m.stack thread = m.stack other := by simp [stack, same]

@[simp] theorem push_views : (m.push frame).views = m.views := rfl
@[simp] theorem push_globals : (m.push frame).globals = m.globals := rfl
@[simp] theorem push_shares : (m.push frame).shares = m.shares := rfl
@[simp] theorem push_clock : (m.push frame).clock = m.clock + 1 := rfl
@[simp] theorem push_stacks_size : (m.push frame).stacks.size = m.stacks.size := by simp [push]

theorem push_stack : (m.push frame).stack thread = m.stack thread ++
    if frame.thread.number = thread.number ∧ thread.number < m.stacks.size then
      frame.locals.mapIdx fun var _ => ((frame.local var).root, Value.hole)
    else #[] := by
  simp only [push, stack, Array.getD_eq_getD_getElem?, Array.getElem?_modify]
  by_cases inside : thread.number < m.stacks.size <;> split <;> simp [*]

theorem push_size (inside : frame.thread.number < m.stacks.size) :
    ((m.push frame).stack frame.thread).size = (m.stack frame.thread).size + frame.locals.size := by
  simp [push_stack, inside]

theorem push_stack_other (different : frame.thread.number ≠ thread.number) :
    (m.push frame).stack thread = m.stack thread := by
  simp [push_stack, different]

theorem mem_push_leases {lease} :
    lease ∈ (m.push frame).leases ↔ some lease ∈ frame.parameters ∨ lease ∈ m.leases := by
  simp [push]

theorem root_push_of_root (found : m.root root = some value) :
    (m.push frame).root root = some value := by
  cases root with
  | stack =>
    rw [root_stack_eq_some] at found ⊢
    rwa [push_stack, Array.getElem?_append_left (Array.getElem?_eq_some_iff.1 found).1]
  | _ => exact found

/-- All that a call adds are its variables, which are holes. -/
theorem of_root_push (found : (m.push frame).root root = some value) : m.root root = some value ∨
    value = .hole ∧ ∃ var, var < frame.locals.size ∧ root = (frame.local var).root := by
  cases root with
  | stack thread index type =>
    rw [root_stack_eq_some] at found ⊢
    rw [push_stack, Array.getElem?_append] at found
    split at found
    · exact .inl found
    split at found
    · obtain ⟨var, inside, equal⟩ := Array.exists_of_mem_mapIdx (Array.mem_of_getElem? found)
      exact .inr ⟨(congrArg (·.2) equal).symm, var, inside, (congrArg (·.1) equal).symm⟩
    · simp at found
  | _ => exact .inl found

theorem root_push_outlived (outlived : frame.outlivedBy root) :
    (m.push frame).root root = m.root root :=
  Option.ext fun _ => ⟨fun found => (of_root_push found).resolve_right
    fun ⟨_, _, _, same⟩ => by simp [same] at outlived, root_push_of_root⟩

theorem root_push_local {var} (inside : frame.thread.number < m.stacks.size)
    (base : frame.base = (m.stack frame.thread).size) (isVar : var < frame.locals.size) :
    (m.push frame).root (frame.local var).root = some .hole := by
  rw [Frame.local_root, root_stack_eq_some, push_stack, Array.getElem?_append_right (by omega)]
  simp [inside, base, isVar, Frame.local]

theorem get_push_of_get (got : m.get address = some value) :
    (m.push frame).get address = some value := by
  obtain ⟨_, found, got⟩ := Option.bind_eq_some_iff.1 got
  simpa [get, root_push_of_root found]

@[simp] theorem viewAt_push : (m.push frame).viewAt = m.viewAt := by
  refine funext fun address => Option.ext fun view => ?_
  simp only [viewAt_eq_some]
  refine ⟨fun got => ?_, get_push_of_get⟩
  obtain ⟨_, found, got⟩ := Option.bind_eq_some_iff.1 got
  obtain found | ⟨rfl, -⟩ := of_root_push found
  · simpa [get, found]
  · simp at got

/-- No other thread has roots on this one's stack. -/
def Reserved (m : Memory) (thread : ThreadId) : Prop :=
  ∀ ⦃other : ThreadId⦄ ⦃index type⦄, other.number = thread.number →
    (m.root (.stack other index type)).isSome → other = thread

/-- `m'` is `m` without the frame's variables. -/
structure Popped (m m' : Memory) (frame : Frame) : Prop where
  stack (thread : ThreadId) : m'.stack thread =
    if frame.thread.number = thread.number then (m.stack thread).extract 0 frame.base
    else m.stack thread
  stacks : m'.stacks.size = m.stacks.size
  globals : m'.globals = m.globals
  shares : m'.shares = m.shares
  leases : m'.leases = m.leases
  clock : m'.clock = m.clock
  views {view : View} : view ∈ m'.views ↔
    view ∈ m.views ∧ (frame.outlivedBy view.region.address.root ∨ view.region.window.isEmpty)

theorem popped (ok : m.pop frame = .ok m') : Popped m m' frame := by
  simp only [pop, Except.bind_eq_ok, Except.pure_eq_ok, Except.ok.injEq] at ok
  obtain ⟨-, -, rfl⟩ := ok
  refine ⟨fun thread => ?_, by simp, rfl, rfl, rfl, rfl, by simp⟩
  simp only [stack, Array.getD_eq_getD_getElem?, Array.getElem?_modify]
  split
  · cases m.stacks[thread.number]? <;> simp
  · rfl

namespace Popped

theorem root_stack (popped : Popped m m' frame) : m'.root (.stack thread index type) =
    if frame.thread.number = thread.number ∧ frame.base ≤ index then none
    else m.root (.stack thread index type) := by
  simp only [Memory.root, popped.stack]
  by_cases same : frame.thread.number = thread.number <;> simp only [same, true_and, false_and,
    if_true, if_false]
  rw [show ((m.stack thread).extract 0 frame.base)[index]? =
    if frame.base ≤ index then none else (m.stack thread)[index]? by grind]
  split <;> rfl

theorem root_below (popped : Popped m m' frame) (reserved : m.Reserved frame.thread)
    (below : frame.outlivedBy root) : m'.root root = m.root root := by
  cases root with
  | stack thread index type =>
    have := @reserved thread index type
    rw [popped.root_stack]
    rw [Frame.outlivedBy_stack] at below
    generalize m.root (.stack thread index type) = found at this
    cases found <;> grind
  | _ => simp [Memory.root, popped.globals, popped.shares]

theorem root_gone (popped : Popped m m' frame) (gone : ¬frame.outlivedBy root) :
    m'.root root = none := by
  cases root with
  | stack => rw [Frame.outlivedBy_stack] at gone; rw [popped.root_stack]; grind
  | _ => simp at gone

theorem get (popped : Popped m m' frame) (reserved : m.Reserved frame.thread) :
    m'.get address = some value ↔ frame.outlivedBy address.root ∧ m.get address = some value := by
  by_cases below : frame.outlivedBy address.root
  · simp [Memory.get, popped.root_below reserved below, below]
  · simp [Memory.get, popped.root_gone below, below]

theorem viewAt (popped : Popped m m' frame) (reserved : m.Reserved frame.thread) :
    m'.viewAt address = some view ↔
      frame.outlivedBy address.root ∧ m.viewAt address = some view := by
  simp only [viewAt_eq_some, popped.get reserved]

end Popped

end Tenure.Memory

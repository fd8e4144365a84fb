import Tenure.Proof.Memory

/-! # Which roots the stacks have -/

namespace Tenure

/-- The root is a variable of the thread. -/
def Root.On (root : Root) (thread : ThreadId) : Prop :=
  ∃ index type, root = .stack thread index type

namespace Memory

def layout (m : Memory) : Array (Array Root) := m.stacks.map (·.map (·.1))

/-- The thread's stack has variables of these types. -/
def Laid (m : Memory) (thread : ThreadId) (types : Array TypeId) : Prop :=
  m.layout[thread.number]? = some (types.mapIdx (.stack thread))

variable {m m' : Memory} {a : Address} {value : Value} {thread other : ThreadId} {frame : Frame}
  {types : Array TypeId} {index : Nat} {t : TypeId} {root : Root}

@[simp] theorem modify_layout {change} : (m.modify a change).layout = m.layout := by
  unfold modify
  split <;> try rfl
  refine Array.ext_getElem? fun number => ?_
  simp only [layout, Array.getElem?_map, Array.getElem?_modify]
  split <;> try rfl
  cases m.stacks[number]? <;> try rfl
  refine congrArg some (Array.ext_getElem? fun index => ?_)
  grind

@[simp] theorem set_layout : (m.set a value).layout = m.layout := modify_layout
@[simp] theorem write_layout {pointer} : (m.write pointer value).layout = m.layout := set_layout
@[simp] theorem grant_layout {region kind} : (m.grant a region kind).layout = m.layout := set_layout
@[simp] theorem access_layout {pointer writes} : (m.access pointer writes).layout = m.layout := rfl
@[simp] theorem overwrite_layout {pointer} : (m.overwrite pointer).layout = m.layout := rfl
@[simp] theorem recount_layout {change} : (m.recount index change).layout = m.layout := rfl

theorem laid_iff : m.Laid thread types ↔ thread.number < m.stacks.size ∧
    (m.stack thread).map (·.1) = types.mapIdx (.stack thread) := by
  by_cases inside : thread.number < m.stacks.size <;> simp [Laid, layout, stack, inside]

theorem size_of_layout (same : m'.layout = m.layout) :
    m'.stacks.size = m.stacks.size ∧ ∀ thread, (m'.stack thread).size = (m.stack thread).size := by
  refine ⟨by simpa [layout] using congrArg (·.size) same, fun thread => ?_⟩
  have (m : Memory) : (m.stack thread).size = (m.layout.getD thread.number #[]).size := by
    by_cases inside : thread.number < m.stacks.size <;> simp [layout, stack, inside]
  rw [this, this, same]

namespace Laid

theorem size (laid : m.Laid thread types) : (m.stack thread).size = types.size := by
  simpa using congrArg (·.size) (laid_iff.1 laid).2

theorem roots (laid : m.Laid thread types) (index : Nat) :
    (m.stack thread)[index]?.map (·.1) = types[index]?.map (.stack thread index) := by
  simpa using congrArg (·[index]?) (laid_iff.1 laid).2

theorem entry (laid : m.Laid thread types) (got : (m.stack thread)[index]? = some (root, value)) :
    ∃ t, types[index]? = some t ∧ root = .stack thread index t ∧ m.root root = some value := by
  obtain ⟨t, type, rfl⟩ := Option.map_eq_some_iff.1 (got ▸ laid.roots index).symm
  exact ⟨t, type, rfl, root_stack_eq_some.2 got⟩

theorem isSome_root (laid : m.Laid thread types) :
    (m.root (.stack thread index t)).isSome ↔ types[index]? = some t := by
  have := laid.roots index
  simp only [Memory.root]
  generalize (m.stack thread)[index]? = entry, types[index]? = type at this
  cases entry <;> cases type <;> simp_all [Option.filter]

theorem reserved (laid : m.Laid thread types) : m.Reserved thread := fun _ _ _ same there => by
  obtain ⟨_, got⟩ := Option.isSome_iff_exists.1 there
  obtain ⟨_, -, is, -⟩ := laid.entry (stack_congr (m := m) same ▸ root_stack_eq_some.1 got)
  exact (Root.stack.inj is).1

theorem congr (laid : m.Laid thread types) (more : m.stacks.size ≤ m'.stacks.size)
    (same : m'.stack thread = m.stack thread) : m'.Laid thread types :=
  laid_iff.2 (same ▸ (laid_iff.1 laid).imp_left (Nat.lt_of_lt_of_le · more))

theorem push (laid : m.Laid frame.thread types) (base : frame.base = types.size) :
    (m.push frame).Laid frame.thread (types ++ frame.locals) := by
  obtain ⟨inside, roots⟩ := laid_iff.1 laid
  refine laid_iff.2 ⟨by simpa, ?_⟩
  simp only [push_stack, inside, and_self, if_true, Array.map_append, roots, Array.mapIdx_append]
  congr 1
  refine Array.ext_getElem? fun var => ?_
  cases got : frame.locals[var]? <;> simp [Frame.local, got, base, Nat.add_comm]

theorem pop {locals} (laid : m.Laid frame.thread (types ++ locals)) (base : frame.base = types.size)
    (popped : m.Popped m' frame) : m'.Laid frame.thread types := by
  obtain ⟨inside, roots⟩ := laid_iff.1 laid
  refine laid_iff.2 ⟨popped.stacks ▸ inside, ?_⟩
  rw [popped.stack, if_pos rfl, Array.map_extract, roots, Array.mapIdx_append, base]
  simp

end Laid

end Memory

end Tenure

import Tenure.Kernel.Threads
import Tenure.Proof.Views.Operations.Machine
import Tenure.Proof.Views.Steps

/-! # What `spawn` does to memory, whatever has been checked -/

namespace Tenure

variable {m m' : Memory} {frame : Frame} {clock : Nat} {kinds : List Kind} {mark : View}

theorem View.getElem?_marks {index : Nat} :
    (View.marks clock kinds)[index]? = some mark ↔ ∃ kind, kinds[index]? = some kind ∧
      mark = ⟨clock + index, ⟨default, .range 0 0⟩, { kind with marks := true }⟩ := by
  simp only [View.marks, List.getElem?_mapIdx, Option.map_eq_some_iff, eq_comm (a := mark)]

theorem View.of_mem_marks (mem : mark ∈ View.marks clock kinds) : mark.kind.marks ∧
    mark.region.window.isEmpty ∧ clock ≤ mark.birth ∧ mark.birth < clock + kinds.length := by
  obtain ⟨index, found⟩ := List.getElem?_of_mem mem
  obtain ⟨_, listed, rfl⟩ := View.getElem?_marks.1 found
  simpa [Window.isEmpty] using (List.getElem?_eq_some_iff.1 listed).1

theorem View.exists_mark {kind} (mem : kind ∈ kinds) (marks : kind.marks) :
    ∃ mark ∈ View.marks clock kinds, mark.kind = kind := by
  obtain ⟨index, found⟩ := List.getElem?_of_mem mem
  exact ⟨_,
    List.mem_of_getElem? (View.getElem?_marks.2 ⟨kind, found, rfl⟩), by cases kind; simp_all⟩

theorem Value.viewAt_ofMarks {marks path} : (Value.ofMarks marks).viewAt path = some mark ↔
    ∃ index, path = [.part index] ∧ marks[index]? = some mark := by
  obtain _ | ⟨_ | _, _ | _⟩ := path <;>
    simp [Value.ofMarks, Value.viewAt, Value.get, Value.part, Value.asView, Option.bind_eq_some_iff]
  grind

/-- The frame of a thread's first call, over the given bottom. -/
def Frame.first (bottom : Frame) (callee : Nat) (locals : Array TypeId) (clock : Nat) : Frame :=
  ⟨bottom.thread, callee, 2, locals, [some ⟨clock, bottom.owner 0⟩, some ⟨clock, bottom.owner 1⟩]⟩

/-- The job has gone to `moved`, and new marks have come to `to`. -/
structure Memory.Spawned (m m' : Memory) (job to moved : Address) (marks : List View)
    (first : Frame) : Prop where
  left {path} : m'.viewAt (job.extend path) = none
  arrived {path} : m'.viewAt (moved.extend path) = m.viewAt (job.extend path)
  marked {path} {view : View} : m'.viewAt (to.extend path) = some view ↔
    ∃ index, path = [.part index] ∧ marks[index]? = some view
  vacant {path} : m.viewAt (to.extend path) = none
  same {cell} :
    ¬job.Contains cell → ¬to.Contains cell → ¬moved.Contains cell → m'.viewAt cell = m.viewAt cell
  views : m'.views = marks ++ (m.overwrite { address := job }).views
  leases {lease} : lease ∈ m'.leases ↔
    some lease ∈ first.parameters ∨ lease ∈ (m.overwrite { address := job }).leases
  clock : m'.clock = m.clock + marks.length + 1
  roots {root} : (m.root root).isSome → (m'.root root).isSome

private theorem root_new_stack {bottom : Frame} {value views clock root}
    (fresh : bottom.thread.number = m.stacks.size) (base : bottom.base = 0) : Memory.root { m with
        stacks := m.stacks.push #[((bottom.local 0).root, .hole), ((bottom.local 1).root, value)],
          views, clock } root =
      if root = (bottom.local 0).root then some .hole else if root =
        (bottom.local 1).root then some value
      else m.root root := by
  obtain ⟨thread, index, type⟩ | _ | _ := root <;> try (simp [Frame.local, Memory.root]; done)
  by_cases new : thread.number = m.stacks.size
  · obtain _ | _ | _ := index <;> simp [Memory.root, Memory.stack, Frame.local, new, base] <;> grind
  · have : thread ≠ bottom.thread := fun same => new (same ▸ fresh)
    simp [Memory.root, Memory.stack, Frame.local, Array.getElem?_push, new, this]

theorem Memory.spawn_avoids {program : Program} {to callee job} (differ : to ≠ job) :
    let function := program.function callee
    let bottom :=
      Frame.bottom (m.stacks.size :: frame.thread) (function.parameterType 0)
        (function.parameterType 1)
    let first := bottom.first callee function.locals (m.clock + kinds.length)
    (m.spawn frame program to callee job kinds).Avoids (· = .endedView) fun (child, m') => child =
        ⟨bottom.thread, View.marks m.clock kinds, bottom.local 0, some (first, .goto 0, [])⟩ ∧
        m.Spawned m' (frame.local job) (frame.local to) (bottom.local 1)
          (View.marks m.clock kinds) first := by
  intro function bottom first
  refine Memory.present_avoids.bind fun value there => Viewing.vacant.bind fun _ vacant => ⟨rfl, ?_⟩
  have apart : (frame.local job).root ≠ (frame.local to).root := by simp [Frame.local, differ.symm]
  have elsewhere var index : (frame.local var).root ≠ (bottom.local index).root := by
    simp [Frame.local, bottom, Frame.bottom]
  have absent index : m.root (bottom.local index).root = none := by
    simp [Memory.root, Memory.stack, Frame.local, bottom, Frame.bottom, ThreadId.number]
  let parent :=
    (m.write (frame.owner job) .hole).set (frame.local to) (.ofMarks (View.marks m.clock kinds))
  have roots views clock root :=
    root_new_stack (m := parent) (bottom := bottom) (value := value) (views := views)
      (clock := clock) (root := root) (by simp [parent, bottom, Frame.bottom, ThreadId.number]) rfl
  have outside {cell : Address} (other : cell.root ≠ (bottom.local 1).root) views clock :
      Memory.viewAt { parent with
        stacks :=
          parent.stacks.push #[((bottom.local 0).root, .hole), ((bottom.local 1).root, value)],
            views, clock } cell =
      parent.viewAt cell := by
    simp only [Memory.viewAt, Memory.get, roots, other, if_false]
    split
    next result =>
      have : parent.root cell.root = none := by
        rw [← Option.not_isSome_iff_eq_none, Memory.isSome_root_set, Memory.root_write,
          Memory.isSome_root_set, result, absent]
        nofun
      cases cell.path <;> simp [this, Value.get, Value.part, Value.asView]
    · rfl
  refine ⟨fun {path} => ?_, fun {path} => ?_, fun {path _} =>
    ?_, by simp [Memory.viewAt_of_get vacant], fun notJob notTo notMoved =>
      ?_, by simp [Frame.owner], by simp [Memory.mem_push_leases, Frame.owner, first, Frame.first,
        bottom, function, Frame.bottom], by simp [View.marks], fun {root} there => ?_⟩ <;>
    try rw [Memory.viewAt_push]
  · refine (outside (cell := (frame.local job).extend path) (elsewhere _ _) _ _).trans ?_
    rw [Memory.viewAt_set_outside (by exact (apart ·.1.symm)), Memory.viewAt_write]
    exact (Memory.viewAt_set_below rfl there).trans (by simp)
  · rw [Memory.viewAt_of_get there]
    simp only [Memory.viewAt, Memory.get]
    rw [roots]
    simp [Frame.local, Value.viewAt]
  · rw [outside (cell := (frame.local to).extend path) (elsewhere _ _),
      Memory.viewAt_set_below (old := .hole) rfl, Value.viewAt_ofMarks]
    rwa [Memory.get_write, Memory.get_set_other (by exact apart)]
  · rw [outside fun same => notMoved ⟨same.symm, List.nil_prefix⟩, Memory.viewAt_set_outside notTo]
    exact Memory.viewAt_write_outside notJob
  · have : (parent.root root).isSome := by simpa [parent, Memory.root_write] using there
    refine Option.isSome_iff_exists.2
      (Exists.imp (fun _ => Memory.root_push_of_root) (Option.isSome_iff_exists.1 ?_))
    rw [roots]
    grind

end Tenure

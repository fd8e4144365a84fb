import Tenure.Proof.Ownership.Shaped
import Tenure.Proof.Ownership.System

/-! # A thread's handle is on a stack, once -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {system : System} {s : Scope}
  {state : Presence} {m : Memory} {mark : View} {a : Address} {value : Value} {thread : Thread}

theorem Scope.Inv.unmarked_share {share path} (h : s.Inv state m) (mem : share ∈ m.shares)
    (got : share.payload.get path = some (.view mark)) : mark.kind.marks = false :=
  (h.sound.stocked mem).typed.unmarked h.wf.weights (h.sound.stocked mem).unmarked got

/-- The types keep marks out of globals and shares. -/
theorem Scope.Inv.mark_exposed (h : s.Inv state m)
    (globals : s.c.program.globals.all s.c.weights.isUnmarked)
    (got : m.get a = some (.view mark))
    (marks : mark.kind.marks) : m.Exposed a := by
  refine ⟨?_, @fun b inside strict index tie there => ?_⟩
  · have found := got
    obtain ⟨top, root, got⟩ := Option.bind_eq_some_iff.1 got
    obtain ⟨_ | index | _, path⟩ := a
    · exact ⟨_, _, _, rfl⟩
    · have bound := h.wf.global_lt (h.sound.full (filled_iff.2 ⟨_, found, rfl⟩)) rfl
      have typed := h.sound.typed_get (a := ⟨.global index, []⟩) (writes := false) (value := top)
        (by simpa [Memory.get] using root) .global
      exact nomatch marks.symm.trans (typed.unmarked h.wf.weights
        (by simpa [Program.rootType, bound] using Array.all_eq_true.1 globals index bound) got)
    · obtain ⟨_, found, rfl⟩ := Option.map_eq_some_iff.1 root
      exact nomatch marks.symm.trans
        (h.unmarked_share (Array.mem_of_getElem? (Option.filter_eq_some_iff.1 found).1) got)
  obtain ⟨_ | ⟨key, path⟩, rfl⟩ := Address.contains_iff.1 inside
  · exact strict (by simp)
  obtain ⟨handle, found, got⟩ := Option.bind_eq_some_iff.1 (get_extend ▸ got)
  obtain ⟨part, isPart, got⟩ := Option.bind_eq_some_iff.1 got
  have conforms := h.sound.typed there
  cases type : s.c.program.typeAt b <;> simp only [type] at conforms
  · cases conforms
  obtain ⟨share, listed, shape, -⟩ := conforms.2 _ _ rfl
  obtain ⟨u, type, typed⟩ | ⟨-, _, rfl⟩ := (h.sound.typed_at found type).inner isPart
  · obtain rfl : share.type = u := by
      obtain (_ | _) | _ := key <;> cases tie <;> simp [shape, Shape.part] at type <;> exact type
    exact nomatch marks.symm.trans
      (typed.unmarked h.wf.weights (h.sound.stocked (Array.mem_of_getElem? listed)).unmarked got)
  · simp at got

namespace Fine

variable (fine : Fine program weights heads system)
include fine

theorem someScope : ∃ s state, Resident program weights s ∧ s.Inv state system.memory := by
  obtain ⟨_, mem, -⟩ := fine.roster.first
  obtain ⟨thread, mem, -⟩ := List.mem_map.1 mem
  obtain ⟨s, state, resident, -, h, -⟩ := (fine.healthy mem).scope
  exact ⟨s, state, resident, h⟩

/-- Each entry of each stack is a variable of one of the threads. -/
theorem entry {id : ThreadId} {index : Nat} {root}
    (got : (system.memory.stack id)[index]? = some (root, value)) :
    ∃ thread ∈ system.threads, root.On thread.id ∧ system.memory.root root = some value := by
  obtain ⟨thread, mem, same⟩ : ∃ thread ∈ system.threads, thread.id.number = id.number :=
    Classical.byContradiction fun none => by
      have :=
        fine.roster.unused id (List.forall_mem_map.2 fun thread mem same =>
          none ⟨thread, mem, same⟩)
      have := (Array.getElem?_eq_some_iff.1 got).1
      omega
  obtain ⟨_, _, -, own, h, -⟩ := (fine.healthy mem).scope
  obtain ⟨_, -, is, there⟩ := (own ▸ h.laid).entry (stack_congr (m := system.memory) same ▸ got)
  exact ⟨thread, mem, ⟨_, _, is⟩, there⟩

/-- What is on a stack or in a global has an address, and a mark is in no share. -/
theorem mark_found (has : system.memory.Has (.view mark)) (marks : mark.kind.marks) :
    ∃ a, system.memory.get a = some (.view mark) := by
  obtain @⟨stack, ⟨root, top⟩, stacks, entry, mem⟩ | ⟨global, mem⟩ | ⟨share, mem⟩ := has <;>
    obtain ⟨path, got⟩ := Value.get_of_owned mem
  · obtain ⟨number, stacks⟩ := Array.getElem?_of_mem stacks
    obtain ⟨index, entry⟩ := Array.getElem?_of_mem entry
    obtain ⟨_, -, -, there⟩ :=
      fine.entry (id := [number]) (index := index) (root := root) (value := top)
        (by simpa [Memory.stack, ThreadId.number, stacks])
    exact ⟨⟨root, path⟩, by simpa [Memory.get, there]⟩
  · obtain ⟨index, there⟩ := Array.getElem?_of_mem global
    exact ⟨⟨.global index, path⟩, by simpa [Memory.get, Memory.root, there]⟩
  · obtain ⟨_, _, -, h⟩ := fine.someScope
    exact nomatch marks.symm.trans (h.unmarked_share share got)

theorem mark_exposed (accepted : check program weights heads)
    (got : system.memory.get a = some (.view mark)) (marks : mark.kind.marks) :
    system.memory.Exposed a := by
  obtain ⟨_, _, ⟨-, rfl, rfl⟩, h⟩ := fine.someScope
  simp only [check, checkProgram, Bool.and_eq_true] at accepted
  exact h.mark_exposed accepted.1.1.2 got marks

theorem mark_once (accepted : check program weights heads) (mem : thread ∈ system.threads)
    (marked : mark ∈ thread.marks) :
    ∃ cell, ∀ other, system.memory.get other = some (.view mark) ↔ other = cell := by
  obtain ⟨marks, -, once⟩ := fine.roster.present (mem_rosterOf mem) marked
  obtain ⟨_, has, is⟩ := weigh_pos.1 (once ▸ Nat.one_pos)
  obtain ⟨cell, got⟩ := fine.mark_found (Value.asView_eq_some.1 (of_decide_eq_true is) ▸ has) marks
  refine ⟨cell, fun other => ⟨fun also => Classical.byContradiction fun different => ?_, (· ▸ got)⟩⟩
  -- Otherwise one would still be there after the other was taken away.
  have outside : ¬cell.Contains other := fun inside => by
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    simp_all [get_extend]
  have gone := weigh_write (pointer := { address := cell }) (new := .hole) (shallow_mark marks)
    (fine.mark_exposed accepted got marks) got
  have still := ((fine.mark_exposed accepted also marks).write (pointer := { address := cell })
    (new := .hole) outside).has (value := .view mark)
      (by rwa [← viewAt_eq_some, viewAt_write, viewAt_set_outside outside, viewAt_eq_some])
  have := (weigh_pos (test := isView mark)).2 ⟨_, still, decide_eq_true rfl⟩
  rw [once, Value.count_view, (Value.count_leaf (shallow_mark marks)).1,
    show isView mark (.view mark) = true from decide_eq_true rfl, Bool.toNat_true] at gone
  omega

/-- A thread that has finished has left only its result, which has no mark. -/
theorem left (mem : thread ∈ system.threads) (finished : thread.running = none) {index type path}
    (got : system.memory.get ⟨.stack thread.id index type, path⟩ = some (.view mark)) :
    thread.id ≠ [] ∧ thread.result = { root := .stack thread.id index type } ∧
      mark.kind.marks = false := by
  have done := fine.healthy mem
  simp only [Healthy, Thread.state, finished] at done
  obtain ⟨top, root, inside⟩ := Option.bind_eq_some_iff.1 got
  obtain _ | ⟨⟨-, h⟩ | ⟨spawned, h, -, empty, result, unmarked, -, -⟩⟩ := done <;>
    have laid := h.laid.isSome_root.1 (Option.isSome_of_eq_some root)
  · cases laid
  obtain _ | _ | _ := index <;> cases laid
  · exact ⟨spawned, result, (h.sound.typed_get (a := ⟨.stack thread.id 0 _, []⟩) (writes := false)
      (by simpa [Memory.get] using root) .stack).unmarked h.wf.weights unmarked inside⟩
  · have hole := (h.vacant (var := 1) (if_pos empty)).2
    cases root.symm.trans (by simpa [Memory.get, Frame.local] using hole : _ = some Value.hole)
    simp at inside

theorem shaped (accepted : check program weights heads) : system.Shaped program := by
  have memory : Shaped program system.memory :=
    have ⟨_, _, resident, h⟩ := fine.someScope
    resident.inProgram ▸ h.shaped
  have distinct := List.pairwise_map.1 fine.roster.distinct
  refine ⟨memory, @fun thread mem => ?_, distinct,
    fun mem => fine.roster.numbered (mem_rosterOf mem), fun there => ?_, fine.mark_once accepted,
    fun mem finished _ _ _ _ got => (fine.left mem finished got).imp_right And.left⟩
  · have safe := fine.healthy mem
    unfold Healthy Thread.state at *
    split at safe
    · obtain ⟨checked, -, h, -⟩ := safe
      exact ⟨memory, checked.inProgram ▸ h.frameShaped checked.function⟩
    · exact memory
  · obtain ⟨_, got⟩ := Option.isSome_iff_exists.1 there
    obtain ⟨thread, mem, on, -⟩ := fine.entry (root_stack_eq_some.1 got)
    exact ⟨thread, mem, on.unique ⟨_, _, rfl⟩⟩

end Fine

end Tenure.Ownership

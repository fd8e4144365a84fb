import Tenure.Proof.Counts.Weighing
import Tenure.Proof.Ownership.Bottom

/-! # Spawning a thread -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {s : Scope}
  {state next : Presence} {m m' : Memory} {to job : Var} {kinds : List Kind} {clock : Nat}
  {mark : View} {child : Thread} {t given : TypeId}

theorem mem_marks (mem : mark ∈ View.marks clock kinds) : ∃ index kind, kinds[index]? = some kind ∧
    mark = ⟨clock + index, ⟨default, .range 0 0⟩, { kind with marks := true }⟩ := by
  obtain ⟨index, bound, rfl⟩ := List.mem_mapIdx.1 mem
  exact ⟨index, _, List.getElem?_eq_getElem bound, rfl⟩

theorem count_ofMarks {test} {marks : List View} (shallow : Shallow test) :
    (Value.ofMarks marks).count test = marks.countP (test <| .view ·) := by
  rw [Value.ofMarks, Value.count_node, shallow.light rfl]
  induction marks with
  | nil => rfl
  | cons mark marks ih => cases is : test (.view mark) <;> simp_all [Value.count_view, Nat.add_comm]

theorem resultOf_eq_some {c : Context} (check : c.resultOf t = some given) :
    ∃ types first, c.program.shape t = .record types ∧ (c.program.type t).duty = .nothing ∧
      types[0]? = some first ∧ c.weights.results[first]? = some given := by
  unfold Context.resultOf at check
  split at check <;> try contradiction
  obtain ⟨light, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨first, got, check⟩ := Option.bind_eq_some_iff.1 check
  exact ⟨_, first, ‹_›, light, got, check⟩

theorem typed_marks {shares} (shape : program.shape t = .record (kinds.map (·.type)).toArray)
    (light : (program.type t).duty = .nothing)
    (marked : ∀ kind ∈ kinds, program.shape kind.type = .view .mark kind.exclusive) :
    Typed program shares (.ofMarks (View.marks clock kinds)) t := by
  refine typed_iff.2
    ⟨⟨by simp [Head.fits, Value.ofMarks, Value.head, shape, light, View.marks], nofun⟩, ?_⟩
  rintro (index | _) part isPart <;> simp [Value.ofMarks, View.marks] at isPart
  obtain ⟨kind, got, rfl⟩ := isPart
  simpa [shape, Shape.part, got] using
    typed_view (by simp [Head.fits, marked kind (List.mem_of_getElem? got)])

theorem Scope.Inv.listMarks (h : s.Inv state m)
    (marked : ∀ kind ∈ kinds, s.c.program.shape kind.type = .view .mark kind.exclusive) :
    s.Inv state
      { m with views := View.marks m.clock kinds ++ m.views, clock := m.clock + kinds.length } := by
  have nothing {a address} : ¬Region.covers ⟨address, .range 0 0⟩ a := by
    simp [Region.covers_iff, Window.admits_range]
  refine ⟨h.wf, h.sound.list (Nat.le_add_right ..) ?_ ?_ ?_, h.laid⟩ <;> intro _ mem <;>
    obtain ⟨index, kind, got, rfl⟩ := mem_marks mem
  · simpa using (List.getElem?_eq_some_iff.1 got).1
  all_goals simp only [Program.targetOf, marked kind (List.mem_of_getElem? got)]
  · exact ⟨rfl, (absurd · nothing)⟩
  · exact fun _ => ⟨nofun, fun _ => (absurd · nothing)⟩

/-- What a spawn leaves. -/
structure Spawned (program : Program) (weights : Weights) (heads : Nat → Heads) (parent : ThreadId)
    (m : Memory) (child : Thread) (m' : Memory) : Prop where
  spares : Spares program weights parent m m'
  healthy : Healthy program weights heads child m'
  id : child.id = m.stacks.size :: parent
  marks : ∃ kinds, child.marks = View.marks m.clock kinds ∧ m.clock + kinds.length ≤ m'.clock
  stacks : m'.stacks.size = m.stacks.size + 1
  sizes {other : ThreadId} :
    child.id.number ≠ other.number → (m'.stack other).size = (m.stack other).size
  shares : m'.shares = m.shares
  weigh {test} : Shallow test → m'.weigh test = m.weigh test + child.marks.countP (test <| .view ·)

theorem Scope.Inv.spawn {callee} (h : s.Inv state m) (resident : Resident program weights s)
    (accepted : check program weights heads)
    (check : s.c.spawn state to callee job kinds = some next) :
    ∃ child m', m.spawn s.frame program to callee job kinds = .ok (child, m') ∧ s.Inv next m' ∧
      Spawned program weights heads s.frame.thread m child m' := by
  obtain rfl := resident.inProgram
  obtain rfl := resident.withWeights
  obtain ⟨handle, vacant, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨given, gives, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨function, exists_, check⟩ := Option.bind_eq_some_iff.1 check
  split at check <;> try contradiction
  rename_i parameters
  obtain ⟨⟨apart, sameResult, sameJob, unmarked, shape, marked⟩, produce⟩ :=
    guard_bind_eq_some.1 check
  rw [sameResult, sameJob] at parameters
  simp only [List.all_eq_true, decide_eq_true_eq] at marked
  replace parameters : (s.c.program.function callee).parameters =
      [⟨.result, .one given⟩, ⟨.sink, .one t⟩] := by
    simpa [Program.function, exists_] using parameters
  obtain ⟨_, first, same, light, head, gives⟩ := resultOf_eq_some gives
  cases shape.symm.trans same
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  -- The parent gives up the job for the marks, the new stack is made, and the first call pushed.
  let marks := View.marks m.clock kinds
  let id : ThreadId := m.stacks.size :: s.frame.thread
  let traded := (m.write (s.frame.owner job) .hole).set (s.frame.local to) (.ofMarks marks)
  let listed := { traded with views := marks ++ traded.views, clock := m.clock + kinds.length }
  have fresh : id.number = listed.stacks.size := by simp [id, listed, traded, ThreadId.number]
  have trades (leases outer) (h : Inv { s with leases, outer } state m) :
      Inv { s with leases, outer } next traded :=
    (h.emptyLocal isLocal).produce produce (typed_marks shape light marked)
      (Value.whole_node.2 (by simp [Value.whole, Value.all, Value.isHole]))
  let call : Call :=
    { caller := bottom s.c.program s.c.weights id #[given, t]
      state := .fill {} 1
      memory := listed.sprout id given t value
      index := callee
      arguments := [(⟨0, []⟩, ⟨.result, .one given⟩), (⟨1, []⟩, ⟨.sink, .one t⟩)]
      leases := [0, 1].map fun var => some ⟨listed.clock, (Frame.bottom id given t).owner var⟩
      inv := ((trades _ _ h).listMarks marked).newBottom resident.toModest fresh typed whole
      modest := bottom_resident.toModest
      parameters
      apart := by simp [Context.areApart]
      count := rfl
      passes := by
        rintro (_ | _ | _) _ _ ⟨⟩ <;> refine ⟨_, rfl, fun _ => ⟨rfl, ?_, _, rfl, rfl⟩, nofun⟩ <;>
          simpa [Presence.fill, atEntry] using .refl }
  have grows {other theirs} (they : Resident s.c.program s.c.weights other)
    (h : other.Inv theirs traded) : other.Inv theirs call.pushed := spares_push (fun _ =>
    call.born) they (Nat.ne_of_lt (Nat.lt_of_lt_of_eq (laid_iff.1 h.laid).1 fresh.symm))
    ((h.listMarks (they.inProgram ▸ marked)).sprout they.toModest fresh (they.inProgram ▸ typed))
  refine ⟨⟨id, marks, (Frame.bottom id given t).local 0, some (call.frame, .goto 0, [])⟩,
    call.pushed, ?_, grows resident (trades _ _ h), fun _ _ they apart h' => grows they ?_, ?_, rfl,
    ⟨kinds, rfl, Nat.le_succ
      _⟩, by simp [call, Memory.sprout, listed, traded], fun different =>
        ?_, rfl, @fun test shallow => ?_⟩
  · have frame : call.frame = ⟨id, callee, 2, _, call.leases⟩ :=
      congrArg (Frame.mk id callee · _ _) call.inv.laid.size
    simp only [Call.pushed, frame, Memory.spawn, present_eq_ok.2 ⟨got, Value.isHole_of_whole whole⟩,
      h.isVacant vacant, Except.ok_bind, Function.parameterType, parameters]
    rfl
  · exact h.spares resident (by simp [traded]) (fun _ _ h => ⟨_, trades _ _ h⟩) they apart h'
  · refine call.starts accepted bottom_resident (Array.getElem?_eq_some_iff.1 exists_).1 ?_
    rintro _ _ (rfl | ⟨⟨⟩⟩) h
    obtain ⟨kind, isFirst, rfl⟩ : ∃ kind, kinds[0]? = some kind ∧ kind.type = first := by
      simpa using head
    refine .spawned (mark := ⟨m.clock + 0, ⟨default, .range 0 0⟩, { kind with marks := true }⟩)
      nofun h ?_ ?_ rfl unmarked
      (by simp only [marks, View.marks, List.getElem?_mapIdx, isFirst]; rfl) gives <;>
      simp [call, Presence.resume, Mode.owns, atExit, Facts.isWhole, Facts.whole]
  · rw [push_stack_other (frame := call.frame) different, stack_sprout,
      if_neg (fresh ▸ different.symm)]
    exact set_size.trans write_size
  · have taken := weigh_empty shallow got
    have put := weigh_fill (new := .ofMarks marks) shallow
      ((get_write_local (new := .hole) apart.symm).trans (h.vacant vacant).2)
    have moved : call.memory.weigh test = traded.weigh test + value.count test := by
      simp [call, Memory.sprout, weigh, kept, listed, Value.count_leaf shallow]
      omega
    rw [weigh_push shallow, moved, put, count_ofMarks shallow, ← taken]
    exact Nat.add_right_comm ..

end Tenure.Ownership

import Tenure.Proof.Ownership.Spawn

/-! # Joining a thread -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {s : Scope}
  {state next : Presence} {m m' : Memory} {to job handle : Var} {kinds : List Kind} {clock : Nat}
  {mark : View} {child : Thread} {t given : TypeId}

/-- What a join leaves. -/
structure Joined (program : Program) (weights : Weights) (parent : ThreadId) (m : Memory)
    (child : Thread) (m' : Memory) : Prop where
  spares {s : Scope} {state} : Resident program weights s → s.frame.thread.number ≠ parent.number →
    s.frame.thread.number ≠ child.id.number → s.Inv state m → s.Inv state m'
  clock : m'.clock = m.clock
  stacks : m'.stacks.size = m.stacks.size
  sizes (other : ThreadId) :
    (m'.stack other).size = if child.id.number = other.number then 0 else (m.stack other).size
  shares : m'.shares = m.shares
  weigh {test} : Shallow test → m'.weigh test + child.marks.countP (test <| .view ·) = m.weigh test

theorem eq_of_asView {parts : List Value} {marks : List View}
    (same : marks.map some = parts.map (·.asView)) : parts = marks.map .view := by
  induction marks generalizing parts <;> cases parts <;> simp at same ⊢
  rename_i ih _ _
  exact ⟨Value.asView_eq_some.1 same.1.symm, ih same.2⟩

theorem mayLeave_of_empty {c : Context} (bare : c.function.parameters = [])
    (empty : ∀ var < c.function.locals.size, (state.facts var).isEmpty []) :
    c.mayLeave state true := by
  simp only [Context.mayLeave, bare, Nat.all_eq_finRange_all, Context.settled]
  unfold Context.settledWithin
  simp [empty]

theorem join_eq {frame : Frame} {job value}
    (result : child.result = (Frame.bottom child.id given job).local 0)
    (present : m.present ((Frame.bottom child.id given job).local 0) = .ok value)
    (vacant : m.vacant frame to = .ok ()) : m.join frame to handle child =
      (((m.write (frame.owner handle) .hole).write ((Frame.bottom child.id given job).owner 0)
        .hole).set (frame.local to) value).pop (.bottom child.id given job) := by
  have same (m : Memory) : m.pop (.bottom child.id 0 0) = m.pop (.bottom child.id given job) := rfl
  simp only [Memory.join, result, present, vacant, Except.ok_bind, same, Frame.owner]

theorem Scope.Inv.join (h : s.Inv state m) (resident : Resident program weights s)
    (check : s.c.join state to handle = some next) :
    ∃ parts, m.elements s.frame handle = .ok parts ∧ ∀ child : Thread,
      Finished program weights child.id child.marks child.result m → child.id ≠ [] →
      child.id.number ≠ s.frame.thread.number → child.marks.map some = parts.toList.map (·.asView) →
      Yields (m.join s.frame to handle child) fun m' =>
        s.Inv next m' ∧ Joined program weights s.frame.thread m child m' := by
  obtain rfl := resident.inProgram
  obtain rfl := resident.withWeights
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨given, gives, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨different, produce⟩ := guard_bind_eq_some.1 check
  obtain ⟨types, first, shape, light, head, gives⟩ := resultOf_eq_some gives
  obtain ⟨isLocal, _, got, typed, whole⟩ := h.filled filled
  obtain ⟨duty, ⟨parts⟩, rfl, -⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
  obtain rfl : duty = .nothing := by have := typed.fits; simp_all [Head.fits, Value.head]
  refine ⟨⟨parts⟩, by simp [Memory.elements, present_eq_ok.2 ⟨got, rfl⟩], ?_⟩
  rintro child (⟨main⟩ | @⟨theirs, promisedType, job, mark, -, they, full, empty, result, -,
    isFirst, promised⟩) spawned apart marks
  · contradiction
  obtain rfl := eq_of_asView marks
  obtain rfl := (fits_view (typed.inside (key := .part 0) (part := .view mark) (by simp [isFirst])
    (by rw [shape]; exact head)).fits).1
  obtain rfl := Option.some.inj (gives.symm.trans promised)
  obtain ⟨-, value, gotResult, typed, whole⟩ := they.filled (var := 0) (t := given) (if_pos full)
  have vacant : s.c.vacant state to = some given := by
    simpa [Context.vacant, Presence.empty, different] using (guard_bind_eq_some.1 produce).1
  -- The parent gives up the marks, the child its result, the parent takes that, and the stack goes.
  have pays := h.spares resident (write_layout (pointer := s.frame.owner handle) (value := .hole))
    fun _ _ h => ⟨_, h.emptyLocal isLocal⟩
  have mine := h.emptyLocal isLocal
  have they := pays bottom_resident apart they
  have first {test} (shallow : Shallow test) := weigh_empty shallow got
  have gotPaid :
      (m.write (s.frame.owner handle) .hole).get ((Frame.bottom child.id given job).local 0) =
        some value := by
    rw [get_write, get_set_other fun same => apart (congrArg _ (Root.stack.inj same).1.symm)]
    exact gotResult
  rw [join_eq result (present_eq_ok.2 ⟨gotResult, Value.isHole_of_whole whole⟩) (h.isVacant vacant)]
  generalize isPaid : m.write (s.frame.owner handle) .hole = paid at pays mine they first gotPaid
  have takes := they.spares bottom_resident
    (write_layout (pointer := (Frame.bottom child.id given job).owner 0) (value := .hole))
    fun _ _ h => ⟨_, h.emptyLocal (var := 0) (t := given) rfl⟩
  have mine := takes resident apart.symm mine
  have they := they.emptyLocal (var := 0) (t := given) rfl
  have second {test} (shallow : Shallow test) := weigh_empty shallow gotPaid
  change Inv _ _ (paid.write ((Frame.bottom child.id given job).owner 0) .hole) at they
  generalize isTaken : paid.write ((Frame.bottom child.id given job).owner 0) .hole = taken
    at takes mine they second
  have typed : Typed s.c.program taken.shares value given := by
    simpa [← isTaken, ← isPaid] using typed
  have fills := mine.spares resident (set_layout (a := s.frame.local to) (value := value))
    fun _ _ h => ⟨_, h.produce produce typed whole⟩
  have last := fills bottom_resident apart they
  refine (last.pop (returns := true) ?_).imp fun m' ok popped => ?_
  · refine mayLeave_of_empty rfl fun var (bound : var < 2) => ?_
    obtain rfl | rfl : var = 0 ∨ var = 1 := by omega
    all_goals simp [Presence.empty, empty]
  have pops :=
    spares_pop (program := s.c.program) (weights := s.c.weights) popped last.laid.reserved
  refine ⟨pops resident apart.symm (mine.produce produce typed whole),
    fun they notParent notChild h =>
      pops they notChild (fills they notParent (takes they notChild (pays they notParent h))),
    by simp [popped.clock, ← isTaken, ← isPaid], by simp [popped.stacks, ← isTaken, ← isPaid],
    fun other => ?_, by simp [popped.shares, ← isTaken, ← isPaid], fun shallow => ?_⟩
  · rw [popped.stack]; split <;> simp [← isTaken, ← isPaid]
  · rw [weigh_pop shallow ok, weigh_fill shallow (mine.vacant (guard_bind_eq_some.1 produce).1).2,
      second shallow, ← count_ofMarks shallow]
    exact first shallow

end Tenure.Ownership

import Tenure.Proof.Ownership.Operations

/-! # Calls, returns, and the soundness of the ownership check -/

namespace Tenure

namespace Frame

variable {f : Frame} {state : Presence} {w : World}

/-- A call that holds no duty may end, and leaves the world as it found it. -/
theorem Inv.leave {result : Option Value} {t} (h : f.Inv state w) (check : f.mayLeave state)
    (fresh : ∀ root, f.depth ≤ root.depth → f.entry.memory root = .hole)
    (carried : ∀ value ∈ result, Carries w f.program value t) :
    ∃ (result' : Option Value) (w' : World),
      f.scope.leave f.program w.memory result = .ok (result', w'.memory) ∧ w'.Sound f.program ∧
      (∀ root, f.entry.Keeps w' root) ∧ ∀ value ∈ result', Carries w' f.program value t := by
  have settled var : (w.memory (f.scope.root var)).within .nothing := by
    refine (h.facts var).settled (depth := maxPartDepth) h.burdens Value.get_nil (h.sound.typed _) ?_
    cases listed : state.lookup var with
    | some facts => exact List.all_eq_true.1 check _ (mem_of_lookup listed)
    | none =>
      change (f.facts state var).settled _ _ (f.localType var) [] = true
      simp only [Context.facts, listed, Option.getD, Context.unlisted, maxPartDepth]
      split <;> rw [Facts.settled] <;> simp [*, Facts.knows, Facts.gone]
  let ends := fun p : Pointer => f.scope.owns f.program p.address.root
  refine ⟨result.map (·.endViews ends), ⟨w.loans.without ends,
    fun root => if f.scope.owns f.program root then .hole else (w.memory root).endViews ends⟩,
    by simp only [Scope.leave, List.all_eq_true.2 fun var _ => settled var]; rfl,
    ⟨fun root => ?_, fun p loan => ?_⟩, fun root => ?_, ?_⟩
  · dsimp only
    split
    · trivial
    · exact (h.sound.typed root).endViews ends
  · have outside : f.scope.owns f.program p.address.root = false := by simpa using loan.2
    simpa [outside, Value.Solid] using h.sound.solid p loan.1
  · cases owned : f.scope.owns f.program root
    · exact (h.keeps root owned).trans (.of_same (by simp [World.status, owned]) fun _ h _ => h.1)
    · have hole := fresh root (by
        simp only [Scope.owns, decide_eq_true_eq] at owned
        rw [owned.1]; exact Nat.le_refl _)
      exact .of_same (by simp [World.status, owned, hole])
        fun p loan same => by simpa [ends, same, owned] using loan.2
  · intro _ mem
    obtain ⟨value, held, rfl⟩ := Option.map_eq_some_iff.1 mem
    exact ⟨(carried _ held).typed.endViews _, by simpa using (carried _ held).whole⟩

/-- A call begins with nothing in its locals. -/
theorem Inv.begin (burdens : f.program.burdensHold) (sound : f.entry.Sound f.program)
    (fresh : ∀ root, f.depth ≤ root.depth → f.entry.memory root = .hole) : f.Inv [] f.entry := by
  refine ⟨burdens, sound, fun var => ?_, fun _ _ => .refl⟩
  change (f.unlisted var).Holds _ _
  unfold Context.unlisted
  split
  · exact Facts.holds_unknown
  · exact Facts.holds_gone (fresh _ (Nat.le_refl _))

end Frame

section

variable (program : Program) (claims : Context → Context.Claims)

/-- The calls that wait, the first of them for a result of the given type, since the given world. -/
inductive Waiting : List Caller → TypeId → World → Prop
  | none {t w} : (program.type t).burden = .nothing → (∀ root, w.memory root = .hole) → Waiting [] t w
  | some {callers function to next panicked t entry state after w}
    (checked : Context.check ⟨program, function⟩ (claims ⟨program, function⟩))
    (inv : Frame.Inv ⟨⟨program, function⟩, callers.length, entry⟩ state w)
    (stores : Context.store ⟨program, function⟩ state to t .whole = some after)
    (returns : Context.bearsOut ⟨program, function⟩ (claims ⟨program, function⟩) next after)
    (unwinds : Context.bearsOut ⟨program, function⟩ (claims ⟨program, function⟩) panicked state)
    (rest : Waiting callers (program.localType function 0) entry) :
    Waiting (⟨function, to, next, panicked⟩ :: callers) t w

/-- The invariant of the whole machine. -/
def Orderly : State → Prop
  | .running function index callers m => ∃ entry state w,
    let f : Frame := ⟨⟨program, function⟩, callers.length, entry⟩
    f.check (claims f.toContext) ∧ f.bearsOut (claims f.toContext) index state ∧ f.Inv state w ∧
      m = w.memory ∧ Waiting program claims callers (f.localType 0) entry
  | .finished m => ∀ root, m root = .hole
  | .halted => True

end

variable {program : Program} {claims : Context → Context.Claims} {callers : List Caller}
  {t : TypeId} {w entry : World}

theorem Frame.Inv.fresh {f : Frame} {state} (h : f.Inv state w)
    (fresh : ∀ root, f.depth ≤ root.depth → f.entry.memory root = .hole) (root : Root)
    (deeper : f.depth < root.depth) : w.memory root = .hole := by
  refine (h.keeps root ?_).hole (fresh root (Nat.le_of_lt deeper))
  simp only [Scope.owns, decide_eq_false_iff_not]
  exact fun ⟨same, _⟩ => Nat.lt_irrefl _ (same ▸ deeper)

theorem Waiting.fresh (h : Waiting program claims callers t w) :
    ∀ root, callers.length ≤ root.depth → w.memory root = .hole := by
  induction h with
  | none _ empty => exact fun root _ => empty root
  | some _ inv _ _ _ _ ih => exact inv.fresh ih

theorem Waiting.resume {result : Option Value} (h : Waiting program claims callers t entry)
    (burdens : program.burdensHold) (sound : w.Sound program) (keeps : ∀ root, entry.Keeps w root)
    (carried : ∀ value ∈ result, Frame.Carries w program value t) :
    Yields (resume callers result w.memory) (Orderly program claims) := by
  cases h with
  | none light empty =>
    have : result.all (·.within .nothing) := (Option.all_eq_true ..).2 fun value mem =>
      (carried value mem).typed.within burdens (Nat.le_of_eq light)
    simp only [Tenure.resume, this]
    exact fun root => (keeps root).hole (empty root)
  | some checked inv store next panicked waiting =>
    have inv := inv.keep sound keeps
    cases result with
    | none => exact ⟨_, _, w, checked, panicked, inv, rfl, waiting⟩
    | some value =>
      have carried := carried value rfl
      obtain ⟨w, stored, inv⟩ := inv.store store carried.typed (Facts.describes_whole carried.whole)
      simp only [Tenure.resume]
      erw [stored]
      exact ⟨_, _, w, checked, next, inv, rfl, waiting⟩

theorem Context.allowed {c : Context} {claims index state} (checked : c.check claims)
    (claimed : c.bearsOut claims index state) :
    ∃ weaker instruction successors, c.implies state weaker ∧
      (c.program.function c.function).code[index]? = some instruction ∧
      c.successors weaker instruction = some successors ∧
      ∀ next ∈ successors, c.bearsOut claims next.1 next.2 := by
  obtain ⟨weaker, claim, implies⟩ := (Option.any_eq_true ..).1 claimed
  have bound : index < claims.size := Decidable.byContradiction fun h => by simp [h] at claim
  have := List.all_eq_true.1 (Bool.and_eq_true_iff.1 checked).2 index (List.mem_range.2 bound)
  simp only [checkInstruction, claim, Option.all_some, Option.any_eq_true, Option.bind_eq_some_iff,
    List.all_eq_true] at this
  obtain ⟨successors, ⟨instruction, code, allowed⟩, each⟩ := this
  exact ⟨weaker, instruction, successors, implies, code, allowed, each⟩

theorem checked_of_accepted {function} (accepted : checkOwnership program claims)
    (real : function = 0 ∨ 1 < (program.function function).locals.size) :
    Context.check ⟨program, function⟩ (claims ⟨program, function⟩) := by
  simp only [checkOwnership, Bool.and_eq_true, List.all_eq_true, List.mem_range,
    decide_eq_true_eq] at accepted
  refine accepted.2 function (Decidable.byContradiction fun h => ?_)
  simp_all [Program.function]

/-- A callee begins with its argument, and nothing else. -/
theorem Frame.enter {f : Frame} {value} (burdens : f.program.burdensHold)
    (sound : f.entry.Sound f.program) (bound : 1 < f.localCount)
    (fresh : ∀ root, f.depth ≤ root.depth → f.entry.memory root = .hole)
    (carried : Frame.Carries f.entry f.program value (f.localType 1)) :
    ∃ w, f.entry.memory.store (f.scope.address argumentPlace) value = .ok w.memory ∧
      f.Inv [(1, .whole)] w := by
  have located : f.At f.entry argumentPlace (f.localType 1) .hole :=
    ⟨bound, (Value.get_nil).trans (congrArg _ (fresh _ (Nat.le_refl _))), rfl, trivial⟩
  refine ⟨_, ?_, (Inv.begin burdens sound fresh).put located carried.typed
    (Facts.describes_whole carried.whole)⟩
  simp only [Memory.store, located.find]; rfl

theorem Orderly.step {choice state} (accepted : checkOwnership program claims)
    (h : Orderly program claims state) :
    Yields (step program choice state) (Orderly program claims) := by
  cases state with
  | finished | halted => exact h
  | running function index callers m =>
  obtain ⟨entry, state, w, checked, claimed, inv, rfl, waiting⟩ := h
  obtain ⟨state, instruction, successors, implies, code, check, each⟩ :=
    Context.allowed checked claimed
  replace inv := inv.implies implies
  dsimp only at code
  simp only [Tenure.step, code]
  cases instruction <;>
    simp only [Context.successors, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  case halt => trivial
  case op op next failed =>
    obtain ⟨⟨success, failure⟩, check, ⟨⟩⟩ := check
    refine (inv.transfer check).bind ?_
    rintro ⟨succeeded, _⟩ ⟨state, w, foreseen, rfl, inv⟩
    refine ⟨entry, state, w, checked, each (_, state) ?_, inv, rfl, waiting⟩
    cases succeeded
    · cases (foreseen : failure = _); exact .tail _ (.head _)
    · cases foreseen; exact .head _
  case call to callee argument next panicked =>
    obtain ⟨_, ⟨notEntry, bound⟩, _, read, after, store, ⟨⟩⟩ := check
    obtain ⟨value, w, taken, inv, carried⟩ := inv.take read .absent
    have waiting := Waiting.some checked inv store (each (next, _) (.head _))
      (each (panicked, _) (.tail _ (.head _))) waiting
    obtain ⟨w', stored, inv'⟩ := Frame.enter (f := ⟨⟨program, callee⟩, callers.length + 1, w⟩)
      inv.burdens inv.sound bound waiting.fresh carried
    have checked := checked_of_accepted accepted (.inr bound)
    have begins := (Bool.and_eq_true_iff.1 checked).1
    simp only [Context.initial, notEntry, ite_false] at begins
    simp only [Frame.scope] at taken stored
    simp only [taken, stored, ok_bind]
    exact ⟨w, _, w', checked, begins, inv', rfl, waiting⟩
  case ret =>
    obtain ⟨_, ⟨read, mayLeave⟩, _⟩ := check
    obtain ⟨value, w, taken, inv, carried⟩ := inv.take read .absent
    obtain ⟨result, w, left, sound, keeps, carried⟩ :=
      inv.leave (result := some value) mayLeave waiting.fresh (by rintro _ ⟨⟩; exact carried)
    simp only [Frame.scope] at taken left
    simp only [taken, left, ok_bind]
    exact waiting.resume inv.burdens sound keeps carried
  case unwind =>
    obtain ⟨_, mayLeave, _⟩ := check
    obtain ⟨result, w, left, sound, keeps, carried⟩ :=
      inv.leave (result := none) (t := program.localType function 0) mayLeave waiting.fresh nofun
    simp only [Frame.scope] at left
    simp only [left, ok_bind]
    exact waiting.resume inv.burdens sound keeps carried

theorem Orderly.start (accepted : checkOwnership program claims) :
    Orderly program claims (.running 0 0 [] .empty) := by
  have checked := checked_of_accepted accepted (.inl rfl)
  simp only [checkOwnership, Bool.and_eq_true, decide_eq_true_eq] at accepted
  let w : World := ⟨fun _ => False, .empty⟩
  exact ⟨w, [], w, checked, (Bool.and_eq_true_iff.1 checked).1,
    .begin accepted.1.1.1 ⟨fun _ => trivial, nofun⟩ fun _ _ => rfl, rfl,
    .none accepted.1.2 fun _ => rfl⟩

theorem orderly_run (accepted : checkOwnership program claims) (choices) :
    Yields (run program choices) (Orderly program claims) := by
  have start := Orderly.start accepted
  unfold run
  generalize State.running 0 0 [] .empty = state at start
  induction choices generalizing state with
  | nil => exact start
  | cons choice rest ih => exact (start.step accepted).bind ih

end Tenure

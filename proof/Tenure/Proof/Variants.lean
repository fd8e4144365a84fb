import Tenure.Proof.Variants.Transfer

/-! # The variant check is sound -/

namespace Tenure.Variants

variable (program : Program) (certificates : Nat → Certificate)

def Accepts : Prop :=
  ∀ index < program.functions.size, check program (program.function index) (certificates index)

/-- What a frame needs to go on with that code. -/
abbrev needsOf (frame : Frame) (code : Code) : Needs :=
  needs program (program.function frame.function) (certificates frame.function) code

/-- The frame is of a function that has been checked. -/
structure Checked (frame : Frame) : Prop where
  accepted : check program (program.function frame.function) (certificates frame.function)
  arity : frame.parameters.length = (program.function frame.function).parameters.length

/-- Each caller lies below `base`, and what it will need holds and is out of its callees' reach. -/
def Waiting (m : Memory) : Nat → List Caller → Prop
  | _, [] => True
  | base, ⟨frame, next, panicked⟩ :: callers =>
    frame.base + (program.function frame.function).locals.size ≤ base ∧
    Checked program certificates frame ∧ Waiting m frame.base callers ∧
    (((certificates frame.function).at panicked).and (needsOf program certificates frame next)).All
      fun fact => survives program (program.function frame.function) fact [] ∧ fact.isSealed ∧
        fact.Holds program frame m

def Invariant : State → Prop
  | .running frame code callers m => Checked program certificates frame ∧
    Waiting program certificates m frame.base callers ∧
    (needsOf program certificates frame code).All (·.Holds program frame m)
  | _ => True

variable {program certificates} {m m' : Memory} {frame : Frame} {callers : List Caller}

theorem Waiting.evolves {base spared} (waiting : Waiting program certificates m base callers)
    (so : Evolves spared m m')
    (spares : ∀ index < base, HasWatchType program (callers.map (·.frame)) (.stack index) →
      spared (.stack index)) : Waiting program certificates m' base callers := by
  induction callers generalizing base with
  | nil => trivial
  | cons caller callers rest =>
    obtain ⟨below, checked, waiting, met⟩ := waiting
    refine ⟨below, checked, rest waiting fun index lower watch => spares index (by omega) ?_,
      met.mono fun fact ⟨survives, isSealed, holds⟩ => ⟨survives, isSealed, ?_⟩⟩
    · simpa [HasWatchType, Program.rootType, Nat.not_le.2 lower] using watch
    refine holds.evolves so (fun var route listed => ?_) (.inl isSealed)
    refine spares _ ?_ (untouched_of_survives survives listed).1
    have := List.all_eq_true.1 survives _ listed
    grind [isWatch]

theorem Waiting.access {base pointer writes}
    (waiting : Waiting program certificates m base callers) :
    Waiting program certificates (m.access pointer writes) base callers :=
  waiting.evolves (spared := fun _ => True) Evolves.refl.access (by simp)

theorem safe_jump {label} (checked : Checked program certificates frame)
    (waiting : Waiting program certificates m frame.base callers)
    (met : ((certificates frame.function).at label).All (·.Holds program frame m)) :
    Safe (program.jump frame callers m label) (Invariant program certificates) := by
  obtain _ | label := label; nofun
  simp only [Program.jump]
  split
  next code found =>
    obtain ⟨inRange, rfl⟩ := Array.getElem?_eq_some_iff.1 found
    obtain ⟨given, same, holds⟩ := met
    have accepted := (Bool.and_eq_true_iff.1 checked.accepted).2
    rw [Nat.all_eq_finRange_all, List.all_eq_true] at accepted
    have := accepted ⟨label, inRange⟩ (List.mem_finRange _)
    simp only [checkBlock, same, Option.all_some, Option.any_eq_true, List.all_eq_true,
      decide_eq_true_eq] at this
    obtain ⟨needed, same, enough⟩ := this
    exact ⟨checked, waiting, needed, same, fun fact listed => holds fact (enough fact listed)⟩
  · nofun

/-- A function that does not exist has no block 0. -/
theorem safe_enter (accepts : Accepts program certificates)
    (arity : frame.parameters.length = (program.function frame.function).parameters.length)
    (waiting : Waiting program certificates m frame.base callers) :
    Safe (program.jump frame callers m (some 0)) (Invariant program certificates) := by
  by_cases exists_ : frame.function < program.functions.size
  · have accepted := accepts _ exists_
    refine safe_jump ⟨accepted, arity⟩ waiting ?_
    simp only [check, Bool.and_eq_true, decide_eq_true_eq] at accepted
    simp [accepted.1.2]
  · simp [Program.jump, Program.function, exists_]

theorem safe_leaseAll {places : List Place} {parameters}
    (found : ∀ place ∈ places, Safe (m.locate frame place) fun _ => True) :
    Safe (m.leaseAll frame places parameters) fun found =>
      ∀ leases, found = some leases → leases.length = parameters.length := by
  induction places generalizing parameters with
  | nil => cases parameters <;> simp [Memory.leaseAll]
  | cons place places rest =>
    obtain _ | ⟨parameter, parameters⟩ := parameters; nofun
    have leased : Safe (m.lease frame place parameter) fun _ => True := by
      have := found place (.head _)
      unfold Memory.lease
      split <;> simp_all
    refine leased.bind fun lease _ => ?_
    obtain _ | lease := lease; nofun
    refine (rest fun _ listed => found _ (.tail _ listed)).bind fun leases counted => ?_
    cases leases <;> simp_all

theorem safe_pop (waiting : Waiting program certificates m frame.base callers) :
    Safe (m.pop frame) (Waiting program certificates · frame.base callers) :=
  (safe_of_ne (by simp [Memory.pop])).2 fun _ ok =>
    waiting.evolves (.pop (Memory.popped ok)) fun _ below _ => Root.stack_below.2 below

/-- The needs of the edge that a switch takes. -/
theorem needs_of_case {holds} {cases : List (Nat × Label)} {rest : Needs}
    {needs : Nat → Label → Needs}
    (met : (cases.foldr (fun case => (needs case.1 case.2).and) rest).All holds) :
    rest.All holds ∧ ∀ tag label, cases.lookup tag = some label → (needs tag label).All holds := by
  induction cases with
  | nil => simpa
  | cons => simp only [List.foldr_cons, Needs.all_and] at met; grind

theorem safe_discriminant {pointer} : Safe (m.discriminant pointer) fun tag =>
    pointer.window = .whole ∧ sight m pointer.address = some (.number tag) := by
  simp [Memory.discriminant]
  intro whole value got _
  cases value <;> simp [sight, sightOf, *]

/-- One step from a shaped state keeps the invariant, and does not meet the wrong variant. -/
theorem step_sound (accepts : Accepts program certificates) {state answer}
    (shaped : state.Shaped program) (invariant : Invariant program certificates state) :
    Safe (step program answer state) (Invariant program certificates) := by
  obtain ⟨frame, code, callers, m⟩ | _ | _ := state <;> try trivial
  obtain ⟨checked, waiting, met⟩ := invariant
  have setting : Setting program frame (callers.map (·.frame)) m :=
    ⟨shaped, checked.arity, (Bool.and_eq_true_iff.1 (Bool.and_eq_true_iff.1 checked.accepted).1).1⟩
  cases code with
  | op op failed next =>
    obtain ⟨met, located⟩ := setting.locate met
    rw [Needs.all_and, Needs.all_each] at met
    refine Except.avoids_bind.2 ((Locates.execute located).imp fun outcome done after => ?_)
    obtain m' | _ := outcome
    · refine ⟨checked, waiting.evolves after fun index below watch => ⟨?_, ?_⟩,
        met.2.mono fun _ => holds_after setting located done⟩
      · simpa [HasWatchType, Program.rootType, Nat.not_le.2 below] using watch
      · grind [Frame.local]
    · exact after ▸ safe_jump checked waiting met.1
  | call callee arguments panicked next =>
    obtain ⟨met, located⟩ := setting.locate met
    refine (safe_leaseAll fun _ listed => (located _ listed).mono (by simp)).bind
      fun leases arity => ?_
    obtain _ | leases := leases; trivial
    refine safe_enter accepts (arity _ rfl)
      (Waiting.evolves (spared := fun _ => True) ?_ .push (by simp))
    refine ⟨Nat.le_of_eq shaped.size.symm, checked, waiting,
      (Needs.all_each.1 met).mono fun _ met => ?_⟩
    split at met <;> simp_all
  | goto => exact safe_jump checked waiting met
  | switch place cases other failed =>
    obtain ⟨met, located⟩ := setting.locate met
    obtain ⟨met, ofCase⟩ := needs_of_case met
    rw [Needs.all_and] at met
    refine (located place (.head _)).bind fun pointer reached => ?_
    obtain _ | pointer := pointer; exact safe_jump checked waiting met.2
    have reached := reached _ rfl
    refine safe_discriminant.bind fun tag ⟨whole, there⟩ =>
      safe_jump checked waiting.access (.mono ?_ fun _ => Fact.Holds.access)
    cases taken : cases.lookup tag with
    | none => exact met.1
    | some label =>
      refine (Needs.all_each.1 (ofCase _ _ taken)).mono fun fact met => ?_
      split at met
      next shown =>
        simp only [shows, Bool.and_eq_true, decide_eq_true_eq, Bool.not_eq_true'] at shown
        obtain ⟨⟨rfl, isPlain⟩, plain⟩ := shown
        exact .of_sight (by simpa [spot, whole] using reached.leads plain isPlain) there
          (reached.visible plain whole)
      · simpa using met
  | test =>
    have met := Needs.all_and.1 met
    refine safe_start.bind fun _ _ => ?_
    simp only [Except.avoids_bind, avoids_require]
    refine ⟨nofun, fun _ => safe_jump checked waiting.access (.mono ?_ fun _ => Fact.Holds.access)⟩
    split <;> simp only [met]
  | ret =>
    refine (safe_pop waiting).bind fun _ waiting => ?_
    obtain _ | _ := callers; trivial
    obtain ⟨-, checked, waiting, met⟩ := waiting
    exact ⟨checked, waiting, (Needs.all_and.1 met).2.mono fun _ => (·.2.2)⟩
  | unwind =>
    refine (safe_pop waiting).bind fun _ waiting => ?_
    obtain _ | _ := callers; trivial
    obtain ⟨-, checked, waiting, met⟩ := waiting
    exact safe_jump checked waiting ((Needs.all_and.1 met).1.mono fun _ => (·.2.2))
  | halt => trivial

theorem initial_sound (accepts : Accepts program certificates)
    (hasEntry : 0 < program.functions.size) (closed : (program.function 0).parameters = []) :
    Invariant program certificates program.initial := by
  have accepted := accepts 0 hasEntry
  refine ⟨⟨accepted, by simp [closed]⟩, trivial, ?_⟩
  simp only [check, Bool.and_eq_true, decide_eq_true_eq] at accepted
  simp [needs, accepted.1.2]

end Tenure.Variants

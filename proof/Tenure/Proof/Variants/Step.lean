import Tenure.Proof.Variants.Transfer

/-! # A step of one thread keeps what it needs, and what the others need -/

namespace Tenure.Variants

variable (program : Program) (certificates : Nat → Certificate)

def Accepts : Prop :=
  ∀ index < program.functions.size, check program (program.function index) (certificates index)

/-- What a frame needs to go on with that code. -/
abbrev needsOf (frame : Frame) (code : Code) : Needs :=
  needs program (program.function frame.function) (certificates frame.function) code

/-- The frame is of a function that has been checked, in that thread. -/
structure Checked (id : ThreadId) (frame : Frame) : Prop where
  accepted : check program (program.function frame.function) (certificates frame.function)
  arity : frame.parameters.length = (program.function frame.function).parameters.length
  locals : frame.locals = (program.function frame.function).locals
  thread : frame.thread = id

/-- Each caller lies below `base`, and what it will need holds. -/
def Waiting (id : ThreadId) (m : Memory) : Nat → List Caller → Prop
  | _, [] => True
  | base, ⟨frame, next, panicked⟩ :: callers =>
    frame.base + frame.locals.size ≤ base ∧ Checked program certificates id frame ∧
    Waiting id m frame.base callers ∧
    (((certificates frame.function).at panicked).and (needsOf program certificates frame next)).All
      (·.Holds program frame m)

structure Running (id : ThreadId) (frame : Frame) (code : Code) (callers : List Caller)
    (m : Memory) : Prop where
  checked : Checked program certificates id frame
  waiting : Waiting program certificates id m frame.base callers
  met : (needsOf program certificates frame code).All (·.Holds program frame m)

/-- The watches of the other threads. -/
def Foreign (id : ThreadId) (root : Root) : Prop :=
  HasWatchType program root ∧ ∀ index type, root ≠ .stack id index type

/-- What a step from `m` comes to. -/
def Stepped (id : ThreadId) (m : Memory) : State → Prop
  | .running frame code callers m' =>
    Running program certificates id frame code callers m' ∧ Evolves (Foreign program id) m m'
  | .finished m' => Evolves (Foreign program id) m m'
  | .halted => True

variable {program certificates} {m m' : Memory} {frame : Frame} {callers : List Caller}
  {id : ThreadId} {spared : Root → Prop} {vars : List Var}

theorem Checked.keeps {needs : Needs} (checked : Checked program certificates id frame)
    (met : needs.All (·.Holds program frame m)) (so : Evolves spared m m')
    (spares : ∀ index type, index < frame.base + frame.locals.size →
      HasWatchType program (.stack id index type) → spared (.stack id index type)) :
    needs.All (·.Holds program frame m') := by
  refine met.mono fun fact holds => holds.evolves so fun watch listed => ?_
  obtain ⟨-, -, locals, rfl⟩ := checked
  have isWatch := (holds.born _ listed).1
  exact spares _ _ (by grind [Variants.isWatch]) (hasWatchType_local locals isWatch)

theorem Waiting.evolves {base} (waiting : Waiting program certificates id m base callers)
    (so : Evolves spared m m')
    (spares : ∀ index type, index < base → HasWatchType program (.stack id index type) →
      spared (.stack id index type)) : Waiting program certificates id m' base callers := by
  induction callers generalizing base with
  | nil => trivial
  | cons caller callers rest =>
    obtain ⟨below, checked, waiting, met⟩ := waiting
    exact ⟨below, checked, rest waiting fun _ _ _ => spares _ _ (by omega),
      checked.keeps met so fun _ _ _ => spares _ _ (by omega)⟩

theorem Waiting.access {base pointer writes}
    (waiting : Waiting program certificates id m base callers) :
    Waiting program certificates id (m.access pointer writes) base callers :=
  waiting.evolves (spared := fun _ => True) Evolves.refl.access (by simp)

theorem Waiting.untouched (waiting : Waiting program certificates id m frame.base callers)
    (so : Evolves (Untouched program frame vars) m m') :
    Waiting program certificates id m' frame.base callers :=
  waiting.evolves so fun _ _ _ watch => ⟨watch, by grind [Frame.local]⟩

theorem Checked.foreign (checked : Checked program certificates id frame)
    (so : Evolves (Untouched program frame vars) m m') : Evolves (Foreign program id) m m' :=
  so.mono fun _ ⟨watch, foreign⟩ =>
    ⟨watch, fun _ _ => by simpa [Frame.local, checked.thread] using foreign _ _⟩

theorem Checked.starts (checked : Checked program certificates id frame) :
    ((certificates frame.function).at (some 0)).All (·.Holds program frame m) := by
  have accepted := checked.accepted
  simp only [check, Bool.and_eq_true, decide_eq_true_eq] at accepted
  simp [accepted.1.2]

theorem safe_jump {label} (checked : Checked program certificates id frame)
    (so : Evolves (Foreign program id) m m')
    (waiting : Waiting program certificates id m' frame.base callers)
    (met : ((certificates frame.function).at label).All (·.Holds program frame m')) :
    Safe (program.jump frame callers m' label) (Stepped program certificates id m) := by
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
    exact ⟨⟨checked, waiting, needed, same, fun fact listed => holds fact (enough fact listed)⟩, so⟩
  · nofun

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

theorem safe_pop (checked : Checked program certificates id frame) (reserved : m.Reserved id)
    (waiting : Waiting program certificates id m frame.base callers) :
    Safe (m.pop frame) fun m' => Evolves (Foreign program id) m m' ∧
      Waiting program certificates id m' frame.base callers := by
  refine (safe_of_ne (by simp [Memory.pop])).2 fun _ ok => ?_
  have so := Evolves.pop (Memory.popped ok) (checked.thread ▸ reserved)
  refine ⟨so.mono fun root foreign => ?_, waiting.evolves so (by simp +contextual)⟩
  cases root <;> simp [checked.thread]
  grind [Foreign]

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

theorem thread_sound (accepts : Accepts program certificates) {code answer}
    (shaped : (State.running frame code callers m).Shaped program) (reserved : m.Reserved id)
    (running : Running program certificates id frame code callers m) :
    Safe (step program answer (.running frame code callers m))
      (Stepped program certificates id m) := by
  have ⟨checked, waiting, met⟩ := running
  have setting : Setting program frame m := ⟨shaped.1, shaped.2, checked.arity,
    (Bool.and_eq_true_iff.1 (Bool.and_eq_true_iff.1 checked.accepted).1).1⟩
  cases code with
  | op op failed next =>
    obtain ⟨met, located⟩ := setting.locate met
    rw [Needs.all_and, Needs.all_each] at met
    refine Except.avoids_bind.2 ((Locates.execute located).imp fun outcome done after => ?_)
    obtain m' | _ := outcome
    · exact ⟨⟨checked, waiting.untouched after,
        met.2.mono fun _ => holds_after checked.locals located done⟩, checked.foreign after⟩
    · cases after
      exact safe_jump checked .refl waiting met.1
  | call callee arguments panicked next =>
    obtain ⟨met, located⟩ := setting.locate met
    refine (safe_leaseAll fun _ listed => (located _ listed).mono (by simp)).bind
      fun leases arity => ?_
    obtain _ | leases := leases; trivial
    by_cases defined : callee < program.functions.size
    case neg => simp [Program.jump, Program.function, defined]
    suffices inner :
      Checked program certificates id _ from safe_jump inner Evolves.refl.push
        (Waiting.evolves (spared := fun _ => True)
          (by exact ⟨Nat.le_of_eq shaped.2.size.symm, checked, waiting, met⟩) Evolves.refl.push
          (by simp)) inner.starts
    exact ⟨accepts _ defined, arity _ rfl, rfl, checked.thread⟩
  | spawn | join => exact ⟨running, .refl⟩
  | goto => exact safe_jump checked .refl waiting met
  | switch place cases other failed =>
    obtain ⟨met, located⟩ := setting.locate met
    obtain ⟨met, ofCase⟩ := needs_of_case (needs := fun tag label =>
      ((certificates frame.function).at label).each (beforeCase (.of place) tag)) met
    rw [Needs.all_and] at met
    refine (located place (.head _)).bind fun pointer reached => ?_
    obtain _ | pointer := pointer; exact safe_jump checked .refl waiting met.2
    refine safe_discriminant.bind fun tag ⟨whole, there⟩ =>
      safe_jump checked Evolves.refl.access waiting.access (.mono ?_ fun _ => Fact.Holds.access)
    cases taken : cases.lookup tag with
    | none => exact met.1
    | some label =>
      refine (Needs.all_each.1 (ofCase _ _ taken)).mono fun ⟨watches, known⟩ met => ?_
      unfold beforeCase at met
      split at met <;> simp only [Needs.all_some, List.forall_mem_singleton] at met
      next shown =>
        simp only [Bool.and_eq_true, decide_eq_true_eq] at shown
        obtain ⟨⟨rfl, isPlain⟩, watched⟩ := shown
        exact met.learn watched (by simpa [spot, whole] using (reached _ rfl).leads isPlain) there
      · exact met
  | test =>
    have met := Needs.all_and.1 met
    refine safe_start.bind fun _ _ => ?_
    simp only [Except.avoids_bind, avoids_require]
    refine ⟨nofun, fun _ =>
      safe_jump checked Evolves.refl.access waiting.access (.mono ?_ fun _ => Fact.Holds.access)⟩
    split <;> simp only [met]
  | ret =>
    refine (safe_pop checked reserved waiting).bind fun _ ⟨so, waiting⟩ => ?_
    obtain _ | _ := callers; exact so
    obtain ⟨-, checked, waiting, met⟩ := waiting
    exact ⟨⟨checked, waiting, (Needs.all_and.1 met).2⟩, so⟩
  | unwind =>
    refine (safe_pop checked reserved waiting).bind fun _ ⟨so, waiting⟩ => ?_
    obtain _ | _ := callers; exact so
    obtain ⟨-, checked, waiting, met⟩ := waiting
    exact safe_jump checked so waiting (Needs.all_and.1 met).1
  | halt => trivial

end Tenure.Variants

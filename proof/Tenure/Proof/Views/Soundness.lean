import Tenure.Proof.Views.Calls

/-! # The stack of calls, and the soundness of the view check -/

namespace Tenure

/-- A call in progress, with the annotation that it runs under. -/
structure Activation extends Setting where
  annotation : Annotation
  annotated : annotation.summary = summary
  entry : Cells

namespace Activation

variable (self : Activation)

/-- It is about to run instruction `index`. -/
def At (index : Nat) (m : Memory) : Prop :=
  ∃ state, self.annotation.bearsOut index state ∧ self.Inv self.entry state m.cells

/-- It has ended, with a result or else by a panic, as its summary says. -/
def Left (result : Option Value) (m : Memory) : Prop :=
  ∃ exit, (if result.isSome then self.summary.returns else self.summary.unwinds) = some exit ∧
    self.Inv self.entry exit m.cells ∧ ∀ value ∈ result, self.Describes (exit.read resultPlace.name) value

def Runs (program : Program) (certificate : Certificate) (depth function : Nat) : Prop :=
  self.scope = ⟨depth, function⟩ ∧ self.summary.function = function ∧
    self.annotation.check program certificate

theorem leave {program state exit} {m : Memory} {result : Option Value}
    (h : self.Inv self.entry state m.cells)
    (declared : (if result.isSome then self.summary.returns else self.summary.unwinds) = some exit)
    (implies : state.leaving.implies exit) {rest : Memory}
    (fewer : ∀ a held, rest.cells a held →
      m.cells.fade (touching (self.scope.address resultPlace) ·) a held)
    (returned : ∀ value ∈ result, ∀ path held, value.Has path held →
      m.cells.fade (touching (self.scope.address resultPlace) ·)
        ((self.scope.address resultPlace).extend path) held) :
    Avoids (self.scope.leave program rest result) fun (result, m) => self.Left result m := by
  let own := fun p : Pointer => self.scope.depth ≤ p.address.root.depth
  have inv := (h.fade (doomed := own) (fun _ _ hits => hits.1.isVar.2) fun _ => id).implies implies
  have faded {a old held} (cell : m.cells.fade (touching (self.scope.address resultPlace) ·) a old)
      (fades : Fades (fun p => self.scope.owns program p.address.root) old held) :
      m.cells.fade own a held := by
    obtain ⟨older, cell, earlier⟩ := cell
    refine ⟨older, cell, ?_⟩
    simp [Fades, own, Scope.owns, touching, Address.overlaps, Address.covers, Scope.address,
      Scope.root] at fades earlier ⊢
    grind
  refine .require fun _ => ⟨exit, by simpa using declared, inv.mono fun a held cell => ?_, ?_⟩
  · unfold Memory.cells at cell
    dsimp only at cell
    split at cell
    · simp at cell
    · obtain ⟨old, cell, fades⟩ := cell.of_endViews
      exact faded (fewer _ _ cell) fades
  · intro _ mem path held has
    obtain ⟨value, same, rfl⟩ := Option.map_eq_some_iff.1 mem
    obtain ⟨old, has, fades⟩ := has.of_endViews
    exact inv.read (Setting.denotes_place.2 rfl) (faded (returned value same _ _ has) fades)

end Activation

section

variable (program : Program) (certificate : Certificate)

/-- The callers can go on after any ending that `ends` allows their callee. -/
def Awaits : List Caller → (ends : Option Value → Memory → Prop) → Prop
  | [], _ => True
  | caller :: callers, ends => ∃ self : Activation,
    self.Runs program certificate callers.length caller.function ∧ Awaits callers self.Left ∧
      (∀ m, ends none m → self.At caller.panicked m) ∧
      ∀ value m, ends (some value) m → self.At caller.next (m.put (self.scope.address caller.to) value)

/-- The invariant of the whole machine. -/
def Tracked : State → Prop
  | .running function index callers m => ∃ self : Activation,
    self.Runs program certificate callers.length function ∧ self.At index m ∧
      Awaits program certificate callers self.Left
  | _ => True

end

variable {program : Program} {certificate : Certificate}

theorem Awaits.resume {callers ends result m} (h : Awaits program certificate callers ends)
    (ended : ends result m) : Avoids (resume callers result m) (Tracked program certificate) := by
  obtain _ | ⟨caller, callers⟩ := callers
  · exact .require fun _ => trivial
  obtain ⟨self, runs, awaits, unwound, returned⟩ := h
  cases result with
  | none => exact ⟨self, runs, unwound m ended, awaits⟩
  | some value =>
    exact Avoids.store.bind fun _ same => ⟨self, runs, same ▸ runs.1 ▸ returned value m ended, awaits⟩

theorem Annotation.allowed {self : Annotation} {index state} (checked : self.check program certificate)
    (claimed : self.bearsOut index state) :
    ∃ weaker callee binding, state.implies weaker ∧ (∀ found ∈ callee, found ∈ certificate) ∧
      ∀ instruction ∈ (program.function self.summary.function).code[index]?,
        self.allows weaker callee binding instruction ∧
        ∀ next ∈ weaker.successors self.summary.toEntry (callee.getD default).summary binding instruction,
          self.bearsOut next.1 next.2 := by
  obtain ⟨weaker, claim, implies⟩ := (Option.any_eq_true ..).1 claimed
  have bound : index < self.states.size := Decidable.byContradiction fun h => by simp [h] at claim
  have := List.all_eq_true.1 (Bool.and_eq_true_iff.1 checked).2 index (List.mem_range.2 bound)
  simp only [checkInstruction, claim, Option.all_some, Option.all_eq_true, Bool.and_eq_true,
    List.all_eq_true] at this
  exact ⟨weaker, _, _, implies, fun _ => Array.mem_of_getElem?, this⟩

theorem Activation.call {self : Activation} {m : Memory} {value : Value} {callee : Annotation}
    {callers function state binding to target argument next panicked}
    (runs : self.Runs program certificate callers.length function)
    (awaits : Awaits program certificate callers self.Left) (inv : self.Inv self.entry state m.cells)
    (checked : Annotation.check callee program certificate)
    (allowed : self.annotation.allows state (some callee) binding (.call to target argument next panicked))
    (each : ∀ successor ∈ state.successors self.summary.toEntry callee.summary binding
      (.call to target argument next panicked), self.annotation.bearsOut successor.1 successor.2)
    (found : m.get (self.scope.address argument) = some value) :
    Tracked program certificate (.running target 0 (⟨function, to, next, panicked⟩ :: callers)
      ((m.put (self.scope.address argument) .hole).put
        (Scope.address ⟨self.scope.depth + 1, target⟩ argumentPlace)
        (value.endViews (touching (self.scope.address argument))))) := by
  simp only [Annotation.allows, Option.any_some, Bool.and_eq_true, decide_eq_true_eq,
    List.all_eq_true, self.annotated] at allowed
  obtain ⟨⟨rfl, meets⟩, permitted⟩ := allowed
  let call : self.Call := ⟨callee.summary, binding, state.calling argument, argument,
    m.endViews (touching (self.scope.address argument)), meets⟩
  have inv : self.Inv self.entry call.state call.memory.cells :=
    (inv.touch argument).mono fun _ _ => Memory.cells_endViews
  have begins := Setting.Call.enter (memory := m.put (self.scope.address argument) .hole)
    (value := value.endViews (touching (self.scope.address argument))) inv
    (Value.get_endViews.trans (congrArg _ found)) fun _ _ => Memory.cells_endViews_of_clear
  refine ⟨⟨call.inner, callee, rfl, call.memory.cells⟩, ⟨?_, rfl, checked⟩,
    ⟨_, (Bool.and_eq_true_iff.1 checked).1, begins⟩, self, runs, awaits, ?_, ?_⟩
  · exact congrArg (fun scope => Scope.mk (scope.depth + 1) _) runs.1
  · intro after ⟨exit, (declared : callee.summary.unwinds = _), done, _⟩
    exact ⟨_, each (panicked, _)
      (by simp only [Loans.successors, declared]; exact List.mem_append_right _ (.head _)),
      inv.write (call.effect inv done) (permitted exit (by simp [declared]))⟩
  · intro result after ⟨exit, (declared : callee.summary.returns = _), done, described⟩
    exact ⟨_, each (next, _) (by simp only [Loans.successors, declared]; exact .head _),
      (inv.write (call.effect inv done) (permitted exit (by simp [declared]))).put
        (fun _ _ has => call.rename (described result rfl _ _ has)) (by simp)⟩

theorem Tracked.step {choice state} (accepted : checkViews program certificate)
    (h : Tracked program certificate state) :
    Avoids (step program choice state) (Tracked program certificate) := by
  cases state with
  | finished | halted => trivial
  | running function index callers m =>
  obtain ⟨self, runs, ⟨state, claimed, inv⟩, awaits⟩ := h
  obtain ⟨state, callee, binding, implies, listed, check⟩ := Annotation.allowed runs.2.2 claimed
  replace inv := inv.implies implies
  rw [self.annotated, runs.2.1] at check
  simp only [Tenure.step, ← runs.1]
  rcases code : (program.function function).code[index]? with _ | instruction
  · exact (nofun : Fault.wildJump ≠ .endedView)
  obtain ⟨allowed, each⟩ := check instruction code
  cases instruction with
  | halt => trivial
  | op op next failed =>
    obtain ⟨allowed, permitted⟩ := Bool.and_eq_true_iff.1 allowed
    refine (inv.execute allowed (self.annotated ▸ permitted)).bind ?_
    rintro ⟨_ | _, m⟩ foreseen
    · obtain ⟨after, fails, inv⟩ := foreseen
      exact ⟨self, runs, ⟨after, each (failed, after) (by simp [Loans.successors, fails]), inv⟩, awaits⟩
    · exact ⟨self, runs, ⟨_, each (next, _) (.head _), foreseen⟩, awaits⟩
  | call to target argument next panicked =>
    obtain _ | callee := callee
    · contradiction
    refine (Avoids.take).bind ?_
    rintro _ ⟨value, found, rfl⟩
    refine Avoids.store.bind ?_
    rintro _ rfl
    have checked := Array.all_eq_true'.1 (Bool.and_eq_true_iff.1 accepted).2 callee (listed _ rfl)
    have depth : self.scope.depth = callers.length := congrArg (·.depth) runs.1
    exact depth ▸ Activation.call runs awaits inv checked allowed each found
  | ret =>
    obtain ⟨exit, declared, implies⟩ := (Option.any_eq_true ..).1 allowed
    refine (Avoids.take).bind ?_
    rintro _ ⟨value, found, rfl⟩
    refine (self.leave (result := some _) inv (self.annotated ▸ declared) implies
      (fun _ _ => Memory.cells_clear) ?_).bind fun _ left => awaits.resume left
    rintro _ ⟨⟩ path held has
    obtain ⟨old, has, fades⟩ := has.of_endViews
    exact ⟨old, (Memory.cells_of_get found).2 has, fades⟩
  | unwind =>
    obtain ⟨exit, declared, implies⟩ := (Option.any_eq_true ..).1 allowed
    exact (self.leave (result := none) inv (self.annotated ▸ declared) implies
      (fun _ held cell => ⟨held, cell, .inl rfl⟩) nofun).bind fun _ left => awaits.resume left

theorem Tracked.start (accepted : checkViews program certificate) :
    Tracked program certificate (.running 0 0 [] .empty) := by
  simp only [checkViews, Bool.and_eq_true, Option.any_eq_true, decide_eq_true_eq] at accepted
  obtain ⟨⟨annotation, found, entry⟩, each⟩ := accepted
  have checked := Array.all_eq_true'.1 each annotation (Array.mem_of_getElem? found)
  have empty {a held} (cell : Memory.empty.cells a held) : False := Value.has_hole cell
  let setting : Setting := ⟨⟨0, 0⟩, annotation.summary, fun _ _ => False, nofun, nofun, nofun⟩
  exact ⟨⟨setting, annotation, rfl, Memory.empty.cells⟩,
    ⟨rfl, entry, checked⟩, ⟨_, (Bool.and_eq_true_iff.1 checked).1,
      fun _ _ _ _ _ _ _ cell => (empty cell).elim, fun _ _ _ _ cell => (empty cell).elim,
      fun _ _ _ cell => (empty cell).elim⟩, trivial⟩

theorem tracked_run (accepted : checkViews program certificate) (choices) :
    Avoids (run program choices) (Tracked program certificate) := by
  have start := Tracked.start accepted
  unfold run
  generalize State.running 0 0 [] .empty = state at start
  induction choices generalizing state with
  | nil => exact start
  | cons choice rest ih => exact (start.step accepted).bind ih

end Tenure

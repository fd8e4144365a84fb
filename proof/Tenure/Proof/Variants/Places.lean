import Tenure.Proof.Shaped
import Tenure.Proof.Variants.Facts

/-! # Finding a place whose needs are met -/

namespace Tenure.Variants

def HasWatchType (program : Program) (frames : List Frame) (root : Root) : Prop :=
  isWatchType program (program.rootType frames root)

variable {program : Program} {frame : Frame} {callers frames : List Frame} {m : Memory}
  {pointer next : Pointer} {route : Route} {var : Var}

theorem Hidden.hasWatchType {root} (hidden : Hidden program frame root) :
    HasWatchType program (frame :: callers) root := by
  obtain ⟨var, watch, rfl⟩ := hidden
  simp only [isWatch, Bool.and_eq_true, Option.any_eq_true] at watch
  obtain ⟨-, type, found, watch⟩ := watch
  simpa [HasWatchType, Frame.local, Program.rootType, found]

theorem misses_of_points {region target} (points : program.Points frames region target)
    (misses : missesWatches program target) :
    region.window.isEmpty ∨ ¬HasWatchType program frames region.address.root := by
  have top {address t} (typed : program.typeAt frames address = some t)
      (watch : HasWatchType program frames address.root) :
      address.path = [] ∧ isWatchType program t := by
    obtain ⟨root, _ | _⟩ := address
    · cases typed; exact ⟨rfl, watch⟩
    · unfold HasWatchType isWatchType at watch
      split at watch <;> simp_all [Program.typeAt, Program.partType, Shape.part]
  refine Classical.or_iff_not_imp_right.2 fun watch => ?_
  have watch := Classical.not_not.1 watch
  cases target with
  | one => simp [missesWatches, (top points.2 watch).2] at misses
  | slice =>
    obtain ⟨low, high, window, typed⟩ := points
    simpa [window, Window.isEmpty] using fun full =>
      (top (typed low (Nat.le_refl _) full) watch).1
  | member =>
    obtain ⟨tag, t, -, isMember, typed⟩ := points
    have := (top typed watch).2
    simp only [missesWatches] at misses
    split at misses <;> simp_all [Shape.part]
    grind
  | shell => cases misses

/-- What is known of a pointer that was found by a route from `var`. -/
structure Reached (program : Program) (frame : Frame) (callers : List Frame) (m : Memory)
    (var : Var) (route : Route) (pointer : Pointer) : Prop where
  agrees : Agrees m frame route pointer
  exposed : pointer.window.isEmpty ∨ ¬HasWatchType program (frame :: callers) pointer.address.root ∨
    pointer.address.root = (frame.local var).root
  leads : isWatch program (program.function frame.function) var = false → route.isPlain →
    Leads frame (Sees program frame m []) route (spot pointer.toRegion)

theorem Reached.visible (reached : Reached program frame callers m var route pointer)
    (plain : isWatch program (program.function frame.function) var = false)
    (whole : pointer.window = .whole) : ¬Hidden program frame pointer.address.root := by
  obtain empty | typed | own := reached.exposed
  · simp [whole, Window.isEmpty] at empty
  · exact mt Hidden.hasWatchType typed
  · exact own ▸ not_hidden_local plain

/-- What finding a place needs besides facts. -/
structure Setting (program : Program) (frame : Frame) (callers : List Frame) (m : Memory) :
    Prop where
  shaped : Shaped program frame callers m
  arity : frame.parameters.length = (program.function frame.function).parameters.length
  parameters : (program.function frame.function).parameters.all (missesWatches program ·.target)

variable (setting : Setting program frame callers m)
include setting

theorem Setting.plain (plain : isPlainLocal program (program.function frame.function) var) :
    frame.parameters[var]? = none ∧ ¬Hidden program frame (frame.local var).root := by
  simp only [isPlainLocal, Bool.and_eq_true, decide_eq_true_eq, Bool.not_eq_true'] at plain
  exact ⟨List.getElem?_eq_none (setting.arity ▸ plain.1), not_hidden_local plain.2⟩

theorem Setting.start :
    Safe (m.start frame var) (Reached program frame callers m var (.root var)) := by
  refine (agrees_start.and safe_start).mono fun pointer ⟨agrees, started⟩ => ?_
  obtain ⟨own, rfl⟩ | ⟨lease, listed, leased, holds, rfl⟩ := started
  · exact ⟨agrees, .inr (.inr rfl), fun _ _ => .own own⟩
  have inRange := setting.arity ▸ (List.getElem?_eq_some_iff.1 leased).1
  have points := setting.shaped.leased leased (List.getElem?_eq_getElem inRange) listed holds
  have misses := List.all_eq_true.1 setting.parameters _ (List.getElem_mem inRange)
  exact ⟨agrees, (misses_of_points points misses).imp_right .inl, fun _ _ => .leased leased⟩

theorem Setting.step {step} (reached : Reached program frame callers m var route pointer)
    (tame : isTame program (program.function frame.function) step)
    (steps : Steps m frame pointer next step) :
    Reached program frame callers m var (route.step step) next := by
  refine ⟨reached.agrees.advance steps, ?_, fun plain isPlain => ?_⟩
  · have exposed := reached.exposed
    cases step
    case target =>
      obtain ⟨-, view, listed, there, rfl, same⟩ := steps
      exact same ▸ (misses_of_points (setting.shaped.points there listed) tame).imp_right .inl
    all_goals simp only [Steps] at steps; grind [Window.isEmpty, Pointer.enter, Address.extend_root]
  have leads := reached.leads plain
  cases step with
  | field | item | payload =>
    obtain ⟨whole, rfl⟩ := steps
    exact .part (by simpa [spot, whole] using leads isPlain)
  | elements =>
    obtain ⟨whole, _, rfl⟩ := steps
    exact .elements (by simpa [spot, whole] using leads isPlain)
  | index =>
    obtain ⟨_, _, _, window, -, there, rfl⟩ := steps
    have ⟨own, visible⟩ := setting.plain tame
    exact .index (by simpa [spot, window] using leads isPlain) own ⟨there, visible, nofun⟩
  | range =>
    obtain ⟨_, _, _, _, window, -, there, rfl⟩ := steps
    have ⟨own, visible⟩ := setting.plain (Bool.and_eq_true_iff.1 tame).1
    exact .range (by simpa [spot, window] using leads isPlain) own ⟨there, visible, nofun⟩
  | target =>
    obtain ⟨whole, view, -, there, -, same⟩ := steps
    exact same ▸ .target (by simpa [spot, whole] using leads isPlain)
      ⟨by simp [sight, there, sightOf], reached.visible plain whole, nofun⟩
  | witness => exact steps.1 ▸ leads isPlain
  | content | upcast | downcast | shell => cases isPlain

theorem Setting.walk {steps witnesses} (reached : Reached program frame callers m var route pointer)
    (tame : steps.all (isTame program (program.function frame.function)))
    (met : ∀ fact ∈ needsOfSteps route witnesses steps, fact.Holds program frame m)
    (live : ∀ var ∈ witnesses, ∃ view ∈ m.views, sight m (frame.local var) = some (.view view)) :
    Safe (m.walk frame pointer steps) fun found => ∀ last, found = some last →
      Reached program frame callers m var (steps.foldl .step route) last := by
  induction steps generalizing route pointer witnesses with
  | nil => simpa [Memory.walk]
  | cons step steps rest =>
    rw [List.all_cons, Bool.and_eq_true] at tame
    refine (safe_advance ?_).bind fun found stepped => ?_
    · rintro tag rfl
      have ⟨address, leads, sees⟩ := (met _ (.head _)).known fun _ _ listed =>
        live _ (List.of_mem_zip listed).1
      cases (Prod.mk.inj (reached.agrees.spot_eq leads fun _ _ _ => Sees.there)).1
      exact sees.there
    obtain _ | next := found; nofun
    have stepped := stepped next rfl
    have reached := setting.step reached tame.1 stepped
    cases step
    case witness => exact rest reached tame.2 met (List.forall_mem_cons.2 ⟨stepped.2, live⟩)
    case payload => exact rest reached tame.2 (fun _ listed => met _ (.tail _ listed)) nofun
    all_goals exact rest reached tame.2 met nofun

theorem Setting.locate {places rest}
    (met : (needsOfPlaces program (program.function frame.function) places rest).All
      (·.Holds program frame m)) :
    rest.All (·.Holds program frame m) ∧ ∀ place ∈ places, Safe (m.locate frame place) fun found =>
      ∀ pointer, found = some pointer →
      Reached program frame callers m place.var (.of place) pointer := by
  induction places with
  | nil => exact ⟨met, nofun⟩
  | cons place places others =>
    unfold needsOfPlaces at met
    split at met <;> simp only [Needs.all_none, Needs.all_and, Needs.all_some] at met
    refine (others met.2).imp_right fun others => List.forall_mem_cons.2 ⟨?_, others⟩
    exact setting.start.bind fun _ reached => setting.walk reached ‹_› met.1 nofun

end Tenure.Variants

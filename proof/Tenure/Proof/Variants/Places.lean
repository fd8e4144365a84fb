import Tenure.Proof.Variants.Facts

/-! # Finding a place whose needs are met -/

namespace Tenure.Variants

def HasWatchType (program : Program) (root : Root) : Prop :=
  isWatchType program (program.rootType root)

variable {program : Program} {frame : Frame} {m : Memory} {pointer next : Pointer} {route : Route}
  {var : Var}

theorem misses_of_points {region target} (points : program.Points region target)
    (misses : missesWatches program target) :
    region.window.isEmpty ∨ ¬HasWatchType program region.address.root := by
  have top {address t} (typed : program.typeAt address = some t)
      (watch : HasWatchType program address.root) :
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
  | mark => exact points

/-- What is known of a pointer that was found by a route from `var`. -/
structure Reached (program : Program) (frame : Frame) (m : Memory) (var : Var) (route : Route)
    (pointer : Pointer) : Prop where
  unvaulted : pointer.Unvaulted
  exposed : pointer.window.isEmpty ∨ ¬HasWatchType program pointer.address.root ∨
    pointer.address.root = (frame.local var).root
  leads : route.isPlain → Leads frame (Holding m) route (spot pointer.toRegion)

/-- What finding a place needs besides facts. -/
structure Setting (program : Program) (frame : Frame) (m : Memory) : Prop where
  shaped : Shaped program m
  top : frame.Shaped program m
  arity : frame.parameters.length = (program.function frame.function).parameters.length
  parameters : (program.function frame.function).parameters.all (missesWatches program ·.target)

variable (setting : Setting program frame m)
include setting

theorem Setting.start : Safe (m.start frame var) (Reached program frame m var (.root var)) := by
  refine safe_start.mono fun pointer started => ?_
  obtain ⟨own, rfl⟩ | ⟨lease, listed, leased, holds, rfl⟩ := started
  · exact ⟨nofun, .inr (.inr rfl), fun _ => .own own⟩
  have inRange := setting.arity ▸ (List.getElem?_eq_some_iff.1 leased).1
  have points := setting.top.leased leased (List.getElem?_eq_getElem inRange) listed holds
  have misses := List.all_eq_true.1 setting.parameters _ (List.getElem_mem inRange)
  exact ⟨setting.top.unvaulted leased listed holds, (misses_of_points points misses).imp_right .inl,
    fun _ => .leased leased⟩

omit setting in
/-- Only a `target` step leaves a root, or makes an empty slice into something more. -/
theorem Steps.stays {step} (steps : Steps m frame pointer next step)
    (direct : ∀ kind, step ≠ .target kind) :
    next.address.root = pointer.address.root ∧ (pointer.window.isEmpty → next.window.isEmpty) := by
  cases step <;> simp only [Steps] at steps <;>
    grind [Window.isEmpty, Pointer.enter, Address.extend_root]

theorem Setting.step {step} (reached : Reached program frame m var route pointer)
    (tame : isTame program (program.function frame.function) step)
    (steps : Steps m frame pointer next step) :
    Reached program frame m var (route.step step) next := by
  have leads := reached.leads
  have own {var} (isLocal : decide ((program.function frame.function).parameters.length ≤ var)) :
    frame.parameters[var]? = none :=
    List.getElem?_eq_none (setting.arity ▸ of_decide_eq_true isLocal)
  by_cases direct : ∃ kind, step = .target kind
  · obtain ⟨_, rfl⟩ := direct
    obtain ⟨whole, view, listed, there, rfl, same⟩ := steps
    exact ⟨same ▸ setting.shaped.unvaulted there listed,
      same ▸ (misses_of_points (setting.shaped.points there listed) tame).imp_right .inl,
      fun isPlain => same ▸ .target (by simpa [spot, whole] using leads isPlain)
        (show Holding m pointer.address _ by simp [Holding, sight, there, sightOf])⟩
  have stays := steps.stays (not_exists.1 direct)
  refine ⟨by grind [reached.unvaulted, Region.Unvaulted], by grind [reached.exposed],
    fun isPlain => ?_⟩
  cases step with
  | field | item | payload =>
    obtain ⟨whole, rfl⟩ := steps
    exact .part (by simpa [spot, whole] using leads isPlain)
  | frozen => exact steps.2 ▸ .part (by simpa [spot, steps.1] using leads isPlain)
  | elements =>
    obtain ⟨whole, _, rfl⟩ := steps
    exact .elements (by simpa [spot, whole] using leads isPlain)
  | index =>
    obtain ⟨_, _, _, window, -, there, rfl⟩ := steps
    exact .index (by simpa [spot, window] using leads isPlain) (own tame) there
  | range =>
    obtain ⟨_, _, _, _, window, -, there, rfl⟩ := steps
    exact .range (by simpa [spot, window] using leads isPlain) (own tame) there
  | shell =>
    have leads := leads isPlain
    cases window : pointer.window <;> simp only [Steps, spot, window] at steps leads <;> subst steps
    · exact leads.shell
    · exact leads.nothing
    · exact leads.shell
  | witness => exact steps.1 ▸ leads isPlain
  | target => simp at direct
  | content | upcast | downcast => cases isPlain

theorem Setting.walk {steps witnesses} (reached : Reached program frame m var route pointer)
    (tame : steps.all (isTame program (program.function frame.function)))
    (met : ∀ fact ∈ needsOfSteps route witnesses steps, fact.Holds program frame m)
    (live : ∀ var ∈ witnesses, ∃ view ∈ m.views, sight m (frame.local var) = some (.view view)) :
    Safe (m.walk frame pointer steps) fun found => ∀ last, found = some last →
      Reached program frame m var (steps.foldl .step route) last := by
  induction steps generalizing route pointer witnesses with
  | nil => simpa [Memory.walk]
  | cons step steps rest =>
    rw [List.all_cons, Bool.and_eq_true] at tame
    refine (safe_advance ?_).bind fun found stepped => ?_
    · rintro tag rfl
      have ⟨address, leads, sees⟩ := (met _ (.head _)).known
        (fun _ listed => live _ (List.of_mem_zip listed).1) _ _ rfl
      cases (Prod.mk.inj ((leads.mono And.left).unique (reached.leads leads.isPlain))).1
      exact sees.1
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
      Reached program frame m place.var (.of place) pointer := by
  induction places with
  | nil => exact ⟨met, nofun⟩
  | cons place places others =>
    unfold needsOfPlaces at met
    split at met <;> simp only [Needs.all_none, Needs.all_and, Needs.all_some] at met
    refine (others met.2).imp_right fun others => List.forall_mem_cons.2 ⟨?_, others⟩
    exact setting.start.bind fun _ reached => setting.walk reached ‹_› met.1 nofun

end Tenure.Variants

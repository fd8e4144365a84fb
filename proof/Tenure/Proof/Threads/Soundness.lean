import Tenure.Proof.Threads.Join
import Tenure.Proof.Threads.Races
import Tenure.Proof.Threads.Start

/-! # The view check is sound, under any schedule -/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap : Heap}

/-- The entry may have no parameters, as nothing calls it. -/
theorem Viewed.initial (viewed : Viewed) (entry : 0 < viewed.program.functions.size)
    (bare : (viewed.program.function 0).parameters = []) :
    ∃ heap, viewed.program.initial.Tracked viewed (fun _ => {}) heap := by
  obtain ⟨checked, begins, -⟩ := viewed.checked entry
  let heap : Heap := ⟨fun _ => none, fun _ => {}⟩
  let m := viewed.program.initial.memory
  let frame : Frame := ⟨[], 0, 0, (viewed.program.function 0).locals, []⟩
  let first : Thread := ⟨[], [], default, some (frame, .goto 0, [])⟩
  let w : World :=
    ⟨viewed.scene 0, frame, first.scope {}, fun _ => [], heap, m, fun _ => False, fun _ => False⟩
  have untouched {touch} : touch ∉ w.scene.summary.touches := fun mem => by
    simpa [Viewed.scene, Claims.scene, bare] using (Summary.checked checked).touches _ mem
  have alone {var} : ¬w.scene.summary.isTouched var := fun touched =>
    (List.any_eq_true.1 touched).elim fun _ found => untouched found.1
  have empty {cell view} : m.viewAt cell ≠ some view := by
    simp only [m, Program.initial, Memory.viewAt_push]
    obtain ⟨⟨thread, _, _⟩ | _ | _, _⟩ := cell <;>
      simp [Memory.viewAt, Memory.get, Memory.root, Memory.stack, Array.getElem?_replicate] <;>
      grind
  have ordered : Ordered heap := ⟨nofun, nofun, fun _ => nofun, nofun, nofun, nofun, nofun⟩
  have entered : w.Entered :=
    ⟨viewed.layout,
      checked, by simp [w, frame, Viewed.scene, Claims.scene, bare], rfl, ordered, nofun,
        (alone · |>.elim), (untouched · |>.elim), (untouched · |>.elim), nofun⟩
  have unfound {base var rest pointer} (finds : w.Finds base var rest pointer) : False :=
    (finds.fits entered).elim fun _ fits => alone fits.touched
  have sound : w.Sound := by
    refine ⟨entered, fun _ lends => ?_, fun lends _ _ => ?_, (alone · |>.elim), fun _ _ stored =>
      (empty stored).elim, fun ⟨_, _, isAt, within⟩ => ?_, nofun, nofun⟩
    · cases lends with | entry finds => exact unfound finds
    · cases lends with
      | «local» => exact .inl rfl
      | parameter finds | entry finds => exact (unfound finds).elim
    · obtain ⟨_, _, _, finds, -⟩ :=
        isAt.finds entered (entered.plain_of_visible within.visible)
          (entered.outside_of_written within)
      exact (unfound finds).elim
  have tracks : Tracks heap m :=
    ⟨ordered,
      nofun, by simp [m, Program.initial], nofun, nofun, fun _ stored => (empty stored).elim⟩
  have unkept {lease} : ¬w.Kept lease :=
    fun kept => kept.elim id fun ⟨_, touched, _⟩ => alone touched
  refine ⟨heap, tracks, fun mem => ?_, fun mem => ?_, fun mem => ?_, fun watches =>
    absurd rfl watches⟩ <;> obtain rfl := List.mem_singleton.1 mem
  · exact ⟨⟨nofun, nofun, nofun, nofun, (absurd rfl ·)⟩, nofun⟩
  · exact ⟨w, rfl, rfl, rfl, ⟨sound, rfl, fun _ _ _ _ _ => (absurd rfl ·)⟩, ⟨w.scene.initial,
      ⟨tracks, ⟨nofun, fun _ _ _ _ => rfl, nofun, Nat.le_refl _, (unkept · |>.elim)⟩,
        fun _ _ stored => (empty stored).elim, nofun, fun _ _ stored => (empty stored).elim⟩,
      begins⟩, fun _ _ => (unkept · |>.elim)⟩
  · exact (absurd rfl ·)

def System.Spawns (system : System) (turn : Nat) : Prop :=
  ∃ actor frame to callee job kinds next callers, system.threads[turn]? = some actor ∧
    actor.running = some (frame, .spawn to callee job kinds next, callers)

/-- Only a spawn changes the charters. -/
theorem System.Tracked.unspawned (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) {turn} (answer) (other : ¬system.Spawns turn) :
    (system.step viewed.program turn answer).Avoids (· = .endedView) fun result =>
      ∀ after, result = some after → after.Shaped viewed.program →
      ∃ heap, after.Tracked viewed charters heap := by
  have idle : ∀ after, some system = some after → after.Shaped viewed.program →
      ∃ heap, after.Tracked viewed charters heap := by rintro _ ⟨⟩ _; exact ⟨_, tracked⟩
  cases atTurn : system.threads[turn]? with
  | none => simp only [System.step, atTurn]; exact idle
  | some actor =>
  obtain running | ⟨⟨frame, code, callers⟩, running⟩ := actor.running.eq_none_or_eq_some
  · simp only [System.step, atTurn, running]; exact idle
  by_cases joins : ∃ to handle next, code = .join to handle next
  · obtain ⟨_, _, _, rfl⟩ := joins
    exact (tracked.join shaped atTurn running).mono fun _ joined _ same _ => joined _ same
  simp only [System.step, atTurn, running]
  split
  · exact absurd ⟨_, _, _, _, _, _, _, _, atTurn, running⟩ other
  · exact absurd ⟨_, _, _, rfl⟩ joins
  by_cases unwinds : actor.id ≠ [] ∧ code = .unwind ∧ callers = []
  · simp [unwinds]
  rw [if_neg (by cases code <;> simp_all <;> grind)]
  refine (tracked.ordinary (answer := answer) shaped atTurn running (by grind)).bind
    fun after kept => ?_
  split
  case h_1 | h_2 => exact nofun
  all_goals
    rintro _ ⟨⟩ formed
    exact kept _ _ rfl (by grind) formed

/-- Each step keeps the invariant, if the systems on both sides are well typed. -/
theorem System.Tracked.step (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (turn answer) :
    (system.step viewed.program turn answer).Avoids (· = .endedView) fun result =>
      ∀ after, result = some after → after.Shaped viewed.program →
      ∃ charters heap, after.Tracked viewed charters heap := by
  by_cases spawns : system.Spawns turn
  case neg =>
    exact (tracked.unspawned shaped answer spawns).mono fun _ kept _ same formed =>
      ⟨_, kept _ same formed⟩
  obtain ⟨_, _, _, _, _, _, _, _, atTurn, running⟩ := spawns
  simp only [System.step, atTurn, running]
  refine (tracked.spawn shaped atTurn running).bind ?_
  rintro _ spawned _ ⟨⟩ formed
  exact (spawned formed.memory).imp fun _ => And.left

end Tenure

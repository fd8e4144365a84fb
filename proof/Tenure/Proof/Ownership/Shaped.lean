import Tenure.Proof.Ownership.Scope

/-! # The invariant gives what the proof of the view check needs -/

namespace Tenure.Ownership

variable {s : Scope} {state : Presence} {m : Memory}

theorem Fits.points {s : Setting} {region target}
    (fits : Fits s.program (Solid s m) region target) :
    s.program.Points s.frames region target := by
  cases target with
  | one => exact ⟨fits.1, fits.2.1⟩
  | slice =>
    obtain ⟨_, _, window, cells⟩ := fits
    exact ⟨_, _, window, fun index above below => (cells index above below).1⟩
  | member =>
    obtain ⟨_, _, window, type, solid⟩ := fits
    exact ⟨_, _, window, type, solid.1⟩
  | shell =>
    obtain window | ⟨-, last⟩ := fits
    · simp [Program.Points, window, Window.admits_range]
    obtain ⟨path, is⟩ := List.getLast?_eq_some_iff.1 last
    have (shape : Shape) : shape.part .shell = none := by cases shape <;> rfl
    simp [Program.Points, Program.typeAt, is, partType_append, Program.partType, this]

theorem Scope.Inv.shaped (h : s.Inv state m) : Shaped s.c.program s.frame s.callers m where
  size := h.wf.function ▸ h.size
  stored got := by
    obtain ⟨_, type, fits⟩ := h.sound.typed (Memory.look_of_get got)
    obtain ⟨rfl, shape⟩ := fits_view fits
    exact ⟨type, shape⟩
  points _ listed := (h.sound.valid (.view listed)).fits.points
  rooted _ listed full := by
    obtain ⟨path, admits⟩ := Window.isEmpty_eq_false.1 full
    exact (h.sound.valid (.view listed)).rooted (a := .extend _ path)
      (Region.covers_extend.trans admits)
  leased := by
    intro _ _ parameter given declared listed holds
    rw [← h.wf.function] at declared
    cases owns : parameter.mode.owns
    · exact (h.sound.valid (.lease (h.wf.lent declared owns given).1 listed holds)).fits.points
    obtain ⟨-, _, t, target, is⟩ := h.wf.owned declared owns
    cases given.symm.trans is
    rw [target]
    exact ⟨rfl, h.wf.type (Scope.ownedType_eq_some.2 (.inr ⟨_, by rw [declared, ← target], owns⟩))⟩

end Tenure.Ownership

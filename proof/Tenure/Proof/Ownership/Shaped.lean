import Tenure.Proof.Ownership.Frames

/-! # The invariant gives what the proof of the view check needs -/

namespace Tenure.Ownership

variable {s : Scope} {state : Presence} {m : Memory}

theorem Fits.points {program region target writes}
    (fits : Fits program (Solid program m writes) region target) :
    program.Points region target := by
  cases target with
  | one => exact ⟨fits.1, fits.2.1.typeAt⟩
  | slice =>
    obtain ⟨_, _, window, cells⟩ := fits
    exact ⟨_, _, window, fun index above below => (cells index above below).1.typeAt⟩
  | member =>
    obtain ⟨_, _, window, type, solid⟩ := fits
    exact ⟨_, _, window, type, solid.1.typeAt⟩
  | mark => simp [Program.Points, show region.window = _ from fits, Window.isEmpty]
  | shell =>
    obtain window | ⟨-, last⟩ := fits
    · simp [Program.Points, window, Window.admits_range]
    obtain ⟨path, is⟩ := List.getLast?_eq_some_iff.1 last
    have (shape : Shape) : shape.part .shell = none := by cases shape <;> simp [Shape.part]
    simp [Program.Points, Program.typeAt, is, partType_append, Program.partType, this]

theorem Valid.housed {program region target writes} (valid : Valid program m region target writes)
    (full : region.window.isEmpty = false) : Housed m region.address.root :=
  have ⟨path, admits⟩ := Window.isEmpty_eq_false.1 full
  valid.rooted (a := .extend _ path) (Region.covers_extend.trans admits)

theorem Valid.unvaulted {program region target writes}
    (valid : Valid program m region target writes) : region.Unvaulted := by
  have := valid.housed
  simp only [Region.Unvaulted, Housed] at *
  grind

theorem Scope.Inv.shaped (h : s.Inv state m) : Shaped s.c.program m where
  stored {address _} got := by
    have conforms := h.sound.typed (Memory.look_of_get got)
    cases type : s.c.program.typeAt address <;> simp only [type] at conforms
    · cases conforms
    · obtain ⟨rfl, shape⟩ := fits_view conforms.1
      exact ⟨type, shape⟩
  points _ listed := (h.sound.valid (.view listed)).fits.points
  rooted _ listed full := ((h.sound.valid (.view listed)).housed full).1
  unvaulted _ listed := (h.sound.valid (.view listed)).unvaulted

theorem Scope.Inv.frameShaped (h : s.Inv state m)
    (function : s.c.function = s.c.program.function s.frame.function) :
    s.frame.Shaped s.c.program m where
  locals := function ▸ h.wf.locals
  size := by simp [h.laid.size, h.wf.base]
  own {cell _} got inside := by
    obtain ⟨var, _, isLocal, root⟩ := h.in_local (Memory.filled_iff.2 ⟨_, got, rfl⟩) inside
    exact ⟨var, cell.path, h.wf.count ▸ (Scope.localType_eq_some.1 isLocal).1,
      Address.ext_iff.2 ⟨root, rfl⟩⟩
  leased := by
    intro _ _ parameter given declared listed holds
    rw [← function] at declared
    cases owns : parameter.mode.owns
    · exact (h.sound.valid (.lease (h.wf.lent declared owns given).1 listed holds)).fits.points
    obtain ⟨-, _, t, target, is⟩ := h.wf.owned declared owns
    cases given.symm.trans is
    rw [target]
    exact ⟨rfl,
      (h.wf.type (Scope.ownedType_eq_some.2 (.inr ⟨_, by rw [declared, ← target], owns⟩))).typeAt⟩
  unvaulted {index _} given listed holds := by
    have declared := List.getElem?_eq_getElem (h.wf.count ▸ (List.getElem?_eq_some_iff.1 given).1)
    generalize s.c.function.parameters[index]'_ = parameter at declared
    cases owns : parameter.mode.owns
    · exact (h.sound.valid (.lease (h.wf.lent declared owns given).1 listed holds)).unvaulted
    obtain ⟨-, _, t, target, is⟩ := h.wf.owned declared owns
    cases given.symm.trans is
    obtain ⟨_, home, -⟩ :=
      h.wf.placed (Scope.ownedType_eq_some.2 (.inr ⟨_, by rw [declared, ← target], owns⟩))
    simp [Region.Unvaulted, home]

end Tenure.Ownership

import Tenure.Check.Levels
import Tenure.Kernel.Crossing
import Tenure.Proof.Memory
import Tenure.Proof.Views.Slots

/-! # Nothing has a higher level than what leads to it -/

namespace Tenure

/-- An exclusive view in what the variable carries covers the address. -/
def Memory.Behind (m : Memory) (start address : Address) : Prop :=
  ∃ cell view, m.Carries start cell ∧ m.get cell = some (.view view) ∧ view ∈ m.views ∧
    view.kind.exclusive ∧ view.region.covers address

theorem Memory.carries_iff {m : Memory} {start address} :
    m.Carries start address ↔ start.Contains address ∨ m.Behind start address := by
  constructor
  · rintro (_ | ⟨carries, stored, live, exclusive, covers⟩)
    · exact .inl Address.contains_extend
    · exact .inr ⟨_, _, carries, stored, live, exclusive, covers⟩
  · rintro (inside | ⟨_, _, carries, stored, live, exclusive, covers⟩)
    · obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
      exact .own path
    · exact carries.behind stored live exclusive covers

namespace Levels

variable {levels : Levels} {program : Program} {t u : TypeId} {key : Key} {path : List Key}
  {address cell : Address} {m : Memory} {view : View}

def «at» (levels : Levels) (program : Program) (address : Address) : Nat :=
  (program.typeAt address).elim 0 levels.of

theorem of_le : levels.of t ≤ 2 := Nat.min_le_right ..

variable (valid : levels.check program)
include valid

theorem global {index} (known : index < program.globals.size) :
    levels.of (program.rootType (.global index)) = 0 := by
  simpa [Program.rootType, known] using
    Array.all_eq_true.1 (Bool.and_eq_true_iff.1 valid).1 index known

theorem enough (t) : (program.type t).ownLevel ≤ levels.of t ∧
    (∀ part ∈ (program.shape t).leadsTo, (program.type t).level (levels.of part) ≤ levels.of t) ∧
    ((program.type t).sharing = .sealed → ∃ content, program.shape t = .handle .vault content) := by
  by_cases known : t < program.types.size
  case neg => simp [Program.type, Program.shape, known, Ty.ownLevel, Shape.leadsTo]
  have := List.all_eq_true.1 (Bool.and_eq_true_iff.1 valid).2 t (List.mem_range.2 known)
  simp only [Bool.and_eq_true, decide_eq_true_eq, Array.all_eq_true'] at this
  obtain ⟨⟨own, parts⟩, sealed⟩ := this
  refine ⟨own, parts, fun is => ?_⟩
  simp only [is, ne_eq, not_true_eq_false, decide_false, Bool.false_or] at sealed
  split at sealed
  · exact ⟨_, ‹_›⟩
  · cases sealed

theorem part_le (isPart : (program.shape t).part key = some u) : levels.of u ≤ levels.of t := by
  have each := (enough valid t).2.1 u
  have := @of_le levels u
  rw [Ty.level, ← Program.shape.eq_1] at each
  unfold Shape.part at isPart
  split at isPart <;> try contradiction
  all_goals simp only [‹program.shape t = _›, Shape.leadsTo] at each
  case h_1 | h_2 => exact each (Array.mem_of_getElem? isPart)
  case h_3 | h_4 => grind
  cases is : (program.type t).sharing <;> simp only [is, Sharing.level, Level.shared] at each <;>
    grind

theorem partType_le (type : program.partType t path = some u) : levels.of u ≤ levels.of t := by
  induction path generalizing t with
  | nil => cases type; exact Nat.le_refl _
  | cons _ _ ih =>
    obtain ⟨_, isPart, type⟩ := Option.bind_eq_some_iff.1 type
    exact Nat.le_trans (ih type) (part_le valid isPart)

theorem at_extend (address : Address) (path) :
    levels.at program (address.extend path) ≤ levels.at program address := by
  simp only [«at», Program.typeAt_add]
  cases program.typeAt address with
  | none => exact Nat.le_refl _
  | some t =>
    cases type : program.partType t path <;> simp only [Option.bind_some, type, Option.elim]
    · exact Nat.zero_le _
    · exact partType_le valid type

theorem at_le_target {region target} (points : program.Points region target)
    (covers : region.covers address) :
    levels.at program address ≤ target.type.elim 0 levels.of := by
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  cases target with
  | one => simpa [«at», points.2, Target.type] using at_extend valid region.address path
  | slice =>
    obtain ⟨_, _, window, each⟩ := points
    obtain ⟨index, rest, rfl, low, high⟩ := Window.admits_range.1 (window ▸ admits)
    simpa [«at», each index low high, Target.type] using
      at_extend valid (region.address.extend [.part index]) rest
  | member =>
    obtain ⟨_, _, -, isPart, type⟩ := points
    exact Nat.le_trans (at_extend valid ..)
      (by simpa [«at», type, Target.type] using part_le valid isPart)
  | shell => simp [«at», points path admits]
  | mark => simp [Program.Points, Window.isEmpty_eq_false.2 ⟨path, admits⟩] at points

/-- A shared view of what is not free is bound. -/
theorem at_view (shaped : Shaped program m) (stored : m.get cell = some (.view view))
    (live : view ∈ m.views) (covers : view.region.covers address) :
    levels.at program address ≤ levels.at program cell ∧
      (0 < levels.at program address → levels.at program cell ≤ 1 → view.kind.exclusive) := by
  have target := at_le_target valid (shaped.points stored live) covers
  obtain ⟨type, shape, -⟩ := shaped.stored stored
  have each := (enough valid view.kind.type).2.1
  rw [show levels.at program cell = levels.of view.kind.type by rw [«at», type]; rfl]
  simp only [Ty.level, ← Program.shape.eq_1, shape, Shape.leadsTo] at each
  cases is : (program.targetOf view.kind).type <;> simp only [is, Option.elim] at target each
  · omega
  rename_i part
  have := @of_le levels part
  replace each := each part (by simp)
  cases mode : view.kind.exclusive <;> simp only [mode] at each <;> grind [Level.shared]

theorem at_carried {start} (shaped : Shaped program m) (carries : m.Carries start address) :
    levels.at program address ≤ levels.at program start := by
  induction carries with
  | own => exact at_extend valid ..
  | behind _ stored live _ covers ih =>
    exact Nat.le_trans (at_view valid shaped stored live covers).1 ih

end Levels

end Tenure

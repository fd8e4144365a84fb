import Tenure.Proof.Ownership.Typing

/-! # The values that a region is made of -/

namespace Tenure.Ownership

/-- The region has the form that the target asks for, and `cell` holds of each value in it. -/
def Fits (program : Program) (cell : Address → TypeId → Prop) (region : Region) : Target → Prop
  | .one t => region.window = .whole ∧ cell region.address t
  | .slice element => ∃ low high, region.window = .range low high ∧
      ∀ index, low ≤ index → index < high → cell (region.address.extend [.part index]) element
  | .member sum => ∃ tag t, region.window = .member tag ∧
      (program.shape sum).part (.part tag) = some t ∧ cell region.address t
  | .shell => region.window = .range 0 0 ∨
      region.window = .whole ∧ region.address.path.getLast? = some .shell
  | .mark => region.window = .range 0 0

/-- The way to the address goes into no weak handle, and for a write into no handle at all. -/
inductive Leads (program : Program) (writes : Bool) : Address → TypeId → Prop
  | stack {thread index t} : Leads program writes ⟨.stack thread index t, []⟩ t
  | global {index} : Leads program writes ⟨.global index, []⟩ (program.rootType (.global index))
  | part {a t key u} : Leads program writes a t → (program.shape t).part key = some u →
    (∀ tie content, program.shape t = .handle tie content → writes = false ∧ tie ≠ .weak) →
    Leads program writes (a.extend [key]) u

variable {region : Region} {target : Target} {a b : Address} {program : Program}
  {cell cell' : Address → TypeId → Prop}

theorem Leads.typeAt {writes t} (leads : Leads program writes a t) : program.typeAt a = some t := by
  induction leads with
  | part _ type _ ih => simp [typeAt_extend, ih, type]
  | _ => rfl

theorem Leads.mono {writes less t} (leads : Leads program writes a t)
    (allowed : less = true → writes) : Leads program less a t := by
  induction leads with
  | part _ type open_ ih => exact ih.part type fun _ _ shape => by have := open_ _ _ shape; grind
  | _ => constructor

theorem covers_inside (covers : region.covers a) (inside : a.Contains b) : region.covers b := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  exact Region.covers_part covers path

theorem covers_solo (window : region.window = .whole ∨ ∃ tag, region.window = .member tag) :
    region.covers a ↔ region.address.Contains a := by
  obtain window | ⟨_, window⟩ := window <;> simp [Region.covers_iff, Address.contains_iff, window]

theorem covers_range {low high} (window : region.window = .range low high) : region.covers a ↔
    ∃ index, low ≤ index ∧ index < high ∧ (region.address.extend [.part index]).Contains a := by
  simp only [Region.covers_iff, Address.contains_iff, window, Window.admits_range,
    Address.extend_extend, List.singleton_append]
  exact ⟨fun ⟨_, ⟨index, rest, path, low, high⟩, is⟩ => ⟨index, low, high, rest, path ▸ is⟩,
    fun ⟨index, low, high, rest, is⟩ => ⟨_, ⟨index, rest, rfl, low, high⟩, is⟩⟩

theorem eq_of_contains (inside : a.Contains b) (short : b.path.length ≤ a.path.length) : a = b :=
  Address.ext_iff.2 ⟨inside.1, inside.2.eq_of_length_le short⟩

/-- The cells are the outermost addresses that the region covers. -/
theorem Fits.mono (fits : Fits program cell region target)
    (each : target ≠ .shell → ∀ a t, region.covers a →
      (∀ b, region.covers b → b.Contains a → b = a) →
      cell a t → cell' a t) : Fits program cell' region target := by
  have solo (window) (target : target ≠ .shell) {t} := each target region.address t
    ((covers_solo window).2 Address.contains_self) fun b covers inside =>
      eq_of_contains inside (Region.contains_of_covers covers).2.length_le
  cases target with
  | one => exact ⟨fits.1, solo (.inl fits.1) nofun fits.2⟩
  | member =>
    obtain ⟨tag, t, window, type, holds⟩ := fits
    exact ⟨tag, t, window, type, solo (.inr ⟨tag, window⟩) nofun holds⟩
  | slice =>
    obtain ⟨low, high, window, holds⟩ := fits
    refine ⟨low, high, window, fun index above below =>
      each nofun _ _ ?_ ?_ (holds index above below)⟩
    · exact (covers_range window).2 ⟨index, above, below, Address.contains_self⟩
    · intro b covers inside
      obtain ⟨_, _, _, within⟩ := (covers_range window).1 covers
      exact eq_of_contains inside (by simpa using within.2.length_le)
  | shell | mark => exact fits

theorem Fits.cell_around (fits : Fits program cell region target) (data : target ≠ .shell)
    (covers : region.covers b) : ∃ a t, cell a t ∧ region.covers a ∧ a.Contains b := by
  have inside := Region.contains_of_covers covers
  cases target with
  | one => exact ⟨_, _, fits.2, (covers_solo (.inl fits.1)).2 Address.contains_self, inside⟩
  | member =>
    obtain ⟨tag, t, window, -, holds⟩ := fits
    exact ⟨_, _, holds, (covers_solo (.inr ⟨tag, window⟩)).2 Address.contains_self, inside⟩
  | slice =>
    obtain ⟨low, high, window, holds⟩ := fits
    obtain ⟨index, above, below, inside⟩ := (covers_range window).1 covers
    exact ⟨_, _, holds index above below,
      (covers_range window).2 ⟨index, above, below, Address.contains_self⟩, inside⟩
  | shell => contradiction
  | mark => obtain ⟨_, _, _, _⟩ := (covers_range fits).1 covers; omega

end Tenure.Ownership

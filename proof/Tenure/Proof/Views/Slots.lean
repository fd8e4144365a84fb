import Tenure.Check.Views.Slots
import Tenure.Proof.Shaped
import Tenure.Proof.Region
import Tenure.Proof.Views.Patterns

/-! # Every view is in a slot -/

namespace Tenure

def Slot.Has (slot : Slot) (path : List Key) (kind : Kind) : Prop :=
  slot.pattern.Matches (keys path) ∧ slot.kind = kind

variable {program : Program} {layout : Layout} {slot other : Slot} {path : List Key} {kind : Kind}
  {t part : TypeId} {key : Key}

theorem Slot.Has.mono (has : slot.Has path kind) (subset : slot.subset other) :
    other.Has path kind := by
  simp only [Slot.subset, Bool.and_eq_true, decide_eq_true_eq] at subset
  exact ⟨has.1.mono subset.2, subset.1 ▸ has.2⟩

theorem Slot.Has.under {link : Link} (has : slot.Has path kind) (first : link.Matches (.key key)) :
    (slot.under link).Has (key :: path) kind := ⟨⟨_, _, rfl, first, has.1⟩, has.2⟩

theorem Program.typeAt_add {address : Address} :
    program.typeAt (address.extend path) =
      (program.typeAt address).bind (program.partType · path) := by
  simp only [typeAt, Address.extend_root, Address.extend_path]
  generalize program.rootType address.root = t
  induction address.path generalizing t with
  | nil => rfl
  | cons _ _ ih => simp [partType, ih, Option.bind_assoc]

private theorem has_of_needed (checked : layout.check program)
    (needed : slot ∈ layout.needed t (program.shape t)) (has : slot.Has path kind) :
    ∃ slot ∈ layout.ofType t, slot.Has path kind := by
  by_cases known : t < program.types.size
  · simp only [Layout.check, List.all_eq_true, List.mem_range, Bool.or_eq_true, decide_eq_true_eq,
      List.any_eq_true] at checked
    rcases checked t known with same | covered
    · exact ⟨slot, same ▸ needed, has⟩
    · exact (covered slot needed).imp fun _ => .imp_right has.mono
  · simp [Program.shape, Program.type, known, Layout.needed] at needed

private theorem needed_of_part {shape : Shape} (found : shape.part key = some part)
    (inner : slot ∈ layout.ofType part) (has : slot.Has path kind) :
    ∃ slot ∈ layout.needed t shape, slot.Has (key :: path) kind := by
  unfold Shape.part at found
  split at found
  case h_1 index | h_2 index =>
    refine ⟨_, List.mem_flatMap.2 ⟨(part, index), ?_, List.mem_map_of_mem inner⟩, has.under rfl⟩
    simpa [List.mem_zipIdx_iff_getElem?] using found
  case h_3 | h_4 =>
    exact ⟨slot.under .any, List.mem_map_of_mem (by grind), has.under ⟨_, rfl⟩⟩
  case h_5 | h_7 => cases found
  case h_6 tie _ _ =>
    cases found
    exact ⟨slot.under (.key (.part
      0)), by cases tie <;> simp_all [Layout.needed] <;> exact ⟨_, inner, rfl⟩, has.under rfl⟩

theorem Layout.has (checked : layout.check program)
    (typed : program.partType t path = some kind.type) {target}
    (isView : program.shape kind.type = .view target kind.exclusive)
    (marks : kind.marks = decide (target = .mark)) :
    ∃ slot ∈ layout.ofType t, slot.Has path kind := by
  induction path generalizing t with
  | nil =>
    cases typed
    exact has_of_needed (slot := ⟨.here, kind⟩) checked (by simp [isView, needed, ← marks])
      ⟨rfl, rfl⟩
  | cons key path ih =>
    obtain ⟨part, found, typed⟩ := Option.bind_eq_some_iff.1 typed
    obtain ⟨_, inner, has⟩ := ih typed
    obtain ⟨_, needed, has⟩ := needed_of_part (t := t) found inner has
    exact has_of_needed checked needed has

theorem Program.Points.has {region : Region} {target} (points : program.Points region target)
    (checked : layout.check program) (admits : region.window.admits path)
    (typed : program.KindAt (region.address.extend path) kind) :
    ∃ slot ∈ layout.slots target, slot.Has path kind := by
  obtain ⟨typed, isView, marks⟩ := typed
  cases target with
  | one t => exact layout.has checked (by simpa [typeAt_add, points.2] using typed) isView marks
  | slice element =>
    obtain ⟨low, high, window, each⟩ := points
    obtain ⟨index, path, rfl, above, under⟩ := Window.admits_range.1 (window ▸ admits)
    rw [← List.singleton_append, ← Address.extend_extend, typeAt_add, each index above under]
      at typed
    obtain ⟨slot, mem, has⟩ := layout.has checked typed isView marks
    exact ⟨_, List.mem_map_of_mem mem, has.under ⟨_, rfl⟩⟩
  | member sum =>
    obtain ⟨tag, t, -, found, whole⟩ := points
    obtain ⟨slot, mem, has⟩ := layout.has (t := sum) (path := .part tag :: path) checked
      (by simpa [partType, found, typeAt_add, whole] using typed) isView marks
    exact ⟨⟨.deep, slot.kind⟩, List.mem_eraseDups.2 (List.mem_map_of_mem mem), ⟨_, rfl⟩, has.2⟩
  | shell => simp [points path admits] at typed
  | mark => simp [Points, Window.isEmpty_eq_false.2 ⟨_, admits⟩] at points

end Tenure

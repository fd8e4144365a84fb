import Tenure.Kernel.Memory

/-! # Addresses, and regions as sets of them -/

namespace Tenure

variable {address other third : Address} {path rest : List Key} {window : Window}
  {region a b : Region}

namespace Address

@[simp] theorem extend_root : (address.extend path).root = address.root := rfl
@[simp] theorem extend_path : (address.extend path).path = address.path ++ path := rfl
@[simp] theorem extend_nil : address.extend [] = address := by simp [extend]

@[simp] theorem extend_extend :
    (address.extend path).extend rest = address.extend (path ++ rest) := by
  simp [extend]

@[simp] theorem extend_inj : address.extend path = address.extend rest ↔ path = rest := by
  simp [extend]

@[simp] theorem extend_eq_self : address.extend path = address ↔ path = [] := by
  simpa using extend_inj (address := address) (rest := [])

theorem ext_iff : address = other ↔ address.root = other.root ∧ address.path = other.path := by
  cases address; cases other; simp

/-- `inner` is `outer` or a part of it. -/
def Contains (outer inner : Address) : Prop := outer.root = inner.root ∧ outer.path <+: inner.path

instance : Decidable (Contains address other) := inferInstanceAs (Decidable (_ ∧ _))

theorem contains_iff : address.Contains other ↔ ∃ path, other = address.extend path := by
  simp [Contains, ext_iff, List.IsPrefix, eq_comm]

@[simp] theorem contains_extend : address.Contains (address.extend path) := contains_iff.2 ⟨_, rfl⟩
@[simp] theorem contains_self : address.Contains address := ⟨rfl, List.prefix_rfl⟩

theorem Contains.trans (first : address.Contains other) (second : other.Contains third) :
    address.Contains third :=
  ⟨first.1.trans second.1, first.2.trans second.2⟩

/-- Of two addresses with a part in common, one is a part of the other. -/
theorem extend_eq_extend (equal : address.extend path = other.extend rest) :
    (∃ between, other = address.extend between ∧ path = between ++ rest) ∨
      ∃ between, address = other.extend between ∧ rest = between ++ path := by
  simp only [ext_iff, extend_root, extend_path, List.append_eq_append_iff] at equal ⊢
  grind

end Address

namespace Window

@[simp] theorem admits_whole : whole.admits path := rfl
@[simp] theorem admits_member {tag} : (member tag).admits path := rfl

theorem admits_range {low high} : (range low high).admits path ↔
    ∃ index rest, path = .part index :: rest ∧ low ≤ index ∧ index < high := by
  obtain _ | ⟨_ | _, _⟩ := path <;> simp [admits]

theorem admits_append (admits : window.admits path) (rest) : window.admits (path ++ rest) := by
  cases window <;> try rfl
  obtain ⟨index, _, rfl, _⟩ := admits_range.1 admits
  exact admits

/-- Only the first key matters. -/
theorem admits_cons {key} : window.admits (key :: path) = window.admits [key] := by
  cases window <;> cases key <;> rfl

theorem isEmpty_eq_false : window.isEmpty = false ↔ ∃ path, window.admits path := by
  cases window with
  | range low high =>
    simp only [isEmpty, admits_range, decide_eq_false_iff_not]
    exact ⟨fun _ => ⟨_, low, [], rfl, by omega⟩, fun ⟨_, _, _, _, _⟩ => by omega⟩
  | _ => simp [isEmpty]

end Window

namespace Region

theorem covers_iff : region.covers address ↔
    ∃ path, region.window.admits path ∧ address = region.address.extend path := by
  simp only [covers, Bool.and_eq_true, decide_eq_true_eq, List.isPrefixOf_iff_prefix,
    Address.ext_iff]
  constructor
  · rintro ⟨⟨root, path, equal⟩, admits⟩
    exact ⟨path, by simpa [← equal] using admits, root.symm, equal.symm⟩
  · rintro ⟨path, admits, root, equal⟩
    simp [root, equal, admits]

@[simp] theorem covers_extend :
    region.covers (region.address.extend path) = region.window.admits path := by
  rw [Bool.eq_iff_iff]; simp [covers_iff]

theorem covers_whole : covers { address } other ↔ address.Contains other := by
  simp [covers_iff, Address.contains_iff]

theorem contains_of_covers (covers : region.covers address) : region.address.Contains address := by
  obtain ⟨path, -, rfl⟩ := covers_iff.1 covers
  simp

theorem covers_part (covers : region.covers address) (path) :
    region.covers (address.extend path) := by
  obtain ⟨start, admits, rfl⟩ := covers_iff.1 covers
  simpa using Window.admits_append admits path

theorem overlaps_comm : a.overlaps b = b.overlaps a := by
  unfold overlaps
  rw [Bool.or_comm (a.covers _ && _)]
  cases a.window <;> cases b.window <;> simp [eq_comm, Nat.max_comm, Nat.min_comm]

private theorem overlaps_of_inside (inside : b.address = a.address.extend path)
    (outer : a.window.admits (path ++ rest)) (inner : b.window.admits rest) : a.overlaps b := by
  have outerFull := Window.isEmpty_eq_false.2 ⟨_, outer⟩
  have innerFull := Window.isEmpty_eq_false.2 ⟨_, inner⟩
  obtain _ | ⟨key, path⟩ := path
  · obtain ⟨address, window⟩ := a
    obtain ⟨_, window'⟩ := b
    obtain rfl : _ = address := by simpa using inside
    cases window <;> cases window' <;> simp [overlaps, covers, outerFull, innerFull]
    simp only [List.nil_append, Window.admits_range] at outer inner
    grind
  · rw [List.cons_append, Window.admits_cons, ← Window.admits_cons (path := path)] at outer
    simp [overlaps, inside, outer, innerFull]

theorem overlaps_iff : a.overlaps b ↔ ∃ address, a.covers address ∧ b.covers address := by
  constructor
  · simp only [overlaps, Bool.or_eq_true, Bool.and_eq_true, Bool.not_eq_true', decide_eq_true_eq,
      Window.isEmpty_eq_false]
    rintro ((⟨covers, path, admits⟩ | ⟨covers, path, admits⟩) | ⟨same, meet⟩)
    · exact ⟨_, covers_part covers path, by simpa⟩
    · exact ⟨_, by simpa, covers_part covers path⟩
    · split at meet
      next low _ low' _ left right =>
        refine ⟨a.address.extend [.part (max low low')], ?_, ?_⟩
        · simp [left, Window.admits] at meet ⊢; omega
        · simp [same, right, Window.admits] at meet ⊢; omega
      · cases meet
  · rintro ⟨address, inA, inB⟩
    obtain ⟨path, left, rfl⟩ := covers_iff.1 inA
    obtain ⟨rest, right, equal⟩ := covers_iff.1 inB
    obtain ⟨_, inside, rfl⟩ | ⟨_, inside, rfl⟩ := Address.extend_eq_extend equal
    · exact overlaps_of_inside inside left right
    · exact overlaps_comm ▸ overlaps_of_inside inside right left

theorem displacedBy_iff : region.displacedBy address ↔
    (∃ path, region.covers (address.extend path)) ∧ region.covers address = false := by
  simp only [displacedBy, Bool.and_eq_true, overlaps_iff, covers_whole, Address.contains_iff]
  grind

/-- What a new value displaces lies wholly inside it. -/
theorem contains_of_displacedBy (displaced : region.displacedBy address) :
    address.Contains region.address := by
  obtain ⟨⟨path, covers⟩, outside⟩ := displacedBy_iff.1 displaced
  obtain ⟨rest, admits, equal⟩ := covers_iff.1 covers
  obtain ⟨_, inside, -⟩ | ⟨_ | ⟨key, between⟩, rfl, rfl⟩ := Address.extend_eq_extend equal
  · simp [inside]
  · simp
  · rw [List.cons_append, Window.admits_cons] at admits
    rw [covers_extend, Window.admits_cons, admits] at outside
    cases outside

end Region

end Tenure

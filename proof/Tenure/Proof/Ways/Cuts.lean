import Tenure.Proof.Region
import Tenure.Proof.Ways.Lemmas

/-! # Cutting a way short -/

namespace Tenure

variable {heap : Heap} {way other : Way} {address : Address} {birth : Nat} {writable : Bool}
  {path path' : List Key}

theorem Above.not_nil (above : Above heap way other) : other ≠ [] := by
  cases above with
  | own => simp [Address.way]
  | loan loan => exact loan.2.elim fun _ found => found.2.not_nil
  | cell => simp

/-- A way to a part comes by the whole, unless its last view is of a part too. -/
theorem Reach.retreat (reach : Reach heap way (address.extend path) birth writable) :
    (∃ start, way = start ++ keys path ∧ Reach heap start address birth writable) ∨
      ∃ start view inner, way = start ++ .through view :: keys inner ∧ birth = view.birth ∧
        heap (Way.address start) = some view ∧ view.region.displacedBy address := by
  generalize equal : address.extend path = part at reach
  cases reach with
  | own => subst equal; exact .inl ⟨_, Address.way_extend, .own address⟩
  | @via start cell _ _ view inner reach live admits =>
    cases covers : view.region.covers address
    · exact .inr ⟨start, view, inner, rfl, rfl, reach.address_eq ▸ live,
        Region.displacedBy_iff.2 ⟨⟨path, by simpa [equal]⟩, covers⟩⟩
    · obtain ⟨front, outer, rfl⟩ := Region.covers_iff.1 covers
      obtain rfl : front ++ path = inner := by simpa using equal
      exact .inl ⟨_, by simp, reach.via live outer⟩

end Tenure

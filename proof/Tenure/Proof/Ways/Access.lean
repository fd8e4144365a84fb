import Tenure.Proof.Memory
import Tenure.Proof.Ways.Above

/-! # The machine ends no view that the checker has left -/

namespace Tenure

variable {heap : Heap} {way : Way} {address common cell : Address} {birth : Nat} {writes : Bool}
  {view : View} {path : List Key} {pointer : Pointer} {ways : Way → Prop}

theorem Located.writing (located : Located heap way pointer) (allowed : pointer.writable)
    (admits : pointer.window.admits path) :
    Reach heap (way ++ keys path) (pointer.address.extend path) pointer.birth true :=
  let ⟨_, allows, reach⟩ := located.reach admits
  allows allowed ▸ reach

namespace Ordered

/-- Views of one age are the same, if one of them is exclusive. -/
theorem same {other twin} (ordered : Ordered heap) (live : heap cell = some view)
    (also : heap other = some twin) (age : view.birth = twin.birth)
    (exclusive : view.kind.exclusive) : view = twin :=
  Option.some.inj (live.symm.trans (ordered.unique live also age exclusive ▸ also))

/-- A view that is no younger than a way to write its target is one that the way came from. -/
theorem exclusive_of_older (ordered : Ordered heap) (reach : Reach heap way address birth true)
    (live : heap cell = some view) (covers : view.region.covers address)
    (older : view.birth ≤ birth) : view.kind.exclusive := by
  obtain ⟨_, _, last, rfl, covered, exclusive⟩ :=
    reach.last (Nat.lt_of_lt_of_le (ordered.born live) older)
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  refine Bool.of_not_eq_false fun shared => ?_
  have reads := (Reach.own cell).via live admits
  rw [shared, Bool.and_false] at reads
  have younger := ordered.frozen reads last (exclusive rfl) covered
  obtain rfl := ordered.same last live (by omega) (exclusive rfl)
  simp_all

/-- The machine's access ends none of the views that are left. -/
theorem spared {m : Memory} (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : writes → pointer.writable)
    (quiet : Quiet heap (fun loan => ∃ path, loan = way ++ keys path) writes)
    (live : heap cell = some view) (listed : view ∈ m.views) :
    view ∈ (m.access pointer writes).views := by
  refine Memory.mem_access_views.2 ⟨listed, fun overlaps => ?_⟩
  obtain ⟨_, covers, inside⟩ := Region.overlaps_iff.1 overlaps
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 inside
  split
  next exclusive =>
    obtain ⟨_, -, reach⟩ := located.reach admits
    exact ordered.youngest quiet ⟨path, rfl⟩ reach live exclusive covers
  next shared =>
    refine Bool.of_not_eq_true fun writing => shared ?_
    have reach := located.writing (allowed writing) admits
    exact ordered.exclusive_of_older reach live covers
      (quiet.not_younger ⟨path, rfl⟩ reach live (by simp [writing]) covers)

/-- After a write, a view that covers some of the place covers all of it. -/
theorem encloses (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : pointer.writable)
    (quiet :
      Quiet heap (fun loan => ∃ path, pointer.window.admits path ∧ loan = way ++ keys path) true)
    (live : heap cell = some view) (covers : view.region.covers common)
    (meets : pointer.covers common) (inside : pointer.covers address) :
    view.region.covers address := by
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 meets
  obtain ⟨_, admits', rfl⟩ := Region.covers_iff.1 inside
  have reach := located.writing allowed admits
  have older := quiet.not_younger ⟨path, admits, rfl⟩ reach live rfl covers
  have positive := Nat.lt_of_lt_of_le (ordered.born live) older
  obtain ⟨_, _, last, age, meets, exclusive⟩ := reach.last positive
  obtain ⟨_, _, last', age', inside, -⟩ := (located.writing allowed admits').last positive
  obtain rfl := ordered.same last last' (by omega) (exclusive rfl)
  obtain older | equal := Nat.lt_or_eq_of_le older
  · exact ordered.nested live last (exclusive rfl) (by omega) covers meets inside
  · exact ordered.same last live (by omega) (exclusive rfl) ▸ inside

theorem not_displaced (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : pointer.writable) (whole : pointer.window = .whole)
    (quiet : Quiet heap (fun loan => ∃ path, loan = way ++ keys path) true)
    (live : heap cell = some view) : view.region.displacedBy pointer.address = false := by
  refine Bool.of_not_eq_true fun displaced => ?_
  obtain ⟨⟨path, covers⟩, outside⟩ := Region.displacedBy_iff.1 displaced
  have all (path) : pointer.covers (pointer.address.extend path) := by simp [whole]
  have := ordered.encloses located allowed (quiet.imp fun _ ⟨path, _, equal⟩ => ⟨path, equal⟩) live
    covers (all path) (all [])
  simp [outside] at this

end Ordered

end Tenure

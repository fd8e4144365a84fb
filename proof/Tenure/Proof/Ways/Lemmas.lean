import Tenure.Proof.Ways.Reach

/-! # Statements to be proved, and split by topic -/

set_option warningAsError false

namespace Tenure

variable {heap small : Heap} {way other rest : Way} {address address' cell : Address}
  {birth birth' : Nat} {writable writable' writes : Bool} {view : View} {path : List Key}
  {pointer : Pointer} {ways ways' : Way → Prop}

@[simp] theorem keys_nil : keys [] = [] := rfl
@[simp] theorem keys_append {a b} : keys (a ++ b) = keys a ++ keys b := sorry
theorem keys_injective {a b} (equal : keys a = keys b) : a = b := sorry
theorem Address.way_extend : (address.extend path).way = address.way ++ keys path := sorry
theorem Address.way_injective (equal : address.way = address'.way) : address = address' := sorry
theorem Way.address_keys : Way.address (way ++ keys path) = way.address.extend path := sorry
@[simp] theorem Address.address_way : address.way.address = address := sorry

theorem Reach.address_eq (reach : Reach heap way address birth writable) : way.address = address := sorry
theorem Reach.mono (reach : Reach small way address birth writable) (sub : small.Sub heap) :
    Reach heap way address birth writable := sorry
theorem Reach.extend (reach : Reach heap way address birth writable) (path) :
    Reach heap (way ++ keys path) (address.extend path) birth writable := sorry
/-- Each view on a way is in the cell that the way has reached by then. -/
theorem Reach.passes (reach : Reach heap (way ++ .through view :: rest) address birth writable) :
    ∃ birth' writable', Reach heap way way.address birth' writable' ∧ heap way.address = some view ∧
      (writable → writable' ∧ view.kind.exclusive) := sorry
/-- A way needs only the cells that it passes. -/
theorem Reach.transfer {heap'} (reach : Reach heap way address birth writable)
    (kept : ∀ start view rest, way = start ++ .through view :: rest →
      heap' (Way.address start) = some view) : Reach heap' way address birth writable := sorry
theorem Reach.isStack (ordered : Ordered heap) (reach : Reach heap way address birth true) :
    address.root.isStack := sorry

theorem Loan.mono (loan : Loan small view path way) (sub : small.Sub heap) : Loan heap view path way := sorry
theorem Ordered.anti (ordered : Ordered heap) (sub : small.Sub heap) : Ordered small := sorry
theorem Quiet.anti (quiet : Quiet heap ways writes) (sub : small.Sub heap) : Quiet small ways writes := sorry

theorem above_own : Above heap address.way other ↔ address.root.isStack ∧ other = address.way := sorry
theorem above_via : Above heap (way ++ .through view :: keys path) other ↔ Loan heap view path other ∨
    view.kind.exclusive ∧ ∃ start, Above heap way start ∧ other = start ++ .through view :: keys path := sorry
theorem Reach.above_self (reach : Reach heap way address birth true) : Above heap way way := sorry
theorem Reach.above_home (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (stack : address.root.isStack) : Above heap way address.way := sorry
theorem Above.address_eq (above : Above heap way other) : other.address = way.address := sorry
/-- Another way parts from this one at a loan of one of its views. -/
theorem Above.parts (above : Above heap way other) : other = way ∨
    ∃ start view rest path loan, way = start ++ .through view :: rest ∧ Loan heap view path loan ∧
      loan <+: other := sorry
theorem Above.transfer {heap'} (above : Above heap way other)
    (shrunk : ∀ view path loan, .through view ∈ way → Loan heap view path loan → Loan heap' view path loan) :
    Above heap' way other := sorry

/-- Once a way has been read, all other ways to write there are above it. -/
theorem Ordered.above (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (quiet : Quiet heap (· <+: way) false) (rival : Reach heap other address birth' true) :
    Above heap way other := sorry

/-- A way that has been written and one that has been read do not meet. -/
theorem Ordered.sole (ordered : Ordered heap) (reach : Reach heap way address birth true)
    (written : Quiet heap (· <+: way) true) (rival : Reach heap other address birth' writable)
    (read : Quiet heap (· <+: other) false) : way = other := sorry

/-- The machine's access ends none of the views that are left. -/
theorem Ordered.spared {m : Memory} (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : writes → pointer.writable)
    (quiet : Quiet heap (fun loan => ∃ path, loan = way ++ keys path) writes)
    (live : heap cell = some view) (listed : view ∈ m.views) : view ∈ (m.access pointer writes).views := sorry

theorem Ordered.not_displaced (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : pointer.writable) (whole : pointer.window = .whole)
    (quiet : Quiet heap (fun loan => ∃ path, loan = way ++ keys path) true)
    (live : heap cell = some view) : view.region.displacedBy pointer.address = false := sorry

/-- Making a view of a place that has been accessed. -/
theorem Ordered.grant {kind : Kind} {clock : Nat} (ordered : Ordered heap)
    (located : Located heap way pointer) (allowed : kind.exclusive → pointer.writable)
    (quiet : Quiet heap
      (fun loan => ∃ path, pointer.window.admits path ∧ Comparable (way ++ keys path) loan) kind.exclusive)
    (vacant : heap cell = none) (positive : 0 < clock)
    (fresh : ∀ cell view, heap cell = some view → view.birth < clock) :
    let heap' := heap.put cell ⟨clock, pointer.toRegion, kind⟩
    Ordered heap' ∧ ∀ cell view path loan, heap' cell = some view → Loan heap' view path loan →
      Loan heap view path loan := sorry

/-- Moving, copying and dropping views. An exclusive one is not copied, and is moved only if nothing
was made through it. -/
theorem Ordered.rearrange {source : Address → Option Address} (ordered : Ordered heap)
    (linear : ∀ a b cell view, source a = some cell → source b = some cell → heap cell = some view →
      view.kind.exclusive → a = b)
    (childless : ∀ a cell view, source a = some cell → a ≠ cell → heap cell = some view →
      view.kind.exclusive → cell.root.isStack ∧ Quiet heap (cell.way ++ [.through view] <+: ·) true) :
    Ordered (heap.rearrange source) ∧ ∀ cell view path loan, heap.rearrange source cell = some view →
      Loan (heap.rearrange source) view path loan → Loan heap view path loan := sorry

/-- After a write, nothing that was made through a view inside the place is left. -/
theorem Quiet.childless (reach : Reach heap way address birth true) (quiet : Quiet heap (way <+: ·) true) :
    Quiet heap ((address.extend path).way ++ [.through view] <+: ·) true := sorry

end Tenure

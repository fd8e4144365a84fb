import Tenure.Kernel.Machine

/-!
# Ways to an address

A *way* is a place as written, with its indices filled in and the views that it goes through named.
A view's *loans* are the older ways by which its target could be written. The checker ends a view
when one of those is used, and the machine when its target is used: this folder shows that the first
comes no later than the second.
-/

namespace Tenure

inductive Hop
  | root (root : Root)
  | key (key : Key)
  | through (view : View)

abbrev Way := List Hop

def keys (path : List Key) : Way := path.map .key

def Address.way (address : Address) : Way := .root address.root :: keys address.path

def Root.isStack : Root → Bool
  | .stack _ => true
  | .global _ => false

def Address.hop (address : Address) : Hop → Address
  | .root root => { root }
  | .key key => address.extend [key]
  | .through view => view.region.address

/-- Where a way leads, if it leads anywhere. -/
def Way.address (way : Way) : Address := way.foldl Address.hop default

def Comparable (a b : Way) : Prop := a <+: b ∨ b <+: a

/-- The views that the proof counts as live, by the address where each is kept. -/
abbrev Heap := Address → Option View

/-- The way leads to the address. Then come the birth of its last view, and whether it may write. -/
inductive Reach (heap : Heap) : Way → Address → Nat → Bool → Prop
  | own (address : Address) : Reach heap address.way address 0 address.root.isStack
  | via {way cell birth writable view path} : Reach heap way cell birth writable →
    heap cell = some view → view.region.window.admits path →
    Reach heap (way ++ .through view :: keys path) (view.region.address.extend path) view.birth
      (writable && view.kind.exclusive)

/-- `way` is older than the view, and may write the part of its target at `path`. -/
def Loan (heap : Heap) (view : View) (path : List Key) (way : Way) : Prop :=
  view.region.window.admits path ∧
    ∃ birth, birth < view.birth ∧ Reach heap way (view.region.address.extend path) birth true

/-- The second way may write where the first leads, and is the first or was there before it. -/
inductive Above (heap : Heap) : Way → Way → Prop
  | own {address : Address} : address.root.isStack → Above heap address.way address.way
  | loan {way view path other} : Loan heap view path other →
    Above heap (way ++ .through view :: keys path) other
  | cell {way other view path} : Above heap way other → view.kind.exclusive →
    Above heap (way ++ .through view :: keys path) (other ++ .through view :: keys path)

/-- No view that a read, or a write, would end has any of these ways as a loan. -/
def Quiet (heap : Heap) (ways : Way → Prop) (writes : Bool) : Prop :=
  ∀ ⦃cell view path way⦄, heap cell = some view → (writes || view.kind.exclusive) →
    Loan heap view path way → ¬ways way

/-- The live views are as the language's rule leaves them. -/
structure Ordered (heap : Heap) : Prop where
  born {cell view} : heap cell = some view → 0 < view.birth
  unique {cell other view twin} : heap cell = some view → heap other = some twin →
    view.birth = twin.birth → view.kind.exclusive → cell = other
  /-- No exclusive view is made of what a way that only reads can see. -/
  frozen {way address birth cell view} : Reach heap way address birth false →
    heap cell = some view → view.kind.exclusive → view.region.covers address → view.birth ≤ birth
  /-- An exclusive view lies within each older view that it overlaps. -/
  nested {cell other outer inner common address} : heap cell = some outer →
    heap other = some inner → inner.kind.exclusive → outer.birth < inner.birth →
    outer.region.covers common → inner.region.covers common →
    inner.region.covers address → outer.region.covers address

/-- The way leads to all that the pointer covers. -/
structure Located (heap : Heap) (way : Way) (pointer : Pointer) : Prop where
  reach {path} : pointer.window.admits path → ∃ writable, (pointer.writable → writable = true) ∧
    Reach heap (way ++ keys path) (pointer.address.extend path) pointer.birth writable
  live {view} : pointer.via = some view → ∃ start rest cell birth writable,
    way = start ++ .through view :: rest ∧ Reach heap start cell birth writable ∧ heap cell = some view

def Heap.Sub (small large : Heap) : Prop :=
  ∀ ⦃cell view⦄, small cell = some view → large cell = some view

def Heap.put (heap : Heap) (cell : Address) (view : View) : Heap :=
  fun other => if other = cell then view else heap other

/-- Each cell takes the view of the cell that `source` names. -/
def Heap.rearrange (heap : Heap) (source : Address → Option Address) : Heap :=
  fun cell => (source cell).bind heap

end Tenure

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
  | .stack .. => true
  | _ => false

def Root.thread : Root → ThreadId
  | .stack thread .. => thread
  | _ => []

/-- It is a global, or is in the stack of the holder's thread or of a spawner. -/
def Root.Outlasts (root holder : Root) : Prop :=
  (∃ index, root = .global index) ∨ root.isStack ∧ holder.isStack ∧ root.thread <:+ holder.thread

def Way.root : Way → Root
  | .root root :: _ => root
  | _ => default

/-- The thread in whose stack the way starts. -/
def Way.thread (way : Way) : ThreadId := way.root.thread

def Address.hop (address : Address) : Hop → Address
  | .root root => { root }
  | .key key => address.extend [key]
  | .through view => view.region.address

/-- Where a way leads, if it leads anywhere. -/
def Way.address (way : Way) : Address := way.foldl Address.hop default

def Comparable (a b : Way) : Prop := a <+: b ∨ b <+: a

/-- What a mark keeps other threads from, on behalf of `child` and the threads that it spawns. -/
structure Watch where
  child : ThreadId := []
  /-- For each path: an address, the youngest way to it that counts, and whether only ways that may
  write do. -/
  sees : List Key → Address → Nat → Bool → Prop := fun _ _ _ _ => False

def Watch.Has (watch : Watch) (exclusive : Bool) (path : List Key) (thread : ThreadId)
    (address : Address) (birth : Nat) (writable : Bool) : Prop :=
  ¬watch.child <:+ thread ∧ (writable || exclusive) ∧ ∃ youngest strict,
    watch.sees path address youngest strict ∧ birth ≤ youngest ∧ (strict → writable)

structure Heap where
  /-- The views that the proof counts as live, by the address where each is kept. -/
  view : Address → Option View
  watch : View → Watch

instance : CoeFun Heap fun _ => Address → Option View := ⟨Heap.view⟩

/-- The way leads to the address. Then come the birth of its last view, and whether it may write. -/
inductive Reach (heap : Heap) : Way → Address → Nat → Bool → Prop
  | own (address : Address) : Reach heap address.way address 0 address.root.isStack
  | via {way cell birth writable view path} : Reach heap way cell birth writable →
    heap cell = some view → view.region.window.admits path →
    Reach heap (way ++ .through view :: keys path) (view.region.address.extend path) view.birth
      (writable && view.kind.exclusive)

/-- `way` is older than the view, and may write the part of its target at `path`. -/
def Older (heap : Heap) (view : View) (path : List Key) (way : Way) : Prop :=
  view.region.window.admits path ∧
    ∃ birth, birth < view.birth ∧ Reach heap way (view.region.address.extend path) birth true

def Watched (heap : Heap) (mark : View) (path : List Key) (way : Way) : Prop :=
  ∃ address birth writable, Reach heap way address birth writable ∧
    (heap.watch mark).Has mark.kind.exclusive path way.thread address birth writable

def Loan (heap : Heap) (view : View) (path : List Key) (way : Way) : Prop :=
  Older heap view path way ∨ Watched heap view path way

/-- The way is a loan of the mark whenever it leads anywhere. -/
def Heap.Watches (heap : Heap) (mark : View) (way : Way) : Prop :=
  ∃ path views, Watched ⟨views, heap.watch⟩ mark path way

/-- The second way may write where the first leads, and is the first or was there before it. -/
inductive Above (heap : Heap) : Way → Way → Prop
  | own {address : Address} : address.root.isStack → Above heap address.way address.way
  | loan {way view path other} : Older heap view path other →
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
  downhill {cell view address} : heap cell = some view → view.region.covers address →
    address.root.Outlasts cell.root
  marked {mark path address birth strict} : (heap.watch mark).sees path address birth strict →
    mark.kind.marks ∧ mark.region.window.isEmpty ∧ address.root.isStack
  /-- So a mark's loans may all write, as other views' do. -/
  unseen {cell mark path way address birth} : heap cell = some mark →
    Reach heap way address birth false →
    ¬(heap.watch mark).Has mark.kind.exclusive path way.thread address birth false

/-- The way leads to all that the pointer covers. -/
structure Located (heap : Heap) (way : Way) (pointer : Pointer) : Prop where
  reach {path} : pointer.window.admits path → ∃ writable, (pointer.writable → writable = true) ∧
    Reach heap (way ++ keys path) (pointer.address.extend path) pointer.birth writable
  live {view} : pointer.via = some view → ∃ start path cell birth writable, way = start ++
    .through view :: keys path ∧ Reach heap start cell birth writable ∧ heap cell = some view

structure Heap.Sub (small large : Heap) : Prop where
  live {cell view} : small cell = some view → large cell = some view
  watch : small.watch = large.watch

open Classical in
noncomputable def Heap.filter (heap : Heap) (keeps : Address → View → Prop) : Heap :=
  { heap with view := fun cell => (heap cell).filter (keeps cell ·) }

def Heap.put (heap : Heap) (cell : Address) (view : View) : Heap :=
  { heap with view := fun other => if other = cell then view else heap other }

/-- Each cell takes the view of the cell that `source` names. -/
def Heap.rearrange (heap : Heap) (source : Address → Option Address) : Heap :=
  { heap with view := fun cell => (source cell).bind heap }

end Tenure

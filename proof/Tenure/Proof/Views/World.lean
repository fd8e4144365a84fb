import Tenure.Check.Views
import Tenure.Proof.Memory
import Tenure.Proof.Views.Slots

/-! # What the checker's names mean during one call, and what its loans say of memory -/

namespace Tenure

/-- The ways that an access uses, to a place that starts at `start` and goes on as the pattern says.
A discard does not use those through the views in the place. -/
def Hits (start : Way) (pattern : Pattern) (how : Access) (way : Way) : Prop :=
  ∃ rest, pattern.Matches rest ∧
    ((∃ path, way <+: start ++ rest ++ keys path) ∨ how ≠ .discard ∧ start ++ rest <+: way)

/-- One call, as it began. -/
structure World where
  scene : Scene
  frame : Frame
  callers : List Frame
  /-- The way to each parameter's place, as its callers wrote it. -/
  ways : Var → Way
  /-- The views that outlast the call's effects. -/
  before : Heap
  memory : Memory
  /-- The entry bases of which the caller knows nothing. -/
  doomed : Nat → Prop

namespace World

variable (w : World)

def way (var : Var) : Way := if w.scene.isParameter var then w.ways var else (w.frame.local var).way

/-- It was there before the call. -/
abbrev IsOld (root : Root) : Prop := root.Below w.frame.base

def Doomed : Base → Prop
  | .var _ => False
  | .entry index => w.doomed index
  | .ended => True

def Within (effects : List Name) (base : Base) (path : List Key) : Prop :=
  ∃ effect ∈ effects, effect.base = base ∧ ∃ start, effect.pattern.Matches (keys start) ∧ start <+: path

/-- The call may look at the view there. -/
def Visible (base : Base) (path : List Key) : Prop :=
  w.scene.isLocal base ∨ Within (w.scene.summary.reads ++ w.scene.summary.writes) base (path ++ [.shell])

/-- One of the places that a base outside the call stands for, which was at `rest` from `var`. -/
inductive Finds : Base → (var : Var) → (rest : Way) → Pointer → Prop
  | parameter {var lease} : w.scene.summary.isTouched var →
    w.frame.parameters[var]? = some (some lease) → Finds (.var var) var [] lease.pointer
  | entry {base var rest pointer path view slot index} : Finds base var rest pointer →
    pointer.window.admits path → w.Visible base path →
    w.before (pointer.address.extend path) = some view →
    (⟨base, slot⟩, index) ∈ w.scene.summary.initial → slot.Has path view.kind →
    Finds (.entry index) var (rest ++ keys path ++ [.through view])
      ⟨view.region, view, pointer.writable && view.kind.exclusive⟩

/-- The ways that a base stands for: all those above a parameter, and the loans of a view. -/
inductive Lends : Base → List Key → Way → Prop
  | local {var} : w.scene.isParameter var = false → Lends (.var var) [] (w.frame.local var).way
  | parameter {var pointer path way} : w.Finds (.var var) var [] pointer → pointer.window.admits path →
    Above w.before (w.ways var ++ keys path) way → Lends (.var var) path way
  | entry {index var rest view writable path way} :
    w.Finds (.entry index) var rest ⟨view.region, some view, writable⟩ → Loan w.before view path way →
    Lends (.entry index) path way

/-- The base followed by `rest` may stand for the way. -/
def Means (base : Base) (rest way : Way) : Prop :=
  ∃ path start more, w.Lends base path start ∧ rest = keys path ++ more ∧ way = start ++ more

def At (base : Base) (path : List Key) (address : Address) : Prop := w.Means base (keys path) address.way

/-- One of the names followed by `path` may stand for the way. -/
def Named (names : Name → Prop) (path : List Key) (way : Way) : Prop :=
  ∃ name rest, names name ∧ name.pattern.Matches rest ∧ w.Means name.base (rest ++ keys path) way

/-- The call may write there, outside itself. -/
def Written (address : Address) : Prop :=
  ∃ base path, w.At base path address ∧ Within w.scene.summary.writes base path

/-- What the caller has made sure of. -/
structure Sound : Prop where
  layout : w.scene.claims.layout.check w.scene.program
  summary : w.scene.summary.check w.scene.function w.scene.program
  arity : w.frame.parameters.length = w.scene.function.parameters.length
  function : w.scene.function = w.scene.program.function w.frame.function
  ordered : Ordered w.before
  old {cell view} : w.before cell = some view → w.IsOld cell.root ∧ view.birth < w.memory.clock ∧
    (view.region.window.isEmpty = false → w.IsOld view.region.address.root) ∧
    w.scene.program.Points (w.frame :: w.callers) view.region (w.scene.program.targetOf view.kind)
  leased {var} : w.scene.summary.isTouched var → ∃ lease root rest,
    w.frame.parameters[var]? = some (some lease) ∧ lease ∈ w.memory.leases ∧
      Located w.before (w.ways var) lease.pointer ∧ w.ways var = .root root :: rest ∧ w.IsOld root ∧
      w.scene.program.Points (w.frame :: w.callers) lease.pointer.toRegion (w.scene.target (.var var)) ∧
      ∀ touch ∈ w.scene.summary.touches, touch.var = var → touch.writes → lease.pointer.writable
  quiet {touch} : touch ∈ w.scene.summary.touches →
    Quiet w.before (Hits (w.ways touch.var) touch.pattern .write) touch.writes
  apart {a b rest more} : a ∈ w.scene.summary.touches → b ∈ w.scene.summary.touches → a.var ≠ b.var →
    (a.writes || b.writes) → a.pattern.Matches rest → b.pattern.Matches more →
    ¬Comparable (w.ways a.var ++ rest) (w.ways b.var ++ more)
  doomed {index} : w.doomed index → index ∉ w.scene.summary.uses

/-- Outside itself, the call has done no more than its summary says. -/
structure Evolved (heap : Heap) (m : Memory) : Prop where
  stays {cell view} : w.before cell = some view → ¬w.Written cell → heap cell = some view
  same {cell} : cell.root.isStack → w.IsOld cell.root → ¬w.Written cell →
    m.viewAt cell = w.memory.viewAt cell
  shrunk {cell view} : heap cell = some view → view.birth < w.memory.clock →
    (∃ cell, w.before cell = some view) ∧ ∀ path way, Loan heap view path way → Loan w.before view path way
  clock : w.memory.clock ≤ m.clock
  leases {lease} : lease ∈ w.memory.leases →
    (∀ address, w.Written address ∨ ¬w.IsOld address.root → lease.pointer.displacedBy address = false) →
    lease ∈ m.leases

/-- The view in the cell is live and has no other loans, unless it will never be followed. -/
def Describes (heap : Heap) (cell : Address) (view : View) (loans : Name → Prop) : Prop :=
  (∃ loan, loans loan ∧ w.Doomed loan.base) ∨
    heap cell = some view ∧ ∀ path way, Loan heap view path way → w.Named loans path way

/-- Each cell of the slot is in a place that the call has written. -/
def Replaced (cell : Cell) : Prop :=
  ∀ path, cell.slot.pattern.Matches (keys path) →
    Within w.scene.summary.writes cell.base path ∧ ∃ address, w.At cell.base path address

/-- Each view in memory has the type of its cell. -/
def Typed (m : Memory) : Prop :=
  ∀ ⦃cell view⦄, m.viewAt cell = some view → w.scene.program.KindAt (w.frame :: w.callers) cell view.kind

/-- The machine has found the place by this way, and all ways above it are among the names. -/
structure Found (heap : Heap) (place : Place) (names : List Name) (way : Way) (pointer : Pointer) :
    Prop where
  written : ∃ rest, way = w.way place.var ++ rest ∧ place.name.pattern.Matches rest
  located : Located heap way pointer
  named {path other} : pointer.window.admits path → Above heap (way ++ keys path) other →
    w.Named (· ∈ names) path other

end World

/-- The heap is some of the views that the machine has not ended. -/
structure Tracks (heap : Heap) (m : Memory) : Prop where
  ordered : Ordered heap
  live {cell view} : heap cell = some view →
    m.viewAt cell = some view ∧ view ∈ m.views ∧ view.birth < m.clock
  started : 0 < m.clock
  /-- A view in a global has no loans, so nothing can end it. -/
  eternal {cell view} : cell.root.isStack = false → m.viewAt cell = some view →
    heap cell = some view ∧ ∀ path way, ¬Loan heap view path way

/-- The invariant: the checker's state is true of memory. -/
structure World.Holds (w : World) (state : Loans) (heap : Heap) (m : Memory) : Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  held {base path cell view slot} : w.At base path cell → w.Visible base path →
    m.viewAt cell = some view → slot ∈ w.scene.slots base → slot.Has path view.kind →
    w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ state.held
  replaced {cell} : cell ∈ state.replaced → w.Replaced cell

end Tenure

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

/-- What a thread has been promised by its spawner. -/
structure Scope where
  /-- The ways that other threads will not write, or with `true` not even read. -/
  shields : Bool → Way → Prop
  /-- What it may write outside its own stack. -/
  writes : Address → Prop

namespace Scope

variable (scope : Scope) (thread : ThreadId)

/-- No other thread will write by this way, nor read by it if `exclusive`. -/
def Shielded (exclusive : Bool) (way : Way) : Prop :=
  way.thread = thread ∨
    ∃ start strong, start <+: way ∧ (exclusive → strong = true) ∧ scope.shields strong start

/-- No other thread will change a view there. -/
def Sees (address : Address) : Prop :=
  (∃ index, address.root = .global index) ∨
    address.root.isStack ∧ scope.Shielded thread false address.way

/-- No other thread will end the view. -/
def Safe (heap : Heap) (view : View) : Prop :=
  ∀ path way, Loan heap view path way → scope.Shielded thread view.kind.exclusive way

end Scope

/-- The view is live, and has no loan by which anything could end it. -/
def Heap.Unlent (heap : Heap) (cell : Address) (view : View) : Prop :=
  heap cell = some view ∧ ∀ path way, ¬Loan heap view path way

/-- One call, as it began. -/
structure World where
  scene : Scene
  frame : Frame
  scope : Scope
  /-- The way to each parameter's place, as its callers wrote it. -/
  ways : Var → Way
  /-- The views that outlast the call's effects. -/
  before : Heap
  memory : Memory
  /-- The entry bases of which the caller knows nothing. -/
  doomed : Nat → Prop
  /-- The parameters that the calls beneath this one may still use. -/
  beneath : Lease → Prop

namespace World

variable (w : World)

def way (var : Var) : Way := if w.scene.isParameter var then w.ways var else (w.frame.local var).way

/-- It was there before the call. -/
abbrev IsOld (root : Root) : Prop := w.frame.outlivedBy root

/-- It starts outside the call. -/
def IsOldWay (way : Way) : Prop := ∃ root rest, way = .root root :: rest ∧ w.IsOld root

def Doomed : Base → Prop
  | .var _ => False
  | .entry index => w.doomed index
  | .ended => True

abbrev Shielded := w.scope.Shielded w.frame.thread
abbrev Sees := w.scope.Sees w.frame.thread
abbrev Safe := w.scope.Safe w.frame.thread

/-- Each view on the way is there, and no other thread will end it. -/
def Guarded (heap : Heap) (way : Way) : Prop :=
  ∀ view, .through view ∈ way → w.Safe heap view ∧ ∃ start cell birth writable,
    start ++ [.through view] <+: way ∧ Reach heap start cell birth writable ∧ heap cell = some view

def Owns (address : Address) : Prop := address.root.isStack ∧ address.root.thread = w.frame.thread

def Within (effects : List Name) (base : Base) (path : List Key) : Prop :=
  ∃ effect ∈ effects, effect.base = base ∧ ∃ start,
    effect.pattern.Matches (keys start) ∧ start <+: path

/-- The call may look at the view there. -/
def Visible (base : Base) (path : List Key) : Prop :=
  w.scene.isLocal base ∨
    Within (w.scene.summary.reads ++ w.scene.summary.writes) base (path ++ [.shell])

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
  | parameter {var pointer path way} :
    w.Finds (.var var) var [] pointer → pointer.window.admits path →
      Above w.before (w.ways var ++ keys path) way → Lends (.var var) path way
  | entry {index var rest view writable path way} :
    w.Finds (.entry index) var rest ⟨view.region, some view, writable⟩ →
      Loan w.before view path way → Lends (.entry index) path way

/-- The base followed by `rest` may stand for the way. -/
def Means (base : Base) (rest way : Way) : Prop :=
  ∃ path start more, w.Lends base path start ∧ rest = keys path ++ more ∧ way = start ++ more

def At (base : Base) (path : List Key) (address : Address) : Prop :=
  w.Means base (keys path) address.way

/-- One of the names followed by `path` may stand for the way. -/
def Named (names : Name → Prop) (path : List Key) (way : Way) : Prop :=
  ∃ name rest, names name ∧ name.pattern.Matches rest ∧ w.Means name.base (rest ++ keys path) way

/-- The call may write there, outside itself. -/
def Written (address : Address) : Prop :=
  ∃ base path, w.At base path address ∧ Within w.scene.summary.writes base path

def MayWrite (address : Address) : Prop := w.Written address ∨ ¬w.IsOld address.root

/-- A parameter that this call or one beneath it may use. -/
def Kept (lease : Lease) : Prop :=
  w.beneath lease ∨ ∃ var,
    w.scene.summary.isTouched var ∧ w.frame.parameters[var]? = some (some lease)

/-- What the caller has made sure of about the arguments. -/
structure Entered : Prop where
  layout : w.scene.claims.layout.check w.scene.program
  summary : w.scene.summary.check w.scene.function w.scene.program
  arity : w.frame.parameters.length = w.scene.function.parameters.length
  locals : w.frame.locals = w.scene.function.locals
  ordered : Ordered w.before
  old {cell view} : w.before cell = some view → w.IsOld cell.root ∧ view.birth < w.memory.clock ∧
    (∀ path way, Loan w.before view path way → w.IsOldWay way) ∧
    w.scene.program.Points view.region (w.scene.program.targetOf view.kind)
  leased {var} : w.scene.summary.isTouched var → ∃ lease root rest, w.frame.parameters[var]? =
    some (some lease) ∧ lease ∈ w.memory.leases ∧ Located w.before (w.ways var) lease.pointer ∧
    w.ways var = .root root :: rest ∧ (w.IsOld root ∧ w.Owns { root }) ∧
    w.scene.program.Points lease.pointer.toRegion (w.scene.target (.var var)) ∧
    ∀ touch ∈ w.scene.summary.touches, touch.var = var → touch.writes → lease.pointer.writable
  quiet {touch} : touch ∈ w.scene.summary.touches →
    Quiet w.before (Hits (w.ways touch.var) touch.pattern .write) touch.writes
  apart {a b rest more} : a ∈ w.scene.summary.touches → b ∈ w.scene.summary.touches →
    a.var ≠ b.var → (a.writes || b.writes) → a.pattern.Matches rest → b.pattern.Matches more →
    ¬Comparable (w.ways a.var ++ rest) (w.ways b.var ++ more)
  doomed {index} : w.doomed index → w.scene.summary.vouches (.entry index) = false

/-- What the caller has made sure of about the places that the arguments lead to. -/
structure Sound : Prop extends w.Entered where
  static {index path way} : index ∈ w.scene.summary.shares → ¬w.Lends (.entry index) path way
  shielded {base path way exclusive} : w.Lends base path way → ¬w.Doomed base →
    (exclusive = true → w.scene.lendsExclusively base) → w.Shielded exclusive way
  guarded {var} : w.scene.summary.isTouched var → w.Guarded w.before (w.ways var)
  marks {cell view} : w.Owns cell → w.IsOld cell.root → w.memory.viewAt cell = some view →
    view.kind.marks → w.before cell = some view ∧ w.Safe w.before view
  written {address} : w.Written address → w.Owns address ∨ w.scope.writes address
  /-- A thread changes no view that it has borrowed. -/
  viewless {address kind} : w.scope.writes address → ¬w.scene.program.KindAt address kind
  beneath {lease} : w.beneath lease → lease ∈ w.memory.leases ∧
    (∀ address, lease.pointer.covers address → w.Sees address) ∧
    ∀ address, w.MayWrite address → lease.endsBy address = false

instance {w : World} : CoeOut w.Sound w.Entered := ⟨Sound.toEntered⟩

/-- Outside itself, the call has done no more than its summary says. -/
structure Evolved (heap : Heap) (m : Memory) : Prop where
  stays {cell view} : w.before cell = some view → w.Sees cell → w.Safe w.before view →
    ¬w.Written cell → heap cell = some view
  same {cell} : cell.root.isStack → w.Sees cell → w.IsOld cell.root → ¬w.Written cell →
    m.viewAt cell = w.memory.viewAt cell
  shrunk {cell view} :
    heap cell = some view → view.birth < w.memory.clock → (∃ cell, w.before cell = some view) ∧
      ∀ path way, Loan heap view path way → Loan w.before view path way
  clock : w.memory.clock ≤ m.clock
  leases {lease} : w.Kept lease → lease ∈ m.leases

/-- The view in the cell is live and has no other loans, unless it will never be followed. -/
def Describes (heap : Heap) (cell : Address) (view : View) (loans : Name → Prop) : Prop :=
  (∃ loan, loans loan ∧ w.Doomed loan.base) ∨
    heap cell = some view ∧ ∀ path way, Loan heap view path way → w.Named loans path way

/-- The view was in the cell when the call began, and has not ended since. -/
def Original (heap : Heap) (cell : Address) (view : View) : Prop :=
  w.memory.viewAt cell = some view ∧
    (w.before cell = some view → w.Safe w.before view → heap cell = some view)

/-- What the caller knew of the cell is still true: the view is the old one, or has no loans. -/
def Undisturbed (heap : Heap) (cell : Address) (view : View) : Prop :=
  w.Original heap cell view ∨ heap.Unlent cell view

/-- Each cell of the slot is in a place that the call has written. -/
def Replaced (cell : Cell) : Prop :=
  ∀ path, cell.slot.pattern.Matches (keys path) →
    Within w.scene.summary.writes cell.base path ∧ ∃ address, w.At cell.base path address

/-- Each view in memory has the type of its cell. -/
def Typed (m : Memory) : Prop :=
  ∀ ⦃cell view⦄, m.viewAt cell = some view → w.scene.program.KindAt cell view.kind

/-- The machine has found the place by this way, and all ways above it are among the names. -/
structure Found (heap : Heap) (place : Place) (names : List Name) (way : Way) (pointer : Pointer) :
    Prop where
  written : ∃ rest, way = w.way place.var ++ rest ∧ place.name.pattern.Matches rest
  located : Located heap way pointer
  named {path other} : pointer.window.admits path → Above heap (way ++ keys path) other →
    w.Named (· ∈ names) path other
  guarded : w.Guarded heap way

end World

/-- The heap is some of the views that the machine has not ended. -/
structure Tracks (heap : Heap) (m : Memory) : Prop where
  ordered : Ordered heap
  live {cell view} : heap cell = some view →
    m.viewAt cell = some view ∧ view ∈ m.views ∧ view.birth < m.clock
  started : 0 < m.clock
  unwatched {mark : View} {path address birth strict} :
    (heap.watch mark).sees path address birth strict → mark.birth < m.clock
  rooted {cell mark path} {address : Address} :
    heap cell = some mark → Watched heap mark path address.way → (m.root address.root).isSome
  /-- A view in a global or a vault has no loans, so nothing can end it. -/
  eternal {cell view} : cell.root.isStack = false → m.viewAt cell = some view →
    heap cell = some view ∧ view.kind.marks = false ∧ ∀ path way, ¬Loan heap view path way

/-- The invariant: the checker's state is true of memory. -/
structure World.Holds (w : World) (state : Loans) (heap : Heap) (m : Memory) : Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  held {base path cell view slot} : w.At base path cell → w.Visible base path →
    m.viewAt cell = some view → slot ∈ w.scene.slots base → slot.Has path view.kind →
    w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ state.held
  replaced {cell} : cell ∈ state.replaced → w.Replaced cell
  unassigned {base path cell view slot} : w.At base path cell →
    Within w.scene.summary.writes base path → m.viewAt cell = some view →
    slot ∈ w.scene.slots base → slot.Has path view.kind → ⟨base, slot⟩ ∉ state.assigned →
    w.Undisturbed heap cell view

/-- The thread has used the way, with a read if `exclusive`, and no mark that minds that is left. -/
def Heap.Disturbed (heap : Heap) (thread : ThreadId) (exclusive : Bool) (way : Way) : Prop :=
  way.thread = thread ∧ ∀ start cell mark, start <+: way → heap cell = some mark →
    (exclusive → mark.kind.exclusive) → ¬heap.Watches mark start

/-- The thread has written the address. -/
def Heap.Overwritten (heap : Heap) (thread : ThreadId) (address : Address) : Prop :=
  address.root.thread <:+ thread ∧ ∃ old way birth, Reach old way address birth true ∧
    ∀ path, heap.Disturbed thread false (way ++ keys path)

/-- All that another thread can notice of some steps of this one, which writes only `writes`. -/
structure Acts (thread : ThreadId) (writes : Address → Prop) (heap : Heap) (m : Memory)
    (heap' : Heap) (m' : Memory) : Prop where
  watch : heap'.watch = heap.watch
  clock : m.clock ≤ m'.clock
  shrunk {cell view} : heap' cell = some view → view.birth < m.clock →
    (∃ cell, heap cell = some view) ∧ ∀ path way, Loan heap' view path way → Loan heap view path way
  same {cell} : cell.root.isStack → m'.viewAt cell = m.viewAt cell ∨
    cell.root.thread = thread ∧ heap'.Overwritten thread cell
  stays {cell view} : heap cell = some view → cell.root.isStack → heap' cell = some view ∨
    cell.root.thread = thread ∧ heap'.Overwritten thread cell ∨
    ∃ path way, Loan heap view path way ∧ heap'.Disturbed thread view.kind.exclusive way
  globals {cell view index} :
    cell.root = .global index → heap cell = some view → heap' cell = some view
  leases {lease} : lease ∈ m.leases → lease ∈ m'.leases ∨
    ∃ address, lease.endsBy address ∧ writes address ∧ heap'.Overwritten thread address

end Tenure

import Tenure.Kernel.Syntax

/-!
# Memory

Memory keeps the list of the views that have not ended, and ends them by the language's rule. So a
view ends before its target moves, is freed or is reallocated, and an exclusive view has its target
to itself.
-/

namespace Tenure

/-- The ways to go wrong. -/
inductive Fault
  /-- Using a view that has ended, or a parameter whose place has gone. -/
  | endedView
  /-- Reaching for the payload of a variant that an enum does not hold. -/
  | wrongVariant
  /-- Using what was never assigned, or has been moved or freed. -/
  | absent
  /-- Freeing or destroying what is already gone. -/
  | doubleFree
  /-- Overwriting or forgetting a value that has a duty. -/
  | leak
  /-- Freeing a value without running a destructor in it. -/
  | skippedDestructor
  /-- Copying a value that has a duty, or an exclusive view. -/
  | copiedOwner
  /-- An index out of range, or another failure, with no edge to take. -/
  | unchecked
  /-- Taking one sort of value for another, or reaching for a part that is not there. -/
  | confusion
  /-- Writing through a shared view or a lent parameter. -/
  | readOnly
  /-- Going to a block that does not exist. -/
  | wildJump
  deriving DecidableEq, Repr

def require (condition : Bool) (fault : Fault) : Except Fault Unit :=
  if condition then .ok () else .error fault

namespace Value

def part : Value → Key → Option Value
  | node _ parts, .part index => parts[index]?
  | variant _ tag payload, .part index => if index = tag then payload else none
  | _, _ => none

def get (value : Value) : List Key → Option Value
  | [] => value
  | key :: path => (value.part key).bind (·.get path)

def modify (change : Value → Value) : Value → List Key → Value
  | value, [] => change value
  | node duty parts, .part index :: path => node duty (parts.modify index (modify change · path))
  | variant duty tag payload, .part index :: path =>
    variant duty tag (if index = tag then modify change payload path else payload)
  | value, _ => value
termination_by structural _ path => path

/-- The test holds of the value and of each part of it. -/
def all (test : Value → Bool) : Value → Bool
  | node duty parts => test (node duty parts) && parts.attach.all fun ⟨part, _⟩ => part.all test
  | variant duty tag payload => test (variant duty tag payload) && payload.all test
  | value => test value

def isHole : Value → Bool
  | hole => true
  | _ => false

def asView : Value → Option View
  | view found => found
  | _ => none

def duty : Value → Duty
  | node duty _ | variant duty .. => duty
  | _ => .nothing

def whole (value : Value) : Bool := value.all (!·.isHole)

/-- No duty in it is heavier than `limit`. -/
def within (value : Value) (limit : Duty) : Bool := value.all (·.duty ≤ limit)

def copyable (value : Value) : Bool :=
  value.within .nothing && value.all (·.asView.all (!·.kind.exclusive))

end Value

def Address.extend (address : Address) (path : List Key) : Address :=
  ⟨address.root, address.path ++ path⟩

def Window.admits : Window → List Key → Bool
  | range low high, .part index :: _ => low ≤ index && index < high
  | range .., _ => false
  | _, _ => true

def Window.isEmpty : Window → Bool
  | range low high => high ≤ low
  | _ => false

namespace Region

def covers (region : Region) (address : Address) : Bool :=
  region.address.root = address.root && region.address.path.isPrefixOf address.path &&
    region.window.admits (address.path.drop region.address.path.length)

/-- Both cover some address. -/
def overlaps (a b : Region) : Bool :=
  a.covers b.address && !b.window.isEmpty || b.covers a.address && !a.window.isEmpty ||
    a.address = b.address && match a.window, b.window with
      | .range low high, .range low' high' => max low low' < min high high'
      | _, _ => false

/-- A new value at `address` leaves nothing of the region. -/
def displacedBy (region : Region) (address : Address) : Bool :=
  region.overlaps { address } && !region.covers address

end Region

/-- A place that has been found. -/
structure Pointer extends Region where
  /-- The last view on the way to it. -/
  via : Option View := none
  writable : Bool := true
  deriving DecidableEq

/-- A local is older than any view. -/
def Pointer.birth (pointer : Pointer) : Nat := (pointer.via.map (·.birth)).getD 0

/-- The place that a parameter stands for, since some time. -/
structure Lease where
  birth : Nat
  pointer : Pointer
  deriving DecidableEq

structure Memory where
  stack : Array Value := #[]
  globals : Array (Option Value) := #[]
  /-- The views that have not ended. -/
  views : List View := []
  /-- The parameters whose places have not gone. -/
  leases : List Lease := []
  clock : Nat := 1

namespace Memory

variable (m : Memory)

def root : Root → Option Value
  | .stack index => m.stack[index]?
  | .global index => m.globals[index]?.join

def get (address : Address) : Option Value := (m.root address.root).bind (·.get address.path)

def find (address : Address) : Except Fault Value :=
  match m.get address with
  | some value => .ok value
  | none => .error .confusion

/-- What is at the address, which may have holes in it but may not be one. -/
def present (address : Address) (fault := Fault.absent) : Except Fault Value := do
  let value ← m.find address
  require (!value.isHole) fault
  return value

/-- Globals never change. -/
def modify (address : Address) (change : Value → Value) : Memory :=
  match address.root with
  | .stack index => { m with stack := m.stack.modify index (·.modify change address.path) }
  | .global _ => m

def set (address : Address) (value : Value) : Memory := m.modify address fun _ => value

def holds (pointer : Pointer) : Bool := pointer.via.all (· ∈ m.views)

/-- The language's rule. A read ends the exclusive views of the place, but for the one that it came
by and those that this was made from, which are older. A write ends the shared views too. -/
def access (pointer : Pointer) (writes : Bool) : Memory :=
  let ends (view : View) :=
    view.region.overlaps pointer.toRegion &&
      if view.kind.exclusive then pointer.birth < view.birth else writes
  { m with views := m.views.filter (!ends ·) }

/-- A write that replaces a value, and so all the storage that it owns. -/
def overwrite (pointer : Pointer) : Memory :=
  let m := m.access pointer true
  { m with
    views := m.views.filter (!·.region.displacedBy pointer.address)
    leases := m.leases.filter (!·.pointer.displacedBy pointer.address) }

/-- Puts a new view of the region at the address. -/
def grant (to : Address) (region : Region) (kind : Kind) : Memory :=
  let view : View := ⟨m.clock, region, kind⟩
  { m with views := view :: m.views, clock := m.clock + 1 }.set to (.view view)

end Memory

end Tenure

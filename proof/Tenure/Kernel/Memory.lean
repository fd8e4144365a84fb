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
  /-- Using a share whose count has reached zero. -/
  | freed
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
  | handle _ _ payload, .part 0 => payload
  | _, _ => none

def get (value : Value) : List Key → Option Value
  | [] => value
  | key :: path => (value.part key).bind (·.get path)

def modify (change : Value → Value) : Value → List Key → Value
  | value, [] => change value
  | node duty parts, .part index :: path => node duty (parts.modify index (modify change · path))
  | variant duty tag payload, .part index :: path =>
    variant duty tag (if index = tag then modify change payload path else payload)
  | handle share tie payload, .part 0 :: path => handle share tie (modify change payload path)
  | value, _ => value
termination_by structural _ path => path

/-- The test holds of the value and of each part of it. -/
def all (test : Value → Bool) : Value → Bool
  | node duty parts => test (node duty parts) && parts.attach.all fun ⟨part, _⟩ => part.all test
  | variant duty tag payload => test (variant duty tag payload) && payload.all test
  | handle share tie payload => test (handle share tie payload) && payload.all test
  | value => test value

def isHole : Value → Bool
  | hole => true
  | _ => false

def asView : Value → Option View
  | view found => found
  | _ => none

def duty : Value → Duty
  | node duty _ | variant duty .. => duty
  | handle .. => .account
  | view found => if found.kind.marks then .account else .nothing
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

/-- A new value at the address leaves the lease dangling, though its view lives on. -/
def Lease.endsBy (lease : Lease) (address : Address) : Bool :=
  lease.pointer.displacedBy address && lease.pointer.via.all (!·.region.displacedBy address)

/-- A counted value. Its memory is freed when both counts are zero. -/
structure Share where
  isVault : Bool
  sharing : Sharing
  type : TypeId
  /-- Strong handles, or the vault's own. -/
  owners : Nat
  /-- Weak handles, or readers. -/
  others : Nat := 0
  /-- A hole once the last owner has taken it, and while a vault is empty. -/
  payload : Value

def ThreadId.number (thread : ThreadId) : Nat := thread.headD 0

structure Memory where
  /-- By the number of the thread. -/
  stacks : Array (Array (Root × Value)) := #[]
  globals : Array (Option Value) := #[]
  shares : Array Share := #[]
  /-- The views that have not ended. -/
  views : List View := []
  /-- The parameters whose places have not gone. -/
  leases : List Lease := []
  clock : Nat := 1

namespace Memory

variable (m : Memory)

def stack (thread : ThreadId) : Array (Root × Value) := m.stacks.getD thread.number #[]

def root (root : Root) : Option Value :=
  match root with
  | .stack thread index _ => ((m.stack thread)[index]?.filter (·.1 = root)).map (·.2)
  | .global index => m.globals[index]?.join
  | .vault index type =>
    (m.shares[index]?.filter fun share => share.isVault && share.type = type).map (·.payload)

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

/-- Only a stack changes in place. -/
def modify (address : Address) (change : Value → Value) : Memory :=
  match address.root with
  | .stack thread index _ =>
    { m with stacks := m.stacks.modify thread.number (·.modify index fun (root, value) =>
      (root, if root = address.root then value.modify change address.path else value)) }
  | _ => m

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
    leases := m.leases.filter (!·.endsBy pointer.address) }

/-- A share that still has an owner, or with `others` any handle. -/
def share (index : Nat) (others := false) : Except Fault Share := do
  let some share := m.shares[index]? | throw .confusion
  require (0 < share.owners || others && 0 < share.others) .freed
  return share

def recount (index : Nat) (change : Share → Share) : Memory :=
  { m with shares := m.shares.modify index change }

/-- Puts a new view of the region at the address. -/
def grant (to : Address) (region : Region) (kind : Kind) : Memory :=
  let view : View := ⟨m.clock, region, kind⟩
  { m with views := view :: m.views, clock := m.clock + 1 }.set to (.view view)

end Memory

end Tenure

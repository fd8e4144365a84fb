import Tenure.Machine.Syntax

/-!
# Memory

A value is a tree that contains all that it owns, so an address is a local and a path. Moving,
freeing or reallocating storage *ends* every view of it, wherever that view is kept.
-/

namespace Tenure

/-- A local of the call of `function` at the given depth of the stack. -/
structure Root where
  depth : Nat
  function : Nat
  var : Nat
  deriving DecidableEq

structure Address where
  root : Root
  path : Path
  deriving DecidableEq

def Address.extend (a : Address) (path : Path) : Address := ⟨a.root, a.path ++ path⟩

/-- `b` is `a` or a part of it. -/
def Address.covers (a b : Address) : Bool := a.root = b.root ∧ a.path <+: b.path

/-- `b` is a proper part of `a`. -/
def Address.encloses (a b : Address) : Bool := a.covers b ∧ a.path ≠ b.path

def Address.overlaps (a b : Address) : Bool := a.covers b || b.covers a

structure Pointer where
  address : Address
  exclusive : Bool

inductive Value
  /-- Never assigned, moved away or freed. -/
  | hole
  /-- Without a pointer once it has ended. -/
  | view (pointer : Option Pointer)
  /-- Has the part `part i` for each `i` in `keys`. An enum's one key is its variant. -/
  | node (duty : Duty) (keys : List Nat) (part : Nat → Value)

namespace Value

def get : Value → Path → Option Value
  | value, [] => some value
  | node _ keys part, i :: path => if i ∈ keys then (part i).get path else none
  | _, _ :: _ => none

def set : Value → Path → Value → Value
  | _, [], new => new
  | node duty keys part, i :: path, new =>
    node duty keys fun j => if j = i then (part i).set path new else part j
  | value, _ :: _, _ => value

def isHole : Value → Bool
  | hole => true
  | _ => false

/-- It has no hole in it. -/
def whole : Value → Bool
  | hole => false
  | view _ => true
  | node _ keys part => keys.all fun i => (part i).whole

/-- No duty in it is heavier than `limit`. -/
def within (limit : Duty) : Value → Bool
  | node duty keys part => duty ≤ limit && keys.all fun i => (part i).within limit
  | _ => true

def endViews (ends : Pointer → Bool) : Value → Value
  | hole => hole
  | view pointer => view (pointer.filter fun p => !ends p)
  | node duty keys part => node duty keys fun i => (part i).endViews ends

end Value

/-- The ways to go wrong. -/
inductive Fault
  /-- Following a view whose target has moved, been freed or been reallocated. -/
  | endedView
  /-- Using what was never assigned, or has been moved or freed. -/
  | absent
  /-- Freeing or destroying what is already gone. -/
  | doubleFree
  /-- Overwriting or forgetting a value that has a duty. -/
  | leak
  /-- Freeing a value without running a destructor in it. -/
  | skippedDestructor
  /-- Copying a value that has a duty. -/
  | copiedOwner
  /-- Reaching for a variant, element or field that is not there. -/
  | noSuchPart
  /-- Taking data for a view, or a view for data. -/
  | confusion
  /-- Writing through a shared view. -/
  | readOnly
  /-- Going to an instruction that does not exist. -/
  | wildJump
  deriving DecidableEq

def require (condition : Bool) (fault : Fault) : Except Fault Unit :=
  if condition then .ok () else .error fault

def Memory := Root → Value

/-- The views that end when the owner of `a` assigns, moves or frees it. -/
def touching (a : Address) (p : Pointer) : Bool := a.overlaps p.address

/-- The views that end when `a` is changed through a view: `a` stays, its parts do not. -/
def inside (a : Address) (p : Pointer) : Bool := a.encloses p.address

/-- The views that end when the owner tests `a`: those that could change the answer. -/
def controlling (a : Address) (p : Pointer) : Bool := p.exclusive && p.address.encloses a

namespace Memory

def empty : Memory := fun _ => .hole

def get (m : Memory) (a : Address) : Option Value := (m a.root).get a.path

def set (m : Memory) (a : Address) (value : Value) : Memory :=
  fun root => if root = a.root then (m root).set a.path value else m root

def endViews (m : Memory) (ends : Pointer → Bool) : Memory := fun root => (m root).endViews ends

def holds (m : Memory) (a : Address) : Bool := (m.get a).any fun value => !value.isHole

/-- A write by the owner. -/
def put (m : Memory) (a : Address) (value : Value) : Memory :=
  (m.set a value).endViews (touching a)

/-- A write through a view. -/
def replace (m : Memory) (a : Address) (value : Value) : Memory :=
  (m.set a value).endViews (inside a)

def find (m : Memory) (a : Address) : Except Fault Value :=
  match m.get a with
  | some value => .ok value
  | none => .error .noSuchPart

def read (m : Memory) (a : Address) (fault := Fault.absent) : Except Fault Value := do
  let value ← m.find a
  require value.whole fault
  return value

def take (m : Memory) (a : Address) (fault := Fault.absent) : Except Fault (Value × Memory) := do
  let value ← m.read a fault
  return (value.endViews (touching a), m.put a .hole)

def store (m : Memory) (a : Address) (value : Value) : Except Fault Memory := do
  let old ← m.find a
  require (old.within .nothing) .leak
  return m.put a value

/-- The pointer in the view at `a`, and the value that it points to. -/
def follow (m : Memory) (a : Address) : Except Fault (Pointer × Value) := do
  match ← m.read a with
  | .view (some pointer) => return (pointer, ← m.read pointer.address)
  | .view none => throw .endedView
  | _ => throw .confusion

end Memory

end Tenure

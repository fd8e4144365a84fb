import Tenure.Check.Facts

/-!
# The check of types, presence and duties

It is given what is supposedly known before each instruction, and checks that each instruction is
allowed there and bears out what is claimed for its successors.
-/

namespace Tenure

/-- The facts of some locals. `Context.facts` says what holds of the others. -/
abbrev Presence := List (Nat × Facts)

def Presence.set (state : Presence) (var : Nat) (facts : Facts) : Presence :=
  (var, facts) :: state.filter (·.1 ≠ var)

/-- The function being checked. -/
structure Context where
  program : Program
  function : Nat

/-- How deep in a type the check looks for the parts that have been moved out of it. -/
def maxPartDepth := 64

namespace Context

variable (c : Context)

def localCount : Nat := (c.program.function c.function).locals.size

def localType (var : Nat) : TypeId := c.program.localType c.function var

/-- Most locals are not in use at a given point, and so need not be listed. -/
def unlisted (var : Nat) : Facts :=
  if (c.program.type (c.localType var)).burden = .nothing then .unknown else .gone

def facts (state : Presence) (var : Nat) : Facts := (state.lookup var).getD (c.unlisted var)

def implies (state other : Presence) : Bool :=
  (other.all fun (var, facts) => (c.facts state var).implies facts) &&
    state.all fun (var, facts) => (other.lookup var).isSome || facts.implies (c.unlisted var)

/-- The type of a place that surely exists. -/
def find (state : Presence) (place : Place) : Option TypeId := do
  guard (place.var < c.localCount)
  (c.facts state place.var).reach c.program (c.localType place.var) [] place.path

/-- The type of a place that surely holds something. -/
def inspect (state : Presence) (place : Place) : Option TypeId := do
  guard ((c.facts state place.var).noHole (· == place.path))
  c.find state place

/-- The type of a place that is surely whole. -/
def read (state : Presence) (place : Place) : Option TypeId := do
  guard ((c.facts state place.var).noHole place.path.isPrefixOf)
  c.find state place

def settled (state : Presence) (t : TypeId) (place : Place) : Bool :=
  (c.facts state place.var).settled c.program maxPartDepth t place.path

def put (state : Presence) (place : Place) (new : Facts) : Presence :=
  state.set place.var ((c.facts state place.var).put place.path new)

def store (state : Presence) (place : Place) (t : TypeId) (new : Facts) : Option Presence := do
  guard (c.find state place = some t ∧ c.settled state t place)
  return c.put state place new

/-- Stores a view, if `fits` allows the target that the place's type has. -/
def storeView (state : Presence) (place : Place) (exclusive : Bool) (fits : Target → Bool) :
    Option Presence := do
  let t ← c.find state place
  let (target, declared) ← (c.program.shape t).asView
  guard (declared = exclusive ∧ fits target)
  c.store state place t .whole

def follow (state : Presence) (place : Place) : Option (Target × Bool) := do
  (c.program.shape (← c.read state place)).asView

/-- The type that a view of one value points to. `writes` asks for an exclusive view. -/
def followOne (state : Presence) (place : Place) (writes : Bool) : Option TypeId := do
  let (.one t, exclusive) ← c.follow state place | none
  guard (writes → exclusive)
  return t

def followList (state : Presence) (place : Place) : Option TypeId := do
  let .list element := c.program.shape (← c.followOne state place true) | none
  return element

/-- Whether the part at `path` of what `source` allows surely exists, and `target` allows it. -/
def projects (source : Target) (path : Path) (target : Target) : Bool :=
  match source with
  | .one t => (Facts.whole.reach c.program t [] path).any (c.program.accepts target)
  | .many _ => path = [] ∧ target = source

/-- Whether `target` allows the variant, or any element, of what `source` allows. -/
def selects (source : Target) (variant : Option Nat) (target : Target) : Bool :=
  match source, variant with
  | .one t, some key => ((c.program.shape t).part key).any (c.program.accepts target)
  | .one _, none => false
  | .many element, _ => c.program.accepts target element

/-- What is known after the operation succeeds, and after it fails if it can. Nothing if it is not
allowed. -/
def transfer (state : Presence) : Op → Option (Presence × Option Presence)
  | .make to duty parts => do
    let t ← c.find state to
    guard (duty = (c.program.type t).duty ∧ (c.program.shape t).admits parts)
    return (← c.store state to t (.shell parts), none)
  | .wrap to duty variant source => do
    let part ← c.read state source
    let t ← c.find state to
    guard (duty = (c.program.type t).duty ∧ (c.program.shape t).admits [variant] ∧
      (c.program.shape t).part variant = part)
    return (← c.store (c.put state source .gone) to t .whole, none)
  | .move to source => do
    let t ← c.read state source
    return (← c.store (c.put state source .gone) to t .whole, none)
  | .drop place => do
    guard ((c.program.type (← c.read state place)).burden ≤ .free)
    return (c.put state place .gone, none)
  | .release place => do
    let shape := c.program.shape (← c.inspect state place)
    guard (Facts.eachPart shape fun t i => c.settled state t ⟨place.var, place.path ++ [i]⟩)
    return (c.put state place .gone, none)
  | .vacate place => do
    guard ((c.program.shape (← c.inspect state place)).asView = none)
    return (c.put state place .gone, state)
  | .clear place => do
    return (← c.store state place (← c.find state place) .gone, none)
  | .inspect place => do
    let _ ← c.inspect state place
    return (state, none)
  | .test ⟨var, path⟩ =>
    let facts := c.facts state var
    let rivals := facts.rivals c.program (c.localType var) path
    return (state.set var (facts.found path rivals), state.set var (facts.missed path))
  | .borrow to source exclusive => do
    let t ← c.read state source
    let lent := state.set source.var ((c.facts state source.var).lend source.path)
    let state := if exclusive then lent else state
    return (← c.storeView state to exclusive (c.program.accepts · t), none)
  | .project to view path exclusive => do
    let (source, wasExclusive) ← c.follow state view
    guard (exclusive → wasExclusive)
    return (← c.storeView state to exclusive (c.projects source path), none)
  | .select to view variant => do
    let (source, exclusive) ← c.follow state view
    return (← c.storeView state to exclusive (c.selects source variant), state)
  | .load to view => do
    let t ← c.followOne state view false
    guard ((c.program.type t).burden = .nothing)
    return (← c.store state to t .whole, none)
  | .swap left right => do
    guard ((← c.followOne state left true) = (← c.followOne state right true))
    return (state, none)
  | .push view source => do
    let t ← c.read state source
    let state := c.put state source .gone
    guard (c.followList state view = some t)
    return (state, none)
  | .pop to view => do
    return (← c.store state to (← c.followList state view) .whole, state)
  | .choose => return (state, state)

/-- No duty is left in any local. -/
def mayLeave (state : Presence) : Bool :=
  state.all fun (var, _) => c.settled state (c.localType var) ⟨var, []⟩

/-- The successors of an instruction, with what is known at each. Nothing if it is not allowed. -/
def successors (state : Presence) : Instruction → Option (List (Nat × Presence))
  | .op op next failed => do
    let (success, failure) ← c.transfer state op
    return (next, success) :: (failure.map (failed, ·)).toList
  | .call to callee argument next panicked => do
    guard (callee ≠ 0 ∧ 1 < (c.program.function callee).locals.size)
    guard (c.read state argument = c.program.localType callee 1)
    let state := c.put state argument .gone
    return [(next, ← c.store state to (c.program.localType callee 0) .whole), (panicked, state)]
  | .ret => do
    guard (c.read state resultPlace = c.localType 0 ∧ c.mayLeave (c.put state resultPlace .gone))
    return []
  | .unwind => do
    guard (c.mayLeave state)
    return []
  | .halt => return []

def initial : Presence := if c.function = 0 then [] else [(1, .whole)]

/-- What is claimed to be known before each instruction; nothing for one that is never reached. -/
abbrev Claims := Array (Option Presence)

def bearsOut (claims : Claims) (index : Nat) (state : Presence) : Bool :=
  (claims.getD index none).any (c.implies state)

def checkInstruction (claims : Claims) (index : Nat) : Bool :=
  (claims.getD index none).all fun state =>
    ((c.program.function c.function).code[index]?.bind (c.successors state)).any fun successors =>
      successors.all fun (next, state) => c.bearsOut claims next state

def check (claims : Claims) : Bool :=
  c.bearsOut claims 0 c.initial && (List.range claims.size).all (c.checkInstruction claims)

end Context

/-- Checks a program against the claims that `claims` makes for each function. -/
def checkOwnership (program : Program) (claims : Context → Context.Claims) : Bool :=
  program.burdensHold && 0 < program.functions.size &&
    (program.type (program.localType 0 0)).burden = .nothing &&
    (List.range program.functions.size).all fun function =>
      Context.check ⟨program, function⟩ (claims ⟨program, function⟩)

end Tenure

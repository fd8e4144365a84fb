import Tenure.Check.Ownership.Presence

/-! # What can be said of a place before it is found -/

namespace Tenure

/-- The part that the step always goes to. -/
def Step.key? : Step → Option Key
  | .field part | .item part | .payload part => some (.part part)
  | _ => none

def Step.staysOwned (step : Step) : Bool := step.key?.isSome || step matches .witness _

def Step.mayFail : Step → Bool
  | .index _ | .range .. | .downcast _ => true
  | _ => false

def Place.mayFail (place : Place) : Bool := place.steps.any (·.mayFail)

def Mode.owns : Mode → Bool
  | .result | .sink => true
  | .lent | .inout => false

namespace Ownership

/-- The function that is being checked. -/
structure Context where
  program : Program
  weights : Weights
  function : Function

/-- A place that surely exists, if its steps succeed. -/
inductive Spot
  /-- A part of an owned variable, which may be a hole or have some. -/
  | owned (path : Path) (type : TypeId)
  /-- Any other place is whole. A writable one may be given any whole value. -/
  | whole (target : Target) (writable : Bool)

/-- Forgets what a write through a view of the place might falsify. -/
def Presence.lend (state : Presence) (place : Place) : Presence :=
  let facts := state.facts place.var
  if facts.gaps.isEmpty then state
  else state.set place.var (facts.lend ((place.steps.takeWhile (·.staysOwned)).filterMap (·.key?)))

/-- Before a write. Nothing need be forgotten if it is known just which part is written. -/
def Presence.prepare (state : Presence) (place : Place) : Presence :=
  if place.steps.all (·.staysOwned) then state else state.lend place

namespace Context

variable (c : Context) (state : Presence)

/-- The type of a local that is no parameter. -/
def localType (var : Var) : Option TypeId :=
  if c.function.parameters.length ≤ var then c.function.locals[var]? else none

def ownedType (var : Var) : Option TypeId :=
  match c.function.parameters[var]? with
  | none => c.function.locals[var]?
  | some ⟨mode, .one t⟩ => if mode.owns then t else none
  | some _ => none

/-- The type of a local that is surely whole. -/
def filled (var : Var) : Option TypeId :=
  if (state.facts var).isWhole [] then c.localType var else none

/-- The type of a local that is surely a hole. -/
def vacant (var : Var) : Option TypeId :=
  if (state.facts var).isEmpty [] then c.localType var else none

def isNumber (var : Var) : Bool := (c.filled state var).any (c.program.shape · = .scalar)

def isView (var : Var) : Bool := (c.filled state var).any (c.program.shape · matches .view ..)

/-- The type of the part that a field, item or payload step goes to. -/
def stepType (t : TypeId) (step : Step) : Option TypeId :=
  match step, c.program.shape t with
  | .field index, .record types | .payload index, .sum types => types[index]?
  | .item index, .array element length => if index < length then element else none
  | _, _ => none

/-- A step from a whole place. -/
def follow (target : Target) (writable : Bool) (step : Step) : Option Spot :=
  match step, target with
  | .content, .one t =>
    if c.program.shape t matches .sum _ then some (.whole (.member t) writable) else none
  | .frozen, .one t =>
    match c.program.shape t with
    | .handle .strong content | .handle .peek content => some (.whole (.one content) false)
    | _ => none
  | .elements, .one t =>
    match c.program.shape t with
    | .list element | .array element _ => some (.whole (.slice element) writable)
    | _ => none
  | .index index, .slice element =>
    if c.isNumber state index then some (.whole (.one element) writable) else none
  | .range low high, .slice _ =>
    if c.isNumber state low && c.isNumber state high then some (.whole target writable) else none
  | .target kind, .one t =>
    if (Head.view kind).fits c.program t then
      some (.whole (c.program.targetOf kind) (writable && kind.exclusive)) else none
  | .upcast sum tag, .one t =>
    if (c.program.shape sum).part (.part tag) = t then some (.whole (.member sum) writable)
    else none
  | .downcast tag, .member sum =>
    ((c.program.shape sum).part (.part tag)).map fun t => .whole (.one t) writable
  | .shell, _ => some (.whole .shell false)
  | _, .one t => (c.stepType t step).map fun part => .whole (.one part) writable
  | _, _ => none

/-- `facts` are those of the place's variable. -/
def advance (facts : Facts) (spot : Spot) (step : Step) : Option Spot :=
  match step, spot with
  | .witness var, _ => if c.isView state var then spot else none
  | .shell, .owned path _ => if facts.isPresent path then some (.whole .shell false) else none
  | _, .owned path t =>
    match step.key? with
    | some key =>
      if facts.isPresent path then (c.stepType t step).map (.owned (path ++ [key])) else none
    | none => if facts.isWhole path then c.follow state (.one t) (facts.isOpen path) step else none
  | _, .whole target writable => c.follow state target writable step

def start (var : Var) : Option Spot :=
  match c.ownedType var with
  | some t => some (.owned [] t)
  | none => do
    let parameter ← c.function.parameters[var]?
    if parameter.mode.owns then none else some (.whole parameter.target (parameter.mode = .inout))

def locate (place : Place) : Option Spot := do
  place.steps.foldlM (c.advance state (state.facts place.var)) (← c.start place.var)

/-- What a place that is surely whole is, and whether it is writable. -/
def read (place : Place) : Option (Target × Bool) := do
  match ← c.locate state place with
  | .owned path t =>
    let facts := state.facts place.var
    if facts.isWhole path then some (.one t, facts.isOpen path) else none
  | .whole target writable => some (target, writable)

/-- Whether the place may be viewed or lent as that target. -/
def grants (place : Place) (target : Target) (exclusive : Bool) : Bool :=
  (c.read state place).any fun (found, writable) =>
    found = target ∧ (exclusive → writable ∧ target ≠ .shell)

def isBurdened (t : TypeId) : Bool := Weight.within .nothing < c.weights.of t

/-- Whether the test holds of the type and index of every part that a value of this shape
may have. -/
@[inline] def eachPart (shape : Shape) (test : TypeId → Nat → Bool) : Bool :=
  let each (count : Nat) := count.all fun index _ => (shape.part (.part index)).all (test · index)
  match shape with
  | .record types | .sum types => each types.size
  | .array _ length => each length
  | _ => false

/-- Whether no duty is left at `path`, looking at most `depth` levels into its type. -/
def settledWithin (facts : Facts) (depth : Nat) (t : TypeId) (path : Path) : Bool :=
  !c.isBurdened t || facts.isEmpty path || match depth with
    | 0 => false
    | depth + 1 => (c.program.type t).duty = .nothing &&
      eachPart (c.program.shape t) fun part index =>
        settledWithin facts depth part (path ++ [.part index])

/-- No type can contain itself but through one with a duty, so this is deep enough. -/
def settled (facts : Facts) : TypeId → Path → Bool := c.settledWithin facts c.program.types.size

end Context

end Ownership

end Tenure

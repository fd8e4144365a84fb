import Tenure.Check.Ownership.Places

/-! # What each operation needs, and what is known once it is done -/

namespace Tenure

def Op.mayFail : Op → Bool
  | .discard place how => place.mayFail || how = .vacate
  | .copy _ place | .borrow _ place _ | .move _ place _ | .store place _ | .exchange place _ =>
    place.mayFail
  | .convert _ _ length => length.isSome
  | .literal .. => false
  | .compute .. | .split .. | .swap .. | .insert .. | .remove .. | .define .. | .global .. => true

namespace Ownership.Context

variable (c : Context) (state : Presence)

def mayDispose (facts : Facts) (t : TypeId) (path : Path) : Disposal → Bool
  | .forget => c.settled facts t path
  | .free => facts.isWhole path && c.weights.of t ≤ Weight.within .free
  | .release => facts.isPresent path &&
    eachPart (c.program.shape t) fun part index => c.settled facts part (path ++ [.part index])
  | .vacate => facts.isPresent path && c.program.shape t matches .list _

/-- Puts a whole value in a place, if `allows` agrees. That is told the place's type, whether the
old value is surely whole, and whether it surely has no duty. -/
@[inline] def write (place : Place) (allows : TypeId → (whole settled : Bool) → Bool) :
    Option Presence := do
  let state := state.prepare place
  match ← c.locate state place with
  | .owned path t =>
    let facts := state.facts place.var
    guard (allows t (facts.isWhole path) (c.settled facts t path))
    return state.put place.var path []
  | .whole (.one t) true =>
    guard (allows t true !c.isBurdened t)
    return state
  | _ => none

/-- Puts a whole value of the type in a local. -/
def produce (to : Var) (t : TypeId) : Option Presence := do
  guard (c.vacant state to = t)
  return state.fill to

def produceView (to : Var) (kind : Kind) : Option Presence := do
  guard ((Head.view kind).fits c.program kind.type)
  c.produce state to kind.type

def borrow (to : Var) (source : Place) (kind : Kind) : Option Presence := do
  let state := if kind.exclusive then state.lend source else state
  guard (c.grants state source (c.program.targetOf kind) kind.exclusive)
  c.produceView state to kind

def elementOf (list : Var) : Option TypeId := do
  let .list element := c.program.shape (← c.filled state list) | none
  return element

def mayConvert (source to : TypeId) (length : Option Nat) : Bool :=
  (c.program.type source).duty = (c.program.type to).duty &&
    match c.program.shape source, c.program.shape to with
    | .list old, .array new size => old = new ∧ length = size
    | .array old _, .list new => old = new
    | _, _ => false

/-- What is known after the operation succeeds. Nothing if it is not allowed. -/
def transfer : Op → Option Presence
  | .discard place how => do
    let .owned path t ← c.locate state place | none
    guard (c.mayDispose (state.facts place.var) t path how)
    return state.put place.var path [[]]
  | .compute to _ operands => do
    guard (operands.all (c.read state · |>.isSome))
    let some to := to | state
    c.write state to fun t _ _ => c.program.shape t = .scalar
  | .literal to value => do
    let t ← c.vacant state to
    let heads := value.heads
    guard (heads.all fun (path, head) =>
      !(head matches .view _) && (c.program.partType t path).any (head.fits c.program))
    return state.put to [] ((heads.filter (·.2 = .hole)).map (·.1))
  | .copy to source => do
    let (.one t, _) ← c.read state source | none
    guard (c.weights.of t = .copyable)
    c.produce state to t
  | .borrow to source kind => c.borrow state to source kind
  | .split left right source middle kind => do
    guard (c.isNumber state middle && c.program.targetOf kind matches .slice _)
    c.produceView (← c.borrow state left source kind) right kind
  | .move to source _ => do
    let .owned path t ← c.locate state source | none
    guard (to ≠ source.var ∧ (state.facts source.var).isWhole path)
    return (← c.produce state to t).put source.var path [[]]
  | .convert to source length => do
    let t ← c.localType to
    guard (to ≠ source ∧ c.mayConvert (← c.filled state source) t length)
    return (← c.produce state to t).put source [] [[]]
  | .store place source => do
    let t ← c.filled state source
    guard (source ≠ place.var)
    return (← c.write state place fun found _ settled => found = t && settled).empty source
  | .exchange place other => do
    let t ← c.filled state other
    guard (other ≠ place.var)
    return (← c.write state place fun found whole _ => found = t && whole).fill other
  | .swap first second => do
    let state := (state.lend first).lend second
    let (.one t, true) ← c.read state first | none
    guard (c.grants state second (.one t) true)
    return state
  | .insert list index source => do
    guard (source ≠ list ∧ c.isNumber state index ∧
      c.filled state source = (← c.elementOf state list))
    return (state.empty source).fill list
  | .remove to list index => do
    guard (c.isNumber state index)
    guard (to ≠ list)
    c.produce (state.fill list) to (← c.elementOf state list)
  | .define index source => do
    guard (c.filled state source = (← c.program.globals[index]?))
    return state.empty source
  | .global to index type => do
    guard (c.program.targetOf ⟨type, false⟩ = .one (← c.program.globals[index]?))
    c.produceView state to ⟨type, false⟩

end Ownership.Context

end Tenure

import Tenure.Check.Ownership.Places

/-! # What each operation needs, and what is known once it is done -/

namespace Tenure

def Op.mayFail : Op → Bool
  | .discard place how => place.mayFail || how = .vacate
  | .copy _ place | .borrow _ place _ | .move _ place _ | .store place _ | .exchange place _ =>
    place.mayFail
  | .convert _ _ length => length.isSome
  | .literal .. | .empty .. | .build .. => false
  | .freeze .. | .clone .. | .unshare .. | .put .. | .take .. | .peek .. => true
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
  guard ((Head.view kind).fits c.program kind.type ∧ !kind.marks)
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

/-- Puts a whole value of the shape in a local. -/
def produceShape (to : Var) (shape : Shape) (sharing := Sharing.atomic) : Option Presence := do
  let t ← c.vacant state to
  guard ((c.program.shape t = shape ∧ (c.program.type t).sharing = sharing) ∧
    (shape matches .handle .. ∨ (c.program.type t).duty = .nothing))
  return state.fill to

/-- The tie, the content and the sharing of the handle in a place. -/
def handleAt (place : Place) : Option (Tie × TypeId × Sharing) := do
  let (.one t, _) ← c.read state place | none
  let .handle tie content := c.program.shape t | none
  return (tie, content, (c.program.type t).sharing)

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
      !(head matches .view _ | .handle ..) && (c.program.partType t path).any (head.fits c.program))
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
    guard (c.program.targetOf { type, exclusive := false } = .one (← c.program.globals[index]?))
    c.produceView state to { type, exclusive := false }
  | .empty to kind => do
    guard (c.program.targetOf kind matches .slice _)
    c.produceView state to kind
  | .freeze to source content sharing => do
    let t ← c.filled state source
    guard (to ≠ source ∧ c.weights.isUnmarked content ∧
      c.program.shape t = .list content ∧ (c.program.type t).duty = .nothing)
    c.produceShape (state.empty source) to (.handle .strong content) sharing
  | .clone to source tie => do
    let (old, content, sharing) ← c.handleAt state source
    guard ((tie = .strong ∨ tie = .weak) ∧ (old = .strong ∨ old = .weak))
    c.produceShape state to (.handle tie content) sharing
  | .unshare to source _ => do
    let .handle _ content := c.program.shape (← c.filled state source) | none
    guard (to ≠ source)
    c.produceShape (state.empty source) to (.list content)
  | .build to content sharing => do
    guard (c.weights.isUnmarked content)
    c.produceShape state to (.handle .vault content) sharing
  | .put vault source => do
    let (.vault, content, _) ← c.handleAt state vault | none
    guard (c.filled state source = content)
    return state.empty source
  | .take to vault => do
    let (.vault, content, _) ← c.handleAt state vault | none
    c.produce state to content
  | .peek to vault => do
    let (.vault, content, sharing) ← c.handleAt state vault | none
    c.produceShape state to (.handle .peek content) sharing

/-- What a thread gives, if its handle is of this type. -/
def resultOf (handle : TypeId) : Option TypeId := do
  let .record marks := c.program.shape handle | none
  guard ((c.program.type handle).duty = .nothing)
  c.weights.results[← marks[0]?]?

def spawn (to : Var) (callee : Nat) (job : Var) (marks : List Kind) : Option Presence := do
  let handle ← c.vacant state to
  let result ← c.resultOf handle
  let t ← c.filled state job
  let [⟨.result, .one given⟩, ⟨.sink, .one taken⟩] := (← c.program.functions[callee]?).parameters
    | none
  guard (to ≠ job ∧ given = result ∧ taken = t ∧ c.weights.isUnmarked result ∧
    c.program.shape handle = .record (marks.map (·.type)).toArray ∧
    marks.all fun kind => c.program.shape kind.type = .view .mark kind.exclusive)
  c.produce (state.empty job) to handle

def join (to handle : Var) : Option Presence := do
  let result ← c.resultOf (← c.filled state handle)
  guard (to ≠ handle)
  c.produce (state.empty handle) to result

end Ownership.Context

end Tenure

import Tenure.Core.Places

/-! # Constants and operands -/

namespace Tenure.Expand

def partType (core : Core.Program) (type : TypeId) (variant index : Nat) : TypeId :=
  (core.fields type variant).getD index (core.element type)

mutual

/-- Nothing if there is a view in it. -/
def plainValue (core : Core.Program) (type : TypeId) : Core.Constant → Option Value
  | .scalar bits => some (.scalar bits)
  | .bytes bytes => some (.node .nothing (bytes.data.map (.scalar ·.toNat)))
  | .view _ => none
  | .aggregate variant parts =>
    assemble core type variant <$> plainParts core type variant #[] parts

def plainParts (core : Core.Program) (type : TypeId) (variant : Nat) (done : Array Value) :
    List Core.Constant → Option (Array Value)
  | [] => some done
  | part :: parts => do
    let value ← plainValue core (partType core type variant done.size) part
    plainParts core type variant (done.push value) parts

end

/-- A new view of a global, of the given type. -/
def viewGlobal (global : Nat) (type : TypeId) : Emit Var := do
  let core ← program
  let view ← temporary type
  if core.globals[global]?.any core.isEmptySlice || (core.viewKind type).exclusive then
    -- No other constant is viewed exclusively.
    emit (.empty view (core.viewKind type))
  else if (window core (core.element type)).isEmpty then
    emit (.global view global type)
  else
    let whole ← temporary (core.globalView global)
    emit (.global whole global (core.globalView global))
    let way := .target { type := core.globalView global, exclusive := false } ::
      window core (core.element type)
    emit (.borrow view ⟨whole, way⟩ (core.viewKind type))
  return view

mutual

def constant (type : TypeId) (value : Core.Constant) : Emit Var := do
  let core ← program
  if let some plain := plainValue core type value then return ← literal type plain
  match value with
  | .view global => viewGlobal global type
  | .aggregate variant parts =>
    let parts ← constantParts type variant 0 parts
    unless core.kind type matches .slice _ do return ← gather type variant parts
    let list ← literal type (.node .nothing #[])
    let front ← literal core.number (.scalar 0)
    for part in parts.reverse do emit (.insert list front part)
    return list
  | _ => throw "a constant that does not fit its type"

def constantParts (type : TypeId) (variant index : Nat) : List Core.Constant → Emit (List Var)
  | [] => return []
  | part :: parts =>
    return (← constant (partType (← program) type variant index) part) ::
      (← constantParts type variant (index + 1) parts)

end

/-- An operand whose place has been found. A literal has only a type. -/
structure Input extends Found where
  use : Core.Use
  literal : Option Core.Constant := none
  deriving Inhabited

def findOperand : Core.Operand → Emit Input
  | .literal slot value =>
    return { place := default, type := ← typeInSlot slot, use := .copy, literal := value }
  | .place use place => return { toFound := ← find place, use }

/-- Puts the value of an operand that is a place in a local. `argument` is the callee and the
parameter that it is meant for. -/
def Input.fetch (input : Input) (to : Var) (argument : Option (Nat × Var) := none) : Emit Unit :=
  emit (if input.use = .move then .move to input.value argument else .copy to input.place)

/-- The operand's value, in a temporary. A fault must have been ruled out by now. -/
def Input.take (input : Input) : Emit Var := do
  if let some value := input.literal then return ← constant input.type value
  let var ← temporary input.type
  input.fetch var
  return var

/-- The same for a value that is sure to be moved on. -/
def Input.carry (input : Input) (argument : Option (Nat × Var) := none) : Emit Var := do
  if let some value := input.literal then return ← constant input.type value
  let var ← carrier input.type
  input.fetch var argument
  return var

/-- Moves the value to the instruction's result, if it has one. -/
def give (result : Option Found) (value : Var) : Emit Unit :=
  match result with
  | some result => emit (.store result.place value)
  | none => forget value

/-- How many views it lies behind. -/
def Found.depth (found : Found) : Nat := found.place.steps.countP (· matches .target _)

/-- Reads each view on the way to a place. -/
def readWay (found : Found) : Emit Unit := do
  let cells := found.place.steps.zipIdx.filterMap fun
    | (.target _, taken) => some ⟨found.place.var, found.place.steps.take taken ++ [.shell]⟩
    | _ => none
  unless cells.isEmpty do look cells (← edgeOf [found])

/-- A place behind a shared view stays where it is, whatever becomes of the way to that view. So it
goes through a copy of the view. Where a watch is needed from there on, only a value can do that:
it is copied now, and the view is its witness. -/
def Input.detach (input : Input) : Emit Input := do
  let (after, .target kind :: before) :=
    input.place.steps.reverse.span (!· matches .target { exclusive := false, .. })
    | return input
  let isWatched := after.any (· matches .payload _)
  if isWatched && input.use != .copy then return input
  let failed ← edgeOf [input.toFound]
  let view ← temporary kind.type
  emit (.copy view { input.place with steps := before.reverse }) failed
  unless isWatched do return { input with place := ⟨view, .target kind :: after.reverse⟩ }
  let value ← temporary input.type
  emit (.copy value input.place) failed
  return { input with place := ⟨value, [.witness view]⟩ }

/-- All the places are found, in order, before any is used. That reads the views on the way to each,
which matters only if it may end one on the way to another. -/
def findPlaces (instruction : Core.Instruction) : Emit (List Input × Option Found) := do
  let inputs ← instruction.operands.mapM findOperand
  let result ← instruction.result.mapM find
  let isCrowded := 1 < (inputs.map (·.toFound) ++ result.toList).countP (0 < ·.depth)
  let mayLoseWay (input : Input) :=
    if 1 < input.depth then
      isCrowded || 1 < inputs.countP (·.literal.isNone) || result.any (·.indexed)
    else input.depth = 1 && input.use = .lent && inputs.any fun other =>
      (other.use = .inout || other.use = .move) && other.place.var = input.place.var
  let inputs ← inputs.mapM fun input => do
    if isCrowded then readWay input.toFound
    if mayLoseWay input then input.detach else pure input
  if isCrowded then result.forM readWay
  return (inputs, result)

/-- Reads the boxes and lengths on the way to the places, so that a fault comes before any
change. -/
def probe (places : List Found) : Emit Unit := do
  unless places.isEmpty do
    look (places.map (·.place.then [.shell])) (← edgeOf places)

/-- Core's first stage, for an instruction that is more than one operation. -/
def checkAll (inputs : List Input) (result : Option Found) : Emit Unit :=
  probe ((inputs.map (·.toFound) ++ result.toList).filter (·.indexed))

end Tenure.Expand

import Tenure.Core.Calls
import Tenure.Core.Handles

/-! # The instructions on counted boxes and cells -/

namespace Tenure.Expand

def drop (input : Input) : Emit Unit := do
  match ((← program).type input.type).glue with
  | some glue => call glue [input] none
  | none => free input.value input.type

def dropLocal (value : Var) : Emit Unit := do
  drop { place := value, type := ← typeOfLocal value, use := .move }

/-- A new box, counted or not. -/
def enclose (type : TypeId) (content : Var) : Emit Var := do
  unless ((← program).handle type).isSome do return ← gather type 0 [content]
  let handle ← carrier type
  emit (.freeze handle (← singleton content) (← typeOfLocal content) ((← program).sharing type))
  return handle

/-- The content of a box that has no other handle. -/
def disclose (box : Var) (content : TypeId) (failed := impossible) : Emit Var := do
  unless ((← program).handle (← typeOfLocal box)).isSome do
    let value ← moveFrom ⟨box, [.field 0]⟩ content
    emit (.discard box .release)
    return value
  let list ← carrier ((← program).listOf content)
  emit (.unshare list box true) failed
  let value ← takeFirst list content
  emit (.discard list .vacate)
  return value

/-- The type of the one field of a variant. -/
def fieldOf (type : TypeId) (variant : Nat) : Emit TypeId :=
  return ((← program).fields type variant).getD 0 0

/-- An enum with the variant `good` around what the attempt gives, or the other one if it fails. -/
@[inline] def either (type : TypeId) (good : Nat) (attempt : Label → Emit Var)
    (otherwise : Emit (List Var) := pure []) : Emit Var := do
  let outcome ← carrier type
  let failed ← newLabel
  let done ← newLabel
  emit (.store outcome (← gather type good [← attempt failed]))
  finish (.goto done)
  enter failed
  emit (.store outcome (← gather type (1 - good) (← otherwise)))
  continueAt done
  return outcome

def tieOf (type : TypeId) : Emit Tie := do
  let some (tie, _) := (← program).handle type | throw "a clone of what is no share"
  return tie

/-- Fills `wide` with one more handle to a share of that member. -/
def cloneWide (wide : Var) (tag : Nat) (thin : Place) (failed := impossible) : Emit Unit := do
  let type ← typeOfLocal wide
  let copy ← carrier ((← program).thin type tag)
  emit (.clone copy thin (← tieOf type)) failed
  emit (.store wide (← gather type tag [copy]))

def clone (source : Place) (type : TypeId) (failed := impossible) : Emit Var := do
  let core ← program
  let handle ← carrier type
  if core.isWide type then
    forMember (source.then [.content]) (core.members (core.element type)).size
      (cloneWide handle · · failed)
  else emit (.clone handle source (← tieOf type)) failed
  return handle

/-! ## Vaults -/

def peek (vault : Place) (type : TypeId) (failed : Label) : Emit Var := do
  let handle ← carrier type
  emit (.peek handle vault) failed
  return handle

/-- Empties a vault, and gives its box if it had one. It waits for any readers to leave, but a
sealed one has none. -/
def takeOut (vault : Place) (type option : TypeId) : Emit Var := do
  let box ← fieldOf option 1
  let content := (← program).element box
  either option 1 fun empty => do
    let value ← carrier content
    if (← program).sharing type = .sealed then emit (.take value vault) empty
    else loop fun taken => do
      let blocked ← newLabel
      emit (.take value vault) blocked
      finish (.goto taken)
      enter blocked
      giveUp (← peek vault ((← program).peekOf type) empty) content
    enclose box value

/-- Puts the box in the vault, if there is one. It waits for the vault to be empty. -/
def putIn (vault : Place) (option : Var) : Emit Unit := do
  openVariants option (← typeOfLocal option) 2 fun _ boxes => boxes.forM fun box => do
    let value ← disclose box ((← program).element (← typeOfLocal box))
    let again ← newLabel
    continueAt again
    emit (.put vault value) again

def makeCell (type : TypeId) (value : Var) : Emit Var := do
  let some (_, content) := (← program).handle type
    | unless (← program).isScalar (← typeOfLocal value) do
        throw "a cell of neither a scalar nor a box"
      nameCell value
      gather type 0 [value]
  let vault ← carrier type
  emit (.build vault content ((← program).sharing type))
  putIn vault value
  return vault

/-! ## Glue

Once `share_release` has run, the glue's handle is gone, and a list holds the content if it was the
last. What the glue goes on to do to the handle is done to that list. -/

def released (content : TypeId) : Emit Var := do
  if let some list := (← get).released then return list
  let list ← newLocal ((← program).listOf content)
  modify ({ · with released := list })
  return list

/-- An instruction in the glue of a handle, on that handle or its part. False if it is another. -/
def inGlue (op : Core.Op) (inputs : List Input) (result : Option Found) : Emit Bool := do
  let core ← program
  let function := (← read).function
  let (true, [(_, self)], [input]) := (function.isGlue, function.parameters, inputs) | return false
  let some (tie, content) := core.handle self | return false
  let handle : Var := 1
  -- The glue of a `dyn`'s member only drops the whole.
  if input.place.var != handle || op = .drop && input.place.steps.isEmpty then return false
  match tie, op, result with
  | .strong, .shareRelease, some result =>
    emit (.move (← released content) (← unshare (← moveFrom handle self) content))
    calculate result.place result.type .len [shown (← released content) (core.listOf content)]
  | .strong, .drop, _ => dropLocal (← takeFirst (← released content) content)
  | .strong, .boxFree, _ | .strong, .forget, _ => emit (.discard (← released content) .vacate)
  | .strong, .shareDrain, some result =>
    let list ← takeFirst (← released content) content
    emit (.discard (← released content) .vacate)
    give result (← bufferOf result.type list)
  | .vault, .drop, _ =>
    let option ← takeOut handle self input.type
    giveUp (← moveFrom handle self) content
    dropLocal option
  | _, _, _ => return false
  return true

/-- Gives the result. The places have been checked. -/
def operateOnShare (op : Core.Op) (inputs : List Input) (to : TypeId) : Emit Var := do
  match op, inputs with
  | .shareClone, [handle] => clone handle.place to
  | .shareUpgrade, [weak] => either to 1 fun failed => do clone weak.place (← fieldOf to 1) failed
  | .shareUnwrap, [input] =>
    let handle ← input.carry
    let content ← fieldOf to 0
    if (← fieldOf to 1) = input.type then
      return ← either to 0 (disclose handle content ·) (pure [handle])
    let list ← unshare handle content
    let outcome ← either to 0 (takeFirst list content ·) do
      return [← literal (← fieldOf to 1) (.scalar 0)]
    emit (.discard list .vacate)
    return outcome
  | .shareSlice, [buffer] => enclose to (← unpack (shown (← buffer.carry) buffer.type))
  | .cellPeek, [cell] => either to 1 fun failed => do peek cell.place (← fieldOf to 1) failed
  | .cellSwap, [cell, value] =>
    let value ← value.carry
    let old ← takeOut cell.place cell.type to
    putIn cell.place value
    return old
  | _, _ => throw "operands that do not fit their instruction"

end Tenure.Expand

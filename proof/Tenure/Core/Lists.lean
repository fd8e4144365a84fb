import Tenure.Core.Arithmetic

/-! # Slices and arrays -/

namespace Tenure.Expand

/-- All the elements of a slice or an array. -/
def Input.elements (input : Input) : Emit Place :=
  return if (← program).kind input.type matches .array .. then input.place.then [.elements]
    else input.place

def Input.at (input : Input) (index : Var) : Emit Place :=
  return (← input.elements).then [.index index]

def Input.length (input : Input) : Emit Var := count .len [input]

def Input.elementType (input : Input) : Emit TypeId := return (← program).element input.type

/-- The local that holds an operand that has been taken. -/
def Input.var (input : Input) : Var := input.place.var

def copyOf (place : Place) (type : TypeId) : Emit Var := do
  let copy ← temporary type
  emit (.copy copy place)
  return copy

/-- Starts an instruction that is several operations. It faults here or not at all, and before
anything has moved. Its arithmetic goes to `answer`, and its values into temporaries. -/
def begin (op : Core.Op) (inputs : List Input) (result : Option Found)
    (answer : Option Place := none) : Emit (List Input) := do
  let takeAll (use : Core.Use) (inputs : List Input) := inputs.mapM fun input =>
    if input.use = use then return shown (← input.take) input.type else pure input
  checkAll inputs result
  let inputs ← takeAll .copy inputs
  calculate answer (result.elim 0 (·.type)) op inputs (← panicked)
  takeAll .move inputs

/-- Two operands may not overlap if one is written. So the place is watched while the body runs. -/
@[inline] def keepApart {α} (place : Place) (body : Emit α) : Emit α := do
  let kind := (← program).watch
  let watch ← temporary kind.type
  emit (.borrow watch (place.then [.shell]) kind)
  let outcome ← body
  look [⟨watch, [.witness watch]⟩]
  return outcome

def emptyList (type : TypeId) : Emit Var := literal type (.node .nothing #[])

def lengthOf (list : Var) : Emit Var := do count .len [shown list (← typeOfLocal list)]

def append (list item : Var) : Emit Unit := do emit (.insert list (← lengthOf list) item)

def appendCopies (list times : Var) (value : Input) : Emit Unit :=
  forBelow times fun _ => do append list (← copyOf value.place value.type)

def arrayOf (type : TypeId) (length : Nat) (list : Var) : Emit Var := do
  let array ← temporary type
  emit (.convert array list length)
  return array

def repeatValue (value : Input) (result : Found) : Emit Unit := do
  let .array _ slice length := (← program).kind result.type | throw "a `repeat` that gives no array"
  let list ← emptyList slice
  appendCopies list (← literal (← program).number (.scalar length)) value
  give result (← arrayOf result.type length list)

def splitSlice (slice middle : Input) (result : Found) : Emit Unit := do
  let core ← program
  let kind := core.viewKind ((core.fields result.type).getD 0 0)
  let left ← temporary kind.type
  let right ← temporary kind.type
  emit (.split left right (← slice.elements) middle.var kind)
  give result (← gather result.type 0 [left, right])

def swapElements (slice first second : Input) : Emit Unit := do
  let done ← newLabel
  provided .ne first.var second.var done
  emit (.swap (← slice.at first.var) (← slice.at second.var))
  continueAt done

def copySlice (target source : Input) : Emit Unit := do
  forBelow (← source.length) fun index => do
    keepApart (← source.at index) do
      emit (.store (← target.at index) (← copyOf (← source.at index) (← source.elementType)))

def storeBytes (bytes start value : Input) : Emit Unit := do
  let core ← program
  let rest ← temporary value.type
  for index in [:(core.type value.type).size] do
    calculate (some rest) value.type .shr [value, ← fixed (8 * index)]
    calculate (← bytes.at start.var) (core.element bytes.type) .cast [shown rest value.type]
    increase start.var

end Tenure.Expand

import Tenure.Core.Handles

/-! # The instructions on scalars and lists, and the world outside -/

namespace Tenure.Expand

/-- An instruction that changes the buffer that is its first operand. Its arithmetic gives the new
capacity. -/
def changeBuffer (op : Core.Op) (inputs : List Input) (result : Option Found) : Emit Unit := do
  let buffer :: others ← begin op inputs result (inputs.head?.map (capacityOf ·.place))
    | throw "an instruction with too few operands"
  let takeOut (remove : Var → Emit Var) := do give result (← withList buffer remove)
  match op, others with
  | .bufferReserve, [_] | .bufferShrink, [] => withList buffer fun _ => pure ()
  | .bufferPush, [item] => withList buffer (append · item.var)
  | .bufferPushFront, [item] =>
    withList buffer fun list => do emit (.insert list (← front) item.var)
  | .bufferInsert, [index, item] => withList buffer (emit <| .insert · index.var item.var)
  | .bufferPop, [] => takeOut (removeLast buffer)
  | .bufferPopFront, [] => takeOut fun list => do removeAt buffer list (← front)
  | .bufferRemove, [index] => takeOut (removeAt buffer · index.var)
  | .bufferExtend, [source] => extend buffer source
  | .bufferFill, [times, value] => withList buffer (appendCopies · times.var value)
  | .bufferTruncate, [length] => truncate buffer length
  | .bufferMove, [index, source, low, high] => moveElements buffer index source low high
  | _, _ => throw "operands that do not fit their instruction"

/-- An instruction that makes a list, of its operand's elements if it has one. -/
def makeList (op : Core.Op) (inputs : List Input) (result : Found) : Emit Unit := do
  let capacity ← temporary (← program).number
  let list ← match ← begin op inputs result (some capacity) with
    | [source] => unpack source
    | _ => emptyList (listType (← program) result.type)
  give result (← pack result.type list capacity)

def operateOnSlice (op : Core.Op) (inputs : List Input) (result : Option Found) : Emit Unit := do
  match op, ← begin op inputs result, result with
  | .repeat, [value], some result => repeatValue value result
  | .split, [slice, middle], some result => splitSlice slice middle result
  | .sliceSwap, [slice, first, second], _ => swapElements slice first second
  | .sliceCopy, [target, source], _ => copySlice target source
  | .bytesStore, [bytes, start, value], _ => storeBytes bytes start value
  | _, _, _ => throw "operands that do not fit their instruction"

def operate (instruction : Core.Instruction) (inputs : List Input) (result : Option Found) :
    Emit Unit := do
  let op := instruction.op
  let answer (bits : Nat) := do
    emit (.compute (result.map (·.place)) (constantly bits) []) (← panicked)
  match op with
  | .sizeOf => answer ((← program).type (← typeInSlot instruction.index)).size
  | .alignOf => answer ((← program).type (← typeInSlot instruction.index)).alignment
  | .add | .sub | .mul | .div | .rem | .neg | .shl | .shr | .and | .or | .xor | .not | .eq | .ne
  | .lt | .le | .gt | .ge | .wrappingAdd | .wrappingSub | .wrappingMul | .addOverflows
  | .subOverflows | .mulOverflows | .countOnes | .leadingZeros | .trailingZeros | .swapBytes | .sqrt
  | .cast | .bitCast | .discriminant | .len | .bytesEqual | .bytesCompare | .bytesLoad | .bytesMatch
  | .bufferCapacity | .rawOf | .rawOffset | .shareStrongCount | .shareWeakCount | .shareAddress
  | .atomicLoad | .atomicSwap | .atomicAdd | .atomicCas | .atomicRelease =>
    measure op inputs result
  | .repeat | .split | .sliceSwap | .sliceCopy | .bytesStore => operateOnSlice op inputs result
  | .bufferNew | .bufferConvert =>
    let some result := result | throw "a list that is stored nowhere"
    makeList op inputs result
  | .bufferReserve | .bufferShrink | .bufferPush | .bufferPop | .bufferPushFront | .bufferPopFront
  | .bufferInsert | .bufferRemove | .bufferExtend | .bufferFill | .bufferTruncate | .bufferMove =>
    changeBuffer op inputs result
  | _ => throw "an instruction with rules of its own"

/-- Gives a new value to a place that was lent `inout`, or to each of its elements. -/
@[inline] def refill (input : Input) (fill : Place → TypeId → List Place → Emit Unit) :
    Emit Unit := do
  if (← program).kind input.type matches .slice _ | .array .. then
    forBelow (← input.length) fun index => do fill (← input.at index) (← input.elementType) [index]
  else fill input.place input.type []

/-- The body of a function of the runtime or of C. It reads all that it is given, and leaves plain
data in its result and in what it is lent `inout`. -/
def callOutside (function : Core.FunctionId) (inputs : List Input) (result : Option Found) :
    Emit Unit := do
  let isHost := ((← program).function function).kind matches .host
  let places := inputs.map (·.place)
  if isHost then emit (.compute (result.map (·.place)) (host function) places)
  else
    emit (.compute none unknown places)
    if let some result := result then conjure result.place result.type
  for (input, parameter) in inputs.zipIdx do
    if input.use = .inout then
      refill input fun place type index =>
        if isHost then emit (.compute place (output parameter) index) else conjure place type

end Tenure.Expand

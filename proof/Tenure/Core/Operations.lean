import Tenure.Core.Buffers

/-! # The instructions on scalars and lists, and the world outside -/

namespace Tenure.Expand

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
  | .shareRelease | .atomicLoad | .atomicSwap | .atomicAdd | .atomicCas | .atomicRelease =>
    measure op inputs result
  | .repeat | .split | .sliceSwap | .sliceCopy | .bytesStore => operateOnSlice op inputs result
  | .bufferNew | .bufferConvert | .shareSlice | .shareDrain =>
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

import Tenure.Kernel.Places
import Tenure.Run.Scalars

/-! # The arithmetic of each instruction: whether it faults, and the number that it gives -/

namespace Tenure.Run

/-- What a primitive is shown. For a slice, `value` is the list that it lies in. -/
structure Operand where
  type : TypeId
  value : Value
  region : Region := default

namespace Operand

variable (operand : Operand)

/-- A scalar, or the tag of an enum. -/
def bits : Nat :=
  match operand.value with
  | .scalar bits | .variant _ bits _ => bits
  | _ => 0

def part (index : Nat) : Operand :=
  let low := match operand.region.window with | .range low _ => low | _ => 0
  { type := 0, value := (operand.value.part (.part (low + index))).getD .hole }

def length : Nat :=
  match operand.region.window, operand.value with
  | .range low high, _ => high - low
  | _, .node _ parts => parts.size
  | _, _ => 0

def numbers (start : Nat := 0) (count := operand.length) : List Nat :=
  (List.range' start count).map fun index => (operand.part index).bits

/-- Faults unless they are all there. -/
def bytes (start count : Nat) : Except Panic (List Nat) := do
  demand (start + count ≤ operand.length) .rangeEnd (start + count) operand.length
  return operand.numbers start count

def used : Nat := (operand.part 0).length

def capacity : Nat := (operand.part 1).bits

end Operand

def littleEndian (width : Nat) (digits : List Nat) : Nat :=
  digits.foldr (fun digit rest => rest <<< width ||| digit) 0

variable (core : Core.Program)

/-! ## Capacities, which are those of native code, since a program may print one -/

def leastCapacity (type : TypeId) : Nat :=
  match core.kind type with
  | .buffer _ _ .inline limit => limit
  | .buffer _ _ .smallText _ => 23
  | _ => 0

def isInline (type : TypeId) : Bool := core.kind type matches .buffer _ _ .inline _

/-- The capacity with room for `more`. Unless it is `exact`, it starts with a few to spare. -/
def grow (buffer : Operand) (more : Nat) (exact := false) : Except Panic Nat := do
  let needed := buffer.used + more
  if needed ≤ buffer.capacity then return buffer.capacity
  let size := (core.type (core.element buffer.type)).size
  demand (!isInline core buffer.type && needed * max size 1 < 2 ^ 63) .capacity
  let first := if exact then 0 else if size = 1 then 8 else if size ≤ 1024 then 4 else 1
  return max needed (max (2 * buffer.capacity) first)

def convertedCapacity (source : Operand) (type : TypeId) : Except Panic Nat := do
  let (length, capacity) := if core.kind source.type matches .array ..
    then (source.length, source.length) else (source.used, source.capacity)
  if let .array _ _ wanted := core.kind type then
    demand (length = wanted) .lengthMismatch length wanted
  let least := leastCapacity core type
  unless isInline core type do return max capacity least
  demand (length ≤ least) .capacity
  return least

def onBuffers (type : TypeId) : Core.Op → List Operand → Option (Except Panic Nat)
  | .bufferNew, [] => some (pure (leastCapacity core type))
  | .bufferCapacity, [buffer] | .bufferTruncate, [buffer, _] => some (pure buffer.capacity)
  | .bufferReserve, [buffer, more] => grow core buffer more.bits (exact := true)
  | .bufferShrink, [buffer] => some (pure (max buffer.used (leastCapacity core buffer.type)))
  | .bufferConvert, [source] => convertedCapacity core source type
  | .bufferPush, [buffer, _] | .bufferPushFront, [buffer, _] => grow core buffer 1
  | .bufferExtend, [buffer, source] => grow core buffer source.length
  | .bufferFill, [buffer, count, _] => grow core buffer count.bits
  | .bufferPop, [buffer] | .bufferPopFront, [buffer] => some do
    demand (buffer.used ≠ 0) .empty
    return buffer.capacity
  | .bufferInsert, [buffer, index, _] => some do
    demand (index.bits ≤ buffer.used) .insertIndex index.bits buffer.used
    grow core buffer 1
  | .bufferRemove, [buffer, index] => some do
    demand (index.bits < buffer.used) .removeIndex index.bits buffer.used
    return buffer.capacity
  | .bufferMove, [buffer, index, source, low, high] => some do
    demand (index.bits ≤ buffer.used) .insertIndex index.bits buffer.used
    demand (low.bits ≤ high.bits) .rangeOrder low.bits high.bits
    demand (high.bits ≤ source.used) .rangeEnd high.bits source.used
    grow core buffer (high.bits - low.bits)
  | _, _ => none

def onSlices (type : TypeId) : Core.Op → List Operand → Option (Except Panic Nat)
  | .len, [slice] => some (pure slice.length)
  | .repeat, [_] => some (pure 0)
  | .split, [slice, middle] => some do
    demand (middle.bits ≤ slice.length) .splitPoint middle.bits slice.length
    return 0
  | .sliceSwap, [slice, first, second] => some do
    for index in [first.bits, second.bits] do
      demand (index < slice.length) .index index slice.length
    return 0
  | .sliceCopy, [target, source] => some do
    demand (source.length = target.length) .lengthMismatch source.length target.length
    return 0
  | .bytesEqual, [left, right] =>
    some (pure (left.length = right.length && left.numbers = right.numbers).toNat)
  | .bytesCompare, [left, right] =>
    some (pure ((Format.of core type).wrap ((compare left.numbers right.numbers).ctorIdx - 1)))
  | .bytesLoad, [bytes, start] =>
    some (littleEndian 8 <$> bytes.bytes start.bits (core.type type).size)
  | .bytesStore, [bytes, start, value] =>
    some (List.length <$> bytes.bytes start.bits (core.type value.type).size)
  | .bytesMatch, [bytes, start, wanted] => some do
    return littleEndian 1 ((← bytes.bytes start.bits 16).map fun byte =>
      (byte == wanted.bits).toNat)
  | op, operands => onBuffers core type op operands

/-- `type` is that of the result. Nothing if the machine cannot say, as of an address. -/
def evaluate (type : TypeId) (op : Core.Op) (operands : List Operand) : Option (Except Panic Nat) :=
  let format (operand : Operand) := Format.of core operand.type
  let onScalars (left right : Operand) :=
    if (format left).isFloat then ((format left).onFloats op left.bits right.bits).map pure
    else (format left).onIntegers op left.bits right.bits ((format right).value right.bits)
  match op, operands with
  | .cast, [operand] => some (pure ((format operand).cast (.of core type) operand.bits))
  | .bitCast, [operand] =>
    some (pure ((Format.of core type).ofNative ((format operand).toNative operand.bits)))
  | .discriminant, [operand] => match core.kind operand.type with
    | .enum variants => variants[operand.bits]?.map (pure ·.discriminant)
    | _ => none
  | _, [operand] => onScalars operand operand <|> onSlices core type op operands
  | _, [left, right] => onScalars left right <|> onSlices core type op operands
  | _, _ => onSlices core type op operands

/-- Why finding a place fails, if an index is to blame. -/
def badIndex (m : Memory) (frame : Frame) (place : Place) : Option Panic := do
  guard (place.steps.any (· matches .index _ | .range ..))
  let number (var : Var) := (m.number frame var).toOption
  let mut pointer ← (m.start frame place.var).toOption
  for step in place.steps do
    match ← (m.advance frame pointer step).toOption, step, pointer.window with
    | some next, _, _ => pointer := next
    | none, .index index, .range low high => return ⟨.index, ← number index, high - low⟩
    | none, .range first last, .range low high =>
      let (first, last) := (← number first, ← number last)
      return if last < first then ⟨.rangeOrder, first, last⟩ else ⟨.rangeEnd, last, high - low⟩
    | none, _, _ => failure
  failure

end Tenure.Run

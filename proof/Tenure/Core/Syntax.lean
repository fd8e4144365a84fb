import Tenure.Kernel.Syntax

/-!
# Core

The compiler's `src/core`, field for field, as `docs/core.md` describes it. What only serves
messages or optimization is left out, and so is generic code, which never runs.
-/

namespace Tenure.Core

abbrev FunctionId := Nat

inductive Mode | lent | inout | sink
  deriving DecidableEq, Inhabited

inductive BufferLayout | heap | smallText | doubleEnded | inline
  deriving DecidableEq, Inhabited

inductive BoxKind | unique | rc | arc | weakRc | weakArc | peek | thread
  deriving DecidableEq, Inhabited

structure Variant where
  fields : Array TypeId
  /-- What a cast gives, in 64 bits of two's complement. -/
  discriminant : Nat
  deriving Inhabited

structure Member where
  type : TypeId
  /-- What `unsize` names it by, since several members may have one type. -/
  tag : Option TypeId
  deriving Inhabited

/-- An array or a buffer also names `slice`, the type of all its elements together. -/
inductive TypeKind
  | bool
  | char
  | int (bits : Nat) (signed : Bool)
  | float (bits : Nat)
  | struct (fields : Array TypeId)
  | enum (variants : Array Variant)
  | array (element slice : TypeId) (length : Nat)
  | slice (element : TypeId)
  | box (content : TypeId) (kind : BoxKind)
  /-- `limit` is the most that an inline one holds. -/
  | buffer (element slice : TypeId) (layout : BufferLayout) (limit : Nat)
  | view (target : TypeId) (exclusive : Bool)
  | raw (target : TypeId)
  | dyn (members : Array Member)
  | fnPointer (members : Array FunctionId)
  deriving Inhabited

structure Ty where
  kind : TypeKind
  isCopy : Bool
  isCell : Bool
  /-- That of a cell, or of the cell that a peek is into. -/
  sharing : Sharing
  hasDestructor : Bool
  /-- The function that drops it, if dropping it runs code. -/
  glue : Option FunctionId
  size : Nat
  alignment : Nat
  /-- For a thread, whether each slot of its result is exclusive. Only the view check minds. -/
  promised : List Bool := []
  deriving Inhabited

/-- Its type comes from where it is used. -/
inductive Constant
  /-- An integer is in two's complement, cut to its width. A float of either width is the bits of an
  `f64`, and a function pointer is the function's index. -/
  | scalar (bits : Nat)
  /-- A struct, an array, a slice, or one variant of an enum. -/
  | aggregate (variant : Nat) (parts : List Constant)
  | bytes (bytes : ByteArray)
  /-- A shared view. What it points to is listed among the globals. -/
  | view (global : Nat)
  deriving Inhabited

inductive Step
  | field (index : Nat)
  | payload (variant field : Nat)
  | inner
  | target
  | element (index : Var)
  | range (low high : Var)
  deriving DecidableEq, Hashable, Inhabited

structure Place where
  var : Var
  steps : List Step := []
  deriving DecidableEq, Hashable, Inhabited

inductive Use | copy | move | lent | inout
  deriving DecidableEq, Inhabited

inductive Operand
  | literal (typeSlot : Nat) (value : Constant)
  | place (use : Use) (place : Place)
  deriving Inhabited

/-- In the order of `src/core/ops.def`, which gives their signatures. -/
inductive Op
  | use | view | viewGlobal | make | «repeat» | unsize | fnPointer | call | drop | «end» | boxNew
  | boxFree | replace | swap | sizeOf | alignOf
  | add | sub | mul | div | rem | neg | shl | shr | and | or | xor | not | eq | ne | lt | le | gt
  | ge | wrappingAdd | wrappingSub | wrappingMul | addOverflows | subOverflows | mulOverflows
  | countOnes | leadingZeros | trailingZeros | swapBytes | sqrt | cast | bitCast | discriminant
  | len | split | sliceSwap | sliceCopy | bytesEqual | bytesCompare | bytesLoad | bytesStore
  | bytesMatch
  | bufferNew | bufferCapacity | bufferReserve | bufferShrink | bufferConvert | bufferPush
  | bufferPop | bufferPushFront | bufferPopFront | bufferInsert | bufferRemove | bufferExtend
  | bufferFill | bufferTruncate | bufferMove
  | poolOpen | poolClose | poolPause | poolResume
  | rawOf | rawOffset | rawRead | rawWrite | rawSlice | boxIntoRaw | boxFromRaw | forget
  | shareSlice | shareClone | shareUpgrade | shareUnwrap | shareStrongCount | shareWeakCount
  | shareAddress | shareRelease | shareDrain
  | cellSwap | cellPeek | atomicLoad | atomicSwap | atomicAdd | atomicCas | atomicRelease
  | spawn | join
  deriving DecidableEq, Inhabited, Repr

structure Instruction where
  op : Op
  result : Option Place
  operands : List Operand
  /-- A variant, a callee slot, a type slot or a global. -/
  index : Nat
  onPanic : Option Label
  deriving Inhabited

inductive Exit
  | goto (target : Label)
  | branch (condition : Operand) (yes no : Label)
  | switchValue (subject : Operand) (cases : List (Nat × Label)) (other : Label)
  | switchVariant (subject : Place) (targets : List Label)
  | ifVariant (subject : Place) (variant : Nat) (yes no : Label)
  | ifPresent (subject : Place) (yes no : Label)
  | ret
  | unwind
  | trap
  deriving Inhabited

structure Block where
  instructions : Array Instruction
  exit : Exit
  /-- Where a bad index in the exit goes on. -/
  onPanic : Option Label
  deriving Inhabited

/-- The instances of generic code share a body, which names types and callees by slot. -/
structure Body where
  /-- A type slot for each. Local 0 is the result, and the parameters follow. -/
  locals : Array Nat
  blocks : Array Block
  deriving Inhabited

inductive FunctionKind
  | defined (body : Body)
  /-- It has a target for each member of its first parameter's type. -/
  | dispatch (targets : Array FunctionId)
  | host
  | foreign
  deriving Inhabited

structure Function where
  name : String
  kind : FunctionKind
  parameters : List (Mode × TypeId)
  result : TypeId
  types : Array TypeId
  callees : Array FunctionId
  isGlue : Bool
  deriving Inhabited

inductive Origin
  | constant (value : Constant)
  | initializer (function : FunctionId)
  deriving Inhabited

structure Global where
  type : TypeId
  origin : Origin
  deriving Inhabited

structure Program where
  types : Array Ty
  functions : Array Function
  /-- The constants are made first, in this order, and then the others. -/
  globals : Array Global
  /-- It gives the exit status. -/
  entry : FunctionId
  deriving Inhabited

end Tenure.Core

import Tenure.Core.Types

/-! # Arithmetic on scalars -/

namespace Tenure.Run

/-- Why an instruction faults, in the order of `Fault` in `runtime/panic.h`. -/
inductive Cause
  | addOverflow | subOverflow | mulOverflow | divOverflow | remOverflow | negOverflow | shlOverflow
  | shrOverflow | divByZero | remByZero | index | rangeOrder | rangeEnd | splitPoint
  | lengthMismatch | insertIndex | removeIndex | empty | capacity
  deriving DecidableEq

/-- Its message may quote two numbers. -/
structure Panic where
  cause : Cause
  first : Nat := 0
  second : Nat := 0

def demand (condition : Bool) (cause : Cause) (first second : Nat := 0) : Except Panic Unit :=
  if condition then .ok () else .error ⟨cause, first, second⟩

/-- How a scalar's bits are read. A float of either width has those of an `f64`. -/
structure Format where
  bits : Nat := 64
  isSigned : Bool := false
  isFloat : Bool := false

def Format.of (core : Core.Program) (type : TypeId) : Format :=
  match core.types[type]?.map Core.Ty.kind with
  | some .bool => { bits := 1 }
  | some .char => { bits := 32 }
  | some (.int bits isSigned) => { bits, isSigned }
  | some (.float bits) => { bits, isFloat := true }
  | _ => {}

def float (bits : Nat) : Float := .ofBits bits.toUInt64

@[extern "fmod"] opaque remainder : Float → Float → Float

namespace Format

variable (format : Format)

def value (bits : Nat) : Int :=
  if format.isSigned && bits.testBit (format.bits - 1) then bits - (1 <<< format.bits : Nat)
  else bits

def wrap (value : Int) : Nat :=
  if 0 ≤ value && value.toNat >>> format.bits = 0 then value.toNat
  else (value % (1 <<< format.bits : Nat)).toNat

def fits (value : Int) : Bool := format.value (format.wrap value) = value

def round (value : Float) : Nat :=
  (if format.bits = 32 then value.toFloat32.toFloat else value).toBits.toNat

/-- The bits as they lie in memory. -/
def toNative (bits : Nat) : Nat :=
  if format.isFloat && format.bits = 32 then (float bits).toFloat32.toBits.toNat else bits

def ofNative (bits : Nat) : Nat :=
  if format.isFloat && format.bits = 32 then (Float32.ofBits bits.toUInt32).toFloat.toBits.toNat
  else format.wrap bits

/-- The bits past the first 64 only say whether any was set, so that it is rounded once. -/
def ofInteger (value : Int) : Nat :=
  let lost := value.natAbs.log2 - 63
  let kept := (value.natAbs >>> lost ||| (value.natAbs % (1 <<< lost) != 0).toNat).toUInt64
  let size := (if format.bits = 32 then kept.toFloat32.toFloat else kept.toFloat).scaleB lost
  format.round (if value < 0 then -size else size)

/-- The nearest integer towards zero that fits, and 0 for NaN. -/
def ofFloat (value : Float) : Nat :=
  let (fraction, exponent) := value.abs.frExp
  let significand := (fraction.scaleB 53).toUInt64.toNat
  let size : Int := if value.isInf then 2 ^ 128 else (significand <<< exponent.toNat >>> 53 : Nat)
  let limit : Int := 2 ^ (format.bits - format.isSigned.toNat)
  if value.isNaN then 0
  else if value < 0 then format.wrap (if format.isSigned then -min size limit else 0)
  else format.wrap (min size (limit - 1))

def cast (to : Format) (bits : Nat) : Nat :=
  match format.isFloat, to.isFloat with
  | false, false => to.wrap (format.value bits)
  | false, true => to.ofInteger (format.value bits)
  | true, false => to.ofFloat (float bits)
  | true, true => to.round (float bits)

/-- Rounding an `f64` result again gives what `f32` arithmetic does, for each of these. -/
def onFloats (op : Core.Op) (left right : Nat) : Option Nat :=
  let (x, y) := (float left, float right)
  match op with
  | .add => format.round (x + y)
  | .sub => format.round (x - y)
  | .mul => format.round (x * y)
  | .div => format.round (x / y)
  | .rem => format.round (remainder x y)
  | .sqrt => format.round x.sqrt
  | .neg => some (left ^^^ 2 ^ 63)
  | .eq => (x == y).toNat
  | .ne => (x != y).toNat
  | .lt => Bool.toNat (x < y)
  | .le => Bool.toNat (x ≤ y)
  | .gt => Bool.toNat (x > y)
  | .ge => Bool.toNat (x ≥ y)
  | _ => none

def checked (cause : Cause) (value : Int) : Except Panic Nat := do
  demand (format.fits value) cause
  return format.wrap value

def divide (byZero overflow : Cause) (x y answer : Int) : Except Panic Nat := do
  demand (y != 0) byZero
  demand (format.fits (x.tdiv y)) overflow
  return format.wrap answer

def shift (cause : Cause) (amount : Int) (shifted : Nat → Int) : Except Panic Nat := do
  demand (0 ≤ amount && amount < format.bits) cause
  return format.wrap (shifted amount.toNat)

def onIntegers (op : Core.Op) (left right : Nat) (y : Int) : Option (Except Panic Nat) :=
  let x := format.value left
  let give (bits : Nat) := some (.ok bits)
  let says (holds : Bool) := give holds.toNat
  match op with
  | .add => format.checked .addOverflow (x + y)
  | .sub => format.checked .subOverflow (x - y)
  | .mul => format.checked .mulOverflow (x * y)
  | .neg => format.checked .negOverflow (-x)
  | .div => format.divide .divByZero .divOverflow x y (x.tdiv y)
  | .rem => format.divide .remByZero .remOverflow x y (x.tmod y)
  | .shl => format.shift .shlOverflow y (x <<< ·)
  | .shr => format.shift .shrOverflow y (x >>> ·)
  | .and => give (left &&& right)
  | .or => give (left ||| right)
  | .xor => give (left ^^^ right)
  | .not => give (format.wrap (-1 - x))
  | .eq => says (x = y)
  | .ne => says (x ≠ y)
  | .lt => says (x < y)
  | .le => says (x ≤ y)
  | .gt => says (x > y)
  | .ge => says (x ≥ y)
  | .wrappingAdd => give (format.wrap (x + y))
  | .wrappingSub => give (format.wrap (x - y))
  | .wrappingMul => give (format.wrap (x * y))
  | .addOverflows => says !format.fits (x + y)
  | .subOverflows => says !format.fits (x - y)
  | .mulOverflows => says !format.fits (x * y)
  | .countOnes => give ((List.range format.bits).countP left.testBit)
  | .leadingZeros => give (if left = 0 then format.bits else format.bits - 1 - left.log2)
  | .trailingZeros => give (if left = 0 then format.bits else (left ^^^ (left - 1)).log2)
  | .swapBytes => give <| (format.bits / 8).fold (init := 0) fun index _ bits =>
    bits <<< 8 ||| (left >>> (8 * index)) % 256
  | _ => none

end Format

end Tenure.Run

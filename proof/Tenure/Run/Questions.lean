import Tenure.Check.Variants
import Tenure.Core.Arithmetic
import Tenure.Kernel.Threads
import Tenure.Run.Host

/-! # What a step needs from outside the machine -/

namespace Tenure.Run

deriving instance Hashable for Root, Address

inductive Question
  | answered (bits : Nat)
  | panic (panic : Panic)
  | status (bits : Nat)
  | host (function : Core.Function) (scalars : List Nat) (request : String)
  | output (parameter index : Nat)
  | newCell (bits : Nat)
  /-- `change` gives the cell's new state, and the answer. -/
  | atomic (name initial : Nat) (change : Nat → Nat × Nat)
  | unanswerable (what : String)

/-- A cell's name lies above the bits of its first state. -/
def cellBits : Nat := 128

variable (core : Core.Program)

/-- A cell in a constant was given no name, so it goes by its address. -/
def askCell (op : Core.Op) (cell : Operand) (arguments : List Nat) : Question :=
  let given := (cell.part 0).bits >>> cellBits
  let name := if given = 0 then (hash cell.region.address).toNat else given
  if given = 0 && cell.region.address.root matches .stack .. then
    .unanswerable "a cell with no name"
  else .atomic name ((cell.part 0).bits % 2 ^ cellBits) fun old =>
    match op, arguments with
    | .atomicSwap, [new] => (new, old)
    | .atomicRelease, [new] => (new, 0)
    | .atomicAdd, [more] =>
      ((Format.of core ((core.fields cell.type).getD 0 0)).wrap (old + more), old)
    | .atomicCas, [expected, new] => if old = expected then (new, 1) else (old, 0)
    | .rawOf, _ => (old, name)
    | _, _ => (old, old)

/-- The converse of `Expand.arithmetic`. -/
def operandsOf : List Nat → List Operand → List Operand
  | type :: 0 :: numbers, operand :: shown => { operand with type } :: operandsOf numbers shown
  | type :: (bits + 1) :: numbers, shown =>
    { type, value := .scalar bits } :: operandsOf numbers shown
  | _, _ => []

def askInstruction (m : Memory) (op : Core.Op) (type : TypeId) (operands : List Operand) :
    Question :=
  match op, operands with
  | .atomicLoad, cell :: rest | .atomicSwap, cell :: rest | .atomicAdd, cell :: rest
  | .atomicCas, cell :: rest | .atomicRelease, cell :: rest =>
    askCell core op cell (rest.map (·.bits))
  | .rawOf, [operand] =>
    if (core.type operand.type).isCell then askCell core op operand []
    else .answered (hash operand.region.address).toNat
  | .shareAddress, [⟨_, .handle share .., _⟩] => .answered (share + 1)
  | .shareStrongCount, [⟨_, .handle share .., _⟩] => .answered (m.shares[share]?.elim 0 (·.owners))
  | .shareWeakCount, [⟨_, .handle share .., _⟩] => .answered (m.shares[share]?.elim 0 (·.others))
  | _, _ => match evaluate core type op operands with
    | some (.ok bits) => .answered bits
    | some (.error panic) => .panic panic
    | none => .unanswerable "arithmetic on addresses"

def askPrimitive (m : Memory) (primitive : Primitive) (shown : List Operand) (isKept : Bool) :
    Question :=
  let first := (shown.head?.map (·.bits)).getD 0
  match primitive with
  | ⟨0, [bits]⟩ => .answered bits
  -- Only the entry shows a scalar to no purpose.
  | ⟨1, _⟩ => if isKept then .answered first else .status first
  | ⟨2, _⟩ => .unanswerable "a C function or a raw pointer"
  | ⟨3, [id]⟩ =>
    .host (core.function id) (shown.map (·.bits)) (request core (core.function id) shown)
  | ⟨4, [parameter]⟩ => .output parameter first
  | ⟨5, _⟩ => .newCell first
  | ⟨6, _⟩ => askInstruction core m .atomicLoad 0 shown
  | ⟨code, numbers⟩ =>
    askInstruction core m (.ofNat (code - Expand.firstInstruction)) (numbers.headD 0)
      (operandsOf numbers.tail shown)

/-- It keeps no part of the memory, which the step can therefore change in place. -/
@[noinline] def ask (m : @& Memory) (frame : Frame) : Code → Question
  | .op op .. =>
    if let some panic := (Variants.places op).findSome? (badIndex m frame) then .panic panic else
    match op with
    | .compute to primitive places =>
      match m.locateAll frame places with
      | .ok (some pointers) =>
        askPrimitive core m primitive (isKept := to.isSome) <| pointers.map fun pointer =>
          ⟨0, (m.get pointer.address).getD .hole, pointer.toRegion⟩
      | _ => .answered 0
    | _ => .answered 0
  | .switch place .. => (badIndex m frame place).elim (.answered 0) .panic
  | _ => .answered 0

end Tenure.Run

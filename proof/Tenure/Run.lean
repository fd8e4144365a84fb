import Tenure.Check.Variants
import Tenure.Core.Arithmetic
import Tenure.Run.Collect
import Tenure.Run.Host

/-!
# Running the machine

This takes the very `step` that the theorems are about, and works out the answer that it asks for.
That a program then prints what the interpreter prints is the evidence that the expansion gives Core
its true meaning. No theorem rests on this file.
-/

namespace Tenure.Run

deriving instance Hashable for Root, Address

/-- A cell is known by the name that it was given, or by its address if it is in a constant. -/
abbrev CellName := Nat × Option Address

/-- What a step needs from outside the machine. -/
inductive Question
  | answered (bits : Nat)
  | panic (panic : Panic)
  | status (bits : Nat)
  | host (function : Core.Function) (request : String)
  | output (parameter index : Nat)
  | newCell (bits : Nat)
  /-- `change` gives the cell's new state, and the answer. -/
  | atomic (name : CellName) (initial : Nat) (change : Nat → Nat × Nat)
  | unanswerable (what : String)

/-- A cell's name lies above the bits of its first state. -/
def cellBits : Nat := 128

variable (core : Core.Program)

def askCell (op : Core.Op) (cell : Operand) (arguments : List Nat) : Question :=
  let name := (cell.part 0).bits >>> cellBits
  let format := Format.of core ((core.fields cell.type).getD 0 0)
  let address := cell.region.address
  if name = 0 && address.root matches .stack _ then .unanswerable "a cell that has no name" else
  .atomic (name, if name = 0 then address else none) (format.wrap (cell.part 0).bits) fun old =>
    match op, arguments with
    | .atomicSwap, [new] => (new, old)
    | .atomicRelease, [new] => (new, 0)
    | .atomicAdd, [more] => (format.wrap (old + more), old)
    | .atomicCas, [expected, new] => if old = expected then (new, 1) else (old, 0)
    | _, _ => (old, old)

/-- The converse of `Expand.arithmetic`. -/
def operandsOf : List Nat → List Operand → List Operand
  | type :: 0 :: numbers, operand :: shown => { operand with type } :: operandsOf numbers shown
  | type :: (bits + 1) :: numbers, shown => { type, value := .scalar bits } :: operandsOf numbers shown
  | _, _ => []

def askInstruction (op : Core.Op) (type : TypeId) (operands : List Operand) : Question :=
  match op, operands with
  | .atomicLoad, cell :: rest | .atomicSwap, cell :: rest | .atomicAdd, cell :: rest
  | .atomicCas, cell :: rest | .atomicRelease, cell :: rest => askCell core op cell (rest.map (·.bits))
  | .rawOf, [operand] | .shareAddress, [operand] => .answered (hash operand.region.address).toNat
  | _, _ => match evaluate core type op operands with
    | some (.ok bits) => .answered bits
    | some (.error panic) => .panic panic
    | none => .unanswerable "arithmetic on addresses"

def askPrimitive (primitive : Primitive) (shown : List Operand) (isKept : Bool) : Question :=
  let first := (shown.head?.map (·.bits)).getD 0
  match primitive with
  | ⟨0, [bits]⟩ => .answered bits
  -- Only the entry shows a scalar to no purpose.
  | ⟨1, _⟩ => if isKept then .answered first else .status first
  | ⟨2, _⟩ => .unanswerable "a C function or a raw pointer"
  | ⟨3, [function]⟩ => .host (core.function function) (request core (core.function function) shown)
  | ⟨4, [parameter]⟩ => .output parameter first
  | ⟨5, _⟩ => .newCell first
  | ⟨code, numbers⟩ =>
    askInstruction core (.ofNat (code - Expand.firstInstruction)) (numbers.headD 0)
      (operandsOf numbers.tail shown)

/-- It keeps no part of the state, which `step` can therefore change in place. -/
@[noinline] def ask (state : @& State) : Question :=
  match state with
  | .running frame (.op op ..) _ m =>
    if let some panic := (Variants.places op).findSome? (badIndex m frame) then .panic panic else
    match op with
    | .compute to primitive places =>
      match m.locateAll frame places with
      | .ok (some pointers) =>
        askPrimitive core primitive (isKept := to.isSome) <| pointers.map fun pointer =>
          ⟨0, (m.get pointer.address).getD .hole, pointer.toRegion⟩
      | _ => .answered 0
    | _ => .answered 0
  | .running frame (.switch place ..) _ m => (badIndex m frame place).elim (.answered 0) .panic
  | _ => .answered 0

/-- What the primitives remember. -/
structure World where
  status : Option Nat := none
  outputs : Array (Array Nat) := #[]
  cells : Std.HashMap CellName Nat := {}
  cellCount : Nat := 0

def answer (world : IO.Ref World) : Question → IO (Option Nat)
  | .answered bits => return bits
  | .panic panic => do startPanic panic; return none
  | .status bits => world.modifyGet fun world => (some 0, { world with status := bits })
  | .host function request => do
    let (result, outputs) ← callHost core function request
    world.modifyGet fun world => (result, { world with outputs })
  | .output parameter index => return (← world.get).outputs[parameter]![index]!
  | .newCell bits => world.modifyGet fun world =>
    let name := world.cellCount + 1
    (some (name <<< cellBits ||| bits), { world with cellCount := name })
  | .atomic name initial change => world.modifyGet fun world =>
    let (new, result) := change (world.cells.getD name initial)
    (result, { world with cells := world.cells.insert name new })
  | .unanswerable what => throw (.userError s!"the machine cannot run {what}")

/-- Each step passes over what has been listed since the last collection. The next is due when that
has cost as much as the last did. -/
structure Upkeep where
  since : Nat := 0
  credit : Nat := 0

def nameOf (function : Nat) : String :=
  if function = 0 then "the start-up code" else s!"`{(core.function (function - 1)).name}`"

/-- Gives whether the program ended within that many steps. -/
def proceed (program : Program) (world : IO.Ref World) (state : State) (upkeep : Upkeep) :
    Nat → IO Bool
  | 0 => return false
  | steps + 1 => do
    let .running frame _ _ m := state | return true
    let (function, clock) := (frame.function, m.clock)
    match step program (← answer core world (ask core state)) state with
    | .error fault => throw (.userError s!"the machine went wrong in {nameOf core function}: {repr fault}")
    | .ok .halted => throw (.userError s!"the machine halted in {nameOf core function}")
    | .ok state =>
      if clock - upkeep.since ≤ upkeep.credit then
        proceed program world state { upkeep with credit := upkeep.credit - (clock - upkeep.since) } steps
      else
        let (state, cost) := collect state
        proceed program world state ⟨clock, cost⟩ steps

def panicStatus : UInt32 := 101
def stoppedStatus : UInt32 := 70
def outOfStepsStatus : UInt32 := 75

/-- Runs `program`, the expansion of `core`, and gives the status to exit with. -/
def run (program : Program) (steps : Nat) : IO UInt32 := do
  let world ← IO.mkRef {}
  try
    unless ← proceed core program world program.initial {} steps do
      IO.eprintln s!"error: the machine has not finished after {steps} steps"
      return outOfStepsStatus
    if let some status := (← world.get).status then return status.toUInt32
    reportPanic
    return panicStatus
  catch error =>
    IO.eprintln s!"error: {error}"
    return stoppedStatus

end Tenure.Run

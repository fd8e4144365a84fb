import Tenure.Kernel.Machine

/-!
# Keeping count of duties

The machine calls it a fault to overwrite or forget a value that has a duty. These counts let one
say, without trusting it to catch every way, that no duty is lost and none discharged twice.
-/

namespace Tenure

variable (duty : Duty)

/-- One if the value itself has the duty. -/
def Value.owesItself (value : Value) : Nat := if value.duty = duty then 1 else 0

/-- How many parts of the value have the duty, itself among them. -/
def Value.owes (value : Value) : Nat :=
  value.owesItself duty + match value with
    | .node _ parts => (parts.attach.toList.map fun ⟨part, _⟩ => part.owes).sum
    | .variant _ _ payload => payload.owes
    | _ => 0

def Memory.globalsOwe (m : Memory) : Nat := (m.globals.toList.map (·.elim 0 (·.owes duty))).sum

def Disposal.discharges (value : Value) : Disposal → Nat
  | .forget => 0
  | .free => value.owes duty
  | .release => value.owesItself duty
  | .vacate => if (value.part (.part 0)).isNone then value.owesItself duty else 0

/-- How many values with the duty the operation makes. -/
def Op.incurs : Op → Nat
  | .literal _ value => value.owes duty
  | _ => 0

/-- How many values with the duty the operation frees or destroys. -/
def Op.discharges (m : Memory) (frame : Frame) : Op → Nat
  | .discard place how =>
    match m.locate frame place with
    | .ok (some pointer) => (m.get pointer.address).elim 0 (how.discharges duty)
    | _ => 0
  | _ => 0

def State.count (count : Memory → Frame → Op → Nat) : State → Nat
  | .running frame (.op op ..) _ m => count m frame op
  | _ => 0

/-- The sum of `count` over the operations that are run from this state on. -/
def Program.tally (program : Program) (count : Memory → Frame → Op → Nat) :
    List (Option Nat) → State → Nat
  | [], _ => 0
  | answer :: answers, state =>
    state.count count + (step program answer state).toOption.elim 0 (program.tally count answers)

def Program.incurred (program : Program) (duty : Duty) (answers : List (Option Nat)) : Nat :=
  program.tally (fun _ _ op => op.incurs duty) answers program.initial

def Program.discharged (program : Program) (duty : Duty) (answers : List (Option Nat)) : Nat :=
  program.tally (Op.discharges duty) answers program.initial

end Tenure

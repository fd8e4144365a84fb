import Tenure.Kernel.Threads

/-!
# Keeping count

The machine calls it a fault to overwrite or forget a value that has a duty. These definitions let
one say, without trusting it to catch every way, that nothing is lost or discharged twice.
-/

namespace Tenure

/-- The value and all its parts. What a handle repeats is no part of it, but of the share. -/
def Value.owned (value : Value) : List Value :=
  value :: match value with
    | .node _ parts => parts.attach.toList.flatMap fun ⟨part, _⟩ => part.owned
    | .variant _ _ payload => payload.owned
    | _ => []

def Value.Holds (value : Value) (share : Nat) : Prop :=
  ∃ tie copy, .handle share tie copy ∈ value.owned

/-- A chain of handles leads from a global to the share. -/
inductive Memory.Retains (m : Memory) : Nat → Prop
  | global {value index} : some value ∈ m.globals → value.Holds index → m.Retains index
  | share {outer share index} : m.Retains outer → m.shares[outer]? = some share →
    share.payload.Holds index → m.Retains index

variable (test : Value → Bool)

def Value.count (value : Value) : Nat := value.owned.countP test

/-- How many such values there are outside the stacks. -/
def Memory.kept (m : Memory) : Nat :=
  (m.globals.toList.map (·.elim 0 (·.count test))).sum +
    (m.shares.toList.map (·.payload.count test)).sum

def Disposal.discharges (value : Value) : Disposal → Nat
  | .forget => 0
  | .free => value.count test
  | .release => (test value).toNat
  | .vacate => (test value && (value.part (.part 0)).isNone).toNat

/-- How many such values the operation makes. -/
def Op.incurs : Op → Nat
  | .literal _ value => value.count test
  | _ => 0

/-- How many such values the operation frees or destroys. -/
def Op.discharges (m : Memory) (frame : Frame) : Op → Nat
  | .discard place how =>
    match m.locate frame place with
    | .ok (some pointer) => (m.get pointer.address).elim 0 (how.discharges test)
    | _ => 0
  | _ => 0

def State.count (count : Memory → Frame → Op → Nat) : State → Nat
  | .running frame (.op op ..) _ m => count m frame op
  | _ => 0

def System.count (system : System) (count : Memory → Frame → Op → Nat) (turn : Nat) : Nat :=
  system.threads[turn]?.elim 0 fun thread => (thread.state system.memory).count count

/-- The sum of `count` over the operations that are run from this system on. -/
def Program.tally (program : Program) (count : Memory → Frame → Op → Nat) : Schedule → System → Nat
  | [], _ => 0
  | (turn, answer) :: rest, system => system.count count turn +
    (system.step program turn answer).toOption.join.elim 0 (program.tally count rest)

def Program.incurred (program : Program) (duty : Duty) (schedule : Schedule) : Nat :=
  program.tally (fun _ _ op => op.incurs (·.duty = duty)) schedule program.initial

def Program.discharged (program : Program) (duty : Duty) (schedule : Schedule) : Nat :=
  program.tally (Op.discharges (·.duty = duty)) schedule program.initial

end Tenure

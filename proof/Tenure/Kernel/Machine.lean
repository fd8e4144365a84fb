import Tenure.Kernel.Operations

/-!
# One thread

It never looks at a type. Each step takes an `answer`, which stands for what arithmetic or the
world outside gives if the step asks, so a claim about all answers is one about all inputs.
-/

namespace Tenure

/-- A call that waits for its callee. -/
structure Caller where
  frame : Frame
  next : Code
  panicked : Label

inductive State
  | running (frame : Frame) (code : Code) (callers : List Caller) (memory : Memory)
  /-- The thread's first call has returned or unwound. -/
  | finished (memory : Memory)
  | halted

def Program.jump (program : Program) (frame : Frame) (callers : List Caller) (m : Memory) :
    Option Label → Except Fault State
  | none => throw .unchecked
  | some label =>
    match (program.function frame.function).blocks[label]? with
    | some code => return .running frame code callers m
    | none => throw .wildJump

namespace Memory

variable (m : Memory) (frame : Frame)

/-- Passing a place makes no view, and a callee may ignore it. So one that lies behind an ended view
is a fault only when it is used. Nothing if a step fails. -/
def lease (place : Place) (parameter : Parameter) : Except Fault (Option (Option Lease)) :=
  match m.locate frame place with
  | .ok none => return none
  | .ok (some pointer) =>
    let writable := pointer.writable && parameter.mode ≠ .lent
    return some (some ⟨m.clock, { pointer with writable }⟩)
  | .error .endedView => return some none
  | .error fault => throw fault

def leaseAll : List Place → List Parameter → Except Fault (Option (List (Option Lease)))
  | [], [] => return some []
  | place :: places, parameter :: parameters => do
    let some lease ← m.lease frame place parameter | return none
    return (← leaseAll places parameters).map (lease :: ·)
  | _, _ => throw .confusion

/-- Gives a new call its variables and its parameters. -/
def push : Memory :=
  let holes := frame.locals.mapIdx fun var _ => ((frame.local var).root, Value.hole)
  { m with
    stacks := m.stacks.modify frame.thread.number (· ++ holes)
    leases := frame.parameters.filterMap id ++ m.leases
    clock := m.clock + 1 }

/-- Ends the storage of a call's locals, and so the views of them. -/
def pop : Except Fault Memory := do
  require (((m.stack frame.thread).extract frame.base).all (·.2.within .nothing)) .leak
  let stays (view : View) := frame.outlivedBy view.region.address.root || view.region.window.isEmpty
  return { m with
    stacks := m.stacks.modify frame.thread.number (·.shrink frame.base)
    views := m.views.filter stays }

/-- The number that a switch branches on. -/
def discriminant (pointer : Pointer) : Except Fault Nat := do
  require (pointer.window = .whole) .confusion
  match ← m.present pointer.address with
  | .scalar bits | .variant _ bits _ => return bits
  | _ => throw .confusion

end Memory

/-- A step of one thread, unless it is to spawn or join another. -/
def step (program : Program) (answer : Option Nat) : State → Except Fault State
  | .running frame code callers m =>
    match code with
    | .op op failed next => do
      match ← op.execute m frame answer with
      | .done m => return .running frame next callers m
      | .failed m => program.jump frame callers m failed
    | .call index arguments panicked next => do
      let callee := program.function index
      let some leases ← m.leaseAll frame arguments callee.parameters | return .halted
      let inner : Frame := ⟨frame.thread, index, (m.stack frame.thread).size, callee.locals, leases⟩
      program.jump inner (⟨frame, next, panicked⟩ :: callers) (m.push inner) (some 0)
    | .spawn .. | .join .. => return .running frame code callers m
    | .goto label => program.jump frame callers m label
    | .switch place cases other failed => do
      let some pointer ← m.locate frame place | program.jump frame callers m failed
      let found ← m.discriminant pointer
      program.jump frame callers (m.access pointer false) ((cases.lookup found).getD other)
    | .test var path present absent => do
      let pointer ← m.start frame var
      require (pointer.window = .whole) .confusion
      let address := pointer.address.extend (path.map .part)
      let isThere := (m.get address).any (!·.isHole)
      program.jump frame callers (m.access ({ pointer with address }.enter .shell) false)
        (if isThere then present else absent)
    | .ret => do
      let m ← m.pop frame
      let caller :: callers := callers | return .finished m
      return .running caller.frame caller.next callers m
    | .unwind => do
      let m ← m.pop frame
      let caller :: callers := callers | return .finished m
      program.jump caller.frame callers m caller.panicked
    | .halt => return .halted
  | state => return state

end Tenure

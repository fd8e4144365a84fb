import Tenure.Run.Collect
import Tenure.Run.Crossing
import Tenure.Run.Questions
import Tenure.Run.Waits

/-!
# Running the machine

This takes the very `System.step` that the theorems are about, and works out the answer that it asks
for. That a program then prints what the interpreter prints is the evidence that the expansion gives
Core its true meaning. No theorem rests on this file.
-/

namespace Tenure.Run

/-- What the primitives remember. -/
structure World where
  status : Option Nat := none
  /-- What the last host call of each thread left in its arguments. -/
  outputs : Std.HashMap Nat (Array (Array Nat)) := {}
  cells : Std.HashMap Nat Nat := {}
  cellCount : Nat := 0
  waits : Waits := {}
  /-- The thread whose panic the runtime has in hand. -/
  served : Nat := 1

/-- The runtime's ids are never 0. -/
def idOf (thread : Thread) : Nat := thread.id.number + 1

variable (core : Core.Program) (world : IO.Ref World)

def serve (thread : Nat) : IO Unit := do
  if (← world.get).served = thread then return
  world.modify ({ · with served := thread })
  discard <| send s!"thread {thread}"

/-- Nothing if the thread has to wait. -/
def callRuntime (threads : List Thread) (thread : Thread) (function : Core.Function)
    (scalars : List Nat) (request : String) : IO (Option Nat) := do
  let { cells, waits, .. } ← world.get
  let scene : Scene :=
    { thread := idOf thread, now := ← IO.monoNanosNow, load := (cells.getD · 0)
      newestChild := ((threads.filter (·.id.tail = thread.id)).getLast?.map idOf).getD 0
      running := (threads.filter (·.running.isSome)).map idOf }
  if let some (result, waits) := waits.call scene function.name scalars then
    return ← world.modifyGet (result, { · with waits })
  serve world (idOf thread)
  let (result, outputs) ← callHost core function request
  world.modifyGet fun world =>
    (result, { world with outputs := world.outputs.insert (idOf thread) outputs })

inductive Reply
  /-- A number, or failure. -/
  | answer (answer : Option Nat)
  | wait

def reply (threads : List Thread) (thread : Thread) : Question → IO Reply
  | .answered bits => return .answer bits
  | .panic panic => do
    serve world (idOf thread)
    startPanic panic
    return .answer none
  | .status bits => world.modifyGet fun world => (.answer (some 0), { world with status := bits })
  | .host function scalars request =>
    return (← callRuntime core world threads thread function scalars request).elim .wait
      (.answer ∘ some)
  | .output parameter index =>
    return .answer (← world.get).outputs[idOf thread]![parameter]![index]!
  | .newCell bits => world.modifyGet fun world =>
    let name := world.cellCount + 1
    (.answer (some (name <<< cellBits ||| bits)), { world with cellCount := name })
  | .atomic name initial change => world.modifyGet fun world =>
    let (new, result) := change (world.cells.getD name initial)
    (.answer result, { world with cells := world.cells.insert name new })
  | .unanswerable what => throw (.userError s!"the machine cannot run {what}")

structure Progress where
  system : System
  /-- How many more steps it may take. -/
  steps : Nat
  /-- Each step passes over the views that have been listed since the last collection, at this time.
  The next is due when that has used up the credit, which is what the last one cost. -/
  collected : Nat := 0
  credit : Nat := 0

def Progress.tidy (progress : Progress) : Progress :=
  let clock := progress.system.memory.clock
  let waste := clock - progress.collected
  if waste ≤ progress.credit then { progress with credit := progress.credit - waste } else
  let ⟨system, steps, _, _⟩ := progress
  let (system, cost) := collect system
  ⟨system, steps, clock, cost⟩

def nameOf (function : Nat) : String :=
  if function = 0 then "the start-up code" else s!"`{(core.function (function - 1)).name}`"

/-- Lets a thread take up to that many steps, until it waits or ends. -/
def takeTurn (program : Program) (turn : Nat) (progress : Progress) : Nat → IO Progress
  | 0 => return progress
  | length + 1 => do
    let ⟨⟨threads, m⟩, steps, collected, credit⟩ := progress
    let rest (m : Memory) : IO Progress := return ⟨⟨threads, m⟩, steps, collected, credit⟩
    let some thread := threads[turn]? | rest m
    let some (frame, code, _) := thread.running | rest m
    let .answer answer ← reply core world threads thread (ask core m frame code) | rest m
    unless passes m frame code do
      throw (.userError s!"a copy of a plain share stays behind in {nameOf core frame.function}")
    match System.step program ⟨threads, m⟩ turn answer with
    | .error fault =>
      throw (.userError s!"the machine went wrong in {nameOf core frame.function}: {repr fault}")
    | .ok none => throw (.userError s!"the machine halted in {nameOf core frame.function}")
    | .ok (some system) =>
      -- A join renumbers the turns, or else it is still waiting.
      if code matches .join .. then
        return ⟨system, steps - (threads.length - system.threads.length), collected, credit⟩
      takeTurn program turn (Progress.tidy ⟨system, steps - 1, collected, credit⟩) length

def turnLength : Nat := 500

/-- No thread can go on, so time passes, or else all that are parked learn of the deadlock. -/
def idle : IO Unit := do
  let waits := (← world.get).waits
  unless waits.woken.isEmpty do return
  if waits.parked.any (·.deadline.isSome) then return ← IO.sleep 1
  if waits.parked.isEmpty then throw (.userError "threads wait for each other to end")
  world.modify ({ · with waits := waits.wake .deadlock waits.parked })

/-- Gives whether the first thread ended within its steps. -/
partial def proceed (program : Program) (progress : Progress) : IO Bool := do
  if progress.system.threads.head?.all (·.running.isNone) then return true
  let before := progress.steps
  if before = 0 then return false
  let progress ← progress.system.threads.length.foldM (init := progress) fun turn _ progress =>
    takeTurn core world program turn progress turnLength
  if progress.steps = before then idle world
  proceed program progress

def panicStatus : UInt32 := 101
def stoppedStatus : UInt32 := 70
def outOfStepsStatus : UInt32 := 75

/-- Runs `program`, the expansion of `core`, and gives the status to exit with. -/
def run (program : Program) (steps : Nat) : IO UInt32 := do
  let world ← IO.mkRef {}
  try
    unless ← proceed core world program { system := program.initial, steps } do
      IO.eprintln s!"error: the machine has not finished after {steps} steps"
      return outOfStepsStatus
    if let some status := (← world.get).status then return status.toUInt32
    serve world 1
    reportPanic
    return panicStatus
  catch error =>
    IO.eprintln s!"error: {error}"
    return stoppedStatus

end Tenure.Run

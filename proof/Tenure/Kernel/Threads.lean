import Tenure.Kernel.Machine

/-!
# The machine

Threads share one memory and take their steps in any order. One that waits takes steps that change
nothing.
-/

namespace Tenure

structure Thread where
  id : ThreadId
  /-- What its handle is made of. -/
  marks : List View
  result : Address
  /-- Nothing once it has finished. -/
  running : Option (Frame × Code × List Caller)

structure System where
  /-- Those that have not been joined. -/
  threads : List Thread
  memory : Memory

def Thread.state (thread : Thread) (m : Memory) : State :=
  match thread.running with
  | some (frame, code, callers) => .running frame code callers m
  | none => .finished m

/-- Beneath a thread's first call lie its result, as variable 0, and its job. -/
def Frame.bottom (thread : ThreadId) (result job : TypeId) : Frame :=
  ⟨thread, 0, 0, #[result, job], []⟩

def Function.parameterType (function : Function) (var : Var) : TypeId :=
  match function.parameters[var]? with
  | some ⟨_, .one type⟩ => type
  | _ => 0

def View.marks (clock : Nat) (kinds : List Kind) : List View :=
  kinds.mapIdx fun index kind => ⟨clock + index, ⟨default, .range 0 0⟩, { kind with marks := true }⟩

def Value.ofMarks (marks : List View) : Value := .node .nothing (marks.map .view).toArray

namespace Memory

variable (m : Memory) (frame : Frame)

/-- Moves the job to the bottom of a new stack, and gives the thread that is to call the callee. -/
def spawn (program : Program) (to : Var) (callee : Nat) (job : Var) (kinds : List Kind) :
    Except Fault (Thread × Memory) := do
  let value ← m.present (frame.local job)
  m.vacant frame to
  let function := program.function callee
  let id := m.stacks.size :: frame.thread
  let bottom := Frame.bottom id (function.parameterType 0) (function.parameterType 1)
  let marks := View.marks m.clock kinds
  let clock := m.clock + kinds.length
  let first : Frame :=
    ⟨id, callee, 2, function.locals, [some ⟨clock, bottom.owner 0⟩, some ⟨clock, bottom.owner 1⟩]⟩
  let m := (m.write (frame.owner job) .hole).set (frame.local to) (.ofMarks marks)
  let stack := #[((bottom.local 0).root, .hole), ((bottom.local 1).root, value)]
  let m := { m with stacks := m.stacks.push stack, views := marks ++ m.views, clock }
  return (⟨id, marks, bottom.local 0, some (first, .goto 0, [])⟩, m.push first)

/-- Takes the result of a thread that has finished, and frees its stack. -/
def join (to handle : Var) (thread : Thread) : Except Fault Memory := do
  let result ← m.present thread.result
  m.vacant frame to
  let m := (m.write (frame.owner handle) .hole).write { address := thread.result } .hole
  (m.set (frame.local to) result).pop (.bottom thread.id 0 0)

end Memory

/-- Nothing if the process halts. -/
def System.step (program : Program) (system : System) (turn : Nat) (answer : Option Nat) :
    Except Fault (Option System) := do
  let ⟨threads, m⟩ := system
  let some thread := threads[turn]? | return some ⟨threads, m⟩
  let some (frame, code, callers) := thread.running | return some ⟨threads, m⟩
  let moved (running) := threads.set turn { thread with running }
  match code with
  | .spawn to callee job kinds next =>
    let (child, m) ← m.spawn frame program to callee job kinds
    return some ⟨moved (frame, next, callers) ++ [child], m⟩
  | .join to handle next =>
    let marks := (← m.elements frame handle).toList.map (·.asView)
    let some child := threads.find? fun child =>
      child.running.isNone && child.id ≠ [] && child.marks.map some = marks
      | return some ⟨threads, m⟩
    return some ⟨(moved (frame, next, callers)).filter (·.id ≠ child.id),
      ← m.join frame to handle child⟩
  | code =>
    -- A thread's function recovers from any panic.
    if code matches .unwind && callers.isEmpty && thread.id ≠ [] then return none
    match ← Tenure.step program answer (.running frame code callers m) with
    | .halted | .running _ .halt .. => return none
    | .running frame code callers m => return some ⟨moved (frame, code, callers), m⟩
    | .finished m => return some ⟨moved none, m⟩

def Program.initial (program : Program) : System :=
  let entry : Frame := ⟨[], 0, 0, (program.function 0).locals, []⟩
  ⟨[⟨[], [], default, some (entry, .goto 0, [])⟩],
    Memory.push { stacks := #[#[]], globals := .replicate program.globals.size none } entry⟩

/-- Whose turn it is at each step, and the answer that it gets. -/
abbrev Schedule := List (Nat × Option Nat)

/-- The system after those steps, or the first fault on the way. Nothing if the process halts. -/
def Program.run (program : Program) (schedule : Schedule) : Except Fault (Option System) :=
  schedule.foldlM (init := program.initial) fun
    | some system, (turn, answer) => system.step program turn answer
    | none, _ => return none

end Tenure

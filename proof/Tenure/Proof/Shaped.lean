import Tenure.Kernel.Threads
import Tenure.Kernel.Types

/-! # What the proofs of the other checks take from that of the ownership check -/

namespace Tenure

namespace Program

variable (program : Program)

/-- The address is one for views of that kind. -/
def KindAt (address : Address) (kind : Kind) : Prop :=
  program.typeAt address = some kind.type ∧
    program.shape kind.type = .view (program.targetOf kind) kind.exclusive ∧
    kind.marks = decide (program.targetOf kind = .mark)

def Points (region : Region) : Target → Prop
  | .one t => region.window = .whole ∧ program.typeAt region.address = some t
  | .slice element => ∃ low high, region.window = .range low high ∧ ∀ index, low ≤ index →
      index < high → program.typeAt (region.address.extend [.part index]) = some element
  | .member sum => ∃ tag t, region.window = .member tag ∧
      (program.shape sum).part (.part tag) = some t ∧ program.typeAt region.address = some t
  | .shell => ∀ path, region.window.admits path → program.typeAt (region.address.extend path) = none
  | .mark => region.window.isEmpty

end Program

/-- Nothing points into a vault. -/
def Region.Unvaulted (region : Region) : Prop :=
  region.window.isEmpty = false → ∀ share type, region.address.root ≠ .vault share type

structure Shaped (program : Program) (m : Memory) : Prop where
  stored {address view} : m.get address = some (.view view) → program.KindAt address view.kind
  points {address view} : m.get address = some (.view view) → view ∈ m.views →
    program.Points view.region (program.targetOf view.kind)
  rooted {address view} : m.get address = some (.view view) → view ∈ m.views →
    view.region.window.isEmpty = false → (m.root view.region.address.root).isSome
  unvaulted {address view} :
    m.get address = some (.view view) → view ∈ m.views → view.region.Unvaulted

/-- The frame is the last on its thread's stack. -/
structure Frame.Shaped (program : Program) (frame : Frame) (m : Memory) : Prop where
  locals : frame.locals = (program.function frame.function).locals
  size : (m.stack frame.thread).size = frame.base + frame.locals.size
  own {cell view} : m.get cell = some (.view view) → frame.outlivedBy cell.root = false →
    ∃ var path, frame.parameters.length ≤ var ∧ cell = (frame.local var).extend path
  leased {index : Nat} {lease parameter} : frame.parameters[index]? = some (some lease) →
    (program.function frame.function).parameters[index]? = some parameter → lease ∈ m.leases →
    m.holds lease.pointer → program.Points lease.pointer.toRegion parameter.target
  unvaulted {index : Nat} {lease} : frame.parameters[index]? = some (some lease) →
    lease ∈ m.leases → m.holds lease.pointer → lease.pointer.Unvaulted

def State.Shaped (program : Program) : State → Prop
  | .running frame _ _ m => Tenure.Shaped program m ∧ frame.Shaped program m
  | .finished m => Tenure.Shaped program m
  | .halted => True

structure System.Shaped (program : Program) (system : System) : Prop where
  memory : Tenure.Shaped program system.memory
  threads {thread} : thread ∈ system.threads → (thread.state system.memory).Shaped program
  distinct : system.threads.Pairwise (·.id.number ≠ ·.id.number)
  /-- No number is given twice. -/
  numbered {thread} :
    thread ∈ system.threads → ∀ number ∈ 0 :: thread.id, number < system.memory.stacks.size
  /-- Each stack is a thread's. -/
  stacks {id index type} : (system.memory.root (.stack id index type)).isSome →
    ∃ thread ∈ system.threads, thread.id = id
  /-- A thread's handle is never copied or lost. -/
  marks {thread mark} : thread ∈ system.threads → mark ∈ thread.marks →
    ∃ cell, ∀ other, system.memory.get other = some (.view mark) ↔ other = cell
  /-- A thread that has finished has left only its result. -/
  finished {thread} : thread ∈ system.threads → thread.running = none → ∀ {index type path view},
    system.memory.get ⟨.stack thread.id index type, path⟩ = some (.view view) →
      thread.id ≠ [] ∧ thread.result = { root := .stack thread.id index type }

end Tenure

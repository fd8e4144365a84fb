import Tenure.Check.Types
import Tenure.Kernel.Machine

/-! # What the proof of the view check takes from that of the ownership check -/

namespace Tenure

namespace Program

variable (program : Program)

/-- The frames are the running one and then its callers. -/
def rootType : List Frame → Root → TypeId
  | _, .global index => program.globals.getD index 0
  | [], .stack _ => 0
  | frame :: frames, .stack index =>
    if frame.base ≤ index then (program.function frame.function).locals.getD (index - frame.base) 0
    else rootType frames (.stack index)

/-- The type of an address, whether or not anything is there. -/
def typeAt (frames : List Frame) (address : Address) : Option TypeId :=
  program.partType (program.rootType frames address.root) address.path

def Points (frames : List Frame) (region : Region) : Target → Prop
  | .one t => region.window = .whole ∧ program.typeAt frames region.address = some t
  | .slice element => ∃ low high, region.window = .range low high ∧ ∀ index, low ≤ index →
      index < high → program.typeAt frames (region.address.extend [.part index]) = some element
  | .member sum => ∃ tag t, region.window = .member tag ∧
      (program.shape sum).part (.part tag) = some t ∧ program.typeAt frames region.address = some t
  | .shell => ∀ path, region.window.admits path →
      program.typeAt frames (region.address.extend path) = none

end Program

structure Shaped (program : Program) (frame : Frame) (callers : List Frame) (m : Memory) : Prop where
  size : m.stack.size = frame.base + (program.function frame.function).locals.size
  stored {address view} : m.get address = some (.view view) →
    program.typeAt (frame :: callers) address = some view.kind.type ∧
      program.shape view.kind.type = .view (program.targetOf view.kind) view.kind.exclusive
  points {address view} : m.get address = some (.view view) → view ∈ m.views →
    program.Points (frame :: callers) view.region (program.targetOf view.kind)
  rooted {address view} : m.get address = some (.view view) → view ∈ m.views →
    view.region.window.isEmpty = false → (m.root view.region.address.root).isSome
  leased {index : Nat} {lease parameter} : frame.parameters[index]? = some (some lease) →
    (program.function frame.function).parameters[index]? = some parameter →
    lease ∈ m.leases → m.holds lease.pointer →
    program.Points (frame :: callers) lease.pointer.toRegion parameter.target

def State.Shaped (program : Program) : State → Prop
  | .running frame _ callers m => Tenure.Shaped program frame (callers.map (·.frame)) m
  | _ => True

end Tenure

import Tenure.Kernel.Memory

/-! # Finding places -/

namespace Tenure

/-- One call of a function. -/
structure Frame where
  thread : ThreadId
  function : Nat
  /-- Where its variables start on the thread's stack, and their types. -/
  base : Nat
  locals : Array TypeId
  /-- A parameter has no place if a view on the way to its argument had ended. -/
  parameters : List (Option Lease)

def Frame.local (frame : Frame) (var : Var) : Address :=
  { root := .stack frame.thread (frame.base + var) (frame.locals.getD var 0) }

/-- The root is no variable of this call or of one that it makes. -/
def Frame.outlivedBy (frame : Frame) : Root → Bool
  | .stack thread index _ => thread ≠ frame.thread || index < frame.base
  | _ => true

def Frame.owner (frame : Frame) (var : Var) : Pointer := { address := frame.local var }

def Pointer.enter (pointer : Pointer) (key : Key) (window := Window.whole) : Pointer :=
  { pointer with address := pointer.address.extend [key], window }

namespace Memory

variable (m : Memory) (frame : Frame)

def number (var : Var) : Except Fault Nat := do
  let .scalar bits ← m.present (frame.local var) | throw .confusion
  return bits

def follow (address : Address) : Except Fault View := do
  let .view view ← m.present address | throw .confusion
  require (view ∈ m.views) .endedView
  return view

/-- Nothing if the step fails. -/
def advance (pointer : Pointer) (step : Step) : Except Fault (Option Pointer) :=
  match step, pointer.window with
  | .field index, .whole | .item index, .whole => do
    let .node _ parts ← m.present pointer.address | throw .confusion
    require (index < parts.size) .confusion
    return pointer.enter (.part index)
  | .payload wanted, .whole => do
    let .variant _ tag _ ← m.present pointer.address | throw .confusion
    require (tag = wanted) .wrongVariant
    return pointer.enter (.part tag)
  | .content, .whole => do
    let .variant _ tag _ ← m.present pointer.address | throw .confusion
    return pointer.enter (.part tag) (.member tag)
  | .frozen, .whole => do
    let .handle share tie _ ← m.present pointer.address | throw .confusion
    require (tie = .strong || tie = .peek) .confusion
    let _ ← m.share share
    return some { pointer.enter (.part 0) with writable := false }
  | .elements, .whole => do
    let .node _ parts ← m.present pointer.address | throw .confusion
    return some { pointer with window := .range 0 parts.size }
  | .index index, .range low high => do
    let index ← m.number frame index
    return if low + index < high then pointer.enter (.part (low + index)) else none
  | .range first last, .range low high => do
    let first ← m.number frame first
    let last ← m.number frame last
    return if first ≤ last ∧ low + last ≤ high then
      some { pointer with window := .range (low + first) (low + last) } else none
  | .target kind, .whole => do
    let .view view ← m.present pointer.address | throw .confusion
    require (view.kind = kind) .confusion
    require (view ∈ m.views) .endedView
    return some ⟨view.region, view, pointer.writable && view.kind.exclusive⟩
  | .upcast _ tag, .whole => return some { pointer with window := .member tag }
  | .downcast wanted, .member tag =>
    return if tag = wanted then some { pointer with window := .whole } else none
  | .shell, .range .. => return some { pointer with window := .range 0 0 }
  | .shell, _ => return pointer.enter .shell
  | .witness var, _ => do
    let _ ← m.follow (frame.local var)
    return pointer
  | _, _ => throw .confusion

def walk (pointer : Pointer) : List Step → Except Fault (Option Pointer)
  | [] => return pointer
  | step :: steps => do
    let some next ← m.advance frame pointer step | return none
    walk next steps

def start (var : Var) : Except Fault Pointer :=
  match frame.parameters[var]? with
  | none => return frame.owner var
  | some none => throw .endedView
  | some (some lease) => do
    require (lease ∈ m.leases && m.holds lease.pointer) .endedView
    return lease.pointer

/-- Nothing if a step fails. -/
def locate (place : Place) : Except Fault (Option Pointer) := do
  m.walk frame (← m.start frame place.var) place.steps

def locateAll : List Place → Except Fault (Option (List Pointer))
  | [] => return some []
  | place :: places => do
    let some pointer ← m.locate frame place | return none
    return (← locateAll places).map (pointer :: ·)

/-- What a primitive may look at must be there: the value, or a slice's elements. -/
def inspect (pointer : Pointer) : Except Fault Unit :=
  match pointer.window with
  | .range low high =>
    require (high ≤ low || (m.get (pointer.address.extend [.part (high - 1)])).isSome) .absent
  | _ =>
    require (pointer.address.path.getLast? = some .shell ||
      (m.get pointer.address).any (!·.isHole)) .absent

end Memory

end Tenure

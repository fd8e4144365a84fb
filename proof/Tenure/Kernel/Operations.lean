import Tenure.Kernel.Places

/-! # What each operation does to memory -/

namespace Tenure

inductive Outcome
  | done (memory : Memory)
  | failed (memory : Memory)

def Disposal.check (value : Value) : Disposal → Except Fault Bool
  | .forget => do
    require (value.within .nothing) .leak
    return true
  | .free => do
    require value.whole .doubleFree
    require (value.within .free) .skippedDestructor
    return true
  | .release =>
    match value with
    | .node _ parts => do require (parts.all (·.within .nothing)) .leak; return true
    | .variant _ _ payload => do require (payload.within .nothing) .leak; return true
    | _ => throw .doubleFree
  | .vacate =>
    match value with
    | .node _ parts => return parts.isEmpty
    | _ => throw .doubleFree

def Value.reshape (change : Array Value → Array Value) : Value → Value
  | .node duty parts => .node duty (change parts)
  | value => value

def Share.count (share : Share) (tie : Tie) (change : Nat → Nat) : Share :=
  match tie with
  | .strong | .vault => { share with owners := change share.owners }
  | .weak | .peek => { share with others := change share.others }

namespace Memory

variable (m : Memory) (frame : Frame)

/-- What is at a place that is to be overwritten. -/
def target (pointer : Pointer) : Except Fault Value := do
  require pointer.writable .readOnly
  require (pointer.window = .whole) .confusion
  m.find pointer.address

def write (pointer : Pointer) (value : Value) : Memory :=
  (m.overwrite pointer).set pointer.address value

def vacant (var : Var) : Except Fault Unit := do
  require (← m.find (frame.local var)).isHole .leak

def exchange (pointer : Pointer) (var : Var) : Except Fault Memory := do
  let old ← m.target pointer
  let new ← m.find (frame.local var)
  let m := m.write (frame.owner var) old
  require (m.holds pointer) .endedView
  return m.write pointer new

def move (to : Var) (pointer : Pointer) : Except Fault Memory := do
  m.vacant frame to
  let _ ← m.present pointer.address
  m.exchange frame pointer to

def readAll (m : Memory) : List Pointer → Except Fault Memory
  | [] => return m
  | pointer :: pointers => do
    require (m.holds pointer) .endedView
    m.inspect pointer
    (m.access pointer false).readAll pointers

def putNumber (pointer : Pointer) (bits : Nat) : Except Fault Memory := do
  require (m.holds pointer) .endedView
  match ← m.target pointer with
  | .hole | .scalar _ => return m.write pointer (.scalar bits)
  | _ => throw .confusion

def elements (var : Var) : Except Fault (Array Value) := do
  let .node _ parts ← m.present (frame.local var) | throw .confusion
  return parts

/-- Changes the elements of a list, in storage of their own. -/
def reallocate (list : Var) (change : Array Value → Array Value) : Memory :=
  (m.overwrite (frame.owner list)).modify (frame.local list) (·.reshape change)

/-- The share that a handle at the pointer stands for. -/
def shareAt (pointer : Pointer) : Except Fault (Nat × Tie × Value × Share) := do
  require (pointer.window = .whole) .confusion
  let .handle index tie payload ← m.present pointer.address | throw .confusion
  return (index, tie, payload, ← m.share index (others := tie = .weak))

def vaultAt (pointer : Pointer) : Except Fault (Nat × Share) := do
  let (index, tie, _, share) ← m.shareAt pointer
  require (tie = .vault && share.isVault) .confusion
  return (index, share)

/-- Puts the first handle of a new share in a local. -/
def allot (to : Var) (share : Share) (tie : Tie) (payload : Value) : Memory :=
  { m with shares := m.shares.push share }.set (frame.local to) (.handle m.shares.size tie payload)

/-- Goes on with the place, unless finding it fails. -/
@[inline] def «at» (place : Place) (next : Pointer → Except Fault Outcome) :
    Except Fault Outcome := do
  let some pointer ← m.locate frame place | return .failed m
  next pointer

end Memory

/-- `answer` is what the primitive gives, if the operation has one: a number, or failure. -/
def Op.execute (m : Memory) (frame : Frame) (answer : Option Nat) : Op → Except Fault Outcome
  | .discard place how => m.at frame place fun pointer => do
    if ← how.check (← m.target pointer) then return .done (m.write pointer .hole)
    else return .failed m
  | .compute to _ operands => do
    let some pointers ← m.locateAll frame operands | return .failed m
    let some bits := answer | return .failed m
    let some to := to | .done <$> m.readAll pointers
    m.at frame to fun pointer => do .done <$> (← m.readAll pointers).putNumber pointer bits
  | .literal to value => do
    m.vacant frame to
    require (value.all (·.asView.isNone)) .confusion
    return .done (m.set (frame.local to) value)
  | .copy to source => m.at frame source fun pointer => do
    m.vacant frame to
    require (pointer.window = .whole) .confusion
    let value ← m.find pointer.address
    require value.whole .absent
    require value.copyable .copiedOwner
    return .done ((m.access pointer false).set (frame.local to) value)
  | .borrow to source kind => m.at frame source fun pointer => do
    m.vacant frame to
    m.inspect pointer
    require (pointer.writable || !kind.exclusive) .readOnly
    return .done ((m.access pointer kind.exclusive).grant (frame.local to) pointer.toRegion kind)
  | .split left right source middle kind => m.at frame source fun pointer => do
    let .range low high := pointer.window | throw .confusion
    let middle := low + (← m.number frame middle)
    if high < middle then return .failed m
    m.vacant frame left
    m.inspect pointer
    require (pointer.writable || !kind.exclusive) .readOnly
    let m := m.access pointer kind.exclusive
    let m := m.grant (frame.local left) ⟨pointer.address, .range low middle⟩ kind
    m.vacant frame right
    return .done (m.grant (frame.local right) ⟨pointer.address, .range middle high⟩ kind)
  | .move to source _ => m.at frame source fun pointer => .done <$> m.move frame to pointer
  | .convert to source length => do
    let parts ← m.elements frame source
    if length.all (· = parts.size) then .done <$> m.move frame to (frame.owner source)
    else return .failed m
  | .store place source => m.at frame place fun pointer => do
    let _ ← m.present (frame.local source)
    require ((← m.target pointer).within .nothing) .leak
    let m ← m.exchange frame pointer source
    return .done (m.write (frame.owner source) .hole)
  | .exchange place other => m.at frame place fun pointer => do
    let _ ← m.present pointer.address
    let _ ← m.present (frame.local other)
    .done <$> m.exchange frame pointer other
  | .swap first second => m.at frame first fun left => m.at frame second fun right => do
    if left.covers right.address || right.covers left.address then return .failed m
    let one ← m.target left
    let other ← m.target right
    require (!one.isHole && !other.isHole) .absent
    let m := m.write left other
    require (m.holds right) .endedView
    return .done (m.write right one)
  | .insert list index source => do
    let index ← m.number frame index
    if (← m.elements frame list).size < index then return .failed m
    let value ← m.present (frame.local source)
    let m := m.write (frame.owner source) .hole
    return .done (m.reallocate frame list (·.insertIdxIfInBounds index value))
  | .remove to list index => do
    let index ← m.number frame index
    let some value := (← m.elements frame list)[index]? | return .failed m
    m.vacant frame to
    return .done ((m.reallocate frame list (·.eraseIdxIfInBounds index)).set (frame.local to) value)
  | .define index source => do
    let some none := m.globals[index]? | return .failed m
    let value ← m.present (frame.local source)
    let m := m.write (frame.owner source) .hole
    return .done { m with globals := m.globals.setIfInBounds index value }
  | .global to index type => do
    if (m.root (.global index)).isNone then return .failed m
    m.vacant frame to
    return .done
      (m.grant (frame.local to) { address.root := .global index } { type, exclusive := false })
  | .empty to kind => do
    m.vacant frame to
    return .done (m.grant (frame.local to) ⟨{ root := .global 0 }, .range 0 0⟩ kind)
  | .freeze to source type sharing => do
    let [value] := (← m.elements frame source).toList | return .failed m
    m.vacant frame to
    let share := { isVault := false, sharing, type, owners := 1, payload := value }
    return .done ((m.write (frame.owner source) .hole).allot frame to share .strong value)
  | .clone to source tie => m.at frame source fun pointer => do
    let (index, old, payload, share) ← m.shareAt pointer
    require ((tie = .strong || tie = .weak) && (old = .strong || old = .weak)) .confusion
    if tie = .strong && share.owners = 0 then return .failed m
    m.vacant frame to
    let m := (m.access pointer false).recount index (·.count tie (· + 1))
    return .done (m.set (frame.local to) (.handle index tie payload))
  | .unshare to source onlyLast => do
    let (index, tie, payload, share) ← m.shareAt (frame.owner source)
    let isLast := tie = .strong && share.owners = 1
    if onlyLast && !isLast || tie = .vault && !share.payload.isHole then return .failed m
    m.vacant frame to
    let m := (m.write (frame.owner source) .hole).recount index fun share =>
      if isLast then { share with owners := 0, payload := .hole } else share.count tie (· - 1)
    return .done (m.set (frame.local to) (.node .nothing (if isLast then #[payload] else #[])))
  | .build to type sharing => do
    m.vacant frame to
    let share := { isVault := true, sharing, type, owners := 1, payload := .hole }
    return .done (m.allot frame to share .vault (.scalar 0))
  | .put vault source => m.at frame vault fun pointer => do
    let (index, share) ← m.vaultAt pointer
    if !share.payload.isHole then return .failed m
    let payload ← m.present (frame.local source)
    let m := (m.access pointer false).write (frame.owner source) .hole
    return .done (m.recount index ({ · with payload }))
  | .take to vault => m.at frame vault fun pointer => do
    let (index, share) ← m.vaultAt pointer
    if share.payload.isHole || 0 < share.others then return .failed m
    m.vacant frame to
    let m := (m.access pointer false).recount index ({ · with payload := .hole })
    return .done (m.set (frame.local to) share.payload)
  | .peek to vault => m.at frame vault fun pointer => do
    let (index, share) ← m.vaultAt pointer
    if share.payload.isHole then return .failed m
    m.vacant frame to
    let m := (m.access pointer false).recount index (·.count .peek (· + 1))
    return .done (m.set (frame.local to) (.handle index .peek share.payload))

end Tenure

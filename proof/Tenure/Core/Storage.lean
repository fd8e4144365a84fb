import Tenure.Core.Operations
import Tenure.Core.Shares

/-! # The instructions on values and storage -/

namespace Tenure.Expand

/-- `use`. A copy changes nothing, so its places need not be checked beforehand. -/
def assign (input : Input) (result : Found) : Emit Unit := do
  if input.use = .move then
    checkAll [input] result
    return ← give result (← input.carry)
  let failed ← edgeOf [input.toFound, result]
  match input.literal with
  | some (.scalar bits) => emit (.compute result.place (constantly bits) []) failed
  | some value => emit (.store result.place (← constant input.type value)) failed
  | none =>
    if !result.indexed && (← program).isScalar input.type then
      return ← emit (.compute result.place identity [input.place]) failed
    let copy ← if result.indexed then temporary input.type else carrier input.type
    emit (.copy copy input.place) (← edgeOf [input.toFound])
    -- Only a bad index in the result can fault after the read has ended views.
    emit (.store result.place copy) (← edgeOf [result])

/-- Which member of its `dyn` a value of this type is. -/
def memberOf (dyn type : TypeId) (tag : Option TypeId) : Emit Nat := do
  let .dyn members := (← program).kind dyn | throw "a conversion to what is no `dyn`"
  let some index := members.findIdx? fun member =>
    member.type = type && (member.tag.isNone || member.tag = tag)
      | throw "a `dyn` without that member"
  return index

/-- The wide view is made through the thin one. -/
def unsizeView (view : Var) (source to : TypeId) (tag : Option TypeId) : Emit Var := do
  let core ← program
  let widen : Step ← if core.kind (core.element to) matches .slice _ then pure .elements
    else .upcast (core.element to) <$> memberOf (core.element to) (core.element source) tag
  let wide ← carrier to
  emit (.borrow wide ⟨view, [.target (core.viewKind source), widen]⟩ (core.viewKind to))
  forget view
  return wide

def unsizeBox (box : Var) (source to : TypeId) (tag : Option TypeId) : Emit Var := do
  let core ← program
  let old := core.element source
  let new := core.element to
  let content ← disclose box old
  match core.kind old, core.kind to, core.kind new with
  | .array _ slice _, .buffer .., _ | .array _ slice _, _, .slice _ =>
    let list ← carrier slice
    emit (.convert list content none)
    if core.kind to matches .buffer .. then bufferOf to list else enclose to list
  | .dyn members, _, _ =>
    let dyn ← carrier new
    cases content members.size fun index => do
      let member := members.getD index default
      let value ← unwrap content index member.type
      emit (.store dyn (← gather new (← memberOf new member.type member.tag) [value]))
    enclose to dyn
  | _, _, _ => enclose to (← gather new (← memberOf new old tag) [content])

/-- The share keeps its type, and any other handles: this one is traded for a wide one. -/
def unsizeHandle (handle : Var) (source to : TypeId) (tag : Option TypeId) : Emit Var := do
  let core ← program
  let wide ← carrier to
  let trade (thin : Var) (member : Core.Member) : Emit Unit := do
    cloneWide wide (← memberOf (core.element to) member.type member.tag) thin
    giveUp thin member.type
  if core.isWide source then openWide handle fun thin member _ => trade thin member
  else trade handle ⟨core.element source, tag⟩
  return wide

/-- The local is only ever given a new box, and moved from. -/
def isOnlyHandle (place : Place) : Emit Bool := do
  let .defined body := (← read).function.kind | return false
  return place.steps.isEmpty && (← modeOf place.var).isNone &&
    body.blocks.all (·.instructions.all fun instruction =>
      (instruction.op = .boxNew || instruction.result.all (·.var != place.var)) &&
      (instruction.op = .end || instruction.operands.all fun
        | .place use other => use = .move || other.var != place.var
        | _ => true))

def unsize (input : Input) (to : TypeId) (tagSlot : Nat) : Emit Var := do
  let tag := (← read).function.types[tagSlot]?
  if (← program).isWide to then return ← unsizeHandle (← input.carry) input.type to tag
  -- All the handles to a share of elements have one type.
  if ((← program).handle to).isSome && !(← isOnlyHandle input.place) then
    throw "a share that becomes a slice when it may have other handles"
  let value ← input.carry
  match (← program).kind to with
  | .view .. => unsizeView value input.type to tag
  | .raw _ =>
    let raw ← carrier to
    emit (.compute (some raw) identity [value])
    forget value
    return raw
  | _ => unsizeBox value input.type to tag

/-- Glue discharges the duty of a value with a destructor, once it has dealt with the parts. -/
def endLocal (var : Var) : Emit Unit := do
  let found ← find { var }
  if (← read).function.isGlue && var != 0 && (← modeOf var).isSome &&
      (← program).duty found.type = .destroy then
    let there ← newLabel
    let gone ← newLabel
    finish (.test found.place.var [] there gone)
    enter there
    emit (.discard found.place .release)
    continueAt gone
  forget found.place

/-- What a raw pointer points to. -/
def pointee (pointer : Input) : Emit Found := do
  Found.step { place := ← pointer.take, type := pointer.type } [] .target

def execute (instruction : Core.Instruction) (inputs : List Input) (result : Option Found) :
    Emit Unit := do
  let core ← program
  let function := (← read).function
  let index := instruction.index
  -- Finds the places, makes a value, and stores it.
  let staged (make : Emit Var) : Emit Unit := do
    checkAll inputs result
    give result (← make)
  if ← inGlue instruction.op inputs result then return
  match instruction.op, inputs, result with
  | .use, [input], some result => assign input result
  | .view, [input], some to => staged do
    let view ← carrier to.type
    emit (.borrow view input.place (core.viewKind to.type))
    return view
  | .viewGlobal, _, some to => staged (viewGlobal index to.type)
  | .make, _, some to => staged do
    let parts ← inputs.mapM (·.carry)
    if let ([value], true) := (parts, (core.type to.type).isCell) then makeCell to.type value
    else gather to.type index parts
  | .boxNew, [input], some to => staged do enclose to.type (← input.carry)
  | .unsize, [input], some to => staged (unsize input to.type index)
  | .fnPointer, _, some to => staged (literal to.type (.scalar (function.callees.getD index 0)))
  | .call, _, _ => call (function.callees.getD index 0) inputs result
  | .drop, [input], _ => drop input
  | .end, _, _ =>
    let [.place _ place] := instruction.operands | throw "an `end` of what is no local"
    for watch in (← get).watchesFrom.getD place.var [] do forget watch
    endLocal place.var
  | .boxFree, [input], _ =>
    if core.kind input.type matches .buffer .. then
      emit (.discard (input.place.then [.field 0]) .vacate)
    emit (.discard input.place .release)
  | .replace, [place, value], _ => staged do
    let value ← value.carry
    emit (.exchange place.place value)
    return value
  | .swap, [first, second], _ =>
    checkAll inputs none
    -- Two exclusive views at once show that the places are apart.
    let kind := core.exclusiveView first.type
    let left ← carrier kind.type
    let right ← carrier kind.type
    emit (.borrow left first.place kind)
    emit (.borrow right second.place kind)
    look [⟨right, [.witness left]⟩]
    forget left
    forget right
    emit (.swap first.place second.place)
  -- Pools only decide where memory is placed.
  | .poolOpen, _, _ | .poolClose, _, _ | .poolPause, _, _ | .poolResume, _, _ => pure ()
  | .rawRead, [pointer], _ => staged do Input.carry { toFound := ← pointee pointer, use := .move }
  | .rawWrite, [pointer, value], _ =>
    checkAll inputs none
    give (← pointee pointer) (← value.carry)
  | .forget, _, _ | .rawSlice, _, _ | .boxIntoRaw, _, _ | .boxFromRaw, _, _ =>
    throw "an unsafe change of ownership"
  | .cellSwap, [cell, _], _ =>
    if (core.handle cell.type).isNone then return ← measure .atomicSwap inputs result
    let some to := result | throw "a box that is stored nowhere"
    staged (operateOnShare .cellSwap inputs to.type)
  | .shareClone, _, some to | .shareUpgrade, _, some to | .shareUnwrap, _, some to
  | .shareSlice, _, some to | .cellPeek, _, some to =>
    staged (operateOnShare instruction.op inputs to.type)
  | .spawn, [job], some to => staged do
    let callee := functionOf (function.callees.getD index 0)
    let job ← job.carry
    let handle ← carrier to.type
    write (.spawn handle callee job (core.marks to.type))
    return handle
  | .join, [thread], some to => staged do
    let handle ← thread.carry
    let box ← carrier to.type
    write (.join box handle)
    return box
  | _, _, _ => operate instruction inputs result

end Tenure.Expand

import Tenure.Core.Calls
import Tenure.Core.Operations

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
    emit (.copy copy input.place) failed
    emit (.store result.place copy) failed

/-- Which member of its `dyn` a value of this type is. -/
def memberOf (dyn type : TypeId) (tag : Option TypeId) : Emit Nat := do
  let .dyn members := (← program).kind dyn | throw "a conversion to what is no `dyn`"
  let some index := members.findIdx? fun member =>
    member.type = type && (member.tag.isNone || member.tag = tag) | throw "a `dyn` without that member"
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
  let content ← carrier old
  emit (.move content ⟨box, [.field 0]⟩)
  emit (.discard box .release)
  match core.kind old, core.kind to, core.kind new with
  | .array _ slice _, .buffer .., _ | .array _ slice _, _, .slice _ =>
    let list ← carrier slice
    emit (.convert list content none)
    if core.kind to matches .buffer .. then bufferOf to list else gather to 0 [list]
  | .dyn members, _, _ =>
    let dyn ← carrier new
    cases content members.size fun index => do
      let member := members.getD index default
      let value ← unwrap content index member.type
      emit (.store dyn (← gather new (← memberOf new member.type member.tag) [value]))
    gather to 0 [dyn]
  | _, _, _ => gather to 0 [← gather new (← memberOf new old tag) [content]]

def unsize (input : Input) (to : TypeId) (tagSlot : Nat) : Emit Var := do
  let tag := (← read).function.types[tagSlot]?
  let value ← input.carry
  match (← program).kind to with
  | .view .. => unsizeView value input.type to tag
  | .raw _ =>
    let raw ← carrier to
    emit (.compute (some raw) identity [value])
    forget value
    return raw
  | _ => unsizeBox value input.type to tag

def drop (input : Input) : Emit Unit := do
  match ((← program).type input.type).glue with
  | some glue => call glue [input] none
  | none => emit (.discard input.value .free)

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

def execute (instruction : Core.Instruction) (inputs : List Input) (result : Option Found) : Emit Unit := do
  let core ← program
  let function := (← read).function
  let index := instruction.index
  -- Finds the places, makes a value, and stores it.
  let staged (make : Emit Var) : Emit Unit := do
    checkAll inputs result
    give result (← make)
  match instruction.op, inputs, result with
  | .use, [input], some result => assign input result
  | .view, [input], some to => staged do
    let view ← carrier to.type
    emit (.borrow view input.place (core.viewKind to.type))
    return view
  | .viewGlobal, _, some to => staged (viewGlobal index to.type)
  | .make, _, some to => staged do
    let parts ← inputs.mapM (·.carry)
    if (core.type to.type).isCell && inputs.all (core.isScalar ·.type) then parts.forM nameCell
    gather to.type index parts
  | .boxNew, [input], some to => staged do gather to.type 0 [← input.carry]
  | .unsize, [input], some to => staged (unsize input to.type index)
  | .fnPointer, _, some to => staged (literal to.type (.scalar (function.callees.getD index 0)))
  | .call, _, _ => call (function.callees.getD index 0) inputs result
  | .drop, [input], _ => drop input
  | .end, _, _ =>
    let [.place _ place] := instruction.operands | throw "an `end` of what is no local"
    for watch in (← get).watchesFrom.getD place.var [] do forget watch
    endLocal place.var
  | .boxFree, [input], _ =>
    if core.kind input.type matches .buffer .. then emit (.discard (input.place.then [.field 0]) .vacate)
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
  | .forget, [input], _ =>
    -- Glue forgets a counted handle that is not the last, and none has been cloned.
    unless function.isGlue && core.kind input.type matches .box _ .rc | .box _ .arc do
      throw "an unsafe change of ownership"
    finish .halt
    enter (← newLabel)
  | .rawSlice, _, _ | .boxIntoRaw, _, _ | .boxFromRaw, _, _ => throw "an unsafe change of ownership"
  | .shareClone, _, _ | .shareUpgrade, _, _ | .shareUnwrap, _, _ => throw "a share with several handles"
  | .cellSwap, _, _ | .cellPeek, _, _ => throw "a share whose payload changes"
  | .spawn, _, _ | .join, _, _ => throw "a thread"
  | _, _, _ => operate instruction inputs result

end Tenure.Expand

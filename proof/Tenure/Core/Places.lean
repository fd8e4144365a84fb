import Tenure.Core.Emit

/-! # Places -/

namespace Tenure.Expand

/-- One of Core's places, as the kernel spells it. A slice or a `dyn` comes with its window. -/
structure Found where
  place : Place
  type : TypeId
  /-- Finding it checks an index. -/
  indexed : Bool := false
  /-- It lies behind a view, a box, a buffer or an index. -/
  indirect : Bool := false
  deriving Inhabited

def typeInSlot (slot : Nat) : Emit TypeId := return (← read).function.types.getD slot 0

def typeOfLocal (var : Var) : Emit TypeId := return (← get).locals.getD var 0

/-- Nothing for a true local. -/
def modeOf (var : Var) : Emit (Option Core.Mode) := do
  let parameters := (← read).function.parameters
  return if var = 0 then some .sink else parameters[var - 1]?.map (·.1)

/-- A sum whose payloads are no records. -/
def hasMembers (core : Core.Program) (type : TypeId) : Bool :=
  core.kind type matches .dyn _ || core.isWide type

/-- The way to a part of a struct, an array, a box or a variant. -/
def wayTo (core : Core.Program) (type : TypeId) (variant index : Nat) : List Step :=
  if core.kind type matches .array .. then [.item index]
  else if hasMembers core type then [.payload variant]
  else if core.isSum type then [.payload variant, .field index]
  else [.field index]

def assemble (core : Core.Program) (type : TypeId) (variant : Nat) (parts : Array Value) : Value :=
  if core.isScalar type then .scalar variant
  else if core.isSum type then .variant (core.duty type) variant (.node .nothing parts)
  else if hasMembers core type then .variant (core.duty type) variant (parts.getD 0 .hole)
  else .node (core.duty type) parts

/-- Reaches into the variant that a local is known to hold. -/
@[inline] def watching (var : Var) (tag : Nat) (body : Place → Emit Unit) : Emit Unit := do
  let kind := (← program).watch
  let watch ← carrier kind.type
  let next ← newLabel
  emit (.borrow watch ⟨var, [.shell]⟩ kind)
  finish (.switch var [(tag, next)] impossible none)
  enter next
  body ⟨var, [.witness watch]⟩
  forget watch

/-- Takes the member out of a `dyn` or a wide handle that is known to hold it. -/
def unwrap (dyn : Var) (tag : Nat) (type : TypeId) : Emit Var := do
  let member ← carrier type
  watching dyn tag fun place => emit (.move member (place.then [.payload tag]))
  emit (.discard dyn .release)
  return member

/-- Runs the body on whichever of its `count` members the place is, with that member's tag. -/
@[inline] def forMember (place : Place) (count : Nat) (body : Nat → Place → Emit Unit) :
    Emit Unit := do
  let done ← newLabel
  for tag in [:count] do
    let member := place.then [.downcast tag]
    let another ← newLabel
    look [member.then [.shell]] another
    body tag member
    finish (.goto done)
    enter another
  finish .halt
  enter done

/-- A carrier with a new struct, array, box or variant, into which the parts are moved. -/
def gather (type : TypeId) (variant : Nat) (parts : List Var) : Emit Var := do
  let core ← program
  let whole ← carrier type
  let value := assemble core type variant (.replicate parts.length .hole)
  emit (.literal whole value)
  let fill (place : Place) : Emit Unit := do
    for (part, index) in parts.zipIdx do
      emit (.store (place.then (wayTo core type variant index)) part)
  if value matches .variant .. && !parts.isEmpty then watching whole variant fill else fill whole
  return whole

/-- Fills a place with plain data from outside the language. -/
def conjure (place : Place) (type : TypeId) (depth : Nat := 32) : Emit Unit := do
  let core ← program
  if core.isScalar type then return ← emit (.compute place unknown [])
  let refusal := "an owner or a view that comes from C or through a raw pointer"
  let depth + 1 := depth | throw refusal
  if core.duty type != .nothing then throw refusal
  let part (type : TypeId) : Emit Var := do
    let var ← carrier type
    conjure var type depth
    return var
  let variant (tag : Nat) : Emit Unit := do
    emit (.store place (← gather type tag (← (core.fields type tag).toList.mapM part)))
  match core.kind type with
  | .struct _ => variant 0
  | .enum variants =>
    let tag ← temporary core.number
    emit (.compute (some tag) unknown [])
    cases tag variants.size variant
  | .array element slice length =>
    let list ← literal slice (.node .nothing #[])
    let front ← literal core.number (.scalar 0)
    loop fun done => do
      emit (.compute none unknown []) done
      emit (.insert list front (← part element))
    let array ← carrier type
    emit (.convert array list length)
    emit (.store place array)
  | _ => throw refusal

/-- The true local that holds an index. -/
def indexIn (var : Var) : Emit Var := do
  let standIn := (← get).standIns.lookup var
  if standIn.isNone && (← modeOf var).isSome then
    let copy ← temporary (← typeOfLocal var)
    emit (.copy copy var)
    return copy
  let index := standIn.getD var
  -- Finding a place reads its indices, which matters only to an exclusive view of one.
  if (← get).exposed.contains var then look [index]
  return index

/-- The window that an unsized value is seen through. -/
def window (core : Core.Program) (type : TypeId) : List Step :=
  match core.kind type with
  | .slice _ => [.elements]
  | .dyn _ => [.content]
  | _ => []

/-- Where a bad index in one of the places goes on. -/
def edgeOf (places : List Found) : Emit Label :=
  if places.any (·.indexed) then panicked else pure impossible

/-- The `dyn` behind a wide handle is found by way of a view. -/
def Found.behindWide (base : Found) : Emit Found := do
  let core ← program
  let dyn := core.element base.type
  let kind := core.memberView base.type
  let view ← temporary kind.type
  look [base.place.then [.shell]] (← edgeOf [base])
  forMember (base.place.then [.content]) (core.members dyn).size fun tag thin =>
    emit (.borrow view (thin.then [.frozen, .upcast dyn tag]) kind)
  return { place := ⟨view, [.target kind]⟩, type := dyn, indirect := true }

/-- Takes one step from `base`, whose witnesses these are if it is an enum. -/
def Found.step (base : Found) (witnesses : List Var) (step : Core.Step) : Emit Found := do
  let core ← program
  let to (steps : List Step) (type : TypeId) : Found :=
    { base with place := base.place.then steps, type }
  let inside steps type : Found := { to steps type with indirect := true }
  let checked steps type : Emit Found := do
    if (← panicked) = impossible then throw "an index with no panic block"
    return { inside steps type with indexed := true }
  match step, core.kind base.type with
  | .field index, .array element .. => return to [.item index] element
  | .field index, _ =>
    if (core.type base.type).isCell && (core.handle base.type).isNone then
      let type := (core.fields base.type).getD index 0
      let state ← temporary type
      emit (.compute (some state) cellState [base.place]) (← panicked)
      return { place := state, type }
    return to [.field index] ((core.fields base.type).getD index 0)
  | .payload variant index, _ =>
    let way := if core.isSum base.type then witnesses.map .witness ++ [.payload variant] else []
    return to (way ++ [.field index]) ((core.fields base.type variant).getD index 0)
  | .inner, .buffer _ type .. | .inner, .box type _ =>
    -- Glue names the content of a handle that it has already given up.
    if core.isWide base.type && !(← read).function.isGlue then return ← base.behindWide
    return inside ((if (core.handle base.type).isSome then .frozen else .field 0) ::
      window core type) type
  | .target, .view type _ => return inside [.target (core.viewKind base.type)] type
  | .target, .raw type =>
    -- What a raw pointer points to is taken to be plain data that nothing else views.
    look [base.place] (← panicked)
    let data ← newLocal type
    conjure data type
    return { place := data, type }
  | .element index, .array element .. =>
    checked [.elements, .index (← indexIn index)] element
  | .element index, .slice element => checked [.index (← indexIn index)] element
  | .range low high, .array _ slice _ =>
    checked [.elements, .range (← indexIn low) (← indexIn high)] slice
  | .range low high, .slice _ => checked [.range (← indexIn low) (← indexIn high)] base.type
  | _, _ => throw "a step that does not fit its type"

def find (place : Core.Place) : Emit Found := do
  -- A `sink` parameter with a stand-in has moved there.
  let standIn := (← get).standIns.lookup place.var
  let var :=
    if standIn.isSome && (← modeOf place.var) == some .sink then standIn.getD 0 else place.var
  let mut found : Found := { place := var, type := ← typeOfLocal var }
  let mut taken := 0
  for step in place.steps do
    let witnesses ← match step with
      | .payload tag _ => do
        pure ((← get).watches.getD ({ place with steps := place.steps.take taken }, tag) [])
      | _ => pure []
    found ← found.step witnesses step
    taken := taken + 1
  return found

/-- The place of a `dyn` in a box as a value, rather than as something to point to. -/
def Found.value (found : Found) : Place :=
  if found.place.steps.getLast? == some .content then
    { found.place with steps := found.place.steps.dropLast }
  else found.place

end Tenure.Expand

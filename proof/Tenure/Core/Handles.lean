import Tenure.Core.Buffers

/-!
# Giving up handles

Freeing a value lowers the counts of the shares in it, and frees those that it was the last to own.
No code of the program's runs meanwhile, since the type has no glue.
-/

namespace Tenure.Expand

/-- The types of what a value owns directly. -/
def ownedTypes (core : Core.Program) (type : TypeId) : List TypeId :=
  match core.kind type with
  | .struct fields => fields.toList
  | .enum variants => variants.toList.flatMap (·.fields.toList)
  | .box _ .thread => []
  | .array element .. | .slice element | .box element _ | .buffer element .. => [element]
  | _ => []

def ownsHandle (core : Core.Program) (type : TypeId) : Bool := Id.run do
  let mut pending := [type]
  let mut seen : Std.HashSet TypeId := {type}
  for _ in [:core.types.size] do
    let next :: rest := pending | break
    if (core.handle next).isSome then return true
    pending := rest
    for part in ownedTypes core next do
      unless seen.contains part do
        seen := seen.insert part
        pending := part :: pending
  return false

def moveFrom (place : Place) (type : TypeId) : Emit Var := do
  let value ← carrier type
  emit (.move value place)
  return value

def singleton (value : Var) : Emit Var := do
  let list ← emptyList ((← program).listOf (← typeOfLocal value))
  append list value
  return list

def takeFirst (list : Var) (type : TypeId) (failed := impossible) : Emit Var := do
  let item ← carrier type
  emit (.remove item list (← front)) failed
  return item

/-- Uses each element up, those added meanwhile too, and then the list. -/
@[inline] def drain (list : Var) (type : TypeId) (use : Var → Emit Unit) : Emit Unit := do
  loop fun done => do use (← takeFirst list type done)
  emit (.discard list .vacate)

/-- Goes on with the thin handle in a wide one, which is used up, and with its member and tag. -/
@[inline] def openWide (wide : Var) (use : Var → Core.Member → Nat → Emit Unit) : Emit Unit := do
  let core ← program
  let type ← typeOfLocal wide
  let members := core.members (core.element type)
  cases wide members.size fun tag => do
    use (← unwrap wide tag (core.thin type tag)) members[tag]! tag

/-- Gives the content in a list, if this was its last owner. -/
def unshare (handle : Var) (content : TypeId) : Emit Var := do
  let unshareThin (handle : Var) (content : TypeId) : Emit Var := do
    let list ← carrier ((← program).listOf content)
    emit (.unshare list handle false)
    return list
  unless (← program).isWide (← typeOfLocal handle) do return ← unshareThin handle content
  let list ← emptyList ((← program).listOf content)
  openWide handle fun thin member tag => do
    drain (← unshareThin thin member.type) member.type fun value => do
      append list (← gather content tag [value])
  return list

def giveUp (handle : Var) (content : TypeId) : Emit Unit := do
  emit (.discard (← unshare handle content) .vacate)

/-- Goes on with the fields of the variant that an enum holds, which is used up. -/
@[inline] def openVariants (value : Var) (type count : Nat) (use : Nat → List Var → Emit Unit) :
    Emit Unit := cases value count fun tag => do
  let fields := ((← program).fields type tag).toList
  let parts ← fields.mapM carrier
  unless parts.isEmpty do
    watching value tag fun place => do
      for (part, index) in parts.zipIdx do
        emit (.move part (place.then [.payload tag, .field index]))
  emit (.discard value .release)
  use tag parts

/-- Frees the value in a local. What lies behind a pointer goes through a list of its type, and
`queues` are the lists that are being drained already, so that a recursive type needs only a
loop. -/
def dismantle (value : Var) (queues : List (TypeId × Var) := []) (depth : Nat := 64) :
    Emit Unit := do
  let core ← program
  let type ← typeOfLocal value
  unless ownsHandle core type do return ← emit (.discard value .free)
  let depth + 1 := depth | throw "a share that lies too deep in a type"
  let freeAll (list : Var) (content : TypeId) : Emit Unit :=
    drain list content fun item => match queues.lookup content with
      | some queue => append queue item
      | none => dismantle item ((content, list) :: queues) depth
  match core.handle type, core.kind type with
  | some (.strong, content), _ => freeAll (← unshare value content) content
  | some (.vault, content), _ =>
    let list ← emptyList (core.listOf content)
    let item ← carrier content
    let emptied ← newLabel
    emit (.take item value) emptied
    append list item
    continueAt emptied
    giveUp value content
    freeAll list content
  | some (_, content), _ => giveUp value content
  | none, .box content _ =>
    let list ← singleton (← moveFrom ⟨value, [.field 0]⟩ content)
    emit (.discard value .release)
    freeAll list content
  | none, .slice element => freeAll value element
  | none, .array element .. | none, .buffer element .. =>
    freeAll (← unpack (shown value type)) element
  | none, kind =>
    if let (.enum variants, true) := (kind, core.isSum type) then
      return ← openVariants value type variants.size fun _ parts =>
        parts.forM (dismantle · queues depth)
    for (field, index) in (core.fields type).zipIdx do
      dismantle (← moveFrom ⟨value, [.field index]⟩ field) queues depth
    emit (.discard value .release)

/-- Frees an owned place whose type has no glue. -/
def free (place : Place) (type : TypeId) : Emit Unit := do
  -- Only `join` consumes a thread. Its glue traps too.
  if (← program).isThread type then
    finish .halt
    enter (← newLabel)
  else if ownsHandle (← program) type then dismantle (← moveFrom place type)
  else emit (.discard place .free)

def truncate (buffer length : Input) : Emit Unit := withList buffer fun list => do
  let last ← lengthOf list
  whileBelow length.var last do
    decrease last
    dismantle (← removeAt buffer list last)

end Tenure.Expand

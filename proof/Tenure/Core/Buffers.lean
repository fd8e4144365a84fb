import Tenure.Core.Lists

/-!
# Buffers

Every instruction that may change a buffer moves all its elements, whether or not it had room.
-/

namespace Tenure.Expand

def capacityOf (buffer : Place) : Place := buffer.then [.field 1]

/-- The type of the list in a buffer, an array or a box of a slice. -/
def listType (core : Core.Program) (type : TypeId) : TypeId :=
  match core.kind type with
  | .buffer _ slice .. | .array _ slice _ | .box slice _ => slice
  | _ => type

/-- Takes the elements out, leaving an empty list in their stead. -/
def takeList (buffer : Input) : Emit Var := do
  let list ← emptyList (listType (← program) buffer.type)
  emit (.exchange (buffer.place.then [.field 0]) list)
  return list

def restoreList (buffer : Input) (list : Var) : Emit Unit := do
  emit (.exchange (buffer.place.then [.field 0]) list)
  emit (.discard list .vacate)

@[inline] def withList {α} (buffer : Input) (change : Var → Emit α) : Emit α := do
  let list ← takeList buffer
  let outcome ← change list
  restoreList buffer list
  return outcome

def removeAt (buffer : Input) (list index : Var) : Emit Var := do
  let item ← temporary (← buffer.elementType)
  emit (.remove item list index)
  return item

def removeLast (buffer : Input) (list : Var) : Emit Var := do
  let last ← lengthOf list
  decrease last
  removeAt buffer list last

def front : Emit Var := do literal (← program).number (.scalar 0)

def extend (buffer source : Input) : Emit Unit := do
  let list ← keepApart source.place (takeList buffer)
  forBelow (← source.length) fun index => do
    append list (← copyOf (← source.at index) (← source.elementType))
  restoreList buffer list

def moveElements (target index source low high : Input) : Emit Unit := do
  let list ← keepApart (source.place.then [.field 0]) (takeList target)
  let others ← keepApart (target.place.then [.field 0]) (takeList source)
  whileBelow low.var high.var do
    decrease high.var
    emit (.insert list index.var (← removeAt source others high.var))
  restoreList source others
  restoreList target list

/-- The elements of a buffer, an array or a box of a slice, which is used up. -/
def unpack (value : Input) : Emit Var := do
  let list ← temporary (listType (← program) value.type)
  if (← program).kind value.type matches .array .. then
    emit (.convert list value.var none)
  else
    emit (.move list (value.place.then [.field 0]))
    emit (.discard value.place .release)
  return list

/-- The converse. Only a buffer needs the capacity. -/
def pack (type : TypeId) (list capacity : Var) : Emit Var := do
  match (← program).kind type with
  | .array _ _ length => arrayOf type length list
  | .buffer .. => gather type 0 [list, capacity]
  | _ => gather type 0 [list]

/-- A buffer with no room to spare. -/
def bufferOf (type : TypeId) (list : Var) : Emit Var := do pack type list (← lengthOf list)

end Tenure.Expand

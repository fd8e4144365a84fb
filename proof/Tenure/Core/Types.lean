import Tenure.Core.Syntax

/-!
# Core's types in the kernel

Each keeps its index. After them come a few types that only the expansion needs, a view of each
global, an exclusive view and a list of each type, a peek into each vault, the marks of threads, the
parts of wide handles, and a record for each variant.
-/

namespace Tenure.Core.Program

variable (core : Program)

def type (t : TypeId) : Ty := core.types.getD t default

def kind (t : TypeId) : TypeKind := (core.type t).kind

def function (f : FunctionId) : Function := core.functions.getD f default

/-- The scalars that the expansion itself counts with. -/
def number : TypeId := core.types.size

/-- A view of a shell, which ends when the value is replaced. -/
def watch : Kind := { type := core.types.size + 1, exclusive := false }

def globalView (global : Nat) : TypeId := core.types.size + 2 + global

/-- A view of it is a view of nothing, so it is never made, whatever its elements would be. -/
def isEmptySlice (global : Global) : Bool :=
  global.origin matches .constant (.aggregate _ []) && core.kind global.type matches .slice _

def globalType (global : Global) : TypeId :=
  if core.isEmptySlice global then core.number else global.type

def exclusiveView (t : TypeId) : Kind :=
  { type := core.globalView core.globals.size + t, exclusive := true }

def listOf (t : TypeId) : TypeId := (core.exclusiveView core.types.size).type + t

def peekOf (vault : TypeId) : TypeId := core.listOf core.types.size + vault

/-- What a view, a box or a raw pointer points to, or what a list holds. -/
def element (t : TypeId) : TypeId :=
  match core.kind t with
  | .array element .. | .slice element | .box element _ | .buffer element .. | .view element _
  | .raw element => element
  | _ => t

def fields (t : TypeId) (variant : Nat := 0) : Array TypeId :=
  match core.kind t with
  | .struct fields => fields
  | .enum variants => (variants.getD variant default).fields
  | _ => #[]

def viewKind (t : TypeId) : Kind := { type := t, exclusive := core.kind t matches .view _ true }

/-- A struct or an enum with no fields and no destructor is just the index of its variant. -/
def isScalar (t : TypeId) : Bool :=
  match core.kind t with
  | .bool | .char | .int .. | .float _ | .raw _ | .fnPointer _ => true
  | .struct fields => fields.isEmpty && !(core.type t).hasDestructor
  | .enum variants => variants.all (·.fields.isEmpty) && !(core.type t).hasDestructor
  | _ => false

/-- An enum that has a tag beside its payload. One with a single variant is like a struct. -/
def isSum (t : TypeId) : Bool :=
  match core.kind t with
  | .enum variants => variants.size != 1 && !core.isScalar t
  | _ => false

/-- The tie and the content of a counted box. A cell of an optional box is a vault. -/
def handle (t : TypeId) : Option (Tie × TypeId) :=
  match core.kind t with
  | .box content .rc | .box content .arc => some (.strong, content)
  | .box content .weakRc | .box content .weakArc => some (.weak, content)
  | .box content .peek => some (.peek, content)
  | .struct #[option] =>
    if (core.type t).isCell then (core.fields option 1)[0]?.map (.vault, core.element ·) else none
  | _ => none

def sharing (t : TypeId) : Sharing :=
  if core.kind t matches .box _ .rc | .box _ .weakRc then .plain else (core.type t).sharing

def members (t : TypeId) : Array Member := if let .dyn members := core.kind t then members else #[]

/-- A strong or weak handle to a `dyn`. Its share may have *thin* handles too, which know the
member's type. So it is a sum of those, with a variant for each member. -/
def isWide (t : TypeId) : Bool :=
  (core.handle t).any fun (tie, content) =>
    (tie = .strong || tie = .weak) && core.kind content matches .dyn _

def isThread (t : TypeId) : Bool := core.kind t matches .box _ .thread

/-- A thread's handle has a shared and an exclusive mark, and one for each slot of its result. -/
def markModes (t : TypeId) : List Bool := false :: true :: (core.type t).promised

def markShapes (before : TypeId) : List Shape :=
  ((List.range before).filter core.isThread).flatMap fun t => (core.markModes t).map (.view .mark)

def marks (t : TypeId) : List Kind :=
  let first := core.peekOf core.types.size + (core.markShapes t).length
  (core.markModes t).mapIdx fun index exclusive => ⟨first + index, exclusive, true⟩

/-- For each wide handle, a view of its `dyn` and then the thin handles. -/
def wideParts (before : TypeId) : List Tenure.Ty :=
  ((List.range before).filter core.isWide).flatMap fun t =>
    (core.handle t).toList.flatMap fun (tie, content) =>
      { shape := .view (.member content) false } :: (core.members content).toList.map fun member =>
        ⟨.handle tie member.type, .account, core.sharing t⟩

def memberView (wide : TypeId) : Kind :=
  let first := core.peekOf core.types.size + (core.markShapes core.types.size).length
  { type := first + (core.wideParts wide).length, exclusive := false }

def thin (wide : TypeId) (tag : Nat) : TypeId := (core.memberView wide).type + 1 + tag

def duty (t : TypeId) : Duty :=
  if (core.type t).hasDestructor then .destroy else
  if core.isWide t then .nothing else
  if (core.handle t).isSome then .account else
  match core.kind t with
  | .dyn _ => .destroy
  | .buffer _ _ .inline _ | .box _ .thread => .nothing
  | .box .. | .buffer .. => .free
  | _ => .nothing

/-- What a view or a parameter of this type points to. -/
def target (t : TypeId) : Target :=
  match core.kind t with
  | .slice element => .slice element
  | .dyn _ => .member t
  | _ => .one t

/-- The records of its variants, if it is a sum, are the types from `payloads` on. -/
def shape (t : TypeId) (payloads : TypeId) : Shape :=
  if core.isScalar t then .scalar else
  if core.isWide t then .sum (.range' (core.thin t 0) (core.members (core.element t)).size) else
  if let some (tie, content) := core.handle t then .handle tie content else
  match core.kind t with
  | .enum variants =>
    if core.isSum t then .sum (.range' payloads variants.size) else .record (core.fields t)
  | .array element _ length => .array element length
  | .slice element => .list element
  | .box _ .thread => .record ((core.marks t).map (·.type)).toArray
  | .box content _ => .record #[content]
  | .buffer _ slice .. => .record #[slice, core.number]
  | .view target exclusive => .view (core.target target) exclusive
  | .dyn members => .sum (members.map (·.type))
  | _ => .record (core.fields t)

def peekType (vault : TypeId) : Tenure.Ty :=
  match core.handle vault, core.sharing vault with
  | _, .sealed | none, _ => { shape := .scalar }
  | some (_, content), sharing => ⟨.handle .peek content, .account, sharing⟩

def kernelTypes : Array Tenure.Ty := Id.run do
  let mut own := #[]
  let types := Array.range core.types.size
  let simple (shapes : Array Shape) : Array Tenure.Ty := shapes.map ({ shape := · })
  let mut added :=
    simple (#[.scalar, .view .shell false] ++
      core.globals.map (fun global => Shape.view (.one global.type) false) ++
      types.map (fun t => .view (core.target t) true) ++ types.map .list) ++
    types.map core.peekType ++ simple (core.markShapes core.types.size).toArray ++
    core.wideParts core.types.size
  for t in types do
    own := own.push ⟨core.shape t (core.types.size + added.size), core.duty t, core.sharing t⟩
    if let (.enum variants, true) := (core.kind t, core.isSum t) then
      added := added ++ simple (variants.map (.record ·.fields))
  return own ++ added

end Tenure.Core.Program

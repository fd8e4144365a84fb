import Tenure.Core.Syntax

/-!
# Core's types in the kernel

Each keeps its index. After them come a few types that only the expansion needs, a view of each
global, an exclusive view of each type, and a record for each variant.
-/

namespace Tenure.Core.Program

variable (core : Program)

def type (t : TypeId) : Ty := core.types.getD t default

def kind (t : TypeId) : TypeKind := (core.type t).kind

def function (f : FunctionId) : Function := core.functions.getD f default

/-- The scalars that the expansion itself counts with. -/
def number : TypeId := core.types.size

/-- A view of a shell, which ends when the value is replaced. -/
def watch : Kind := ⟨core.types.size + 1, false⟩

def globalView (global : Nat) : TypeId := core.types.size + 2 + global

def exclusiveView (t : TypeId) : Kind := ⟨core.globalView core.globals.size + t, true⟩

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

def viewKind (t : TypeId) : Kind := ⟨t, core.kind t matches .view _ true⟩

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

def duty (t : TypeId) : Duty :=
  if (core.type t).hasDestructor then .destroy else
  match core.kind t with
  | .dyn _ => .destroy
  | .buffer _ _ .inline _ => .nothing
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
  match core.kind t with
  | .enum variants =>
    if core.isSum t then .sum (.range' payloads variants.size) else .record (core.fields t)
  | .array element _ length => .array element length
  | .slice element => .list element
  | .box content _ => .record #[content]
  | .buffer _ slice .. => .record #[slice, core.number]
  | .view target exclusive => .view (core.target target) exclusive
  | .dyn members => .sum (members.map (·.type))
  | _ => .record (core.fields t)

def kernelTypes : Array Tenure.Ty := Id.run do
  let mut own := #[]
  let mut added : Array Shape :=
    #[.scalar, .view .shell false] ++ core.globals.map (fun global => Shape.view (.one global.type) false) ++
      (Array.range core.types.size).map fun t => Shape.view (core.target t) true
  for t in [:core.types.size] do
    own := own.push ⟨core.shape t (core.types.size + added.size), core.duty t⟩
    if let (.enum variants, true) := (core.kind t, core.isSum t) then
      added := added ++ variants.map fun variant => Shape.record variant.fields
  return own ++ added.map ({ shape := · })

end Tenure.Core.Program

import Std.Data.HashSet
import Tenure.Check.Views.Summary
import Tenure.Core.Summaries
import Tenure.Core.Types

/-! # The compiler's slots and names, in the kernel's terms -/

namespace Tenure.Claim

variable (core : Core.Program) (foldings : Array Core.Folding)

/-- The marks of each thread that a value of the type may own. -/
def marksIn (program : Program) (t : TypeId) : List Kind := Id.run do
  let mut (pending, found) := ([t], [])
  let mut seen : Std.HashSet TypeId := {}
  repeat
    let next :: rest := pending | break
    pending := rest
    if seen.contains next then continue
    seen := seen.insert next
    if core.isThread next then found := found ++ core.marks next
    else unless program.shape next matches .view .. do
      pending := (program.shape next).leadsTo.toList ++ pending
  return found

/-- Fills in the slots of a type, after those of its parts. Only a folded type can own itself. -/
partial def fillSlots (program : Program) (table : Array (Option (List Slot))) (t : TypeId) :
    Array (Option (List Slot)) :=
  if (table.getD t (some [])).isSome then table else
  let table := table.set! t (some [])
  let under (link : Link) (part : TypeId) (table : Array (Option (List Slot))) :=
    ((table.getD part none).getD []).map (·.under link)
  let folded := if (core.type t).isCell then none else foldings[t]?.bind (·.views)
  let (slots, table) : List Slot × _ := match folded, program.shape t with
    | some views, _ =>
      let marks := if foldings[t]!.hasThreads then marksIn core program t else []
      ((marks ++ views.map core.viewKind).map (⟨.deep, ·⟩), table)
    | _, .scalar => ([], table)
    | _, .view target exclusive => ([⟨.here, t, exclusive, target = .mark⟩], table)
    | _, .handle .vault _ => ([], table)
    | _, .handle _ content =>
      let table := fillSlots program table content
      (under (.key (.part 0)) content table, table)
    | _, .record parts | _, .sum parts =>
      if core.isWide t then
        let table := fillSlots program table (core.element t)
        ((under (.key (.part 0)) (core.element t) table).map (·.under .any), table)
      else
      let table := parts.foldl (fillSlots program) table
      (parts.toList.zipIdx.flatMap fun (part, index) =>
        under (.key (.part index)) part table, table)
    | _, .list element | _, .array element _ =>
      let table := fillSlots program table element
      (under .any element table, table)
  table.set! t (some slots)

def layout (program : Program) : Layout :=
  let table := program.types.size.fold (init := .replicate program.types.size none) fun t _ table =>
    fillSlots core foldings program table t
  ⟨table.map (·.getD [])⟩

/-- The slice type of each type that has one. -/
def slices : Array TypeId :=
  core.types.size.fold (init := .replicate core.types.size 0) fun t _ found =>
  if let .slice element := core.kind t then found.set! element t else found

/-- Names do not tell the parts of such a value apart. -/
def isOnePlace : Core.TypeKind → Bool
  | .dyn _ => true
  | .struct fields => fields.any (core.kind · matches .raw _)
  | _ => false

/-- Whether the compiler cuts a name here. `fields` and `passed` tell of the way so far. -/
def saturated (type : TypeId) (pattern : Pattern) (fields := 0)
  (passed : List TypeId := []) : Bool :=
  let kind := core.kind type
  8 ≤ fields || isOnePlace core kind || passed.contains type ||
    let passed := if foldings[type]?.any (·.isRecursive) then type :: passed else passed
    match kind, pattern with
    | .struct types, .step (.key (.part index)) rest
    | .enum #[⟨types, _⟩], .step (.key (.part index)) rest =>
      saturated (types.getD index 0) rest (fields + 1) passed
    | .enum _, .step (.key (.part tag)) (.step (.key (.part index)) rest) =>
      saturated ((core.fields type tag).getD index 0) rest (fields + 1) passed
    | .box next _, .step _ rest =>
      -- The content of a `dyn` is one more link.
      !(core.kind next matches .dyn _ && rest = .here) && saturated next rest fields passed
    | .buffer _ next .., .step _ rest | .array next .., .step _ rest | .slice next, .step _ rest
    | .view next _, .step _ rest => saturated next rest fields passed
    | _, _ => false
termination_by structural pattern

/-- `content` says whether a `dyn` in a box means its member, which is where views point. -/
def patternOf (content : Bool) (type : TypeId) : List Core.Part → Pattern
  | [] => .here
  | .field index :: rest =>
    -- To read a cell's state is to read the cell.
    if (core.type type).isCell then .here else
    .step (.key (.part index)) (patternOf content ((core.fields type).getD index 0) rest)
  | .payload tag index :: rest =>
    let field :=
      .step (.key (.part index)) (patternOf content ((core.fields type tag).getD index 0) rest)
    if core.isSum type then .step (.key (.part tag)) field else field
  | .inner :: rest =>
    let next := match core.kind type with | .buffer _ slice .. => slice | _ => core.element type
    let below := patternOf content next rest
    -- The way to the member reads the whole of a wide handle.
    if core.isWide type then
      if content then .step .any (.step (.key (.part 0)) below) else .here
    else
    let isMember := core.kind next matches .dyn _ && (rest = [.cell] || content && rest = [])
    .step (.key (.part 0)) (if isMember then .step .any below else below)
  | .element :: rest => .step .any (patternOf content (core.element type) rest)
  | .through :: rest => .step .target (patternOf content (core.element type) rest)
  -- There is nothing more to a shared view, which the expansion may copy, and a `dyn` may be one.
  | .cell :: _ => if core.kind type matches .view _ false | .dyn _ then .here
    else .one (.key .shell)
  | .any :: .through :: _ => .beyond
  | _ => .deep

end Tenure.Claim

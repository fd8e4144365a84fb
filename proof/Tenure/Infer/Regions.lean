import Tenure.Infer.Widen

/-!
# Dividing what an argument reaches into regions

The callee is given a picture of that part of its caller's state. Calls that give the same picture
share a summary.
-/

namespace Tenure

/-- A view that may lie in `slot`, which is at `way` from the name that was asked about. -/
structure Edge where
  slot : Name
  way : Pattern
  aim : Option Aim

def Loans.edges (state : Loans) (name : Name) : List Edge :=
  (state.get name.base).filterMap fun (slot, aim) =>
    (name.pattern.towards slot).map (⟨⟨name.base, slot⟩, ·, aim⟩)

/-- Adds a name to closed names that do not overlap, merging it with those that it overlaps. -/
partial def absorb (stems : List Name) (name : Name) : List Name :=
  match stems.partition name.mayOverlap with
  | ([], _) => stems ++ [⟨name.base, name.pattern.stem⟩]
  | (overlapping, apart) =>
    if overlapping.any (·.contains name) then stems
    else absorb apart ⟨name.base, overlapping.foldl (·.common ·.pattern) name.pattern⟩

/-- Closed names that do not overlap, and contain all that can be reached from `argument`. -/
partial def Loans.reachable (state : Loans) (argument : Name) (stems : List Name := []) : List Name :=
  let targets := ((argument :: stems).flatMap state.edges).filterMap (·.aim.map (·.name))
  let more := targets.foldl absorb stems
  if more = stems then stems else state.reachable argument more

/-- A region in the making. -/
structure Draft where
  stems : List Name
  anchor : Option Place := none
  type : Target
  /-- Where the callee first finds a view of it. -/
  origin : Name
  /-- The regions on the way there, the nearest first. -/
  ancestors : List Nat
  deriving Inhabited

/-- What an argument reaches. -/
structure Reach where
  typing : Typing
  caller : Entry
  state : Loans
  stems : List Name
  edges : List Edge

namespace Reach

variable (reach : Reach)

def targetsOf (slot : Name) : List Name :=
  (reach.edges.filter (·.slot = slot)).filterMap (·.aim.map (·.name)) |>.eraseDups

/-- A region for the one place that the view in `slot` points to, if no other view may point near
it and the caller has no exact name for it. -/
def anchored (slot : Name) : Option (Place × Target × List Name) := do
  let .var var := slot.base | none
  let path ← slot.pattern.path?
  let targets := reach.targetsOf slot
  if let [only] := targets then guard (!reach.caller.exact only)
  let stems := reach.stems.filter fun stem => targets.any stem.contains
  guard <| reach.edges.all fun edge =>
    edge.slot = slot || edge.aim.all fun aim => !stems.any (·.contains aim.name)
  let .one t ← reach.typing.ofName slot | none
  let (target, _) ← (reach.typing.program.shape t).asView
  return (⟨var, path⟩, ← reach.typing.program.targetAt target .here, stems)

/-- Stems of one type share a region if one slot points to both, or if the type keeps recurring. -/
def place (drafts : Array Draft) (stem : Name) (origin : Name) (ancestors : List Nat) : Array Draft :=
  let type := (reach.typing.ofName stem).getD default
  let fits (index : Nat) := drafts[index]!.type = type && drafts[index]!.anchor.isNone
  let sibling := (List.range drafts.size).find? fun index => fits index && drafts[index]!.origin = origin
  let recurring :=
    if (ancestors.filter (drafts[·]!.type = type)).length < 2 then none else ancestors.find? fits
  match sibling <|> recurring with
  | some index => drafts.modify index fun draft => { draft with stems := draft.stems ++ [stem] }
  | none => drafts.push { stems := [stem], type, origin, ancestors }

/-- Gives a region to each stem that `name` leads to; the callee knows `name` as `base`. -/
partial def discover (drafts : Array Draft) (name : Name) (base : Base) (ancestors : List Nat) :
    Array Draft := Id.run do
  let mut drafts := drafts
  for edge in (reach.state.edges name).mergeSort (compare ·.way ·.way |>.isLE) do
    let some stem := edge.aim.bind fun aim => reach.stems.find? (·.contains aim.name) | continue
    if drafts.any (·.stems.contains stem) then continue
    let mut added := [stem]
    if let some (anchor, type, stems) := reach.anchored edge.slot then
      drafts := drafts.push { stems, anchor, type, origin := ⟨base, edge.way⟩, ancestors }
      added := stems
    else
      drafts := reach.place drafts stem ⟨base, edge.way⟩ ancestors
    let index := (drafts.findIdx? (·.stems.contains stem)).getD 0
    drafts := added.foldl (discover · · (.region index) (index :: drafts[index]!.ancestors)) drafts
  return drafts

end Reach

/-- A name of the caller's, as the callee knows it. -/
def inward (drafts : Array Draft) (name : Name) : Option Name :=
  drafts.zipIdx.findSome? fun (draft, index) => (draft.stems.find? (·.contains name)).map fun stem =>
    ⟨.region index, if draft.anchor.isSome then .here else name.pattern.drop stem.pattern.length⟩

/-- What the callee may assume, the types of its regions, and what they are to the caller. -/
def Loans.bind (state : Loans) (typing : Typing) (caller : Entry) (function : Nat) (argument : Place) :
    Entry × List Target × Binding :=
  let stems := state.reachable argument.name
  let reach : Reach := ⟨typing, caller, state, stems, (argument.name :: stems).flatMap state.edges⟩
  let drafts := reach.discover #[] argument.name (.var argumentPlace.var) []
  let binding : Binding := ⟨drafts.map fun { stems, anchor, .. } =>
    ⟨(anchor.map (reach.targetsOf ·.name)).getD stems, anchor⟩⟩
  let types := drafts.toList.map (·.type)
  let picture (base : Base) (names : List Name) : Contents :=
    let contents := (names.flatMap state.read).map fun (way, aim) =>
      (way, aim.bind fun aim => (inward drafts aim.name).map (⟨·, aim.exclusive⟩))
    (Typing.widenContents ⟨typing.program, function, types⟩ base contents).mergeSort fun left right =>
      ((compare left.1 right.1).then (compare left.2 right.2)).isLE
  let entry : Entry :=
    { function
      argument := picture (.var argumentPlace.var) [argument.name]
      regions := binding.regions.toList.zipIdx.map fun (region, index) => picture (.region index) region.names
      single := (List.range drafts.size).filter (binding.isSingle caller) }
  (entry, types, binding)

end Tenure

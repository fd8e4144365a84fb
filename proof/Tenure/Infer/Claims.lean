import Tenure.Infer.Names
import Tenure.Infer.Ranks

/-!
# The compiler's summaries, as claims for the view check

The check wants more said than the compiler says: which roots there are, each effect as the caller
would write it, and which slots are surely replaced.
-/

namespace Tenure.Claim

/-- One of the compiler's roots. A `beyond` root is here for each way in which it is reached. -/
structure Root where
  parts : List Core.Part
  base : Base
  type : TypeId
  origin : Origin
  /-- If its views start with `beyond` roots, the root that those are named after, and its
  pattern. -/
  last : Option (List Core.Part × Pattern) := none
  /-- The result or a `sink` parameter. -/
  isOwned : Bool := false
  deriving Inhabited

structure Setting where
  core : Core.Program
  foldings : Array Core.Folding
  layout : Layout
  function : Core.Function
  promise : Kind → Option Slot
  given : Core.Summary

namespace Setting

variable (s : Setting)

def parameters : Array Root :=
  ((.sink, s.function.result) :: s.function.parameters).toArray.mapIdx fun var (mode, type) =>
    let target := if mode = .sink then .one type else s.core.target type
    { parts := [.var var], base := .var var, type, isOwned := mode = .sink
      origin := ⟨target, var, .here, true, true, true, false⟩ }

def slots (root : Root) : List Slot := s.layout.slots root.origin.target

def within (paths : List Core.Path) (root : Root) : List Pattern :=
  (paths.filter (·.root = root.parts)).map fun path => patternOf s.core false root.type path.steps

def writes (root : Root) : List Pattern :=
  if root.isOwned then [.here]
  else if root.origin.writable then s.within s.given.writes root else []

def reads (root : Root) : List Pattern :=
  s.within (if root.origin.writable then s.given.reads else s.given.reads ++ s.given.writes) root

/-- The roots whose views matter to the function or to its callers. -/
def mentioned : List (List Core.Part) :=
  (s.given.uses ++ s.given.shares).map (·.root) ++
    (s.given.onReturn ++ s.given.onUnwind).map (·.loan.root)

/-- What a slot of the holder points to on entry. -/
def child (holder : Root) (slot : Slot) (number : Nat) (base : Base) : Root :=
  let type := s.core.element ((s.promise slot.kind).getD slot).kind.type
  let marks := slot.kind.marks
  let exclusive := slot.kind.exclusive
  let origin : Origin := {
    target := if marks then .mark else s.core.target type
    var := holder.origin.var, exclusive, marks
    pattern := holder.origin.pattern ++ slot.pattern ++ .one .target
    single := holder.origin.single && slot.pattern.isExact && !marks
    writable := holder.origin.writable && exclusive }
  match holder.last with
  | some (parts, pattern) =>
    -- The compiler takes only what lies behind an exclusive view to overlap its holder's fields.
    let pattern := if exclusive then pattern ++ Pattern.beyond
      else if holder.parts = parts then origin.pattern else holder.origin.pattern ++ Pattern.beyond
    { parts := parts ++ [.beyond slot.kind.type], base, type, last := holder.last
      origin := { origin with pattern, single := false } }
  | none =>
    let parts := holder.parts ++ [.entry number]
    let isLast := 5 < parts.length || s.foldings[slot.kind.type]?.any (·.isRecursive)
    { parts, base, type, origin, last := if isLast then some (parts, origin.pattern) else none }

/-- The parameters and the roots that their effects lead to, and the slots that hold those. -/
def roots : Array Root × Array (Cell × Nat) := Id.run do
  let mut roots := s.parameters
  let count := roots.size
  let mut initial := #[]
  let mentioned := s.mentioned
  let mut next := 0
  while next < roots.size do
    let holder := roots[next]!
    next := next + 1
    let slots := s.slots holder
    if slots.isEmpty then continue
    let writes := s.writes holder
    let effects := writes ++ s.reads holder
    for (slot, number) in slots.zipIdx do
      let root := s.child holder slot number (.entry (roots.size - count))
      -- The views that lead on to other `beyond` roots are not named, so all of them matter.
      unless effects.any (·.overlaps slot.pattern) &&
        (holder.last.isSome || slot.kind.marks ||
          !holder.isOwned && writes.any (·.overlaps slot.pattern) ||
          mentioned.any root.parts.isPrefixOf) do continue
      let known := if holder.last.isNone then none else
        roots.findIdx? fun other =>
          other.parts = root.parts && other.origin.writable = root.origin.writable &&
            other.origin.pattern = root.origin.pattern
      initial := initial.push (⟨holder.base, slot⟩, known.getD roots.size - count)
      if known.isNone then roots := roots.push root
  return (roots, initial)

/-- The names that one of the compiler's loans stands for in a slot. -/
def loans (roots : List Root) (touches : List Touch) (kind : Kind) (loan : Core.Path) :
    List Name :=
  if loan.root = [.ended] then [.ended] else
  let roots := roots.filter fun root =>
    root.parts = loan.root && (root.origin.writable || !kind.exclusive || kind.marks)
  roots.flatMap fun root =>
    let pattern := patternOf s.core true root.type loan.steps
    -- An open route may go through more views.
    let patterns := if pattern.isRoute && loan.steps.getLast? = some .any
      then [pattern, pattern ++ Pattern.beyond] else [pattern]
    (patterns.flatMap (narrow root)).map (⟨root.base, ·⟩)
where
  /-- A `from` clause may promise more than the function ever touches. -/
  narrow (root : Root) (pattern : Pattern) : List Pattern :=
    let var := root.origin.var
    let touched := touches.filterMap fun touch =>
      if touch.var = var && (touch.writes || !kind.exclusive) then some touch.pattern else none
    if root.base != .var var || touched.any (·.encloses pattern)
      || pattern.isExact then [pattern] else
    touched.flatMap fun part =>
      [part ++ Pattern.deep, part ++ Pattern.beyond].filter (·.subset pattern)

/-- A pinned slot of the compiler's holds places, and a mark all that lies in or behind them. -/
def pins (summary : Summary) (loan : Name) : List Name :=
  if loan.base matches .ended ||
    (loan.base matches .entry _) && !summary.follows loan.base then [loan]
  else [loan.extend .deep, loan.extend .beyond]

/-- What each slot that may be assigned holds after an exit. -/
def exit (roots : List Root) (summary : Summary) (outputs : List Core.Output)
    (returns : Bool) : Loans :=
  roots.foldr (init := {}) fun root exit =>
    let slots := s.slots root
    if slots.isEmpty then exit else
    let writes := s.writes root
    let outputs := outputs.filter (·.root = root.parts)
    slots.zipIdx.foldr (init := exit) fun (slot, number) exit =>
      if !writes.any (·.overlaps slot.pattern) then exit else
      let cell : Cell := ⟨root.base, slot⟩
      let isPinned := slot.kind.marks && (s.promise slot.kind).isNone
      -- The exclusive mark comes right after the shared one, which holds its loans too.
      let given := outputs.filterMap fun output =>
        if output.slot = number then some output.loan
        else if !isPinned || slot.kind.exclusive || output.slot != number + 1 then none
        else if output.loan.root = [.kept] then
          some { output.loan with root := root.parts ++ [.entry output.slot] }
        else some output.loan
      if given.isEmpty && !root.isOwned then exit else
      let gained := given.flatMap (s.loans roots summary.touches slot.kind)
      let gained := if isPinned then gained.flatMap (pins summary) else gained
      let own : List Name := ((summary.initial.lookup cell).map ({ base := .entry · })).toList
      let mine := outputs.filter (·.slot = number)
      let isKept := !root.isOwned && (mine.isEmpty || mine.any (·.loan.root = [.kept]))
      -- Other slots share a `beyond` root, so a slot that may still hold it says so by name.
      let isNamed := root.last.isSome && !mine.isEmpty
      let held := if isKept && !isNamed then (own ++ gained).eraseDups else gained
      let isReplaced := root.isOwned ||
        returns && !isKept && root.origin.single && !(root.origin.target matches .member _) &&
          !(.ended :: own).any held.contains
      { held := held.map (cell, ·) ++ exit.held
        replaced := if isReplaced then cell :: exit.replaced else exit.replaced }

def summary : Summary :=
  let (found, initial) := s.roots
  let roots := found.toList
  let entries := found.extract (s.function.parameters.length + 1)
  let names (patterns : Root → List Pattern) := roots.flatMap fun root =>
    (patterns root).map (Name.mk root.base)
  let touches := roots.flatMap fun root =>
    let touch (writes : Bool) (pattern : Pattern) : Touch :=
      ⟨root.origin.var, root.origin.pattern ++ pattern, writes⟩
    (s.writes root).map (touch true) ++ (s.reads root).map (touch false)
  let among (paths : List Core.Path) := (List.range entries.size).filter fun index =>
    !entries[index]!.origin.marks && paths.any (·.root = entries[index]!.parts)
  let summary : Summary := {
    entries := entries.map (·.origin), initial := initial.toList
    reads := names s.reads, writes := names s.writes
    touches := touches.filter fun touch => !touches.any fun other =>
      other != touch && other.var = touch.var && (other.writes || !touch.writes) &&
        other.pattern.isExact && other.pattern.encloses touch.pattern
    uses := among s.given.uses, shares := among s.given.shares }
  { summary with
    returns := s.exit roots summary s.given.onReturn true
    unwinds := s.exit roots summary s.given.onUnwind false }

/-- The `sink` parameters that have marks, or whose exclusive views it uses or passes on. -/
def needed : List Var :=
  ((s.function.parameters.zipIdx 1).filterMap fun ((_, type), var) =>
    if (s.layout.ofType type).any (·.kind.marks) then some var else none) ++
  s.mentioned.filterMap fun
    | .var var :: .entry slot :: _ =>
      let slots := s.layout.ofType ((s.function.parameters.getD (var - 1) default).2)
      if slots[slot]?.any (·.kind.exclusive) then some var else none
    | _ => none

end Setting

/-- Each mark after a thread's first two stands for a slot of the box that it gives. -/
def promises (core : Core.Program) (layout : Layout) : List (Kind × Slot) :=
  ((List.range core.types.size).filter core.isThread).flatMap fun thread =>
    ((core.marks thread).drop 2).zip
      ((layout.ofType (core.element thread)).map (·.under (.key (.part 0))))

def spawns (core : Core.Program) : Bool :=
  core.types.size.any (fun t _ => core.isThread t) && core.functions.any fun function =>
    match function.kind with
    | .defined body => body.blocks.any (·.instructions.any (·.op = .spawn))
    | _ => false

end Claim

def claimsOf (core : Core.Program) (given : Core.Summaries) (program : Program) : Claims :=
  let layout := Claim.layout core given.types program
  let promises := Claim.promises core layout
  let promise (kind : Kind) := if kind.marks then promises.lookup kind else none
  let settings :=
    core.functions.zipWith (Claim.Setting.mk core given.types layout · promise ·) given.functions
  let needed := #[[]] ++ settings.map (·.needed)
  let slices := Claim.slices core
  { layout
    summaries := #[{ returns := some {} }] ++ settings.map (·.summary)
    saturated := fun
      | .one type, pattern | .member type, pattern => Claim.saturated core given.types type pattern
      | .slice element, pattern => Claim.saturated core given.types (slices.getD element 0) pattern
      | .shell, _ | .mark, _ => false
    discards := fun function var => !(needed.getD function []).contains var
    promise
    threaded := Claim.spawns core
    levels := if Claim.spawns core then .infer program else {} }

end Tenure

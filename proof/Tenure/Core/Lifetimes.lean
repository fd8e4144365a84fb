import Tenure.Core.Syntax

/-!
# Locals that are done with

Core gives most temporaries no `end`. Forgetting them after their last use changes no run of a
program that does not leak, and keeps the checks' states small in a long function.
-/

namespace Tenure.Core

/-- A set of locals, a bit for each. -/
abbrev Locals := Nat

def Locals.toList (locals : Locals) : List Var := Id.run do
  let mut (rest, found) := (locals, [])
  while rest != 0 do
    found := rest.log2 :: found
    rest := rest ^^^ 1 <<< rest.log2
  return found

def Locals.set (locals : Locals) (value : Bool) (vars : List Var) : Locals :=
  vars.foldl (init := locals) fun locals var =>
    if locals.testBit var = value then locals else locals ^^^ 1 <<< var

def Locals.without (locals others : Locals) : Locals := locals ^^^ locals &&& others

def Operand.place? : Operand → Option Place
  | .place _ found => found
  | .literal .. => none

def Exit.subject : Exit → Option Place
  | .branch operand .. | .switchValue operand .. => operand.place?
  | .switchVariant place _ | .ifVariant place .. | .ifPresent place .. => place
  | .goto _ | .ret | .unwind | .trap => none

def Exit.targets : Exit → List Label
  | .goto target => [target]
  | .branch _ yes no | .ifVariant _ _ yes no | .ifPresent _ yes no => [yes, no]
  | .switchValue _ cases other => other :: cases.map (·.2)
  | .switchVariant _ targets => targets
  | .ret | .unwind | .trap => []

/-- An instruction or an exit. -/
structure Line where
  /-- The locals at the start of its places, but for one that it assigns whole. -/
  uses : List Var
  assigns : List Var := []
  targets : List Label
  deriving Inhabited

def Instruction.line (instruction : Instruction) : Line :=
  let (whole, part) := instruction.result.toList.partition (·.steps.isEmpty)
  ⟨(part ++ instruction.operands.filterMap (·.place?)).map (·.var), whole.map (·.var),
    instruction.onPanic.toList⟩

/-- The local `leaves` is made up. The exits that leave the function use it. -/
def Block.lines (block : Block) (leaves : Var) : Array Line :=
  let uses := if block.exit matches .ret | .unwind then [leaves]
    else block.exit.subject.toList.map (·.var)
  (block.instructions.map (·.line)).push
    { uses, targets := block.onPanic.toList ++ block.exit.targets }

/-- The locals whose values may be used from here on, given those of the rest of the block. -/
def Line.needs (line : Line) (heads : Array Locals) (rest : Locals) : Locals :=
  line.targets.foldl (· ||| heads[·]!) ((rest.set false line.assigns).set true line.uses)

/-- The locals in whose own storage a view may be made. -/
def Body.viewed (body : Body) : Locals := Id.run do
  let mut viewed := 0
  for block in body.blocks do
    for instruction in block.instructions do
      unless instruction.op matches .view | .split | .call do continue
      for operand in instruction.operands do
        let .place use place := operand | continue
        if (use = .lent || use = .inout) && !place.steps.contains .target then
          viewed := viewed ||| 1 <<< place.var
  return viewed

/-- The locals whose values have been used for the last time. -/
structure Finished where
  atHead : Locals := 0
  /-- For each instruction. -/
  after : Array (List Var) := #[]
  deriving Inhabited

/-- Code that never leaves the function finishes none, since there a local may keep its duty. -/
def Body.finished (body : Body) : Array Finished := Id.run do
  let leaves := body.locals.size
  let blocks := body.blocks.map (·.lines leaves)
  let mut needed : Array Locals := .replicate blocks.size 0
  repeat
    let before := needed
    for label in (List.range blocks.size).reverse do
      needed := needed.set! label (blocks[label]!.foldr (·.needs needed ·) 0)
    if needed = before then break
  let mut arriving : Array Locals := .replicate blocks.size 0
  let mut finished : Array Finished := .replicate blocks.size {}
  for (lines, label) in blocks.zipIdx do
    let (_, dying) := lines.foldr (init := ((0 : Locals), [])) fun line (rest, dying) =>
      let needs := line.needs needed rest
      let vars := ((needs.set true line.assigns).without rest).toList
      (needs, (if rest.testBit leaves then vars else []) :: dying)
    let mut touched := arriving[label]!
    let mut after := #[]
    for line in lines, vars in dying do
      touched := touched.set true line.uses
      for next in line.targets do
        let gone := if needed[next]!.testBit leaves then touched.without needed[next]! else 0
        finished := finished.modify next fun old => { old with atHead := old.atHead ||| gone }
        arriving := arriving.modify next (· ||| touched.without gone)
      touched := touched.set true line.assigns
      after := after.push (vars.filter touched.testBit)
      touched := touched.set false vars
    finished := finished.modify label ({ · with after })
  return finished

end Tenure.Core

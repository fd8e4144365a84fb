import Tenure.Core.Syntax

/-!
# Locals that are done with

Core gives most temporaries no `end`. Forgetting them once nothing names them changes no run of a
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

def Locals.without (locals others : Locals) : Locals := locals ^^^ locals &&& others

def Operand.place? : Operand → Option Place
  | .place _ found => found
  | .literal .. => none

def Exit.subject : Exit → Option Place
  | .branch operand .. | .switchValue operand .. => operand.place?
  | .switchVariant place _ | .ifVariant place .. | .ifPresent place .. => place
  | .goto _ | .ret | .unwind | .trap => none

def Block.successors (block : Block) : List Label :=
  (block.onPanic :: block.instructions.toList.map (·.onPanic)).reduceOption ++ match block.exit with
    | .goto target => [target]
    | .branch _ yes no | .ifVariant _ _ yes no | .ifPresent _ yes no => [yes, no]
    | .switchValue _ cases other => other :: cases.map (·.2)
    | .switchVariant _ targets => targets
    | .ret | .unwind | .trap => []

/-- The locals at the start of its places. -/
def Block.named (block : Block) : Locals :=
  let add (locals : Locals) (place : Option Place) := place.elim locals (locals ||| 1 <<< ·.var)
  block.instructions.foldl (init := add 0 block.exit.subject) fun locals instruction =>
    instruction.operands.foldl (add · ·.place?) (add locals instruction.result)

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

/-- For each block, the locals that it does not name, nor any block after it, though one before it
does. A block that never leaves the function has none, since there a local may keep its duty. -/
def Body.finished (body : Body) : Array Locals := Id.run do
  let leaves := body.locals.size
  let successors := body.blocks.map (·.successors)
  let mut needed := body.blocks.map fun block =>
    if block.exit matches .ret | .unwind then block.named ||| 1 <<< leaves else block.named
  repeat
    let before := needed
    for label in (List.range needed.size).reverse do
      needed := needed.set! label (successors[label]!.foldl (· ||| needed[·]!) needed[label]!)
    if needed = before then break
  let mut touched := body.blocks.map (·.named)
  let mut finished := Array.replicate needed.size 0
  for label in [:needed.size] do
    for next in successors[label]! do
      let gone := if needed[next]!.testBit leaves then touched[label]!.without needed[next]! else 0
      finished := finished.modify next (· ||| gone)
      touched := touched.modify next (· ||| touched[label]!.without gone)
  return finished

end Tenure.Core

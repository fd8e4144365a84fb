import Tenure.Check.Ownership.Calls
import Tenure.Check.Ownership.Operations

/-!
# The ownership check

It sees to types, to the presence of each part of each owned variable, and to duties. Each function
is checked alone, given what is claimed to hold at the head of each block.
-/

namespace Tenure.Ownership

abbrev Edges := List (Label × Presence)

/-- What is claimed at the head of each block; nothing for one that is never reached. -/
abbrev Heads := Array (Option Presence)

namespace Context

variable (c : Context)

/-- Adds an edge, unless it leads to a block that needs nothing. -/
def edge (label : Label) (state : Presence) (found : Edges) : Edges :=
  if c.function.blocks[label]? matches some .halt then found else (label, state) :: found

def onFailure (mayFail : Bool) (failed : Option Label) (state : Presence) (found : Edges) :
    Option Edges :=
  if mayFail then failed.map (c.edge · state found) else found

/-- What is known on each edge of a switch, which may choose `label tag`. Only an enum with duties
or holes is worth learning about. -/
def branches (state : Presence) (place : Place) (labels : List Label) (label : Nat → Label)
    (found : Edges) : Option Edges := do
  let blindly (t : TypeId) : Option Edges := do
    guard (c.program.shape t matches .scalar | .sum _)
    return labels.foldr (c.edge · state) found
  match ← c.locate state place with
  | .owned path t =>
    let facts := state.facts place.var
    guard (facts.isPresent path)
    let (.sum variants, true) := (c.program.shape t, c.isBurdened t || !facts.isWhole path)
      | blindly t
    let tags := (List.range variants.size).filter fun tag => facts.mayExist (path ++ [.part tag])
    return tags.foldr (init := found) fun tag =>
      c.edge (label tag) (state.set place.var (facts.missed (.except path [.part tag])))
  | .whole (.one t) _ => blindly t
  | _ => none

/-- Adds where the code may go, and what is known there. Nothing if it is refused. -/
def edges (state : Presence) (found : Edges) : Code → Option Edges
  | .op op failed next => do
    let found ← c.onFailure op.mayFail failed state found
    edges (← c.transfer state op) found next
  | .call index places panicked next => do
    let parameters := (← c.program.functions[index]?).parameters
    let arguments := places.zip parameters
    let state := state.lendAll arguments
    guard (places.length = parameters.length ∧ areApart arguments ∧
      arguments.all fun (place, parameter) => c.mayPass state place parameter)
    edges (state.resume arguments true) (c.edge panicked (state.resume arguments false) found) next
  | .goto label => c.edge label state found
  | .switch place cases other failed => do
    c.branches state place (other :: cases.map (·.2)) (fun tag => (cases.lookup tag).getD other)
      (← c.onFailure place.mayFail failed state found)
  | .test var indices present absent => do
    guard (c.ownedType var).isSome
    let path := indices.map .part
    let facts := state.facts var
    let found := c.edge absent (state.set var (facts.missed (.all path))) found
    return if facts.isEmpty path then found
      else c.edge present (state.set var (facts.found path)) found
  | .ret => if c.mayLeave state true then found else none
  | .unwind => if c.mayLeave state false then found else none
  | .halt => found

def bearsOut (heads : Heads) (edge : Label × Presence) : Bool :=
  (heads.getD edge.1 none).any edge.2.implies

def checkBlock (heads : Heads) (label : Label) : Bool :=
  (heads.getD label none).all fun state =>
    (c.function.blocks[label]?.bind (c.edges state [])).any (·.all (bearsOut heads))

def check (heads : Heads) : Bool :=
  bearsOut heads (0, c.initial) && (List.range heads.size).all (c.checkBlock heads)

end Context

/-- What is checked once for the whole program. -/
def checkProgram (program : Program) (weights : Weights) : Bool :=
  weights.check program && program.functions[0]?.any (·.parameters.isEmpty)

def checkFunction (program : Program) (weights : Weights) (index : Nat) (heads : Heads) : Bool :=
  Context.check ⟨program, weights, program.function index⟩ heads

/-- The whole check. Nothing is assumed of the weights or the heads. -/
def check (program : Program) (weights : Weights) (heads : Nat → Heads) : Bool :=
  checkProgram program weights &&
    (List.range program.functions.size).all fun index =>
      checkFunction program weights index (heads index)

end Tenure.Ownership

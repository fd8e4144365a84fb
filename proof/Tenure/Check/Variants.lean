import Tenure.Check.Types

/-!
# The variant check

A `payload` step needs its enum to hold that variant. A switch shows that it does, and *watches*
keep that true: views of the shells of the enum and of each cell that decides where the enum is.
Overwriting any of them ends its watch, and the step comes after a `witness` of each.

The check runs backwards, from what the code needs to where that is learnt.
-/

namespace Tenure.Variants

/-- A place, with only the steps that decide its address. -/
inductive Route
  | root (var : Var)
  | part (before : Route) (index : Nat)
  | elements (before : Route)
  | index (before : Route) (index : Var)
  | range (before : Route) (low high : Var)
  | target (before : Route)
  | shell (before : Route)
  /-- A route through a `dyn`, of which nothing can be learnt. -/
  | lost
  deriving DecidableEq

namespace Route

def step (route : Route) : Step → Route
  | .field key | .item key | .payload key => route.part key
  | .elements => route.elements
  | .index var => route.index var
  | .range low high => route.range low high
  | .target _ => route.target
  | .shell => route.shell
  | .witness _ => route
  | .content | .upcast .. | .downcast _ => lost

def of (place : Place) : Route := place.steps.foldl step (root place.var)

/-- The cells that are read on the way, the last first. -/
def cells : Route → List Route
  | root _ | lost => []
  | part before _ | elements before | shell before => before.cells
  | index before var => root var :: before.cells
  | range before low high => root high :: root low :: before.cells
  | target before => before :: before.cells

def isPlain : Route → Bool
  | root _ => true
  | shell _ | lost => false
  | part before _ | elements before | index before _ | range before .. | target before => before.isPlain

def sights (route : Route) : List Route := route :: route.cells

end Route

/-- Unless one of the watches has ended, the enum holds this variant. -/
structure Fact where
  route : Route
  tag : Nat
  watches : List (Var × Route)
  deriving DecidableEq

/-- Nothing can make it false without ending a watch. -/
def Fact.isSealed (fact : Fact) : Bool :=
  fact.route.sights.all fun sight => fact.watches.any (·.2 = sight)

/-- What must hold before some code; `none` if nothing is enough. -/
abbrev Needs := Option (List Fact)

def Needs.and : Needs → Needs → Needs
  | some facts, some others => some (facts.foldr List.insert others)
  | _, _ => none

/-- What each block needs. -/
abbrev Certificate := Array Needs

def Certificate.at (certificate : Certificate) : Option Label → Needs
  | some label => certificate.getD label (some [])
  | none => some []

/-- The places that an operation finds. -/
def places : Op → List Place
  | .discard place _ | .copy _ place | .borrow _ place _ | .split _ _ place .. | .move _ place _
  | .store place _ | .exchange place _ => [place]
  | .swap first second => [first, second]
  | .compute to _ operands => operands ++ to.toList
  | .literal .. | .convert .. | .insert .. | .remove .. | .define .. | .global .. => []

/-- The variables in which it may overwrite something, other than through a view. -/
def changed : Op → List Var
  | .discard place _ => [place.var]
  | .swap first second => [first.var, second.var]
  | .compute to .. => to.toList.map (·.var)
  | .move var place _ | .store place var | .exchange place var => [var, place.var]
  | .convert first second _ | .insert first _ second => [first, second]
  | .remove _ var _ | .define _ var => [var]
  | .literal .. | .copy .. | .borrow .. | .split .. | .global .. => []

variable (program : Program) (function : Function)

def isWatchType (t : TypeId) : Bool := program.shape t matches .view .shell _

def isWatch (var : Var) : Bool :=
  function.parameters.length ≤ var && function.locals[var]?.any (isWatchType program)

def isPlainLocal (var : Var) : Bool :=
  function.parameters.length ≤ var && !isWatch program function var

/-- Nothing points to a watch, so only its own function changes it, and by its name. -/
def missesWatches : Target → Bool
  | .one t => !isWatchType program t
  | .slice _ => true
  | .member sum => match program.shape sum with
    | .sum members => members.all (!isWatchType program ·)
    | _ => false
  | .shell => false

def isTame : Step → Bool
  | .target kind => missesWatches program (program.targetOf kind)
  | .index var => isPlainLocal program function var
  | .range low high => isPlainLocal program function low && isPlainLocal program function high
  | _ => true

/-- `witnesses` are those since the last other step, the last first. -/
def needsOfSteps (route : Route) (witnesses : List Var) : List Step → List Fact
  | [] => []
  | .witness var :: steps => needsOfSteps route (var :: witnesses) steps
  | .payload tag :: steps =>
    ⟨route, tag, witnesses.zip route.sights⟩ :: needsOfSteps (route.part tag) [] steps
  | step :: steps => needsOfSteps (route.step step) [] steps

def needsOfPlaces : List Place → Needs → Needs
  | [], rest => rest
  | place :: places, rest =>
    if place.steps.all (isTame program function) then
      Needs.and (needsOfSteps (.root place.var) [] place.steps) (needsOfPlaces places rest)
    else none

/-- It overwrites nothing but a watch. -/
def isQuiet : Op → Bool
  | .discard ⟨var, []⟩ _ => isWatch program function var
  | .borrow .. => true
  | _ => false

def survives (fact : Fact) (vars : List Var) : Bool :=
  fact.watches.all fun (var, _) => isWatch program function var && !vars.contains var

/-- The fact without the watch that the operation makes, if it makes one. -/
def Fact.without (fact : Fact) : Op → Fact
  | .borrow to source _ =>
    { fact with watches := fact.watches.filter fun (var, sight) => var ≠ to || sight.shell ≠ .of source }
  | _ => fact

def builds (fact : Fact) : Op → Bool
  | .literal to (.variant _ tag _) => fact = ⟨.root to, tag, []⟩ && isPlainLocal program function to
  | _ => false

/-- What must hold before an operation for the fact to hold after it. -/
def before (op : Op) (fact : Fact) : Needs :=
  if builds program function fact op then some []
  else if survives program function fact (changed op) && (isQuiet program function op || fact.isSealed)
  then some [fact.without op] else none

def Needs.each (needs : Needs) (change : Fact → Needs) : Needs :=
  needs.bind (·.foldr (fun fact rest => (change fact).and rest) (some []))

/-- Whether a switch that finds that tag at the place shows the fact. -/
def shows (place : Place) (tag : Nat) (fact : Fact) : Bool :=
  fact = ⟨.of place, tag, []⟩ && fact.route.isPlain && !isWatch program function place.var

def needsOfCase (certificate : Certificate) (place : Place) (tag : Nat) (label : Label) : Needs :=
  (certificate.at label).each fun fact =>
    if shows program function place tag fact then some [] else some [fact]

def needs (certificate : Certificate) : Code → Needs
  | .op op failed next => needsOfPlaces program function (places op) <|
    (certificate.at failed).and ((needs certificate next).each (before program function op))
  | .call _ arguments panicked next => needsOfPlaces program function arguments <|
    ((certificate.at panicked).and (needs certificate next)).each fun fact =>
      if survives program function fact [] && fact.isSealed then some [fact] else none
  | .goto label => certificate.at label
  | .switch place cases other failed => needsOfPlaces program function [place] <|
    cases.foldr (fun case => (needsOfCase program function certificate place case.1 case.2).and)
      ((certificate.at other).and (certificate.at failed))
  | .test _ _ present absent => (certificate.at present).and (certificate.at absent)
  | .ret | .unwind | .halt => some []

def checkBlock (certificate : Certificate) (label : Label) (code : Code) : Bool :=
  (certificate.at label).all fun given =>
    (needs program function certificate code).any (·.all (· ∈ given))

def check (certificate : Certificate) : Bool :=
  function.parameters.all (missesWatches program ·.target) && certificate.at (some 0) = some [] &&
    function.blocks.size.all fun label _ =>
      checkBlock program function certificate label function.blocks[label]

end Tenure.Variants

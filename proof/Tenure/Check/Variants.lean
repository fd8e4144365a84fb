import Tenure.Kernel.Types

/-!
# The variant check

A `payload` step needs its enum to hold that variant. A switch shows that it does, and *watches*
keep that true: views of the shells of the enum and of each cell that decides where the enum is.
Overwriting any of them ends its watch, and the step comes after a `witness` of each. They are set
before the switch, since another thread may run at any time.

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
  | .frozen => route.part 0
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
  | lost => false
  | part before _ | elements before | index before _ | range before .. | target before
  | shell before => before.isPlain

def sights (route : Route) : List Route := route :: route.cells

end Route

/-- Unless one of these has ended, each watches the cell that its route leads to. -/
structure Fact where
  watches : List (Var × Route)
  /-- An enum, and the variant that it then holds. -/
  known : Option (Route × Nat) := none
  deriving DecidableEq

def areWatched (watches : List (Var × Route)) (cells : List Route) : Bool :=
  cells.all fun cell => watches.any (·.2 = cell)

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
  | .store place _ | .exchange place _ | .clone _ place _ | .put place _ | .take _ place
  | .peek _ place => [place]
  | .swap first second => [first, second]
  | .compute to _ operands => operands ++ to.toList
  | .literal .. | .convert .. | .insert .. | .remove .. | .define .. | .global ..
  | .empty .. | .freeze .. | .unshare .. | .build .. => []

/-- The variables in which it may overwrite something, other than through a view. -/
def changed : Op → List Var
  | .discard place _ => [place.var]
  | .swap first second => [first.var, second.var]
  | .compute to .. => to.toList.map (·.var)
  | .move var place _ | .store place var | .exchange place var => [var, place.var]
  | .convert first second _ | .insert first _ second => [first, second]
  | .remove _ var _ | .define _ var | .freeze _ var .. | .unshare _ var _ | .put _ var => [var]
  | .literal .. | .copy .. | .borrow .. | .split .. | .global .. | .clone .. | .build ..
  | .empty .. | .take .. | .peek .. => []

variable (program : Program) (function : Function)

def isWatchType (t : TypeId) : Bool := program.shape t matches .view .shell _

def isWatch (var : Var) : Bool := function.locals[var]?.any (isWatchType program)

/-- Nothing points to a watch, so only its own function changes it, and by its name. -/
def missesWatches : Target → Bool
  | .one t => !isWatchType program t
  | .slice _ | .mark => true
  | .member sum => match program.shape sum with
    | .sum members => members.all (!isWatchType program ·)
    | _ => false
  | .shell => false

def isTame : Step → Bool
  | .target kind => missesWatches program (program.targetOf kind)
  | .index var | .range var _ => function.parameters.length ≤ var
  | _ => true

/-- `witnesses` are those since the last other step, the last first. -/
def needsOfSteps (route : Route) (witnesses : List Var) : List Step → List Fact
  | [] => []
  | .witness var :: steps => needsOfSteps route (var :: witnesses) steps
  | .payload tag :: steps =>
    ⟨witnesses.zip route.sights, (route, tag)⟩ :: needsOfSteps (route.part tag) [] steps
  | step :: steps => needsOfSteps (route.step step) [] steps

def needsOfPlaces : List Place → Needs → Needs
  | [], rest => rest
  | place :: places, rest =>
    if place.steps.all (isTame program function) then
      Needs.and (needsOfSteps (.root place.var) [] place.steps) (needsOfPlaces places rest)
    else none

/-- Whether the borrow adds its watch to the others. -/
def adds (to : Var) (source : Place) (var : Var) (sight : Route)
    (others : List (Var × Route)) : Bool :=
  var = to && sight.shell = .of source && sight.isPlain && areWatched others sight.cells &&
    isWatch program function to

def survives (vars : List Var) (fact : Fact) : Needs :=
  if fact.watches.all (!vars.contains ·.1) then some [fact] else none

/-- What must hold before an operation for the fact to hold after it. -/
def before (op : Op) (fact : Fact) : Needs :=
  match op, fact with
  | .borrow to source _, ⟨(var, sight) :: others, none⟩ =>
    if !adds program function to source var sight others then some [fact]
    else if others.isEmpty then some [] else some [⟨others, none⟩]
  | _, _ => survives (changed op) fact

def Needs.each (needs : Needs) (change : Fact → Needs) : Needs :=
  needs.bind (·.foldr (fun fact rest => (change fact).and rest) (some []))

/-- What must hold before a switch for the fact to hold where it has found that tag. -/
def beforeCase (route : Route) (tag : Nat) (fact : Fact) : Needs :=
  if fact.known = (route, tag) && route.isPlain && areWatched fact.watches route.sights then
    some [⟨fact.watches, none⟩]
  else some [fact]

def needs (certificate : Certificate) : Code → Needs
  | .op op failed next => needsOfPlaces program function (places op) <|
    (certificate.at failed).and ((needs certificate next).each (before program function op))
  | .call _ arguments panicked next => needsOfPlaces program function arguments <|
    (certificate.at panicked).and (needs certificate next)
  | .spawn _ callee job _ next =>
    if program.functions[callee]?.any (·.parameters.length = 2) then
      (needs certificate next).each (survives [job])
    else none
  | .join _ handle next => (needs certificate next).each (survives [handle])
  | .goto label => certificate.at label
  | .switch place cases other failed => needsOfPlaces program function [place] <|
    cases.foldr (fun case => ((certificate.at case.2).each (beforeCase (.of place) case.1)).and)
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

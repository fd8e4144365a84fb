import Tenure.Check.Ownership.Weights

/-!
# What is known of the parts of one variable

Facts only ever rule things out: a hole at a path, or a value. So what they say of a part holds
whenever the parts around it are there, and a branch that finds those learns the rest for free.
-/

namespace Tenure.Ownership

/-- Paths where there is no value, and where no view can put one. -/
inductive Gap
  /-- This path, and all below it. -/
  | all (path : Path)
  /-- All below an enum, but for these variants. -/
  | except (path : Path) (variants : List Key)
  deriving DecidableEq

namespace Gap

def path : Gap → Path
  | all path | except path _ => path

def covers (gap : Gap) (other : Path) : Bool :=
  gap.path.isPrefixOf other && match gap with
    | all _ => true
    | except path variants => other[path.length]?.any (· ∉ variants)

/-- It may cover something at or below the path. -/
def meets (gap : Gap) (other : Path) : Bool := other.isPrefixOf gap.path || gap.covers other

/-- It covers all that the other does. -/
def includes : Gap → Gap → Bool
  | except path variants, except other allowed =>
    if path = other then variants.all (· ∈ allowed) else (except path variants).covers other
  | gap, other => gap.covers other.path

end Gap

structure Facts where
  /-- The only paths where there may be a hole. -/
  holes : List Path
  gaps : List Gap
  deriving DecidableEq

namespace Facts

variable (facts : Facts)

def whole : Facts := ⟨[], []⟩

def gone : Facts := ⟨[[]], [.all []]⟩

def isEmpty (path : Path) : Bool := facts.gaps.any (·.covers path)

def isPresent (path : Path) : Bool := path ∉ facts.holes

/-- There may be a value at the path, or a hole. -/
def mayExist (path : Path) : Bool := !facts.isEmpty path || !facts.isPresent path

def isWhole (path : Path) : Bool := facts.holes.all (!path.isPrefixOf ·)

/-- Any whole value may be put at the path, and the facts will still hold. -/
def isOpen (path : Path) : Bool := facts.gaps.all (!·.meets path)

def hasGap (gap : Gap) : Bool := facts.gaps.any (·.includes gap)

def implies (other : Facts) : Bool :=
  facts.holes.all (· ∈ other.holes) && other.gaps.all facts.hasGap

/-- Forgets what a write through a view of the path might falsify. -/
def lend (path : Path) : Facts := { facts with gaps := facts.gaps.filter (!·.meets path) }

/-- After a value has been put at `path`, whose holes are those at `holes`. -/
def put (path : Path) (holes : List Path) : Facts :=
  let added := holes.map (path ++ ·)
  { holes := added ++ facts.holes.filter (!path.isPrefixOf ·)
    gaps := added.map .all ++ (facts.lend path).gaps }

/-- After a branch has found a value at the path. -/
def found (path : Path) : Facts := { facts with holes := facts.holes.filter (!·.isPrefixOf path) }

/-- After a branch has found the gap. -/
def missed (gap : Gap) : Facts :=
  { holes := facts.holes.filter fun hole => hole = gap.path || !gap.covers hole
    gaps := if facts.hasGap gap then facts.gaps else gap :: facts.gaps.filter (!gap.includes ·) }

end Facts

end Tenure.Ownership

import Tenure.Kernel.Syntax

/-! # Patterns: sets of paths, which may go through views -/

namespace Tenure

inductive Link
  | key (key : Key)
  /-- Any element. -/
  | any
  /-- Through a view. -/
  | target
  deriving DecidableEq, Hashable, Inhabited

def Link.subset : Link → Link → Bool
  | .key (.part _), .any => true
  | link, other => link = other

def Link.meets (link other : Link) : Bool := link.subset other || other.subset link

inductive Pattern
  | here
  /-- Any path that goes through no view. -/
  | deep
  /-- Any path that goes through some view. -/
  | beyond
  | step (link : Link) (rest : Pattern)
  deriving DecidableEq, Hashable, Inhabited

namespace Pattern

def one (link : Link) : Pattern := step link here

/-- Its paths all go through a view. Otherwise none of them does. -/
def isRoute : Pattern → Bool
  | here | deep => false
  | beyond | step .target _ => true
  | step _ rest => rest.isRoute

def append : Pattern → Pattern → Pattern
  | here, more => more
  | deep, more => if more.isRoute then beyond else deep
  | beyond, _ => beyond
  | step link rest, more => step link (rest.append more)

instance : Append Pattern := ⟨append⟩

/-- Without the first step. -/
def tail : Pattern → Pattern
  | step _ rest => rest
  | pattern => pattern

/-- It has no choice of keys. -/
def isExact : Pattern → Bool
  | here => true
  | deep | beyond | step .any _ => false
  | step _ rest => rest.isExact

def subset : Pattern → Pattern → Bool
  | pattern, deep => !pattern.isRoute
  | pattern, beyond => pattern.isRoute
  | here, here => true
  | step link rest, step other more => link.subset other && rest.subset more
  | _, _ => false

/-- Some path may be in both. -/
def meets : Pattern → Pattern → Bool
  | here, here => true
  | step link rest, step other more => link.meets other && rest.meets more
  | here, step .. | step .., here => false
  | pattern, other => pattern.isRoute = other.isRoute

/-- What may follow a path of the first in a path of the second. -/
def towards : Pattern → Pattern → Option Pattern
  | here, rest => rest
  | step link rest, step other more => if link.meets other then rest.towards more else none
  | step .., here => none
  | _, _ => deep

/-- A path of one may be a prefix of a path of the other. -/
def overlaps : Pattern → Pattern → Bool
  | step link rest, step other more => link.meets other && rest.overlaps more
  | _, _ => true

/-- Each path of the second has a prefix in the first. -/
def encloses : Pattern → Pattern → Bool
  | here, _ | deep, _ => true
  | beyond, pattern => pattern.isRoute
  | step link rest, step other more => other.subset link && rest.encloses more
  | step .., _ => false

/-- Each path of the first goes through a view that is kept inside a place of the second. -/
def passes : Pattern → Pattern → Bool
  | pattern, here => pattern.isRoute
  | step link rest, step other more => link.subset other && rest.passes more
  | _, _ => false

end Pattern

def Step.link : Step → Option Link
  | .field part | .payload part => some (.key (.part part))
  | .frozen => some (.key (.part 0))
  | .item _ | .index _ | .content => some .any
  | .target _ => some .target
  | .shell => some (.key .shell)
  | .elements | .range .. | .upcast .. | .downcast _ | .witness _ => none

def Step.pattern (step : Step) : Pattern := (step.link.map .one).getD .here

def Pattern.ofSteps : List Step → Pattern
  | [] => .here
  | first :: steps => first.pattern ++ ofSteps steps

def Pattern.ofParts : List Nat → Pattern
  | [] => .here
  | part :: parts => .step (.key (.part part)) (ofParts parts)

end Tenure

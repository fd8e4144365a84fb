import Tenure.Check.Names

/-! # What is known of all the views that a call can reach, and how writes change it -/

namespace Tenure

structure Loans where
  /-- Nothing is known of a base that is not listed. -/
  contents : List (Base × Contents) := []
  /-- What the view in the place points to lies within what the local points to, so a write
  through the former cannot end the latter. -/
  above : List (Nat × Place) := []
  deriving Inhabited

/-- A write that may go to an address of `name`, ending the views of that address's parts. -/
structure Write where
  name : Name
  contents : Contents
  /-- `contents` then describes every address of `name`. -/
  strong : Bool
  /-- Locals whose views surely outlast it. -/
  spared : List Nat := []

def Write.ends (write : Write) (holder : Base) (aim : Aim) : Bool :=
  write.name.mayEnclose aim.name && write.spared.all (holder ≠ .var ·)

namespace Loans

variable (state : Loans)

def get (base : Base) : Contents := (state.contents.lookup base).getD .unknown

def read (name : Name) : Contents := (state.get name.base).part name.pattern

/-- What the view in a place may be. -/
def held (place : Place) : List (Option Aim) :=
  ((state.read place.name).filter (Pattern.here.subset ·.1)).map (·.2)

/-- The view in a place has surely not ended. -/
def alive (place : Place) : Bool := (state.held place).all (·.isSome)

def aims (place : Place) : List Aim := (state.held place).filterMap id

/-- The contents of what the view in a place points to. -/
def behind (place : Place) : Contents := (state.aims place).flatMap (state.read ·.name)

/-- The locals whose targets contain that of the view in a place. -/
def over (place : Place) : List Nat :=
  (if place.path = [] then [place.var] else []) ++ (state.above.filter (·.2 = place)).map (·.1)

def implies (other : Loans) : Bool :=
  (other.contents.all fun (base, contents) => (state.get base).implies contents) &&
    other.above.all state.above.contains

def fade (dies : Aim → Bool) : Loans :=
  { state with contents := state.contents.map fun (base, contents) => (base, contents.fade dies) }

def write (writes : List Write) : Loans where
  contents := state.contents.map fun (base, contents) =>
    let kept : Contents := contents.filter fun (slot, _) =>
      !writes.any fun write => write.strong && write.name.contains ⟨base, slot⟩
    let added := (writes.filter (·.name.base = base)).flatMap fun write =>
      write.contents.nest write.name.pattern
    (base, added ++ kept.fade fun aim => writes.any (·.ends base aim))
  above := state.above.filter fun (var, place) =>
    writes.all fun write => write.name.base ≠ .var var && !write.name.mayCover place.name

/-- Lists a base, so that writes to it are recorded. -/
def track (base : Base) : Loans :=
  if (state.contents.lookup base).isSome then state
  else { state with contents := (base, .unknown) :: state.contents }

def touches (place : Place) (aim : Aim) : Bool := place.name.mayOverlap aim.name

/-- After the owner writes a place. If the value is a view, it lies within those of `over`. -/
def put (place : Place) (contents : Contents) (over : List Nat := []) : Loans :=
  let written := (state.track (.var place.var)).write [⟨place.name, contents, true, []⟩]
  let state := written.fade (touches place)
  { state with above := (over.filter (· ≠ place.var)).map (·, place) ++ state.above }

/-- The contents of a place's value, once it has been moved out. -/
def taken (place : Place) : Contents := (state.read place.name).fade (touches place)

/-- Whether a view may end when what the view in a place points to is written. -/
def endangers (place : Place) (aim : Aim) : Bool :=
  (state.aims place).any (·.name.mayEnclose aim.name)

end Loans

end Tenure

import Tenure.Machine.Syntax

/-! # Names for sets of addresses, and what the views in a value may point to -/

namespace Tenure

/-- A set of paths. -/
inductive Pattern
  | here
  | anywhere
  /-- Without a key, any one step. -/
  | step (key : Option Nat) (rest : Pattern)
  deriving DecidableEq, Hashable, Ord, Inhabited

namespace Pattern

def only : Path → Pattern
  | [] => here
  | key :: path => step key (only path)

def append : Pattern → Pattern → Pattern
  | here, more => more
  | anywhere, _ => anywhere
  | step key rest, more => step key (rest.append more)

/-- Its paths all have one length. -/
def closed : Pattern → Bool
  | here => true
  | anywhere => false
  | step _ rest => rest.closed

/-- It has just one path. -/
def exact : Pattern → Bool
  | here => true
  | anywhere => false
  | step key rest => key.isSome && rest.exact

def subset : Pattern → Pattern → Bool
  | _, anywhere | here, here => true
  | step key rest, step other more => (other.isNone || key = other) && rest.subset more
  | _, _ => false

/-- The ways from a path of the first to a path of the second, if there may be any. -/
def towards : Pattern → Pattern → Option Pattern
  | here, rest => rest
  | anywhere, here => here
  | anywhere, _ | _, anywhere => anywhere
  | step .., here => none
  | step key rest, step other more =>
    if key.isNone || other.isNone || key = other then rest.towards more else none

end Pattern

/-- A local, or a *region*: some places outside the call, none of which overlaps another, or one
of another region. -/
inductive Base
  | var (index : Nat)
  | region (index : Nat)
  deriving DecidableEq, Hashable, Ord, Inhabited

def Base.isVar : Base → Bool
  | .var _ => true
  | .region _ => false

structure Name where
  base : Base
  pattern : Pattern
  deriving DecidableEq, Hashable, Ord, Inhabited

def Place.name (place : Place) : Name := ⟨.var place.var, .only place.path⟩

namespace Name

def extend (name : Name) (more : Pattern) : Name := ⟨name.base, name.pattern.append more⟩

def subset (name other : Name) : Bool := name.base = other.base && name.pattern.subset other.pattern

/-- Each address of `part` is, or is a part of, an address of `name`. -/
def contains (name part : Name) : Bool :=
  part.base = name.base && part.pattern.subset (name.pattern.append .anywhere)

def towards (name other : Name) : Option Pattern :=
  if name.base = other.base then name.pattern.towards other.pattern else none

def mayCover (name other : Name) : Bool := (name.towards other).isSome

def mayEnclose (name other : Name) : Bool := (name.towards other).any (· ≠ .here)

def mayOverlap (name other : Name) : Bool := name.mayCover other || other.mayCover name

end Name

/-- Where a view that has not ended may point, and whether it may be exclusive. -/
structure Aim where
  name : Name
  exclusive : Bool
  deriving DecidableEq, Hashable, Ord, Inhabited

def Aim.implies (aim other : Aim) : Bool :=
  aim.name.subset other.name && (!aim.exclusive || other.exclusive)

/-- Each view in a value lies in one of these slots and has the aim beside it. Without an aim it
may point anywhere, or have ended. -/
abbrev Contents := List (Pattern × Option Aim)

namespace Contents

def unknown : Contents := [(.anywhere, none)]

def ofAims (aims : List Aim) : Contents := aims.map (.here, some ·)

/-- The contents of the part at `pattern`. -/
def part (contents : Contents) (pattern : Pattern) : Contents :=
  contents.filterMap fun (slot, aim) => (pattern.towards slot).map (·, aim)

/-- The contents of a value whose part at `pattern` has these. -/
def nest (contents : Contents) (pattern : Pattern) : Contents :=
  contents.map fun (slot, aim) => (pattern.append slot, aim)

/-- After the views with certain aims may have ended. -/
def fade (contents : Contents) (dies : Aim → Bool) : Contents :=
  contents.map fun (slot, aim) => (slot, aim.filter (!dies ·))

def implies (contents other : Contents) : Bool :=
  contents.all fun (slot, aim) => other.any fun (wider, allowed) =>
    slot.subset wider && allowed.all fun allowed => aim.any (·.implies allowed)

end Contents

end Tenure

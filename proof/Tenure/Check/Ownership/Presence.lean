import Std.Data.TreeMap.Basic
import Tenure.Check.Ownership.Facts

/-! # The facts of all the variables of a function -/

namespace Tenure.Ownership

/-- A set of variables. -/
structure Bits where
  number : Nat := 0

namespace Bits

def has (bits : Bits) (var : Var) : Bool := bits.number.testBit var

def set (bits : Bits) (var : Var) (value : Bool) : Bits :=
  if bits.has var = value then bits else ⟨bits.number ^^^ 1 <<< var⟩

def subset (bits other : Bits) : Bool := bits.number &&& other.number = bits.number

end Bits

/-- Most variables are there as a whole or not at all, and two bits say what is known of them. -/
structure Presence where
  /-- The variables that may hold a value. -/
  possible : Bits := {}
  /-- The variables that are not holes. -/
  certain : Bits := {}
  /-- The variables of which there is more to say. -/
  detailed : Std.TreeMap Var Facts := {}

def Facts.plain : (possible certain : Bool) → Facts
  | true, true => .whole
  | false, false => .gone
  | true, false => ⟨[[]], []⟩
  | false, true => ⟨[], [.all []]⟩

namespace Presence

variable (state : Presence)

def facts (var : Var) : Facts :=
  match state.detailed[var]? with
  | some facts => facts
  | none => .plain (state.possible.has var) (state.certain.has var)

def set (var : Var) (facts : Facts) : Presence :=
  let possible := !facts.isEmpty []
  let certain := facts.isPresent []
  { possible := state.possible.set var possible
    certain := state.certain.set var certain
    detailed := if facts = .plain possible certain then state.detailed.erase var
      else state.detailed.insert var facts }

def implies (other : Presence) : Bool :=
  state.possible.subset other.possible && other.certain.subset state.certain &&
    (state.detailed.keys ++ other.detailed.keys).all fun var =>
      (state.facts var).implies (other.facts var)

/-- After a value has been put in a part of a variable, whose holes are those at `holes`. -/
def put (var : Var) (path : Path) (holes : List Path) : Presence :=
  state.set var ((state.facts var).put path holes)

def fill (var : Var) : Presence := state.set var .whole

def empty (var : Var) : Presence := state.set var .gone

end Presence

end Tenure.Ownership

import Std.Data.TreeMap.Basic
import Tenure.Check.Ownership.Facts

/-! # The facts of all the variables of a function -/

namespace Tenure.Ownership

/-- A set of variables. -/
structure Bits where
  number : Nat := 0

namespace Bits

def has (bits : Bits) (var : Var) : Bool := bits.number.testBit var

/-- A shift to the left is slow even for small numbers. -/
def masks : Array Nat := .ofFn (n := 256) (1 <<< ·.val)

def set (bits : Bits) (var : Var) (value : Bool) : Bits :=
  if bits.has var = value then bits
  else ⟨bits.number ^^^ if bound : var < masks.size then masks[var] else 1 <<< var⟩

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

def plain (var : Var) : Facts := .plain (state.possible.has var) (state.certain.has var)

def facts (var : Var) : Facts :=
  match state.detailed[var]? with
  | some facts => facts
  | none => state.plain var

def set (var : Var) (facts : Facts) : Presence :=
  let mark (possible certain : Bool) (detailed) : Presence :=
    ⟨state.possible.set var possible, state.certain.set var certain, detailed⟩
  match facts with
  | ⟨[], []⟩ => mark true true (state.detailed.erase var)
  | ⟨[[]], []⟩ => mark true false (state.detailed.erase var)
  | ⟨[[]], [.all []]⟩ => mark false false (state.detailed.erase var)
  | _ => mark (!facts.isEmpty []) (facts.isPresent []) (state.detailed.insert var facts)

def implies (other : Presence) : Bool :=
  state.possible.subset other.possible && other.certain.subset state.certain &&
    (state.detailed.toList.all fun (var, facts) => facts.implies (other.facts var)) &&
    other.detailed.toList.all fun (var, facts) =>
      var ∈ state.detailed || (state.plain var).implies facts

/-- After a value has been put in a part of a variable, whose holes are those at `holes`. -/
def put (var : Var) (path : Path) (holes : List Path) : Presence :=
  state.set var ((state.facts var).put path holes)

def fill (var : Var) : Presence := state.set var .whole

def empty (var : Var) : Presence := state.set var .gone

end Presence

end Tenure.Ownership

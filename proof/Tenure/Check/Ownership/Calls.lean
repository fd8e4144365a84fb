import Tenure.Check.Ownership.Places

/-! # What a caller and its callee may expect of each other -/

namespace Tenure.Ownership

/-- What an owned parameter holds when the call begins. -/
def atEntry (mode : Mode) : Facts := if mode = .result then .gone else .whole

/-- What an owned parameter holds when the call returns or unwinds. -/
def atExit (returns : Bool) (mode : Mode) : Facts :=
  if returns ∧ mode = .result then .whole else .gone

abbrev Arguments := List (Place × Parameter)

def Presence.lendAll (state : Presence) (arguments : Arguments) : Presence :=
  arguments.foldl (init := state) fun state (place, parameter) =>
    if parameter.mode = .inout then state.lend place else state

def Presence.resume (state : Presence) (arguments : Arguments) (returns : Bool) : Presence :=
  arguments.foldr (init := state) fun (place, parameter) state =>
    if parameter.mode.owns then state.set place.var (atExit returns parameter.mode) else state

namespace Context

variable (c : Context) (state : Presence)

def mayPass (place : Place) (parameter : Parameter) : Bool :=
  if parameter.mode.owns then
    place.steps = [] ∧ (c.localType place.var).any (parameter.target = .one ·) ∧
      (state.facts place.var).implies (atEntry parameter.mode)
  else c.grants state place parameter.target (parameter.mode = .inout)

/-- No other argument is in a variable that the callee is to own. -/
def areApart (arguments : Arguments) : Bool :=
  arguments.Pairwise fun (place, parameter) (other, another) =>
    place.var = other.var → !parameter.mode.owns && !another.mode.owns

def initial : Presence :=
  c.function.parameters.zipIdx.foldr (init := {}) fun (parameter, var) state =>
    state.set var (atEntry parameter.mode)

def mayLeave (returns : Bool) : Bool :=
  (c.function.parameters.zipIdx.all fun (parameter, var) =>
    !parameter.mode.owns || (state.facts var).implies (atExit returns parameter.mode)) &&
  c.function.locals.size.all fun var _ =>
    (c.localType var).all fun t => !c.isBurdened t || c.settled (state.facts var) t []

end Context

end Tenure.Ownership

import Tenure.Infer.Presence
import Tenure.Infer.Summaries

/-! # Running both checks on a program, and saying where one fails -/

namespace Tenure

/-- An instruction of a function. -/
abbrev Point := Nat × Nat

inductive Verdict
  | proved
  | ownershipRefused (point : Option Point)
  /-- The instruction that is refused, and then the calls that lead to it. -/
  | viewsRefused (points : List Point)
  deriving DecidableEq

def ownershipFailure (program : Program) : Option Point :=
  (List.range program.functions.size).findSome? fun function =>
    let context : Context := ⟨program, function⟩
    let claims := context.inferPresence
    ((List.range claims.size).find? (!context.checkInstruction claims ·)).map (function, ·)

def viewsFailure (program : Program) (certificate : Certificate) (callers : Array (Option Site)) :
    List Point := Id.run do
  let mut site := certificate.zipIdx.findSome? fun (annotation, id) =>
    let fails (index : Nat) := !annotation.checkInstruction program certificate index
    ((List.range annotation.states.size).find? fails).map (id, ·)
  let mut points := #[]
  while true do
    let some (id, index) := site | break
    points := points.push (certificate[id]!.summary.function, index)
    site := callers[id]!
  return points.toList

def verify (program : Program) : Verdict :=
  if checkOwnership program Context.inferPresence then
    let inferred := inferViews program
    if checkViews program inferred.1 then .proved
    else .viewsRefused (viewsFailure program inferred.1 inferred.2)
  else .ownershipRefused (ownershipFailure program)

end Tenure

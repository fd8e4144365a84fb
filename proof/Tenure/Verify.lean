import Tenure.Check.Ownership
import Tenure.Check.Variants
import Tenure.Check.Views
import Tenure.Core.Expand
import Tenure.Infer.Claims
import Tenure.Infer.Presence
import Tenure.Infer.Variants
import Tenure.Infer.Views

/-! # The checker that `tenure verify` runs -/

namespace Tenure

inductive Check | ownership | variants | views | cycles | levels
  deriving DecidableEq

inductive Verdict
  | proved
  | outside (refusal : Expand.Refusal)
  /-- Function 0 also answers for what is claimed of the types. -/
  | refused (check : Check) (function : Nat)

/-- The first check that refuses the function. -/
def objection (program : Program) (weights : Ownership.Weights) (claims : Claims) (index : Nat) :
    Option Check :=
  let function := program.function index
  let scene := claims.scene program index
  if !Ownership.checkFunction program weights index (Ownership.inferHeads program weights index)
  then some .ownership
  else if !Variants.check program function (Variants.infer program function) then some .variants
  else if !scene.check scene.inferHeads then some .views
  else none

def judge (program : Program) (claims : Claims) : Verdict :=
  let weights := Ownership.inferWeights program
  if !Ownership.checkProgram program weights then .refused .ownership 0
  else if !Cycles.check program (Cycles.inferRanks program) then .refused .cycles 0
  else if claims.threaded && !claims.levels.check program then .refused .levels 0
  else if !claims.layout.check program then .refused .views 0
  else
    let objections := inParallel program.functions.size fun index =>
      (objection program weights claims index).map (Verdict.refused · index)
    (objections.findSome? id).getD .proved

def verify (core : Core.Program) (summaries : Core.Summaries) : Verdict :=
  match expand core with
  | .ok program => judge program (claimsOf core summaries program)
  | .error refusal => .outside refusal

end Tenure

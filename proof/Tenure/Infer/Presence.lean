import Tenure.Check.Ownership
import Tenure.Infer.Flow

/-! # Finding what is present before each instruction -/

namespace Tenure

def Facts.join (left right : Facts) : Facts where
  holes := do return ((← left.holes) ++ (← right.holes)).eraseDups
  known := (left.known ++ right.known).eraseDups.filter fun (path, present) =>
    left.knows path present && right.knows path present

def Context.inferPresence (c : Context) : Context.Claims :=
  let function := c.program.function c.function
  let live := function.liveness
  Analysis.solve (m := Id) (function := function)
    { initial := c.initial
      successors _ instruction state := (c.successors state instruction).getD []
      prune index state := state.filter fun (var, facts) =>
        if (c.unlisted var).holes.isNone then (live.getD index 0).testBit var
        else facts.knows [] true || !facts.implies .gone
      implies := c.implies
      join left right := ((left ++ right).map (·.1)).eraseDups.map fun var =>
        (var, (c.facts left var).join (c.facts right var)) }

end Tenure

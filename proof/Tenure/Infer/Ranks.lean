import Tenure.Check.Cycles
import Tenure.Check.Levels
import Tenure.Infer.Least

/-! # Finding the ranks and the levels of types -/

namespace Tenure

/-- The least ranks that will do, if any will. None need exceed the number of vault types. -/
def Cycles.inferRanks (program : Program) : Array Nat :=
  let limit := (program.types.map (margin ·.shape)).sum
  let start := Array.replicate program.types.size 0
  if limit = 0 then start
  else program.least start owned fun t part => min limit (part + margin (program.shape t))

def Levels.infer (program : Program) : Levels :=
  ⟨program.least (program.types.map (·.ownLevel)) (·.leadsTo) fun t => (program.type t).level⟩

end Tenure

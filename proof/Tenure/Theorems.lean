import Tenure.Proof.Ownership.Soundness
import Tenure.Proof.Views.Soundness
import Tenure.Verify

/-!
# The theorems

To audit them, read this file and `Machine/`. The claims and the certificate may be anything at
all, so how they are found does not matter.
-/

namespace Tenure

variable {program : Program} {claims : Context → Context.Claims} {certificate : Certificate}

/-- No run goes wrong, in any of the ways that `Fault` lists, whatever its scalars decide. -/
theorem never_stuck (owned : checkOwnership program claims) (viewed : checkViews program certificate)
    (choices : List Nat) (fault : Fault) : run program choices ≠ .error fault := by
  intro stuck
  have := orderly_run owned choices
  have := tracked_run viewed choices
  simp_all [Yields, Avoids]

/-- When the entry returns or unwinds, nothing is left in memory. Since a value with a duty is
never copied, overwritten or forgotten on the way, each was destroyed exactly once. -/
theorem nothing_left (owned : checkOwnership program claims) (choices : List Nat) (memory : Memory)
    (ended : run program choices = .ok (.finished memory)) (root : Root) : memory root = .hole := by
  have := orderly_run owned choices
  rw [ended] at this
  exact this root

/-- Without the view check, the first thing to go wrong can only be following an ended view. -/
theorem stuck_only_on_views (owned : checkOwnership program claims) (choices : List Nat)
    (fault : Fault) (stuck : run program choices = .error fault) : fault = .endedView := by
  have := orderly_run owned choices
  rwa [stuck] at this

/-- The verdict that `tenure verify` prints is that of these two checks. -/
theorem proved_never_stuck (verdict : verify program = .proved) (choices : List Nat) (fault : Fault) :
    run program choices ≠ .error fault := by
  simp only [verify] at verdict
  split at verdict <;> try contradiction
  split at verdict <;> try contradiction
  exact never_stuck ‹_› ‹_› choices fault

end Tenure

import Tenure.Proof.Ways.Grant
import Tenure.Proof.Ways.Rearrange

/-! # All that is proved about ways -/

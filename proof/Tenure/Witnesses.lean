import Tenure.Witnesses.Faults
import Tenure.Witnesses.Races

/-! # The theorems say something -/

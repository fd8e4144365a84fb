import Tenure.Theorems

/-! # The build fails unless the theorems rest on Lean's three standard axioms alone -/

/-- info: 'Tenure.never_stuck' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.never_stuck

/-- info: 'Tenure.nothing_left' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.nothing_left

/-- info: 'Tenure.stuck_only_on_views' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.stuck_only_on_views

/-- info: 'Tenure.proved_never_stuck' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.proved_never_stuck

import Tenure.Theorems

/-! # The build fails unless the theorems rest on Lean's three standard axioms alone -/

/-- info: 'Tenure.never_stuck' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.never_stuck

/-- info: 'Tenure.race_free' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.race_free

/-- info: 'Tenure.shares_race_free' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.shares_race_free

/-- info: 'Tenure.nothing_left' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms Tenure.nothing_left

/-! # Sharing work among the cores -/

namespace Tenure

/-- `(List.range count).map job`, in batches that are worth a task each. -/
def inParallel {α} (count : Nat) (job : Nat → α) (start := 0) : List α :=
  if count ≤ 64 then (List.range' start count).map job else
  let first := Task.spawn fun _ => inParallel (count / 2) job start
  let second := inParallel (count - count / 2) job (start + count / 2)
  first.get ++ second

theorem inParallel_eq {α} (count : Nat) (job : Nat → α) (start : Nat) :
    inParallel count job start = (List.range' start count).map job := by
  fun_induction inParallel count job start with
  | case1 => rfl
  | case2 count start _ first second left right =>
    simp only [first, second, Task.spawn, left, right, ← List.map_append, List.range'_append_1]
    congr 2
    omega

end Tenure

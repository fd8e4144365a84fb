import Tenure.Proof.Avoids

/-! # Values as trees -/

namespace Tenure.Value

variable {value found : Value} {key other : Key} {path rest : List Key} {change : Value → Value}
  {test : Value → Bool}

@[simp] theorem isHole_iff : value.isHole ↔ value = hole := by cases value <;> simp [isHole]

@[simp] theorem asView_eq_some {seen : View} : value.asView = some seen ↔ value = view seen := by
  cases value <;> simp [asView]

/-! ## Getting -/

@[simp] theorem part_shell : value.part .shell = none := by cases value <;> rfl
@[simp] theorem part_hole : hole.part key = none := rfl
@[simp] theorem part_scalar {bits} : (scalar bits).part key = none := rfl
@[simp] theorem part_view {seen} : (view seen).part key = none := rfl
@[simp] theorem part_node {duty parts index} :
    (node duty parts).part (.part index) = parts[index]? :=
  rfl
@[simp] theorem part_variant {duty tag payload index} :
    (variant duty tag payload).part (.part index) = if index = tag then some payload else none :=
  rfl
@[simp] theorem part_handle {share tie payload index} :
    (handle share tie payload).part (.part index) = if index = 0 then some payload else none := by
  cases index <;> rfl

@[simp] theorem get_nil : value.get [] = some value := rfl
theorem get_cons : value.get (key :: path) = (value.part key).bind (·.get path) := rfl
@[simp] theorem get_singleton : value.get [key] = value.part key := by simp [get_cons]

theorem get_append : value.get (path ++ rest) = (value.get path).bind (·.get rest) := by
  induction path generalizing value with
  | nil => rfl
  | cons key path ih => simp [get_cons, ih, Option.bind_assoc]

@[simp] theorem get_hole : hole.get path = some found ↔ path = [] ∧ found = hole := by
  cases path <;> simp [get_cons, eq_comm]

@[simp] theorem get_scalar {bits} :
    (scalar bits).get path = some found ↔ path = [] ∧ found = scalar bits := by
  cases path <;> simp [get_cons, eq_comm]

@[simp] theorem get_view {seen} :
    (view seen).get path = some found ↔ path = [] ∧ found = view seen := by
  cases path <;> simp [get_cons, eq_comm]

/-! ## Modifying -/

@[simp] theorem modify_nil : value.modify change [] = change value := by cases value <;> rfl

theorem part_modify : (value.modify change (key :: path)).part other =
    if other = key then (value.part key).map (·.modify change path) else value.part other := by
  obtain (_ | _) | _ := key <;> cases value <;> cases other <;>
    simp [modify, Array.getElem?_modify] <;> grind

@[simp] theorem isHole_modify : (value.modify change (key :: path)).isHole = value.isHole := by
  obtain (_ | _) | _ := key <;> cases value <;> rfl

@[simp] theorem asView_modify : (value.modify change (key :: path)).asView = value.asView := by
  obtain (_ | _) | _ := key <;> cases value <;> rfl

@[simp] theorem duty_modify : (value.modify change (key :: path)).duty = value.duty := by
  obtain (_ | _) | _ := key <;> cases value <;> rfl

theorem get_modify_above : (value.modify change (path ++ rest)).get path =
    (value.get path).map (·.modify change rest) := by
  induction path generalizing value with
  | nil => rfl
  | cons key path ih => cases found : value.part key <;> simp [get_cons, part_modify, found, ih]

@[simp] theorem get_modify_self :
    (value.modify change path).get path = (value.get path).map change := by
  simpa using get_modify_above (rest := [])

theorem get_modify_below : (value.modify change path).get (path ++ rest) =
    (value.get path).bind fun old => (change old).get rest := by
  simp [get_append, Option.bind_map, Function.comp_def]

theorem get_modify_apart {other : List Key} (notBelow : ¬path <+: other)
    (notAbove : ¬other <+: path) : (value.modify change path).get other = value.get other := by
  induction path generalizing value other with
  | nil => simp at notBelow
  | cons key path ih =>
    obtain _ | ⟨first, other⟩ := other
    · simp at notAbove
    simp only [get_cons, part_modify]
    split
    · subst first
      simp only [List.cons_prefix_cons, true_and] at notBelow notAbove
      simp [Option.bind_map, Function.comp_def, ih notBelow notAbove]
    · rfl

/-! ## Tests of all parts -/

theorem all_iff_parts :
    value.all test ↔ test value ∧ ∀ key part, value.part key = some part → part.all test := by
  cases value with
  | node duty parts =>
    rw [all, Bool.and_eq_true, Array.all_eq_true']
    refine and_congr_right fun _ => ⟨fun each key part found => ?_, fun each ⟨part, mem⟩ _ => ?_⟩
    · cases key with
      | shell => cases found
      | part index => exact each ⟨part, Array.mem_of_getElem? found⟩ (Array.mem_attach ..)
    · obtain ⟨index, found⟩ := Array.getElem?_of_mem mem
      exact each (.part index) part found
  | variant duty tag payload =>
    rw [all, Bool.and_eq_true]
    refine and_congr_right fun _ => ⟨fun holds key part found => ?_, fun each => ?_⟩
    · cases key <;> simp_all
    · exact each (.part tag) payload (by simp)
  | handle share tie payload =>
    rw [all, Bool.and_eq_true]
    refine and_congr_right fun _ => ⟨fun holds key part found => ?_, fun each => ?_⟩
    · cases key <;> simp_all
    · exact each (.part 0) payload rfl
  | _ => simp [all]

theorem all_get (holds : value.all test) (got : value.get path = some found) : found.all test := by
  induction path generalizing value with
  | nil => cases got; exact holds
  | cons key path ih =>
    obtain ⟨part, isPart, got⟩ := Option.bind_eq_some_iff.1 got
    exact ih ((all_iff_parts.1 holds).2 key part isPart) got

theorem sizeOf_part (isPart : value.part key = some found) : sizeOf found < sizeOf value := by
  cases value <;> cases key <;> simp at isPart
  · have := Array.sizeOf_lt_of_mem (Array.mem_of_getElem? isPart)
    simp; omega
  all_goals simp [isPart.2]; omega

/-- Induction from the parts to the whole. -/
theorem parts_induction {motive : Value → Prop}
    (step : ∀ value, (∀ key part, value.part key = some part → motive part) → motive value)
    (value : Value) : motive value :=
  step value fun _ part isPart => have := sizeOf_part isPart; parts_induction step part

theorem all_iff : value.all test ↔ ∀ path found, value.get path = some found → test found := by
  refine ⟨fun holds _ _ got => (all_iff_parts.1 (all_get holds got)).1, ?_⟩
  induction value using parts_induction with
  | step value ih =>
    refine fun each => all_iff_parts.2 ⟨each [] _ rfl, fun key part isPart => ?_⟩
    exact ih key part isPart fun path found got =>
      each (key :: path) found (by simp [get_cons, isPart, got])

theorem whole_iff : value.whole ↔ ∀ path, value.get path ≠ some hole := by
  simp only [whole, all_iff, Bool.not_eq_true', ← Bool.not_eq_true, isHole_iff]
  grind

theorem within_iff {limit : Duty} :
    value.within limit ↔ ∀ path found, value.get path = some found → found.duty ≤ limit := by
  simp [within, all_iff]

/-! ## Views in a value -/

def viewAt (value : Value) (path : List Key) : Option View := (value.get path).bind asView

theorem viewAt_eq_some {seen} :
    value.viewAt path = some seen ↔ value.get path = some (view seen) := by
  simp [viewAt, Option.bind_eq_some_iff]

@[simp] theorem viewAt_hole : hole.viewAt path = none := by cases path <;> rfl
@[simp] theorem viewAt_scalar {bits} : (scalar bits).viewAt path = none := by cases path <;> rfl

@[simp] theorem viewAt_view {seen} :
    (view seen).viewAt path = if path = [] then some seen else none := by
  cases path <;> rfl

theorem viewAt_modify_outside {other : List Key} (outside : ¬path <+: other) :
    (value.modify change path).viewAt other = value.viewAt other := by
  by_cases above : other <+: path
  · obtain ⟨_ | ⟨key, rest⟩, rfl⟩ := above
    · simp at outside
    · simp [viewAt, get_modify_above, Option.bind_map, Function.comp_def]
  · rw [viewAt, get_modify_apart outside above, viewAt]

theorem shared_of_copyable {seen} (copyable : value.copyable)
    (got : value.viewAt path = some seen) : seen.kind.exclusive = false := by
  simpa [asView] using all_iff.1 (Bool.and_eq_true_iff.1 copyable).2 _ _ (viewAt_eq_some.1 got)

end Tenure.Value

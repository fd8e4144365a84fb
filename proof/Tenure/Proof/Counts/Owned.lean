import Tenure.Kernel.Ledger
import Tenure.Proof.Ownership.Heads

/-! # Counting the parts of a value -/

namespace Tenure

variable {test : Value → Bool} {value part old new : Value} {path : List Key} {key : Key}

theorem sum_modify {α} {list : List α} {index item change} (count : α → Nat)
    (got : list[index]? = some item) :
    ((list.modify index change).map count).sum + count item =
      (list.map count).sum + count (change item) := by
  induction list generalizing index with
  | nil => cases got
  | cons _ _ ih =>
    cases index with
    | zero => cases got; simp; omega
    | succ => have := ih got; simp; omega

theorem sum_eraseIdx {α} {list : List α} {index item} (count : α → Nat)
    (got : list[index]? = some item) :
    ((list.eraseIdx index).map count).sum + count item = (list.map count).sum := by
  induction list generalizing index with
  | nil => cases got
  | cons _ _ ih =>
    cases index with
    | zero => cases got; simp; omega
    | succ => have := ih got; simp; omega

/-- The test picks values that have a duty, without regard to their parts. -/
structure Shallow (test : Value → Bool) : Prop where
  light {value : Value} : value.duty = .nothing → test value = false
  node (duty parts others) : test (.node duty parts) = test (.node duty others)
  variant (duty tag payload other) :
    test (.variant duty tag payload) = test (.variant duty tag other)

theorem shallow_duty {duty : Duty} (real : duty ≠ .nothing) : Shallow (·.duty = duty) :=
  ⟨fun light => by simp [light, real.symm], fun _ _ _ => rfl, fun _ _ _ _ => rfl⟩

namespace Value

def isHandle : Value → Bool
  | handle .. => true
  | _ => false

/-- A handle or a mark, which no operation but its own makes or discards. -/
def isToken : Value → Bool
  | handle .. => true
  | view found => found.kind.marks
  | _ => false

theorem _root_.Tenure.shallow_tokens (tokens : ∀ value, test value → value.isToken) :
    Shallow test := by
  have plain {value : Value} (is : value.isToken = false) : test value = false := by grind
  refine ⟨@fun value light => plain ?_, fun _ _ _ => (plain rfl).trans (plain rfl).symm,
    fun _ _ _ _ => (plain rfl).trans (plain rfl).symm⟩
  cases value <;> simp_all [isToken, duty]

theorem mem_owned : new ∈ value.owned ↔ new = value ∨
    value.isHandle = false ∧ ∃ key part, value.part key = some part ∧ new ∈ part.owned := by
  rw [owned.eq_def, List.mem_cons]
  refine or_congr_right ?_
  cases value <;> simp [isHandle]
  · constructor
    · rintro ⟨part, mem, inside⟩
      obtain ⟨index, got⟩ := Array.getElem?_of_mem mem
      exact ⟨.part index, part, got, inside⟩
    · rintro ⟨_ | _, part, got, inside⟩ <;> simp at got
      exact ⟨part, Array.mem_of_getElem? got, inside⟩
  · rename_i tag payload
    refine ⟨(⟨.part tag, payload, by simp, ·⟩), ?_⟩
    rintro ⟨_ | _, part, got, inside⟩ <;> simp_all

theorem self_mem_owned : value ∈ value.owned := mem_owned.2 (.inl rfl)

theorem owned_trans (inner : new ∈ old.owned) (outer : old ∈ value.owned) : new ∈ value.owned := by
  induction value using parts_induction with | step value ih
  obtain rfl | ⟨plain, key, part, isPart, outer⟩ := mem_owned.1 outer
  · exact inner
  · exact mem_owned.2 (.inr ⟨plain, key, part, isPart, ih key part isPart outer⟩)

theorem get_of_owned (mem : new ∈ value.owned) : ∃ path, value.get path = some new := by
  induction value using parts_induction with | step value ih
  obtain rfl | ⟨-, key, part, isPart, mem⟩ := mem_owned.1 mem
  · exact ⟨[], rfl⟩
  · obtain ⟨path, got⟩ := ih key part isPart mem
    exact ⟨key :: path, by simp [get_cons, isPart, got]⟩

/-- The path goes into no handle. -/
def Bare (value : Value) (path : List Key) : Prop :=
  ∀ above, above <+: path → above ≠ path → ∀ share tie, value.look above ≠ some (.handle share tie)

theorem Bare.cons (bare : value.Bare (key :: path)) (isPart : value.part key = some part) :
    value.isHandle = false ∧ part.Bare path := by
  refine ⟨?_, fun above inside strict => ?_⟩
  · have := bare [] List.nil_prefix nofun
    cases value <;> first | rfl | exact absurd rfl (this _ _)
  · simpa [look_cons, isPart] using bare (key :: above) (by simpa) (by simpa)

theorem owned_of_get (bare : value.Bare path) (got : value.get path = some new) :
    new ∈ value.owned := by
  induction path generalizing value with
  | nil => cases got; exact self_mem_owned
  | cons key path ih =>
    obtain ⟨part, isPart, got⟩ := Option.bind_eq_some_iff.1 got
    obtain ⟨plain, bare⟩ := bare.cons isPart
    exact mem_owned.2 (.inr ⟨plain, key, part, isPart, ih bare got⟩)

theorem count_node {own parts} : (node own parts).count test =
    (test (node own parts)).toNat + (parts.toList.map (·.count test)).sum := by
  rw [count, owned]
  cases is : test (node own parts) <;>
    simp [is, List.countP_flatMap, Function.comp_def, count, Nat.add_comm]

theorem count_variant {own tag payload} : (variant own tag payload).count test =
    (test (variant own tag payload)).toNat + payload.count test := by
  rw [count, owned]
  cases is : test (variant own tag payload) <;> simp [is, count, Nat.add_comm]

theorem count_handle {share tie} :
    (handle share tie part).count test = (test (handle share tie part)).toNat := by
  cases is : test (handle share tie part) <;> simp [count, owned, is]

theorem count_view {seen} : (view seen).count test = (test (view seen)).toNat := by
  cases is : test (view seen) <;> simp [count, owned, is]

theorem count_eq_zero (fails : ∀ path part, value.get path = some part → test part = false) :
    value.count test = 0 :=
  List.countP_eq_zero.2 fun part mem => by
    obtain ⟨path, got⟩ := get_of_owned mem
    simp [fails path part got]

theorem count_light (shallow : Shallow test) (light : value.within .nothing) :
    value.count test = 0 :=
  count_eq_zero fun path part got =>
    shallow.light (Nat.le_zero.1 (within_iff.1 light path part got))

theorem count_leaf (shallow : Shallow test) :
    hole.count test = 0 ∧ ∀ bits, (scalar bits).count test = 0 := by
  simpa [count, owned] using ⟨shallow.light rfl, fun _ => shallow.light rfl⟩

theorem count_modify (shallow : Shallow test) (bare : value.Bare path)
    (got : value.get path = some old) :
    (value.modify (fun _ => new) path).count test + old.count test =
      value.count test + new.count test := by
  induction path generalizing value with
  | nil => cases got; simp [Nat.add_comm]
  | cons key path ih =>
    obtain ⟨part, isPart, got⟩ := Option.bind_eq_some_iff.1 got
    obtain ⟨plain, bare⟩ := bare.cons isPart
    have := ih bare got
    cases value <;> cases plain <;> cases key <;> simp at isPart
    · rename_i own parts index
      have := sum_modify (·.count test) (change := (modify (fun _ => new) · path))
        (Array.getElem?_toList.trans isPart)
      simp only [modify, count_node, Array.toList_modify]
      rw [shallow.node _ (Array.modify ..) parts]
      omega
    · simp only [modify, count_variant, if_pos isPart.1, isPart.2, Nat.add_assoc, this]
      rw [shallow.variant _ _ _ part]

end Value

theorem Disposal.discharges_eq {how : Disposal} {done} (shallow : Shallow test)
    (check : how.check value = .ok done) :
    how.discharges test value = if done then value.count test else 0 := by
  have zero {value} := Value.count_light (value := value) shallow
  cases how
  · simp [Disposal.check] at check
    simp [discharges, zero check.1]
  · simp [Disposal.check] at check
    simp [discharges, check]
  · cases value <;> simp [Disposal.check, -Array.all_eq_true] at check
    · have := Array.all_eq_true'.1 check.1
      simp +contextual [discharges, check.2, Value.count_node, List.sum_eq_zero_iff_forall_eq_nat,
        zero, this]
    · simp [discharges, check.2, Value.count_variant, zero check.1]
  · cases value <;> cases check
    rename_i parts
    obtain ⟨_ | _⟩ := parts <;> simp [discharges, Value.count_node]

theorem Disposal.discharges_tokens {how : Disposal} {done}
    (tokens : ∀ value, test value → value.isToken) (check : how.check value = .ok done) :
    how.discharges test value = 0 := by
  have plain {value : Value} (is : value.isToken = false) : test value = false := by grind
  cases how
  · rfl
  · simp [Disposal.check] at check
    refine Value.count_eq_zero fun path part got => plain ?_
    have := Value.within_iff.1 check.2.1 path part got
    cases part <;> simp only [Value.isToken, Value.duty] at this ⊢ <;> grind
  all_goals cases value <;> first | cases check; done | (rw [discharges, plain rfl]; rfl)

end Tenure

import Tenure.Proof.Ownership.Ledger
import Tenure.Proof.Variants
import Tenure.Proof.Views.Soundness
import Tenure.Verify

/-! # The three checks together -/

namespace Tenure

variable {program : Program} {claims : Claims}

/-- Each check accepts the program, with some certificate. -/
structure Accepted (program : Program) : Prop where
  owned : ∃ weights heads, Ownership.check program weights heads
  variants : ∃ certificates, Variants.Accepts program certificates
  viewed : ∃ claims heads, Viewed program claims heads

theorem accepted_of_judge (proved : judge program claims = .proved) : Accepted program := by
  simp only [judge, inParallel_eq] at proved
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  next whole layout =>
  have each index (known : index < program.functions.size) :
      objection program (Ownership.inferWeights program) claims index = none := by
    cases found : List.findSome? id _ <;> rw [found] at proved
    · simpa using List.findSome?_eq_none_iff.1 found _ (List.mem_map_of_mem (a := index) (by simpa))
    · obtain ⟨_, mem, rfl⟩ := List.exists_of_findSome?_eq_some found
      cases proved
      simp at mem
  simp only [objection] at each
  refine ⟨⟨Ownership.inferWeights program, Ownership.inferHeads program (Ownership.inferWeights program), ?_⟩,
    ⟨fun index => Variants.infer program (program.function index), fun index known => ?_⟩,
    claims, fun index => (claims.scene program index).inferHeads, by simpa using layout, fun index known => ?_⟩
  · simp only [Ownership.check, Bool.and_eq_true, List.all_eq_true, List.mem_range]
    exact ⟨by simpa using whole, fun index known => by grind [each index known]⟩
  all_goals grind [each index known]

theorem Accepted.never_stuck (accepted : Accepted program) (answers : List (Option Nat)) :
    ∃ state, program.run answers = .ok state := by
  obtain ⟨⟨_, _, owned⟩, ⟨certificates, variants⟩, claims, heads, viewed⟩ := accepted
  obtain ⟨entry, bare⟩ : 0 < program.functions.size ∧ (program.function 0).parameters = [] := by
    simp only [Ownership.check, Ownership.checkProgram, Bool.and_eq_true, Option.any_eq_true] at owned
    obtain ⟨⟨-, first, listed, bare⟩, -⟩ := owned
    exact ⟨(Array.getElem?_eq_some_iff.1 listed).1, by simpa [Program.function, listed] using bare⟩
  suffices ∃ state, program.run answers = .ok state ∧ Variants.Invariant program certificates state ∧
    state.Tracked program claims heads from this.imp fun _ => And.left
  rw [← answers.reverse_reverse]
  induction answers.reverse with
  | nil => exact ⟨_, rfl, Variants.initial_sound variants entry bare, viewed.initial entry bare⟩
  | cons answer earlier ih =>
    obtain ⟨state, ran, known, tracked⟩ := ih
    have stepped : program.run (answer :: earlier).reverse = step program answer state := by
      simp only [Program.run] at ran
      simp only [Program.run, List.reverse_cons, List.foldlM_append, ran, Except.ok_bind, List.foldlM_cons,
        List.foldlM_nil, bind_pure]
    have before := Ownership.sound owned earlier.reverse
    have after := Ownership.sound owned (answer :: earlier).reverse
    rw [ran] at before
    rw [stepped] at after ⊢
    have known := Variants.step_sound variants (answer := answer) before.1 known
    have tracked := viewed.step answer tracked before.1
    cases result : step program answer state <;> rw [result] at after known tracked
    · exact (after.elim tracked known).elim
    · exact ⟨_, rfl, known, tracked after.1⟩

end Tenure

import Tenure.Proof.Ownership.Leaks
import Tenure.Proof.Threads.Soundness
import Tenure.Proof.Variants
import Tenure.Verify

/-! # The checks together -/

namespace Tenure

variable {program : Program} {claims : Claims}

/-- Each check accepts the program, with some certificate. -/
structure Accepted (program : Program) : Prop where
  owned : ∃ weights heads, Ownership.check program weights heads
  acyclic : ∃ ranks, Cycles.check program ranks
  variants : ∃ certificates, Variants.Accepts program certificates
  viewed : ∃ viewed : Viewed, viewed.program = program

theorem accepted_of_judge (proved : judge program claims = .proved) : Accepted program := by
  simp only [judge, inParallel_eq] at proved
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  next whole acyclic layout =>
  have each index (known : index < program.functions.size) :
      objection program (Ownership.inferWeights program) claims index = none := by
    cases found : List.findSome? id _ <;> rw [found] at proved
    · simpa using List.findSome?_eq_none_iff.1 found _ (List.mem_map_of_mem (a := index) (by simpa))
    · obtain ⟨_, mem, rfl⟩ := List.exists_of_findSome?_eq_some found
      cases proved
      simp at mem
  simp only [objection] at each
  refine ⟨⟨Ownership.inferWeights program,
      Ownership.inferHeads program (Ownership.inferWeights program), ?_⟩,
    ⟨Cycles.inferRanks program, by simpa using acyclic⟩,
    ⟨fun index => Variants.infer program (program.function index), fun index known => ?_⟩,
    ⟨program, claims, fun index => (claims.scene program index).inferHeads, by simpa using layout,
      fun index known => ?_⟩, rfl⟩
  · simp only [Ownership.check, Bool.and_eq_true, List.all_eq_true, List.mem_range]
    exact ⟨by simpa using whole, fun index known => by grind [each index known]⟩
  all_goals grind [each index known]

private theorem Program.run_last {schedule : Schedule} {turn answer} :
    program.run (schedule ++ [(turn, answer)]) =
      program.run schedule >>= (·.elim (.ok none) (·.step program turn answer)) := by
  simp only [Program.run, List.foldlM_append, List.foldlM_cons, List.foldlM_nil, bind_pure]
  exact bind_congr fun result => by cases result <;> rfl

/-- No run faults, and none reaches a race. -/
theorem Accepted.safe (accepted : Accepted program) (schedule : Schedule) :
    ∃ result, program.run schedule = .ok result ∧ ∀ system ∈ result, ¬system.Races := by
  obtain ⟨⟨_, _, owned⟩, -, ⟨certificates, variants⟩, viewed, rfl⟩ := accepted
  obtain ⟨entry, bare⟩ :
      0 < viewed.program.functions.size ∧ (viewed.program.function 0).parameters = [] := by
    simp only [Ownership.check, Ownership.checkProgram, Bool.and_eq_true, Option.any_eq_true]
      at owned
    obtain ⟨⟨-, first, listed, bare⟩, -⟩ := owned
    exact ⟨(Array.getElem?_eq_some_iff.1 listed).1,
      by simpa [Program.function, listed] using bare⟩
  have shaped {schedule system} (ran : viewed.program.run schedule = .ok (some system)) :
      system.Shaped viewed.program := by simpa only [ran] using Ownership.sound owned schedule
  suffices ∃ result, viewed.program.run schedule = .ok result ∧ ∀ system, result = some system →
      Variants.Invariant viewed.program certificates system ∧
        ∃ charters heap, system.Tracked viewed charters heap by
    obtain ⟨_, ran, holds⟩ := this
    refine ⟨_, ran, ?_⟩
    rintro system rfl
    obtain ⟨-, _, _, tracked⟩ := holds system rfl
    exact tracked.race_free (shaped ran)
  rw [← schedule.reverse_reverse]
  induction schedule.reverse with
  | nil =>
    refine ⟨_, rfl, ?_⟩
    rintro _ ⟨⟩
    exact ⟨Variants.initial_sound variants entry bare, viewed.initial entry bare⟩
  | cons last earlier ih =>
    obtain ⟨turn, answer⟩ := last
    have excused := Ownership.sound owned (earlier.reverse ++ [(turn, answer)])
    obtain ⟨_ | system, ran, holds⟩ := ih <;> rw [List.reverse_cons]
    · exact ⟨none, by simp [Program.run_last, ran], nofun⟩
    obtain ⟨known, _, _, tracked⟩ := holds system rfl
    have known := Variants.step_sound variants (turn := turn) (answer := answer) (shaped ran) known
    have tracked := tracked.step (shaped ran) turn answer
    simp only [Program.run_last, ran, Except.ok_bind, Option.elim_some] at excused ⊢
    cases result : system.step viewed.program turn answer <;> rw [result] at excused known tracked
    · exact (excused.elim tracked known).elim
    · refine ⟨_, rfl, ?_⟩
      rintro after rfl
      exact ⟨known after rfl, tracked after rfl excused⟩

theorem Accepted.never_stuck (accepted : Accepted program) (schedule : Schedule) :
    ∃ result, program.run schedule = .ok result := (accepted.safe schedule).imp fun _ => And.left

theorem Accepted.race_free {schedule system} (accepted : Accepted program)
    (reached : program.run schedule = .ok (some system)) : ¬system.Races := by
  obtain ⟨_, ran, free⟩ := accepted.safe schedule
  cases reached.symm.trans ran
  exact free system rfl

end Tenure

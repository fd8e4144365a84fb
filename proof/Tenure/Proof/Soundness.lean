import Tenure.Proof.Crossing.Soundness
import Tenure.Proof.Ownership.Leaks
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
  viewed : ∃ viewed : Viewed, viewed.program = program ∧
    (viewed.claims.threaded → viewed.claims.levels.check program)

theorem accepted_of_judge (proved : judge program claims = .proved) : Accepted program := by
  simp only [judge, inParallel_eq] at proved
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  split at proved <;> try contradiction
  next whole acyclic levels layout =>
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
      fun index known => ?_⟩, rfl, by simpa using levels⟩
  · simp only [Ownership.check, Bool.and_eq_true, List.all_eq_true, List.mem_range]
    exact ⟨by simpa using whole, fun index known => by grind [each index known]⟩
  all_goals grind [each index known]

private theorem Program.run_last {schedule : Schedule} {turn answer} :
    program.run (schedule ++ [(turn, answer)]) =
      program.run schedule >>= (·.elim (.ok none) (·.step program turn answer)) := by
  simp only [Program.run, List.foldlM_append, List.foldlM_cons, List.foldlM_nil, bind_pure]
  exact bind_congr fun result => by cases result <;> rfl

private theorem entry_of_check {weights heads} (owned : Ownership.check program weights heads) :
    0 < program.functions.size ∧ (program.function 0).parameters = [] := by
  simp only [Ownership.check, Ownership.checkProgram, Bool.and_eq_true, Option.any_eq_true] at owned
  obtain ⟨⟨-, first, listed, bare⟩, -⟩ := owned
  exact ⟨(Array.getElem?_eq_some_iff.1 listed).1, by simpa [Program.function, listed] using bare⟩

private theorem safe {viewed : Viewed} {weights heads certificates}
    (owned : Ownership.check viewed.program weights heads)
    (variants : Variants.Accepts viewed.program certificates) (schedule : Schedule) :
    ∃ result, viewed.program.run schedule = .ok result ∧ ∀ system, result = some system →
      Variants.Invariant viewed.program certificates system ∧
        ∃ charters heap, system.Tracked viewed charters heap := by
  obtain ⟨entry, bare⟩ := entry_of_check owned
  have shaped {schedule system} (ran : viewed.program.run schedule = .ok (some system)) :
      system.Shaped viewed.program := by simpa only [ran] using Ownership.sound owned schedule
  rw [← schedule.reverse_reverse]
  induction schedule.reverse with
  | nil =>
    refine ⟨_, rfl, ?_⟩
    rintro _ ⟨⟩
    exact ⟨Variants.initial_sound variants entry bare, _, viewed.initial entry bare⟩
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
    ∃ result, program.run schedule = .ok result := by
  obtain ⟨⟨_, _, owned⟩, -, ⟨_, variants⟩, viewed, rfl, -⟩ := accepted
  exact (safe owned variants schedule).imp fun _ => And.left

private theorem tracked {viewed : Viewed} {weights heads certificates schedule system}
    (owned : Ownership.check viewed.program weights heads)
    (variants : Variants.Accepts viewed.program certificates)
    (reached : viewed.program.run schedule = .ok (some system)) :
    ∃ charters heap, system.Tracked viewed charters heap := by
  obtain ⟨_, ran, holds⟩ := safe owned variants schedule
  exact (holds system (Except.ok.inj (ran.symm.trans reached))).2

theorem Accepted.race_free {schedule system} (accepted : Accepted program)
    (reached : program.run schedule = .ok (some system)) : ¬system.Races := by
  obtain ⟨⟨_, _, owned⟩, -, ⟨_, variants⟩, viewed, rfl, -⟩ := accepted
  obtain ⟨_, _, tracked⟩ := tracked owned variants reached
  exact tracked.race_free (by simpa only [reached] using Ownership.sound owned schedule)

private theorem Checks.apart {viewed weights heads} (checks : Checks viewed weights heads)
    {schedule system} (reached : viewed.program.run schedule = .ok (some system))
    (passes : viewed.program.Passes schedule) :
    ∃ charters holder keepers, system.Apart viewed weights heads charters holder keepers := by
  rw [← schedule.reverse_reverse] at reached passes
  generalize schedule.reverse = backwards at reached passes
  induction backwards generalizing system with
  | nil =>
    cases reached
    obtain ⟨entry, bare⟩ := entry_of_check checks.owned
    exact ⟨_, _, _, checks.initial (viewed.initial entry bare)⟩
  | cons last earlier ih =>
    rw [List.reverse_cons] at reached passes
    obtain ⟨_ | before, ran, stepped⟩ := Except.bind_eq_ok.1 (Program.run_last ▸ reached)
    · cases stepped
    obtain ⟨_, _, _, apart⟩ := ih ran fun _ _ _ _ shorter =>
      passes _ _ _ _ (shorter.trans (List.prefix_append ..))
    exact apart.step (passes _ _ _ _ List.prefix_rfl ran) stepped

theorem Accepted.shares_race_free {schedule system} (accepted : Accepted program)
    (reached : program.run schedule = .ok (some system)) (passes : program.Passes schedule) :
    ¬system.RacesOnShare program := fun races => by
  obtain ⟨⟨_, _, owned⟩, -, ⟨_, variants⟩, viewed, rfl, valid⟩ := accepted
  obtain ⟨_, _, tracked⟩ := tracked owned variants reached
  have ⟨_, left, _, right, different, _⟩ := races
  have threaded := tracked.threaded left right different
  obtain ⟨_, _, _, apart⟩ := Checks.apart ⟨owned, valid threaded, threaded⟩ reached passes
  exact apart.race_free races

end Tenure

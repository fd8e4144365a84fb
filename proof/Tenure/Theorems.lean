import Tenure.Proof.Soundness

/-!
# The theorems

To audit them, read this file, the machine in `Kernel/`, and `Core/`, which spells each instruction of
Core out in the machine's operations. The summaries may be anything at all.
-/

namespace Tenure

variable {core : Core.Program} {summaries : Core.Summaries} {program : Program}

/-- What is proved has a meaning. -/
theorem expands (proved : verify core summaries = .proved) : ∃ program, expand core = .ok program := by
  cases expanded : expand core <;> simp_all [verify]

private theorem accepted (proved : verify core summaries = .proved) (meaning : expand core = .ok program) :
    Accepted program := accepted_of_judge (by simpa only [verify, meaning] using proved)

/-- No run goes wrong in any of the ways that `Fault` lists, whatever its inputs. -/
theorem never_stuck (proved : verify core summaries = .proved) (meaning : expand core = .ok program)
    (answers : List (Option Nat)) : ∃ state, program.run answers = .ok state :=
  (accepted proved meaning).never_stuck answers

/-- When a run ends, normally or by a panic, its stack is empty, and as many values have been freed and
destroyed as were made, but for those in the globals. -/
theorem nothing_left (proved : verify core summaries = .proved) (meaning : expand core = .ok program)
    {answers m} (finished : program.run answers = .ok (.finished m)) :
    m.stack = #[] ∧ ∀ duty, duty ≠ .nothing →
      program.incurred duty answers = program.discharged duty answers + m.globalsOwe duty := by
  obtain ⟨_, _, owned⟩ := (accepted proved meaning).owned
  have sound := Ownership.sound owned answers
  rw [finished] at sound
  exact ⟨sound.2 m rfl, fun _ real => Ownership.ledger owned real finished⟩

end Tenure

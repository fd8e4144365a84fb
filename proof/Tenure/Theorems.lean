import Tenure.Proof.Soundness

/-!
# The theorems

To audit them, read this file, the machine in `Kernel/`, and `Core/`, which spells each instruction
of Core out in the machine's operations. The summaries may be anything at all. A schedule says which
thread takes each step, and what arithmetic or the world outside answers.
-/

namespace Tenure

variable {core : Core.Program} {summaries : Core.Summaries} {program : Program}
  {schedule : Schedule} {system : System}

/-- What is proved has a meaning. -/
theorem expands (proved : verify core summaries = .proved) :
    ∃ program, expand core = .ok program := by
  cases expanded : expand core <;> simp_all [verify]

private theorem accepted (proved : verify core summaries = .proved)
    (meaning : expand core = .ok program) : Accepted program :=
  accepted_of_judge (by simpa only [verify, meaning] using proved)

/-- No run goes wrong in any of the ways that `Fault` lists. -/
theorem never_stuck (proved : verify core summaries = .proved) (meaning : expand core = .ok program)
    (schedule : Schedule) : ∃ result, program.run schedule = .ok result :=
  (accepted proved meaning).never_stuck schedule

/-- At no point of any run is one thread about to write an address that another is about to use. -/
theorem race_free (proved : verify core summaries = .proved) (meaning : expand core = .ok program)
    (reached : program.run schedule = .ok (some system)) : ¬system.Races :=
  (accepted proved meaning).race_free reached

/-- Nor are two threads ever about to use one `Rc` or `Shared`, whose counts and cells are not
atomic, as long as each value that goes to a thread or into a lock passes the crossing check. -/
theorem shares_race_free (proved : verify core summaries = .proved)
    (meaning : expand core = .ok program) (reached : program.run schedule = .ok (some system))
    (checked : program.Passes schedule) : ¬system.RacesOnShare program :=
  (accepted proved meaning).shares_race_free reached checked

/-- When all threads have ended, normally or by a panic, the stacks are empty, each share that has
not been freed can be reached from a global, and as many values have been freed and destroyed as
were made, but for those in the globals and those shares. -/
theorem nothing_left (proved : verify core summaries = .proved)
    (meaning : expand core = .ok program) (reached : program.run schedule = .ok (some system))
    (finished : ∀ thread ∈ system.threads, thread.running = none) :
    (∀ stack ∈ system.memory.stacks, stack = #[]) ∧
    (∀ index share, system.memory.shares[index]? = some share →
      0 < share.owners + share.others → system.memory.Retains index) ∧
    ∀ duty, duty = .free ∨ duty = .destroy → program.incurred duty schedule =
      program.discharged duty schedule + system.memory.kept (·.duty = duty) := by
  obtain ⟨⟨_, _, owned⟩, ⟨_, acyclic⟩, -, -⟩ := accepted proved meaning
  have ⟨empty, retained⟩ := Ownership.no_leak owned acyclic reached finished
  exact ⟨empty, retained, fun _ real => Ownership.ledger owned real reached finished⟩

end Tenure

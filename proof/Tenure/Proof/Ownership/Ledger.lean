import Tenure.Proof.Ownership.Balance
import Tenure.Proof.Ownership.Soundness

/-! # Each duty is discharged exactly once, or is left in a global -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {current following : State}
  {duty : Duty} {m : Memory} {answer : Option Nat}

/-- The memory of a state, unless the process has been ended on the spot. -/
def memoryOf : State → Option Memory
  | .running _ _ _ m | .finished m => m
  | .halted => none

theorem memoryOf_jump {frame callers label}
    (ok : program.jump frame callers m label = .ok following) :
    memoryOf following = m := by
  unfold Program.jump at ok
  (repeat' split at ok) <;> cases ok
  rfl

theorem Safe.balance {after} (safe : Safe program weights heads current) (real : duty ≠ .nothing)
    (ok : Tenure.step program answer current = .ok following)
    (goesOn : memoryOf following = some after) :
    ∃ before, memoryOf current = some before ∧
      after.owes duty + current.count (Op.discharges duty) =
        before.owes duty + current.count fun _ _ op => op.incurs duty := by
  obtain @⟨s, state, code, callers, m, -, -, h, accepts⟩ | _ | _ := safe
  case finished | halted => cases ok; exact ⟨_, goesOn, rfl⟩
  refine ⟨m, rfl, ?_⟩
  have jumps {frame callers label m} (ok : program.jump frame callers m label = .ok following) :
      m = after :=
    Option.some.inj ((memoryOf_jump ok).symm.trans goesOn)
  cases code with
  | op =>
    obtain ⟨-, _, transfer, -⟩ := accepts
    obtain ⟨outcome, executed, ok⟩ := Except.bind_eq_ok.1 ok
    have balance := (h.orderly transfer).balance real executed
    cases outcome
    · cases ok; cases goesOn; exact balance
    · exact jumps ok ▸ balance
  | call =>
    obtain ⟨_ | _, -, ok⟩ := Except.bind_eq_ok.1 ok
    · cases ok; cases goesOn
    · cases jumps ok; exact owes_push real
  | goto => cases jumps (by rwa [Tenure.step] at ok); rfl
  | switch =>
    obtain ⟨_ | _, -, ok⟩ := Except.bind_eq_ok.1 ok
    · cases jumps ok; rfl
    · obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
      cases jumps ok; rfl
  | test =>
    simp only [Tenure.step, Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, -, ok⟩ := ok
    cases jumps ok; rfl
  | ret =>
    obtain ⟨_, popped, ok⟩ := Except.bind_eq_ok.1 ok
    cases callers <;> cases ok <;> cases goesOn <;> exact owes_pop real popped
  | unwind =>
    obtain ⟨_, popped, ok⟩ := Except.bind_eq_ok.1 ok
    cases callers
    · cases ok; cases goesOn; exact owes_pop real popped
    · cases jumps ok; exact owes_pop real popped
  | halt => cases ok; cases goesOn

theorem Safe.ledger {answers : List (Option Nat)} (safe : Safe program weights heads current)
    (accepted : check program weights heads) (real : duty ≠ .nothing)
    (ok : answers.foldlM (fun state answer => Tenure.step program answer state) current =
      .ok (.finished m)) :
    ∃ before, memoryOf current = some before ∧
      m.globalsOwe duty + program.tally (Op.discharges duty) answers current =
        before.owes duty + program.tally (fun _ _ op => op.incurs duty) answers current := by
  induction answers generalizing current with
  | nil =>
    cases ok
    obtain _ | ⟨empty⟩ := safe
    exact ⟨m, rfl, by simp [Program.tally, owes, empty]⟩
  | cons answer answers ih =>
    obtain ⟨following, stepped, ok⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨after, goesOn, rest⟩ := ih ((safe.step accepted).of_ok stepped) ok
    obtain ⟨before, is, first⟩ := safe.balance real stepped goesOn
    refine ⟨before, is, ?_⟩
    simp only [Program.tally, stepped, Except.toOption, Option.elim]
    omega

/-- When an accepted program finishes, by returning or by a panic, each value that it made with a
duty has been freed or destroyed once, or else is in a global. -/
theorem ledger {answers} (accepted : check program weights heads) (real : duty ≠ .nothing)
    (finished : program.run answers = .ok (.finished m)) :
    program.incurred duty answers = program.discharged duty answers + m.globalsOwe duty := by
  obtain ⟨_, ⟨⟩, balance⟩ := (safe_initial accepted).ledger accepted real finished
  have start : owes duty { stack := .replicate (program.function 0).locals.size .hole
                           globals := .replicate program.globals.size none } = 0 := by
    simp [owes, globalsOwe, Value.owes_leaf real]
  simp only [Program.incurred, Program.discharged]
  omega

end Tenure.Ownership

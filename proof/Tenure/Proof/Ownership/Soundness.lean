import Tenure.Proof.Ownership.Marks

/-! # The ownership check is sound -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads}

/-- Before the entry is called. -/
def blank (program : Program) : Memory :=
  { stacks := #[#[]], globals := .replicate program.globals.size none }

theorem weigh_blank {test} : (blank program).weigh test = 0 := by simp [blank, weigh, kept]

theorem weigh_initial {test} (shallow : Shallow test) : program.initial.memory.weigh test = 0 :=
  (weigh_push shallow).trans weigh_blank

theorem blank_inv (valid : weights.check program) :
    (bottom program weights [] #[]).Inv {} (blank program) := by
  have look (a) : (blank program).look a = none := by
    obtain ⟨⟨thread, _, _⟩ | _ | _, _⟩ := a <;>
      simp [Memory.look, Memory.get, Memory.root, Memory.stack, blank, Array.getElem?_replicate]
    all_goals grind
  have unlent {region target writes} :
      ¬Loan (bottom program weights [] #[]).setting (blank program) region target writes := by
    rintro (⟨⟨⟩⟩ | ⟨⟨⟩⟩)
  exact ⟨bottom_wf valid, ⟨by simp [look], by simp [blank], by simp [look], by simp [look, Filled],
    (absurd · unlent), (absurd · unlent), Nat.one_pos, nofun, nofun⟩,
    by simp [Laid, layout, blank, ThreadId.number]⟩

theorem fine_initial (accepted : check program weights heads) :
    Fine program weights heads program.initial := by
  have checks := accepted
  simp only [check, checkProgram, Bool.and_eq_true, Option.any_eq_true, List.isEmpty_iff] at checks
  obtain ⟨⟨⟨valid, -⟩, function, exists_, bare⟩, -⟩ := checks
  let call : Call := ⟨_, _, _, 0, [], [], blank_inv valid, bottom_resident.toModest,
    by simpa [Program.function, exists_], rfl, rfl, nofun⟩
  refine ⟨fun mem => ?_, ⟨List.pairwise_singleton .., ?_, fun id none => ?_, ⟨_, .head _, rfl⟩, ?_,
    fun marks _ => weigh_initial (shallow_mark marks), ?_⟩, fun _ _ => ?_, fun has => ?_, nofun⟩
  · obtain rfl := List.mem_singleton.1 mem
    exact call.starts accepted bottom_resident (Array.getElem?_eq_some_iff.1 exists_).1
      fun _ _ _ h => .first rfl h
  · simp [Program.initial, rosterOf]
  · have other := none _ (.head _)
    rw [Program.initial, push_stack_other other, Memory.stack]
    obtain _ | _ := id.number <;> rfl
  · simp +contextual [Program.initial, rosterOf]
  · simp +contextual [Program.initial, rosterOf]
  · exact weigh_initial (shallow_handles Value.isHandle_of_isHandleTo)
  · have := (weigh_pos (test := (·.isHandle))).2 ⟨_, has, rfl⟩
    rw [weigh_initial (shallow_handles fun _ is => is)] at this
    cases this

theorem fine_run (accepted : check program weights heads) (schedule : Schedule) :
    Yields (program.run schedule) (∀ system ∈ ·, Fine program weights heads system) := by
  have fine : ∀ system ∈ some program.initial, Fine program weights heads system := by
    simpa using fine_initial accepted
  unfold Program.run
  generalize some program.initial = start at fine
  induction schedule generalizing start with
  | nil => exact fine
  | cons _ _ ih =>
    refine Except.Avoids.bind ?_ ih
    cases start with
    | none => exact fine
    | some => exact ((fine _ rfl).step accepted).mono fun _ stepped _ is => (stepped _ is).toFine

/-- A program that the check accepts can go wrong only as the other two checks are there to rule
out. Until then its memory is well typed, and each thread's handle is in just one place. -/
theorem sound (accepted : check program weights heads) (schedule : Schedule) :
    match program.run schedule with
    | .error fault => fault = .endedView ∨ fault = .wrongVariant
    | .ok none => True
    | .ok (some system) => system.Shaped program := by
  have fine := fine_run accepted schedule
  split <;> rename_i is <;> rw [is] at fine
  · exact Classical.or_iff_not_imp_left.2 fun first => Classical.byContradiction (fine ⟨first, ·⟩)
  · trivial
  · exact (fine _ rfl).shaped accepted

end Tenure.Ownership

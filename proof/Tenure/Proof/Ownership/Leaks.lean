import Tenure.Check.Cycles
import Tenure.Proof.Ownership.Soundness

/-! # Nothing is lost -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {system : System}
  {ranks : Array Nat} {value copy : Value} {t : TypeId} {index : Nat} {tie : Tie}
  {shares : Array Share} {schedule : Schedule}

/-- A thread that had not been joined would have its marks on some stack. -/
theorem Fine.stacks_empty (fine : Fine program weights heads system)
    (accepted : check program weights heads)
    (finished : ∀ thread ∈ system.threads, thread.running = none) :
    ∀ stack ∈ system.memory.stacks, stack = #[] := by
  intro stack mem
  obtain ⟨number, stacks⟩ := Array.getElem?_of_mem mem
  refine Array.ext_getElem? fun index =>
    Option.eq_none_iff_forall_ne_some.2 fun ⟨root, value⟩ entry => ?_
  obtain ⟨thread, mem, ⟨_, _, rfl⟩, there⟩ :=
    fine.entry (id := [number]) (index := index) (root := root) (value := value)
      (by simpa [Memory.stack, ThreadId.number, stacks])
  have done := fine.healthy mem
  simp only [Healthy, Thread.state, finished thread mem] at done
  obtain _ | ⟨⟨-, h⟩ | ⟨-, -, -, -, -, -, first, -⟩⟩ := done
  · cases h.laid.isSome_root.1 (Option.isSome_of_eq_some there)
  have marked := List.mem_of_getElem? first
  have marks := (fine.roster.present (mem_rosterOf mem) marked).1
  obtain ⟨⟨_, path⟩, once⟩ := fine.mark_once accepted mem marked
  have got := (once _).2 rfl
  obtain ⟨_, _, _, ⟨⟩⟩ := (fine.mark_exposed accepted got marks).stack
  obtain ⟨holder, mem, rfl⟩ := (fine.shaped accepted).stacks (root_of_look (look_of_get got))
  exact nomatch marks.symm.trans (fine.left mem (finished _ mem) got).2.2

/-- Shares are ordered by the rank of what they hold, a vault just above its content. -/
def height (ranks : Array Nat) (share : Share) : Nat :=
  2 * ranks.getD share.type 0 + share.isVault.toNat

theorem rank_owned {u} (acyclic : Cycles.check program ranks)
    (mem : u ∈ Cycles.owned (program.shape t)) :
    ranks.getD u 0 + Cycles.margin (program.shape t) ≤ ranks.getD t 0 := by
  by_cases bound : t < program.types.size
  · exact of_decide_eq_true
      (Array.all_eq_true'.1 (List.all_eq_true.1 acyclic t (List.mem_range.2 bound)) u mem)
  · simp [Program.shape, Program.type, bound, Cycles.owned] at mem

theorem Typed.outranks (typed : Typed program shares value t) (acyclic : Cycles.check program ranks)
    (mem : .handle index tie copy ∈ value.owned) (owns : tie.owns) :
    ∃ share, shares[index]? = some share ∧
      ranks.getD share.type 0 + share.isVault.toNat ≤ ranks.getD t 0 := by
  induction value using Value.parts_induction generalizing t with | step value ih
  obtain rfl | ⟨plain, key, part, isPart, mem⟩ := Value.mem_owned.1 mem
  · obtain ⟨share, there, shape, sort, -⟩ := typed.share
    have := rank_owned (t := t) (u := share.type) acyclic
    rw [shape] at this
    cases tie <;> cases owns <;> exact ⟨share, there, sort ▸ this (by simp [Cycles.owned])⟩
  obtain ⟨u, type, inner⟩ | ⟨-, _, rfl⟩ := typed.inner isPart
  case inr => simp [Value.owned] at mem
  refine (ih key part isPart inner mem).imp fun _ => And.imp_right fun less => Nat.le_trans less ?_
  refine Nat.le_of_add_right_le (rank_owned acyclic ?_)
  have among := mem_partTypes type
  have fits := typed.fits
  cases shape : program.shape t <;> rw [shape] at among
  case handle => cases value <;> cases plain <;> simp [Head.fits, Value.head, shape] at fits isPart
  case array length => cases length <;> exact among
  all_goals exact among

theorem le_sum_map {α} {items : List α} {item} (count : α → Nat) (mem : item ∈ items) :
    count item ≤ (items.map count).sum := by
  induction items <;> grind

section

variable (fine : Fine program weights heads system) (acyclic : Cycles.check program ranks)
  (empty : ∀ stack ∈ system.memory.stacks, stack = #[])
include fine empty

/-- A share that is counted has a handle in a global, or in a share that has an owner. -/
theorem Fine.holder {share owns} (there : system.memory.shares[index]? = some share)
    (counted : 0 < share.holders owns) : system.memory.Retains index ∨ ∃ (number : Nat),
      ∃ outer tie copy, system.memory.shares[number]? = some outer ∧ 0 < outer.owners ∧
      tie.owns = owns ∧ .handle index tie copy ∈ outer.payload.owned := by
  obtain ⟨value, has, is⟩ :=
    (weigh_pos (m := system.memory) (test := Value.isHandleTo index owns)).1
      (by simpa [fine.tally.counts, there])
  cases value <;> simp [Value.isHandleTo] at is
  obtain ⟨rfl, owns⟩ := is
  obtain ⟨stack, entry, -⟩ | ⟨global, mem⟩ | ⟨listed, mem⟩ := has
  · simp [empty _ stack] at entry
  · exact .inl (.global global ⟨_, _, mem⟩)
  · obtain ⟨number, got⟩ := Array.getElem?_of_mem listed
    refine .inr ⟨number, _, _, _, got, Nat.pos_of_ne_zero fun freed => ?_, owns, mem⟩
    exact not_holds_hole ⟨_, _, (fine.tally.tidy got).freed freed ▸ mem⟩

include acyclic in
/-- Its owner is higher, or as high and newer, so a chain of owners ends in a global. -/
theorem Fine.retains_owned (index : Nat) {share} (there : system.memory.shares[index]? = some share)
    (owned : 0 < share.owners) : system.memory.Retains index := by
  obtain retained | ⟨number, outer, tie, copy, got, alive, owns, mem⟩ :=
    fine.holder (owns := true) empty there owned
  · exact retained
  obtain ⟨_, _, resident, h⟩ := fine.someScope
  obtain ⟨_, same, lower⟩ := (h.sound.stocked (Array.mem_of_getElem? got)).typed.outranks
    (resident.inProgram.symm ▸ acyclic) mem owns
  cases same.symm.trans there
  have rises : height ranks share < height ranks outer ∨ height ranks share = height ranks outer ∧
      index < number := by
    have := fun frozen => (fine.tally.tidy got).older frozen ⟨_, _, mem⟩
    unfold height
    revert lower this
    cases share.isVault <;> cases outer.isVault <;> simp <;> omega
  have := le_sum_map (height ranks) (Array.mem_toList_iff.2 (Array.mem_of_getElem? got))
  have := (Array.getElem?_eq_some_iff.1 got).1
  exact .share (Fine.retains_owned number got alive) got ⟨_, _, mem⟩
termination_by ((system.memory.shares.toList.map (height ranks)).sum - height ranks share,
  system.memory.shares.size - index)
decreasing_by rw [Prod.lex_def]; dsimp only; omega

end

/-- When all the threads of an accepted program have finished, by returning or by a panic, every
stack is empty, and every share that has not been freed can be reached from a global. -/
theorem no_leak (accepted : check program weights heads) (acyclic : Cycles.check program ranks)
    (run : program.run schedule = .ok (some system))
    (finished : ∀ thread ∈ system.threads, thread.running = none) :
    (∀ stack ∈ system.memory.stacks, stack = #[]) ∧ ∀ index share, system.memory.shares[index]? =
      some share → 0 < share.owners + share.others → system.memory.Retains index := by
  have fine := (fine_run accepted schedule).of_ok run _ rfl
  have empty := fine.stacks_empty accepted finished
  refine ⟨empty, fun index share there counted => ?_⟩
  obtain owned | others := Nat.add_pos_iff_pos_or_pos.1 counted
  · exact fine.retains_owned acyclic empty index there owned
  obtain retained | ⟨number, _, _, _, got, alive, -, mem⟩ :=
    fine.holder (owns := false) empty there others
  · exact retained
  · exact .share (fine.retains_owned acyclic empty number got alive) got ⟨_, _, mem⟩

def _root_.Tenure.Program.runFrom (program : Program) (schedule : Schedule)
    (start : Option System) : Except Fault (Option System) :=
  schedule.foldlM (init := start) fun
    | some system, (turn, answer) => system.step program turn answer
    | none, _ => return none

theorem runFrom_halted : program.runFrom schedule none = .ok none := by
  induction schedule with
  | nil => rfl
  | cons _ _ ih => exact ih

theorem Fine.ledger {test start} (fine : Fine program weights heads start)
    (accepted : check program weights heads) (ordinary : Ordinary test)
    (run : program.runFrom schedule (some start) = .ok (some system)) :
    system.memory.weigh test + program.tally (Op.discharges test) schedule start =
      start.memory.weigh test + program.tally (fun _ _ op => op.incurs test) schedule start := by
  induction schedule generalizing start with
  | nil => cases run; rfl
  | cons turn rest ih =>
    obtain ⟨turn, answer⟩ := turn
    obtain ⟨_ | next, ok, run⟩ := Except.bind_eq_ok.1 run
    · exact nomatch run.symm.trans runFrom_halted
    replace ok : start.step program turn answer = .ok (some next) := ok
    have stepped := (fine.step accepted).of_ok ok _ rfl
    have first := stepped.ledger ordinary
    have rest := ih stepped.toFine run
    simp only [Program.tally, ok, Except.toOption, Option.join_some, Option.elim]
    omega

/-- By then each value that it made with a duty has been freed or destroyed once, or else is still
in a global or a share. -/
theorem ledger {duty} (accepted : check program weights heads)
    (real : duty = .free ∨ duty = .destroy) (run : program.run schedule = .ok (some system))
    (finished : ∀ thread ∈ system.threads, thread.running = none) : program.incurred duty schedule =
      program.discharged duty schedule + system.memory.kept (·.duty = duty) := by
  have ordinary : Ordinary (·.duty = duty) := ⟨shallow_duty (by grind), @fun value is => by
    cases value <;> simp only [Value.duty, Value.isToken] at is ⊢ <;> grind⟩
  have balance := (fine_initial accepted).ledger accepted ordinary run
  have empty := ((fine_run accepted schedule).of_ok run _ rfl).stacks_empty accepted finished
  rw [weigh_initial ordinary.toShallow, weigh, List.sum_eq_zero_iff_forall_eq_nat.2
    (List.forall_mem_map.2 fun stack mem => by simp [empty stack (Array.mem_toList_iff.1 mem)])]
    at balance
  simp only [Program.incurred, Program.discharged]
  omega

end Tenure.Ownership

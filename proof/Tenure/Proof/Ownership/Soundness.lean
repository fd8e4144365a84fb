import Tenure.Proof.Ownership.Branches
import Tenure.Proof.Ownership.Edges
import Tenure.Proof.Ownership.Frames
import Tenure.Proof.Ownership.Operations
import Tenure.Proof.Ownership.Shaped

/-! # The ownership check is sound -/

namespace Tenure.Ownership

variable (program : Program) (weights : Weights) (heads : Nat → Heads)

/-- The call is of a function that has been checked. -/
structure Checked (s : Scope) : Prop where
  inProgram : s.c.program = program
  withWeights : s.c.weights = weights
  check : s.c.check (heads s.frame.function)

/-- However the call leaves, its caller can go on, and so can that one's caller. -/
inductive Awaited : Scope → List Caller → Prop
  | entry {s} : s.frame.base = 0 → s.callers = [] → Awaited s []
  | call {s caller : Scope} {callers next panicked} (after : Bool → Presence) :
    Checked program weights heads caller → Awaited caller callers →
    s.callers = caller.frame :: caller.callers →
    (∀ {state m m' returns}, s.Inv state m → s.c.mayLeave state returns → m.Popped m' s.frame.base →
      caller.Inv (after returns) m') →
    caller.c.Accepts (heads caller.frame.function) (after true) next →
    caller.c.Arrives (heads caller.frame.function) panicked (after false) →
    Awaited s (⟨caller.frame, next, panicked⟩ :: callers)

inductive Safe : State → Prop
  | running {s state code callers m} : Checked program weights heads s →
    Awaited program weights heads s callers → s.Inv state m →
    s.c.Accepts (heads s.frame.function) state code → Safe (.running s.frame code callers m)
  | finished {m} : m.stack = #[] → Safe (.finished m)
  | halted : Safe .halted

variable {program weights heads} {s : Scope} {state : Presence} {m : Memory} {callers : List Caller}
  {label : Label} {answer : Option Nat}

section

variable (checked : Checked program weights heads s)
  (awaited : Awaited program weights heads s callers)
  (h : s.Inv state m)
include checked awaited h

theorem safe_jump (arrives : s.c.Arrives (heads s.frame.function) label state) :
    Yields (program.jump s.frame callers m label) (Safe program weights heads) := by
  obtain ⟨code, head, exists_, implies, accepts⟩ := arrives.accepts checked.check
  rw [h.wf.function, checked.inProgram] at exists_
  simp only [Program.jump, exists_]
  exact .running checked awaited (h.weaken implies) accepts

theorem safe_failure {failed mayFail}
    (recovers : s.c.Recovers (heads s.frame.function) mayFail failed state)
    (fails : mayFail) : Yields (program.jump s.frame callers m failed)
    (Safe program weights heads) := by
  obtain ⟨_, rfl, arrives⟩ := recovers fails
  exact safe_jump checked awaited h arrives

theorem safe_switch {place cases other failed}
    (accepts : s.c.Accepts (heads s.frame.function) state (.switch place cases other failed)) :
    Yields (step program answer (.running s.frame (.switch place cases other failed) callers m))
      (Safe program weights heads) := by
  obtain ⟨recovers, spot, located, branches⟩ := accepts
  refine (h.locate located).bind ?_
  rintro (_ | pointer) found
  · exact safe_failure checked awaited h recovers found
  have blind {value t label} (window : pointer.window = .whole)
    (got : m.get pointer.address = some value)
      (typed : Typed s.c.program value t) (present : value.isHole = false)
      (blind : s.c.Blind (heads s.frame.function) state label t) :
      Yields (m.discriminant pointer >>= fun tag =>
        program.jump s.frame callers (m.access pointer false) (label tag))
        (Safe program weights heads) := by
    obtain ⟨tag, is⟩ : ∃ tag, m.discriminant pointer = .ok tag := by
      simp only [Memory.discriminant, window, Memory.present_eq_ok.2 ⟨got, present⟩]
      obtain shape | ⟨_, shape⟩ := blind.1
      · obtain ⟨_, rfl⟩ := typed.hasShape present shape; exact ⟨_, rfl⟩
      · obtain ⟨_, _, _, rfl, -⟩ := typed.hasShape present shape; exact ⟨_, rfl⟩
    exact is ▸ safe_jump checked awaited h.access (blind.2 tag)
  obtain @⟨_, path, _, _, owned, got, type⟩ | ⟨reaches⟩ := found
  · have present := h.present owned got branches.1
    have typed := h.sound.typed_get got type
    obtain unlearnt | ⟨variants, shape, arrives⟩ := branches.2
    · exact blind rfl got typed present unlearnt
    obtain ⟨_, tag, payload, rfl, bound⟩ := typed.hasShape present shape
    simp only [Memory.discriminant, Memory.present_eq_ok.2 ⟨got, present⟩]
    refine safe_jump checked awaited (h.switched owned got) (arrives tag bound ?_)
    exact h.mayExist (value := payload) owned
      (by simpa using Scope.get_part got (rest := [.part tag]))
  · obtain ⟨t, rfl, unlearnt⟩ := branches
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    exact blind reaches.fits.1 got typed (Value.isHole_of_whole whole) unlearnt

theorem safe_test {var indices present absent}
    (accepts : s.c.Accepts (heads s.frame.function) state (.test var indices present absent)) :
    Yields (step program answer (.running s.frame (.test var indices present absent) callers m))
      (Safe program weights heads) := by
  obtain ⟨owned, ifAbsent, ifPresent⟩ := accepts
  obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owned
  refine (h.start_owned owned).bind ?_
  rintro _ rfl
  have there {a} : (m.get a).any (!·.isHole) ↔ Filled (m.look a) := by
    simp [Memory.filled_iff, Option.any_eq_true]
  simp only [decide_true, require_true, Except.ok_bind]
  by_cases filled : Filled (m.look (s.address var (indices.map .part)))
  · rw [if_pos (by exact there.2 filled)]
    exact safe_jump checked awaited (h.found owned filled).access
      (ifPresent (h.not_empty owned filled))
  · rw [if_neg (by exact mt there.1 filled)]
    exact safe_jump checked awaited (h.absent owned filled) ifAbsent

theorem safe_call {index places panicked next} (accepted : check program weights heads)
    (accepts : s.c.Accepts (heads s.frame.function) state (.call index places panicked next)) :
    Yields (step program answer (.running s.frame (.call index places panicked next) callers m))
      (Safe program weights heads) := by
  obtain ⟨bound, arguments, rfl, parameters, apart, passes, unwinds, returns⟩ := accepts
  obtain ⟨rfl, rfl, -⟩ := id checked
  have h := h.lendAll (arguments := arguments)
  simp only [step, parameters]
  refine (h.leaseAll passes).bind ?_
  rintro (_ | leases) passed
  · exact .halted
  let call : Call := ⟨s, _, m, index, arguments, leases, h, parameters, apart, (passed _ rfl).1,
    (passed _ rfl).2⟩
  have check := List.all_eq_true.1 (Bool.and_eq_true_iff.1 accepted).2 index
    (List.mem_range.2 bound)
  exact safe_jump (s := call.callee) ⟨rfl, rfl, check⟩
    (.call _ checked awaited rfl call.leave returns unwinds) call.enter
    (.inr (Bool.and_eq_true_iff.1 check).1)

end

theorem Safe.step {current} (accepted : check program weights heads)
    (safe : Safe program weights heads current) :
    Yields (step program answer current) (Safe program weights heads) := by
  obtain @⟨s, state, code, callers, m, checked, awaited, h, accepts⟩ | ⟨empty⟩ | _ := safe
  case finished => exact .finished empty
  case halted => exact .halted
  cases code with
  | op op failed next =>
    obtain ⟨recovers, after, transfer, accepts⟩ := accepts
    refine (h.execute op after transfer).bind ?_
    rintro (_ | _) ends
    · exact .running checked awaited ends accepts
    · exact ends.1 ▸ safe_failure checked awaited h recovers ends.2
  | call => exact safe_call checked awaited h accepted accepts
  | goto => exact safe_jump checked awaited h accepts
  | switch => exact safe_switch checked awaited h accepts
  | test => exact safe_test checked awaited h accepts
  | ret =>
    refine (h.pop accepts).bind fun _ popped => ?_
    obtain ⟨base, -⟩ | ⟨_, checked, awaited, -, leave, returns, -⟩ := awaited
    · exact .finished (by simp [popped.stack, base])
    · exact .running checked awaited (leave h accepts popped) returns
  | unwind =>
    refine (h.pop accepts).bind fun _ popped => ?_
    obtain ⟨base, -⟩ | ⟨_, checked, awaited, -, leave, -, unwinds⟩ := awaited
    · exact .finished (by simp [popped.stack, base])
    · exact safe_jump checked awaited (leave h accepts popped) unwinds
  | halt => exact .halted

/-! ## The start -/

abbrev entry (program : Program) (weights : Weights) : Scope where
  c := ⟨program, weights, program.function 0⟩
  frame := ⟨0, 0, []⟩
  callers := []
  leases _ _ := False
  home var := var
  outer := ⟨fun _ => False, fun _ => True⟩

theorem entry_wf (valid : weights.check program) (bare : (program.function 0).parameters = []) :
    (entry program weights).Wf where
  weights := valid
  function := rfl
  count := by simp [bare]
  homeLocal := by simp
  injective left right := Root.stack.inj (left.2.symm.trans right.2)
  type := by simp +contextual [Context.ownedType, bare, Program.typeAt, Program.rootType,
    Program.partType]
  owned := by simp [bare]
  lent := by simp [bare]
  guards := nofun
  globals := by simp

theorem safe_initial (accepted : check program weights heads) :
    Safe program weights heads program.initial := by
  simp only [check, checkProgram, Bool.and_eq_true, Option.any_eq_true,
    List.isEmpty_iff] at accepted
  obtain ⟨⟨valid, function, exists_, bare⟩, functions⟩ := accepted
  have bare : (program.function 0).parameters = [] := by simpa [Program.function, exists_]
  have check := List.all_eq_true.1 functions 0
    (List.mem_range.2 (Array.getElem?_eq_some_iff.1 exists_).1)
  refine .running (s := entry program weights) ⟨rfl, rfl, check⟩ (.entry rfl rfl)
    ⟨entry_wf valid bare, ?_, by simp⟩ (.inr (Bool.and_eq_true_iff.1 check).1)
  generalize is : Memory.mk .. = m
  have look {a head} (there : m.look a = some head) :
      ∃ index, a = ⟨.stack index, []⟩ ∧ head = .hole := by
    obtain ⟨index | index, path⟩ := a <;>
      simp only [← is, Memory.look, Memory.get, Memory.root, Array.getElem?_replicate] at there <;>
      split at there <;> simp at there
    obtain ⟨_, ⟨rfl, rfl⟩, rfl⟩ := there
    exact ⟨index, rfl, rfl⟩
  have unlent {region target writes} :
      ¬Loan (entry program weights).setting m region target writes := by
    subst is; rintro (⟨⟨⟩⟩ | ⟨⟨⟩⟩)
  refine ⟨fun there => ?_, fun there => ?_, fun filled => ?_, (absurd · unlent), (absurd · unlent),
    by simp [← is], by simp [← is], nofun⟩
  · obtain ⟨_, rfl, rfl⟩ := look there
    exact ⟨_, rfl, rfl⟩
  · obtain ⟨_, rfl, -⟩ := look there
    simp [Scope.outline, Context.facts_initial, bare, Facts.gone]
  · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    obtain ⟨_, -, rfl⟩ := look is
    exact absurd is filled.2

theorem safe_run (accepted : check program weights heads) (answers : List (Option Nat)) :
    Yields (program.run answers) (Safe program weights heads) := by
  have safe := safe_initial accepted
  unfold Program.run
  generalize program.initial = state at safe
  induction answers generalizing state with
  | nil => exact safe
  | cons answer answers ih => exact (safe.step accepted).bind ih

/-! ## The theorem -/

theorem Awaited.frames (awaited : Awaited program weights heads s callers) :
    s.callers = callers.map (·.frame) := by
  induction awaited <;> simp [*]

theorem Safe.shaped {current} (safe : Safe program weights heads current) :
    current.Shaped program := by
  obtain ⟨checked, awaited, h, -⟩ | _ | _ := safe <;> try trivial
  exact (awaited.frames ▸ checked.inProgram ▸ h.shaped : Shaped ..)

/-- A program that the check accepts can go wrong only as the other two checks are there to
rule out. Until then its memory is well typed, and when it finishes its stack is gone. -/
theorem sound (accepted : check program weights heads) (answers : List (Option Nat)) :
    match program.run answers with
    | .error fault => fault = .endedView ∨ fault = .wrongVariant
    | .ok state => state.Shaped program ∧ ∀ m, state = .finished m → m.stack = #[] := by
  have safe := safe_run accepted answers
  split <;> rename_i is <;> rw [is] at safe
  · exact Classical.or_iff_not_imp_left.2 fun first => Classical.byContradiction (safe ⟨first, ·⟩)
  · exact ⟨Safe.shaped safe, by rintro _ rfl; cases safe; assumption⟩

end Tenure.Ownership

import Tenure.Proof.Ownership.Branches
import Tenure.Proof.Ownership.Edges
import Tenure.Proof.Ownership.Neighbours
import Tenure.Proof.Ownership.Shares

/-! # A thread's steps keep its invariant -/

namespace Tenure.Ownership

variable (program : Program) (weights : Weights) (heads : Nat → Heads) (id : ThreadId)
  (Done : Memory → Prop)

/-- The call is on the thread, and of a function that has been checked. -/
structure Checked (s : Scope) : Prop extends Resident program weights s where
  thread : s.frame.thread = id
  function : s.c.function = s.c.program.function s.frame.function
  check : s.c.check (heads s.frame.function)

/-- However the call leaves, its caller can go on, and so can that one's caller, until the thread is
`Done`. Only the first thread's first call may unwind. -/
inductive Awaited : Scope → List Caller → Prop
  | first {s : Scope} :
    (∀ {state m m' returns}, s.Inv state m → s.c.mayLeave state returns → m.Popped m' s.frame →
      returns ∨ id = [] → Done m') → Awaited s []
  | call {s caller : Scope} {callers next panicked} (after : Bool → Presence) :
    Checked program weights heads id caller → Awaited caller callers →
    (∀ {state m m' returns}, s.Inv state m → s.c.mayLeave state returns → m.Popped m' s.frame →
      caller.Inv (after returns) m') →
    caller.c.Accepts (heads caller.frame.function) (after true) next →
    caller.c.Arrives (heads caller.frame.function) panicked (after false) →
    Awaited s (⟨caller.frame, next, panicked⟩ :: callers)

inductive Safe : State → Prop
  | running {s state code callers m} : Checked program weights heads id s →
    Awaited program weights heads id Done s callers → s.Inv state m →
    s.c.Accepts (heads s.frame.function) state code → Safe (.running s.frame code callers m)
  | finished {m} : Done m → Safe (.finished m)
  | halted : Safe .halted

variable {program weights heads id Done} {s : Scope} {state : Presence} {m : Memory}
  {callers : List Caller} {label : Label} {answer : Option Nat}

theorem Call.checked (call : Call) (accepted : check program weights heads)
    (resident : Resident program weights call.caller)
    (bound : call.index < program.functions.size) :
    Checked program weights heads call.caller.frame.thread call.callee := by
  obtain ⟨-, rfl, rfl⟩ := resident
  exact ⟨⟨call.modest_callee, rfl, rfl⟩, rfl, rfl,
    List.all_eq_true.1 (Bool.and_eq_true_iff.1 accepted).2 _ (List.mem_range.2 bound)⟩

theorem Checked.starts (checked : Checked program weights heads id s) :
    s.c.Arrives (heads s.frame.function) 0 s.c.initial :=
  .inr (Bool.and_eq_true_iff.1 checked.check).1

section

variable (checked : Checked program weights heads id s)
  (awaited : Awaited program weights heads id Done s callers) (h : s.Inv state m)
include checked awaited h

theorem safe_jump (arrives : s.c.Arrives (heads s.frame.function) label state) :
    Yields (program.jump s.frame callers m label) (Safe program weights heads id Done) := by
  obtain ⟨code, head, exists_, implies, accepts⟩ := arrives.accepts checked.check
  rw [checked.function, checked.inProgram] at exists_
  simp only [Program.jump, exists_]
  exact .running checked awaited (h.weaken implies) accepts

theorem safe_failure {failed mayFail}
    (recovers : s.c.Recovers (heads s.frame.function) mayFail failed state)
    (fails : mayFail) : Yields (program.jump s.frame callers m failed)
    (Safe program weights heads id Done) := by
  obtain ⟨_, rfl, arrives⟩ := recovers fails
  exact safe_jump checked awaited h arrives

theorem safe_switch [Alive s.c.program m] {place cases other failed}
    (accepts : s.c.Accepts (heads s.frame.function) state (.switch place cases other failed)) :
    Yields (step program answer (.running s.frame (.switch place cases other failed) callers m))
      (Safe program weights heads id Done) := by
  obtain ⟨recovers, spot, located, branches⟩ := accepts
  refine (h.locate located).bind ?_
  rintro (_ | pointer) found
  · exact safe_failure checked awaited h recovers found
  have blind {value t label} (window : pointer.window = .whole)
    (got : m.get pointer.address = some value)
      (typed : Typed s.c.program m.shares value t) (present : value.isHole = false)
      (blind : s.c.Blind (heads s.frame.function) state label t) :
      Yields (m.discriminant pointer >>= fun tag =>
        program.jump s.frame callers (m.access pointer false) (label tag))
        (Safe program weights heads id Done) := by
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
      (Safe program weights heads id Done) := by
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

theorem safe_call [Alive s.c.program m] {index places panicked next}
    (accepted : check program weights heads)
    (accepts : s.c.Accepts (heads s.frame.function) state (.call index places panicked next)) :
    Yields (step program answer (.running s.frame (.call index places panicked next) callers m))
      (Safe program weights heads id Done) := by
  obtain ⟨bound, arguments, rfl, parameters, apart, passes, unwinds, returns⟩ := accepts
  obtain rfl := checked.inProgram
  obtain rfl := checked.thread
  have h := h.lendAll (arguments := arguments)
  simp only [step, parameters]
  refine (h.leaseAll passes).bind ?_
  rintro (_ | leases) passed
  · exact .halted
  let call : Call := ⟨s, _, m, index, arguments, leases, h, checked.toModest, parameters, apart,
    (passed _ rfl).1, (passed _ rfl).2⟩
  have inner := call.checked accepted checked.toResident bound
  exact safe_jump (s := call.callee) inner (.call _ checked awaited call.leave returns unwinds)
    call.enter inner.starts

theorem safe_step [Alive s.c.program m] {code} (accepted : check program weights heads)
    (accepts : s.c.Accepts (heads s.frame.function) state code)
    (recovers : code = .unwind → callers = [] → id = []) :
    Yields (step program answer (.running s.frame code callers m))
      (Safe program weights heads id Done) := by
  cases code with
  | op op failed next =>
    obtain ⟨recovers, after, transfer, accepts⟩ := accepts
    refine (h.execute op after transfer).bind ?_
    rintro (_ | _) ends
    · exact .running checked awaited ends accepts
    · exact ends.1 ▸ safe_failure checked awaited h recovers ends.2
  | call => exact safe_call checked awaited h accepted accepts
  | spawn | join => exact .running checked awaited h accepts
  | goto => exact safe_jump checked awaited h accepts
  | switch => exact safe_switch checked awaited h accepts
  | test => exact safe_test checked awaited h accepts
  | ret =>
    refine (h.pop accepts).bind fun _ popped => ?_
    obtain ⟨done⟩ | ⟨_, checked, awaited, leave, returns, -⟩ := awaited
    · exact .finished (done h accepts popped (.inl rfl))
    · exact .running checked awaited (leave h accepts popped) returns
  | unwind =>
    refine (h.pop accepts).bind fun _ popped => ?_
    obtain ⟨done⟩ | ⟨_, checked, awaited, leave, -, unwinds⟩ := awaited
    · exact .finished (done h accepts popped (.inr (recovers rfl rfl)))
    · exact safe_jump checked awaited (leave h accepts popped) unwinds
  | halt => exact .halted

end

end Tenure.Ownership

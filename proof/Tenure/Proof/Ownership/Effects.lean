import Tenure.Proof.Ownership.Orderly
import Tenure.Proof.Ownership.Steps

/-! # What a thread's step means for the rest of the system -/

namespace Tenure.Ownership

open Memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {id : ThreadId} {s : Scope}
  {state : Presence} {m m' : Memory} {callers : List Caller} {answer : Option Nat}
  {following : State} {frame : Frame} {code : Code}

/-- `count` says how many of some sort of value the step discharges or incurs. -/
structure Effect (program : Program) (weights : Weights) (id : ThreadId) (m m' : Memory)
    (count : (Memory → Frame → Op → Nat) → Nat) : Prop where
  spares : Spares program weights id m m'
  tally : Tally m'
  later : m.clock ≤ m'.clock
  stacks : m'.stacks.size = m.stacks.size
  sizes {other : ThreadId} : id.number ≠ other.number → (m'.stack other).size = (m.stack other).size
  marks {test} : (∀ value, test value = true → value.isToken ∧ value.isHandle = false) →
    m'.weigh test = m.weigh test
  ledger {test} : Shallow test → (∀ value, test value → value.isHandle = false) →
    m'.weigh test + count (Op.discharges test) = m.weigh test + count fun _ _ op => op.incurs test

/-- A step that moves no value. -/
theorem Effect.quiet (tally : Tally m) (spares : Spares program weights id m m')
    (later : m.clock ≤ m'.clock) (stacks : m'.stacks.size = m.stacks.size)
    (sizes : ∀ other : ThreadId, id.number ≠ other.number → m'.stack other = m.stack other)
    (shares : m'.shares = m.shares) (weigh : ∀ test, Shallow test → m'.weigh test = m.weigh test) :
    Effect program weights id m m' fun _ => 0 :=
  ⟨spares, tally.same shares fun _ handles => weigh _ (shallow_handles handles), later, stacks,
    fun other => sizes _ other ▸ rfl, fun marks => weigh _ (shallow_tokens (marks · · |>.1)),
    fun shallow _ => weigh _ shallow⟩

theorem Effect.none (tally : Tally m) : Effect program weights id m m fun _ => 0 :=
  .quiet tally (fun _ _ _ _ h => h) (Nat.le_refl _) rfl (fun _ _ => rfl) rfl fun _ _ => rfl

theorem Effect.access {pointer} (tally : Tally m) :
    Effect program weights id m (m.access pointer false) fun _ => 0 :=
  .quiet tally (fun _ _ _ _ h => h.access) (Nat.le_refl _) rfl (fun _ _ => rfl) rfl fun _ _ => rfl

theorem Effect.push (tally : Tally m)
    (born : ∀ lease, some lease ∈ frame.parameters → lease.birth = m.clock) :
    Effect program weights frame.thread m (m.push frame) fun _ => 0 :=
  .quiet tally (spares_push born) (Nat.le_succ _) push_stacks_size (fun _ => push_stack_other) rfl
    fun _ => weigh_push

theorem Effect.pop (tally : Tally m) (reserved : m.Reserved frame.thread)
    (ok : m.pop frame = .ok m') : Effect program weights frame.thread m m' fun _ => 0 :=
  have popped := popped ok
  .quiet tally (spares_pop popped reserved) (Nat.le_of_eq popped.clock.symm) popped.stacks
    (fun _ other => by rw [popped.stack, if_neg other]) popped.shares fun _ shallow =>
    weigh_pop shallow ok

theorem Effect.op {op next outcome} (tally : Tally m) (h : s.Inv state m)
    (resident : Resident program weights s) (check : s.c.transfer state op = some next)
    (ok : op.execute m s.frame answer = .ok outcome) :
    Effect program weights s.frame.thread m outcome.memory (· m s.frame op) := by
  have orderly := h.orderly tally check
  obtain ⟨layout, later, -⟩ := Op.steady ok
  obtain ⟨after, ledger⟩ := tally.execute orderly ok
  refine ⟨h.spares resident layout fun leases outer h => ?_, after, later,
    (size_of_layout layout).1, fun _ => (size_of_layout layout).2 _, fun marks => ?_, ledger _⟩
  · have := h.alive tally
    have ends := (h.execute op next check).of_ok ok
    cases outcome
    · exact ⟨_, ends⟩
    · exact ⟨_, ends.1 ▸ h⟩
  · simpa [orderly.tokens (marks · · |>.1) ok] using
      ledger _ (shallow_tokens (marks · · |>.1)) (marks · · |>.2)

theorem leaseAll_born {places parameters leases}
    (ok : m.leaseAll frame places parameters = .ok (some leases)) (lease)
    (mem : some lease ∈ leases) : lease.birth = m.clock := by
  induction places generalizing parameters leases with
  | nil => cases parameters <;> cases ok; cases mem
  | cons _ _ ih =>
    obtain _ | _ := parameters
    · cases ok
    obtain ⟨_ | _, first, ok⟩ := Except.bind_eq_ok.1 ok
    · cases ok
    obtain ⟨_ | _, rest, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain rfl | mem := List.mem_cons.1 mem
    · unfold Memory.lease at first
      split at first <;> cases first
      rfl
    · exact ih rest mem

/-- The memory of a state, unless the process has been ended on the spot. -/
def memoryOf : State → Option Memory
  | .running _ _ _ m | .finished m => m
  | .halted => none

theorem memoryOf_jump {label} (ok : program.jump frame callers m label = .ok following) :
    memoryOf following = m := by
  unfold Program.jump at ok
  (repeat' split at ok) <;> cases ok
  rfl

/-- What a step other than an operation can do to memory. -/
inductive Idles (frame : Frame) (m : Memory) : Memory → Prop
  | none : Idles frame m m
  | access (pointer : Pointer) : Idles frame m (m.access pointer false)
  | push {inner : Frame} : inner.thread = frame.thread →
    (∀ lease, some lease ∈ inner.parameters → lease.birth = m.clock) → Idles frame m (m.push inner)
  | pop {m' : Memory} : m.pop frame = .ok m' → Idles frame m m'

theorem step_cases (ok : step program answer (.running frame code callers m) = .ok following)
    (goesOn : memoryOf following = some m') :
    (∃ op failed next outcome, code = .op op failed next ∧
      op.execute m frame answer = .ok outcome ∧ outcome.memory = m') ∨
    (∀ count, (State.running frame code callers m).count count = 0) ∧ Idles frame m m' := by
  have jumps {frame callers label m} (ok : program.jump frame callers m label = .ok following) :
    m = m' := Option.some.inj ((memoryOf_jump ok).symm.trans goesOn)
  cases code
  case op =>
    obtain ⟨outcome, executed, ok⟩ := Except.bind_eq_ok.1 ok
    refine .inl ⟨_, _, _, outcome, rfl, executed, ?_⟩
    cases outcome
    · cases ok; cases goesOn; rfl
    · exact jumps ok
  all_goals refine .inr ⟨fun _ => rfl, ?_⟩
  case call =>
    obtain ⟨_ | _, leased, ok⟩ := Except.bind_eq_ok.1 ok
    · cases ok; cases goesOn
    · cases jumps ok; exact .push rfl (leaseAll_born leased)
  case spawn | join => cases ok; cases goesOn; exact .none
  case goto => cases jumps (by rwa [step] at ok); exact .none
  case switch =>
    obtain ⟨_ | _, -, ok⟩ := Except.bind_eq_ok.1 ok
    · cases jumps ok; exact .none
    · obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
      cases jumps ok; exact .access _
  case test =>
    simp only [step, Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, -, ok⟩ := ok
    cases jumps ok; exact .access _
  case ret =>
    obtain ⟨_, popped, ok⟩ := Except.bind_eq_ok.1 ok
    cases callers <;> cases ok <;> cases goesOn <;> exact .pop popped
  case unwind =>
    obtain ⟨_, popped, ok⟩ := Except.bind_eq_ok.1 ok
    cases callers
    · cases ok; cases goesOn; exact .pop popped
    · cases jumps ok; exact .pop popped
  case halt => cases ok; cases goesOn

theorem effect_step (tally : Tally m) (h : s.Inv state m) (resident : Resident program weights s)
    (accepts : s.c.Accepts (heads s.frame.function) state code)
    (ok : step program answer (.running s.frame code callers m) = .ok following)
    (goesOn : memoryOf following = some m') :
    Effect program weights s.frame.thread m m'
      ((State.running s.frame code callers m).count ·) := by
  obtain ⟨_, _, _, _, rfl, executed, rfl⟩ | ⟨nothing, idles⟩ := step_cases ok goesOn
  · obtain ⟨-, _, transfer, -⟩ := accepts
    exact Effect.op tally h resident transfer executed
  simp only [nothing]
  cases idles with
  | none => exact .none tally
  | access => exact .access tally
  | push same born => exact same ▸ .push tally born
  | pop popped => exact .pop tally h.laid.reserved popped

end Tenure.Ownership

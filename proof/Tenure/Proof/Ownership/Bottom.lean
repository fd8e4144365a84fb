import Tenure.Proof.Ownership.Steps

/-! # What lies beneath a thread's first call, and is left when that has ended -/

namespace Tenure.Ownership

variable (program : Program) (weights : Weights) (heads : Nat → Heads)

/-- A caller with no code, whose locals are the thread's result and job. -/
abbrev bottom (id : ThreadId) (types : Array TypeId) : Scope where
  c := ⟨program, weights, ⟨[], types, #[]⟩⟩
  frame := ⟨id, 0, 0, types, []⟩
  below := #[]
  leases _ _ := False
  home var := .stack id (0 + var) (types.getD var 0)
  outer := ⟨fun a => ∀ index, a.root ≠ .global index,
    fun a => ∀ index, a.root = .global index → index < program.globals.size⟩

/-- What a thread with that handle leaves, and where. -/
inductive Finished (id : ThreadId) (marks : List View) (result : Address) (m : Memory) : Prop
  | first {state} :
    id = [] → (bottom program weights id #[]).Inv state m → Finished id marks result m
  | spawned {state given job mark} :
    id ≠ [] → (bottom program weights id #[given, job]).Inv state m → (state.facts 0).isWhole [] →
      (state.facts 1).isEmpty [] → result = (Frame.bottom id given job).local 0 →
      weights.isUnmarked given → marks[0]? = some mark →
      weights.results[mark.kind.type]? = some given → Finished id marks result m

/-- The invariant of one thread. -/
abbrev Healthy (thread : Thread) (m : Memory) : Prop :=
  Safe program weights heads thread.id
    (Finished program weights thread.id thread.marks thread.result) (thread.state m)

variable {program weights heads} {id : ThreadId} {types : Array TypeId} {m m' : Memory}
  {thread : Thread} {s : Scope} {state : Presence}

theorem bottom_resident : Resident program weights (bottom program weights id types) :=
  ⟨⟨fun ⟨_, _, stack⟩ _ => by simp [stack], nofun⟩, rfl, rfl⟩

theorem bottom_wf (valid : weights.check program) : (bottom program weights id types).Wf where
  weights := valid
  locals := rfl
  base := rfl
  count := rfl
  homeLocal _ := rfl
  injective left right := Nat.add_left_cancel (Root.stack.inj (left.2.symm.trans right.2)).2.1
  placed {var _} owned := ⟨var, by simp_all [Context.ownedType]⟩
  owned := nofun
  lent := nofun
  guards := nofun
  globals := by simp
  vaults := by simp

/-- A thread has some scope, whose invariant is all that it asks of memory. -/
theorem Healthy.scope (healthy : Healthy program weights heads thread m) :
    ∃ s state, Resident program weights s ∧ s.frame.thread = thread.id ∧ s.Inv state m ∧
      ∀ m', s.Inv state m' → Healthy program weights heads thread m' := by
  unfold Healthy Thread.state at *
  split at healthy
  · obtain ⟨checked, awaited, h, accepts⟩ := healthy
    exact ⟨_, _, checked.toResident, checked.thread, h, fun _ h =>
      .running checked awaited h accepts⟩
  obtain _ | ⟨⟨first, h⟩ | ⟨spawned, h, whole, empty, result, unmarked, mark, gives⟩⟩ := healthy
  · exact ⟨_, _, bottom_resident, rfl, h, fun _ h => .finished (.first first h)⟩
  · exact ⟨_, _, bottom_resident, rfl, h,
      fun _ h => .finished (.spawned spawned h whole empty result unmarked mark gives)⟩

/-- A thread about to make its first call. -/
theorem Call.starts (call : Call) {Done : Memory → Prop} (accepted : check program weights heads)
    (resident : Resident program weights call.caller) (bound : call.index < program.functions.size)
    (done : ∀ (returns : Bool) m, returns ∨ call.caller.frame.thread = [] →
      call.caller.Inv (call.state.resume call.arguments returns) m → Done m) :
    Safe program weights heads call.caller.frame.thread Done
      (.running call.frame (.goto 0) [] (call.memory.push call.frame)) :=
  have checked := call.checked accepted resident bound
  .running (s := call.callee) checked (.first fun h leaves popped may =>
    done _ _ may (call.leave h leaves popped)) call.enter checked.starts

/-! ## A new thread's stack -/

def _root_.Tenure.Memory.sprout (m : Memory) (id : ThreadId) (given job : TypeId) (value : Value) :
    Memory :=
  { m with stacks := m.stacks.push #[(.stack id 0 given, .hole), (.stack id 1 job, value)] }

variable {given job : TypeId} {value found : Value} {root : Root}

theorem stack_sprout (other : ThreadId) : (m.sprout id given job value).stack other =
    if other.number = m.stacks.size then #[(.stack id 0 given, .hole), (.stack id 1 job, value)]
    else m.stack other := by
  simp only [Memory.sprout, Memory.stack, Array.getD_eq_getD_getElem?, Array.getElem?_push]
  split <;> rfl

theorem root_sprout (there : (m.root root).isSome) :
    (m.sprout id given job value).root root = m.root root := by
  cases root with
  | stack =>
    simp only [Memory.root, stack_sprout, if_neg (Nat.ne_of_lt (Memory.number_lt_of_root there))]
  | _ => rfl

theorem of_root_sprout (got : (m.sprout id given job value).root root = some found) :
    m.root root = some found ∨ root = .stack id 0 given ∧ found = .hole ∨
      root = .stack id 1 job ∧ found = value := by
  cases root with
  | stack =>
    rw [Memory.root_stack_eq_some, stack_sprout] at got
    split at got
    · exact .inr
        (by simpa only [Array.mem_def, List.mem_cons, List.not_mem_nil, or_false,
          Prod.mk.injEq] using Array.mem_of_getElem? got)
    · exact .inl (Memory.root_stack_eq_some.2 got)
  | _ => exact .inl got

theorem Scope.Inv.sprout (h : s.Inv state m) (modest : s.Modest) (fresh : id.number = m.stacks.size)
    (typed : Typed s.c.program m.shares value job) : s.Inv state (m.sprout id given job value) := by
  have old := Nat.ne_of_lt (Memory.laid_iff.1 h.laid).1
  refine h.bystander modest
    (h.laid.congr (by simp [Memory.sprout]) (by rw [stack_sprout, if_neg old])) rfl (fun _ _ got =>
    (of_root_sprout got).imp_right ?_) (fun _ there _ => root_sprout there) (fun _ listed => listed)
    (fun _ => .inl) (Nat.le_refl _)
  have apart : id ≠ s.frame.thread := fun same => old (same ▸ fresh)
  rintro (⟨rfl, rfl⟩ | ⟨rfl, rfl⟩)
  · exact ⟨⟨_, apart, _, _, rfl⟩, typed_hole⟩
  · exact ⟨⟨_, apart, _, _, rfl⟩, typed⟩

theorem Scope.Inv.newBottom (h : s.Inv state m) (modest : s.Modest)
    (fresh : id.number = m.stacks.size) (typed : Typed s.c.program m.shares value job)
    (whole : value.whole) :
    (bottom s.c.program s.c.weights id #[given, job]).Inv (.fill {} 1)
      (m.sprout id given job value) := by
  have wf := bottom_wf (id := id) (types := #[given, job]) h.wf.weights
  have after := (h.sprout (given := given) modest fresh typed).sound
  have off {a : Address} (there : (m.root a.root).isSome) :=
    wf.outline_off (state := .fill {} 1) (a := a) fun ⟨_, _, own⟩ =>
      Nat.ne_of_lt (Memory.number_lt_of_root (own ▸ there)) fresh
  have look {a head} (there : (m.sprout id given job value).look a = some head) :
      m.look a = some head ∨
        a = (bottom s.c.program s.c.weights id #[given, job]).address 0 [] ∧ head = .hole ∨ ∃ path,
        a = (bottom s.c.program s.c.weights id #[given, job]).address 1 path ∧ head ≠ .hole := by
    obtain ⟨part, got, rfl⟩ := Option.map_eq_some_iff.1 there
    obtain ⟨_, root, inside⟩ := Option.bind_eq_some_iff.1 got
    obtain root | ⟨is, rfl⟩ | ⟨is, rfl⟩ := of_root_sprout root
    · exact .inl (by simp [Memory.look, Memory.get, root, inside])
    · obtain ⟨path, rfl⟩ := Value.get_hole.1 inside
      exact .inr (.inl ⟨Address.ext_iff.2 ⟨is, path⟩, rfl⟩)
    · exact .inr (.inr ⟨a.path, Address.ext_iff.2 ⟨is, rfl⟩,
        fun hole => Value.whole_iff.1 whole a.path (Value.head_eq_hole.1 hole ▸ inside)⟩)
  have known {a} (full : (s.outline state).full a) (index) (global : a.root = .global index) :=
    h.wf.global_lt full global
  have viewed {region target writes}
      (loan : Loan (bottom s.c.program s.c.weights id #[given, job]).setting
        (m.sprout id given job value) region target writes) :
      Loan s.setting m region target writes := by
    obtain ⟨listed⟩ | ⟨⟨⟩⟩ := loan
    exact .view (s := s.setting) listed
  refine ⟨wf, ⟨after.typed, fun mem => { after.stocked mem with }, fun there => ?_, fun filled =>
    ?_, fun loan => ?_, fun loan => ?_, after.started, after.viewsBorn, nofun⟩, ?_⟩
  · obtain there | ⟨rfl, -⟩ | ⟨_, -, full⟩ := look there
    · refine (off (root_of_look there)).1.2 fun index global => ?_
      have hole := (h.wf.outline_off (by simp [Root.On, global])).1.1 (h.sound.hole there)
      exact (h.wf.globals index (Address.path _)).1 (by rw [← global]; exact hole)
    · exact (wf.hole_iff (t := given) rfl).2 (by simp [Presence.fill, Facts.gone])
    · exact absurd rfl full
  · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    obtain there | ⟨-, rfl⟩ | ⟨_, rfl, -⟩ := look is
    · exact (off (root_of_look there)).2.2 (known (h.sound.full (there ▸ is ▸ filled)))
    · exact absurd is filled.2
    · exact (wf.full_iff (t := job) rfl).2 (by simp [Presence.fill])
  · have valid := h.sound.valid (viewed loan)
    exact valid.transfer fun _ covers => root_sprout (valid.rooted covers).1
  · exact (h.sound.opens (viewed loan)).imp_right fun opens a covers =>
      ⟨(opens a covers).1, (off ((h.sound.valid (viewed loan)).rooted covers).1).2.2
        (known (opens a covers).2)⟩
  · refine Memory.laid_iff.2 ⟨by simp [Memory.sprout, fresh], ?_⟩
    rw [stack_sprout, if_pos fresh]
    simp

end Tenure.Ownership

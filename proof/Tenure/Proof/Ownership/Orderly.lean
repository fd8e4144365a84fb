import Tenure.Proof.Counts.Shares
import Tenure.Proof.Ownership.Shares

/-! # What the invariant of types and that of counts take from each other -/

namespace Tenure.Ownership

variable {s : Scope} {state next : Presence} {m : Memory} {pointer : Pointer} {var other : Var}
  {t u : TypeId} {part : Option Path} {a b : Address} {value : Value} {key : Key}

theorem contains_concat (inside : b.Contains (a.extend [key])) :
    b = a.extend [key] ∨ b.Contains a :=
  (List.prefix_concat_iff.1 inside.2).imp (Address.ext_iff.2 ⟨inside.1, ·⟩) (⟨inside.1, ·⟩)

/-- The way to what may be written passes no handle. -/
theorem Leads.bare {program tie content} (leads : Leads program true a t) (inside : b.Contains a)
    (strict : b ≠ a) (type : program.typeAt b = some u) :
    program.shape u ≠ .handle tie content := by
  induction leads with
  | stack | global => exact absurd (eq_of_contains inside (Nat.zero_le _)) strict
  | @part a _ _ _ leads _ plain ih =>
    by_cases same : b = a
    · cases (same ▸ type).symm.trans leads.typeAt
      exact fun shape => nomatch (plain _ _ shape).1
    · exact ih ((contains_concat inside).resolve_left strict) same

namespace Scope.Inv

variable (h : s.Inv state m)
include h

theorem exposed (leads : Leads s.c.program true a t) (stack : ∃ thread, a.root.On thread) :
    m.Exposed a := by
  refine ⟨stack, @fun b inside strict _ _ there => ?_⟩
  have conforms := h.sound.typed there
  cases type : s.setting.program.typeAt b <;> rw [type] at conforms
  · cases conforms
  obtain ⟨_, -, shape, -⟩ := conforms.2 _ _ rfl
  exact leads.bare inside strict type shape

/-- What is found through a handle is in the share. -/
theorem has (tally : Tally m) (leads : Leads s.c.program false a t) (got : m.get a = some value) :
    m.Has value := by
  induction leads generalizing value with
  | stack | global => exact Memory.has_root (by simpa [Memory.get] using got)
  | @part _ _ key _ leads type strong ih =>
    obtain ⟨outer, there, isPart⟩ := Option.bind_eq_some_iff.1 (Memory.get_extend ▸ got)
    rw [Value.get_singleton] at isPart
    cases plain : outer.isHandle
    · exact (ih there).inside (Value.mem_owned.2 (.inr ⟨plain, _, _, isPart, Value.self_mem_owned⟩))
    cases outer <;> cases plain
    rename_i tie _
    obtain (_ | _) | _ := key <;> cases isPart
    obtain ⟨_, -, shape, -⟩ := (h.sound.typed_get there leads).share
    obtain ⟨share, listed, -, rfl⟩ := tally.faithful (ih there)
      (by rintro rfl; simp [shape, Shape.part] at type) (strong _ _ shape).2
    exact .share (Array.mem_of_getElem? listed) Value.self_mem_owned

theorem alive (tally : Tally m) : Alive s.c.program m :=
  ⟨fun leads got => (tally.alive (h.has tally leads got)).imp fun _ => And.left⟩

theorem exposes (dest : s.Destination state m var t pointer part) : m.Exposed pointer.address :=
  h.exposed dest.leads (dest.onStack h.wf)

theorem apart (dest : s.Destination state m var t pointer part)
    (isLocal : s.c.localType other = some u) (different : other ≠ var) :
    m.Apart s.frame pointer other := by
  refine ⟨h.exposes dest, ?_⟩
  simp only [Frame.owner, h.wf.local_eq isLocal]
  exact fun holds => (dest.elsewhere h (owned_of_local isLocal) different holds dest.covers).symm

omit h in
theorem plain_of_produceView {c : Context} {to kind}
    (check : c.produceView state to kind = some next) : kind.marks = false := by
  simpa using (guard_bind_eq_some.1 check).1.2

theorem orderly {op} (tally : Tally m) (check : s.c.transfer state op = some next) :
    Orderly m s.frame op := by
  have := h.alive tally
  cases op with
  | discard =>
    obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
    exact fun _ ok => h.exposes (Found.destination ((h.locate located).of_ok ok))
  | compute to =>
    cases to
    · trivial
    obtain ⟨_, _, _, _, -, -, located⟩ := h.write (guard_bind_eq_some.1 check).2
    exact fun _ ok => (h.weaken Presence.implies_prepare).exposes (And.left (located.of_ok ok))
  | literal =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    intro path part got
    have := List.all_eq_true.1 (guard_bind_eq_some.1 check).1 (path, part.head)
      (Value.mem_heads.2 (by simp [Value.look, got]))
    cases part <;> first | rfl | cases this
  | borrow => exact plain_of_produceView (guard_bind_eq_some.1 check).2
  | empty => exact plain_of_produceView (guard_bind_eq_some.1 check).2
  | split =>
    obtain ⟨_, -, second⟩ := Option.bind_eq_some_iff.1 (guard_bind_eq_some.1 check).2
    exact plain_of_produceView second
  | swap first second =>
    obtain ⟨⟨_, _⟩, read, check⟩ := Option.bind_eq_some_iff.1 check
    split at check <;> try contradiction
    rename_i same; cases same
    have h := (h.weaken (Presence.implies_lend (place := first))).weaken
      (Presence.implies_lend (place := second))
    exact ⟨fun _ ok => h.exposes (.whole ((h.read read).of_ok ok)),
      fun _ ok => h.exposes (.whole ((h.grants (guard_bind_eq_some.1 check).1).2.of_ok ok))⟩
  | move =>
    obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
    obtain ⟨⟨different, -⟩, check⟩ := guard_bind_eq_some.1 check
    obtain ⟨_, produce, -⟩ := Option.bind_eq_some_iff.1 check
    exact fun _ ok => h.apart (Found.destination ((h.locate located).of_ok ok))
      (h.vacant (guard_bind_eq_some.1 produce).1).1 different
  | store | exchange =>
    obtain ⟨_, filled, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨different, check⟩ := guard_bind_eq_some.1 check
    obtain ⟨_, writes, -⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨_, _, _, _, -, -, located⟩ := h.write writes
    exact fun _ ok => (h.weaken Presence.implies_prepare).apart (And.left (located.of_ok ok))
      (h.filled filled).1 different
  | convert =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    exact (guard_bind_eq_some.1 check).1.1
  | insert =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    exact (guard_bind_eq_some.1 check).1.1.symm
  | remove => exact (guard_bind_eq_some.1 (guard_bind_eq_some.1 check).2).1.symm
  | freeze =>
    obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨different, -, shape, light⟩ := (guard_bind_eq_some.1 check).1
    obtain ⟨-, _, got, typed, whole⟩ := h.filled filled
    obtain ⟨_, _, rfl⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
    exact ⟨different, by simp [got, Value.duty, ((typed_list (.inl shape)).1 typed).1, light]⟩
  | clone =>
    obtain ⟨_, handleAt, -⟩ := Option.bind_eq_some_iff.1 check
    exact fun _ ok _ got _ => (And.left ((h.handleAt handleAt).of_ok ok)).elim fun _ =>
      (h.has tally · got)
  | unshare =>
    obtain ⟨_, -, check⟩ := Option.bind_eq_some_iff.1 check
    split at check <;> try contradiction
    exact (guard_bind_eq_some.1 check).1
  | _ => trivial

end Scope.Inv

end Tenure.Ownership

import Tenure.Check.Views.Calls
import Tenure.Proof.Memory
import Tenure.Proof.Views.Patterns

/-! # What the machine's steps do, whatever has been checked -/

namespace Tenure

@[simp] theorem guard_eq_some {condition : Prop} [Decidable condition] {done : Unit} :
    (guard condition : Option Unit) = some done ↔ condition := by
  by_cases holds : condition <;> simp [guard, holds]

theorem _root_.List.mem_of_lookup_eq_some {α β} [BEq α] [LawfulBEq α] {pairs : List (α × β)}
    {key value} (found : pairs.lookup key = some value) : (key, value) ∈ pairs := by
  obtain ⟨_, _, rfl, -⟩ := List.lookup_eq_some_iff.1 found
  simp

namespace Memory

variable {m : Memory} {frame : Frame} {pointer inner : Pointer} {address : Address} {step : Step}

theorem root_of_viewAt {view} (stored : m.viewAt address = some view) :
    (m.root address.root).isSome :=
  Option.isSome_iff_ne_none.2 fun gone => by simp [viewAt, get, gone] at stored

/-- What is there already outlives a call that is about to be made. -/
theorem outlives_next {root} (there : (m.root root).isSome)
    (next : frame.base = (m.stack frame.thread).size) : frame.outlivedBy root := by
  cases root with
  | stack thread index =>
    obtain ⟨_, found⟩ := Option.isSome_iff_exists.1 there
    have := (Array.getElem?_eq_some_iff.1 (root_stack_eq_some.1 found)).1
    simp only [Frame.outlivedBy_stack]
    grind
  | _ => rfl

theorem present_avoids : (m.present address).Avoids (· = .endedView) (m.get address = some ·) := by
  unfold present find
  cases m.get address <;> simp

theorem number_avoids {var} {post : Nat → Prop} (always : ∀ bits, post bits) :
    (m.number frame var).Avoids (· = .endedView) post :=
  present_avoids.bind fun value _ => by cases value <;> simp [always]

theorem share_avoids {index others} :
    (m.share index others).Avoids (· = .endedView) fun _ => True := by
  unfold share
  split <;> simp

/-- A step that goes through no view stays inside the place. -/
theorem advance_inside (direct : ¬((∃ kind, step = .target kind) ∨ ∃ var, step = .witness var)) :
    (m.advance frame pointer step).Avoids (· = .endedView) fun result => ∀ inner,
      result = some inner → ∃ more, step.pattern.Matches (keys more) ∧ inner.via = pointer.via ∧
      inner.writable = (pointer.writable && step.isExclusive) ∧ ∀ path, inner.window.admits path →
      pointer.window.admits (more ++ path) ∧ inner.address = pointer.address.extend more := by
  have part {link : Link} {key} (first : link.Matches (.key key)) :
    (Pattern.one link).Matches (keys [key]) := Pattern.matches_one.2 ⟨_, rfl, first⟩
  unfold advance
  split
  case h_1 whole | h_2 whole | h_3 whole | h_4 whole =>
    refine present_avoids.bind fun value _ => ?_
    cases value <;>
      simp only [Except.throw_eq_error, Except.avoids_error, reduceCtorEq, not_false_eq_true,
        Except.avoids_bind, avoids_require, false_imp_iff, true_and]
    intros
    rintro _ ⟨⟩
    refine ⟨[.part _], part ?_, rfl, (Bool.and_true _).symm, fun _ _ => ⟨by simp [whole], rfl⟩⟩
    simp_all [Link.Matches]
  case h_5 whole =>
    refine present_avoids.bind fun value _ => ?_
    cases value <;> try simp; done
    simp only [Except.avoids_bind, avoids_require, reduceCtorEq, false_imp_iff, true_and]
    refine fun _ => share_avoids.mono fun _ _ => ?_
    rintro _ ⟨⟩
    exact ⟨[.part 0], part rfl, rfl, by simp [Step.isExclusive], fun _ _ => ⟨by simp [whole], rfl⟩⟩
  case h_6 whole =>
    refine present_avoids.bind fun value _ => ?_
    cases value <;> try simp; done
    rintro _ ⟨⟩
    exact ⟨[], rfl, by simp [whole, Step.isExclusive]⟩
  case h_7 window =>
    refine (number_avoids (post := fun _ => True) fun _ => trivial).bind fun _ _ _ found => ?_
    split at found <;> cases found
    exact ⟨[.part _], part ⟨_, rfl⟩, rfl, (Bool.and_true _).symm, fun _ _ =>
      ⟨by simpa [window, Window.admits], rfl⟩⟩
  case h_8 window =>
    refine Except.avoids_bind.2 (number_avoids fun _ =>
      Except.avoids_bind.2 (number_avoids fun _ _ found => ?_))
    split at found <;> cases found
    exact ⟨[], rfl, rfl, (Bool.and_true _).symm, by simp [window, Window.admits_range]; grind⟩
  case h_9 | h_14 => simp at direct
  case h_10 window => rintro _ ⟨⟩; exact ⟨[], rfl, by simp [window, Step.isExclusive]⟩
  case h_11 window =>
    intro _ found
    split at found <;> cases found
    exact ⟨[], rfl, by simp [window, Step.isExclusive]⟩
  case h_12 =>
    rintro _ ⟨⟩; exact ⟨[.shell], part rfl, by simp [Window.admits_range, Step.isExclusive]⟩
  case h_13 whole =>
    rintro _ ⟨⟩
    refine ⟨[.shell], part rfl, rfl, (Bool.and_true _).symm, fun _ _ => ⟨?_, rfl⟩⟩
    cases window : pointer.window <;> simp_all
  case h_15 => simp

theorem advance_writable (ok : m.advance frame pointer step = .ok (some inner))
    (exclusive : step.isExclusive) : inner.writable = pointer.writable := by
  by_cases follows : (∃ kind, step = .target kind) ∨ ∃ var, step = .witness var
  · rcases follows with ⟨_, rfl⟩ | ⟨_, rfl⟩
    · cases whole : pointer.window <;> simp [advance, whole] at ok
      obtain ⟨value, -, ok⟩ := ok
      cases value <;> simp at ok
      grind [Step.isExclusive]
    · simp [advance] at ok
      grind
  · exact ((advance_inside follows).of_ok ok inner rfl).elim fun _ found => by
      simp [found.2.2.1, exclusive]

theorem walk_writable {steps} (ok : m.walk frame pointer steps = .ok (some inner))
    (exclusive : steps.all Step.isExclusive) : inner.writable = pointer.writable := by
  induction steps generalizing pointer with
  | nil => cases ok; rfl
  | cons step steps ih =>
    simp only [walk, Except.bind_eq_ok, List.all_cons, Bool.and_eq_true] at ok exclusive
    obtain ⟨_ | next, first, others⟩ := ok
    · cases others
    · exact (ih others exclusive.2).trans (advance_writable first exclusive.1)

end Memory

end Tenure

import Tenure.Kernel.Crossing
import Tenure.Proof.Ownership.Bottom
import Tenure.Proof.Ownership.Effects
import Tenure.Proof.Ways.Reach

/-! # Where the handles in the stacks are -/

namespace Tenure

variable {value part new : Value} {path rest other : List Key} {key : Key} {share : Nat}
  {m m' : Memory} {a b : Address} {frame : Frame} {var : Var}

namespace Value

theorem handleAt_nil :
    value.handleAt [] = some share ↔ ∃ tie copy, value = .handle share tie copy := by
  cases value <;> simp [handleAt]

theorem handleAt_cons : value.handleAt (key :: path) = some share ↔ value.isHandle = false ∧ ∃ part,
    value.part key = some part ∧ part.handleAt path = some share := by
  cases value <;> simp [handleAt, isHandle, Option.bind_eq_some_iff]

theorem get_of_handleAt (found : value.handleAt path = some share) :
    ∃ tie copy, value.get path = some (.handle share tie copy) := by
  induction path generalizing value with
  | nil => simpa using handleAt_nil.1 found
  | cons _ _ ih =>
    obtain ⟨-, _, isPart, found⟩ := handleAt_cons.1 found
    simpa [get_cons, isPart] using ih found

theorem holds_iff : value.Holds share ↔ ∃ path, value.handleAt path = some share := by
  induction value using parts_induction with | step value ih
  constructor
  · rintro ⟨tie, copy, mem⟩
    obtain same | ⟨plain, key, part, isPart, mem⟩ := mem_owned.1 mem
    · exact ⟨[], handleAt_nil.2 ⟨tie, copy, same.symm⟩⟩
    · obtain ⟨path, found⟩ := (ih key part isPart).1 ⟨tie, copy, mem⟩
      exact ⟨key :: path, handleAt_cons.2 ⟨plain, part, isPart, found⟩⟩
  · rintro ⟨_ | ⟨key, path⟩, found⟩
    · obtain ⟨tie, copy, rfl⟩ := handleAt_nil.1 found
      exact ⟨tie, copy, self_mem_owned⟩
    · obtain ⟨plain, part, isPart, found⟩ := handleAt_cons.1 found
      obtain ⟨tie, copy, mem⟩ := (ih key part isPart).2 ⟨path, found⟩
      exact ⟨tie, copy, mem_owned.2 (.inr ⟨plain, key, part, isPart, mem⟩)⟩

theorem holds_node {duty parts} :
    (node duty parts).Holds share ↔ ∃ part ∈ parts, part.Holds share := by
  simp only [Holds]
  rw [owned]
  simp
  grind

theorem holds_handle {index tie} : (handle index tie part).Holds share ↔ share = index := by
  simp [Holds, owned]

theorem not_holds (plain : ∀ path part, value.get path = some part → part.isHandle = false) :
    ¬value.Holds share := fun ⟨_, _, mem⟩ =>
  (get_of_owned mem).elim fun path got => nomatch plain path _ got

theorem handleAt_append (bare : value.Bare path) (got : value.get path = some part)
    (found : part.handleAt rest = some share) : value.handleAt (path ++ rest) = some share := by
  induction path generalizing value with
  | nil => cases got; exact found
  | cons _ _ ih =>
    obtain ⟨inner, isPart, got⟩ := Option.bind_eq_some_iff.1 got
    obtain ⟨plain, bare⟩ := bare.cons isPart
    exact handleAt_cons.2 ⟨plain, inner, isPart, ih bare got⟩

theorem handleAt_modify (found : (value.modify (fun _ => new) path).handleAt other = some share) :
    path <+: other ∧ new.Holds share ∨ ¬path <+: other ∧ value.handleAt other = some share := by
  induction path generalizing value other with
  | nil => exact .inl ⟨List.nil_prefix, holds_iff.2 ⟨other, by simpa using found⟩⟩
  | cons key path ih =>
    obtain _ | ⟨first, other⟩ := other
    · refine .inr ⟨by simp, ?_⟩
      obtain (_ | _) | _ := key <;> cases value <;> exact found
    obtain ⟨plain, part, isPart, found⟩ := handleAt_cons.1 found
    replace plain : value.isHandle = false := by
      obtain (_ | _) | _ := key <;> cases value <;> exact plain
    rw [part_modify] at isPart
    split at isPart
    case isFalse differ =>
      exact .inr ⟨by simp [Ne.symm differ], handleAt_cons.2 ⟨plain, part, isPart, found⟩⟩
    subst first
    obtain ⟨old, wasPart, rfl⟩ := Option.map_eq_some_iff.1 isPart
    simpa [handleAt_cons, plain, wasPart] using ih found

end Value

namespace Memory

theorem handleAt_eq_some : m.handleAt a = some share ↔
    a.root.isStack ∧ ∃ value, m.root a.root = some value ∧ value.handleAt a.path = some share := by
  obtain ⟨_ | _ | _, _⟩ := a <;> simp [handleAt, Root.isStack, Option.bind_eq_some_iff]

theorem get_of_handleAt (found : m.handleAt a = some share) :
    ∃ tie copy, m.get a = some (.handle share tie copy) := by
  obtain ⟨-, _, root, found⟩ := handleAt_eq_some.1 found
  simpa [get, root] using Value.get_of_handleAt found

theorem handleAt_congr (same : m'.stacks = m.stacks) : m'.handleAt = m.handleAt := by
  funext ⟨root, _⟩
  cases root <;> simp [handleAt, Memory.root, stack, same]

theorem Exposed.handleAt (exposed : m.Exposed a) (got : m.get a = some value)
    (holds : value.Holds share) : ∃ path, m.handleAt (a.extend path) = some share := by
  obtain ⟨path, found⟩ := Value.holds_iff.1 holds
  obtain ⟨whole, root, got⟩ := Option.bind_eq_some_iff.1 got
  obtain ⟨_, _, _, stack⟩ := exposed.stack
  exact ⟨path, handleAt_eq_some.2 ⟨by simp [stack, Root.isStack], whole, root,
    Value.handleAt_append (exposed.in_root root) got found⟩⟩

theorem handleAt_set (found : (m.set a new).handleAt b = some share) :
    a.Contains b ∧ new.Holds share ∨ ¬a.Contains b ∧ m.handleAt b = some share := by
  obtain ⟨stack, value, root, found⟩ := handleAt_eq_some.1 found
  by_cases same : a.root = b.root
  case neg =>
    exact .inr ⟨(same ·.1), handleAt_eq_some.2 ⟨stack, value, root_modify_other same ▸ root, found⟩⟩
  obtain ⟨_, _, _, is⟩ : ∃ thread index type, a.root = .stack thread index type := by
    rw [same]; revert stack; cases b.root <;> simp [Root.isStack]
  rw [set, ← same, root_modify_self is, same] at root
  obtain ⟨old, before, rfl⟩ := Option.map_eq_some_iff.1 root
  simpa [Address.Contains, same, handleAt_eq_some, stack, before] using Value.handleAt_modify found

theorem handleAt_clear (found : (m.set a new).handleAt b = some share) (plain : ¬new.Holds share) :
    ¬a.Contains b ∧ m.handleAt b = some share := (handleAt_set found).resolve_left (plain ·.2)

theorem handleAt_push (found : (m.push frame).handleAt a = some share) :
    m.handleAt a = some share := by
  obtain ⟨stack, value, root, found⟩ := handleAt_eq_some.1 found
  obtain root | ⟨rfl, -⟩ := of_root_push root
  · exact handleAt_eq_some.2 ⟨stack, value, root, found⟩
  · exact absurd (Value.holds_iff.2 ⟨_, found⟩) not_holds_hole

theorem handleAt_pop (ok : m.pop frame = .ok m') (found : m'.handleAt a = some share) :
    frame.outlivedBy a.root ∧ m.handleAt a = some share := by
  obtain ⟨stack, value, root, found⟩ := handleAt_eq_some.1 found
  refine ⟨Decidable.byContradiction fun gone => by simp [(popped ok).root_gone gone] at root,
    handleAt_eq_some.2 ⟨stack, value, ?_, found⟩⟩
  obtain ⟨_ | _ | _, _⟩ := a <;> cases stack
  exact (Option.ite_none_left_eq_some.1 ((popped ok).root_stack ▸ root)).2

theorem handleAt_spawn {program to callee job kinds child}
    (ok : m.spawn frame program to callee job kinds = .ok (child, m')) :
    m'.shares = m.shares ∧ ∀ {a share}, m'.handleAt a = some share →
      a.root.thread = child.id ∧ (∃ path, m.handleAt ((frame.local job).extend path) = some share) ∨
      ¬(frame.local job).Contains a ∧ m.handleAt a = some share := by
  simp only [spawn, Except.bind_eq_ok] at ok
  obtain ⟨value, present, _, -, ⟨⟩⟩ := ok
  refine ⟨by simp, fun found => ?_⟩
  obtain ⟨stack, _, root, inside⟩ := handleAt_eq_some.1 (handleAt_push found)
  obtain root | ⟨-, rfl⟩ | ⟨is, rfl⟩ :=
    Ownership.of_root_sprout (id := m.stacks.size :: frame.thread)
      (m := (m.write (frame.owner job) .hole).set (frame.local to) _) root
  · refine .inr (handleAt_clear (m := m.overwrite _)
      (handleAt_clear (handleAt_eq_some.2 ⟨stack, _, root, inside⟩) ?_).2 not_holds_hole)
    simp only [Value.ofMarks, Value.holds_node]
    simp +contextual [Value.Holds, Value.owned]
  · exact absurd (Value.holds_iff.2 ⟨_, inside⟩) not_holds_hole
  · exact .inl ⟨by rw [is]; rfl,
      exposed_root.handleAt (present_eq_ok.1 present).1 (Value.holds_iff.2 ⟨_, inside⟩)⟩

theorem handleAt_join {to handle child} (ok : m.join frame to handle child = .ok m')
    (exposed : m.Exposed child.result) :
    m'.shares = m.shares ∧ ∀ {a share}, m'.handleAt a = some share → a.root.thread ≠ child.id ∧
      ((frame.local to).Contains a ∧ (∃ path, m.handleAt (child.result.extend path) = some share) ∨
        m.handleAt a = some share) := by
  simp only [join, Except.bind_eq_ok] at ok
  obtain ⟨value, present, _, -, ok⟩ := ok
  refine ⟨by simp [(popped ok).shares], @fun a _ found => ?_⟩
  obtain ⟨outlived, found⟩ := handleAt_pop ok found
  refine ⟨?_, (handleAt_set found).imp (.imp_right (exposed.handleAt (present_eq_ok.1 present).1))
    fun ⟨_, found⟩ => ?_⟩
  · obtain ⟨_ | _ | _, _⟩ := a <;> try cases found
    simpa [Frame.bottom, Root.thread] using outlived
  · exact (handleAt_clear (m := m.overwrite _)
      (handleAt_clear (m := Memory.overwrite _ _) found not_holds_hole).2 not_holds_hole).2

theorem _root_.Tenure.Ownership.Idles.handleAt (idles : Ownership.Idles frame m m') :
    m'.shares = m.shares ∧ ∀ {a share}, m'.handleAt a = some share → m.handleAt a = some share := by
  cases idles with
  | none | access => exact ⟨rfl, id⟩
  | push => exact ⟨rfl, handleAt_push⟩
  | pop ok => exact ⟨(popped ok).shares, (handleAt_pop ok · |>.2)⟩

end Memory

end Tenure

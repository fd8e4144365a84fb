import Tenure.Proof.Crossing.Keepers

/-! # An operation leaves each handle with its keeper -/

namespace Tenure

open Ownership Memory

/-- The locals that a handle may go to or come from. -/
def Op.carriers : Op → List Var
  | .move var .. | .store _ var | .exchange _ var | .clone var .. | .build var .. | .put _ var
  | .take var _ | .peek var _ => [var]
  | .convert one other _ | .insert one _ other | .remove one other _ | .freeze one other ..
  | .unshare one other _ => [one, other]
  | _ => []

/-- The handle that the operation goes to a share by. -/
def Op.handle : Op → Option Place
  | .clone _ place _ | .put place _ | .take _ place | .peek _ place => place
  | _ => none

/-- A thread that is about to run an operation, and what is known of all threads. -/
structure Grip where
  program : Program
  levels : Levels
  holder : Address → ThreadId
  id : ThreadId

namespace Grip

variable (g : Grip)

/-- All that is not free at the address is with the thread. -/
def Has (a : Address) : Prop :=
  ∀ path, 0 < g.levels.at g.program (a.extend path) → g.holder (a.extend path) = g.id

def MayHold (keepers : Keepers) (value : Value) : Prop :=
  ∀ share, value.Holds share → keepers.Allow (.thread g.id) share

abbrev Stacked := Tenure.Stacked g.program g.levels g.holder
abbrev Confined := Tenure.Confined g.program g.levels g.holder

/-- What the other checks say of the operation's places. -/
structure Ready (keepers : Keepers) (m : Memory) (frame : Frame) (op : Op) : Prop where
  confined : g.Confined keepers m
  graded : Graded g.program g.levels m
  tally : Tally m
  orderly : Orderly m frame op
  carriers : ∀ var ∈ op.carriers, g.Has (frame.local var)
  written {place pointer value} : (place, true) ∈ op.uses →
    m.locate frame place = .ok (some pointer) → m.target pointer = .ok value →
    m.Exposed pointer.address → g.Has pointer.address
  handle {place pointer index tie copy share} : op.handle = some place →
    m.locate frame place = .ok (some pointer) → m.shareAt pointer = .ok (index, tie, copy, share) →
    keepers.Allow (.thread g.id) index

variable {g} {keepers : Keepers} {m m' : Memory} {frame : Frame} {a : Address} {value : Value}
  {pointer : Pointer} {var to source : Var} {op : Op} {answer : Option Nat} {outcome : Outcome}
  {place : Place} {index : Nat} {share : Share} {tie : Tie}

theorem put (stacked : g.Stacked keepers m) (has : g.Has a) (may : g.MayHold keepers value) :
    g.Stacked keepers (m.set a value) := fun _ _ found tied => by
  obtain ⟨inside, holds⟩ | ⟨-, found⟩ := handleAt_set found
  · obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    exact has path tied ▸ may _ holds
  · exact stacked found tied

theorem clear (stacked : g.Stacked keepers m) (plain : ∀ {share}, ¬value.Holds share) :
    g.Stacked keepers (m.set a value) := fun _ _ found => stacked (handleAt_clear found plain).2

theorem access {writes} (stacked : g.Stacked keepers m) :
    g.Stacked keepers (m.access pointer writes) := stacked

theorem review {views} (stacked : g.Stacked keepers m) : g.Stacked keepers { m with views } :=
  stacked

theorem write (stacked : g.Stacked keepers m) (has : g.Has pointer.address)
    (may : g.MayHold keepers value) : g.Stacked keepers (m.write pointer value) :=
  put (m := m.overwrite pointer) stacked has may

theorem reallocate {duty parts change} (stacked : g.Stacked keepers m)
    (has : g.Has (frame.local var)) (got : m.get (frame.local var) = some (.node duty parts))
    (may : g.MayHold keepers (.node duty (change parts))) :
    g.Stacked keepers (m.reallocate frame var change) := by
  rw [Memory.reallocate, modify_eq_set (m := m.overwrite (frame.owner var)) got]
  exact write (pointer := frame.owner var) stacked has may

theorem number {bits} (stacked : g.Stacked keepers m) :
    g.Stacked keepers (m.write pointer (.scalar bits)) :=
  clear (m := m.overwrite pointer) stacked (by simp [Value.Holds, Value.owned])

theorem empty (stacked : g.Stacked keepers m) : g.Stacked keepers (m.write pointer .hole) :=
  clear (m := m.overwrite pointer) stacked not_holds_hole

theorem grant {region kind} (stacked : g.Stacked keepers m) :
    g.Stacked keepers (m.grant a region kind) :=
  clear (m := { m with views := _, clock := _ }) stacked (by simp [Value.Holds, Value.owned])

theorem reshare {shares} (stacked : g.Stacked keepers m) : g.Stacked keepers { m with shares } :=
  stacked.congr rfl

theorem read (confined : g.Confined keepers m) (graded : Graded g.program g.levels m)
    (has : g.Has a) (exposed : m.Exposed a) (got : m.get a = some value) :
    g.MayHold keepers value := fun _ holds =>
  (exposed.handleAt got holds).elim fun path found => confined.allows graded found (has path)

theorem mayHold_node {duty parts} :
    g.MayHold keepers (.node duty parts) ↔ ∀ part ∈ parts, g.MayHold keepers part := by
  simp only [MayHold, Value.holds_node]
  grind

theorem mayHold_handle :
    g.MayHold keepers (.handle index tie value) ↔ keepers.Allow (.thread g.id) index := by
  simp [MayHold, Value.holds_handle]

/-- A new share is the thread's, unless it is free. -/
theorem allot {copy} (confined : g.Confined keepers m) (has : g.Has (frame.local to))
    (fresh : keepers m.shares.size = if g.levels.ofShare share = 0 then .anyone else .thread g.id)
    (content : share.payload = .hole ∨ share.isVault = false ∧ g.MayHold keepers share.payload) :
    g.Confined keepers (m.allot frame to share tie copy) := by
  refine ⟨put (reshare confined.stacked) has (mayHold_handle.2 (by grind [Keepers.Allow])), ?_⟩
  rw [allot_shares]
  refine ⟨fun found => ?_, fun found tied holds => ?_⟩ <;>
    rw [Array.getElem?_push] at found <;> split at found
  case refine_1.isFalse => exact confined.housed.free found
  case refine_2.isFalse => exact confined.housed.kept found tied holds
  all_goals cases found; subst_vars
  · grind
  obtain hole | ⟨frozen, may⟩ := content
  · exact absurd (hole ▸ holds) not_holds_hole
  have := Levels.content_le (levels := g.levels) (share := share) (by simp [frozen])
  rw [if_neg (by grind)] at fresh
  simpa [Keepers.within, fresh] using may _ holds

namespace Ready

variable (ready : g.Ready keepers m frame op)
include ready

theorem carried (got : m.get (frame.local var) = some value)
    (mem : var ∈ op.carriers := by simp [Op.carriers]) : g.MayHold keepers value :=
  read ready.confined ready.graded (ready.carriers var mem) exposed_root got

theorem exchange (mem : var ∈ op.carriers) (exposed : m.Exposed pointer.address)
    (has : ∀ {value}, m.target pointer = .ok value → g.Has pointer.address)
    (ok : m.exchange frame pointer var = .ok m') : g.Stacked keepers m' := by
  simp only [Memory.exchange, Except.bind_eq_ok, find_eq_ok] at ok
  obtain ⟨old, target, new, got, _, -, ⟨⟩⟩ := ok
  exact write (write (pointer := frame.owner var) ready.confined.stacked (ready.carriers var mem)
    (read ready.confined ready.graded (has target) exposed (target_eq_ok.1 target).2.2))
    (has target) (ready.carried got mem)

theorem move (mem : var ∈ op.carriers) (exposed : m.Exposed pointer.address)
    (has : ∀ {value}, m.target pointer = .ok value → g.Has pointer.address)
    (ok : m.move frame var pointer = .ok m') : g.Stacked keepers m' := by
  simp only [Memory.move, Except.bind_eq_ok] at ok
  obtain ⟨_, -, _, -, ok⟩ := ok
  exact ready.exchange mem exposed has ok

/-- The other operations only move handles from one place of the thread's to another. -/
theorem plain (plain : op.isOnShares = false) (ok : op.execute m frame answer = .ok outcome) :
    g.Stacked keepers outcome.memory := by
  have ⟨⟨stacked, _⟩, graded, _, orderly, carriers, written, _⟩ := ready
  cases op <;> try contradiction
  case literal =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, -, ⟨⟩⟩ := ok
    refine clear stacked (Value.not_holds fun path part got => ?_)
    have := orderly path part got
    cases part <;> first | rfl | cases this
  case copy =>
    obtain ⟨-, rfl⟩ | ⟨pointer, -, ok⟩ := at_cases ok
    · exact stacked
    simp only [Except.bind_eq_ok, require_eq_ok] at ok
    obtain ⟨_, -, _, -, _, -, _, -, _, copyable, ⟨⟩⟩ := ok
    refine clear (m := m.access pointer false) stacked (Value.not_holds fun path part got => ?_)
    have := Value.within_iff.1 (Bool.and_eq_true_iff.1 copyable).1 path part got
    cases part <;> first | rfl | cases this
  case move =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · exact stacked
    obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
    have exposed := (orderly _ located).exposed
    exact ready.move (.head _) exposed (written (.tail _ (.head _)) located · exposed) moved
  case convert =>
    obtain ⟨_, -, ok⟩ := Except.bind_eq_ok.1 ok
    split at ok
    · obtain ⟨_, moved, rfl⟩ := Except.fmap_eq_ok.1 ok
      exact ready.move (.head _) exposed_root (fun _ => carriers _ (.tail _ (.head _))) moved
    · cases ok; exact stacked
  case store =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · exact stacked
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, target, _, -, _, exchanged, ⟨⟩⟩ := ok
    have exposed := (orderly _ located).exposed
    exact empty (ready.exchange (.head _) exposed
      (fun _ => written (.tail _ (.head _)) located target exposed) exchanged)
  case exchange =>
    obtain ⟨-, rfl⟩ | ⟨_, located, ok⟩ := at_cases ok
    · exact stacked
    simp only [Except.bind_eq_ok, Except.fmap_eq_ok] at ok
    obtain ⟨_, -, _, -, _, exchanged, rfl⟩ := ok
    have exposed := (orderly _ located).exposed
    exact ready.exchange (.head _) exposed (written (.tail _ (.head _)) located · exposed) exchanged
  case swap =>
    obtain ⟨-, rfl⟩ | ⟨left, first, ok⟩ := at_cases ok
    · exact stacked
    obtain ⟨-, rfl⟩ | ⟨right, second, ok⟩ := at_cases ok
    · exact stacked
    split at ok
    · cases ok; exact stacked
    simp only [Except.bind_eq_ok] at ok
    obtain ⟨_, one, _, other, _, -, _, -, ⟨⟩⟩ := ok
    have hasLeft := written (by simp [Op.uses, Use.of]) first one (orderly.1 _ first)
    have hasRight := written (by simp [Op.uses, Use.of]) second other (orderly.2 _ second)
    exact write (write stacked hasLeft
      (read ready.confined graded hasRight (orderly.2 _ second) (target_eq_ok.1 other).2.2))
      hasRight (read ready.confined graded hasLeft (orderly.1 _ first) (target_eq_ok.1 one).2.2)
  case insert =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    · cases ok; exact stacked
    obtain ⟨value, present, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨_, got⟩ := elements_eq_ok elements
    refine reallocate (empty stacked) (carriers _ (.head _))
      ((get_write_local (Ne.symm orderly)).trans got) (mayHold_node.2 fun part mem => ?_)
    have new := ready.carried (present_eq_ok.1 present).1
    have old := mayHold_node.1 (ready.carried got) part
    simp only [Array.insertIdxIfInBounds] at mem
    split at mem
    · exact (Array.mem_insertIdx.1 mem).elim (· ▸ new) old
    · exact old mem
  case remove =>
    simp only [Op.execute, Except.bind_eq_ok] at ok
    obtain ⟨index, -, parts, elements, ok⟩ := ok
    split at ok
    case h_2 => cases ok; exact stacked
    obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨_, got⟩ := elements_eq_ok elements
    have old := mayHold_node.1 (ready.carried got)
    refine put (reallocate stacked (carriers _ (.tail _ (.head _))) got
      (mayHold_node.2 fun part mem => old part ?_)) (carriers _ (.head _))
      (old _ (Array.mem_of_getElem? ‹_›))
    rw [← Array.mem_toList_iff, Array.toList_eraseIdxIfInBounds] at mem
    exact Array.mem_toList_iff.1 (List.mem_of_mem_eraseIdx mem)
  case define =>
    simp only [Op.execute] at ok
    split at ok
    case h_2 => cases ok; exact stacked
    obtain ⟨_, -, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    exact (empty stacked).congr rfl
  -- The rest write only holes, numbers and views.
  all_goals
    refine Except.Avoids.of_ok (bad := fun _ => False)
      (post := fun outcome : Outcome => g.Stacked keepers outcome.memory) ?_ ok
    simp only [Op.execute, Memory.at, putNumber]
    repeat' first
      | simp only [Except.avoids_bind, Except.avoids_map, Except.avoids_ok, Except.pure_eq_ok,
          Except.throw_eq_error, Except.avoids_error, not_false_eq_true, Outcome.memory]
      | split
      | with_reducible refine readAll_avoids fun _ => ?_
      | with_reducible refine Except.avoids_any fun _ => ?_
      | with_reducible first | apply grant | apply empty | apply number | apply access
      | with_reducible first | exact stacked | exact review stacked

end Ready

end Grip

end Tenure

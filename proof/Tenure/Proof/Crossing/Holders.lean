import Tenure.Proof.Crossing.Keepers
import Tenure.Proof.Threads.Soundness

/-!
# Which thread each place is with

A place that is not free is with the thread whose stack it is in, or else with the last thread that
it has been lent to. No other thread uses it.
-/

namespace Tenure

structure Held (program : Program) (levels : Levels) (ids : List ThreadId)
    (charters : ThreadId → Charter) (holder : Address → ThreadId) : Prop where
  last {a} : 0 < levels.at program a →
    holder a = a.root.thread ∨ holder a ∈ ids ∧ (charters (holder a)).lent a
  borrowed {id a} : id ∈ ids → 0 < levels.at program a → (charters id).Sees a → (charters id).lent a
  lent {id a} : id ∈ ids → 0 < levels.at program a → (charters id).lent a →
    id <:+ holder a ∧ a.root.thread <:+ id.tail ∧
      (a.root.thread = id.tail ∨ id.tail ∈ ids ∧ (charters id.tail).lent a)
  uniform : Uniform program levels holder

def System.ids (system : System) : List ThreadId := system.threads.map (·.id)

variable {program : Program} {levels : Levels} {ids : List ThreadId} {system : System}
  {charters next : ThreadId → Charter} {holder : Address → ThreadId} {id child : ThreadId}
  {a job : Address} {m m' : Memory} {keepers : Keepers}

private theorem antisymm {one other : ThreadId} (first : one <:+ other) (second : other <:+ one) :
    one = other := first.eq_of_length_le second.length_le

namespace Held

theorem above (held : Held program levels ids charters holder) (tied : 0 < levels.at program a) :
    a.root.thread <:+ holder a := by
  obtain own | ⟨mem, lent⟩ := held.last tied
  · exact own ▸ List.suffix_rfl
  · exact (held.lent mem tied lent).2.1.trans (List.tail_suffix _)

theorem of_controls (held : Held program levels system.ids charters holder) (mem : id ∈ system.ids)
    (controls : system.Controls charters id a) (tied : 0 < levels.at program a) :
    holder a = id := by
  have ⟨below, near⟩ : id <:+ holder a ∧ a.root.thread <:+ id := by
    obtain rfl | sees := controls.near
    · exact ⟨held.above tied, List.suffix_rfl⟩
    · have lent := held.lent mem tied (held.borrowed mem tied sees)
      exact ⟨lent.1, lent.2.1.trans (List.tail_suffix _)⟩
  refine antisymm ?_ below
  obtain own | ⟨mem, lent⟩ := held.last tied
  · exact own ▸ near
  · obtain ⟨_, mem, same⟩ := List.mem_map.1 mem
    exact same ▸ controls.first mem (same ▸ lent)

/-- A thread with no descendants has all of its own stack. -/
theorem of_childless (held : Held program levels ids charters holder)
    (childless : ∀ id ∈ ids, child <:+ id → id = child) (own : a.root.thread = child)
    (tied : 0 < levels.at program a) : holder a = child :=
  (held.last tied).elim (·.trans own) fun ⟨mem, _⟩ => childless _ mem (own ▸ held.above tied)

end Held

open Classical in
noncomputable def lend (holder : Address → ThreadId) (charter : Charter) (child : ThreadId)
    (a : Address) : ThreadId :=
  if charter.lent a then child else holder a

theorem Held.spawn {viewed : Viewed} {actor new : Thread}
    (held : Held viewed.program viewed.claims.levels system.ids charters holder)
    (valid : viewed.claims.levels.check viewed.program) (mem : actor ∈ system.threads)
    (grown : system.Extends viewed charters next actor new job)
    (chartered : new.Chartered (next new.id))
    (outermost : ∀ {a path t tie content}, viewed.program.typeAt a = some t →
      viewed.program.shape t = .handle tie content → system.memory.Behind job (a.extend path) →
      system.memory.Behind job a) :
    Held viewed.program viewed.claims.levels (system.ids ++ [new.id]) next
      (lend holder (next new.id) new.id) := by
  have lends := grown.lends valid
  have live : actor.id ∈ system.ids := List.mem_map_of_mem mem
  have same {id} (mem : id ∈ system.ids) : next id = charters id :=
    (List.mem_map.1 mem).elim fun _ found => found.2 ▸ grown.same found.1
  have behind {a} (tied : 0 < viewed.claims.levels.at viewed.program a) :
      (next new.id).lent a ↔ system.memory.Behind job a :=
    ⟨fun lent => lends.behind tied (chartered.sees lent), lends.lent tied⟩
  refine ⟨fun {a} tied => ?_, fun mem tied sees => ?_, fun {id a} mem tied lent => ?_,
    fun a path _ _ _ type shape tied => ?_⟩
  · unfold lend
    split
    · exact .inr ⟨by simp, ‹_›⟩
    · exact (held.last tied).imp_right fun ⟨mem, lent⟩ => ⟨by simp [mem], same mem ▸ lent⟩
  · obtain old | new := List.mem_append.1 mem
    · exact same old ▸ held.borrowed old tied (same old ▸ sees)
    · obtain rfl := List.mem_singleton.1 new
      exact lends.lent tied (lends.behind tied sees)
  · obtain old | young := List.mem_append.1 mem
    · obtain ⟨below, near, from_⟩ := held.lent old tied (same old ▸ lent)
      refine ⟨?_, near, from_.imp_right fun ⟨mem, lent⟩ => ⟨by simp [mem], same mem ▸ lent⟩⟩
      unfold lend
      split
      · rw [held.of_controls live (grown.controls ‹_›) tied] at below
        exact grown.id ▸ below.trans (List.suffix_cons ..)
      · exact below
    obtain rfl := List.mem_singleton.1 young
    have controls := grown.controls lent
    rw [show new.id.tail = actor.id by rw [grown.id]; rfl, lend, if_pos lent]
    exact ⟨List.suffix_rfl, held.of_controls live controls tied ▸ held.above tied,
      controls.near.imp_right fun sees =>
      ⟨by simp [live], same live ▸ held.borrowed live tied sees⟩⟩
  · have inward : system.memory.Behind job a → system.memory.Behind job (a.extend path) :=
      fun ⟨cell, view, carries, stored, listed, exclusive, covers⟩ =>
      ⟨cell, view, carries, stored, listed, exclusive, Region.covers_part covers path⟩
    have outer := behind (Nat.lt_of_lt_of_le tied (Levels.at_extend valid ..))
    have both := (behind tied).trans (.trans ⟨outermost type shape, inward⟩ outer.symm)
    rw [lend, lend, propext both, held.uniform type shape tied]

/-- The new thread keeps the shares that have crossed. -/
theorem Confined.spawn {frame : Frame} {to callee var kinds} {new : Thread} {charter}
    (confined : Confined program levels holder keepers m) (valid : levels.check program)
    (graded : Graded program levels m) (shaped : Shaped program m)
    (whole : m.Whole (m.Carries (frame.local var)))
    (lends : Lends program levels m (frame.local var) charter)
    (sees : ∀ {a}, charter.lent a → charter.Sees a)
    (own : ∀ {a : Address}, a.root.thread = new.id → 0 < levels.at program a → holder a = new.id)
    (ok : m.spawn frame program to callee var kinds = .ok (new, m')) :
    ∃ next, Confined program levels (lend holder charter new.id) next m' := by
  obtain ⟨shares, origin⟩ := Memory.handleAt_spawn ok
  obtain ⟨next, housed, -, moved⟩ := confined.cross (taker := .thread new.id) graded whole
    (fun _ carries => Nat.le_trans (Levels.at_carried valid shaped carries) lends.light) nofun
  refine ⟨next, fun a _ found tied => ?_, shares ▸ housed⟩
  obtain ⟨inside, path, found⟩ | ⟨outside, found⟩ := origin found
  · simpa [lend, own inside tied] using (moved found).1 (.own path)
  unfold lend
  split
  · exact (moved found).1 (Memory.carries_iff.2 (.inr (lends.behind tied (sees ‹_›))))
  next stays =>
  have same := (moved found).2 fun carries =>
    stays (lends.lent tied ((Memory.carries_iff.1 carries).resolve_left outside))
  simpa only [Keepers.Allow, same] using confined.stacked found tied

def giveBack (holder : Address → ThreadId) (child : ThreadId) (a : Address) : ThreadId :=
  if holder a = child ∧ a.root.thread ≠ child then child.tail else holder a

theorem Held.join (held : Held program levels ids charters holder) (spawned : child ≠ [])
    (childless : ∀ id ∈ ids, child <:+ id → id = child) :
    Held program levels (ids.filter (· ≠ child)) charters (giveBack holder child) := by
  have elder : child.tail ≠ child := by cases child <;> simp_all
  refine ⟨fun {a} tied => ?_, fun mem => held.borrowed (List.mem_filter.1 mem).1,
    fun {id a} mem tied lent => ?_, fun _ _ _ _ _ type shape tied => ?_⟩
  · have := held.last tied
    have := @Held.lent _ _ _ _ _ held child a
    simp only [giveBack, List.mem_filter]
    grind
  · obtain ⟨mem, other⟩ := List.mem_filter.1 mem
    replace other : id ≠ child := of_decide_eq_true other
    obtain ⟨below, near, from_⟩ := held.lent mem tied lent
    refine ⟨?_, near, from_.imp_right (.imp_left fun parent => List.mem_filter.2 ⟨parent,
      decide_eq_true fun same => other (childless _ mem (same ▸ List.tail_suffix _))⟩)⟩
    unfold giveBack
    split
    case isFalse => exact below
    next back =>
    rw [back.1] at below
    obtain _ | _ := child
    · contradiction
    exact (List.suffix_cons_iff.1 below).resolve_left other
  · simp only [giveBack, held.uniform type shape tied, Address.extend_root]

/-- The spawner keeps all that the thread kept. -/
theorem Confined.join {frame : Frame} {to handle} {thread : Thread}
    (confined : Confined program levels holder keepers m) (graded : Graded program levels m)
    (exposed : m.Exposed thread.result)
    (result : ∀ path, 0 < levels.at program (thread.result.extend path) →
      holder (thread.result.extend path) = thread.id)
    (target : ∀ path, 0 < levels.at program ((frame.local to).extend path) →
      holder ((frame.local to).extend path) = thread.id.tail)
    (ok : m.join frame to handle thread = .ok m') :
    Confined program levels (giveBack holder thread.id)
      (keepers.pass (.thread thread.id) (.thread thread.id.tail)) m' := by
  obtain ⟨shares, origin⟩ := Memory.handleAt_join ok exposed
  refine ⟨fun a _ found tied => ?_, shares ▸ confined.housed.pass (by simp) fun _ => nofun⟩
  obtain ⟨outside, ⟨inside, path, came⟩ | found⟩ := origin found
  · obtain ⟨rest, rfl⟩ := Address.contains_iff.1 inside
    simpa [giveBack, target rest tied] using (confined.allows graded came (result path)).pass
      (giver := .thread thread.id) (taker := .thread thread.id.tail) nofun
  · simpa [giveBack, outside, apply_ite Keeper.thread] using (confined.stacked found tied).pass
      (giver := .thread thread.id) (taker := .thread thread.id.tail) nofun

end Tenure

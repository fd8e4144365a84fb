import Tenure.Proof.Threads.Accesses
import Tenure.Proof.Views.Operations.Borrow

/-!
# No races

Of two threads, one does not descend from the other. What the other uses outside its own stack is
watched by a mark, which a use by the first would end.
-/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap : Heap}
  {thread other : Thread} {address : Address} {writes writes' : Bool}

/-- What the view check has made sure of about a thread's next use of an address. -/
private structure Checked (system : System) (charters : ThreadId → Charter) (thread : Thread)
    (address : Address) (writes : Bool) (heap : Heap) (way : Way) : Prop where
  ordered : Ordered heap
  guarded {other : Thread} : other ∈ system.threads → other.Protected (charters other.id) heap
  own : way.thread = thread.id
  reach : ∃ birth writable, (writes → writable = true) ∧ Reach heap way address birth writable
  quiet : Quiet heap (· = way) writes
  sees : (thread.scope (charters thread.id)).Sees thread.id address
  written : writes → address.root.thread = thread.id ∨ (charters thread.id).writes address

private theorem checked (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (threaded : viewed.claims.threaded)
    (mem : thread ∈ system.threads) (uses : thread.Uses system.memory address writes) :
    ∃ small way, Checked system charters thread address writes small way := by
  obtain ⟨_, code, callers, place, pointer, running, use, located, covers, allowed⟩ := uses
  obtain ⟨w, rfl, runs, state, holds, accepted⟩ := tracked.runs mem running
  have sound := runs.called.sound
  obtain ⟨⟨after, names⟩, accessed, tame⟩ :=
    (Option.any_eq_true ..).1 ((Scene.accepts_tame accepted).2 (runs.claims ▸ threaded) _ use)
  obtain ⟨small, drops, holds, finding⟩ := holds.reached sound (runs.shaped shaped).1 accessed
  obtain ⟨way, reached⟩ := finding.of_ok located pointer rfl
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  obtain ⟨writable, allows, reach⟩ := reached.found.located.reach admits
  refine ⟨small, way ++ keys path, reached.ordered,
    fun mem => (runs.bystanders tracked shaped drops.acts holds tame mem).1,
    Way.thread_keys.trans (reached.own.2.trans runs.own), ⟨_, _, allows ∘ allowed, reach⟩,
    (reached.found.quiet reached.quiet).imp (fun _ same => ⟨path, same⟩)
      (by cases writes <;> simp [Access.writes]), ?sees, ?writes⟩
  case sees =>
    rw [← runs.scope, ← runs.own]
    have own : w.Owns { root := (way ++ keys path).root } := by simpa using reached.own
    have guarded : w.Guarded small (way ++ keys path) := reached.found.guarded.extend (by simp)
    generalize way ++ keys path = whole, pointer.address.extend path = address,
      pointer.birth = birth at reach own guarded
    cases reach with
    | own => exact World.Owns.sees own
    | @via _ _ _ _ view _ _ live admits =>
      exact (guarded view (by simp)).1.sees reached.ordered live (by simpa)
  case writes =>
    rintro rfl
    have stack := (allows (allowed rfl) ▸ reach).isStack reached.ordered
    obtain ⟨home, start, listed, matched, isAt⟩ :=
      (reached.found.home reached.ordered admits stack).home
    refine (runs.writes ?_).imp_left (·.2.trans runs.own)
    exact (World.permits_home (reached.permits home listed) matched).symm.imp
      (⟨_, _, isAt, ·.extend path⟩) (isAt.not_old sound)

private theorem Checked.stack {way}
    (checked : Checked system charters thread address true heap way) : address.root.isStack :=
  let ⟨_, _, allows, reach⟩ := checked.reach
  (allows rfl ▸ reach).isStack checked.ordered

private theorem Checked.descends {way heap' way'}
    (first : Checked system charters thread address writes heap way)
    (second : Checked system charters other address writes' heap' way')
    (mem : other ∈ system.threads) (stack : address.root.isStack) (conflict : writes || writes') :
    other.id <:+ thread.id := by
  refine Classical.byContradiction fun apart => ?_
  obtain ⟨birth, writable, allows, reach⟩ := first.reach
  have foreign : address.root.thread ≠ other.id :=
    fun same => apart (same ▸ first.own ▸ reach.thread first.ordered.downhill)
  have guarded := first.guarded mem
  cases writes
  · exact apart (first.own ▸ guarded.excludes
      (guarded.writes ((second.written conflict).resolve_left foreign)) reach first.quiet)
  obtain ⟨-, -, pin, listed, sees⟩ := guarded.borrowed second.sees stack foreign
  obtain ⟨watch, _, live, -⟩ := guarded.held listed
  refine first.quiet (path := []) live rfl (.inr ⟨_, _, _, reach, ?_⟩) rfl
  rw [watch]
  exact ⟨by rwa [first.own, (guarded.child listed).2.2], by grind, birth, true, sees birth,
    Nat.le_refl _, by grind⟩

/-- A thread controls all that it uses, but for globals. -/
theorem System.Tracked.controls (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (threaded : viewed.claims.threaded)
    (mem : thread ∈ system.threads) (uses : thread.Uses system.memory address writes)
    (own : ∀ index, address.root ≠ .global index) :
    address.root.isStack ∧ system.Controls charters thread.id address := by
  obtain ⟨_, _, checked⟩ := checked tracked shaped threaded mem uses
  have stack := (checked.sees.resolve_left (not_exists.2 own)).1
  obtain ⟨_, _, -, reach⟩ := checked.reach
  exact ⟨stack, (tracked.guarded mem).near checked.sees stack, fun member lent =>
    checked.own ▸ (checked.guarded member).excludes lent reach checked.quiet⟩

theorem System.Tracked.threaded (tracked : system.Tracked viewed charters heap)
    (left : thread ∈ system.threads) (right : other ∈ system.threads)
    (different : thread.id ≠ other.id) : viewed.claims.threaded := by
  by_cases first : thread.id = []
  · exact (tracked.spawned right (first ▸ different.symm)).1
  · exact (tracked.spawned left first).1

theorem System.Tracked.race_free (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) : ¬system.Races := by
  rintro ⟨writer, left, other, right, different, address, writes, written, used⟩
  have threaded := tracked.threaded left right different
  obtain ⟨_, _, written⟩ := checked tracked shaped threaded left written
  obtain ⟨_, _, used⟩ := checked tracked shaped threaded right used
  exact different ((used.descends written left written.stack (by simp)).eq_of_length_le
    (written.descends used right written.stack rfl).length_le)

end Tenure

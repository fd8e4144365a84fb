import Tenure.Proof.Threads.Invariant
import Tenure.Proof.Views.Operations.Knows

/-! # One thread's steps keep the invariants of the others -/

namespace Tenure

variable {scope : Scope} {id actor : ThreadId} {heap heap' : Heap} {m m' : Memory} {w : World}
  {state : Loans} {thread : Thread} {charter : Charter} {address cell : Address} {view : View}
  {viewed : Viewed} {changed others writes : Address → Prop} {system : System}
  {charters : ThreadId → Charter}

theorem Reach.of_own_prefix {way birth writable} (reach : Reach heap way cell birth writable)
    (shorter : way <+: address.way) : ∃ more, address = cell.extend more ∧ way = cell.way := by
  cases reach with
  | own =>
    obtain ⟨root, path⟩ := List.cons_prefix_cons.1 shorter
    exact (Address.contains_iff.1 ⟨Hop.root.inj root, keys_prefix.1 path⟩).imp fun _ equal =>
      ⟨equal, rfl⟩
  | @via _ _ _ _ view => simpa using shorter.subset (a := .through view) (by simp)

/-- Nothing has happened that a thread could notice, but in the `changed` cells. The parameters that
no `others` address could pull away are still there. -/
structure Unnoticed (scope : Scope) (id : ThreadId) (changed others : Address → Prop) (heap : Heap)
    (m : Memory) (heap' : Heap) (m' : Memory) : Prop where
  clock : m.clock ≤ m'.clock
  shrunk {cell : Address} {view : View} : heap' cell = some view → view.birth < m.clock →
    (∃ cell, heap cell = some view) ∧ ∀ path way, Loan heap' view path way → Loan heap view path way
  same {cell : Address} :
    cell.root.isStack → scope.Sees id cell → ¬changed cell → m'.viewAt cell = m.viewAt cell
  stays {cell : Address} {view : View} : heap cell = some view → scope.Sees id cell →
    scope.Safe id heap view → ¬changed cell → heap' cell = some view
  leases {lease} :
    lease ∈ m.leases → (∀ address, lease.pointer.covers address → scope.Sees id address) →
      (∀ address, others address → lease.endsBy address = false) → lease ∈ m'.leases

theorem World.Holds.unnoticed (sound : w.Sound) (holds : w.Holds state heap m)
    (tame : w.scene.isTame state) (tracks : Tracks heap' m')
    (unnoticed : Unnoticed w.scope w.frame.thread changed others heap m heap' m')
    (own : ∀ cell, changed cell → ¬w.IsOld cell.root)
    (clear : ∀ ⦃lease address⦄, w.Kept lease → others address → lease.endsBy address = false) :
    w.Knows state heap' m' changed := by
  have evolved := holds.evolved
  have stays {cell view} (sees : w.Sees cell) (unchanged : ¬changed cell)
      (live : heap cell = some view) (safe : w.Safe heap view) :=
    have stays := unnoticed.stays live sees safe unchanged
    And.intro stays (unnoticed.shrunk stays (holds.tracks.live live).2.2).2
  refine ⟨tracks, ⟨fun old sees safe unwritten => ?_, fun stack sees old unwritten =>
    ?_, fun live born => ?_, Nat.le_trans evolved.clock unnoticed.clock, fun kept =>
    unnoticed.leases (evolved.leases kept) (fun _ => kept.sees sound) fun _ => (clear kept ·)⟩,
    fun {_ _ cell _ _} unchanged isAt visible stored mem has => ?held, holds.replaced,
    fun {_ _ cell _ _} unchanged isAt within stored mem has unassigned => ?unassigned⟩
  · have live := evolved.stays old sees safe unwritten
    exact unnoticed.stays live sees (safe.anti (evolved.shrunk live (sound.old old).2.1).2)
      (own _ · (sound.old old).1)
  · exact (unnoticed.same stack sees (own _ · old)).trans (evolved.same stack sees old unwritten)
  · obtain ⟨⟨_, live⟩, fewer⟩ := unnoticed.shrunk live (Nat.lt_of_lt_of_le born evolved.clock)
    exact (evolved.shrunk live born).imp_right fun fewest _ _ loan => fewest _ _ (fewer _ _ loan)
  case held =>
    cases stack : cell.root.isStack
    · exact .of_unlent (tracks.unlent stack stored)
    have sees := isAt.sees sound visible stack
    exact holds.carry sound tame isAt visible (unnoticed.same stack sees unchanged ▸ stored) mem has
      (stays sees unchanged)
  case unassigned =>
    cases stack : cell.root.isStack
    · exact .inr (tracks.unlent stack stored)
    have sees := isAt.sees sound within.visible stack
    exact (holds.unassigned isAt within (unnoticed.same stack sees unchanged ▸ stored) mem has
      unassigned).carry sound evolved (stays sees unchanged)

theorem Lease.covers_of_endsBy {lease : Lease} (ends : lease.endsBy address) :
    ∃ more, lease.pointer.covers (address.extend more) :=
  (Region.displacedBy_iff.1 (Bool.and_eq_true_iff.1 ends).1).1.elim fun _ covers => ⟨_, covers⟩

/-- No write to what a thread does not see can pull its parameters away. -/
theorem Lease.spared_of_unseen {lease : Lease} {sees : Address → Prop}
    (seen : ∀ address, lease.pointer.covers address → sees address)
    (unseen : ∀ more, ¬sees (address.extend more)) : lease.endsBy address = false :=
  Bool.eq_false_iff.2 fun ends =>
    (Lease.covers_of_endsBy ends).elim fun _ covers => unseen _ (seen _ covers)

namespace Thread

theorem Active.unnoticed (active : thread.Active charter viewed others heap m)
    (chartered : thread.Chartered charter) (before : Tracks heap m) (tracks : Tracks heap' m')
    (unnoticed :
      Unnoticed (thread.scope charter) thread.id (fun _ => False) others heap m heap' m') :
    thread.Active charter viewed others heap' m' := by
  unfold Active at active ⊢
  split at active
  · intro spawned path view stored
    have ⟨stack, own⟩ := chartered.result spawned
    have sees : (thread.scope charter).Sees thread.id (thread.result.extend path) :=
      .inr ⟨stack, .inl own⟩
    obtain ⟨live, plain, promised⟩ :=
      active spawned
        (unnoticed.same (cell := thread.result.extend path) stack sees not_false ▸ stored)
    have stays := unnoticed.stays live sees (fun inner way loan =>
      let ⟨mark, mem, _, _, _, mode, minds⟩ := promised inner way loan
      .inr ⟨way, _, List.prefix_rfl, fun same => same, mark, mem, mode, inner, minds⟩) not_false
    exact ⟨stays, plain, fun _ _ loan =>
      promised _ _ ((unnoticed.shrunk stays (before.live live).2.2).2 _ _ loan)⟩
  · obtain ⟨w, rfl, own, scope, called, ⟨state, holds, accepted⟩, clear⟩ := active
    exact ⟨w, rfl, own, scope, called, ⟨state,
      (holds.unnoticed called.sound (Scene.accepts_tame accepted).1 tracks
        (own ▸ scope ▸ unnoticed) nofun clear).holds nofun, accepted⟩, clear⟩

theorem Active.widen {others' : Address → Prop}
    (active : thread.Active charter viewed others heap m)
    (among : ∀ address, others' address →
      others address ∨ ∀ more, ¬(thread.scope charter).Sees thread.id (address.extend more)) :
    thread.Active charter viewed others' heap m := by
  unfold Active at active ⊢
  split at active
  · exact active
  obtain ⟨w, frame, own, scope, called, ready, clear⟩ := active
  exact ⟨w, frame, own, scope, called, ready, fun _ _ kept other =>
    (among _ other).elim (clear kept) fun unseen => Lease.spared_of_unseen (sees := w.Sees)
      (fun _ => kept.sees called.sound) (by rwa [World.Sees, scope, frame, own])⟩

/-- Each mark in a thread's stack is live, and the thread is running. -/
theorem Active.mark (active : thread.Active charter viewed others heap m)
    (shaped : system.Shaped viewed.program) (mem : thread ∈ system.threads)
    (memory : system.memory = m) (stack : cell.root.isStack) (own : cell.root.thread = thread.id)
    (stored : m.viewAt cell = some view) (marks : view.kind.marks) : thread.running.isSome ∧
      heap cell = some view ∧ (thread.scope charter).Safe thread.id heap view := by
  subst memory
  have formed := shaped.threads mem
  unfold Active at active
  split at active <;> rename_i running
  · obtain ⟨⟨_, _, _⟩ | _ | _, path⟩ := cell <;> cases stack
    cases own
    obtain ⟨spawned, result⟩ := shaped.finished mem running (Memory.viewAt_eq_some.1 stored)
    cases marks.symm.trans (active spawned (path := path) (by rw [result]; exact stored)).2.1
  · obtain ⟨w, rfl, same, scope, called, ⟨state, holds, accepted⟩, -⟩ := active
    simp only [Thread.state, running] at formed
    rw [← show w.scene.program = viewed.program from congrArg (·.program) called.scene] at formed
    exact ⟨by simp [running], same ▸ scope ▸ holds.mark called.sound formed.1.typed formed.2
      (Scene.accepts_tame accepted).1 ⟨stack, own.trans same.symm⟩ stored marks⟩

/-- What a thread sees outside its stack is in a spawner's, where no other thread may write. -/
theorem Chartered.borrowed (chartered : thread.Chartered charter)
    (sees : (thread.scope charter).Sees thread.id address) (stack : address.root.isStack)
    (foreign : address.root.thread ≠ thread.id) :
    ¬thread.id <:+ address.root.thread ∧ address.root.thread <:+ thread.id.tail ∧
      ∃ pin ∈ thread.marks, ∀ birth, (charter.watch pin).sees [] address birth true := by
  obtain ⟨_, global⟩ | ⟨-, own | ⟨start, _, shorter, -, mark, mem, -, _, _, outer, _, _, reach,
    apart, -, _, _, sees, -⟩⟩ := sees
  · simp [global, Root.isStack] at stack
  · exact absurd own foreign
  obtain ⟨more, rfl, rfl⟩ := reach.of_own_prefix shorter
  obtain ⟨near, pin, listed, sees⟩ := chartered.reads mem sees
  exact ⟨(chartered.child mem).2.2 ▸ apart, near, pin, listed, sees more⟩

theorem Chartered.near (chartered : thread.Chartered charter)
    (sees : (thread.scope charter).Sees thread.id address) (stack : address.root.isStack) :
    address.root.thread = thread.id ∨ charter.Sees address :=
  Classical.or_iff_not_imp_left.2 fun foreign =>
    have ⟨_, _, _, _, sees⟩ := chartered.borrowed sees stack foreign
    ⟨_, _, 0, _, sees 0⟩

theorem Protected.watches {mark path way} (guarded : thread.Protected charter heap)
    (mem : mark ∈ thread.marks) (minds : charter.Minds mark path way) : heap.Watches mark way :=
  let ⟨views, address, birth, writable, reach, has⟩ := minds
  ⟨path, views, address, birth, writable, reach.rewatch, (guarded.held mem).1.symm ▸ has⟩

/-- No way to what is lent to the thread is free to use, but its own and its descendants'. -/
theorem Protected.excludes {way birth writable writes} (guarded : thread.Protected charter heap)
    (lent : charter.lent address) (reach : Reach heap way address birth writable)
    (quiet : Quiet heap (· = way) writes) : thread.id <:+ way.thread := by
  refine Classical.byContradiction fun apart => ?_
  obtain ⟨-, pin, listed, exclusive, sees⟩ := guarded.lent lent
  obtain ⟨watch, _, live, -⟩ := guarded.held listed
  refine quiet (path := []) live (by simp [exclusive]) (.inr ⟨_, _, _, reach, ?_⟩) rfl
  rw [watch]
  exact ⟨by rwa [(guarded.child listed).2.2], by simp [exclusive], birth, false, sees birth,
    Nat.le_refl _, nofun⟩

/-- Only a thread that it has spawned may write what a thread sees, and not in its own stack. -/
theorem Protected.overwritten {more} (guarded : thread.Protected charter heap)
    (other : thread.id ≠ actor) (overwritten : heap.Overwritten actor address)
    (sees : (thread.scope charter).Sees thread.id (address.extend more))
    (stack : address.root.isStack) : thread.id <:+ actor ∧ address.root.thread ≠ actor := by
  obtain ⟨near, old, way, birth, reach, disturbed⟩ := overwritten
  by_cases own : address.root.thread = thread.id
  · exact ⟨own ▸ near, own ▸ other⟩
  obtain ⟨outside, -, pin, mem, sees⟩ := guarded.borrowed sees stack own
  suffices descends : thread.id <:+ actor from ⟨descends, fun same => outside (same ▸ descends)⟩
  obtain ⟨-, cell, live, -⟩ := guarded.held mem
  refine Classical.byContradiction fun apart =>
    (disturbed more).2 _ cell pin List.prefix_rfl live nofun ?_
  exact guarded.watches mem ⟨old.view, _, _, _, (reach.extend
    more).rewatch, by rwa [(disturbed more).1, (guarded.child mem).2.2], rfl, birth, true,
      sees birth, Nat.le_refl _, fun _ => rfl⟩

theorem Protected.unnoticed (guarded : thread.Protected charter heap') (other : thread.id ≠ actor)
    (acts : Acts actor writes heap m heap' m')
    (among : ∀ address, writes address → address.root.isStack ∧
      (thread.id <:+ actor → address.root.thread ≠ actor → others address)) :
    Unnoticed (thread.scope charter) thread.id (fun _ => False) others heap m heap' m' := by
  have intact {cell : Address} (stack : cell.root.isStack)
    (sees : (thread.scope charter).Sees thread.id cell) :
    ¬(cell.root.thread = actor ∧ heap'.Overwritten actor cell) := fun ⟨own, overwritten⟩ =>
      (guarded.overwritten (more := []) other overwritten (by simpa) stack).2 own
  refine ⟨acts.clock, acts.shrunk, fun stack sees _ =>
    (acts.same stack).resolve_right (intact stack sees), fun live sees safe _ =>
    ?_, fun listed sees clear => (acts.leases listed).resolve_right ?_⟩
  · have either := sees
    obtain ⟨_, global⟩ | ⟨stack, -⟩ := either
    · exact acts.globals global live
    refine (acts.stays live stack).resolve_right
      (not_or.2 ⟨intact stack sees, fun ⟨_, way, loan, own, quiet⟩ => ?_⟩)
    obtain mine | ⟨start, _, shorter, strong, mark, mem, rfl, _, minds⟩ := safe _ _ loan
    · exact other (mine.symm.trans own)
    obtain ⟨-, cell, live, -⟩ := guarded.held mem
    exact quiet start cell mark shorter live strong (guarded.watches mem minds)
  · rintro ⟨address, ends, written, overwritten⟩
    obtain ⟨_, covers⟩ := Lease.covers_of_endsBy ends
    have stack : address.root.isStack := (among address written).1
    have ⟨descends, foreign⟩ := guarded.overwritten other overwritten (sees _ covers) stack
    simp [clear address ((among address written).2 descends foreign)] at ends

end Thread

theorem System.Shaped.thread_eq {program other} (shaped : system.Shaped program)
    (left : thread ∈ system.threads) (right : other ∈ system.threads)
    (same : thread.id.number = other.id.number) : thread = other := by
  have distinct := shaped.distinct
  generalize system.threads = threads at *
  induction distinct <;> grind

theorem System.Shaped.reserved {program} (shaped : system.Shaped program)
    (mem : thread ∈ system.threads) : system.memory.Reserved thread.id := fun _ _ _ same there => by
  obtain ⟨other, listed, rfl⟩ := shaped.stacks there
  rw [shaped.thread_eq listed mem same]

/-- A thread's marks are in the stack of its spawner, which is running. -/
theorem System.Tracked.holder {mark} (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (mem : thread ∈ system.threads)
    (listed : mark ∈ thread.marks) :
    ∃ holder ∈ system.threads, holder.id = thread.id.tail ∧ holder.running.isSome ∧ ∃ cell,
      heap cell = some mark ∧ cell.root.isStack ∧ cell.root.thread = holder.id ∧
      (holder.scope (charters holder.id)).Safe holder.id heap mark := by
  obtain ⟨-, cell, live, stack, own⟩ := (tracked.guarded mem).held listed
  have stored := (tracked.tracks.live live).1
  obtain ⟨holder, member, same⟩ : ∃ holder ∈ system.threads, holder.id = cell.root.thread := by
    have there := Memory.root_of_viewAt stored
    obtain ⟨⟨_, _, _⟩ | _ | _, _⟩ := cell <;> cases stack
    exact shaped.stacks there
  have ⟨running, _, safe⟩ := (tracked.active member).mark shaped member rfl stack same.symm stored
    ((tracked.guarded mem).child listed).2.1
  exact ⟨holder, member, same.trans own, running, cell, live, stack, same.symm, safe⟩

/-- If a thread keeps the marks that it holds, it disturbs no other. -/
theorem System.Tracked.bystanders {actor : Thread} (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (acting : actor ∈ system.threads)
    (acts : Acts actor.id writes heap system.memory heap' m') (tracks : Tracks heap' m')
    (allowed : ∀ address, writes address →
      address.root.isStack ∧ (address.root.thread = actor.id ∨ (charters actor.id).writes address))
    (kept : ∀ thread ∈ system.threads, ∀ mark ∈ thread.marks, thread.id.tail = actor.id →
      ∃ cell, heap' cell = some mark ∧ cell.root.isStack ∧ cell.root.thread = actor.id)
    (mem : thread ∈ system.threads) :
    thread.Protected (charters thread.id) heap' ∧ (thread.id ≠ actor.id → thread.Active
      (charters thread.id) viewed (busy system.threads charters thread.id) heap' m') := by
  have unnoticed {thread : Thread} (guarded : thread.Protected (charters thread.id) heap')
    (other : thread.id ≠ actor.id) :=
    guarded.unnoticed (others := busy system.threads charters thread.id) other acts fun _ written =>
      (allowed _ written).imp_right fun either descends foreign =>
      ⟨actor, acting, other.symm, descends, either.resolve_left foreign⟩
  suffices guarded :
    thread.Protected (charters thread.id) heap' from ⟨guarded, fun other =>
      (tracked.active mem).unnoticed guarded.toChartered tracked.tracks tracks
        (unnoticed guarded other)⟩
  induction depth : thread.id.length using Nat.strongRecOn generalizing thread with | _ _ ih
  have guarded := tracked.guarded mem
  refine ⟨guarded.toChartered, fun listed => ⟨acts.watch ▸ (guarded.held listed).1, ?_⟩⟩
  by_cases mine : thread.id.tail = actor.id
  · exact mine ▸ kept thread mem _ listed mine
  obtain ⟨holder, member, same, -, cell, live, stack, own, safe⟩ := tracked.holder shaped mem listed
  have older : holder.id.length < thread.id.length := by
    have := List.length_pos_iff.2 (guarded.child listed).1
    simp only [same, List.length_tail]
    omega
  exact ⟨cell, (unnoticed (ih _ (depth ▸ older) member rfl) (same ▸ mine)).stays live
    (.inr ⟨stack, .inl own⟩) safe not_false, stack, own.trans same⟩

end Tenure

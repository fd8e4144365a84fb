import Tenure.Proof.Threads.Joined

/-!
# Joining a thread

No other thread sees the child's stack, nor the two locals that the spawner has claimed. The loans
of the result are among those of the marks in the handle, which the spawner's state describes.
-/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap heap' : Heap}
  {m m' : Memory} {thread child : Thread} {w : World} {to handle : Var} {next : Code}
  {callers : List Caller} {state after : Loans} {charter : Charter}

private theorem Scene.accepts_join {scene : Scene} {heads}
    (accepted : scene.accepts heads state (.join to handle next)) :
    ∃ after, scene.join state to handle = some after ∧ scene.accepts heads after next := by
  obtain ⟨edges, found, each⟩ := accepts_iff.1 accepted
  rw [Scene.edges] at found
  split at found
  · cases found
  · exact (Option.bind_eq_some_iff.1 found).imp fun _ => .imp_right (accepts_iff.2 ⟨edges, ·, each⟩)

private theorem Heap.Joined.unnoticed {frame changed others}
    (moved : heap.Joined heap' m' frame to handle child)
    (joined : m.Joined m' frame to handle child) (retired : heap.Retired child.id)
    (result : child.result.IsIn child.id) (guarded : thread.Protected charter heap)
    (other : thread.id ≠ child.id)
    (mine : ∀ {cell}, frame.Either to handle cell → (thread.scope charter).Sees thread.id cell →
      changed cell ∧ others (frame.local handle)) :
    Unnoticed (thread.scope charter) thread.id changed others heap m heap' m' := by
  have unseen {cell} (sees : (thread.scope charter).Sees thread.id cell)
    (inside : cell.IsIn child.id) :
    False :=
    (guarded.overwritten (more := []) other (retired.overwritten inside.1 inside.2)
      (by simpa) inside.1).2 inside.2
  refine ⟨Nat.le_of_eq joined.clock.symm, fun live _ =>
    ⟨(moved.old live).imp fun _ => And.left, fun _ _ => moved.settles _ _ _ _ live⟩,
    fun _ sees unchanged =>
    joined.same (fun either => unchanged (mine either sees).1) (unseen sees),
    fun live sees _ unchanged =>
    (moved.same (fun either => unchanged (mine either sees).1) (unseen sees)).trans live,
    fun listed sees clear => joined.leases listed ?_ ?_⟩ <;>
    refine Bool.eq_false_iff.2 fun ends => ?_ <;>
    obtain ⟨_, covers⟩ := Lease.covers_of_endsBy ends
  · simp [clear _ (mine (.inr (by simp)) (sees _ covers)).2] at ends
  · exact unseen (sees _ covers) result

/-- The handle is made of the child's marks, and they are nowhere else. -/
private structure Handles (m : Memory) (handle : Address) (child : Thread) : Prop where
  inside {cell mark} : mark ∈ child.marks → m.viewAt cell = some mark → handle.Contains cell
  only {cell view} : handle.Contains cell → m.viewAt cell = some view → view ∈ child.marks

private theorem handles {address duty parts} (shaped : system.Shaped viewed.program)
    (mem : child ∈ system.threads) (there : system.memory.get address = some (.node duty parts))
    (marks : child.marks.map some = parts.toList.map (·.asView)) :
    Handles system.memory address child := by
  have among {mark} : mark ∈ child.marks ↔ .view mark ∈ parts := by
    simpa using iff_of_eq (congrArg (some mark ∈ ·) marks)
  refine ⟨fun listed stored => ?_, fun inside stored => ?_⟩
  · obtain ⟨index, found⟩ := Array.getElem?_of_mem (among.1 listed)
    obtain ⟨_, only⟩ := shaped.marks mem listed
    rw [(only _).1 (Memory.viewAt_eq_some.1 stored),
      ← (only (address.extend [.part index])).1 (by simp [Memory.get_extend, there, found])]
    simp
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  rw [Memory.viewAt_of_get there, Value.viewAt_eq_some] at stored
  obtain _ | ⟨_ | _, rest⟩ := path <;> simp [Value.get_cons, Option.bind_eq_some_iff] at stored
  obtain ⟨part, found, stored⟩ := stored
  have listed := Array.mem_of_getElem? found
  obtain ⟨mark, -, isView⟩ :=
    List.mem_map.1 (marks ▸ List.mem_map_of_mem (Array.mem_toList_iff.2 listed))
  cases Value.asView_eq_some.1 isView.symm
  cases (Value.get_view.1 stored).2
  exact among.2 listed

private theorem Handles.spawner {frame : Frame} (tracked : system.Tracked viewed charters heap)
    (mem : child ∈ system.threads) (spawned : child.id ≠ [])
    (handles : Handles system.memory (frame.local handle) child) :
    child.id.tail = frame.thread := by
  obtain ⟨_, listed⟩ := List.exists_mem_of_ne_nil _ (tracked.spawned mem spawned).2
  obtain ⟨-, _, live, -, own⟩ := (tracked.guarded mem).held listed
  rw [← own, ← (handles.inside listed (tracked.tracks.live live).1).1]
  rfl

/-- Only its spawner has a thread's handle. -/
theorem System.Tracked.spawner {frame : Frame} {parts}
    (tracked : system.Tracked viewed charters heap) (shaped : system.Shaped viewed.program)
    (mem : child ∈ system.threads) (spawned : child.id ≠ [])
    (found : system.memory.elements frame handle = .ok parts)
    (marks : child.marks.map some = parts.toList.map (·.asView)) : child.id.tail = frame.thread :=
  (Viewing.elements.of_ok found).elim fun _ there =>
    (handles shaped mem there marks).spawner tracked mem spawned

/-- The spawner's state after the join. -/
private theorem World.Knows.joined {middle} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (tame : w.scene.isTame state)
    (knows : w.Knows state heap' m' (w.frame.Either to handle))
    (joined : m.Joined m' w.frame to handle child)
    (moved : heap.Joined heap' m' w.frame to handle child)
    (handles : Handles m (w.frame.local handle) child) (guarded : child.Protected charter heap)
    (spawned : child.id ≠ []) (finished : child.Finished charter w.scene.claims heap m)
    (emptied : w.scene.fill state handle (fun _ => []) = some middle)
    (filled : w.scene.fill middle to (fun slot => state.held.filterMap fun (cell, loan) =>
      if cell.base = .var handle && (w.scene.claims.promise cell.slot.kind).any fun promised =>
      promised.kind = slot.kind && promised.pattern.meets slot.pattern then loan else none) =
    some after) :
    w.Holds after heap' m' := by
  have own := Scene.own_of_fill emptied
  refine ((knows.fill sound emptied fun _ _ _ stored => (joined.emptied stored).elim).fill sound
    filled fun path view slot stored has => ?_).holds (by grind)
  obtain ⟨was, -, promised⟩ := finished spawned (joined.arrived stored)
  have live := moved.arrived stored was
  refine .inr ⟨live, fun inner way loan => ?_⟩
  have loan := moved.settles _ _ _ _ live loan
  obtain ⟨mark, listed, yielded, promise, fits, -, _, _, _, _, reach, minds⟩ := promised _ _ loan
  obtain ⟨watch, cell, held, -⟩ := guarded.held listed
  have stored := (holds.tracks.live held).1
  obtain ⟨_, equal⟩ := Address.contains_iff.1 (handles.inside listed stored)
  have isAt := (World.at_local sound own).2 equal
  obtain ⟨holder, mem, keeps⟩ := isAt.has sound World.plain_var (typed stored)
  obtain ⟨-, named⟩ :=
    (holds.held isAt (.inl (World.isLocal_iff.2 ⟨_, rfl, own⟩)) stored mem keeps).resolve_left
      fun ⟨name, held, doomed⟩ =>
    sound.vouched
      ((Scene.isTame_iff.1 tame _ name held).1 (keeps.2 ▸ (guarded.child listed).2.1)) doomed
  obtain ⟨_, _, _, valid⟩ := loan.leads
  refine (named inner way (.inr ⟨_, _, _, Reach.of_prefix (rest := []) (by simpa using valid) reach,
    watch.symm ▸ minds⟩)).mono fun name held => List.mem_filterMap.2 ⟨_, held, ?_⟩
  simp [keeps.2, promise, fits.2, has.2, fits.1.meets has.1]

/-- Each thread but the child has its invariant after the join, the spawner for its next step. -/
private theorem System.Tracked.joined (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program)
    (runs : system.Runs viewed charters thread w (.join to handle next) callers)
    (ready : viewed.Ready w (.join to handle next) heap system.memory)
    (mem : child ∈ system.threads) (finished : child.running = none) (spawned : child.id ≠ [])
    (retired : heap.Retired child.id)
    (handles : Handles system.memory (w.frame.local handle) child) :
    Viewing (system.memory.join w.frame to handle child) fun m' => ∃ heap', Tracks heap' m' ∧
      heap'.watch = heap.watch ∧ (∀ {cell view}, heap' cell = some view → view ∉ child.marks) ∧
      viewed.Ready w next heap' m' ∧ ∀ other ∈ system.threads, other.id ≠ child.id →
      other.Protected (charters other.id) heap' ∧ (other.id ≠ thread.id → other.Active
        (charters other.id) viewed (busy system.threads charters other.id) heap' m') := by
  obtain ⟨state, holds, accepted⟩ := ready
  obtain ⟨after, transferred, accepted⟩ := Scene.accepts_join accepted
  simp only [Scene.join, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some] at transferred
  obtain ⟨-, different, _, claimTo, _, claimHandle, -, tame, _, emptied, filled⟩ := transferred
  have sound := runs.called.sound
  obtain ⟨small, drops, holds, first, second⟩ := holds.claim_two sound claimTo claimHandle
  have all {other} := runs.bystanders (thread := other) tracked shaped drops.acts holds tame
  have retired : small.Retired child.id := retired.anti drops.sub
  have guarded := (all mem).1
  have result : child.result.IsIn child.id := guarded.result spawned
  have elder : thread.id ≠ child.id := fun same => by
    simpa [shaped.thread_eq runs.mem mem (congrArg _ same), finished] using runs.running
  have foreign : w.frame.thread ≠ child.id := runs.own ▸ elder
  have spawner := handles.spawner tracked mem spawned
  have watcher {other : Thread} {mark} (member : other ∈ system.threads)
    (listed : mark ∈ other.marks) :
    (small.watch mark).child = other.id :=
    ((all member).1.held listed).1 ▸ ((all member).1.child listed).2.2
  refine (Memory.joined (shaped.reserved mem) result foreign different).mono fun m' joined => ?_
  obtain ⟨heap', moved⟩ := holds.tracks.join sound second joined retired result spawner foreign
    fun {_ mark} live same => by
      obtain ⟨other, member, listed⟩ :=
        tracked.marks (mark := mark) (drops.sub.watch ▸ same.symm ▸ spawned)
      obtain rfl :=
        shaped.thread_eq member mem (congrArg _ ((watcher member listed).symm.trans same))
      exact handles.inside listed (holds.tracks.live live).1
  have done := (all mem).2 elder.symm
  refine ⟨heap', moved.tracks, moved.watch.trans drops.sub.watch, fun live listed =>
    ?gone, ⟨after, ?holds, accepted⟩, fun other member young =>
    ⟨⟨(all member).1.toChartered, fun listed => ?held⟩, fun third => ?active⟩⟩
  case gone =>
    obtain ⟨_, live, outside⟩ := moved.old live
    exact outside (handles.inside listed (holds.tracks.live live).1)
  case holds =>
    rw [Thread.Active, finished] at done
    have fresh {cell} (either : w.frame.Either to handle cell) : ¬w.IsOld cell.root := by
      obtain inside | inside := either <;> simp [← inside.1]
    have unnoticed :=
      moved.unnoticed (changed := w.frame.Either to handle) (others := (· = w.frame.local handle))
        joined retired result (all runs.mem).1 elder fun either _ => ⟨either, rfl⟩
    rw [← runs.scope, ← runs.own] at unnoticed
    exact (holds.unnoticed sound tame moved.tracks unnoticed (fun _ => fresh) fun _ _ kept same =>
      kept.spared sound (.inr (fresh (.inr (by simp [same]))))).joined sound holds
      (runs.shaped shaped).1 tame joined moved handles guarded spawned
      (runs.claims ▸ done) emptied filled
  case held =>
    obtain ⟨watch, cell, live, place⟩ := (all member).1.held listed
    have stored := (holds.tracks.live live).1
    refine ⟨moved.watch ▸ watch, cell, (moved.same ?_ fun inside => ?_).trans live, place⟩
    · rintro (inside | inside)
      · obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
        simp [Memory.viewAt_of_get joined.vacant] at stored
      · exact young ((watcher member listed).symm.trans (watcher mem (handles.only inside stored)))
    · simpa [finished] using
        (done.mark shaped mem rfl inside.1 inside.2 stored ((all member).1.child listed).2.1).1
  case active =>
    refine ((all member).2 third).unnoticed (all member).1.toChartered holds.tracks moved.tracks
      (moved.unnoticed joined retired result (all member).1 young fun {cell} either sees => ?_)
    have owns : w.Owns cell := either.elim w.owns_local w.owns_local
    exact absurd owns.2 ((all member).1.overwritten (more := []) (runs.own ▸ third)
      (either.elim (first.writing sound).overwritten (second.writing sound).overwritten)
      (by simpa) owns.1).2

theorem System.Tracked.join {turn answer frame} (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (atTurn : system.threads[turn]? = some thread)
    (running : thread.running = some (frame, .join to handle next, callers)) :
    (system.step viewed.program turn answer).Avoids (· = .endedView) fun result =>
      ∀ after, result = some after → ∃ heap', after.Tracked viewed charters heap' := by
  have member := List.mem_of_getElem? atTurn
  simp only [System.step, atTurn, running]
  refine Viewing.elements.bind fun parts ⟨_, there⟩ => ?_
  split
  case h_2 => rintro _ ⟨⟩; exact ⟨heap, tracked⟩
  rename_i child found
  have mem := List.mem_of_find?_eq_some found
  obtain ⟨⟨finished, spawned⟩, marks⟩ : (child.running = none ∧ child.id ≠ []) ∧
      child.marks.map some = parts.toList.map (·.asView) := by simpa using List.find?_some found
  obtain ⟨small, tracked, retired⟩ := tracked.retire shaped mem finished
  obtain ⟨w, rfl, runs, ready⟩ := tracked.runs member running
  refine (tracked.joined shaped runs ready mem finished spawned retired
    (handles shaped mem there marks)).bind ?_
  rintro m' ⟨moved, tracks, watch, gone, ready, others⟩ _ ⟨⟩
  obtain ⟨heap', views, forgets, tracks', unnoticed⟩ := tracks.forget child.marks gone
  let resumed : Thread := { thread with running := some (w.frame, next, callers) }
  have among {other} : other ∈ (system.threads.set turn resumed).filter (·.id ≠ child.id) ↔
      (other = resumed ∨ other ∈ system.threads ∧ other.id ≠ thread.id) ∧ other.id ≠ child.id := by
    rw [List.mem_filter, shaped.mem_set atTurn, decide_eq_true_eq]
  have before {other} (mem : other ∈ (system.threads.set turn resumed).filter (·.id ≠ child.id)) :
      ∃ old ∈ system.threads,
        old.id ≠ child.id ∧ other = { old with running := other.running } := by
    obtain ⟨rfl | ⟨mem, -⟩, young⟩ := among.1 mem
    · exact ⟨thread, member, young, rfl⟩
    · exact ⟨other, mem, young, rfl⟩
  have guarded {other} (mem : other ∈ (system.threads.set turn resumed).filter (·.id ≠ child.id)) :
      other.Protected (charters other.id) heap' := by
    obtain ⟨old, mem, young, same⟩ := before mem
    have guarded := (others old mem young).1
    rw [same]
    refine ⟨{ guarded.toChartered with }, fun listed => ?_⟩
    obtain ⟨watch, cell, live, place⟩ := guarded.held listed
    exact ⟨by rw [forgets, if_neg (gone live), watch], cell, views ▸ live, place⟩
  refine ⟨heap', tracks', guarded, fun {other} listed => ?active, fun listed => ?spawned,
    fun {mark} watching => ?marks⟩
  case active =>
    refine (Thread.Active.unnoticed (others := busy system.threads charters other.id) ?_
      (guarded listed).toChartered tracks tracks' unnoticed).widen fun _ ⟨_, listed, writes⟩ =>
      .inl ?_
    · obtain ⟨rfl | ⟨mem, third⟩, young⟩ := among.1 listed
      · exact ⟨w, rfl, runs.own, runs.scope, runs.called, ready, runs.clear⟩
      · exact (others other mem young).2 third
    · obtain ⟨old, mem, -, same⟩ := before listed
      exact ⟨old, mem, by rwa [same] at writes⟩
  case spawned =>
    obtain ⟨old, mem, -, same⟩ := before listed
    rw [same]
    exact tracked.spawned (thread := old) mem
  case marks =>
    rw [forgets] at watching
    split at watching
    · contradiction
    rename_i outside
    obtain ⟨other, listed, held⟩ := tracked.marks (watch ▸ watching)
    have young : other.id ≠ child.id :=
      fun same => outside (shaped.thread_eq listed mem (congrArg _ same) ▸ held)
    by_cases same : other.id = thread.id
    · obtain rfl := shaped.thread_eq listed member (congrArg _ same)
      exact ⟨resumed, among.2 ⟨.inl rfl, young⟩, held⟩
    · exact ⟨other, among.2 ⟨.inr ⟨listed, same⟩, young⟩, held⟩

end Tenure

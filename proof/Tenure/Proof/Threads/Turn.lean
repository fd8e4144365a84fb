import Tenure.Proof.Threads.Accesses
import Tenure.Proof.Views.Soundness

/-! # A step that neither spawns nor joins keeps the invariant of all threads -/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap heap' : Heap}
  {m' : Memory} {actor thread : Thread} {w : World} {code : Code} {callers : List Caller}
  {turn : Nat} {address : Address} {running : Option (Frame × Code × List Caller)}

/-- A thread that a descendant could write under would have ended that descendant's mark. -/
theorem Lease.Settled.spared {lease : Lease} {charter id} (settled : lease.Settled id heap)
    (guarded : thread.Protected charter heap) (other : thread.id ≠ id) (descends : id <:+ thread.id)
    (writes : charter.writes address) : lease.endsBy address = false := by
  refine Bool.eq_false_iff.2 fun ends => ?_
  obtain ⟨way, birth, writable, reach, own, quiet⟩ := settled address ends
  have back := guarded.excludes (guarded.writes writes) reach
    (quiet.imp (fun _ same => same ▸ List.prefix_rfl) fun same => same)
  exact other (descends.eq_of_length_le (own ▸ back).length_le).symm

theorem System.Shaped.busy_set {program id} (shaped : system.Shaped program)
    (atTurn : system.threads[turn]? = some actor) :
    busy (system.threads.set turn { actor with running }) charters id address →
      busy system.threads charters id address := by
  rintro ⟨thread, mem, facts⟩
  obtain rfl | ⟨mem, -⟩ := (shaped.mem_set atTurn).1 mem
  · exact ⟨actor, List.mem_of_getElem? atTurn, facts⟩
  · exact ⟨thread, mem, facts⟩

theorem System.Shaped.exists_set {program} (shaped : system.Shaped program)
    (atTurn : system.threads[turn]? = some actor) (mem : thread ∈ system.threads) :
    ∃ same ∈ system.threads.set turn { actor with running }, same.marks = thread.marks := by
  by_cases acting : thread.id = actor.id
  · exact ⟨_, (shaped.mem_set atTurn).2
      (.inl rfl), by rw [shaped.thread_eq mem (List.mem_of_getElem? atTurn) (by rw [acting])]⟩
  · exact ⟨_, (shaped.mem_set atTurn).2 (.inr ⟨mem, acting⟩), rfl⟩

theorem Thread.Protected.resume {charter} (guarded : actor.Protected charter heap) :
    Thread.Protected { actor with running } charter heap :=
  ⟨⟨guarded.child, guarded.reads, guarded.writes, guarded.lent, guarded.result⟩, guarded.held⟩

/-- The actor may count on the marks of all threads when it shows that they spare its parameters. -/
theorem System.Runs.stepped (runs : system.Runs viewed charters actor w code callers)
    (tracked : system.Tracked viewed charters heap) (shaped : system.Shaped viewed.program)
    (atTurn : system.threads[turn]? = some actor)
    (formed : System.Shaped viewed.program ⟨system.threads.set turn { actor with running }, m'⟩)
    (acts : Acts w.frame.thread w.MayWrite heap system.memory heap' m') (tracks : Tracks heap' m')
    (active : ∀ others : Address → Prop,
      (∀ address, others address → busy system.threads charters actor.id address ∧ ∀ lease : Lease,
        lease.Settled actor.id heap' → lease.endsBy address = false) →
    Thread.Active { actor with running } (charters actor.id) viewed others heap' m') :
    System.Tracked ⟨system.threads.set turn { actor with running }, m'⟩ viewed charters heap' := by
  have listed := (shaped.mem_set (new := { actor with running }) atTurn).2 (.inl rfl)
  have others {thread} (mem : thread ∈ system.threads) :=
      tracked.bystanders shaped runs.mem (runs.own ▸ acts) tracks (fun _ => runs.allowed tracked)
        (thread := thread) (fun child member mark mem mine => by
        obtain ⟨-, old, live, -, own⟩ := (tracked.guarded member).held mem
        obtain ⟨_, only⟩ := shaped.marks member mem
        obtain ⟨_, member', same⟩ := shaped.exists_set (running := running) atTurn member
        obtain ⟨cell, there⟩ := formed.marks member' (same ▸ mem)
        have stored := Memory.viewAt_eq_some.2 ((there cell).2 rfl)
        have marks := ((tracked.guarded member).child mem).2.1
        have stack : cell.root.isStack := Bool.of_not_eq_false fun global => by
          cases marks.symm.trans (tracks.eternal global stored).2.1
        have own : cell.root.thread = actor.id := by
          obtain same | ⟨own, -⟩ := acts.same stack
          · rw [(only cell).1 (Memory.viewAt_eq_some.1 (same ▸ stored)),
              ← (only old).1 (Memory.viewAt_eq_some.1 (tracked.tracks.live live).1), own, mine]
          · exact own.trans runs.own
        exact ⟨cell, ((active (fun _ => False) fun _ =>
          False.elim).mark formed listed rfl stack own stored marks).2.1, stack, own⟩) mem
  refine ⟨tracks, fun mem => ?_, fun mem => ?_, fun mem => ?_, fun watches => ?_⟩
  case refine_4 =>
    obtain ⟨_, mem, listed⟩ := tracked.marks (acts.watch ▸ watches)
    obtain ⟨thread, mem, same⟩ := shaped.exists_set (running := running) atTurn mem
    exact ⟨thread, mem, same ▸ listed⟩
  all_goals obtain rfl | ⟨mem, other⟩ := (shaped.mem_set atTurn).1 mem
  · exact (others runs.mem).1.resume
  · exact (others mem).1
  · refine active _ fun _ busy => ⟨shaped.busy_set atTurn busy, fun _ settled => ?_⟩
    obtain ⟨_, mem, other, descends, writes⟩ := shaped.busy_set atTurn busy
    exact settled.spared (others mem).1 other descends writes
  · exact ((others mem).2 other).widen fun _ works => .inl (shaped.busy_set atTurn works)
  · exact (tracked.spawned runs.mem :)
  · exact tracked.spawned mem

theorem System.Tracked.ordinary {frame answer} (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (atTurn : system.threads[turn]? = some actor)
    (runs : actor.running = some (frame, code, callers))
    (recovers : actor.id ≠ [] → code ≠ .unwind ∨ callers ≠ []) :
    (Tenure.step viewed.program answer (.running frame code callers system.memory)).Avoids
      (· = .endedView) fun after => ∀ running m', Thread.state { actor with running } m' = after →
    (∀ frame callers, running ≠ some (frame, .halt, callers)) →
        let after : System := ⟨system.threads.set turn { actor with running }, m'⟩
        after.Shaped viewed.program → ∃ heap', after.Tracked viewed charters heap' := by
  have member := List.mem_of_getElem? atTurn
  have formed := shaped.threads member
  simp only [Thread.state, runs] at formed
  obtain ⟨w, rfl, runs, ready⟩ := tracked.runs member runs
  refine (Viewed.step answer runs.called ready formed (runs.own ▸ shaped.reserved member)).mono ?_
  rintro _ leads running m' rfl going _ formed
  replace leads := leads (formed.threads ((shaped.mem_set atTurn).2 (.inl rfl)))
  obtain _ | ⟨frame, code, callers⟩ := running
  · obtain ⟨heap', tracks, acts, finished⟩ := leads
    exact ⟨heap', runs.stepped tracked shaped atTurn formed acts tracks fun _ _ spawned =>
      finished (recovers spawned) spawned⟩
  obtain rfl | ⟨w', heap', rfl, follows, called, ready, acts⟩ := leads
  · exact absurd rfl (going _ _)
  refine ⟨heap', runs.stepped tracked shaped atTurn formed acts (ready.elim fun _ found =>
    found.1.tracks) fun _ among =>
    ⟨w', rfl, follows.thread.trans runs.own, follows.scope.trans runs.scope, called, ready,
      fun _ _ kept other => ?_⟩⟩
  exact (follows.kept kept).elim (runs.clear · (among _ other).1) fun settled =>
    (among _ other).2 _ (runs.own ▸ settled)

end Tenure

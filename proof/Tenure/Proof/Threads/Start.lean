import Tenure.Proof.Threads.Lent
import Tenure.Proof.Threads.Turn

/-! # A spawn keeps the invariant of all threads -/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap marked : Heap}
  {m m' : Memory} {actor thread new : Thread} {w child : World} {code : Code}
  {callers : List Caller} {turn : Nat} {address : Address} {charter : Charter}
  {others : Address → Prop} {program : Program} {parent : ThreadId}

theorem System.Shaped.unborn (shaped : system.Shaped program) (mem : thread ∈ system.threads) :
    ¬system.memory.stacks.size :: parent <:+ thread.id :=
  fun descends => Nat.lt_irrefl _ (shaped.numbered mem _ (.tail _ (descends.subset (.head _))))

theorem Thread.Chartered.unseen (chartered : thread.Chartered charter)
    (stack : address.root.isStack) (apart : ¬address.root.thread <:+ thread.id) :
    ¬(thread.scope charter).Sees thread.id address :=
  fun sees => apart
    ((chartered.borrowed sees stack (apart <| · ▸ List.suffix_rfl)).2.1.trans (List.tail_suffix _))

/-- A thread sees neither the job, nor the handle, nor the new stack. -/
theorem World.Marking.bystander {waiting binding to job bottom}
    (marking : w.Marking child waiting binding to job bottom new heap marked m m')
    (other : thread.id ≠ w.frame.thread) (older : ¬bottom.thread <:+ thread.id)
    (guarded : thread.Protected charter heap)
    (active : thread.Active charter viewed others heap m) :
    thread.Active charter viewed others marked m' := by
  have spawning := marking.spawning
  have unseen {var cell} (claimed : w.Claimed heap var)
      (inside : (w.frame.local var).Contains cell) :
      ¬(thread.scope charter).Sees thread.id cell := fun sees => by
    obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
    exact (guarded.overwritten other
      ((claimed.writing spawning.sound).overwritten Address.contains_self) sees rfl).2 rfl
  refine (active.unnoticed guarded.toChartered spawning.holds.tracks spawning.tracks
    (spawning.unnoticed (unseen spawning.claimed) (fun inside =>
      guarded.unseen (congrArg Root.isStack inside.1.symm) (by rwa [← inside.1])) fun seen _ =>
    ?_)).unnoticed
    guarded.toChartered spawning.tracks marking.tracks (marking.unnoticed (unseen spawning.target))
  exact Lease.spared_of_unseen seen fun _ => unseen spawning.claimed (by simp)

/-- What the charters are after the actor has spawned `new` with that job. -/
structure System.Extends (system : System) (viewed : Viewed) (charters next : ThreadId → Charter)
    (actor new : Thread) (job : Address) : Prop where
  id : new.id = system.memory.stacks.size :: actor.id
  same {thread : Thread} : thread ∈ system.threads → next thread.id = charters thread.id
  lends : viewed.claims.levels.check viewed.program →
    Lends viewed.program viewed.claims.levels system.memory job (next new.id)
  controls {address : Address} :
    (next new.id).lent address → system.Controls charters actor.id address

theorem System.Tracked.spawn {frame to callee job kinds next}
    (tracked : system.Tracked viewed charters heap) (shaped : system.Shaped viewed.program)
    (atTurn : system.threads[turn]? = some actor)
    (running : actor.running = some (frame, .spawn to callee job kinds next, callers)) :
    (system.memory.spawn frame viewed.program to callee job kinds).Avoids (· = .endedView)
      fun (new, m') => Tenure.Shaped viewed.program m' → ∃ charters', (∃ heap, System.Tracked
        ⟨system.threads.set turn { actor with running := some (frame, next, callers) } ++ [new], m'⟩
        viewed charters' heap) ∧
        system.Extends viewed charters charters' actor new (frame.local job) := by
  obtain ⟨w, rfl, runs, state, holds, accepted⟩ :=
    tracked.runs (List.mem_of_getElem? atTurn) running
  have sound := runs.called.sound
  have program : w.scene.program = viewed.program := congrArg (·.program) runs.called.scene
  obtain ⟨edges, found, borne⟩ := Scene.accepts_iff.1 accepted
  simp only [Scene.edges, Option.ite_none_left_eq_some, Option.bind_eq_bind,
    Option.bind_eq_some_iff] at found
  obtain ⟨-, after, allowed, found⟩ := found
  rw [← program]
  refine (holds.spawn sound (program ▸ shaped.memory) allowed
    (by rw [runs.claims, program]; exact (viewed.checked · |>.1)) (fun {root} there => ?_)
    fun stack inside => ?_).mono fun ⟨new, m'⟩ spawned formed => ?_
  · obtain ⟨_, _, _⟩ | _ | _ := root <;> try simp [Root.thread]; done
    obtain ⟨_, mem, rfl⟩ := shaped.stacks there
    exact shaped.unborn mem
  · rw [World.Sees, runs.scope, runs.own]
    exact (tracked.guarded runs.mem).unseen stack (inside ▸ shaped.unborn runs.mem)
  obtain ⟨child, waiting, binding, bottom, small, marked, drops, marking, resumed, id, starts,
    scene, threaded, known⟩ := spawned formed
  rw [runs.claims, program] at scene
  have ⟨spawning, born, inner, _, _, _, marks⟩ := marking
  have old {thread} :=
    runs.bystanders (thread := thread) tracked shaped drops.acts spawning.holds born.tame
  have older {thread} (mem : thread ∈ system.threads) : ¬new.id <:+ thread.id :=
    id ▸ shaped.unborn mem
  obtain ⟨charters', fresh, same⟩ :
    ∃ charters' : ThreadId → Charter, charters' new.id = child.charter ∧ ∀ {thread},
      thread ∈ system.threads → charters' thread.id = charters thread.id :=
    ⟨fun id => if id = new.id then child.charter else charters id, if_pos rfl, fun mem =>
      if_neg fun (same : _ = new.id) => older mem (same ▸ List.suffix_rfl)⟩
  have members {thread running} : thread ∈ system.threads.set turn { actor with running } ++ [new] →
      (thread = { actor with running } ∨ thread ∈ system.threads ∧ thread.id ≠ actor.id) ∨
      thread = new := by
    rw [List.mem_append, shaped.mem_set atTurn, List.mem_singleton]
    exact fun either => either
  have working {running id address} (works :
      busy (system.threads.set turn { actor with running } ++ [new]) charters' id address) :
      busy system.threads charters id address ∨
        new.id ≠ id ∧ id <:+ new.id ∧ child.charter.writes address := by
    obtain ⟨thread, mem, facts⟩ := works
    obtain (rfl | ⟨mem, -⟩) | rfl := members mem
    · exact .inl ⟨actor, runs.mem, same runs.mem ▸ facts⟩
    · exact .inl ⟨thread, mem, same mem ▸ facts⟩
    · exact .inr (fresh ▸ facts)
  refine ⟨charters', ⟨marked, marking.tracks, fun mem => ?_, fun mem => ?_, fun mem => ?_,
    fun {mark} watches => ?_⟩, runs.own ▸ id, same, ?lends, fun lent => ?controls⟩
  case lends =>
    rw [fresh, ← program, ← runs.claims]
    exact fun valid => marking.lends valid (Scene.light_of_spawn sound allowed)
  case controls =>
    obtain ⟨stack, sees, first⟩ := marking.controls (fresh ▸ lent)
    rw [World.Sees, runs.scope, runs.own] at sees
    refine ⟨(tracked.guarded runs.mem).near sees stack, fun mem also => ?_⟩
    exact runs.own ▸ (List.suffix_cons_iff.1 (id ▸ first (old mem).1 also)).resolve_left
      fun equal => older mem (by rw [equal, id]; exact List.suffix_rfl)
  case refine_4 =>
    rw [marks.watch] at watches
    split at watches
    · exact ⟨new, by simp, ‹_›⟩
    obtain ⟨_, mem, listed⟩ := tracked.marks (drops.sub.watch ▸ spawning.hands.watch ▸ watches)
    obtain ⟨thread, mem, same⟩ := shaped.exists_set (running := (w.frame, next, callers)) atTurn mem
    exact ⟨thread, List.mem_append_left _ mem, same ▸ listed⟩
  all_goals obtain (rfl | ⟨mem, other⟩) | rfl := members mem
  · exact same runs.mem ▸ (marking.keeps (old runs.mem).1).resume
  · exact same mem ▸ marking.keeps (old mem).1
  · exact fresh ▸ marking.guarded
  · show Thread.Active _ (charters' actor.id) ..
    rw [same runs.mem]
    exact ⟨w, rfl, runs.own, runs.scope, runs.called,
      ⟨after, resumed, Scene.accepts_iff.2 ⟨edges, found, borne⟩⟩, fun _ _ kept works =>
      (working works).elim (runs.clear kept) fun ⟨_, _, writes⟩ =>
      kept.spared sound (born.mayWrite writes)⟩
  · rw [same mem]
    refine (marking.bystander (runs.own ▸ other) (marking.id ▸ older mem) (old mem).1
      ((old mem).2 other)).widen fun address works => ?_
    obtain works | ⟨differ, descends, writes⟩ := working works
    · exact .inl works
    have descends :=
      (List.suffix_cons_iff.1 (runs.own ▸ id ▸ descends)).resolve_left (runs.own ▸ id ▸ differ.symm)
    obtain ⟨stack, own⟩ | lent := runs.writes (born.mayWrite writes)
    · exact .inr fun _ => (tracked.guarded mem).unseen stack fun back =>
        other (descends.eq_of_length_le (runs.own ▸ own ▸ back : actor.id <:+ _).length_le)
    · exact .inl ⟨actor, runs.mem, other.symm, descends, lent⟩
  · have begins := (viewed.checked (program ▸ known)).2.1
    rw [← show child.scene = viewed.scene _ from scene] at begins
    rw [fresh, Thread.Active, starts]
    refine ⟨child, rfl, born.id.symm, born.scope, ⟨inner, scene, fun _ _ _ returns left => ?_⟩,
      ⟨_, marking.starts (Scene.accepts_tame begins).1, begins⟩, fun _ _ _ works => ?_⟩
    · exact runs.claims ▸ spawning.known.2 ▸ born.finished returns left
    obtain ⟨_, mem, -, descends, -⟩ | ⟨differ, -⟩ := working works
    · exact absurd descends (older mem)
    · exact absurd rfl differ
  · exact (tracked.spawned runs.mem :)
  · exact tracked.spawned mem
  · exact fun _ => ⟨runs.claims ▸ threaded, (born.fitted.pins true).elim fun _ found =>
      List.ne_nil_of_mem found.1⟩

end Tenure

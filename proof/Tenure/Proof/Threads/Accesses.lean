import Tenure.Proof.Threads.Interference

/-! # What a running thread accesses, while memory stands still, ends no mark -/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap small : Heap}
  {thread actor : Thread} {w : World} {code : Code} {callers : List Caller} {state : Loans}

theorem System.Shaped.mem_set {program turn new} (shaped : system.Shaped program)
    (atTurn : system.threads[turn]? = some actor) : thread ∈ system.threads.set turn new ↔
      thread = new ∨ thread ∈ system.threads ∧ thread.id ≠ actor.id := by
  have distinct := shaped.distinct
  generalize system.threads = threads at *
  induction distinct generalizing turn with
  | nil => cases atTurn
  | cons apart _ ih =>
    cases turn with
    | zero => cases atTurn; have := apart thread; simp only [List.set, List.mem_cons]; grind
    | succ =>
      have := apart actor (List.mem_of_getElem? (List.getElem?_cons_succ ▸ atTurn))
      simp only [List.set, List.mem_cons, ih atTurn]
      grind

/-- The thread is running, and its last call is `w`. -/
structure System.Runs (system : System) (viewed : Viewed) (charters : ThreadId → Charter)
    (thread : Thread) (w : World) (code : Code) (callers : List Caller) : Prop where
  mem : thread ∈ system.threads
  running : thread.running = some (w.frame, code, callers)
  own : w.frame.thread = thread.id
  scope : w.scope = thread.scope (charters thread.id)
  called : viewed.Called (thread.Finished (charters thread.id) viewed.claims) w callers
  clear ⦃lease address⦄ : w.Kept lease → busy system.threads charters thread.id address →
    lease.endsBy address = false

theorem System.Tracked.runs {frame} (tracked : system.Tracked viewed charters heap)
    (mem : thread ∈ system.threads) (running : thread.running = some (frame, code, callers)) :
    ∃ w, w.frame = frame ∧ system.Runs viewed charters thread w code callers ∧
      viewed.Ready w code heap system.memory := by
  have active := tracked.active mem
  rw [Thread.Active, running] at active
  obtain ⟨w, rfl, own, scope, called, ready, clear⟩ := active
  exact ⟨w, rfl, ⟨mem, running, own, scope, called, clear⟩, ready⟩

namespace System.Runs

variable (runs : system.Runs viewed charters actor w code callers)
include runs

theorem claims : w.scene.claims = viewed.claims := congrArg (·.claims) runs.called.scene

theorem shaped (shaped : system.Shaped viewed.program) :
    w.Typed system.memory ∧ w.frame.Shaped w.scene.program system.memory := by
  have formed := shaped.threads runs.mem
  simp only [Thread.state, runs.running] at formed
  rw [← show w.scene.program = viewed.program from congrArg (·.program) runs.called.scene] at formed
  exact formed.imp_left (·.typed)

theorem writes {address} (writes : w.MayWrite address) :
    w.Owns address ∨ (charters actor.id).writes address := by
  obtain written | fresh := writes
  · exact (runs.called.sound.written written).imp_right
      (runs.scope ▸ · : _ → (actor.scope _).writes _)
  · obtain ⟨_ | _ | _, _⟩ := address <;>
      simp_all [World.Owns, World.IsOld, Root.isStack, Root.thread]

theorem allowed {address} (tracked : system.Tracked viewed charters heap)
    (writes : w.MayWrite address) : address.root.isStack ∧
      (address.root.thread = actor.id ∨ (charters actor.id).writes address) := by
  obtain owns | lent := runs.writes writes
  · exact ⟨owns.1, .inl (owns.2.trans runs.own)⟩
  · exact ⟨((tracked.guarded runs.mem).lent ((tracked.guarded runs.mem).writes lent)).1,
      .inr lent⟩

theorem bystanders (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program)
    (acts : Acts w.frame.thread w.MayWrite heap system.memory small system.memory)
    (holds : w.Holds state small system.memory) (tame : w.scene.isTame state)
    (mem : thread ∈ system.threads) : thread.Protected (charters thread.id) small ∧
      (thread.id ≠ actor.id → thread.Active (charters thread.id) viewed
        (busy system.threads charters thread.id) small system.memory) := by
  refine tracked.bystanders shaped runs.mem (runs.own ▸ acts) holds.tracks
    (fun _ => runs.allowed tracked) (fun child member mark listed mine => ?_) mem
  obtain ⟨-, cell, live, stack, own⟩ := (tracked.guarded member).held listed
  have ⟨typed, framed⟩ := runs.shaped shaped
  exact ⟨cell, (holds.mark runs.called.sound typed framed tame
    ⟨stack, own.trans (mine.trans runs.own.symm)⟩ (tracked.tracks.live live).1
    ((tracked.guarded member).child listed).2.1).1, stack, own.trans mine⟩

end System.Runs

end Tenure

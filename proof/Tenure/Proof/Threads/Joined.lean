import Tenure.Proof.Threads.Retired
import Tenure.Proof.Views.Operations.Lists

/-! # Taking the result of a thread that has finished -/

namespace Tenure

variable {w : World} {heap heap' : Heap} {m m' : Memory} {frame : Frame} {to handle : Var}
  {child : Thread} {cell : Address} {view : View} {path : List Key}

/-- The cell is in that thread's stack. -/
abbrev Address.IsIn (cell : Address) (id : ThreadId) : Prop :=
  cell.root.isStack ∧ cell.root.thread = id

/-- What a join does to memory. -/
structure Memory.Joined (m m' : Memory) (frame : Frame) (to handle : Var) (child : Thread) :
    Prop where
  vacant : m.get (frame.local to) = some .hole
  same {cell : Address} :
    ¬frame.Either to handle cell → ¬cell.IsIn child.id → m'.viewAt cell = m.viewAt cell
  arrived {path : List Key} {view : View} : m'.viewAt ((frame.local to).extend path) = some view →
    m.viewAt (child.result.extend path) = some view
  emptied {path : List Key} {view : View} : m'.viewAt ((frame.local handle).extend path) ≠ some view
  roots {root} : ¬Address.IsIn { root } child.id → (m'.root root).isSome = (m.root root).isSome
  clock : m'.clock = m.clock
  views {view : View} : view ∈ (m.overwrite (frame.owner handle)).views →
    (∀ address, view.region.covers address → ¬address.IsIn child.id) → view ∈ m'.views
  leases {lease} : lease ∈ m.leases → lease.endsBy (frame.local handle) = false →
    lease.endsBy child.result = false → lease ∈ m'.leases

private theorem outlives_bottom {id} :
    (Frame.bottom id 0 0).outlivedBy cell.root ↔ ¬cell.IsIn id := by
  obtain ⟨_ | _ | _, _⟩ := cell <;> simp [Frame.bottom, Address.IsIn, Root.isStack, Root.thread]

theorem Memory.joined (reserved : m.Reserved child.id) (result : child.result.IsIn child.id)
    (foreign : frame.thread ≠ child.id) (different : to ≠ handle) :
    Viewing (m.join frame to handle child) (m.Joined · frame to handle child) := by
  refine present_avoids.bind fun value there => Viewing.vacant.bind fun _ vacant => ?_
  refine Except.Avoids.imp (middle := fun _ => True) (by simp [pop]) fun m' ok _ => ?_
  have popped := popped ok
  have reserved :
    (((m.write (frame.owner handle) .hole).write { address := child.result } .hole).set
      (frame.local to) value).Reserved (Frame.bottom child.id 0 0).thread := fun _ _ _ same there =>
    reserved same (by simpa [root_write] using there)
  have inResult {cell} (inside : child.result.Contains cell) : cell.IsIn child.id := by
    rwa [Address.IsIn, ← inside.1]
  have unviewed {view : View}
    (clear : ∀ address, view.region.covers address → ¬address.IsIn child.id) :
    view.region.overlaps { address := child.result } = false :=
    Bool.eq_false_iff.2 fun overlaps =>
      let ⟨_, covers, inside⟩ := Region.overlaps_iff.1 overlaps
      clear _ covers (inResult (Region.covers_whole.1 inside))
  refine ⟨vacant, fun apart outside => Option.ext fun _ => ?same, fun stored => ?arrived,
    fun {path _} stored => ?emptied, fun outside => ?roots, by simp [popped.clock],
    fun {view} listed clear => ?views,
    by simp +contextual [popped.leases, mem_overwrite_leases, Frame.owner]⟩
  case same =>
    rw [popped.viewAt reserved, outlives_bottom, viewAt_set_outside (apart <| .inl ·),
      viewAt_write_outside (outside ∘ inResult), viewAt_write_outside (apart <| .inr ·)]
    exact and_iff_right outside
  case arrived =>
    exact (viewAt_of_get there).trans (viewAt_set_inside rfl ((popped.viewAt reserved).1 stored).2)
  case emptied =>
    have stored := ((popped.viewAt reserved).1 stored).2
    rw [viewAt_set_outside ((frame.local_apart different).outside path),
      viewAt_write_outside (pointer := { address := child.result })
        (cell := (frame.local handle).extend path) fun inside => foreign (inResult inside).2]
      at stored
    simpa using viewAt_set_inside rfl stored
  case roots =>
    rw [popped.root_below reserved (outlives_bottom.2 outside)]
    simp [root_write]
  case views =>
    refine popped.views.2 ⟨?_, Decidable.or_iff_not_imp_right.2 fun full => ?_⟩
    · rw [set_views, write_views, mem_overwrite_views, mem_access_views, write_views]
      simp [listed, Region.displacedBy, unviewed clear]
    · obtain ⟨path, admits⟩ := Window.isEmpty_eq_false.1 (Bool.eq_false_iff.2 full)
      exact outlives_bottom.2 (clear (view.region.address.extend path) (by simpa))

/-- What a join does to the live views. -/
structure Heap.Joined (heap heap' : Heap) (m' : Memory) (frame : Frame) (to handle : Var)
    (child : Thread) : Prop where
  tracks : Tracks heap' m'
  watch : heap'.watch = heap.watch
  settles : heap.Settles heap'
  same {cell : Address} :
    ¬frame.Either to handle cell → ¬cell.IsIn child.id → heap' cell = heap cell
  arrived {path : List Key} {view : View} : m'.viewAt ((frame.local to).extend path) = some view →
    heap (child.result.extend path) = some view → heap' ((frame.local to).extend path) = some view
  old {cell : Address} {view : View} : heap' cell = some view →
    ∃ cell, heap cell = some view ∧ ¬(frame.local handle).Contains cell

/-- The result moves to the spawner, once the marks in the handle are gone. -/
theorem Tracks.join (sound : w.Sound) (tracks : Tracks heap m) (claimed : w.Claimed heap handle)
    (joined : m.Joined m' w.frame to handle child) (retired : heap.Retired child.id)
    (result : child.result.IsIn child.id) (spawner : child.id.tail = w.frame.thread)
    (foreign : w.frame.thread ≠ child.id)
    (marks : ∀ {cell mark}, heap cell = some mark → (heap.watch mark).child = child.id →
      (w.frame.local handle).Contains cell) :
    ∃ heap', heap.Joined heap' m' w.frame to handle child := by
  let small := heap.filter fun cell _ => ¬(w.frame.local handle).Contains cell
  have sub : small.Sub heap := Heap.filter_sub
  have retired : small.Retired child.id := retired.anti sub
  have ordered := tracks.ordered.anti sub
  have up {id} (inside : id <:+ child.id) (other : id ≠ child.id) : id <:+ w.frame.thread := by
    rw [← spawner]
    generalize child.id = whole at inside other
    cases whole
    · exact inside
    · exact (List.suffix_cons_iff.1 inside).resolve_left other
  have less : Tracks small m := by
    refine ⟨ordered, fun live => tracks.live (sub.live live), tracks.started, tracks.unwatched,
      fun live watched => tracks.rooted (sub.live live) (watched.mono sub), fun global stored => ?_⟩
    have ⟨live, plain, unlent⟩ := tracks.eternal global stored
    exact ⟨Heap.filter_eq_some.2 ⟨live, fun inside => by simp [(w.owns_local inside).1] at global⟩,
      plain, fun _ _ loan => unlent _ _ (loan.mono sub)⟩
  obtain ⟨heap', change, live_iff⟩ := ordered.change (m := m) (m' := m')
    (changed := fun cell => w.frame.Either to handle cell ∨ cell.IsIn child.id)
    (Shifted.pairing (to := w.frame.local to) (source := child.result))
    fun apart => joined.same (apart ∘ .inl) (apart ∘ .inr)
  refine ⟨heap', less.change change (fun live listed => ?views) (Nat.le_of_eq joined.clock.symm)
    (fun live watched stack => ?roots) (fun altered global => ?eternal),
    change.watch, fun _ _ _ _ live loan => (change.settles _ _ _ _ live loan).mono sub,
    fun apart outside => ?same, fun {path view} stored live => ?arrived, fun {cell _} live => ?old⟩
  case views =>
    exact joined.views
      ((World.Spares.refl.overwrite sound (claimed.writing sound)).views (sub.live live) listed)
      fun _ covers inside => retired.unviewed ordered live covers inside.1 inside.2
  case roots =>
    exact (joined.roots (retired live rfl (.inr watched) ·.2)).trans (less.rooted live watched)
  case eternal =>
    simp [altered.elim (·.elim (w.owns_local · |>.1) (w.owns_local · |>.1)) (·.1)] at global
  case same =>
    refine (change.same (not_or.2 ⟨apart, outside⟩)).2.trans (Option.ext fun _ => ?_)
    exact Heap.filter_eq_some.trans (and_iff_left (apart <| .inr ·))
  case old =>
    by_cases altered : w.frame.Either to handle cell ∨ cell.IsIn child.id
    · obtain ⟨old, -, -, live, -⟩ := (live_iff altered).1 live
      exact ⟨old, Heap.filter_eq_some.1 live⟩
    · exact ⟨cell, Heap.filter_eq_some.1 ((change.same altered).2 ▸ live)⟩
  have live : small (child.result.extend path) = some view :=
    Heap.filter_eq_some.2 ⟨live, fun inside =>
      foreign ((w.owns_local inside).2.symm.trans result.2)⟩
  refine (live_iff (.inl (.inl (by simp)))).2 ⟨_, ⟨path, rfl, rfl⟩, stored, live, fun _ =>
    .inr result, fun address covers stack =>
    ⟨.inr ⟨stack, rfl, up (result.2 ▸ (ordered.downhill live covers).thread)
      (retired.unviewed ordered live covers stack)⟩,
    _, _, _, .own _, fun _ _ mark inside => ?_, fun _ => ⟨result.1, retired.imp ?_⟩⟩⟩
  · have ⟨mark, outside⟩ := Heap.filter_eq_some.1 mark
    exact up (result.2 ▸ inside) (outside ∘ marks mark)
  · rintro _ ⟨_, rfl⟩
    exact result.2

end Tenure

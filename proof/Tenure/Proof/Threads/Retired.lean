import Tenure.Proof.Threads.Accesses

/-! # A thread that has finished lends nothing, and once it is joined its marks watch nothing -/

namespace Tenure

variable {system : System} {viewed : Viewed} {charters : ThreadId → Charter} {heap : Heap}
  {m : Memory} {child : Thread} {id : ThreadId} {cell address : Address} {view : View}

/-- No loan starts in the thread's stack. -/
abbrev Heap.Retired (heap : Heap) (id : ThreadId) : Prop := Quiet heap (·.thread = id) true

namespace Heap.Retired

variable (retired : heap.Retired id)
include retired

theorem overwritten (stack : address.root.isStack) (own : address.root.thread = id) :
    heap.Overwritten id address := by
  refine ⟨own ▸ List.suffix_rfl, heap, _, _, stack ▸ Reach.own address, fun path =>
    ⟨by simpa, fun start _ _ starts live _ watches => ?_⟩⟩
  obtain ⟨_, equal⟩ := starts
  obtain ⟨_, watched⟩ := watches.watched (equal ▸ (Reach.own address).extend path)
  refine retired live rfl (.inr watched) (show Way.thread start = id from ?_)
  rw [← Way.thread_append (Loan.not_nil (.inr watched)), equal]
  simpa

theorem unviewed (ordered : Ordered heap) (live : heap cell = some view)
    (covers : view.region.covers address) (stack : address.root.isStack) :
    address.root.thread ≠ id :=
  let ⟨_, loan⟩ := (stack ▸ Reach.own address).loan covers (ordered.born live)
  retired live rfl loan

end Heap.Retired

/-- Giving up the views that it has lent is a last step of the thread's. -/
theorem Tracks.retire (id : ThreadId) (tracks : Tracks heap m) :
    ∃ small, small.Retired id ∧ Tracks small m ∧ Acts id (fun _ => False) heap m small m ∧
      small.Sub heap ∧ ∀ {cell view}, heap cell = some view →
      (∀ path way, Loan heap view path way → way.thread ≠ id) → small cell = some view := by
  let small := heap.filter fun _ view => ∀ path way, Loan heap view path way → way.thread ≠ id
  have sub : small.Sub heap := Heap.filter_sub
  refine ⟨small, fun _ _ _ _ live _ loan => (Heap.filter_eq_some.1 live).2 _ _ (loan.mono sub),
    tracks.shrink sub fun live unlent => Heap.filter_eq_some.2 ⟨live, (unlent · · · |>.elim)⟩,
    ⟨rfl, Nat.le_refl _, fun live _ => ⟨⟨_, sub.live live⟩, fun _ _ loan => loan.mono sub⟩,
      fun _ => .inl rfl, fun live _ => ?stays, fun global live => ?globals, .inl⟩,
    sub, fun live spared => Heap.filter_eq_some.2 ⟨live, spared⟩⟩
  case globals =>
    have unlent := (tracks.eternal (by rw [global]; rfl) (tracks.live live).1).2.2
    exact Heap.filter_eq_some.2 ⟨live, (unlent · · · |>.elim)⟩
  refine Classical.or_iff_not_imp_right.2 fun none => Heap.filter_eq_some.2 ⟨live,
    fun path way loan own => none (.inr ⟨path, way, loan, own, ?_⟩)⟩
  rintro start _ mark ⟨_, rfl⟩ live - watches
  obtain ⟨_, _, _, reach⟩ := loan.leads
  obtain ⟨_, watched⟩ := Heap.Watches.watched (heap := heap) watches reach
  exact (Heap.filter_eq_some.1 live).2 _ _ (.inr watched)
    ((Way.thread_append (Loan.not_nil (.inr watched))).symm.trans own)

theorem System.Tracked.retire (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (mem : child ∈ system.threads)
    (finished : child.running = none) :
    ∃ small, system.Tracked viewed charters small ∧ small.Retired child.id := by
  obtain ⟨small, retired, tracks, acts, sub, kept⟩ := tracked.tracks.retire child.id
  have others {thread} := tracked.bystanders (thread := thread) shaped mem acts tracks nofun
    fun _ member _ listed mine => by
      obtain ⟨holder, holds, same, running, -⟩ := tracked.holder shaped member listed
      simp [shaped.thread_eq holds mem (congrArg _ (same.trans mine)), finished] at running
  refine ⟨small, ⟨tracks, fun member => (others member).1, fun {thread} member => ?_,
    tracked.spawned, fun watching => tracked.marks (sub.watch ▸ watching)⟩, retired⟩
  by_cases same : thread.id = child.id
  case neg => exact (others member).2 same
  obtain rfl := shaped.thread_eq member mem (congrArg _ same)
  have active := tracked.active mem
  rw [Thread.Active, finished] at active ⊢
  intro spawned _ _ stored
  obtain ⟨live, plain, promised⟩ := active spawned stored
  refine ⟨kept live fun _ _ loan own => ?_, plain, fun _ _ loan => promised _ _ (loan.mono sub)⟩
  obtain ⟨_, listed, -, -, -, -, _, _, _, _, -, foreign, -⟩ := promised _ _ loan
  exact foreign (by rw [own, ((tracked.guarded mem).child listed).2.2]; exact List.suffix_rfl)

/-- A thread has joined all its descendants before it finishes. -/
theorem System.Tracked.childless {thread} (tracked : system.Tracked viewed charters heap)
    (shaped : system.Shaped viewed.program) (mem : child ∈ system.threads)
    (finished : child.running = none) (member : thread ∈ system.threads)
    (descends : child.id <:+ thread.id) : thread.id = child.id := by
  generalize equal : thread.id = id at descends
  induction id generalizing thread with
  | nil => exact (List.suffix_nil.1 descends).symm
  | cons _ _ ih =>
    refine ((List.suffix_cons_iff.1 descends).resolve_right fun descends => ?_).symm
    obtain ⟨_, listed⟩ := List.exists_mem_of_ne_nil _ (tracked.spawned member (by simp [equal])).2
    obtain ⟨holder, holds, same, running, -⟩ := tracked.holder shaped member listed
    rw [equal] at same
    simp [shaped.thread_eq holds mem (congrArg _ (same.trans (ih holds same descends))),
      finished] at running

/-- Marks that are gone need watch no longer. -/
theorem Tracks.forget (marks : List View) (tracks : Tracks heap m)
    (gone : ∀ {cell view}, heap cell = some view → view ∉ marks) :
    ∃ heap' : Heap, heap'.view = heap.view ∧
      (∀ mark, heap'.watch mark = if mark ∈ marks then {} else heap.watch mark) ∧ Tracks heap' m ∧
      ∀ {scope id others}, Unnoticed scope id (fun _ => False) others heap m heap' m := by
  let heap' : Heap := ⟨heap.view, fun mark => if mark ∈ marks then {} else heap.watch mark⟩
  have same {cell view} (live : heap cell = some view) : heap'.watch view = heap.watch view :=
    if_neg (gone live)
  have back {way address birth writable} (reach : Reach heap' way address birth writable) :
      Reach heap way address birth writable := reach.rewatch (watch := heap.watch)
  have watched {cell view path way} (live : heap cell = some view) :
      Watched heap' view path way → Watched heap view path way :=
    fun ⟨_, _, _, reach, has⟩ => ⟨_, _, _, back reach, same live ▸ has⟩
  have fewer {cell view} (live : heap cell = some view) (path way) :
      Loan heap' view path way → Loan heap view path way :=
    .imp (.imp_right (.imp fun _ => .imp_right back)) (watched live)
  have saw {mark path address birth strict}
      (sees : (heap'.watch mark).sees path address birth strict) :
      (heap.watch mark).sees path address birth strict := by
    dsimp only [heap'] at sees
    split at sees <;> trivial
  have ordered : Ordered heap' := { tracks.ordered with
    frozen := fun reach => tracks.ordered.frozen (back reach)
    marked := fun sees => tracks.ordered.marked (saw sees)
    unseen := fun live reach => (same live).symm ▸ tracks.ordered.unseen live (back reach) }
  refine ⟨heap', rfl, fun _ => rfl,
    ⟨ordered, tracks.live, tracks.started, fun sees => tracks.unwatched (saw sees),
      fun live minds => tracks.rooted live (watched live minds), fun global stored => ?_⟩,
    Nat.le_refl _, fun live _ => ⟨⟨_, live⟩, fewer live⟩, fun _ _ _ => rfl, fun live _ _ _ => live,
    fun listed _ _ => listed⟩
  have ⟨live, plain, unlent⟩ := tracks.eternal global stored
  exact ⟨live, plain, fun _ _ loan => unlent _ _ (fewer live _ _ loan)⟩

end Tenure

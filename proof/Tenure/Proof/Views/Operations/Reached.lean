import Tenure.Proof.Views.Operations.Slots

/-! # Places that the checker has accessed and the machine has found -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap small : Heap} {m m' : Memory} {names : List Name}
  {place : Place} {how : Access} {way : Way} {pointer : Pointer} {var : Var} {cell : Address}

structure Reached (w : World) (heap : Heap) (place : Place) (names : List Name) (how : Access)
    (way : Way) (pointer : Pointer) : Prop where
  ordered : Ordered heap
  found : w.Found heap place names way pointer
  quiet : Quiet heap (Hits (w.way place.var) place.name.pattern how) how.writes
  permits : ∀ name ∈ names, w.scene.permits how.writes name
  own : w.Owns { root := way.root }

/-- The invariant holds after some steps, which other threads can bear. -/
abbrev Keeps (w : World) (heap : Heap) (m : Memory) (after : Loans) (m' : Memory) : Prop :=
  ∃ heap', w.Holds after heap' m' ∧ Acts w.frame.thread w.MayWrite heap m heap' m'

theorem Keeps.since {m''} (keeps : w.Keeps small m' after m'') (tracks : Tracks heap m)
    (first : Acts w.frame.thread w.MayWrite heap m small m') : w.Keeps heap m after m'' :=
  keeps.imp fun _ => .imp_right (first.trans · tracks)

/-- The call may write no view in another thread's stack. -/
def Confined (w : World) (m : Memory) : Prop :=
  ∀ ⦃cell view⦄, m.viewAt cell = some view → w.MayWrite cell → w.Owns cell

theorem Typed.confined (sound : w.Sound) (typed : w.Typed m) : w.Confined m := by
  rintro cell _ stored (written | fresh)
  · exact (sound.written written).resolve_right (sound.viewless · (typed stored))
  · obtain ⟨_ | _ | _, _⟩ := cell <;> simp_all [Owns, IsOld, Root.isStack, Root.thread]

/-- What an operation that starts in `m` must see to. -/
def Leaves (w : World) (heap : Heap) (m : Memory) (after : Loans) : Outcome → Prop
  | .done m' => w.Confined m' → w.Keeps heap m after m'
  | .failed m' => m' = m

/-- The checker's accesses have ended some views. -/
structure Drops (w : World) (heap small : Heap) (m : Memory) : Prop where
  tracks : Tracks heap m
  sub : small.Sub heap
  acts : Acts w.frame.thread w.MayWrite heap m small m

theorem Drops.trans {least} (first : w.Drops heap small m) (second : w.Drops small least m) :
    w.Drops heap least m :=
  ⟨first.tracks, second.sub.trans first.sub, first.acts.trans second.acts first.tracks⟩

theorem Drops.keeps (drops : w.Drops heap small m) (keeps : w.Keeps small m after m') :
    w.Keeps heap m after m' := keeps.since drops.tracks drops.acts

theorem Drops.leaves {result} (drops : w.Drops heap small m)
    (leaves : Viewing result (w.Leaves small m after)) : Viewing result (w.Leaves heap m after) :=
  leaves.mono fun
    | .done _, keeps => drops.keeps ∘ keeps
    | .failed _, same => same

theorem Found.own {before pattern} (sound : w.Sound) (found : w.Found heap place names way pointer)
    (accessed : w.scene.access before place.var pattern how = some after) :
    w.Owns { root := way.root } := by
  obtain ⟨_, rfl, -⟩ := found.written
  obtain ⟨_, _, start, owns⟩ := sound.way_thread (touched_of_access accessed)
  exact start ▸ owns

theorem Holds.reached (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (reach : w.scene.reach state place how = some (after, names)) :
    ∃ small, w.Drops heap small m ∧ w.Holds after small m ∧ m.Finding w.frame place fun pointer =>
      ∃ way, w.Reached small place names how way pointer := by
  obtain ⟨small, sub, holds', acts, quiet, permits, finding⟩ := holds.reach sound typed reach
  obtain ⟨_, accessed, -⟩ := Option.bind_eq_some_iff.1 reach
  exact ⟨small, ⟨holds.tracks, sub, acts⟩, holds', Memory.Finding.imp finding fun _ =>
    .imp fun _ found => ⟨holds'.tracks.ordered, found, quiet, permits, found.own sound accessed⟩⟩

/-- A shared view may be copied from any place that has been found. -/
theorem Reached.copyable {path view} (reached : w.Reached heap place names how way pointer)
    (admits : pointer.window.admits path) (shared : view.kind.exclusive = false) :
    w.Movable heap (pointer.address.extend path) view :=
  let ⟨_, _, reach⟩ := reached.found.located.reach admits
  ⟨_, _, _, reach, Way.thread_keys.trans reached.own.2 ▸ List.suffix_rfl, by simp [shared]⟩

theorem Reached.comparable (reached : w.Reached heap place names how way pointer)
    (keeps : how ≠ .discard) : Quiet heap (Comparable way) how.writes := by
  obtain ⟨rest, rfl, matched⟩ := reached.found.written
  exact reached.quiet.imp fun _ comparable => .of_comparable matched comparable keeps

theorem Spares.access (spares : w.Spares heap m m')
    (reached : w.Reached heap place names how way pointer)
    (allowed : how.writes → pointer.writable) : w.Spares heap m (m'.access pointer how.writes) :=
  spares.trans
    ⟨reached.ordered.spared reached.found.located allowed (reached.found.quiet reached.quiet),
    Nat.le_refl _, fun _ => id, .inl⟩

/-- The place may be given a new value. -/
structure Writing (w : World) (heap : Heap) (place : Place) (names : List Name) (how : Access)
    (way : Way) (pointer : Pointer) : Prop extends w.Reached heap place names how way pointer where
  writes : how.writes
  allowed : pointer.writable
  whole : pointer.window = .whole

namespace Writing

variable (writing : w.Writing heap place names how way pointer)
include writing

theorem admits {path} : pointer.window.admits path := by simp [writing.whole]

theorem reach : Reach heap way pointer.address pointer.birth true := by
  simpa using writing.found.located.writing writing.allowed (writing.admits (path := []))

theorem stack : pointer.address.root.isStack := writing.reach.isStack writing.ordered

theorem named {path} : w.Named (· ∈ names) path (pointer.address.extend path).way :=
  writing.found.home writing.ordered writing.admits writing.stack

theorem writable : w.Writable names pointer.address := by
  obtain ⟨home, start, mem, matched, isAt⟩ := (writing.named (path := [])).home
  exact ⟨home, mem, start, matched, by simpa using isAt,
    by simpa [writing.writes] using permits_home (writing.permits home mem) matched⟩

theorem overwritten (inside : pointer.address.Contains cell) :
    heap.Overwritten w.frame.thread cell := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  have reach := writing.reach.extend path
  have own : (way ++ keys path).thread = w.frame.thread := Way.thread_keys.trans writing.own.2
  refine ⟨own ▸ reach.thread writing.ordered.downhill, _, _, _, reach, fun more =>
    ⟨Way.thread_keys.trans own, fun _ _ _ starts live _ =>
      Quiet.unwatched (writes := true) ?_ (reach.extend more) starts live rfl⟩⟩
  obtain ⟨rest, rfl, matched⟩ := writing.found.written
  exact writing.quiet.imp (fun _ starts =>
    ⟨rest, matched, .inl ⟨path ++ more, by simpa using starts⟩⟩) fun _ => writing.writes

theorem alterable (sound : w.Sound) (before : w.Confined m) (after : w.Confined m')
    (inside : pointer.address.Contains cell) : w.Alterable heap m m' cell :=
  have writes := writing.writable.mayWrite sound inside
  ⟨inside.1 ▸ writing.stack, writes, writing.overwritten inside,
    (·.elim (before · writes) (after · writes))⟩

theorem movable {view} (keeps : view.kind.exclusive → how ≠ .discard)
    (inside : pointer.address.Contains cell) : w.Movable heap cell view := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  exact ⟨_, _, _, writing.reach.extend path, Way.thread_keys.trans writing.own.2 ▸ List.suffix_rfl,
    fun exclusive => ⟨rfl, (writing.comparable (keeps exclusive)).imp
      (fun _ longer => .inl ((List.prefix_append ..).trans longer)) fun _ => writing.writes⟩⟩

end Writing

theorem Spares.overwrite (sound : w.Sound) (spares : w.Spares heap m m')
    (writing : w.Writing heap place names how way pointer) :
    w.Spares heap m (m'.overwrite pointer) := by
  have quiet := writing.writes ▸ writing.found.quiet writing.quiet
  have located := writing.found.located
  refine spares.trans ⟨fun live listed => Memory.mem_overwrite_views.2 ⟨?_, ?_⟩, Nat.le_refl _,
    fun _ => id, fun {lease} listed => ?_⟩
  · exact writing.ordered.spared located (fun _ => writing.allowed) quiet live listed
  · exact writing.ordered.not_displaced located writing.allowed writing.whole quiet live
  cases ends : lease.endsBy pointer.address
  · exact .inl (Memory.mem_overwrite_leases.2 ⟨listed, ends⟩)
  · exact .inr ⟨_, ends, writing.writable.mayWrite sound (by simp), writing.overwritten (by simp)⟩

theorem Spares.write {value} (sound : w.Sound) (spares : w.Spares heap m m')
    (writing : w.Writing heap place names how way pointer) :
    w.Spares heap m (m'.write pointer value) :=
  (spares.overwrite sound writing).modify

/-! ## Locals -/

theorem permits_local {pattern writes} (own : w.scene.isParameter var = false) :
    w.scene.permits writes ⟨.var var, pattern⟩ := by simp [Scene.permits, Scene.isLocal, own]

theorem owns_local (inside : (w.frame.local var).Contains cell) : w.Owns cell := by
  rw [Owns, ← inside.1]; exact ⟨rfl, rfl⟩

theorem alterable_local (inside : (w.frame.local var).Contains cell)
    (overwritten : heap.Overwritten w.frame.thread cell) : w.Alterable heap m m' cell :=
  ⟨inside.1 ▸ rfl, .inr (by simp [← inside.1]), overwritten, fun _ => owns_local inside⟩

theorem Confined.of_write {value} (confined : w.Confined (m.write (w.frame.owner var) value)) :
    w.Confined m := fun cell _ stored writes =>
  if inside : (w.frame.local var).Contains cell then owns_local inside
  else confined ((Memory.viewAt_write_outside inside).trans stored) writes

theorem Sound.locate_local (sound : w.Sound) (own : w.scene.isParameter var = false) :
    m.locate w.frame { var } = .ok (some (w.frame.owner var)) := by
  have : w.frame.parameters[var]? = none := by simpa [Scene.isParameter, sound.arity] using own
  simp [Memory.locate, Memory.start, Memory.walk, this]

/-- The checker has written the whole of a local. -/
structure Claimed (w : World) (heap : Heap) (var : Var) (how : Access := .write) : Prop where
  own : w.scene.isParameter var = false
  writes : how.writes
  ordered : Ordered heap
  quiet : Quiet heap (Hits (w.way var) .here how) how.writes

theorem Claimed.anti (claimed : w.Claimed heap var how) (sub : small.Sub heap) :
    w.Claimed small var how :=
  { claimed with ordered := claimed.ordered.anti sub, quiet := claimed.quiet.anti sub }

theorem Claimed.writing (sound : w.Sound) (claimed : w.Claimed heap var how) :
    w.Writing heap { var } [Scene.wholeOf var] how (w.frame.local var).way (w.frame.owner var) :=
  ⟨⟨claimed.ordered, found_local sound claimed.own, claimed.quiet,
    List.forall_mem_singleton.2 (permits_local claimed.own), rfl, rfl⟩, claimed.writes, rfl, rfl⟩

theorem Claimed.alterable (sound : w.Sound) (claimed : w.Claimed heap var how)
    (inside : (w.frame.local var).Contains cell) : w.Alterable heap m m' cell :=
  alterable_local inside ((claimed.writing sound).overwritten inside)

theorem _root_.Tenure.Scene.claim_eq_some {scene : Scene} : scene.claim state var = some after ↔
    scene.isParameter var = false ∧ scene.access state var .here .write = some after := by
  simp [Scene.claim, Option.bind_eq_some_iff]

theorem Holds.claim (sound : w.Sound) (holds : w.Holds state heap m)
    (claim : w.scene.claim state var = some after) :
    ∃ small, w.Drops heap small m ∧ w.Holds after small m ∧ w.Claimed small var := by
  obtain ⟨own, accessed⟩ := Scene.claim_eq_some.1 claim
  obtain ⟨small, sub, holds', quiet, acts⟩ := holds.access sound accessed
  exact ⟨small, ⟨holds.tracks, sub, acts⟩, holds', own, rfl, holds'.tracks.ordered, quiet⟩

theorem Holds.claim_two {middle other} (sound : w.Sound) (holds : w.Holds state heap m)
    (first : w.scene.claim state var = some middle)
    (second : w.scene.claim middle other = some after) : ∃ small,
      w.Drops heap small m ∧ w.Holds after small m ∧ w.Claimed small var ∧ w.Claimed small other :=
  let ⟨_, early, holds, one⟩ := holds.claim sound first
  let ⟨small, late, holds, two⟩ := holds.claim sound second
  ⟨small, early.trans late, holds, one.anti late.sub, two⟩

/-- A local is claimed, for what is to come from a place. -/
theorem Holds.claim_reached {middle} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (claim : w.scene.claim state var = some middle)
    (reach : w.scene.reach middle place how = some (after, names)) :
    ∃ small, w.Drops heap small m ∧ w.Holds after small m ∧ w.Claimed small var ∧
      m.Finding w.frame place fun pointer => ∃ way, w.Reached small place names how way pointer :=
  let ⟨_, early, holds, claimed⟩ := holds.claim sound claim
  let ⟨small, late, holds, finding⟩ := holds.reached sound typed reach
  ⟨small, early.trans late, holds, claimed.anti late.sub, finding⟩

end Tenure.World

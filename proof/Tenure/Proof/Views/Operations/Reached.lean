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

theorem Holds.reached (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (reach : w.scene.reach state place how = some (after, names)) :
    ∃ small, small.Sub heap ∧ w.Holds after small m ∧ m.Finding w.frame place fun pointer =>
      ∃ way, w.Reached small place names how way pointer := by
  obtain ⟨small, sub, holds, quiet, permits, finding⟩ := holds.reach sound typed reach
  exact ⟨small, sub, holds, Memory.Finding.imp finding fun _ =>
    .imp fun _ found => ⟨holds.tracks.ordered, found, quiet, permits⟩⟩

theorem Reached.comparable (reached : w.Reached heap place names how way pointer)
    (keeps : how ≠ .discard) : Quiet heap (Comparable way) how.writes := by
  obtain ⟨rest, rfl, matched⟩ := reached.found.written
  exact reached.quiet.imp fun _ comparable => .of_comparable matched comparable keeps

theorem Spares.access (spares : w.Spares heap m m')
    (reached : w.Reached heap place names how way pointer)
    (allowed : how.writes → pointer.writable) : w.Spares heap m (m'.access pointer how.writes) :=
  spares.trans
    ⟨reached.ordered.spared reached.found.located allowed (reached.found.quiet reached.quiet),
    Nat.le_refl _, fun listed _ => listed⟩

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

theorem alterable (sound : w.Sound) (inside : pointer.address.Contains cell) :
    cell.root.isStack ∧ w.MayWrite cell :=
  ⟨inside.1 ▸ writing.stack, writing.writable.mayWrite sound inside⟩

theorem movable (keeps : how ≠ .discard) (inside : pointer.address.Contains cell) :
    Movable heap cell := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  exact ⟨writing.stack, fun _ => Quiet.childless writing.reach
    ((writing.comparable keeps).imp (fun _ => .inl) fun _ => writing.writes)⟩

end Writing

theorem Spares.overwrite (sound : w.Sound) (spares : w.Spares heap m m')
    (writing : w.Writing heap place names how way pointer) :
    w.Spares heap m (m'.overwrite pointer) := by
  have quiet := writing.writes ▸ writing.found.quiet writing.quiet
  have located := writing.found.located
  refine spares.trans ⟨fun live listed =>
    Memory.mem_overwrite_views.2 ⟨?_, ?_⟩, Nat.le_refl _, fun listed safe =>
    Memory.mem_overwrite_leases.2 ⟨listed, safe _ (writing.alterable sound (by simp)).2⟩⟩
  · exact writing.ordered.spared located (fun _ => writing.allowed) quiet live listed
  · exact writing.ordered.not_displaced located writing.allowed writing.whole quiet live

theorem Spares.write {value} (sound : w.Sound) (spares : w.Spares heap m m')
    (writing : w.Writing heap place names how way pointer) :
    w.Spares heap m (m'.write pointer value) :=
  (spares.overwrite sound writing).modify

/-! ## Locals -/

theorem permits_local {pattern writes} (own : w.scene.isParameter var = false) :
    w.scene.permits writes ⟨.var var, pattern⟩ := by simp [Scene.permits, Scene.isLocal, own]

theorem alterable_local (inside : (w.frame.local var).Contains cell) :
    cell.root.isStack ∧ w.MayWrite cell :=
  ⟨inside.1 ▸ rfl, .inr (by simp [← inside.1, Frame.local])⟩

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
    List.forall_mem_singleton.2 (permits_local claimed.own)⟩, claimed.writes, rfl, rfl⟩

theorem _root_.Tenure.Scene.claim_eq_some {scene : Scene} : scene.claim state var = some after ↔
    scene.isParameter var = false ∧ scene.access state var .here .write = some after := by
  simp [Scene.claim, Option.bind_eq_some_iff]

theorem Holds.claim (sound : w.Sound) (holds : w.Holds state heap m)
    (claim : w.scene.claim state var = some after) :
    ∃ small, small.Sub heap ∧ w.Holds after small m ∧ w.Claimed small var := by
  obtain ⟨own, accessed⟩ := Scene.claim_eq_some.1 claim
  obtain ⟨small, sub, holds, quiet⟩ := holds.access sound accessed
  exact ⟨small, sub, holds, own, rfl, holds.tracks.ordered, quiet⟩

/-- The invariant holds of the memory for some heap. -/
abbrev Keeps (w : World) (state : Loans) (m : Memory) : Prop := ∃ heap, w.Holds state heap m

/-- What an operation that starts in `m` must see to. -/
def Leaves (w : World) (m : Memory) (after : Loans) : Outcome → Prop
  | .done m' => w.Keeps after m'
  | .failed m' => m' = m

end Tenure.World

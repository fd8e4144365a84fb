import Tenure.Proof.Views.Operations.Change

/-!
# Changing memory

Each operation first has its accesses made by the checker, while memory stands still. Then memory
changes, and what the checker knows of the changed cells is *stale* until it has rewritten them.
-/

namespace Tenure

variable {w : World} {state : Loans} {heap heap' : Heap} {m m' m'' : Memory}
  {changed : Address → Prop} {moved : Address → Address → Prop}

namespace World

/-- `Holds`, but for what the state says of the stale cells. -/
structure Knows (w : World) (state : Loans) (heap : Heap) (m : Memory) (stale : Address → Prop) :
    Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  held {base path cell view slot} : ¬stale cell → w.At base path cell → w.Visible base path →
    m.viewAt cell = some view → slot ∈ w.scene.slots base → slot.Has path view.kind →
    w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ state.held
  replaced {cell} : cell ∈ state.replaced → w.Replaced cell
  unassigned {base path cell view slot} : ¬stale cell → w.At base path cell →
    Within w.scene.summary.writes base path → m.viewAt cell = some view →
    slot ∈ w.scene.slots base → slot.Has path view.kind → ⟨base, slot⟩ ∉ state.assigned →
    w.Undisturbed heap cell view

/-- Staleness does not matter where there is no view, or in a global. -/
theorem Knows.holds {stale} (knows : w.Knows state heap m stale)
    (harmless : ∀ cell view, stale cell → m.viewAt cell = some view → cell.root.isStack = false) :
    w.Holds state heap m := by
  have unlent {cell view} (isStale : stale cell) (stored : m.viewAt cell = some view) :=
    knows.tracks.unlent (harmless _ _ isStale stored) stored
  refine ⟨knows.tracks, knows.evolved, fun {_ _ cell _ _} isAt visible stored => ?_,
    knows.replaced, fun {_ _ cell _ _} isAt within stored => ?_⟩ <;> by_cases isStale : stale cell
  · exact fun _ _ => .of_unlent (unlent isStale stored)
  · exact knows.held isStale isAt visible stored
  · exact fun _ _ _ => .inr (unlent isStale stored)
  · exact knows.unassigned isStale isAt within stored

theorem Describes.carry {cell old view loans} (describes : w.Describes heap old view loans)
    (settles : heap.Settles heap') (kept : heap old = some view → heap' cell = some view) :
    w.Describes heap' cell view loans :=
  describes.imp_right fun ⟨live, named⟩ =>
    ⟨kept live, fun path way loan => named path way (settles _ _ _ _ (kept live) loan)⟩

/-- The checker has written the cell, and a view in it is in this thread's stack. -/
structure Alterable (w : World) (heap : Heap) (m m' : Memory) (cell : Address) : Prop where
  stack : cell.root.isStack
  writes : w.MayWrite cell
  overwritten : heap.Overwritten w.frame.thread cell
  own {view} : m.viewAt cell = some view ∨ m'.viewAt cell = some view → w.Owns cell

private theorem acts_of_change (tracks : Tracks heap m) (change : Change changed heap heap' m m')
    (spares : w.Spares heap m m')
    (allowed : ∀ {cell}, changed cell → cell.root.isStack → w.Alterable heap m m' cell)
    (undefined : ∀ {cell index}, changed cell → cell.root = .global index → heap cell = none) :
    Acts w.frame.thread w.MayWrite heap m heap' m' := by
  have old {cell view} (live : heap' cell = some view) (early : view.birth < m.clock) :=
    (change.arrives tracks live).2.resolve_right (by omega)
  have calmer := change.calmer tracks
  have written {cell view} (altered : changed cell) (stack : cell.root.isStack)
    (stored : m.viewAt cell = some view ∨ m'.viewAt cell = some view) :=
    And.intro ((allowed altered stack).own stored).2
      ((allowed altered stack).overwritten.anti calmer)
  refine ⟨change.watch, spares.clock,
    fun live early => ⟨old live early, fun _ _ => change.settles _ _ _ _ live⟩,
    fun {cell} stack => ?same, fun {cell _} live stack => ?stays,
    fun global live => (change.same fun altered => ?globals).2.trans live, fun listed =>
    (spares.leases listed).imp_right (.imp fun _ => .imp_right (.imp_right (·.anti calmer)))⟩
  case same =>
    refine Classical.or_iff_not_imp_right.2 fun unwritten => ?_
    by_cases altered : changed cell
    · exact Option.ext fun _ =>
        ⟨fun stored => (unwritten (written altered stack (.inr stored))).elim, fun stored =>
          (unwritten (written altered stack (.inl stored))).elim⟩
    · exact (change.same altered).1
  case stays =>
    by_cases altered : changed cell
    · exact .inr (.inl (written altered stack (.inl (tracks.live live).1)))
    · exact .inl ((change.same altered).2.trans live)
  case globals => simp [undefined altered global] at live

theorem Holds.change (sound : w.Sound) (holds : w.Holds state heap m)
    (change : Change changed heap heap' m m') (spares : w.Spares heap m m')
    (allowed : ∀ {cell}, changed cell → cell.root.isStack → w.Alterable heap m m' cell)
    (undefined : ∀ {cell index}, changed cell → cell.root = .global index → heap cell = none)
    (eternal : ∀ {cell view}, changed cell → cell.root.isStack = false →
      m'.viewAt cell = some view →
      heap' cell = some view ∧ view.kind.marks = false ∧ ∀ path way, ¬Loan heap view path way) :
    w.Knows state heap' m' changed ∧ Acts w.frame.thread w.MayWrite heap m heap' m' := by
  have ⟨tracks, evolved, _, _, _⟩ := holds
  have acts := acts_of_change tracks change spares allowed undefined
  have untouched {cell : Address} (stack : cell.root.isStack) (old : w.IsOld cell.root)
      (unwritten : ¬w.Written cell) : ¬changed cell :=
    fun altered => (allowed altered stack).writes.elim unwritten (· old)
  refine ⟨⟨tracks.change change spares.views spares.clock
      (fun live watched stack => spares.roots stack (tracks.rooted live watched)) eternal,
    ⟨?stays, ?same, ?shrunk, Nat.le_trans evolved.clock spares.clock, ?leases⟩,
    ?held, holds.replaced, ?unassigned⟩, acts⟩
  case stays =>
    intro cell _ old sees safe unwritten
    have live := evolved.stays old sees safe unwritten
    obtain ⟨_, global⟩ | ⟨stack, -⟩ := sees
    · exact acts.globals global live
    · exact (change.same (untouched stack (sound.old old).1 unwritten)).2.trans live
  case same =>
    exact fun stack sees old unwritten =>
      (change.same (untouched stack old unwritten)).1.trans (evolved.same stack sees old unwritten)
  case shrunk =>
    intro _ _ live early
    obtain ⟨⟨_, old⟩, fewer⟩ := acts.shrunk live (Nat.lt_of_lt_of_le early evolved.clock)
    exact (evolved.shrunk old early).imp_right fun fewest _ _ loan => fewest _ _ (fewer _ _ loan)
  case leases =>
    exact fun kept => (spares.leases (evolved.leases kept)).resolve_right
      fun ⟨_, ends, writes, _⟩ => by simp [kept.spared sound writes] at ends
  case held =>
    intro _ _ _ _ _ unchanged isAt visible stored mem has
    have ⟨sameView, sameLive⟩ := change.same unchanged
    exact (holds.held isAt visible (sameView ▸ stored) mem has).carry change.settles sameLive.trans
  case unassigned =>
    intro _ _ _ _ _ unchanged isAt within stored mem has unassigned
    have ⟨sameView, sameLive⟩ := change.same unchanged
    exact (holds.unassigned isAt within (sameView ▸ stored) mem has unassigned).carry sound evolved
      fun live _ => ⟨sameLive.trans live, fun _ _ => change.settles _ _ _ _ (sameLive.trans live)⟩

/-- The machine has ended views, but none that is live. -/
theorem Holds.spared (sound : w.Sound) (holds : w.Holds state heap m) (spares : w.Spares heap m m')
    (same : m'.viewAt = m.viewAt) :
    w.Holds state heap m' ∧ Acts w.frame.thread w.MayWrite heap m heap m' :=
  (holds.change (changed := fun _ => False) sound ⟨holds.tracks.ordered, rfl, fun _ _ _ _ _ =>
    id, fun _ => ⟨congrFun same _, rfl⟩, nofun⟩ spares nofun nofun nofun).imp_left (·.holds nofun)

/-- The thread may take the view in the cell, as nothing was made through it. -/
def Movable (w : World) (heap : Heap) (cell : Address) (view : View) : Prop :=
  ∃ way birth writable, Reach heap way cell birth writable ∧ way.thread <:+ w.frame.thread ∧
    (view.kind.exclusive → writable ∧ Quiet heap (way <+: ·) true)

/-- What is known after views have gone from cell to cell. -/
structure Moves (w : World) (changed : Address → Prop) (moved : Address → Address → Prop)
    (heap heap' : Heap) (m m' : Memory) : Prop where
  acts : Acts w.frame.thread w.MayWrite heap m heap' m'
  settles : heap.Settles heap'
  carried {new old view loans} : moved new old → changed new → m'.viewAt new = some view →
    (view.kind.exclusive → changed old) → w.Movable heap old view →
    w.Describes heap old view loans → w.Describes heap' new view loans
  severed : (∀ cell, ¬moved cell cell) → Severed heap' changed

theorem Holds.rearrange (sound : w.Sound) (holds : w.Holds state heap m)
    (spares : w.Spares heap m m') (pairing : Pairing moved)
    (allowed : ∀ {cell}, changed cell → w.Alterable heap m m' cell)
    (same : ∀ {cell}, ¬changed cell → m'.viewAt cell = m.viewAt cell) :
    ∃ heap', w.Knows state heap' m' changed ∧ w.Moves changed moved heap heap' m m' := by
  have ordered := holds.tracks.ordered
  obtain ⟨heap', change, live_iff⟩ := ordered.change pairing same
  have ⟨knows, acts⟩ := holds.change sound change spares (fun altered _ => allowed altered)
    (fun altered global => by cases global ▸ (allowed altered).stack)
    (fun altered global => by simp [(allowed altered).stack] at global)
  refine ⟨heap', knows, acts, change.settles, ?_, ?_⟩
  · intro _ _ _ _ paired altered stored leaves ⟨_, _, _, reach, near, childless⟩ describes
    have owns := (allowed altered).own (.inr stored)
    exact describes.carry change.settles fun live => (live_iff altered).2 ⟨_, paired, stored, live,
      leaves, ordered.releases live reach owns.1 (owns.2 ▸ near) childless⟩
  · intro strict _ _ _ start passed _ live loan altered
    have ⟨_, _, _, earlier⟩ := (change.settles _ _ _ _ live loan).leads
    have ⟨_, now⟩ := loan.reach change.ordered live
    obtain ⟨_, _, -, was, -⟩ := earlier.passes
    obtain ⟨_, _, -, is, exclusive⟩ := now.passes
    obtain ⟨old, paired, -, came, -⟩ := (live_iff altered).1 is
    exact strict old (ordered.unique was came rfl (exclusive rfl).2 ▸ paired)

end World

end Tenure

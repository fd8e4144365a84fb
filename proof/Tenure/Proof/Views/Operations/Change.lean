import Tenure.Proof.Views.Find
import Tenure.Proof.Views.Operations.Machine

/-!
# Changing memory

Each operation first has its accesses made by the checker, while memory stands still. Then memory
changes, and what the checker knows of the changed cells is *stale* until it has rewritten them.
-/

namespace Tenure

variable {w : World} {state : Loans} {heap heap' : Heap} {m m' m'' : Memory}
  {changed : Address → Prop} {moved : Address → Address → Prop}

/-- Only some cells have changed, and a live view in one of those was live before or is new. -/
structure Change (changed : Address → Prop) (heap heap' : Heap) (m m' : Memory) : Prop where
  ordered : Ordered heap'
  settles : heap.Settles heap'
  same {cell} : ¬changed cell → m'.viewAt cell = m.viewAt cell ∧ heap' cell = heap cell
  arrived {cell view} : changed cell → heap' cell = some view → m'.viewAt cell = some view ∧
    ((∃ old, heap old = some view) ∨ view ∈ m'.views ∧ m.clock ≤ view.birth ∧ view.birth < m'.clock)

/-- Nothing was made through the view in the cell. -/
def Movable (heap : Heap) (cell : Address) : Prop :=
  cell.root.isStack ∧ ∀ view, Quiet heap (cell.way ++ [.through view] <+: ·) true

/-- Each cell is paired with at most one other. -/
def Pairing (moved : Address → Address → Prop) : Prop :=
  ∀ ⦃a b c d⦄, moved a b → moved c d → (a = c ↔ b = d)

/-- No loan goes through a view in any of these cells. -/
def Severed (heap : Heap) (cells : Address → Prop) : Prop :=
  ∀ ⦃cell view path start passed rest⦄, heap cell = some view →
    Loan heap view path (start ++ .through passed :: rest) → ¬cells (Way.address start)

open Classical in
/-- A changed cell's view stays live if it came from the cell paired with it, and was free to. -/
theorem Ordered.change (ordered : Ordered heap) (pairing : Pairing moved)
    (same : ∀ {cell}, ¬changed cell → m'.viewAt cell = m.viewAt cell) :
    ∃ heap', Change changed heap heap' m m' ∧ ∀ {cell view}, changed cell →
      (heap' cell = some view ↔ ∃ old, moved cell old ∧ m'.viewAt cell = some view ∧
        heap old = some view ∧ (view.kind.exclusive → changed old ∧ Movable heap old)) := by
  let Comes (cell old : Address) (view : View) := moved cell old ∧ m'.viewAt cell = some view ∧
    heap old = some view ∧ (view.kind.exclusive → changed old ∧ Movable heap old)
  obtain ⟨source, stays, comes⟩ : ∃ source : Address → Option Address,
      (∀ {cell}, ¬changed cell → source cell = some cell) ∧
        ∀ {cell old}, changed cell → (source cell = some old ↔ ∃ view, Comes cell old view) := by
    refine ⟨fun cell => if changed cell then
      if found : ∃ old view, Comes cell old view then found.choose else none else cell,
      by simp +contextual, fun {cell old} altered => ?_⟩
    simp only [altered, if_true, Option.dite_none_right_eq_some, Option.some.injEq]
    exact ⟨fun ⟨found, equal⟩ => equal ▸ found.choose_spec, fun ⟨view, comes⟩ =>
      have found : ∃ old view, Comes cell old view := ⟨old, view, comes⟩
      ⟨found, found.choose_spec.elim fun _ other => (pairing other.1 comes.1).1 rfl⟩⟩
  have origin {cell old view} (sourced : source cell = some old) (live : heap old = some view) :
      ¬changed cell ∧ cell = old ∨ changed cell ∧ Comes cell old view := by
    by_cases altered : changed cell
    · obtain ⟨_, came⟩ := (comes altered).1 sourced
      exact .inr ⟨altered, Option.some.inj (came.2.2.1.symm.trans live) ▸ came⟩
    · exact .inl ⟨altered, Option.some.inj ((stays altered).symm.trans sourced)⟩
  have ⟨ordered', settles⟩ := ordered.rearrange (source := source)
    (fun a b old view left right live exclusive => by
      obtain ⟨unchanged, rfl⟩ | ⟨-, came⟩ := origin left live <;>
        obtain ⟨unchanged', equal⟩ | ⟨-, came'⟩ := origin right live
      · exact equal.symm
      · exact absurd (came'.2.2.2 exclusive).1 unchanged
      · exact absurd (came.2.2.2 exclusive).1 (equal ▸ unchanged')
      · exact (pairing came.1 came'.1).2 rfl)
    fun _ _ view sourced differ live exclusive =>
      have ⟨_, stack, quiet⟩ := ((origin sourced live).resolve_left (differ ·.2)).2.2.2.2 exclusive
      ⟨stack, quiet view⟩
  have live_iff {cell view} (altered : changed cell) :
      heap.rearrange source cell = some view ↔ ∃ old, Comes cell old view :=
    Heap.rearrange_eq_some.trans <| exists_congr fun _ =>
      ⟨fun ⟨sourced, live⟩ => ((origin sourced live).resolve_left (·.1 altered)).2,
        fun came => ⟨(comes altered).2 ⟨_, came⟩, came.2.2.1⟩⟩
  refine ⟨_, ⟨ordered', settles, fun unchanged => ⟨same unchanged, ?_⟩, fun altered live => ?_⟩,
    live_iff⟩
  · simp [Heap.rearrange, stays unchanged]
  · obtain ⟨old, -, stored, live, -⟩ := (live_iff altered).1 live
    exact ⟨stored, .inl ⟨old, live⟩⟩

namespace World

def MayWrite (w : World) (address : Address) : Prop := w.Written address ∨ ¬w.IsOld address.root

/-- The machine has ended no live view, and no lease that the call must leave. -/
structure Spares (w : World) (heap : Heap) (m m' : Memory) : Prop where
  views {cell view} : heap cell = some view → view ∈ m.views → view ∈ m'.views
  clock : m.clock ≤ m'.clock
  leases {lease} : lease ∈ m.leases →
    (∀ address, w.MayWrite address → lease.pointer.displacedBy address = false) → lease ∈ m'.leases

theorem Spares.refl : w.Spares heap m m := ⟨fun _ => id, Nat.le_refl _, fun listed _ => listed⟩

theorem Spares.trans (first : w.Spares heap m m') (second : w.Spares heap m' m'') :
    w.Spares heap m m'' :=
  ⟨fun live listed => second.views live (first.views live listed),
    Nat.le_trans first.clock second.clock, fun listed safe =>
    second.leases (first.leases listed safe) safe⟩

theorem Spares.anti (spares : w.Spares heap m m') (sub : heap'.Sub heap) : w.Spares heap' m m' :=
  { spares with views := fun live => spares.views (sub live) }

theorem Spares.modify {address change} (spares : w.Spares heap m m') :
    w.Spares heap m (m'.modify address change) :=
  spares.trans ⟨by simp, by simp, by simp +contextual⟩

theorem Spares.holds {way pointer} (spares : w.Spares heap m m') (tracks : Tracks heap m)
    (located : Located heap way pointer) : m'.holds pointer := by
  refine Option.all_eq_true _ _ |>.2 fun view via => ?_
  obtain ⟨_, _, _, _, _, -, -, live⟩ := located.live via
  simpa using spares.views live (tracks.live live).2.1

/-- `Holds`, but for what the state says of the stale cells. -/
structure Knows (w : World) (state : Loans) (heap : Heap) (m : Memory) (stale : Address → Prop) :
    Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  held {base path cell view slot} : ¬stale cell → w.At base path cell → w.Visible base path →
    m.viewAt cell = some view → slot ∈ w.scene.slots base → slot.Has path view.kind →
    w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ state.held
  replaced {cell} : cell ∈ state.replaced → w.Replaced cell

/-- Staleness does not matter where there is no view, or in a global. -/
theorem Knows.holds {stale} (knows : w.Knows state heap m stale)
    (harmless : ∀ cell view, stale cell → m.viewAt cell = some view → cell.root.isStack = false) :
    w.Holds state heap m := by
  refine ⟨knows.tracks, knows.evolved, fun {_ _ cell _ _} isAt visible stored mem has =>
    ?_, knows.replaced⟩
  by_cases isStale : stale cell
  · obtain ⟨live, unlent⟩ := knows.tracks.eternal (harmless _ _ isStale stored) stored
    exact .inr ⟨live, fun path way loan => (unlent path way loan).elim⟩
  · exact knows.held isStale isAt visible stored mem has

theorem Describes.carry {cell old view loans} (describes : w.Describes heap old view loans)
    (settles : heap.Settles heap') (kept : heap old = some view → heap' cell = some view) :
    w.Describes heap' cell view loans :=
  describes.imp_right fun ⟨live, named⟩ =>
    ⟨kept live, fun path way loan => named path way (settles _ _ _ _ (kept live) loan)⟩

theorem Holds.change (sound : w.Sound) (holds : w.Holds state heap m)
    (change : Change changed heap heap' m m') (spares : w.Spares heap m m')
    (allowed : ∀ {cell}, changed cell → cell.root.isStack → w.MayWrite cell)
    (defined : ∀ {cell}, changed cell → cell.root.isStack = false → heap cell = none ∧ ∀ view,
      m'.viewAt cell = some view → heap' cell = some view ∧ ∀ path way, ¬Loan heap view path way) :
    w.Knows state heap' m' changed := by
  have ⟨tracks, evolved, _, _⟩ := holds
  have arrived {cell view} (live : heap' cell = some view) :
      m'.viewAt cell = some view ∧ ((∃ old, heap old = some view) ∨
        view ∈ m'.views ∧ m.clock ≤ view.birth ∧ view.birth < m'.clock) := by
    by_cases altered : changed cell
    · exact change.arrived altered live
    · rw [(change.same altered).1]
      rw [(change.same altered).2] at live
      exact ⟨(tracks.live live).1, .inl ⟨_, live⟩⟩
  have untouched {cell : Address} (stack : cell.root.isStack) (old : w.IsOld cell.root)
    (unwritten : ¬w.Written cell) :
    ¬changed cell := fun altered => (allowed altered stack).elim unwritten (· old)
  refine ⟨⟨change.ordered, fun live => ?live, Nat.lt_of_lt_of_le tracks.started spares.clock,
    ?eternal⟩, ⟨?stays, ?same, ?shrunk, Nat.le_trans evolved.clock spares.clock, fun listed safe =>
    spares.leases (evolved.leases listed safe) safe⟩, ?held, holds.replaced⟩
  case live =>
    obtain ⟨stored, ⟨_, old⟩ | ⟨listed, -, born⟩⟩ := arrived live
    · exact ⟨stored, spares.views old (tracks.live old).2.1,
        Nat.lt_of_lt_of_le (tracks.live old).2.2 spares.clock⟩
    · exact ⟨stored, listed, born⟩
  case eternal =>
    intro cell view global stored
    obtain ⟨live, unlent⟩ : heap' cell = some view ∧ ∀ path way, ¬Loan heap view path way := by
      by_cases altered : changed cell
      · exact (defined altered global).2 view stored
      · exact (change.same altered).2 ▸ tracks.eternal global ((change.same altered).1 ▸ stored)
    exact ⟨live, fun path way loan => unlent path way (change.settles _ _ _ _ live loan)⟩
  case stays =>
    intro cell _ old unwritten
    have live := evolved.stays old unwritten
    refine (change.same fun altered => ?_).2.trans live
    cases stack : cell.root.isStack
    · simp [(defined altered stack).1] at live
    · exact untouched stack (sound.old old).1 unwritten altered
  case same =>
    exact fun stack old unwritten =>
      (change.same (untouched stack old unwritten)).1.trans (evolved.same stack old unwritten)
  case shrunk =>
    intro _ _ live early
    obtain ⟨_, old⟩ := (arrived live).2.resolve_right (by have := evolved.clock; omega)
    exact (evolved.shrunk old early).imp_right fun fewer _ _ loan =>
      fewer _ _ (change.settles _ _ _ _ live loan)
  case held =>
    intro _ _ _ _ _ unchanged isAt visible stored mem has
    have ⟨sameView, sameLive⟩ := change.same unchanged
    exact (holds.held isAt visible (sameView ▸ stored) mem has).carry change.settles sameLive.trans

/-- The machine has ended views, but none that is live. -/
theorem Holds.spared (sound : w.Sound) (holds : w.Holds state heap m) (spares : w.Spares heap m m')
    (same : m'.viewAt = m.viewAt) : w.Holds state heap m' :=
  (holds.change (changed := fun _ => False) sound ⟨holds.tracks.ordered, fun _ _ _ _ _ =>
    id, fun _ => ⟨congrFun same _, rfl⟩, nofun⟩ spares nofun nofun).holds nofun

/-- What is known after views have gone from cell to cell. -/
structure Moves (w : World) (changed : Address → Prop) (moved : Address → Address → Prop)
    (heap heap' : Heap) (m' : Memory) : Prop where
  settles : heap.Settles heap'
  carried {new old view loans} : moved new old → changed new → m'.viewAt new = some view →
    (view.kind.exclusive → changed old ∧ Movable heap old) →
    w.Describes heap old view loans → w.Describes heap' new view loans
  severed : (∀ cell, ¬moved cell cell) → Severed heap' changed

theorem Holds.rearrange (sound : w.Sound) (holds : w.Holds state heap m)
    (spares : w.Spares heap m m') (pairing : Pairing moved)
    (allowed : ∀ {cell}, changed cell → cell.root.isStack ∧ w.MayWrite cell)
    (same : ∀ {cell}, ¬changed cell → m'.viewAt cell = m.viewAt cell) :
    ∃ heap', w.Knows state heap' m' changed ∧ w.Moves changed moved heap heap' m' := by
  have ordered := holds.tracks.ordered
  obtain ⟨heap', change, live_iff⟩ := ordered.change pairing same
  refine ⟨heap', holds.change sound change spares (fun altered _ => (allowed altered).2)
    (fun altered global => by simp [(allowed altered).1] at global), change.settles, ?_, ?_⟩
  · exact fun paired altered stored free describes => describes.carry change.settles
      fun live => (live_iff altered).2 ⟨_, paired, stored, live, free⟩
  · intro strict _ _ _ start passed _ live loan altered
    have ⟨_, _, _, earlier⟩ := change.settles _ _ _ _ live loan
    have ⟨_, _, _, now⟩ := loan
    obtain ⟨_, _, -, was, exclusive⟩ := earlier.passes
    obtain ⟨_, _, -, is, -⟩ := now.passes
    obtain ⟨old, paired, -, came, -⟩ := (live_iff altered).1 is
    exact strict old (ordered.unique was came rfl (exclusive rfl).2 ▸ paired)

end World

end Tenure

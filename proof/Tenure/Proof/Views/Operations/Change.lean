import Tenure.Proof.Views.Acts
import Tenure.Proof.Views.Find
import Tenure.Proof.Views.Operations.Machine

/-! # Changing some cells, and sparing the live views -/

namespace Tenure

variable {w : World} {state : Loans} {heap heap' : Heap} {m m' m'' : Memory}
  {changed : Address → Prop} {moved : Address → Address → Prop}

/-- Only some cells have changed, and a live view in one of those was live before or is new. -/
structure Change (changed : Address → Prop) (heap heap' : Heap) (m m' : Memory) : Prop where
  ordered : Ordered heap'
  watch : heap'.watch = heap.watch
  settles : heap.Settles heap'
  same {cell} : ¬changed cell → m'.viewAt cell = m.viewAt cell ∧ heap' cell = heap cell
  arrived {cell view} : changed cell → heap' cell = some view → m'.viewAt cell = some view ∧
    ((∃ old, heap old = some view) ∨ view ∈ m'.views ∧ m.clock ≤ view.birth ∧ view.birth < m'.clock)

/-- Each cell is paired with at most one other. -/
def Pairing (moved : Address → Address → Prop) : Prop :=
  ∀ ⦃a b c d⦄, moved a b → moved c d → (a = c ↔ b = d)

/-- The same part of two places. -/
def Shifted (to source new old : Address) : Prop :=
  ∃ path, new = to.extend path ∧ old = source.extend path

theorem Shifted.pairing {to source} : Pairing (Shifted to source) := by
  rintro _ _ _ _ ⟨_, rfl, rfl⟩ ⟨_, rfl, rfl⟩
  simp

/-- No loan goes through a view in any of these cells. -/
def Severed (heap : Heap) (cells : Address → Prop) : Prop :=
  ∀ ⦃cell view path start passed rest⦄, heap cell = some view →
    Loan heap view path (start ++ .through passed :: rest) → ¬cells (Way.address start)

open Classical in
/-- A changed cell's view stays live if it came from the cell paired with it, and was free to. -/
theorem Ordered.change (ordered : Ordered heap) (pairing : Pairing moved)
    (same : ∀ {cell}, ¬changed cell → m'.viewAt cell = m.viewAt cell) :
    ∃ heap', Change changed heap heap' m m' ∧ ∀ {cell view}, changed cell →
      (heap' cell = some view ↔ ∃ old, moved cell old ∧ m'.viewAt cell = some view ∧ heap old =
        some view ∧ (view.kind.exclusive → changed old) ∧ heap.Releases view old cell) := by
  let Comes (cell old : Address) (view : View) := moved cell old ∧ m'.viewAt cell = some view ∧
    heap old = some view ∧ (view.kind.exclusive → changed old) ∧ heap.Releases view old cell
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
    (fun _ _ _ sourced differ live => ((origin sourced live).resolve_left (differ ·.2)).2.2.2.2.2)
    (fun a b old view left right live exclusive => by
      obtain ⟨unchanged, rfl⟩ | ⟨-, came⟩ := origin left live <;>
        obtain ⟨unchanged', equal⟩ | ⟨-, came'⟩ := origin right live
      · exact equal.symm
      · exact absurd (came'.2.2.2.1 exclusive) unchanged
      · exact absurd (came.2.2.2.1 exclusive) (equal ▸ unchanged')
      · exact (pairing came.1 came'.1).2 rfl)
  have live_iff {cell view} (altered : changed cell) :
      heap.rearrange source cell = some view ↔ ∃ old, Comes cell old view :=
    Heap.rearrange_eq_some.trans <| exists_congr fun _ =>
      ⟨fun ⟨sourced, live⟩ => ((origin sourced live).resolve_left (·.1 altered)).2,
        fun came => ⟨(comes altered).2 ⟨_, came⟩, came.2.2.1⟩⟩
  refine ⟨_,
    ⟨ordered', rfl, settles, fun unchanged => ⟨same unchanged, ?_⟩, fun altered live => ?_⟩,
    live_iff⟩
  · simp [Heap.rearrange, stays unchanged]
  · obtain ⟨old, -, stored, live, -⟩ := (live_iff altered).1 live
    exact ⟨stored, .inl ⟨old, live⟩⟩

theorem Change.arrives {cell view} (change : Change changed heap heap' m m')
    (tracks : Tracks heap m) (live : heap' cell = some view) :
    m'.viewAt cell = some view ∧ ((∃ old, heap old = some view) ∨
      view ∈ m'.views ∧ m.clock ≤ view.birth ∧ view.birth < m'.clock) := by
  by_cases altered : changed cell
  · exact change.arrived altered live
  · rw [(change.same altered).1]
    rw [(change.same altered).2] at live
    exact ⟨(tracks.live live).1, .inl ⟨_, live⟩⟩

theorem Change.calmer (change : Change changed heap heap' m m')
    (tracks : Tracks heap m) : heap'.Calmer heap :=
  tracks.calmer change.watch fun live _ => (change.arrives tracks live).2.resolve_right (by omega)

theorem Tracks.change (tracks : Tracks heap m) (change : Change changed heap heap' m m')
    (views : ∀ {cell view}, heap cell = some view → view ∈ m.views → view ∈ m'.views)
    (clock : m.clock ≤ m'.clock)
    (roots : ∀ {cell mark path} {address : Address}, heap cell = some mark →
      Watched heap mark path address.way → address.root.isStack → (m'.root address.root).isSome)
    (eternal : ∀ {cell view}, changed cell → cell.root.isStack = false →
      m'.viewAt cell = some view →
      heap' cell = some view ∧ view.kind.marks = false ∧ ∀ path way, ¬Loan heap view path way) :
    Tracks heap' m' where
  ordered := change.ordered
  live live := by
    obtain ⟨stored, ⟨_, old⟩ | ⟨listed, -, born⟩⟩ := change.arrives tracks live
    · exact ⟨stored, views old (tracks.live old).2.1,
        Nat.lt_of_lt_of_le (tracks.live old).2.2 clock⟩
    · exact ⟨stored, listed, born⟩
  started := Nat.lt_of_lt_of_le tracks.started clock
  unwatched sees := Nat.lt_of_lt_of_le (tracks.unwatched (change.watch ▸ sees)) clock
  rooted {_ _ _ address} live watched := by
    obtain ⟨watches, _, old⟩ := change.calmer tracks live watched.watches
    obtain ⟨_, watched⟩ := watches.watched (rest := []) (by simpa using Reach.own address)
    have ⟨_, _, _, reach, _, _, _, _, sees, _⟩ := watched
    obtain rfl := Address.address_way.symm.trans reach.address_eq
    exact roots old watched (tracks.ordered.marked sees).2.2
  eternal {cell view} global stored := by
    obtain ⟨live, plain, unlent⟩ : heap' cell = some view ∧ view.kind.marks = false ∧ ∀ path way,
        ¬Loan heap view path way := by
      by_cases altered : changed cell
      · exact eternal altered global stored
      · exact (change.same altered).2 ▸ tracks.eternal global ((change.same altered).1 ▸ stored)
    exact ⟨live, plain, fun path way loan => unlent path way (change.settles _ _ _ _ live loan)⟩

namespace World

/-- The machine has ended no live view, and a lease only by a write that the checker has seen. -/
structure Spares (w : World) (heap : Heap) (m m' : Memory) : Prop where
  views {cell view} : heap cell = some view → view ∈ m.views → view ∈ m'.views
  clock : m.clock ≤ m'.clock
  roots {root} : root.isStack → (m.root root).isSome → (m'.root root).isSome
  leases {lease} : lease ∈ m.leases → lease ∈ m'.leases ∨
    ∃ address, lease.endsBy address ∧ w.MayWrite address ∧ heap.Overwritten w.frame.thread address

theorem Spares.refl : w.Spares heap m m := ⟨fun _ => id, Nat.le_refl _, fun _ => id, .inl⟩

theorem Spares.trans (first : w.Spares heap m m') (second : w.Spares heap m' m'') :
    w.Spares heap m m'' where
  views live listed := second.views live (first.views live listed)
  clock := Nat.le_trans first.clock second.clock
  roots stack there := second.roots stack (first.roots stack there)
  leases listed := (first.leases listed).elim second.leases .inr

theorem Spares.anti (spares : w.Spares heap m m') (sub : heap'.Sub heap) : w.Spares heap' m m' :=
  { spares with
    views := fun live => spares.views (sub.live live)
    leases := fun listed =>
      (spares.leases listed).imp_right (.imp fun _ => .imp_right (.imp_right (·.anti sub.calmer))) }

theorem Spares.modify {address change} (spares : w.Spares heap m m') :
    w.Spares heap m (m'.modify address change) :=
  spares.trans ⟨by simp, by simp, by simp, by simp +contextual⟩

/-- Globals and shares have no part in it. -/
theorem Spares.beside {globals shares} (spares : w.Spares heap m m') :
    w.Spares heap m { m' with globals, shares } :=
  { spares with
    roots := fun {root} stack there => by
      cases root <;> first | exact spares.roots stack there | cases stack }

theorem Spares.holds {way pointer} (spares : w.Spares heap m m') (tracks : Tracks heap m)
    (located : Located heap way pointer) : m'.holds pointer := by
  refine Option.all_eq_true _ _ |>.2 fun view via => ?_
  obtain ⟨_, _, _, _, _, -, -, live⟩ := located.live via
  simpa using spares.views live (tracks.live live).2.1

end World

end Tenure

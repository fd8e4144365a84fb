import Tenure.Proof.Threads.Interference
import Tenure.Proof.Views.Binding

/-! # What a new thread has borrowed, and so what its marks watch -/

namespace Tenure

/-- The view is one of those that the entry base stands for. -/
def World.Borrows (w : World) (index : Nat) (view : View) : Prop :=
  ∃ var rest writable, w.Finds (.entry index) var rest ⟨view.region, view, writable⟩

/-- What a mark of that kind watches, as `Watch.sees` has it. -/
inductive Pins (scene : Scene) (borrows : Nat → View → Prop) (kind : Kind) :
    List Key → Address → Nat → Bool → Prop
  /-- No other thread may write what a used view covers. -/
  | read {index view address birth} : scene.claims.promise kind = none → kind.exclusive = false →
    index ∈ scene.summary.uses → borrows index view → view.region.covers address →
    address.root.isStack → Pins scene borrows kind [] address birth true
  /-- Nor end an exclusive one by reading. -/
  | older {index view address birth} :
    scene.claims.promise kind = none → kind.exclusive → index ∈ scene.summary.uses →
      borrows index view → view.region.covers address → address.root.isStack → view.kind.exclusive →
      birth < view.birth → Pins scene borrows kind [] address birth true
  /-- Nor read what only exclusive views lead to. -/
  | lent {index view path birth} : scene.claims.promise kind = none → kind.exclusive →
    index ∈ scene.summary.uses → borrows index view → view.region.window.admits path →
    view.region.address.root.isStack → scene.summary.entries[index]?.any (·.writable) →
    Pins scene borrows kind [] (view.region.address.extend path) birth false
  /-- The loans that a view in the result may come to have. -/
  | result {slot pattern index view start path birth} : scene.claims.promise kind = some slot →
    (slot, ⟨.entry index, pattern⟩) ∈ Scene.results scene.summary → index ∉ scene.summary.shares →
    index ∈ scene.summary.uses → borrows index view → view.region.window.admits (start ++ path) →
    view.region.address.root.isStack → pattern.Matches (keys start) → birth < view.birth →
    Pins scene borrows kind path (view.region.address.extend (start ++ path)) birth true

variable {w child : World} {waiting : Loans} {binding : Binding} {index birth : Nat}
  {view mark : View} {kind : Kind} {path : List Key} {address : Address} {way rest : Way}
  {strict writable : Bool} {base : Base} {var : Var} {pointer : Pointer}

theorem Pins.borrowed {scene borrows} (pins : Pins scene borrows kind path address birth strict) :
    address.root.isStack ∧ ∃ index view,
      index ∈ scene.summary.uses ∧ borrows index view ∧ view.region.covers address := by
  cases pins with
  | read _ _ used borrows covers stack | older _ _ used borrows covers stack =>
    exact ⟨stack, _, _, used, borrows, covers⟩
  | lent _ _ used borrows admits stack | result _ _ _ used borrows admits stack =>
    exact ⟨stack, _, _, used, borrows, by simpa⟩

namespace World

theorem Borrows.live (borrows : w.Borrows index view) : ∃ cell, w.before cell = some view := by
  obtain ⟨_, _, _, finds⟩ := borrows
  obtain ⟨cell, _, live, same⟩ := finds.live
  exact ⟨cell, Option.some.inj (congrArg Pointer.via same) ▸ live⟩

theorem Borrows.lends (borrows : w.Borrows index view) (loan : Loan w.before view path way) :
    w.Lends (.entry index) path way := let ⟨_, _, _, finds⟩ := borrows; .entry finds loan

theorem Finds.borrows (finds : w.Finds (.entry index) var rest pointer) :
    ∃ view, w.Borrows index view ∧ pointer.toRegion = view.region := by
  obtain ⟨_, view, -, same⟩ := finds.live
  exact ⟨view, ⟨_, _, _, same ▸ finds⟩, congrArg Pointer.toRegion same⟩

/-- The world of a thread's first call, whose parameters lie at the bottom of its own stack. -/
structure Starts (w child : World) (waiting : Loans) (binding : Binding) : Prop
    extends w.Binds child waiting binding where
  hands : w.Hands child binding
  parent : ∃ number, child.frame.thread = number :: w.frame.thread
  bottom {var : Var} {lease} :
    child.frame.parameters[var]? = some (some lease) → child.Owns lease.pointer.address ∧
      child.ways var = lease.pointer.address.way ∧ child.Covered var [] true
  foreign {cell} {view : View} {path : List Key} {way : Way} : child.before cell = some view →
    Loan child.before view path way → ¬child.frame.thread <:+ way.thread

namespace Starts

variable (starts : w.Starts child waiting binding)
include starts

/-- What the thread has borrowed is in a spawner's stack. -/
theorem above (borrows : child.Borrows index view) (covers : view.region.covers address)
    (stack : address.root.isStack) :
    ¬child.frame.thread <:+ address.root.thread ∧ address.root.thread <:+ w.frame.thread := by
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  obtain ⟨_, live⟩ := borrows.live
  have foreign := starts.foreign live (starts.inner.ordered.own_loan live admits stack)
  obtain ⟨var, _, _, finds⟩ := borrows
  obtain ⟨_, fits⟩ := finds.fits starts.inner
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  obtain ⟨_, _, _, -, -, -, start, ⟨-, owns⟩, -⟩ := starts.inner.leased fits.touched
  have near : view.region.address.root.thread <:+ child.frame.thread :=
    owns.2 ▸ (start ▸ reach).thread starts.inner.ordered.downhill
  obtain ⟨_, parent⟩ := starts.parent
  exact ⟨foreign, (List.suffix_cons_iff.1 (parent ▸ near)).resolve_left fun same =>
    foreign (parent ▸ same ▸ List.suffix_rfl)⟩

theorem quiet (finds : child.Finds base var rest pointer) :
    Quiet child.before (· <+: child.ways var ++ rest ++ keys path) true := by
  obtain ⟨_, fits⟩ := finds.fits starts.inner
  obtain ⟨_, _, _, passed, -⟩ := starts.inner.leased fits.touched
  exact (((starts.bottom passed).2.2.extend (List.nil_prefix (l := rest ++ keys path))).quiet
    starts.inner).imp fun _ shorter => .inr (by simpa using shorter)

theorem writable_of_claim (finds : child.Finds (.entry index) var rest pointer)
    (claimed : child.scene.summary.entries[index]?.any (·.writable)) : pointer.writable := by
  obtain ⟨_, fits⟩ := finds.fits starts.inner
  obtain ⟨_, _, _, passed, -⟩ := starts.inner.leased fits.touched
  have listed : child.scene.summary.entries[index]? = _ := fits.listed
  exact fits.writable (by simpa [listed] using claimed) (starts.bottom passed).2.2

/-- Another thread's way to a borrowed place starts with a loan of a view that the thread uses. -/
theorem trace (finds : child.Finds base var rest pointer)
    (follows : child.scene.summary.follows base)
    (above : Above child.before (child.ways var ++ rest ++ keys path) way)
    (foreign : ¬child.frame.thread <:+ way.thread) :
    ∃ cell index, (cell, index) ∈ child.scene.summary.initial ∧ index ∈ child.scene.summary.uses ∧
      (pointer.writable → cell.slot.kind.exclusive) ∧ ∃ inner start more,
      child.Lends (.entry index) inner start ∧ way = start ++ more ∧
      (more = [] ∨ ∃ view, .through view ∈ more) := by
  induction finds generalizing path way with
  | parameter _ passed =>
    obtain ⟨owns, start, -⟩ := starts.bottom passed
    rw [start, List.append_nil, ← Address.way_extend] at above
    cases (above_own.1 above).2
    exact absurd (owns.2 ▸ List.suffix_rfl) foreign
  | @entry _ _ _ _ _ view _ _ finds admits visible live listed has ih =>
    simp only [← List.append_assoc] at above
    rw [List.append_assoc _ [_]] at above
    obtain older | ⟨-, front, higher, rfl⟩ := above_via.1 above
    · exact ⟨_, _,
        listed, by simpa [Summary.follows] using follows, by simp +contextual [has.2], _, _, [],
          .entry (finds.entry admits visible live listed has) (.inl older), by simp, .inl rfl⟩
    obtain ⟨cell, index, listed, used, strong, inner, start, more, lends, rfl, -⟩ :=
      ih (starts.inner.follows_of_visible visible) higher
        (Way.thread_of_prefix (List.prefix_append ..) higher.not_nil ▸ foreign)
    exact ⟨cell, index, listed, used, (strong <| Bool.and_eq_true_iff.1 · |>.1), inner, start, _,
      lends, List.append_assoc .., .inr ⟨view, by simp⟩⟩

theorem spared (used : index ∈ child.scene.summary.uses) : ¬child.doomed index :=
  starts.inner.not_doomed (base := .entry index) (by simpa [Summary.follows])

theorem pinned {cell exclusive start more} (listed : (cell, index) ∈ child.scene.summary.initial)
    (used : index ∈ child.scene.summary.uses) (strong : exclusive = true → cell.slot.kind.exclusive)
    (lends : child.Lends (.entry index) path start)
    (onward : more = [] ∨ ∃ view, Hop.through view ∈ more) :
    w.Named (· ∈ Scene.pinned child.scene.summary binding exclusive) [] (start ++ more) := by
  obtain ⟨name, rest, bound, matched, means⟩ := starts.lends starts.hands lends (starts.spared used)
  obtain ⟨tail, mem, open'⟩ :
      ∃ tail ∈ [Pattern.deep, .beyond], tail.Matches (keys path ++ more) := by
    obtain rfl | ⟨view, on⟩ := onward
    · exact ⟨.deep, by simp, path, by simp⟩
    · exact ⟨.beyond, by simp, view, by simp [on]⟩
  refine ⟨name.extend tail, _, List.mem_flatMap.2 ⟨_, listed, ?_⟩,
    matched.append open', by simpa [Name.extend] using means.extend more⟩
  dsimp only
  rw [if_pos (by cases exclusive <;> simp_all)]
  exact List.mem_flatMap.2 ⟨name, bound, by grind⟩

/-- Only ways that may write lead to what is lent to the thread. -/
theorem unseen {bound} (pins : Pins child.scene child.Borrows kind path address bound false)
    (reach : Reach child.before way address birth writable) : writable := by
  obtain _ | _ | ⟨-, -, -, ⟨_, _, _, finds⟩, admits, -, claimed⟩ := pins
  obtain ⟨_, fits⟩ := finds.fits starts.inner
  exact starts.inner.ordered.thawed
    (fits.located.writing (starts.writable_of_claim finds claimed) admits)
    (starts.quiet finds) reach

/-- The checker gives a mark all the loans that it watches. -/
theorem named (claims : child.scene.claims = w.scene.claims)
    (reach : Reach child.before way address birth writable)
    (has : Watch.Has ⟨child.frame.thread,
      Pins child.scene child.Borrows kind⟩ kind.exclusive path way.thread address birth writable) :
    w.Named (· ∈ w.scene.markLoans child.scene.summary binding kind) path way := by
  obtain ⟨foreign, -, youngest, strict, pins, older, allowed⟩ := has
  obtain rfl : writable = true := by
    cases strict
    · exact starts.unseen pins reach
    · exact allowed rfl
  have traced {index view var rest writable inner exclusive}
      (used : index ∈ child.scene.summary.uses)
      (finds : child.Finds (.entry index) var rest ⟨View.region view, view, writable⟩)
      (admits : view.region.window.admits inner) (same : address = view.region.address.extend inner)
      (strong : exclusive = true → writable) :
      w.Named (· ∈ Scene.pinned child.scene.summary binding exclusive) [] way := by
    obtain ⟨_, fits⟩ := finds.fits starts.inner
    obtain ⟨_, -, own⟩ := fits.located.reach admits
    obtain ⟨_, _, listed, used, exclusive, _, _, _, lends, rfl, onward⟩ :=
      starts.trace finds (by simpa [Summary.follows])
        (starts.inner.ordered.above own ((starts.quiet finds).imp fun _ => id) (same ▸ reach))
          foreign
    exact starts.pinned listed used (exclusive ∘ strong) lends onward
  cases pins with simp only [Scene.markLoans, ← claims, ‹child.scene.claims.promise kind = _›]
  | read _ shared used borrows covers =>
    obtain ⟨_, admits, same⟩ := Region.covers_iff.1 covers
    obtain ⟨_, _, _, finds⟩ := borrows
    exact traced used finds admits same (by simp [shared])
  | lent _ _ used borrows admits _ claimed =>
    obtain ⟨_, _, _, finds⟩ := borrows
    exact traced used finds admits rfl fun _ => starts.writable_of_claim finds claimed
  | @older _ view _ _ _ _ used borrows covers _ exclusive younger =>
    obtain ⟨_, loan⟩ := reach.loan covers (by omega)
    have lends := borrows.lends loan
    obtain ⟨_, _, writable, finds⟩ := borrows
    generalize same : Pointer.mk view.region view writable = pointer at finds
    cases finds with
    | entry _ _ _ _ listed has =>
      cases Option.some.inj (congrArg Pointer.via same)
      simpa using starts.pinned listed used (fun _ => has.2 ▸ exclusive) lends (.inl rfl)
  | @result slot pattern _ _ start _ _ _ listed plain used borrows admits _ matched younger =>
    obtain ⟨name, rest, bound, outer, means⟩ := starts.lends starts.hands
      (borrows.lends (.inl ⟨admits, birth, by omega, reach⟩)) (starts.spared used)
    have alive : name.base ≠ .ended := fun ended => by
      simpa [ended, Summary.follows] using (Scene.met starts.meets).uses _ used name bound
    refine ⟨w.scene.grow name pattern, _, List.mem_flatMap.2 ⟨_, listed, ?_⟩,
      Scene.grow_matches outer matched, by simpa using means⟩
    dsimp only
    rw [if_pos (by simpa [Summary.isStatic])]
    exact List.mem_map.2 ⟨name, bound, if_neg alive⟩

end Starts

end World

end Tenure

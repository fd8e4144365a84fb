import Tenure.Proof.Views.Binding

/-! # Leaving a call, and going on in its caller -/

namespace Tenure.World

variable {w callee : World} {state exit waiting : Loans} {binding : Binding} {heap : Heap}
  {m m' : Memory} {cell : Address} {view : View} {loans : Name → Prop}

/-- The call's locals have gone, and its summary's exit is true of what it may have written. -/
structure Left (w : World) (exit : Loans) (heap : Heap) (m : Memory) : Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  old {cell : Address} {view : View} : m.viewAt cell = some view → w.IsOld cell.root
  lent {cell : Address} {view : View} {path way} :
    heap cell = some view → Loan heap view path way → w.IsOldWay way
  held {base path} {cell : Address} {view : View} :
    w.At base path cell → Within w.scene.summary.writes base path → m.viewAt cell = some view →
      ∃ slot ∈ w.scene.slots base, Slot.Has slot path view.kind ∧
      (w.Describes heap cell view (fun loan => (⟨base, slot⟩, loan) ∈ exit.held) ∨
        w.Original heap cell view ∧
          ∀ other, ⟨base, other⟩ ∈ exit.replaced → ¬other.Has path view.kind)
  replaced {cell : Cell} : cell ∈ exit.replaced → w.Replaced cell

private theorem local_not_old {base rest way} (sound : w.Entered) (means : w.Means base rest way)
    (old : w.IsOldWay way) : w.scene.isLocal base = false :=
  Bool.eq_false_iff.2 fun own => by
    obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    cases (means_local sound mine).1 means
    exact old.apart (.inl List.prefix_rfl)

/-- Some loan of the view is a place in the call's own locals. -/
private def Dangles (w : World) (heap : Heap) (view : View) : Prop :=
  ∃ path, ∃ address : Address, ¬w.IsOld address.root ∧ Loan heap view path address.way

/-- The views that outlast the call. -/
private noncomputable def outlasting (w : World) (heap : Heap) : Heap :=
  heap.filter fun cell view => w.IsOld cell.root ∧ ¬w.Dangles heap view

private theorem outlasting_eq_some : w.outlasting heap cell = some view ↔
    heap cell = some view ∧ w.IsOld cell.root ∧ ¬w.Dangles heap view :=
  Heap.filter_eq_some

private theorem outlasting_loan {path way} (live : w.outlasting heap cell = some view)
    (loan : Loan (w.outlasting heap) view path way) : w.IsOldWay way := by
  obtain ⟨address, _, _, reach⟩ :
    ∃ address birth writable, Reach (w.outlasting heap) way address birth writable :=
    loan.elim (fun ⟨_, _, _, reach⟩ => ⟨_, _, _, reach⟩) fun ⟨_, _, _, reach, _⟩ => ⟨_, _, _, reach⟩
  obtain rfl | old := reach.own_or_stored w.IsOld (outlasting_eq_some.1 · |>.2.1)
  · exact ⟨_, _, rfl, Classical.byContradiction fun fresh =>
      (outlasting_eq_some.1 live).2.2 ⟨_, address, fresh, loan.mono Heap.filter_sub⟩⟩
  · exact old

private theorem disturbed_local {exclusive} (fresh : ¬w.IsOld cell.root) :
    (w.outlasting heap).Disturbed w.frame.thread exclusive cell.way := by
  refine ⟨(owns_of_fresh fresh).2, fun start _ mark shorter live _ watches => ?_⟩
  obtain ⟨_, watched⟩ := shorter.elim fun _ equal => watches.watched (equal ▸ Reach.own cell)
  obtain ⟨_, _, rfl, old⟩ := outlasting_loan live (.inr watched)
  cases (List.cons_prefix_cons.1 shorter).1
  exact fresh old

private theorem overwritten_local (fresh : ¬w.IsOld cell.root) :
    cell.root.thread = w.frame.thread ∧ (w.outlasting heap).Overwritten w.frame.thread cell :=
  have owns := owns_of_fresh fresh
  ⟨owns.2, owns.2 ▸ List.suffix_rfl, heap, _, _, owns.1 ▸ Reach.own cell,
    fun path => Address.way_extend ▸ disturbed_local (cell := cell.extend path) fresh⟩

private theorem pop_tracks (tracks : Tracks heap m) (popped : m.Popped m' w.frame)
    (reserved : m.Reserved w.frame.thread) : Tracks (w.outlasting heap) m' := by
  have sub : (w.outlasting heap).Sub heap := Heap.filter_sub
  refine ⟨tracks.ordered.anti sub, fun {_ view} live => ?_, popped.clock ▸ tracks.started,
    popped.clock ▸ tracks.unwatched, fun live watched => ?_, fun global stored => ?_⟩
  · obtain ⟨live, old, stays⟩ := outlasting_eq_some.1 live
    obtain ⟨stored, listed, born⟩ := tracks.live live
    refine ⟨(popped.viewAt reserved).2 ⟨old, stored⟩, popped.views.2 ⟨listed, ?_⟩,
      popped.clock ▸ born⟩
    refine Classical.or_iff_not_imp_left.2 fun fresh => Classical.byContradiction fun nonempty => ?_
    obtain ⟨path, admits⟩ := Window.isEmpty_eq_false.1 (by simpa using nonempty)
    exact stays ⟨_, view.region.address.extend path, fresh,
      tracks.ordered.own_loan live admits (owns_of_fresh fresh).1⟩
  · rw [popped.root_below reserved (outlasting_loan live (.inr watched)).root]
    exact tracks.rooted (sub.live live) (watched.mono sub)
  · obtain ⟨old, stored⟩ := (popped.viewAt reserved).1 stored
    obtain ⟨live, plain, unlent⟩ := tracks.eternal global stored
    exact ⟨outlasting_eq_some.2 ⟨live, old, fun ⟨_, _, _, loan⟩ => unlent _ _ loan⟩, plain,
      fun _ _ loan => unlent _ _ (loan.mono sub)⟩

private theorem pop_acts (tracks : Tracks heap m) (popped : m.Popped m' w.frame)
    (reserved : m.Reserved w.frame.thread) :
    Acts w.frame.thread w.MayWrite heap m (w.outlasting heap) m' := by
  have sub : (w.outlasting heap).Sub heap := Heap.filter_sub
  refine ⟨rfl, Nat.le_of_eq popped.clock.symm, fun live _ =>
    ⟨⟨_, sub.live live⟩, fun _ _ loan => loan.mono sub⟩, fun {cell} _ =>
    ?_, fun {cell view} live _ => ?_, fun global live => ?_, (.inl <| popped.leases ▸ ·)⟩
  · refine (Classical.em (w.IsOld cell.root)).imp (fun old => Option.ext fun _ =>
      ?_) overwritten_local
    simp [popped.viewAt reserved, old]
  · by_cases old : w.IsOld cell.root
    case neg => exact .inr (.inl (overwritten_local old))
    by_cases dangles : w.Dangles heap view
    · obtain ⟨_, _, fresh, loan⟩ := dangles
      exact .inr (.inr ⟨_, _, loan, disturbed_local fresh⟩)
    · exact .inl (outlasting_eq_some.2 ⟨live, old, dangles⟩)
  · exact outlasting_eq_some.2
      ⟨live, by simp [IsOld, Frame.outlivedBy, global], fun ⟨_, _, _, loan⟩ =>
        (tracks.eternal (by simp [global, Root.isStack]) (tracks.live live).1).2.2 _ _ loan⟩

theorem Holds.leave (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (leaves : w.scene.leaves state exit) (popped : m.Popped m' w.frame)
    (reserved : m.Reserved w.frame.thread) :
    ∃ small, w.Left exit small m' ∧ Acts w.frame.thread w.MayWrite heap m small m' := by
  have sub : (w.outlasting heap).Sub heap := Heap.filter_sub
  have spared {cell view} (old : w.IsOld cell.root) (live : heap cell = some view)
      (quiet : w.before cell = some view ∨ ∀ path way, ¬Loan heap view path way) :
      w.outlasting heap cell = some view :=
    outlasting_eq_some.2 ⟨live, old, fun ⟨_, _, fresh, loan⟩ => quiet.elim (fun old => fresh
      (sound.old_loan old ((holds.evolved.shrunk live (sound.old old).2.1).2 _ _ loan)).root)
      (· _ _ loan)⟩
  have evolved := holds.evolved.shrink sub fun old live => spared (sound.old old).1 live (.inl old)
  simp only [Scene.leaves, Bool.and_eq_true, List.all_eq_true, Prod.forall] at leaves
  refine ⟨_, ⟨pop_tracks holds.tracks popped reserved,
    { evolved with
      same := fun stack sees old unwritten =>
        .trans (Option.ext fun _ => by simp [popped.viewAt reserved, old])
          (evolved.same stack sees old unwritten)
      clock := popped.clock ▸ evolved.clock
      leases := popped.leases ▸ evolved.leases },
    ((popped.viewAt reserved).1 · |>.1), outlasting_loan,
      fun {base path cell view} isAt within stored => ?_,
    fun mem =>
      holds.replaced (by simpa using leaves.1 _ mem)⟩, pop_acts holds.tracks popped reserved⟩
  obtain ⟨old, stored⟩ := (popped.viewAt reserved).1 stored
  obtain ⟨slot, mem, has⟩ := isAt.has sound (sound.plain_of_visible within.visible) (typed stored)
  refine ⟨slot, mem, has, ?_⟩
  by_cases alone : Scene.isLeftAlone state exit ⟨base, slot⟩
  · simp only [Scene.isLeftAlone, Bool.and_eq_true, List.all_eq_true] at alone
    refine ((holds.unassigned isAt within stored mem has (by simpa using alone.1)).shrink sub
      (spared old)).symm.imp .of_unlent (⟨·, fun _ replaced has' => ?_⟩)
    simpa [Cell.isAt_of_has (home := { base }) (start := []) rfl has has'] using alone.2 _ replaced
  left
  by_cases ended : exit.allows ⟨base, slot⟩ .ended
  · exact Describes.allowed (loans := (· = .ended)) (.inl ⟨_, rfl, trivial⟩) (by simpa)
  have allowed loan (held : (⟨base, slot⟩, loan) ∈ state.held) :
      if w.scene.isLocal loan.base then loan.pattern.isRoute else exit.allows
        ⟨base, slot⟩ loan := by
    obtain ⟨effect, listed, rfl, start, matched, shorter⟩ := within
    have := matched.overlaps has.1 (.inl (keys_prefix.2 shorter))
    have := leaves.2 _ _ held
    grind
  refine Describes.allowed (loans := fun loan =>
    (⟨base, slot⟩, loan) ∈ state.held ∧ w.scene.isLocal loan.base = false)
    ((holds.held isAt within.visible stored mem has).imp ?_ fun ⟨live, named⟩ => ?_)
    fun loan ⟨held, outside⟩ => by simpa [outside] using allowed loan held
  · rintro ⟨⟨base, _⟩, held, doomed⟩
    exact ⟨_, ⟨held, by cases base <;> first | rfl | cases doomed⟩, doomed⟩
  have live' : w.outlasting heap cell = some view :=
      outlasting_eq_some.2 ⟨live, old, fun ⟨_, _, fresh, loan⟩ => by
    obtain ⟨home, _, held, matched, isAt⟩ := (named _ _ loan).home
    refine fresh (isAt.old sound (Bool.eq_false_iff.2 fun own => ?_))
    simpa [own, matched.not_route] using allowed home held⟩
  refine ⟨live', fun _ _ loan => ?_⟩
  obtain ⟨name, rest, held, matched, means⟩ := named _ _ (loan.mono sub)
  exact ⟨name, rest, ⟨held, local_not_old sound means (outlasting_loan live' loan)⟩, matched, means⟩

namespace Calls

variable (calls : w.Calls callee waiting binding)
include calls

theorem unwritten (old : w.IsOld cell.root) (unwritten : ¬w.Written cell) : ¬callee.Written cell :=
  fun written => (calls.mayWrite (.inl written)).elim unwritten (· old)

theorem sees (sees : w.Sees cell) : callee.Sees cell := by rwa [Sees, calls.scope, calls.thread]

theorem safe (safe : w.Safe heap view) : callee.Safe heap view := by
  rwa [Safe, calls.scope, calls.thread]

theorem evolved (inner : callee.Evolved heap m) : w.Evolved heap m := by
  have outer := calls.holds.evolved
  refine ⟨fun live sees safe unwritten => ?_, fun stack sees old unwritten => ?_, fun live born =>
    ?_, Nat.le_trans outer.clock inner.clock, fun kept =>
    inner.leases (.inl (calls.beneath ▸ kept))⟩
  · have stays := outer.stays live sees safe unwritten
    exact inner.stays stays (calls.sees sees)
      (calls.safe (safe.anti (outer.shrunk stays (calls.sound.old live).2.1).2))
      (calls.unwritten (calls.sound.old live).1 unwritten)
  · exact (inner.same stack (calls.sees sees) (calls.older old)
      (calls.unwritten old unwritten)).trans (outer.same stack sees old unwritten)
  · obtain ⟨⟨_, live⟩, fewer⟩ := inner.shrunk live (Nat.lt_of_lt_of_le born outer.clock)
    exact (outer.shrunk live born).imp_right fun fewest _ _ loan => fewest _ _ (fewer _ _ loan)

theorem rename (left : callee.Left exit heap m)
    (describes : callee.Describes heap cell view loans) : w.Describes heap cell view fun name =>
      ∃ loan, loans loan ∧ name ∈ w.scene.rename binding loan := by
  have base (name : Name) (pattern) :
      (if name.base = .ended then name else w.scene.grow name pattern).base = name.base := by
    split <;> simp
  by_cases doomed : ∃ loan, loans loan ∧ ∃ name ∈ binding.names loan.base, w.Doomed name.base
  · obtain ⟨loan, mem, name, bound, doomed⟩ := doomed
    exact .inl ⟨_, ⟨loan, mem, List.mem_map_of_mem bound⟩, by rwa [base]⟩
  have spared loan (mem : loans loan) : ¬callee.Doomed loan.base := by
    refine fun lost => doomed ⟨loan, mem, ?_⟩
    cases equal : loan.base <;> rw [equal] at lost
    · cases lost
    · exact calls.blamed lost
    · exact ⟨.ended, .head _, trivial⟩
  obtain ⟨live, named⟩ := describes.resolve_left fun ⟨loan, mem, lost⟩ => spared loan mem lost
  refine .inr ⟨live, fun _ _ lent => ?_⟩
  obtain ⟨loan, rest, mem, inner, means⟩ := named _ _ lent
  obtain ⟨name, bound, start, outer, means⟩ :=
    calls.means means (local_not_old calls.inner means (left.lent live lent)) (spared loan mem)
  have alive : name.base ≠ .ended := fun ended => doomed ⟨loan, mem, name, bound, ended ▸ trivial⟩
  exact ⟨w.scene.grow name loan.pattern, _, ⟨loan, mem, List.mem_map.2 ⟨name, bound, if_neg alive⟩⟩,
    Scene.grow_matches outer inner, by simpa using means⟩

/-- A slot that the caller clears is one whose every cell the callee has replaced. -/
theorem cleared {inner outer : Cell} {path} (replaced : callee.Replaced inner)
    (within : outer ∈ w.scene.within binding inner)
    (matched : outer.slot.pattern.Matches (keys path)) :
    w.scene.isSingle outer.base ∧ ∃ address, w.At outer.base path address ∧
      (w.scene.isLocal outer.base ∨ Within w.scene.summary.writes outer.base path) ∧
      ∃ part, callee.At inner.base part address ∧ Within callee.scene.summary.writes inner.base part
        ∧ inner.slot.Has part outer.slot.kind := by
  simp only [Scene.within, List.mem_flatMap, Option.mem_toList, List.mem_map, List.mem_filter,
    Slot.subset, Bool.and_eq_true, decide_eq_true_eq] at within
  obtain ⟨home, exact, slot, ⟨-, kind, subset⟩, rfl⟩ := within
  obtain ⟨-, -, single, exact, only⟩ := Scene.exactHome_eq exact
  obtain ⟨_, _, equal, front, back⟩ := (matched.mono subset).of_append exact
  obtain ⟨start, part, rfl, rfl, rfl⟩ := keys_eq_append equal
  obtain ⟨within, address, isAt⟩ := replaced part back
  obtain ⟨name, bound, start', outer, isAt', permitted⟩ := calls.written isAt within
  cases only name bound outer.not_route
  cases keys_injective (front.unique outer exact)
  exact ⟨single, address, isAt', permitted, part, isAt, within, back, kind.symm⟩

/-- After the call, a view has loans that the exit gives its slot, or it was there before and the
slot is not cleared. -/
theorem outcome {base path slot} (left : callee.Left exit heap m) (isAt : w.At base path cell)
    (visible : w.Visible base path) (stored : m.viewAt cell = some view)
    (mem : slot ∈ w.scene.slots base) (has : slot.Has path view.kind) :
    w.Describes heap cell view (fun loan => (⟨base, slot⟩, loan) ∈ w.scene.outputs binding exit) ∨
      callee.Original heap cell view ∧
        ⟨base, slot⟩ ∉ exit.replaced.flatMap (w.scene.within binding) := by
  have replaced (cleared : ⟨base, slot⟩ ∈ exit.replaced.flatMap (w.scene.within binding)) :
      ∃ inner ∈ exit.replaced, ∃ part, callee.At inner.base part cell ∧
        Within callee.scene.summary.writes inner.base part ∧ inner.slot.Has part view.kind := by
    obtain ⟨inner, listed, within⟩ := List.mem_flatMap.1 cleared
    obtain ⟨single, _, isAt', -, found⟩ := calls.cleared (left.replaced listed) within has.1
    exact ⟨inner, listed, has.2 ▸ isAt'.unique calls.sound single isAt ▸ found⟩
  by_cases written : callee.Written cell
  · obtain ⟨_, _, isAt', within⟩ := written
    obtain ⟨home, bound, start, matched, isAt'', permitted⟩ := calls.written isAt' within
    obtain ⟨rfl, rfl⟩ := isAt''.separate calls.sound isAt permitted visible
    obtain ⟨inner, -, has', describes | ⟨original, kept⟩⟩ := left.held isAt' within stored
    · refine .inl ((calls.rename left describes).mono fun name ⟨loan, listed, renamed⟩ => ?_)
      exact List.mem_flatMap.2 ⟨_, listed, List.mem_flatMap.2 ⟨_, Scene.mem_cells.2
        ⟨home, bound, mem, Cell.isAt_of_has matched has' has⟩, List.mem_map_of_mem renamed⟩⟩
    refine .inr ⟨original, fun cleared => ?_⟩
    obtain ⟨⟨_, other⟩, listed, _, same, covered, replaces⟩ := replaced cleared
    obtain ⟨rfl, rfl⟩ := same.separate calls.inner isAt' (.inr covered) within.visible
    exact kept other listed replaces
  cases stack : cell.root.isStack
  · exact .inl (.of_unlent (left.tracks.unlent stack stored))
  have sees := calls.sees (isAt.sees calls.sound visible stack)
  refine .inr ⟨⟨left.evolved.same stack sees (left.old stored) written ▸ stored,
    (left.evolved.stays · sees · written)⟩, fun cleared => ?_⟩
  obtain ⟨_, -, _, same, within, -⟩ := replaced cleared
  exact written ⟨_, _, same, within⟩

theorem resume (left : callee.Left exit heap m) :
    w.Holds (w.scene.resume waiting binding exit) heap m := by
  have stays {cell view} (original : callee.Original heap cell view)
      (live : callee.before cell = some view) (safe : w.Safe callee.before view) :=
    have stays := original.2 live (calls.safe safe)
    And.intro stays (left.evolved.shrunk stays (calls.inner.old live).2.1).2
  refine ⟨left.tracks, calls.evolved left.evolved, fun isAt visible stored mem has => ?held,
    fun mem => ?replaced, fun isAt within stored mem has unassigned => ?unassigned⟩
  case held =>
    obtain describes | ⟨original, kept⟩ := calls.outcome left isAt visible stored mem has
    · exact describes.mono fun _ => (Scene.mem_add.2 <| .inl ·)
    exact (calls.holds.carry calls.sound calls.tame isAt visible original.1 mem has
      (stays original)).mono fun _ held => Scene.mem_add.2 (.inr (Scene.mem_clear.2 ⟨held, kept⟩))
  case replaced =>
    rcases Scene.mem_clear_replaced mem with old | ⟨cleared, outside⟩
    · exact calls.holds.replaced old
    obtain ⟨_, listed, within⟩ := List.mem_flatMap.1 cleared
    intro path matched
    obtain ⟨-, address, isAt, permitted, -⟩ := calls.cleared (left.replaced listed) within matched
    exact ⟨permitted.resolve_left (by simp [outside]), address, isAt⟩
  case unassigned =>
    have ⟨before, ungained⟩ :=
      Scene.unassigned_of_add unassigned (calls.sound.outside_of_written within)
    obtain describes | ⟨original, -⟩ := calls.outcome left isAt within.visible stored mem has
    · exact .inr (describes.unlent ungained)
    exact (calls.holds.unassigned isAt within original.1 mem has
      (Scene.unassigned_of_clear before)).carry calls.sound calls.holds.evolved (stays original)

end Calls

end Tenure.World

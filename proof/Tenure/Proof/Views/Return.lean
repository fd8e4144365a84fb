import Tenure.Proof.Views.Binding

/-! # Leaving a call, and going on in its caller -/

namespace Tenure.World

variable {w callee : World} {state exit waiting : Loans} {binding : Binding} {heap : Heap} {m m' : Memory}
  {cell : Address} {view : View} {loans : Name → Prop}

/-- The call's locals have gone, and its summary's exit is true of what it may have written. -/
structure Left (w : World) (exit : Loans) (heap : Heap) (m : Memory) : Prop where
  tracks : Tracks heap m
  evolved : w.Evolved heap m
  old {cell : Address} {view : View} : m.viewAt cell = some view → w.IsOld cell.root
  lent {cell : Address} {view : View} {path way} : heap cell = some view → Loan heap view path way → w.IsOldWay way
  held {base path} {cell : Address} {view : View} : w.At base path cell → Within w.scene.summary.writes base path →
    m.viewAt cell = some view → ∃ slot, Slot.Has slot path view.kind ∧
      w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ exit.held
  replaced {cell : Cell} : cell ∈ exit.replaced → w.Replaced cell

private theorem local_not_old {base rest way} (sound : w.Sound) (means : w.Means base rest way)
    (old : w.IsOldWay way) : w.scene.isLocal base = false :=
  Bool.eq_false_iff.2 fun own => by
    obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    cases (means_local sound mine).1 means
    exact old.apart (.inl List.prefix_rfl)

/-- A view of anything on the stack has that place's own way as a loan. -/
private theorem own_loan (ordered : Ordered heap) (live : heap cell = some view)
    (nonempty : view.region.window.isEmpty = false) (fresh : ¬w.IsOld view.region.address.root) :
    ∃ path, Loan heap view path (view.region.address.extend path).way := by
  obtain ⟨path, admits⟩ := Window.isEmpty_eq_false.1 nonempty
  have stack : view.region.address.root.isStack := by
    cases root : view.region.address.root <;> simp_all [Root.isStack]
  exact ⟨path, admits, 0, ordered.born live, stack ▸ Reach.own (view.region.address.extend path)⟩

open Classical in
theorem Holds.leave (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (leaves : w.scene.leaves state exit) (popped : m.Popped m' w.frame.base) : ∃ small, w.Left exit small m' := by
  let Stays (view : View) := view.region.window.isEmpty = false → w.IsOld view.region.address.root
  let small : Heap := fun cell => (heap cell).filter fun view => w.IsOld cell.root ∧ Stays view
  have kept {cell view} : small cell = some view ↔ heap cell = some view ∧ w.IsOld cell.root ∧ Stays view := by
    simp only [small, Option.filter_eq_some_iff, decide_eq_true_eq]
  have sub : small.Sub heap := fun _ _ live => (kept.1 live).1
  have lent {cell view path way} (live : small cell = some view) (loan : Loan small view path way) : w.IsOldWay way :=
    loan.2.elim fun _ found => old_reach found.2 (kept.1 · |>.2.1)
      ((kept.1 live).2.2 (Window.isEmpty_eq_false.2 ⟨_, loan.1⟩))
  have tracks := holds.tracks
  have evolved := holds.evolved.shrink sub fun old live => kept.2 ⟨live, (sound.old old).1, (sound.old old).2.2.1⟩
  simp only [Scene.leaves, Bool.and_eq_true, List.all_eq_true, Prod.forall] at leaves
  refine ⟨small, ⟨tracks.ordered.anti sub, fun live => ?_, popped.clock ▸ tracks.started, fun global stored => ?_⟩,
    { evolved with
      same := fun stack old unwritten => .trans (Option.ext fun _ => by simp [popped.viewAt, old])
        (evolved.same stack old unwritten)
      clock := popped.clock ▸ evolved.clock
      leases := popped.leases ▸ evolved.leases },
    (popped.viewAt.1 · |>.1), lent, fun {base path cell view} isAt within stored => ?_,
    fun mem => holds.replaced (by simpa using leaves.1 _ mem)⟩
  · have := tracks.live (sub live)
    have := kept.1 live
    grind [popped.viewAt, popped.views, popped.clock]
  · obtain ⟨old, stored⟩ := popped.viewAt.1 stored
    obtain ⟨live, unlent⟩ := tracks.eternal global stored
    exact ⟨kept.2 ⟨live, old, fun nonempty => byContradiction fun fresh =>
      (own_loan tracks.ordered live nonempty fresh).elim (unlent · _)⟩, fun _ _ loan => unlent _ _ (loan.mono sub)⟩
  obtain ⟨old, stored⟩ := popped.viewAt.1 stored
  obtain ⟨slot, mem, has⟩ := isAt.has sound (typed stored)
  refine ⟨slot, has, ?_⟩
  by_cases ended : exit.allows ⟨base, slot⟩ .ended
  · exact Describes.allowed (loans := (· = .ended)) (.inl ⟨_, rfl, trivial⟩) (by simpa)
  have allowed loan (held : (⟨base, slot⟩, loan) ∈ state.held) :
      if w.scene.isLocal loan.base then loan.pattern.isRoute else exit.allows ⟨base, slot⟩ loan := by
    obtain ⟨effect, listed, rfl, start, matched, shorter⟩ := within
    have := matched.overlaps has.1 (.inl (keys_prefix.2 shorter))
    have := leaves.2 _ _ held
    grind
  refine Describes.allowed (loans := fun loan => (⟨base, slot⟩, loan) ∈ state.held ∧ w.scene.isLocal loan.base = false)
    ((holds.held isAt within.visible stored mem has).imp ?_ fun ⟨live, named⟩ => ?_)
    fun loan ⟨held, outside⟩ => by simpa [outside] using allowed loan held
  · rintro ⟨⟨base, _⟩, held, doomed⟩
    exact ⟨_, ⟨held, by cases base <;> first | rfl | cases doomed⟩, doomed⟩
  have live' : small cell = some view := kept.2 ⟨live, old, fun nonempty => byContradiction fun fresh => by
    obtain ⟨_, loan⟩ := own_loan tracks.ordered live nonempty fresh
    obtain ⟨home, _, held, matched, isAt⟩ := (named _ _ loan).home
    refine fresh (isAt.old (address := view.region.address.extend _) sound (Bool.eq_false_iff.2 fun own => ?_))
    simpa [own, matched.not_route] using allowed home held⟩
  refine ⟨live', fun _ _ loan => ?_⟩
  obtain ⟨name, rest, held, matched, means⟩ := named _ _ (loan.mono sub)
  exact ⟨name, rest, ⟨held, local_not_old sound means (lent live' loan)⟩, matched, means⟩

namespace Calls

variable (calls : w.Calls callee waiting binding)
include calls

theorem unwritten (old : w.IsOld cell.root) (unwritten : ¬w.Written cell) : ¬callee.Written cell := by
  rintro ⟨_, _, isAt, within⟩
  obtain ⟨_, -, _, -, isAt, own | within⟩ := calls.written isAt within
  · exact isAt.not_old calls.sound own old
  · exact unwritten ⟨_, _, isAt, within⟩

theorem evolved (inner : callee.Evolved heap m) : w.Evolved heap m := by
  have outer := calls.holds.evolved
  have older {root} (old : w.IsOld root) : callee.IsOld root :=
    fun index stack => Nat.lt_of_lt_of_le (old index stack) calls.later
  refine ⟨fun live unwritten => ?_, fun stack old unwritten => ?_, fun live born => ?_,
    Nat.le_trans outer.clock inner.clock, fun listed spared => ?_⟩
  · exact inner.stays (outer.stays live unwritten) (calls.unwritten (calls.sound.old live).1 unwritten)
  · exact (inner.same stack (older old) (calls.unwritten old unwritten)).trans (outer.same stack old unwritten)
  · obtain ⟨⟨_, live⟩, fewer⟩ := inner.shrunk live (Nat.lt_of_lt_of_le born outer.clock)
    exact (outer.shrunk live born).imp_right fun fewest _ _ loan => fewest _ _ (fewer _ _ loan)
  · refine inner.leases (outer.leases listed spared) fun address changed => spared address ?_
    have := @calls.unwritten _ _ _ _ address
    have := @older address.root
    grind

theorem rename (left : callee.Left exit heap m) (describes : callee.Describes heap cell view loans) :
    w.Describes heap cell view fun name => ∃ loan, loans loan ∧ name ∈ w.scene.rename binding loan := by
  have base (name : Name) (pattern) : (if name.base = .ended then name else w.scene.grow name pattern).base = name.base := by
    split <;> simp
  by_cases doomed : ∃ loan, loans loan ∧ ∃ name ∈ binding.names loan.base, w.Doomed name.base
  · obtain ⟨loan, mem, name, bound, doomed⟩ := doomed
    exact .inl ⟨_, ⟨loan, mem, List.mem_map_of_mem bound⟩, by rwa [base]⟩
  have spared loan (mem : loans loan) : ¬callee.Doomed loan.base := by
    refine fun lost => doomed ⟨loan, mem, ?_⟩
    cases equal : loan.base <;> rw [equal] at lost
    · cases lost
    · exact calls.doomed.1 lost
    · exact ⟨.ended, .head _, trivial⟩
  obtain ⟨live, named⟩ := describes.resolve_left fun ⟨loan, mem, lost⟩ => spared loan mem lost
  refine .inr ⟨live, fun _ _ lent => ?_⟩
  obtain ⟨loan, rest, mem, inner, means⟩ := named _ _ lent
  obtain ⟨name, bound, start, outer, means⟩ :=
    calls.means means (local_not_old calls.inner means (left.lent live lent)) (spared loan mem)
  have alive : name.base ≠ .ended := fun ended => doomed ⟨loan, mem, name, bound, ended ▸ trivial⟩
  exact ⟨w.scene.grow name loan.pattern, _, ⟨loan, mem, List.mem_map.2 ⟨name, bound, if_neg alive⟩⟩,
    Scene.grow_matches outer inner, by simpa using means⟩

/-- A slot that the caller clears is one whose every cell the callee has written. -/
theorem cleared {inner outer : Cell} {path} (replaced : callee.Replaced inner)
    (within : outer ∈ w.scene.within binding inner) (matched : outer.slot.pattern.Matches (keys path)) :
    w.scene.isSingle outer.base ∧ ∃ address, w.At outer.base path address ∧ callee.Written address ∧
      (w.scene.isLocal outer.base ∨ Within w.scene.summary.writes outer.base path) := by
  simp only [Scene.within, List.mem_flatMap, Option.mem_toList, List.mem_map, List.mem_filter, Slot.subset,
    Bool.and_eq_true] at within
  obtain ⟨home, exact, slot, ⟨-, -, subset⟩, rfl⟩ := within
  obtain ⟨-, -, single, exact, only⟩ := Scene.exactHome_eq exact
  obtain ⟨_, _, equal, front, back⟩ := (matched.mono subset).of_append exact
  obtain ⟨start, part, rfl, rfl, rfl⟩ := keys_eq_append equal
  obtain ⟨within, address, isAt⟩ := replaced part back
  obtain ⟨name, bound, start', outer, isAt', permitted⟩ := calls.written isAt within
  cases only name bound outer.not_route
  cases keys_injective (front.unique outer exact)
  exact ⟨single, address, isAt', ⟨_, _, isAt, within⟩, permitted⟩

theorem resume (left : callee.Left exit heap m) : w.Holds (w.scene.resume waiting binding exit) heap m := by
  refine ⟨left.tracks, calls.evolved left.evolved, fun {base path cell view slot} isAt visible stored mem has => ?_,
    fun {cell} mem => ?_⟩
  case refine_2 =>
    rcases Scene.mem_clear_replaced mem with old | ⟨cleared, outside⟩
    · exact calls.holds.replaced old
    obtain ⟨_, listed, within⟩ := List.mem_flatMap.1 cleared
    intro path matched
    obtain ⟨-, address, isAt, -, permitted⟩ := calls.cleared (left.replaced listed) within matched
    exact ⟨permitted.resolve_left (by simp [outside]), address, isAt⟩
  by_cases written : callee.Written cell
  · obtain ⟨_, _, isAt', within⟩ := written
    obtain ⟨home, bound, start, matched, isAt'', permitted⟩ := calls.written isAt' within
    obtain ⟨rfl, rfl⟩ := isAt''.separate calls.sound isAt permitted visible
    obtain ⟨inner, has', describes⟩ := left.held isAt' within stored
    refine (calls.rename left describes).mono fun name ⟨loan, listed, renamed⟩ => Loans.mem_add.2 (.inl ?_)
    exact List.mem_flatMap.2 ⟨_, listed, List.mem_flatMap.2 ⟨_, Scene.mem_cells.2
      ⟨home, bound, mem, Cell.isAt_of_has matched has' has⟩, List.mem_map_of_mem renamed⟩⟩
  cases stack : cell.root.isStack
  · obtain ⟨live, unlent⟩ := left.tracks.eternal stack stored
    exact .inr ⟨live, fun _ _ loan => (unlent _ _ loan).elim⟩
  rw [left.evolved.same stack (left.old stored) written] at stored
  refine Describes.mono (loans := fun loan => (⟨base, slot⟩, loan) ∈ waiting.held) ?_
    fun loan held => Loans.mem_add.2 (.inr (Scene.mem_clear.2 ⟨held, fun cleared => ?_⟩))
  · refine (calls.holds.held isAt visible stored mem has).imp_right fun ⟨live, named⟩ => ?_
    have stays := left.evolved.stays live written
    exact ⟨stays, fun _ _ loan => named _ _ ((left.evolved.shrunk stays (calls.inner.old live).2.1).2 _ _ loan)⟩
  · obtain ⟨_, listed, within⟩ := List.mem_flatMap.1 cleared
    obtain ⟨single, _, isAt', changed, -⟩ := calls.cleared (left.replaced listed) within has.1
    exact written (isAt'.unique calls.sound single isAt ▸ changed)

end Calls

end Tenure.World

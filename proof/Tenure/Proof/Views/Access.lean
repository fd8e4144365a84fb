import Tenure.Proof.Views.Parameters

/-! # An access as written ends every view that the checker says it may -/

namespace Tenure.World

variable {w : World} {var : Var} {rest way : Way} {pattern : Pattern} {view : View} {cell : Address}
  {how : Access} {heap small : Heap} {m : Memory} {state after : Loans} {loan : Name}
  {loans loans' : Name → Prop} {exclusive writes : Bool}

theorem Describes.mono (describes : w.Describes heap cell view loans)
    (subset : ∀ loan, loans loan → loans' loan) : w.Describes heap cell view loans' :=
  describes.imp (.imp fun _ => .imp_left (subset _))
    (.imp_right fun named path way loan => (named path way loan).mono subset)

theorem Describes.allowed {held : Cell} (describes : w.Describes heap cell view loans)
    (allowed : ∀ loan, loans loan → after.allows held loan) :
    w.Describes heap cell view fun loan => (held, loan) ∈ after.held := by
  by_cases ended : ∃ loan, (held, loan) ∈ after.held ∧ loan.base = .ended
  · exact .inl (ended.imp fun _ ⟨mem, base⟩ => ⟨mem, base ▸ trivial⟩)
  have wider (name : Name) (mem : loans name) : ∃ other,
      (held, other) ∈ after.held ∧ name.base = other.base ∧ name.pattern.subset other.pattern := by
    obtain ⟨⟨_, other⟩, listed, fits⟩ := List.any_eq_true.1 (allowed name mem)
    exact ⟨other, by grind [Name.subset]⟩
  rcases describes with ⟨name, mem, doomed⟩ | ⟨live, named⟩
  · obtain ⟨other, listed, same, -⟩ := wider name mem
    exact .inl ⟨other, listed, same ▸ doomed⟩
  · refine .inr ⟨live, fun path way loan => ?_⟩
    obtain ⟨name, rest, mem, matched, means⟩ := named path way loan
    obtain ⟨other, listed, same, subset⟩ := wider name mem
    exact ⟨other, rest, listed, matched.mono subset, same ▸ means⟩

/-- Any view that has a loan may be given up. -/
theorem _root_.Tenure.Tracks.shrink (tracks : Tracks heap m) (sub : small.Sub heap)
    (kept : ∀ {cell view}, heap cell = some view → (∀ path way, ¬Loan heap view path way) →
      small cell = some view) : Tracks small m where
  ordered := tracks.ordered.anti sub
  live live := tracks.live (sub.live live)
  started := tracks.started
  unwatched sees := tracks.unwatched (sub.watch ▸ sees)
  rooted live watched := tracks.rooted (sub.live live) (watched.mono sub)
  eternal global stored :=
    have ⟨live, plain, unlent⟩ := tracks.eternal global stored
    ⟨kept live unlent, plain, fun path way loan => unlent path way (loan.mono sub)⟩

theorem Evolved.shrink (evolved : w.Evolved heap m) (sub : small.Sub heap)
    (kept : ∀ {cell view}, w.before cell = some view → heap cell = some view →
      small cell = some view) :
    w.Evolved small m :=
  { evolved with
    stays := fun old sees safe unwritten => kept old (evolved.stays old sees safe unwritten)
    shrunk := fun live old => (evolved.shrunk (sub.live live) old).imp_right
      fun fewer path way loan => fewer path way (loan.mono sub) }

theorem Undisturbed.shrink (undisturbed : w.Undisturbed heap cell view) (sub : small.Sub heap)
    (kept : heap cell = some view →
      w.before cell = some view ∨ (∀ path way, ¬Loan heap view path way) → small cell = some view) :
    w.Undisturbed small cell view :=
  undisturbed.imp (.imp_right fun stays old safe => kept (stays old safe) (.inl old))
    fun ⟨live, unlent⟩ => ⟨kept live (.inr unlent), fun _ _ loan => unlent _ _ (loan.mono sub)⟩

/-- It stays so if no safe view ends or gains a loan. -/
theorem Undisturbed.carry {heap' : Heap} (sound : w.Entered) (evolved : w.Evolved heap m)
    (undisturbed : w.Undisturbed heap cell view)
    (stays : heap cell = some view → w.Safe heap view →
      heap' cell = some view ∧ ∀ path way, Loan heap' view path way → Loan heap view path way) :
    w.Undisturbed heap' cell view :=
  undisturbed.imp
    (.imp_right fun stayed old safe => (stays (stayed old safe) fun _ _ loan =>
      safe _ _ ((evolved.shrunk (stayed old safe) (sound.old old).2.1).2 _ _ loan)).1)
    fun ⟨live, unlent⟩ => (stays live fun _ _ loan => (unlent _ _ loan).elim).imp_right
      fun fewer _ _ loan => unlent _ _ (fewer _ _ loan)

theorem Describes.unlent (describes : w.Describes heap cell view loans)
    (none : ∀ loan, ¬loans loan) : heap.Unlent cell view :=
  (describes.resolve_left fun ⟨_, mem, _⟩ => none _ mem).imp_right fun named _ _ loan =>
    let ⟨_, _, mem, _⟩ := named _ _ loan
    none _ mem

theorem Describes.of_unlent (unlent : heap.Unlent cell view) :
    w.Describes heap cell view loans :=
  .inr (unlent.imp_right fun none _ _ loan => (none _ _ loan).elim)

theorem _root_.Tenure.Tracks.unlent (tracks : Tracks heap m) (global : cell.root.isStack = false)
    (stored : m.viewAt cell = some view) : heap.Unlent cell view :=
  (tracks.eternal global stored).imp_right (·.2)

theorem _root_.Tenure.Scene.access_eq_some {scene : Scene} :
    scene.access state var pattern how = some after ↔
      (scene.isParameter var → scene.summary.covers var pattern how.writes) ∧
      { state with held := state.held.map fun pair =>
        if scene.ends var pattern how pair.1.slot.kind.exclusive pair.2 then (pair.1, .ended)
        else pair } = after := by
  simp only [Scene.access, guard]
  split <;> simp [failure] <;> grind

theorem _root_.Tenure.Loans.allows_of_mem {held : Cell} (none : state.excess after = [])
    (mem : (held, loan) ∈ state.held) : after.allows held loan := by
  have same (pattern : Pattern) : pattern.subset pattern := by
    induction pattern <;> simp_all [Pattern.subset, Pattern.isRoute, Link.subset]
  by_cases listed : (held, loan) ∈ after.held
  · exact List.any_eq_true.2 ⟨_, listed, by simp [Name.subset, same]⟩
  unfold Loans.excess at none
  split at none
  next within => exact absurd ((List.isSublist_iff_sublist.1 within).subset mem) listed
  · simpa [listed, apply_ite (_ ∈ ·)] using List.filter_eq_nil_iff.1 none _ mem

theorem Holds.weaken (holds : w.Holds state heap m) (implies : state.implies after) :
    w.Holds after heap m := by
  simp only [Loans.implies, Bool.and_eq_true, List.all_eq_true, List.isEmpty_iff] at implies
  refine ⟨holds.tracks, holds.evolved, fun {base _ _ _ slot} isAt visible stored mem has => ?_,
    fun mem => holds.replaced (by simpa using implies.1.2 _ mem),
    fun isAt within stored mem has unassigned => holds.unassigned isAt within stored mem has
      fun assigned => unassigned (by simpa using implies.2 _ assigned)⟩
  exact (holds.held isAt visible stored mem has).allowed fun _ => Loans.allows_of_mem implies.1.1

/-- A loan that is accounted for can conflict with an access to a parameter only as written. -/
theorem Means.isolated (sound : w.Sound) (matched : loan.pattern.Matches rest) {path start}
    (means : w.Means loan.base (rest ++ keys path) way) (covered : w.Covered var start writes)
    (conflict : writes || exclusive) (accounted : w.scene.isStray exclusive loan = false)
    (comparable : Comparable (w.ways var ++ start) way) :
    loan.base = .var var ∧ way = w.ways var ++ (rest ++ keys path) := by
  have quiet := covered.quiet sound
  obtain ⟨base, pattern⟩ := loan
  obtain ⟨inner, front, more, lends, equal, rfl⟩ := means
  cases lends with
  | «local» =>
    exact absurd comparable.symm
      ((sound.old_way covered.touched).extend (List.prefix_append ..)).apart
  | @parameter var' _ _ _ finds admits above =>
    obtain ⟨origin, fits⟩ := finds.fits sound
    have mine : w.Covered var' rest exclusive := covered_of_covers
      (by simpa [Scene.isStray, sound.isParameter fits.touched] using accounted) matched
    rcases finds.above sound admits above with rfl | ⟨_, guard, _, _, live, strong, loan, shorter⟩
    · rw [List.append_assoc, ← equal] at comparable ⊢
      cases covered.apart sound (mine.extend (List.prefix_append ..)) conflict comparable
      exact ⟨rfl, rfl⟩
    · refine absurd (comparable.symm.of_prefix (shorter.trans (List.prefix_append ..))).symm
        (quiet live ?_ loan)
      have : origin.writable := by have := fits.listed; simp [Summary.origin] at this; grind
      cases exclusive
      · simp_all
      · simp [strong (fits.writable this mine)]
  | entry finds loan =>
    obtain ⟨origin, fits⟩ := finds.fits sound
    obtain ⟨_, _, live, same⟩ := finds.live
    obtain rfl := Option.some.inj (congrArg Pointer.via same)
    refine absurd (comparable.symm.of_prefix (List.prefix_append ..)).symm (quiet live ?_ loan)
    have listed : w.scene.summary.entries[_]? = _ := fits.listed
    have := (fits.kind rfl rfl).1
    simp only [Scene.isStray, listed, Option.any_some] at accounted
    grind

private theorem ends_of_hits (sound : w.Sound) {path}
    (allowed : w.scene.isParameter var → w.scene.summary.covers var pattern how.writes)
    (conflict : how.writes || exclusive) (matched : loan.pattern.Matches rest)
    (means : w.Means loan.base (rest ++ keys path) way) (hits : Hits (w.way var) pattern how way) :
    w.scene.ends var pattern how exclusive loan := by
  simp only [Scene.ends, conflict, Bool.true_and, Bool.or_eq_true, Bool.and_eq_true]
  refine Classical.or_iff_not_imp_right.2 fun accounted => ?_
  obtain ⟨start, written, comparable⟩ := hits.comparable
  obtain ⟨same, rfl⟩ : loan.base = .var var ∧ way = w.way var ++ (rest ++ keys path) := by
    cases parameter : w.scene.isParameter var <;> simp only [World.way, parameter] at comparable ⊢
    · cases own : w.scene.isLocal loan.base
      · exact absurd comparable (means.old sound own).apart
      obtain ⟨other, base, own⟩ := isLocal_iff.1 own
      cases (means_local sound own).1 (base ▸ means)
      cases Frame.same_variable comparable
      exact ⟨base, rfl⟩
    · exact means.isolated sound matched (covered_of_covers (allowed parameter) written) conflict
        (by simpa [parameter] using accounted) comparable
  refine ⟨⟨by simpa, matched.overlaps written
    ((comparable_append_left.1 comparable).symm.of_prefix (List.prefix_append ..))⟩, ?_⟩
  obtain ⟨start, written, ⟨more, shorter⟩ | ⟨keeps, -⟩⟩ := hits
  · have :=
      (matched.leaves (path := more) written
        · ((List.prefix_append _ (keys path)).trans (by simpa using shorter)))
    grind
  · simp [keeps]

/-- No access of the call's conflicts with a view that was there before it. -/
private theorem before_quiet (sound : w.Sound)
    (allowed : w.scene.isParameter var → w.scene.summary.covers var pattern how.writes) :
    Quiet w.before (Hits (w.way var) pattern how) how.writes := by
  intro _ _ _ _ live conflict loan hits
  obtain ⟨start, written, comparable⟩ := hits.comparable
  cases parameter : w.scene.isParameter var <;> simp only [World.way, parameter] at comparable
  · exact (sound.old_loan live loan).apart comparable
  · exact (covered_of_covers (allowed parameter) written).quiet sound live conflict loan comparable

theorem _root_.Tenure.Hits.shorten {start front} (hits : Hits start pattern how way)
    (shorter : front <+: way) : Hits start pattern how front := by
  obtain ⟨rest, matched, ⟨path, before⟩ | ⟨keeps, after⟩⟩ := hits
  · exact ⟨rest, matched, .inl ⟨path, shorter.trans before⟩⟩
  · exact .of_comparable matched (List.prefix_or_prefix_of_prefix after shorter) keeps

theorem Sound.hits_own (sound : w.Sound)
    (touched : w.scene.isParameter var → w.scene.summary.isTouched var)
    (hits : Hits (w.way var) pattern how way) (nonempty : way ≠ []) :
    way.thread = w.frame.thread := by
  obtain ⟨_, -, comparable⟩ := hits.comparable
  obtain ⟨_, _, start, owns⟩ := sound.way_thread touched
  obtain ⟨_, _, rfl⟩ := List.exists_cons_of_ne_nil nonempty
  cases (comparable_cons.1 (start ▸ comparable)).1
  exact owns.2

theorem touched_of_access (accessed : w.scene.access state var pattern how = some after)
    (parameter : w.scene.isParameter var) : w.scene.summary.isTouched var :=
  pattern.exists_matches.elim fun _ matched =>
    (covered_of_covers ((Scene.access_eq_some.1 accessed).1 parameter) matched).touched

theorem Holds.access (sound : w.Sound) (holds : w.Holds state heap m)
    (accessed : w.scene.access state var pattern how = some after) : ∃ small, small.Sub heap ∧
      w.Holds after small m ∧ Quiet small (Hits (w.way var) pattern how) how.writes ∧
      Acts w.frame.thread w.MayWrite heap m small m := by
  have touched := touched_of_access accessed
  obtain ⟨allowed, rfl⟩ := Scene.access_eq_some.1 accessed
  let Ends (view : View) := (how.writes || view.kind.exclusive) ∧
    ∃ path way, Loan heap view path way ∧ Hits (w.way var) pattern how way
  let small := heap.filter fun _ view => ¬Ends view
  have kept {cell view} : small cell = some view ↔ heap cell = some view ∧ ¬Ends view :=
    Heap.filter_eq_some
  have sub : small.Sub heap := Heap.filter_sub
  have acts : Acts w.frame.thread w.MayWrite heap m small m := by
    refine ⟨rfl, Nat.le_refl _, fun live _ =>
      ⟨⟨_, sub.live live⟩, fun _ _ loan => loan.mono sub⟩, fun _ => .inl rfl, fun {_ view} live _ =>
      ?_, fun global live => kept.2 ⟨live, fun ⟨_, _, _, loan, _⟩ => ?_⟩, .inl⟩
    · by_cases ends : Ends view
      case neg => exact .inl (kept.2 ⟨live, ends⟩)
      obtain ⟨conflict, path, way, loan, hits⟩ := ends
      obtain ⟨_, reach⟩ := loan.reach holds.tracks.ordered live
      refine .inr (.inr ⟨path, way, loan, sound.hits_own touched hits reach.not_nil, ?_⟩)
      intro start _ mark shorter live minds watches
      obtain ⟨_, rfl⟩ := id shorter
      obtain ⟨path, watched⟩ := Heap.Watches.watched (heap := heap) watches reach
      exact (kept.1 live).2 ⟨by grind, path, start, .inr watched, hits.shorten shorter⟩
    · exact (holds.tracks.eternal (by simp [global, Root.isStack]) (holds.tracks.live live).1).2.2 _
        _ loan
  have spared {cell view} (live : heap cell = some view)
      (quiet : w.before cell = some view ∨ ∀ path way, ¬Loan heap view path way) :
      small cell = some view := kept.2 ⟨live, fun ⟨conflict, _, _, loan, hits⟩ =>
    quiet.elim (fun old => before_quiet sound allowed old conflict
      ((holds.evolved.shrunk live (sound.old old).2.1).2 _ _ loan) hits) (· _ _ loan)⟩
  refine ⟨small, sub, ⟨holds.tracks.shrink sub fun live unlent => spared live (.inr unlent),
    holds.evolved.shrink sub fun old live => spared live (.inl old),
    fun {base _ cell view slot} isAt visible stored mem has => ?_, holds.replaced,
    fun isAt within stored mem has unassigned =>
      (holds.unassigned isAt within stored mem has unassigned).shrink sub spared⟩,
    fun _ _ _ _ live conflict loan hits =>
    (kept.1 live).2 ⟨conflict, _, _, loan.mono sub, hits⟩, acts⟩
  have describes := holds.held isAt visible stored mem has
  by_cases ends : ∃ loan,
    (⟨base, slot⟩, loan) ∈ state.held ∧ w.scene.ends var pattern how slot.kind.exclusive loan
  · obtain ⟨loan, mem, ends⟩ := ends
    exact .inl ⟨.ended, List.mem_map.2 ⟨_, mem, by simp [ends]⟩, trivial⟩
  refine Describes.mono (loans := fun loan => (⟨base, slot⟩, loan) ∈ state.held) ?_
    fun loan mem => List.mem_map.2 ⟨_, mem, if_neg fun hit => ends ⟨loan, mem, hit⟩⟩
  refine describes.imp_right fun ⟨live, named⟩ =>
    ⟨kept.2 ⟨live, fun ⟨conflict, path, way, loan, hits⟩ => ?_⟩, fun _ _ loan =>
      named _ _ (loan.mono sub)⟩
  obtain ⟨name, _, mem, matched, means⟩ := named path way loan
  exact ends ⟨name, mem, ends_of_hits sound allowed (has.2 ▸ conflict) matched means hits⟩

end Tenure.World

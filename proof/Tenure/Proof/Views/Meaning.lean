import Tenure.Proof.Views.Origins

/-! # The ways that a name stands for -/

namespace Tenure.World

variable {w : World} {base other : Base} {var : Var} {rest more way way' : Way} {pointer : Pointer}
  {path path' : List Key} {view : View} {address address' : Address} {names : Name → Prop}

theorem IsOldWay.extend (old : w.IsOldWay way) (longer : way <+: way') : w.IsOldWay way' := by
  obtain ⟨root, rest, rfl, old⟩ := old
  obtain ⟨more, rfl⟩ := longer
  exact ⟨root, rest ++ more, rfl, old⟩

theorem IsOldWay.apart (old : w.IsOldWay way) :
    ¬Comparable ((w.frame.local var).way ++ rest) way := by
  obtain ⟨root, _, rfl, old⟩ := old
  intro comparable
  cases (comparable_cons.1 comparable).1
  simp [Frame.local] at old
  omega

theorem _root_.Tenure.Frame.same_variable {frame : Frame} {other : Var}
    (comparable : Comparable ((frame.local var).way ++ rest) ((frame.local other).way ++ more)) :
    var = other := by
  have same := (comparable_cons.1 comparable).1
  simp only [Frame.local, Hop.root.injEq, Root.stack.injEq] at same
  exact Nat.add_left_cancel same.2.1

theorem IsOldWay.root (old : w.IsOldWay address.way) : w.IsOld address.root := by
  obtain ⟨_, _, equal, old⟩ := old
  cases equal
  exact old

/-- A way is an address's own, or starts in a root that has a view in it. -/
theorem _root_.Tenure.Reach.own_or_stored {heap : Heap} {birth writable}
    (reach : Reach heap way address birth writable) (good : Root → Prop)
    (cells : ∀ {cell view}, heap cell = some view → good cell.root) :
    way = address.way ∨ ∃ root rest, way = .root root :: rest ∧ good root := by
  induction reach with
  | own => exact .inl rfl
  | via _ live _ ih =>
    obtain rfl | ⟨root, _, rfl, found⟩ := ih
    · exact .inr ⟨_, _, rfl, cells live⟩
    · exact .inr ⟨root, _, rfl, found⟩

theorem Entered.old_loan (sound : w.Entered) (live : w.before address = some view)
    (loan : Loan w.before view path way) : w.IsOldWay way :=
  (sound.old live).2.2.1 _ _ loan

theorem Entered.old_way (sound : w.Entered) (touched : w.scene.summary.isTouched var) :
    w.IsOldWay (w.ways var) := by
  obtain ⟨_, root, rest, -, -, -, start, ⟨old, -⟩, -⟩ := sound.leased touched
  exact ⟨root, rest, start, old⟩

theorem Finds.live {index} (finds : w.Finds (.entry index) var rest pointer) :
    ∃ cell view, w.before cell = some view ∧ pointer = ⟨view.region, view, pointer.writable⟩ := by
  cases finds with | entry _ _ _ live => exact ⟨_, _, live, rfl⟩

/-- A way above a parameter is the parameter's own, or starts with a loan of a view on that. -/
theorem Finds.above (sound : w.Entered) (finds : w.Finds (.var var) var [] pointer)
    (admits : pointer.window.admits path) (above : Above w.before (w.ways var ++ keys path) way) :
    way = w.ways var ++ keys path ∨ ∃ cell view inner loan, w.before cell = some view ∧
      (pointer.writable → view.kind.exclusive) ∧ Loan w.before view inner loan ∧ loan <+: way := by
  refine above.parts.imp_right fun ⟨start, view, rest, inner, loan, equal, older, shorter⟩ => ?_
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨_, allowed, reach⟩ := fits.located.reach admits
  rw [List.append_nil, equal] at reach
  obtain ⟨_, _, -, live, exclusive⟩ := reach.passes
  exact ⟨_, view, inner, loan, live, fun writable => (exclusive (allowed writable)).2, .inl older,
    shorter⟩

theorem Lends.old (sound : w.Entered) (lends : w.Lends base path way)
    (outside : w.scene.isLocal base = false) : w.IsOldWay way := by
  cases lends with
  | «local» own => simp [Scene.isLocal, own] at outside
  | parameter finds admits above =>
    obtain ⟨_, fits⟩ := finds.fits sound
    rcases finds.above sound admits above with rfl | ⟨_, _, _, _, live, -, loan, shorter⟩
    · exact (sound.old_way fits.touched).extend (List.prefix_append ..)
    · exact (sound.old_loan live loan).extend shorter
  | entry finds loan =>
    obtain ⟨_, _, live, same⟩ := finds.live
    obtain rfl := Option.some.inj (congrArg Pointer.via same)
    exact sound.old_loan live loan

theorem Lends.outside (sound : w.Entered) (lends : w.Lends base path way) (plain : w.IsPlain base)
    (outside : w.scene.isLocal base = false) :
    ∃ var rest pointer, w.Finds base var rest pointer ∧ pointer.window.admits path ∧
      way.address = pointer.address.extend path := by
  cases lends with
  | «local» own => simp [Scene.isLocal, own] at outside
  | parameter finds admits above =>
    obtain ⟨_, fits⟩ := finds.fits sound
    obtain ⟨_, -, reach⟩ := fits.located.reach admits
    exact ⟨_, _, _, finds, admits, above.address_eq.trans (by simpa using reach.address_eq)⟩
  | entry finds loan =>
    obtain ⟨admits, _, -, reach⟩ | ⟨_, _, _, -, -, -, _, _, sees, -⟩ := loan
    · exact ⟨_, _, _, finds, admits, reach.address_eq⟩
    obtain ⟨origin, fits⟩ := finds.fits sound
    have listed : w.scene.summary.entries[_]? = _ := fits.listed
    simpa [Summary.isMark, listed, (fits.kind rfl rfl).2, (sound.ordered.marked sees).1] using
      plain _ rfl

theorem Lends.means (lends : w.Lends base path way) : w.Means base (keys path) way :=
  ⟨path, way, [], lends, by simp, by simp⟩

theorem Means.extend (means : w.Means base rest way) (more) :
    w.Means base (rest ++ more) (way ++ more) := by
  obtain ⟨path, start, others, lends, rfl, rfl⟩ := means
  exact ⟨path, start, others ++ more, lends, by simp, by simp⟩

theorem means_local (sound : w.Entered) (own : w.scene.isParameter var = false) :
    w.Means (.var var) rest way ↔ way = (w.frame.local var).way ++ rest := by
  refine ⟨fun ⟨_, _, _, lends, first, second⟩ => ?_, (⟨[], _, rest, .local own, rfl, ·⟩)⟩
  cases lends with
  | «local» => simp [first, second]
  | parameter finds => simpa [Scene.isLocal, own] using finds.outside sound

theorem isLocal_iff :
    w.scene.isLocal base ↔ ∃ var, base = .var var ∧ w.scene.isParameter var = false := by
  cases base <;> simp [Scene.isLocal]

theorem Means.old (sound : w.Entered) (means : w.Means base rest way)
    (outside : w.scene.isLocal base = false) : w.IsOldWay way := by
  obtain ⟨_, _, _, lends, -, rfl⟩ := means
  exact (lends.old sound outside).extend (List.prefix_append ..)

/-- A route goes through the very view that its name does. -/
theorem Means.split (means : w.Means base (rest ++ .through view :: more) way) :
    ∃ start, way = start ++ .through view :: more ∧ w.Means base rest start := by
  obtain ⟨path, start, others, lends, equal, rfl⟩ := means
  rcases List.append_eq_append_iff.1 equal with ⟨between, first, second⟩ | ⟨between, rfl, rfl⟩
  · cases between with
    | nil => exact ⟨start, by simp_all, path, start, [], lends, by simp_all, by simp⟩
    | cons => cases (List.cons.inj second).1; simpa using congrArg (Hop.through view ∈ ·) first
  · exact ⟨start ++ between, by simp, path, start, between, lends, rfl, rfl⟩

/-- Only a home stands for an address. -/
theorem Means.home (means : w.Means base rest address.way) : ∃ path, rest = keys path := by
  obtain ⟨path, start, more, lends, rfl, equal⟩ := means
  cases start with
  | nil =>
    cases lends with
    | parameter _ _ above => exact absurd rfl above.not_nil
    | entry _ loan => exact absurd rfl loan.not_nil
  | cons =>
    obtain ⟨-, back, -, -, rfl⟩ := keys_eq_append (List.cons.inj equal).2
    exact ⟨path ++ back, by simp⟩

theorem At.extend (isAt : w.At base path address) (more) :
    w.At base (path ++ more) (address.extend more) := by
  simpa [At, Address.way_extend] using Means.extend isAt (keys more)

theorem at_local (sound : w.Entered) (own : w.scene.isParameter var = false) :
    w.At (.var var) path address ↔ address = (w.frame.local var).extend path := by
  rw [At, means_local sound own, ← Address.way_extend]
  exact ⟨Address.way_injective, congrArg _⟩

theorem Means.finds (sound : w.Entered) (means : w.Means base (keys path) way)
    (plain : w.IsPlain base) (outside : w.scene.isLocal base = false) :
    ∃ var rest pointer, w.Finds base var rest pointer ∧ pointer.window.admits path ∧
      way.address = pointer.address.extend path := by
  obtain ⟨front, start, more, lends, equal, rfl⟩ := means
  obtain ⟨_, back, rfl, same, rfl⟩ := keys_eq_append equal
  cases keys_injective same
  obtain ⟨var, rest, pointer, finds, admits, address⟩ := lends.outside sound plain outside
  exact ⟨var, rest, pointer, finds,
    Window.admits_append admits _, by simp [Way.address_keys, address]⟩

theorem At.finds (sound : w.Entered) (isAt : w.At base path address) (plain : w.IsPlain base)
    (outside : w.scene.isLocal base = false) :
    ∃ var rest pointer, w.Finds base var rest pointer ∧ pointer.window.admits path ∧
      address = pointer.address.extend path := by
  simpa using Means.finds sound isAt plain outside

theorem At.old (sound : w.Entered) (isAt : w.At base path address)
    (outside : w.scene.isLocal base = false) : w.IsOld address.root :=
  (Means.old sound isAt outside).root

theorem At.not_old (sound : w.Entered) (isAt : w.At base path address)
    (own : w.scene.isLocal base) : ¬w.IsOld address.root := by
  obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
  simp [(at_local sound mine).1 isAt, Frame.local]

theorem Finds.lends (sound : w.Entered) (finds : w.Finds base var rest pointer)
    (admits : pointer.window.admits path) (stack : pointer.address.root.isStack) :
    w.Lends base path (pointer.address.extend path).way := by
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  have found := finds
  cases finds with
  | parameter => exact .parameter found admits (by simpa using reach.above_home sound.ordered stack)
  | entry _ _ _ live =>
    exact .entry found (sound.ordered.own_loan live admits stack)

/-- A base with one place gives each path one address. -/
theorem Means.unique (sound : w.Entered) (single : w.scene.isSingle base)
    (left : w.Means base (keys path) way) (right : w.Means base (keys path) way') :
    way.address = way'.address := by
  cases own : w.scene.isLocal base
  · obtain ⟨_, _, _, first, -, address⟩ := left.finds sound (sound.plain_of_single single) own
    obtain ⟨_, _, _, second, -, address'⟩ := right.finds sound (sound.plain_of_single single) own
    rw [address, address', first.unique sound second single]
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    rw [(means_local sound mine).1 left, (means_local sound mine).1 right]

theorem At.unique (sound : w.Entered) (single : w.scene.isSingle base)
    (left : w.At base path address) (right : w.At base path address') : address = address' := by
  simpa using Means.unique sound single left right

/-- Each view that a base leads to is in one of its slots. -/
theorem At.has (sound : w.Entered) (isAt : w.At base path address) (plain : w.IsPlain base) {kind}
    (typed : w.scene.program.KindAt address kind) :
    ∃ slot ∈ w.scene.slots base, slot.Has path kind := by
  cases own : w.scene.isLocal base
  · obtain ⟨_, _, _, finds, admits, rfl⟩ := isAt.finds sound plain own
    obtain ⟨_, fits⟩ := finds.fits sound
    exact fits.points.has sound.layout admits typed
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    cases (at_local sound mine).1 isAt
    refine Program.Points.has (region := { address := w.frame.local var }) ?_ sound.layout rfl typed
    have : w.scene.function.parameters[var]? = none := by simpa [Scene.isParameter] using mine
    simp only [Scene.target, this]
    simp [Program.Points, Program.typeAt, Frame.local, Program.rootType, Program.partType,
      sound.locals]

theorem Named.mono {names'} (named : w.Named names path way)
    (subset : ∀ name, names name → names' name) : w.Named names' path way := by
  obtain ⟨name, rest, mem, found⟩ := named
  exact ⟨name, rest, subset _ mem, found⟩

/-- Among the names of an address is a home. -/
theorem Named.home (named : w.Named names path address.way) : ∃ name start,
    names name ∧ name.pattern.Matches (keys start) ∧ w.At name.base (start ++ path) address := by
  obtain ⟨name, rest, mem, matched, means⟩ := named
  obtain ⟨_, equal⟩ := means.home
  obtain ⟨start, -, -, rfl, -⟩ := keys_eq_append equal.symm
  exact ⟨name, start, mem, matched, by simpa [At] using means⟩

end Tenure.World

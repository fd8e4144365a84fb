import Tenure.Proof.Views.Origins

/-! # The ways that a name stands for -/

namespace Tenure.World

variable {w : World} {base other : Base} {var : Var} {rest more way way' : Way} {pointer : Pointer}
  {path path' : List Key} {view : View} {address address' : Address} {names : Name → Prop}

/-- It starts outside the call. -/
def IsOldWay (w : World) (way : Way) : Prop := ∃ root rest, way = .root root :: rest ∧ w.IsOld root

theorem IsOldWay.extend (old : w.IsOldWay way) (longer : way <+: way') : w.IsOldWay way' := by
  obtain ⟨root, rest, rfl, old⟩ := old
  obtain ⟨more, rfl⟩ := longer
  exact ⟨root, rest ++ more, rfl, old⟩

theorem IsOldWay.apart (old : w.IsOldWay way) : ¬Comparable ((w.frame.local var).way ++ rest) way := by
  obtain ⟨root, _, rfl, old⟩ := old
  intro comparable
  cases (comparable_cons.1 comparable).1
  exact absurd (old _ rfl) (by omega)

theorem IsOldWay.root (old : w.IsOldWay address.way) : w.IsOld address.root := by
  obtain ⟨_, _, equal, old⟩ := old
  cases equal
  exact old

theorem old_reach {heap birth writable} (reach : Reach heap way address birth writable)
    (cells : ∀ {cell view}, heap cell = some view → w.IsOld cell.root) (old : w.IsOld address.root) :
    w.IsOldWay way := by
  induction reach with
  | own => exact ⟨_, _, rfl, old⟩
  | via _ live _ ih => exact (ih (cells live)).extend (List.prefix_append ..)

theorem Sound.old_loan (sound : w.Sound) (live : w.before address = some view)
    (loan : Loan w.before view path way) : w.IsOldWay way :=
  loan.2.elim fun _ found =>
    old_reach found.2 (sound.old · |>.1) ((sound.old live).2.2.1 (Window.isEmpty_eq_false.2 ⟨_, loan.1⟩))

theorem Sound.old_way (sound : w.Sound) (touched : w.scene.summary.isTouched var) :
    w.IsOldWay (w.ways var) := by
  obtain ⟨_, root, rest, -, -, -, start, old, -⟩ := sound.leased touched
  exact ⟨root, rest, start, old⟩

theorem Finds.live {index} (finds : w.Finds (.entry index) var rest pointer) :
    ∃ cell view, w.before cell = some view ∧ pointer = ⟨view.region, view, pointer.writable⟩ := by
  cases finds with | entry _ _ _ live => exact ⟨_, _, live, rfl⟩

/-- A way above a parameter is the parameter's own, or starts with a loan of a view on that. -/
theorem Finds.above (sound : w.Sound) (finds : w.Finds (.var var) var [] pointer)
    (admits : pointer.window.admits path) (above : Above w.before (w.ways var ++ keys path) way) :
    way = w.ways var ++ keys path ∨ ∃ cell view inner loan, w.before cell = some view ∧
      (pointer.writable → view.kind.exclusive) ∧ Loan w.before view inner loan ∧ loan <+: way := by
  refine above.parts.imp_right fun ⟨start, view, rest, inner, loan, equal, found⟩ => ?_
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨_, allowed, reach⟩ := fits.located.reach admits
  rw [List.append_nil, equal] at reach
  obtain ⟨_, _, -, live, exclusive⟩ := reach.passes
  exact ⟨_, view, inner, loan, live, fun writable => (exclusive (allowed writable)).2, found⟩

theorem Lends.outside (sound : w.Sound) (lends : w.Lends base path way) (outside : w.scene.isLocal base = false) :
    w.IsOldWay way ∧ ∃ var rest pointer, w.Finds base var rest pointer ∧ pointer.window.admits path ∧
      way.address = pointer.address.extend path := by
  cases lends with
  | «local» own => simp [Scene.isLocal, own] at outside
  | parameter finds admits above =>
    obtain ⟨_, fits⟩ := finds.fits sound
    obtain ⟨_, -, reach⟩ := fits.located.reach admits
    refine ⟨?_, _, _, _, finds, admits, above.address_eq.trans (by simpa using reach.address_eq)⟩
    rcases finds.above sound admits above with rfl | ⟨_, _, _, _, live, -, loan, shorter⟩
    · exact (sound.old_way fits.touched).extend (List.prefix_append ..)
    · exact (sound.old_loan live loan).extend shorter
  | entry finds loan =>
    obtain ⟨_, _, live, same⟩ := finds.live
    obtain rfl := Option.some.inj (congrArg Pointer.via same)
    exact ⟨sound.old_loan live loan, _, _, _, finds, loan.1, loan.2.elim fun _ found => found.2.address_eq⟩

theorem Lends.means (lends : w.Lends base path way) : w.Means base (keys path) way :=
  ⟨path, way, [], lends, by simp, by simp⟩

theorem Means.extend (means : w.Means base rest way) (more) : w.Means base (rest ++ more) (way ++ more) := by
  obtain ⟨path, start, others, lends, rfl, rfl⟩ := means
  exact ⟨path, start, others ++ more, lends, by simp, by simp⟩

theorem means_local (sound : w.Sound) (own : w.scene.isParameter var = false) :
    w.Means (.var var) rest way ↔ way = (w.frame.local var).way ++ rest := by
  refine ⟨fun ⟨_, _, _, lends, first, second⟩ => ?_, (⟨[], _, rest, .local own, rfl, ·⟩)⟩
  cases lends with
  | «local» => simp [first, second]
  | parameter finds => simpa [Scene.isLocal, own] using finds.outside sound

theorem isLocal_iff : w.scene.isLocal base ↔ ∃ var, base = .var var ∧ w.scene.isParameter var = false := by
  cases base <;> simp [Scene.isLocal]

theorem Means.old (sound : w.Sound) (means : w.Means base rest way) (outside : w.scene.isLocal base = false) :
    w.IsOldWay way := by
  obtain ⟨_, _, _, lends, -, rfl⟩ := means
  exact (lends.outside sound outside).1.extend (List.prefix_append ..)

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
    | entry _ loan => exact absurd rfl (loan.2.elim fun _ found => found.2.not_nil)
  | cons =>
    obtain ⟨-, back, -, -, rfl⟩ := keys_eq_append (List.cons.inj equal).2
    exact ⟨path ++ back, by simp⟩

theorem At.extend (isAt : w.At base path address) (more) : w.At base (path ++ more) (address.extend more) := by
  simpa [At, Address.way_extend] using Means.extend isAt (keys more)

theorem at_local (sound : w.Sound) (own : w.scene.isParameter var = false) :
    w.At (.var var) path address ↔ address = (w.frame.local var).extend path := by
  rw [At, means_local sound own, ← Address.way_extend]
  exact ⟨Address.way_injective, congrArg _⟩

theorem Means.finds (sound : w.Sound) (means : w.Means base (keys path) way)
    (outside : w.scene.isLocal base = false) : ∃ var rest pointer, w.Finds base var rest pointer ∧
      pointer.window.admits path ∧ way.address = pointer.address.extend path := by
  obtain ⟨front, start, more, lends, equal, rfl⟩ := means
  obtain ⟨_, back, rfl, same, rfl⟩ := keys_eq_append equal
  cases keys_injective same
  obtain ⟨-, var, rest, pointer, finds, admits, address⟩ := lends.outside sound outside
  exact ⟨var, rest, pointer, finds, Window.admits_append admits _, by simp [Way.address_keys, address]⟩

theorem At.finds (sound : w.Sound) (isAt : w.At base path address) (outside : w.scene.isLocal base = false) :
    ∃ var rest pointer, w.Finds base var rest pointer ∧ pointer.window.admits path ∧
      address = pointer.address.extend path := by
  simpa using Means.finds sound isAt outside

theorem At.old (sound : w.Sound) (isAt : w.At base path address) (outside : w.scene.isLocal base = false) :
    w.IsOld address.root := (Means.old sound isAt outside).root

theorem At.not_old (sound : w.Sound) (isAt : w.At base path address) (own : w.scene.isLocal base) :
    ¬w.IsOld address.root := by
  obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
  simp [(at_local sound mine).1 isAt, Frame.local]

theorem Finds.lends (sound : w.Sound) (finds : w.Finds base var rest pointer)
    (admits : pointer.window.admits path) (stack : pointer.address.root.isStack) :
    w.Lends base path (pointer.address.extend path).way := by
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  have found := finds
  cases finds with
  | parameter => exact .parameter found admits (by simpa using reach.above_home sound.ordered stack)
  | entry _ _ _ live =>
    exact .entry found ⟨admits, 0, sound.ordered.born live, stack ▸ Reach.own (Address.extend _ path)⟩

/-- A base with one place gives each path one address. -/
theorem Means.unique (sound : w.Sound) (single : w.scene.isSingle base) (left : w.Means base (keys path) way)
    (right : w.Means base (keys path) way') : way.address = way'.address := by
  cases own : w.scene.isLocal base
  · obtain ⟨_, _, _, first, -, address⟩ := left.finds sound own
    obtain ⟨_, _, _, second, -, address'⟩ := right.finds sound own
    rw [address, address', first.unique sound second single]
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    rw [(means_local sound mine).1 left, (means_local sound mine).1 right]

theorem At.unique (sound : w.Sound) (single : w.scene.isSingle base) (left : w.At base path address)
    (right : w.At base path address') : address = address' := by
  simpa using Means.unique sound single left right

/-- Each view that a base leads to is in one of its slots. -/
theorem At.has (sound : w.Sound) (isAt : w.At base path address) {kind}
    (typed : w.scene.program.KindAt (w.frame :: w.callers) address kind) :
    ∃ slot ∈ w.scene.slots base, slot.Has path kind := by
  cases own : w.scene.isLocal base
  · obtain ⟨_, _, _, finds, admits, rfl⟩ := isAt.finds sound own
    obtain ⟨_, fits⟩ := finds.fits sound
    exact fits.points.has sound.layout admits typed
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    cases (at_local sound mine).1 isAt
    refine Program.Points.has (region := { address := w.frame.local var }) ?_ sound.layout rfl typed
    have : w.scene.function.parameters[var]? = none := by simpa [Scene.isParameter] using mine
    simp only [Scene.target, this]
    simp [Program.Points, Program.typeAt, Frame.local, Program.rootType, Program.partType, sound.function]

theorem Named.mono {names'} (named : w.Named names path way) (subset : ∀ name, names name → names' name) :
    w.Named names' path way := by
  obtain ⟨name, rest, mem, found⟩ := named
  exact ⟨name, rest, subset _ mem, found⟩

/-- Among the names of an address is a home. -/
theorem Named.home (named : w.Named names path address.way) :
    ∃ name start, names name ∧ name.pattern.Matches (keys start) ∧ w.At name.base (start ++ path) address := by
  obtain ⟨name, rest, mem, matched, means⟩ := named
  obtain ⟨_, equal⟩ := means.home
  obtain ⟨start, -, -, rfl, -⟩ := keys_eq_append equal.symm
  exact ⟨name, start, mem, matched, by simpa [At] using means⟩

end Tenure.World

import Tenure.Proof.Views.Meaning

/-!
# What a call writes has one name

The caller has done each of the call's effects before it begins. So a place that the call may write
is reached in no other way that the call uses, and no write of its own pulls a parameter away.
-/

namespace Tenure

variable {w : World} {base other : Base} {var var' : Var} {rest rest' way start : Way}
  {pattern : Pattern} {pointer : Pointer} {path path' : List Key} {view : View} {address : Address}
  {writes : Bool} {how : Access} {heap : Heap} {m : Memory}

theorem Hits.comparable (hits : Hits start pattern how way) :
    ∃ rest, pattern.Matches rest ∧ Comparable (start ++ rest) way := by
  obtain ⟨rest, matched, ⟨_, shorter⟩ | ⟨-, longer⟩⟩ := hits
  · exact ⟨rest, matched, Comparable.of_prefix (.inr shorter) (List.prefix_append ..)⟩
  · exact ⟨rest, matched, .inl longer⟩

theorem Hits.of_comparable (matched : pattern.Matches rest)
    (comparable : Comparable (start ++ rest) way) (keeps : how ≠ .discard) :
    Hits start pattern how way :=
  ⟨rest, matched, comparable.elim (.inr ⟨keeps, ·⟩) fun shorter => .inl ⟨[], by simpa⟩⟩

namespace World

theorem Covered.quiet (sound : w.Entered) (covered : w.Covered var rest writes) :
    Quiet w.before (Comparable (w.ways var ++ rest)) writes := by
  obtain ⟨touch, mem, rfl, strong, start, matched, shorter⟩ := covered
  exact (sound.quiet mem).imp
    (fun _ comparable => .of_comparable matched (comparable.of_prefix (by simpa)) nofun) strong

theorem Covered.apart {writes'} (sound : w.Entered) (left : w.Covered var rest writes)
    (right : w.Covered var' rest' writes') (conflict : writes || writes')
    (comparable : Comparable (w.ways var ++ rest) (w.ways var' ++ rest')) : var = var' := by
  obtain ⟨touch, mem, rfl, strong, start, matched, shorter⟩ := left
  obtain ⟨touch', mem', rfl, strong', start', matched', shorter'⟩ := right
  exact Classical.byContradiction fun differ => sound.apart mem mem' differ
    (by grind) matched matched' (((comparable.of_prefix (by simpa)).symm.of_prefix (by simpa)).symm)

theorem Entered.outside_of_within (sound : w.Entered)
    (within : Within (w.scene.summary.reads ++ w.scene.summary.writes) base path) :
    w.scene.isLocal base = false := by
  obtain ⟨effect, mem, rfl, -⟩ := within
  obtain ⟨-, origin, listed, -⟩ := sound.effect (writes := false) mem
  cases equal : effect.base <;> simp_all [Scene.isLocal, Scene.isParameter, Summary.origin]
  grind

theorem Entered.outside_of_written (sound : w.Entered)
    (within : Within w.scene.summary.writes base path) : w.scene.isLocal base = false :=
  sound.outside_of_within (within.imp fun _ => .imp_left (List.mem_append_right _))

theorem Written.old (sound : w.Entered) (written : w.Written address) : w.IsOld address.root := by
  obtain ⟨_, _, isAt, within⟩ := written
  exact isAt.old sound (sound.outside_of_written within)

theorem Written.extend (written : w.Written address) (path) : w.Written (address.extend path) := by
  obtain ⟨_, _, isAt, within⟩ := written
  exact ⟨_, _, isAt.extend path, within.extend path⟩

/-- The only way to a written place that lies on the way to any effect. -/
theorem Finds.sole {birth writable} (sound : w.Entered) (finds : w.Finds base var rest pointer)
    (admits : pointer.window.admits path) (within : Within w.scene.summary.writes base path)
    (covered : w.Covered var' rest' false) (shorter : way <+: w.ways var' ++ rest')
    (reach : Reach w.before way (pointer.address.extend path) birth writable) :
    var = var' ∧ way = w.ways var ++ rest ++ keys path := by
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨written, allowed⟩ := finds.covered (writes := true) sound within
  cases sound.ordered.sole (fits.located.writing (allowed rfl) admits)
    ((written.quiet sound).imp (fun _ shorter => .inr (by simpa using shorter)) id) reach
    ((covered.quiet sound).imp (fun _ shortest => .inr (shortest.trans shorter)) id)
  exact ⟨written.apart sound covered rfl (.inl (by simpa using shorter)), rfl⟩

/-- A cell that the call may write is visible under no other name. -/
theorem At.separate (sound : w.Entered) (left : w.At base path address)
    (right : w.At other path' address)
    (written : w.scene.isLocal base ∨ Within w.scene.summary.writes base path)
    (visible : w.Visible other path') : base = other ∧ path = path' := by
  rcases written with own | within <;> rcases visible with own' | seen
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    obtain ⟨var', rfl, mine'⟩ := isLocal_iff.1 own'
    have same := ((at_local sound mine).1 left).symm.trans ((at_local sound mine').1 right)
    obtain ⟨⟨rfl, -⟩, rfl⟩ : (var = var' ∧ _) ∧ path = path' := by
      simpa [Address.ext_iff, Frame.local] using same
    exact ⟨rfl, rfl⟩
  · exact absurd (right.old sound (sound.outside_of_within seen)) (left.not_old sound own)
  · exact absurd (left.old sound (sound.outside_of_written within)) (right.not_old sound own')
  · obtain ⟨var, rest, pointer, finds, admits, rfl⟩ :=
      left.finds sound (sound.plain_of_visible within.visible) (sound.outside_of_written within)
    obtain ⟨var', rest', _, finds', admits', same⟩ :=
      right.finds sound (sound.plain_of_visible (.inr seen)) (sound.outside_of_within seen)
    obtain ⟨_, fits⟩ := finds'.fits sound
    obtain ⟨_, -, reach⟩ := fits.located.reach admits'
    obtain ⟨rfl, equal⟩ :=
      finds.sole sound admits within (finds'.covered (writes := false) sound seen).1 (by simp)
        (same ▸ reach)
    exact finds.classified sound finds' (by simpa using equal.symm)

/-- Of the places on the way to a parameter, the call may write only the parameter's own. -/
theorem Written.on_way {birth writable} (sound : w.Entered) (written : w.Written address)
    (touched : w.scene.summary.isTouched var) (shorter : way <+: w.ways var)
    (reach : Reach w.before way address birth writable) : way = w.ways var ∧ ∀ lease,
      w.frame.parameters[var]? = some (some lease) → lease.pointer.covers address := by
  obtain ⟨base, path, isAt, within⟩ := written
  obtain ⟨var', rest, pointer, finds, admits, rfl⟩ :=
    isAt.finds sound (sound.plain_of_visible within.visible) (sound.outside_of_written within)
  obtain ⟨_, covered⟩ := exists_covered touched
  obtain ⟨rfl, rfl⟩ :=
    finds.sole sound admits within covered (shorter.trans (List.prefix_append ..)) reach
  obtain ⟨rfl, empty⟩ : rest = [] ∧ keys path = [] := by
    have := shorter.length_le
    simp only [List.length_append, ← List.length_eq_zero_iff] at this ⊢
    omega
  refine ⟨by simp [empty], fun lease passed => ?_⟩
  generalize equal : ([] : Way) = rest at finds
  cases finds with
  | parameter _ same => cases passed.symm.trans same; simpa
  | entry => simp at equal

end World

end Tenure

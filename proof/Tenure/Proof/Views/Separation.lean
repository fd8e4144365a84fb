import Tenure.Proof.Views.Meaning

/-!
# What a call writes has one name

The caller has done each of the call's effects before it begins. So a place that the call may write
is reached in no other way that the call uses, and no write of its own pulls a parameter away.
-/

namespace Tenure

variable {w : World} {base other : Base} {var var' : Var} {rest rest' way start : Way} {pattern : Pattern}
  {pointer : Pointer} {path path' : List Key} {view : View} {address : Address} {writes : Bool}
  {how : Access} {heap : Heap} {m : Memory}

theorem Hits.comparable (hits : Hits start pattern how way) :
    ∃ rest, pattern.Matches rest ∧ Comparable (start ++ rest) way := by
  obtain ⟨rest, matched, ⟨_, shorter⟩ | ⟨-, longer⟩⟩ := hits
  · exact ⟨rest, matched, Comparable.of_prefix (.inr shorter) (List.prefix_append ..)⟩
  · exact ⟨rest, matched, .inl longer⟩

theorem Hits.of_comparable (matched : pattern.Matches rest) (comparable : Comparable (start ++ rest) way)
    (keeps : how ≠ .discard) : Hits start pattern how way :=
  ⟨rest, matched, comparable.elim (.inr ⟨keeps, ·⟩) fun shorter => .inl ⟨[], by simpa⟩⟩

theorem Quiet.weaken {ways ways' : Way → Prop} {writes'} (quiet : Quiet heap ways writes)
    (fewer : ∀ way, ways' way → ways way) (weaker : writes' = true → writes) : Quiet heap ways' writes' :=
  fun _ _ _ _ live conflicts loan among => quiet live (by grind) loan (fewer _ among)

namespace World

theorem Covered.quiet (sound : w.Sound) (covered : w.Covered var rest writes) :
    Quiet w.before (Comparable (w.ways var ++ rest)) writes := by
  obtain ⟨touch, mem, rfl, strong, start, matched, shorter⟩ := covered
  exact (sound.quiet mem).weaken
    (fun _ comparable => .of_comparable matched (comparable.of_prefix (by simpa)) nofun) strong

theorem Covered.apart {writes'} (sound : w.Sound) (left : w.Covered var rest writes)
    (right : w.Covered var' rest' writes') (conflict : writes || writes')
    (comparable : Comparable (w.ways var ++ rest) (w.ways var' ++ rest')) : var = var' := by
  obtain ⟨touch, mem, rfl, strong, start, matched, shorter⟩ := left
  obtain ⟨touch', mem', rfl, strong', start', matched', shorter'⟩ := right
  exact Classical.byContradiction fun differ => sound.apart mem mem' differ (by grind) matched matched'
    (((comparable.of_prefix (by simpa)).symm.of_prefix (by simpa)).symm)

theorem Sound.outside_of_within (sound : w.Sound)
    (within : Within (w.scene.summary.reads ++ w.scene.summary.writes) base path) :
    w.scene.isLocal base = false := by
  obtain ⟨effect, mem, rfl, -⟩ := within
  obtain ⟨-, origin, listed, -⟩ := sound.effect (writes := false) mem
  cases equal : effect.base <;> simp_all [Scene.isLocal, Scene.isParameter, Summary.origin]
  grind

theorem Sound.outside_of_written (sound : w.Sound) (within : Within w.scene.summary.writes base path) :
    w.scene.isLocal base = false :=
  sound.outside_of_within (within.imp fun _ => .imp_left (List.mem_append_right _))

theorem Written.old (sound : w.Sound) (written : w.Written address) : w.IsOld address.root := by
  obtain ⟨_, _, isAt, within⟩ := written
  exact isAt.old sound (sound.outside_of_written within)

theorem Written.extend (written : w.Written address) (path) : w.Written (address.extend path) := by
  obtain ⟨_, _, isAt, within⟩ := written
  exact ⟨_, _, isAt.extend path, within.extend path⟩

/-- The only way to a written place that lies on the way to any effect. -/
theorem Finds.sole {birth writable} (sound : w.Sound) (finds : w.Finds base var rest pointer)
    (admits : pointer.window.admits path) (within : Within w.scene.summary.writes base path)
    (covered : w.Covered var' rest' false) (shorter : way <+: w.ways var' ++ rest')
    (reach : Reach w.before way (pointer.address.extend path) birth writable) :
    var = var' ∧ way = w.ways var ++ rest ++ keys path := by
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨written, allowed⟩ := finds.covered (writes := true) sound within
  cases sound.ordered.sole (fits.located.writing (allowed rfl) admits)
    ((written.quiet sound).weaken (fun _ shorter => .inr (by simpa using shorter)) id) reach
    ((covered.quiet sound).weaken (fun _ shortest => .inr (shortest.trans shorter)) id)
  exact ⟨written.apart sound covered rfl (.inl (by simpa using shorter)), rfl⟩

/-- A cell that the call may write is visible under no other name. -/
theorem At.separate (sound : w.Sound) (left : w.At base path address) (right : w.At other path' address)
    (written : w.scene.isLocal base ∨ Within w.scene.summary.writes base path)
    (visible : w.Visible other path') : base = other ∧ path = path' := by
  rcases written with own | within <;> rcases visible with own' | seen
  · obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
    obtain ⟨var', rfl, mine'⟩ := isLocal_iff.1 own'
    simpa [(at_local sound mine).1 left, Address.ext_iff, Frame.local] using (at_local sound mine').1 right
  · exact absurd (right.old sound (sound.outside_of_within seen)) (left.not_old sound own)
  · exact absurd (left.old sound (sound.outside_of_written within)) (right.not_old sound own')
  · obtain ⟨var, rest, pointer, finds, admits, rfl⟩ := left.finds sound (sound.outside_of_written within)
    obtain ⟨var', rest', _, finds', admits', same⟩ := right.finds sound (sound.outside_of_within seen)
    obtain ⟨_, fits⟩ := finds'.fits sound
    obtain ⟨_, -, reach⟩ := fits.located.reach admits'
    obtain ⟨rfl, equal⟩ := finds.sole sound admits within (finds'.covered (writes := false) sound seen).1
      (by simp) (same ▸ reach)
    exact finds.classified sound finds' (by simpa using equal.symm)

/-- Of the places on the way to a parameter, the call may write only the parameter's own. -/
theorem Written.on_way {birth writable} (sound : w.Sound) (written : w.Written address)
    (touched : w.scene.summary.isTouched var) (shorter : way <+: w.ways var)
    (reach : Reach w.before way address birth writable) :
    way = w.ways var ∧ ∀ lease, w.frame.parameters[var]? = some (some lease) → lease.pointer.covers address := by
  obtain ⟨base, path, isAt, within⟩ := written
  obtain ⟨var', rest, pointer, finds, admits, rfl⟩ := isAt.finds sound (sound.outside_of_written within)
  obtain ⟨_, covered⟩ := exists_covered touched
  obtain ⟨rfl, rfl⟩ := finds.sole sound admits within covered (shorter.trans (List.prefix_append ..)) reach
  obtain ⟨rfl, empty⟩ : rest = [] ∧ keys path = [] := by
    have := shorter.length_le
    simp only [List.length_append, ← List.length_eq_zero_iff] at this ⊢
    omega
  refine ⟨by simp [empty], fun lease passed => ?_⟩
  generalize equal : ([] : Way) = rest at finds
  cases finds with
  | parameter _ same => cases passed.symm.trans same; simpa
  | entry => simp at equal

theorem Written.spares {lease} (sound : w.Sound) (written : w.Written address)
    (touched : w.scene.summary.isTouched var) (passed : w.frame.parameters[var]? = some (some lease)) :
    lease.pointer.displacedBy address = false := by
  refine Bool.eq_false_iff.2 fun displaced => ?_
  obtain ⟨between, inside⟩ := Address.contains_iff.1 (Region.contains_of_displacedBy displaced)
  obtain ⟨⟨_, covers⟩, outside⟩ := Region.displacedBy_iff.1 displaced
  obtain ⟨path, admits, -⟩ := Region.covers_iff.1 covers
  obtain ⟨_, fits⟩ := (Finds.parameter touched passed).fits sound
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  rw [inside, Address.extend_extend] at reach
  rcases reach.retreat with ⟨start, equal, reach⟩ | ⟨_, _, live, displaced⟩
  · have shorter : start <+: w.ways var := ⟨keys between, by simpa [← List.append_assoc] using equal.symm⟩
    simp [(written.on_way sound touched shorter reach).2 lease passed] at outside
  · obtain ⟨base, path, isAt, within⟩ := written
    obtain ⟨_, _, pointer, finds, admits, rfl⟩ := isAt.finds sound (sound.outside_of_written within)
    obtain ⟨_, fits⟩ := finds.fits sound
    obtain ⟨covered, allowed⟩ := finds.covered (writes := true) sound within
    exact Bool.eq_false_iff.1 (sound.ordered.not_displaced (fits.located.enter admits .whole) (allowed rfl) rfl
      ((covered.quiet sound).weaken (fun _ ⟨_, equal⟩ => .inl (by simp [equal])) id) live) displaced

/-- The views on the way to a parameter stay as they were. -/
theorem Evolved.guards {birth writable} (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) (shorter : start ++ [.through view] <+: w.ways var)
    (reach : Reach w.before start address birth writable) (live : w.before address = some view) :
    heap address = some view := by
  refine evolved.stays live fun written => ?_
  cases (written.on_way sound touched ((List.prefix_append ..).trans shorter) reach).1
  exact absurd shorter.length_le (by simp)

theorem Evolved.reach {birth writable} (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) (shorter : way <+: w.ways var ++ keys path)
    (reach : Reach w.before way address birth writable) : Reach heap way address birth writable := by
  refine reach.transfer fun start view rest equal => ?_
  obtain ⟨_, _, front, live, -⟩ := (equal ▸ reach).passes
  refine evolved.guards sound touched ?_ front live
  have shorter : start ++ [.through view] <+: w.ways var ++ keys path := .trans (by simp [equal]) shorter
  rcases List.prefix_or_prefix_of_prefix shorter (List.prefix_append ..) with found | ⟨more, longer⟩
  · exact found
  · rw [← longer, List.prefix_append_right_inj] at shorter
    rcases more.eq_nil_or_concat with rfl | ⟨_, _, rfl⟩
    · simp [← longer]
    · obtain ⟨-, rfl⟩ := List.append_singleton_inj.1 (by simpa [← List.append_assoc] using longer)
      simpa using shorter.subset (a := .through view) (by simp)

/-- A parameter is still where it was, and no new way is above it. -/
theorem Evolved.parameter (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) :
    ∃ lease, w.frame.parameters[var]? = some (some lease) ∧ lease ∈ m.leases ∧
      Located heap (w.ways var) lease.pointer ∧ ∀ path way, lease.pointer.window.admits path →
        Above heap (w.ways var ++ keys path) way → w.Lends (.var var) path way := by
  obtain ⟨lease, _, _, passed, listed, located, -⟩ := sound.leased touched
  have finds := Finds.parameter touched passed
  refine ⟨lease, passed, evolved.leases listed ?_, ⟨fun admits => ?_, fun via => ?_⟩, ?_⟩
  · rintro address (written | fresh)
    · exact written.spares sound touched passed
    refine Bool.eq_false_iff.2 fun displaced => fresh ?_
    obtain ⟨⟨_, covers⟩, -⟩ := Region.displacedBy_iff.1 displaced
    obtain ⟨path, admits, equal⟩ := Region.covers_iff.1 covers
    intro index stack
    have root : lease.pointer.address.root = .stack index := stack ▸ (congrArg (·.root) equal).symm
    exact At.old sound (finds.lends sound admits (by simp [root, Root.isStack])).means
      (finds.outside sound) index root
  · exact (located.reach admits).imp fun _ => .imp_right (evolved.reach sound touched List.prefix_rfl)
  · obtain ⟨start, rest, cell, birth, writable, equal, reach, live⟩ := located.live via
    exact ⟨start, rest, cell, birth, writable, equal,
      evolved.reach (path := []) sound touched (by simp [equal]) reach,
      evolved.guards sound touched (by simp [equal]) reach live⟩
  · refine fun path way admits above => .parameter finds admits (above.transfer fun view _ _ mem loan => ?_)
    obtain ⟨start, rest, equal⟩ := List.append_of_mem (by simpa using mem : Hop.through view ∈ w.ways var)
    obtain ⟨_, -, reach⟩ := located.reach admits
    rw [equal, List.append_assoc] at reach
    obtain ⟨_, _, front, live, -⟩ := reach.passes
    exact (evolved.shrunk (evolved.guards sound touched (by simp [equal]) front live)
      (sound.old live).2.1).2 _ _ loan

end World

end Tenure

import Tenure.Proof.Views.World
import Tenure.Proof.Ways.Cuts

/-! # The places that a call's bases stand for -/

namespace Tenure

variable {w : World} {base other : Base} {var var' : Var} {rest rest' way : Way} {heap : Heap}
  {pointer pointer' : Pointer} {path path' : List Key} {view : View} {writes : Bool} {index : Nat}

theorem Located.enter (located : Located heap way pointer) (admits : pointer.window.admits path)
    (window : Window) :
    Located heap (way ++ keys path)
      { pointer with address := pointer.address.extend path, window } where
  reach _ := by simpa [Pointer.birth] using located.reach (Window.admits_append admits _)
  live via := by
    obtain ⟨start, rest, cell, birth, writable, rfl, reach⟩ := located.live via
    exact ⟨start, rest ++ path, cell, birth, writable, by simp, reach⟩

theorem Located.follow (located : Located heap way pointer) (admits : pointer.window.admits path)
    (live : heap (pointer.address.extend path) = some view) :
    Located heap (way ++ keys path ++ [.through view])
      ⟨view.region, view, pointer.writable && view.kind.exclusive⟩ := by
  obtain ⟨writable, allowed, reach⟩ := located.reach admits
  refine ⟨fun inner => ⟨writable && view.kind.exclusive, by grind, ?_⟩, fun via => ?_⟩
  · simpa [Pointer.birth] using reach.via live inner
  · cases via
    exact ⟨_, [], _, _, _, rfl, reach, live⟩

/-- `Summary.check`, part by part. -/
structure Summary.Checked (summary : Summary) (function : Function) (program : Program) : Prop where
  uses : ∀ index ∈ summary.uses, summary.isMark index = false
  single : ∀ entry ∈ summary.entries, entry.marks → entry.single = false
  reads : ∀ name ∈ summary.reads, summary.checkEffect function false name
  writes : ∀ name ∈ summary.writes, summary.checkEffect function true name
  initial :
    ∀ cell index, (cell, index) ∈ summary.initial → summary.checkInitial function program cell index
  touches : ∀ touch ∈ summary.touches, ∃ parameter,
    function.parameters[touch.var]? = some parameter ∧ (touch.writes → parameter.mode ≠ .lent)

theorem Summary.checked {summary : Summary} {function program}
    (checked : summary.check function program) : summary.Checked function program := by
  simp only [Summary.check, Bool.and_eq_true, List.all_eq_true, Prod.forall, Option.any_eq_true,
    Array.all_eq_true_iff_forall_mem] at checked
  obtain ⟨⟨⟨⟨⟨uses, single⟩, reads⟩, writes⟩, initial⟩, touches⟩ := checked
  exact ⟨by simpa using uses, by grind, reads, writes, initial,
    fun touch mem => (touches touch mem).imp fun _ => .imp_right (by grind)⟩

namespace World

/-- It is no entry base of a mark, so it stands for places. -/
def IsPlain (w : World) (base : Base) : Prop :=
  ∀ index, base = .entry index → w.scene.summary.isMark index = false

theorem plain_var : w.IsPlain (.var var) := nofun

/-- The summary has an effect, as written, on a place around this one. -/
def Covered (w : World) (var : Var) (rest : Way) (writes : Bool) : Prop :=
  ∃ touch ∈ w.scene.summary.touches, touch.var = var ∧ (writes → touch.writes) ∧
    ∃ start, touch.pattern.Matches start ∧ start <+: rest

theorem covered_of_covers {pattern} (covers : w.scene.summary.covers var pattern writes)
    (matched : pattern.Matches rest) : w.Covered var rest writes := by
  simp only [Summary.covers, List.any_eq_true, Bool.and_eq_true, decide_eq_true_eq] at covers
  obtain ⟨touch, mem, ⟨same, strong⟩, encloses⟩ := covers
  exact ⟨touch, mem, same, by grind, matched.enclosed encloses⟩

theorem Covered.extend (covered : w.Covered var rest writes) (longer : rest <+: rest') :
    w.Covered var rest' writes := by
  obtain ⟨touch, mem, same, strong, start, matched, shorter⟩ := covered
  exact ⟨touch, mem, same, strong, start, matched, shorter.trans longer⟩

theorem Covered.read (covered : w.Covered var rest writes) : w.Covered var rest false := by
  obtain ⟨touch, mem, same, -, found⟩ := covered
  exact ⟨touch, mem, same, nofun, found⟩

theorem Covered.touched (covered : w.Covered var rest writes) : w.scene.summary.isTouched var := by
  obtain ⟨touch, mem, same, -⟩ := covered
  exact List.any_eq_true.2 ⟨touch, mem, by simpa⟩

theorem exists_covered (touched : w.scene.summary.isTouched var) :
    ∃ rest, w.Covered var rest false := by
  obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 touched
  obtain ⟨rest, matched⟩ := touch.pattern.exists_matches
  exact ⟨rest, touch, mem, by simpa using same, nofun, rest, matched, List.prefix_rfl⟩

theorem Within.extend {effects} (within : Within effects base path) (more) :
    Within effects base (path ++ more) := by
  obtain ⟨effect, mem, same, start, matched, shorter⟩ := within
  exact ⟨effect, mem, same, start, matched, shorter.trans (List.prefix_append ..)⟩

theorem Within.visible (within : Within w.scene.summary.writes base path) :
    w.Visible base path := by
  obtain ⟨effect, mem, found⟩ := within.extend [.shell]
  exact .inr ⟨effect, List.mem_append_right _ mem, found⟩

namespace Entered

variable (sound : w.Entered)
include sound

theorem parameter (touched : w.scene.summary.isTouched var) :
    ∃ parameter, w.scene.function.parameters[var]? = some parameter := by
  obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 touched
  exact of_decide_eq_true same ▸ ((Summary.checked sound.summary).touches touch mem).imp fun _ =>
    And.left

theorem isParameter (touched : w.scene.summary.isTouched var) : w.scene.isParameter var := by
  grind [Scene.isParameter, sound.parameter touched]

theorem effect {name} (mem : name ∈ (if writes then w.scene.summary.writes
      else w.scene.summary.reads ++ w.scene.summary.writes)) :
    w.scene.summary.follows name.base ∧ ∃ origin,
      w.scene.summary.origin w.scene.function name.base = some origin ∧ (writes → origin.writable) ∧
      ∀ rest, (origin.pattern ++ name.pattern).Matches rest → w.Covered origin.var rest writes := by
  have checked := Summary.checked sound.summary
  obtain ⟨strong, weaker, checked⟩ : ∃ strong, (writes → strong = true) ∧
      w.scene.summary.checkEffect w.scene.function strong name := by
    cases writes
    · exact (List.mem_append.1 mem).elim (⟨false, nofun, checked.reads _ ·⟩)
        (⟨true, nofun, checked.writes _ ·⟩)
    · exact ⟨true, fun _ => rfl, checked.writes _ mem⟩
  simp only [Summary.checkEffect, Bool.and_eq_true, Option.any_eq_true] at checked
  obtain ⟨follows, origin, found, writable, covers⟩ := checked
  refine ⟨follows, origin, found, by grind, fun rest matched => ?_⟩
  have covered := covered_of_covers covers matched
  cases writes
  · exact covered.read
  · exact weaker rfl ▸ covered

theorem initial {cell} (mem : (cell, index) ∈ w.scene.summary.initial) :
    w.scene.summary.checkInitial w.scene.function w.scene.program cell index :=
  (Summary.checked sound.summary).initial cell index mem

theorem vouched (vouches : w.scene.summary.vouches base) : ¬w.Doomed base := by
  cases base with
  | var => exact id
  | entry => exact fun doomed => by simp [sound.doomed doomed] at vouches
  | ended => cases vouches

theorem not_doomed (follows : w.scene.summary.follows base) : ¬w.Doomed base :=
  sound.vouched (by cases base <;> simp_all [Summary.vouches, Summary.follows])

theorem plain (follows : w.scene.summary.follows base) : w.IsPlain base := by
  rintro index rfl
  exact (Summary.checked sound.summary).uses index (by simpa [Summary.follows] using follows)

theorem follows_of_visible (visible : w.Visible base path) : w.scene.summary.follows base := by
  obtain own | ⟨effect, mem, rfl, -⟩ := visible
  · cases base <;> first | rfl | cases own
  · exact (sound.effect (writes := false) mem).1

theorem plain_of_visible (visible : w.Visible base path) : w.IsPlain base :=
  sound.plain (sound.follows_of_visible visible)

theorem plain_of_single (single : w.scene.isSingle base) : w.IsPlain base := by
  rintro index rfl
  obtain ⟨entry, listed, single⟩ := (Option.any_eq_true ..).1 single
  have := (Summary.checked sound.summary).single entry (Array.mem_of_getElem? listed)
  simp only [Summary.isMark, listed, Option.any_some]
  grind

end Entered

/-- What the summary says of a base is true of a place that it stands for. -/
structure Fits (w : World) (base : Base) (var : Var) (rest : Way) (pointer : Pointer)
    (origin : Origin) : Prop where
  listed : w.scene.summary.origin w.scene.function base = some origin
  source : origin.var = var
  written : origin.pattern.Matches rest
  touched : w.scene.summary.isTouched var
  located : Located w.before (w.ways var ++ rest) pointer
  points : w.scene.program.Points pointer.toRegion (w.scene.target base)
  writable {more} : origin.writable → w.Covered var more true → pointer.writable
  kind {number : Nat} {last : View} : base = .entry number → pointer.via = some last →
    (origin.exclusive → last.kind.exclusive) ∧ origin.marks = last.kind.marks

theorem Finds.fits (sound : w.Entered) (finds : w.Finds base var rest pointer) :
    ∃ origin, w.Fits base var rest pointer origin := by
  induction finds with
  | @parameter var lease touched passed =>
    obtain ⟨parameter, declared⟩ := sound.parameter touched
    obtain ⟨_, _, _, same, -, located, -, -, points, writable⟩ := sound.leased touched
    cases passed.symm.trans same
    exact ⟨⟨parameter.target, var, .here, true, true, true,
      false⟩, by simp [Summary.origin, declared], rfl, rfl, touched, by simpa, points,
        fun _ ⟨touch, mem, same, strong, _⟩ => writable touch mem same (strong rfl), nofun⟩
  | @entry base var rest pointer path view slot index _ admits _ live mem has ih =>
    obtain ⟨holder, fits⟩ := ih
    have checked := sound.initial mem
    simp only [Summary.checkInitial, fits.listed, Option.any_some, Option.any_eq_true,
      Bool.and_eq_true, decide_eq_true_eq, has.2] at checked
    obtain ⟨origin, listed, ⟨⟨⟨⟨⟨⟨target, source⟩, marks⟩, subset⟩, exclusive⟩, writable⟩, -⟩, -⟩ :=
      checked
    refine ⟨origin, listed, source.trans fits.source, ?_, fits.touched, ?_, ?_, fun _ covered =>
      ?_, by grind⟩
    · exact ((fits.written.append has.1).append (Pattern.matches_target _)).mono subset
    · simpa using fits.located.follow admits live
    · simpa [Scene.target, listed, target] using (sound.old live).2.2.2
    · have := (fits.writable · covered)
      grind

theorem Finds.outside (sound : w.Entered) (finds : w.Finds base var rest pointer) :
    w.scene.isLocal base = false := by
  cases finds with
  | parameter touched => simp [Scene.isLocal, sound.isParameter touched]
  | entry => rfl

/-- A path from a parameter belongs to one base. -/
theorem Finds.classified (sound : w.Entered) (left : w.Finds base var rest pointer)
    (right : w.Finds other var rest' pointer') (same : rest ++ keys path = rest' ++ keys path') :
    base = other ∧ path = path' := by
  induction left generalizing other rest' pointer' path path' with
  | parameter =>
    cases right with
    | parameter => exact ⟨rfl, keys_injective same⟩
    | @entry _ _ _ _ _ view => simpa using congrArg (Hop.through view ∈ ·) same
  | @entry base var rest pointer inner view slot index _ _ _ _ mem has ih =>
    cases right with
    | parameter => simpa using congrArg (Hop.through view ∈ ·) same
    | entry holder _ _ _ mem' has' =>
      rw [List.append_assoc _ [_], List.append_assoc _ [_]] at same
      obtain ⟨start, rfl, rfl⟩ := via_injective same
      obtain ⟨rfl, rfl⟩ := ih holder start
      have checked := sound.initial mem
      simp only [Summary.checkInitial, Option.any_eq_true, Bool.and_eq_true, List.all_eq_true]
        at checked
      obtain ⟨_, -, _, -, -, disjoint⟩ := checked
      have := disjoint _ mem'
      have := has.1.meets has'.1
      grind [Slot.Has]

theorem Finds.unique (sound : w.Entered) (left : w.Finds base var rest pointer)
    (right : w.Finds base var' rest' pointer') (single : w.scene.isSingle base) :
    pointer = pointer' := by
  induction left generalizing var' rest' pointer' with
  | parameter _ passed => cases right with | parameter _ same => grind
  | @entry base var rest pointer path view slot index _ _ _ live mem has ih =>
    cases right with
    | @entry base' _ _ _ _ _ slot' _ holder _ _ live' mem' has' =>
      have checked := sound.initial mem
      simp only [Summary.checkInitial, Option.any_eq_true, Bool.and_eq_true, List.all_eq_true]
        at checked
      obtain ⟨outer, listed, origin, found, ⟨-, exact⟩, only⟩ := checked
      simp only [Scene.isSingle, found, Option.any_some] at single
      obtain ⟨rfl, rfl⟩ : base = base' ∧ slot = slot' := by simpa [single] using only _ mem'
      simp only [single, Bool.not_true, Bool.false_or, Bool.and_eq_true] at exact
      cases ih holder (by cases base <;> simp_all [Scene.isSingle, Summary.origin])
      cases keys_injective (has.1.unique has'.1 exact.2)
      cases live.symm.trans live'
      rfl

/-- An effect on a base is one on the place as written. -/
theorem Finds.covered (sound : w.Entered) (finds : w.Finds base var rest pointer)
    (within : Within (if writes then w.scene.summary.writes
      else w.scene.summary.reads ++ w.scene.summary.writes) base path) :
    w.Covered var (rest ++ keys path) writes ∧ (writes → pointer.writable) := by
  obtain ⟨effect, mem, rfl, start, matched, shorter⟩ := within
  obtain ⟨origin, fits⟩ := finds.fits sound
  obtain ⟨-, _, listed, writable, covered⟩ := sound.effect mem
  cases fits.listed.symm.trans listed
  have covered := fits.source ▸ covered _ (fits.written.append matched)
  exact ⟨covered.extend (by simpa [keys_prefix]), fun strong =>
    fits.writable (writable strong) (strong ▸ covered)⟩

end World

end Tenure

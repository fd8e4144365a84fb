import Tenure.Proof.Views.Find

/-! # Switches and tests -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {place : Place}
  {names : List Name} {way : Way} {pointer : Pointer} {tag : Nat} {var : Var}

theorem At.written (sound : w.Entered) {path address} (isAt : w.At (.var var) path address) :
    address = (w.way var).address.extend path := by
  cases parameter : w.scene.isParameter var
  · simpa [World.way, parameter] using (at_local sound parameter).1 isAt
  obtain ⟨_, _, _, finds, admits, rfl⟩ :=
    isAt.finds sound plain_var (by simp [Scene.isLocal, parameter])
  obtain ⟨_, fits⟩ := finds.fits sound
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  cases finds
  simpa [World.way, parameter, Way.address_keys] using reach.address_eq.symm

theorem _root_.Tenure.Memory.discriminant_avoids :
    (m.discriminant pointer).Avoids (· = .endedView) fun tag =>
      pointer.window = .whole ∧ ∀ index path, index ≠ tag →
      m.viewAt (pointer.address.extend (.part index :: path)) = none := by
  simp only [Memory.discriminant, Except.avoids_bind, avoids_require, reduceCtorEq, false_imp_iff,
    true_and]
  refine fun whole => Memory.present_avoids.mono fun value got => ?_
  cases value <;> simp_all [Memory.viewAt_extend, Value.viewAt, Value.get, Value.part]

theorem Holds.learn (sound : w.Sound) (holds : w.Holds state heap m)
    (found : w.Found heap place names way pointer) (whole : pointer.window = .whole)
    (absent : ∀ index path, index ≠ tag →
      m.viewAt (pointer.address.extend (.part index :: path)) = none) :
    w.Holds (w.scene.learn state place tag) heap m := by
  unfold Scene.learn
  extract_lets written isOwn
  split
  case isFalse => exact holds
  next simple =>
  simp only [Bool.and_eq_true, Bool.not_eq_true'] at simple
  refine ⟨holds.tracks, holds.evolved, fun {base path cell view slot} isAt visible stored mem has =>
    (holds.held isAt visible stored mem has).mono fun loan held =>
    Loans.mem_keep.2 ⟨held, ?_⟩, holds.replaced, holds.unassigned⟩
  simp only [Bool.not_eq_true', Bool.eq_false_iff, ne_eq, Bool.and_eq_true, decide_eq_true_eq]
  rintro ⟨⟨rfl, encloses⟩, differs⟩
  obtain ⟨_, outer, _, equal⟩ := has.1.enclosed encloses
  obtain ⟨_, _, rfl, front, last⟩ := outer.of_append simple.1.2
  obtain ⟨_, rfl, index, rfl⟩ := Pattern.matches_one.1 last
  obtain ⟨start, rfl⟩ := front.home simple.2
  obtain ⟨_, more, rfl, same, rfl⟩ := keys_eq_append equal.symm
  cases keys_injective ((keys_append (a := start) (b := [.part index])).trans same)
  obtain ⟨rest, rfl, matched⟩ := found.written
  cases front.unique matched simple.1.2
  obtain ⟨_, -, reach⟩ := found.located.reach (path := []) (by simp [whole])
  have address := reach.address_eq
  simp only [keys_nil, List.append_nil, Way.address_keys, Address.extend_nil] at address
  refine nomatch stored.symm.trans (Eq.trans ?_ (absent index more fun same => differs ?_))
  · simp [isAt.written sound, ← address]
  · exact (front.append (Pattern.matches_key _)).overlaps has.1 (.inl (by simp [same, keys]))

theorem Holds.test {path} (sound : w.Sound) (holds : w.Holds state heap m)
    (accessed : w.scene.access state var (.ofParts path ++ .one (.key .shell)) .read = some after) :
    ∃ pointer small,
      m.start w.frame var = .ok pointer ∧ Acts w.frame.thread w.MayWrite heap m small m ∧
      (pointer.window = .whole → pointer.address = (w.way var).address ∧ w.Holds after small
        (m.access ({ pointer with address := pointer.address.extend (path.map .part) }.enter .shell)
          false)) := by
  obtain ⟨small, -, holds, quiet, acts⟩ := holds.access sound accessed
  obtain ⟨pointer, started, spans, -⟩ := holds.start sound (touched_of_access accessed)
  refine ⟨pointer, small, started, acts, fun whole => ⟨?_, holds.read
    ((spans.located.enter (by simp [whole]) .whole).enter (path := [.shell]) rfl .whole) nofun ?_⟩⟩
  · obtain ⟨_, -, reach⟩ := spans.located.reach (path := []) (by simp [whole])
    simpa using reach.address_eq.symm
  · exact quiet.imp (fun _ ⟨more, equal⟩ =>
      ⟨_, (Pattern.matches_ofParts path).append (Pattern.matches_key _),
        .inl ⟨more, by simp [equal]⟩⟩) nofun

theorem Holds.unmark {path} (sound : w.Sound) (holds : w.Holds state heap m)
    (absent : (m.get ((w.way var).address.extend (path.map .part))).any (!·.isHole) = false) :
    w.Holds (Scene.unmark state var path) heap m := by
  refine ⟨holds.tracks, holds.evolved, fun {base _ cell view slot} isAt visible stored mem has =>
    (holds.held isAt visible stored mem has).mono fun loan held =>
    Loans.mem_keep.2 ⟨held, ?_⟩, holds.replaced, holds.unassigned⟩
  simp only [Bool.not_eq_true', Bool.eq_false_iff, ne_eq, Bool.and_eq_true, decide_eq_true_eq]
  rintro ⟨⟨-, rfl⟩, encloses⟩
  obtain ⟨_, outer, shorter⟩ := has.1.enclosed encloses
  cases (Pattern.matches_ofParts path).unique outer
    (by clear absent encloses outer; induction path <;> simp_all [Pattern.ofParts, Pattern.isExact])
  obtain ⟨more, rfl⟩ := keys_prefix.1 shorter
  rw [isAt.written sound, ← Address.extend_extend, Memory.viewAt_extend] at stored
  obtain ⟨value, got, found⟩ := Option.bind_eq_some_iff.1 stored
  cases value <;> simp_all [Value.isHole]

end Tenure.World

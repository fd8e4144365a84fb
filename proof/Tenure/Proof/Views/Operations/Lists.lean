import Tenure.Proof.Views.Operations.Reached

/-! # Inserting into a list, and removing from one -/

namespace Tenure

variable {w : World} {state after : Loans} {heap : Heap} {m m' : Memory} {list other : Var}
  {index place : Nat} {answer : Option Nat} {frame : Frame} {path : List Key} {view : View}
  {duty : Duty} {parts : Array Value}

/-- The cells of two locals. -/
abbrev Frame.Either (frame : Frame) (list other : Var) (cell : Address) : Prop :=
  (frame.local list).Contains cell ∨ (frame.local other).Contains cell

/-- Where the element at `place` of the longer list is, while the one at `index` is in `other`. -/
def Frame.aside (frame : Frame) (list other : Var) (index place : Nat) : Address :=
  if place = index then frame.local other
  else (frame.local list).extend [.part (if place < index then place else place - 1)]

/-- Pairs each cell of the longer list with that of the shorter list or of `other`. -/
def Frame.Spliced (frame : Frame) (list other : Var) (index : Nat) (longer shorter : Address) :
    Prop :=
  ∃ place path, longer = (frame.local list).extend (.part place :: path) ∧
    shorter = (frame.aside list other index place).extend path

theorem Frame.Spliced.pairing (different : list ≠ other) :
    Pairing (frame.Spliced list other index) := by
  rintro _ _ _ _ ⟨_, _, rfl, rfl⟩ ⟨_, _, rfl, rfl⟩
  have apart := frame.local_apart different
  unfold Frame.aside
  split <;> split <;> (try split) <;> (try split) <;> simp [apart _ _, apart.symm _ _] <;> grind

theorem Memory.viewAt_reallocate {change}
    (there : m.get (frame.local list) = some (.node duty parts))
    (stored : (m.reallocate frame list change).viewAt ((frame.local list).extend path) =
      some view) :
    ∃ place rest element, path = .part place :: rest ∧ (change parts)[place]? = some element ∧
      element.viewAt rest = some view := by
  rw [reallocate, viewAt_modify_below rfl, get_overwrite, there, Option.bind_some,
    Value.viewAt_eq_some] at stored
  obtain _ | ⟨_ | _, rest⟩ := path <;>
    simp [Value.reshape, Value.get_cons, Option.bind_eq_some_iff] at stored
  obtain ⟨element, found, stored⟩ := stored
  exact ⟨_, _, element, rfl, found, Value.viewAt_eq_some.2 stored⟩

theorem Memory.viewAt_reallocate_outside {change cell}
    (outside : ¬(frame.local list).Contains cell) :
    (m.reallocate frame list change).viewAt cell = m.viewAt cell :=
  viewAt_modify_outside (m := m.overwrite _) outside

namespace World

theorem named_element (sound : w.Sound) (own : w.scene.isParameter list = false)
    {names : List Name} :
    w.Named (· ∈ Scene.elementsOf list :: names) path
      ((w.frame.local list).extend (.part place :: path)).way :=
  ⟨_, [.key (.part place)], .head _, Pattern.matches_one.2 ⟨_, rfl, place, rfl⟩,
    (means_local sound own).2 Address.way_extend⟩

theorem aside_inside :
    frame.Either list other ((frame.aside list other index place).extend path) := by
  by_cases same : place = index <;> simp [Frame.Either, Frame.aside, same]

theorem Holds.insert {position} (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.insert list position other) = some after) :
    Viewing ((Op.insert list position other).execute m w.frame answer) (w.Leaves heap m after) := by
  simp only [Scene.transfer, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some]
    at transferred
  obtain ⟨-, different, _, claimOther, _, claimList, _, filledList, filledOther⟩ := transferred
  obtain ⟨small, drops, ready, source, target⟩ := holds.claim_two sound claimOther claimList
  have apart := w.frame.local_apart different
  refine drops.leaves <| Viewing.number.bind fun index _ =>
    Viewing.elements.bind fun parts ⟨duty, inList⟩ => ?_
  split
  · rfl
  refine Memory.present_avoids.bind fun value inOther => ?_
  let emptied := m.write (w.frame.owner other) .hole
  let m' := emptied.reallocate w.frame list (·.insertIdxIfInBounds index value)
  have spares : w.Spares small m emptied := Spares.refl.write sound (source.writing sound)
  obtain ⟨heap', knows, moves⟩ :=
    ready.rearrange sound (changed := w.frame.Either list other) (m' := m')
      (spares.overwrite sound (target.writing sound)).modify
      (Frame.Spliced.pairing (frame := w.frame) (index := index) different)
      (·.elim (target.alterable sound) (source.alterable sound)) (fun outside =>
      (Memory.viewAt_reallocate_outside (outside <| .inl ·)).trans
        (Memory.viewAt_write_outside (outside <| .inr ·)))
  refine fun _ => ⟨heap', ((knows.fill sound filledList fun _ view slot stored has =>
    ?_).fill sound filledOther fun path _ _ stored => ?_).holds (by grind), moves.acts⟩
  · obtain ⟨place, path, element, rfl, found, inside⟩ :=
      Memory.viewAt_reallocate ((Memory.get_write_of_apart apart.symm).trans inList) stored
    have came : m.get (w.frame.aside list other index place) = some element := by
      rw [Array.insertIdxIfInBounds, dif_pos (by omega), Array.getElem?_insertIdx] at found
      by_cases same : place = index <;>
        simp [Frame.aside, same, Memory.get_extend, inList, inOther] <;> grind
    refine moves.carried ⟨place, path, rfl, rfl⟩ (.inl (by simp)) stored (fun _ => aside_inside)
      (aside_inside.elim ((target.writing sound).movable fun _ => nofun)
        ((source.writing sound).movable fun _ => nofun))
      (ready.contents (writes := true) sound typed (fun _ => ?_) ?_
        ((Memory.viewAt_of_get came).trans inside) ⟨has.1.tail, has.2⟩)
    · by_cases same : place = index <;>
        simp only [Frame.aside, same, if_true, if_false, Address.extend_extend]
      · exact (source.writing sound).named.mono fun _ => .tail _
      · exact named_element sound target.own
    · simp [Scene.elementsOf, Scene.wholeOf, permits_local, source.own, target.own]
  · rw [Memory.viewAt_reallocate_outside (apart.outside path)] at stored
    simpa using Memory.viewAt_set_inside rfl stored

theorem Holds.remove {position} (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.remove other list position) = some after) :
    Viewing ((Op.remove other list position).execute m w.frame answer) (w.Leaves heap m after) := by
  simp only [Scene.transfer, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some]
    at transferred
  obtain ⟨-, different, _, claimOther, middle, claim, _, filledList, filledOther⟩ := transferred
  obtain ⟨small, drops, ready, target, claimed⟩ := holds.claim_two sound claimOther claim
  refine drops.leaves <| Viewing.number.bind fun index _ =>
    Viewing.elements.bind fun parts ⟨duty, inList⟩ => ?_
  cases removed : parts[index]? with
  | none => rfl
  | some value => ?_
  refine Viewing.vacant.bind fun _ _ => ?_
  let m' := (m.reallocate w.frame list (·.eraseIdxIfInBounds index)).set (w.frame.local other) value
  obtain ⟨heap', knows, moves⟩ :=
    ready.rearrange (m' := m') sound (changed := w.frame.Either list other) (moved := fun new old =>
      w.frame.Spliced list other index old new)
      (Spares.refl.overwrite sound (claimed.writing sound)).modify.modify (fun _ _ _ _ left right =>
      (Frame.Spliced.pairing different left right).symm)
      (·.elim (claimed.alterable sound) (target.alterable sound))
      fun outside =>
    (Memory.viewAt_set_outside (outside <| .inr ·)).trans
      (Memory.viewAt_reallocate_outside (outside <| .inl ·))
  have carried {place path element view new} {slot : Slot} (found : parts[place]? = some element)
    (inside : element.viewAt path = some view) (has : slot.Has path view.kind) (stored :
      m'.viewAt new = some view) (goes : new = (w.frame.aside list other index place).extend path) :
    w.Describes heap' new view (· ∈ middle.contents [Scene.elementsOf list] slot) :=
    moves.carried ⟨place, path, rfl, goes⟩ (goes ▸ aside_inside) stored (fun _ => .inl (by simp))
      ((claimed.writing sound).movable (fun _ => nofun) Address.contains_extend)
      (ready.contents (writes := true) sound typed (fun _ => named_element sound claimed.own)
        (List.forall_mem_singleton.2 (permits_local claimed.own))
        (by simpa [Memory.viewAt_of_get inList, Value.viewAt, Value.get_cons, found] using inside)
          has)
  refine fun _ => ⟨heap', ((knows.fill sound filledList fun path _ _ stored has =>
    ?_).fill sound filledOther fun _ _ _ stored has => ?_).holds (by grind), moves.acts⟩
  · obtain ⟨place, path, element, rfl, found, inside⟩ :=
      Memory.viewAt_reallocate inList
        ((Memory.viewAt_set_outside ((w.frame.local_apart different).symm.outside path)).symm.trans
          stored)
    rw [Array.eraseIdxIfInBounds, dif_pos (Array.getElem?_eq_some_iff.1 removed).1,
      Array.getElem?_eraseIdx] at found
    split at found <;> refine carried found inside ⟨has.1.tail, has.2⟩ stored ?_ <;>
      rw [Frame.aside, if_neg (by omega)] <;> simp <;> omega
  · exact carried removed (Memory.viewAt_set_inside rfl stored) has stored (by simp [Frame.aside])

end World

end Tenure

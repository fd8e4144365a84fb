import Tenure.Proof.Views.Operations.Routes

/-! # Operations that move values between places: moves, stores and swaps -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {names names' : List Name}
  {place place' : Place} {how how' : Access} {way way' : Way} {left right : Pointer} {var : Var}
  {one other : Value} {answer : Option Nat}

/-- Each view at `to` has come from `source`, with its loans unless it was discarded. -/
def Carried (w : World) (how : Access) (source to : Address) (heap heap' : Heap) (m m' : Memory) :
    Prop :=
  ∀ path view, m'.viewAt (to.extend path) = some view → m.viewAt (source.extend path) = some view ∧
    ((view.kind.exclusive → how ≠ .discard) →
      ∀ loans, w.Describes heap (source.extend path) view loans →
      w.Describes heap' (to.extend path) view loans)

theorem Carried.lodged {source to heap' m' path view} (sound : w.Sound)
    (holds : w.Holds state heap m) (typed : w.Typed m)
    (carried : w.Carried .write source to heap heap' m m') (writable : w.Writable names source)
    (stored : m'.viewAt (to.extend path) = some view) :
    w.Lodged (w.scene.carry state names names') names' path heap' (to.extend path) view :=
  have ⟨old, carried⟩ := carried path view stored
  (holds.lodged sound typed writable old).imp fun _ => .imp_right (carried (fun _ => nofun) _)

/-- Two places trade their values. -/
theorem Holds.trade (sound : w.Sound) (holds : w.Holds state heap m)
    (first : w.Writing heap place names how way left)
    (second : w.Writing heap place' names' how' way' right)
    (apart : left.address.Apart right.address) (inLeft : m.get left.address = some one)
    (inRight : m.get right.address = some other) (typed : w.Typed m) :
    let m' := (m.write left other).write right one
    let changed cell := left.address.Contains cell ∨ right.address.Contains cell
    (m.write left other).holds right ∧ (w.Confined m' → ∃ heap', w.Knows state heap' m' changed ∧
      Acts w.frame.thread w.MayWrite heap m heap' m' ∧ heap.Settles heap' ∧ Severed heap' changed ∧
      w.Carried how left.address right.address heap heap' m m' ∧
      w.Carried how' right.address left.address heap heap' m m') := by
  intro m' changed
  have spares : w.Spares heap m (m.write left other) := Spares.refl.write sound first
  refine ⟨spares.holds holds.tracks second.found.located, fun confined => ?_⟩
  have before := typed.confined sound
  have pairing : Pairing fun new old =>
      Shifted right.address left.address new old ∨ Shifted left.address right.address new old := by
    rintro _ _ _ _ (⟨_, rfl, rfl⟩ | ⟨_, rfl, rfl⟩) (⟨_, rfl, rfl⟩ | ⟨_, rfl, rfl⟩) <;>
      simp [apart _ _, apart.symm _ _]
  obtain ⟨heap', knows, moves⟩ :=
    holds.rearrange (changed := changed) (m' := m') sound (spares.write sound second) pairing
      (·.elim (first.alterable sound before confined) (second.alterable sound before confined))
      fun outside =>
    (Memory.viewAt_write_outside (outside <| .inr ·)).trans
      (Memory.viewAt_write_outside (outside <| .inl ·))
  refine ⟨heap', knows, moves.acts, moves.settles,
    moves.severed ?_, fun path view stored => ⟨?_, fun kept _ => ?_⟩, fun path view stored =>
    ⟨?_, fun kept _ => ?_⟩⟩
  · rintro _ (⟨_, rfl, equal⟩ | ⟨_, rfl, equal⟩)
    · exact apart _ _ equal.symm
    · exact apart _ _ equal
  · exact (Memory.viewAt_of_get inLeft).trans (Memory.viewAt_set_inside second.stack stored)
  · exact moves.carried (.inl ⟨path, rfl, rfl⟩) (.inr (by simp)) stored
      (fun _ => .inl (by simp)) (first.movable kept (by simp))
  · exact (Memory.viewAt_of_get inRight).trans (Memory.viewAt_set_inside first.stack
      ((Memory.viewAt_write_outside (apart.symm.outside path)).symm.trans stored))
  · exact moves.carried (.inr ⟨path, rfl, rfl⟩) (.inl (by simp)) stored
      (fun _ => .inr (by simp)) (second.movable kept (by simp))

theorem Holds.exchange {vacant} (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (exchanged : w.scene.exchange state place var how vacant = some after) (writes : how.writes) :
    m.Finding w.frame place fun pointer => (vacant → m.get (w.frame.local var) = some .hole) →
      Viewing (m.exchange w.frame pointer var) fun m' => w.Leaves heap m after (.done m') := by
  obtain ⟨_, claim, exchanged⟩ := Option.bind_eq_some_iff.1 exchanged
  obtain ⟨⟨middle, names⟩, reach, exchanged⟩ := Option.bind_eq_some_iff.1 exchanged
  obtain ⟨_, elsewhere, exchanged⟩ := Option.bind_eq_some_iff.1 exchanged
  obtain ⟨last, filled, ⟨⟩⟩ := Option.bind_eq_some_iff.1 exchanged
  obtain ⟨small, drops, ready, claimed, finding⟩ := holds.claim_reached sound typed claim reach
  refine finding.imp fun pointer ⟨way, reached⟩ empty =>
    Viewing.target.bind fun old ⟨allowed, whole, inPlace⟩ => Viewing.find.bind fun new inLocal => ?_
  have writing : w.Writing small place names how way pointer := ⟨reached, writes, allowed, whole⟩
  obtain ⟨held, traded⟩ :=
    ready.trade sound (claimed.writing sound) writing
      (writing.writable.apart sound claimed.own (by simpa using elsewhere)) inLocal inPlace typed
  refine (Viewing.holds held).bind fun _ _ confined => ?_
  obtain ⟨heap', knows, acts, settles, severed, inward, outward⟩ := traded confined
  refine drops.keeps ⟨heap', ?_, acts⟩
  suffices holds : w.Holds last heap' _ by
    split
    · exact holds.deleteRoutes sound writing settles severed fun _ => .inr (by simp)
    · exact holds
  have cleared :=
    knows.clear sound fun _ mem => ⟨names, _, mem, writing.writable, fun _ => .inr (by simp)⟩
  refine (((cleared.add sound _).refresh sound writing.writable (List.Subset.refl _)
    fun path view stored => ?_).fill sound filled fun path view slot stored has => ?_).holds
    fun _ _ ⟨⟨either, notPlace⟩, notLocal⟩ => (either.elim notLocal notPlace).elim
  · cases vacant
    · exact inward.lodged sound ready typed (writable_local sound claimed.own) stored
    · simpa using (Memory.viewAt_of_get (empty rfl)).symm.trans (inward path view stored).1
  · have ⟨old, carried⟩ := outward path view stored
    split
    · exact .inl ⟨.ended, .head _, trivial⟩
    next kept =>
      exact carried (fun exclusive discards => kept (by simp [has.2, exclusive, discards])) _
        (ready.contents sound typed (fun _ => writing.named) writing.permits old has)

theorem Holds.move (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (exchanged : w.scene.exchange state place var how true = some after) (writes : how.writes) :
    m.Finding w.frame place fun pointer =>
      Viewing (.done <$> m.move w.frame var pointer) (w.Leaves heap m after) :=
  (holds.exchange sound typed exchanged writes).imp fun _ exchange => Except.avoids_map.2 <|
    Viewing.vacant.bind fun _ empty => Memory.present_avoids.bind fun _ _ => exchange fun _ => empty

theorem Holds.swap (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (swapped : w.scene.swap state place place' = some after) :
    Viewing ((Op.swap place place').execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, accessed, swapped⟩ := Option.bind_eq_some_iff.1 swapped
  obtain ⟨⟨middle, names'⟩, reach, swapped⟩ := Option.bind_eq_some_iff.1 swapped
  obtain ⟨names, found, swapped⟩ := Option.bind_eq_some_iff.1 swapped
  obtain ⟨_, permits, ⟨⟩⟩ := Option.bind_eq_some_iff.1 swapped
  obtain ⟨_, sub, accessedHolds, quiet, early⟩ := holds.access sound accessed
  obtain ⟨small, late, ready, finding⟩ := accessedHolds.reached sound typed reach
  refine (Drops.trans ⟨holds.tracks, sub, early⟩ late).leaves <| Viewing.at rfl <|
    Memory.Finding.imp (ready.find sound typed (touched_of_access accessed) found)
      fun left ⟨way, found⟩ => Viewing.at rfl <| finding.imp fun right ⟨way', reached⟩ => ?_
  split
  · rfl
  rename_i disjoint
  refine Viewing.target.bind fun one ⟨allowed, whole, inLeft⟩ =>
    Viewing.target.bind fun other ⟨allowed', whole', inRight⟩ => Viewing.require fun _ => ?_
  have first : w.Writing small place names .write way left :=
    ⟨⟨reached.ordered, found, quiet.anti late.sub, List.all_eq_true.1 (guard_eq_some.1 permits),
      found.own sound accessed⟩, rfl, allowed, whole⟩
  have second : w.Writing small place' names' .write way' right := ⟨reached, rfl, allowed', whole'⟩
  have apart : left.address.Apart right.address := by
    apply Address.apart_of <;> simp_all [Region.covers_iff, Address.contains_iff]
  obtain ⟨held, traded⟩ := ready.trade sound first second apart inLeft inRight typed
  refine (Viewing.holds held).bind fun _ _ confined => ?_
  obtain ⟨heap', knows, acts, -, -, rightward, leftward⟩ := traded confined
  refine ⟨heap', ?_, acts⟩
  have cleared :=
    knows.clear (cells := w.scene.inside names ++ w.scene.inside names') sound fun _ mem =>
      (List.mem_append.1 mem).elim (⟨_, _, ·, first.writable, fun _ => .inl (by simp)⟩)
        (⟨_, _, ·, second.writable, fun _ => .inr (by simp)⟩)
  exact (((cleared.add sound _).refresh sound first.writable (List.subset_append_right ..)
      fun _ _ => leftward.lodged sound ready typed second.writable).refresh sound second.writable
      (List.subset_append_left ..)
      fun _ _ => rightward.lodged sound ready typed first.writable).holds
    fun _ _ ⟨⟨either, notLeft⟩, notRight⟩ => (either.elim notLeft notRight).elim

end Tenure.World

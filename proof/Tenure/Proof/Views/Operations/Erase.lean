import Tenure.Proof.Views.Operations.Routes

/-! # Operations that leave no view where they write: discards, literals and arithmetic -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m m' : Memory} {names : List Name}
  {place : Place} {how : Access} {way : Way} {pointer : Pointer} {var : Var} {value : Value}
  {places : List Place}

/-- The machine sets a place to a value without views. -/
private theorem Holds.blank {address : Address} (sound : w.Sound) (holds : w.Holds state heap m)
    (spares : w.Spares heap m m') (same : m'.viewAt = m.viewAt)
    (allowed : ∀ {cell}, address.Contains cell → cell.root.isStack ∧ w.MayWrite cell)
    (plain : ∀ path, value.viewAt path = none) :
    ∃ heap', w.Knows state heap' (m'.set address value) address.Contains ∧ heap.Settles heap' ∧
      Severed heap' address.Contains ∧ ∀ path view,
      (m'.set address value).viewAt (address.extend path) ≠ some view := by
  obtain ⟨heap', knows, moves⟩ :=
    holds.rearrange (moved := fun _ _ => False) (m' := m'.set address value) sound spares.modify
      (fun _ _ _ _ => nofun) allowed fun outside => same ▸ Memory.viewAt_set_outside outside
  refine ⟨heap', knows, moves.settles, moves.severed fun _ => id, fun path _ stored => ?_⟩
  simpa [plain] using Memory.viewAt_set_inside (allowed Address.contains_self).1 stored

theorem Holds.wipe (sound : w.Sound) (holds : w.Holds state heap m)
    (writing : w.Writing heap place names how way pointer)
    (plain : ∀ path, value.viewAt path = none) :
    w.Keeps (w.scene.deleteRoutes (w.scene.clear state (w.scene.inside names)) place names)
      (m.write pointer value) := by
  obtain ⟨heap', knows, settles, severed, empty⟩ :=
    holds.blank sound (Spares.refl.overwrite sound writing) rfl (writing.alterable sound) plain
  have cleared := knows.clear sound fun _ mem => ⟨names, _, mem, writing.writable, by simp⟩
  refine ⟨heap', (cleared.holds fun _ _ inside stored =>
    ?_).deleteRoutes sound writing settles severed (by simp)⟩
  obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
  exact absurd stored (empty _ _)

/-- Memory may lose other views between finding the place and writing it. -/
theorem Holds.erase (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (erased : w.scene.erase state place = some after) :
    m.Finding w.frame place fun pointer => ∀ m', w.Spares heap m m' → m'.viewAt = m.viewAt →
      m'.holds pointer ∧ (pointer.writable → pointer.window = .whole → ∀ value : Value,
        (∀ path, value.viewAt path = none) → w.Keeps after (m'.write pointer value)) := by
  obtain ⟨⟨middle, names⟩, reach, ⟨⟩⟩ := Option.bind_eq_some_iff.1 erased
  obtain ⟨small, sub, holds', finding⟩ := holds.reached sound typed reach
  exact finding.imp fun pointer ⟨way, reached⟩ m' spares same =>
    ⟨(spares.anti sub).holds holds'.tracks reached.found.located, fun allowed whole _ plain =>
      (holds'.spared sound (spares.anti sub) same).wipe sound ⟨reached, rfl, allowed, whole⟩ plain⟩

/-- Finding a local needs no types. -/
theorem Holds.erase_local (sound : w.Sound) (holds : w.Holds state heap m)
    (own : w.scene.isParameter var = false) (erased : w.scene.erase state { var } = some after) :
    w.Keeps after (m.write (w.frame.owner var) .hole) := by
  obtain ⟨_, reach, ⟨⟩⟩ := Option.bind_eq_some_iff.1 erased
  obtain ⟨_, accessed, reach⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨_, ⟨⟩, reach⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨_, -, ⟨⟩⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨small, -, holds', quiet⟩ := holds.access sound accessed
  exact holds'.wipe sound
    (Claimed.writing (how := .discard) sound ⟨own, rfl, holds'.tracks.ordered, quiet⟩) (by simp)

theorem Holds.discard {disposal answer} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (erased : w.scene.erase state place = some after) :
    Viewing ((Op.discard place disposal).execute m w.frame answer) (w.Leaves m after) :=
  Viewing.at rfl <| (holds.erase sound typed erased).imp fun _ ready =>
    Viewing.target.bind fun _ ⟨allowed, whole, _⟩ => Viewing.disposal.bind fun
      | false, _ => rfl
      | true, _ => (ready m .refl rfl).2 allowed whole .hole (by simp)

theorem Holds.literal {answer} (sound : w.Sound) (holds : w.Holds state heap m)
    (filled : w.scene.fill state var (fun _ => []) = some after) :
    Viewing ((Op.literal var value).execute m w.frame answer) (w.Leaves m after) := by
  refine Viewing.vacant.bind fun _ _ => Viewing.require fun viewless => ?_
  have plain (path) : value.viewAt path = none :=
      Option.eq_none_iff_forall_ne_some.2 fun _ stored => by
    simpa [Value.asView] using Value.all_iff.1 viewless _ _ (Value.viewAt_eq_some.1 stored)
  obtain ⟨heap', knows, -, -, empty⟩ :=
    holds.blank sound .refl rfl (alterable_local (var := var)) plain
  exact ⟨heap',
    (knows.fill sound filled fun _ _ _ stored => absurd stored (empty _ _)).holds (by simp)⟩

/-- The operands are all found first, and then read in turn. -/
theorem Holds.readAll (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (read : w.scene.readAll state places = some after) :
    ∃ small, w.Holds after small m ∧ Viewing (m.locateAll w.frame places) fun result =>
      ∀ pointers, result = some pointers → ∀ m', w.Spares heap m m' → m'.viewAt = m.viewAt →
      Viewing (m'.readAll pointers) fun last => w.Spares small m last ∧ last.viewAt = m.viewAt := by
  induction places generalizing state heap with
  | nil => cases read; exact ⟨heap, holds, by rintro _ ⟨⟩ _ spares same; exact ⟨spares, same⟩⟩
  | cons place places ih =>
    obtain ⟨⟨middle, names⟩, reach, others⟩ := Option.bind_eq_some_iff.1 read
    obtain ⟨heap', sub, holds', finding⟩ := holds.reached sound typed reach
    obtain ⟨small, last, rest⟩ := ih holds' others
    refine ⟨small, last, finding.bind fun | none, _ => (fun _ => nofun) | some pointer, found => ?_⟩
    obtain ⟨way, reached⟩ := found pointer rfl
    refine rest.bind fun | none, _ => (fun _ => nofun) | some pointers, next => ?_
    rintro _ ⟨⟩ m' spares same
    exact (Viewing.holds ((spares.anti sub).holds holds'.tracks reached.found.located)).bind
      fun _ _ => Viewing.inspect.bind fun _ _ =>
      next pointers rfl _ ((spares.anti sub).access reached nofun) same

theorem Holds.compute {to primitive answer} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m)
    (transferred : w.scene.transfer state (.compute to primitive places) = some after) :
    Viewing ((Op.compute to primitive places).execute m w.frame answer) (w.Leaves m after) := by
  obtain ⟨middle, read, written⟩ : ∃ middle, w.scene.readAll state places = some middle ∧
      to.elim (some middle) (w.scene.erase middle) = some after := by
    cases to
    · exact ⟨after, transferred, rfl⟩
    · exact Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, holds', located⟩ := holds.readAll sound typed read
  refine located.bind fun | none, _ => rfl | some pointers, reading => ?_
  have reading := reading pointers rfl m .refl rfl
  obtain _ | bits := answer
  · rfl
  obtain _ | to := to
  · cases written
    exact Except.avoids_map.2 (reading.mono fun _ ⟨spares, same⟩ =>
      ⟨small, holds'.spared sound spares same⟩)
  refine Viewing.at rfl <| (holds'.erase sound typed written).imp fun pointer ready => ?_
  refine reading.bind fun last ⟨spares, same⟩ => Except.avoids_map.2 ?_
  have ⟨held, keeps⟩ := ready last spares same
  refine (Viewing.holds held).bind fun _ _ => Viewing.target.bind fun old ⟨allowed, whole, _⟩ => ?_
  cases old <;> first | exact keeps allowed whole (.scalar bits) (by simp) | simp

end Tenure.World

import Tenure.Proof.Views.Operations.Routes

/-! # Operations that leave no view where they write: discards and arithmetic -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m m' : Memory} {names : List Name}
  {place : Place} {how : Access} {way : Way} {pointer : Pointer} {var : Var} {value : Value}
  {places : List Place}

theorem Holds.wipe (sound : w.Sound) (holds : w.Holds state heap m)
    (writing : w.Writing heap place names how way pointer) (spares : w.Spares heap m m')
    (same : m'.viewAt = m.viewAt) (plain : ∀ path, value.viewAt path = none) (before : w.Confined m)
    (after : w.Confined (m'.write pointer value)) :
    w.Keeps heap m (w.scene.deleteRoutes (w.scene.clear state (w.scene.inside names)) place names)
      (m'.write pointer value) := by
  obtain ⟨heap', knows, moves⟩ := holds.rearrange (moved := fun _ _ => False) sound
    (spares.write sound writing) (fun _ _ _ _ => nofun) (writing.alterable sound before after)
    fun outside => same ▸ Memory.viewAt_write_outside outside
  have cleared := knows.clear sound fun _ mem => ⟨names, _, mem, writing.writable, by simp⟩
  refine ⟨heap', (cleared.holds fun _ _ inside stored =>
    ?_).deleteRoutes sound writing moves.settles (moves.severed fun _ => id) (by simp), moves.acts⟩
  obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
  simpa [plain] using Memory.viewAt_set_inside writing.stack stored

/-- Memory may lose other views between finding the place and writing it. -/
theorem Holds.erase (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (erased : w.scene.erase state place = some after) : m.Finding w.frame place fun pointer =>
      ∀ m', w.Spares heap m m' → m'.viewAt = m.viewAt → m'.holds pointer ∧ (pointer.writable →
        pointer.window = .whole → ∀ value : Value, (∀ path, value.viewAt path = none) →
        w.Leaves heap m after (.done (m'.write pointer value))) := by
  obtain ⟨⟨middle, names⟩, reach, ⟨⟩⟩ := Option.bind_eq_some_iff.1 erased
  obtain ⟨small, drops, holds', finding⟩ := holds.reached sound typed reach
  exact finding.imp fun pointer ⟨way, reached⟩ m' spares same =>
    have spares := spares.anti drops.sub
    ⟨spares.holds holds'.tracks reached.found.located, fun allowed whole _ plain confined =>
      drops.keeps (holds'.wipe sound ⟨reached, rfl, allowed, whole⟩ spares same plain
        (typed.confined sound) confined)⟩

/-- Finding a local needs no types. -/
theorem Holds.erase_local (sound : w.Sound) (holds : w.Holds state heap m)
    (own : w.scene.isParameter var = false) (erased : w.scene.erase state { var } = some after)
    (confined : w.Confined (m.write (w.frame.owner var) .hole)) :
    w.Keeps heap m after (m.write (w.frame.owner var) .hole) := by
  obtain ⟨_, reach, ⟨⟩⟩ := Option.bind_eq_some_iff.1 erased
  obtain ⟨_, accessed, reach⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨_, ⟨⟩, reach⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨_, -, ⟨⟩⟩ := Option.bind_eq_some_iff.1 reach
  obtain ⟨small, -, holds', quiet, acts⟩ := holds.access sound accessed
  have claimed : w.Claimed small var .discard := ⟨own, rfl, holds'.tracks.ordered, quiet⟩
  exact (holds'.wipe sound (claimed.writing sound) .refl rfl (by simp) confined.of_write
    confined).since holds.tracks acts

theorem Holds.discard {disposal answer} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (erased : w.scene.erase state place = some after) :
    Viewing ((Op.discard place disposal).execute m w.frame answer) (w.Leaves heap m after) :=
  Viewing.at rfl <| (holds.erase sound typed erased).imp fun _ ready =>
    Viewing.target.bind fun _ ⟨allowed, whole, _⟩ => Viewing.disposal.bind fun
      | false, _ => rfl
      | true, _ => (ready m .refl rfl).2 allowed whole .hole (by simp)

/-- The operands are all found first, and then read in turn. -/
theorem Holds.readAll (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (read : w.scene.readAll state places = some after) :
    ∃ small, w.Drops heap small m ∧ w.Holds after small m ∧
      Viewing (m.locateAll w.frame places) fun result =>
      ∀ pointers, result = some pointers → ∀ m', w.Spares heap m m' → m'.viewAt = m.viewAt →
      Viewing (m'.readAll pointers) fun last => w.Spares small m last ∧ last.viewAt = m.viewAt := by
  induction places generalizing state heap with
  | nil =>
    cases read
    exact ⟨heap, ⟨holds.tracks, .refl, .refl⟩,
      holds, by rintro _ ⟨⟩ _ spares same; exact ⟨spares, same⟩⟩
  | cons place places ih =>
    obtain ⟨⟨middle, names⟩, reach, others⟩ := Option.bind_eq_some_iff.1 read
    obtain ⟨heap', early, holds', finding⟩ := holds.reached sound typed reach
    obtain ⟨small, late, last, rest⟩ := ih holds' others
    refine ⟨small, early.trans late, last,
      finding.bind fun | none, _ => (fun _ => nofun) | some pointer, found => ?_⟩
    obtain ⟨way, reached⟩ := found pointer rfl
    refine rest.bind fun | none, _ => (fun _ => nofun) | some pointers, next => ?_
    rintro _ ⟨⟩ m' spares same
    exact (Viewing.holds ((spares.anti early.sub).holds holds'.tracks reached.found.located)).bind
      fun _ _ => Viewing.inspect.bind fun _ _ =>
      next pointers rfl _ ((spares.anti early.sub).access reached nofun) same

theorem Holds.compute {to primitive answer} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m)
    (transferred : w.scene.transfer state (.compute to primitive places) = some after) :
    Viewing ((Op.compute to primitive places).execute m w.frame answer)
      (w.Leaves heap m after) := by
  obtain ⟨middle, read, written⟩ : ∃ middle, w.scene.readAll state places = some middle ∧
      to.elim (some middle) (w.scene.erase middle) = some after := by
    cases to
    · exact ⟨after, transferred, rfl⟩
    · exact Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, holds', located⟩ := holds.readAll sound typed read
  refine drops.leaves <| located.bind fun | none, _ => rfl | some pointers, reading => ?_
  have reading := reading pointers rfl m .refl rfl
  obtain _ | bits := answer
  · rfl
  obtain _ | to := to
  · cases written
    exact Except.avoids_map.2 (reading.mono fun _ ⟨spares, same⟩ _ =>
      ⟨small, holds'.spared sound spares same⟩)
  refine Viewing.at rfl <| (holds'.erase sound typed written).imp fun pointer ready => ?_
  refine reading.bind fun last ⟨spares, same⟩ => Except.avoids_map.2 ?_
  have ⟨held, keeps⟩ := ready last spares same
  refine (Viewing.holds held).bind fun _ _ => Viewing.target.bind fun old ⟨allowed, whole, _⟩ => ?_
  cases old <;> first | exact keeps allowed whole (.scalar bits) (by simp) | simp

end Tenure.World

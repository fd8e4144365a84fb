import Tenure.Proof.Views.Operations.Reached

/-! # Moving a value to a global or a vault, where its views may have no loans -/

namespace Tenure

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {var : Var} {index : Nat}
  {value : Value} {answer : Option Nat} {cell : Address} {path : List Key} {view : View}

private abbrev Memory.define (m : Memory) (index : Nat) (value : Value) : Memory :=
  { m with globals := m.globals.setIfInBounds index value }

private theorem viewAt_define_outside (outside : ¬Address.Contains { root := .global index } cell) :
    (m.define index value).viewAt cell = m.viewAt cell := by
  obtain ⟨_ | other | _, _⟩ := cell <;> try rfl
  have : index ≠ other := by simpa [Address.Contains] using outside
  simp [Memory.viewAt, Memory.get, Memory.root, Array.getElem?_setIfInBounds_ne this]

private theorem viewAt_define_inside
    (stored : (m.define index value).viewAt (Address.extend { root := .global index } path) =
      some view) :
    value.viewAt path = some view := by
  by_cases bounded : index < m.globals.size <;>
    simp_all [Memory.viewAt, Memory.get, Memory.root, Value.viewAt]

namespace World

private theorem Holds.unlent (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (own : w.scene.isParameter var = false) (plain : (w.scene.slots (.var var)).all (!·.kind.marks))
    (static : state.held.all fun (cell, loan) =>
      cell.base ≠ .var var || w.scene.summary.isStatic loan)
    (stored : m.viewAt ((w.frame.local var).extend path) = some view) :
    heap ((w.frame.local var).extend path) = some view ∧ view.kind.marks = false ∧ ∀ path way,
      ¬Loan heap view path way := by
  have isAt := (at_local (path := path) sound own).2 rfl
  obtain ⟨slot, mem, has⟩ := isAt.has sound plain_var (typed stored)
  have shares {loan} (held : (⟨.var var, slot⟩, loan) ∈ state.held) :
      ∃ index ∈ w.scene.summary.shares, loan.base = .entry index := by
    have := List.all_eq_true.1 static _ held
    cases base : loan.base <;> simp_all [Summary.isStatic]
  obtain ⟨_, held, doomed⟩ | ⟨live, named⟩ :=
    holds.held isAt (.inl (isLocal_iff.2 ⟨var, rfl, own⟩)) stored mem has
  · obtain ⟨_, listed, base⟩ := shares held
    exact absurd doomed (sound.vouched (by simp [base, Summary.vouches, listed]))
  refine ⟨live, by simpa [has.2] using List.all_eq_true.1 plain _ mem, fun path way loan => ?_⟩
  obtain ⟨_, _, held, -, _, _, _, lends, -⟩ := named path way loan
  obtain ⟨_, listed, base⟩ := shares held
  exact sound.static listed (base ▸ lends)

/-- The value of a local goes to a root that is no stack's, and not a global that has one. -/
theorem Holds.publish {m₁ m'} (root : Root) (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (published : w.scene.publish state var = some after)
    (there : m.get (w.frame.local var) = some value) (spares : w.Spares heap m m₁)
    (same : m₁.viewAt = m.viewAt) (elsewhere : root.isStack = false)
    (undefined : ∀ index, root = .global index → m.root root = none)
    (beside : ∀ {heap}, w.Spares heap (m₁.write (w.frame.owner var) .hole) m')
    (outside : ∀ {cell}, ¬Address.Contains { root } cell →
      m'.viewAt cell = (m₁.write (w.frame.owner var) .hole).viewAt cell)
    (inside : ∀ {path view}, m'.viewAt (Address.extend { root } path) = some view →
      value.viewAt path = some view) : w.Keeps heap m after m' := by
  simp only [Scene.publish, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some]
    at published
  obtain ⟨_, claim, -, plain, -, static, filled⟩ := published
  obtain ⟨small, drops, ready, claimed⟩ := holds.claim sound claim
  obtain ⟨heap', change, live_iff⟩ := claimed.ordered.change (m := m) (m' := m')
    (changed := fun cell => (w.frame.local var).Contains cell ∨ Address.Contains { root } cell)
    (Shifted.pairing (to := { root }) (source := w.frame.local var)) fun apart =>
      (outside (apart <| .inr ·)).trans (same ▸ Memory.viewAt_write_outside (apart <| .inl ·))
  have ⟨knows, acts⟩ := ready.change sound change
    (((spares.anti drops.sub).write sound (claimed.writing sound)).trans beside)
    (fun altered stack => claimed.alterable sound (altered.resolve_right fun within => by
      simp [← within.1, elsewhere] at stack)) ?undefined ?eternal
  case undefined =>
    rintro cell _ (within | within) global
    · cases within.1.trans global
    refine Option.eq_none_iff_forall_ne_some.2 fun _ live => ?_
    simpa [Memory.viewAt, Memory.get, ← within.1, undefined _ (within.1.trans global)] using
      (ready.tracks.live live).1
  case eternal =>
    rintro _ _ (within | within) global stored
    · simp [(owns_local within).1] at global
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 within
    have ⟨live, plain, unlent⟩ := ready.unlent sound typed claimed.own plain static
      ((Memory.viewAt_of_get there).trans (inside stored))
    exact ⟨(live_iff (.inr within)).2 ⟨_, ⟨path, rfl, rfl⟩, stored, live, fun _ => .inl (by simp),
      claimed.ordered.releases_unlent live unlent⟩, plain, unlent⟩
  refine drops.keeps ⟨heap', (knows.fill sound filled fun path _ _ stored => ?_).holds
    fun _ _ ⟨either, notLocal⟩ _ => (either.resolve_left notLocal).1 ▸ elsewhere, acts⟩
  rw [outside fun within => by cases (congrArg Root.isStack within.1).symm.trans elsewhere]
    at stored
  simpa using Memory.viewAt_set_inside rfl stored

theorem Holds.define (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (published : w.scene.publish state var = some after) :
    Viewing ((Op.define index var).execute m w.frame answer) (w.Leaves heap m after) := by
  rw [Op.execute]
  rcases undefined : m.globals[index]? with _ | _ | _ <;> try rfl
  exact Memory.present_avoids.bind fun value there _ => holds.publish
    (.global index) sound typed published there .refl rfl rfl
    (by simp [Memory.root, undefined]) Spares.refl.beside viewAt_define_outside viewAt_define_inside

theorem Holds.put {place} (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.put place var) = some after) :
    Viewing ((Op.put place var).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨⟨middle, names⟩, reach, published⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, ready, finding⟩ := holds.reached sound typed reach
  refine drops.leaves <| Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ =>
    Viewing.vaultAt.bind fun ⟨index, share⟩ ⟨found, isVault⟩ => ?_
  dsimp only
  split
  · rfl
  refine Memory.present_avoids.bind fun value there _ =>
    ready.publish (.vault index share.type) sound typed published there
      (Spares.refl.access reached nofun) rfl rfl nofun Spares.refl.beside
      (fun {cell} outside => ?_) fun stored => ?_
  · refine congrArg (fun root : Option Value => (root.bind _).bind _) ?_
    by_cases here : ∃ type, cell.root = .vault index type
    case neg => exact Memory.root_recount_other (not_exists.1 here)
    obtain ⟨type, here⟩ := here
    have : share.type ≠ type := by simpa [Address.Contains, here] using outside
    rw [here, Memory.root_recount_vault]
    simp [Memory.root, found, Option.filter_some, this]
  · simpa [Memory.viewAt, Memory.get, Memory.root_recount_vault, found, Option.filter_some, isVault,
      Value.viewAt] using stored

end World

end Tenure

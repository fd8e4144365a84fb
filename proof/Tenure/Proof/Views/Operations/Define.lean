import Tenure.Proof.Views.Operations.Exchange

/-! # Giving a global its value, whose views may have no loans -/

namespace Tenure

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {var : Var} {index : Nat}
  {value : Value} {answer : Option Nat} {cell : Address} {path : List Key} {view : View}

private abbrev Memory.define (m : Memory) (index : Nat) (value : Value) : Memory :=
  { m with globals := m.globals.setIfInBounds index value }

private theorem viewAt_define_outside (outside : ¬Address.Contains { root := .global index } cell) :
    (m.define index value).viewAt cell = m.viewAt cell := by
  obtain ⟨_ | other, _⟩ := cell
  · rfl
  · have : index ≠ other := by simpa [Address.Contains] using outside
    simp [Memory.viewAt, Memory.get, Memory.root, Array.getElem?_setIfInBounds_ne this]

private theorem viewAt_define_inside
    (stored : (m.define index value).viewAt (Address.extend { root := .global index } path) =
      some view) :
    value.viewAt path = some view := by
  by_cases bounded : index < m.globals.size <;>
    simp_all [Memory.viewAt, Memory.get, Memory.root, Value.viewAt]

namespace World

private theorem Holds.unlent (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (own : w.scene.isParameter var = false) (empty : state.held.all (·.1.base ≠ .var var))
    (stored : m.viewAt ((w.frame.local var).extend path) = some view) :
    heap ((w.frame.local var).extend path) = some view ∧ ∀ path way, ¬Loan heap view path way := by
  have isAt := (at_local (path := path) sound own).2 rfl
  obtain ⟨slot, mem, has⟩ := isAt.has sound (typed stored)
  have none {loan} (held : (⟨.var var, slot⟩, loan) ∈ state.held) : False := by
    simpa using List.all_eq_true.1 empty _ held
  obtain ⟨_, held, -⟩ | ⟨live, named⟩ :=
    holds.held isAt (.inl (isLocal_iff.2 ⟨var, rfl, own⟩)) stored mem has
  · exact (none held).elim
  · exact ⟨live, fun path way loan => let ⟨_, _, held, _⟩ := named path way loan; none held⟩

theorem Holds.define (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.define index var) = some after) :
    Viewing ((Op.define index var).execute m w.frame answer) (w.Leaves m after) := by
  obtain ⟨_, claim, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨_, empty, ⟨⟩⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, -, ready, claimed⟩ := holds.claim sound claim
  have writing := claimed.writing sound
  rw [Op.execute]
  rcases undefined : m.globals[index]? with _ | _ | _ <;> try rfl
  refine Memory.present_avoids.bind fun value there => ?_
  let global : Address := { root := .global index }
  let m' := (m.write (w.frame.owner var) .hole).define index value
  obtain ⟨heap', change, live_iff⟩ :=
    writing.ordered.change (m := m) (m' := m') (changed := fun cell =>
      (w.frame.local var).Contains cell ∨ global.Contains cell)
      (Shifted.pairing (to := global) (source := w.frame.local var)) fun outside =>
    (viewAt_define_outside (outside <| .inr ·)).trans
      (Memory.viewAt_write_outside (outside <| .inl ·))
  have spares : w.Spares small m m' :=
    { Spares.refl.write (m := m) (value := .hole) sound writing with }
  refine ⟨heap', (ready.change sound change spares ?allowed ?defined).holds ?harmless⟩
  case allowed =>
    rintro _ (inside | inside) stack
    · exact (alterable_local inside).2
    · rw [← inside.1] at stack; cases stack
  case defined =>
    rintro _ (inside | inside) isGlobal
    · simp [(alterable_local inside).1] at isGlobal
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    refine ⟨Option.eq_none_iff_forall_ne_some.2 fun _ live => ?_, fun view stored => ?_⟩
    · simpa [Memory.viewAt, Memory.get, Memory.root, global, undefined] using
        (ready.tracks.live live).1
    refine (ready.unlent sound typed claimed.own (guard_eq_some.1 empty)
      ((Memory.viewAt_of_get there).trans (viewAt_define_inside stored))).imp_left fun live => ?_
    exact (live_iff (.inr inside)).2 ⟨_, ⟨path, rfl, rfl⟩, stored, live,
      fun _ => ⟨.inl (by simp), writing.movable nofun Address.contains_extend⟩⟩
  case harmless =>
    rintro _ _ (inside | inside) stored
    · obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
      rw [viewAt_define_outside (by simp [Address.Contains, Frame.local])] at stored
      simpa using Memory.viewAt_set_inside rfl stored
    · exact inside.1 ▸ rfl

end World

end Tenure

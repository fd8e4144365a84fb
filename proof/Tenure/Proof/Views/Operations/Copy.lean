import Tenure.Proof.Views.Operations.Reached

/-! # Filling a local with a value whose views stay where they are too -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m m' : Memory} {place : Place} {var : Var}
  {value : Value} {answer : Option Nat}

/-- Each view in the value has ended, or is a copy of one at `source`. -/
theorem Holds.receive {contents} (front : List Key) (source : Address) (sound : w.Sound)
    (holds : w.Holds state heap m) (claimed : w.Claimed heap var) (spares : w.Spares heap m m')
    (same : m'.viewAt = m.viewAt) (filled : w.scene.fill state var contents = some after)
    (copies : ∀ path view (slot : Slot), value.viewAt path = some view → slot.Has path view.kind →
      .ended ∈ contents slot ∨ view.kind.exclusive = false ∧ ∃ rest, path = front ++ rest ∧
        w.Movable heap (source.extend rest) view ∧
        w.Describes heap (source.extend rest) view (· ∈ contents slot)) :
    w.Keeps heap m after (m'.set (w.frame.local var) value) := by
  obtain ⟨heap', knows, moves⟩ := holds.rearrange (m' := m'.set (w.frame.local var) value) sound
    spares.modify (Shifted.pairing (to := (w.frame.local var).extend front) (source := source))
    (claimed.alterable sound) fun outside => same ▸ Memory.viewAt_set_outside outside
  refine ⟨heap', (knows.fill sound filled fun path view slot stored has => ?_).holds (by simp),
    moves.acts⟩
  obtain ended | ⟨shared, rest, rfl, movable, describes⟩ :=
    copies path view slot (Memory.viewAt_set_inside rfl stored) has
  · exact .inl ⟨.ended, ended, trivial⟩
  · exact moves.carried ⟨rest, by simp, rfl⟩ (by simp) stored (by simp [shared]) movable describes

theorem Holds.create (sound : w.Sound) (holds : w.Holds state heap m)
    (created : w.scene.create state var = some after) (plain : ∀ path, value.viewAt path = none) :
    w.Keeps heap m after (m.set (w.frame.local var) value) := by
  obtain ⟨_, claim, filled⟩ := Option.bind_eq_some_iff.1 created
  obtain ⟨small, drops, ready, claimed⟩ := holds.claim sound claim
  exact drops.keeps (ready.receive [] default sound claimed .refl rfl filled (by simp [plain]))

theorem Holds.literal (sound : w.Sound) (holds : w.Holds state heap m)
    (created : w.scene.create state var = some after) :
    Viewing ((Op.literal var value).execute m w.frame answer) (w.Leaves heap m after) :=
  Viewing.vacant.bind fun _ _ => Viewing.require fun viewless _ =>
    holds.create sound created fun _ => Option.eq_none_iff_forall_ne_some.2 fun _ stored => by
      simpa [Value.asView] using Value.all_iff.1 viewless _ _ (Value.viewAt_eq_some.1 stored)

/-- What is known of a shared view in a place that has been read. -/
theorem Holds.copied {names way pointer path view} {slot : Slot} (sound : w.Sound)
    (holds : w.Holds state heap m) (typed : w.Typed m)
    (reached : w.Reached heap place names .read way pointer) (whole : pointer.window = .whole)
    (stored : m.viewAt (pointer.address.extend path) = some view) (has : slot.Has path view.kind)
    (shared : view.kind.exclusive = false) :
    w.Movable heap (pointer.address.extend path) view ∧
      w.Describes heap (pointer.address.extend path) view (· ∈ state.contents names slot) :=
  have admits : pointer.window.admits path := by simp [whole]
  ⟨reached.copyable admits shared, holds.contents sound typed
    (reached.found.home reached.ordered admits) reached.permits stored has⟩

theorem Holds.copy (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.copy var place) = some after) :
    Viewing ((Op.copy var place).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, claim, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨⟨middle, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, ready, claimed, finding⟩ := holds.claim_reached sound typed claim reach
  refine drops.leaves <| Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ =>
    Viewing.vacant.bind fun _ _ => Viewing.require fun whole => Viewing.find.bind fun value there =>
    Viewing.require fun _ => Viewing.require fun copyable _ =>
    ready.receive [] pointer.address sound claimed (Spares.refl.access reached nofun) rfl filled
      fun path view slot inside has => ?_
  have shared := Value.shared_of_copyable copyable inside
  exact .inr ⟨shared, path, rfl, ready.copied sound typed reached (of_decide_eq_true whole)
    ((Memory.viewAt_of_get there).trans inside) has shared⟩

end Tenure.World

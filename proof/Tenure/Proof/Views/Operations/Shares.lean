import Tenure.Proof.Views.Operations.Copy
import Tenure.Proof.Views.Operations.Lists

/-! # Shares and vaults: a handle's views are in the handle, and a vault's have no loans -/

namespace Tenure

variable {w : World} {state after : Loans} {heap : Heap} {m m' : Memory} {place : Place}
  {var source : Var} {value : Value} {answer : Option Nat} {index : Nat} {share : Share} {tie : Tie}
  {change : Share → Share} {type : TypeId}

private theorem Memory.set_shares_comm {address shares} :
    { m with shares }.set address value = { m.set address value with shares } := by
  unfold set modify; split <;> rfl

namespace World

/-- Vaults may lose views. -/
private theorem Keeps.reshare {shares} (sound : w.Sound) (tracks : Tracks heap m)
    (keeps : w.Keeps heap m after m') (fewer : ∀ {cell view},
      ({ m' with shares } : Memory).viewAt cell = some view → m'.viewAt cell = some view) :
    w.Keeps heap m after { m' with shares } := by
  obtain ⟨_, holds, early⟩ := keeps
  let last : Memory := { m' with shares }
  obtain ⟨heap', change, -⟩ := holds.tracks.ordered.change (m := m') (m' := last)
    (changed := fun cell => last.viewAt cell ≠ m'.viewAt cell) (moved := fun _ _ => False)
    (fun _ _ _ _ => nofun) Decidable.not_not.1
  have gone {cell view} (altered : last.viewAt cell ≠ m'.viewAt cell)
      (stored : last.viewAt cell = some view) : False := altered (stored.trans (fewer stored).symm)
  have ⟨knows, late⟩ := holds.change sound change Spares.refl.beside
    (by rintro ⟨_ | _ | _, _⟩ altered ⟨⟩; exact (altered rfl).elim)
    (by rintro ⟨_, _⟩ _ altered ⟨⟩; exact (altered rfl).elim)
    fun altered _ stored => (gone altered stored).elim
  exact ⟨heap', knows.holds fun _ _ altered stored => (gone altered stored).elim,
    early.trans late tracks⟩

private theorem Keeps.recount {address} (sound : w.Sound) (tracks : Tracks heap m)
    (keeps : w.Keeps heap m after (m'.set address value))
    (same : ∀ share, (change share).payload = .hole ∨ (change share).isVault = share.isVault ∧
      (change share).type = share.type ∧ (change share).payload = share.payload) :
    w.Keeps heap m after ((m'.recount index change).set address value) := by
  rw [Memory.recount, Memory.set_shares_comm]
  refine keeps.reshare sound tracks fun {cell view} stored => ?_
  obtain ⟨_ | _ | ⟨other, _⟩, path⟩ := cell <;> try exact stored
  simp only [Memory.viewAt_eq_some, Memory.get, Memory.root, Memory.set_shares,
    Array.getElem?_modify] at stored ⊢
  split at stored
  case isFalse => exact stored
  cases found : m'.shares[other]? with
  | none => simp [found] at stored
  | some share =>
    simp only [found, Option.map_some, Option.filter_some] at stored ⊢
    obtain hole | ⟨isVault, type, payload⟩ := same share
    · split at stored <;> simp [hole] at stored
    · rw [isVault, type] at stored
      split at stored <;>
        simp_all only [if_true, Option.map_some, Option.map_none, Option.bind_none, reduceCtorEq]

private theorem counts (share : Share) {step} : (share.count tie step).payload = .hole ∨
    (share.count tie step).isVault = share.isVault ∧ (share.count tie step).type = share.type ∧
      (share.count tie step).payload = share.payload := by cases tie <;> exact .inr ⟨rfl, rfl, rfl⟩

private theorem Keeps.allot (sound : w.Sound) (tracks : Tracks heap m)
    (keeps : w.Keeps heap m after (m'.set (w.frame.local var) (.handle m'.shares.size tie value)))
    (empty : share.isVault → share.payload = .hole) :
    w.Keeps heap m after (m'.allot w.frame var share tie value) := by
  have same := m'.viewAt_allot (frame := w.frame) (to := var) (tie := tie) (value := value) empty
  rw [Memory.allot, Memory.set_shares_comm] at same ⊢
  exact keeps.reshare sound tracks (by simp only [same]; exact id)

/-! ## Shares -/

private theorem Holds.rewrap (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (wrapped : w.scene.rewrap state var source = some after)
    (comes : ∀ {path view}, value.viewAt path = some view →
      ∃ rest, path = .part 0 :: rest ∧ m.viewAt ((w.frame.local source).extend path) = some view) :
    w.Keeps heap m after
      ((m.write (w.frame.owner source) .hole).set (w.frame.local var) value) := by
  simp only [Scene.rewrap, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some] at wrapped
  obtain ⟨-, different, _, claimTo, _, claimSource, _, filledTo, filledSource⟩ := wrapped
  obtain ⟨small, drops, ready, to, claimed⟩ := holds.claim_two sound claimTo claimSource
  obtain ⟨heap', knows, moves⟩ := ready.rearrange sound (changed := w.frame.Either var source)
    (m' := (m.write (w.frame.owner source) .hole).set (w.frame.local var) value)
    (Spares.refl.write sound (claimed.writing sound)).modify
    (Shifted.pairing (to := w.frame.local var) (source := w.frame.local source))
    (·.elim (to.alterable sound) (claimed.alterable sound)) fun outside =>
      (Memory.viewAt_set_outside (outside <| .inl ·)).trans
        (Memory.viewAt_write_outside (outside <| .inr ·))
  refine drops.keeps ⟨heap', ((knows.fill sound filledTo fun _ _ _ stored has => ?_).fill sound
    filledSource fun path _ _ stored => ?_).holds (by grind), moves.acts⟩
  · obtain ⟨_, rfl, old⟩ := comes (Memory.viewAt_set_inside rfl stored)
    exact moves.carried ⟨_, rfl, rfl⟩ (.inl (by simp)) stored (fun _ => .inr (by simp))
      ((claimed.writing sound).movable (fun _ => nofun) Address.contains_extend)
      (ready.contents (writes := true) sound typed (fun _ => named_element sound claimed.own)
        (List.forall_mem_singleton.2 (permits_local claimed.own)) old ⟨has.1.tail, has.2⟩)
  · rw [Memory.viewAt_set_outside ((w.frame.local_apart different).outside path)] at stored
    simpa using Memory.viewAt_set_inside rfl stored

theorem Holds.freeze {sharing} (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (wrapped : w.scene.rewrap state var source = some after) :
    Viewing ((Op.freeze var source type sharing).execute m w.frame answer)
      (w.Leaves heap m after) := by
  refine Viewing.elements.bind fun parts ⟨_, there⟩ => ?_
  obtain ⟨_ | ⟨value, _ | _⟩⟩ := parts <;> try exact Eq.refl m
  refine Viewing.vacant.bind fun _ _ _ =>
    Keeps.allot sound holds.tracks (holds.rewrap sound typed wrapped fun inside => ?_) nofun
  obtain ⟨rest, rfl, inside⟩ := Value.viewAt_handle.1 inside
  exact ⟨rest, rfl, (Memory.viewAt_of_get there).trans (Value.viewAt_single.2 ⟨rest, rfl, inside⟩)⟩

theorem Holds.unshare {onlyLast} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (wrapped : w.scene.rewrap state var source = some after) :
    Viewing ((Op.unshare var source onlyLast).execute m w.frame answer)
      (w.Leaves heap m after) := by
  refine Viewing.shareAt.bind fun ⟨index, tie, payload, share⟩ ⟨_, there, _⟩ => ?_
  dsimp only
  generalize (decide (tie = .strong) && decide (share.owners = 1)) = isLast
  split
  · rfl
  refine Viewing.vacant.bind fun _ _ _ => Keeps.recount sound holds.tracks
    (holds.rewrap sound typed wrapped fun inside => ?_) fun share => ?_ <;> cases isLast
  · simp at inside
  · obtain ⟨rest, rfl, inside⟩ := Value.viewAt_single.1 inside
    exact ⟨rest, rfl,
      (Memory.viewAt_of_get there).trans (Value.viewAt_handle.2 ⟨rest, rfl, inside⟩)⟩
  · exact counts share
  · exact .inl rfl

private theorem ended_or_shared {contents path} {slot : Slot} {view : View}
    (has : slot.Has path view.kind) : .ended ∈ Scene.shared contents slot ∨
      view.kind.exclusive = false ∧ Scene.shared contents slot = contents slot := by
  cases exclusive : view.kind.exclusive <;> simp [Scene.shared, has.2, exclusive]

theorem Holds.clone (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.clone var place tie) = some after) :
    Viewing ((Op.clone var place tie).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, claim, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨⟨middle, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, ready, claimed, finding⟩ := holds.claim_reached sound typed claim reach
  refine drops.leaves <| Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ =>
    Viewing.shareAt.bind fun ⟨index, old, payload, share⟩ ⟨whole, there, _⟩ =>
    Viewing.require fun _ => ?_
  split
  · rfl
  refine Viewing.vacant.bind fun _ _ _ => Keeps.recount sound ready.tracks
    (ready.receive [] pointer.address sound claimed (Spares.refl.access reached nofun) rfl filled
      fun path view slot inside has => ?_) (counts ·)
  exact (ended_or_shared has).imp_right fun ⟨shared, same⟩ => ⟨shared, path, rfl, same.symm ▸
    ready.copied sound typed reached whole ((Memory.viewAt_of_get there).trans
      (Value.viewAt_handle.2 (Value.viewAt_handle.1 inside))) has shared⟩

/-! ## Vaults -/

theorem Holds.build {sharing} (sound : w.Sound) (holds : w.Holds state heap m)
    (created : w.scene.create state var = some after) :
    Viewing ((Op.build var type sharing).execute m w.frame answer) (w.Leaves heap m after) :=
  Viewing.vacant.bind fun _ _ _ => Keeps.allot sound holds.tracks
    (holds.create sound created (by simp [Option.eq_none_iff_forall_ne_some, Value.viewAt_handle]))
    fun _ => rfl

/-- The local is given what the vault holds, at `front`. -/
private theorem Holds.withdraw (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.take var place) = some after) :
    m.Finding w.frame place fun pointer => Viewing (m.vaultAt pointer) fun (_, share) =>
      ∀ front (value : Value), (∀ {path view}, value.viewAt path = some view →
        ∃ rest, path = front ++ rest ∧ share.payload.viewAt rest = some view) →
      w.Keeps heap m after ((m.access pointer false).set (w.frame.local var) value) := by
  obtain ⟨_, claim, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨⟨middle, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, ready, claimed, finding⟩ := holds.claim_reached sound typed claim reach
  refine finding.imp fun pointer ⟨way, reached⟩ => Viewing.vaultAt.mono
    fun ⟨index, share⟩ ⟨found, isVault⟩ front value comes => drops.keeps <|
    ready.receive front { root := .vault index share.type } sound claimed
      (Spares.refl.access reached nofun) rfl filled fun path view slot inside has =>
    (ended_or_shared has).imp_right fun ⟨shared, _⟩ => ?_
  obtain ⟨rest, rfl, kept⟩ := comes inside
  have there : m.get { root := .vault index share.type } = some share.payload := by
    simp [Memory.get, Memory.root, found, Option.filter_some, isVault]
  have ⟨live, _, unlent⟩ := ready.tracks.eternal rfl ((Memory.viewAt_of_get there).trans kept)
  exact ⟨shared, rest, rfl, ⟨_, _, _, .own _, List.nil_suffix, by simp [shared]⟩,
    .inr ⟨live, fun path way loan => (unlent path way loan).elim⟩⟩

theorem Holds.take (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.take var place) = some after) :
    Viewing ((Op.take var place).execute m w.frame answer) (w.Leaves heap m after) := by
  refine Viewing.at rfl <| (holds.withdraw sound typed transferred).imp fun _ vault =>
    vault.bind fun ⟨_, _⟩ keeps => ?_
  dsimp only
  split
  · rfl
  exact Viewing.vacant.bind fun _ _ _ =>
    Keeps.recount sound holds.tracks (keeps [] _ (⟨_, rfl, ·⟩)) fun _ => .inl rfl

theorem Holds.peek (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.take var place) = some after) :
    Viewing ((Op.peek var place).execute m w.frame answer) (w.Leaves heap m after) := by
  refine Viewing.at rfl <| (holds.withdraw sound typed transferred).imp fun _ vault =>
    vault.bind fun ⟨_, _⟩ keeps => ?_
  dsimp only
  split
  · rfl
  exact Viewing.vacant.bind fun _ _ _ =>
    Keeps.recount sound holds.tracks (keeps [.part 0] _ Value.viewAt_handle.1) (counts ·)

end World

end Tenure

import Tenure.Proof.Views.World

/-! # What other threads can notice of several steps, they can notice of one of them -/

namespace Tenure

variable {thread : ThreadId} {writes writes' : Address → Prop} {heap heap' heap'' : Heap}
  {m m' m'' : Memory} {way : Way} {address : Address} {exclusive : Bool}

/-- No mark has come back, and none watches more. -/
def Heap.Calmer (heap' heap : Heap) : Prop :=
  ∀ ⦃cell mark way⦄, heap' cell = some mark → heap'.Watches mark way →
    heap.Watches mark way ∧ ∃ cell, heap cell = some mark

theorem Heap.Sub.calmer (sub : heap'.Sub heap) : heap'.Calmer heap :=
  fun _ _ _ live watches => ⟨Heap.watches_congr sub.watch ▸ watches, _, sub.live live⟩

theorem Heap.Disturbed.anti (disturbed : heap.Disturbed thread exclusive way)
    (calmer : heap'.Calmer heap) : heap'.Disturbed thread exclusive way :=
  disturbed.imp_right fun quiet start _ mark starts live minds watches =>
    have ⟨watches, cell, live⟩ := calmer live watches
    quiet start cell mark starts live minds watches

theorem Heap.Overwritten.anti (overwritten : heap.Overwritten thread address)
    (calmer : heap'.Calmer heap) : heap'.Overwritten thread address :=
  have ⟨near, _, _, _, reach, disturbed⟩ := overwritten
  ⟨near, _, _, _, reach, fun path => (disturbed path).anti calmer⟩

/-- A new view watches nothing. -/
theorem Tracks.calmer (tracks : Tracks heap m) (watch : heap'.watch = heap.watch)
    (old : ∀ {cell view}, heap' cell = some view → view.birth < m.clock →
      ∃ cell, heap cell = some view) : heap'.Calmer heap := fun _ _ _ live watches => by
  rw [Heap.watches_congr watch] at watches
  have ⟨_, _, _, _, _, _, _, _, _, _, sees, _⟩ := watches
  exact ⟨watches, old live (tracks.unwatched sees)⟩

namespace Acts

theorem refl : Acts thread writes heap m heap m where
  watch := rfl
  clock := Nat.le_refl _
  shrunk live _ := ⟨⟨_, live⟩, fun _ _ => id⟩
  same _ := .inl rfl
  stays live _ := .inl live
  globals _ := id
  leases := .inl

theorem mono (acts : Acts thread writes heap m heap' m')
    (more : ∀ address, writes address → writes' address) : Acts thread writes' heap m heap' m' :=
  { acts with
    leases := fun listed =>
      (acts.leases listed).imp_right (.imp fun _ => .imp_right (.imp_left (more _))) }

theorem calmer (acts : Acts thread writes heap m heap' m') (tracks : Tracks heap m) :
    heap'.Calmer heap := tracks.calmer acts.watch fun live old => (acts.shrunk live old).1

theorem trans (first : Acts thread writes heap m heap' m')
    (second : Acts thread writes heap' m' heap'' m'') (tracks : Tracks heap m) :
    Acts thread writes heap m heap'' m'' := by
  have calmer : heap''.Calmer heap' := fun _ _ _ live watches => by
    rw [Heap.watches_congr second.watch] at watches
    have ⟨_, _, _, _, _, _, _, _, _, _, sees, _⟩ := watches
    exact ⟨watches, (second.shrunk live
      (Nat.lt_of_lt_of_le (tracks.unwatched (first.watch ▸ sees)) first.clock)).1⟩
  refine ⟨second.watch.trans first.watch, Nat.le_trans first.clock second.clock, fun live old => ?_,
    fun stack => ?_, fun live stack => ?_,
    fun global live => second.globals global (first.globals global live), fun listed => ?_⟩
  · obtain ⟨⟨_, between⟩, fewer⟩ := second.shrunk live (Nat.lt_of_lt_of_le old first.clock)
    exact (first.shrunk between old).imp_right fun fewest _ _ loan => fewest _ _ (fewer _ _ loan)
  · obtain same | ⟨own, overwritten⟩ := first.same stack
    · exact same ▸ second.same stack
    · exact .inr ⟨own, overwritten.anti calmer⟩
  · obtain between | ⟨own, overwritten⟩ | ⟨_, _, loan, disturbed⟩ := first.stays live stack
    · exact (second.stays between stack).imp_right <| .imp_right fun ⟨_, _, loan, disturbed⟩ =>
        ⟨_, _, (first.shrunk between (tracks.live live).2.2).2 _ _ loan, disturbed⟩
    · exact .inr (.inl ⟨own, overwritten.anti calmer⟩)
    · exact .inr (.inr ⟨_, _, loan, disturbed.anti calmer⟩)
  · obtain between | ⟨_, ends, written, overwritten⟩ := first.leases listed
    · exact second.leases between
    · exact .inr ⟨_, ends, written, overwritten.anti calmer⟩

end Acts

end Tenure

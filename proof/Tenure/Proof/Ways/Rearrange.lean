import Tenure.Proof.Ways.Above

/-!
# Moving, copying and dropping views

A way through a view in its new cell has a counterpart that starts at the old cell. That either
cannot write or is no view's loan, so no view gains a loan.
-/

namespace Tenure

variable {heap : Heap} {way : Way} {address cell : Address} {birth : Nat} {writable : Bool}
  {view : View} {source : Address → Option Address}

theorem Heap.rearrange_eq_some :
    heap.rearrange source cell = some view ↔ ∃ old, source cell = some old ∧ heap old = some view :=
  Option.bind_eq_some_iff

/-- Nothing was made through the exclusive views that move. -/
def Heap.MovesChildless (heap : Heap) (source : Address → Option Address) : Prop :=
  ∀ a cell view, source a = some cell → a ≠ cell → heap cell = some view →
    view.kind.exclusive → cell.root.isStack ∧ Quiet heap (cell.way ++ [.through view] <+: ·) true

private theorem counterpart (childless : heap.MovesChildless source)
    (reach : Reach (heap.rearrange source) way address birth writable) :
    Reach heap way address birth writable ∨ ∃ other writable',
      Reach heap other address birth writable' ∧ (writable → writable') ∧
      (writable' → Quiet heap (other <+: ·) true) := by
  induction reach with
  | own => exact .inl (.own _)
  | @via _ cell _ _ view _ _ live admits ih =>
    obtain ⟨old, moved, live⟩ := Heap.rearrange_eq_some.1 live
    by_cases stays : cell = old
    · subst stays
      obtain reach | ⟨_, _, reach, allows, quiet⟩ := ih
      · exact .inl (reach.via live admits)
      refine .inr ⟨_, _, reach.via live admits, by grind, fun both => ?_⟩
      exact (quiet (Bool.and_eq_true_iff.1 both).1).imp fun _ => (List.prefix_append ..).trans
    have childless := childless cell old view moved stays live
    refine .inr ⟨_, _, (Reach.own old).via live admits, by grind, fun both => ?_⟩
    exact (childless (Bool.and_eq_true_iff.1 both).2).2.imp fun _ => List.IsPrefix.trans (by simp)

/-- An exclusive view is not copied, and is moved only if nothing was made through it. -/
theorem Ordered.rearrange (ordered : Ordered heap)
    (linear : ∀ a b cell view, source a = some cell → source b = some cell → heap cell = some view →
      view.kind.exclusive → a = b)
    (childless : heap.MovesChildless source) :
    Ordered (heap.rearrange source) ∧ heap.Settles (heap.rearrange source) := by
  simp only [Heap.Settles, Heap.rearrange_eq_some]
  refine ⟨⟨?born, ?unique, ?frozen, ?nested⟩, ?loans⟩ <;> try simp only [Heap.rearrange_eq_some]
  case born => exact fun ⟨_, _, live⟩ => ordered.born live
  case unique =>
    intro _ _ _ _ ⟨_, moved, live⟩ ⟨_, moved', twin⟩ age exclusive
    obtain rfl := ordered.unique live twin age exclusive
    exact linear _ _ _ _ moved moved' live exclusive
  case frozen =>
    intro _ _ _ _ _ reach ⟨_, _, live⟩ exclusive covers
    obtain reach | ⟨_, _ | _, reach, -, quiet⟩ := counterpart childless reach
    · exact ordered.frozen reach live exclusive covers
    · exact ordered.frozen reach live exclusive covers
    · exact (quiet rfl).not_younger List.prefix_rfl reach live rfl covers
  case nested => exact fun ⟨_, _, outer⟩ ⟨_, _, inner⟩ => ordered.nested outer inner
  case loans =>
    intro _ _ _ _ ⟨_, _, live⟩ ⟨admits, birth, older, reach⟩
    obtain reach | ⟨_, _, reach, allows, quiet⟩ := counterpart childless reach
    · exact ⟨admits, birth, older, reach⟩
    · obtain rfl := allows rfl
      exact absurd List.prefix_rfl (quiet rfl live rfl ⟨admits, birth, older, reach⟩)

end Tenure

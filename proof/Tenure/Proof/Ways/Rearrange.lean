import Tenure.Proof.Ways.Above

/-!
# Moving, copying and dropping views

A way through a view in its new cell has a counterpart that starts with the way by which the old
cell was accessed. That either cannot write or is no view's loan, so no view gains a loan.
-/

namespace Tenure

variable {heap : Heap} {way : Way} {address cell : Address} {birth : Nat} {writable : Bool}
  {view : View} {source : Address → Option Address}

theorem Heap.rearrange_eq_some :
    heap.rearrange source cell = some view ↔ ∃ old, source cell = some old ∧ heap old = some view :=
  Option.bind_eq_some_iff

/-- What the first thread may do without disturbing a mark, the second may too. -/
def Heap.Entrusts (heap : Heap) (giver taker : ThreadId) : Prop :=
  ∀ ⦃cell mark⦄, heap cell = some mark → (heap.watch mark).child <:+ giver →
    (heap.watch mark).child <:+ taker

/-- The view in `old` may be put in `new`, as there is a way to it through which nothing was made. A
view of no stack always may. -/
def Heap.Releases (heap : Heap) (view : View) (old new : Address) : Prop :=
  ∀ ⦃address⦄, view.region.covers address → address.root.isStack →
    address.root.Outlasts new.root ∧ ∃ way birth writable, Reach heap way old birth writable ∧
      heap.Entrusts way.thread new.root.thread ∧
      (view.kind.exclusive → writable ∧ Quiet heap (way ++ [.through view] <+: ·) true)

/-- Within one thread, or to one that it has spawned. -/
theorem Ordered.releases {old new : Address} (ordered : Ordered heap) (live : heap old = some view)
    (reach : Reach heap way old birth writable) (stack : new.root.isStack)
    (near : way.thread <:+ new.root.thread)
    (childless : view.kind.exclusive → writable ∧ Quiet heap (way <+: ·) true) :
    heap.Releases view old new := fun _ covers isStack =>
  ⟨.inr ⟨isStack, stack,
      ((ordered.downhill live covers).thread.trans (reach.thread ordered.downhill)).trans near⟩,
    _, _, _, reach, fun _ _ _ inside => inside.trans near, fun exclusive =>
      (childless exclusive).imp_right (·.imp fun _ => (List.prefix_append ..).trans)⟩

theorem Ordered.releases_unlent {old new : Address} (ordered : Ordered heap)
    (live : heap old = some view) (unlent : ∀ path way, ¬Loan heap view path way) :
    heap.Releases view old new := fun address covers stack =>
  let ⟨_, loan⟩ := (stack ▸ Reach.own address).loan covers (ordered.born live)
  (unlent _ _ loan).elim

section

variable (ordered : Ordered heap) (released : ∀ new old view, source new = some old → new ≠ old →
  heap old = some view → heap.Releases view old new)
include ordered released

private theorem downhill {cell view address} (live : heap.rearrange source cell = some view)
    (covers : view.region.covers address) : address.root.Outlasts cell.root := by
  obtain ⟨old, moved, live⟩ := Heap.rearrange_eq_some.1 live
  by_cases stays : cell = old
  · exact stays ▸ ordered.downhill live covers
  · exact (ordered.downhill live covers).elim .inl fun ⟨stack, _⟩ =>
      (released _ _ _ moved stays live covers stack).1

private theorem counterpart (reach : Reach (heap.rearrange source) way address birth writable)
    (stack : address.root.isStack) : Reach heap way address birth writable ∨ ∃ other writable',
      Reach heap other address birth writable' ∧ (writable → writable') ∧
      heap.Entrusts (Way.thread other) way.thread ∧
      (writable' → Quiet heap (other <+: ·) true) := by
  induction reach with
  | own => exact .inl (.own _)
  | @via _ cell _ _ view path front live admits ih =>
    have covers := view.region.covers_extend.trans admits
    have ih := ih ((downhill ordered released live covers).of_stack stack).1
    obtain ⟨old, moved, live⟩ := Heap.rearrange_eq_some.1 live
    rw [Way.thread_append front.not_nil]
    by_cases stays : cell = old
    · subst stays
      obtain reach | ⟨_, _, reach, allows, entrusts, quiet⟩ := ih
      · exact .inl (reach.via live admits)
      refine .inr ⟨_, _, reach.via live admits, by grind,
        by rwa [Way.thread_append reach.not_nil], fun both => ?_⟩
      exact (quiet (Bool.and_eq_true_iff.1 both).1).imp fun _ => (List.prefix_append ..).trans
    obtain ⟨-, _, _, _, reach, entrusts, childless⟩ := released _ _ _ moved stays live covers stack
    refine .inr ⟨_, _, reach.via live admits, by grind, fun _ _ mark inside => ?_, fun both => ?_⟩
    · rw [Way.thread_append reach.not_nil] at inside
      exact (entrusts mark inside).trans (front.thread (downhill ordered released))
    · exact (childless (Bool.and_eq_true_iff.1 both).2).2.imp fun _ => List.IsPrefix.trans (by simp)

/-- A way that a mark minds is not new. -/
private theorem watched_way {path}
    (reach : Reach (heap.rearrange source) way address birth writable)
    (live : heap cell = some view)
    (has : (heap.watch view).Has view.kind.exclusive path way.thread address birth writable) :
    Reach heap way address birth writable := by
  have ⟨_, _, _, _, sees, _⟩ := has
  refine (counterpart ordered released reach (ordered.marked sees).2.2).resolve_right ?_
  rintro ⟨_, allowed, twin, allows, entrusts, quiet⟩
  have has := has.mono (entrusts live) (Nat.le_refl _) allows
  cases allowed
  · exact ordered.unseen live twin has
  · exact quiet rfl live rfl (.inr ⟨_, _, _, twin, has⟩) List.prefix_rfl

private theorem older_way {path} (older : Older (heap.rearrange source) view path way)
    (live : heap cell = some view) : Older heap view path way := by
  obtain ⟨admits, birth, older, reach⟩ := older
  have stack : (view.region.address.extend path).root.isStack := by
    generalize view.region.address.extend path = address, allowed : true = writable at reach
    cases reach with
    | own => rfl
    | via _ last admits =>
      obtain ⟨_, -, last⟩ := Heap.rearrange_eq_some.1 last
      exact (ordered.stack_of_exclusive last (by simp_all) (by simpa)).trans allowed
  obtain reach | ⟨_, _, reach, allows, -, quiet⟩ := counterpart ordered released reach stack
  · exact ⟨admits, birth, older, reach⟩
  · obtain rfl := allows rfl
    exact absurd List.prefix_rfl (quiet rfl live rfl (.inl ⟨admits, birth, older, reach⟩))

/-- An exclusive view is not copied, and is moved only if nothing was made through it. -/
theorem Ordered.rearrange
    (linear : ∀ a b cell view, source a = some cell → source b = some cell → heap cell = some view →
      view.kind.exclusive → a = b) :
    Ordered (heap.rearrange source) ∧ heap.Settles (heap.rearrange source) := by
  simp only [Heap.Settles, Heap.rearrange_eq_some]
  refine ⟨⟨?born, ?unique, ?frozen, ?nested, Tenure.downhill ordered released, ordered.marked,
    ?unseen⟩, ?loans⟩ <;> try simp only [Heap.rearrange_eq_some]
  case born => exact fun ⟨_, _, live⟩ => ordered.born live
  case unique =>
    intro _ _ _ _ ⟨_, moved, live⟩ ⟨_, moved', twin⟩ age exclusive
    obtain rfl := ordered.unique live twin age exclusive
    exact linear _ _ _ _ moved moved' live exclusive
  case frozen =>
    intro _ _ _ _ _ reach ⟨_, _, live⟩ exclusive covers
    obtain reach | ⟨_, _ | _, reach, -, -, quiet⟩ :=
      counterpart ordered released reach (ordered.stack_of_exclusive live exclusive covers)
    · exact ordered.frozen reach live exclusive covers
    · exact ordered.frozen reach live exclusive covers
    · exact (quiet rfl).not_younger List.prefix_rfl reach live rfl covers
  case nested => exact fun ⟨_, _, outer⟩ ⟨_, _, inner⟩ => ordered.nested outer inner
  case unseen =>
    exact fun ⟨_, _, live⟩ reach has =>
      ordered.unseen live (watched_way ordered released reach live has) has
  case loans =>
    exact fun _ _ _ _ ⟨_, _, live⟩ => Or.imp (older_way ordered released · live)
      fun ⟨_, _, _, reach, has⟩ => ⟨_, _, _, watched_way ordered released reach live has, has⟩

end

end Tenure

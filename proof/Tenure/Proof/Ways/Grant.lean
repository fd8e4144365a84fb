import Tenure.Proof.Ways.Access

/-!
# Making a view

A way through the new view has a counterpart that goes by the borrowed place instead. The access has
ended all views that have the counterpart as a loan, so no view gains a loan.
-/

namespace Tenure

variable {heap : Heap} {way other : Way} {address cell holder : Address} {birth clock : Nat}
  {writable : Bool} {view new : View} {pointer : Pointer} {kind : Kind}

theorem Heap.put_eq_some : heap.put cell new holder = some view ↔
    holder = cell ∧ new = view ∨ holder ≠ cell ∧ heap holder = some view := by
  simp only [Heap.put]; split <;> simp [*]

theorem Heap.sub_put (vacant : heap cell = none) : heap.Sub (heap.put cell new) :=
  ⟨fun live => Heap.put_eq_some.2 (.inr ⟨by rintro rfl; simp [vacant] at live, live⟩), rfl⟩

/-- The place has been found and accessed, and may be viewed. -/
private structure Borrowed (heap : Heap) (way : Way) (pointer : Pointer) (kind : Kind)
    (clock : Nat) (cell : Address) : Prop where
  ordered : Ordered heap
  located : Located heap way pointer
  allowed : kind.exclusive → pointer.writable
  quiet :
    Quiet heap (fun loan =>
      ∃ path, pointer.window.admits path ∧ Comparable (way ++ keys path) loan) kind.exclusive
  fresh : ∀ cell view, heap cell = some view → view.birth < clock
  unwatched {mark : View} {path address birth strict} :
    (heap.watch mark).sees path address birth strict → mark.birth < clock
  near : way.root.Outlasts cell.root

namespace Borrowed

variable (borrowed : Borrowed heap way pointer kind clock cell)
include borrowed

private theorem quiet_before {path rest} (admits : pointer.window.admits path) :
    Quiet heap (· <+: way ++ keys path ++ rest) kind.exclusive :=
  borrowed.quiet.imp fun _ starts => ⟨path, admits, .of_prefixes (List.prefix_append ..) starts⟩

private theorem written {path} (exclusive : kind.exclusive) (admits : pointer.window.admits path) :
    Quiet heap (· <+: way ++ keys path) true := by
  simpa [exclusive] using borrowed.quiet_before (rest := []) admits

private theorem downhill {holder view address}
    (live : heap.put cell ⟨clock, pointer.toRegion, kind⟩ holder = some view)
    (covers : view.region.covers address) : address.root.Outlasts holder.root := by
  obtain ⟨rfl, rfl⟩ | ⟨-, live⟩ := Heap.put_eq_some.1 live
  case inr => exact borrowed.ordered.downhill live covers
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  obtain ⟨_, -, reach⟩ := borrowed.located.reach admits
  have outlasts := reach.outlasts borrowed.ordered.downhill
  rw [Way.root_keys] at outlasts
  exact outlasts.elim (· ▸ borrowed.near) (·.trans borrowed.near)

private theorem counterpart
    (reach : Reach (heap.put cell ⟨clock, pointer.toRegion, kind⟩) other address birth writable) :
    Reach heap other address birth writable ∨ ∃ path rest birth' writable',
      pointer.window.admits path ∧ Reach heap (way ++ keys path ++ rest) address birth' writable' ∧
        (writable → writable' ∧ kind.exclusive) ∧ way.thread <:+ Way.thread other ∧
        (birth = clock ∨ birth' = birth ∧ ∃ view, .through view ∈ rest) := by
  induction reach with
  | own => exact .inl (.own _)
  | @via _ _ _ _ view more front live admits ih =>
    rw [Way.thread_append front.not_nil]
    obtain ⟨rfl, rfl⟩ | ⟨-, live⟩ := Heap.put_eq_some.1 live
    · obtain ⟨_, allows, reach⟩ := borrowed.located.reach admits
      have := borrowed.allowed
      exact .inr ⟨more, [], _, _, admits, by simpa using reach, by simp_all,
        borrowed.near.thread.trans (front.thread borrowed.downhill), .inl rfl⟩
    obtain reach | ⟨path, rest, _, _, inside, reach, allows, later, -⟩ := ih
    · exact .inl (reach.via live admits)
    · exact .inr ⟨path, rest ++ .through view :: keys more, _, _, inside,
        List.append_assoc .. ▸ reach.via live admits, by grind, later, .inr ⟨rfl, view, by simp⟩⟩

/-- A way that is older than a view that it conflicts with does not go through the new one. -/
private theorem old_way
    (reach : Reach (heap.put cell ⟨clock, pointer.toRegion, kind⟩) other address birth writable)
    (live : heap.put cell ⟨clock, pointer.toRegion, kind⟩ holder = some view)
    (covers : view.region.covers address) (older : birth < view.birth)
    (conflict : writable ∨ view.kind.exclusive) : Reach heap other address birth writable := by
  obtain reach | ⟨path, rest, _, _, admits, twin, allows, -, age⟩ := borrowed.counterpart reach
  · exact reach
  exfalso
  have quiet := borrowed.quiet_before (rest := rest) admits
  obtain ⟨-, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 live
  · obtain rfl | ⟨-, passed, on⟩ := age
    · exact Nat.lt_irrefl _ older
    have exclusive : kind.exclusive := conflict.elim (allows · |>.2) id
    obtain ⟨_, inside, rfl⟩ := Region.covers_iff.1 covers
    have same :=
      borrowed.ordered.sole (borrowed.located.writing (borrowed.allowed exclusive) inside)
        (borrowed.written exclusive inside) twin (quiet.imp fun _ => id)
    rw [List.append_assoc, List.append_cancel_left_eq] at same
    exact through_not_mem_keys (same ▸ List.mem_append_right _ on)
  obtain rfl | ⟨rfl, -⟩ := age
  · exact Nat.lt_asymm older (borrowed.fresh _ _ old)
  refine Nat.not_le_of_lt older ?_
  obtain writing | exclusive := conflict
  · obtain ⟨rfl, exclusive⟩ := allows writing
    exact quiet.not_younger List.prefix_rfl twin old (by simp [exclusive]) covers
  · exact borrowed.ordered.youngest quiet List.prefix_rfl twin old exclusive covers

/-- Nor does one that a mark minds. -/
private theorem watched_way {path}
    (reach : Reach (heap.put cell ⟨clock, pointer.toRegion, kind⟩) other address birth writable)
    (live : heap.put cell ⟨clock, pointer.toRegion, kind⟩ holder = some view)
    (has :
      (heap.watch view).Has view.kind.exclusive path (Way.thread other) address birth writable) :
    heap holder = some view ∧ Reach heap other address birth writable := by
  have ⟨_, conflict, _, _, sees, _⟩ := has
  obtain ⟨-, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 live
  · exact absurd (borrowed.unwatched sees) (Nat.lt_irrefl _)
  refine ⟨old, (borrowed.counterpart reach).resolve_right ?_⟩
  rintro ⟨inner, rest, birth', _, admits, twin, allows, later, age⟩
  obtain ⟨_, -, start⟩ := borrowed.located.reach admits
  refine borrowed.quiet_before admits old (by grind) (.inr ⟨_, _, _, twin,
    has.mono (fun inside => ?_) ?_ (allows · |>.1)⟩) List.prefix_rfl
  · rw [Way.thread_append start.not_nil, Way.thread_keys] at inside
    exact inside.trans later
  · obtain rfl | positive := birth'.eq_zero_or_pos
    · omega
    obtain ⟨_, _, last, _, -⟩ := twin.last positive
    have := borrowed.fresh _ _ last
    obtain _ | ⟨_, -⟩ := age <;> omega

private theorem stays_ordered (positive : 0 < clock) :
    Ordered (heap.put cell ⟨clock, pointer.toRegion, kind⟩) where
  born live := by
    obtain ⟨-, rfl⟩ | ⟨-, live⟩ := Heap.put_eq_some.1 live
    · exact positive
    · exact borrowed.ordered.born live
  unique live twin age exclusive := by
    obtain ⟨rfl, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 live <;>
      obtain ⟨rfl, rfl⟩ | ⟨-, old'⟩ := Heap.put_eq_some.1 twin
    · rfl
    · exact absurd age (Nat.ne_of_gt (borrowed.fresh _ _ old'))
    · exact absurd age (Nat.ne_of_lt (borrowed.fresh _ _ old))
    · exact borrowed.ordered.unique old old' age exclusive
  frozen reach live exclusive covers := Nat.le_of_not_lt fun older => by
    have reach := borrowed.old_way reach live covers older (.inr exclusive)
    obtain ⟨-, rfl⟩ | ⟨-, live⟩ := Heap.put_eq_some.1 live
    · obtain ⟨_, inside, rfl⟩ := Region.covers_iff.1 covers
      cases borrowed.ordered.thawed (borrowed.located.writing (borrowed.allowed exclusive) inside)
        (borrowed.written exclusive inside) reach
    · exact Nat.not_le_of_lt older (borrowed.ordered.frozen reach live exclusive covers)
  nested outer inner exclusive older := by
    obtain ⟨-, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 outer <;>
      obtain ⟨-, rfl⟩ | ⟨-, old'⟩ := Heap.put_eq_some.1 inner
    · exact absurd older (Nat.lt_irrefl _)
    · exact absurd older (Nat.lt_asymm (borrowed.fresh _ _ old'))
    · refine borrowed.ordered.encloses borrowed.located (borrowed.allowed exclusive) ?_ old
      exact borrowed.quiet.imp (fun _ ⟨path, admits, equal⟩ =>
        ⟨path, admits, .inl (by simp [equal])⟩) fun _ => exclusive
    · exact borrowed.ordered.nested old old' exclusive older
  downhill := borrowed.downhill
  marked := borrowed.ordered.marked
  unseen live reach has :=
    have ⟨live, reach⟩ := borrowed.watched_way reach live has
    borrowed.ordered.unseen live reach has

end Borrowed

/-- Making a view of a place that has been accessed. -/
theorem Ordered.grant (cell : Address) (ordered : Ordered heap) (located : Located heap way pointer)
    (allowed : kind.exclusive → pointer.writable)
    (quiet : Quiet heap (fun loan =>
      ∃ path, pointer.window.admits path ∧ Comparable (way ++ keys path) loan) kind.exclusive)
    (positive : 0 < clock) (fresh : ∀ cell view, heap cell = some view → view.birth < clock)
    (unwatched : ∀ {mark : View} {path address birth strict},
      (heap.watch mark).sees path address birth strict → mark.birth < clock)
    (near : way.root.Outlasts cell.root) :
    let heap' := heap.put cell ⟨clock, pointer.toRegion, kind⟩
    Ordered heap' ∧ heap.Settles heap' :=
  have borrowed : Borrowed heap way pointer kind clock cell :=
    ⟨ordered, located, allowed, quiet, fresh, unwatched, near⟩
  ⟨borrowed.stays_ordered positive, fun _ _ _ _ live => Or.imp
    (fun ⟨admits, birth, older, reach⟩ =>
      ⟨admits, birth, older, borrowed.old_way reach live (by simpa) older (.inl rfl)⟩)
    fun ⟨_, _, _, reach, has⟩ => ⟨_, _, _, (borrowed.watched_way reach live has).2, has⟩⟩

end Tenure

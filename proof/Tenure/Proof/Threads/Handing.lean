import Tenure.Proof.Threads.Interference
import Tenure.Proof.Views.Operations.Reached

/-! # Handing a job's views to a new thread, and adding its marks -/

namespace Tenure

variable {heap handed : Heap} {job moved to cell address : Address} {view : View} {way : Way}
  {path : List Key} {birth : Nat} {writable : Bool}

/-- The views in `job` are in `moved` instead. -/
structure Heap.Handed (heap handed : Heap) (job moved : Address) : Prop where
  ordered : Ordered handed
  settles : heap.Settles handed
  watch : handed.watch = heap.watch
  left {path : List Key} : handed (job.extend path) = none
  arrived {path : List Key} : handed (moved.extend path) = heap (job.extend path)
  same {cell : Address} : ¬job.Contains cell → ¬moved.Contains cell → handed cell = heap cell

theorem Heap.Handed.source (hands : heap.Handed handed job moved) (live : handed cell = some view) :
    (¬job.Contains cell ∧ ¬moved.Contains cell ∧ heap cell = some view) ∨
      ∃ path, cell = moved.extend path ∧ heap (job.extend path) = some view := by
  by_cases arrived : moved.Contains cell
  · obtain ⟨path, rfl⟩ := Address.contains_iff.1 arrived
    exact .inr ⟨path, rfl, hands.arrived ▸ live⟩
  have stays : ¬job.Contains cell := fun inside => by
    obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
    simp [hands.left] at live
  exact .inl ⟨stays, arrived, hands.same stays arrived ▸ live⟩

theorem Heap.Handed.old (hands : heap.Handed handed job moved) (live : handed cell = some view) :
    ∃ cell, heap cell = some view :=
  (hands.source live).elim (⟨_, ·.2.2⟩) fun ⟨_, _, live⟩ => ⟨_, live⟩

theorem Ordered.hand (ordered : Ordered heap) (quiet : Quiet heap (job.way <+: ·) true)
    (stack : job.root.isStack) (stack' : moved.root.isStack)
    (near : job.root.thread <:+ moved.root.thread) (apart : job.root ≠ moved.root)
    (whole : moved.path = []) : ∃ handed, heap.Handed handed job moved := by
  let source (cell : Address) :=
    if job.Contains cell then none else if moved.Contains cell then some
      (job.extend cell.path) else some cell
  have origin {cell old} (found : source cell = some old) : ¬job.Contains cell ∧ cell = old ∨
      ∃ path, cell = moved.extend path ∧ old = job.extend path := by
    simp only [source] at found
    split at found <;> try split at found
    · cases found
    next inside =>
      obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
      exact .inr ⟨path, rfl, by simpa [whole] using found.symm⟩
    · exact .inl ⟨‹_›, Option.some.inj found⟩
  have ⟨ordered', settles⟩ := ordered.rearrange (source := source)
    (fun _ _ _ found differ live => by
      obtain ⟨-, same⟩ | ⟨path, rfl, rfl⟩ := origin found
      · exact absurd same differ
      exact ordered.releases live (Reach.own _) stack' near fun _ =>
        ⟨stack, quiet.imp fun _ => List.IsPrefix.trans (by simp [Address.way_extend])⟩)
    fun _ _ _ _ left right _ _ => by
      obtain ⟨outside, rfl⟩ | ⟨_, rfl, rfl⟩ := origin left <;>
        obtain ⟨outside', same⟩ | ⟨_, rfl, same⟩ := origin right <;> simp_all
  refine ⟨_, ordered', settles, rfl, by simp [Heap.rearrange, source], fun {path} => ?_,
    by simp +contextual [Heap.rearrange, source]⟩
  simp [Heap.rearrange, source, show ¬job.Contains (moved.extend path) from (apart ·.1), whole]

/-- `marked` is the heap with new marks in `to`. -/
structure Heap.Marked (heap marked : Heap) (to : Address) (marks : List View)
    (watch : View → Watch) : Prop where
  vacant {path : List Key} : heap (to.extend path) = none
  inside {path : List Key} {view : View} :
    marked (to.extend path) = some view ↔ ∃ index, path = [.part index] ∧ marks[index]? = some view
  outside {cell : Address} : ¬to.Contains cell → marked cell = heap cell
  watch (mark) : marked.watch mark = if mark ∈ marks then watch mark else heap.watch mark
  empty {mark} : mark ∈ marks → mark.region.window.isEmpty

theorem Heap.exists_marked {m : Memory} {marks : List View} (table : View → Watch)
    (vacant : ∀ {path view}, ¬heap (to.extend path) = some view)
    (stored : ∀ {path view}, m.viewAt (to.extend path) = some view ↔
      ∃ index, path = [.part index] ∧ marks[index]? = some view)
    (empty : ∀ {mark}, mark ∈ marks → mark.region.window.isEmpty) :
    ∃ marked, heap.Marked marked to marks table :=
  ⟨⟨fun cell => if to.Contains cell then m.viewAt cell else heap cell, fun mark =>
    if mark ∈ marks then table mark else heap.watch mark⟩,
    Option.eq_none_iff_forall_ne_some.2 fun _ =>
    vacant, fun {path view} => by simpa using @stored path view, (if_neg ·), fun _ => rfl, empty⟩

namespace Heap.Marked

variable {marked : Heap} {marks : List View} {table : View → Watch}
  (marking : heap.Marked marked to marks table)
include marking

theorem source (live : marked cell = some view) : heap cell = some view ∨
    ∃ index, cell = to.extend [.part index] ∧ marks[index]? = some view := by
  by_cases inside : to.Contains cell
  · obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
    obtain ⟨index, rfl, found⟩ := marking.inside.1 live
    exact .inr ⟨index, rfl, found⟩
  · exact .inl (marking.outside inside ▸ live)

theorem stays (live : heap cell = some view) : marked cell = some view := by
  rwa [marking.outside]
  intro inside
  obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
  simp [marking.vacant] at live

/-- A mark covers nothing. -/
theorem ordinary (live : marked cell = some view) (covers : view.region.covers address) :
    heap cell = some view :=
  (marking.source live).resolve_right fun ⟨_, _, found⟩ => by
    obtain ⟨path, admits, -⟩ := Region.covers_iff.1 covers
    simpa [Window.isEmpty_eq_false.2 ⟨path, admits⟩] using
      marking.empty (List.mem_of_getElem? found)

theorem reach (reach : Reach marked way address birth writable) :
    Reach heap way address birth writable := by
  induction reach with
  | own => exact .own _
  | @via _ _ _ _ view path _ live admits ih =>
    exact ih.via
      (marking.ordinary (address := view.region.address.extend path) live (by simpa)) admits

theorem loan (old : view ∉ marks) (loan : Loan marked view path way) : Loan heap view path way :=
  loan.imp (.imp_right (.imp fun _ => .imp_right marking.reach)) fun ⟨_, _, _, reach, has⟩ =>
    ⟨_, _, _, marking.reach reach, by simpa [marking.watch, old] using has⟩

theorem watched (new : view ∈ marks) (loan : Loan marked view path way) :
    ∃ address birth writable, Reach heap way address birth writable ∧
      (table view).Has view.kind.exclusive path way.thread address birth writable := by
  obtain ⟨admits, -⟩ | ⟨_, _, _, reach, has⟩ := loan
  · simpa [Window.isEmpty_eq_false.2 ⟨path, admits⟩] using marking.empty new
  · exact ⟨_, _, _, marking.reach reach, by simpa [marking.watch, new] using has⟩

theorem ordered {clock} (ordered : Ordered heap) (started : 0 < clock)
    (young : ∀ {cell view}, heap cell = some view → view.birth < clock)
    (born : ∀ {index : Nat} {mark}, marks[index]? = some mark →
      mark.birth = clock + index ∧ mark.kind.marks)
    (stack : ∀ {mark path address birth strict}, (table mark).sees path address birth strict →
      address.root.isStack)
    (unseen : ∀ {mark path way address birth}, Reach heap way address birth false →
      ¬(table mark).Has mark.kind.exclusive path way.thread address birth false) :
    Ordered marked where
  born live := by
    obtain old | ⟨_, -, found⟩ := marking.source live
    · exact ordered.born old
    · have := (born found).1; omega
  unique live twin age exclusive := by
    obtain old | ⟨_, rfl, found⟩ := marking.source live <;>
      obtain old' | ⟨_, rfl, found'⟩ := marking.source twin
    · exact ordered.unique old old' age exclusive
    · have := young old; have := (born found').1; omega
    · have := young old'; have := (born found).1; omega
    · have := (born found).1; have := (born found').1; grind
  frozen reach live exclusive covers :=
    ordered.frozen (marking.reach reach) (marking.ordinary live covers) exclusive covers
  nested outer inner exclusive older left right :=
    ordered.nested (marking.ordinary outer left)
      (marking.ordinary inner right) exclusive older left right
  downhill live covers := ordered.downhill (marking.ordinary live covers) covers
  marked sees := by
    rw [marking.watch] at sees
    split at sees
    next new => exact ⟨(List.getElem?_of_mem new).elim fun _ found =>
      (born found).2, marking.empty new, stack sees⟩
    · exact ordered.marked sees
  unseen live reach := by
    rw [marking.watch]
    split
    · exact unseen (marking.reach reach)
    next old =>
      exact ordered.unseen ((marking.source live).resolve_right fun ⟨_, _, found⟩ =>
        old (List.mem_of_getElem? found)) (marking.reach reach)

end Heap.Marked

end Tenure

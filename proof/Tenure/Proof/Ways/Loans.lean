import Tenure.Proof.Ways.Hops

/-! # Following ways, and the loans that they make -/

namespace Tenure

variable {heap small : Heap} {way other start rest : Way} {address cell : Address}
  {birth birth' : Nat} {writable writable' writes writes' : Bool} {view : View} {path : List Key}
  {ways ways' : Way → Prop}

namespace Reach

theorem address_eq (reach : Reach heap way address birth writable) : way.address = address := by
  cases reach <;> simp

theorem not_nil (reach : Reach heap way address birth writable) : way ≠ [] := by
  cases reach <;> simp [Address.way]

/-- A way needs only the cells that it passes. -/
theorem transfer {heap'} (reach : Reach heap way address birth writable)
    (kept : ∀ start view rest, way = start ++ .through view :: rest →
      heap' (Way.address start) = some view) : Reach heap' way address birth writable := by
  induction reach with
  | own address => exact .own address
  | @via way _ _ _ last path reach _ admits ih =>
    refine .via (ih fun start view rest equal => ?_) (reach.address_eq ▸ kept _ _ _ rfl) admits
    exact kept start view (rest ++ .through last :: keys path) (by simp [equal])

theorem mono (reach : Reach small way address birth writable) (sub : small.Sub heap) :
    Reach heap way address birth writable := by
  induction reach with
  | own address => exact .own address
  | via _ live admits ih => exact .via ih (sub.live live) admits

theorem extend (reach : Reach heap way address birth writable) (path) :
    Reach heap (way ++ keys path) (address.extend path) birth writable := by
  cases reach with
  | own => exact Address.way_extend ▸ .own (address.extend path)
  | via reach live admits => simpa using reach.via live (Window.admits_append admits path)

/-- Each view on a way is in the cell that the way has reached by then. -/
theorem passes (reach : Reach heap (way ++ .through view :: rest) address birth writable) :
    ∃ birth' writable', Reach heap way way.address birth' writable' ∧ heap way.address = some view ∧
      (writable → writable' ∧ view.kind.exclusive) := by
  generalize equal : way ++ .through view :: rest = whole at reach
  induction reach generalizing rest with
  | own => exact absurd equal.symm Address.way_ne_via
  | via reach live _ ih =>
    obtain ⟨rfl, rfl, -⟩ | ⟨_, earlier, -⟩ := via_eq_via equal.symm
    · exact ⟨_, _, reach.address_eq ▸ reach, reach.address_eq ▸ live, by simp⟩
    · obtain ⟨_, _, reach, live, allows⟩ := ih earlier.symm
      exact ⟨_, _, reach, live, fun both => allows (Bool.and_eq_true_iff.1 both).1⟩

/-- Whether it goes anywhere depends on the heap, but not where. -/
theorem of_prefix {heap'} (longer : Reach heap (way ++ rest) cell birth' writable')
    (reach : Reach heap' way address birth writable) : Reach heap way address birth writable := by
  refine reach.transfer fun start view more equal => ?_
  rw [equal, List.append_assoc] at longer
  obtain ⟨_, _, -, live, -⟩ := longer.passes
  exact live

theorem starts (reach : Reach heap way address birth writable) :
    ∃ rest, way = .root way.root :: rest ∧ (writable → way.root.isStack) := by
  induction reach with
  | own => exact ⟨_, rfl, id⟩
  | via reach _ _ ih =>
    obtain ⟨_, equal, stack⟩ := ih
    rw [Way.root_append reach.not_nil]
    exact ⟨_, congrArg (· ++ _) equal, fun both => stack (Bool.and_eq_true_iff.1 both).1⟩

/-- A way leaves its root only for globals, its own thread's stack and its spawners'. -/
theorem outlasts (reach : Reach heap way address birth writable)
    (downhill : ∀ {cell view address}, heap cell = some view → view.region.covers address →
      address.root.Outlasts cell.root) :
    address.root = way.root ∨ address.root.Outlasts way.root := by
  induction reach with
  | own => exact .inl rfl
  | @via _ _ _ _ view path reach live admits ih =>
    have last := downhill live (view.region.covers_extend.trans admits)
    rw [Way.root_append reach.not_nil]
    exact .inr (ih.elim (· ▸ last) last.trans)

theorem thread (reach : Reach heap way address birth writable)
    (downhill : ∀ {cell view address}, heap cell = some view → view.region.covers address →
      address.root.Outlasts cell.root) :
    address.root.thread <:+ way.thread :=
  (reach.outlasts downhill).elim (· ▸ List.suffix_rfl) (·.thread)

/-- A way that is not a local's own has a last view. -/
theorem last (reach : Reach heap way address birth writable) (positive : 0 < birth) :
    ∃ cell view, heap cell = some view ∧ view.birth = birth ∧ view.region.covers address ∧
      (writable → view.kind.exclusive) := by
  cases reach with
  | own => cases positive
  | via _ live admits => exact ⟨_, _, live, rfl, by simpa, by simp⟩

/-- Only the stack is viewed exclusively. -/
theorem _root_.Tenure.Ordered.stack_of_exclusive (ordered : Ordered heap)
    (live : heap cell = some view) (exclusive : view.kind.exclusive)
    (covers : view.region.covers address) : address.root.isStack :=
  Bool.of_not_eq_false fun elsewhere => Nat.not_le_of_lt (ordered.born live)
    (ordered.frozen (elsewhere ▸ Reach.own address) live exclusive covers)

theorem isStack (ordered : Ordered heap) (reach : Reach heap way address birth true) :
    address.root.isStack := by
  generalize allowed : true = writable at reach
  cases reach with
  | own => rfl
  | via _ live admits =>
    exact (ordered.stack_of_exclusive live (by simp_all) (by simpa)).trans allowed

/-- A way to write is a loan of each younger view of the same address. -/
theorem loan (reach : Reach heap way address birth true) (covers : view.region.covers address)
    (older : birth < view.birth) : ∃ path, Loan heap view path way := by
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  exact ⟨path, .inl ⟨admits, birth, older, reach⟩⟩

end Reach

theorem Reach.rewatch {watch} (reach : Reach heap way address birth writable) :
    Reach ⟨heap.view, watch⟩ way address birth writable :=
  reach.transfer fun _ _ _ equal => (equal ▸ reach).passes.elim fun _ ⟨_, _, live, _⟩ => live

theorem Reach.one_root {root} (reach : Reach heap way address birth writable) :
    .root root ∉ way.tail := by
  suffices ∃ first rest, way = first :: rest ∧ .root root ∉ rest by grind
  induction reach with
  | own => exact ⟨_, _, rfl, by simp [keys]⟩
  | via _ _ _ ih =>
    obtain ⟨_, _, rfl, rootless⟩ := ih
    exact ⟨_, _, rfl, by simp [keys, rootless]⟩

theorem Heap.Sub.refl : heap.Sub heap := ⟨id, rfl⟩

theorem Heap.Sub.trans {large} (first : small.Sub heap) (second : heap.Sub large) :
    small.Sub large :=
  ⟨fun live => second.live (first.live live), first.watch.trans second.watch⟩

@[simp] theorem Heap.filter_eq_some {keeps} :
    heap.filter keeps cell = some view ↔ heap cell = some view ∧ keeps cell view := by
  simp [Heap.filter, Option.filter_eq_some_iff]

@[simp] theorem Heap.filter_watch {keeps} : (heap.filter keeps).watch = heap.watch := rfl

theorem Heap.filter_sub {keeps} : (heap.filter keeps).Sub heap :=
  ⟨fun live => (filter_eq_some.1 live).1, rfl⟩

theorem Older.mono (older : Older small view path way) (sub : small.Sub heap) :
    Older heap view path way :=
  older.imp_right (.imp fun _ => .imp_right (·.mono sub))

theorem Watched.mono (watched : Watched small view path way) (sub : small.Sub heap) :
    Watched heap view path way :=
  let ⟨_, _, _, reach, has⟩ := watched
  ⟨_, _, _, reach.mono sub, sub.watch ▸ has⟩

theorem Loan.mono (loan : Loan small view path way) (sub : small.Sub heap) :
    Loan heap view path way :=
  loan.imp (·.mono sub) (·.mono sub)

/-- No view has gained a loan. -/
def Heap.Settles (heap heap' : Heap) : Prop :=
  ∀ cell view path loan, heap' cell = some view → Loan heap' view path loan →
    Loan heap view path loan

theorem Ordered.anti (ordered : Ordered heap) (sub : small.Sub heap) : Ordered small where
  born live := ordered.born (sub.live live)
  unique live twin := ordered.unique (sub.live live) (sub.live twin)
  frozen reach live := ordered.frozen (reach.mono sub) (sub.live live)
  nested outer inner := ordered.nested (sub.live outer) (sub.live inner)
  downhill live := ordered.downhill (sub.live live)
  marked sees := ordered.marked (sub.watch ▸ sees)
  unseen live reach := sub.watch ▸ ordered.unseen (sub.live live) (reach.mono sub)

/-- Only a mark watches. -/
theorem Loan.older (loan : Loan heap view path way) (ordered : Ordered heap)
    (plain : view.region.window.isEmpty = false ∨ view.kind.marks = false) :
    Older heap view path way :=
  loan.resolve_right fun ⟨_, _, _, _, _, _, _, _, sees, _⟩ => by
    simp [(ordered.marked sees).1, (ordered.marked sees).2.1] at plain

theorem Loan.older_of_admits {inner} (loan : Loan heap view path way) (ordered : Ordered heap)
    (admits : view.region.window.admits inner) : Older heap view path way :=
  loan.older ordered (.inl (Window.isEmpty_eq_false.2 ⟨_, admits⟩))

theorem Loan.leads (loan : Loan heap view path way) :
    ∃ address birth writable, Reach heap way address birth writable := by
  obtain ⟨-, _, -, reach⟩ | ⟨_, _, _, reach, -⟩ := loan <;> exact ⟨_, _, _, reach⟩

theorem Loan.not_nil (loan : Loan heap view path way) : way ≠ [] :=
  let ⟨_, _, _, reach⟩ := loan.leads
  reach.not_nil

theorem Ordered.own_loan (ordered : Ordered heap) (live : heap cell = some view)
    (admits : view.region.window.admits path) (stack : view.region.address.root.isStack) :
    Loan heap view path (view.region.address.extend path).way :=
  .inl ⟨admits, 0, ordered.born live, stack ▸ Reach.own (view.region.address.extend path)⟩

/-- Each loan of a live view may write. -/
theorem Loan.reach (loan : Loan heap view path way) (ordered : Ordered heap)
    (live : heap cell = some view) : ∃ birth, Reach heap way way.address birth true := by
  obtain ⟨-, _, -, reach⟩ | ⟨_, _, _ | _, reach, has⟩ := loan
  · exact ⟨_, reach.address_eq ▸ reach⟩
  · exact absurd has (ordered.unseen live reach)
  · exact ⟨_, reach.address_eq ▸ reach⟩

/-- A mark that minds a way minds any that is no younger and no weaker, unless it is the child's. -/
theorem Watch.Has.mono {watch : Watch} {exclusive thread thread'}
    (has : watch.Has exclusive path thread address birth writable)
    (outside : watch.child <:+ thread' → watch.child <:+ thread) (older : birth' ≤ birth)
    (stronger : writable → writable') : watch.Has exclusive path thread' address birth' writable' :=
  let ⟨foreign, conflict, youngest, strict, sees, young, writes⟩ := has
  ⟨foreign ∘ outside, by grind, youngest, strict, sees, by omega, stronger ∘ writes⟩

theorem Watched.watches (watched : Watched heap view path way) : heap.Watches view way :=
  ⟨path, heap.view, watched⟩

theorem Heap.Watches.watched (watches : heap.Watches view way)
    (longer : Reach heap (way ++ rest) address birth writable) :
    ∃ path, Watched heap view path way :=
  let ⟨path, _, _, _, _, reach, has⟩ := watches
  ⟨path, _, _, _, longer.of_prefix reach, has⟩

theorem Heap.watches_congr (same : small.watch = heap.watch) : small.Watches = heap.Watches := by
  unfold Heap.Watches; rw [same]

namespace Quiet

theorem anti (quiet : Quiet heap ways writes) (sub : small.Sub heap) : Quiet small ways writes :=
  fun _ _ _ _ live ends loan => quiet (sub.live live) ends (loan.mono sub)

theorem imp (quiet : Quiet heap ways writes) (fewer : ∀ way, ways' way → ways way)
    (milder : writes' → writes := by simp) : Quiet heap ways' writes' :=
  fun _ _ _ way live ends loan among => quiet live (by grind) loan (fewer way among)

/-- No view that the access would end is younger than the way that it came by. -/
theorem not_younger (quiet : Quiet heap ways writes) (among : ways way)
    (reach : Reach heap way address birth true) (live : heap cell = some view)
    (ends : writes || view.kind.exclusive) (covers : view.region.covers address) :
    view.birth ≤ birth :=
  Nat.le_of_not_lt fun older => let ⟨_, loan⟩ := reach.loan covers older; quiet live ends loan among

/-- No mark that minds the access watches the start of a way that it came by. -/
theorem unwatched (quiet : Quiet heap (· <+: way) writes)
    (reach : Reach heap way address birth writable) (starts : start <+: way)
    (live : heap cell = some view) (ends : writes || view.kind.exclusive) :
    ¬heap.Watches view start := fun watches => by
  obtain ⟨_, rfl⟩ := starts
  obtain ⟨_, watched⟩ := watches.watched reach
  exact quiet live ends (.inr watched) (List.prefix_append ..)

end Quiet

end Tenure

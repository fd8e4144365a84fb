import Tenure.Proof.Views.Access

/-! # What the checker's lookups give -/

namespace Tenure

variable {w : World} {scene : Scene} {state : Loans} {names : List Name} {name home loan : Name}
  {slot : Slot} {cell : Cell} {rest more : Way} {pattern : Pattern} {start path : List Key}
  {writes : Bool}

theorem Loans.mem_contents : loan ∈ state.contents names slot ↔
    ∃ cell, (cell, loan) ∈ state.held ∧ ∃ home ∈ names, cell.isAt slot home := by
  simp [contents, ← and_assoc]

@[simp] theorem Loans.mem_keep {test} : (cell, loan) ∈ (state.keep test).held ↔
    (cell, loan) ∈ state.held ∧ test cell loan := by simp [keep]

theorem Cell.isAt_of_has {held : Slot} {kind} (matched : home.pattern.Matches (keys start))
    (inner : slot.Has path kind) (outer : held.Has (start ++ path) kind) :
    isAt ⟨home.base, held⟩ slot home := by
  simpa [isAt, inner.2, outer.2] using (matched.append inner.1).meets (by simpa using outer.1)

namespace Scene

theorem mem_cells : cell ∈ scene.cells names slot ↔
    ∃ home ∈ names, cell.slot ∈ scene.slots cell.base ∧ cell.isAt slot home := by
  simp only [cells, List.mem_flatMap, List.mem_filter, List.mem_map]
  refine exists_congr fun home => and_congr_right fun _ => and_congr_left fun isAt => ?_
  obtain ⟨_, _⟩ := cell
  grind [Cell.isAt]

theorem mem_note {cells known} : cell ∈ scene.note cells known ↔
    cell ∈ known ∨ cell ∈ cells ∧ scene.isLocal cell.base = false := by
  unfold note
  induction cells <;> grind

theorem mem_add {gained pair} :
    pair ∈ (scene.add state gained).held ↔ pair ∈ gained ∨ pair ∈ state.held := by
  by_cases old : pair ∈ state.held <;> simp [add, old]

theorem unassigned_of_add {gained} (unassigned : cell ∉ (scene.add state gained).assigned)
    (outside : scene.isLocal cell.base = false) :
    cell ∉ state.assigned ∧ ∀ loan, (cell, loan) ∉ gained := by
  simpa [add, mem_note, outside] using unassigned

theorem unassigned_of_clear {cells} (unassigned : cell ∉ (scene.clear state cells).assigned) :
    cell ∉ state.assigned := by
  grind [clear, mem_note]

theorem mem_clear {cells} : (cell, loan) ∈ (scene.clear state cells).held ↔
    (cell, loan) ∈ state.held ∧ cell ∉ cells := by
  unfold clear
  split <;> simp_all [Loans.keep]

theorem mem_clear_replaced {cells} (mem : cell ∈ (scene.clear state cells).replaced) :
    cell ∈ state.replaced ∨ cell ∈ cells ∧ scene.isLocal cell.base = false := by
  grind [clear, mem_note]

theorem exactHome_eq (exact : scene.exactHome names = some home) :
    home ∈ names ∧ home.pattern.isRoute = false ∧ scene.isSingle home.base ∧ home.pattern.isExact ∧
      ∀ name ∈ names, name.pattern.isRoute = false → name = home := by
  unfold exactHome at exact
  split at exact
  next first others filtered =>
    have mem {name} := congrArg (name ∈ ·) filtered
    simp only [List.mem_filter, List.mem_cons, eq_iff_iff] at mem
    have := @mem first
    grind [isExact]
  · cases exact

/-- `Scene.meets`, part by part. -/
structure Meets (scene : Scene) (callee : Summary) (binding : Binding) : Prop where
  uses :
    ∀ index ∈ callee.uses, ∀ name ∈ binding.names (.entry index), scene.summary.follows name.base
  shares :
    ∀ index ∈ callee.shares, ∀ name ∈ binding.names (.entry index), scene.summary.isStatic name
  touches : ∀ touch ∈ callee.touches, ∀ name ∈ binding.names (.var touch.var),
    scene.summary.follows name.base ∧ (touch.writes → scene.lendsExclusively name.base)
  entries : ∀ (index : Nat) entry, callee.entries[index]? = some entry →
    ∀ name ∈ binding.names (.entry index), (entry.marks → scene.summary.vouches name.base) ∧
    (entry.exclusive → scene.lendsExclusively name.base)

theorem met {callee binding} (meets : scene.meets callee binding) : scene.Meets callee binding := by
  simp only [Scene.meets, Bool.and_eq_true, List.all_eq_true, Prod.forall,
    List.mem_zipIdx_iff_getElem?] at meets
  obtain ⟨⟨⟨uses, shares⟩, touches⟩, entries⟩ := meets
  exact ⟨uses, shares, by grind, fun index entry listed name bound => by
    have := entries entry index (by simpa) name bound
    grind⟩

/-- The caller vouches for each base that the callee does. -/
theorem Meets.vouches {callee binding index} (meets : scene.Meets callee binding)
    (vouches : callee.vouches (.entry index)) (bound : name ∈ binding.names (.entry index)) :
    scene.summary.vouches name.base := by
  simp only [Summary.vouches, Bool.or_eq_true, List.contains_iff_mem, Summary.isMark,
    Option.any_eq_true] at vouches
  obtain (used | shared) | ⟨entry, listed, marks⟩ := vouches
  · have := meets.uses index used name bound
    cases equal : name.base <;> simp_all [Summary.vouches, Summary.follows]
  · have := meets.shares index shared name bound
    cases equal : name.base <;> simp_all [Summary.vouches, Summary.isStatic]
  · exact (meets.entries index entry listed name bound).1 marks

@[simp] theorem grow_base : (scene.grow name pattern).base = name.base := by
  fun_induction grow scene name pattern <;> simp_all [Name.extend]

theorem grow_matches (left : name.pattern.Matches rest) (right : pattern.Matches more) :
    (scene.grow name pattern).pattern.Matches (rest ++ more) := by
  fun_induction grow scene name pattern generalizing rest more with
  | case1 => exact left.append (Pattern.Matches.append (p := .deep) (a := []) ⟨[], rfl⟩ right)
  | case2 _ _ _ _ ih =>
    obtain ⟨hop, _, rfl, first, others⟩ := right
    simpa using ih (left.append (Pattern.matches_one.2 ⟨hop, rfl, first⟩)) others
  | case3 => exact left.append right

theorem descend_matches {written} (mem : name ∈ names) (left : name.pattern.Matches rest)
    (right : pattern.Matches more) : ∃ longer ∈ scene.descend written names pattern,
      longer.base = name.base ∧ longer.pattern.Matches (rest ++ more) := by
  refine ⟨_, List.mem_map_of_mem mem, ?_⟩
  split
  · exact ⟨rfl, left.append right⟩
  · exact ⟨grow_base, grow_matches left right⟩

end Scene

namespace World

variable {heap : Heap} {m : Memory} {address : Address} {view : View}

theorem _root_.Tenure.Shaped.typed (shaped : Shaped w.scene.program m) : w.Typed m :=
  fun _ _ stored => shaped.stored (Memory.viewAt_eq_some.1 stored)

theorem permits_home (permits : w.scene.permits writes name)
    (matched : name.pattern.Matches (keys start)) : w.scene.isLocal name.base ∨ Within
      (if writes then w.scene.summary.writes else w.scene.summary.reads ++ w.scene.summary.writes)
        name.base start := by
  simp only [Scene.permits, matched.not_route, Bool.or_false, Bool.or_eq_true, Bool.and_eq_true,
    List.any_eq_true, or_assoc] at permits
  refine permits.imp_right fun listed => ?_
  obtain ⟨effect, mem, encloses⟩ : ∃ effect ∈ (if writes then w.scene.summary.writes
      else w.scene.summary.reads ++ w.scene.summary.writes), effect.encloses name := by grind
  simp only [Name.encloses, Bool.and_eq_true, decide_eq_true_eq] at encloses
  obtain ⟨_, outer, _, equal⟩ := matched.enclosed encloses.2
  obtain ⟨front, back, rfl, rfl, -⟩ := keys_eq_append equal.symm
  exact ⟨effect, mem, encloses.1, front, outer, List.prefix_append ..⟩

theorem permits_visible {path'} (permits : w.scene.permits writes name)
    (matched : name.pattern.Matches (keys start)) (shorter : start <+: path' ++ [.shell]) :
    w.Visible name.base path' := by
  refine (permits_home permits matched).imp_right fun ⟨effect, mem, same, front, outer, shortest⟩ =>
    ?_
  exact ⟨effect, by grind, same, front, outer, shortest.trans shorter⟩

/-- The loans of a view that lies at one of the names. -/
theorem Holds.contents_of_visible (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (named : address.root.isStack → w.Named (· ∈ names) path address.way)
    (visible : ∀ name ∈ names, ∀ start, name.pattern.Matches (keys start) →
      w.Visible name.base (start ++ path))
    (stored : m.viewAt address = some view) (has : slot.Has path view.kind) :
    w.Describes heap address view (· ∈ state.contents names slot) := by
  cases stack : address.root.isStack
  · exact .of_unlent (holds.tracks.unlent stack stored)
  obtain ⟨home, start, mem, matched, isAt⟩ := (named stack).home
  obtain ⟨held, listed, outer⟩ :=
    isAt.has sound (sound.plain_of_visible (visible home mem start matched)) (typed stored)
  exact (holds.held isAt (visible home mem start matched) stored listed outer).mono fun loan held =>
    Loans.mem_contents.2 ⟨_, held, home, mem, Cell.isAt_of_has matched has outer⟩

theorem Holds.contents (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (named : address.root.isStack → w.Named (· ∈ names) path address.way)
    (visible : ∀ name ∈ names, w.scene.permits writes name)
    (stored : m.viewAt address = some view) (has : slot.Has path view.kind) :
    w.Describes heap address view (· ∈ state.contents names slot) :=
  holds.contents_of_visible sound typed named
    (fun name mem _ matched => permits_visible (visible name mem) matched (by simp)) stored has

/-- A view whose loans may all be followed is live. -/
theorem Describes.followed {loans : Name → Prop} (sound : w.Sound)
    (describes : w.Describes heap address view loans)
    (follows : ∀ loan, loans loan → w.scene.summary.follows loan.base) :
    heap address = some view ∧ ∀ path way, Loan heap view path way → w.Named loans path way :=
  describes.resolve_left fun ⟨loan, mem, doomed⟩ => sound.not_doomed (follows loan mem) doomed

/-- No other thread will end a view whose loans are all accounted for. -/
theorem Describes.safe {loans : Name → Prop} (sound : w.Sound)
    (describes : w.Describes heap address view loans)
    (spared : ∀ loan, loans loan → ¬w.Doomed loan.base)
    (strong : ∀ loan, loans loan → view.kind.exclusive → w.scene.lendsExclusively loan.base) :
    heap address = some view ∧ w.Safe heap view :=
  (describes.resolve_left fun ⟨loan, mem, doomed⟩ => spared loan mem doomed).imp_right
    fun named path way loan =>
    let ⟨name, _, mem, _, means⟩ := named path way loan
    means.shielded sound (spared name mem) (strong name mem)

theorem _root_.Tenure.Scene.isTame_iff : scene.isTame state ↔ ∀ cell loan,
    (cell, loan) ∈ state.held → (cell.slot.kind.marks → scene.summary.vouches loan.base) ∧
    (cell.slot.kind.exclusive → scene.lendsExclusively loan.base) := by
  simp only [Scene.isTame, List.all_eq_true, Prod.forall]
  grind

/-- A view that the call can see has ended, or no other thread will end it. -/
theorem Holds.doomed_or_safe {base} (sound : w.Sound) (holds : w.Holds state heap m)
    (tame : w.scene.isTame state) (isAt : w.At base path address) (visible : w.Visible base path)
    (stored : m.viewAt address = some view) (mem : slot ∈ w.scene.slots base)
    (has : slot.Has path view.kind) :
    (∃ loan, (⟨base, slot⟩, loan) ∈ state.held ∧ w.Doomed loan.base) ∨
      heap address = some view ∧ w.Safe heap view :=
  Classical.or_iff_not_imp_left.2 fun spared => (holds.held isAt visible stored mem has).safe sound
    (fun loan held doomed => spared ⟨loan, held, doomed⟩)
    fun loan held => has.2 ▸ (Scene.isTame_iff.1 tame _ loan held).2

/-- So what is known of it stays true if no safe view ends or gains a loan. -/
theorem Holds.carry {base} {heap' : Heap} (sound : w.Sound) (holds : w.Holds state heap m)
    (tame : w.scene.isTame state) (isAt : w.At base path address) (visible : w.Visible base path)
    (stored : m.viewAt address = some view) (mem : slot ∈ w.scene.slots base)
    (has : slot.Has path view.kind)
    (stays : heap address = some view → w.Safe heap view →
      heap' address = some view ∧ ∀ path way, Loan heap' view path way → Loan heap view path way) :
    w.Describes heap' address view fun loan => (⟨base, slot⟩, loan) ∈ state.held := by
  obtain doomed | ⟨live, safe⟩ := holds.doomed_or_safe sound tame isAt visible stored mem has
  · exact .inl doomed
  exact (holds.held isAt visible stored mem has).imp_right fun ⟨_, named⟩ =>
    (stays live safe).imp_right fun fewer _ _ loan => named _ _ (fewer _ _ loan)

/-- Each mark in the thread's stack is live. -/
theorem Holds.mark (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (framed : w.frame.Shaped w.scene.program m) (tame : w.scene.isTame state)
    (owns : w.Owns address) (stored : m.viewAt address = some view) (marks : view.kind.marks) :
    heap address = some view ∧ w.Safe heap view := by
  have seen {base path} (isAt : w.At base path address) (visible : w.Visible base path) :
      heap address = some view ∧ w.Safe heap view := by
    obtain ⟨slot, mem, has⟩ := isAt.has sound (sound.plain_of_visible visible) (typed stored)
    exact (holds.doomed_or_safe sound tame isAt visible stored mem has).resolve_left
      fun ⟨loan, held, doomed⟩ =>
      sound.vouched ((Scene.isTame_iff.1 tame _ loan held).1 (has.2 ▸ marks)) doomed
  cases old : w.frame.outlivedBy address.root
  · obtain ⟨var, path, later, rfl⟩ := framed.own (Memory.viewAt_eq_some.1 stored) old
    have own : w.scene.isParameter var = false := by simpa [Scene.isParameter, ← sound.arity]
    exact seen ((at_local sound own).2 rfl) (.inl (isLocal_iff.2 ⟨var, rfl, own⟩))
  by_cases written : w.Written address
  · obtain ⟨_, _, isAt, within⟩ := written
    exact seen isAt within.visible
  obtain ⟨before, safe⟩ :=
    sound.marks owns old (holds.evolved.same owns.1 owns.sees old written ▸ stored) marks
  have live := holds.evolved.stays before owns.sees safe written
  exact ⟨live, safe.anti (holds.evolved.shrunk live (sound.old before).2.1).2⟩

end World

end Tenure

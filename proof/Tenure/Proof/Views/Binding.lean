import Tenure.Proof.Views.Find

/-! # A callee's names in its caller's terms -/

namespace Tenure.World

/-- `w` has called `callee`, and waits in the state `waiting`. -/
structure Calls (w callee : World) (waiting : Loans) (binding : Binding) : Prop where
  sound : w.Sound
  inner : callee.Sound
  holds : w.Holds waiting callee.before callee.memory
  typed : w.Typed callee.memory
  later : w.frame.base ≤ callee.frame.base
  doomed {index : Nat} : callee.doomed index ↔ ∃ name ∈ binding.names (.entry index), w.Doomed name.base
  passed {var lease} : callee.scene.summary.isTouched var → callee.frame.parameters[var]? = some (some lease) →
    w.Spans callee.before (binding.names (.var var)) (callee.ways var) lease.pointer
  closed : binding.isClosed waiting callee.scene.summary
  permitted {writes : Bool} {effect name} :
    effect ∈ (if writes then callee.scene.summary.writes else callee.scene.summary.reads) →
    name ∈ binding.names effect.base → w.scene.permits writes (name.extend effect.pattern)

variable {w callee : World} {waiting : Loans} {binding : Binding} {base : Base} {var : Var} {rest way : Way}
  {pointer : Pointer} {path : List Key} {view : View} {slot : Slot} {index : Nat} {address : Address}

namespace Calls

variable (calls : w.Calls callee waiting binding)
include calls

theorem not_doomed (within : Within (callee.scene.summary.reads ++ callee.scene.summary.writes) base path) :
    ¬callee.Doomed base := by
  obtain ⟨effect, mem, rfl, -⟩ := within
  exact calls.inner.not_doomed (calls.inner.effect (writes := false) mem).1

/-- What the caller knows of a view that the callee can see, if it knows the homes of its cell. -/
theorem describes_of_named (outside : callee.scene.isLocal base = false) (visible : callee.Visible base path)
    (named : address.root.isStack → w.Named (· ∈ binding.names base) path address.way)
    (stored : callee.memory.viewAt address = some view)
    (listed : (⟨base, slot⟩, index) ∈ callee.scene.summary.initial) (has : slot.Has path view.kind) :
    w.Describes callee.before address view (· ∈ binding.names (.entry index)) := by
  obtain ⟨effect, mem, rfl, front, inner, shorter⟩ := visible.resolve_left (by simp [outside])
  refine (calls.holds.contents_of_visible calls.sound calls.typed named ?_ stored has).mono fun loan held => ?_
  · intro name bound start outer
    obtain ⟨writes, permits⟩ : ∃ writes, w.scene.permits writes (name.extend effect.pattern) :=
      (List.mem_append.1 mem).elim (⟨false, calls.permitted · bound⟩) (⟨true, calls.permitted · bound⟩)
    exact permits_visible (name := name.extend _) (start := start ++ front) permits (keys_append ▸ outer.append inner) (by simpa)
  · have closed := calls.closed
    simp only [Binding.isClosed, List.all_eq_true, Prod.forall] at closed
    simpa using closed _ _ listed loan held

theorem home (finds : callee.Finds base var rest pointer) (spared : ¬callee.Doomed base)
    (admits : pointer.window.admits path) (stack : pointer.address.root.isStack) :
    w.Named (· ∈ binding.names base) path (pointer.address.extend path).way := by
  induction finds generalizing path with
  | parameter touched passed => exact (calls.passed touched passed).home calls.inner.ordered admits stack
  | @entry _ _ _ _ _ view _ _ finds inside visible live listed has ih =>
    have outside := finds.outside calls.inner
    have within := visible.resolve_left (by simp [outside])
    have describes := calls.describes_of_named outside visible (ih (calls.not_doomed within) inside)
      (calls.holds.tracks.live live).1 listed has
    exact (describes.resolve_left (mt calls.doomed.2 spared)).2 _ _ ⟨admits, 0, calls.inner.ordered.born live,
      stack ▸ Reach.own (view.region.address.extend path)⟩

theorem describes (finds : callee.Finds base var rest pointer) (admits : pointer.window.admits path)
    (visible : callee.Visible base path) (stored : callee.memory.viewAt (pointer.address.extend path) = some view)
    (listed : (⟨base, slot⟩, index) ∈ callee.scene.summary.initial) (has : slot.Has path view.kind) :
    w.Describes callee.before (pointer.address.extend path) view (· ∈ binding.names (.entry index)) :=
  have outside := finds.outside calls.inner
  calls.describes_of_named outside visible
    (calls.home finds (calls.not_doomed (visible.resolve_left (by simp [outside]))) admits) stored listed has

/-- Each way that a base of the callee's stands for is one that its binding stands for. -/
theorem means (means : callee.Means base rest way) (outside : callee.scene.isLocal base = false)
    (spared : ¬callee.Doomed base) :
    ∃ name ∈ binding.names base, ∃ start, name.pattern.Matches start ∧ w.Means name.base (start ++ rest) way := by
  obtain ⟨path, front, more, lends, rfl, rfl⟩ := means
  suffices w.Named (· ∈ binding.names base) path front from
    let ⟨name, start, mem, matched, means⟩ := this
    ⟨name, mem, start, matched, by simpa using means.extend more⟩
  cases lends with
  | «local» own => simp [Scene.isLocal, own] at outside
  | parameter finds admits above =>
    generalize ([] : Way) = rest at finds
    cases finds with | parameter touched passed => exact (calls.passed touched passed).named admits above
  | @entry _ _ _ view writable _ _ finds loan =>
    generalize same : Pointer.mk view.region view writable = pointer at finds
    cases finds with
    | entry finds admits visible live listed has =>
      cases Option.some.inj (congrArg Pointer.via same)
      exact ((calls.describes finds admits visible (calls.holds.tracks.live live).1 listed has).resolve_left
        (mt calls.doomed.2 spared)).2 _ _ loan

/-- What the callee may write, the caller may. -/
theorem written (isAt : callee.At base path address) (within : Within callee.scene.summary.writes base path) :
    ∃ home ∈ binding.names base, ∃ start, home.pattern.Matches (keys start) ∧
      w.At home.base (start ++ path) address ∧
      (w.scene.isLocal home.base ∨ Within w.scene.summary.writes home.base (start ++ path)) := by
  obtain ⟨name, mem, rest, found⟩ := calls.means isAt (calls.inner.outside_of_written within)
    (calls.not_doomed (within.imp fun _ => .imp_left (List.mem_append_right _)))
  obtain ⟨home, start, bound, matched, outer⟩ := Named.home (names := (· ∈ binding.names base)) ⟨name, rest, mem, found⟩
  obtain ⟨effect, listed, rfl, front, inner, back, rfl⟩ := within
  refine ⟨home, bound, start, matched, outer, ?_⟩
  exact (permits_home (name := home.extend _) (start := start ++ front) (calls.permitted (writes := true) listed bound)
    (keys_append ▸ matched.append inner)).imp_right fun within => by simpa [Name.extend] using within.extend back

/-- The callee begins in its initial state. -/
theorem initial (old : ∀ {cell view}, callee.memory.viewAt cell = some view → callee.IsOld cell.root) :
    callee.Holds callee.scene.initial callee.before callee.memory := by
  refine ⟨calls.holds.tracks, ⟨fun live _ => live, fun _ _ _ => rfl, fun live _ => ⟨⟨_, live⟩, fun _ _ => id⟩,
    Nat.le_refl _, fun listed _ => listed⟩, fun {base path cell view slot} isAt visible stored mem has => ?_, nofun⟩
  obtain own | within := id visible
  · exact absurd (old stored) (isAt.not_old calls.inner own)
  obtain ⟨_, _, _, finds, admits, rfl⟩ := isAt.finds calls.inner (calls.inner.outside_of_within within)
  have listed : (⟨base, slot⟩, ((callee.scene.summary.initial.lookup ⟨base, slot⟩).map
      fun index => { base := .entry index }).getD .ended) ∈ callee.scene.initial.held := by
    obtain ⟨effect, listed, rfl, start, matched, shorter⟩ := within
    have overlaps := matched.overlaps has.1 (List.prefix_or_prefix_of_prefix (keys_prefix.2 shorter)
      (keys_prefix.2 (List.prefix_append ..)))
    exact List.mem_flatMap.2 ⟨_, List.mem_eraseDups.2 (List.mem_map_of_mem listed), List.mem_filterMap.2
      ⟨slot, mem, if_pos (List.any_eq_true.2 ⟨effect, listed, by simpa⟩)⟩⟩
  cases found : callee.scene.summary.initial.lookup ⟨base, slot⟩ <;> rw [found] at listed
  · exact .inl ⟨_, listed, trivial⟩
  have initial := List.mem_of_lookup_eq_some found
  refine (calls.describes finds admits visible stored initial has).imp (⟨_, listed, calls.doomed.2 ·⟩)
    fun ⟨live, _⟩ => ⟨live, fun _ _ loan => ⟨_, [], listed, rfl, ?_⟩⟩
  exact (Lends.entry (finds.entry admits visible live initial has) loan).means

end Calls

end Tenure.World

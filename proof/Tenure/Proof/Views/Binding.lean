import Tenure.Proof.Views.Find

/-! # A callee's names in its caller's terms -/

namespace Tenure.World

/-- The view is as the binding of the entry base says, unless the caller knows nothing of it. -/
def Bound (w callee : World) (binding : Binding) (index : Nat) (cell : Address) (view : View) :
    Prop :=
  w.Describes callee.before cell view (· ∈ binding.names (.entry index))

/-- `w` has started `callee`, here or on a new thread, from the state `waiting`. -/
structure Binds (w callee : World) (waiting : Loans) (binding : Binding) : Prop where
  sound : w.Sound
  inner : callee.Entered
  holds : w.Holds waiting callee.before callee.memory
  typed : w.Typed callee.memory
  tame : w.scene.isTame waiting
  meets : w.scene.meets callee.scene.summary binding
  doomed {index : Nat} :
    (∃ name ∈ binding.names (.entry index), w.Doomed name.base) → callee.doomed index
  closed : binding.isClosed waiting callee.scene.summary
  permitted {writes : Bool} {effect name} :
    effect ∈ (if writes then callee.scene.summary.writes else callee.scene.summary.reads) →
    name ∈ binding.names effect.base → w.scene.permits writes (name.extend effect.pattern)

variable {w callee : World} {waiting : Loans} {binding : Binding} {base : Base} {var : Var}
  {rest way : Way} {pointer : Pointer} {path : List Key} {view : View} {slot : Slot} {index : Nat}
  {address : Address}

/-- What the caller knows of a view that the callee can see, if it knows the homes of its cell. -/
theorem Holds.bound {heap m} {summary : Summary} (sound : w.Sound) (holds : w.Holds waiting heap m)
    (typed : w.Typed m) (closed : binding.isClosed waiting summary)
    (permitted : ∀ {writes : Bool} {effect name},
      effect ∈ (if writes then summary.writes else summary.reads) →
      name ∈ binding.names effect.base → w.scene.permits writes (name.extend effect.pattern))
    (within : Within (summary.reads ++ summary.writes) base (path ++ [.shell]))
    (named : address.root.isStack → w.Named (· ∈ binding.names base) path address.way)
    (stored : m.viewAt address = some view) (listed : (⟨base, slot⟩, index) ∈ summary.initial)
    (has : slot.Has path view.kind) :
    w.Describes heap address view (· ∈ binding.names (.entry index)) := by
  obtain ⟨effect, mem, rfl, front, inner, shorter⟩ := within
  refine (holds.contents_of_visible sound typed named ?_ stored has).mono fun loan held => ?_
  · intro name bound start outer
    obtain ⟨writes, permits⟩ : ∃ writes, w.scene.permits writes (name.extend effect.pattern) :=
      (List.mem_append.1 mem).elim (⟨false, permitted · bound⟩) (⟨true, permitted · bound⟩)
    exact permits_visible (name := name.extend _) (start := start ++ front) permits
      (keys_append ▸ outer.append inner) (by simpa)
  · simp only [Binding.isClosed, List.all_eq_true, Prod.forall] at closed
    simpa using closed _ _ listed loan held

theorem Finds.within (sound : callee.Entered) (finds : callee.Finds base var rest pointer)
    (visible : callee.Visible base path) :
    Within (callee.scene.summary.reads ++ callee.scene.summary.writes) base (path ++ [.shell]) :=
  visible.resolve_left (by simp [finds.outside sound])

/-- The views that lie in the parameters themselves are as the binding says. -/
def Hands (w callee : World) (binding : Binding) : Prop :=
  ∀ ⦃var lease path view slot index⦄, callee.scene.summary.isTouched var →
    callee.frame.parameters[var]? = some (some lease) → lease.pointer.window.admits path →
    callee.Visible (.var var) path → callee.memory.viewAt (lease.pointer.address.extend path) =
      some view → (⟨.var var, slot⟩, index) ∈ callee.scene.summary.initial →
    slot.Has path view.kind → w.Bound callee binding index (lease.pointer.address.extend path) view

namespace Binds

variable (binds : w.Binds callee waiting binding) (hands : w.Hands callee binding)
include binds hands

/-- So are the views behind those. -/
theorem bound (finds : callee.Finds base var rest pointer) (admits : pointer.window.admits path)
    (visible : callee.Visible base path)
    (stored : callee.memory.viewAt (pointer.address.extend path) = some view)
    (listed : (⟨base, slot⟩, index) ∈ callee.scene.summary.initial)
    (has : slot.Has path view.kind) :
    w.Bound callee binding index (pointer.address.extend path) view := by
  have within := finds.within binds.inner visible
  induction finds generalizing path view slot index with
  | parameter touched passed => exact hands touched passed admits visible stored listed has
  | entry finds inside seen live initial outer ih =>
    have spared := binds.inner.not_doomed (binds.inner.follows_of_visible visible)
    have named := ((ih inside seen (binds.holds.tracks.live live).1 initial outer
      (finds.within binds.inner seen)).resolve_left (mt binds.doomed spared)).2
    exact binds.holds.bound binds.sound binds.typed binds.closed binds.permitted within
      (fun stack => named _ _ (binds.inner.ordered.own_loan live admits stack)) stored listed has

theorem lends (lends : callee.Lends (.entry index) path way) (spared : ¬callee.doomed index) :
    w.Named (· ∈ binding.names (.entry index)) path way := by
  cases lends with
  | @entry _ _ _ view writable _ _ finds loan =>
    generalize same : Pointer.mk view.region view writable = pointer at finds
    cases finds with
    | entry finds admits visible live listed has =>
      cases Option.some.inj (congrArg Pointer.via same)
      exact ((binds.bound hands finds admits visible (binds.holds.tracks.live live).1 listed
        has).resolve_left (mt binds.doomed spared)).2 _ _ loan

/-- What must last for ever does. -/
theorem static (shared : index ∈ callee.scene.summary.shares) :
    ¬callee.Lends (.entry index) path way := by
  intro lends
  obtain ⟨name, _, bound, -, _, _, _, lent, -⟩ := binds.lends hands lends
    (binds.inner.vouched (base := .entry index) (by simp [Summary.vouches, shared]))
  have static := (Scene.met binds.meets).shares index shared name bound
  cases equal : name.base <;> simp only [Summary.isStatic, equal, reduceCtorEq] at static
  exact binds.sound.static (by simpa using static) (equal ▸ lent)

/-- The callee begins in its initial state. -/
theorem initial
    (old : ∀ {cell view}, callee.memory.viewAt cell = some view → callee.IsOld cell.root)
    (beneath : ∀ {lease}, callee.beneath lease → lease ∈ callee.memory.leases) :
    callee.Holds callee.scene.initial callee.before callee.memory := by
  refine ⟨binds.holds.tracks,
    ⟨fun live _ _ _ => live, fun _ _ _ _ => rfl, fun live _ => ⟨⟨_, live⟩, fun _ _ => id⟩,
      Nat.le_refl _, fun kept => kept.elim beneath fun ⟨_, touched, passed⟩ => ?_⟩,
    fun {base path cell view slot} isAt visible stored mem has => ?_, nofun,
    fun _ _ stored _ _ _ => .inl ⟨stored, fun live _ => live⟩⟩
  · obtain ⟨_, _, _, same, listed, -⟩ := binds.inner.leased touched
    cases passed.symm.trans same
    exact listed
  obtain own | within := id visible
  · exact absurd (old stored) (isAt.not_old binds.inner own)
  obtain ⟨_, _, _, finds, admits, rfl⟩ :=
    isAt.finds binds.inner (binds.inner.plain_of_visible visible)
      (binds.inner.outside_of_within within)
  have listed : (⟨base, slot⟩, ((callee.scene.summary.initial.lookup ⟨base, slot⟩).map
      fun index => { base := .entry index }).getD .ended) ∈ callee.scene.initial.held := by
    obtain ⟨effect, listed, rfl, start, matched, shorter⟩ := within
    have overlaps := matched.overlaps has.1 (List.prefix_or_prefix_of_prefix (keys_prefix.2 shorter)
      (keys_prefix.2 (List.prefix_append ..)))
    exact List.mem_flatMap.2 ⟨_, List.mem_eraseDups.2 (List.mem_map_of_mem listed),
      List.mem_filterMap.2 ⟨slot, mem, if_pos (List.any_eq_true.2 ⟨effect, listed, by simpa⟩)⟩⟩
  cases found : callee.scene.summary.initial.lookup ⟨base, slot⟩ <;> rw [found] at listed
  · exact .inl ⟨_, listed, trivial⟩
  have initial := List.mem_of_lookup_eq_some found
  refine (binds.bound hands finds admits visible stored initial has).imp
    (⟨_, listed, binds.doomed ·⟩) fun ⟨live, _⟩ => ⟨live, fun _ _ loan => ⟨_, [], listed, rfl, ?_⟩⟩
  exact (Lends.entry (finds.entry admits visible live initial has) loan).means

omit hands in
/-- What the callee may write, the caller may. -/
theorem written (named : w.Named (· ∈ binding.names base) path address.way)
    (within : Within callee.scene.summary.writes base path) :
    ∃ home ∈ binding.names base, ∃ start, home.pattern.Matches (keys start) ∧
      w.At home.base (start ++ path) address ∧
      (w.scene.isLocal home.base ∨ Within w.scene.summary.writes home.base (start ++ path)) := by
  obtain ⟨home, start, bound, matched, outer⟩ := named.home
  obtain ⟨effect, listed, rfl, front, inner, back, rfl⟩ := within
  refine ⟨home, bound, start, matched, outer, ?_⟩
  exact (permits_home (name := home.extend _) (start := start ++ front)
    (binds.permitted (writes := true) listed bound) (keys_append ▸ matched.append inner)).imp_right
    fun within => by simpa [Name.extend] using within.extend back

end Binds

/-- `w` has called `callee` in its own thread, and waits. -/
structure Calls (w callee : World) (waiting : Loans) (binding : Binding) : Prop
    extends w.Binds callee waiting binding where
  thread : callee.frame.thread = w.frame.thread
  scope : callee.scope = w.scope
  later : w.frame.base ≤ callee.frame.base
  beneath : callee.beneath = w.Kept
  blamed {index : Nat} :
    callee.doomed index → ∃ name ∈ binding.names (.entry index), w.Doomed name.base
  passed {var : Var} {lease} :
    callee.scene.summary.isTouched var → callee.frame.parameters[var]? = some (some lease) →
      w.Spans callee.before (binding.names (.var var)) (callee.ways var) lease.pointer

namespace Calls

variable (calls : w.Calls callee waiting binding)
include calls

theorem hands : w.Hands callee binding := fun _ _ _ _ _ _ touched passed admits visible =>
  calls.holds.bound calls.sound calls.typed calls.closed calls.permitted
    ((Finds.parameter touched passed).within calls.inner visible)
    ((calls.passed touched passed).home calls.inner.ordered admits)

theorem lends (lends : callee.Lends base path way) (outside : callee.scene.isLocal base = false)
    (spared : ¬callee.Doomed base) : w.Named (· ∈ binding.names base) path way := by
  cases id lends with
  | «local» own => simp [Scene.isLocal, own] at outside
  | parameter finds admits above =>
    generalize ([] : Way) = rest at finds
    cases finds with | parameter touched passed =>
      exact (calls.passed touched passed).named admits above
  | entry => exact calls.toBinds.lends calls.hands lends spared

/-- Each way that a base of the callee's stands for is one that its binding stands for. -/
theorem means (means : callee.Means base rest way) (outside : callee.scene.isLocal base = false)
    (spared : ¬callee.Doomed base) : ∃ name ∈ binding.names base, ∃ start,
      name.pattern.Matches start ∧ w.Means name.base (start ++ rest) way := by
  obtain ⟨path, front, more, lends, rfl, rfl⟩ := means
  obtain ⟨name, start, mem, matched, means⟩ := calls.lends lends outside spared
  exact ⟨name, mem, start, matched, by simpa using means.extend more⟩

theorem written (isAt : callee.At base path address)
    (within : Within callee.scene.summary.writes base path) : ∃ home ∈ binding.names base, ∃ start,
      home.pattern.Matches (keys start) ∧ w.At home.base (start ++ path) address ∧
      (w.scene.isLocal home.base ∨ Within w.scene.summary.writes home.base (start ++ path)) :=
  let ⟨name, mem, rest, found⟩ := calls.means isAt (calls.inner.outside_of_written within)
    (calls.inner.not_doomed (calls.inner.follows_of_visible within.visible))
  calls.toBinds.written ⟨name, rest, mem, found⟩ within

theorem older {root} (old : w.IsOld root) : callee.IsOld root := by
  have := calls.later
  cases root <;> simp_all [IsOld, Frame.outlivedBy, calls.thread]
  grind

theorem mayWrite (writes : callee.MayWrite address) : w.MayWrite address := by
  obtain ⟨_, _, isAt, within⟩ | fresh := writes
  · obtain ⟨_, -, _, -, isAt, own | within⟩ := calls.written isAt within
    · exact .inr (isAt.not_old calls.sound own)
    · exact .inl ⟨_, _, isAt, within⟩
  · exact .inr (mt calls.older fresh)

end Calls

end Tenure.World

import Tenure.Proof.Threads.Borrowed

/-! # A new thread's charter, and why its first call may count on it -/

namespace Tenure

variable {w child : World} {waiting : Loans} {binding : Binding} {thread : Thread} {scene : Scene}
  {view : View} {path : List Key} {address : Address} {way : Way} {index : Nat}

theorem Summary.controls_iff {summary : Summary} : summary.controls index ↔
    index ∈ summary.uses ∧ summary.entries[index]?.any (·.writable) := by
  simp only [controls, Bool.and_eq_true, List.contains_iff_mem]

/-- `Scene.mayStart`, part by part. -/
structure Scene.Startable (scene : Scene) : Prop where
  job : scene.takesWhole (.var 1)
  behind {index : Nat} : scene.summary.controls index → scene.takesWhole (.entry index)
  arity : scene.function.parameters.length = 2
  targets {var} : var < 2 → scene.target (.var var) = .one (scene.function.parameterType var)
  plain {index : Nat} : scene.summary.isMark index = false
  unmarked {var slot} : var < 2 → slot ∈ scene.slots (.var var) → slot.kind.marks = false
  owned {var} : var < 2 → Scene.wholeOf var ∈ scene.summary.writes
  viewless {effect} {index : Nat} {slot} :
    effect ∈ scene.summary.writes → effect.base = .entry index → slot ∈ scene.slots (.entry index) →
      effect.pattern.overlaps slot.pattern = false

theorem Scene.startable (allowed : scene.mayStart) : scene.Startable := by
  simp only [mayStart, Bool.and_eq_true, decide_eq_true_eq, List.all_eq_true,
    Array.all_eq_true_iff_forall_mem, List.contains_iff_mem] at allowed
  obtain ⟨⟨⟨⟨⟨⟨⟨whole, arity⟩, targets⟩, plain⟩, unmarked⟩, result⟩, job⟩, viewless⟩ := allowed
  have two {var : Nat} (small : var < 2) : var = 0 ∨ var = 1 := by omega
  refine ⟨whole _ (.head _), fun controls => whole _ ?_, arity, fun {var} small => ?_,
    fun {index} => ?_, fun small mem => ?_, fun small => ?_, fun mem base listed => ?_⟩
  · simp [controls, (Summary.controls_iff.1 controls).1]
  · obtain ⟨parameter, declared⟩ : ∃ parameter, scene.function.parameters[var]? = some parameter :=
      ⟨_, List.getElem?_eq_getElem (arity ▸ small)⟩
    have := targets _ (List.mem_of_getElem? declared)
    simp only [target, Function.parameterType, declared]
    obtain ⟨_, _ | _ | _ | _ | _⟩ := parameter <;> first | rfl | cases this
  · cases listed : scene.summary.entries[index]? <;>
      simp only [Summary.isMark, listed, Option.any_none, Option.any_some]
    simpa using plain _ (Array.mem_of_getElem? listed)
  · simpa using unmarked _ (by simpa using two small) _ mem
  · obtain rfl | rfl := two small <;> assumption
  · have := viewless _ mem
    simp only [base, Bool.false_or, List.all_eq_true] at this
    simpa using this _ listed

/-- The marks that `spawn` makes can hold all that the thread borrows and gives back. -/
structure Thread.Fitted (thread : Thread) (scene : Scene) : Prop where
  marks {mark} : mark ∈ thread.marks → mark.kind.marks
  pins (exclusive) :
    ∃ pin ∈ thread.marks, scene.claims.promise pin.kind = none ∧ pin.kind.exclusive = exclusive
  yields {slot loan} : (slot, loan) ∈ Scene.results scene.summary →
    scene.summary.isStatic loan = false → loan.pattern.isRoute = false ∧
    (∃ index ∈ scene.summary.uses, loan.base = .entry index) ∧ ∃ mark ∈ thread.marks,
    scene.claims.promise mark.kind = some slot ∧ mark.kind.exclusive = slot.kind.exclusive

def Charter.of (scene : Scene) (borrows : Nat → View → Prop) (id : ThreadId) : Charter where
  watch mark := ⟨id, Pins scene borrows mark.kind⟩
  writes address := ∃ index view path,
    index ∈ scene.summary.uses ∧ borrows index view ∧ view.region.window.admits path ∧
    view.region.address.root.isStack ∧ World.Within scene.summary.writes (.entry index) path ∧
    address = view.region.address.extend path
  lent address := ∃ index view path,
    scene.summary.controls index ∧ borrows index view ∧ view.region.window.admits path ∧
    view.region.address.root.isStack ∧ address = view.region.address.extend path

namespace World

abbrev charter (child : World) : Charter := .of child.scene child.Borrows child.frame.thread

/-- A thread that is about to make its first call. -/
structure Born (w child : World) (waiting : Loans) (binding : Binding) (thread : Thread) : Prop
    extends w.Starts child waiting binding where
  startable : child.scene.Startable
  fitted : thread.Fitted child.scene
  id : thread.id = child.frame.thread
  scope : child.scope = thread.scope child.charter
  alone {lease} : ¬child.beneath lease
  result : ∃ lease, child.frame.parameters[0]? = some (some lease) ∧
    lease.pointer = { address := thread.result }
  /-- Beneath the first call, only the job has views. -/
  job {cell} {view : View} :
    child.Owns cell → child.memory.viewAt cell = some view → ∃ path, child.At (.var 1) path cell

namespace Born

variable (born : w.Born child waiting binding thread)
include born

theorem chartered : thread.Chartered child.charter where
  child mem :=
    ⟨born.parent.elim
      fun _ parent => by simp [born.id, parent], born.fitted.marks mem, born.id.symm⟩
  reads _ sees := by
    obtain ⟨stack, index, view, used, borrows, covers⟩ := Pins.borrowed sees
    obtain ⟨pin, mem, unpromised, shared⟩ := born.fitted.pins false
    obtain ⟨_, parent⟩ := born.parent
    exact ⟨by simpa [born.id, parent] using (born.above borrows covers stack).2, pin, mem,
      fun more _ => .read unpromised shared used borrows (Region.covers_part covers more) stack⟩
  writes := by
    rintro _ ⟨index, view, path, used, borrows, admits, stack, ⟨effect, mem, base, -⟩, rfl⟩
    obtain ⟨-, _, listed, writable, -⟩ := born.inner.effect (writes := true) mem
    rw [base, Summary.origin] at listed
    exact ⟨index, view, path, by simp [Summary.controls, used, listed, writable], borrows, admits,
      stack, rfl⟩
  lent := by
    rintro _ ⟨index, view, path, controls, borrows, admits, stack, rfl⟩
    obtain ⟨used, claimed⟩ := Summary.controls_iff.1 controls
    obtain ⟨pin, mem, unpromised, exclusive⟩ := born.fitted.pins true
    exact ⟨stack, pin, mem, exclusive, fun _ =>
      .lent unpromised exclusive used borrows admits stack claimed⟩
  result _ := by
    obtain ⟨_, passed, same⟩ := born.result
    simpa [same, born.id, Owns] using (born.bottom passed).1

/-- What the thread may write, its spawner may. -/
theorem mayWrite (writes : child.charter.writes address) : w.MayWrite address := by
  obtain ⟨index, view, path, used, borrows, admits, stack, within, rfl⟩ := writes
  obtain ⟨_, live⟩ := borrows.live
  obtain ⟨_, -, _, -, isAt, own | within⟩ :=
    born.toBinds.written (born.lends born.hands
      (borrows.lends (born.inner.ordered.own_loan live admits stack)) (born.spared used)) within
  · exact .inr (isAt.not_old born.sound own)
  · exact .inl ⟨_, _, isAt, within⟩

/-- A view that the thread is given is no mark. -/
theorem older (lends : child.Lends (.entry index) path way) : ∃ view,
    child.Borrows index view ∧ (child.scene.lendsExclusively (.entry index) → view.kind.exclusive) ∧
    ¬child.frame.thread <:+ way.thread ∧ Older child.before view path way := by
  cases lends with | @entry _ _ _ view _ _ _ finds loan =>
  obtain ⟨origin, fits⟩ := finds.fits born.inner
  have listed : child.scene.summary.entries[index]? = _ := fits.listed
  have plain := born.startable.plain (index := index)
  simp only [Summary.isMark, listed, Option.any_some, (fits.kind rfl rfl).2] at plain
  have borrows : child.Borrows index view := ⟨_, _, _, finds⟩
  exact ⟨view,
    borrows, by simpa [Scene.lendsExclusively, listed] using (fits.kind rfl rfl).1,
      borrows.live.elim fun _ live =>
      born.foreign live loan, loan.older born.inner.ordered (.inr plain)⟩

theorem shielded {base exclusive} (lends : child.Lends base path way) (spared : ¬child.Doomed base)
    (vouched : ∀ index, ¬child.doomed index → child.scene.summary.vouches (.entry index))
    (strong : exclusive = true → child.scene.lendsExclusively base) :
    child.Shielded exclusive way := by
  have lent := lends
  cases lends with
  | «local» => exact .inl rfl
  | parameter finds _ above =>
    obtain ⟨_, fits⟩ := finds.fits born.inner
    obtain ⟨_, _, _, passed, -⟩ := born.inner.leased fits.touched
    obtain ⟨owns, start, -⟩ := born.bottom passed
    rw [start, ← Address.way_extend] at above
    cases (above_own.1 above).2
    exact .inl owns.2
  | @entry index =>
    have used : index ∈ child.scene.summary.uses := by
      have := vouched index spared
      simp only [Summary.vouches, born.startable.plain, Bool.or_false, Bool.or_eq_true,
        List.contains_iff_mem] at this
      exact this.resolve_right (born.static born.hands · lent)
    obtain ⟨view, borrows, mode, foreign, admits, birth, younger, reach⟩ := born.older lent
    obtain ⟨pin, mem, unpromised, same⟩ := born.fitted.pins exclusive
    have covers : view.region.covers (view.region.address.extend path) := by simpa
    have stack := reach.isStack born.inner.ordered
    refine .inr ⟨way, exclusive, List.prefix_rfl, fun same => same, ?_⟩
    rw [born.scope]
    refine ⟨pin, mem, same, [], child.before.view, _, _, _, reach.rewatch, foreign, rfl, birth,
      true, ?_, Nat.le_refl _, fun _ => rfl⟩
    cases exclusive
    · exact .read unpromised same used borrows covers stack
    · exact .older unpromised same used borrows covers stack (mode (strong rfl)) younger

theorem unmarked (program : child.scene.program = w.scene.program) (owns : child.Owns address)
    (stored : child.memory.viewAt address = some view) : view.kind.marks = false := by
  obtain ⟨_, isAt⟩ := born.job owns stored
  obtain ⟨slot, mem, has⟩ := isAt.has born.inner plain_var (program ▸ born.typed stored)
  exact has.2 ▸ born.startable.unmarked (by decide) mem

theorem inner_sound
    (vouched : ∀ index, ¬child.doomed index → child.scene.summary.vouches (.entry index))
    (program : child.scene.program = w.scene.program) : child.Sound := by
  refine ⟨born.inner, born.static born.hands, (born.shielded · · vouched), fun touched view on =>
    ?_, fun owns _ stored marks => ?_, fun ⟨base, path, isAt, within⟩ =>
    ?_, ?_, (born.alone · |>.elim)⟩
  · obtain ⟨_, _, _, passed, -⟩ := born.inner.leased touched
    simp [(born.bottom passed).2.1] at on
  · cases marks.symm.trans (born.unmarked program owns stored)
  · have follows := born.inner.follows_of_visible within.visible
    obtain ⟨_, _, _, finds, admits, rfl⟩ :=
      isAt.finds born.inner (born.inner.plain follows) (born.inner.outside_of_written within)
    obtain ⟨_, fits⟩ := finds.fits born.inner
    have stack :=
      (fits.located.writing ((finds.covered (writes := true) born.inner within).2 rfl)
        admits).isStack born.inner.ordered
    have found := finds
    cases finds with
    | parameter _ passed => exact .inl (born.bottom passed).1
    | entry => exact .inr (born.scope ▸ ⟨_, _,
      path, by simpa [Summary.follows] using follows, ⟨_, _, _, found⟩, admits, stack, within, rfl⟩)
  · rw [born.scope]
    rintro _ kind ⟨index, view, path, used, borrows, admits, stack,
      ⟨effect, mem, base, start, matched, shorter⟩, rfl⟩ typed
    obtain ⟨_, live⟩ := borrows.live
    obtain ⟨slot, listed, has⟩ :=
      At.has born.inner (borrows.lends (born.inner.ordered.own_loan live admits stack)).means
        (fun _ _ => born.startable.plain) typed
    simpa [born.startable.viewless mem base listed] using
      matched.overlaps has.1 (.inl (keys_prefix.2 shorter))

/-- When the first call returns, the marks hold the loans of its result. -/
theorem finished {exit heap m} (returns : child.scene.summary.returns = some exit)
    (left : child.Left exit heap m) : thread.Finished child.charter child.scene.claims heap m := by
  intro _ path view stored
  obtain ⟨lease, passed, same⟩ := born.result
  obtain ⟨owns, -, covered⟩ := born.bottom passed
  have isAt :=
    ((Finds.parameter covered.touched passed).lends (path := path) born.inner
      (by simp [same]) owns.1).means
  rw [same] at isAt
  have whole {var path} (own : var < 2) : Within child.scene.summary.writes (.var var) path :=
    ⟨_, born.startable.owned own, rfl, [], rfl, List.nil_prefix⟩
  obtain ⟨slot, mem, has, describes⟩ := left.held isAt (whole (by decide)) stored
  replace describes := describes.resolve_right fun ⟨original, _⟩ => by
    obtain ⟨_, inJob⟩ := born.job (by rw [same] at owns; exact owns) original.1
    cases (At.separate born.inner isAt inJob (.inr (whole (by decide)))
      (whole (by decide)).visible).1
  have result {loan} (held : (⟨.var 0, slot⟩, loan) ∈ exit.held) :
    (slot, loan) ∈ Scene.results child.scene.summary :=
    List.mem_filterMap.2 ⟨_, by simpa [returns] using held, by simp⟩
  obtain ⟨live, named⟩ := describes.resolve_left fun ⟨loan, held, doomed⟩ => born.inner.vouched (by
    have := born.fitted.yields (result held)
    cases equal : loan.base <;> grind [Summary.vouches, Summary.isStatic]) doomed
  refine ⟨live, has.2 ▸ born.startable.unmarked (by decide) mem, fun inner way loan => ?_⟩
  obtain ⟨⟨base, pattern⟩, rest, held, matched, front, start, more, lends, equal, rfl⟩ :=
    named inner way loan
  have changing : child.scene.summary.isStatic ⟨base, pattern⟩ = false := by
    cases base <;> try rfl
    simpa [Summary.isStatic] using (born.static born.hands · lends)
  obtain ⟨home, ⟨index, used, rfl⟩, mark, listed, promised, mode⟩ :=
    born.fitted.yields (result held) changing
  obtain ⟨part, rfl⟩ := matched.home home
  obtain ⟨_, back, whole, same, rfl⟩ := keys_eq_append (keys_append.trans equal)
  cases keys_injective same
  obtain ⟨source, borrows, -, foreign, admits, birth, younger, reach⟩ := born.older lends
  have longer := reach.extend back
  rw [Address.extend_extend, ← whole] at longer
  exact ⟨mark, listed, slot, promised, has, has.2 ▸ mode, child.before.view, _, _, _,
    longer.rewatch, Way.thread_of_prefix (List.prefix_append ..) reach.not_nil ▸ foreign, rfl,
    birth, true, .result promised (result held) (by simpa [Summary.isStatic] using changing) used
      borrows (whole ▸ Window.admits_append admits back)
    (by exact (reach.isStack born.inner.ordered :)) matched younger, Nat.le_refl _, fun _ => rfl⟩

end Born

end World

end Tenure

import Tenure.Proof.Views.Branches
import Tenure.Proof.Views.Enter
import Tenure.Proof.Views.Operations
import Tenure.Proof.Views.Running

/-! # A thread's step uses no ended view, and keeps its invariant -/

namespace Tenure.Viewed

variable (viewed : Viewed) (finished : Heap → Memory → Prop) {w w' : World} {callers : List Caller}
  {state : Loans} {heap heap' : Heap} {m m' : Memory} {code : Code}

/-- The thread has read each way to a place that could pull the parameter away. -/
def _root_.Tenure.Lease.Settled (lease : Lease) (thread : ThreadId) (heap : Heap) : Prop :=
  ∀ address, lease.endsBy address → ∃ way birth writable, Reach heap way address birth writable ∧
    way.thread = thread ∧ Quiet heap (· <+: way) false

/-- `w'` is `w`, or a call that it has just made or returned to. -/
structure _root_.Tenure.World.Follows (w' w : World) (heap : Heap) : Prop where
  thread : w'.frame.thread = w.frame.thread
  scope : w'.scope = w.scope
  kept {lease} : w'.Kept lease → w.Kept lease ∨ lease.Settled w.frame.thread heap

theorem _root_.Tenure.World.Follows.refl : w.Follows w heap := ⟨rfl, rfl, .inl⟩

/-- Where a step from `w`, `heap` and `m` may lead. -/
def Leads (w : World) (heap : Heap) (m : Memory) (returns : Prop) : State → Prop
  | .running frame code callers m' => code = .halt ∨ ∃ w' heap',
    w'.frame = frame ∧ w'.Follows w heap' ∧ viewed.Called finished w' callers ∧
    viewed.Ready w' code heap' m' ∧ Acts w.frame.thread w.MayWrite heap m heap' m'
  | .finished m' => ∃ heap', Tracks heap' m' ∧ Acts w.frame.thread w.MayWrite heap m heap' m' ∧
    (returns → finished heap' m')
  | .halted => True

variable {viewed finished}

theorem jump {label : Option Label} {returns} (follows : w'.Follows w heap')
    (called : viewed.Called finished w' callers) (holds : w'.Holds state heap' m')
    (acts : Acts w.frame.thread w.MayWrite heap m heap' m')
    (borne : ∀ target, label = some target →
      w'.scene.bearsOut (viewed.heads w'.frame.function) (target, state)) :
    (viewed.program.jump w'.frame callers m' label).Avoids (· = .endedView)
      (viewed.Leads finished w heap m returns) := by
  obtain _ | label := label
  · exact nofun
  simp only [Program.jump]
  split
  case h_2 => exact nofun
  next code block =>
  have checked := (viewed.checked (index := w'.frame.function) <|
    Nat.lt_of_not_le fun outside => by simp [Program.function, outside] at block).2.2 label
  replace block : w'.scene.function.blocks[label]? = some code := by rw [called.scene]; exact block
  have borne := borne label rfl
  simp only [Scene.bearsOut, block, Bool.or_eq_true, Option.any_eq_true] at borne
  rw [← called.scene] at checked
  exact borne.imp (by grind) fun ⟨head, claimed, implies⟩ => ⟨w', heap', rfl, follows, called,
    ⟨head, holds.weaken implies, checked head code claimed block⟩, acts⟩

private theorem settled {callee : World} {lease var} (sound : callee.Sound)
    (touched : callee.scene.summary.isTouched var)
    (passed : callee.frame.parameters[var]? = some (some lease)) :
    lease.Settled callee.frame.thread callee.before := fun _ ends => by
  obtain ⟨way, birth, writable, shorter, reach⟩ := sound.on_way_of_ends touched passed ends
  obtain ⟨_, covered⟩ := World.exists_covered touched
  obtain ⟨_, _, _, -, -, -, start, ⟨-, owns⟩, -⟩ := sound.leased touched
  exact ⟨way, birth, writable, reach,
    (Way.thread_of_prefix shorter reach.not_nil).symm.trans (start ▸ owns.2),
    (covered.quiet sound).imp fun _ shortest =>
    .inr (shortest.trans (shorter.trans (List.prefix_append ..)))⟩

/-- What a step may count on. -/
private structure Before (viewed : Viewed) (finished : Heap → Memory → Prop) (w : World)
    (callers : List Caller) (state : Loans) (heap : Heap) (m : Memory) :
    Prop extends viewed.Called finished w callers where
  holds : w.Holds state heap m
  shaped : Shaped w.scene.program m
  framed : w.frame.Shaped w.scene.program m
  reserved : m.Reserved w.frame.thread

private theorem Before.program (before : Before viewed finished w callers state heap m) :
    w.scene.program = viewed.program := congrArg (·.program) before.scene

private theorem Before.call {index arguments panicked next answer returns}
    (before : Before viewed finished w callers state heap m)
    (accepted :
      w.scene.accepts (viewed.heads w.frame.function) state (.call index arguments panicked next)) :
    (Tenure.step viewed.program answer
      (.running w.frame (.call index arguments panicked next) callers m)).Avoids
    (· = .endedView) fun after =>
    after.Shaped viewed.program → viewed.Leads finished w heap m returns after := by
  obtain ⟨edges, found, borne⟩ := Scene.accepts_iff.1 accepted
  simp only [Scene.edges, Option.ite_none_left_eq_some, Option.bind_eq_bind,
    Option.bind_eq_some_iff] at found
  obtain ⟨-, ⟨waiting, binding⟩, entered, found⟩ := found
  rw [show w.scene.claims = viewed.claims from congrArg (·.claims) before.scene] at entered found
  refine Except.avoids_bind.2 ((Memory.leaseAll_spec _).imp fun result leased _ => ?_)
  obtain _ | leases := result
  · exact fun _ => trivial
  refine Except.avoids_iff.2 ⟨by simp only [Program.jump]; split <;> simp +contextual [eq_comm],
    fun after jumped pushed => ?_⟩
  obtain ⟨code, block, rfl⟩ : ∃ code, (viewed.program.function index).blocks[0]? = some code ∧
      .running _ code _ _ = after := by
    simp only [Program.jump] at jumped
    split at jumped <;> cases jumped
    exact ⟨_, ‹_›, rfl⟩
  obtain ⟨checked, begins, -⟩ := viewed.checked (index := index) <|
    Nat.lt_of_not_le fun outside => by simp [Program.function, outside] at block
  obtain ⟨callee, calls, sound, initial, acts, scene, frame, memory⟩ :=
    before.holds.enter (index := index) before.sound before.shaped before.framed before.shaped.typed
      (viewed.scene index)
      ⟨before.program.symm, congrArg (·.claims) before.scene.symm, before.program ▸ rfl⟩ checked
      (Scene.enters entered) leased rfl (by rw [before.program]; exact pushed.2)
  refine (jump (callers := ⟨w.frame, next, panicked⟩ :: callers) (label := some 0)
    ⟨calls.thread, calls.scope, Or.imp (calls.beneath ▸ ·) fun ⟨_, touched, passed⟩ =>
    calls.thread ▸ settled sound touched passed⟩
    ⟨sound, by rw [scene, frame], w, waiting, binding, calls, rfl, before.scene, ?_,
      fun exit returns => ?_, before.awaits⟩
    initial acts ?_).of_ok (by rw [frame, memory]; exact jumped)
  · rw [scene]
    refine borne _ ?_
    split at found <;> simp only [Option.bind_eq_some_iff] at found <;>
      obtain ⟨_, -, ⟨⟩⟩ := found <;> exact .head _
  · rw [scene] at returns
    simp only [show (viewed.claims.summary index).returns = _ from returns, Option.bind_eq_some_iff]
      at found
    obtain ⟨rest, found, ⟨⟩⟩ := found
    exact Scene.accepts_iff.2 ⟨rest, found, fun _ mem => borne _ (.tail _ mem)⟩
  · obtain ⟨_, found, borne⟩ := Scene.accepts_iff.1 begins
    simp only [Scene.edges, Option.ite_none_left_eq_some, Option.pure_def, Option.some.injEq]
      at found
    rintro _ ⟨⟩
    rw [scene, frame]
    exact borne _ (by simp [← found.2])

private theorem Before.leave {exit} (before : Before viewed finished w callers state heap m)
    (leaves : w.scene.leaves state exit) : (m.pop w.frame).Avoids (· = .endedView) fun m' =>
      ∃ small, w.Left exit small m' ∧ Acts w.frame.thread w.MayWrite heap m small m' :=
  Except.avoids_iff.2
    ⟨by simp only [Memory.pop, Except.bind_eq_error, require_eq_error]; grind [Except.pure_eq_ok],
      fun _ popped => before.holds.leave before.sound before.shaped.typed leaves
        (Memory.popped popped) before.reserved⟩

private theorem returned {outer : World} {waiting binding} (calls : outer.Calls w waiting binding) :
    outer.Follows w heap :=
  ⟨calls.thread.symm, calls.scope.symm, fun kept => .inl (.inl (calls.beneath ▸ kept))⟩

/-- Each step keeps the invariant, if the states on both sides are well typed. -/
theorem step (answer) (called : viewed.Called finished w callers)
    (ready : viewed.Ready w code heap m)
    (formed : (State.running w.frame code callers m).Shaped viewed.program)
    (reserved : m.Reserved w.frame.thread) :
    (Tenure.step viewed.program answer (.running w.frame code callers m)).Avoids (· = .endedView)
      fun after => after.Shaped viewed.program →
    viewed.Leads finished w heap m (code ≠ .unwind ∨ callers ≠ []) after := by
  obtain ⟨state, holds, accepted⟩ := ready
  have same : w.scene.program = viewed.program := congrArg (·.program) called.scene
  have before : Before viewed finished w callers state heap m :=
    ⟨called, holds, same ▸ formed.1, same ▸ formed.2, reserved⟩
  have sound := called.sound
  have typed : w.Typed m := before.shaped.typed
  have go {w' callers state heap' m' label returns} follows called holds acts borne :=
    (jump (viewed := viewed) (finished := finished) (w := w) (heap := heap) (m := m) (w' := w')
      (callers := callers) (state := state) (heap' := heap') (m' := m') (label := label)
      (returns := returns) follows called holds acts borne).mono (post := fun after =>
    after.Shaped viewed.program → viewed.Leads finished w heap m returns after) fun _ leads _ =>
    leads
  obtain ⟨edges, found, borne⟩ := Scene.accepts_iff.1 accepted
  cases code
  case call => exact before.call accepted
  case spawn | join =>
    exact fun _ => .inr ⟨w, heap, rfl, .refl, called, ⟨state, holds, accepted⟩, .refl⟩
  case halt => exact fun _ => trivial
  all_goals
    simp only [Scene.edges, Option.ite_none_left_eq_some, Option.bind_eq_bind,
      Option.bind_eq_some_iff, guard_eq_some, Option.pure_def, Option.some.injEq,
      Option.any_eq_true] at found
    replace found := found.2
    simp only [Tenure.step]
  case op op failed next =>
    obtain ⟨after, transferred, rest, found, rfl⟩ := found
    refine (holds.execute sound typed transferred).bind fun outcome post => ?_
    cases outcome with
    | done m' =>
      intro shaped
      obtain ⟨heap', holds, acts⟩ := post (Shaped.typed (same ▸ shaped.1))
      exact .inr ⟨w, heap', rfl, .refl, called, ⟨after, holds,
        Scene.accepts_iff.2 ⟨rest, found, fun _ mem => borne _ (List.mem_append_right _ mem)⟩⟩,
        acts⟩
    | failed =>
      cases post
      exact go .refl called holds .refl fun _ edge => borne _ (by simp [Scene.onFailure, edge])
  case goto => exact go .refl called holds .refl (by rintro _ ⟨⟩; exact borne _ (by simp [← found]))
  case switch place cases other failed =>
    obtain ⟨⟨read, _⟩, reached, rfl⟩ := found
    obtain ⟨small, -, quieter, acts, quiet, -, finds⟩ := holds.reach sound typed reached
    refine finds.bind fun result finds => ?_
    obtain _ | pointer := result
    · exact go .refl called holds .refl fun _ edge => borne _ (by simp [Scene.onFailure, edge])
    obtain ⟨_, found⟩ := finds pointer rfl
    refine Memory.discriminant_avoids.bind fun tag ⟨whole, absent⟩ => ?_
    have holds := quieter.read (writes := false) found.located nofun (found.quiet quiet)
    cases listed : cases.lookup tag with
    | none => exact go .refl called holds { acts with } (by rintro _ ⟨⟩; exact borne _ (by simp))
    | some label =>
      refine go .refl called (holds.learn sound found whole absent) { acts with } ?_
      rintro _ ⟨⟩
      exact borne _ (List.mem_append_right _
        (.tail _ (List.mem_map.2 ⟨_, List.mem_of_lookup_eq_some listed, rfl⟩)))
  case test =>
    obtain ⟨_, accessed, rfl⟩ := found
    obtain ⟨_, _, started, acts, holds⟩ := holds.test sound accessed
    simp only [started, Except.ok_bind, Except.avoids_bind, avoids_require, reduceCtorEq,
      false_imp_iff, true_and]
    intro whole
    obtain ⟨address, holds⟩ := holds (by simpa using whole)
    split
    · exact go .refl called holds { acts with } (by rintro _ ⟨⟩; exact borne _ (.head _))
    next absent =>
      exact go .refl called (holds.unmark sound (by rw [← address]; simpa using absent))
        { acts with } (by rintro _ ⟨⟩; exact borne _ (.tail _ (.head _)))
  case ret =>
    obtain ⟨-, ⟨exit, returns, leaves⟩, -⟩ := found
    refine (before.leave leaves).bind fun m ⟨heap, left, acts⟩ => ?_
    obtain _ | ⟨caller, callers⟩ := callers
    · exact fun _ => ⟨heap, left.tracks, acts, fun _ => called.awaits exit heap m returns left⟩
    obtain ⟨outer, _, _, calls, frame, scene, -, accepted, awaits⟩ := called.awaits
    exact fun _ => .inr ⟨outer, heap, frame, returned calls, ⟨calls.sound, scene, awaits⟩,
      ⟨_, calls.resume left, accepted exit returns⟩, acts⟩
  case unwind =>
    obtain ⟨-, leaves, -⟩ := found
    refine (before.leave leaves).bind fun m ⟨heap, left, acts⟩ => ?_
    obtain _ | ⟨caller, callers⟩ := callers
    · exact fun _ => ⟨heap, left.tracks, acts, by simp⟩
    obtain ⟨outer, _, _, calls, frame, scene, borne, -, awaits⟩ := called.awaits
    simp only [← frame]
    exact go (returned calls) ⟨calls.sound, scene, awaits⟩ (calls.resume left) acts
      (by rintro _ ⟨⟩; exact borne)

end Tenure.Viewed

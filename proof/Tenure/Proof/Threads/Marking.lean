import Tenure.Proof.Threads.Spawn
import Tenure.Proof.Views.Operations.Slots

/-! # A new thread's marks go into its handle, and both threads go on -/

namespace Tenure.World

variable {w child : World} {state waiting after : Loans} {binding : Binding} {heap marked : Heap}
  {m m' : Memory} {to job : Var} {bottom : Frame} {thread : Thread} {cell address : Address}
  {view : View} {path : List Key}

/-- A spawn that has been done: `child` is the world of the thread's first call. -/
structure Marking (w child : World) (waiting : Loans) (binding : Binding) (to job : Var)
    (bottom : Frame) (thread : Thread) (heap marked : Heap) (m m' : Memory) : Prop where
  spawning :
    w.Spawning child.scene waiting binding to job bottom child.frame thread.marks heap child.before
      m m'
  born : w.Born child waiting binding thread
  inner : child.Sound
  memory : child.memory = m'.unmarked (w.frame.local to) m.clock
  id : thread.id = bottom.thread
  made : ∃ kinds, thread.marks = View.marks m.clock kinds
  marks : child.before.Marked marked (w.frame.local to) thread.marks child.charter.watch

namespace Marking

variable (marking : w.Marking child waiting binding to job bottom thread heap marked m m')
include marking

theorem young (mem : view ∈ thread.marks) : m.clock ≤ view.birth ∧ view.birth < m'.clock := by
  obtain ⟨_, made⟩ := marking.made
  have := View.of_mem_marks (made ▸ mem)
  simp only [marking.spawning.spawned.clock, made, View.marks, List.length_mapIdx]
  omega

theorem later : m.clock ≤ m'.clock := by have := marking.spawning.spawned.clock; omega

theorem old (early : view.birth < m.clock) : view ∉ thread.marks :=
  fun mem => Nat.not_lt.2 (marking.young mem).1 early

theorem ordered : Ordered marked := by
  have tracks := marking.spawning.tracks
  obtain ⟨_, made⟩ := marking.made
  refine marking.marks.ordered (clock := m.clock) tracks.ordered tracks.started (fun live =>
    (tracks.live live).2.2) (fun found => ?_) (fun sees => (Pins.borrowed sees).1)
    fun reach ⟨_, _, _, strict, pins, _, allowed⟩ => ?_
  · obtain ⟨_, -, rfl⟩ := View.getElem?_marks.1 (made ▸ found)
    exact ⟨rfl, rfl⟩
  · cases strict
    · cases marking.born.unseen pins reach
    · cases allowed rfl

/-- What the thread has borrowed is lent to a view that was live before. -/
theorem lent {kind birth strict}
    (pins : Pins child.scene child.Borrows kind path address birth strict) :
    ∃ cell view path, child.before cell = some view ∧ Loan child.before view path address.way := by
  obtain ⟨stack, _, _, -, borrows, covers⟩ := pins.borrowed
  obtain ⟨_, admits, rfl⟩ := Region.covers_iff.1 covers
  obtain ⟨_, live⟩ := borrows.live
  exact ⟨_, _, _, live, marking.inner.ordered.own_loan live admits stack⟩

theorem tracks : Tracks marked m' := by
  have spawning := marking.spawning
  have tracks := spawning.tracks
  have rooted {cell view path} {address : Address} (live : child.before cell = some view)
      (loan : Loan child.before view path address.way) : (m'.root address.root).isSome := by
    obtain ⟨_, old⟩ := spawning.hands.old live
    obtain ⟨_, _, start, there⟩ :=
      spawning.holds.tracks.loan_rooted spawning.shaped old
        (spawning.hands.settles _ _ _ _ live loan)
    cases start
    exact spawning.spawned.roots there
  refine ⟨marking.ordered, fun live => ?_, Nat.lt_of_lt_of_le tracks.started marking.later,
    fun sees => ?_, fun live watched => ?_, fun {cell _} global stored => ?_⟩
  · obtain old | ⟨_, rfl, found⟩ := marking.marks.source live
    · obtain ⟨stored, listed, born⟩ := tracks.live old
      rw [Memory.viewAt_unmarked] at stored
      exact ⟨(Option.ite_none_left_eq_some.1 stored).2, by simpa [Memory.unmarked] using listed,
        Nat.lt_of_lt_of_le born marking.later⟩
    · have mem := List.mem_of_getElem? found
      exact ⟨spawning.spawned.marked.2 ⟨_, rfl, found⟩,
        spawning.spawned.views ▸ List.mem_append_left _ mem, (marking.young mem).2⟩
  · rw [marking.marks.watch] at sees
    split at sees
    · exact (marking.young ‹_›).2
    · exact Nat.lt_of_lt_of_le (tracks.unwatched sees) marking.later
  · obtain old | ⟨_, -, found⟩ := marking.marks.source live
    · exact rooted old (marking.marks.loan (marking.old (tracks.live old).2.2) (.inr watched))
    obtain ⟨_, _, _, reach, -, -, _, _, pins, -⟩ :=
      marking.marks.watched (List.mem_of_getElem? found) (.inr watched)
    cases Address.address_way.symm.trans reach.address_eq
    obtain ⟨_, _, _, live, loan⟩ := marking.lent pins
    exact rooted live loan
  · have elsewhere : ¬(w.frame.local to).Contains cell := fun inside => by
      simp [← inside.1, Frame.local, Root.isStack] at global
    obtain ⟨live, plain, unlent⟩ :=
      tracks.eternal global ((Memory.viewAt_unmarked.trans (if_neg elsewhere)).trans stored)
    exact ⟨marking.marks.stays live, plain,
      fun _ _ loan => unlent _ _ (marking.marks.loan (marking.old (tracks.live live).2.2) loan)⟩

/-- The marks are noticed only where they lie. -/
theorem unnoticed {scope id changed others}
    (handle : ∀ {cell}, (w.frame.local to).Contains cell → Scope.Sees scope id cell →
      changed cell) :
    Unnoticed scope id changed others child.before
      (m'.unmarked (w.frame.local to) m.clock) marked m' where
  clock := marking.later
  shrunk live early :=
    ⟨⟨_, (marking.marks.source live).resolve_right fun ⟨_, _, found⟩ =>
      marking.old early (List.mem_of_getElem? found)⟩,
    fun _ _ => marking.marks.loan (marking.old early)⟩
  same _ sees unchanged := (Memory.viewAt_unmarked.trans (if_neg (unchanged <| handle · sees))).symm
  stays live _ _ _ := marking.marks.stays live
  leases listed _ _ := by simpa [Memory.unmarked] using listed

theorem parent {middle} (emptied : w.scene.fill waiting job (fun _ => []) = some middle)
    (filled : w.scene.fill middle to (fun slot =>
      w.scene.markLoans child.scene.summary binding slot.kind) = some after) :
    w.Holds after marked m' := by
  have ⟨spawning, born, _, memory, _, _, marks⟩ := marking
  have knows :=
    (memory ▸ born.holds).unnoticed (changed := (w.frame.local to).Contains) (others := fun _ =>
      False) born.sound born.tame marking.tracks (marking.unnoticed fun inside _ => inside)
      (fun _ inside => by simp [← inside.1]) fun _ _ _ => False.elim
  refine ((knows.fill born.sound emptied fun _ _ _ stored => ?_).fill born.sound filled
    fun _ _ _ stored has => ?_).holds fun _ _ stale => (stale.2 stale.1.1).elim
  · simp [spawning.spawned.left] at stored
  obtain ⟨_, same, found⟩ := spawning.spawned.marked.1 stored
  refine .inr ⟨marks.inside.2 ⟨_, same, found⟩, fun _ _ loan => ?_⟩
  obtain ⟨_, _, _, reach, watched⟩ := marks.watched (List.mem_of_getElem? found) loan
  exact has.2 ▸ born.named spawning.known.2 reach watched

theorem guarded : thread.Protected child.charter marked := by
  refine ⟨marking.born.chartered, fun mem => ⟨by rw [marking.marks.watch, if_pos mem], ?_⟩⟩
  obtain ⟨index, found⟩ := List.getElem?_of_mem mem
  obtain ⟨_, parent⟩ := marking.born.parent
  exact ⟨_, marking.marks.inside.2 ⟨index, rfl, found⟩, rfl, by rw [marking.born.id, parent]; rfl⟩

theorem starts (tame : child.scene.isTame child.scene.initial) :
    child.Holds child.scene.initial marked m' := by
  have ⟨spawning, born, inner, memory, id, _, _⟩ := marking
  have holds :=
    born.initial born.hands (fun stored => spawning.old (memory ▸ stored)) (born.alone · |>.elim)
  refine ((memory ▸ holds).unnoticed (changed := fun _ => False) (others := fun _ =>
    False) inner tame marking.tracks (marking.unnoticed fun {cell} inside sees => ?_) (fun _ =>
    False.elim) fun _ _ _ => False.elim).holds fun _ _ => False.elim
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  obtain ⟨_, parent⟩ := born.parent
  rw [born.scope, ← born.id] at sees
  obtain ⟨-, -, _, -, pins⟩ :=
    born.chartered.borrowed sees rfl (by simp [born.id, parent, Frame.local, Root.thread])
  obtain ⟨_, _, _, live, loan⟩ := marking.lent (pins 0)
  obtain ⟨_, old⟩ := spawning.hands.old live
  refine spawning.target.quiet old rfl (spawning.hands.settles _ _ _ _ live loan)
    ⟨[], rfl, .inr ⟨nofun, ?_⟩⟩
  simp [World.way, spawning.target.own, Address.way_extend]

/-- No handle goes with the job. -/
theorem spares {other : Thread} {charter} (guarded : other.Protected charter heap) :
    other.Protected charter child.before := by
  have ⟨spawning, born, _, memory, id, _, _⟩ := marking
  refine ⟨guarded.toChartered, fun mem => ?_⟩
  obtain ⟨watch, cell, live, place⟩ := guarded.held mem
  have stored := (spawning.holds.tracks.live live).1
  refine ⟨by rw [spawning.hands.watch, watch], cell, ?_, place⟩
  refine (spawning.hands.same (fun inside => ?_) fun inside => by
    simp [spawning.absent (congrArg Root.thread inside.1.symm)] at stored).trans live
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  cases (guarded.child mem).2.1.symm.trans <|
    born.unmarked spawning.known.1 (address := (bottom.local 1).extend path)
      ⟨rfl, id.symm.trans born.id⟩ (by rw [memory, spawning.halfway_moved, stored])

theorem keeps {other : Thread} {charter} (guarded : other.Protected charter heap) :
    other.Protected charter marked := by
  refine ⟨guarded.toChartered, fun mem => ?_⟩
  obtain ⟨watch, cell, live, place⟩ := (marking.spares guarded).held mem
  have early := (marking.spawning.tracks.live live).2.2
  exact ⟨by rw [marking.marks.watch, if_neg (marking.old early), watch], cell,
    marking.marks.stays live, place⟩

end Marking

theorem _root_.Tenure.Thread.fitted {scene : Scene} {kinds clock}
    (made : thread.marks = View.marks clock kinds) (marks : ∀ kind ∈ kinds, kind.marks)
    (pins : ∀ exclusive ∈ [false, true], ∃ kind ∈ kinds,
      scene.claims.promise kind = none ∧ kind.exclusive = exclusive)
    (yields : ∀ result ∈ Scene.results scene.summary,
      scene.mayYield scene.summary kinds result.1 result.2) :
    thread.Fitted scene := by
  have find {property : Kind → Prop} : (∃ kind ∈ kinds, property kind) →
      ∃ mark ∈ thread.marks, property mark.kind := fun ⟨_, mem, holds⟩ =>
    let ⟨mark, listed, same⟩ := View.exists_mark (clock := clock) mem (marks _ mem)
    ⟨mark, made ▸ listed, same ▸ holds⟩
  refine ⟨fun mem => (View.of_mem_marks (made ▸ mem)).1, fun exclusive =>
    find (pins exclusive (by simp)), fun {_ loan} listed changing => ?_⟩
  have allowed := yields _ listed
  simp only [Scene.mayYield, changing, Bool.false_or, Bool.and_eq_true, List.any_eq_true,
    decide_eq_true_eq] at allowed
  refine ⟨by simpa using allowed.1.1.1, ?_, find allowed.2⟩
  obtain ⟨⟨⟨-, entry⟩, follows⟩, -⟩ := allowed
  cases base : loan.base <;> simp [base, Summary.follows] at entry follows ⊢
  exact follows

theorem Holds.spawn {callee kinds} (sound : w.Sound) (holds : w.Holds state heap m)
    (shaped : Shaped w.scene.program m)
    (allowed : w.scene.spawn state to callee job kinds = some after)
    (checked : callee < w.scene.program.functions.size →
      let inner := w.scene.claims.scene w.scene.program callee
      inner.summary.check inner.function inner.program)
    (fresh : ∀ {root}, (m.root root).isSome → ¬m.stacks.size :: w.frame.thread <:+ root.thread)
    (unseen : ∀ {cell : Address}, cell.root.isStack →
      cell.root.thread = m.stacks.size :: w.frame.thread → ¬w.Sees cell) :
    (m.spawn w.frame w.scene.program to callee job kinds).Avoids (· = .endedView)
        fun (thread, m') => Shaped w.scene.program m' →
        ∃ child waiting binding bottom small marked, w.Drops heap small m ∧
        w.Marking child waiting binding to job bottom thread small marked m m' ∧
        w.Holds after marked m' ∧ thread.id = m.stacks.size :: w.frame.thread ∧
        thread.running = some (child.frame, .goto 0, []) ∧
        child.scene = w.scene.claims.scene w.scene.program child.frame.function ∧
        w.scene.claims.threaded ∧ child.frame.function < w.scene.program.functions.size := by
  simp only [Scene.spawn, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some,
    Bool.and_eq_true, List.all_eq_true, List.any_eq_true, decide_eq_true_eq]
    at allowed
  obtain ⟨-, -, -, ⟨⟨⟨threaded, known⟩, starts⟩, differ⟩, -, ⟨marks, pins⟩, -, yields, _, first, _,
    second, ⟨waiting, binding⟩, entered, _, emptied, filled⟩ := allowed
  refine (Memory.spawn_avoids differ).mono fun ⟨thread, m'⟩ ⟨made, spawned⟩ formed => ?_
  have enters := Scene.enters entered
  have kept : thread.marks = View.marks m.clock kinds := congrArg Thread.marks made
  obtain ⟨_, drops, holds, target, claimed⟩ := holds.claim_two sound first second
  obtain ⟨small, sub, waits, acts, -⟩ := holds.accessAll sound enters.accessed
  replace claimed := claimed.anti sub
  let inner := w.scene.claims.scene w.scene.program callee
  let bottom :=
    Frame.bottom (m.stacks.size :: w.frame.thread) (inner.function.parameterType 0)
      (inner.function.parameterType 1)
  obtain ⟨handed, hands⟩ :=
    waits.tracks.ordered.hand (job := w.frame.local job) (moved := bottom.local 1)
      (claimed.quiet.imp (fun _ longer =>
        ⟨[], rfl, .inr ⟨nofun, by simpa [World.way, claimed.own]⟩⟩) id)
    rfl rfl (List.suffix_cons ..) (by simp [bottom, Frame.local, Frame.bottom]) rfl
  have spawning : w.Spawning inner waiting binding to job bottom _ thread.marks small handed m m' :=
    ⟨sound, waits, shaped, formed, claimed, target.anti sub, differ, ⟨_, enters⟩, ⟨rfl, rfl⟩,
      checked known, Scene.startable starts, ⟨_, rfl⟩, ⟨callee, m.clock + kinds.length, rfl⟩, fresh,
      kept ▸ spawned, hands⟩
  obtain ⟨scope, born⟩ :=
    spawning.born (thread := thread) (spawning.waits fun inside =>
      unseen (congrArg Root.isStack inside.1.symm) (congrArg Root.thread inside.1.symm))
      (Thread.fitted kept marks pins yields) (congrArg Thread.id made) (congrArg Thread.result made)
  obtain ⟨marked, marks⟩ :=
    Heap.exists_marked (heap := handed) (m := m') (to := w.frame.local to) (marks := thread.marks)
      (World.atBottom inner bottom
        (bottom.first callee inner.function.locals (m.clock + kinds.length)) scope handed
        (m'.unmarked (w.frame.local to) m.clock)).charter.watch
    (fun live => by simpa [Memory.viewAt_unmarked] using (spawning.tracks.live live).1)
      spawning.spawned.marked fun mem => (View.of_mem_marks (kept ▸ mem)).2.1
  have marking :
    w.Marking (World.atBottom inner bottom _ scope handed _) waiting binding to job bottom thread
      small marked m m' :=
    ⟨spawning, born, born.inner_sound (fun _ => Bool.of_not_eq_false) rfl, rfl,
      congrArg Thread.id made, ⟨_, kept⟩, marks⟩
  exact ⟨_, _, _, _, _, _, drops.trans ⟨holds.tracks, sub, acts⟩, marking,
    marking.parent emptied filled, congrArg Thread.id made, congrArg Thread.running made, rfl,
    threaded, known⟩

end Tenure.World

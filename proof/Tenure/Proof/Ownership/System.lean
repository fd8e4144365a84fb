import Tenure.Proof.Ownership.Effects
import Tenure.Proof.Ownership.Join

/-! # The invariant of a system of threads -/

namespace Tenure.Ownership

open Memory

def isView (view : View) (value : Value) : Bool := value.asView = some view

/-- Which threads there are, with their marks, however far each has run. -/
structure Roster (entries : List (ThreadId × List View)) (m : Memory) : Prop where
  distinct : entries.Pairwise (·.1.number ≠ ·.1.number)
  numbered {entry} : entry ∈ entries → ∀ number ∈ 0 :: entry.1, number < m.stacks.size
  unused (id : ThreadId) : (∀ entry ∈ entries, entry.1.number ≠ id.number) → (m.stack id).size = 0
  first : ∃ entry ∈ entries, entry.1 = []
  present {entry mark} : entry ∈ entries → mark ∈ entry.2 →
    mark.kind.marks ∧ mark.birth < m.clock ∧ m.weigh (isView mark) = 1
  unborn {mark : View} : mark.kind.marks → m.clock ≤ mark.birth → m.weigh (isView mark) = 0
  apart {one other mark} :
    one ∈ entries → other ∈ entries → mark ∈ one.2 → mark ∈ other.2 → one.1 = other.1

def rosterOf (threads : List Thread) : List (ThreadId × List View) :=
  threads.map fun t => (t.id, t.marks)

structure Fine (program : Program) (weights : Weights) (heads : Nat → Heads) (system : System) :
    Prop where
  healthy {thread} : thread ∈ system.threads → Healthy program weights heads thread system.memory
  roster : Roster (rosterOf system.threads) system.memory
  tally : Tally system.memory

variable {program : Program} {weights : Weights} {heads : Nat → Heads} {m m' : Memory} {mark : View}
  {entries : List (ThreadId × List View)} {entry : ThreadId × List View} {threads : List Thread}
  {thread child other : Thread} {turn : Nat} {parent : ThreadId}

theorem isView_marks (marks : mark.kind.marks) (value) (is : isView mark value) :
    value.isToken ∧ value.isHandle = false := by
  obtain rfl := Value.asView_eq_some.1 (of_decide_eq_true is)
  exact ⟨marks, rfl⟩

theorem shallow_mark (marks : mark.kind.marks) : Shallow (isView mark) :=
  shallow_tokens (isView_marks marks · · |>.1)

theorem countP_isView {marks : List View} :
    marks.countP (isView mark <| .view ·) = marks.count mark := by
  simp [isView, Value.asView, List.count, Bool.beq_eq_decide_eq]

theorem marks_nodup {clock kinds} : (View.marks clock kinds).Nodup :=
  List.pairwise_iff_getElem.2 fun _ _ _ _ less => by simp [View.marks, Nat.ne_of_lt less]

theorem eq_of_distinct {α} {items : List α} {key : α → Nat} {one other}
    (distinct : items.Pairwise (key · ≠ key ·)) (mem : one ∈ items) (also : other ∈ items)
    (same : key one = key other) : one = other := by
  induction distinct <;> grind

namespace Roster

theorem step {count} (roster : Roster entries m) (mem : entry ∈ entries)
    (effect : Effect program weights entry.1 m m' count) : Roster entries m' :=
  { roster with
    numbered := effect.stacks ▸ roster.numbered
    unused := fun id none => (effect.sizes (none _ mem)).trans (roster.unused id none)
    present := fun mem marked =>
      have ⟨marks, born, once⟩ := roster.present mem marked
      ⟨marks, Nat.lt_of_lt_of_le born effect.later, (effect.marks (isView_marks marks)).trans once⟩
    unborn := fun marks late => (effect.marks (isView_marks marks)).trans
      (roster.unborn marks (Nat.le_trans effect.later late)) }

theorem number_lt (roster : Roster entries m) (mem : entry ∈ entries) :
    entry.1.number < m.stacks.size :=
  roster.numbered mem _ (by obtain ⟨_ | _, _⟩ := entry <;> simp [ThreadId.number])

theorem spawn (roster : Roster entries m) (mem : entry ∈ entries)
    (spawned : Spawned program weights heads entry.1 m child m') :
    Roster (entries ++ [(child.id, child.marks)]) m' := by
  obtain ⟨kinds, is, later⟩ := spawned.marks
  have new {mark} (mem : mark ∈ child.marks) :
      mark.kind.marks ∧ m.clock ≤ mark.birth ∧ mark.birth < m'.clock := by
    obtain ⟨index, kind, got, rfl⟩ := mem_marks (is ▸ mem)
    have := (List.getElem?_eq_some_iff.1 got).1
    exact ⟨rfl, Nat.le_add_right .., by dsimp only; omega⟩
  have weigh {mark : View} (marks : mark.kind.marks) :
      m'.weigh (isView mark) = m.weigh (isView mark) + if mark ∈ child.marks then 1 else 0 := by
    rw [spawned.weigh (shallow_mark marks), countP_isView, List.Nodup.count (is ▸ marks_nodup)]
  have old {entry mark} (mem : entry ∈ entries) (marked : mark ∈ entry.2) : mark ∉ child.marks :=
    fun also => Nat.not_le.2 (roster.present mem marked).2.1 (new also).2.1
  refine ⟨?_, fun listed number inside => ?_, fun id none =>
    ?_, roster.first.imp (by simp +contextual), fun listed marked => ?_, fun marks late => ?_, ?_⟩
  · simpa [List.pairwise_append, roster.distinct, spawned.id, ThreadId.number, -Prod.forall] using
      And.intro roster.distinct fun _ mem => Nat.ne_of_lt (roster.number_lt mem)
  · have := @roster.numbered
    have := spawned.stacks
    have := spawned.id
    have := roster.numbered mem number
    grind
  · exact (spawned.sizes (none (child.id, child.marks) (by simp))).trans
      (roster.unused id fun _ mem => none _ (List.mem_append_left _ mem))
  · obtain mem | is := List.mem_append.1 listed
    · obtain ⟨marks, born, once⟩ := roster.present mem marked
      exact ⟨marks, by omega, by simp [weigh marks, once, old mem marked]⟩
    · obtain rfl := List.mem_singleton.1 is
      obtain ⟨marks, late, born⟩ := new marked
      exact ⟨marks, born, by rw [weigh marks, roster.unborn marks late, if_pos marked]⟩
  · rw [weigh marks, roster.unborn marks (by omega),
      if_neg fun mem => Nat.not_le.2 (new mem).2.2 late]
  · intro one other mark
    have := @roster.apart one other mark
    have := @old one mark
    have := @old other mark
    grind

theorem join (roster : Roster entries m) (mem : (child.id, child.marks) ∈ entries)
    (spawned : child.id ≠ []) (joined : Joined program weights parent m child m') :
    Roster (entries.filter (·.1 ≠ child.id)) m' := by
  have weigh {mark : View} (marks : mark.kind.marks) :=
    countP_isView ▸ joined.weigh (shallow_mark marks)
  refine ⟨roster.distinct.filter _, fun listed =>
    joined.stacks ▸ roster.numbered (List.mem_filter.1 listed).1, fun id none =>
    ?_, ?_, fun listed marked => ?_, fun marks late => ?_, fun one other =>
    roster.apart (List.mem_filter.1 one).1 (List.mem_filter.1 other).1⟩
  · rw [joined.sizes]
    split
    · rfl
    · exact roster.unused id fun entry mem => by have := none entry; grind
  · exact roster.first.imp fun _ ⟨mem, first⟩ => ⟨by simp [mem, first, spawned], first⟩
  · obtain ⟨listed, other⟩ := List.mem_filter.1 listed
    obtain ⟨marks, born, once⟩ := roster.present listed marked
    have := weigh marks
    rw [List.count_eq_zero.2 fun also =>
      of_decide_eq_true other (roster.apart listed mem marked also)]
      at this
    exact ⟨marks, joined.clock ▸ born, this.trans once⟩
  · have := weigh marks
    have := roster.unborn marks (joined.clock ▸ late)
    omega

end Roster

theorem mem_rosterOf (mem : thread ∈ threads) : (thread.id, thread.marks) ∈ rosterOf threads :=
  List.mem_map_of_mem mem

theorem rosterOf_set {running} (got : threads[turn]? = some thread) :
    rosterOf (threads.set turn { thread with running }) = rosterOf threads :=
  List.ext_getElem? fun _ => by simp only [rosterOf]; grind

theorem Roster.unique (roster : Roster (rosterOf threads) m) (mem : thread ∈ threads)
    (also : other ∈ threads) (same : thread.id.number = other.id.number) : thread = other :=
  have distinct := List.pairwise_map.1 roster.distinct
  eq_of_distinct (key := (·.id.number)) distinct mem also same

theorem Roster.others {new} (roster : Roster (rosterOf threads) m)
    (got : threads[turn]? = some thread) (mem : other ∈ threads.set turn new) :
    other = new ∨ other ∈ threads ∧ other.id.number ≠ thread.id.number := by
  have distinct := List.pairwise_iff_getElem.1 (List.pairwise_map.1 roster.distinct)
  obtain ⟨bound, rfl⟩ := List.getElem?_eq_some_iff.1 got
  obtain ⟨index, inside, rfl⟩ := List.getElem_of_mem mem
  rw [List.length_set] at inside
  rw [List.getElem_set]
  split
  · exact .inl rfl
  have := distinct index turn inside bound
  have := distinct turn index bound inside
  exact .inr ⟨List.getElem_mem _, by dsimp only at *; omega⟩

theorem Healthy.spared {id} (healthy : Healthy program weights heads thread m)
    (spares : Spares program weights id m m') (apart : thread.id.number ≠ id.number) :
    Healthy program weights heads thread m' :=
  have ⟨_, _, resident, own, h, again⟩ := healthy.scope
  again _ (spares resident (own ▸ apart) h)

/-- A test for values with a duty that are neither handles nor marks. -/
structure Ordinary (test : Value → Bool) : Prop extends Shallow test where
  plain {value : Value} : test value → value.isToken = false

theorem Ordinary.marks {test} {marks : List View} (ordinary : Ordinary test) :
    marks.countP (test <| .view ·) = 0 :=
  List.countP_eq_zero.2 fun mark _ is => by
    have plain : mark.kind.marks = false := ordinary.plain is
    simp [ordinary.light (value := .view mark) (by simp [Value.duty, plain])] at is

theorem Tally.remarked {marks : List View} (tally : Tally m) (shares : m'.shares = m.shares)
    (weigh : ∀ test, Shallow test → marks.countP (test <| .view ·) = 0 →
      m'.weigh test = m.weigh test) :
    Tally m' :=
  tally.same shares fun test handles => weigh test (shallow_handles handles)
    (List.countP_eq_zero.2 fun _ _ is => nomatch handles _ is)

/-- A step keeps the invariant, and the ledger. -/
structure Stepped (program : Program) (weights : Weights) (heads : Nat → Heads) (system : System)
    (turn : Nat) (next : System) : Prop extends Fine program weights heads next where
  ledger {test} : Ordinary test → next.memory.weigh test + system.count (Op.discharges test) turn =
    system.memory.weigh test + system.count (fun _ _ op => op.incurs test) turn

theorem Fine.step {system : System} {answer} (fine : Fine program weights heads system)
    (accepted : check program weights heads) :
    Yields (system.step program turn answer)
      (∀ next ∈ ·, Stepped program weights heads system turn next) := by
  obtain ⟨threads, m⟩ := system
  have stays (idle : ∀ count, System.count ⟨threads, m⟩ count turn = 0) :
      ∀ next ∈ some ⟨threads, m⟩, Stepped program weights heads ⟨threads, m⟩ turn next := by
    rintro _ ⟨⟩; exact ⟨fine, by simp [idle]⟩
  obtain ⟨healthy, roster, tally⟩ := fine
  dsimp only at healthy roster tally
  simp only [System.step]
  split
  case h_2 missing =>
    exact stays fun _ => by simp [System.count, Option.eq_none_iff_forall_ne_some.2 missing]
  rename_i thread got
  have mem := List.mem_of_getElem? got
  split
  case h_2 finished =>
    exact stays fun _ => by
      have finished : thread.running = none :=
        Option.eq_none_iff_forall_ne_some.2 fun _ => finished _ _ _
      simp [System.count, got, Thread.state, finished, State.count]
  rename_i frame code callers running
  have counts (count) :
      System.count ⟨threads, m⟩ count turn = (State.running frame code callers m).count count := by
    simp [System.count, got, Thread.state, running]
  have safe := healthy mem
  simp only [Healthy, Thread.state, running] at safe
  obtain @⟨s, state, _, _, _, checked, awaited, h, accepts⟩ := safe
  have moves {running m'} (own : Healthy program weights heads { thread with running } m')
      (spares : Spares program weights thread.id m m') {other}
      (listed : other ∈ threads.set turn { thread with running }) :
      Healthy program weights heads other m' := by
    obtain rfl | ⟨listed, apart⟩ := roster.others got listed
    · exact own
    · exact (healthy listed).spared spares apart
  split
  · obtain ⟨after, check, accepts⟩ := accepts
    obtain ⟨child, m', ok, h, spawned⟩ := h.spawn checked.toResident accepted check
    rw [checked.thread] at spawned
    simp only [ok, Except.ok_bind]
    rintro _ ⟨⟩
    refine ⟨⟨fun listed =>
      ?_, ?_, Tally.remarked (marks := child.marks) tally spawned.shares fun _ shallow none => ?_⟩,
      fun ordinary => ?_⟩
    · obtain listed | is := List.mem_append.1 listed
      · exact moves (.running checked awaited h accepts) spawned.spares listed
      · exact List.mem_singleton.1 is ▸ spawned.healthy
    · rw [rosterOf, List.map_append, ← rosterOf, rosterOf_set got]
      exact roster.spawn (mem_rosterOf mem) spawned
    · rw [spawned.weigh shallow, none]; rfl
    · simp [counts, State.count, spawned.weigh ordinary.toShallow, ordinary.marks]
  · obtain ⟨after, check, accepts⟩ := accepts
    obtain ⟨parts, ok, joins⟩ := h.join checked.toResident check
    simp only [ok, Except.ok_bind]
    split
    case h_2 => exact stays fun _ => counts _
    rename_i child found
    have listed := List.mem_of_find?_eq_some found
    obtain ⟨⟨finished, spawned⟩, marks⟩ : (child.running = none ∧ child.id ≠ []) ∧
        child.marks.map some = parts.toList.map (·.asView) := by simpa using List.find?_some found
    have apart : child.id.number ≠ thread.id.number := fun same =>
      nomatch running.symm.trans (roster.unique listed mem same ▸ finished : thread.running = none)
    have done := healthy listed
    simp only [Healthy, Thread.state, finished] at done
    obtain _ | ⟨done⟩ := done
    refine (joins child done spawned (checked.thread ▸ apart) marks).bind ?_
    rintro m' ⟨h, joined⟩ _ ⟨⟩
    refine ⟨⟨fun kept =>
      ?_, ?_, Tally.remarked (marks := child.marks) tally joined.shares fun _ shallow none => ?_⟩,
      fun ordinary => ?_⟩
    · obtain ⟨kept, notChild⟩ := List.mem_filter.1 kept
      obtain rfl | ⟨kept, notParent⟩ := roster.others got kept
      · exact .running checked awaited h accepts
      obtain ⟨_, _, resident, own, h, again⟩ := (healthy kept).scope
      refine again _
        (joined.spares resident (own ▸ checked.thread ▸ notParent) (own ▸ fun same => ?_) h)
      exact of_decide_eq_true notChild
        (congrArg (·.id) (roster.unique kept listed same))
    · have := roster.join (mem_rosterOf listed) spawned joined
      rwa [← rosterOf_set got, rosterOf, List.filter_map] at this
    · rw [← joined.weigh shallow, none]; rfl
    · simp [counts, State.count, ← joined.weigh ordinary.toShallow, ordinary.marks]
  refine iteInduction (motive := (Yields · _)) (fun _ => by simp) fun recovers => ?_
  have := h.alive tally
  refine Except.avoids_bind.2 ((safe_step (answer := answer) checked awaited h accepted accepts
    (by rintro rfl rfl; simpa using recovers)).imp fun following ok safe => ?_)
  have goes {running m'} (is : following = Thread.state { thread with running } m') :
      ∀ next ∈ some ⟨threads.set turn { thread with running }, m'⟩,
        Stepped program weights heads ⟨threads, m⟩ turn next := by
    have effect := effect_step (heads := heads) (m' := m') tally h checked.toResident accepts ok
      (by cases running <;> rw [is] <;> rfl)
    rw [checked.thread] at effect
    rintro _ ⟨⟩
    refine ⟨⟨moves (is ▸ safe :) effect.spares,
      rosterOf_set got ▸ roster.step (mem_rosterOf mem) effect, effect.tally⟩, fun ordinary => ?_⟩
    simp only [counts]
    exact effect.ledger ordinary.toShallow fun value is => by
      have := ordinary.plain is; cases value <;> first | rfl | cases this
  split
  · simp
  · simp
  · exact goes rfl
  · exact goes rfl

end Tenure.Ownership

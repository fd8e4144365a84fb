import Tenure.Proof.Ownership.Writes

/-! # Each operation that the check allows keeps the invariant -/

namespace Tenure.Ownership.Scope

/-- An operation bears out what the check concludes. One that fails has changed nothing. -/
def Ends (s : Scope) (m : Memory) (mayFail : Bool) (next : Presence) : Outcome → Prop
  | .done after => s.Inv next after
  | .failed after => after = m ∧ mayFail

variable {s : Scope} {state next : Presence} {m : Memory} {place : Place} {answer : Option Nat}
  {to source list index : Var} {t : TypeId} {kind : Kind} {mayFail : Bool} {value : Value}

theorem yields_at {found : Pointer → Prop} {rest}
    (located : Yields (m.locate s.frame place) (Finds place.mayFail found))
    (fails : place.mayFail → mayFail)
    (goes : ∀ pointer, found pointer → Yields (rest pointer) (s.Ends m mayFail next)) :
    Yields (m.at s.frame place rest) (s.Ends m mayFail next) :=
  located.bind fun
    | none, failed => ⟨rfl, fails failed⟩
    | some pointer, found => goes pointer found

theorem mayDispose_sound {c : Context} {facts path how} (valid : c.weights.check c.program)
    {shares}
    (typed : Typed c.program shares value t) (respects : Respects value facts path)
    (present : facts.isPresent path → value.isHole = false)
    (whole : facts.isWhole path → value.whole)
    (check : c.mayDispose facts t path how) :
    ∃ done, how.check value = .ok done ∧ (done = false → how = .vacate) := by
  cases how <;> simp only [Context.mayDispose, Bool.and_eq_true, decide_eq_true_eq] at check
  · simp [Disposal.check, typed.settled valid respects check]
  · simp [Disposal.check, whole check.1, typed.within valid check.2]
  · have parts (key part) (isPart : value.part key = some part) : part.within .nothing := by
      obtain ⟨u, type, typed⟩ | ⟨-, _, rfl⟩ := typed.inner isPart
      · obtain ⟨_, rfl, settled⟩ := eachPart_sound check.2 type
        exact typed.settled valid (respects.inner isPart) settled
      · simp [Value.within, Value.all, Value.duty]
    obtain ⟨_, all, rfl⟩ | ⟨_, tag, payload, rfl⟩ :
        (∃ duty all, value = .node duty all) ∨
          ∃ duty tag payload, value = .variant duty tag payload := by
      have is := typed.hasShape (present check.1) rfl
      have each := check.2
      cases shape : c.program.shape t <;> simp only [shape, HasShape] at is each <;>
        first | contradiction | grind
    · have : all.all (·.within .nothing) :=
        Array.all_eq_true.2 fun index bound => parts (.part index) _ (by simp)
      simp [Disposal.check, this, -Array.all_eq_true]
    · simp [Disposal.check, parts (.part tag) payload (by simp)]
  · obtain ⟨there, isList⟩ := check
    split at isList <;> try contradiction
    obtain ⟨_, _, rfl⟩ := typed.hasShape (present there) ‹_›
    exact ⟨_, rfl, fun _ => rfl⟩

namespace Inv

/-- The claim about one operation. -/
abbrev Keeps (s : Scope) (state : Presence) (m : Memory) (answer : Option Nat) (op : Op) : Prop :=
  ∀ [Alive s.c.program m] next, s.c.transfer state op = some next →
    Yields (op.execute m s.frame answer) (s.Ends m op.mayFail next)

variable (h : s.Inv state m)
include h

theorem op_discard {how} : Keeps s state m answer (.discard place how) := fun next check => by
  obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
  obtain ⟨allowed, ⟨⟩⟩ := guard_bind_eq_some.1 check
  refine yields_at (h.locate located) (by simp +contextual [Op.mayFail]) fun pointer found => ?_
  have dest := found.destination
  obtain ⟨owned, got, -⟩ := found
  obtain ⟨target, typed⟩ := dest.overwritable h got
  obtain ⟨done, disposed, fails⟩ := mayDispose_sound h.wf.weights typed (h.respects owned got)
    (h.present owned got) (h.whole owned got) allowed
  simp only [target, disposed, Except.ok_bind]
  cases done
  · exact ⟨rfl, by simp [Op.mayFail, fails]⟩
  · exact dest.write h typed_hole Value.hasHoles_hole nofun

theorem locateAll [Alive s.c.program m] {places : List Place}
    (check : ∀ place ∈ places, (s.c.read state place).isSome) :
    Yields (m.locateAll s.frame places)
      (∀ pointers ∈ ·, ∀ pointer ∈ pointers, m.inspect pointer = .ok ()) := by
  induction places with
  | nil => simp [Memory.locateAll]
  | cons place places ih =>
    obtain ⟨first, rest⟩ := List.forall_mem_cons.1 check
    obtain ⟨_, read⟩ := Option.isSome_iff_exists.1 first
    refine (h.read read).bind ?_
    rintro (_ | pointer) reaches
    · simp
    · refine (ih rest).bind ?_
      rintro (_ | _) others <;> simp
      exact ⟨reaches.valid.inspect, others _ rfl⟩

theorem readAll {pointers : List Pointer}
    (there : ∀ pointer ∈ pointers, m.inspect pointer = .ok ()) :
    Yields (m.readAll pointers) fun after => s.Inv state after ∧
      ∃ views, after = { m with views } := by
  induction pointers generalizing m with
  | nil => exact ⟨h, _, rfl⟩
  | cons pointer pointers ih =>
    obtain ⟨first, rest⟩ := List.forall_mem_cons.1 there
    simp only [Memory.readAll, first, Except.ok_bind, Except.avoids_bind, avoids_require,
      excused_endedView, false_implies, true_and]
    exact fun _ => ih h.access rest

theorem op_compute {to primitive operands} :
    Keeps s state m answer (.compute to primitive operands) := by
  intro _ next check
  obtain ⟨reads, check⟩ := guard_bind_eq_some.1 check
  refine (h.locateAll (List.all_eq_true.1 reads)).bind ?_
  rintro (_ | pointers) there
  · exact ⟨rfl, rfl⟩
  obtain _ | bits := answer
  · exact ⟨rfl, rfl⟩
  obtain _ | to := to
  · cases check
    exact Except.avoids_map.2 ((h.readAll (there _ rfl)).mono fun _ => And.left)
  obtain ⟨part, t, _, _, scalar, rfl, located⟩ := h.write check
  have scalar := of_decide_eq_true scalar
  refine yields_at located (fun _ => rfl) fun pointer ⟨dest, old, got, _⟩ => ?_
  refine ((h.weaken (Presence.implies_prepare (place := to))).readAll (there _ rfl)).bind ?_
  rintro _ ⟨h, views, rfl⟩
  have dest := dest.withViews views
  obtain ⟨target, typed⟩ := dest.overwritable h got
  have whole : (Value.scalar bits).whole := by simp [Value.whole, Value.all, Value.isHole]
  have written := dest.write h (typed_scalar scalar) (Value.hasHoles_whole whole) fun _ => whole
  have fits := typed.fits
  cases old <;> simp [Head.fits, Value.head, scalar] at fits <;>
    simp [Memory.putNumber, target, Ends, written]

theorem op_literal : Keeps s state m answer (.literal to value) := fun next check => by
  obtain ⟨t, vacant, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨each, ⟨⟩⟩ := guard_bind_eq_some.1 check
  have each {path head} (there : value.look path = some head) :=
    Bool.and_eq_true_iff.1 (List.all_eq_true.1 each _ (Value.mem_heads.2 there))
  have plain : value.all (·.asView.isNone) := Value.all_iff.2 fun path part got => by
    have := (each (path := path) (head := part.head) (by simp [Value.look, got])).1
    cases part <;> first | rfl | cases this
  simp only [Op.execute, h.isVacant vacant, plain, require_true, Except.ok_bind]
  refine h.setVacant vacant (fun _ _ there => ?_) Value.hasHoles_heads
  obtain ⟨_, type, fits⟩ := (Option.any_eq_true ..).1 (each there).2
  exact type ▸ ⟨fits, by rintro _ _ rfl; cases (each there).1⟩

theorem op_copy : Keeps s state m answer (.copy to place) := fun next check => by
  obtain ⟨⟨target, _⟩, read, check⟩ := Option.bind_eq_some_iff.1 check
  cases target <;> try contradiction
  obtain ⟨light, check⟩ := guard_bind_eq_some.1 check
  refine yields_at (h.read read) id fun pointer reaches => ?_
  obtain ⟨value, got, typed, whole⟩ := h.contents reaches
  simpa [h.isVacant (guard_bind_eq_some.1 check).1, reaches.fits.1, Memory.find_eq_ok.2 got, whole,
    typed.copyable h.wf.weights light, Ends] using h.access.produce check typed whole

theorem borrowed [Alive s.c.program m] (check : s.c.borrow state to place kind = some next) :
    ∃ lent, s.Inv lent m ∧ s.c.produceView lent to kind = some next ∧
      (kind.exclusive → s.c.program.targetOf kind ≠ .shell) ∧
      Yields (m.locate s.frame place) (Finds place.mayFail
        (s.Reaches lent m place.var · (s.c.program.targetOf kind) kind.exclusive)) := by
  obtain ⟨grants, check⟩ := guard_bind_eq_some.1 check
  have lent : s.Inv (if kind.exclusive then state.lend place else state) m := by
    split
    · exact h.weaken Presence.implies_lend
    · exact h
  exact ⟨_, lent, check, lent.grants grants⟩

omit h in
theorem _root_.Tenure.Ownership.Scope.Reaches.allows {var pointer target exclusive}
    (reaches : s.Reaches state m var pointer target exclusive) :
    (pointer.writable || !exclusive) = true := by
  cases exclusive <;> simp [reaches.opens]

theorem op_borrow : Keeps s state m answer (.borrow to place kind) := fun next check => by
  obtain ⟨lent, h, check, data, located⟩ := h.borrowed check
  refine yields_at located id fun pointer reaches => ?_
  simp only [h.isVacant (vacant_of_produceView check), reaches.valid.inspect, reaches.allows,
    require_true, Except.ok_bind]
  exact h.access.grant check (reaches.viewable data _)

theorem op_split {left right middle} :
    Keeps s state m answer (.split left right place middle kind) := by
  intro _ next check
  obtain ⟨allowed, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨isNumber, isSlice⟩ := Bool.and_eq_true_iff.1 allowed
  obtain ⟨between, first, second⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨bits, number⟩ := h.number isNumber
  obtain ⟨lent, h, first, data, located⟩ := h.borrowed first
  split at isSlice <;> try contradiction
  rename_i slice
  refine yields_at located (fun _ => rfl) fun pointer reaches => ?_
  have sliced := slice ▸ reaches
  obtain ⟨low, high, window, -⟩ := sliced.fits
  have side {first last} (above : low ≤ first) (below : last ≤ high) :
      s.Viewable lent (m.access pointer kind.exclusive) ⟨pointer.address, .range first last⟩ kind :=
    Reaches.viewable (slice.symm ▸ sliced.subrange window above below) data _
  simp only [window, number, Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  have half := h.access.grant first (side (last := low + bits) (Nat.le_refl _) (by omega))
  simp only [h.isVacant (vacant_of_produceView first), reaches.valid.inspect, reaches.allows,
    half.isVacant (vacant_of_produceView second), require_true, Except.ok_bind]
  exact half.grant second ((side (by omega) (Nat.le_refl _)).grant h.access first)

theorem op_move {argument} : Keeps s state m answer (.move to place argument) :=
  fun next check => by
  obtain ⟨_ | _, located, check⟩ := Option.bind_eq_some_iff.1 check <;> try contradiction
  obtain ⟨⟨apart, whole⟩, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨_, produce, ⟨⟩⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨vacant, ⟨⟩⟩ := guard_bind_eq_some.1 produce
  exact yields_at (h.locate located) id fun pointer found =>
    Except.avoids_map.2 (h.move found whole vacant apart)

theorem op_convert {length} : Keeps s state m answer (.convert to source length) :=
  fun next check => by
  obtain ⟨t, -, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨u, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨⟨apart, converts⟩, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨_, produce, ⟨⟩⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨vacant, ⟨⟩⟩ := guard_bind_eq_some.1 produce
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  obtain ⟨duty, parts, rfl, retyped⟩ := typed.convert (Value.isHole_of_whole whole) converts
  have present := (Memory.present_eq_ok (fault := .absent)).2 ⟨got, rfl⟩
  simp only [Op.execute, Memory.elements, present, Except.ok_bind, Except.pure_eq_ok]
  split
  next fits =>
    obtain ⟨toLocal, hole⟩ := h.vacant vacant
    simpa [Memory.move, h.isVacant vacant, Frame.owner, present, Memory.exchange, Memory.target,
      Memory.find_eq_ok.2 got, Memory.find_eq_ok.2 hole, Memory.holds, Ends] using
      (h.fillLocal toLocal (retyped fits) whole).putLocal isLocal typed_hole Value.hasHoles_hole
  · exact ⟨rfl, by cases length <;> simp_all [Op.mayFail]⟩

theorem op_store : Keeps s state m answer (.store place source) := fun next check => by
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨apart, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨_, writes, ⟨⟩⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨part, _, _, _, allowed, rfl, located⟩ := h.write writes
  obtain ⟨rfl, rfl⟩ : _ ∧ _ := by simpa using allowed
  obtain ⟨isLocal, new, gotNew, -, whole⟩ := h.filled filled
  have h := h.weaken (Presence.implies_prepare (place := place))
  refine yields_at located id fun pointer ⟨dest, old, got, _, settled⟩ => ?_
  simp only [Memory.present_eq_ok.2 ⟨gotNew, Value.isHole_of_whole whole⟩,
    (dest.overwritable h got).1, settled rfl, require_true, Except.ok_bind]
  refine (dest.exchange h isLocal apart got Value.hasHoles_heads gotNew (Value.hasHoles_whole whole)
    fun _ => whole).bind fun _ h => (h.emptyLocal isLocal).weaken (.of_eq fun _ => ?_)
  simp +contextual [Presence.empty, Presence.put]

theorem op_exchange : Keeps s state m answer (.exchange place source) := fun next check => by
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨apart, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨_, writes, ⟨⟩⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨part, _, _, _, allowed, rfl, located⟩ := h.write writes
  obtain ⟨rfl, rfl⟩ : _ ∧ _ := by simpa using allowed
  obtain ⟨isLocal, new, gotNew, -, whole⟩ := h.filled filled
  have h := h.weaken (Presence.implies_prepare (place := place))
  refine yields_at located id fun pointer ⟨dest, old, got, oldWhole, _⟩ => ?_
  simp only [Memory.present_eq_ok.2 ⟨gotNew, Value.isHole_of_whole whole⟩, Presence.fill_eq,
    Memory.present_eq_ok.2 ⟨got, Value.isHole_of_whole (oldWhole rfl)⟩, Except.ok_bind]
  exact Except.avoids_map.2 (dest.exchange h isLocal apart got (Value.hasHoles_whole (oldWhole rfl))
    gotNew (Value.hasHoles_whole whole) fun _ => whole)

theorem op_swap {second} : Keeps s state m answer (.swap place second) := fun next check => by
  obtain ⟨⟨_, _⟩, read, check⟩ := Option.bind_eq_some_iff.1 check
  split at check <;> try contradiction
  rename_i same; cases same
  obtain ⟨grants, ⟨⟩⟩ := guard_bind_eq_some.1 check
  have h := (h.weaken (Presence.implies_lend (place := place))).weaken
    (Presence.implies_lend (place := second))
  refine yields_at (h.read read) (fun _ => rfl) fun left toLeft => ?_
  refine yields_at (h.grants grants).2 (fun _ => rfl) fun right toRight => ?_
  obtain ⟨one, gotOne, -, oneWhole⟩ := h.contents toLeft
  obtain ⟨other, gotOther, -, otherWhole⟩ := h.contents toRight
  obtain ⟨targetOne, oneTyped⟩ := (Destination.whole toLeft).overwritable h gotOne
  obtain ⟨targetOther, otherTyped⟩ := (Destination.whole toRight).overwritable h gotOther
  split
  · exact ⟨rfl, rfl⟩
  rename_i apart
  simp only [targetOne, targetOther, Value.isHole_of_whole oneWhole,
    Value.isHole_of_whole otherWhole, Except.ok_bind, Except.avoids_bind, avoids_require,
    excused_endedView, false_implies, true_and]
  have half := (Destination.whole toLeft).write h otherTyped (Value.hasHoles_whole otherWhole)
    fun _ => otherWhole
  refine ⟨fun _ => rfl, fun _ _ => ?_⟩
  exact (Destination.whole (toRight.write_apart h.wf toLeft (by simpa using apart))).write half
    (by simpa using oneTyped)
    (Value.hasHoles_whole oneWhole) fun _ => oneWhole

/-- A list may be given any whole elements of its type. -/
theorem elements (check : s.c.elementOf state list = some t) :
    ∃ parts, m.elements s.frame list = .ok parts ∧
      (∀ part ∈ parts, Typed s.c.program m.shares part t ∧ part.whole) ∧
      ∀ change : Array Value → Array Value,
        (∀ part ∈ change parts, part ∈ parts ∨ Typed s.c.program m.shares part t ∧ part.whole) →
        s.Inv (state.fill list) (m.reallocate s.frame list change) := by
  obtain ⟨u, filled, check⟩ := Option.bind_eq_some_iff.1 check
  split at check <;> cases check
  rename_i shape
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  obtain ⟨duty, parts, rfl⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
  obtain ⟨same, typed⟩ := (typed_list (.inl shape)).1 typed
  have good (part) (mem) := And.intro (typed part mem) (Value.whole_node.1 whole part mem)
  refine ⟨parts, by simp [Memory.elements, Memory.present_eq_ok.2 ⟨got, rfl⟩], good,
    fun change new => ?_⟩
  have good (part) (mem) := (new part mem).elim (good part) id
  rw [Memory.reallocate, Memory.modify_eq_set (m := m.overwrite _) got]
  exact h.fillLocal isLocal ((typed_list (.inl shape)).2 ⟨same, fun _ mem => (good _ mem).1⟩)
    (Value.whole_node.2 fun _ mem => (good _ mem).2)

theorem op_insert : Keeps s state m answer (.insert list index source) := fun next check => by
  obtain ⟨t, element, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨⟨apart, isNumber, filled⟩, ⟨⟩⟩ := guard_bind_eq_some.1 check
  obtain ⟨_, number⟩ := h.number isNumber
  obtain ⟨_, elements, -⟩ := h.elements element
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  simp only [Op.execute, number, elements, Except.ok_bind,
    Memory.present_eq_ok.2 ⟨got, Value.isHole_of_whole whole⟩]
  split
  · exact ⟨rfl, rfl⟩
  obtain ⟨_, -, -, change⟩ := (h.emptyLocal isLocal).elements (list := list) (t := t)
    (by simpa [Context.elementOf, Context.filled, Presence.empty, apart.symm] using element)
  refine change _ fun part mem => ?_
  unfold Array.insertIdxIfInBounds at mem
  split at mem
  · obtain rfl | mem := Array.mem_insertIdx.1 mem <;> simp [*]
  · exact .inl mem

theorem op_remove : Keeps s state m answer (.remove to list index) := fun next check => by
  obtain ⟨isNumber, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨apart, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨t, element, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨_, number⟩ := h.number isNumber
  obtain ⟨parts, elements, good, change⟩ := h.elements element
  have vacant : s.c.vacant state to = some t := by
    simpa [Context.vacant, Presence.fill, apart] using (guard_bind_eq_some.1 check).1
  simp only [Op.execute, number, elements, h.isVacant vacant, Except.ok_bind]
  split
  next value got =>
    obtain ⟨typed, whole⟩ := good value (Array.mem_of_getElem? got)
    refine (change _ fun part mem => .inl ?_).produce check typed whole
    unfold Array.eraseIdxIfInBounds at mem
    split at mem
    · exact Array.mem_of_mem_eraseIdx mem
    · exact mem
  · exact ⟨rfl, rfl⟩

theorem op_define : Keeps s state m answer (.define index source) := fun next check => by
  obtain ⟨t, type, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨filled, ⟨⟩⟩ := guard_bind_eq_some.1 check
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  simp only [Op.execute, Memory.present_eq_ok.2 ⟨got, Value.isHole_of_whole whole⟩, Except.ok_bind]
  split
  next unset =>
    have h := h.emptyLocal isLocal
    refine ⟨h.wf, h.sound.define (by simpa) (by simpa [Program.rootType, type]) whole
      fun path => ?_, h.laid⟩
    exact (h.wf.outline_off (by simp [Root.On])).2.2
      ((h.wf.globals ..).2.2 (Array.getElem?_eq_some_iff.1 type).1)
  · exact ⟨rfl, rfl⟩

theorem op_empty : Keeps s state m answer (.empty to kind) := fun next check => by
  obtain ⟨isSlice, check⟩ := guard_bind_eq_some.1 check
  split at isSlice <;> try contradiction
  rename_i slice
  have nothing {a address} : ¬Region.covers ⟨address, .range 0 0⟩ a := by
    simp [Region.covers_iff, Window.admits_range]
  simp only [Op.execute, h.isVacant (vacant_of_produceView check), Except.ok_bind]
  exact h.grant check ⟨⟨slice ▸ ⟨0, 0, rfl, nofun⟩, (absurd · nothing)⟩,
    fun _ => ⟨by simp [slice], fun _ => (absurd · nothing)⟩⟩

theorem op_global : Keeps s state m answer (.global to index t) := fun next check => by
  obtain ⟨u, type, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨target, check⟩ := guard_bind_eq_some.1 check
  cases defined : m.root (.global index) with
  | none => simp [Op.execute, defined, Ends, Op.mayFail]
  | some value =>
    simp only [Op.execute, defined, h.isVacant (vacant_of_produceView check)]
    refine h.grant check ⟨⟨target ▸ ⟨rfl, solid_iff.2 ⟨?_, ?_, fun path hole => ?_⟩⟩,
      fun covers => ?_⟩, nofun⟩
    · simpa [Program.rootType, type] using Leads.global (program := s.c.program) (index := index)
    · simp [Memory.look, Memory.get, defined]
    · exact (h.wf.globals index path).1
        ((h.wf.outline_off (by simp [Root.On])).1.1 (h.sound.hole hole))
    · simp [Housed, ← (Region.contains_of_covers covers).1, defined]

end Inv

end Tenure.Ownership.Scope

import Tenure.Check.Ownership
import Tenure.Machine.Step
import Tenure.Proof.Ownership.Facts

/-! # The invariant of one call, and the machine's accesses under it -/

namespace Tenure

/-- The result satisfies `post`, unless a view that has ended was followed. -/
def Yields {α : Type} (result : Except Fault α) (post : α → Prop) : Prop :=
  match result with
  | .ok value => post value
  | .error fault => fault = .endedView

theorem Yields.bind {α β : Type} {first : Except Fault α} {rest : α → Except Fault β} {mid post}
    (h : Yields first mid) (next : ∀ value, mid value → Yields (rest value) post) :
    Yields (first >>= rest) post := by
  cases first with
  | ok value => exact next value h
  | error => exact h

theorem Yields.mono {α : Type} {result : Except Fault α} {mid post} (h : Yields result mid)
    (weaken : ∀ value, mid value → post value) : Yields result post := by
  cases result with
  | ok value => exact weaken value h
  | error => exact h

@[simp] theorem ok_bind {α β : Type} (value : α) (rest : α → Except Fault β) :
    (.ok value >>= rest) = rest value := rfl

@[simp] theorem require_true {fault} : require true fault = .ok () := rfl

/-- A call in progress. -/
structure Frame extends Context where
  depth : Nat
  /-- The world before it began. -/
  entry : World

namespace Frame

def scope (f : Frame) : Scope := ⟨f.depth, f.function⟩

structure Inv (f : Frame) (state : Presence) (w : World) : Prop where
  burdens : f.program.burdensHold
  sound : w.Sound f.program
  facts : ∀ var, (f.facts state var).Holds w (f.scope.root var)
  keeps : ∀ root, f.scope.owns f.program root = false → f.entry.Keeps w root

variable {f : Frame} {state other : Presence} {w w' : World} {place : Place} {t : TypeId}
  {value : Value} {new : Facts}

theorem facts_set {c : Context} {var x facts} :
    c.facts (state.set var facts) x = if x = var then facts else c.facts state x := by
  unfold Context.facts Presence.set
  split
  · simp_all
  · induction state with
    | nil => grind
    | cons => grind

theorem Inv.keep (h : f.Inv state w) (sound : w'.Sound f.program) (keeps : ∀ root, w.Keeps w' root) :
    f.Inv state w' :=
  ⟨h.burdens, sound, fun var => (h.facts var).keep (keeps _),
    fun root outside => (h.keeps root outside).trans (keeps root)⟩

theorem Inv.learn {var} (h : f.Inv state w) (holds : new.Holds w (f.scope.root var)) :
    f.Inv (state.set var new) w := by
  refine { h with facts := fun x => ?_ }
  rw [facts_set]
  split
  · subst x; exact holds
  · exact h.facts x

theorem Inv.update {var} (h : f.Inv state w) (bound : var < f.localCount)
    (sound : w'.Sound f.program) (keeps : ∀ root, root ≠ f.scope.root var → w.Keeps w' root)
    (holds : new.Holds w' (f.scope.root var)) : f.Inv (state.set var new) w' := by
  refine ⟨h.burdens, sound, fun x => ?_, fun root outside => (h.keeps root outside).trans (keeps _ ?_)⟩
  · rw [facts_set]
    split
    · subst x; exact holds
    · exact (h.facts x).keep (keeps _ (by simpa [Scope.root]))
  · rintro rfl
    simp [Scope.owns, Scope.root, scope] at outside
    exact absurd bound (Nat.not_lt.2 outside)

theorem mem_of_lookup {var} (h : state.lookup var = some new) : (var, new) ∈ state := by
  induction state <;> grind

theorem Inv.implies (h : f.Inv state w) (implies : f.implies state other) : f.Inv other w := by
  simp only [Context.implies, Bool.and_eq_true, List.all_eq_true] at implies
  refine { h with facts := fun var => ?_ }
  have holds := h.facts var
  cases listed : other.lookup var with
  | some facts =>
    simpa [Context.facts, listed] using holds.implies h.sound (implies.1 _ (mem_of_lookup listed))
  | none =>
    cases before : state.lookup var with
    | none => simpa [Context.facts, listed, before] using holds
    | some facts =>
      have := implies.2 _ (mem_of_lookup before)
      simp only [Context.facts, listed, before, Option.getD] at holds this ⊢
      exact holds.implies h.sound this

/-- `place` exists, has type `t` and holds `value`. -/
structure At (f : Frame) (w : World) (place : Place) (t : TypeId) (value : Value) : Prop where
  bound : place.var < f.localCount
  found : w.memory.get (f.scope.address place) = some value
  type : f.program.typeAt (f.scope.address place) = some t
  typed : Typed f.program w.loans value t

theorem At.find (h : f.At w place t value) : w.memory.find (f.scope.address place) = .ok value := by
  simp [Memory.find, h.found]

theorem read_eq {m : Memory} {a fault} (found : m.get a = some value) (whole : value.whole) :
    m.read a fault = .ok value := by
  simp [Memory.read, Memory.find, found, whole]; rfl

theorem Inv.find (h : f.Inv state w) (check : f.find state place = some t) :
    ∃ value, f.At w place t value := by
  simp only [Context.find, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  obtain ⟨_, bound, reach⟩ := check
  obtain ⟨⟨value, found⟩, type⟩ :=
    (h.facts place.var).reach Value.get_nil (h.sound.typed (f.scope.root place.var)) reach
  obtain ⟨u, type', typed⟩ := (h.sound.typed _).get found
  cases type.symm.trans type'
  exact ⟨value, bound, found, type, typed⟩

theorem Inv.inspect (h : f.Inv state w) (check : f.inspect state place = some t) :
    ∃ value, f.At w place t value ∧ value.isHole = false := by
  simp only [Context.inspect, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  obtain ⟨_, noHole, check⟩ := check
  obtain ⟨value, located⟩ := h.find check
  have := (h.facts place.var).noHole (path := place.path) noHole (by simp)
  erw [Value.status_of_get located.found] at this
  exact ⟨value, located, by simpa using this⟩

theorem Inv.read (h : f.Inv state w) (check : f.read state place = some t) :
    ∃ value, f.At w place t value ∧ value.whole := by
  simp only [Context.read, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  obtain ⟨_, noHole, check⟩ := check
  obtain ⟨value, located⟩ := h.find check
  refine ⟨value, located, Value.whole_iff.2 fun path => ?_⟩
  rw [← Value.status_append located.found]
  exact (h.facts place.var).noHole noHole (by simp [Scope.address])

/-- The world after the owner writes a place. -/
abbrev put (f : Frame) (w : World) (place : Place) (value : Value) : World :=
  w.write (f.scope.address place) value (touching (f.scope.address place))

theorem Inv.put {old} (h : f.Inv state w) (located : f.At w place t old)
    (typed : Typed f.program w.loans value t) (described : new.Describes value) :
    f.Inv (f.toContext.put state place new) (f.put w place value) :=
  h.update located.bound (h.sound.put located.found located.type typed)
    (fun _ => World.keeps_put located.found) ((h.facts place.var).put located.found described)

/-- A whole value on its way from one place to another. -/
structure Carries (w : World) (program : Program) (value : Value) (t : TypeId) : Prop where
  typed : Typed program w.loans value t
  whole : value.whole

theorem Inv.take (h : f.Inv state w) (check : f.read state place = some t) (fault) :
    ∃ value w', w.memory.take (f.scope.address place) fault = .ok (value, w'.memory) ∧
      f.Inv (f.toContext.put state place .gone) w' ∧ Carries w' f.program value t := by
  obtain ⟨value, located, whole⟩ := h.read check
  refine ⟨value.endViews (touching (f.scope.address place)), f.put w place .hole, ?_,
    h.put located trivial Facts.describes_gone, located.typed.endViews _, by simpa⟩
  simp [Memory.take, read_eq located.found whole]; rfl

theorem Inv.store (h : f.Inv state w) (check : f.store state place t new = some other)
    (typed : Typed f.program w.loans value t) (described : new.Describes value) :
    ∃ w', w.memory.store (f.scope.address place) value = .ok w'.memory ∧ f.Inv other w' := by
  simp only [Context.store, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  obtain ⟨_, ⟨check, settled⟩, ⟨⟩⟩ := check
  obtain ⟨old, located⟩ := h.find check
  refine ⟨_, ?_, h.put located typed described⟩
  have := (h.facts place.var).settled h.burdens located.found located.typed settled
  simp [Memory.store, located.find, this]; rfl

theorem Inv.storeView {p : Pointer} {fits} (h : f.Inv state w)
    (check : f.storeView state place p.exclusive fits = some other) (loan : w.loans p)
    (fit : ∀ target, fits target →
      ∃ u, f.program.typeAt p.address = some u ∧ f.program.accepts target u) :
    ∃ w', w.memory.store (f.scope.address place) (.view p) = .ok w'.memory ∧ f.Inv other w' := by
  simp only [Context.storeView, bind, Option.bind_eq_some_iff, guard_eq_some, Shape.asView_eq] at check
  obtain ⟨t, _, view, shape, _, ⟨same, fits⟩, check⟩ := check
  refine h.store check ⟨_, _, shape, ?_⟩ (Facts.describes_whole rfl)
  rintro _ ⟨⟩
  exact ⟨loan, same.symm, fit _ fits⟩

/-- `p` is a live pointer to `value`, of type `t`. -/
structure Points (w : World) (program : Program) (p : Pointer) (value : Value) (t : TypeId) : Prop
    extends Carries w program value t where
  loan : w.loans p
  found : w.memory.get p.address = some value
  type : program.typeAt p.address = some t

theorem Inv.follow {target exclusive} (h : f.Inv state w)
    (check : f.follow state place = some (target, exclusive)) :
    Yields (w.memory.follow (f.scope.address place)) fun (p, value) =>
      ∃ t, Points w f.program p value t ∧ p.exclusive = exclusive ∧ f.program.accepts target t := by
  simp only [Context.follow, bind, Option.bind_eq_some_iff, Shape.asView_eq] at check
  obtain ⟨t, check, shape⟩ := check
  obtain ⟨view, located, whole⟩ := h.read check
  simp only [Memory.follow, read_eq located.found whole, ok_bind]
  match view, located.typed with
  | .node .., typed => simp [Typed, shape, Shape.admits] at typed
  | .view none, _ => rfl
  | .view (some p), ⟨_, _, shape', valid⟩ =>
    cases shape.symm.trans shape'
    obtain ⟨loan, same, u, type, accepts⟩ := valid p rfl
    obtain ⟨value, found, whole⟩ := Value.solid_iff.1 (h.sound.solid p loan)
    obtain ⟨_, type', typed⟩ := h.sound.get (a := p.address) found
    cases type.symm.trans type'
    simp only [read_eq (a := p.address) found whole, ok_bind]
    exact ⟨u, ⟨⟨typed, whole⟩, loan, found, type⟩, same, accepts⟩

theorem Inv.followOne {writes} (h : f.Inv state w) (check : f.followOne state place writes = some t) :
    Yields (w.memory.follow (f.scope.address place)) fun (p, value) =>
      Points w f.program p value t ∧ (writes → p.exclusive) := by
  simp only [Context.followOne, bind, Option.bind_eq_some_iff] at check
  obtain ⟨⟨_ | _, exclusive⟩, check, rest⟩ := check <;>
    simp only [Option.bind_eq_some_iff, guard_eq_some, reduceCtorEq] at rest
  obtain ⟨_, allowed, ⟨⟩⟩ := rest
  have := h.follow check
  unfold Yields at *
  split <;> simp_all [Program.accepts]

/-- A view of a part of what a live view points to is live. -/
theorem Inv.derive {p path exclusive} (h : f.Inv state w) (points : Points w f.program p value t)
    (there : (value.get path).isSome) (allowed : exclusive = true → p.exclusive) :
    f.Inv state (w.lend ⟨p.address.extend path, exclusive⟩) := by
  obtain ⟨part, found⟩ := Option.isSome_iff_exists.1 there
  refine h.keep (h.sound.lend (Value.solid_iff.2 ⟨part, ?_, Value.whole_get points.whole found⟩))
    fun _ => World.keeps_lend fun e => ⟨p, points.loan, allowed e, by simp [Address.covers, Address.extend]⟩
  have : (w.memory p.address.root).get p.address.path = _ := points.found
  simp [Address.extend, Value.get_append, this, found]

theorem Inv.replace {p : Pointer} (h : f.Inv state w) (loan : w.loans p) (exclusive : p.exclusive)
    (type : f.program.typeAt p.address = some t) (carried : Carries w f.program value t) :
    f.Inv state (w.write p.address value (inside p.address)) :=
  have after := h.sound.replace loan exclusive type carried.typed carried.whole
  h.keep after.1 after.2

end Frame

end Tenure

import Tenure.Check.Ownership.Operations
import Tenure.Proof.Ownership.Places

/-! # Writing to a place, and making a view of one -/

namespace Tenure.Ownership

/-- After a write to a part of the variable, or else to a whole place. -/
def Presence.after (state : Presence) (var : Var) (part : Option Path) (holes : List Path) :
    Presence :=
  part.elim state (state.put var · holes)

theorem Presence.after_put {state : Presence} {var other part holes path more}
    (apart : other ≠ var) :
    ((state.put other path more).after var part holes).Implies
      ((state.after var part holes).put other path more) := .of_eq fun _ => by
  cases part <;> simp only [after, Option.elim, put, facts_set]
  grind

theorem guard_bind_eq_some {α} {p : Prop} [Decidable p] {next : Unit → Option α} {a : α} :
    (guard p >>= next) = some a ↔ p ∧ next () = some a := by
  by_cases holds : p <;> simp [guard, holds, failure]

namespace Scope

variable (s : Scope) (state : Presence) (m : Memory) (var : Var)

/-- A place that may be written, and which part of the variable it is if it is owned. -/
inductive Destination (t : TypeId) : Pointer → Option Path → Prop
  | owned {root path value} : s.c.ownedType var = some root →
    m.get (s.address var path) = some value → Leads s.c.program true (s.address var path) t →
    Destination t { address := s.address var path } path
  | whole {pointer} : s.Reaches state m var pointer (.one t) true → Destination t pointer none

variable {s state m var} {next : Presence} {pointer : Pointer} {part : Option Path} {t : TypeId}
  {old new value : Value} {holes more : List Path} {other to : Var} {place : Place} {path : Path}
  {region : Region} {target : Target} {kind : Kind}

theorem Found.destination (found : s.Found state m var pointer (.owned path t)) :
    s.Destination state m var t pointer path := by
  obtain ⟨owned, got, type⟩ := found
  exact .owned owned got type

theorem Destination.overwritable (dest : s.Destination state m var t pointer part)
    (h : s.Inv state m)
    (got : m.get pointer.address = some old) :
    m.target pointer = .ok old ∧ Typed s.c.program m.shares old t := by
  obtain ⟨-, -, type⟩ | ⟨reaches⟩ := dest
  · exact ⟨by simpa [Memory.target], h.sound.typed_get got type⟩
  · exact ⟨by simpa [Memory.target, reaches.fits.1, (reaches.opens rfl).1],
      h.sound.typed_get got reaches.fits.2.1⟩

theorem Destination.write (dest : s.Destination state m var t pointer part) (h : s.Inv state m)
    (typed : Typed s.c.program m.shares new t) (has : new.HasHoles holes)
    (whole : part = none → new.whole) :
    s.Inv (state.after var part holes) (m.write pointer new) := by
  obtain ⟨owned, got, type⟩ | ⟨reaches⟩ := dest
  · exact h.put owned got type typed has
  · refine ⟨h.wf, h.sound.replace reaches.fits.2 (fun a covers => ?_) typed (whole rfl),
      by simpa [Memory.Laid] using h.laid⟩
    exact (reaches.opens rfl).2 a (covers_window (.inl reaches.fits.1) a covers)

theorem Destination.withViews (dest : s.Destination state m var t pointer part) (views) :
    s.Destination state { m with views } var t pointer part := by
  obtain ⟨owned, got, type⟩ | ⟨⟨born, rooted, guards⟩, fits, opens⟩ := dest
  · exact .owned owned got type
  · exact .whole ⟨⟨born, rooted, guards⟩, fits, opens⟩

theorem Destination.covers (dest : s.Destination state m var t pointer part) :
    pointer.covers pointer.address := by
  refine (covers_solo (.inl ?_)).2 Address.contains_self
  obtain _ | ⟨reaches⟩ := dest
  · rfl
  · exact reaches.fits.1

theorem Destination.onStack (dest : s.Destination state m var t pointer part) (wf : s.Wf) :
    ∃ thread, pointer.address.root.On thread := by
  have covers := dest.covers
  obtain ⟨owned⟩ | ⟨reaches⟩ := dest
  · exact ⟨_, wf.on (owns owned)⟩
  · exact ((reaches.opens rfl).2 _ covers).1

theorem Destination.leads (dest : s.Destination state m var t pointer part) :
    Leads s.c.program true pointer.address t := by
  obtain ⟨-, -, leads⟩ | ⟨reaches⟩ := dest
  · exact leads
  · exact reaches.fits.2.1

/-- A write to another variable misses the place, or else ends the view that led there. -/
theorem Destination.elsewhere {u a} (dest : s.Destination state m var t pointer part)
    (h : s.Inv state m) (owned : s.c.ownedType other = some u) (apart : other ≠ var)
    (holds : (m.write { address := s.address other [] } value).holds pointer)
    (covers : pointer.covers a) : a.root ≠ s.home other := fun same => by
  have guards : s.Guards (some var) pointer a := by
    obtain ⟨mine⟩ | ⟨reaches⟩ := dest
    · exact (h.traced mine).guards covers
    · exact reaches.guards covers
  cases via : pointer.via with
  | none => cases guards.direct via (same ▸ owns owned); exact apart rfl
  | some view =>
    have listed := holds_iff.1 holds view via
    rw [Memory.write_views, Memory.mem_overwrite_views] at listed
    exact h.view_ended listed.1 (.inl rfl) (guards.via via).1 ⟨same.symm, List.nil_prefix⟩

theorem Destination.survives {u} (dest : s.Destination state m var t pointer part)
    (h : s.Inv state m) (owned : s.c.ownedType other = some u) (apart : other ≠ var)
    (holds : (m.write { address := s.address other [] } value).holds pointer) :
    s.Destination (state.put other [] holes) (m.write { address := s.address other [] } value) var t
      pointer part := by
  have elsewhere {a} := dest.elsewhere (a := a) h owned apart holds
  have covers := dest.covers
  obtain ⟨mine, got, type⟩ | ⟨reaches⟩ := dest
  · refine .owned mine (Eq.trans ?_ got) type
    rw [Memory.get_write]
    exact Memory.get_set_other (elsewhere covers).symm
  obtain ⟨_, there⟩ := h.root owned
  obtain ⟨_, _, stack⟩ := h.wf.on (owns owned)
  have valid := (reaches.valid.set (new := value) (a := s.address other []) stack there
    fun _ _ inside covers => (elsewhere covers inside.1.symm).elim).congr
      (Memory.root_write (pointer := { address := s.address other [] }))
  refine .whole ⟨⟨by simpa using reaches.born, valid.rooted, reaches.guards⟩, valid.fits,
    fun _ => ?_⟩
  exact (reaches.opens rfl).imp_right fun opens a covers =>
    (opens a covers).imp_right (outline_other (elsewhere covers)).2.2

theorem Destination.exchange (dest : s.Destination state m var t pointer part) (h : s.Inv state m)
    (isLocal : s.c.localType other = some t) (apart : other ≠ var)
    (gotOld : m.get pointer.address = some old) (oldHas : old.HasHoles more)
    (gotNew : m.get (s.frame.local other) = some new) (newHas : new.HasHoles holes)
    (whole : part = none → new.whole) :
    Yields (m.exchange s.frame pointer other)
      (s.Inv ((state.after var part holes).put other [] more)) := by
  obtain ⟨target, typed⟩ := dest.overwritable h gotOld
  have owned := owned_of_local isLocal
  have first := h.putLocal isLocal typed oldHas
  simp only [Memory.exchange, target, Memory.find_eq_ok.2 gotNew, Except.ok_bind,
    Except.avoids_bind, avoids_require, excused_endedView, false_implies, true_and]
  simp only [Frame.owner, h.wf.local_eq isLocal] at first gotNew ⊢
  exact fun holds =>
    ((dest.survives h owned apart holds).write first
      (by simpa using h.sound.typed_get gotNew (h.wf.type owned)) newHas whole).weaken
    (Presence.after_put apart)

theorem Reaches.write_apart {left} (reaches : s.Reaches state m var pointer (.one t) true)
    (wf : s.Wf)
    (written : s.Reaches state m other left (.one t) true)
    (apart : left.covers pointer.address = false ∧ pointer.covers left.address = false) :
    s.Reaches state (m.write left value) var pointer (.one t) true := by
  obtain ⟨window, -, _, there, -⟩ := written.fits
  obtain ⟨_, _, _, stack⟩ := (Destination.whole written).onStack wf
  have valid := (reaches.valid.set (new := value) stack there fun _ b inside covers => by
    simp only [← Bool.not_eq_true, covers_solo (.inl window),
      covers_solo (.inl reaches.fits.1)] at apart covers
    exact ((contains_total inside covers).elim apart.1 apart.2).elim).congr
      (Memory.root_write (pointer := left))
  exact ⟨⟨by simpa using reaches.born, valid.rooted, reaches.guards⟩, valid.fits, reaches.opens⟩

namespace Inv

theorem write {allows} [Alive s.c.program m] (h : s.Inv state m)
    (check : s.c.write state place allows = some next) : ∃ part t whole settled,
      allows t whole settled ∧ next = (state.prepare place).after place.var part [] ∧
      Yields (m.locate s.frame place) (Finds place.mayFail fun pointer =>
        s.Destination (state.prepare place) m place.var t pointer part ∧ ∃ old,
        m.get pointer.address = some old ∧ (whole → old.whole) ∧
        (settled → old.within .nothing)) := by
  have h := h.weaken (Presence.implies_prepare (place := place))
  obtain ⟨spot, located, check⟩ := Option.bind_eq_some_iff.1 check
  split at check <;> try contradiction
  all_goals obtain ⟨allowed, ⟨⟩⟩ := guard_bind_eq_some.1 check
  · refine ⟨some _, _, _, _, allowed, rfl, (h.locate located).mono ?_⟩
    rintro (_ | pointer) found
    · exact found
    obtain ⟨owned, got, type⟩ := found
    exact ⟨.owned owned got type, _, got, h.whole owned got,
      (h.sound.typed_get got type).settled h.wf.weights (h.respects owned got)⟩
  · refine ⟨none, _, _, _, allowed, rfl, (h.locate located).mono ?_⟩
    rintro (_ | pointer) found
    · exact found
    obtain _ | ⟨reaches⟩ := found
    obtain ⟨old, got, typed, whole⟩ := h.contents reaches
    exact ⟨.whole reaches, old, got, fun _ => whole, fun light =>
      typed.within h.wf.weights (by simpa [Context.isBurdened] using light)⟩

theorem isVacant (h : s.Inv state m) (vacant : s.c.vacant state to = some t) :
    m.vacant s.frame to = .ok () := by
  simp [Memory.vacant, Memory.find_eq_ok.2 (h.vacant vacant).2, Value.isHole]

theorem produce (h : s.Inv state m) (check : s.c.produce state to t = some next)
    (typed : Typed s.c.program m.shares value t) (whole : value.whole) :
    s.Inv next (m.set (s.frame.local to) value) := by
  obtain ⟨vacant, ⟨⟩⟩ := guard_bind_eq_some.1 check
  exact Presence.fill_eq ▸ h.setVacant vacant typed (Value.hasHoles_whole whole)

/-- The owner's move out of a part of a variable. -/
theorem move (h : s.Inv state m) (found : s.Found state m var pointer (.owned path t))
    (whole : (state.facts var).isWhole path) (vacant : s.c.vacant state to = some t)
    (apart : to ≠ var) :
    Yields (m.move s.frame to pointer) (s.Inv ((state.fill to).put var path [[]])) := by
  obtain ⟨old, got, -, whole⟩ := h.contents (h.reaches found whole)
  obtain ⟨isLocal, hole⟩ := h.vacant vacant
  simp only [Memory.move, h.isVacant vacant, Except.ok_bind,
    Memory.present_eq_ok.2 ⟨got, Value.isHole_of_whole whole⟩, Presence.fill_eq]
  exact (found.destination.exchange h isLocal apart got (Value.hasHoles_whole whole) hole
    Value.hasHoles_hole nofun).mono fun _ h =>
      h.weaken (Presence.after_put (part := some []) apart.symm)

end Inv

/-- A view of this kind may be made of the region. -/
structure Viewable (s : Scope) (state : Presence) (m : Memory) (region : Region) (kind : Kind) :
    Prop where
  valid : Valid s.c.program m region (s.c.program.targetOf kind) kind.exclusive
  opens : kind.exclusive → s.c.program.targetOf kind ≠ .shell ∧ (s.outline state).Opens region

theorem Reaches.viewable {writes}
    (reaches : s.Reaches state m var pointer (s.c.program.targetOf kind) kind.exclusive)
    (data : kind.exclusive → s.c.program.targetOf kind ≠ .shell) (through) :
    s.Viewable state (m.access through writes) pointer.toRegion kind :=
  ⟨reaches.valid.congr rfl, fun exclusive => ⟨data exclusive, (reaches.opens exclusive).2⟩⟩

theorem vacant_of_produceView {c : Context} (check : c.produceView state to kind = some next) :
    c.vacant state to = some kind.type :=
  (guard_bind_eq_some.1 (guard_bind_eq_some.1 check).2).1

theorem Inv.grant (h : s.Inv state m) (check : s.c.produceView state to kind = some next)
    (viewable : s.Viewable state m region kind) :
    s.Inv next (m.grant (s.frame.local to) region kind) := by
  obtain ⟨⟨fits, -⟩, check⟩ := guard_bind_eq_some.1 check
  have listed := h.sound.list (views := [⟨m.clock, region, kind⟩]) (Nat.le_succ _) (by simp)
    (by simpa using viewable.valid) (by simpa using viewable.opens)
  exact Inv.produce ⟨h.wf, listed, h.laid⟩ check
    (typed_view fits)
    (by simp [Value.whole, Value.all, Value.isHole])

/-- Making one view does not stop another from being made. -/
theorem Viewable.grant {first} (viewable : s.Viewable state m region kind) (h : s.Inv state m)
    (check : s.c.produceView state to kind = some next) :
    s.Viewable next (m.grant (s.frame.local to) first kind) region kind := by
  obtain ⟨isLocal, hole⟩ := h.vacant (vacant_of_produceView check)
  obtain ⟨-, ⟨⟩⟩ := guard_bind_eq_some.1 (guard_bind_eq_some.1 check).2
  refine ⟨(viewable.valid.set rfl hole fun data _ inside covers =>
    (viewable.valid.misses_hole hole data covers inside).elim).congr Memory.root_grant,
      fun exclusive => ?_⟩
  obtain ⟨data, opens⟩ := viewable.opens exclusive
  refine ⟨data, fun a covers => (opens a covers).imp_right (outline_other fun same => ?_).2.2⟩
  rw [h.wf.local_eq isLocal] at hole
  exact viewable.valid.misses_hole hole data covers ⟨same.symm, List.nil_prefix⟩

end Scope

theorem Typed.convert {c : Context} {shares value t u length}
    (typed : Typed c.program shares value t)
    (present : value.isHole = false) (check : c.mayConvert t u length) :
    ∃ duty parts, value = .node duty parts ∧
      (length.all (· = parts.size) → Typed c.program shares value u) := by
  obtain ⟨same, check⟩ := Bool.and_eq_true_iff.1 check
  have same := of_decide_eq_true same
  split at check <;> try contradiction
  next source to =>
    obtain ⟨rfl, rfl⟩ := of_decide_eq_true check
    obtain ⟨duty, parts, rfl⟩ := typed.hasShape present source
    refine ⟨duty, parts, rfl, fun size => ?_⟩
    obtain rfl := of_decide_eq_true size
    rwa [typed_list (.inr to), ← same, ← typed_list (.inl source)]
  next source to =>
    obtain rfl := of_decide_eq_true check
    obtain ⟨duty, parts, rfl, rfl⟩ := typed.hasShape present source
    exact ⟨duty, parts, rfl,
      fun _ => by rwa [typed_list (.inl to), ← same, ← typed_list (.inr source)]⟩

theorem Valid.inspect {program m target writes} {pointer : Pointer}
    (valid : Valid program m pointer.toRegion target writes) :
    m.inspect pointer = .ok () := by
  have present {a t} (solid : Solid program m writes a t) := Memory.filled_iff.1 solid.filled
  cases target with
  | one =>
    obtain ⟨_, got, there⟩ := present valid.fits.2
    simp [Memory.inspect, valid.fits.1, got, there]
  | member =>
    obtain ⟨_, _, window, -, solid⟩ := valid.fits
    obtain ⟨_, got, there⟩ := present solid
    simp [Memory.inspect, window, got, there]
  | slice =>
    obtain ⟨low, high, window, cells⟩ := valid.fits
    by_cases empty : high ≤ low
    · simp [Memory.inspect, window, empty]
    · obtain ⟨_, got, -⟩ := present (cells (high - 1) (by omega) (by omega))
      simp [Memory.inspect, window, got]
  | shell => obtain window | ⟨window, last⟩ := valid.fits <;> simp [Memory.inspect, *]
  | mark => simp [Memory.inspect, show pointer.window = _ from valid.fits]

end Tenure.Ownership

import Tenure.Proof.Ownership.Scope

/-! # A place is found where the check expects it -/

namespace Tenure.Ownership

/-- The faults that this check answers for. -/
def Unexcused (fault : Fault) : Prop := fault ≠ .endedView ∧ fault ≠ .wrongVariant

@[simp] theorem excused_endedView : ¬Unexcused .endedView := (·.1 rfl)
@[simp] theorem excused_wrongVariant : ¬Unexcused .wrongVariant := (·.2 rfl)

/-- The result satisfies `post`, unless it is a fault that another check answers for. -/
abbrev Yields {α : Type} (result : Except Fault α) (post : α → Prop) : Prop :=
  result.Avoids Unexcused post

/-- No handle that can be reached is to a share that has been freed. The counts see to that. -/
class Alive (program : Program) (m : Memory) : Prop where
  share {a t index tie payload} : Leads program false a t →
    m.get a = some (.handle index tie payload) → ∃ share, m.share index (tie = .weak) = .ok share

/-- The search ends at such a pointer, or fails if it may. -/
def Finds (mayFail : Bool) (found : Pointer → Prop) : Option Pointer → Prop
  | some pointer => found pointer
  | none => mayFail

namespace Scope

variable (s : Scope) (state : Presence) (m : Memory) (var : Var)

/-- The pointer was reached from the variable. -/
structure Traced (pointer : Pointer) : Prop where
  born : pointer.birth < m.clock
  rooted {a : Address} : pointer.covers a → Housed m a.root
  guards {a : Address} : pointer.covers a → s.Guards (some var) pointer a

/-- The pointer is to whole values. -/
structure Reaches (pointer : Pointer) (target : Target) (writable : Bool) : Prop
    extends s.Traced m var pointer where
  fits : Fits s.c.program (Solid s.c.program m writable) pointer.toRegion target
  opens : writable → pointer.writable ∧ (s.outline state).Opens pointer.toRegion

inductive Found : Pointer → Spot → Prop
  | owned {root path value t} : s.c.ownedType var = some root →
    m.get (s.address var path) = some value → Leads s.c.program true (s.address var path) t →
    Found { address := s.address var path } (.owned path t)
  | whole {pointer target writable} : s.Reaches state m var pointer target writable →
    Found pointer (.whole target writable)

variable {s state m var} {pointer next : Pointer} {target inner : Target} {writable : Bool}
  {spot : Spot}
  {t u root : TypeId} {value : Value} {step : Step} {path : Path} {place : Place} {other : Var}

theorem Reaches.valid (reaches : s.Reaches state m var pointer target writable) :
    Valid s.c.program m pointer.toRegion target writable :=
  ⟨reaches.fits, reaches.rooted⟩

/-- A pointer to less, by the same way. -/
theorem Traced.narrow {region : Region} (traced : s.Traced m var pointer)
    (less : ∀ a, region.covers a → pointer.covers a) :
    s.Traced m var { pointer with toRegion := region } :=
  ⟨traced.born, traced.rooted ∘ less _, fun covers =>
    have guards := traced.guards (less _ covers)
    ⟨guards.via, guards.direct, guards.near⟩⟩

theorem Reaches.narrow {region : Region} (reaches : s.Reaches state m var pointer target writable)
    (less : ∀ a, region.covers a → pointer.covers a)
    (fits : Fits s.c.program (Solid s.c.program m writable) region inner) :
    s.Reaches state m var { pointer with toRegion := region } inner writable :=
  ⟨reaches.toTraced.narrow less, fits, fun asked =>
    (reaches.opens asked).imp_right fun opens a => opens a ∘ less a⟩

theorem Reaches.mono {less} (reaches : s.Reaches state m var pointer target writable)
    (allowed : less = true → writable) : s.Reaches state m var pointer target less :=
  ⟨reaches.toTraced, (reaches.valid.mono allowed).fits, reaches.opens ∘ allowed⟩

theorem Reaches.readOnly (reaches : s.Reaches state m var pointer target false) :
    s.Reaches state m var { pointer with writable := false } target false :=
  ⟨⟨reaches.born, reaches.rooted, fun covers =>
    have guards := reaches.guards covers
    ⟨fun via => ⟨(guards.via via).1, nofun⟩, guards.direct, guards.near⟩⟩, reaches.fits, nofun⟩

theorem covers_enter {region : Region} {key window} (admits : region.window.admits [key]) (a)
    (covers : Region.covers ⟨region.address.extend [key], window⟩ a) : region.covers a :=
  covers_inside (by simpa) (Region.contains_of_covers covers)

theorem covers_window {region : Region} {window}
    (solo : region.window = .whole ∨ ∃ tag, region.window = .member tag) (a)
    (covers : Region.covers ⟨region.address, window⟩ a) : region.covers a :=
  (covers_solo solo).2 (Region.contains_of_covers covers :)

theorem Reaches.subrange {low high first last}
    (reaches : s.Reaches state m var pointer (.slice t) writable)
    (window : pointer.window = .range low high) (above : low ≤ first) (below : last ≤ high) :
    s.Reaches state m var { pointer with window := .range first last } (.slice t) writable := by
  obtain ⟨_, _, same, cells⟩ := reaches.fits
  cases window.symm.trans same
  refine reaches.narrow (fun a covers => ?_) ⟨_, _, rfl, fun _ _ _ => cells _ (by omega) (by omega)⟩
  obtain ⟨index, _, _, inside⟩ := (covers_range rfl).1 covers
  exact (covers_range window).2 ⟨index, by omega, by omega, inside⟩

theorem Traced.shell (traced : s.Traced m var pointer) : ∃ next,
    m.advance s.frame pointer .shell = .ok (some next) ∧
      s.Reaches state m var next .shell false := by
  obtain ⟨⟨address, window⟩, via, writable⟩ := pointer
  cases window with
  | range => exact ⟨_, rfl, traced.narrow (by simp [Region.covers_iff, Window.admits_range]),
    .inl rfl, nofun⟩
  | _ => exact ⟨_, rfl, traced.narrow (covers_enter rfl), .inr ⟨rfl, by simp [Pointer.enter]⟩,
    nofun⟩

namespace Inv

theorem number (h : s.Inv state m) (isNumber : s.c.isNumber state other) :
    ∃ bits, m.number s.frame other = .ok bits := by
  obtain ⟨t, filled, shape⟩ := (Option.any_eq_true ..).1 isNumber
  obtain ⟨-, value, got, typed, whole⟩ := h.filled filled
  obtain ⟨bits, rfl⟩ := typed.hasShape (Value.isHole_of_whole whole) (of_decide_eq_true shape)
  exact ⟨bits, by simp [Memory.number, Memory.present_eq_ok.2 ⟨got, rfl⟩]⟩

theorem witness (h : s.Inv state m) (isView : s.c.isView state other) :
    Yields (m.advance s.frame pointer (.witness other)) (· = some pointer) := by
  obtain ⟨t, filled, shape⟩ := (Option.any_eq_true ..).1 isView
  obtain ⟨-, value, got, typed, whole⟩ := h.filled filled
  split at shape <;> try contradiction
  obtain ⟨view, rfl, -⟩ := typed.hasShape (Value.isHole_of_whole whole) ‹_›
  simp [Memory.advance, Memory.follow, Memory.present_eq_ok.2 ⟨got, rfl⟩]

theorem traced (h : s.Inv state m) (owned : s.c.ownedType var = some root) :
    s.Traced m var { address := s.address var path } := by
  obtain ⟨value, got⟩ := h.root owned
  refine ⟨h.sound.started, fun covers => ?_, fun covers => ⟨nofun, fun _ same => ?_,
    fun _ _ => ?_⟩⟩ <;>
    have inside := (Region.contains_of_covers covers).1
  · obtain ⟨_, _, stack⟩ := h.wf.on (owns owned)
    exact inside ▸ ⟨by simp_all [Memory.get], by simp [stack]⟩
  · exact congrArg some (h.wf.injective (owns owned) (inside ▸ same :))
  · exact inside ▸ h.wf.on (owns owned)

theorem reaches (h : s.Inv state m) (found : s.Found state m var pointer (.owned path t))
    (whole : (state.facts var).isWhole path) :
    s.Reaches state m var pointer (.one t) ((state.facts var).isOpen path) := by
  obtain ⟨owned, got, type⟩ := found
  refine ⟨h.traced owned, ⟨rfl, type.mono fun _ => rfl, _, got, h.whole owned got whole⟩,
    fun isOpen => ⟨rfl, ?_⟩⟩
  intro a covers
  obtain ⟨rest, -, rfl⟩ := Region.covers_iff.1 covers
  exact ⟨⟨_, h.wf.on (owns owned)⟩, (h.wf.full_iff owned).2 (Facts.isEmpty_of_isOpen isOpen)⟩

theorem contents (h : s.Inv state m) (reaches : s.Reaches state m var pointer (.one t) writable) :
    ∃ value, m.get pointer.address = some value ∧ Typed s.c.program m.shares value t ∧
      value.whole :=
  have ⟨_, type, value, got, whole⟩ := reaches.fits
  ⟨value, got, h.sound.typed_get got type, whole⟩

theorem _root_.Tenure.Ownership.advance_part {c : Context} {frame}
    (window : pointer.window = .whole)
    (got : m.get pointer.address = some value) (present : value.isHole = false)
    (typed : Typed c.program m.shares value t) (check : c.stepType t step = some u) :
    Yields (m.advance frame pointer step) fun next => ∃ key part, step.key? = some key ∧
      next = some (pointer.enter key) ∧ value.part key = some part ∧
        (c.program.shape t).part key = some u ∧
          ∀ tie content, c.program.shape t ≠ .handle tie content := by
  have there := (Memory.present_eq_ok (fault := .absent)).2 ⟨got, present⟩
  unfold Context.stepType at check
  split at check <;> try contradiction
  all_goals rename_i shape; have is := typed.hasShape present shape
  · obtain ⟨_, parts, rfl, size⟩ := is
    have bound := size ▸ (Array.getElem?_eq_some_iff.1 check).1
    simp [Memory.advance, window, there, Step.key?, shape, Shape.part, check, bound]
  · obtain ⟨_, tag, _, rfl, -⟩ := is
    simp +contextual [Memory.advance, window, there, Step.key?, shape, Shape.part, check]
  · obtain ⟨_, parts, rfl, rfl⟩ := is
    obtain ⟨bound, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    simp [Memory.advance, window, there, Step.key?, shape, Shape.part, bound]

/-- Following a view leads to a valid region, as the view has not ended. -/
theorem through {view : View} (h : s.Inv state m) (listed : view ∈ m.views) {may : Bool}
    (allowed : writable → may) :
    s.Reaches state m var ⟨view.region, view, may && view.kind.exclusive⟩
      (s.c.program.targetOf view.kind) (writable && view.kind.exclusive) := by
  have loan : Loan s.setting m _ _ _ := .view listed
  refine ⟨⟨(h.sound.viewsBorn listed).2, (h.sound.valid loan).rooted, fun covers =>
    ⟨?_, nofun, nofun⟩⟩, ((h.sound.valid loan).mono (by simp)).fits, fun asked => ?_⟩
  · rintro _ ⟨⟩; exact ⟨covers, by simp⟩
  · obtain ⟨asked, exclusive⟩ := Bool.and_eq_true_iff.1 asked
    exact ⟨by simp [allowed asked, exclusive], (h.sound.opens (exclusive ▸ loan)).2⟩

theorem follow [Alive s.c.program m] (h : s.Inv state m)
    (reaches : s.Reaches state m var pointer target writable)
    (check : s.c.follow state target writable step = some spot) :
    Yields (m.advance s.frame pointer step) (Finds step.mayFail (s.Found state m var · spot)) := by
  unfold Context.follow at check
  split at check
  next t =>
    obtain ⟨isSum, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    split at isSum <;> try contradiction
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    rename_i variants shape
    obtain ⟨_, tag, payload, rfl, bound⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
    have type : (s.c.program.shape t).part (.part tag) = variants[tag] := by
      simp [shape, Shape.part, bound]
    simp only [Memory.advance, reaches.fits.1, Memory.present_eq_ok.2 ⟨got, rfl⟩]
    exact .whole (reaches.narrow (covers_enter (by simp [reaches.fits.1])) ⟨tag, _, rfl, type,
      reaches.fits.2.part (new := payload) got (by simp) type (by simp [shape])⟩)
  next t =>
    obtain ⟨tie, content, shape, enters, rfl⟩ :
        ∃ tie content, s.c.program.shape t = .handle tie content ∧ (tie = .strong ∨ tie = .peek) ∧
          spot = .whole (.one content) false := by
      split at check <;> cases check <;> exact ⟨_, _, ‹_›, by simp, rfl⟩
    have reaches := reaches.mono (less := false) nofun
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    obtain ⟨index, payload, rfl⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
    obtain ⟨_, alive⟩ := Alive.share reaches.fits.2.1 got
    have inside := (reaches.narrow (inner := .one content) (covers_enter (by simp [reaches.fits.1]))
      ⟨rfl, reaches.fits.2.part (key := .part 0) got rfl (by rcases enters with rfl | rfl <;>
        simp [shape, Shape.part]) (by grind)⟩).readOnly
    rcases enters with rfl | rfl <;> simp only [reduceCtorEq, decide_false] at alive <;>
      simp only [Memory.advance, reaches.fits.1, Memory.present_eq_ok.2 ⟨got, rfl⟩, alive,
        Except.ok_bind] <;> exact .whole inside
  next t =>
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    obtain ⟨element, duty, parts, rfl, rfl, plain, type⟩ :
        ∃ element duty parts, value = .node duty parts ∧ spot = .whole (.slice element) writable ∧
          (∀ tie content, s.c.program.shape t ≠ .handle tie content) ∧ ∀ index < parts.size,
          (s.c.program.shape t).part (.part index) = some element := by
      split at check <;> cases check <;> rename_i shape <;>
        have is := typed.hasShape (Value.isHole_of_whole whole) shape
      · obtain ⟨_, _, rfl⟩ := is; exact ⟨_, _, _, rfl, rfl, by simp [shape, Shape.part]⟩
      · obtain ⟨_, _, rfl, rfl⟩ := is; exact ⟨_, _, _, rfl, rfl, by simp [shape, Shape.part]⟩
    simp only [Memory.advance, reaches.fits.1, Memory.present_eq_ok.2 ⟨got, rfl⟩]
    exact .whole (reaches.narrow (covers_window (.inl reaches.fits.1))
      ⟨_, _, rfl, fun index _ bound =>
        reaches.fits.2.part got (Array.getElem?_eq_getElem bound) (type index bound)
          (by simp [plain])⟩)
  next =>
    obtain ⟨isNumber, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    obtain ⟨index, number⟩ := h.number isNumber
    obtain ⟨low, high, window, cells⟩ := reaches.fits
    simp only [Memory.advance, window, number, Except.ok_bind]
    split
    next bound =>
      exact .whole (reaches.narrow (covers_enter (by simp [window, Window.admits, bound]))
        ⟨rfl, cells _ (by omega) bound⟩)
    · exact rfl
  next =>
    obtain ⟨areNumbers, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    obtain ⟨_, first⟩ := h.number (Bool.and_eq_true_iff.1 areNumbers).1
    obtain ⟨_, last⟩ := h.number (Bool.and_eq_true_iff.1 areNumbers).2
    obtain ⟨low, high, window, -⟩ := reaches.fits
    simp only [Memory.advance, window, first, last, Except.ok_bind]
    split
    next bounds => exact .whole (reaches.subrange window (by omega) bounds.2)
    · exact rfl
  next kind t =>
    obtain ⟨fits, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    obtain ⟨rfl, shape, marks⟩ := fits_view fits
    obtain ⟨view, rfl, same⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
    obtain rfl : view.kind = kind := by rw [same, ← marks]
    simpa [Finds, Memory.advance, reaches.fits.1, Memory.present_eq_ok.2 ⟨got, rfl⟩] using
      fun listed => Found.whole (h.through (var := var) (view := view) listed
        fun asked => (reaches.opens asked).1)
  next =>
    obtain ⟨type, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    simp only [Memory.advance, reaches.fits.1]
    exact .whole (reaches.narrow (covers_window (.inl reaches.fits.1))
      ⟨_, _, rfl, type, reaches.fits.2⟩)
  next =>
    obtain ⟨t, wanted, rfl⟩ := Option.map_eq_some_iff.1 check
    obtain ⟨tag, u, window, type, solid⟩ := reaches.fits
    simp only [Memory.advance, window]
    split
    next same =>
      cases (same ▸ type).symm.trans wanted
      exact .whole (reaches.narrow (covers_window (.inr ⟨_, window⟩)) ⟨rfl, solid⟩)
    · exact rfl
  next =>
    cases check
    obtain ⟨_, is, reaches⟩ := reaches.shell (state := state)
    exact is ▸ Found.whole reaches
  next =>
    obtain ⟨u, leads, rfl⟩ := Option.map_eq_some_iff.1 check
    obtain ⟨value, got, typed, whole⟩ := h.contents reaches
    refine (advance_part reaches.fits.1 got (Value.isHole_of_whole whole) typed leads).mono ?_
    rintro _ ⟨key, part, -, rfl, isPart, type, plain⟩
    exact .whole (reaches.narrow (covers_enter (by simp [reaches.fits.1]))
      ⟨rfl, reaches.fits.2.part got isPart type (by simp [plain])⟩)
  · contradiction

theorem advance {start} [Alive s.c.program m] (h : s.Inv state m)
    (found : s.Found state m var pointer start)
    (check : s.c.advance state (state.facts var) start step = some spot) :
    Yields (m.advance s.frame pointer step) (Finds step.mayFail (s.Found state m var · spot)) := by
  unfold Context.advance at check
  split at check
  · obtain ⟨isView, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    exact (h.witness isView).mono fun _ same => same ▸ found
  · obtain ⟨-, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    obtain ⟨owned⟩ := found
    obtain ⟨_, is, reaches⟩ := (h.traced owned).shell (state := state)
    exact is ▸ Found.whole reaches
  · cases isKey : step.key? <;> simp only [isKey] at check <;>
      obtain ⟨there, check⟩ := Option.ite_none_right_eq_some.1 check
    · exact h.follow (h.reaches found there) check
    · obtain ⟨u, leads, rfl⟩ := Option.map_eq_some_iff.1 check
      obtain ⟨owned, got, type⟩ := found
      refine (advance_part rfl got (h.present owned got there)
        (h.sound.typed_get got type) leads).mono ?_
      rintro _ ⟨key, part, same, rfl, isPart, partType, plain⟩
      cases isKey.symm.trans same
      exact .owned (value := part) owned ((get_part got).trans (by simpa))
        (type.part partType (by simp [plain]))
  · obtain _ | ⟨reaches⟩ := found
    exact h.follow reaches check

theorem walk {start steps} [Alive s.c.program m] (h : s.Inv state m)
    (found : s.Found state m var pointer start)
    (check : steps.foldlM (s.c.advance state (state.facts var)) start = some spot) :
    Yields (m.walk s.frame pointer steps)
      (Finds (steps.any Step.mayFail) (s.Found state m var · spot)) := by
  induction steps generalizing pointer start with
  | nil => cases check; exact found
  | cons step steps ih =>
    obtain ⟨middle, first, rest⟩ := Option.bind_eq_some_iff.1 check
    refine (h.advance found first).bind ?_
    rintro (_ | next) found
    · simp_all [Finds]
    · exact (ih found rest).mono fun last => by cases last <;> simp +contextual only [Finds,
        List.any_cons, Bool.or_true, implies_true]

theorem start_owned (h : s.Inv state m) (owned : s.c.ownedType var = some t) :
    Yields (m.start s.frame var) (· = { address := s.address var [] }) := by
  obtain isLocal | ⟨_, parameter, owns⟩ := ownedType_eq_some.1 owned
  · have bound := h.wf.count ▸ (localType_eq_some.1 isLocal).1
    simp [Memory.start, List.getElem?_eq_none bound, Frame.owner, h.wf.local_eq isLocal]
  · obtain ⟨-, _, _, -, is⟩ := h.wf.owned parameter owns
    simp [Memory.start, is]

theorem start (h : s.Inv state m) (check : s.c.start var = some spot) :
    Yields (m.start s.frame var) (s.Found state m var · spot) := by
  unfold Context.start at check
  split at check
  next t owned =>
    cases check
    obtain ⟨value, got⟩ := h.root owned
    exact (h.start_owned owned).mono fun _ is => is ▸ .owned owned got (h.wf.type owned)
  obtain ⟨parameter, declared, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨borrows, ⟨⟩⟩ := Option.ite_none_left_eq_some.1 check
  unfold Memory.start
  split
  next missing => have := h.wf.count; grind
  · exact excused_endedView
  next lease is =>
    obtain ⟨known, writable, near⟩ := h.wf.lent declared (by simpa using borrows) is
    simp only [Except.avoids_bind, avoids_require, excused_endedView, false_implies, true_and,
      Bool.and_eq_true, decide_eq_true_eq]
    intro ⟨listed, holds⟩
    have loan : Loan s.setting m _ _ _ := .lease known listed holds
    refine .whole ⟨⟨(h.sound.leasesBorn known).2, (h.sound.valid loan).rooted, fun covers => ?_⟩,
      ((h.sound.valid loan).mono (writable ∘ of_decide_eq_true)).fits, fun inout => ?_⟩
    · have guards := h.wf.guards known covers
      exact ⟨guards.via, fun direct owns => (nomatch guards.direct direct owns),
        fun direct _ => near _ direct covers⟩
    · have writable := writable (of_decide_eq_true inout)
      exact ⟨writable, (h.sound.opens (writable ▸ loan)).2⟩

theorem locate [Alive s.c.program m] (h : s.Inv state m)
    (check : s.c.locate state place = some spot) :
    Yields (m.locate s.frame place) (Finds place.mayFail (s.Found state m place.var · spot)) := by
  obtain ⟨_, start, walk⟩ := Option.bind_eq_some_iff.1 check
  exact (h.start start).bind fun _ found => h.walk found walk

theorem read [Alive s.c.program m] (h : s.Inv state m)
    (check : s.c.read state place = some (target, writable)) :
    Yields (m.locate s.frame place)
      (Finds place.mayFail (s.Reaches state m place.var · target writable)) := by
  obtain ⟨spot, located, check⟩ := Option.bind_eq_some_iff.1 check
  refine (h.locate located).mono ?_
  rintro (_ | pointer) found
  · exact found
  cases spot with
  | owned =>
    obtain ⟨whole, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    exact h.reaches found whole
  | whole => cases check; cases found; assumption

theorem grants {exclusive} [Alive s.c.program m] (h : s.Inv state m)
    (check : s.c.grants state place target exclusive) :
    (exclusive → target ≠ .shell) ∧ Yields (m.locate s.frame place)
      (Finds place.mayFail (s.Reaches state m place.var · target exclusive)) := by
  obtain ⟨⟨_, writable⟩, read, check⟩ := (Option.any_eq_true ..).1 check
  obtain ⟨rfl, allowed⟩ := of_decide_eq_true check
  refine ⟨fun asked => (allowed asked).2, (h.read read).mono ?_⟩
  rintro (_ | pointer) reaches
  · exact reaches
  · exact reaches.mono fun asked => (allowed asked).1

end Inv

end Scope

end Tenure.Ownership

import Tenure.Proof.Ownership.Facts
import Tenure.Proof.Ownership.Sound

/-! # The invariant of a call in progress -/

namespace Tenure.Ownership

/-- A call in progress. -/
structure Scope where
  c : Context
  frame : Frame
  /-- The types of the variables beneath its own. -/
  below : Array TypeId
  /-- The lent and `inout` parameters of it and its callers. -/
  leases : Lease → Target → Prop
  /-- Where on the stack each owned variable is. A parameter is one of the caller's locals. -/
  home : Var → Root
  /-- What its caller relies on. -/
  outer : Outline

namespace Scope

variable (s : Scope)

abbrev setting : Setting := ⟨s.c.program, s.c.weights, s.leases⟩

abbrev address (var : Var) (path : Path) : Address := ⟨s.home var, path⟩

def Owns (var : Var) (root : Root) : Prop := (s.c.ownedType var).isSome ∧ root = s.home var

/-- The facts speak for what the call owns, and its caller for all else. -/
def outline (state : Presence) : Outline where
  hole a := (∀ var, s.Owns var a.root → a.path ∈ (state.facts var).holes) ∧
    ((∀ var, ¬s.Owns var a.root) → s.frame.outlivedBy a.root → s.outer.hole a)
  full a := (∀ var, s.Owns var a.root → (state.facts var).isEmpty a.path = false) ∧
    ((∀ var, ¬s.Owns var a.root) → s.frame.outlivedBy a.root ∧ s.outer.full a)

/-- No variable but `owner` can take `a` from under the pointer without ending its view. -/
structure Guards (owner : Option Var) (pointer : Pointer) (a : Address) : Prop where
  via {view} : pointer.via = some view →
    view.region.covers a ∧ (pointer.writable → view.kind.exclusive)
  direct {var} : pointer.via = none → s.Owns var a.root → owner = some var
  near : pointer.via = none → owner.isSome → a.root.On s.frame.thread

/-- What stays true for as long as the call lasts. -/
structure Wf : Prop where
  weights : s.c.weights.check s.c.program
  locals : s.frame.locals = s.c.function.locals
  base : s.frame.base = s.below.size
  count : s.frame.parameters.length = s.c.function.parameters.length
  homeLocal {var} : s.c.function.parameters.length ≤ var → s.home var = (s.frame.local var).root
  injective {var other root} : s.Owns var root → s.Owns other root → var = other
  placed {var t} : s.c.ownedType var = some t → ∃ index,
    s.home var = .stack s.frame.thread index t ∧ (s.below ++ s.frame.locals)[index]? = some t
  owned {var : Var} {parameter} : s.c.function.parameters[var]? = some parameter →
    parameter.mode.owns → s.frame.outlivedBy (s.home var) ∧ ∃ birth t, parameter.target = .one t ∧
      s.frame.parameters[var]? = some (some ⟨birth, { address := s.address var [] }⟩)
  lent {var : Var} {parameter lease} : s.c.function.parameters[var]? = some parameter →
    parameter.mode.owns = false → s.frame.parameters[var]? = some (some lease) →
    s.leases lease parameter.target ∧ (parameter.mode = .inout → lease.pointer.writable) ∧
      ∀ a, lease.pointer.via = none → lease.pointer.covers a → a.root.On s.frame.thread
  guards {lease target a} : s.leases lease target → lease.pointer.covers a →
    s.Guards none lease.pointer a
  globals (index path) : ¬s.outer.hole ⟨.global index, path⟩ ∧
    (s.outer.full ⟨.global index, path⟩ ↔ index < s.c.program.globals.size)
  vaults (index t path) :
    s.outer.hole ⟨.vault index t, path⟩ ∧ s.outer.full ⟨.vault index t, path⟩

/-- The call relies on nothing of other threads, and reaches their stacks only through views. -/
structure Modest : Prop where
  foreign {a : Address} {thread} : a.root.On thread → thread ≠ s.frame.thread →
    s.outer.hole a ∧ s.outer.full a
  leases {lease target a} : s.leases lease target → lease.pointer.covers a →
    s.frame.outlivedBy a.root ∧ (lease.pointer.via = none → a.root.On s.frame.thread)

structure Inv (state : Presence) (m : Memory) : Prop where
  wf : s.Wf
  sound : Sound s.setting (s.outline state) m
  laid : m.Laid s.frame.thread (s.below ++ s.frame.locals)

variable {s} {state next : Presence} {m : Memory} {var : Var} {t u : TypeId} {path : Path}
  {value old : Value} {a b : Address} {pointer : Pointer} {writes : Bool} {facts : Facts}
  {holes : List Path}

theorem localType_eq_some {c : Context} : c.localType var = some t ↔
    c.function.parameters.length ≤ var ∧ c.function.locals[var]? = some t := by
  simp [Context.localType]

theorem owned_of_local {c : Context} (isLocal : c.localType var = some t) :
    c.ownedType var = some t := by
  obtain ⟨bound, type⟩ := localType_eq_some.1 isLocal
  simp [Context.ownedType, List.getElem?_eq_none bound, type]

theorem ownedType_eq_some {c : Context} : c.ownedType var = some t ↔ c.localType var = some t ∨
    ∃ mode, c.function.parameters[var]? = some ⟨mode, .one t⟩ ∧ mode.owns := by
  simp only [Context.ownedType, localType_eq_some]
  grind [cases Parameter]

theorem owns (owned : s.c.ownedType var = some t) : s.Owns var (s.home var) := by
  simp [Owns, owned]

theorem Wf.local_eq (wf : s.Wf) (isLocal : s.c.localType var = some t) :
    s.frame.local var = s.address var [] := by
  simp [Frame.local, wf.homeLocal (localType_eq_some.1 isLocal).1]

theorem Wf.type (wf : s.Wf) (owned : s.c.ownedType var = some t) :
    Leads s.c.program true (s.address var []) t := by
  obtain ⟨_, home, -⟩ := wf.placed owned
  rw [address, home]
  exact .stack

theorem Wf.leadsLocal (wf : s.Wf) (isLocal : s.c.localType var = some t) :
    Leads s.c.program true (s.frame.local var) t :=
  wf.local_eq isLocal ▸ wf.type (owned_of_local isLocal)

theorem Wf.on {root} (wf : s.Wf) (owns : s.Owns var root) : root.On s.frame.thread := by
  obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owns.1
  obtain ⟨_, home, -⟩ := wf.placed owned
  exact ⟨_, _, owns.2.trans home⟩

/-- The call's facts say nothing of what is not on its thread's stack. -/
theorem Wf.outline_off (wf : s.Wf) (off : ¬a.root.On s.frame.thread) :
    ((s.outline state).hole a ↔ s.outer.hole a) ∧ ((s.outline state).full a ↔ s.outer.full a) := by
  have unowned (var) : ¬s.Owns var a.root := mt wf.on off
  have outlived : s.frame.outlivedBy a.root := by
    obtain ⟨_ | _ | _, _⟩ := a <;> simp_all [Root.On]
  simp [outline, unowned, outlived]

theorem Wf.global_lt {index} (wf : s.Wf) (full : (s.outline state).full a)
    (global : a.root = .global index) : index < s.c.program.globals.size :=
  (wf.globals index a.path).2.1 (global ▸ (wf.outline_off (by simp [Root.On, global])).2.1 full)

theorem Wf.hole_iff (wf : s.Wf) (owned : s.c.ownedType var = some t) :
    (s.outline state).hole (s.address var path) ↔ path ∈ (state.facts var).holes :=
  ⟨(·.1 var (owns owned)), fun mem =>
    ⟨fun _ same => wf.injective (owns owned) same ▸ mem, fun none => (none var (owns owned)).elim⟩⟩

theorem Wf.full_iff (wf : s.Wf) (owned : s.c.ownedType var = some t) :
    (s.outline state).full (s.address var path) ↔ (state.facts var).isEmpty path = false :=
  ⟨(·.1 var (owns owned)), fun mem =>
    ⟨fun _ same => wf.injective (owns owned) same ▸ mem, fun none => (none var (owns owned)).elim⟩⟩

theorem outline_other (other : a.root ≠ s.home var) :
    ((s.outline (state.set var facts)).hole a ↔ (s.outline state).hole a) ∧
      ((s.outline (state.set var facts)).full a ↔ (s.outline state).full a) := by
  have (x) (owns : s.Owns x a.root) : (state.set var facts).facts x = state.facts x := by
    have := owns.2
    grind [Presence.facts_set]
  simp +contextual only [outline, this, and_self]

theorem contains_total {part : Address} (left : a.Contains part) (right : b.Contains part) :
    a.Contains b ∨ b.Contains a :=
  (List.prefix_or_prefix_of_prefix left.2 right.2).imp (⟨left.1.trans right.1.symm, ·⟩)
    (⟨right.1.trans left.1.symm, ·⟩)

theorem get_part {rest} (got : m.get (s.address var path) = some value) :
    m.get (s.address var (path ++ rest)) = value.get rest :=
  (Memory.get_extend (address := s.address var path)).trans (by rw [got]; rfl)

theorem address_cases (var) (a : Address) :
    (∃ path, a = s.address var path) ∨ a.root ≠ s.home var := by
  cases a; simp [Classical.em]

namespace Inv

theorem weaken (h : s.Inv state m) (implies : state.Implies next) : s.Inv next m := by
  have full {a} (full : (s.outline state).full a) : (s.outline next).full a :=
    ⟨fun var owns => by have := full.1 var owns; have := @(implies var).empty a.path; grind, full.2⟩
  refine { h with sound := h.sound.reoutline (fun a hole => ?_) (fun _ => full ∘ h.sound.full) ?_ }
  · have hole := h.sound.hole hole
    exact ⟨fun var owns => (implies var).holes (hole.1 var owns), hole.2⟩
  · exact fun _ _ a loan covers => full ((h.sound.opens loan).2 a covers).2

theorem access (h : s.Inv state m) : s.Inv state (m.access pointer writes) :=
  ⟨h.wf, h.sound.access, h.laid⟩

theorem overwrite (h : s.Inv state m) : s.Inv state (m.overwrite pointer) :=
  ⟨h.wf, h.sound.overwrite, h.laid⟩

/-! ## What the facts say -/

theorem root (h : s.Inv state m) (owned : s.c.ownedType var = some t) :
    ∃ value, m.get (s.address var []) = some value := by
  obtain ⟨_, home, type⟩ := h.wf.placed owned
  simpa [Memory.get, home, Option.isSome_iff_exists] using h.laid.isSome_root.2 type

theorem mem_holes (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (hole : m.get (s.address var path) = some .hole) : path ∈ (state.facts var).holes :=
  (h.wf.hole_iff owned).1 (h.sound.hole (Memory.look_eq_hole.2 hole))

theorem not_empty (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (filled : Filled (m.look (s.address var path))) : (state.facts var).isEmpty path = false :=
  (h.wf.full_iff owned).1 (h.sound.full filled)

theorem present (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (got : m.get (s.address var path) = some value) (present : (state.facts var).isPresent path) :
    value.isHole = false := by
  have := h.mem_holes (path := path) owned
  cases value <;> simp_all [Facts.isPresent, Value.isHole]

theorem mayExist (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (got : m.get (s.address var path) = some value) : (state.facts var).mayExist path := by
  cases present : (state.facts var).isPresent path
  · simp [Facts.mayExist, present]
  · simp [Facts.mayExist,
      h.not_empty owned (Memory.filled_iff.2 ⟨_, got, h.present owned got present⟩)]

theorem whole (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (got : m.get (s.address var path) = some value) (whole : (state.facts var).isWhole path) :
    value.whole :=
  Value.whole_iff.2 fun rest hole => Facts.not_mem_of_isWhole (rest := rest) whole <|
    h.mem_holes owned ((get_part got).trans hole)

theorem respects (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (got : m.get (s.address var path) = some value) : Respects value (state.facts var) path :=
  fun _ filled => h.not_empty owned (Memory.look_extend got ▸ filled)

theorem filled (h : s.Inv state m) (filled : s.c.filled state var = some t) :
    s.c.localType var = some t ∧
      ∃ value, m.get (s.frame.local var) = some value ∧ Typed s.c.program m.shares value t ∧
        value.whole := by
  obtain ⟨whole, isLocal⟩ := Option.ite_none_right_eq_some.1 filled
  have owned := owned_of_local isLocal
  obtain ⟨value, got⟩ := h.root owned
  exact ⟨isLocal, value, h.wf.local_eq isLocal ▸ got, h.sound.typed_get got (h.wf.type owned),
    h.whole owned got whole⟩

theorem vacant (h : s.Inv state m) (vacant : s.c.vacant state var = some t) :
    s.c.localType var = some t ∧ m.get (s.frame.local var) = some .hole := by
  obtain ⟨empty, isLocal⟩ := Option.ite_none_right_eq_some.1 vacant
  have owned := owned_of_local isLocal
  obtain ⟨value, got⟩ := h.root owned
  exact ⟨isLocal, by rw [h.wf.local_eq isLocal, got, (h.respects owned got).hole empty]⟩

/-! ## What an owner's access ends -/

theorem view_ended {view} (h : s.Inv state m)
    (listed : view ∈ (m.access { address := a } writes).views)
    (conflict : writes ∨ view.kind.exclusive) (covers : view.region.covers b) : ¬a.Contains b := by
  intro inside
  obtain ⟨listed, spared⟩ := Memory.mem_access_views.1 listed
  have spared := spared (Region.overlaps_iff.2 ⟨b, covers, Region.covers_whole.2 inside⟩)
  have := (h.sound.viewsBorn listed).1
  simp only [Pointer.birth] at spared
  grind

theorem loan_ended {region target exclusive} (h : s.Inv state m) (owns : s.Owns var a.root)
    (loan : Loan s.setting (m.access { address := a } writes) region target exclusive)
    (conflict : writes ∨ exclusive) (covers : region.covers b) : ¬a.Contains b := by
  cases loan with
  | view listed => exact h.view_ended listed conflict covers
  | @lease lease _ known _ holds =>
    have guards := h.wf.guards known covers
    cases via : lease.pointer.via with
    | none => exact fun inside => nomatch guards.direct via (inside.1 ▸ owns)
    | some view =>
      obtain ⟨covers, exclusive⟩ := guards.via via
      exact h.view_ended (holds_iff.1 holds view via) (conflict.imp_right exclusive) covers

/-! ## Writes by the owner -/

/-- Anything of the right type may be put in a part that is not on loan. -/
theorem set (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (there : m.get (s.address var path) = some old)
    (type : Leads s.c.program true (s.address var path) u)
    (typed : Typed s.c.program m.shares value u) (has : value.HasHoles holes)
    (unlent : ∀ region target writes b, Loan s.setting m region target writes → target ≠ .shell →
      region.covers b → ¬(s.address var path).Contains b) :
    s.Inv (state.put var path holes) (m.set (s.address var path) value) := by
  obtain ⟨_, _, stack⟩ := h.wf.on (owns owned)
  refine ⟨h.wf, h.sound.set stack there type.typeAt typed (fun rest hole => ?_) (fun rest filled =>
    ?_) (fun b outside => ?_) fun _ _ _ b loan data hit covers =>
    (unlent _ _ _ b loan data covers hit).elim, by simpa [Memory.Laid] using h.laid⟩
  · exact (h.wf.hole_iff owned).2 (by simp [Presence.put, Facts.put, (has rest).2 hole])
  · refine (h.wf.full_iff owned).2 (Bool.eq_false_iff.2 fun empty => ?_)
    simp only [Presence.put, Presence.facts_set, if_true] at empty
    obtain ⟨hole, mem, more, rfl⟩ := Facts.isEmpty_put_inside empty
    obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    exact (Value.filled_of_part is fun _ same => filled.2 (same ▸ is)).2
      (Value.look_eq_hole.2 ((has hole).1 mem))
  · obtain ⟨other, rfl⟩ | other := address_cases (s := s) var b
    · have outside : ¬path <+: other := (outside ⟨rfl, ·⟩)
      simp only [h.wf.hole_iff owned, h.wf.full_iff owned, Presence.put, Presence.facts_set,
        if_true]
      refine ⟨fun mem => by simp [Facts.put, mem, outside, ← Bool.not_eq_true], ?_⟩
      have := @Facts.isEmpty_put_outside _ _ (state.facts var) holes outside
      grind
    · exact ⟨(outline_other other).1.2, (outline_other other).2.2⟩

theorem put (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (there : m.get (s.address var path) = some old)
    (type : Leads s.c.program true (s.address var path) u)
    (typed : Typed s.c.program m.shares value u) (has : value.HasHoles holes) :
    s.Inv (state.put var path holes) (m.write { address := s.address var path } value) :=
  h.overwrite.set owned there type typed has fun _ _ _ _ loan _ =>
    h.loan_ended (owns owned) (writes := true)
      (loan.mono (fun _ listed => (List.mem_filter.1 listed).1)
        fun _ listed => (List.mem_filter.1 listed).1) (.inl rfl)

theorem putLocal (h : s.Inv state m) (isLocal : s.c.localType var = some t)
    (typed : Typed s.c.program m.shares value t) (has : value.HasHoles holes) :
    s.Inv (state.put var [] holes) (m.write (s.frame.owner var) value) := by
  have owned := owned_of_local isLocal
  obtain ⟨old, there⟩ := h.root owned
  rw [Frame.owner, h.wf.local_eq isLocal]
  exact h.put owned there (h.wf.type owned) typed has

theorem emptyLocal (h : s.Inv state m) (isLocal : s.c.localType var = some t) :
    s.Inv (state.empty var) (m.write (s.frame.owner var) .hole) :=
  Presence.empty_eq ▸ h.putLocal isLocal typed_hole Value.hasHoles_hole

theorem fillLocal (h : s.Inv state m) (isLocal : s.c.localType var = some t)
    (typed : Typed s.c.program m.shares value t) (whole : value.whole) :
    s.Inv (state.fill var) (m.write (s.frame.owner var) value) :=
  Presence.fill_eq ▸ h.putLocal isLocal typed (Value.hasHoles_whole whole)

/-- Nothing points into a hole, so nothing need end when it is filled. -/
theorem setVacant (h : s.Inv state m) (vacant : s.c.vacant state var = some t)
    (typed : Typed s.c.program m.shares value t) (has : value.HasHoles holes) :
    s.Inv (state.put var [] holes) (m.set (s.frame.local var) value) := by
  obtain ⟨isLocal, hole⟩ := h.vacant vacant
  have owned := owned_of_local isLocal
  rw [h.wf.local_eq isLocal] at hole ⊢
  exact h.set owned hole (h.wf.type owned) typed has fun _ _ _ _ loan =>
    (h.sound.valid loan).misses_hole hole

end Inv

end Scope

end Tenure.Ownership

import Tenure.Proof.Ownership.Calls

/-! # Entering a call, and leaving it -/

namespace Tenure.Ownership

variable {state : Presence} {m m' : Memory} {a : Address} {returns : Bool} {head : Head} {var : Var}

theorem root_of_look (there : m.look a = some head) : (m.root a.root).isSome := by
  cases root : m.root a.root <;> simp_all [Memory.look, Memory.get]

theorem look_push {frame} (there : (m.push frame).look a = some head) :
    m.look a = some head ∨ ∃ var, a = frame.local var ∧ head = .hole := by
  obtain ⟨_, got, rfl⟩ := Option.map_eq_some_iff.1 there
  obtain ⟨_, root, got⟩ := Option.bind_eq_some_iff.1 got
  obtain root | ⟨rfl, var, -, is⟩ := Memory.of_root_push root
  · exact .inl (by simp [Memory.look, Memory.get, root, got])
  · obtain ⟨path, rfl⟩ := Value.get_hole.1 got
    exact .inr ⟨var, Address.ext_iff.2 ⟨is, path⟩, rfl⟩

/-- The entries of the parameters are not used. -/
theorem Scope.Inv.in_local {s : Scope} (h : s.Inv state m) (filled : Filled (m.look a))
    (inside : s.frame.outlivedBy a.root = false) :
    ∃ var t, s.c.localType var = some t ∧ a.root = (s.frame.local var).root := by
  obtain ⟨var, owns⟩ : ∃ var, s.Owns var a.root := Classical.byContradiction fun none =>
    nomatch inside.symm.trans ((h.sound.full filled).2 (not_exists.1 none)).1
  obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owns.1
  obtain isLocal | ⟨_, declared, mode⟩ := Scope.ownedType_eq_some.1 owned
  · exact ⟨var, t, isLocal, owns.2.trans (h.wf.homeLocal (Scope.localType_eq_some.1 isLocal).1)⟩
  · cases (owns.2 ▸ inside).symm.trans (h.wf.owned declared mode).1

/-- No duty is left in the locals of a call that may leave. -/
theorem Scope.Inv.pop {s : Scope} (h : s.Inv state m) (check : s.c.mayLeave state returns) :
    Yields (m.pop s.frame) (m.Popped · s.frame) := by
  have locals := (Bool.and_eq_true_iff.1 check).2
  simp only [Nat.all_eq_finRange_all, List.all_eq_true] at locals
  have settled {root value} (got : m.get ⟨root, []⟩ = some value)
      (inside : s.frame.outlivedBy root = false) : value.within .nothing := by
    cases full : value.isHole
    case true => simp [Value.isHole_iff.1 full, Value.within, Value.all, Value.duty]
    obtain ⟨var, t, isLocal, rfl⟩ := h.in_local (Memory.filled_iff.2 ⟨_, got, full⟩) inside
    have bound := (Array.getElem?_eq_some_iff.1 (Scope.localType_eq_some.1 isLocal).2).1
    have typed := h.sound.typed_get got (h.wf.leadsLocal isLocal)
    obtain light | settled : s.c.isBurdened t = false ∨ s.c.settled (state.facts var) t [] := by
      simpa [isLocal] using locals ⟨var, bound⟩ (List.mem_finRange _)
    · exact typed.within h.wf.weights (by simpa [Context.isBurdened] using light)
    · exact typed.settled h.wf.weights
        (h.respects (Scope.owned_of_local isLocal) (h.wf.local_eq isLocal ▸ got)) settled
  refine Except.Avoids.imp (middle := fun _ => True) ?_ fun _ ok _ => Memory.popped ok
  suffices ((m.stack s.frame.thread).extract s.frame.base).all (·.2.within .nothing) by
    simp only [Memory.pop, this]; trivial
  refine Array.all_eq_true'.2 fun ⟨root, value⟩ mem => ?_
  obtain ⟨var, got⟩ := Array.getElem?_of_mem mem
  obtain ⟨_, -, rfl, there⟩ :=
    h.laid.entry (index := s.frame.base + var) (root := root) (value := value) (by grind)
  exact settled (root := .stack s.frame.thread (s.frame.base + var) ‹_›)
    (by simp [Memory.get, there]) (by simp [Frame.outlivedBy])

namespace Call

variable (call : Call)

abbrev pushed : Memory := call.memory.push call.frame

theorem born {lease} (given : some lease ∈ call.leases) : lease.birth = call.memory.clock := by
  obtain ⟨var, bound, is⟩ := List.getElem_of_mem given
  obtain ⟨_, same, passes⟩ := call.passes var _ _ (List.getElem?_eq_getElem (call.count ▸ bound))
  obtain rfl : some lease = _ := by simpa [bound, is] using same
  cases owns : (call.arguments[var]'(call.count ▸ bound)).2.mode.owns
  · exact (passes.lent owns rfl).1
  · cases (passes.owned owns).1; rfl

/-- What the caller knows of a local that it hands over, the callee knows. -/
theorem outline_entry (below : call.frame.outlivedBy a.root) :
    ((call.caller.outline call.state).hole a → (call.callee.outline call.callee.c.initial).hole a) ∧
    ((call.caller.outline call.state).full a →
      (call.callee.outline call.callee.c.initial).full a) := by
  have handed {var} (owns : call.callee.Owns var a.root) : ∃ outer, call.caller.Owns outer a.root ∧
      (call.state.facts outer).Implies (call.callee.c.initial.facts var) := by
    obtain ⟨place, _, _, handed, root⟩ := call.handed_of_below owns below
    obtain ⟨_, -, passes⟩ := call.passes _ _ _ handed.argument
    rw [Context.facts_initial, call.declared.2 ⟨_, handed.argument⟩]
    exact ⟨place.var, root ▸ Scope.owns handed.outer, (passes.owned handed.owns).2.1⟩
  refine ⟨fun hole => ⟨fun var owns => ?_, fun _ _ => hole⟩,
    fun full => ⟨fun var owns => ?_, fun _ => ⟨below, full⟩⟩⟩ <;>
    obtain ⟨outer, owns, implies⟩ := handed owns
  · exact implies.holes (hole.1 outer owns)
  · exact Bool.eq_false_iff.2 fun empty =>
      nomatch (full.1 outer owns).symm.trans (implies.empty empty)

theorem loan_entry {region target writes}
    (loan : Loan call.callee.setting call.pushed region target writes) :
    Valid call.caller.c.program call.memory region target writes ∧
      (writes → target ≠ .shell ∧ (call.caller.outline call.state).Opens region) := by
  have old {region target writes}
      (loan : Loan call.caller.setting call.memory region target writes) :=
    And.intro (call.inv.sound.valid loan)
      fun asked : writes = true => call.inv.sound.opens (asked ▸ loan)
  cases loan with
  | view listed => exact old (.view listed)
  | lease known listed holds =>
    obtain known | ⟨_, _, _, argument, borrows, given, rfl⟩ := known
    · refine old (.lease known ((Memory.mem_push_leases.1 listed).resolve_left fun new => ?_) holds)
      exact Nat.ne_of_lt (call.inv.sound.leasesBorn known).1 (call.born new)
    · obtain ⟨-, reaches, -, data⟩ := call.lent argument borrows given
      exact ⟨reaches.valid, fun asked => ⟨data asked, (reaches.opens asked).2⟩⟩

theorem enter : call.callee.Inv call.callee.c.initial call.pushed := by
  have sound := call.inv.sound
  have old {a head} (there : call.memory.look a = some head) :=
    call.outline_entry (call.outlived_of_root (root_of_look there))
  refine ⟨call.wf, ⟨fun there => ?_, fun mem => { sound.stocked mem with }, fun there => ?_,
    fun filled => ?_, fun loan => ?_, fun loan => ?_, Nat.succ_pos _,
    fun listed => (sound.viewsBorn listed).imp_right Nat.lt_succ_of_lt, ?_⟩,
    Memory.Laid.push (frame := call.frame) call.inv.laid call.inv.laid.size⟩
  · obtain there | ⟨_, rfl, rfl⟩ := look_push there
    · exact sound.typed there
    · exact ⟨rfl, nofun⟩
  · obtain there | ⟨_, rfl, -⟩ := look_push there
    · exact (old there).1 (sound.hole there)
    refine ⟨fun var owns => ?_, fun _ outlived =>
      nomatch outlived.symm.trans Frame.outlivedBy_local⟩
    obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owns.1
    obtain ⟨_, _, handed⟩ | ⟨isLocal, -⟩ := call.owned_cases owned
    · exact nomatch (owns.2 ▸ handed.home ▸ handed.below).symm.trans Frame.outlivedBy_local
    · rw [Context.facts_initial, List.getElem?_eq_none (Scope.localType_eq_some.1 isLocal).1]
      exact .head _
  · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    obtain there | ⟨_, -, rfl⟩ := look_push is
    · exact (old there).2 (sound.full (there ▸ is ▸ filled))
    · exact absurd is filled.2
  · have valid := (call.loan_entry loan).1
    exact valid.transfer fun a covers =>
      Memory.root_push_outlived (call.outlived_of_root (valid.rooted covers).1)
  · obtain ⟨valid, opens⟩ := call.loan_entry loan
    exact (opens rfl).imp_right fun opens a covers => (opens a covers).imp_right
      (call.outline_entry (call.outlived_of_root (valid.rooted covers).1)).2
  · rintro _ _ (known | ⟨_, _, _, argument, borrows, given, -⟩)
    · exact (sound.leasesBorn known).imp Nat.lt_succ_of_lt Nat.lt_succ_of_lt
    · obtain ⟨born, reaches, -⟩ := call.lent argument borrows given
      exact ⟨born ▸ Nat.lt_succ_self _, Nat.lt_succ_of_lt reaches.born⟩

/-- What the callee knows of its parameters when it leaves, the caller knows of its locals. -/
theorem outline_exit (check : call.callee.c.mayLeave state returns)
    (below : call.frame.outlivedBy a.root) :
    let resumed := call.caller.outline (call.state.resume call.arguments returns)
    ((call.callee.outline state).hole a → resumed.hole a) ∧
      ((call.callee.outline state).full a → resumed.full a) := by
  have facts (var) := Presence.facts_setAll call.arguments (·.2.mode.owns) (·.1.var)
    (atExit returns ·.2.mode) call.state var
  by_cases mine : ∃ var, call.callee.Owns var a.root
  · obtain ⟨_, owns⟩ := mine
    obtain ⟨place, _, _, first, root⟩ := call.handed_of_below owns below
    obtain ⟨⟨same, parameter⟩, mem, owns, name, is⟩ | ⟨missing, -⟩ := facts place.var
    case inr => exact (missing _ (List.mem_of_getElem? first.argument) first.owns rfl).elim
    obtain ⟨var, argument⟩ := List.getElem?_of_mem mem
    obtain ⟨_, handed⟩ := call.handed argument owns
    have implies : (state.facts var).Implies
        ((call.state.resume call.arguments returns).facts place.var) := by
      have := List.all_eq_true.1 (Bool.and_eq_true_iff.1 check).1 (parameter, var)
        (List.mem_zipIdx_iff_getElem?.2 (call.declared.2 ⟨_, argument⟩))
      exact (is : (call.state.resume _ _).facts _ = _) ▸ Facts.implies_sound
        (by simpa [handed.owns] using this)
    have inner : call.callee.Owns var a.root :=
      ⟨by simp [handed.inner], by rw [handed.home, root, ← name]⟩
    obtain ⟨_, path⟩ := a
    subst root
    simp only [call.inv.wf.hole_iff first.outer, call.inv.wf.full_iff first.outer]
    exact ⟨fun hole => implies.holes (hole.1 var inner), fun full =>
      Bool.eq_false_iff.2 fun empty => nomatch (full.1 var inner).symm.trans (implies.empty empty)⟩
  · have same (var) (owns : call.caller.Owns var a.root) :
        (call.state.resume call.arguments returns).facts var = call.state.facts var := by
      obtain ⟨_, mem, handed, rfl, -⟩ | ⟨-, is⟩ := facts var
      · obtain ⟨inner, argument⟩ := List.getElem?_of_mem mem
        obtain ⟨_, handed⟩ := call.handed argument handed
        exact (mine ⟨inner, by rw [owns.2, ← handed.home]; exact Scope.owns handed.inner⟩).elim
      · exact is
    refine ⟨fun hole => ?_, fun full => ?_⟩
    · have hole := hole.2 (not_exists.1 mine) below
      exact ⟨fun var owns => same var owns ▸ hole.1 var owns, hole.2⟩
    · have full := (full.2 (not_exists.1 mine)).2
      exact ⟨fun var owns => same var owns ▸ full.1 var owns, full.2⟩

theorem loan_exit {region target writes} (popped : m.Popped m' call.frame)
    (loan : Loan call.caller.setting m' region target writes) :
    Loan call.callee.setting m region target writes ∧
      ∀ a, region.covers a → call.frame.outlivedBy a.root := by
  cases loan with
  | view listed =>
    obtain ⟨listed, stays⟩ := popped.views.1 listed
    refine ⟨.view (s := call.callee.setting) listed, fun a covers => ?_⟩
    obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
    exact stays.resolve_right (by simp [Window.isEmpty_eq_false.2 ⟨path, admits⟩])
  | lease known listed holds =>
    exact ⟨.lease (.inl known) (popped.leases ▸ listed)
      (holds_iff.2 fun _ via => (popped.views.1 (holds_iff.1 holds _ via)).1),
      fun a covers => (call.modest_callee.leases (.inl known) covers).1⟩

theorem leave (h : call.callee.Inv state m) (check : call.callee.c.mayLeave state returns)
    (popped : m.Popped m' call.frame) :
    call.caller.Inv (call.state.resume call.arguments returns) m' := by
  have look {a head} (there : m'.look a = some head) :
      call.frame.outlivedBy a.root ∧ m.look a = some head := by
    obtain ⟨_, got, rfl⟩ := Option.map_eq_some_iff.1 there
    exact ((popped.get h.laid.reserved).1 got).imp_right Memory.look_of_get
  refine ⟨call.inv.wf, ⟨fun there => ?_, popped.shares ▸ fun mem => { h.sound.stocked mem with },
    fun there => ?_, fun filled => ?_,
    fun loan => ?_, fun loan => ?_, popped.clock ▸ h.sound.started,
    fun listed => popped.clock ▸ h.sound.viewsBorn (popped.views.1 listed).1,
    fun known => popped.clock ▸ h.sound.leasesBorn (.inl known)⟩, ?_⟩
  · exact popped.shares ▸ h.sound.typed (look there).2
  · exact (call.outline_exit check (look there).1).1 (h.sound.hole (look there).2)
  · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    exact (call.outline_exit check (look is).1).2 (h.sound.full ((look is).2 ▸ is ▸ filled))
  · obtain ⟨loan, below⟩ := call.loan_exit popped loan
    exact (h.sound.valid loan).transfer fun a covers =>
      popped.root_below h.laid.reserved (below a covers)
  · obtain ⟨loan, below⟩ := call.loan_exit popped loan
    exact (h.sound.opens loan).imp_right fun opens a covers =>
      (opens a covers).imp_right (call.outline_exit check (below a covers)).2
  · exact Memory.Laid.pop (frame := call.frame) h.laid call.inv.laid.size popped

end Call

end Tenure.Ownership

import Tenure.Check.Ownership.Calls
import Tenure.Proof.Ownership.Places

/-! # Passing arguments, and the scope of the callee -/

namespace Tenure.Ownership

variable {s : Scope} {state : Presence} {m : Memory} {arguments : Arguments} {var : Var}
  {index : Nat}
  {leases : List (Option Lease)} {place : Place} {parameter : Parameter} {root : Root} {t : TypeId}
  {a : Address}

theorem Presence.facts_setAll {α} (items : List α) (chosen : α → Bool) (name : α → Var)
    (new : α → Facts)
    (state : Presence) (var) :
    let after := items.foldr (init := state) fun item state =>
      if chosen item then state.set (name item) (new item) else state
    (∃ item ∈ items, chosen item ∧ name item = var ∧ after.facts var = new item) ∨
      (∀ item ∈ items, chosen item → name item ≠ var) ∧ after.facts var = state.facts var := by
  induction items with
  | nil => simp
  | cons item items ih => simp only [List.foldr_cons] at *; grind [facts_set]

theorem Context.facts_initial {c : Context} :
    c.initial.facts var = c.function.parameters[var]?.elim .gone (atEntry ·.mode) := by
  obtain ⟨_, mem, -, rfl, is⟩ | ⟨missing, is⟩ := Presence.facts_setAll c.function.parameters.zipIdx
    (fun _ => true) (·.2) (atEntry ·.1.mode) {} var
  · exact is.trans (by simp [List.mem_zipIdx_iff_getElem?.1 mem])
  · refine is.trans ?_
    cases declared : c.function.parameters[var]? with
    | none => simp
    | some parameter =>
      exact (missing (parameter, var) (List.mem_zipIdx_iff_getElem?.2 declared) rfl rfl).elim

namespace Scope

/-- What a parameter is given. -/
structure Passes (s : Scope) (state : Presence) (m : Memory) (place : Place) (parameter : Parameter)
    (lease : Option Lease) : Prop where
  owned : parameter.mode.owns → lease = some ⟨m.clock, { address := s.address place.var [] }⟩ ∧
    (state.facts place.var).Implies (atEntry parameter.mode) ∧
      ∃ t, s.c.ownedType place.var = some t ∧ parameter.target = .one t
  lent {birth pointer} : parameter.mode.owns = false → lease = some ⟨birth, pointer⟩ →
    birth = m.clock ∧ s.Reaches state m place.var pointer parameter.target pointer.writable ∧
      (parameter.mode = .inout → pointer.writable) ∧ (pointer.writable → parameter.target ≠ .shell)

theorem Inv.lendAll (h : s.Inv state m) : s.Inv (state.lendAll arguments) m := by
  induction arguments generalizing state with
  | nil => exact h
  | cons argument arguments ih =>
    refine ih (state := if argument.2.mode = .inout then state.lend argument.1 else state) ?_
    split
    · exact h.weaken Presence.implies_lend
    · exact h

theorem Inv.lease [Alive s.c.program m] (h : s.Inv state m)
    (check : s.c.mayPass state place parameter) :
    Yields (m.lease s.frame place parameter)
      (∀ lease ∈ ·, s.Passes state m place parameter lease) := by
  unfold Context.mayPass at check
  split at check
  next owns =>
    obtain ⟨bare, typed, implies⟩ := of_decide_eq_true check
    obtain ⟨t, isLocal, target⟩ := (Option.any_eq_true ..).1 typed
    have bound := h.wf.count ▸ (localType_eq_some.1 isLocal).1
    have writable : parameter.mode ≠ .lent := fun lent => by simp [lent, Mode.owns] at owns
    simp [Memory.lease, Memory.locate, Memory.start, List.getElem?_eq_none bound, bare, Memory.walk,
      Frame.owner, h.wf.local_eq isLocal, writable]
    exact ⟨fun _ => ⟨rfl, Facts.implies_sound implies, t, owned_of_local isLocal,
      of_decide_eq_true target⟩,
      by simp [owns]⟩
  next borrows =>
    obtain ⟨data, located⟩ := h.grants check
    unfold Memory.lease
    split <;> rename_i is <;> rw [is] at located
    · simp
    · rename_i pointer
      rintro _ ⟨⟩
      refine ⟨(absurd · borrows), ?_⟩
      rintro _ _ - ⟨⟩
      have reaches : s.Reaches _ _ _ _ _ _ := located
      have writes : (pointer.writable && parameter.mode ≠ .lent) =
          decide (parameter.mode = .inout) := by
        have := fun asked => (reaches.opens asked).1
        cases mode : parameter.mode <;> simp_all [Mode.owns]
      simp only [writes]
      refine ⟨trivial, ⟨⟨reaches.born, reaches.rooted, fun covers => ?_⟩, reaches.fits,
        fun asked => ⟨asked, (reaches.opens asked).2⟩⟩, decide_eq_true, data⟩
      have guards := reaches.guards covers
      exact ⟨fun via => (guards.via via).imp_right fun only asked => only (reaches.opens asked).1,
        guards.direct, guards.near⟩
    · rintro _ ⟨⟩
      exact ⟨(absurd · borrows), nofun⟩
    · exact located

theorem Inv.leaseAll [Alive s.c.program m] (h : s.Inv state m)
    (check : ∀ argument ∈ arguments, s.c.mayPass state argument.1 argument.2) :
    Yields (m.leaseAll s.frame (arguments.map (·.1)) (arguments.map (·.2))) fun result =>
      ∀ leases ∈ result, leases.length = arguments.length ∧ ∀ (var : Var) place parameter,
        arguments[var]? = some (place, parameter) →
          ∃ lease, leases[var]? = some lease ∧ s.Passes state m place parameter lease := by
  induction arguments with
  | nil => simp [Memory.leaseAll]
  | cons argument arguments ih =>
    obtain ⟨first, rest⟩ := List.forall_mem_cons.1 check
    refine (h.lease first).bind ?_
    rintro (_ | lease) passes
    · simp
    refine (ih rest).bind ?_
    rintro (_ | leases) others _ ⟨⟩
    refine ⟨by simp [(others _ rfl).1], ?_⟩
    rintro (_ | var) _ _ is
    · cases is; exact ⟨_, rfl, passes _ rfl⟩
    · exact (others _ rfl).2 var _ _ is

end Scope

theorem eq_of_areApart {i j : Nat} {first second} (apart : Context.areApart arguments)
    (left : arguments[i]? = some first) (right : arguments[j]? = some second)
    (same : first.1.var = second.1.var) (owns : first.2.mode.owns) : i = j := by
  have apart := List.pairwise_iff_getElem.1 (of_decide_eq_true apart)
  obtain ⟨_, rfl⟩ := List.getElem?_eq_some_iff.1 left
  obtain ⟨_, rfl⟩ := List.getElem?_eq_some_iff.1 right
  have := apart i j ‹_› ‹_›
  have := apart j i ‹_› ‹_›
  grind

/-- A call whose arguments have been found. -/
structure Call where
  caller : Scope
  state : Presence
  memory : Memory
  index : Nat
  arguments : Arguments
  leases : List (Option Lease)
  inv : caller.Inv state memory
  modest : caller.Modest
  parameters : (caller.c.program.function index).parameters = arguments.map (·.2)
  apart : Context.areApart arguments
  count : leases.length = arguments.length
  passes (var : Var) (place parameter) : arguments[var]? = some (place, parameter) →
    ∃ lease, leases[var]? = some lease ∧ caller.Passes state memory place parameter lease

namespace Call

variable (call : Call)

abbrev frame : Frame :=
  ⟨call.caller.frame.thread, call.index, (call.memory.stack call.caller.frame.thread).size,
    (call.caller.c.program.function call.index).locals, call.leases⟩

abbrev callee : Scope where
  c := { call.caller.c with function := call.caller.c.program.function call.index }
  frame := call.frame
  below := call.caller.below ++ call.caller.frame.locals
  leases lease target := call.caller.leases lease target ∨ ∃ (var : Var), ∃ place parameter,
    call.arguments[var]? = some (place, parameter) ∧ parameter.mode.owns = false ∧
      call.leases[var]? = some (some lease) ∧ parameter.target = target
  home var := call.arguments[var]?.elim (call.frame.local var).root (call.caller.home ·.1.var)
  outer := call.caller.outline call.state

theorem declared : call.callee.c.function.parameters[var]? = some parameter ↔
    ∃ place, call.arguments[var]? = some (place, parameter) := by
  simp [call.parameters]

theorem outlived_of_root (there : (call.memory.root root).isSome) : call.frame.outlivedBy root := by
  cases root <;> simp
  rintro rfl
  exact Memory.lt_size_of_root there

theorem outlived_mono (outlived : call.caller.frame.outlivedBy root) :
    call.frame.outlivedBy root := by
  cases root <;> simp at outlived ⊢
  have := call.inv.laid.size
  have := call.inv.wf.base
  grind

/-- The callee's variable is a local of the caller's, which has this type. -/
structure Handed (var : Var) (place : Place) (parameter : Parameter) (t : TypeId) : Prop where
  argument : call.arguments[var]? = some (place, parameter)
  owns : parameter.mode.owns
  inner : call.callee.c.ownedType var = some t
  outer : call.caller.c.ownedType place.var = some t
  home : call.callee.home var = call.caller.home place.var
  below : call.frame.outlivedBy (call.caller.home place.var)

theorem handed (argument : call.arguments[var]? = some (place, parameter))
    (owns : parameter.mode.owns) :
    ∃ t, call.Handed var place parameter t := by
  obtain ⟨_, -, passes⟩ := call.passes _ _ _ argument
  obtain ⟨-, -, t, owned, target⟩ := passes.owned owns
  obtain ⟨_, got⟩ := call.inv.root owned
  refine ⟨t, argument, owns, Scope.ownedType_eq_some.2 (.inr ⟨_, ?_, owns⟩),
    owned, by simp [argument], ?_⟩
  · exact call.declared.2 ⟨place, by rw [argument, ← target]⟩
  · exact call.outlived_of_root (by simp_all [Memory.get])

theorem home_local (bound : call.callee.c.function.parameters.length ≤ var) :
    call.callee.home var = (call.frame.local var).root := by
  simp [call.parameters] at bound
  simp [List.getElem?_eq_none bound]

/-- What the callee owns has been handed to it, or is new. -/
theorem owned_cases (owned : call.callee.c.ownedType var = some t) :
    (∃ place parameter, call.Handed var place parameter t) ∨ call.callee.c.localType var = some t ∧
      call.callee.home var = (call.frame.local var).root := by
  obtain isLocal | ⟨mode, declared, owns⟩ := Scope.ownedType_eq_some.1 owned
  · exact .inr ⟨isLocal, call.home_local (Scope.localType_eq_some.1 isLocal).1⟩
  · obtain ⟨place, argument⟩ := call.declared.1 declared
    obtain ⟨_, handed⟩ := call.handed argument owns
    cases owned.symm.trans handed.inner
    exact .inl ⟨_, _, handed⟩

theorem handed_of_below (owns : call.callee.Owns var root) (below : call.frame.outlivedBy root) :
    ∃ place parameter t, call.Handed var place parameter t ∧
      root = call.caller.home place.var := by
  obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owns.1
  obtain ⟨_, _, handed⟩ | ⟨-, home⟩ := call.owned_cases owned
  · exact ⟨_, _, _, handed, handed.home ▸ owns.2⟩
  · rw [owns.2, home, Frame.outlivedBy_local] at below
    cases below

theorem lent {lease} (argument : call.arguments[var]? = some (place, parameter))
    (borrows : parameter.mode.owns = false) (given : call.leases[var]? = some (some lease)) :
    lease.birth = call.memory.clock ∧
      call.caller.Reaches call.state call.memory place.var lease.pointer parameter.target
        lease.pointer.writable ∧ (parameter.mode = .inout → lease.pointer.writable) ∧
      (lease.pointer.writable → parameter.target ≠ .shell) := by
  obtain ⟨_, is, passes⟩ := call.passes _ _ _ argument
  exact passes.lent borrows (Option.some.inj (is.symm.trans given))

theorem injective {other} (left : call.callee.Owns var root) (right : call.callee.Owns other root) :
    var = other := by
  obtain ⟨_, owned⟩ := Option.isSome_iff_exists.1 left.1
  obtain ⟨_, owned'⟩ := Option.isSome_iff_exists.1 right.1
  have same := left.2.symm.trans right.2
  obtain ⟨_, _, one⟩ | ⟨-, home⟩ := call.owned_cases owned <;>
    obtain ⟨_, _, two⟩ | ⟨-, home'⟩ := call.owned_cases owned'
  · refine eq_of_areApart call.apart one.argument two.argument ?_ one.owns
    exact call.inv.wf.injective (Scope.owns one.outer)
      (by rw [← one.home, same, two.home]; exact Scope.owns two.outer)
  · exact nomatch (home' ▸ same ▸ one.home ▸ one.below).symm.trans Frame.outlivedBy_local
  · exact nomatch (home ▸ same ▸ two.home ▸ two.below).symm.trans Frame.outlivedBy_local
  · exact Nat.add_left_cancel (Root.stack.inj (home.symm.trans (same.trans home'))).2.1

theorem modest_callee : call.callee.Modest where
  foreign on other := by
    rename_i a _
    have off : ¬a.root.On call.caller.frame.thread := fun ⟨_, _, own⟩ =>
      have ⟨_, _, foreign⟩ := on
      other (Root.stack.inj (foreign.symm.trans own)).1
    exact (call.modest.foreign on other).imp (call.inv.wf.outline_off off).1.2
      (call.inv.wf.outline_off off).2.2
  leases known covers := by
    obtain known | ⟨_, _, _, argument, borrows, given, -⟩ := known
    · exact (call.modest.leases known covers).imp_left call.outlived_mono
    · have reaches := (call.lent argument borrows given).2.1
      exact ⟨call.outlived_of_root (reaches.rooted covers).1, ((reaches.guards covers).near · rfl)⟩

theorem guards {lease target} (known : call.callee.leases lease target)
    (covers : lease.pointer.covers a) :
    call.callee.Guards none lease.pointer a := by
  have below := (call.modest_callee.leases known covers).1
  obtain known | ⟨var, place, parameter, argument, borrows, given, -⟩ := known
  · have guards := call.inv.wf.guards known covers
    refine ⟨guards.via, fun direct owns => ?_, nofun⟩
    obtain ⟨_, _, _, handed, root⟩ := call.handed_of_below owns below
    exact nomatch guards.direct direct (root ▸ Scope.owns handed.outer)
  · have reaches := (call.lent argument borrows given).2.1
    refine ⟨(reaches.guards covers).via, fun direct owns => ?_, nofun⟩
    obtain ⟨_, _, _, handed, root⟩ := call.handed_of_below owns below
    have same := Option.some.inj
      ((reaches.guards covers).direct direct (root ▸ Scope.owns handed.outer))
    obtain rfl := eq_of_areApart call.apart handed.argument argument same.symm handed.owns
    cases argument.symm.trans handed.argument
    cases borrows.symm.trans handed.owns

theorem wf : call.callee.Wf where
  weights := call.inv.wf.weights
  locals := rfl
  base := call.inv.laid.size
  count := by simp [call.parameters, call.count]
  homeLocal := call.home_local
  injective := call.injective
  placed owned := by
    obtain ⟨_, _, handed⟩ | ⟨isLocal, home⟩ := call.owned_cases owned
    · obtain ⟨index, home, type⟩ := call.inv.wf.placed handed.outer
      exact ⟨index, handed.home.trans home,
        (Array.getElem?_append_left (Array.getElem?_eq_some_iff.1 type).1).trans type⟩
    · have type : call.frame.locals[_]? = _ := (Scope.localType_eq_some.1 isLocal).2
      refine ⟨_, home.trans (by rw [Frame.local_root, Array.getD_eq_getD_getElem?, type]; rfl), ?_⟩
      rw [Array.getElem?_append_right (by simp [call.inv.laid.size])]
      simpa [call.inv.laid.size] using type
  owned declared owns := by
    obtain ⟨place, argument⟩ := call.declared.1 declared
    obtain ⟨_, handed⟩ := call.handed argument owns
    obtain ⟨_, given, passes⟩ := call.passes _ _ _ argument
    obtain ⟨rfl, -, t, -, target⟩ := passes.owned owns
    rw [Scope.address, handed.home]
    exact ⟨handed.below, _, t, target, given⟩
  lent declared borrows given :=
    have ⟨_, argument⟩ := call.declared.1 declared
    have known : call.callee.leases _ _ := .inr ⟨_, _, _, argument, borrows, given, rfl⟩
    ⟨known, (call.lent argument borrows given).2.2.1,
      fun _ direct covers => (call.modest_callee.leases known covers).2 direct⟩
  guards := call.guards
  globals index path := by
    simpa only [call.inv.wf.outline_off (a := ⟨.global index, path⟩) (by simp [Root.On])] using
      call.inv.wf.globals index path
  vaults index t path := by
    simpa only [call.inv.wf.outline_off (a := ⟨.vault index t, path⟩) (by simp [Root.On])] using
      call.inv.wf.vaults index t path

end Call

end Tenure.Ownership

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

theorem below_of_root (there : (m.root root).isSome) : root.Below m.stack.size := by
  cases root <;> simp_all [Memory.root]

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

theorem Inv.lease (h : s.Inv state m) (check : s.c.mayPass state place parameter) :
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
        guards.direct⟩
    · rintro _ ⟨⟩
      exact ⟨(absurd · borrows), nofun⟩
    · exact located

theorem Inv.leaseAll (h : s.Inv state m)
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
  parameters : (caller.c.program.function index).parameters = arguments.map (·.2)
  apart : Context.areApart arguments
  count : leases.length = arguments.length
  passes (var : Var) (place parameter) : arguments[var]? = some (place, parameter) →
    ∃ lease, leases[var]? = some lease ∧ caller.Passes state memory place parameter lease

namespace Call

variable (call : Call)

abbrev base : Nat := call.memory.stack.size

abbrev callee : Scope where
  c := { call.caller.c with function := call.caller.c.program.function call.index }
  frame := ⟨call.index, call.base, call.leases⟩
  callers := call.caller.frame :: call.caller.callers
  leases lease target := call.caller.leases lease target ∨ ∃ (var : Var), ∃ place parameter,
    call.arguments[var]? = some (place, parameter) ∧ parameter.mode.owns = false ∧
      call.leases[var]? = some (some lease) ∧ parameter.target = target
  home var := call.arguments[var]?.elim (call.base + var) (call.caller.home ·.1.var)
  outer := call.caller.outline call.state

theorem declared : call.callee.c.function.parameters[var]? = some parameter ↔
    ∃ place, call.arguments[var]? = some (place, parameter) := by
  simp [call.parameters]

theorem typeAt_below (below : a.root.Below call.base) :
    call.callee.setting.typeAt a = call.caller.setting.typeAt a := by
  obtain ⟨_ | _, path⟩ := a
  · simp only [Root.stack_below] at below
    simp only [Program.typeAt]
    rw [Program.rootType, if_neg (Nat.not_le.2 below)]
  · rfl

/-- The callee's variable is a local of the caller's, which has this type. -/
structure Handed (var : Var) (place : Place) (parameter : Parameter) (t : TypeId) : Prop where
  argument : call.arguments[var]? = some (place, parameter)
  owns : parameter.mode.owns
  inner : call.callee.c.ownedType var = some t
  outer : call.caller.c.ownedType place.var = some t
  home : call.callee.home var = call.caller.home place.var
  below : call.caller.home place.var < call.base

theorem handed (argument : call.arguments[var]? = some (place, parameter))
    (owns : parameter.mode.owns) :
    ∃ t, call.Handed var place parameter t := by
  obtain ⟨_, -, passes⟩ := call.passes _ _ _ argument
  obtain ⟨-, -, t, owned, target⟩ := passes.owned owns
  obtain ⟨_, got⟩ := call.inv.root owned
  refine ⟨t, argument, owns, Scope.ownedType_eq_some.2 (.inr ⟨_, ?_, owns⟩),
    owned, by simp [argument], ?_⟩
  · exact call.declared.2 ⟨place, by rw [argument, ← target]⟩
  · simp [Memory.get, Memory.root] at got
    grind

theorem home_local (bound : call.callee.c.function.parameters.length ≤ var) :
    call.callee.home var = call.base + var := by
  simp [call.parameters] at bound
  simp [List.getElem?_eq_none bound]

/-- What the callee owns has been handed to it, or is new. -/
theorem owned_cases (owned : call.callee.c.ownedType var = some t) :
    (∃ place parameter, call.Handed var place parameter t) ∨
      call.callee.c.localType var = some t ∧ call.callee.home var = call.base + var := by
  obtain isLocal | ⟨mode, declared, owns⟩ := Scope.ownedType_eq_some.1 owned
  · exact .inr ⟨isLocal, call.home_local (Scope.localType_eq_some.1 isLocal).1⟩
  · obtain ⟨place, argument⟩ := call.declared.1 declared
    obtain ⟨_, handed⟩ := call.handed argument owns
    cases owned.symm.trans handed.inner
    exact .inl ⟨_, _, handed⟩

theorem handed_of_below (owns : call.callee.Owns var root) (below : root.Below call.base) :
    ∃ place parameter t, call.Handed var place parameter t ∧
      root = .stack (call.caller.home place.var) := by
  obtain ⟨t, owned⟩ := Option.isSome_iff_exists.1 owns.1
  obtain ⟨_, _, handed⟩ | ⟨-, home⟩ := call.owned_cases owned
  · exact ⟨_, _, _, handed, handed.home ▸ owns.2⟩
  · have := below _ owns.2
    omega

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
  have same := Root.stack.inj (left.2.symm.trans right.2)
  obtain ⟨_, _, one⟩ | ⟨-, home⟩ := call.owned_cases owned <;>
    obtain ⟨_, _, two⟩ | ⟨-, home'⟩ := call.owned_cases owned'
  · refine eq_of_areApart call.apart one.argument two.argument ?_ one.owns
    exact call.inv.wf.injective (Scope.owns one.outer)
      (by rw [← one.home, same, two.home]; exact Scope.owns two.outer)
  · have := one.home; have := one.below; omega
  · have := two.home; have := two.below; omega
  · exact Nat.add_left_cancel (home.symm.trans (same.trans home'))

theorem guards {lease target} (known : call.callee.leases lease target)
    (covers : lease.pointer.covers a) :
    a.root.Below call.base ∧ call.callee.Guards none lease.pointer a := by
  obtain known | ⟨var, place, parameter, argument, borrows, given, -⟩ := known
  · obtain ⟨below, guards⟩ := call.inv.wf.guards known covers
    have below : a.root.Below call.base := fun index stack =>
      Nat.lt_of_lt_of_eq (Nat.lt_add_right _ (below index stack)) call.inv.size.symm
    refine ⟨below, guards.via, fun direct owns => ?_⟩
    obtain ⟨_, _, _, handed, root⟩ := call.handed_of_below owns below
    exact nomatch guards.direct direct (root ▸ Scope.owns handed.outer)
  · have reaches := (call.lent argument borrows given).2.1
    have below := below_of_root (reaches.rooted covers)
    refine ⟨below, (reaches.guards covers).via, fun direct owns => ?_⟩
    obtain ⟨_, _, _, handed, root⟩ := call.handed_of_below owns below
    have same := Option.some.inj
      ((reaches.guards covers).direct direct (root ▸ Scope.owns handed.outer))
    obtain rfl := eq_of_areApart call.apart handed.argument argument same.symm handed.owns
    cases argument.symm.trans handed.argument
    cases borrows.symm.trans handed.owns

theorem wf : call.callee.Wf where
  weights := call.inv.wf.weights
  function := rfl
  count := by simp [call.parameters, call.count]
  homeLocal := call.home_local
  injective := call.injective
  type owned := by
    obtain ⟨_, _, handed⟩ | ⟨isLocal, home⟩ := call.owned_cases owned
    · rw [Scope.address, handed.home, call.typeAt_below (by simpa using handed.below)]
      exact call.inv.wf.type handed.outer
    · rw [Scope.address, home]
      simpa [Program.typeAt, Program.rootType, Program.partType] using
        congrArg (·.getD 0) (Scope.localType_eq_some.1 isLocal).2
  owned declared owns := by
    obtain ⟨place, argument⟩ := call.declared.1 declared
    obtain ⟨_, handed⟩ := call.handed argument owns
    obtain ⟨_, given, passes⟩ := call.passes _ _ _ argument
    obtain ⟨rfl, -, t, -, target⟩ := passes.owned owns
    rw [Scope.address, handed.home]
    exact ⟨handed.below, _, t, target, given⟩
  lent declared borrows given :=
    have ⟨_, argument⟩ := call.declared.1 declared
    ⟨.inr ⟨_, _, _, argument, borrows, given, rfl⟩, (call.lent argument borrows given).2.2.1⟩
  guards := call.guards
  globals index path := by simp [Scope.outline, Scope.Owns, call.inv.wf.globals]

end Call

end Tenure.Ownership

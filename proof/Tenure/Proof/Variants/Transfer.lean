import Tenure.Proof.Variants.Places

/-! # If what `before` asks for holds, then so does the fact after the operation -/

namespace Tenure.Variants

variable {program : Program} {frame : Frame} {callers : List Frame} {m m' : Memory} {op : Op}
  {fact : Fact} {answer : Option Nat}

/-- Every watch, of any frame, but for those variables. -/
def Untouched (program : Program) (frame : Frame) (callers : List Frame) (vars : List Var)
    (root : Root) : Prop :=
  HasWatchType program (frame :: callers) root ∧ ∀ var ∈ vars, root ≠ (frame.local var).root

/-- Each place of the operation can be found. -/
def Locates (program : Program) (frame : Frame) (callers : List Frame) (m : Memory) (op : Op) :
    Prop :=
  ∀ place ∈ places op, Safe (m.locate frame place) fun found =>
    ∀ pointer, found = some pointer → Reached program frame callers m place.var (.of place) pointer

theorem Locates.execute (located : Locates program frame callers m op) :
    Safe (op.execute m frame answer) (After (Untouched program frame callers (changed op)) m) := by
  refine safe_execute (fun place listed => (located place listed).mono ?_) fun _ listed spared =>
    spared.2 _ listed rfl
  intro _ reached pointer found isChanged whole spared
  obtain empty | typed | own := (reached pointer found).exposed
  · simp [whole, Window.isEmpty] at empty
  · exact typed spared.1
  · exact spared.2 _ isChanged own

theorem untouched_of_survives {vars var route}
    (survives : survives program (program.function frame.function) fact vars)
    (listed : (var, route) ∈ fact.watches) :
    Untouched program frame callers vars (frame.local var).root := by
  have ⟨watch, unchanged⟩ := Bool.and_eq_true_iff.1 (List.all_eq_true.1 survives _ listed)
  refine ⟨Hidden.hasWatchType ⟨var, watch, rfl⟩, ?_⟩
  simp [Frame.local] at unchanged ⊢
  grind

theorem holds_after_borrow {to source kind}
    (located : Locates program frame callers m (.borrow to source kind))
    (done : Op.execute m frame answer (.borrow to source kind) = .ok (.done m'))
    (holds : (fact.without (.borrow to source kind)).Holds program frame m) :
    fact.Holds program frame m' := by
  obtain ⟨_ | pointer, found, done⟩ := Except.bind_eq_ok.1 done
  · cases done
  have agrees := ((located source (.head _)).of_ok found pointer rfl).agrees
  simp [Memory.vacant] at done
  obtain ⟨_, vacant, rfl, -, -, rfl⟩ := done
  refine holds.grow (spared := fun _ => True) (Evolves.refl.access.grant vacant) (by simp) (by simp)
    (List.filter_sublist.subset) fun var route listed => ?_
  by_cases isNew : var = to ∧ route.shell = .of source
  · obtain ⟨rfl, same⟩ := isNew
    refine .inr ⟨⟨m.clock, pointer.toRegion, kind⟩, ?_, by simp, fun _ _ leads => ?_⟩
    · simp [sight, Memory.get_grant, sightOf,
        Memory.get_set_self (m := m.access pointer _) (address := frame.local var) rfl vacant]
    · exact (agrees.spot_eq (same ▸ leads.shell) fun _ _ _ => Sees.there).symm
  · exact .inl (List.mem_filter.2 ⟨listed, by grind⟩)

theorem holds_after_literal (setting : Setting program frame callers m)
    (built : builds program (program.function frame.function) fact op)
    (done : op.execute m frame answer = .ok (.done m')) : fact.Holds program frame m' := by
  unfold builds at built
  split at built <;> simp only [Bool.and_eq_true, decide_eq_true_eq, Bool.false_eq_true] at built
  obtain ⟨rfl, plain⟩ := built
  have ⟨own, visible⟩ := setting.plain plain
  simp [Op.execute, Memory.vacant] at done
  obtain ⟨_, vacant, rfl, -, rfl⟩ := done
  exact .of_sight (.own own) (by simp [sight, Memory.get_set_self rfl vacant, sightOf]) visible

/-- Discarding a watch changes nothing else. -/
theorem Setting.discard {var how} (setting : Setting program frame callers m)
    (watch : isWatch program (program.function frame.function) var) :
    Safe (Op.execute m frame answer (.discard ⟨var, []⟩ how))
      (After (· ≠ (frame.local var).root) m) := by
  have own : frame.parameters[var]? = none :=
    List.getElem?_eq_none (setting.arity ▸ of_decide_eq_true (Bool.and_eq_true_iff.1 watch).1)
  refine safe_execute ?_ (by simp [changed])
  simp [places, Memory.locate, Memory.start, own, Memory.walk, Exposed, Frame.owner]

theorem holds_after (setting : Setting program frame callers m)
    (located : Locates program frame callers m op)
    (done : op.execute m frame answer = .ok (.done m'))
    (met :
      (before program (program.function frame.function) op fact).All (·.Holds program frame m)) :
    fact.Holds program frame m' := by
  unfold before at met
  split at met
  · exact holds_after_literal setting ‹_› done
  split at met <;> simp only [Needs.all_none, Needs.all_some, List.forall_mem_singleton] at met
  obtain ⟨survives, safe⟩ := Bool.and_eq_true_iff.1 ‹_›
  have spared := @untouched_of_survives program frame callers fact (changed op)
  unfold Fact.without at met
  split at met
  · exact holds_after_borrow located done met
  obtain quiet | isSealed := Bool.or_eq_true_iff.1 safe
  · unfold isQuiet at quiet
    split at quiet
    · exact met.evolves ((setting.discard quiet).of_ok done)
        (fun _ _ listed => (spared survives listed).2 _ (.head _))
        (.inr fun _ visible same => visible ⟨_, quiet, same⟩)
    all_goals grind
  · exact met.evolves (located.execute.of_ok done) (fun _ _ => spared survives) (.inl isSealed)

end Tenure.Variants

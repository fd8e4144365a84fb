import Tenure.Proof.Variants.Places

/-! # If what `before` asks for holds, then so does the fact after the operation -/

namespace Tenure.Variants

variable {program : Program} {frame : Frame} {m m' : Memory} {op : Op} {fact : Fact}
  {answer : Option Nat} {vars : List Var}

/-- Every watch, of any frame, but for those variables. -/
def Untouched (program : Program) (frame : Frame) (vars : List Var) (root : Root) : Prop :=
  HasWatchType program root ∧ ∀ var ∈ vars, root ≠ (frame.local var).root

/-- Each place of the operation can be found. -/
def Locates (program : Program) (frame : Frame) (m : Memory) (op : Op) :
    Prop :=
  ∀ place ∈ places op, Safe (m.locate frame place) fun found =>
    ∀ pointer, found = some pointer → Reached program frame m place.var (.of place) pointer

theorem Locates.execute (located : Locates program frame m op) :
    Safe (op.execute m frame answer) (After (Untouched program frame (changed op)) m) := by
  refine safe_execute (fun place listed => (located place listed).mono ?_) fun _ listed spared =>
    spared.2 _ listed rfl
  intro _ reached pointer found isChanged whole spared
  obtain empty | typed | own := (reached pointer found).exposed
  · simp [whole, Window.isEmpty] at empty
  · exact typed spared.1
  · exact spared.2 _ isChanged own

theorem hasWatchType_local {var} (locals : frame.locals = (program.function frame.function).locals)
    (watch : isWatch program (program.function frame.function) var) :
    HasWatchType program (frame.local var).root := by
  obtain ⟨type, found, watch⟩ := Option.any_eq_true _ _ |>.1 watch
  simpa [HasWatchType, Frame.local, Program.rootType, locals, found]

theorem holds_of_survives_in {spared}
    (locals : frame.locals = (program.function frame.function).locals) (so : Evolves spared m m')
    (spares : ∀ var, Untouched program frame vars (frame.local var).root →
      spared (frame.local var).root)
    (met : (survives vars fact).All (·.Holds program frame m)) : fact.Holds program frame m' := by
  unfold survives at met
  split at met <;> simp only [Needs.all_none, Needs.all_some, List.forall_mem_singleton] at met
  refine met.evolves so fun watch listed =>
    spares _ ⟨hasWatchType_local locals (met.born _ listed).1, ?_⟩
  have unchanged := List.all_eq_true.1 ‹_› _ listed
  simp [Frame.local] at unchanged ⊢
  grind

theorem holds_of_survives (locals : frame.locals = (program.function frame.function).locals)
    (so : Evolves (Untouched program frame vars) m m') :
    (survives vars fact).All (·.Holds program frame m) → fact.Holds program frame m' :=
  holds_of_survives_in locals so fun _ => id

theorem holds_after_borrow {to source kind var sight others}
    (located : Locates program frame m (.borrow to source kind))
    (done : Op.execute m frame answer (.borrow to source kind) = .ok (.done m'))
    (adds : adds program (program.function frame.function) to source var sight others)
    (holds : Fact.Holds program frame m ⟨others, none⟩) :
    Fact.Holds program frame m' ⟨(var, sight) :: others, none⟩ := by
  simp only [Variants.adds, Bool.and_eq_true, decide_eq_true_eq] at adds
  obtain ⟨⟨⟨⟨rfl, same⟩, isPlain⟩, watched⟩, isWatch⟩ := adds
  obtain ⟨_ | pointer, found, done⟩ := Except.bind_eq_ok.1 done
  · cases done
  have reached := same ▸ (located source (.head _)).of_ok found pointer rfl
  simp [Memory.vacant] at done
  obtain ⟨_, vacant, rfl, -, -, rfl⟩ := done
  refine holds.watch (view := ⟨m.clock, pointer.toRegion, kind⟩) (Evolves.refl.access.grant vacant)
    watched isWatch (reached.leads isPlain) reached.unvaulted ?_ (by simp)
  simp [Holding, Variants.sight, Memory.get_grant, sightOf,
    Memory.get_set_self (m := m.access pointer _) (address := frame.local var) rfl vacant]

theorem holds_after (locals : frame.locals = (program.function frame.function).locals)
    (located : Locates program frame m op) (done : op.execute m frame answer = .ok (.done m'))
    (met :
      (before program (program.function frame.function) op fact).All (·.Holds program frame m)) :
    fact.Holds program frame m' := by
  have so : Evolves _ m m' := located.execute.of_ok done
  unfold before at met
  split at met
  · split at met
    · exact holds_of_survives locals so (by simpa [survives, changed] using met)
    refine holds_after_borrow located done (by simp_all) ?_
    split at met
    next none => exact List.isEmpty_iff.1 none ▸ .trivial
    · simpa using met
  · exact holds_of_survives locals so met

end Tenure.Variants

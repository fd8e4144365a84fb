import Tenure.Check.Ownership
import Tenure.Proof.Ownership.Writes

/-! # What it means that the check accepts some code -/

namespace Tenure.Ownership.Context

variable (c : Context) (heads : Heads)

def Arrives (label : Label) (state : Presence) : Prop :=
  c.function.blocks[label]? = some .halt ∨ bearsOut heads (label, state)

def Recovers (mayFail : Bool) (failed : Option Label) (state : Presence) : Prop :=
  mayFail → ∃ label, failed = some label ∧ c.Arrives heads label state

/-- A switch on a value of this type goes on without learning from it. -/
def Blind (state : Presence) (label : Nat → Label) (t : TypeId) : Prop :=
  (c.program.shape t = .scalar ∨ ∃ variants, c.program.shape t = .sum variants) ∧
    ∀ tag, c.Arrives heads (label tag) state

def Branches (state : Presence) (var : Var) (label : Nat → Label) : Spot → Prop
  | .owned path t => (state.facts var).isPresent path ∧ (c.Blind heads state label t ∨
      ∃ variants, c.program.shape t = .sum variants ∧ ∀ tag < variants.size,
        (state.facts var).mayExist (path ++ [.part tag]) →
        c.Arrives heads (label tag)
          (state.set var ((state.facts var).missed (.except path [.part tag]))))
  | .whole target _ => ∃ t, target = .one t ∧ c.Blind heads state label t

def Accepts (state : Presence) : Code → Prop
  | .op op failed next => c.Recovers heads op.mayFail failed state ∧
      ∃ after, c.transfer state op = some after ∧ Accepts after next
  | .call index places panicked next => index < c.program.functions.size ∧ ∃ arguments : Arguments,
      places = arguments.map (·.1) ∧ (c.program.function index).parameters = arguments.map (·.2) ∧
      areApart arguments ∧
        (∀ argument ∈ arguments, c.mayPass (state.lendAll arguments) argument.1 argument.2) ∧
      c.Arrives heads panicked ((state.lendAll arguments).resume arguments false) ∧
      Accepts ((state.lendAll arguments).resume arguments true) next
  | .spawn to callee job marks next =>
    ∃ after, c.spawn state to callee job marks = some after ∧ Accepts after next
  | .join to handle next => ∃ after, c.join state to handle = some after ∧ Accepts after next
  | .goto label => c.Arrives heads label state
  | .switch place cases other failed => c.Recovers heads place.mayFail failed state ∧
      ∃ spot, c.locate state place = some spot ∧
        c.Branches heads state place.var (fun tag => (cases.lookup tag).getD other) spot
  | .test var indices present absent =>
    let path := indices.map .part
    let facts := state.facts var
    (c.ownedType var).isSome ∧ c.Arrives heads absent (state.set var (facts.missed (.all path))) ∧
      (facts.isEmpty path = false → c.Arrives heads present (state.set var (facts.found path)))
  | .ret => c.mayLeave state true
  | .unwind => c.mayLeave state false
  | .halt => True

variable {c heads} {state : Presence} {found out : Edges} {label : Label}

theorem all_edge : (c.edge label state found).all (bearsOut heads) ↔
    c.Arrives heads label state ∧ found.all (bearsOut heads) := by
  unfold edge Arrives
  split
  next halts => simp [halts]
  next goesOn => simp [eq_false goesOn]

theorem all_edges {α} {items : List α} {label : α → Label} {state : α → Presence} :
    (items.foldr (fun item => c.edge (label item) (state item)) found).all (bearsOut heads) ↔
      (∀ item ∈ items, c.Arrives heads (label item) (state item)) ∧ found.all (bearsOut heads) := by
  induction items <;> simp [all_edge, and_assoc, -List.all_eq_true, *]

theorem recovers {mayFail failed} (check : c.onFailure mayFail failed state found = some out)
    (good : out.all (bearsOut heads)) : c.Recovers heads mayFail failed state ∧
      found.all (bearsOut heads) := by
  cases mayFail
  · cases check; exact ⟨nofun, good⟩
  · obtain ⟨label, rfl, rfl⟩ := Option.map_eq_some_iff.1 check
    exact (all_edge.1 good).imp_left fun arrives _ => ⟨label, rfl, arrives⟩

theorem branches_sound {place labels} {label : Nat → Label} (listed : ∀ tag, label tag ∈ labels)
    (check : c.branches state place labels label found = some out)
    (good : out.all (bearsOut heads)) :
    (∃ spot, c.locate state place = some spot ∧ c.Branches heads state place.var label spot) ∧
      found.all (bearsOut heads) := by
  have blind {t} (check : (do
        guard (c.program.shape t matches .scalar | .sum _)
        return labels.foldr (c.edge · state) found) = some out) :
      c.Blind heads state label t ∧ found.all (bearsOut heads) := by
    obtain ⟨shape, ⟨⟩⟩ := guard_bind_eq_some.1 check
    refine (all_edges.1 good).imp_left fun arrives => ⟨?_, fun tag => arrives _ (listed tag)⟩
    split at shape <;> simp_all only [true_or, Shape.sum.injEq, exists_eq', or_true,
      Bool.false_eq_true]
  obtain ⟨spot, located, check⟩ := Option.bind_eq_some_iff.1 check
  split at check
  · obtain ⟨present, check⟩ := guard_bind_eq_some.1 check
    split at check
    next variants is =>
      cases check
      refine (all_edges.1 good).imp_left fun arrives => ⟨_, located, present, .inr ?_⟩
      exact ⟨variants, (Prod.mk.inj is).1, fun tag bound possible =>
        arrives tag (by simp [bound, possible])⟩
    · exact (blind check).imp_left fun blind => ⟨_, located, present, .inl blind⟩
  · exact (blind check).imp_left fun blind => ⟨_, located, _, rfl, blind⟩
  · contradiction

theorem lookup_mem {cases : List (Nat × Label)} {other tag} :
    (cases.lookup tag).getD other ∈ other :: cases.map (·.2) := by
  induction cases <;> grind

theorem accepts_of_edges {code} (check : c.edges state found code = some out)
    (good : out.all (bearsOut heads)) :
    c.Accepts heads state code ∧ found.all (bearsOut heads) := by
  induction code generalizing state found with
  | op _ _ _ ih =>
    obtain ⟨_, failure, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨_, transfer, check⟩ := Option.bind_eq_some_iff.1 check
    exact (recovers failure (ih check).2).imp_left (⟨·, _, transfer, (ih check).1⟩)
  | call index places _ _ ih =>
    obtain ⟨callee, exists_, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨⟨count, apart, passes⟩, check⟩ := guard_bind_eq_some.1 check
    refine (all_edge.1 (ih check).2).imp_left fun arrives =>
      ⟨(Array.getElem?_eq_some_iff.1 exists_).1,
      _, ?_, ?_, apart, List.all_eq_true.1 passes, arrives, (ih check).1⟩
    · exact (List.map_fst_zip (Nat.le_of_eq count)).symm
    · simp [Program.function, exists_, List.map_snd_zip (Nat.le_of_eq count.symm)]
  | spawn _ _ _ _ _ ih | join _ _ _ ih =>
    obtain ⟨_, transfer, check⟩ := Option.bind_eq_some_iff.1 check
    exact (ih check).imp_left (⟨_, transfer, ·⟩)
  | goto => cases check; exact all_edge.1 good
  | switch =>
    obtain ⟨_, failure, check⟩ := Option.bind_eq_some_iff.1 check
    obtain ⟨branches, good⟩ := branches_sound (fun _ => lookup_mem) check good
    exact (recovers failure good).imp_left (⟨·, branches⟩)
  | test =>
    obtain ⟨owned, ⟨⟩⟩ := guard_bind_eq_some.1 check
    split at good
    next empty => exact (all_edge.1 good).imp_left (⟨owned, ·, by simp [empty]⟩)
    · obtain ⟨present, good⟩ := all_edge.1 good
      exact (all_edge.1 good).imp_left (⟨owned, ·, fun _ => present⟩)
  | ret | unwind =>
    obtain ⟨leaves, ⟨⟩⟩ := Option.ite_none_right_eq_some.1 check
    exact ⟨leaves, good⟩
  | halt => cases check; exact ⟨trivial, good⟩

/-- An edge leads to a block that is accepted in a weaker state. -/
theorem Arrives.accepts (arrives : c.Arrives heads label state) (check : c.check heads) :
    ∃ code head, c.function.blocks[label]? = some code ∧ state.Implies head ∧
      c.Accepts heads head code := by
  obtain halts | bearsOut := arrives
  · exact ⟨_, state, halts, .refl, trivial⟩
  obtain ⟨head, claimed, implies⟩ := (Option.any_eq_true ..).1 bearsOut
  have bound : label < heads.size := by grind
  have block := List.all_eq_true.1 (Bool.and_eq_true_iff.1 check).2 label (List.mem_range.2 bound)
  simp only [checkBlock, show heads.getD label none = _ from claimed, Option.all_some] at block
  obtain ⟨out, edges, good⟩ := (Option.any_eq_true ..).1 block
  obtain ⟨code, exists_, edges⟩ := Option.bind_eq_some_iff.1 edges
  exact ⟨code, head, exists_, Presence.implies_sound implies, (accepts_of_edges edges good).1⟩

end Tenure.Ownership.Context

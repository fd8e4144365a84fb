import Tenure.Proof.Variants.Routes

/-! # What a fact means, and how long it stays true -/

namespace Tenure.Variants

/-- The needs can be met, and `holds` of each. -/
def Needs.All (needs : Needs) (holds : Fact → Prop) : Prop :=
  ∃ facts, needs = some facts ∧ ∀ fact ∈ facts, holds fact

namespace Needs

variable {needs others : Needs} {holds also : Fact → Prop}

@[simp] theorem all_none : ¬All none holds := by simp [All]
@[simp] theorem all_some {facts} : All (some facts) holds ↔ ∀ fact ∈ facts, holds fact := by
  simp [All]

@[simp] theorem all_and : (needs.and others).All holds ↔ needs.All holds ∧ others.All holds := by
  obtain _ | facts := needs <;> cases others <;> simp [Needs.and]
  induction facts <;> simp [*, and_assoc]

@[simp] theorem all_each {change} :
    (needs.each change).All holds ↔ needs.All fun fact => (change fact).All holds := by
  obtain _ | facts := needs <;> simp [each]
  induction facts <;> simp [*]

theorem All.mono (all : needs.All holds) (weaken : ∀ fact, holds fact → also fact) :
    needs.All also :=
  all.imp fun _ ⟨same, all⟩ => ⟨same, fun fact listed => weaken fact (all fact listed)⟩

end Needs

variable (program : Program) (frame : Frame) (m : Memory)

def Hidden (root : Root) : Prop :=
  ∃ var, isWatch program (program.function frame.function) var ∧ root = (frame.local var).root

/-- This is in the cell, which is no watch, and which the route's watches do watch. -/
structure Sees (watches : List (Var × Route)) (route : Route) (address : Address) (seen : Sight) :
    Prop where
  there : sight m address = some seen
  visible : ¬Hidden program frame address.root
  watched {var : Var} {view : View} : (var, route) ∈ watches →
    sight m (frame.local var) = some (.view view) → Watches view address

structure Fact.Holds (fact : Fact) : Prop where
  born {var : Var} {route : Route} : (var, route) ∈ fact.watches →
    ∃ view, sight m (frame.local var) = some (.view view) ∧ view.birth < m.clock
  known : (∀ var route, (var, route) ∈ fact.watches →
      ∃ view ∈ m.views, sight m (frame.local var) = some (.view view)) →
    ∃ address, Leads frame (Sees program frame m fact.watches) fact.route (address, none) ∧
      Sees program frame m fact.watches fact.route address (.number fact.tag)

/-- The local holds a view of the shell of whatever the route led to. -/
def NewWatch (m' : Memory) (var : Var) (route : Route) : Prop :=
  ∃ view, sight m' (frame.local var) = some (.view view) ∧ view.birth < m'.clock ∧
    ∀ watches address, Leads frame (Sees program frame m watches) route (address, none) →
      Watches view address

variable {program frame m} {m' : Memory} {spared : Root → Prop} {fact : Fact}

/-- A fact outlives any change that spares its watches, if it is sealed or its cells are spared too.
It may gain watches on the way. -/
theorem Fact.Holds.grow {watches} (holds : fact.Holds program frame m) (so : Evolves spared m m')
    (sparesWatches : ∀ var route, (var, route) ∈ fact.watches → spared (frame.local var).root)
    (sparesCells : fact.isSealed ∨ ∀ root, ¬Hidden program frame root → spared root)
    (kept : fact.watches ⊆ watches)
    (gained : ∀ var route, (var, route) ∈ watches →
      (var, route) ∈ fact.watches ∨ NewWatch program frame m m' var route) :
    Holds program frame m' { fact with watches } := by
  have old {var route} (listed : (var, route) ∈ fact.watches) :
    ∃ view, view.birth < m.clock ∧ sight m (frame.local var) = some (.view view) ∧
      sight m' (frame.local var) = some (.view view) :=
    have ⟨view, there, born⟩ := holds.born listed
    ⟨view, born, there, so.keeps there (.inl (sparesWatches _ _ listed))⟩
  refine ⟨fun listed => ?_, fun live => ?_⟩
  · obtain listed | ⟨view, there, born, -⟩ := gained _ _ listed
    · have ⟨view, born, _, there⟩ := old listed
      exact ⟨view, there, Nat.lt_of_lt_of_le born so.clock⟩
    · exact ⟨view, there, born⟩
  have alive {var route} (listed : (var, route) ∈ fact.watches) :
      ∃ view ∈ m'.views, view.birth < m.clock ∧ sight m (frame.local var) = some (.view view) := by
    have := old listed
    have := live _ _ (kept listed)
    grind
  have still (cell) (listed : cell ∈ fact.route.sights) (address seen)
      (leads : Leads frame (Sees program frame m fact.watches) cell (address, none))
      (sees : Sees program frame m fact.watches cell address seen) :
      Sees program frame m' watches cell address seen := by
    refine ⟨so.keeps sees.there ?_, sees.visible, fun listed there => ?_⟩
    · obtain isSealed | sparesCells := sparesCells
      · obtain ⟨var, watch⟩ : ∃ var, (var, cell) ∈ fact.watches := by
          simpa using List.all_eq_true.1 isSealed cell listed
        have ⟨view, listed, born, there⟩ := alive watch
        exact .inr ⟨view, listed, born, sees.watched watch there⟩
      · exact .inl (sparesCells _ sees.visible)
    · obtain listed | ⟨_, same, -, watching⟩ := gained _ _ listed
      · have ⟨_, _, before, same⟩ := old listed
        exact sees.watched listed (before.trans (same.symm.trans there))
      · cases same.symm.trans there
        exact watching _ _ leads
  have ⟨address, leads, sees⟩ := holds.known fun _ _ listed =>
    have ⟨view, listed, born, there⟩ := alive listed
    ⟨view, so.views listed born, there⟩
  exact ⟨address, leads.mono (still · <| .tail _ ·), still _ (.head _) _ _ leads sees⟩

theorem Fact.Holds.evolves (holds : fact.Holds program frame m) (so : Evolves spared m m')
    (sparesWatches : ∀ var route, (var, route) ∈ fact.watches → spared (frame.local var).root)
    (sparesCells : fact.isSealed ∨ ∀ root, ¬Hidden program frame root → spared root) :
    fact.Holds program frame m' :=
  holds.grow so sparesWatches sparesCells (List.Subset.refl _) fun _ _ => .inl

theorem Fact.Holds.access {pointer writes} (holds : fact.Holds program frame m) :
    fact.Holds program frame (m.access pointer writes) :=
  holds.evolves (spared := fun _ => True) Evolves.refl.access (by simp) (by simp)

theorem Fact.Holds.of_sight {route address tag}
    (leads : Leads frame (Sees program frame m []) route (address, none))
    (there : sight m address = some (.number tag)) (visible : ¬Hidden program frame address.root) :
    Holds program frame m ⟨route, tag, []⟩ :=
  ⟨nofun, fun _ => ⟨address, leads, there, visible, nofun⟩⟩

theorem not_hidden_local {var}
    (plain : isWatch program (program.function frame.function) var = false) :
    ¬Hidden program frame (frame.local var).root := by
  simp [Hidden, Frame.local, plain]

end Tenure.Variants

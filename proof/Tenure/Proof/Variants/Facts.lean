import Tenure.Proof.Shaped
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

/-- The local holds a view of the shell at the address. -/
def WatchedBy (var : Var) (address : Address) : Prop :=
  ¬InVault address.root ∧ ∃ view, Holding m (frame.local var) (.view view) ∧ Watches view address

/-- This is in the cell, and one of the watches is on it. -/
def Sees (watches : List (Var × Route)) (address : Address) (seen : Sight) : Prop :=
  Holding m address seen ∧ ∃ watch ∈ watches, WatchedBy frame m watch.1 address

def Live (watches : List (Var × Route)) : Prop :=
  ∀ watch ∈ watches, ∃ view ∈ m.views, Holding m (frame.local watch.1) (.view view)

structure Fact.Holds (fact : Fact) : Prop where
  born : ∀ watch ∈ fact.watches, isWatch program (program.function frame.function) watch.1 ∧
    ∃ view, Holding m (frame.local watch.1) (.view view) ∧ view.birth < m.clock
  watched : Live frame m fact.watches → ∀ watch ∈ fact.watches, ∃ there,
    Leads frame (Sees frame m fact.watches) watch.2 there ∧
      (there.2 = none → WatchedBy frame m watch.1 there.1)
  known : Live frame m fact.watches → ∀ route tag, fact.known = some (route, tag) → ∃ address,
    Leads frame (Sees frame m fact.watches) route (address, none) ∧
      Sees frame m fact.watches address (.number tag)

variable {program frame m} {m' : Memory} {spared : Root → Prop} {fact : Fact}
  {watches : List (Var × Route)} {route : Route} {address : Address} {seen : Sight}

theorem local_not_inVault {var} : ¬InVault (frame.local var).root := by simp [InVault, Frame.local]

theorem Fact.Holds.trivial : Holds program frame m ⟨[], none⟩ := ⟨nofun, nofun, nofun⟩

/-- If the watches are spared and have not ended by `m'`, then all that they saw is still so. -/
theorem Fact.Holds.lasts (holds : fact.Holds program frame m) (so : Evolves spared m m')
    (spares : ∀ watch ∈ fact.watches, spared (frame.local watch.1).root)
    (live : Live frame m' fact.watches) :
    Live frame m fact.watches ∧ ∀ watch ∈ fact.watches, ∀ address,
      WatchedBy frame m watch.1 address → WatchedBy frame m' watch.1 address ∧
        ∀ seen, Holding m address seen → Holding m' address seen := by
  have same (watch) (listed : watch ∈ fact.watches) :
      ∃ view ∈ m'.views, view.birth < m.clock ∧ Holding m (frame.local watch.1) (.view view) ∧
        Holding m' (frame.local watch.1) (.view view) := by
    obtain ⟨-, view, there, born⟩ := holds.born _ listed
    obtain ⟨_, alive, still⟩ := live _ listed
    cases (so.keeps there local_not_inVault (.inl (spares _ listed))).symm.trans still
    exact ⟨view, alive, born, there, still⟩
  refine ⟨fun watch listed => ?_, fun watch listed address ⟨outside, _, found, watches⟩ => ?_⟩ <;>
    obtain ⟨view, alive, born, there, still⟩ := same watch listed
  · exact ⟨view, so.views alive born, there⟩
  · cases there.symm.trans found
    exact ⟨⟨outside, _, still, watches⟩,
      fun _ sees => so.keeps sees outside (.inr ⟨_, alive, born, watches⟩)⟩

theorem Fact.Holds.sees_still (holds : fact.Holds program frame m) (so : Evolves spared m m')
    (spares : ∀ watch ∈ fact.watches, spared (frame.local watch.1).root)
    (live : Live frame m' fact.watches) :
    Sees frame m fact.watches address seen → Sees frame m' fact.watches address seen :=
  fun ⟨there, watch, listed, watched⟩ =>
    have ⟨watched, same⟩ := (holds.lasts so spares live).2 watch listed _ watched
    ⟨same _ there, watch, listed, watched⟩

/-- A fact outlives any change that spares its watches. -/
theorem Fact.Holds.evolves (holds : fact.Holds program frame m) (so : Evolves spared m m')
    (spares : ∀ watch ∈ fact.watches, spared (frame.local watch.1).root) :
    fact.Holds program frame m' where
  born watch listed :=
    have ⟨isWatch, view, there, born⟩ := holds.born watch listed
    ⟨isWatch, view, so.keeps there local_not_inVault (.inl (spares _ listed)),
      Nat.lt_of_lt_of_le born so.clock⟩
  watched live watch listed :=
    have ⟨was, lasts⟩ := holds.lasts so spares live
    have ⟨there, leads, watched⟩ := holds.watched was watch listed
    ⟨there, leads.mono (holds.sees_still so spares live),
      fun whole => (lasts _ listed _ (watched whole)).1⟩
  known live route tag known :=
    have ⟨address, leads, sees⟩ := holds.known (holds.lasts so spares live).1 route tag known
    ⟨address, leads.mono (holds.sees_still so spares live), holds.sees_still so spares live sees⟩

theorem Fact.Holds.access {pointer writes} (holds : fact.Holds program frame m) :
    fact.Holds program frame (m.access pointer writes) :=
  holds.evolves (spared := fun _ => True) Evolves.refl.access (by simp)

theorem Fact.Holds.sees {cells} (holds : fact.Holds program frame m)
    (live : Live frame m fact.watches) (watched : areWatched fact.watches cells)
    (listed : route ∈ cells) (leads : Leads frame (Holding m) route (address, none))
    (there : Holding m address seen) : Sees frame m fact.watches address seen := by
  obtain ⟨watch, listed, same⟩ := List.any_eq_true.1 (List.all_eq_true.1 watched _ listed)
  obtain ⟨_, also, watched⟩ := holds.watched live watch listed
  cases leads.unique (of_decide_eq_true same ▸ also.mono And.left)
  exact ⟨there, watch, listed, watched rfl⟩

/-- A switch on an enum that is watched. -/
theorem Fact.Holds.learn {tag} (holds : Holds program frame m ⟨watches, none⟩)
    (watched : areWatched watches route.sights)
    (leads : Leads frame (Holding m) route (address, none))
    (there : Holding m address (.number tag)) : Holds program frame m ⟨watches, (route, tag)⟩ := by
  refine ⟨holds.born, holds.watched, ?_⟩
  rintro live _ _ ⟨⟩
  exact ⟨address, leads.imp fun _ listed _ _ => holds.sees live watched (.tail _ listed),
    holds.sees live watched (.head _) leads there⟩

/-- A new watch, at the end of a route whose cells are watched. -/
theorem Fact.Holds.watch {var view} (holds : Holds program frame m ⟨watches, none⟩)
    (so : Evolves (fun _ => True) m m') (watched : areWatched watches route.cells)
    (isWatch : isWatch program (program.function frame.function) var)
    (leads : Leads frame (Holding m) route.shell (spot view.region))
    (outside : view.region.Unvaulted) (there : Holding m' (frame.local var) (.view view))
    (born : view.birth < m'.clock) : Holds program frame m' ⟨(var, route) :: watches, none⟩ := by
  have after := holds.evolves so (by simp)
  refine ⟨List.forall_mem_cons.2 ⟨⟨isWatch, view, there, born⟩, after.born⟩, fun live => ?_, nofun⟩
  have live := (List.forall_mem_cons.1 live).2
  have wider {address seen} :
      Sees frame m' watches address seen → Sees frame m' ((var, route) :: watches) address seen :=
    .imp_right (.imp fun _ => .imp_left (.tail _))
  have still {spot} (leads : Leads frame (Holding m) route spot) :=
    leads.imp fun _ listed _ _ leads there => wider <| holds.sees_still so (by simp) live <|
      holds.sees (holds.lasts so (by simp) live).1 watched listed leads there
  refine List.forall_mem_cons.2 ⟨?_, fun watch listed =>
    (after.watched live watch listed).imp fun _ => .imp_left (·.mono wider)⟩
  generalize same : spot view.region = found at leads
  cases leads with
  | nothing leads => exact ⟨_, still leads, nofun⟩
  | shell leads =>
    refine ⟨_, still leads, fun _ => ⟨?_, view, there, same⟩⟩
    obtain ⟨_, ⟨_, window⟩, _⟩ := view
    obtain ⟨rfl, whole⟩ := Prod.mk.inj same
    cases window <;> simp_all [Region.Unvaulted, InVault, Window.isEmpty]

end Tenure.Variants

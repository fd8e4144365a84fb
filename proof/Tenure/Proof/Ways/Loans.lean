import Tenure.Proof.Ways.Hops

/-! # Following ways, and the loans that they make -/

namespace Tenure

variable {heap small : Heap} {way other start rest : Way} {address cell : Address}
  {birth birth' : Nat} {writable writable' writes writes' : Bool} {view : View} {path : List Key}
  {ways ways' : Way → Prop}

namespace Reach

theorem address_eq (reach : Reach heap way address birth writable) : way.address = address := by
  cases reach <;> simp

/-- A way needs only the cells that it passes. -/
theorem transfer {heap'} (reach : Reach heap way address birth writable)
    (kept : ∀ start view rest, way = start ++ .through view :: rest →
      heap' (Way.address start) = some view) : Reach heap' way address birth writable := by
  induction reach with
  | own address => exact .own address
  | @via way _ _ _ last path reach _ admits ih =>
    refine .via (ih fun start view rest equal => ?_) (reach.address_eq ▸ kept _ _ _ rfl) admits
    exact kept start view (rest ++ .through last :: keys path) (by simp [equal])

theorem mono (reach : Reach small way address birth writable) (sub : small.Sub heap) :
    Reach heap way address birth writable := by
  induction reach with
  | own address => exact .own address
  | via _ live admits ih => exact .via ih (sub live) admits

theorem extend (reach : Reach heap way address birth writable) (path) :
    Reach heap (way ++ keys path) (address.extend path) birth writable := by
  cases reach with
  | own => exact Address.way_extend ▸ .own (address.extend path)
  | via reach live admits => simpa using reach.via live (Window.admits_append admits path)

/-- Each view on a way is in the cell that the way has reached by then. -/
theorem passes (reach : Reach heap (way ++ .through view :: rest) address birth writable) :
    ∃ birth' writable', Reach heap way way.address birth' writable' ∧ heap way.address = some view ∧
      (writable → writable' ∧ view.kind.exclusive) := by
  generalize equal : way ++ .through view :: rest = whole at reach
  induction reach generalizing rest with
  | own => exact absurd equal.symm Address.way_ne_via
  | via reach live _ ih =>
    obtain ⟨rfl, rfl, -⟩ | ⟨_, earlier, -⟩ := via_eq_via equal.symm
    · exact ⟨_, _, reach.address_eq ▸ reach, reach.address_eq ▸ live, by simp⟩
    · obtain ⟨_, _, reach, live, allows⟩ := ih earlier.symm
      exact ⟨_, _, reach, live, fun both => allows (Bool.and_eq_true_iff.1 both).1⟩

/-- Any way to write a view's cell will do for going on through the view. -/
theorem graft (reach : Reach heap (start ++ .through view :: rest) address birth writable)
    (stock : Reach heap other (Way.address start) birth' true) :
    ∃ writable', (writable → writable' = true) ∧
      Reach heap (other ++ .through view :: rest) address birth writable' := by
  generalize equal : start ++ .through view :: rest = whole at reach
  induction reach generalizing rest with
  | own => exact absurd equal.symm Address.way_ne_via
  | via reach live admits ih =>
    obtain ⟨rfl, rfl, rfl⟩ | ⟨_, earlier, rfl⟩ := via_eq_via equal.symm
    · exact ⟨_, by simp, stock.via (reach.address_eq ▸ live) admits⟩
    · obtain ⟨_, allows, grafted⟩ := ih earlier.symm
      have grafted := grafted.via live admits
      rw [List.append_assoc] at grafted
      exact ⟨_, by grind, grafted⟩

/-- A way that is not a local's own has a last view. -/
theorem last (reach : Reach heap way address birth writable) (positive : 0 < birth) :
    ∃ cell view, heap cell = some view ∧ view.birth = birth ∧ view.region.covers address ∧
      (writable → view.kind.exclusive) := by
  cases reach with
  | own => cases positive
  | via _ live admits => exact ⟨_, _, live, rfl, by simpa, by simp⟩

theorem isStack (ordered : Ordered heap) (reach : Reach heap way address birth true) :
    address.root.isStack := by
  generalize allowed : true = writable at reach
  cases reach with
  | own => rfl
  | @via _ _ _ _ view path _ live admits =>
    have home := Reach.own (heap := heap) (view.region.address.extend path)
    cases stack : (view.region.address.extend path).root.isStack
    · have := ordered.frozen (stack ▸ home) live (by simp_all) (by simpa)
      exact absurd (ordered.born live) (by omega)
    · exact allowed

/-- A way to write is a loan of each younger view of the same address. -/
theorem loan (reach : Reach heap way address birth true) (covers : view.region.covers address)
    (older : birth < view.birth) : ∃ path, Loan heap view path way := by
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  exact ⟨path, admits, birth, older, reach⟩

end Reach

theorem Loan.mono (loan : Loan small view path way) (sub : small.Sub heap) :
    Loan heap view path way :=
  let ⟨admits, birth, older, reach⟩ := loan
  ⟨admits, birth, older, reach.mono sub⟩

/-- No view has gained a loan. -/
def Heap.Settles (heap heap' : Heap) : Prop :=
  ∀ cell view path loan, heap' cell = some view → Loan heap' view path loan →
    Loan heap view path loan

theorem Ordered.anti (ordered : Ordered heap) (sub : small.Sub heap) : Ordered small where
  born live := ordered.born (sub live)
  unique live twin := ordered.unique (sub live) (sub twin)
  frozen reach live := ordered.frozen (reach.mono sub) (sub live)
  nested outer inner := ordered.nested (sub outer) (sub inner)

namespace Quiet

theorem anti (quiet : Quiet heap ways writes) (sub : small.Sub heap) : Quiet small ways writes :=
  fun _ _ _ _ live ends loan => quiet (sub live) ends (loan.mono sub)

theorem imp (quiet : Quiet heap ways writes) (fewer : ∀ way, ways' way → ways way)
    (milder : writes' → writes := by simp) : Quiet heap ways' writes' :=
  fun _ _ _ way live ends loan among => quiet live (by grind) loan (fewer way among)

/-- No view that the access would end is younger than the way that it came by. -/
theorem not_younger (quiet : Quiet heap ways writes) (among : ways way)
    (reach : Reach heap way address birth true) (live : heap cell = some view)
    (ends : writes || view.kind.exclusive) (covers : view.region.covers address) :
    view.birth ≤ birth :=
  Nat.le_of_not_lt fun older => let ⟨_, loan⟩ := reach.loan covers older; quiet live ends loan among

/-- After a write, nothing that was made through a view inside the place is left. -/
theorem childless (reach : Reach heap way address birth true)
    (quiet : Quiet heap (way <+: ·) true) :
    Quiet heap ((address.extend path).way ++ [.through view] <+: ·) true := by
  rintro _ child _ _ live ends ⟨admits, _, older, loan⟩ ⟨rest, rfl⟩
  rw [← List.append_cons] at loan
  obtain ⟨_, allows, grafted⟩ := loan.graft (by simpa using reach.extend path)
  exact quiet live ends ⟨admits, _, older, allows rfl ▸ grafted⟩ (by simp)

end Quiet

end Tenure

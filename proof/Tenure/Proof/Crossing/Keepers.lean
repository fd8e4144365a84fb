import Tenure.Proof.Crossing.Graded

/-!
# Each share that is not free has one keeper

That is a thread or a sealed vault, and all the handles to the share are with it.
-/

namespace Tenure

open Ownership

inductive Keeper
  | anyone
  | thread (id : ThreadId)
  | vault (index : Nat)
  deriving DecidableEq

/-- The keeper of each share. -/
def Keepers := Nat → Keeper

namespace Keepers

variable (keepers : Keepers)

/-- That keeper may have a handle to the share. -/
def Allow (keeper : Keeper) (share : Nat) : Prop := keepers share = .anyone ∨ keepers share = keeper

/-- The keeper of what is in the share. -/
def within (share : Nat) : Keeper := if keepers share = .anyone then .vault share else keepers share

/-- One keeper gives all that it has to another. -/
def pass (giver taker : Keeper) : Keepers :=
  fun share => if keepers share = giver then taker else keepers share

end Keepers

/-- The handles in the shares are with their keepers. -/
structure Housed (levels : Levels) (keepers : Keepers) (shares : Array Share) : Prop where
  free {index share} : shares[index]? = some share →
    (keepers index = .anyone ↔ levels.ofShare share = 0)
  kept {index share inner} : shares[index]? = some share → 0 < levels.of share.type →
    share.payload.Holds inner → keepers.Allow (keepers.within index) inner

/-- So are those in the stacks, given which thread each address is with. -/
def Stacked (program : Program) (levels : Levels) (holder : Address → ThreadId) (keepers : Keepers)
    (m : Memory) : Prop :=
  ∀ ⦃a share⦄, m.handleAt a = some share → 0 < levels.at program a →
    keepers.Allow (.thread (holder a)) share

structure Confined (program : Program) (levels : Levels) (holder : Address → ThreadId)
    (keepers : Keepers) (m : Memory) : Prop where
  stacked : Stacked program levels holder keepers m
  housed : Housed levels keepers m.shares

/-- What a handle repeats is with the thread that the handle is with. -/
def Uniform (program : Program) (levels : Levels) (holder : Address → ThreadId) : Prop :=
  ∀ ⦃a path t tie content⦄, program.typeAt a = some t → program.shape t = .handle tie content →
    0 < levels.at program (a.extend path) → holder (a.extend path) = holder a

variable {program : Program} {levels : Levels} {holder : Address → ThreadId} {keepers : Keepers}
  {m : Memory} {shares : Array Share} {share : Share} {index inner : Nat} {a : Address}
  {id : ThreadId} {keeper giver taker : Keeper} {value : Value}

theorem Keepers.Allow.pass (allowed : keepers.Allow keeper index) (real : giver ≠ .anyone) :
    (keepers.pass giver taker).Allow (if keeper = giver then taker else keeper) index := by
  simp only [Allow, Keepers.pass] at *; grind

theorem Stacked.congr {m' : Memory} (stacked : Stacked program levels holder keepers m)
    (same : m'.stacks = m.stacks) : Stacked program levels holder keepers m' :=
  fun _ _ found => stacked (Memory.handleAt_congr same ▸ found)

namespace Housed

theorem modify {change : Share → Share} (housed : Housed levels keepers shares)
    (there : shares[index]? = some share)
    (same : (change share).type = share.type ∧ (change share).isVault = share.isVault ∧
      (change share).sharing = share.sharing)
    (new : ∀ inner, 0 < levels.of share.type → (change share).payload.Holds inner →
      share.payload.Holds inner ∨ keepers.Allow (keepers.within index) inner) :
    Housed levels keepers (shares.modify index change) := by
  refine ⟨fun found => ?_, fun found tied holds => ?_⟩ <;>
    rw [getElem?_recount there] at found <;> split at found
  case refine_1.isFalse => exact housed.free found
  case refine_2.isFalse => exact housed.kept found tied holds
  all_goals cases found; subst_vars
  · simpa [Levels.ofShare, same] using housed.free there
  · rw [same.1] at tied
    exact (new _ tied holds).elim (housed.kept there tied) fun allowed => allowed

theorem count {tie step} (housed : Housed levels keepers shares)
    (there : shares[index]? = some share) :
    Housed levels keepers (shares.modify index (·.count tie step)) :=
  housed.modify there (by simp) fun _ _ holds => .inl (by simpa using holds)

theorem pass (housed : Housed levels keepers shares) (real : giver ≠ .anyone ∧ taker ≠ .anyone)
    (empty : ∀ {index share}, shares[index]? = some share → giver = .vault index →
      share.payload = .hole) : Housed levels (keepers.pass giver taker) shares where
  free there := by have := housed.free there; simp only [Keepers.pass]; grind
  kept there tied holds := by
    have := housed.kept there tied holds
    have := mt (empty there) fun hole => not_holds_hole (hole ▸ holds)
    simp only [Keepers.Allow, Keepers.within, Keepers.pass] at *
    grind

theorem allows (housed : Housed levels keepers m.shares) (graded : Graded program levels m)
    (there : m.shares[index]? = some share) (holds : share.payload.Holds inner) :
    keepers.Allow (keepers.within index) inner := by
  by_cases tied : 0 < levels.of share.type
  · exact housed.kept there tied holds
  obtain ⟨_, found, low⟩ := graded.kept there holds
  exact .inl ((housed.free found).2 (by grind))

/-- Who has a handle to a share may have those in it, unless it is sealed. -/
theorem inside (housed : Housed levels keepers m.shares) (graded : Graded program levels m)
    (there : m.shares[index]? = some share) (unsealed : share.isVault → share.sharing ≠ .sealed)
    (allowed : keepers.Allow keeper index) (holds : share.payload.Holds inner) :
    keepers.Allow keeper inner := by
  obtain ⟨_, found, low⟩ := graded.kept there holds
  have := Levels.content_le (levels := levels) unsealed
  have := housed.free found
  have := housed.free there
  have := housed.allows graded there holds
  simp only [Keepers.Allow, Keepers.within] at *
  grind

end Housed

namespace Confined

variable (confined : Confined program levels holder keepers m)
include confined

theorem allows (graded : Graded program levels m) (found : m.handleAt a = some index)
    (with_ : 0 < levels.at program a → holder a = id) : keepers.Allow (.thread id) index := by
  by_cases tied : 0 < levels.at program a
  · exact with_ tied ▸ confined.stacked found tied
  obtain ⟨_, there, low⟩ := graded.stacked found
  exact .inl ((confined.housed.free there).2 (by omega))

/-- The next share to be made may be given any keeper. -/
theorem fresh (graded : Graded program levels m) (keeper) :
    ∃ next : Keepers, next m.shares.size = keeper ∧ Confined program levels holder next m := by
  let next : Keepers := fun index => if index = m.shares.size then keeper else keepers index
  have old {index share} (there : m.shares[index]? = some share) : next index = keepers index :=
    if_neg (Nat.ne_of_lt (Array.getElem?_eq_some_iff.1 there).1)
  refine ⟨next, if_pos rfl, fun _ _ found tied => ?_, fun there => ?_, fun there tied holds => ?_⟩
  · obtain ⟨_, there, -⟩ := graded.stacked found
    simpa only [Keepers.Allow, old there] using confined.stacked found tied
  · exact old there ▸ confined.housed.free there
  · obtain ⟨_, found, -⟩ := graded.kept there holds
    simpa only [Keepers.Allow, Keepers.within, old there, old found] using
      confined.housed.kept there tied holds

/-- What passes the crossing check can be given to a new keeper, and nothing else changes hands. -/
theorem cross {inside : Address → Prop} (graded : Graded program levels m) (whole : m.Whole inside)
    (light : ∀ a, inside a → levels.at program a ≤ 1) (real : taker ≠ .anyone) :
    ∃ next : Keepers, Housed levels next m.shares ∧
      (∀ index, keepers index = .anyone → next index = .anyone) ∧
      ∀ {a index}, m.handleAt a = some index →
        (inside a → next.Allow taker index) ∧ (¬inside a → next index = keepers index) := by
  classical
  have housed := confined.housed
  let next : Keepers := fun index => if m.Takes inside index then taker else keepers index
  have taken {index} (takes : m.Takes inside index) :
      ∃ share, m.shares[index]? = some share ∧ levels.ofShare share = 1 := by
    suffices m.IsPlain index ∧ ∃ share, m.shares[index]? = some share ∧ levels.ofShare share ≤ 1 by
      obtain ⟨⟨share, there, plain⟩, _, same, low⟩ := this
      cases there.symm.trans same
      exact ⟨share, there, Nat.le_antisymm low (Levels.pos_of_plain plain)⟩
    induction takes with
    | held within found plain =>
      exact ⟨plain, (graded.stacked found).imp fun _ =>
        .imp_right (Nat.le_trans · (light _ within))⟩
    | kept _ keeps plain ih =>
      obtain ⟨⟨outer, there, sharing⟩, _, same, low⟩ := ih
      obtain ⟨_, also, holds⟩ := keeps
      cases there.symm.trans same
      cases there.symm.trans also
      have := Levels.content_le (levels := levels) (share := outer) (by simp [sharing])
      exact ⟨plain, (graded.kept there holds).imp fun _ => .imp_right (by grind)⟩
  have spared {index} (free : keepers index = .anyone) : next index = .anyone :=
    (if_neg fun takes => (taken takes).elim fun _ found => by
      have := (housed.free found.1).1 free; omega).trans free
  have goes {index share} (there : m.shares[index]? = some share) (low : levels.ofShare share ≤ 1)
      (takes : m.IsPlain index → m.Takes inside index) : next.Allow taker index := by
    by_cases free : levels.ofShare share = 0
    · exact .inl (spared ((housed.free there).2 free))
    · exact .inr
        (if_pos (takes ⟨share, there, Levels.plain_of_whole (levels := levels) (by omega)⟩))
  refine ⟨next, ⟨fun {index _} there => ?_, fun {index share _} there tied holds => ?_⟩,
    fun _ => spared, fun found => ⟨fun within => ?_, fun outside => ?_⟩⟩
  · have := housed.free there
    have := @taken index
    simp only [next]
    grind
  · by_cases takes : m.Takes inside index
    · obtain ⟨_, same, one⟩ := taken takes
      cases there.symm.trans same
      obtain ⟨_, found, low⟩ := graded.kept there holds
      have := Levels.content_le (levels := levels) (share := share)
        (by simp [Levels.plain_of_whole one])
      rw [show next.within index = taker by simp [Keepers.within, next, takes, real]]
      exact goes found (by grind) (takes.kept ⟨share, there, holds⟩)
    · have stays := mt (fun inner => (whole _ inner).2 index ⟨share, there, holds⟩) takes
      simpa [Keepers.Allow, Keepers.within, next, takes, stays] using housed.kept there tied holds
  · obtain ⟨_, there, low⟩ := graded.stacked found
    exact goes there (Nat.le_trans low (light _ within)) (.held within found)
  · exact if_neg fun takes => outside ((whole _ takes).1 _ found)

end Confined

/-- The handles that are found through other handles are with their keepers too. -/
theorem Confined.found {s : Scope} {state t}
    (confined : Confined s.c.program levels holder keepers m) (valid : levels.check s.c.program)
    (h : s.Inv state m) (tally : Tally m) (uniform : Uniform s.c.program levels holder)
    (leads : Leads s.c.program false a t) (got : m.get a = some value) {path}
    (found : value.handleAt path = some index) (tied : 0 < levels.at s.c.program (a.extend path)) :
    keepers.Allow (.thread (holder (a.extend path))) index := by
  induction leads generalizing value path index with
  | stack =>
    exact confined.stacked
      (Memory.handleAt_eq_some.2 ⟨rfl, value, by simpa [Memory.get] using got, found⟩) tied
  | global =>
    refine absurd rfl (h.not_global valid got ?_ tied _)
    cases value <;> first | rfl | cases path <;> cases found
  | @part a _ key _ leads type strong ih =>
    obtain ⟨outer, there, isPart⟩ := Option.bind_eq_some_iff.1 (Memory.get_extend ▸ got)
    rw [Value.get_singleton] at isPart
    rw [Address.extend_extend] at tied ⊢
    cases plain : outer.isHandle
    · exact ih there (Value.handleAt_cons.2 ⟨plain, _, isPart, found⟩) tied
    cases outer <;> cases plain
    obtain (_ | _) | _ := key <;> cases isPart
    obtain ⟨_, listed, shape, suits⟩ := (h.sound.typed_get there leads).share
    rename_i tie _
    have open_ : tie ≠ .vault := by rintro rfl; simp [shape, Shape.part] at type
    obtain ⟨share, same, -, rfl⟩ :=
      tally.faithful (h.has tally leads there) open_ (strong _ _ shape).2
    cases listed.symm.trans same
    have allowed := ih there (path := []) rfl
      (Nat.lt_of_lt_of_le tied (by simpa using Levels.at_extend valid a _))
    rw [uniform leads.typeAt shape tied]
    exact confined.housed.inside (h.graded valid) listed
      (fun _ => Levels.unsealed valid shape suits open_) (by simpa using allowed)
      (Value.holds_iff.2 ⟨_, found⟩)

end Tenure

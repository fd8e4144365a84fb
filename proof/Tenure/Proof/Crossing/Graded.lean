import Tenure.Proof.Crossing.Handles
import Tenure.Proof.Crossing.Levels

/-! # What well-typed memory says of the levels of shares -/

namespace Tenure

open Ownership

def Levels.ofShare (levels : Levels) (share : Share) : Nat :=
  share.sharing.level share.isVault (levels.of share.type)

/-- No share has a higher level than the place of a handle to it. -/
structure Graded (program : Program) (levels : Levels) (m : Memory) : Prop where
  placed {a index tie copy} : m.get a = some (.handle index tie copy) →
    ∃ share, m.shares[index]? = some share ∧ levels.ofShare share ≤ levels.at program a
  kept {outer : Nat} {share index} : m.shares[outer]? = some share → share.payload.Holds index →
    ∃ inner, m.shares[index]? = some inner ∧ levels.ofShare inner ≤ levels.of share.type

variable {program : Program} {levels : Levels} {m : Memory} {share : Share} {index : Nat}
  {tie : Tie} {copy : Value} {a : Address} {t : TypeId} {path : List Key}

/-- Only a sealed vault hides the level of its content. -/
theorem Levels.content_le (unsealed : share.isVault → share.sharing ≠ .sealed) :
    levels.of share.type ≤ levels.ofShare share := by
  have := @of_le levels share.type
  cases is : share.sharing <;> simp only [ofShare, is, Sharing.level, Level.shared] <;> grind

theorem Levels.plain_of_whole (whole : levels.ofShare share = 1) : share.sharing = .plain := by
  cases is : share.sharing <;> simp only [ofShare, is, Sharing.level, Level.shared] at whole <;>
    grind

theorem Levels.pos_of_plain (plain : share.sharing = .plain) : 0 < levels.ofShare share := by
  simp only [ofShare, plain, Sharing.level]; grind

theorem Levels.whole_of_hidden (hidden : levels.ofShare share < levels.of share.type) :
    share.sharing = .sealed ∧ levels.of share.type = 1 := by
  have := @of_le levels share.type
  cases is : share.sharing <;> simp only [ofShare, is, Sharing.level, Level.shared] at hidden <;>
    grind

theorem Levels.unsealed (valid : levels.check program) {content}
    (shape : program.shape t = .handle tie content)
    (suits : share.Suits tie (program.type t).sharing) (open_ : tie ≠ .vault) :
    share.sharing ≠ .sealed := fun sealed => by
  obtain ⟨_, vault⟩ := (enough valid t).2.2 (suits.2 ▸ sealed)
  exact open_ (Shape.handle.inj (shape.symm.trans vault)).1

theorem Ownership.Conforms.level {shares type}
    (conforms : Conforms program shares (.handle index tie) type) (valid : levels.check program) :
    ∃ share, shares[index]? = some share ∧ levels.ofShare share ≤ type.elim 0 levels.of := by
  obtain _ | t := type
  · cases conforms
  obtain ⟨share, there, shape, suits⟩ := conforms.2 _ _ rfl
  have unsealed := Levels.unsealed valid shape suits
  have enough := (Levels.enough valid t).2.1 share.type (by simp [shape, Shape.leadsTo])
  rw [Ty.level, ← Program.shape.eq_1, shape, ← suits.2] at enough
  refine ⟨share, there, Nat.le_trans (Nat.le_of_eq ?_) enough⟩
  rw [Levels.ofShare, suits.1]
  cases is : share.sharing <;> try rfl
  obtain rfl : tie = .vault := Decidable.byContradiction (unsealed · is)
  rfl

theorem Graded.stacked (graded : Graded program levels m) (found : m.handleAt a = some index) :
    ∃ share, m.shares[index]? = some share ∧ levels.ofShare share ≤ levels.at program a :=
  have ⟨_, _, got⟩ := Memory.get_of_handleAt found
  graded.placed got

/-- The part is not free, and the way to it passes no weak handle. -/
theorem Ownership.Leads.of_isPlain {rest} (leads : Leads program false a t)
    (plain : program.isPlain t (path ++ rest)) :
    ∃ u, Leads program false (a.extend path) u ∧ program.isPlain u rest := by
  induction path generalizing a t with
  | nil => exact ⟨t, by simpa using leads, plain⟩
  | cons key path ih =>
    simp only [List.cons_append, Program.isPlain, Bool.and_eq_true, Option.any_eq_true] at plain
    obtain ⟨strong, u, type, plain⟩ := plain
    simpa using
      ih (leads.part type fun _ _ shape => ⟨rfl, by rintro rfl; simp [shape] at strong⟩) plain

theorem Levels.pos_of_isPlain (valid : levels.check program) (leads : Leads program false a t)
    (plain : program.isPlain t path) : 0 < levels.at program (a.extend path) := by
  obtain ⟨u, leads, plain⟩ := leads.of_isPlain (rest := []) (by simpa using plain)
  rw [«at», leads.typeAt]
  exact Nat.lt_of_lt_of_le (by simp [Ty.ownLevel, of_decide_eq_true plain]) (enough valid u).1

namespace Ownership.Scope.Inv

variable {s : Scope} {state : Presence} (h : s.Inv state m)
include h

theorem graded (valid : levels.check s.c.program) : Graded s.c.program levels m where
  placed got := (h.sound.typed (Memory.look_of_get got)).level valid
  kept {_ share _} there := by
    rintro ⟨_, _, mem⟩
    obtain ⟨path, got⟩ := Value.get_of_owned mem
    have typed := (h.sound.stocked (Array.mem_of_getElem? there)).typed
    refine ((typed path (.handle _ _) (by rw [Value.look, got]; rfl)).level valid).imp fun _ =>
      .imp_right (Nat.le_trans · ?_)
    cases type : s.setting.program.partType share.type path
    · exact Nat.zero_le _
    · exact Levels.partType_le valid type

theorem not_global {value} (valid : levels.check s.c.program) (got : m.get a = some value)
    (present : value.isHole = false) (tied : 0 < levels.at s.c.program (a.extend path)) (index) :
    a.root ≠ .global index := fun global => by
  have free := Levels.global valid
    (h.wf.global_lt (h.sound.full (Memory.filled_iff.2 ⟨_, got, present⟩)) global)
  refine Nat.not_le.2 tied (Nat.le_trans (Levels.at_extend valid { root := a.root } _) ?_)
  exact Nat.le_of_eq (global ▸ free)

/-- An exclusive view does not point into a handle. -/
theorem outermost {view : View} {content} (live : view ∈ m.views) (exclusive : view.kind.exclusive)
    (type : s.c.program.typeAt a = some t) (shape : s.c.program.shape t = .handle tie content)
    (covers : view.region.covers (a.extend path)) : view.region.covers a := by
  have loan := exclusive ▸ Loan.view (s := s.setting) live
  obtain ⟨cell, _, solid, covered, inside⟩ :=
    (h.sound.valid loan).fits.cell_around (h.sound.opens loan).1 covers
  obtain ⟨_, equal⟩ := Address.contains_iff.1 inside
  obtain ⟨_, below, -⟩ | ⟨_, rfl, -⟩ := Address.extend_eq_extend equal
  · by_cases same : a = cell
    · exact same ▸ covered
    · exact absurd shape (solid.1.bare (below ▸ Address.contains_extend) same type)
  · exact Region.covers_part covered _

end Ownership.Scope.Inv

end Tenure

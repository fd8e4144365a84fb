import Tenure.Proof.Counts.Balance

/-! # Each share's counts are those of the handles to it -/

namespace Tenure

open Memory

def Tie.owns : Tie → Bool
  | .strong | .vault => true
  | .weak | .peek => false

def Value.isHandleTo (index : Nat) (owns : Bool) : Value → Bool
  | .handle share tie _ => share = index && tie.owns = owns
  | _ => false

namespace Share

def holders (share : Share) (owns : Bool) : Nat := if owns then share.owners else share.others

/-- Such a handle may be to this share. -/
structure Backs (share : Share) (tie : Tie) (copy : Value) : Prop where
  sort : share.isVault = tie.inVault
  faithful : tie ≠ .vault → 0 < share.owners → copy = share.payload

structure Tidy (share : Share) (index : Nat) : Prop where
  freed : share.owners = 0 → share.payload = .hole
  unread : share.isVault → share.payload = .hole → share.others = 0
  older {inner : Nat} : share.isVault = false → share.payload.Holds inner → inner < index

end Share

structure Tally (m : Memory) : Prop where
  counts (index owns) :
    m.weigh (Value.isHandleTo index owns) = m.shares[index]?.elim 0 (·.holders owns)
  backed {index tie copy} : m.Has (.handle index tie copy) →
    ∃ share, m.shares[index]? = some share ∧ share.Backs tie copy
  tidy {index : Nat} {share} : m.shares[index]? = some share → share.Tidy index

variable {m m' : Memory} {index : Nat} {tie : Tie} {copy : Value} {share old new : Share}
  {frame : Frame} {lost gained : Option (Tie × Value)} {pointer : Pointer} {test : Value → Bool}

theorem Value.isHandle_of_isHandleTo {owns} (value : Value) (is : value.isHandleTo index owns) :
    value.isHandle := by cases value <;> first | rfl | cases is

theorem shallow_handles (handles : ∀ value, test value → value.isHandle) : Shallow test :=
  shallow_tokens fun value is => by
    have := handles value is; cases value <;> first | rfl | cases this

open Classical in
/-- What is there now, and is no more common than before, was there before. -/
theorem Memory.Has.before (has : m'.Has (.handle index tie copy))
    (fewer : ∀ test : Value → Bool, (∀ value, test value → value = .handle index tie copy) →
      m'.weigh test ≤ m.weigh test) : m.Has (.handle index tie copy) := by
  obtain ⟨_, has, is⟩ := weigh_pos.1 (Nat.lt_of_lt_of_le (weigh_pos.2 ⟨_, has, decide_eq_true rfl⟩)
    (fewer (· = .handle index tie copy) fun _ => of_decide_eq_true))
  exact of_decide_eq_true is ▸ has

namespace Tally

theorem held (tally : Tally m) (has : m.Has (.handle index tie copy)) :
    ∃ share, m.shares[index]? = some share ∧ share.Backs tie copy ∧ 0 < share.holders tie.owns := by
  obtain ⟨share, there, backs⟩ := tally.backed has
  have pos : 0 < m.weigh (Value.isHandleTo index tie.owns) :=
    weigh_pos.2 ⟨_, has, by simp [Value.isHandleTo]⟩
  exact ⟨share, there, backs, by simpa [tally.counts, there] using pos⟩

/-- No handle is to a share that has been freed. -/
theorem alive (tally : Tally m) (has : m.Has (.handle index tie copy)) :
    ∃ share, m.share index (tie = .weak) = .ok share ∧ share.Backs tie copy := by
  obtain ⟨share, there, backs, pos⟩ := tally.held has
  refine ⟨share, share_eq_ok.2 ⟨there, ?_⟩, backs⟩
  have := (tally.tidy there).freed
  have := (tally.tidy there).unread
  have := backs.sort
  cases tie <;> simp only [Share.holders, Tie.owns, Tie.inVault] at * <;> grind

/-- What a handle repeats is what the share holds. -/
theorem faithful (tally : Tally m) (has : m.Has (.handle index tie copy)) (open_ : tie ≠ .vault)
    (strong : tie ≠ .weak) : ∃ share, m.shares[index]? = some share ∧ share.isVault = tie.inVault ∧
      share.payload = copy := by
  obtain ⟨share, alive, sort, faithful⟩ := tally.alive has
  obtain ⟨there, owned⟩ := share_eq_ok.1 alive
  exact ⟨share, there, sort, (faithful open_ (by simpa [strong] using owned)).symm⟩

theorem same (tally : Tally m) (shares : m'.shares = m.shares)
    (weigh : ∀ test : Value → Bool, (∀ value, test value → value.isHandle) →
      m'.weigh test = m.weigh test) :
    Tally m' where
  counts index owns := by rw [weigh _ Value.isHandle_of_isHandleTo, shares, tally.counts]
  backed has := shares ▸ tally.backed
    (has.before fun test only => Nat.le_of_eq (weigh test fun _ is => only _ is ▸ rfl))
  tidy := shares ▸ tally.tidy

end Tally

/-- One share has changed or been made, and a handle to it may have gone or come. -/
structure Recounts (m m' : Memory) (index : Nat) (new : Share)
    (lost gained : Option (Tie × Value)) : Prop where
  shares (other : Nat) : m'.shares[other]? = if other = index then some new else m.shares[other]?
  weigh {test : Value → Bool} : Shallow test →
    m'.weigh test + (lost.any fun (tie, copy) => test (.handle index tie copy)).toNat =
      m.weigh test + (gained.any fun (tie, copy) => test (.handle index tie copy)).toNat
  counts (owns) : new.holders owns + (lost.any (·.1.owns = owns)).toNat =
    m.shares[index]?.elim 0 (·.holders owns) + (gained.any (·.1.owns = owns)).toNat
  kept {old : Share} {tie : Tie} {copy : Value} :
    m.shares[index]? = some old → old.Backs tie copy → 0 < old.holders tie.owns → new.Backs tie copy
  backs {tie : Tie} {copy : Value} : gained = some (tie, copy) → new.Backs tie copy
  tidy : new.Tidy index

theorem Recounts.tally (step : Recounts m m' index new lost gained) (tally : Tally m) :
    Tally m' where
  counts other owns := by
    have weigh :=
      step.weigh (shallow_handles (Value.isHandle_of_isHandleTo (index := other) (owns := owns)))
    rw [tally.counts] at weigh
    rw [step.shares]
    split
    · subst other
      have := step.counts owns
      simp only [Value.isHandleTo, decide_true, Bool.true_and] at weigh
      simp only [Option.elim_some]
      omega
    next different => simpa [Value.isHandleTo, Ne.symm different] using weigh
  backed {other tie copy} has := by
    rw [step.shares]
    by_cases new : other = index ∧ gained = some (tie, copy)
    · exact ⟨_, if_pos new.1, step.backs new.2⟩
    obtain ⟨old, there, backs, pos⟩ := tally.held <| has.before fun test only => by
      have weigh := step.weigh (shallow_handles (test := test) fun _ is => only _ is ▸ rfl)
      have : (gained.any fun (tie, copy) => test (.handle index tie copy)) = false := by
        cases gained <;> grind
      simp only [this, Bool.toNat_false] at weigh
      omega
    split
    · subst other; exact ⟨_, rfl, step.kept there backs pos⟩
    · exact ⟨old, there, backs⟩
  tidy {other _} there := by
    rw [step.shares] at there
    split at there
    · cases there; subst other; exact step.tidy
    · exact tally.tidy there

end Tenure

import Std.Data.TreeMap.Lemmas
import Tenure.Check.Ownership.Places

/-! # The algebra of facts -/

namespace Tenure.Ownership

variable {path rest other : Path} {gap : Gap} {facts : Facts} {holes : List Path}

namespace Gap

@[simp] theorem covers_all : (all path).covers other ↔ path <+: other := by simp [covers, Gap.path]

theorem covers_except {variants} : (except path variants).covers other ↔
    ∃ key rest, other = path ++ key :: rest ∧ key ∉ variants := by
  simp only [covers, Gap.path, Bool.and_eq_true, List.isPrefixOf_iff_prefix]
  constructor
  · rintro ⟨⟨_ | ⟨key, rest⟩, rfl⟩, outside⟩ <;> simp at outside
    exact ⟨key, rest, rfl, outside⟩
  · rintro ⟨key, rest, rfl, outside⟩
    simpa

theorem prefix_of_covers (covers : gap.covers other) : gap.path <+: other := by
  simpa using (Bool.and_eq_true_iff.1 covers).1

theorem covers_part (covers : gap.covers path) (inside : path <+: other) : gap.covers other := by
  cases gap with
  | all => exact covers_all.2 ((covers_all.1 covers).trans inside)
  | except =>
    obtain ⟨key, rest, rfl, outside⟩ := covers_except.1 covers
    obtain ⟨more, rfl⟩ := inside
    exact covers_except.2 ⟨key, rest ++ more, by simp, outside⟩

theorem meets_of_covers (covers : gap.covers (path ++ rest)) : gap.meets path := by
  simp only [meets, Bool.or_eq_true, List.isPrefixOf_iff_prefix]
  obtain above | ⟨_ | ⟨key, between⟩, rfl⟩ :=
    List.prefix_or_prefix_of_prefix (List.prefix_append path rest) (prefix_of_covers covers)
  · exact .inl above
  · simp
  · cases gap <;> simp_all [Gap.covers, Gap.path]

theorem covers_of_includes {inner : Gap} (includes : gap.includes inner)
    (covers : inner.covers path) :
    gap.covers path := by
  unfold Gap.includes at includes
  split at includes
  · split at includes
    · simp only [covers_except, List.all_eq_true] at *
      grind
    · exact covers_part includes (prefix_of_covers covers)
  · exact covers_part includes (prefix_of_covers covers)

end Gap

namespace Facts

structure Implies (facts other : Facts) : Prop where
  holes {path : Path} : path ∈ facts.holes → path ∈ other.holes
  empty {path : Path} : other.isEmpty path → facts.isEmpty path

theorem Implies.refl : facts.Implies facts := ⟨id, id⟩

theorem isEmpty_iff : facts.isEmpty path ↔ ∃ gap ∈ facts.gaps, gap.covers path := List.any_eq_true

theorem isEmpty_of_hasGap (has : facts.hasGap gap) (covers : gap.covers path) :
    facts.isEmpty path := by
  obtain ⟨outer, mem, includes⟩ := List.any_eq_true.1 has
  exact isEmpty_iff.2 ⟨outer, mem, Gap.covers_of_includes includes covers⟩

theorem implies_sound {other : Facts} (implies : facts.implies other) : facts.Implies other := by
  simp only [Facts.implies, Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq] at implies
  refine ⟨implies.1 _, fun empty => ?_⟩
  obtain ⟨gap, mem, covers⟩ := isEmpty_iff.1 empty
  exact isEmpty_of_hasGap (implies.2 gap mem) covers

theorem not_mem_of_isWhole (whole : facts.isWhole path) : path ++ rest ∉ facts.holes :=
  fun mem => by
  simpa [← Bool.not_eq_true] using List.all_eq_true.1 whole _ mem

theorem isEmpty_of_isOpen (isOpen : facts.isOpen path) : facts.isEmpty (path ++ rest) = false :=
  List.any_eq_false.2 fun gap mem covers => by
    simpa [Gap.meets_of_covers covers] using List.all_eq_true.1 isOpen gap mem

theorem implies_lend : facts.Implies (facts.lend path) :=
  ⟨id, by simp only [isEmpty_iff, lend]; grind⟩

theorem isOpen_lend : (facts.lend path).isOpen path := by simp [isOpen, lend]

theorem isEmpty_put : (facts.put path holes).isEmpty other ↔
    (∃ hole ∈ holes, path ++ hole <+: other) ∨ (facts.lend path).isEmpty other := by
  simp [isEmpty, put]

theorem isEmpty_put_inside (empty : (facts.put path holes).isEmpty (path ++ rest)) :
    ∃ hole ∈ holes, hole <+: rest := by
  simpa [isEmpty_put, isEmpty_of_isOpen isOpen_lend] using empty

theorem isEmpty_put_outside (outside : ¬path <+: other)
    (empty : (facts.put path holes).isEmpty other) :
    facts.isEmpty other := by
  obtain ⟨_, _, inside⟩ | empty := isEmpty_put.1 empty
  · exact absurd ((List.prefix_append ..).trans inside) outside
  · exact implies_lend.empty empty

theorem put_nil : facts.put [] holes = ⟨holes, holes.map .all⟩ := by simp [put, lend, Gap.meets]

theorem isEmpty_missed (empty : (facts.missed gap).isEmpty path) :
    gap.covers path ∨ facts.isEmpty path := by
  simp only [isEmpty_iff, missed] at *
  grind

@[simp] theorem isEmpty_whole : whole.isEmpty path = false := rfl
@[simp] theorem isEmpty_gone : gone.isEmpty path := by simp [isEmpty, gone]

end Facts

namespace Bits

variable {bits more : Bits} {var other : Var}

@[simp] theorem has_set {value} :
    (bits.set var value).has other = if other = var then value else bits.has other := by
  have mask : (if bound : var < masks.size then masks[var] else 1 <<< var) = 1 <<< var := by
    simp [masks]
  simp only [set, mask]
  split
  · grind
  · simp only [has, Nat.testBit_xor, Nat.one_shiftLeft, Nat.testBit_two_pow] at *
    grind

theorem has_of_subset (subset : bits.subset more) (has : bits.has var) : more.has var := by
  have := congrArg (Nat.testBit · var) (of_decide_eq_true subset)
  simp_all [Bits.has]

end Bits

namespace Presence

variable {state next last : Presence} {var other : Var} {place : Place}

@[simp] theorem facts_set :
    (state.set var facts).facts other = if other = var then facts else state.facts other := by
  unfold set
  split <;> by_cases same : var = other <;>
    simp [Presence.facts, plain, Std.TreeMap.getElem?_erase, Std.TreeMap.getElem?_insert, same,
      Ne.symm, Facts.plain, Facts.whole, Facts.gone]

@[simp] theorem facts_none : ({} : Presence).facts var = .gone := by
  simp [Presence.facts, plain, Bits.has, Facts.plain]

theorem fill_eq : state.fill var = state.put var [] [] := by rw [put, Facts.put_nil]; rfl

theorem empty_eq : state.empty var = state.put var [] [[]] := by rw [put, Facts.put_nil]; rfl

def Implies (state next : Presence) : Prop := ∀ var, (state.facts var).Implies (next.facts var)

theorem Implies.refl : state.Implies state := fun _ => .refl

theorem Implies.of_eq (same : ∀ var, state.facts var = next.facts var) : state.Implies next :=
  fun var => same var ▸ .refl

theorem implies_sound (implies : state.implies next) : state.Implies next := fun var => by
  simp only [Presence.implies, Bool.and_eq_true, List.all_eq_true, Prod.forall,
    Std.TreeMap.mem_toList_iff_getElem?_eq_some] at implies
  obtain ⟨⟨⟨possible, certain⟩, mine⟩, theirs⟩ := implies
  refine Facts.implies_sound ?_
  by_cases inMine : var ∈ state.detailed
  · simpa [Presence.facts, inMine] using mine var _ (getElem?_pos _ _ inMine)
  by_cases inTheirs : var ∈ next.detailed
  · simpa [Presence.facts, inMine, inTheirs] using theirs var _ (getElem?_pos _ _ inTheirs)
  have possible := Bits.has_of_subset (var := var) possible
  have certain := Bits.has_of_subset (var := var) certain
  simp only [Presence.facts, plain, Std.TreeMap.getElem?_eq_none inMine,
    Std.TreeMap.getElem?_eq_none inTheirs]
  revert possible certain
  generalize state.possible.has var = a, next.possible.has var = b, next.certain.has var = c,
    state.certain.has var = d
  revert a b c d
  decide

theorem implies_lend : state.Implies (state.lend place) := fun var => by
  simp only [lend]
  split
  · exact .refl
  · rw [facts_set]
    split
    · subst var; exact Facts.implies_lend
    · exact .refl

theorem implies_prepare : state.Implies (state.prepare place) := by
  unfold prepare
  split
  · exact .refl
  · exact implies_lend

end Presence

end Tenure.Ownership

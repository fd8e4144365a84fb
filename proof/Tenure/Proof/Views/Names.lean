import Tenure.Check.Calls
import Tenure.Machine.Step

/-! # What patterns and names stand for -/

namespace Tenure

namespace Pattern

def Matches : Pattern → Path → Prop
  | anywhere, _ | here, [] => True
  | step key rest, i :: path => (∀ k, key = some k → k = i) ∧ rest.Matches path
  | _, _ => False

variable {pattern other : Pattern} {p q : Path}

@[simp] theorem matches_here : here.Matches p ↔ p = [] := by cases p <;> simp [Matches]

@[simp] theorem matches_anywhere : anywhere.Matches p := by simp [Matches]

@[simp] theorem matches_only : (only p).Matches q ↔ q = p := by
  induction p generalizing q <;> cases q <;> simp_all [only, Matches, eq_comm]

theorem Matches.append (h : pattern.Matches p) (more : other.Matches q) :
    (pattern.append other).Matches (p ++ q) := by
  induction pattern generalizing p <;> cases p <;> simp_all [Pattern.append, Matches]

theorem Matches.split (h : (pattern.append other).Matches p) :
    ∃ first rest, p = first ++ rest ∧ pattern.Matches first ∧ (pattern.closed → other.Matches rest) := by
  induction pattern generalizing p with
  | here => exact ⟨[], p, rfl, trivial, fun _ => h⟩
  | anywhere => exact ⟨[], p, rfl, trivial, nofun⟩
  | step key rest ih =>
    obtain _ | ⟨i, p⟩ := p
    · exact h.elim
    · obtain ⟨first, rest, rfl, matched, more⟩ := ih h.2
      exact ⟨i :: first, rest, rfl, ⟨h.1, matched⟩, more⟩

theorem Matches.subset (h : pattern.Matches p) (subset : pattern.subset other) : other.Matches p := by
  induction pattern generalizing p other <;> cases other <;> cases p <;>
    simp [Pattern.subset, Matches] at * <;> grind

theorem Matches.unique (h : pattern.Matches p) (h' : pattern.Matches q) (exact : pattern.exact) :
    p = q := by
  induction pattern generalizing p q <;> cases p <;> cases q <;>
    simp [Pattern.exact, Matches, Option.isSome_iff_exists] at * <;> grind

theorem Matches.towards (h : pattern.Matches p) (deeper : other.Matches (p ++ q)) :
    ∃ way, pattern.towards other = some way ∧ way.Matches q := by
  induction pattern generalizing p other with
  | here => simp_all [Pattern.towards]
  | anywhere => cases other <;> simp_all [Pattern.towards]
  | step key rest ih =>
    obtain _ | ⟨i, p⟩ := p
    · exact h.elim
    cases other with
    | here => exact deeper.elim
    | anywhere => simp [Pattern.towards]
    | step key' more =>
      have := ih h.2 deeper.2
      have := h.1
      have := deeper.1
      cases key <;> cases key' <;> simp_all [Pattern.towards]

theorem here_subset (h : pattern.Matches []) : here.subset pattern := by
  cases pattern <;> first | rfl | exact h.elim

end Pattern

namespace Address

variable {a b c : Address} {p q : Path}

@[simp] theorem extend_nil : a.extend [] = a := by simp [extend]

@[simp] theorem extend_extend : (a.extend p).extend q = a.extend (p ++ q) := by simp [extend]

@[simp] theorem extend_root : (a.extend p).root = a.root := rfl

@[simp] theorem extend_inj : a.extend p = a.extend q ↔ p = q := by simp [extend]

theorem covers_iff : a.covers b ↔ ∃ p, b = a.extend p := by
  cases b; simp [covers, extend, List.IsPrefix]; grind

@[simp] theorem covers_extend : a.covers (a.extend p) := covers_iff.2 ⟨p, rfl⟩

theorem encloses_iff : a.encloses b ↔ ∃ p, p ≠ [] ∧ b = a.extend p := by
  simp only [encloses, covers_iff, decide_eq_true_eq]
  exact ⟨fun ⟨⟨p, h⟩, ne⟩ => ⟨p, by simp_all [extend], h⟩, fun ⟨p, ne, h⟩ => ⟨⟨p, h⟩, by simp_all [extend]⟩⟩

theorem covers_of_encloses (h : a.encloses b) : a.covers b := by simp_all [encloses]

theorem root_of_covers (h : a.covers b) : a.root = b.root := by simp_all [covers]

theorem covers_trans (h : a.covers b) (h' : b.covers c) : a.covers c := by
  simp only [covers_iff] at *; grind [extend_extend]

theorem encloses_of_covers (h : a.covers b) (h' : b.encloses c) : a.encloses c := by
  obtain ⟨p, rfl⟩ := covers_iff.1 h
  obtain ⟨q, ne, rfl⟩ := encloses_iff.1 h'
  exact encloses_iff.2 ⟨p ++ q, by simp [ne], by simp⟩

theorem not_encloses (h : a.covers b) : ¬ b.encloses a := fun h' => by
  simpa [encloses] using encloses_of_covers h h'

end Address

/-- The meaning of one call's bases. -/
structure Setting where
  scope : Scope
  summary : Summary
  region : Nat → Address → Prop
  outside : ∀ {i a}, region i a → a.root.depth < scope.depth
  apart : ∀ {i j a b}, region i a → region j b → a.covers b → i = j ∧ a = b
  single : ∀ {i a b}, i ∈ summary.single → region i a → region i b → a = b

namespace Setting

variable (s : Setting)

def Starts : Base → Address → Prop
  | .var index, a => a = ⟨s.scope.root index, []⟩
  | .region index, a => s.region index a

def Denotes (name : Name) (a : Address) : Prop :=
  ∃ start path, s.Starts name.base start ∧ a = start.extend path ∧ name.pattern.Matches path

variable {s} {base base' : Base} {name other : Name} {a b : Address} {p q : Path} {place : Place}

/-- An address is reached from its base in only one way. -/
theorem Starts.unique (h : s.Starts base a) (h' : s.Starts base' b) (same : a.extend p = b.extend q) :
    base = base' ∧ a = b := by
  have related : a.covers b ∨ b.covers a := by
    simp only [Address.extend, Address.mk.injEq] at same
    simpa [Address.covers, same.1] using List.prefix_or_prefix_of_prefix ⟨p, same.2⟩ ⟨q, rfl⟩
  have root : a.root = b.root := congrArg (·.root) same
  have := @s.outside
  have := @s.apart
  cases base <;> cases base' <;> simp only [Starts, Scope.root] at h h' <;> grind

theorem Starts.depth (h : s.Starts base a) : a.root.depth ≤ s.scope.depth := by
  cases base
  · cases h; exact Nat.le_refl _
  · exact Nat.le_of_lt (s.outside h)

theorem denotes_place : s.Denotes place.name a ↔ a = s.scope.address place := by
  simp [Denotes, Starts, Place.name, Scope.address, Address.extend]

namespace Denotes

theorem depth (h : s.Denotes name a) : a.root.depth ≤ s.scope.depth := by
  obtain ⟨_, _, starts, rfl, _⟩ := h
  exact starts.depth

theorem isVar (h : s.Denotes name a) : name.base.isVar ↔ s.scope.depth ≤ a.root.depth := by
  obtain ⟨start, _, starts, rfl, _⟩ := h
  cases base : name.base <;> rw [base] at starts
  · cases starts; simp [Base.isVar, Scope.root]
  · simpa [Base.isVar] using s.outside starts

theorem extend {more} (h : s.Denotes name a) (matched : Pattern.Matches more p) :
    s.Denotes (name.extend more) (a.extend p) := by
  obtain ⟨start, path, starts, rfl, first⟩ := h
  exact ⟨start, path ++ p, starts, by simp, first.append matched⟩

theorem split {more} (h : s.Denotes (name.extend more) a) :
    ∃ b p, s.Denotes name b ∧ a = b.extend p ∧ (name.pattern.closed → Pattern.Matches more p) := by
  obtain ⟨start, path, starts, rfl, matched⟩ := h
  obtain ⟨first, rest, rfl, matched, more⟩ := matched.split
  exact ⟨_, rest, ⟨start, first, starts, rfl, matched⟩, by simp, more⟩

theorem subset (h : s.Denotes name a) (subset : name.subset other) : s.Denotes other a := by
  simp only [Name.subset, Bool.and_eq_true, decide_eq_true_eq] at subset
  obtain ⟨start, path, starts, same, matched⟩ := h
  exact ⟨start, path, subset.1 ▸ starts, same, matched.subset subset.2⟩

theorem contained (h : s.Denotes name a) (contains : other.contains name) :
    ∃ b, s.Denotes other b ∧ b.covers a := by
  obtain ⟨b, p, denotes, rfl, _⟩ := (h.subset (other := other.extend .anywhere) contains).split
  exact ⟨b, denotes, by simp⟩

theorem unique (h : s.Denotes name a) (h' : s.Denotes name b) (exact : s.summary.exact name) :
    a = b := by
  obtain ⟨start, p, starts, rfl, matched⟩ := h
  obtain ⟨start', q, starts', rfl, matched'⟩ := h'
  obtain ⟨path, one⟩ := Bool.and_eq_true_iff.1 exact
  rw [matched.unique matched' path]
  cases base : name.base <;> simp only [base] at starts starts' one
  · rw [starts, starts']
  · rw [s.single (by simpa using one) starts starts']

theorem towards (h : s.Denotes name a) (deeper : s.Denotes other (a.extend p)) :
    ∃ way, name.towards other = some way ∧ way.Matches p := by
  obtain ⟨start, path, starts, rfl, matched⟩ := h
  obtain ⟨start', path', starts', same, matched'⟩ := deeper
  rw [Address.extend_extend] at same
  obtain ⟨base, rfl⟩ := starts.unique starts' same
  cases Address.extend_inj.1 same
  simpa [Name.towards, base] using matched.towards matched'

theorem mayCover (h : s.Denotes name a) (h' : s.Denotes other b) (covers : a.covers b) :
    name.mayCover other := by
  obtain ⟨p, rfl⟩ := Address.covers_iff.1 covers
  obtain ⟨way, found, _⟩ := h.towards h'
  simp [Name.mayCover, found]

theorem mayEnclose (h : s.Denotes name a) (h' : s.Denotes other b) (encloses : a.encloses b) :
    name.mayEnclose other := by
  obtain ⟨p, proper, rfl⟩ := Address.encloses_iff.1 encloses
  obtain ⟨way, found, matched⟩ := h.towards h'
  simp only [Name.mayEnclose, found, Option.any_some, decide_eq_true_eq]
  rintro rfl
  exact proper (Pattern.matches_here.1 matched)

theorem touches {aim : Aim} {pointer} (h : s.Denotes aim.name pointer.address)
    (touching : touching (s.scope.address place) pointer) : Loans.touches place aim :=
  Bool.or_eq_true_iff.2 <| (Bool.or_eq_true_iff.1 touching).imp
    ((denotes_place.2 rfl).mayCover h) (h.mayCover (denotes_place.2 rfl))

end Denotes

end Setting

end Tenure

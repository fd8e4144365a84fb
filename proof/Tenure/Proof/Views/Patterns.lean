import Tenure.Check.Views.Patterns
import Tenure.Proof.Ways.Lemmas

/-! # Which paths a pattern stands for -/

namespace Tenure

def Link.Matches : Link → Hop → Prop
  | .key wanted, hop => hop = .key wanted
  | .any, hop => ∃ index, hop = .key (.part index)
  | .target, hop => ∃ view, hop = .through view

def Pattern.Matches : Pattern → Way → Prop
  | .here, way => way = []
  | .deep, way => ∃ path, way = keys path
  | .beyond, way => ∃ view, .through view ∈ way
  | .step link rest, way => ∃ hop more, way = hop :: more ∧ link.Matches hop ∧ rest.Matches more

variable {link other : Link} {hop : Hop} {p q : Pattern} {a b : Way} {path rest : List Key}
  {view : View}

theorem keys_eq_append (equal : keys path = a ++ b) :
    ∃ front back, path = front ++ back ∧ a = keys front ∧ b = keys back := by
  obtain ⟨front, back, rfl, rfl, rfl⟩ := List.map_eq_append_iff.1 equal
  exact ⟨_, _, rfl, rfl, rfl⟩

theorem keys_prefix : keys path <+: keys rest ↔ path <+: rest := by
  refine ⟨fun ⟨_, equal⟩ => ?_, (·.map _)⟩
  obtain ⟨front, back, rfl, same, -⟩ := keys_eq_append equal.symm
  exact keys_injective same ▸ List.prefix_append ..

theorem Comparable.symm (comparable : Comparable a b) : Comparable b a := Or.symm comparable

theorem Comparable.of_prefix {c} (comparable : Comparable a b) (shorter : c <+: a) :
    Comparable c b :=
  comparable.elim (.inl <| shorter.trans ·) (List.prefix_or_prefix_of_prefix shorter)

@[simp] theorem comparable_append_left {c} : Comparable (c ++ a) (c ++ b) ↔ Comparable a b := by
  simp [Comparable]

@[simp] theorem comparable_cons {first} :
    Comparable (hop :: a) (first :: b) ↔ hop = first ∧ Comparable a b := by
  grind [Comparable]

theorem Link.Matches.mono (matched : link.Matches hop) (subset : link.subset other) :
    other.Matches hop := by
  unfold Link.subset at subset
  split at subset
  · exact ⟨_, matched⟩
  · simp_all

theorem Link.Matches.meets (left : link.Matches hop) (right : other.Matches hop) :
    link.meets other := by
  cases link <;> cases other <;> grind [Link.Matches, Link.meets, Link.subset]

namespace Pattern

@[simp] theorem here_append : here ++ q = q := rfl
@[simp] theorem deep_append : deep ++ q = if q.isRoute then beyond else deep := rfl
@[simp] theorem beyond_append : beyond ++ q = beyond := rfl
@[simp] theorem step_append : step link p ++ q = step link (p ++ q) := rfl

@[simp] theorem matches_here : here.Matches a ↔ a = [] := .rfl

@[simp] theorem matches_one : (one link).Matches a ↔ ∃ hop, a = [hop] ∧ link.Matches hop := by
  grind [one, Matches]

theorem matches_target (view : View) : (one .target).Matches [.through view] :=
  ⟨_, _, rfl, ⟨view, rfl⟩, rfl⟩

theorem matches_key (key : Key) : (one (.key key)).Matches (keys [key]) := ⟨_, _, rfl, rfl, rfl⟩

theorem exists_matches (p : Pattern) : ∃ way, p.Matches way := by
  induction p with
  | here => exact ⟨[], rfl⟩
  | deep => exact ⟨[], [], rfl⟩
  | beyond => exact ⟨[.through default], default, by simp⟩
  | step link _ ih =>
    obtain ⟨more, matched⟩ := ih
    cases link
    · exact ⟨_, _, _, rfl, rfl, matched⟩
    · exact ⟨_, _, _, rfl, ⟨0, rfl⟩, matched⟩
    · exact ⟨_, _, _, rfl, ⟨default, rfl⟩, matched⟩

theorem Matches.route (matched : p.Matches a) (route : p.isRoute) : ∃ view, .through view ∈ a := by
  fun_induction isRoute p generalizing a <;> grind [Matches, Link.Matches]

theorem Matches.home (matched : p.Matches a) (home : p.isRoute = false) :
    ∃ path, a = keys path := by
  induction p generalizing a with
  | here => exact ⟨[], matched⟩
  | deep => exact matched
  | beyond => cases home
  | step link _ ih =>
    obtain ⟨hop, more, rfl, first, others⟩ := matched
    cases link with
    | target => cases home
    | key key => obtain ⟨path, rfl⟩ := ih others home; exact ⟨key :: path, by cases first; rfl⟩
    | any =>
      obtain ⟨path, rfl⟩ := ih others home
      obtain ⟨index, rfl⟩ := first
      exact ⟨.part index :: path, rfl⟩

theorem Matches.not_route (matched : p.Matches (keys path)) : p.isRoute = false := by
  cases route : p.isRoute
  · rfl
  · simpa using matched.route route

theorem Matches.isRoute_iff (matched : p.Matches a) : p.isRoute ↔ ∃ view, .through view ∈ a := by
  refine ⟨matched.route, fun ⟨_, passes⟩ => Classical.byContradiction fun home => ?_⟩
  obtain ⟨_, rfl⟩ := matched.home (by simpa using home)
  simp at passes

theorem Matches.append (left : p.Matches a) (right : q.Matches b) : (p ++ q).Matches (a ++ b) := by
  induction p generalizing a with
  | here => simp_all
  | deep =>
    obtain ⟨path, rfl⟩ := left
    cases route : q.isRoute <;> simp only [deep_append, route]
    · obtain ⟨more, rfl⟩ := right.home route
      exact ⟨path ++ more, by simp⟩
    · exact (right.route route).imp fun _ => List.mem_append_right _
  | beyond => exact left.imp fun _ => List.mem_append_left _
  | step _ _ ih =>
    obtain ⟨_, _, rfl, first, others⟩ := left
    exact ⟨_, _, rfl, first, ih others⟩

theorem Matches.of_append (matched : (p ++ q).Matches a) (exact : p.isExact) :
    ∃ front back, a = front ++ back ∧ p.Matches front ∧ q.Matches back := by
  induction p generalizing a with
  | here => exact ⟨[], a, rfl, rfl, matched⟩
  | deep | beyond => cases exact
  | step link _ ih =>
    obtain ⟨hop, _, rfl, first, others⟩ := matched
    obtain ⟨front, back, rfl, left, right⟩ := ih others (by cases link <;> simp_all [isExact])
    exact ⟨hop :: front, back, rfl, ⟨_, _, rfl, first, left⟩, right⟩

theorem Matches.tail {key} (matched : p.Matches (keys (key :: path))) :
    p.tail.Matches (keys path) := by
  cases p with
  | here => cases matched
  | deep => exact ⟨_, rfl⟩
  | beyond => simpa using matched.route rfl
  | step => obtain ⟨_, _, equal, -, others⟩ := matched; cases equal; exact others

theorem Matches.mono (matched : p.Matches a) (subset : p.subset q) : q.Matches a := by
  fun_induction Pattern.subset p q generalizing a with
  | case1 => exact matched.home (by simpa using subset)
  | case2 => exact matched.route subset
  | case3 => exact matched
  | case4 _ _ _ _ ih =>
    obtain ⟨_, _, rfl, first, others⟩ := matched
    simp only [Bool.and_eq_true] at subset
    exact ⟨_, _, rfl, first.mono subset.1, ih others subset.2⟩
  | case5 => cases subset

theorem Matches.meets (left : p.Matches a) (right : q.Matches a) : p.meets q := by
  fun_induction Pattern.meets p q generalizing a with
  | case1 => rfl
  | case2 _ _ _ _ ih =>
    obtain ⟨_, _, rfl, first, others⟩ := left
    obtain ⟨_, _, equal, second, more⟩ := right
    cases equal
    simp [first.meets second, ih others more]
  | case3 | case4 => grind [Matches]
  | case5 =>
    exact decide_eq_true (Bool.eq_iff_iff.2 (left.isRoute_iff.trans right.isRoute_iff.symm))

theorem Matches.overlaps (left : p.Matches a) (right : q.Matches b) (comparable : Comparable a b) :
    p.overlaps q := by
  fun_induction Pattern.overlaps p q generalizing a b with
  | case1 _ _ _ _ ih =>
    obtain ⟨_, _, rfl, first, others⟩ := left
    obtain ⟨_, _, rfl, second, more⟩ := right
    obtain ⟨rfl, shorter⟩ := comparable_cons.1 comparable
    simp [first.meets second, ih others more shorter]
  | case2 => rfl

theorem Matches.enclosed (matched : q.Matches b) (encloses : p.encloses q) :
    ∃ a, p.Matches a ∧ a <+: b := by
  fun_induction Pattern.encloses p q generalizing b with
  | case1 => exact ⟨[], rfl, by simp⟩
  | case2 => exact ⟨[], ⟨[], rfl⟩, by simp⟩
  | case3 => exact ⟨b, matched.route encloses, by simp⟩
  | case4 _ _ _ _ ih =>
    obtain ⟨hop, _, rfl, first, others⟩ := matched
    simp only [Bool.and_eq_true] at encloses
    obtain ⟨a, outer, shorter⟩ := ih others encloses.2
    exact ⟨hop :: a, ⟨_, _, rfl, first.mono encloses.1, outer⟩, by simpa⟩
  | case5 => cases encloses

/-- It starts in the place, and goes on through a view. -/
theorem Matches.passed (matched : p.Matches a) (passes : p.passes q) :
    ∃ start more view, a = start ++ more ∧ q.Matches start ∧ .through view ∈ more := by
  fun_induction Pattern.passes p q generalizing a with
  | case1 => exact (matched.route passes).elim fun view mem => ⟨[], a, view, rfl, rfl, mem⟩
  | case2 _ _ _ _ ih =>
    obtain ⟨hop, _, rfl, first, others⟩ := matched
    simp only [Bool.and_eq_true] at passes
    obtain ⟨start, more, view, rfl, outer, mem⟩ := ih others passes.2
    exact ⟨hop :: start, more, view, rfl, ⟨_, _, rfl, first.mono passes.1, outer⟩, mem⟩
  | case3 => cases passes

theorem Matches.leaves (left : p.Matches a) (right : q.Matches b) (passes : p.passes q) :
    ¬a <+: b ++ keys path := by
  fun_induction Pattern.passes p q generalizing a b with
  | case1 =>
    obtain ⟨view, mem⟩ := left.route passes
    cases right
    exact fun shorter => by simpa using shorter.subset mem
  | case2 _ _ _ _ ih =>
    obtain ⟨_, _, rfl, -, others⟩ := left
    obtain ⟨_, _, rfl, -, more⟩ := right
    simp only [Bool.and_eq_true] at passes
    exact fun shorter => ih others more passes.2 (List.cons_prefix_cons.1 shorter).2
  | case3 => cases passes

theorem Matches.unique (left : p.Matches (keys path)) (right : p.Matches a) (exact : p.isExact) :
    a = keys path := by
  induction p generalizing path a with
  | here => simp_all
  | deep | beyond => cases exact
  | step link _ ih =>
    obtain ⟨_, _, rfl, second, more⟩ := right
    obtain ⟨_, _, equal, first, others⟩ := left
    obtain ⟨key, path, rfl, rfl, rfl⟩ := List.map_eq_cons_iff.1 equal
    cases link with
    | key => cases first; cases second; exact congrArg _ (ih others more exact)
    | any => cases exact
    | target => simp [Link.Matches] at first

theorem matches_ofParts (parts : List Nat) : (ofParts parts).Matches (keys (parts.map .part)) := by
  induction parts with
  | nil => rfl
  | cons _ _ ih => exact ⟨_, _, rfl, rfl, ih⟩

end Pattern

end Tenure

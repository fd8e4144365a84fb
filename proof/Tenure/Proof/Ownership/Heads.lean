import Tenure.Check.Ownership.Weights
import Tenure.Proof.Memory

/-!
# Memory as a map from addresses to heads

Seen so, a write changes only what is at or below its address.
-/

namespace Tenure

open Ownership

variable {value found old : Value} {path rest : Path} {head : Head} {m : Memory} {a b : Address}

def Tie.inVault : Tie → Bool
  | .vault | .peek => true
  | .strong | .weak => false

/-- There is something, and it is not a hole. -/
def Ownership.Filled (head : Option Head) : Prop := head ≠ none ∧ head ≠ some .hole

namespace Value

def look (value : Value) (path : Path) : Option Head := (value.get path).map (·.head)

@[simp] theorem look_nil : value.look [] = some value.head := rfl

theorem look_cons {key} : value.look (key :: path) = (value.part key).bind (·.look path) := by
  simp [look, get_cons, Option.map_bind, Function.comp_def]

theorem look_append (got : value.get path = some found) :
    value.look (path ++ rest) = found.look rest := by
  simp [look, get_append, got]

@[simp] theorem head_eq_hole : value.head = .hole ↔ value = hole := by
  cases value <;> simp [Value.head]

@[simp] theorem look_eq_hole : value.look path = some .hole ↔ value.get path = some hole := by
  simp [look]

/-- What has a part is not a hole. -/
theorem filled_of_part (there : value.look (path ++ rest) = some head)
    (inside : rest = [] → head ≠ .hole) : Filled (value.look path) := by
  simp only [look, get_append, Option.map_eq_some_iff, Option.bind_eq_some_iff] at there
  obtain ⟨part, ⟨outer, got, inner⟩, rfl⟩ := there
  refine ⟨by simp [look, got], fun hole => ?_⟩
  simp_all

theorem look_modify_outside {change other} (outside : ¬path <+: other) :
    (value.modify change path).look other = value.look other := by
  by_cases above : other <+: path
  · obtain ⟨_ | ⟨key, rest⟩, rfl⟩ := above
    · simp at outside
    · simp only [look, get_modify_above, Option.map_map]
      congr; funext part
      obtain (_ | _) | _ := key <;> cases part <;> simp [modify, Value.head]
  · rw [look, get_modify_apart outside above, look]

theorem mem_heads : (path, head) ∈ value.heads ↔ value.look path = some head := by
  induction path generalizing value with
  | nil => rw [heads.eq_def, look_nil]; cases value <;> simp <;> exact eq_comm
  | cons key path ih =>
    unfold heads
    cases value <;> cases key <;> simp [look_cons, Option.bind_eq_some_iff, ih]
    · simp only [Array.getElem?_eq_some_iff]
      exact ⟨fun ⟨index, _⟩ => by grind, fun ⟨_, ⟨bound, _⟩, _⟩ => ⟨⟨_, bound⟩, by grind⟩⟩
    all_goals grind

theorem whole_node {duty parts} : (node duty parts).whole ↔ ∀ part ∈ parts, part.whole := by
  rw [whole, all, Bool.and_eq_true, Array.all_eq_true']
  simp [whole, isHole]

theorem isHole_of_whole (whole : value.whole) : value.isHole = false := by
  simpa using (all_iff_parts.1 whole).1

/-- The list is of just those paths where the value has a hole. -/
def HasHoles (value : Value) (holes : List Path) : Prop :=
  ∀ path, path ∈ holes ↔ value.get path = some hole

theorem hasHoles_whole (whole : value.whole) : value.HasHoles [] := by
  simpa [HasHoles] using whole_iff.1 whole

theorem hasHoles_hole : hole.HasHoles [[]] := by simp [HasHoles]

theorem hasHoles_heads : value.HasHoles ((value.heads.filter (·.2 = .hole)).map (·.1)) := by
  simp [HasHoles, mem_heads]

end Value

namespace Memory

def look (m : Memory) (a : Address) : Option Head := (m.get a).map (·.head)

theorem look_of_get (got : m.get a = some value) : m.look a = some value.head := by simp [look, got]

theorem look_extend (got : m.get a = some value) : m.look (a.extend path) = value.look path := by
  simp [look, Value.look, get_extend, got]

@[simp] theorem look_eq_hole : m.look a = some .hole ↔ m.get a = some .hole := by simp [look]

theorem filled_iff : Filled (m.look a) ↔ ∃ value, m.get a = some value ∧ value.isHole = false := by
  cases got : m.get a <;> simp [Filled, look, got, ← Bool.not_eq_true]

theorem filled_of_part (contains : a.Contains b) (there : m.look b = some head)
    (inside : b = a → head ≠ .hole) : Filled (m.look a) := by
  obtain ⟨rest, rfl⟩ := Address.contains_iff.1 contains
  cases got : m.get a with
  | none => simp [look, get_extend, got] at there
  | some value =>
    rw [look_extend got] at there
    exact look_of_get got ▸ value.filled_of_part (path := []) there (by simpa using inside)

theorem filled_around (contains : a.Contains b) (filled : Filled (m.look b)) :
    Filled (m.look a) := by
  obtain ⟨head, there⟩ := Option.ne_none_iff_exists'.1 filled.1
  exact filled_of_part contains there fun _ hole => filled.2 (hole ▸ there)

theorem look_set_below {thread index type} (stack : a.root = .stack thread index type)
    (there : m.get a = some old) :
    (m.set a value).look (a.extend path) = value.look path :=
  look_extend (get_set_self stack there)

theorem look_set_outside (outside : ¬a.Contains b) : (m.set a value).look b = m.look b := by
  by_cases same : a.root = b.root
  · cases found : a.root with
    | global => rw [set, modify_global found]
    | vault => rw [set, modify_vault found]
    | stack =>
      simp only [look, get, set, ← same, root_modify_self found]
      cases m.root a.root with
      | none => rfl
      | some => exact Value.look_modify_outside (outside ⟨same, ·⟩)
  · simp [look, get_set_other same]

theorem share_eq_ok {index others share} : m.share index others = .ok share ↔
    m.shares[index]? = some share ∧ (0 < share.owners ∨ others ∧ 0 < share.others) := by
  unfold Memory.share
  cases m.shares[index]? <;> simp
  grind

theorem modify_eq_set {frame : Frame} {var change} (got : m.get (frame.local var) = some old) :
    m.modify (frame.local var) change = m.set (frame.local var) (change old) := by
  simp only [get, Frame.local, Value.get_nil, Option.bind_fun_some, root_stack_eq_some, stack]
    at got
  simp only [set, modify, Frame.local, mk.injEq, and_true, Value.modify_nil]
  refine Array.ext_getElem? fun number => ?_
  simp only [Array.getElem?_modify]
  split <;> try rfl
  subst number
  cases is : m.stacks[frame.thread.number]? <;> simp only [Array.getD_eq_getD_getElem?, is] at got
  · rfl
  refine congrArg some (Array.ext_getElem? fun index => ?_)
  grind

end Memory

end Tenure

import Tenure.Machine.Memory

/-! # Values, seen one path at a time -/

namespace Tenure

inductive Status
  | missing
  | hole
  | full
  deriving DecidableEq

namespace Value

def status (value : Value) (path : Path) : Status :=
  match value.get path with
  | none => .missing
  | some part => if part.isHole then .hole else .full

variable {v w new : Value} {p q : Path} {ends : Pointer → Bool}

@[simp] theorem get_nil : v.get [] = some v := by cases v <;> rfl

theorem get_append : v.get (p ++ q) = (v.get p).bind (·.get q) := by
  induction p generalizing v with
  | nil => simp
  | cons i p ih => cases v <;> simp [get]; split <;> simp [ih]

theorem get_endViews : (v.endViews ends).get p = (v.get p).map (endViews ends) := by
  induction p generalizing v with
  | nil => simp
  | cons i p ih => cases v <;> simp [get, endViews, ih]; split <;> rfl

@[simp] theorem status_nil : v.status [] = if v.isHole then .hole else .full := by simp [status]

@[simp] theorem status_node {duty keys part i} :
    (node duty keys part).status (i :: p) = if i ∈ keys then (part i).status p else .missing := by
  by_cases h : i ∈ keys <;> simp [status, get, h]

@[simp] theorem status_hole {i} : hole.status (i :: p) = .missing := rfl

@[simp] theorem status_view {pointer i} : (view pointer).status (i :: p) = .missing := rfl

theorem status_append (h : v.get p = some w) (q) : v.status (p ++ q) = w.status q := by
  simp [status, get_append, h]

theorem status_of_get (h : v.get p = some w) :
    v.status p = if w.isHole then .hole else .full := by
  simp [status, h]

theorem get_of_full (h : v.status p = .full) : ∃ w, v.get p = some w := by
  cases found : v.get p <;> simp_all [status]

theorem full_above (h : v.status q ≠ .missing) (above : p <+: q) (differs : p ≠ q) :
    v.status p = .full := by
  obtain ⟨rest, rfl⟩ := above
  cases found : v.get p with
  | none => simp [status, get_append, found] at h
  | some w =>
    rw [status_append found] at h
    rw [status_of_get found]
    cases w <;> cases rest <;> simp_all [isHole]

theorem full_of_prefix (h : v.status q = .full) (above : p <+: q) : v.status p = .full := by
  have := @full_above v p q
  grind

@[simp] theorem status_endViews : (v.endViews ends).status p = v.status p := by
  simp only [status, get_endViews]
  rcases v.get p with _ | _ | _ | _ <;> rfl

theorem status_set (h : v.get p = some w) (q) :
    (v.set p new).status q = if p <+: q then new.status (q.drop p.length) else v.status q := by
  induction p generalizing v q with
  | nil => simp [set]
  | cons i p ih =>
    cases v <;> simp [get] at h
    cases q with
    | nil => simp [set, isHole]
    | cons j q => have := ih h.2 q; simp [set]; grind

theorem whole_iff : v.whole ↔ ∀ p, v.status p ≠ .hole := by
  induction v with
  | hole => simpa [whole] using ⟨[], rfl⟩
  | view => simp only [whole, true_iff]; rintro (_ | _) <;> simp [isHole]
  | node duty keys part ih =>
    simp only [whole, List.all_eq_true, ih]
    refine ⟨?_, fun h i mem p => by simpa [mem] using h (i :: p)⟩
    rintro h (_ | _) <;> simp [isHole]; grind

@[simp] theorem whole_endViews : (v.endViews ends).whole = v.whole := by
  induction v <;> simp_all [whole, endViews]

theorem whole_get (whole : v.whole) (h : v.get p = some w) : w.whole :=
  whole_iff.2 fun q => status_append h q ▸ whole_iff.1 whole _

/-- The part at `p` exists and is whole. -/
def Solid (v : Value) (p : Path) : Prop := v.status p = .full ∧ ∀ q, p <+: q → v.status q ≠ .hole

theorem solid_iff : v.Solid p ↔ ∃ w, v.get p = some w ∧ w.whole := by
  constructor
  · intro ⟨full, noHole⟩
    obtain ⟨w, found⟩ := get_of_full full
    exact ⟨w, found, whole_iff.2 fun q => status_append found q ▸ noHole _ ⟨q, rfl⟩⟩
  · intro ⟨w, found, whole⟩
    refine ⟨?_, fun _ ⟨q, h⟩ => h ▸ status_append found q ▸ whole_iff.1 whole q⟩
    rw [status_of_get found]
    cases w <;> simp_all [isHole, Value.whole]

end Value

theorem Memory.holds_iff {m : Memory} {a : Address} :
    m.holds a ↔ (m a.root).status a.path = .full := by
  unfold holds get Value.status
  cases (m a.root).get a.path <;> simp

theorem Memory.status_write {m : Memory} {a : Address} {old} (h : m.get a = some old)
    (new ends root path) :
    ((m.set a new).endViews ends root).status path =
      if root = a.root ∧ a.path <+: path then new.status (path.drop a.path.length)
      else (m root).status path := by
  by_cases same : root = a.root <;> simp [endViews, set, same, Value.status_set h]

end Tenure

import Tenure.Proof.Value
import Tenure.Proof.Views.Names

/-! # Memory, seen as the views that it holds and nothing else -/

namespace Tenure

/-- A view's pointer, if it has not ended. -/
abbrev Held := Option Pointer

/-- `new` is `old`, or has ended for a reason that `doomed` gives. -/
def Fades (doomed : Pointer → Prop) (old new : Held) : Prop :=
  new = old ∨ new = none ∧ ∃ p, old = some p ∧ doomed p

def Value.Has (v : Value) (path : Path) (held : Held) : Prop := v.get path = some (.view held)

/-- The views that may be at each address. -/
abbrev Cells := Address → Held → Prop

def Memory.cells (m : Memory) : Cells := fun a => (m a.root).Has a.path

def Cells.fade (cells : Cells) (doomed : Pointer → Prop) : Cells :=
  fun a new => ∃ old, cells a old ∧ Fades doomed old new

/-- Below `depth`, only what is `written` has changed, and only views of its parts, or of deeper
locals, have ended. -/
def Unchanged (written : Address → Prop) (depth : Nat) (before after : Cells) : Prop :=
  ∀ a held, a.root.depth < depth → after a held → (∃ b, written b ∧ b.covers a) ∨
    before.fade (fun p => depth ≤ p.address.root.depth ∨ ∃ b, written b ∧ b.encloses p.address) a held

theorem Unchanged.trans {written more : Address → Prop} {depth deeper first second third}
    (h : Unchanged written depth first second) (h' : Unchanged more deeper second third)
    (le : depth ≤ deeper) (within : ∀ b, more b → depth ≤ b.root.depth ∨ ∃ c, written c ∧ c.covers b) :
    Unchanged written depth first third := by
  intro a held shallow cell
  rcases h' a held (by omega) cell with ⟨b, isWritten, covers⟩ | ⟨old, cell, fades⟩
  · rcases within b isWritten with deep | ⟨c, isWritten, higher⟩
    · rw [Address.root_of_covers covers] at deep; omega
    · exact .inl ⟨c, isWritten, Address.covers_trans higher covers⟩
  refine (h a old shallow cell).imp id fun ⟨older, cell, earlier⟩ => ⟨older, cell, ?_⟩
  rcases fades with rfl | ⟨rfl, p, rfl, doomed⟩
  · exact earlier
  refine .inr ⟨rfl, p, earlier.elim Eq.symm nofun, ?_⟩
  rcases doomed with deep | ⟨b, isWritten, encloses⟩
  · exact .inl (by omega)
  · exact (within b isWritten).imp (Address.root_of_covers (Address.covers_of_encloses encloses) ▸ ·)
      fun ⟨c, isWritten, higher⟩ => ⟨c, isWritten, Address.encloses_of_covers higher encloses⟩

namespace Value

variable {v w : Value} {p q : Path} {held : Held} {ends : Pointer → Bool}

@[simp] theorem has_hole : ¬ hole.Has p held := by cases p <;> simp [Has, get]

@[simp] theorem has_view {pointer} : (view pointer).Has p held ↔ p = [] ∧ held = pointer := by
  cases p <;> simp [Has, get, eq_comm]

theorem has_node {duty keys part} :
    (node duty keys part).Has p held ↔ ∃ i q, p = i :: q ∧ i ∈ keys ∧ (part i).Has q held := by
  cases p <;> simp [Has, get]; grind

theorem Has.of_endViews (h : (v.endViews ends).Has p held) :
    ∃ old, v.Has p old ∧ Fades (ends ·) old held := by
  simp only [Has, get_endViews, Option.map_eq_some_iff] at h
  obtain ⟨_ | old | _, found, ⟨⟩⟩ := h
  refine ⟨old, found, ?_⟩
  cases old <;> simp [Fades, Option.filter]

theorem Has.of_set (h : (v.set p w).Has q held) :
    (∃ rest, q = p ++ rest ∧ w.Has rest held) ∨ ¬ p <+: q ∧ v.Has q held := by
  induction p generalizing v q with
  | nil => exact .inl ⟨q, rfl, by simpa [set] using h⟩
  | cons i p ih =>
    cases v with
    | hole => simp [set] at h
    | view => simp_all [set]
    | node duty keys part =>
      obtain ⟨j, q, rfl, mem, has⟩ := has_node.1 h
      by_cases same : j = i
      · simpa [Has, get, same, same ▸ mem] using ih (v := part i) (q := q) (by simpa [same] using has)
      · exact .inr ⟨by simp [Ne.symm same], has_node.2 ⟨j, q, rfl, mem, by simpa [same] using has⟩⟩

end Value

namespace Memory

variable {m : Memory} {a b : Address} {value : Value} {path : Path} {held other : Held}

theorem cells_unique (h : m.cells a held) (h' : m.cells a other) : held = other := by
  simpa using h.symm.trans h'

theorem cells_of_get (found : m.get a = some value) :
    m.cells (a.extend path) held ↔ value.Has path held := by
  have : (m a.root).get a.path = _ := found
  simp [cells, Value.Has, Address.extend, Value.get_append, this]

theorem cells_endViews {ends} (h : (m.endViews ends).cells a held) : m.cells.fade (ends ·) a held :=
  Value.Has.of_endViews h

theorem cells_set (h : (m.set b value).cells a held) :
    (∃ rest, a = b.extend rest ∧ value.Has rest held) ∨ ¬ b.covers a ∧ m.cells a held := by
  obtain ⟨root, path⟩ := a
  by_cases same : root = b.root
  · simpa [Address.extend, Address.covers, cells, same] using
      Value.Has.of_set (by simpa [cells, set, same] using h)
  · exact .inr ⟨by simp [Address.covers, Ne.symm same], by simpa [cells, set, same] using h⟩

theorem cells_replace (h : (m.replace b value).cells a held) :
    (∃ rest, a = b.extend rest ∧ ∃ old, value.Has rest old ∧ Fades (inside b ·) old held) ∨
      ¬ b.covers a ∧ m.cells.fade (inside b ·) a held := by
  obtain ⟨old, cell, fades⟩ := cells_endViews h
  exact (cells_set cell).imp (fun ⟨rest, same, has⟩ => ⟨rest, same, old, has, fades⟩)
    fun ⟨apart, cell⟩ => ⟨apart, old, cell, fades⟩

theorem unchanged_replace {depth} {written : Address → Prop} (h : written b) :
    Unchanged written depth m.cells (m.replace b value).cells := by
  refine fun a held _ cell => (cells_replace cell).imp (fun ⟨_, same, _⟩ => ⟨b, h, by simp [same]⟩) ?_
  simp only [Cells.fade, Fades, inside]
  grind

end Memory

end Tenure

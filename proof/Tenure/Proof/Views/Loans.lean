import Tenure.Proof.Views.Cells

/-! # What `Loans` claims, and that its operations keep that true -/

namespace Tenure.Setting

variable (s : Setting)

def Hits (aim : Aim) (p : Pointer) : Prop :=
  s.Denotes aim.name p.address ∧ (p.exclusive → aim.exclusive)

def Admits (aim : Option Aim) (held : Held) : Prop :=
  ∀ sure, aim = some sure → ∃ p, held = some p ∧ s.Hits sure p

def Allows (contents : Contents) (path : Path) (held : Held) : Prop :=
  ∃ slot aim, (slot, aim) ∈ contents ∧ slot.Matches path ∧ s.Admits aim held

def Describes (contents : Contents) (value : Value) : Prop :=
  ∀ path held, value.Has path held → s.Allows contents path held

/-- Each view in the local points to something that covers `b`. -/
def Over (cells : Cells) (var : Nat) (b : Address) : Prop :=
  ∀ path p, cells ⟨s.scope.root var, path⟩ (some p) → p.address.covers b

/-- What the summary allows the call to write. -/
def Writable (a : Address) : Prop :=
  ∃ write ∈ s.summary.writes, s.Denotes ⟨.region write.1, write.2⟩ a

/-- The invariant of a call that began with the views in `entry`. -/
structure Inv (entry : Cells) (state : Loans) (cells : Cells) : Prop where
  contents : ∀ base contents, (base, contents) ∈ state.contents → ∀ start path held,
    s.Starts base start → cells (start.extend path) held → s.Allows contents path held
  above : ∀ var place, (var, place) ∈ state.above → ∀ p,
    cells (s.scope.address place) (some p) → s.Over cells var p.address
  unchanged : Unchanged s.Writable s.scope.depth entry cells

variable {s} {contents other : Contents} {path more : Path} {held old : Held} {pattern : Pattern}
  {entry cells after : Cells} {state : Loans} {name : Name} {a : Address} {place : Place}

theorem allows_unknown : s.Allows .unknown path held := ⟨_, _, .head _, by simp, nofun⟩

namespace Allows

theorem mono (h : s.Allows contents path held) (sub : ∀ x ∈ contents, x ∈ other) :
    s.Allows other path held :=
  let ⟨slot, aim, mem, rest⟩ := h
  ⟨slot, aim, sub _ mem, rest⟩

theorem part (h : s.Allows contents (path ++ more) held) (matched : pattern.Matches path) :
    s.Allows (contents.part pattern) more held := by
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h
  obtain ⟨way, found, matched⟩ := matched.towards inSlot
  exact ⟨way, aim, List.mem_filterMap.2 ⟨_, mem, by simp [found]⟩, matched, admits⟩

theorem nest (h : s.Allows contents more held) (matched : pattern.Matches path) :
    s.Allows (contents.nest pattern) (path ++ more) held :=
  let ⟨_, aim, mem, inSlot, admits⟩ := h
  ⟨_, aim, List.mem_map.2 ⟨_, mem, rfl⟩, matched.append inSlot, admits⟩

theorem fade {doomed dies} (h : s.Allows contents path old) (fades : Fades doomed old held)
    (foreseen : ∀ aim p, old = some p → s.Hits aim p → doomed p → dies aim = true) :
    s.Allows (contents.fade dies) path held := by
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h
  refine ⟨slot, _, List.mem_map.2 ⟨_, mem, rfl⟩, inSlot, fun sure kept => ?_⟩
  obtain ⟨same, survives⟩ := Option.filter_eq_some_iff.1 kept
  obtain ⟨p, rfl, hits⟩ := admits sure same
  rcases fades with rfl | ⟨_, _, ⟨⟩, doomed⟩
  · exact ⟨p, rfl, hits⟩
  · simp [foreseen sure p rfl hits doomed] at survives

theorem implies (h : s.Allows contents path held) (implies : contents.implies other) :
    s.Allows other path held := by
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h
  obtain ⟨⟨wider, allowed⟩, mem, check⟩ := List.any_eq_true.1 (List.all_eq_true.1 implies _ mem)
  simp only [Bool.and_eq_true, Option.all_eq_true, Option.any_eq_true, Aim.implies] at check
  refine ⟨wider, allowed, mem, inSlot.subset check.1, fun sure same => ?_⟩
  obtain ⟨aim, same, subset, exclusive⟩ := check.2 sure same
  obtain ⟨p, rfl, hits⟩ := admits aim same
  exact ⟨p, rfl, hits.1.subset subset, by have := hits.2; grind⟩

end Allows

namespace Inv

theorem get {base start} (h : s.Inv entry state cells) (starts : s.Starts base start)
    (cell : cells (start.extend path) held) : s.Allows (state.get base) path held := by
  unfold Loans.get
  cases listed : state.contents.lookup base with
  | none => exact allows_unknown
  | some contents =>
    obtain ⟨_, _, split, _⟩ := List.lookup_eq_some_iff.1 listed
    exact h.contents base contents (by simp [split]) start path held starts cell

theorem read (h : s.Inv entry state cells) (denotes : s.Denotes name a)
    (cell : cells (a.extend path) held) : s.Allows (state.read name) path held := by
  obtain ⟨start, _, starts, rfl, matched⟩ := denotes
  exact (h.get starts (by simpa using cell)).part matched

theorem mono (h : s.Inv entry state cells) (sub : ∀ a held, after a held → cells a held) :
    s.Inv entry state after where
  contents _ _ mem _ _ _ starts cell := h.contents _ _ mem _ _ _ starts (sub _ _ cell)
  above _ _ mem _ cell _ _ cell' := h.above _ _ mem _ (sub _ _ cell) _ _ (sub _ _ cell')
  unchanged _ _ shallow cell := h.unchanged _ _ shallow (sub _ _ cell)

theorem implies {weaker} (h : s.Inv entry state cells) (implies : state.implies weaker) :
    s.Inv entry weaker cells := by
  simp only [Loans.implies, Bool.and_eq_true, List.all_eq_true, List.contains_iff_mem] at implies
  exact ⟨fun _ _ mem _ _ _ starts cell => (h.get starts cell).implies (implies.1 _ mem),
    fun _ _ mem => h.above _ _ (implies.2 _ mem), h.unchanged⟩

theorem track (h : s.Inv entry state cells) (base) : s.Inv entry (state.track base) cells := by
  unfold Loans.track
  split
  · exact h
  · refine { h with contents := ?_ }
    rintro _ _ (_ | ⟨_, mem⟩)
    · exact fun _ _ _ _ _ => allows_unknown
    · exact h.contents _ _ mem

theorem _root_.Tenure.Cells.fade_some {doomed p} (h : cells.fade doomed a (some p)) :
    cells a (some p) := by
  simpa [Cells.fade, Fades] using h

/-- Views of the call's own locals end. -/
theorem fade {doomed : Pointer → Prop} {dies} (h : s.Inv entry state cells)
    (foreseen : ∀ aim p, s.Hits aim p → doomed p → dies aim = true)
    (own : ∀ p, doomed p → s.scope.depth ≤ p.address.root.depth) :
    s.Inv entry (state.fade dies) (cells.fade doomed) where
  contents _ _ mem start path held starts := by
    obtain ⟨⟨base, contents⟩, listed, ⟨⟩⟩ := List.mem_map.1 mem
    exact fun ⟨old, cell, fades⟩ =>
      (h.contents _ _ listed _ _ _ starts cell).fade fades fun aim p _ => foreseen aim p
  above _ _ mem _ cell _ _ cell' := h.above _ _ mem _ (Cells.fade_some cell) _ _ (Cells.fade_some cell')
  unchanged := h.unchanged.trans (more := fun _ => False)
    (fun a held _ ⟨old, cell, fades⟩ => .inr ⟨old, cell, by simp only [Fades] at *; grind⟩)
    (Nat.le_refl _) nofun

end Inv

/-- `writes` describes the change from `cells` to `after`, in which `written` were written. -/
structure Effect (s : Setting) (writes : List Write) (written : Address → Prop) (cells after : Cells) :
    Prop where
  named : ∀ b, written b →
    ∃ write ∈ writes, s.Denotes write.name b ∧ ∀ var ∈ write.spared, s.Over cells var b
  strong : ∀ write ∈ writes, write.strong → ∀ b, s.Denotes write.name b → written b
  added : ∀ a held, after a held → (∃ b, written b ∧ b.covers a) → ∃ write ∈ writes, ∃ b path,
    s.Denotes write.name b ∧ a = b.extend path ∧ s.Allows write.contents path held
  unchanged : Unchanged written (s.scope.depth + 1) cells after

variable {writes : List Write} {written : Address → Prop}

theorem Effect.allows {base start} (effect : s.Effect writes written cells after)
    (before : ∀ path held, cells (start.extend path) held → s.Allows contents path held)
    (starts : s.Starts base start) (cell : after (start.extend path) held) :
    s.Allows ((writes.filter (·.name.base = base)).flatMap (fun w => w.contents.nest w.name.pattern) ++
      Contents.fade (contents.filter fun x => !writes.any fun w => w.strong && w.name.contains ⟨base, x.1⟩)
        fun aim => writes.any (·.ends base aim)) path held := by
  by_cases covered : ∃ b, written b ∧ b.covers (start.extend path)
  · obtain ⟨write, mem, _, rest, ⟨start', first, starts', rfl, matched⟩, same, allows⟩ :=
      effect.added _ _ cell covered
    rw [Address.extend_extend] at same
    obtain ⟨rfl, rfl⟩ := starts.unique starts' same
    cases Address.extend_inj.1 same
    exact (allows.nest matched).mono fun x added =>
      List.mem_append_left _ (List.mem_flatMap.2 ⟨write, by simpa using mem, added⟩)
  obtain ⟨old, cell, fades⟩ :=
    (effect.unchanged (start.extend path) _ (Nat.lt_succ_of_le starts.depth) cell).resolve_left covered
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := before _ _ cell
  refine .mono (.fade ⟨slot, aim, List.mem_filter.2 ⟨mem, ?_⟩, inSlot, admits⟩ fades ?_)
    fun _ => List.mem_append_right _
  · simp only [Bool.not_eq_true', List.any_eq_false, Bool.and_eq_true]
    intro write mem ⟨strong, contains⟩
    obtain ⟨b, denotes, covers⟩ :=
      Denotes.contained (name := ⟨base, slot⟩) ⟨start, path, starts, rfl, inSlot⟩ contains
    exact covered ⟨b, effect.strong write mem strong b denotes, covers⟩
  · rintro aim p rfl hits (deep | ⟨b, isWritten, encloses⟩)
    · have := hits.1.depth; omega
    obtain ⟨write, mem, denotes, spared⟩ := effect.named b isWritten
    refine List.any_eq_true.2 ⟨write, mem, ?_⟩
    simp only [Write.ends, denotes.mayEnclose hits.1 encloses, Bool.true_and, List.all_eq_true,
      decide_eq_true_eq]
    rintro var mem rfl
    cases starts
    exact Address.not_encloses (spared var mem path p cell) encloses

theorem Inv.write (h : s.Inv entry state cells) (effect : s.Effect writes written cells after)
    (permitted : s.summary.permits writes) : s.Inv entry (state.write writes) after where
  contents _ _ mem start path held starts := by
    obtain ⟨⟨base, contents⟩, listed, ⟨⟩⟩ := List.mem_map.1 mem
    exact effect.allows (fun _ _ => h.contents _ _ listed _ _ _ starts) starts
  above var place mem p cell path q cell' := by
    obtain ⟨mem, apart⟩ := List.mem_filter.1 mem
    simp only [List.all_eq_true, Bool.and_eq_true, decide_eq_true_eq] at apart
    have kept {place : Place} {p} (cell : after (s.scope.address place) (some p))
        (apart : ∀ write ∈ writes, ¬ write.name.mayCover place.name) :
        cells (s.scope.address place) (some p) := by
      refine Cells.fade_some ((effect.unchanged _ _ (Nat.lt_succ_self _) cell).resolve_left ?_)
      intro ⟨b, isWritten, covers⟩
      obtain ⟨write, mem, denotes, _⟩ := effect.named b isWritten
      exact apart write mem (denotes.mayCover (denotes_place.2 rfl) covers)
    refine h.above var place mem p (kept cell fun write mem => by simpa using (apart write mem).2)
      path q (kept (place := ⟨var, path⟩) cell' fun write mem => ?_)
    simp [Name.mayCover, Name.towards, Place.name, (apart write mem).1]
  unchanged := h.unchanged.trans effect.unchanged (Nat.le_succ _) fun b isWritten => by
    obtain ⟨write, mem, denotes, _⟩ := effect.named b isWritten
    refine (Bool.or_eq_true_iff.1 (List.all_eq_true.1 permitted write mem)).imp denotes.isVar.1 ?_
    intro listed
    obtain ⟨allowed, mem, contains⟩ := List.any_eq_true.1 listed
    obtain ⟨c, denotes, covers⟩ := denotes.contained contains
    exact ⟨c, ⟨allowed, mem, denotes⟩, covers⟩

theorem Inv.touch (h : s.Inv entry state cells) (place) :
    s.Inv entry (state.fade (Loans.touches place)) (cells.fade (touching (s.scope.address place) ·)) :=
  h.fade (fun _ _ hits => hits.1.touches) fun p touching => by
    rcases Bool.or_eq_true_iff.1 touching with covers | covers
    · exact Nat.le_of_eq (congrArg Root.depth (Address.root_of_covers covers))
    · exact Nat.le_of_eq (congrArg Root.depth (Address.root_of_covers covers).symm)

theorem Inv.put {m : Memory} {value over} (h : s.Inv entry state m.cells)
    (described : s.Describes contents value)
    (within : ∀ var ∈ over, ∀ p, value.Has [] (some p) → s.Over m.cells var p.address) :
    s.Inv entry (state.put place contents over) (m.put (s.scope.address place) value).cells := by
  have effect : s.Effect [⟨place.name, contents, true, []⟩] (· = s.scope.address place) m.cells
      (m.set (s.scope.address place) value).cells := by
    refine ⟨by simp [denotes_place], by simp [denotes_place], fun a held cell covered => ?_,
      fun a held _ cell => ?_⟩ <;> rcases Memory.cells_set cell with ⟨rest, rfl, has⟩ | ⟨apart, cell⟩
    · exact ⟨_, .head _, _, rest, denotes_place.2 rfl, rfl, described _ _ has⟩
    · simp_all
    · exact .inl ⟨_, rfl, by simp⟩
    · exact .inr ⟨held, cell, .inl rfl⟩
  have after := (((h.track (.var place.var)).write effect rfl).touch place).mono
    fun _ _ => Memory.cells_endViews
  refine { after with above := fun var to mem => ?_ }
  rcases List.mem_append.1 mem with mem | mem
  case inr => exact after.above var to mem
  obtain ⟨var, listed, ⟨⟩⟩ := List.mem_map.1 mem
  obtain ⟨listed, differs⟩ := List.mem_filter.1 listed
  intro p cell path q cell'
  refine within var listed p ?_ path q ?_
  · simpa [Address.covers, Address.extend, Scope.address] using
      Memory.cells_set (Cells.fade_some (Memory.cells_endViews cell))
  · have := Memory.cells_set (Cells.fade_some (Memory.cells_endViews cell'))
    simp [Address.extend, Scope.address, Scope.root] at this differs
    simp_all [Scope.root]

theorem Inv.over {m : Memory} {var p} (h : s.Inv entry state m.cells) (mem : var ∈ state.over place)
    (cell : m.cells (s.scope.address place) (some p)) : s.Over m.cells var p.address := by
  simp only [Loans.over, List.mem_append, List.mem_map, List.mem_filter, decide_eq_true_eq] at mem
  rcases mem with mem | ⟨_, ⟨mem, rfl⟩, rfl⟩
  · obtain ⟨var, _ | _⟩ := place <;> simp at mem
    subst mem
    intro path q cell'
    obtain ⟨_, ⟨⟩⟩ := Value.has_view.1 ((Memory.cells_of_get (path := path) cell).1 cell')
    simp [Address.covers]
  · exact h.above _ _ mem p cell

end Tenure.Setting

import Tenure.Proof.Views.Operations

/-! # A call that meets a summary gives the callee its invariant, and the caller its own back -/

namespace Tenure.Setting

/-- A call that the caller `s` is about to make. -/
structure Call (s : Setting) where
  callee : Summary
  binding : Binding
  state : Loans
  argument : Place
  memory : Memory
  meets : binding.meets s.summary.toEntry callee.toEntry state argument

namespace Call

variable {s : Setting} (call : s.Call)

def region (index : Nat) (a : Address) : Prop :=
  (∃ name ∈ (call.binding.region index).names, s.Denotes name a) ∧
    ∀ anchor, (call.binding.region index).anchor = some anchor →
      ∃ p, call.memory.cells (s.scope.address anchor) (some p) ∧ p.address = a

theorem anchored {index anchor a b} (h : (call.binding.region index).anchor = some anchor)
    (first : call.region index a) (second : call.region index b) : a = b := by
  obtain ⟨p, cell, rfl⟩ := first.2 anchor h
  obtain ⟨q, cell', rfl⟩ := second.2 anchor h
  cases Memory.cells_unique cell cell'
  rfl

theorem apart {i j a b} (first : call.region i a) (second : call.region j b) (covers : a.covers b) :
    i = j ∧ a = b := by
  have bound {index name} (mem : name ∈ (call.binding.region index).names) :
      index < call.binding.regions.size :=
    Decidable.byContradiction fun h => by simp [Binding.region, h] at mem
  obtain ⟨name, mem, denotes⟩ := first.1
  obtain ⟨other, mem', denotes'⟩ := second.1
  have meets := call.meets
  simp only [Binding.meets, Binding.separates, Bool.and_eq_true, List.all_eq_true,
    List.mem_range] at meets
  have separate := meets.1.1.1 i (bound mem) j (bound mem') name mem other mem'
  split at separate
  case isFalse => simp [denotes.mayCover denotes' covers] at separate
  subst j
  refine ⟨rfl, (Bool.or_eq_true_iff.1 separate).elim (fun anchored => ?_) fun level => ?_⟩
  · exact (Option.isSome_iff_exists.1 anchored).elim fun _ h => call.anchored h first second
  · obtain ⟨_ | ⟨key, path⟩, rfl⟩ := Address.covers_iff.1 covers
    · simp
    · simp [denotes.mayEnclose denotes' (Address.encloses_iff.2 ⟨key :: path, nofun, rfl⟩)] at level

theorem single {i a b} (mem : i ∈ call.callee.single) (first : call.region i a)
    (second : call.region i b) : a = b := by
  have meets := call.meets
  simp only [Binding.meets, Bool.and_eq_true, List.all_eq_true] at meets
  rcases Bool.or_eq_true_iff.1 (meets.1.1.2 i mem) with anchored | exact
  · exact (Option.isSome_iff_exists.1 anchored).elim fun _ h => call.anchored h first second
  split at exact
  next name only =>
    exact Denotes.unique (name := name) (by simpa [only] using first.1) (by simpa [only] using second.1) exact
  next => contradiction

/-- The meaning of the callee's bases. -/
def inner : Setting where
  scope := ⟨s.scope.depth + 1, call.callee.function⟩
  summary := call.callee
  region := call.region
  outside := fun ⟨⟨_, _, denotes⟩, _⟩ => Nat.lt_succ_of_le denotes.depth
  apart := call.apart
  single := call.single

variable {call} {entry : Cells} {name inner : Name} {a : Address} {path : Path} {held : Held}
  {contents : Contents} {pattern : Pattern} {index : Nat}

theorem denotes_region (h : call.inner.Denotes ⟨.region index, pattern⟩ a) :
    ∃ name ∈ (call.binding.region index).names, s.Denotes (name.extend pattern) a :=
  let ⟨_, _, ⟨⟨name, mem, denotes⟩, _⟩, same, matched⟩ := h
  ⟨name, mem, same ▸ denotes.extend matched⟩

theorem region_denotes (loose : (call.binding.region index).anchor = none)
    (mem : name ∈ (call.binding.region index).names) (closed : name.pattern.closed)
    (h : s.Denotes (name.extend pattern) a) : call.inner.Denotes ⟨.region index, pattern⟩ a :=
  let ⟨start, path, denotes, same, matched⟩ := h.split
  ⟨start, path, ⟨⟨name, mem, denotes⟩, by simp [loose]⟩, same, matched closed⟩

theorem relates {slot p} (relates : call.binding.relates slot name inner) (inSlot : s.Denotes slot a)
    (cell : call.memory.cells a (some p)) (h : s.Denotes name p.address) :
    call.inner.Denotes inner p.address := by
  obtain ⟨_ | index, pattern⟩ := inner
  · contradiction
  cases anchored : (call.binding.region index).anchor <;>
    simp only [Binding.relates, anchored, List.any_eq_true, Bool.and_eq_true, decide_eq_true_eq,
      List.contains_iff_mem] at relates
  · obtain ⟨whole, mem, closed, subset⟩ := relates
    exact region_denotes anchored mem closed (h.subset subset)
  · obtain ⟨⟨rfl, rfl⟩, mem⟩ := relates
    refine ⟨p.address, [], ⟨⟨name, mem, h⟩, fun _ same => ?_⟩, by simp, trivial⟩
    cases anchored.symm.trans same
    exact ⟨p, denotes_place.1 inSlot ▸ cell, rfl⟩

theorem passes (h : s.Inv entry call.state call.memory.cells)
    (passes : call.binding.passes call.state name contents) (denotes : s.Denotes name a)
    (cell : call.memory.cells (a.extend path) held) : call.inner.Allows contents path held := by
  obtain ⟨start, first, starts, rfl, matched⟩ := denotes
  rw [Address.extend_extend] at cell
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h.get starts cell
  obtain ⟨way, found, matched⟩ := matched.towards inSlot
  have check := List.all_eq_true.1 passes _ mem
  simp only [found, Option.all_some, List.any_eq_true, Bool.and_eq_true, Option.all_eq_true,
    Option.any_eq_true] at check
  obtain ⟨⟨wider, allowed⟩, mem, subset, check⟩ := check
  refine ⟨wider, allowed, mem, matched.subset subset, fun sure same => ?_⟩
  obtain ⟨aim, same, exclusive, related⟩ := check sure same
  obtain ⟨p, rfl, hits⟩ := admits aim same
  exact ⟨p, rfl, relates related ⟨start, _, starts, rfl, inSlot⟩ cell hits.1, by have := hits.2; grind⟩

/-- The callee begins in `memory`, which holds no view that the caller's did not. -/
theorem enter {memory : Memory} {value} (h : s.Inv entry call.state call.memory.cells)
    (found : call.memory.get (s.scope.address call.argument) = some value)
    (fewer : ∀ a held, memory.cells a held → call.memory.cells a held) :
    call.inner.Inv call.memory.cells call.callee.initial
      (memory.put (call.inner.scope.address argumentPlace) value).cells := by
  have meets := call.meets
  simp only [Binding.meets, Bool.and_eq_true, List.all_eq_true] at meets
  refine Inv.put (.mono ⟨?_, nofun, fun a held _ cell => .inr ⟨held, cell, .inl rfl⟩⟩ fewer)
    (fun _ _ has => passes h meets.1.2 (denotes_place.2 rfl) ((Memory.cells_of_get found).2 has)) nofun
  intro _ _ mem start path held
  obtain ⟨⟨expected, index⟩, listed, ⟨⟩⟩ := List.mem_map.1 mem
  exact fun ⟨⟨name, mem, denotes⟩, _⟩ => passes h (meets.2 _ listed name mem) denotes

theorem rename (h : call.inner.Allows contents path held) :
    s.Allows (call.binding.rename contents) path held := by
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h
  rcases aim with _ | ⟨⟨_ | index, pattern⟩, exclusive⟩
  case some.region =>
    obtain ⟨p, rfl, hits⟩ := admits _ rfl
    obtain ⟨name, named, denotes⟩ := denotes_region hits.1
    exact ⟨slot, _, List.mem_flatMap.2 ⟨_, mem, List.mem_map.2 ⟨name, named, rfl⟩⟩, inSlot,
      by rintro _ ⟨⟩; exact ⟨p, rfl, denotes, hits.2⟩⟩
  all_goals exact ⟨slot, none, List.mem_flatMap.2 ⟨_, mem, .head _⟩, inSlot, nofun⟩

theorem mem_writes {exit write} : write ∈ call.binding.writes call.callee exit call.state ↔
    ∃ listed ∈ call.callee.writes, ∃ name ∈ (call.binding.region listed.1).names, write =
      { name := name.extend listed.2
        contents := call.binding.rename (exit.read ⟨.region listed.1, listed.2⟩)
        strong := (call.binding.region listed.1).anchor.isNone && name.pattern.closed
        spared := ((call.binding.region listed.1).anchor.map call.state.over).getD [] } := by
  simp only [Binding.writes, List.mem_flatMap, List.mem_map, eq_comm (a := write)]

/-- All that the callee has done is, to the caller, the writes of its summary. -/
theorem effect {exit after} (h : s.Inv entry call.state call.memory.cells)
    (done : call.inner.Inv call.memory.cells exit after) :
    s.Effect (call.binding.writes call.callee exit call.state) call.inner.Writable
      call.memory.cells after where
  unchanged := done.unchanged
  named := by
    rintro _ ⟨listed, mem, start, path, ⟨⟨name, named, denotes⟩, anchored⟩, rfl, matched⟩
    refine ⟨_, mem_writes.2 ⟨listed, mem, name, named, rfl⟩, denotes.extend matched, fun var mem => ?_⟩
    cases anchor : (call.binding.region listed.1).anchor <;> simp [anchor] at mem
    obtain ⟨p, cell, rfl⟩ := anchored _ anchor
    exact fun _ _ over => Address.covers_trans (h.over mem cell _ _ over) Address.covers_extend
  strong write mem strong b denotes := by
    obtain ⟨listed, allowed, name, named, rfl⟩ := mem_writes.1 mem
    simp only [Bool.and_eq_true, Option.isNone_iff_eq_none] at strong
    exact ⟨listed, allowed, region_denotes strong.1 named strong.2 denotes⟩
  added a held cell := by
    intro ⟨b, ⟨listed, mem, written⟩, covers⟩
    obtain ⟨path, rfl⟩ := Address.covers_iff.1 covers
    obtain ⟨name, named, denotes⟩ := denotes_region written
    exact ⟨_, mem_writes.2 ⟨listed, mem, name, named, rfl⟩, b, path, denotes, rfl,
      rename (done.read written cell)⟩

end Call

end Tenure.Setting

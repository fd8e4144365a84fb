import Tenure.Check.Views
import Tenure.Proof.Views.Loans

/-! # Each operation that the view check allows follows only live views -/

namespace Tenure

/-- No view that has ended is followed, and the result, if there is one, satisfies `post`. -/
def Avoids {α : Type} (result : Except Fault α) (post : α → Prop) : Prop :=
  match result with
  | .ok value => post value
  | .error fault => fault ≠ .endedView

namespace Avoids

variable {α β : Type} {first : Except Fault α} {rest : α → Except Fault β} {mid : α → Prop}
  {post : β → Prop} {m : Memory} {a : Address} {fault : Fault}

theorem bind (h : Avoids first mid) (next : ∀ value, mid value → Avoids (rest value) post) :
    Avoids (first >>= rest) post := by
  cases first with
  | ok value => exact next value h
  | error => exact h

theorem mono {weaker} (h : Avoids first mid) (weaken : ∀ value, mid value → weaker value) :
    Avoids first weaker := by
  cases first with
  | ok value => exact weaken value h
  | error => exact h

theorem require {condition} {rest : Unit → Except Fault β} (next : condition = true → Avoids (rest ()) post)
    (other : fault ≠ .endedView := by decide) : Avoids (require condition fault >>= rest) post := by
  cases condition
  · exact other
  · exact next rfl

theorem find : Avoids (m.find a) (m.get a = some ·) := by
  unfold Memory.find; split <;> simp_all [Avoids]

theorem read (other : fault ≠ .endedView := by decide) : Avoids (m.read a fault) (m.get a = some ·) :=
  find.bind fun _ found => require (fun _ => found) other

theorem take (other : fault ≠ .endedView := by decide) :
    Avoids (m.take a fault) fun result =>
      ∃ value, m.get a = some value ∧ result = (value.endViews (touching a), m.put a .hole) :=
  (read other).bind fun value found => ⟨value, found, rfl⟩

theorem store {value} : Avoids (m.store a value) (· = m.put a value) :=
  find.bind fun _ _ => require fun _ => rfl

theorem open_ {value : Value} : Avoids value.open fun (duty, keys, part) => value = .node duty keys part := by
  cases value <;> simp [Avoids, Value.open]

end Avoids

theorem Memory.cells_clear {m : Memory} {a b held} (h : (m.put b .hole).cells a held) :
    m.cells.fade (touching b ·) a held := by
  obtain ⟨old, cell, fades⟩ := cells_endViews h
  exact ⟨old, ((cells_set cell).resolve_left (by simp)).2, fades⟩

theorem Memory.cells_endViews_of_clear {m : Memory} {a b held} (h : (m.put b .hole).cells a held) :
    (m.endViews (touching b)).cells a held := by
  simp only [put, cells, endViews, Value.Has, Value.get_endViews, Option.map_eq_some_iff] at h ⊢
  obtain ⟨_ | old | _, cell, ⟨⟩⟩ := h
  exact ⟨_, ((cells_set cell).resolve_left (by simp)).2, rfl⟩

namespace Setting

variable {s : Setting} {entry : Cells} {state : Loans} {m : Memory} {place view to : Place}
  {p : Pointer} {value : Value} {contents : Contents} {choice : Nat}

theorem Inv.describes {name a} (h : s.Inv entry state m.cells) (denotes : s.Denotes name a)
    (found : m.get a = some value) : s.Describes (state.read name) value :=
  fun _ _ has => h.read denotes ((Memory.cells_of_get found).2 has)

theorem Describes.endViews {ends dies} (h : s.Describes contents value)
    (foreseen : ∀ aim p, s.Hits aim p → ends p = true → dies aim = true) :
    s.Describes (contents.fade dies) (value.endViews ends) := fun _ _ has =>
  let ⟨_, has, fades⟩ := has.of_endViews
  (h _ _ has).fade fades fun aim p _ => foreseen aim p

theorem Inv.clear (h : s.Inv entry state m.cells) (place) :
    s.Inv entry (state.put place []) (m.put (s.scope.address place) .hole).cells :=
  h.put (by simp [Describes]) nofun

theorem Inv.taken (h : s.Inv entry state m.cells) (found : m.get (s.scope.address place) = some value) :
    s.Describes (state.taken place) (value.endViews (touching (s.scope.address place))) :=
  (h.describes (denotes_place.2 rfl) found).endViews fun _ _ hits => hits.1.touches

/-- The view in `view` is live: it is `p`, and points to `value`. -/
structure Followed (s : Setting) (state : Loans) (m : Memory) (view : Place) (p : Pointer)
    (value : Value) : Prop where
  aim : ∃ aim ∈ state.aims view, s.Hits aim p
  cell : m.cells (s.scope.address view) (some p)
  behind : s.Describes (state.behind view) value
  over : ∀ var ∈ state.over view, s.Over m.cells var p.address

theorem Inv.follow (h : s.Inv entry state m.cells) (alive : state.alive view) :
    Avoids (m.follow (s.scope.address view)) fun (p, value) => s.Followed state m view p value := by
  refine (Avoids.read).bind fun stored found => ?_
  rcases stored with _ | held | _
  case hole | node => exact (nofun : Fault.confusion ≠ .endedView)
  obtain ⟨slot, aim, mem, inSlot, admits⟩ := h.describes (denotes_place.2 rfl) found [] held rfl
  have listed : aim ∈ state.held view :=
    List.mem_map.2 ⟨_, List.mem_filter.2 ⟨mem, Pattern.here_subset inSlot⟩, rfl⟩
  obtain ⟨aim, rfl⟩ := Option.isSome_iff_exists.1 (List.all_eq_true.1 alive _ listed)
  obtain ⟨p, rfl, hits⟩ := admits aim rfl
  replace listed : aim ∈ state.aims view := List.mem_filterMap.2 ⟨_, listed, rfl⟩
  refine (Avoids.read).bind fun value target => ⟨⟨aim, listed, hits⟩, found, fun _ _ has => ?_,
    fun _ mem => h.over mem found⟩
  exact (h.describes hits.1 target _ _ has).mono fun _ mem => List.mem_flatMap.2 ⟨aim, listed, mem⟩

namespace Followed

theorem endangers {aim q} (h : s.Followed state m view p value) (hits : s.Hits aim q)
    (ends : inside p.address q) : state.endangers view aim :=
  let ⟨own, mem, points⟩ := h.aim
  List.any_eq_true.2 ⟨own, mem, points.1.mayEnclose hits.1 ends⟩

theorem fade {path old held} (h : s.Followed state m view p value) (allows : s.Allows contents path old)
    (fades : Fades (inside p.address ·) old held) :
    s.Allows (contents.fade (state.endangers view)) path held :=
  allows.fade fades fun _ _ _ => h.endangers

theorem write (h : s.Followed state m view p value) (contents) :
    ∃ write ∈ state.through s.summary.toEntry view contents, write.contents = contents ∧
      s.Denotes write.name p.address ∧ ∀ var ∈ write.spared, s.Over m.cells var p.address :=
  let ⟨aim, mem, hits⟩ := h.aim
  ⟨_, List.mem_map.2 ⟨aim, mem, rfl⟩, rfl, hits.1, h.over⟩

theorem strong {write b} (h : s.Followed state m view p value)
    (mem : write ∈ state.through s.summary.toEntry view contents) (strong : write.strong)
    (denotes : s.Denotes write.name b) : b = p.address := by
  obtain ⟨aim, _, rfl⟩ := List.mem_map.1 mem
  obtain ⟨own, mem, hits⟩ := h.aim
  simp only [Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq] at strong
  exact denotes.unique (strong.2 own mem ▸ hits.1) strong.1

theorem replace {new} (h : s.Followed state m view p value) (described : s.Describes contents new) :
    s.Effect (state.through s.summary.toEntry view (contents.fade (state.endangers view)))
      (· = p.address) m.cells (m.replace p.address new).cells := by
  obtain ⟨write, mem, same, denotes, spared⟩ := h.write (contents.fade (state.endangers view))
  refine ⟨fun _ b => b ▸ ⟨write, mem, denotes, spared⟩, fun _ mem strong _ => h.strong mem strong,
    fun a held cell covered => ?_, Memory.unchanged_replace rfl⟩
  rcases Memory.cells_replace cell with ⟨rest, rfl, old, has, fades⟩ | ⟨apart, _⟩
  · exact ⟨write, mem, _, rest, denotes, rfl, same ▸ h.fade (described _ _ has) fades⟩
  · simp_all

theorem swap {left right q first second} (one : s.Followed state m left p first)
    (two : s.Followed state m right q second) :
    s.Effect (state.writesOf s.summary.toEntry (.swap left right))
      (fun b => b = p.address ∨ b = q.address) m.cells
      ((m.replace p.address second).replace q.address (first.endViews (inside p.address))).cells := by
  let fade (contents : Contents) := (contents.fade (state.endangers left)).fade (state.endangers right)
  obtain ⟨toLeft, inLeft, sameLeft, atLeft, sparedLeft⟩ := one.write (fade (state.behind right))
  obtain ⟨toRight, inRight, sameRight, atRight, sparedRight⟩ := two.write (fade (state.behind left))
  refine ⟨?_, fun write mem strong b denotes => ?_, fun a held cell covered => ?_, ?_⟩
  · rintro _ (rfl | rfl)
    · exact ⟨toLeft, List.mem_append_left _ inLeft, atLeft, sparedLeft⟩
    · exact ⟨toRight, List.mem_append_right _ inRight, atRight, sparedRight⟩
  · exact (List.mem_append.1 mem).imp (one.strong · strong denotes) (two.strong · strong denotes)
  · rcases Memory.cells_replace cell with ⟨rest, rfl, old, has, fades⟩ | ⟨notRight, old, cell, fades⟩
    · exact ⟨toRight, List.mem_append_right _ inRight, _, rest, atRight, rfl,
        sameRight ▸ two.fade (one.behind.endViews (fun _ _ => one.endangers) _ _ has) fades⟩
    rcases Memory.cells_replace cell with ⟨rest, rfl, older, has, earlier⟩ | ⟨notLeft, _⟩
    · exact ⟨toLeft, List.mem_append_left _ inLeft, _, rest, atLeft, rfl,
        sameLeft ▸ two.fade (one.fade (two.behind _ _ has) earlier) fades⟩
    · grind
  · exact (Memory.unchanged_replace (.inl rfl)).trans
      (Memory.unchanged_replace (written := (· = q.address)) rfl) (Nat.le_refl _)
      fun b same => .inr ⟨b, .inr same, by simp [Address.covers]⟩

end Followed

theorem Inv.derive {part path exclusive flag} (h : s.Inv entry state m.cells)
    (followed : s.Followed state m view p value) (matched : Pattern.Matches part path)
    (same : flag = Option.getD exclusive p.exclusive) :
    s.Inv entry (state.derive to view part exclusive)
      (m.put (s.scope.address to) (.view (some ⟨p.address.extend path, flag⟩))).cells := by
  obtain ⟨aim, mem, hits⟩ := followed.aim
  refine h.put (fun _ _ has => ?_) fun var mem _ has _ _ cell => ?_ <;>
    obtain ⟨empty, ⟨⟩⟩ := Value.has_view.1 has
  · refine ⟨.here, _, List.mem_map.2 ⟨_, List.mem_map.2 ⟨aim, mem, rfl⟩, rfl⟩, by simpa, ?_⟩
    rintro _ ⟨⟩
    exact ⟨_, rfl, hits.1.extend matched, by have := hits.2; cases exclusive <;> simp_all⟩
  · exact Address.covers_trans (followed.over var mem _ _ cell) Address.covers_extend

/-- The operation ends in one of the states that the checker foresaw. -/
def Foreseen (s : Setting) (entry : Cells) (state : Loans) (op : Op) : Bool × Memory → Prop
  | (true, m) => s.Inv entry (state.succeed s.summary.toEntry op) m.cells
  | (false, m) => ∃ after, state.fail s.summary.toEntry op = some after ∧ s.Inv entry after m.cells

theorem stores {op a} (h : s.Inv entry (state.succeed s.summary.toEntry op) (m.put a value).cells) :
    Avoids (do return (true, ← m.store a value)) (s.Foreseen entry state op) :=
  Avoids.store.bind fun _ same => same ▸ h

theorem Inv.test (h : s.Inv entry state m.cells) :
    s.Inv entry (state.succeed s.summary.toEntry (.test place))
      (m.endViews (controlling (s.scope.address place))).cells := by
  refine (h.fade (fun aim p hits controls => ?_) fun p controls => ?_).mono
    fun _ _ => Memory.cells_endViews
  all_goals obtain ⟨exclusive, encloses⟩ := Bool.and_eq_true_iff.1 controls
  · exact Bool.and_eq_true_iff.2 ⟨hits.2 exclusive, hits.1.mayEnclose (denotes_place.2 rfl) encloses⟩
  · rw [Address.root_of_covers (Address.covers_of_encloses encloses)]; exact Nat.le_refl _

theorem Inv.execute {op} (h : s.Inv entry state m.cells) (allowed : state.allows op)
    (permitted : s.summary.permits (state.writesOf s.summary.toEntry op)) :
    Avoids (op.execute s.scope choice m) (s.Foreseen entry state op) := by
  obtain ⟨alive, apart⟩ := Bool.and_eq_true_iff.1 allowed
  replace alive := List.all_eq_true.1 alive
  cases op with
  | make => exact stores (h.put (by simp +contextual [Describes, Value.has_node]) nofun)
  | clear => exact stores (h.clear _)
  | drop => exact (Avoids.take).bind fun _ ⟨_, _, same⟩ => same ▸ .require fun _ => h.clear _
  | release => exact Avoids.find.bind fun _ _ => Avoids.open_.bind fun _ _ => .require fun _ => h.clear _
  | vacate =>
    refine Avoids.find.bind fun _ _ => Avoids.open_.bind fun (_, keys, _) _ => ?_
    cases keys
    · exact h.clear _
    · exact ⟨_, rfl, h⟩
  | inspect => exact .require fun _ => h
  | choose =>
    change s.Foreseen _ _ _ (decide _, m)
    cases decide (choice = 0)
    · exact ⟨_, rfl, h⟩
    · exact h
  | test place =>
    change s.Foreseen _ _ _ (m.holds _, _)
    cases m.holds (s.scope.address place)
    · exact ⟨_, rfl, h.test⟩
    · exact h.test
  | wrap to duty variant source =>
    refine (Avoids.take).bind ?_
    rintro _ ⟨value, found, rfl⟩
    refine stores ((h.clear source).put (fun _ _ has => ?_) nofun)
    obtain ⟨i, path, rfl, mem, inPart⟩ := Value.has_node.1 has
    exact (h.taken found _ _ inPart).nest (path := [i]) (by simpa using mem)
  | move to source =>
    refine (Avoids.take).bind ?_
    rintro _ ⟨value, found, rfl⟩
    refine stores ((h.clear source).put (h.taken found) fun var mem p has path q cell => ?_)
    obtain ⟨_, has, rfl | ⟨⟨⟩, _⟩⟩ := has.of_endViews
    exact h.over mem (by simpa using (Memory.cells_of_get found).2 has) path q
      (Cells.fade_some (Memory.cells_clear cell))
  | borrow to source exclusive =>
    refine (Avoids.read).bind fun _ _ => stores (h.put (fun _ _ has => ?_) nofun)
    obtain ⟨rfl, rfl⟩ := Value.has_view.1 has
    exact ⟨_, _, .head _, trivial, by rintro _ ⟨⟩; exact ⟨_, rfl, denotes_place.2 rfl, id⟩⟩
  | project to view =>
    exact (h.follow (alive view (.head _))).bind fun (p, _) followed =>
      .require fun _ => .require fun _ => stores (h.derive followed (Pattern.matches_only.2 rfl) rfl)
  | select to view variant =>
    refine (h.follow (alive view (.head _))).bind fun (p, _) followed => ?_
    dsimp only
    split
    · exact stores (h.derive followed (by simp +contextual [Pattern.Matches]) rfl)
    · exact ⟨_, rfl, h⟩
  | load to view =>
    exact (h.follow (alive view (.head _))).bind fun (p, _) followed =>
      .require fun _ => stores (h.put followed.behind nofun)
  | swap left right =>
    refine (h.follow (alive left (.head _))).bind fun (p, _) one => ?_
    refine (h.follow (alive right (.tail _ (.head _)))).bind fun (q, _) two => .require fun _ => ?_
    have : (!inside p.address q && !inside q.address p) = true := by
      simp only [Bool.or_eq_true, decide_eq_true_eq, Bool.and_eq_true, List.all_eq_true] at apart
      rcases apart with rfl | apart
      · cases Memory.cells_unique one.cell two.cell
        simp [inside, Address.encloses]
      · obtain ⟨first, inLeft, hitsLeft⟩ := one.aim
        obtain ⟨second, inRight, hitsRight⟩ := two.aim
        have := one.endangers hitsRight
        have := two.endangers hitsLeft
        grind
    rw [this]
    exact h.write (one.swap two) permitted
  | push view source =>
    refine (Avoids.take).bind ?_
    rintro _ ⟨value, found, rfl⟩
    refine ((h.clear source).follow (alive view (.head _))).bind fun (p, _) followed =>
      .require fun _ => Avoids.open_.bind ?_
    rintro ⟨duty, keys, part⟩ rfl
    refine (h.clear source).write (followed.replace fun _ _ has => ?_) permitted
    obtain ⟨i, path, rfl, mem, inPart⟩ := Value.has_node.1 has
    split at inPart
    · exact ((h.taken found _ _ inPart).nest (path := [i]) (by simp [Pattern.Matches])).mono
        fun _ => List.mem_append_left _
    · exact (followed.behind _ _ (Value.has_node.2 ⟨i, path, rfl, by simp_all, inPart⟩)).mono
        fun _ => List.mem_append_right _
  | pop to view =>
    refine (h.follow (alive view (.head _))).bind fun (p, _) followed =>
      .require fun _ => Avoids.open_.bind ?_
    rintro ⟨duty, keys, part⟩ rfl
    dsimp only
    split
    case isFalse => exact ⟨_, rfl, h⟩
    case isTrue mem =>
    refine stores ((h.write (followed.replace fun _ _ has => ?_) permitted).put
      (Describes.endViews (fun path _ has => ?_) fun _ _ => followed.endangers) nofun)
    · obtain ⟨i, path, rfl, mem, inPart⟩ := Value.has_node.1 has
      exact followed.behind _ _ (Value.has_node.2 ⟨i, path, rfl, (List.mem_filter.1 mem).1, inPart⟩)
    · exact (followed.behind ([choice] ++ path) _ (Value.has_node.2 ⟨_, _, rfl, mem, has⟩)).part
        (by simp [Pattern.Matches])

end Setting

end Tenure

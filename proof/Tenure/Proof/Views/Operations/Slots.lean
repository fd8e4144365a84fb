import Tenure.Proof.Views.Operations.Knows

/-! # How the checker rewrites what it knows of stale cells -/

namespace Tenure

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {stale : Address → Prop}
  {names to : List Name} {address : Address} {view : View} {var : Var} {start path : List Key}
  {home : Name}

theorem Pattern.Matches.towards {p q : Pattern} (left : p.Matches (keys start))
    (right : q.Matches (keys (start ++ path))) :
    ∃ part, p.towards q = some part ∧ part.Matches (keys path) := by
  fun_induction Pattern.towards p q generalizing start with
  | case1 => exact ⟨_, rfl, by simpa [matches_here.1 left] using right⟩
  | case2 _ _ _ _ _ ih =>
    obtain ⟨_, _, equal, -, others⟩ := left
    obtain ⟨_, _, rfl, -, rfl⟩ := List.map_eq_cons_iff.1 equal
    exact ih others right.tail
  | case3 _ _ _ _ differ =>
    obtain ⟨_, _, equal, first, -⟩ := left
    obtain ⟨_, _, equal', second, -⟩ := right
    rw [keys_append, equal] at equal'
    cases equal'
    exact absurd (first.meets second) differ
  | case4 => obtain ⟨_, _, equal, -⟩ := left; simp [equal] at right
  | case5 => exact ⟨_, rfl, _, rfl⟩

namespace World

/-- `home` followed by `start` names the address, and the call may write there. -/
structure IsHome (w : World) (home : Name) (start : List Key) (address : Address) : Prop where
  matched : home.pattern.Matches (keys start)
  isAt : w.At home.base start address
  written : w.scene.isLocal home.base ∨ Within w.scene.summary.writes home.base start

def Writable (w : World) (names : List Name) (address : Address) : Prop :=
  ∃ home ∈ names, ∃ start, w.IsHome home start address

theorem IsHome.below (isHome : w.IsHome home start address) (path) :
    w.scene.isLocal home.base ∨ Within w.scene.summary.writes home.base (start ++ path) :=
  isHome.written.imp_right (·.extend path)

theorem Writable.mayWrite (sound : w.Sound) (writable : w.Writable names address) {cell}
    (inside : address.Contains cell) : w.MayWrite cell := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  obtain ⟨_, -, _, isHome⟩ := writable
  exact (isHome.below path).symm.imp (⟨_, _, isHome.isAt.extend path, ·⟩)
    ((isHome.isAt.extend path).not_old sound)

theorem Writable.exact (writable : w.Writable names address)
    (exact : w.scene.exactHome names = some home) : ∃ start, w.IsHome home start address := by
  obtain ⟨name, mem, start, isHome⟩ := writable
  exact ⟨start, (Scene.exactHome_eq exact).2.2.2.2 name mem isHome.matched.not_route ▸ isHome⟩

theorem writable_local (sound : w.Sound) (own : w.scene.isParameter var = false) :
    w.Writable [Scene.wholeOf var] (w.frame.local var) :=
  ⟨_, .head _, [], rfl, (at_local sound own).2 (by simp), .inl (isLocal_iff.2 ⟨var, rfl, own⟩)⟩

/-- Another base has no part of a local. -/
theorem Writable.apart (sound : w.Sound) (writable : w.Writable names address)
    (own : w.scene.isParameter var = false) (others : ∀ name ∈ names, name.base ≠ .var var) :
    (w.frame.local var).Apart address := fun path rest equal => by
  obtain ⟨home, mem, _, isHome⟩ := writable
  exact others home mem
    (At.separate sound (isHome.isAt.extend rest) ((at_local sound own).2 equal.symm)
      (isHome.below rest) (.inl (isLocal_iff.2 ⟨var, rfl, own⟩))).1

/-- Each cell of a slot that is inside the place is a part of it. -/
theorem Writable.inside (sound : w.Sound) (writable : w.Writable names address) {cell : Cell}
    (mem : cell ∈ w.scene.inside names) (matched : cell.slot.pattern.Matches (keys path)) :
    (w.scene.isLocal cell.base ∨ Within w.scene.summary.writes cell.base path) ∧
      ∃ part, w.At cell.base path (address.extend part) ∧
        ∀ other, w.At cell.base path other → other = address.extend part := by
  simp only [Scene.inside, List.mem_flatMap, Option.mem_toList, List.mem_map, List.mem_filter]
    at mem
  obtain ⟨home, exact, slot, ⟨-, subset⟩, rfl⟩ := mem
  obtain ⟨-, -, single, plain, -⟩ := Scene.exactHome_eq exact
  obtain ⟨start, isHome⟩ := writable.exact exact
  obtain ⟨_, _, equal, front, part, rfl⟩ := (matched.mono subset).of_append plain
  rw [isHome.matched.unique front plain, ← keys_append] at equal
  cases keys_injective equal
  exact ⟨isHome.below part, part, isHome.isAt.extend part, fun _ =>
    (At.unique sound single · (isHome.isAt.extend part))⟩

/-- Each slot to be emptied is inside a place that is stale. -/
theorem Knows.clear {cells} (sound : w.Sound) (knows : w.Knows state heap m stale)
    (each : ∀ cell ∈ cells, ∃ names address, cell ∈ w.scene.inside names ∧
      w.Writable names address ∧ ∀ part, stale (address.extend part)) :
    w.Knows (w.scene.clear state cells) heap m stale := by
  refine ⟨knows.tracks, knows.evolved, fun fresh isAt visible stored mem has => ?_, fun mem => ?_,
    fun fresh isAt within stored mem has unassigned =>
      knows.unassigned fresh isAt within stored mem has (Scene.unassigned_of_clear unassigned)⟩
  · refine (knows.held fresh isAt visible stored mem has).mono fun _ held =>
      Scene.mem_clear.2 ⟨held, fun cleared => ?_⟩
    obtain ⟨_, _, inside, writable, isStale⟩ := each _ cleared
    obtain ⟨-, part, -, only⟩ := writable.inside sound inside has.1
    exact fresh (only _ isAt ▸ isStale part)
  · refine (Scene.mem_clear_replaced mem).elim knows.replaced fun ⟨cleared, outside⟩ path matched =>
      ?_
    obtain ⟨_, _, inside, writable, -⟩ := each _ cleared
    obtain ⟨written, _, isAt, -⟩ := writable.inside sound inside matched
    exact ⟨written.resolve_left (by simp [outside]), _, isAt⟩

theorem Knows.add (sound : w.Sound) (knows : w.Knows state heap m stale) (gained) :
    w.Knows (w.scene.add state gained) heap m stale :=
  { knows with
    held := fun fresh isAt visible stored mem has =>
      (knows.held fresh isAt visible stored mem has).mono fun _ held => Scene.mem_add.2 (.inr held)
    unassigned := fun fresh isAt within stored mem has unassigned =>
      knows.unassigned fresh isAt within stored mem has
        (Scene.unassigned_of_add unassigned (sound.outside_of_written within)).1 }

/-- Whichever slot the cell at `path` from one of the names is in, it has these loans. -/
def Lodged (w : World) (pairs : List (Cell × Name)) (names : List Name) (path : List Key)
    (heap : Heap) (cell : Address) (view : View) : Prop :=
  ∃ part : Slot, part.Has path view.kind ∧
    w.Describes heap cell view fun loan => ∀ cell ∈ w.scene.cells names part, (cell, loan) ∈ pairs

theorem Knows.refresh {all gained} (sound : w.Sound)
    (knows : w.Knows (w.scene.add state all) heap m stale) (writable : w.Writable names address)
    (added : gained ⊆ all) (lodged : ∀ path view, m.viewAt (address.extend path) = some view →
      w.Lodged gained names path heap (address.extend path) view) :
    w.Knows (w.scene.add state all) heap m fun cell => stale cell ∧ ¬address.Contains cell := by
  have described {base path cell view slot} (inside : address.Contains cell)
      (isAt : w.At base path cell) (visible : w.Visible base path)
      (stored : m.viewAt cell = some view) (mem : slot ∈ w.scene.slots base)
      (has : slot.Has path view.kind) :
      w.Describes heap cell view fun loan => (⟨base, slot⟩, loan) ∈ all := by
    obtain ⟨more, rfl⟩ := Address.contains_iff.1 inside
    obtain ⟨home, listed, start, isHome⟩ := writable
    obtain ⟨rfl, rfl⟩ :=
      At.separate sound (isHome.isAt.extend more) isAt (isHome.below more) visible
    obtain ⟨part, inner, describes⟩ := lodged more _ stored
    exact describes.mono fun _ each => added
      (each _ (Scene.mem_cells.2 ⟨home, listed, mem, Cell.isAt_of_has isHome.matched inner has⟩))
  refine ⟨knows.tracks, knows.evolved, fun {_ _ cell _ _} fresh isAt visible stored mem has => ?_,
    knows.replaced, fun {_ _ cell _ _} fresh isAt within stored mem has unassigned => ?_⟩ <;>
    by_cases inside : address.Contains cell
  · exact (described inside isAt visible stored mem has).mono fun _ => (Scene.mem_add.2 <| .inl ·)
  · exact knows.held (fresh ⟨·, inside⟩) isAt visible stored mem has
  · exact .inr ((described inside isAt within.visible stored mem has).unlent
      (Scene.unassigned_of_add unassigned (sound.outside_of_written within)).2)
  · exact knows.unassigned (fresh ⟨·, inside⟩) isAt within stored mem has unassigned

/-- A view that goes from one place to the same part of another takes its loans with it. -/
theorem Holds.lodged (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (writable : w.Writable names address) (stored : m.viewAt (address.extend path) = some view) :
    w.Lodged (w.scene.carry state names to) to path heap (address.extend path) view := by
  obtain ⟨home, listed, start, isHome⟩ := writable
  have isAt := isHome.isAt.extend path
  have visible : w.Visible home.base (start ++ path) := (isHome.below path).elim .inl (·.visible)
  obtain ⟨slot, mem, has⟩ := isAt.has sound (sound.plain_of_visible visible) (typed stored)
  obtain ⟨part, towards, matched⟩ := isHome.matched.towards has.1
  refine ⟨⟨part, slot.kind⟩, ⟨matched, has.2⟩, (holds.held isAt visible stored mem has).mono ?_⟩
  intro loan held cell reached
  refine List.mem_flatMap.2 ⟨_, held, List.mem_flatMap.2 ⟨home, ?_, ?_⟩⟩
  · simp [listed, isHome.matched.not_route]
  · simpa [towards] using reached

theorem _root_.Tenure.Scene.own_of_fill {scene : Scene} {contents}
    (filled : scene.fill state var contents = some after) : scene.isParameter var = false := by
  obtain ⟨_, own, -⟩ := Option.bind_eq_some_iff.1 filled
  simpa using own

theorem Knows.fill {contents} (sound : w.Sound) (knows : w.Knows state heap m stale)
    (filled : w.scene.fill state var contents = some after)
    (described : ∀ path view (slot : Slot), m.viewAt ((w.frame.local var).extend path) = some view →
      slot.Has path view.kind →
      w.Describes heap ((w.frame.local var).extend path) view (· ∈ contents slot)) :
    w.Knows after heap m fun cell => stale cell ∧ ¬(w.frame.local var).Contains cell := by
  have own := Scene.own_of_fill filled
  obtain ⟨_, -, ⟨⟩⟩ := Option.bind_eq_some_iff.1 filled
  have elsewhere {base path cell} (other : base ≠ .var var) (isAt : w.At base path cell)
      (visible : w.Visible base path) : ¬(w.frame.local var).Contains cell := fun inside =>
    (Address.contains_iff.1 inside).elim fun _ equal => other (At.separate sound
      ((at_local sound own).2 equal) isAt (.inl (isLocal_iff.2 ⟨var, rfl, own⟩)) visible).1.symm
  refine ⟨knows.tracks, knows.evolved,
    fun {base _ _ _ slot} fresh isAt visible stored mem has => ?_, knows.replaced,
    fun fresh isAt within =>
      knows.unassigned (fresh ⟨·, elsewhere ?outside isAt within.visible⟩) isAt within⟩
  case outside =>
    rintro rfl
    simpa [Scene.isLocal, own] using sound.outside_of_written within
  by_cases same : base = .var var
  · subst same
    cases (at_local sound own).1 isAt
    exact (described _ _ slot stored has).mono fun _ loan =>
      List.mem_append_left _ (List.mem_flatMap.2 ⟨slot, mem, List.mem_map_of_mem loan⟩)
  exact (knows.held (fresh ⟨·, elsewhere same isAt visible⟩) isAt visible stored mem has).mono
    fun _ held => List.mem_append_right _ (List.mem_filter.2 ⟨held, by simpa⟩)

end World

end Tenure

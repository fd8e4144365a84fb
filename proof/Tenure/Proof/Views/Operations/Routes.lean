import Tenure.Proof.Views.Operations.Reached

/-! # A route through a view that has gone stands for no loan -/

namespace Tenure

variable {w : World} {state : Loans} {heap heap' : Heap} {m : Memory} {names : List Name}
  {place : Place} {how : Access} {way loan start rest a b : Way} {pointer : Pointer} {var : Var}
  {view : View} {base : Base} {address : Address} {birth : Nat} {writable : Bool}
  {pattern : Pattern}

theorem first_through (on : .through view ∈ way) (rootless : ∀ root, .root root ∉ way) :
    ∃ path view rest, way = keys path ++ .through view :: rest := by
  induction way with
  | nil => cases on
  | cons hop way ih =>
    cases hop with
    | root root => exact absurd (.head _) (rootless root)
    | through first => exact ⟨[], first, way, rfl⟩
    | key key =>
      obtain ⟨path, view, rest, rfl⟩ := ih (by simpa using on) (by simpa using rootless)
      exact ⟨key :: path, view, rest, rfl⟩

/-- Going on from `start`, each view is in the cell that has been reached. -/
def Along (heap : Heap) (start rest : Way) : Prop :=
  ∀ front view back, rest = front ++ .through view :: back →
    heap (Way.address (start ++ front)) = some view

/-- With no choice of keys, there is no choice of views either. -/
theorem Pattern.Matches.determined (left : pattern.Matches a) (right : pattern.Matches b)
    (exact : pattern.isExact) (alongA : Along heap start a) (alongB : Along heap start b) :
    a = b := by
  induction pattern generalizing a b start with
  | here => exact left.trans right.symm
  | deep | beyond => cases exact
  | step link _ ih =>
    obtain ⟨hop, a, rfl, first, left⟩ := left
    obtain ⟨hop', b, rfl, second, right⟩ := right
    obtain rfl : hop = hop' := by
      cases link with
      | key => exact first.trans second.symm
      | any => cases exact
      | target =>
        obtain ⟨_, rfl⟩ := first
        obtain ⟨_, rfl⟩ := second
        simpa using (alongA [] _ _ rfl).symm.trans (alongB [] _ _ rfl)
    have onward {rest} (along : Along heap start (hop :: rest)) :
      Along heap (start ++ [hop]) rest :=
      fun front view back equal => by simpa using along (hop :: front) view back (congrArg _ equal)
    exact congrArg _
      (ih ‹_› ‹_› (by cases link <;> simp_all [isExact]) (onward alongA) (onward alongB))

namespace World

theorem Means.rootless {root} (means : w.Means base rest way)
    (reach : Reach heap way address birth writable) : .root root ∉ rest := by
  obtain ⟨path, start, more, lends, rfl, rfl⟩ := means
  obtain ⟨_, _, rfl⟩ := List.exists_cons_of_ne_nil lends.not_nil
  have := reach.one_root (root := root)
  simp_all [keys]

theorem Means.address_eq (sound : w.Sound) (means : w.Means (.var var) rest way) :
    way.address = Way.address (w.way var ++ rest) := by
  obtain ⟨path, start, more, lends, rfl, rfl⟩ := means
  cases lends with
  | «local» own => simp [World.way, own]
  | parameter finds _ above =>
    have parameter : w.scene.isParameter var := by simpa [Scene.isLocal] using finds.outside sound
    simpa [World.way, parameter] using Way.address_append above.address_eq

/-- The names by which the checker knows the very place. -/
private def exactNames (w : World) (place : Place) (names : List Name) : List Name :=
  (place.name :: (w.scene.exactHome names).toList).filter w.scene.isExact

/-- A loan that starts with an exact name of the place, and then goes through a view, does so
there. -/
private theorem Writing.crossed {name path passed back front} (sound : w.Sound)
    (writing : w.Writing heap place names how way pointer) (mem : name ∈ w.exactNames place names)
    (matched : name.pattern.Matches start)
    (means : w.Means name.base (start ++ keys path ++ .through passed :: back) loan)
    (reach : Reach heap loan address birth writable)
    (toCell : w.Means name.base (start ++ keys path) front) :
    front.address = pointer.address.extend path := by
  simp only [exactNames, List.mem_filter, List.mem_cons, Option.mem_toList, Scene.isExact,
    Bool.and_eq_true] at mem
  obtain ⟨rfl | isHome, single, exact⟩ := mem
  · obtain ⟨rest, rfl, written⟩ := writing.found.written
    obtain rfl : start = rest := by
      refine matched.determined written exact (heap := heap) (start := w.way place.var) ?_ ?_
      · rintro before view after rfl
        simp only [List.append_assoc, List.cons_append] at means
        obtain ⟨_, rfl, shorter⟩ := means.split
        obtain ⟨_, _, -, live, -⟩ := reach.passes
        exact shorter.address_eq (var := place.var) sound ▸ live
      · rintro before view after rfl
        obtain ⟨_, _, -, live, -⟩ := (List.append_assoc .. ▸ writing.reach).passes
        exact live
    rw [toCell.address_eq (var := place.var) sound, ← List.append_assoc, Way.address_keys,
      writing.reach.address_eq]
  · obtain ⟨_, isHome⟩ := writing.writable.exact isHome
    rw [isHome.matched.unique matched exact, ← keys_append] at toCell
    simpa using Means.unique sound single toCell (isHome.isAt.extend path)

private theorem Writing.not_doomed {name} (sound : w.Sound)
    (writing : w.Writing heap place names how way pointer) (mem : name ∈ w.exactNames place names) :
    ¬w.Doomed name.base := by
  obtain rfl | mem := List.mem_cons.1 (List.mem_filter.1 mem).1
  · exact id
  obtain ⟨_, -, -, own | ⟨effect, mem, same, -⟩⟩ := writing.writable.exact (Option.mem_toList.1 mem)
  · obtain ⟨_, equal, -⟩ := isLocal_iff.1 own
    exact equal ▸ id
  · exact same ▸ sound.not_doomed (sound.effect (writes := true) mem).1

theorem Holds.deleteRoutes {changed} (sound : w.Sound) (holds : w.Holds state heap' m)
    (writing : w.Writing heap place names how way pointer) (settles : heap.Settles heap')
    (severed : Severed heap' changed) (emptied : ∀ path, changed (pointer.address.extend path)) :
    w.Holds (w.scene.deleteRoutes state place names) heap' m := by
  have kept {cell} {loan : Name} (held : (cell, loan) ∈ state.held)
      (elsewhere : ∀ name ∈ w.exactNames place names, loan.base = name.base →
      ¬loan.pattern.passes name.pattern) :
      (cell, loan) ∈ (w.scene.deleteRoutes state place names).held := Loans.mem_keep.2 ⟨held, by
      rw [Bool.not_eq_true', List.any_eq_false]
      exact fun name mem => by simpa using elsewhere name mem⟩
  refine { holds with held := fun isAt visible stored mem has => ?_ }
  refine (holds.held isAt visible stored mem has).imp (fun ⟨loan, held, doomed⟩ => ?_)
    fun ⟨live, named⟩ => ⟨live, fun path way loan => ?_⟩
  · exact ⟨loan, kept held fun _ mem same _ => writing.not_doomed sound mem (same ▸ doomed), doomed⟩
  obtain ⟨route, rest, held, matched, means⟩ := named path way loan
  refine ⟨route, rest, kept held fun name mem same passes => ?_, matched, means⟩
  have ⟨_, _, _, reach⟩ := (settles _ _ _ _ live loan).leads
  obtain ⟨start, more, _, rfl, starts, on⟩ := matched.passed passes
  obtain ⟨inner, passed, back, rfl⟩ :=
    first_through on fun root mem => means.rootless (root := root) reach (by simp [mem])
  have named :
      w.Means name.base (start ++ keys inner ++ .through passed :: (back ++ keys path)) way := by
    simpa [same] using means
  obtain ⟨front, equal, toCell⟩ := named.split
  exact severed live (equal ▸ loan)
    (writing.crossed sound mem starts named reach toCell ▸ emptied inner)

end World

end Tenure

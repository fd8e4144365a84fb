import Tenure.Proof.Ownership.Frame

/-! # Each operation that the checker allows keeps the invariant of its call -/

namespace Tenure.Frame

variable {f : Frame} {state success : Presence} {failure : Option Presence} {w : World}
  {choice : Nat} {to source view place : Place}

/-- The operation ends in one of the states that the checker foresaw. -/
def Bears (f : Frame) (op : Op) (choice : Nat) (w : World) (success : Presence)
    (failure : Option Presence) : Prop :=
  Yields (op.execute f.scope choice w.memory) fun (succeeded, m) =>
    ∃ state w', (if succeeded then some success else failure) = some state ∧
      m = w'.memory ∧ f.Inv state w'

theorem succeeds {result : Except Fault Memory}
    (h : ∃ w', result = .ok w'.memory ∧ f.Inv success w') :
    Yields (do return (true, ← result)) fun (succeeded, m) =>
      ∃ state w', (if succeeded then some success else failure) = some state ∧
        m = w'.memory ∧ f.Inv state w' := by
  obtain ⟨w', rfl, h⟩ := h
  exact ⟨_, w', rfl, rfl, h⟩

local macro "open_check" check:ident : tactic =>
  `(tactic| simp only [Context.transfer, Context.followList, bind, Option.bind_eq_some_iff,
      guard_eq_some] at $check:ident)

theorem Inv.make {duty parts} (h : f.Inv state w)
    (check : f.transfer state (.make to duty parts) = some (success, failure)) :
    f.Bears (.make to duty parts) choice w success failure := by
  open_check check
  obtain ⟨t, _, _, ⟨own, admits⟩, _, check, ⟨⟩⟩ := check
  refine succeeds (h.store check ⟨own, admits, fun i mem => ?_⟩ Facts.describes_shell)
  obtain ⟨u, part⟩ := Shape.part_of_admits admits mem
  exact ⟨u, part, trivial⟩

theorem Inv.wrap {duty variant} (h : f.Inv state w)
    (check : f.transfer state (.wrap to duty variant source) = some (success, failure)) :
    f.Bears (.wrap to duty variant source) choice w success failure := by
  open_check check
  obtain ⟨u, read, t, _, _, ⟨own, admits, part⟩, _, check, ⟨⟩⟩ := check
  obtain ⟨value, w, taken, h, carried⟩ := h.take read .absent
  simp only [Bears, Op.execute, taken, ok_bind]
  exact succeeds (h.store check ⟨own, admits, by simpa using ⟨u, part, carried.typed⟩⟩
    (Facts.describes_whole (by simpa [Value.whole] using carried.whole)))

theorem Inv.move (h : f.Inv state w)
    (check : f.transfer state (.move to source) = some (success, failure)) :
    f.Bears (.move to source) choice w success failure := by
  open_check check
  obtain ⟨t, read, _, check, ⟨⟩⟩ := check
  obtain ⟨value, w, taken, h, carried⟩ := h.take read .absent
  simp only [Bears, Op.execute, taken, ok_bind]
  exact succeeds (h.store check carried.typed (Facts.describes_whole carried.whole))

theorem Inv.drop (h : f.Inv state w)
    (check : f.transfer state (.drop place) = some (success, failure)) :
    f.Bears (.drop place) choice w success failure := by
  open_check check
  obtain ⟨t, read, _, light, ⟨⟩⟩ := check
  obtain ⟨value, w, taken, h, carried⟩ := h.take read .doubleFree
  simp only [Bears, Op.execute, taken, ok_bind, carried.typed.within h.burdens light, require_true]
  exact ⟨_, w, rfl, rfl, h⟩

theorem Inv.release (h : f.Inv state w)
    (check : f.transfer state (.release place) = some (success, failure)) :
    f.Bears (.release place) choice w success failure := by
  open_check check
  obtain ⟨t, inspect, _, each, ⟨⟩⟩ := check
  obtain ⟨value, located, present⟩ := h.inspect inspect
  obtain ⟨duty, keys, part, rfl⟩ := located.typed.node present
    (by cases shape : f.program.shape t <;> simp_all [Facts.eachPart, Shape.asView])
  have settled : keys.all fun i => (part i).within .nothing := List.all_eq_true.2 fun i mem => by
    obtain ⟨u, partType, typed⟩ := located.typed.2.2 i mem
    have found : (w.memory (f.scope.root place.var)).get place.path = _ := located.found
    exact (h.facts place.var).settled (path := place.path ++ [i]) h.burdens
      (by simp [Value.get_append, found, Value.get, mem]) typed (Facts.eachPart_sound each partType)
  simp only [Bears, Op.execute, located.find, ok_bind, Value.open, settled, require_true]
  exact ⟨_, _, rfl, rfl, h.put located (value := .hole) trivial Facts.describes_gone⟩

theorem Inv.vacate (h : f.Inv state w)
    (check : f.transfer state (.vacate place) = some (success, failure)) :
    f.Bears (.vacate place) choice w success failure := by
  open_check check
  obtain ⟨t, inspect, _, data, ⟨⟩⟩ := check
  obtain ⟨value, located, present⟩ := h.inspect inspect
  obtain ⟨duty, keys, part, rfl⟩ := located.typed.node present data
  simp only [Bears, Op.execute, located.find, ok_bind, Value.open]
  cases keys
  · exact ⟨_, _, rfl, rfl, h.put located (value := .hole) trivial Facts.describes_gone⟩
  · exact ⟨_, w, rfl, rfl, h⟩

theorem Inv.test (h : f.Inv state w)
    (check : f.transfer state (.test place) = some (success, failure)) :
    f.Bears (.test place) choice w success failure := by
  cases check
  have h := h.keep (h.sound.endViews (controlling (f.scope.address place)))
    fun _ => World.keeps_endViews
  have holds := Memory.holds_iff (m := w.memory) (a := f.scope.address place)
  simp only [Bears, Op.execute]
  cases result : w.memory.holds (f.scope.address place)
  · exact ⟨_, _, rfl, rfl, h.learn ((h.facts place.var).missed Facts.sealed_test
      (by rw [World.status_endViews]; exact fun full => by simp [holds.2 full] at result))⟩
  · exact ⟨_, _, rfl, rfl, h.learn ((h.facts place.var).found h.sound Facts.sealed_test
      (by rw [World.status_endViews]; exact holds.1 result))⟩

theorem Inv.borrow {exclusive} (h : f.Inv state w)
    (check : f.transfer state (.borrow to source exclusive) = some (success, failure)) :
    f.Bears (.borrow to source exclusive) choice w success failure := by
  open_check check
  obtain ⟨t, read, _, check, ⟨⟩⟩ := check
  obtain ⟨value, located, whole⟩ := h.read read
  simp only [Bears, Op.execute, read_eq located.found whole, ok_bind]
  let p : Pointer := ⟨f.scope.address source, exclusive⟩
  have sound := h.sound.lend (p := p) (Value.solid_iff.2 ⟨value, located.found, whole⟩)
  refine succeeds (Inv.storeView (w := w.lend p) (p := p) ?_ check (.inr rfl)
    fun _ accepts => ⟨t, located.type, accepts⟩)
  cases exclusive
  · exact h.keep sound fun _ => World.keeps_lend nofun
  · refine h.update located.bound sound (fun root other => .of_same (fun _ => rfl) ?_)
      (h.facts source.var).lend
    rintro q (loan | rfl) same
    · exact loan
    · exact absurd same.symm other

theorem Inv.project {path exclusive} (h : f.Inv state w)
    (check : f.transfer state (.project to view path exclusive) = some (success, failure)) :
    f.Bears (.project to view path exclusive) choice w success failure := by
  open_check check
  obtain ⟨⟨source, was⟩, follow, _, allowed, _, check, ⟨⟩⟩ := check
  refine (h.follow follow).bind fun (p, value) ⟨t, points, same, accepts⟩ => ?_
  have fit target (projects : f.projects source path target) : (value.get path).isSome ∧
      ∃ u, f.program.partType t path = some u ∧ f.program.accepts target u := by
    cases source with
    | one t' =>
      obtain rfl : t' = t := by simpa [Program.accepts] using accepts
      obtain ⟨u, reach, accepts⟩ := (Option.any_eq_true ..).1 projects
      have := (Facts.describes_whole points.whole).reach Value.get_nil points.typed reach
      exact ⟨Option.isSome_iff_exists.2 this.1, u, this.2, accepts⟩
    | many => simp_all [Context.projects, Program.partType]
  have there : (value.get path).isSome := by
    simp only [Context.storeView, bind, Option.bind_eq_some_iff, guard_eq_some] at check
    obtain ⟨_, _, _, _, _, ⟨_, projects⟩, _⟩ := check
    exact (fit _ projects).1
  have writable : (p.exclusive || !exclusive) = true := by grind
  simp only [there, writable, require_true, ok_bind]
  exact succeeds ((h.derive points there (same ▸ allowed)).storeView (p := ⟨_, exclusive⟩) check
    (.inr rfl) fun target projects => Program.typeAt_extend points.type ▸ (fit target projects).2)

theorem Inv.select {variant} (h : f.Inv state w)
    (check : f.transfer state (.select to view variant) = some (success, failure)) :
    f.Bears (.select to view variant) choice w success failure := by
  open_check check
  obtain ⟨⟨source, exclusive⟩, follow, _, check, ⟨⟩⟩ := check
  refine (h.follow follow).bind fun (p, value) ⟨t, points, same, accepts⟩ => ?_
  dsimp only
  split
  case isFalse => exact ⟨_, w, rfl, rfl, h⟩
  case isTrue there =>
  subst same
  refine succeeds ((h.derive points there id).storeView (p := ⟨_, p.exclusive⟩) check (.inr rfl)
    fun target selects => ?_)
  obtain ⟨part, found⟩ := Option.isSome_iff_exists.1 there
  obtain ⟨u, type, _⟩ := points.typed.get found
  refine ⟨u, Program.typeAt_extend points.type ▸ type, ?_⟩
  replace type : (f.program.shape t).part (variant.getD choice) = some u := by
    simpa [Program.partType] using type
  cases source with
  | one t' =>
    obtain rfl : t' = t := by simpa [Program.accepts] using accepts
    cases variant <;> simp_all [Context.selects]
  | many element =>
    obtain rfl : u = element := by simpa using List.all_eq_true.1 accepts u (Shape.part_mem type)
    exact selects

theorem Inv.load (h : f.Inv state w)
    (check : f.transfer state (.load to view) = some (success, failure)) :
    f.Bears (.load to view) choice w success failure := by
  open_check check
  obtain ⟨t, follow, _, light, _, check, ⟨⟩⟩ := check
  refine (h.followOne follow).bind fun (p, value) ⟨points, _⟩ => ?_
  simp only [points.typed.within h.burdens (Nat.le_of_eq light), require_true, ok_bind]
  exact succeeds (h.store check points.typed (Facts.describes_whole points.whole))

theorem Inv.swap {left right} (h : f.Inv state w)
    (check : f.transfer state (.swap left right) = some (success, failure)) :
    f.Bears (.swap left right) choice w success failure := by
  open_check check
  obtain ⟨t, followLeft, _, followRight, _, rfl, ⟨⟩⟩ := check
  refine (h.followOne followLeft).bind fun (p, first) ⟨left, pWrites⟩ => ?_
  refine (h.followOne followRight).bind fun (q, second) ⟨right, qWrites⟩ => ?_
  simp only [pWrites rfl, qWrites rfl, Bool.and_self, require_true, ok_bind]
  cases apart : !inside p.address q && !inside q.address p
  · rfl
  · have h := h.replace left.loan (pWrites rfl) left.type right.toCarries
    exact ⟨_, _, rfl, rfl, h.replace (p := q) ⟨right.loan, (Bool.and_eq_true_iff.1 apart).1⟩
      (qWrites rfl) right.type ⟨left.typed.endViews _, by simpa using left.whole⟩⟩

/-- An exclusive view of a list: any elements of the right type may take the place of its own. -/
theorem Inv.followList {element} (h : f.Inv state w) (check : f.followList state view = some element) :
    Yields (w.memory.follow (f.scope.address view)) fun (p, value) =>
      ∃ duty keys part, value = .node duty keys part ∧ p.exclusive ∧
        (∀ i ∈ keys, Carries w f.program (part i) element) ∧
        ∀ keys part, (∀ i ∈ keys, Carries w f.program (part i) element) →
          f.Inv state (w.write p.address (.node duty keys part) (inside p.address)) := by
  open_check check
  obtain ⟨t, follow, rest⟩ := check
  have shape : f.program.shape t = .list element := by split at rest <;> simp_all
  refine (h.followOne follow).mono fun (p, value) ⟨points, writes⟩ => ?_
  have whole := points.whole
  obtain ⟨duty, keys, part, rfl⟩ := points.typed.node
    (by cases value <;> simp_all [Value.whole, Value.isHole]) (by rw [shape]; rfl)
  have typed := points.typed
  simp only [Typed, shape, Shape.part, Option.some.injEq, exists_eq_left'] at typed
  refine ⟨duty, keys, part, rfl, writes rfl,
    fun i mem => ⟨typed.2.2 i mem, List.all_eq_true.1 whole i mem⟩, fun keys part each => ?_⟩
  refine h.replace points.loan (writes rfl) points.type
    ⟨?_, List.all_eq_true.2 fun i mem => (each i mem).whole⟩
  exact ⟨typed.1, by rw [shape]; rfl, fun i mem => ⟨element, by rw [shape]; rfl, (each i mem).typed⟩⟩

theorem Inv.push (h : f.Inv state w)
    (check : f.transfer state (.push view source) = some (success, failure)) :
    f.Bears (.push view source) choice w success failure := by
  simp only [Context.transfer, bind, Option.bind_eq_some_iff, guard_eq_some] at check
  obtain ⟨t, read, _, follow, ⟨⟩⟩ := check
  obtain ⟨value, w, taken, h, carried⟩ := h.take read .absent
  simp only [Bears, Op.execute, taken, ok_bind]
  refine (h.followList follow).bind ?_
  rintro ⟨p, _⟩ ⟨duty, keys, part, rfl, exclusive, each, replace⟩
  simp only [exclusive, require_true, ok_bind, Value.open]
  exact ⟨_, _, rfl, rfl, replace _ _ (by grind)⟩

theorem Inv.pop (h : f.Inv state w)
    (check : f.transfer state (.pop to view) = some (success, failure)) :
    f.Bears (.pop to view) choice w success failure := by
  simp only [Context.transfer, bind, Option.bind_eq_some_iff] at check
  obtain ⟨t, follow, _, check, ⟨⟩⟩ := check
  refine (h.followList follow).bind ?_
  rintro ⟨p, _⟩ ⟨duty, keys, part, rfl, exclusive, each, replace⟩
  simp only [exclusive, require_true, ok_bind, Value.open]
  split
  case isFalse => exact ⟨_, w, rfl, rfl, h⟩
  case isTrue mem =>
    exact succeeds ((replace _ part fun i mem => each i (List.mem_filter.1 mem).1).store check
      ((each _ mem).typed.endViews _) (Facts.describes_whole (by simpa using (each _ mem).whole)))

theorem Inv.transfer {op} (h : f.Inv state w) (check : f.transfer state op = some (success, failure)) :
    f.Bears op choice w success failure := by
  cases op with
  | make => exact h.make check
  | wrap => exact h.wrap check
  | move => exact h.move check
  | drop => exact h.drop check
  | release => exact h.release check
  | vacate => exact h.vacate check
  | test => exact h.test check
  | borrow => exact h.borrow check
  | project => exact h.project check
  | select => exact h.select check
  | load => exact h.load check
  | swap => exact h.swap check
  | push => exact h.push check
  | pop => exact h.pop check
  | clear =>
    open_check check
    obtain ⟨t, _, _, check, ⟨⟩⟩ := check
    exact succeeds (h.store check trivial Facts.describes_gone)
  | inspect place =>
    open_check check
    obtain ⟨t, inspect, ⟨⟩⟩ := check
    obtain ⟨value, located, present⟩ := h.inspect inspect
    simp only [Bears, Op.execute, Memory.holds, located.found, Option.any_some, present]
    exact ⟨_, w, rfl, rfl, h⟩
  | choose => cases check; exact ⟨state, w, by split <;> rfl, rfl, h⟩

end Tenure.Frame

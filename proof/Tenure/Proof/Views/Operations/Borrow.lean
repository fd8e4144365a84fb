import Tenure.Proof.Views.Operations.Reached

/-! # Operations that make views -/

namespace Tenure

variable {w : World} {state after : Loans} {heap heap' : Heap} {m : Memory} {names : List Name}
  {place : Place} {way : Way} {pointer : Pointer} {var : Var} {kind : Kind} {answer : Option Nat}
  {window : Window}

theorem Reach.starts_on_stack {address birth writable}
    (reach : Reach heap way address birth writable) (allowed : writable) :
    ∃ index rest, way = .root (.stack index) :: rest := by
  induction reach with
  | own address => simpa [Address.way] using Root.isStack_iff.1 allowed
  | via _ _ _ ih =>
    obtain ⟨index, _, rfl⟩ := ih (Bool.and_eq_true_iff.1 allowed).1
    exact ⟨index, _, rfl⟩

@[simp] theorem Access.writes_of {writes} : (Access.of writes).writes = writes := by
  cases writes <;> rfl

namespace World

/-- A view of this kind may be made of what the pointer covers, and the names will be its loans. -/
structure Lendable (w : World) (heap : Heap) (names : List Name) (way : Way) (pointer : Pointer)
    (kind : Kind) : Prop extends w.Spans heap names way pointer where
  allowed : kind.exclusive → pointer.writable
  quiet :
    Quiet heap (fun loan =>
      ∃ path, pointer.window.admits path ∧ Comparable (way ++ keys path) loan) kind.exclusive

theorem Lendable.narrow (lendable : w.Lendable heap names way pointer kind)
    (inside : ∀ {path}, window.admits path → pointer.window.admits path) :
    w.Lendable heap names way { pointer with window } kind where
  located := ⟨fun admits => lendable.located.reach (inside admits), lendable.located.live⟩
  named admits := lendable.named (inside admits)
  allowed := lendable.allowed
  quiet := lendable.quiet.imp fun _ => .imp fun _ => .imp_left inside

theorem Spans.grow (spans : w.Spans heap names way pointer) (sub : heap.Sub heap')
    (settles : heap.Settles heap') : w.Spans heap' names way pointer := by
  refine ⟨⟨fun admits => (spans.located.reach admits).imp fun _ => .imp_right (·.mono sub),
    fun via => ?_⟩, fun admits above => spans.named admits (above.transfer fun view _ _ on => ?_)⟩
  · obtain ⟨_, _, _, _, _, equal, reach, live⟩ := spans.located.live via
    exact ⟨_, _, _, _, _, equal, reach.mono sub, sub live⟩
  · obtain ⟨_, _, equal⟩ := List.append_of_mem on
    obtain ⟨_, -, reach⟩ := spans.located.reach admits
    obtain ⟨_, _, -, live, -⟩ := (equal ▸ reach).passes
    exact settles _ _ _ _ (sub live)

theorem Holds.grant (sound : w.Sound) (holds : w.Holds state heap m)
    (lendable : w.Lendable heap names way pointer kind)
    (vacant : m.get (w.frame.local var) = some .hole)
    (filled : w.scene.fill state var (fun _ => names) = some after) :
    let heap' := heap.put (w.frame.local var) ⟨m.clock, pointer.toRegion, kind⟩
    w.Holds after heap' (m.grant (w.frame.local var) pointer.toRegion kind) ∧ heap.Sub heap' ∧
        heap.Settles heap' := by
  intro heap'
  have tracks := holds.tracks
  have empty (path) : heap ((w.frame.local var).extend path) = none :=
    Option.eq_none_iff_forall_ne_some.2 fun _ live => by
      simpa [Memory.viewAt_of_get vacant] using (tracks.live live).1
  have empty' : heap (w.frame.local var) = none := by simpa using empty []
  have stored (path) :
      (m.grant (w.frame.local var) pointer.toRegion kind).viewAt ((w.frame.local var).extend path) =
        if path = [] then some ⟨m.clock, pointer.toRegion, kind⟩ else none := by
    rw [Memory.viewAt_grant, Memory.viewAt_set_below rfl vacant, Value.viewAt_view]
  have ⟨ordered, settles⟩ :=
    tracks.ordered.grant (w.frame.local var) lendable.located lendable.allowed lendable.quiet
      tracks.started fun _ _ live => (tracks.live live).2.2
  have change :
      Change (w.frame.local var).Contains heap heap' m
        (m.grant (w.frame.local var) pointer.toRegion kind) := by
    refine ⟨ordered, settles, fun outside =>
      ⟨?_, if_neg (by rintro rfl; simp at outside)⟩, fun inside live => ?_⟩
    · rw [Memory.viewAt_grant, Memory.viewAt_set_outside outside]
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    obtain ⟨here, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 live
    · exact ⟨(stored path).trans (if_pos (by simpa using here)), .inr (by simp)⟩
    · simp [empty] at old
  have knows :=
    holds.change sound change ⟨by simp +contextual, by simp, by simp +contextual⟩ (fun inside _ =>
      (alterable_local inside).2) fun inside global => by
    simp [(alterable_local inside).1] at global
  refine ⟨(knows.fill sound filled fun path view _ there _ => ?_).holds (by simp),
    Heap.sub_put empty', settles⟩
  obtain ⟨rfl, rfl⟩ : path = [] ∧ ⟨m.clock, pointer.toRegion, kind⟩ = view := by
    simpa [stored] using there
  have live : heap' ((w.frame.local var).extend []) = some ⟨m.clock, pointer.toRegion, kind⟩ :=
    if_pos (by simp)
  refine .inr ⟨live, fun path _ loan => ?_⟩
  obtain ⟨admits, _, -, rival⟩ := settles _ _ _ _ live loan
  obtain ⟨_, -, reach⟩ := lendable.located.reach admits
  exact lendable.named admits (tracks.ordered.above reach (lendable.quiet.imp fun _ shorter =>
    ⟨path, admits, .inr shorter⟩) rival)

/-- The access that comes before making a view. -/
theorem Holds.lend (sound : w.Sound) (holds : w.Holds state heap m)
    (reached : w.Reached heap place names (.of kind.exclusive) way pointer)
    (allowed : pointer.writable || !kind.exclusive) :
    w.Holds state heap (m.access pointer kind.exclusive) ∧
      w.Lendable heap names way pointer kind := by
  have allowed : kind.exclusive → pointer.writable := by grind
  have quiet := reached.comparable (by cases kind.exclusive <;> nofun)
  exact ⟨holds.spared sound (by simpa using Spares.refl.access reached (by simpa)) rfl,
    reached.found.spans, allowed, quiet.imp fun _ ⟨_, _, comparable⟩ =>
    comparable.of_prefix (List.prefix_append ..)⟩

theorem Holds.borrow (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.borrow var place kind) = some after) :
    Viewing ((Op.borrow var place kind).execute m w.frame answer) (w.Leaves m after) := by
  obtain ⟨⟨middle, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, -, holds', finding⟩ := holds.reached sound typed reach
  refine Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ =>
    Viewing.vacant.bind fun _ vacant => Viewing.inspect.bind fun _ _ =>
    Viewing.require fun allowed => ?_
  have ⟨accessed, lendable⟩ := holds'.lend sound reached allowed
  exact ⟨_, (accessed.grant sound lendable vacant filled).1⟩

/-- A view of some elements leaves the others free to be viewed. -/
theorem Lendable.beside {low middle high cell clock} (ordered : Ordered heap)
    (left : w.Lendable heap names way { pointer with window := .range low middle } kind)
    (right : w.Lendable heap names way { pointer with window := .range middle high } kind)
    (grown : heap' = heap.put cell ⟨clock, ⟨pointer.address, .range low middle⟩, kind⟩)
    (sub : heap.Sub heap') (settles : heap.Settles heap') :
    w.Lendable heap' names way { pointer with window := .range middle high } kind := by
  refine ⟨right.grow sub settles, right.allowed, fun _ _ path loan live conflict lent among => ?_⟩
  have lent := settles _ _ _ _ live lent
  obtain ⟨-, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 (grown ▸ live)
  case inr => exact right.quiet old conflict lent among
  have exclusive : kind.exclusive := by simpa using conflict
  obtain ⟨admits, _, -, rival⟩ := lent
  obtain ⟨other, admits', comparable⟩ := among
  obtain rfl := ordered.sole (left.located.writing (left.allowed exclusive) admits)
    (left.quiet.imp (fun _ shorter => ⟨path, admits, .inr shorter⟩) fun _ => exclusive) rival
    (right.quiet.imp fun _ shorter => ⟨other, admits', (comparable.symm.of_prefix shorter).symm⟩)
  obtain ⟨_, _, rfl, _, _⟩ := Window.admits_range.1 admits
  obtain ⟨_, _, rfl, _, _⟩ := Window.admits_range.1 admits'
  cases (comparable_cons.1 (comparable_append_left.1 comparable)).1
  omega

theorem Holds.split {left right middle} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m)
    (transferred : w.scene.transfer state (.split left right place middle kind) = some after) :
    Viewing ((Op.split left right place middle kind).execute m w.frame answer)
      (w.Leaves m after) := by
  obtain ⟨⟨_, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨_, filledLeft, filledRight⟩ := Option.bind_eq_some_iff.1 filled
  obtain ⟨small, -, holds', finding⟩ := holds.reached sound typed reach
  refine Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ => ?_
  cases window : pointer.window
  case whole | member => simp
  rename_i low high
  refine Viewing.number.bind fun offset _ => ?_
  dsimp only
  split
  · rfl
  refine Viewing.vacant.bind fun _ vacant => Viewing.inspect.bind fun _ _ =>
    Viewing.require fun allowed => Viewing.vacant.bind fun _ vacant' => ?_
  have ⟨accessed, lendable⟩ := holds'.lend sound reached allowed
  have lower :=
    lendable.narrow (window := .range low (low + offset))
      (by simp only [window, Window.admits_range]; grind)
  have upper :=
    lendable.narrow (window := .range (low + offset) high)
      (by simp only [window, Window.admits_range]; grind)
  have ⟨granted, sub, settles⟩ := accessed.grant sound lower vacant filledLeft
  exact ⟨_, (granted.grant sound
    (lower.beside reached.ordered upper rfl sub settles) vacant' filledRight).1⟩

/-- No way may write a global, so a view of one has no loans. -/
theorem lendable_global {index type} :
    w.Lendable heap [] (Address.way { root := .global index })
      { address.root := .global index, writable := false } ⟨type, false⟩ where
  located :=
    ⟨fun {path} _ => ⟨_, nofun, Address.way_extend ▸ Reach.own (Address.extend _ path)⟩, nofun⟩
  named _ above := by cases (above_own.1 (Address.way_extend ▸ above)).1
  allowed := nofun
  quiet := by
    rintro _ _ _ _ - - ⟨-, _, -, reach⟩ ⟨_, -, comparable⟩
    obtain ⟨_, _, rfl⟩ := reach.starts_on_stack rfl
    cases (comparable_cons.1 comparable).1

theorem Holds.global {index type} (sound : w.Sound) (holds : w.Holds state heap m)
    (filled : w.scene.fill state var (fun _ => []) = some after) :
    Viewing ((Op.global var index type).execute m w.frame answer) (w.Leaves m after) := by
  rw [Op.execute]
  split
  · rfl
  · exact Viewing.vacant.bind fun _ vacant =>
      ⟨_, (holds.grant sound (lendable_global (index := index) (type := type)) vacant filled).1⟩

end World

end Tenure

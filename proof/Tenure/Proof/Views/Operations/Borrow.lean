import Tenure.Proof.Views.Operations.Reached

/-! # Operations that make views -/

namespace Tenure

variable {w : World} {state after : Loans} {heap heap' : Heap} {m : Memory} {names : List Name}
  {place : Place} {way : Way} {pointer : Pointer} {var : Var} {kind : Kind} {answer : Option Nat}
  {window : Window}

/-- A view that is yet to be made watches nothing. -/
theorem Loan.older_of_new {view path} (loan : Loan heap view path way) (tracks : Tracks heap m)
    (new : m.clock ≤ view.birth) : Older heap view path way :=
  loan.resolve_right fun ⟨_, _, _, _, _, _, _, _, sees, _⟩ =>
    Nat.not_le_of_lt (tracks.unwatched sees) new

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
  near (var : Var) : way.root.Outlasts (w.frame.local var).root

theorem Lendable.narrow (lendable : w.Lendable heap names way pointer kind)
    (inside : ∀ {path}, window.admits path → pointer.window.admits path) :
    w.Lendable heap names way { pointer with window } kind where
  located := ⟨fun admits => lendable.located.reach (inside admits), lendable.located.live⟩
  named admits := lendable.named (inside admits)
  allowed := lendable.allowed
  quiet := lendable.quiet.imp fun _ => .imp fun _ => .imp_left inside
  near := lendable.near

theorem Spans.grow (spans : w.Spans heap names way pointer) (ordered : Ordered heap)
    (sub : heap.Sub heap') (settles : heap.Settles heap') : w.Spans heap' names way pointer := by
  refine ⟨⟨fun admits => (spans.located.reach admits).imp fun _ =>
    .imp_right (·.mono sub), fun via => ?_⟩,
    fun admits above => spans.named admits (above.transfer fun view _ _ on older => ?_)⟩
  · obtain ⟨_, _, _, _, _, equal, reach, live⟩ := spans.located.live via
    exact ⟨_, _, _, _, _, equal, reach.mono sub, sub.live live⟩
  · obtain ⟨_, _, equal⟩ := List.append_of_mem on
    obtain ⟨_, -, reach⟩ := spans.located.reach admits
    obtain ⟨_, _, -, live, -⟩ := (equal ▸ reach).passes
    exact (settles _ _ _ _ (sub.live live) (.inl older)).older_of_admits ordered older.1

theorem Holds.grant (sound : w.Sound) (holds : w.Holds state heap m)
    (lendable : w.Lendable heap names way pointer kind)
    (overwritten : ∀ {cell}, (w.frame.local var).Contains cell →
      heap.Overwritten w.frame.thread cell)
    (vacant : m.get (w.frame.local var) = some .hole)
    (filled : w.scene.fill state var (fun _ => names) = some after) :
    let heap' := heap.put (w.frame.local var) ⟨m.clock, pointer.toRegion, kind⟩
    let m' := m.grant (w.frame.local var) pointer.toRegion kind
    (w.Holds after heap' m' ∧ Acts w.frame.thread w.MayWrite heap m heap' m') ∧ heap.Sub heap' ∧
      heap.Settles heap' := by
  intro heap' m'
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
      tracks.started (fun _ _ live => (tracks.live live).2.2) tracks.unwatched (lendable.near var)
  have change :
      Change (w.frame.local var).Contains heap heap' m
        (m.grant (w.frame.local var) pointer.toRegion kind) := by
    refine ⟨ordered, rfl, settles, fun outside =>
      ⟨?_, if_neg (by rintro rfl; simp at outside)⟩, fun inside live => ?_⟩
    · rw [Memory.viewAt_grant, Memory.viewAt_set_outside outside]
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    obtain ⟨here, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 live
    · exact ⟨(stored path).trans (if_pos (by simpa using here)), .inr (by simp)⟩
    · simp [empty] at old
  have ⟨knows, acts⟩ := holds.change sound change
    ⟨by simp +contextual, by simp, by simp [Memory.root_grant], by simp +contextual⟩
    (fun inside _ => alterable_local inside (overwritten inside))
    (fun inside global => by cases inside.1.trans global)
    fun inside global => by simp [(owns_local inside).1] at global
  refine ⟨⟨(knows.fill sound filled fun path view _ there _ => ?_).holds (by simp), acts⟩,
    Heap.sub_put empty', settles⟩
  obtain ⟨rfl, rfl⟩ : path = [] ∧ ⟨m.clock, pointer.toRegion, kind⟩ = view := by
    simpa [stored] using there
  have live : heap' ((w.frame.local var).extend []) = some ⟨m.clock, pointer.toRegion, kind⟩ :=
    if_pos (by simp)
  refine .inr ⟨live, fun path _ loan => ?_⟩
  obtain ⟨admits, _, -, rival⟩ := (settles _ _ _ _ live loan).older_of_new tracks (Nat.le_refl _)
  obtain ⟨_, -, reach⟩ := lendable.located.reach admits
  exact lendable.named admits (tracks.ordered.above reach (lendable.quiet.imp fun _ shorter =>
    ⟨path, admits, .inr shorter⟩) rival)

/-- The access that comes before making a view. -/
theorem Holds.lend (sound : w.Sound) (holds : w.Holds state heap m)
    (reached : w.Reached heap place names (.of kind.exclusive) way pointer)
    (allowed : pointer.writable || !kind.exclusive) :
    (w.Holds state heap (m.access pointer kind.exclusive) ∧
      Acts w.frame.thread w.MayWrite heap m heap (m.access pointer kind.exclusive)) ∧
      w.Lendable heap names way pointer kind := by
  have allowed : kind.exclusive → pointer.writable := by grind
  have quiet := reached.comparable (by cases kind.exclusive <;> nofun)
  exact ⟨holds.spared sound (by simpa using Spares.refl.access reached (by simpa)) rfl,
    reached.found.spans, allowed, quiet.imp fun _ ⟨_, _, comparable⟩ =>
    comparable.of_prefix (List.prefix_append ..),
    fun _ => .inr ⟨reached.own.1, rfl, reached.own.2 ▸ List.suffix_rfl⟩⟩

theorem Holds.borrow (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state (.borrow var place kind) = some after) :
    Viewing ((Op.borrow var place kind).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, claim, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨⟨middle, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨small, drops, holds', claimed, finding⟩ := holds.claim_reached sound typed claim reach
  refine drops.leaves <| Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ =>
    Viewing.vacant.bind fun _ vacant => Viewing.inspect.bind fun _ _ =>
    Viewing.require fun allowed => ?_
  have ⟨⟨accessed, acts⟩, lendable⟩ := holds'.lend sound reached allowed
  exact fun _ => Keeps.since
    ⟨_, (accessed.grant sound lendable (claimed.writing sound).overwritten vacant filled).1⟩
    holds'.tracks acts

/-- A view of some elements leaves the others free to be viewed. -/
theorem Lendable.beside {low middle high cell} (tracks : Tracks heap m)
    (left : w.Lendable heap names way { pointer with window := .range low middle } kind)
    (right : w.Lendable heap names way { pointer with window := .range middle high } kind)
    (grown : heap' = heap.put cell ⟨m.clock, ⟨pointer.address, .range low middle⟩, kind⟩)
    (sub : heap.Sub heap') (settles : heap.Settles heap') :
    w.Lendable heap' names way { pointer with window := .range middle high } kind := by
  have ordered := tracks.ordered
  refine ⟨right.grow ordered sub settles, right.allowed,
    fun _ _ path loan live conflict lent among => ?_, right.near⟩
  have lent := settles _ _ _ _ live lent
  obtain ⟨-, rfl⟩ | ⟨-, old⟩ := Heap.put_eq_some.1 (grown ▸ live)
  case inr => exact right.quiet old conflict lent among
  have exclusive : kind.exclusive := by simpa using conflict
  obtain ⟨admits, _, -, rival⟩ := lent.older_of_new tracks (Nat.le_refl _)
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
      (w.Leaves heap m after) := by
  obtain ⟨_, claimLeft, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨_, claimRight, transferred⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨⟨_, names⟩, reach, filled⟩ := Option.bind_eq_some_iff.1 transferred
  obtain ⟨_, filledLeft, filledRight⟩ := Option.bind_eq_some_iff.1 filled
  obtain ⟨_, early, holds, first⟩ := holds.claim sound claimLeft
  obtain ⟨small, late, holds', second, finding⟩ := holds.claim_reached sound typed claimRight reach
  refine (early.trans late).leaves <| Viewing.at rfl <| finding.imp fun pointer ⟨way, reached⟩ => ?_
  cases window : pointer.window
  case whole | member => simp
  rename_i low high
  refine Viewing.number.bind fun offset _ => ?_
  dsimp only
  split
  · rfl
  refine Viewing.vacant.bind fun _ vacant => Viewing.inspect.bind fun _ _ =>
    Viewing.require fun allowed => Viewing.vacant.bind fun _ vacant' => ?_
  have ⟨⟨accessed, acts⟩, lendable⟩ := holds'.lend sound reached allowed
  have lower :=
    lendable.narrow (window := .range low (low + offset))
      (by simp only [window, Window.admits_range]; grind)
  have upper :=
    lendable.narrow (window := .range (low + offset) high)
      (by simp only [window, Window.admits_range]; grind)
  have ⟨⟨granted, more⟩, sub, settles⟩ := accessed.grant sound lower
    ((first.anti late.sub).writing sound).overwritten vacant filledLeft
  exact fun _ => Keeps.since
    ⟨_, (granted.grant sound (lower.beside accessed.tracks upper rfl sub settles) (fun inside =>
      ((second.writing sound).overwritten inside).anti (more.calmer accessed.tracks))
      vacant' filledRight).1⟩ holds'.tracks (acts.trans more holds'.tracks)

/-- No way may write a global, so a view of one has no loans. -/
theorem lendable_global {index type} (ordered : Ordered heap) :
    w.Lendable heap [] (Address.way { root := .global index })
      { address.root := .global index, writable := false } { type, exclusive := false } where
  located :=
    ⟨fun {path} _ => ⟨_, nofun, Address.way_extend ▸ Reach.own (Address.extend _ path)⟩, nofun⟩
  named _ above := by cases (above_own.1 (Address.way_extend ▸ above)).1
  allowed := nofun
  quiet := by
    rintro _ _ _ _ live - loan ⟨_, -, comparable⟩
    obtain ⟨_, reach⟩ := loan.reach ordered live
    obtain ⟨_, equal, stack⟩ := reach.starts
    cases Hop.root.inj (comparable_cons.1 (equal ▸ comparable)).1 ▸ stack rfl
  near _ := .inl ⟨_, rfl⟩

theorem Holds.global {index type} (sound : w.Sound) (holds : w.Holds state heap m)
    (created : w.scene.create state var = some after) :
    Viewing ((Op.global var index type).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, claim, filled⟩ := Option.bind_eq_some_iff.1 created
  obtain ⟨small, drops, holds', claimed⟩ := holds.claim sound claim
  rw [Op.execute]
  split
  · rfl
  · exact Viewing.vacant.bind fun _ vacant _ => drops.keeps
      ⟨_, (holds'.grant sound (lendable_global (index := index) (type := type) claimed.ordered)
        (claimed.writing sound).overwritten vacant filled).1⟩

theorem Holds.empty (sound : w.Sound) (holds : w.Holds state heap m)
    (created : w.scene.create state var = some after) :
    Viewing ((Op.empty var kind).execute m w.frame answer) (w.Leaves heap m after) := by
  obtain ⟨_, claim, filled⟩ := Option.bind_eq_some_iff.1 created
  obtain ⟨small, drops, holds', claimed⟩ := holds.claim sound claim
  have nothing {path} : ¬(Window.range 0 0).admits path := by simp [Window.admits_range]
  have lendable : w.Lendable small [] [.root (.global 0)]
      { address.root := .global 0, window := .range 0 0 } kind :=
    ⟨⟨⟨(nothing · |>.elim), nofun⟩, (nothing · |>.elim)⟩, fun _ => rfl,
      fun _ _ _ _ _ _ _ ⟨_, admits, _⟩ => nothing admits, fun _ => .inl ⟨_, rfl⟩⟩
  exact Viewing.vacant.bind fun _ vacant _ => drops.keeps
    ⟨_, (holds'.grant sound lendable (claimed.writing sound).overwritten vacant filled).1⟩

end World

end Tenure

import Tenure.Proof.Views.Separation

/-! # A parameter stays where it is, whatever this thread or another does -/

namespace Tenure

variable {w : World} {base : Base} {var : Var} {rest way start : Way} {path : List Key}
  {view : View} {address cell : Address} {heap heap' : Heap} {m : Memory}
  {exclusive writable : Bool} {birth : Nat} {lease : Lease} {scope : Scope} {thread : ThreadId}

theorem Scope.Shielded.extend (shielded : scope.Shielded thread exclusive start)
    (longer : start <+: way) (nonempty : start ≠ []) : scope.Shielded thread exclusive way :=
  shielded.imp (Way.thread_of_prefix longer nonempty).trans
    fun ⟨front, strong, shorter, found⟩ => ⟨front, strong, shorter.trans longer, found⟩

theorem Scope.Shielded.read (shielded : scope.Shielded thread exclusive way) :
    scope.Shielded thread false way :=
  shielded.imp_right fun ⟨front, strong, shorter, _, found⟩ =>
    ⟨front, strong, shorter, nofun, found⟩

theorem Scope.Safe.anti (safe : scope.Safe thread heap view)
    (fewer : ∀ path way, Loan heap' view path way → Loan heap view path way) :
    scope.Safe thread heap' view :=
  fun path way loan => safe path way (fewer path way loan)

theorem Scope.Safe.sees (safe : scope.Safe thread heap view) (ordered : Ordered heap)
    (live : heap cell = some view) (covers : view.region.covers address) :
    scope.Sees thread address := by
  refine (ordered.downhill live covers).imp_right fun ⟨stack, _⟩ => ⟨stack, ?_⟩
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  exact (safe _ _ (ordered.own_loan live admits stack)).read

namespace World

theorem Owns.sees (owns : w.Owns address) : w.Sees address := .inr ⟨owns.1, .inl owns.2⟩

theorem owns_of_fresh (fresh : ¬w.IsOld address.root) : w.Owns address := by
  unfold Owns
  cases root : address.root <;> simp_all [IsOld, Frame.outlivedBy, Root.isStack, Root.thread]

theorem MayWrite.allowed (sound : w.Sound) (writes : w.MayWrite address) :
    w.Owns address ∨ w.scope.writes address :=
  writes.elim sound.written (.inl ∘ owns_of_fresh)

theorem Lends.not_nil (lends : w.Lends base path way) : way ≠ [] := by
  cases lends with
  | «local» => exact nofun
  | parameter _ _ above => exact above.not_nil
  | entry _ loan => exact loan.not_nil

theorem Means.shielded (sound : w.Sound) (means : w.Means base rest way) (spared : ¬w.Doomed base)
    (strong : exclusive = true → w.scene.lendsExclusively base) : w.Shielded exclusive way := by
  obtain ⟨_, _, _, lends, -, rfl⟩ := means
  exact (sound.shielded lends spared strong).extend (List.prefix_append ..) lends.not_nil

theorem At.sees {path'} (sound : w.Sound) (isAt : w.At base path address)
    (visible : w.Visible base path') (stack : address.root.isStack) : w.Sees address :=
  .inr
    ⟨stack, Means.shielded sound isAt (sound.not_doomed (sound.follows_of_visible visible)) nofun⟩

theorem Sound.way_thread (sound : w.Sound)
    (touched : w.scene.isParameter var → w.scene.summary.isTouched var) :
    ∃ root rest, w.way var = .root root :: rest ∧ w.Owns { root } := by
  cases parameter : w.scene.isParameter var <;> simp only [World.way, parameter]
  · exact ⟨_, _, rfl, rfl, rfl⟩
  · obtain ⟨_, root, rest, -, -, -, start, ⟨-, owns⟩, -⟩ := sound.leased (touched parameter)
    exact ⟨root, rest, start, owns⟩

/-- No other thread changes what is on the way to a parameter. -/
theorem Sound.sees_on_way (sound : w.Sound) (touched : w.scene.summary.isTouched var)
    (shorter : way <+: w.ways var ++ keys path)
    (reach : Reach w.before way address birth writable) : w.Sees address := by
  cases reach with
  | own =>
    obtain ⟨_, _, _, -, -, -, start, ⟨-, owns⟩, -⟩ := sound.leased touched
    cases (List.cons_prefix_cons.1 (start ▸ shorter)).1
    exact Owns.sees owns
  | @via _ _ _ _ view _ _ live admits =>
    exact (sound.guarded touched view
      (by simpa using shorter.subset (a := .through view) (by simp))).1.sees
      sound.ordered live (by simpa)

/-- A new value can pull a parameter away only if it is put on the way there. -/
theorem Entered.on_way_of_ends (sound : w.Entered) (touched : w.scene.summary.isTouched var)
    (passed : w.frame.parameters[var]? = some (some lease)) (ends : lease.endsBy address) :
    ∃ start birth writable, start <+: w.ways var ∧ Reach w.before start address birth writable := by
  simp only [Lease.endsBy, Bool.and_eq_true] at ends
  obtain ⟨between, inside⟩ := Address.contains_iff.1 (Region.contains_of_displacedBy ends.1)
  obtain ⟨⟨_, covers⟩, -⟩ := Region.displacedBy_iff.1 ends.1
  obtain ⟨path, admits, -⟩ := Region.covers_iff.1 covers
  obtain ⟨_, _, _, same, -, located, -⟩ := sound.leased touched
  cases passed.symm.trans same
  obtain ⟨_, -, reach⟩ := located.reach admits
  rw [inside, Address.extend_extend] at reach
  rcases reach.retreat with ⟨start, equal, reach⟩ | ⟨_, view, _, last, born, live, displaced⟩
  · exact ⟨start, _, _, ⟨keys between, by simpa [← List.append_assoc] using equal.symm⟩, reach⟩
  cases via : lease.pointer.via with
  | none => simpa [← born, Pointer.birth, via] using sound.ordered.born live
  | some guard =>
    obtain ⟨_, _, _, _, _, equal, -⟩ := located.live via
    rw [equal, List.append_assoc, List.cons_append, ← keys_append] at last
    cases (via_injective last).2.1
    simp [via, displaced] at ends

theorem Kept.sees (sound : w.Sound) (kept : w.Kept lease) (covers : lease.pointer.covers address) :
    w.Sees address := by
  obtain beneath | ⟨var, touched, passed⟩ := kept
  · exact (sound.beneath beneath).2.1 address covers
  obtain ⟨_, _, _, same, -, located, -⟩ := sound.leased touched
  cases passed.symm.trans same
  obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
  exact (located.reach admits).elim fun _ found => sound.sees_on_way touched List.prefix_rfl found.2

theorem Kept.spared (sound : w.Sound) (kept : w.Kept lease) (writes : w.MayWrite address) :
    lease.endsBy address = false := by
  obtain beneath | ⟨var, touched, passed⟩ := kept
  · exact (sound.beneath beneath).2.2 address writes
  refine Bool.eq_false_iff.2 fun ends => ?_
  obtain ⟨start, _, _, shorter, reach⟩ := sound.on_way_of_ends touched passed ends
  obtain written | fresh := writes
  · have covers := (written.on_way sound touched shorter reach).2 lease passed
    simp [Lease.endsBy, Region.displacedBy, covers] at ends
  refine fresh ?_
  cases reach with
  | own =>
    obtain ⟨_, _, equal, old⟩ := sound.old_way touched
    cases (List.cons_prefix_cons.1 (equal ▸ shorter)).1
    exact old
  | @via _ _ _ _ view _ _ live admits =>
    cases stack : view.region.address.root.isStack
    · cases root : view.region.address.root <;> simp_all [Root.isStack, Frame.outlivedBy]
    · exact (sound.old_loan live (sound.ordered.own_loan live admits stack)).root

/-- The views on the way to a parameter stay as they were. -/
theorem Evolved.guards (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) (shorter : start ++ [.through view] <+: w.ways var)
    (reach : Reach w.before start address birth writable) (live : w.before address = some view) :
    heap address = some view := by
  have before := (List.prefix_append ..).trans shorter
  refine evolved.stays live (sound.sees_on_way (path := []) touched (by simpa) reach)
    (sound.guarded touched view (shorter.subset (by simp))).1 fun written => ?_
  cases (written.on_way sound touched before reach).1
  exact absurd shorter.length_le (by simp)

theorem Evolved.reach (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) (shorter : way <+: w.ways var ++ keys path)
    (reach : Reach w.before way address birth writable) :
    Reach heap way address birth writable := by
  refine reach.transfer fun start view rest equal => ?_
  obtain ⟨_, _, front, live, -⟩ := (equal ▸ reach).passes
  refine evolved.guards sound touched ?_ front live
  have shorter : start ++ [.through view] <+: w.ways var ++ keys path :=
    .trans (by simp [equal]) shorter
  rcases List.prefix_or_prefix_of_prefix shorter (List.prefix_append ..) with found | ⟨more, longer⟩
  · exact found
  · rw [← longer, List.prefix_append_right_inj] at shorter
    rcases more.eq_nil_or_concat with rfl | ⟨_, _, rfl⟩
    · simp [← longer]
    · obtain ⟨-, rfl⟩ := List.append_singleton_inj.1 (by simpa [← List.append_assoc] using longer)
      simpa using shorter.subset (a := .through view) (by simp)

/-- A view on the way to a parameter has gained no loan. -/
theorem Evolved.guard_loans (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) (on : .through view ∈ w.ways var) :
    ∀ path way, Loan heap view path way → Loan w.before view path way :=
  let ⟨_, _, _, _, _, shorter, reach, live⟩ := sound.guarded touched view on
  (evolved.shrunk (evolved.guards sound touched shorter reach live) (sound.old live).2.1).2

theorem Evolved.guarded (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.isParameter var → w.scene.summary.isTouched var) :
    w.Guarded heap (w.way var) := by
  intro view on
  cases parameter : w.scene.isParameter var <;> simp only [World.way, parameter] at on ⊢
  · simp [Address.way] at on
  have touched := touched parameter
  obtain ⟨safe, start, cell, birth, writable, shorter, reach, live⟩ := sound.guarded touched view on
  exact ⟨safe.anti (evolved.guard_loans sound touched on), start, cell, birth, writable, shorter,
    evolved.reach (path := []) sound touched (by simpa using (List.prefix_append ..).trans shorter)
      reach, evolved.guards sound touched shorter reach live⟩

theorem Guarded.extend {more} (guarded : w.Guarded heap way)
    (later : ∀ view, .through view ∈ more →
      w.Safe heap view ∧ ∃ start cell birth writable, start ++ [.through view] <+: way ++ more ∧
      Reach heap start cell birth writable ∧ heap cell = some view) :
    w.Guarded heap (way ++ more) := fun view on => (List.mem_append.1 on).elim (fun on =>
    let ⟨safe, start, cell, birth, writable, shorter, found⟩ := guarded view on
    ⟨safe, start, cell, birth, writable, shorter.trans (List.prefix_append ..), found⟩) (later view)

/-- A parameter is still where it was, and no new way is above it. -/
theorem Evolved.parameter (sound : w.Sound) (evolved : w.Evolved heap m)
    (touched : w.scene.summary.isTouched var) :
    ∃ lease, w.frame.parameters[var]? = some (some lease) ∧ lease ∈ m.leases ∧
      Located heap (w.ways var) lease.pointer ∧ ∀ path way, lease.pointer.window.admits path →
        Above heap (w.ways var ++ keys path) way → w.Lends (.var var) path way := by
  obtain ⟨lease, _, _, passed, -, located, -⟩ := sound.leased touched
  refine ⟨lease, passed, evolved.leases (.inr ⟨var, touched, passed⟩),
    ⟨fun admits => ?_, fun via => ?_⟩, fun path way admits above =>
    .parameter (.parameter touched passed) admits (above.transfer fun view _ _ on older =>
      (evolved.guard_loans sound touched (by simpa using on) _ _ (.inl older)).older_of_admits
        sound.ordered older.1)⟩
  · exact (located.reach admits).imp fun _ =>
      .imp_right (evolved.reach sound touched List.prefix_rfl)
  · obtain ⟨start, rest, cell, birth, writable, equal, reach, live⟩ := located.live via
    exact ⟨start, rest, cell, birth, writable, equal,
      evolved.reach (path := []) sound touched (by simp [equal]) reach,
      evolved.guards sound touched (by simp [equal]) reach live⟩

end World

end Tenure

import Tenure.Proof.Ways.Loans

/-! # The ways above a way, and why there are no others -/

namespace Tenure

variable {heap : Heap} {way other : Way} {address cell : Address} {birth birth' : Nat}
  {writable writable' writes : Bool} {view : View} {path : List Key} {ways : Way → Prop}

theorem above_own : Above heap address.way other ↔ address.root.isStack ∧ other = address.way := by
  refine ⟨fun above => ?_, fun ⟨stack, equal⟩ => by rw [equal]; exact .own stack⟩
  generalize equal : address.way = way at above
  cases above with
  | own stack => exact ⟨Address.way_injective equal ▸ stack, rfl⟩
  | loan | cell => exact absurd equal Address.way_ne_via

theorem above_via : Above heap (way ++ .through view :: keys path) other ↔
    Older heap view path other ∨ view.kind.exclusive ∧ ∃ start,
      Above heap way start ∧ other = start ++ .through view :: keys path := by
  constructor
  · intro above
    generalize equal : way ++ .through view :: keys path = whole at above
    cases above with
    | own => exact absurd equal.symm Address.way_ne_via
    | loan loan => obtain ⟨rfl, rfl, rfl⟩ := via_injective equal; exact .inl loan
    | cell above exclusive =>
      obtain ⟨rfl, rfl, rfl⟩ := via_injective equal
      exact .inr ⟨exclusive, _, above, rfl⟩
  · rintro (loan | ⟨exclusive, _, above, rfl⟩)
    · exact .loan loan
    · exact .cell above exclusive

theorem Reach.above_self (reach : Reach heap way address birth true) : Above heap way way := by
  generalize allowed : true = writable at reach
  induction reach with
  | own => exact .own allowed.symm
  | via _ _ _ ih =>
    obtain ⟨before, exclusive⟩ := Bool.and_eq_true_iff.1 allowed.symm
    exact .cell (ih before.symm) exclusive

theorem Reach.above_home (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (stack : address.root.isStack) : Above heap way address.way := by
  cases reach with
  | own => exact .own stack
  | via _ live admits => exact .loan ⟨admits, 0, ordered.born live, stack ▸ .own _⟩

namespace Above

theorem address_eq (above : Above heap way other) : other.address = way.address := by
  cases above with
  | own | cell => simp
  | loan loan => obtain ⟨-, _, -, reach⟩ := loan; simpa using reach.address_eq

/-- Another way parts from this one at a loan of one of its views. -/
theorem parts (above : Above heap way other) : other = way ∨
    ∃ start view rest path loan, way = start ++ .through view :: rest ∧ Older heap view path loan ∧
      loan <+: other := by
  induction above with
  | own => exact .inl rfl
  | loan loan => exact .inr ⟨_, _, _, _, _, rfl, loan, List.prefix_rfl⟩
  | cell _ _ ih =>
    obtain rfl | ⟨_, _, _, _, _, rfl, loan, starts⟩ := ih
    · exact .inl rfl
    · exact .inr ⟨_, _, _, _, _, List.append_assoc .., loan, List.prefix_append_of_prefix starts⟩

theorem transfer {heap'} (above : Above heap way other)
    (shrunk : ∀ view path loan, .through view ∈ way → Older heap view path loan →
      Older heap' view path loan) :
    Above heap' way other := by
  induction above with
  | own stack => exact .own stack
  | loan loan => exact .loan (shrunk _ _ _ (by simp) loan)
  | cell _ exclusive ih =>
    exact .cell (ih fun _ _ _ on => shrunk _ _ _ (List.mem_append_left _ on)) exclusive

end Above

namespace Ordered

/-- After any access, no exclusive view of the address is younger than the way that it came by. -/
theorem youngest (ordered : Ordered heap) (quiet : Quiet heap ways writes) (among : ways way)
    (reach : Reach heap way address birth writable) (live : heap cell = some view)
    (exclusive : view.kind.exclusive) (covers : view.region.covers address) :
    view.birth ≤ birth := by
  cases writable
  · exact ordered.frozen reach live exclusive covers
  · exact quiet.not_younger among reach live (by simp [exclusive]) covers

/-- A way to write that is as old as a view of the same address ends in that view. -/
theorem ends_in (ordered : Ordered heap) (live : heap cell = some view)
    (rival : Reach heap other (view.region.address.extend path) view.birth true) :
    view.kind.exclusive ∧ ∃ start birth, Reach heap start cell birth true ∧
      other = start ++ .through view :: keys path := by
  generalize target : view.region.address.extend path = address, age : view.birth = birth,
    allowed : true = writable at rival
  cases rival with
  | own => exact absurd (ordered.born live) (by omega)
  | via reach twin _ =>
    obtain ⟨rfl, exclusive⟩ := Bool.and_eq_true_iff.1 allowed.symm
    obtain rfl := ordered.unique twin live age.symm exclusive
    obtain rfl := Option.some.inj (live.symm.trans twin)
    obtain rfl := Address.extend_inj.1 target
    exact ⟨by simp, _, _, by simpa [exclusive] using reach, rfl⟩

/-- Once a way has been read, no way to write there is younger. -/
theorem rival_older (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (quiet : Quiet heap ways writes) (among : ways way)
    (rival : Reach heap other address birth' true) : birth' ≤ birth := by
  obtain rfl | positive := birth'.eq_zero_or_pos
  · omega
  obtain ⟨_, _, live, rfl, covers, exclusive⟩ := rival.last positive
  exact ordered.youngest quiet among reach live (exclusive rfl) covers

theorem own_of_ageless (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (ageless : birth = 0) : way = address.way := by
  cases reach with
  | own => rfl
  | via _ live => exact absurd (ordered.born live) (by omega)

/-- Once a way has been read, all other ways to write there are above it. -/
theorem above (ordered : Ordered heap) (reach : Reach heap way address birth writable)
    (quiet : Quiet heap (· <+: way) false) (rival : Reach heap other address birth' true) :
    Above heap way other := by
  induction reach generalizing other birth' with
  | own address =>
    have older := ordered.rival_older (.own address) quiet List.prefix_rfl rival
    exact above_own.2 ⟨rival.isStack ordered, ordered.own_of_ageless rival (by omega)⟩
  | via reach live admits ih =>
    have older := ordered.rival_older (reach.via live admits) quiet List.prefix_rfl rival
    obtain older | rfl := Nat.lt_or_eq_of_le older
    · exact .loan ⟨admits, _, older, rival⟩
    obtain ⟨exclusive, _, _, toCell, rfl⟩ := ordered.ends_in live rival
    exact .cell (ih (quiet.imp fun _ => List.prefix_append_of_prefix) toCell) exclusive

/-- A way that has been written and one that has been read do not meet. -/
theorem sole (ordered : Ordered heap) (reach : Reach heap way address birth true)
    (written : Quiet heap (· <+: way) true) (rival : Reach heap other address birth' writable)
    (read : Quiet heap (· <+: other) false) : way = other := by
  obtain same | ⟨_, _, _, _, _, rfl, loan, starts⟩ := (ordered.above rival read reach).parts
  · exact same
  · obtain ⟨_, _, -, live, -⟩ := rival.passes
    exact absurd starts (written live rfl (.inl loan))

/-- Once a way has been written, none is left that can only read there. -/
theorem thawed (ordered : Ordered heap) (reach : Reach heap way address birth true)
    (written : Quiet heap (· <+: way) true) (rival : Reach heap other address birth' writable) :
    writable := by
  induction rival generalizing way birth with
  | own => exact reach.isStack ordered
  | @via _ _ _ allowed view _ rival live admits ih =>
    have covers := (view.region.covers_extend).trans admits
    obtain older | rfl :=
      Nat.lt_or_eq_of_le (written.not_younger List.prefix_rfl reach live rfl covers)
    · obtain ⟨_, _, last, rfl, covers, exclusive⟩ := reach.last (by omega)
      refine Bool.of_not_eq_false fun frozen => ?_
      have := ordered.frozen (frozen ▸ rival.via live admits) last (exclusive rfl) covers
      omega
    obtain ⟨exclusive, _, _, toCell, rfl⟩ := ordered.ends_in live reach
    simp [exclusive, ih toCell (written.imp fun _ => List.prefix_append_of_prefix)]

end Ordered

end Tenure

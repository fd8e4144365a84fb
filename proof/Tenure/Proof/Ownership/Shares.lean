import Tenure.Proof.Ownership.Operations

/-! # The operations on shares keep the invariant -/

namespace Tenure.Ownership

variable {s : Scope} {state next : Presence} {m : Memory} {place : Place} {answer : Option Nat}
  {to source : Var} {t content : TypeId} {index : Nat} {share : Share} {tie : Tie} {payload : Value}
  {shares : Array Share} {change : Share → Share} {sharing : Sharing}

theorem whole_handle : (Value.handle index tie payload).whole = payload.whole := by
  simp [Value.whole, Value.all, Value.isHole]

@[simp] theorem count_type {step} : (share.count tie step).type = share.type := by cases tie <;> rfl
@[simp] theorem count_isVault {step} : (share.count tie step).isVault = share.isVault := by
  cases tie <;> rfl
@[simp] theorem count_sharing {step} : (share.count tie step).sharing = share.sharing := by
  cases tie <;> rfl
@[simp] theorem count_payload {step} : (share.count tie step).payload = share.payload := by
  cases tie <;> rfl

theorem persist_push : Persist shares (shares.push share) := fun _ old _ => ⟨old, by grind⟩

theorem persist_modify (same : ∀ share, (change share).type = share.type ∧
    (change share).isVault = share.isVault ∧ (change share).sharing = share.sharing) :
    Persist shares (shares.modify index change) := by
  intro other old there
  rw [Array.getElem?_modify, there]
  split <;> simp [same]

theorem Stocked.mono {s more} (stocked : Stocked s shares share) (persist : Persist shares more) :
    Stocked s more share := { stocked with typed := stocked.typed.mono persist }

namespace Scope.Inv

variable (h : s.Inv state m)
include h

theorem reshare (persist : Persist m.shares shares)
    (stocked : ∀ share ∈ shares, Stocked s.setting m.shares share) :
    s.Inv state { m with shares } := by
  refine ⟨h.wf, h.sound.reshare persist (fun _ mem => (stocked _ mem).mono persist) ?_, h.laid⟩
  intro index t path
  have off := h.wf.outline_off (state := state) (a := ⟨.vault index t, path⟩) (by simp [Root.On])
  exact (h.wf.vaults ..).imp off.1.2 off.2.2

/-- A share may be given any counts, and a hole or a whole value of its type. -/
theorem recount (there : m.shares[index]? = some share)
    (same : ∀ share, (change share).type = share.type ∧ (change share).isVault = share.isVault ∧
      (change share).sharing = share.sharing)
    (holds : (change share).payload = share.payload ∨ (change share).payload = .hole ∨
      Typed s.c.program m.shares (change share).payload share.type ∧ (change share).payload.whole) :
    s.Inv state (m.recount index change) := by
  refine h.reshare (persist_modify same) fun other mem => ?_
  obtain ⟨position, got⟩ := Array.getElem?_of_mem mem
  rw [Array.getElem?_modify] at got
  split at got
  case isFalse => exact h.sound.stocked (Array.mem_of_getElem? got)
  subst position
  obtain rfl : change share = other := by simpa [there] using got
  obtain ⟨typed, whole, unmarked⟩ := h.sound.stocked (Array.mem_of_getElem? there)
  refine ⟨?_, by grind, (same share).1 ▸ unmarked⟩
  rw [(same share).1]
  obtain is | is | ⟨typed, -⟩ := holds
  · exact is ▸ typed
  · exact is ▸ typed_hole
  · exact typed

omit h in
theorem produceShape {c : Context} {shape}
    (check : c.produceShape state to shape sharing = some next) :
    ∃ t, c.produce state to t = some next ∧ c.vacant state to = some t ∧
      (c.program.shape t = shape ∧ (c.program.type t).sharing = sharing) ∧
      ∀ element, shape = .list element → (c.program.type t).duty = .nothing := by
  obtain ⟨t, vacant, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨⟨shape, light⟩, ⟨⟩⟩ := guard_bind_eq_some.1 check
  exact ⟨t, guard_bind_eq_some.2 ⟨vacant, rfl⟩, vacant, shape, by rintro _ rfl; simpa using light⟩

/-- Puts a handle to a share in a local. -/
theorem giveHandle (check : s.c.produceShape state to (.handle tie share.type) sharing = some next)
    (there : m.shares[index]? = some share) (sort : share.Suits tie sharing)
    (copy : if tie = .vault then payload.head =
      .scalar else Typed s.c.program m.shares payload share.type)
    (whole : payload.whole) : s.Inv next (m.set (s.frame.local to) (.handle index tie payload)) :=
  have ⟨_, produce, _, ⟨shape, same⟩, _⟩ := produceShape check
  h.produce produce (typed_handle there shape (same ▸ sort) copy) (whole_handle.trans whole)

theorem allot (check : s.c.produceShape state to (.handle tie share.type) sharing = some next)
    (stocked : Stocked s.setting m.shares share) (sort : share.Suits tie sharing)
    (copy : if tie = .vault then payload.head =
      .scalar else Typed s.c.program m.shares payload share.type)
    (whole : payload.whole) : s.Inv next (m.allot s.frame to share tie payload) := by
  refine (h.reshare persist_push fun _ mem =>
    ?_).giveHandle check Array.getElem?_push_size sort ?_ whole
  · exact (Array.mem_push.1 mem).elim h.sound.stocked (· ▸ stocked)
  · split <;> simp only [*, if_true, if_false] at copy
    · exact copy
    · exact copy.mono persist_push

theorem vacantShape {shape} (check : s.c.produceShape state to shape sharing = some next) :
    m.vacant s.frame to = .ok () :=
  have ⟨_, _, vacant, _⟩ := produceShape check
  h.isVacant vacant

theorem vacantShape_of_empty {shape} (apart : to ≠ source)
    (check : s.c.produceShape (state.empty source) to shape sharing = some next) :
    m.vacant s.frame to = .ok () :=
  have ⟨t, _, vacant, _⟩ := produceShape check
  h.isVacant (t := t) (by simpa [Context.vacant, Presence.empty, apart] using vacant)

/-- What is known of the share that a handle stands for. -/
structure Handles (s : Scope) (m : Memory) (pointer : Pointer) (tie : Tie) (content : TypeId)
    (sharing : Sharing) (index : Nat) (payload : Value) (share : Share) : Prop where
  found : m.shareAt pointer = .ok (index, tie, payload, share)
  there : m.shares[index]? = some share
  type : share.type = content
  sort : share.Suits tie sharing
  typed : tie ≠ .vault → Typed s.c.program m.shares payload content
  whole : payload.whole

theorem handles [Alive s.c.program m] {pointer : Pointer} (window : pointer.window = .whole)
    (solid : Solid s.c.program m false pointer.address t)
    (shape : s.c.program.shape t = .handle tie content) :
    ∃ index payload share,
      Handles s m pointer tie content (s.c.program.type t).sharing index payload share := by
  obtain ⟨leads, value, got, whole⟩ := solid
  have typed := h.sound.typed_get got leads
  obtain ⟨index, payload, rfl⟩ := typed.hasShape (Value.isHole_of_whole whole) shape
  obtain ⟨share, alive⟩ := Alive.share leads got
  obtain ⟨_, there, declared, sort⟩ := typed.share
  cases there.symm.trans (Memory.share_eq_ok.1 alive).1
  refine ⟨index, payload, share, ?_, there, (Shape.handle.inj (declared.symm.trans shape)).2, sort,
    fun _ => typed.inside (key := .part 0) rfl ?_, whole_handle ▸ whole⟩
  · simp [Memory.shareAt, window, Memory.present_eq_ok.2 ⟨got, rfl⟩, alive]
  · cases tie <;> first | contradiction | simp [shape, Shape.part]

theorem handleAt [Alive s.c.program m]
    (check : s.c.handleAt state place = some (tie, content, sharing)) :
    Yields (m.locate s.frame place) (Finds place.mayFail fun pointer =>
      (∃ t, Leads s.c.program false pointer.address t) ∧
        ∃ index payload share, Handles s m pointer tie content sharing index payload share) := by
  obtain ⟨⟨target, _⟩, read, check⟩ := Option.bind_eq_some_iff.1 check
  cases target <;> try contradiction
  dsimp only at check
  split at check <;> cases check
  refine (h.read read).mono ?_
  rintro (_ | pointer) reaches
  · exact reaches
  · have solid := reaches.fits.2.mono (less := false) nofun
    exact ⟨⟨_, solid.1⟩, h.handles reaches.fits.1 solid ‹_›⟩

omit h in
theorem Handles.vault {pointer}
    (handles : Handles s m pointer .vault content sharing index payload share) :
    m.vaultAt pointer = .ok (index, share) := by
  simp [Memory.vaultAt, handles.found, handles.sort.1, Tie.inVault]

theorem op_freeze : Keeps s state m answer (.freeze to source content sharing) := by
  intro _ next check
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨⟨apart, unmarked, shape, -⟩, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨parts, elements, good, -⟩ := h.elements (list := source) (t := content)
    (by simp [Context.elementOf, filled, shape])
  refine Except.avoids_bind.2 (elements ▸ Except.avoids_ok.2 ?_)
  obtain ⟨_ | ⟨value, _ | _⟩⟩ := parts <;> try exact ⟨rfl, rfl⟩
  refine Except.avoids_bind.2 (h.vacantShape_of_empty apart check ▸ Except.avoids_ok.2 ?_)
  obtain ⟨typed, whole⟩ := good value (by simp)
  exact (h.emptyLocal (h.filled filled).1).allot check ⟨typed, .inr whole, unmarked⟩ ⟨rfl, rfl⟩
    typed whole

theorem op_clone : Keeps s state m answer (.clone to place tie) := fun next check => by
  obtain ⟨⟨old, content, _⟩, handleAt, check⟩ := Option.bind_eq_some_iff.1 check
  obtain ⟨⟨newTie, oldTie⟩, check⟩ := guard_bind_eq_some.1 check
  refine yields_at (h.handleAt handleAt) (fun _ => rfl) ?_
  rintro pointer ⟨-, index, payload, share, found, there, rfl, sort, typed, whole⟩
  have ties : ((tie = .strong || tie = .weak) && (old = .strong || old = .weak)) = true := by
    simp [newTie, oldTie]
  simp only [found, ties, h.vacantShape check, require_true, Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  refine (h.access.recount there (by simp) (by simp)).giveHandle (share := share.count tie (· + 1))
    (by simpa) (by simp [Array.getElem?_modify, there]) ?_ ?_ whole
  · rcases newTie with rfl | rfl <;> rcases oldTie with rfl | rfl <;> exact ⟨sort.1, sort.2⟩
  · rw [if_neg (by grind), count_type]
    exact (typed (by grind)).mono (persist_modify (by simp))

theorem op_unshare {onlyLast} : Keeps s state m answer (.unshare to source onlyLast) := by
  intro _ next check
  obtain ⟨t, filled, check⟩ := Option.bind_eq_some_iff.1 check
  split at check <;> try contradiction
  rename_i tie content shape
  obtain ⟨apart, check⟩ := guard_bind_eq_some.1 check
  obtain ⟨isLocal, _, got, -, whole⟩ := h.filled filled
  obtain ⟨index, payload, share, found, there, -, -, typed, whole⟩ :=
    h.handles (pointer := s.frame.owner source) rfl
      ⟨(h.wf.leadsLocal isLocal).mono nofun, _, got, whole⟩ shape
  simp only [Op.execute, found, h.vacantShape_of_empty apart check, Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  obtain ⟨_, produce, -, ⟨list, -⟩, light⟩ := produceShape check
  refine ((h.emptyLocal isLocal).recount (share := share) there (fun _ => by split <;> simp)
    (by split <;> simp)).produce produce ((typed_list (.inl list)).2 ⟨(light _ rfl).symm, ?_⟩) ?_
  · split
    next isLast =>
      rw [Array.forall_mem_singleton]
      exact (typed (by grind)).mono (persist_modify fun _ => by simp)
    · simp
  · split <;> simp [Value.whole_node, whole]

theorem op_build : Keeps s state m answer (.build to content sharing) := fun next check => by
  obtain ⟨unmarked, check⟩ := guard_bind_eq_some.1 check
  simp only [Op.execute, h.vacantShape check, Except.ok_bind]
  exact h.allot check ⟨typed_hole, .inl rfl, unmarked⟩ ⟨rfl, rfl⟩ rfl
    (by simp [Value.whole, Value.all, Value.isHole])

theorem op_put : Keeps s state m answer (.put place source) := fun next check => by
  obtain ⟨⟨tie, content, _⟩, handleAt, check⟩ := Option.bind_eq_some_iff.1 check
  cases tie <;> try contradiction
  obtain ⟨filled, ⟨⟩⟩ := guard_bind_eq_some.1 check
  obtain ⟨isLocal, value, got, typed, whole⟩ := h.filled filled
  refine yields_at (h.handleAt handleAt) (fun _ => rfl) fun pointer ⟨_, _, _, share, handles⟩ => ?_
  simp only [handles.vault, Memory.present_eq_ok.2 ⟨got, Value.isHole_of_whole whole⟩,
    Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  exact (h.access.emptyLocal isLocal).recount (share := share) handles.there (by simp)
    (.inr (.inr ⟨handles.type ▸ typed, whole⟩))

theorem op_take : Keeps s state m answer (.take to place) := fun next check => by
  obtain ⟨⟨tie, content, _⟩, handleAt, check⟩ := Option.bind_eq_some_iff.1 check
  cases tie <;> try contradiction
  refine yields_at (h.handleAt handleAt) (fun _ => rfl) fun pointer ⟨_, _, _, share, handles⟩ => ?_
  obtain ⟨typed, whole, -⟩ := h.sound.stocked (Array.mem_of_getElem? handles.there)
  simp only [handles.vault, h.isVacant (guard_bind_eq_some.1 check).1, Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  exact (h.access.recount (share := share) handles.there (by simp) (by simp)).produce check
    (handles.type ▸ typed.mono (persist_modify (by simp))) (whole.resolve_left (by simp_all))

theorem op_peek : Keeps s state m answer (.peek to place) := fun next check => by
  obtain ⟨⟨tie, content, _⟩, handleAt, check⟩ := Option.bind_eq_some_iff.1 check
  cases tie <;> try contradiction
  refine yields_at (h.handleAt handleAt) (fun _ => rfl) fun pointer ⟨_, _, _, share, handles⟩ => ?_
  obtain ⟨typed, whole, -⟩ := h.sound.stocked (Array.mem_of_getElem? handles.there)
  simp only [handles.vault, h.vacantShape check, Except.ok_bind]
  split
  · exact ⟨rfl, rfl⟩
  exact (h.access.recount (share := share) handles.there (by simp) (by simp)).giveHandle
    (share := share.count .peek (· + 1)) (by simpa [handles.type])
    (by simp [Array.getElem?_modify, handles.there]) handles.sort
    (typed.mono (persist_modify (by simp))) (whole.resolve_left (by simp_all))

theorem execute : ∀ op, Keeps s state m answer op
  | .discard .. => h.op_discard
  | .compute .. => h.op_compute
  | .literal .. => h.op_literal
  | .copy .. => h.op_copy
  | .borrow .. => h.op_borrow
  | .split .. => h.op_split
  | .move .. => h.op_move
  | .convert .. => h.op_convert
  | .store .. => h.op_store
  | .exchange .. => h.op_exchange
  | .swap .. => h.op_swap
  | .insert .. => h.op_insert
  | .remove .. => h.op_remove
  | .define .. => h.op_define
  | .global .. => h.op_global
  | .empty .. => h.op_empty
  | .freeze .. => h.op_freeze
  | .clone .. => h.op_clone
  | .unshare .. => h.op_unshare
  | .build .. => h.op_build
  | .put .. => h.op_put
  | .take .. => h.op_take
  | .peek .. => h.op_peek

end Scope.Inv

end Tenure.Ownership

import Tenure.Proof.Counts.Owned
import Tenure.Proof.Ownership.Layout

/-! # How the changes of memory change the count of some sort of value -/

namespace Tenure.Memory

variable {test : Value → Bool} {value old new : Value} {m m' : Memory} {a b : Address}
  {frame : Frame} {var : Var} {pointer : Pointer}

def weigh (test : Value → Bool) (m : Memory) : Nat :=
  (m.stacks.toList.map fun stack => (stack.toList.map (·.2.count test)).sum).sum + m.kept test

/-- The value is somewhere in memory, other than in what a handle repeats. -/
inductive Has (m : Memory) (part : Value) : Prop
  | stack {stack entry} :
    stack ∈ m.stacks → entry ∈ stack → part ∈ (Prod.snd entry).owned → m.Has part
  | global {value : Value} : some value ∈ m.globals → part ∈ value.owned → m.Has part
  | share {share : Share} : share ∈ m.shares → part ∈ share.payload.owned → m.Has part

theorem weigh_pos : 0 < m.weigh test ↔ ∃ value, m.Has value ∧ test value := by
  have sum {α : Type} (items : Array α) (count : α → Nat) :
      0 < (items.toList.map count).sum ↔ ∃ item ∈ items, 0 < count item := by
    simp [Nat.pos_iff_ne_zero, List.sum_eq_zero_iff_forall_eq_nat]
  simp only [weigh, kept, Nat.add_pos_iff_pos_or_pos, sum, Value.count, List.countP_pos_iff]
  constructor
  · rintro (⟨_, stack, _, entry, _, mem, is⟩ | ⟨_ | _, global, pos⟩ | ⟨_, share, _, mem, is⟩)
    · exact ⟨_, .stack stack entry mem, is⟩
    · cases pos
    · obtain ⟨_, mem, is⟩ := List.countP_pos_iff.1 pos
      exact ⟨_, .global global mem, is⟩
    · exact ⟨_, .share share mem, is⟩
  · rintro ⟨_, ⟨stack, entry, mem⟩ | ⟨global, mem⟩ | ⟨share, mem⟩, is⟩
    · exact .inl ⟨_, stack, _, entry, _, mem, is⟩
    · exact .inr (.inl ⟨_, global, List.countP_pos_iff.2 ⟨_, mem, is⟩⟩)
    · exact .inr (.inr ⟨_, share, _, mem, is⟩)

theorem Has.inside (has : m.Has value) (inner : new ∈ value.owned) : m.Has new := by
  obtain ⟨stack, entry, mem⟩ | ⟨global, mem⟩ | ⟨share, mem⟩ := has
  · exact .stack stack entry (Value.owned_trans inner mem)
  · exact .global global (Value.owned_trans inner mem)
  · exact .share share (Value.owned_trans inner mem)

theorem stacks_of_stack {thread index entry} (got : (m.stack thread)[(index : Nat)]? = some entry) :
    m.stacks[thread.number]? = some (m.stack thread) := by
  by_cases inside : thread.number < m.stacks.size <;> simp_all [stack]

theorem has_root {root} (got : m.root root = some value) : m.Has value := by
  cases root with
  | stack =>
    have got := root_stack_eq_some.1 got
    exact .stack (Array.mem_of_getElem? (stacks_of_stack got)) (Array.mem_of_getElem? got)
      Value.self_mem_owned
  | global =>
    exact .global (Array.mem_of_getElem? (Option.join_eq_some_iff.1 got)) Value.self_mem_owned
  | vault =>
    obtain ⟨_, found, rfl⟩ := Option.map_eq_some_iff.1 got
    exact .share (Array.mem_of_getElem? (Option.filter_eq_some_iff.1 found).1) Value.self_mem_owned

theorem has_local (got : m.get (frame.local var) = some value) : m.Has value :=
  has_root (root := (frame.local var).root) (by simpa [get, Frame.local] using got)

/-- The address is on a stack, and in no handle. -/
structure Exposed (m : Memory) (a : Address) : Prop where
  stack : ∃ thread, a.root.On thread
  bare {b : Address} : b.Contains a → b ≠ a → ∀ share tie, m.look b ≠ some (.handle share tie)

theorem exposed_root {thread index type} : m.Exposed ⟨.stack thread index type, []⟩ :=
  ⟨⟨_, _, _, rfl⟩, fun inside strict =>
    absurd (Address.ext_iff.2 ⟨inside.1, List.prefix_nil.1 inside.2⟩) strict⟩

theorem Exposed.write (exposed : m.Exposed b) (outside : ¬pointer.address.Contains b) :
    (m.write pointer new).Exposed b :=
  ⟨exposed.stack, fun inside strict => by
    rw [Memory.write, look_set_outside fun above => outside (above.trans inside)]
    exact exposed.bare inside strict⟩

theorem Exposed.in_root (exposed : m.Exposed a) (got : m.root a.root = some value) :
    value.Bare a.path :=
  fun above inside strict => by
    simpa [look, get, got, Value.look] using
      exposed.bare (b := ⟨a.root, above⟩) ⟨rfl, inside⟩ (by simpa [Address.ext_iff])

theorem Exposed.has (exposed : m.Exposed a) (got : m.get a = some value) : m.Has value :=
  have ⟨_, root, got⟩ := Option.bind_eq_some_iff.1 got
  (has_root root).inside (Value.owned_of_get (exposed.in_root root) got)

theorem target_eq_ok : m.target pointer = .ok value ↔
    pointer.writable ∧ pointer.window = .whole ∧ m.get pointer.address = some value := by
  simp [target]

/-- The pointer goes into the variable only by a view that a write to that ends. -/
structure Apart (m : Memory) (frame : Frame) (pointer : Pointer) (var : Var) : Prop where
  exposed : m.Exposed pointer.address
  elsewhere {value : Value} : (m.write (frame.owner var) value).holds pointer →
    (frame.owner var).address.root ≠ pointer.address.root

theorem readAll_eq_ok {pointers} (ok : m.readAll pointers = .ok m') :
    ∃ views, m' = { m with views } := by
  induction pointers generalizing m with
  | nil => cases ok; exact ⟨_, rfl⟩
  | cons _ _ ih =>
    simp only [readAll, Except.bind_eq_ok] at ok
    obtain ⟨_, -, _, -, ok⟩ := ok
    exact (ih ok :)

theorem weigh_recount {index change share} (got : m.shares[(index : Nat)]? = some share) :
    (m.recount index change).weigh test + share.payload.count test =
      m.weigh test + (change share).payload.count test := by
  have := sum_modify (·.payload.count test) (change := change) (Array.getElem?_toList.trans got)
  simp only [weigh, kept, recount, Array.toList_modify]
  omega

theorem vacant_eq_ok {done} :
    m.vacant frame var = .ok done ↔ m.get (frame.local var) = some .hole := by
  simp [vacant]

theorem get_write_local {other} (different : var ≠ other) :
    (m.write (frame.owner var) new).get (frame.local other) = m.get (frame.local other) := by
  rw [get_write, get_set_other]
  simp [Frame.owner, Frame.local, different]

variable (shallow : Shallow test)
include shallow

theorem weigh_set (exposed : m.Exposed a) (got : m.get a = some old) :
    (m.set a new).weigh test + old.count test = m.weigh test + new.count test := by
  obtain ⟨root, there, got⟩ := Option.bind_eq_some_iff.1 got
  have inValue := Value.count_modify (new := new) shallow (exposed.in_root there) got
  obtain ⟨thread, index, type, stack⟩ := exposed.stack
  have entry := root_stack_eq_some.1 (stack ▸ there)
  let change : Root × Value → Root × Value := fun (root, value) =>
    (root, if root = .stack thread index type then value.modify (fun _ => new) a.path else value)
  have inStack := sum_modify (·.2.count test) (change := change) (Array.getElem?_toList.trans entry)
  have inAll :=
    sum_modify (fun stack : Array (Root × Value) => (stack.toList.map (·.2.count test)).sum)
      (change := (·.modify index change)) (Array.getElem?_toList.trans (stacks_of_stack entry))
  simp only [change, if_true, Array.toList_modify] at inStack inAll
  simp only [set, modify, stack, weigh, kept, Array.toList_modify]
  omega

theorem weigh_write (exposed : m.Exposed pointer.address) (got : m.get pointer.address = some old) :
    (m.write pointer new).weigh test + old.count test = m.weigh test + new.count test :=
  weigh_set (m := m.overwrite pointer) shallow ⟨exposed.stack, exposed.bare⟩ got

theorem weigh_empty (got : m.get (frame.local var) = some old) :
    (m.write (frame.owner var) .hole).weigh test + old.count test = m.weigh test := by
  simpa [Value.count_leaf shallow] using
    weigh_write (pointer := frame.owner var) (new := .hole) shallow exposed_root got

theorem weigh_fill (hole : m.get (frame.local var) = some .hole) :
    (m.set (frame.local var) new).weigh test = m.weigh test + new.count test := by
  simpa [Value.count_leaf shallow] using
    weigh_set (a := frame.local var) (new := new) shallow exposed_root hole

theorem weigh_grant {done region} {kind : Kind} (plain : kind.marks = false)
    (vacant : m.vacant frame var = .ok done) :
    (m.grant (frame.local var) region kind).weigh test = m.weigh test := by
  refine (weigh_fill (m := { m with views := _, clock := _ }) shallow (vacant_eq_ok.1 vacant)).trans
    ?_
  rw [Value.count_view, shallow.light (by simp [Value.duty, plain])]
  rfl

theorem weigh_exchange (apart : m.Apart frame pointer var)
    (ok : m.exchange frame pointer var = .ok m') :
    m'.weigh test = m.weigh test ∧ m'.get (frame.local var) = m.get pointer.address := by
  simp [exchange, target_eq_ok] at ok
  obtain ⟨old, ⟨-, -, gotOld⟩, new, gotNew, holds, rfl⟩ := ok
  have elsewhere := apart.elsewhere holds
  have first := weigh_write (new := old) (pointer := frame.owner var) shallow exposed_root gotNew
  have second := weigh_write (new := new) (m := m.write (frame.owner var) old) (old := old) shallow
    (apart.exposed.write (elsewhere ·.1)) (by rw [get_write, get_set_other elsewhere, gotOld])
  refine ⟨by omega, ?_⟩
  rw [get_write, get_set_other (other := frame.local var) elsewhere.symm, get_write, gotOld]
  exact get_set_self rfl gotNew

theorem weigh_move (apart : m.Apart frame pointer var) (ok : m.move frame var pointer = .ok m') :
    m'.weigh test = m.weigh test := by
  simp only [move, Except.bind_eq_ok] at ok
  obtain ⟨_, -, _, -, ok⟩ := ok
  exact (weigh_exchange shallow apart ok).1

omit shallow in
theorem elements_eq_ok {parts} (ok : m.elements frame var = .ok parts) :
    ∃ duty, m.get (frame.local var) = some (.node duty parts) := by
  obtain ⟨list, present, ok⟩ := Except.bind_eq_ok.1 ok
  cases list <;> cases ok
  exact ⟨_, (present_eq_ok.1 present).1⟩

theorem weigh_reallocate {duty parts change}
    (got : m.get (frame.local var) = some (.node duty parts)) :
    (m.reallocate frame var change).weigh test + (parts.toList.map (·.count test)).sum =
      m.weigh test + ((change parts).toList.map (·.count test)).sum := by
  rw [reallocate, modify_eq_set (m := m.overwrite _) got]
  have := weigh_write (new := .node duty (change parts)) (pointer := frame.owner var) shallow
    exposed_root got
  simp only [Value.count_node, write, Frame.owner, Value.reshape,
    shallow.node duty (change parts) parts] at this ⊢
  omega

theorem weigh_putNumber {bits} (exposed : m.Exposed pointer.address)
    (ok : m.putNumber pointer bits = .ok m') : m'.weigh test = m.weigh test := by
  simp only [putNumber, Except.bind_eq_ok, target_eq_ok] at ok
  obtain ⟨_, -, old, ⟨-, -, got⟩, ok⟩ := ok
  have := weigh_write (new := .scalar bits) shallow exposed got
  cases old <;> cases ok <;> simpa [Value.count_leaf shallow] using this

omit shallow in
/-- A change of one stack that keeps its count. -/
theorem weigh_restack {number change} (same : ∀ stack, m.stacks[(number : Nat)]? = some stack →
      ((change stack).toList.map (·.2.count test)).sum = (stack.toList.map (·.2.count test)).sum) :
    weigh test { m with stacks := m.stacks.modify number change } = m.weigh test := by
  simp only [weigh, kept, Array.toList_modify]
  cases got : m.stacks[number]? with
  | none => rw [List.modify_eq_self (by simpa using got)]
  | some stack =>
    have := sum_modify (fun stack : Array (Root × Value) => (stack.toList.map (·.2.count test)).sum)
      (change := change) (Array.getElem?_toList.trans got)
    have := same stack got
    omega

theorem weigh_push : (m.push frame).weigh test = m.weigh test := by
  refine weigh_restack (m := m) fun stack _ => ?_
  simp +contextual [List.sum_eq_zero_iff_forall_eq_nat, List.mem_mapIdx]
  grind [Value.count_leaf shallow]

theorem weigh_pop (ok : m.pop frame = .ok m') : m'.weigh test = m.weigh test := by
  obtain ⟨_, light, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
  have light := Array.all_eq_true'.1 (require_eq_ok.1 light)
  refine weigh_restack (m := m) fun stack got => ?_
  have gone : ((stack.toList.drop frame.base).map (·.2.count test)).sum = 0 := by
    simp only [List.sum_eq_zero_iff_forall_eq_nat, List.forall_mem_map]
    refine fun entry mem => Value.count_light shallow (light entry ?_)
    rw [show m.stack frame.thread = stack by simp [Memory.stack, got], ← Array.mem_toList_iff,
      Array.toList_extract, List.extract, List.take_of_length_le (by simp)]
    exact mem
  have := congrArg (fun entries => (entries.map (·.2.count test)).sum)
    (stack.toList.take_append_drop frame.base)
  simp only [List.map_append, List.sum_append, gone] at this
  simp [← this]

end Tenure.Memory

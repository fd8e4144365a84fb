import Tenure.Proof.Views.Steps

/-! # What the machine's own tests tell, and where its writes leave views -/

namespace Tenure

variable {m : Memory} {frame : Frame} {pointer : Pointer} {address other cell : Address}
  {var var' : Var} {value old : Value} {path : List Key} {view : View}

/-- It uses no ended view, and if it does not fault otherwise then `post` holds. -/
abbrev Viewing {α} (result : Except Fault α) (post : α → Prop) : Prop :=
  result.Avoids (· = .endedView) post

/-- Finding the place uses no ended view. -/
abbrev Memory.Finding (m : Memory) (frame : Frame) (place : Place) (post : Pointer → Prop) : Prop :=
  Viewing (m.locate frame place) fun result => ∀ pointer, result = some pointer → post pointer

theorem Memory.Finding.imp {place post post'} (finding : m.Finding frame place post)
    (weaken : ∀ pointer, post pointer → post' pointer) : m.Finding frame place post' :=
  finding.mono fun _ each pointer found => weaken pointer (each pointer found)

namespace Viewing

theorem require {α condition fault post} {next : Unit → Except Fault α}
    (rest : condition = true → Viewing (next ()) post) (other : fault ≠ .endedView := by decide) :
    Viewing (require condition fault >>= next) post := by simpa [other] using rest

theorem holds (holds : m.holds pointer) :
    Viewing (Tenure.require (m.holds pointer) .endedView) fun _ => True := by
  simp [holds]

theorem find : Viewing (m.find address) (m.get address = some ·) := by
  unfold Memory.find; split <;> simp [*]

theorem target : Viewing (m.target pointer) fun value =>
    pointer.writable ∧ pointer.window = .whole ∧ m.get pointer.address = some value :=
  require fun allowed => require fun whole =>
    find.mono fun _ there => ⟨allowed, of_decide_eq_true whole, there⟩

theorem vacant : Viewing (m.vacant frame var) fun _ => m.get (frame.local var) = some .hole :=
  find.bind fun _ there => by simp +contextual [there]

theorem inspect : Viewing (m.inspect pointer) fun _ => True := by
  unfold Memory.inspect; split <;> simp

theorem number : Viewing (m.number frame var) fun _ => True := Memory.number_avoids fun _ => trivial

theorem elements : Viewing (m.elements frame var) fun parts =>
    ∃ duty, m.get (frame.local var) = some (.node duty parts) :=
  Memory.present_avoids.bind fun value there => by cases value <;> simp [there]

theorem disposal {how : Disposal} : Viewing (how.check value) fun _ => True := by
  cases how <;> cases value <;> simp [Disposal.check]

theorem shareAt : Viewing (m.shareAt pointer) fun (index, tie, payload, share) =>
    pointer.window = .whole ∧ m.get pointer.address = some (.handle index tie payload) ∧
      m.shares[index]? = some share := by
  refine require fun whole => Memory.present_avoids.bind fun value there => ?_
  cases value <;> try simp; done
  simp only [Memory.share]
  split <;> simp_all

theorem vaultAt : Viewing (m.vaultAt pointer) fun (index, share) =>
    m.shares[index]? = some share ∧ share.isVault :=
  shareAt.bind fun _ ⟨_, _, found⟩ => require fun vault => ⟨found, (Bool.and_eq_true_iff.1 vault).2⟩

theorem «at» {place next post} (failed : post (.failed m))
    (finding : m.Finding frame place fun pointer => Viewing (next pointer) post) :
    Viewing (m.at frame place next) post :=
  finding.bind fun
    | none, _ => failed
    | some pointer, each => each pointer rfl

end Viewing

/-- They have no part in common. -/
def Address.Apart (a b : Address) : Prop := ∀ path rest, a.extend path ≠ b.extend rest

theorem Address.Apart.symm (apart : address.Apart other) : other.Apart address :=
  fun path rest => (apart rest path).symm

theorem Address.Apart.outside (apart : address.Apart other) (path) :
    ¬address.Contains (other.extend path) :=
  fun inside => (Address.contains_iff.1 inside).elim fun _ equal => apart _ _ equal.symm

theorem Address.apart_of (left : ¬address.Contains other) (right : ¬other.Contains address) :
    address.Apart other := fun _ _ equal => by
  obtain ⟨_, rfl, -⟩ | ⟨_, rfl, -⟩ := Address.extend_eq_extend equal <;> simp_all

theorem Frame.local_apart (different : var ≠ var') :
    (frame.local var).Apart (frame.local var') := by
  simp [Address.Apart, Address.ext_iff, Frame.local, different]

theorem Root.isStack_iff {root : Root} :
    root.isStack ↔ ∃ thread index type, root = .stack thread index type := by
  cases root <;> simp [Root.isStack]

theorem Value.viewAt_handle {index tie} : (handle index tie value).viewAt path = some view ↔
    ∃ rest, path = .part 0 :: rest ∧ value.viewAt rest = some view := by
  obtain _ | ⟨(_ | _) | _, _⟩ := path <;> simp [viewAt_eq_some, get_cons]

theorem Value.viewAt_single {duty} : (node duty #[value]).viewAt path = some view ↔
    ∃ rest, path = .part 0 :: rest ∧ value.viewAt rest = some view := by
  obtain _ | ⟨(_ | _) | _, _⟩ := path <;> simp [viewAt_eq_some, get_cons]

@[simp] theorem Value.viewAt_empty {duty} : (node duty #[]).viewAt path = none := by
  obtain _ | ⟨_ | _, _⟩ := path <;> rfl

namespace Memory

theorem viewAt_of_get (there : m.get address = some value) :
    m.viewAt (address.extend path) = value.viewAt path := by simp [viewAt_extend, there]

theorem get_modify_of_apart {change} (apart : address.Apart other) :
    (m.modify address change).get other = m.get other :=
  get_modify_apart (by simpa using apart.outside []) (by simpa using apart.symm.outside [])

theorem get_write_of_apart (apart : pointer.address.Apart other) :
    (m.write pointer value).get other = m.get other :=
  get_modify_of_apart (m := m.overwrite pointer) apart

theorem viewAt_write_outside (outside : ¬pointer.address.Contains cell) :
    (m.write pointer value).viewAt cell = m.viewAt cell :=
  viewAt_set_outside (m := m.overwrite pointer) outside

/-- A view in a place that has just been set came with the value. -/
theorem viewAt_set_inside (stack : address.root.isStack)
    (stored : (m.set address value).viewAt (address.extend path) = some view) :
    value.viewAt path = some view := by
  obtain ⟨_, _, _, stack⟩ := Root.isStack_iff.1 stack
  rw [set, viewAt_modify_below stack] at stored
  exact (Option.bind_eq_some_iff.1 stored).elim fun _ => And.right

end Memory

end Tenure

import Tenure.Check.Variants
import Tenure.Proof.Variants.Evolves

/-! # Operations make memory evolve, and only finding a place can meet the wrong variant -/

namespace Tenure.Variants

/-- It is not the wrong variant, and if it is no other fault then `post` holds. -/
abbrev Safe {α} (result : Except Fault α) (post : α → Prop) : Prop :=
  result.Avoids (· = .wrongVariant) post

variable {m m' : Memory} {address : Address} {pointer : Pointer} {spared : Root → Prop}
  {frame : Frame} {var : Var}

theorem safe_of_ne {α} {result : Except Fault α} {post} (other : result ≠ .error .wrongVariant) :
    Safe result post ↔ ∀ a, result = .ok a → post a := by
  cases result <;> simp_all

@[simp] theorem safe_find {post} : (m.find address).Avoids (· = .wrongVariant) post ↔
    ∀ value, m.get address = some value → post value := by
  simpa using safe_of_ne (result := m.find address) (by simp)

@[simp] theorem safe_present {post} : (m.present address).Avoids (· = .wrongVariant) post ↔
    ∀ value, m.get address = some value → value.isHole = false → post value := by
  simp [Memory.present]

@[simp] theorem safe_number {post} : (m.number frame var).Avoids (· = .wrongVariant) post ↔
    ∀ bits, m.get (frame.local var) = some (.scalar bits) → post bits := by
  simp only [Memory.number, Except.avoids_bind, safe_present]
  rcases m.get (frame.local var) with _ | _ | _ | _ | _ | _ | _ <;> simp [Value.isHole]

@[simp] theorem safe_elements {post} : (m.elements frame var).Avoids (· = .wrongVariant) post ↔
    ∀ duty parts, m.get (frame.local var) = some (.node duty parts) → post parts := by
  simp only [Memory.elements, Except.avoids_bind, safe_present]
  rcases m.get (frame.local var) with _ | _ | _ | _ | _ | _ | _ <;> simp [Value.isHole]

@[simp] theorem safe_vacant {post} : (m.vacant frame var).Avoids (· = .wrongVariant) post ↔
    (m.get (frame.local var) = some .hole → post ()) := by
  simp [Memory.vacant]; grind

theorem safe_share {index others} : Safe (m.share index others) fun _ => True := by
  unfold Memory.share; split <;> simp

theorem safe_shareAt : Safe (m.shareAt pointer) fun _ => ∃ value,
    m.get pointer.address = some value ∧ value.isHole = false := by
  simp only [Memory.shareAt, Except.avoids_bind, avoids_require, safe_present]
  refine ⟨nofun, fun _ value got there => ?_⟩
  split <;> simp
  exact safe_share.mono fun _ _ => ⟨_, got, there⟩

theorem safe_vaultAt : Safe (m.vaultAt pointer) fun _ => True :=
  safe_shareAt.bind (by simp)

/-- Emptying one local leaves another as empty as it was. -/
theorem vacant_after_write {source value} (vacant : m.get (frame.local var) = some .hole)
    (got : m.get (frame.local source) = some value) (there : value.isHole = false) :
    (m.write (frame.owner source) .hole).get (frame.local var) = some .hole := by
  have different : source ≠ var := by rintro rfl; cases vacant.symm.trans got; cases there
  rw [Memory.get_write, Memory.get_set_other (by simp [Frame.owner, Frame.local, different]),
    vacant]

theorem safe_inspect : Safe (m.inspect pointer) fun _ => True := by
  unfold Memory.inspect; split <;> simp

theorem safe_check {value} {how : Disposal} : Safe (how.check value) fun _ => True := by
  cases how <;> cases value <;> simp [Disposal.check]

theorem safe_readAll {pointers} (so : Evolves spared m m') :
    Safe (m'.readAll pointers) (Evolves spared m) := by
  induction pointers generalizing m' with
  | nil => exact so
  | cons _ _ rest =>
    simpa [Memory.readAll] using fun _ => safe_inspect.mono fun _ _ => rest so.access

theorem safe_locateAll {places : List Place}
    (found : ∀ place ∈ places, Safe (m.locate frame place) fun _ => True) :
    Safe (m.locateAll frame places) fun _ => True := by
  induction places with
  | nil => trivial
  | cons place _ rest =>
    refine (found place (by simp)).bind fun pointer _ => ?_
    cases pointer <;> simp [rest fun _ listed => found _ (.tail _ listed)]

/-- A write by this pointer spares what it should. -/
def Exposed (spared : Root → Prop) (pointer : Pointer) : Prop :=
  pointer.window = .whole → ¬spared pointer.address.root

theorem safe_exchange (exposed : Exposed spared pointer) (own : ¬spared (frame.local var).root) :
    Safe (m.exchange frame pointer var) (Evolves spared m) := by
  simp [Memory.exchange, Memory.target]
  intro _ whole _ _ _ _ _
  exact (Evolves.refl.write own).write (exposed whole)

theorem safe_move (exposed : Exposed spared pointer) (own : ¬spared (frame.local var).root) :
    Safe (m.move frame var pointer) (Evolves spared m) := by
  simp [Memory.move, safe_exchange exposed own]

@[simp] def After (spared : Root → Prop) (m : Memory) : Outcome → Prop
  | .done m' => Evolves spared m m'
  | .failed m' => m' = m

theorem safe_at {place next} {found : Option Pointer → Prop}
    (located : Safe (m.locate frame place) found)
    (rest : ∀ pointer, found (some pointer) → Safe (next pointer) (After spared m)) :
    Safe (m.at frame place next) (After spared m) :=
  located.bind fun
    | none, _ => rfl
    | some pointer, found => rest pointer found

theorem safe_execute {op : Op} {answer}
    (located : ∀ place ∈ places op, Safe (m.locate frame place) fun found =>
      ∀ pointer, found = some pointer → place.var ∈ changed op → Exposed spared pointer)
    (own : ∀ var ∈ changed op, ¬spared (frame.local var).root) :
    Safe (op.execute m frame answer) (After spared m) := by
  have start := Evolves.refl (spared := spared) (m := m)
  have inPlace {place next} (listed : place ∈ places op)
      (rest : ∀ pointer, (place.var ∈ changed op → Exposed spared pointer) →
        Safe (next pointer) (After spared m)) : Safe (m.at frame place next) (After spared m) :=
    safe_at (located place listed) fun pointer found => rest pointer (found _ rfl)
  cases op <;> simp only [changed, places, List.forall_mem_cons] at own inPlace
  case discard =>
    refine inPlace (by simp) fun pointer exposed => ?_
    simp [Memory.target]
    refine fun _ whole _ _ => safe_check.mono fun isDone _ => ?_
    cases isDone <;> simp [start.write (exposed (by simp) whole)]
  case compute to _ operands =>
    refine (safe_locateAll fun place listed =>
      (located place (by simp [places, listed])).mono fun _ _ => trivial).bind fun pointers _ => ?_
    obtain _ | pointers := pointers; rfl
    obtain _ | bits := answer; rfl
    obtain _ | to := to; simpa using safe_readAll start
    refine inPlace (by simp) fun pointer exposed => (safe_readAll start).bind fun m' so => ?_
    simp [Memory.putNumber, Memory.target]
    intro _ _ whole old _
    cases old <;> simp [so.write (exposed (by simp) whole)]
  case literal => simpa [Op.execute] using fun vacant _ => start.fill vacant
  case copy =>
    refine inPlace (by simp) fun pointer _ => ?_
    simpa using fun vacant _ _ _ _ _ => start.access.fill vacant
  case borrow =>
    refine inPlace (by simp) fun pointer _ => ?_
    simpa using fun vacant => safe_inspect.mono fun _ _ _ => start.access.grant vacant
  case split =>
    refine inPlace (by simp) fun pointer _ => ?_
    split <;> simp
    intro _ _
    split <;> simp
    exact fun left => safe_inspect.mono fun _ _ _ => (start.access.grant (by simpa)).grant
  case move =>
    exact inPlace (by simp) fun pointer exposed => by
      simpa using safe_move (exposed (by simp)) own.1
  case convert =>
    simp only [Op.execute, Except.avoids_bind, safe_elements]
    intro _ _ _
    split <;> simp
    exact safe_move (fun _ => own.2.1) own.1
  case store =>
    refine inPlace (by simp) fun pointer exposed => ?_
    simp [Memory.target]
    intros
    exact (safe_exchange (exposed (by simp)) own.1).mono fun _ so => so.write own.1
  case exchange =>
    exact inPlace (by simp) fun pointer exposed => by simp [safe_exchange (exposed (by simp)) own.1]
  case swap =>
    refine inPlace (by simp) fun left first => inPlace (by simp) fun right second => ?_
    split <;> simp [Memory.target]
    intros
    exact (start.write (first (by simp) ‹_›)).write (second (by simp) ‹_›)
  case insert =>
    simp only [Op.execute, Except.avoids_bind, safe_elements, safe_number]
    intros
    split <;> simp
    intros
    exact (start.write own.2.1).overwrite (pointer := frame.owner _) own.1
  case remove to list _ =>
    simp only [Op.execute, Except.avoids_bind, safe_elements, safe_number]
    intro _ _ _ _ isList
    split <;> simp
    refine fun vacant => (start.overwrite (pointer := frame.owner _) own.1).fill ?_
    have different : list ≠ to := by rintro rfl; simp [isList] at vacant
    exact (Memory.get_modify_other (by simp [Frame.owner, Frame.local, different])).trans vacant
  case define =>
    simp only [Op.execute]
    split
    next undefined =>
      simp only [Except.avoids_bind, safe_present]
      exact fun _ _ _ => (start.write own.1).define (by simpa)
    · rfl
  case global =>
    simp only [Op.execute]
    split <;> simp
    exact start.grant
  case empty => simpa [Op.execute] using start.grant
  case freeze =>
    refine Except.avoids_bind.2 (safe_elements.2 ?_)
    rintro _ ⟨_ | ⟨_, _ | _⟩⟩ isList <;> try rfl
    exact Except.avoids_bind.2 <| safe_vacant.2 fun vacant =>
      (start.write own.1).shares.fill (vacant_after_write vacant isList rfl)
  case clone =>
    refine inPlace (by simp) fun pointer _ => safe_shareAt.bind fun _ _ => ?_
    simp only [Except.avoids_bind, avoids_require]
    refine ⟨nofun, fun _ => ?_⟩
    split <;> simp
    exact fun vacant => start.access.shares.fill vacant
  case unshare =>
    refine safe_shareAt.bind fun _ ⟨_, got, there⟩ => ?_
    dsimp only
    split <;> simp
    exact fun vacant => (start.write own.1).shares.fill (vacant_after_write vacant got there)
  case build =>
    simp only [Op.execute, Except.avoids_bind, safe_vacant]
    exact fun vacant => start.shares.fill vacant
  case put =>
    refine inPlace (by simp) fun pointer _ => safe_vaultAt.bind fun _ _ => ?_
    dsimp only
    split <;> simp
    exact fun _ _ _ => (start.access.write own.1).shares
  case take | peek =>
    refine inPlace (by simp) fun pointer _ => safe_vaultAt.bind fun _ _ => ?_
    dsimp only
    split <;> simp
    exact fun vacant => start.access.shares.fill vacant

end Tenure.Variants

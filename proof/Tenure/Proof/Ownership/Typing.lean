import Tenure.Check.Ownership.Places
import Tenure.Proof.Ownership.Heads
import Tenure.Proof.Shaped

/-! # Well-typed values, and the duties that they can have -/

namespace Tenure.Ownership

/-- The share is of the sort that such handles stand for. -/
def _root_.Tenure.Share.Suits (share : Share) (tie : Tie) (sharing : Sharing) : Prop :=
  share.isVault = tie.inVault ∧ share.sharing = sharing

/-- The head is one for that type. The scalar in a vault's handle has no type. -/
def Conforms (program : Program) (shares : Array Share) (head : Head) : Option TypeId → Prop
  | none => head = .scalar
  | some t => head.fits program t ∧ ∀ index tie, head = .handle index tie → ∃ share,
    shares[index]? = some share ∧ program.shape t = .handle tie share.type ∧
      share.Suits tie (program.type t).sharing

def Typed (program : Program) (shares : Array Share) (value : Value) (t : TypeId) : Prop :=
  ∀ path head, value.look path = some head → Conforms program shares head (program.partType t path)

/-- No share has gone, or become one of another sort. -/
def Persist (shares more : Array Share) : Prop :=
  ∀ (index : Nat) share, shares[index]? = some share →
    ∃ same, more[index]? = some same ∧ same.type = share.type ∧ same.isVault = share.isVault ∧
      same.sharing = share.sharing

variable {program : Program} {weights : Weights} {value part : Value} {t u : TypeId}
  {path rest : Path} {key : Key} {shape : Shape} {shares more : Array Share}

theorem Conforms.mono {head type} (conforms : Conforms program shares head type)
    (persist : Persist shares more) : Conforms program more head type := by
  cases type with
  | none => exact conforms
  | some =>
    refine ⟨conforms.1, fun index tie is => ?_⟩
    obtain ⟨share, there, shape, sort⟩ := conforms.2 index tie is
    obtain ⟨same, there, type, isVault, sharing⟩ := persist index share there
    exact ⟨same, there, type ▸ shape, isVault ▸ sort.1, sharing ▸ sort.2⟩

theorem Typed.mono (typed : Typed program shares value t) (persist : Persist shares more) :
    Typed program more value t := fun path head there => (typed path head there).mono persist

theorem partType_append :
    program.partType t (path ++ rest) =
      (program.partType t path).bind (program.partType · rest) := by
  induction path generalizing t <;> simp_all [Program.partType, Option.bind_assoc]

theorem typeAt_extend {a} :
    program.typeAt (a.extend path) =
      (program.typeAt a).bind (program.partType · path) :=
  partType_append

@[simp] theorem partType_singleton : program.partType t [key] = (program.shape t).part key := by
  simp [Program.partType]

theorem typed_iff : Typed program shares value t ↔ Conforms program shares value.head t ∧
    ∀ key part, value.part key = some part →
      ((program.shape t).part key).elim (part.head = .scalar) (Typed program shares part) := by
  constructor
  · refine fun typed => ⟨typed [] _ rfl, fun key part isPart => ?_⟩
    have inner (path head) := typed (key :: path) head
    simp only [Value.look_cons, isPart, Program.partType, Option.bind_some] at inner
    cases type : (program.shape t).part key <;> rw [type] at inner
    · exact inner [] _ rfl
    · exact inner
  · rintro ⟨conforms, parts⟩ (_ | ⟨key, path⟩) head there
    · cases there; exact conforms
    obtain ⟨part, isPart, there⟩ := Option.bind_eq_some_iff.1 (Value.look_cons ▸ there)
    have typed := parts key part isPart
    rw [Program.partType]
    cases type : (program.shape t).part key <;> rw [type] at typed
    · cases part <;> cases typed
      obtain ⟨_, got, rfl⟩ := Option.map_eq_some_iff.1 there
      exact (Value.get_scalar.1 got).2 ▸ rfl
    · exact typed path head there

theorem Typed.fits (typed : Typed program shares value t) : value.head.fits program t :=
  (typed_iff.1 typed).1.1

theorem Typed.inner (typed : Typed program shares value t) (isPart : value.part key = some part) :
    (∃ u, (program.shape t).part key = some u ∧ Typed program shares part u) ∨
      (program.shape t).part key = none ∧ ∃ bits, part = .scalar bits := by
  have inner := (typed_iff.1 typed).2 key part isPart
  cases type : (program.shape t).part key <;> rw [type] at inner
  · cases part <;> cases inner; simp
  · exact .inl ⟨_, rfl, inner⟩

theorem Typed.inside (typed : Typed program shares value t) (isPart : value.part key = some part)
    (type : (program.shape t).part key = some u) : Typed program shares part u := by
  simpa [type] using typed.inner isPart

theorem Typed.share {index tie} (typed : Typed program shares (.handle index tie part) t) :
    ∃ share, shares[index]? = some share ∧ program.shape t = .handle tie share.type ∧
      share.Suits tie (program.type t).sharing :=
  (typed_iff.1 typed).1.2 _ _ rfl

theorem typed_hole : Typed program shares .hole t := typed_iff.2 ⟨⟨rfl, nofun⟩, by simp⟩

theorem typed_scalar {bits} (shape : program.shape t = .scalar) :
    Typed program shares (.scalar bits) t :=
  typed_iff.2 ⟨⟨by simp [Head.fits, Value.head, shape], nofun⟩, by simp⟩

theorem typed_view {view : View} (fits : (Head.view view.kind).fits program t) :
    Typed program shares (.view view) t :=
  typed_iff.2 ⟨⟨fits, nofun⟩, by simp⟩

theorem typed_handle {index tie share} (there : shares[index]? = some share)
    (shape : program.shape t = .handle tie share.type)
    (sort : share.Suits tie (program.type t).sharing)
    (copy : if tie = .vault then part.head = .scalar else Typed program shares part share.type) :
    Typed program shares (.handle index tie part) t := by
  refine typed_iff.2 ⟨⟨by simp [Head.fits, Value.head, shape], ?_⟩, ?_⟩
  · rintro _ _ ⟨⟩; exact ⟨share, there, shape, sort⟩
  · rintro ((_ | _) | _) _ ⟨⟩
    cases tie <;> simpa [shape, Shape.part] using copy

theorem typed_list {duty parts}
    (shape : program.shape t = .list u ∨ program.shape t = .array u parts.size) :
    Typed program shares (.node duty parts) t ↔
      duty = (program.type t).duty ∧ ∀ part ∈ parts, Typed program shares part u := by
  have type {index : Nat} {part} (got : parts[index]? = some part) :
      (program.shape t).part (.part index) = some u := by
    rcases shape with shape | shape <;> simp only [shape, Shape.part] <;> grind
  rw [typed_iff]
  refine and_congr ?_ ⟨fun each part mem => ?_, fun each key part isPart => ?_⟩
  · rcases shape with shape | shape <;> simp [Conforms, Head.fits, Value.head, shape]
  · obtain ⟨index, got⟩ := Array.getElem?_of_mem mem
    simpa [type got] using each (.part index) part got
  · cases key <;> simp at isPart
    simpa [type isPart] using each part (Array.mem_of_getElem? isPart)

/-- What a value is, given its type and that it is not a hole. -/
def HasShape (value : Value) (t : TypeId) : Shape → Prop
  | .scalar => ∃ bits, value = .scalar bits
  | .view target exclusive =>
    ∃ view, value = .view view ∧ view.kind = ⟨t, exclusive, target = .mark⟩
  | .handle tie _ => ∃ index payload, value = .handle index tie payload
  | .sum types => ∃ duty tag payload, value = .variant duty tag payload ∧ tag < types.size
  | .record types => ∃ duty parts, value = .node duty parts ∧ parts.size = types.size
  | .array _ length => ∃ duty parts, value = .node duty parts ∧ parts.size = length
  | .list _ => ∃ duty parts, value = .node duty parts

theorem Typed.hasShape (typed : Typed program shares value t) (present : value.isHole = false)
    (is : program.shape t = shape) : HasShape value t shape := by
  have fits := typed.fits
  cases value <;> cases shape <;> simp [Head.fits, Value.head, is] at fits <;>
    first | cases present | skip
  all_goals simp only [HasShape]; grind

theorem fits_view {kind} (fits : (Head.view kind).fits program t) :
    kind.type = t ∧ program.shape t = .view (program.targetOf kind) kind.exclusive ∧
      kind.marks = decide (program.targetOf kind = .mark) := by
  cases shape : program.shape t <;> simp [Head.fits, shape] at fits
  simp [fits, Program.targetOf, shape]

/-- What a value weighs, whatever its parts do. -/
def weightOf : Value → Weight
  | .view view => if view.kind.marks then .marked else if view.kind.exclusive then 1 else 0
  | value => if value.duty = .nothing then .copyable else .within value.duty

theorem weight_le (fits : value.head.fits program t) :
    weightOf value ≤ ownWeight (program.type t) := by
  cases value <;> cases shape : (program.type t).shape <;>
    simp [Head.fits, Value.head, Program.shape, shape] at fits <;>
    simp [weightOf, ownWeight, Value.duty, shape, fits]
  rename_i target _
  cases target <;> simp

/-! ## Weights -/

theorem mem_partTypes (isPart : shape.part key = some u) : u ∈ partTypes shape := by
  unfold Shape.part at isPart
  split at isPart
  case h_4 length _ => cases length <;> simp_all [partTypes]
  all_goals first | contradiction | simp only [partTypes]; grind

theorem Weights.bounds (valid : weights.check program) (t) :
    ownWeight (program.type t) ≤ weights.of t ∧
    ∀ u ∈ partTypes (program.shape t), weights.of u ≤ weights.of t := by
  by_cases bound : t < program.types.size
  · have := List.all_eq_true.1 valid t (List.mem_range.2 bound)
    simpa only [Bool.and_eq_true, Array.all_eq_true', decide_eq_true_eq] using this
  · simp [Program.shape, Program.type, bound, partTypes, ownWeight]

theorem Weights.part_le (valid : weights.check program) (type : program.partType t path = some u) :
    ownWeight (program.type u) ≤ weights.of t := by
  induction path generalizing t with
  | nil => cases type; exact (bounds valid _).1
  | cons key path ih =>
    obtain ⟨part, isPart, type⟩ := Option.bind_eq_some_iff.1 type
    exact Nat.le_trans (ih type) ((bounds valid t).2 part (mem_partTypes isPart))

theorem Typed.weighs (typed : Typed program shares value t) (valid : weights.check program)
    (got : value.get path = some part) : weightOf part ≤ weights.of t := by
  have conforms := typed path part.head (by simp [Value.look, got])
  cases type : program.partType t path <;> rw [type] at conforms
  · cases part <;> cases conforms; exact Nat.zero_le _
  · exact Nat.le_trans (weight_le conforms.1) (Weights.part_le valid type)

theorem Typed.within (typed : Typed program shares value t) (valid : weights.check program)
    {limit : Nat} (light : weights.of t ≤ Weight.within limit) : value.within limit := by
  refine Value.within_iff.2 fun path part got => ?_
  have := Nat.le_trans (typed.weighs valid got) light
  cases part <;> simp only [weightOf, Value.duty] at this ⊢ <;> grind

theorem Typed.copyable (typed : Typed program shares value t) (valid : weights.check program)
    (light : weights.of t = .copyable) : value.copyable := by
  refine Bool.and_eq_true_iff.2 ⟨typed.within valid (by simp [light]), Value.all_iff.2 ?_⟩
  intro path part got
  have := light ▸ typed.weighs valid got
  cases part <;> try rfl
  simp only [weightOf, Value.asView, Option.all_some] at this ⊢
  grind

theorem Typed.unmarked {view} (typed : Typed program shares value t) (valid : weights.check program)
    (light : weights.isUnmarked t) (got : value.get path = some (.view view)) :
    view.kind.marks = false := by
  have := Nat.lt_of_le_of_lt (typed.weighs valid got) (of_decide_eq_true light)
  simp only [weightOf] at this
  grind

/-! ## Values with no duty left -/

variable {c : Context} {facts : Facts}

theorem eachPart_sound {test} (each : Context.eachPart shape test)
    (isPart : shape.part key = some u) :
    ∃ index, key = .part index ∧ test u index := by
  cases key with
  | shell => cases shape <;> simp [Shape.part] at isPart
  | part index =>
    refine ⟨index, rfl, ?_⟩
    cases shape <;> simp only [Context.eachPart, Nat.all_eq_finRange_all, List.all_eq_true,
      Bool.false_eq_true] at each <;>
    · have := each ⟨index, by simp only [Shape.part] at isPart; grind⟩ (List.mem_finRange _)
      simpa [isPart] using this

/-- The value, which is at `path`, has nothing in any gap. -/
def Respects (value : Value) (facts : Facts) (path : Path) : Prop :=
  ∀ rest, Filled (value.look rest) → facts.isEmpty (path ++ rest) = false

theorem Respects.inner (respects : Respects value facts path)
    (isPart : value.part key = some part) :
    Respects part facts (path ++ [key]) := fun rest filled => by
  simpa using respects (key :: rest) (by simpa [Value.look_cons, isPart])

theorem Respects.hole (respects : Respects value facts path) (empty : facts.isEmpty path) :
    value = .hole := by
  simpa [Filled, empty] using respects []

theorem Typed.settled {depth} (typed : Typed c.program shares value t)
    (valid : c.weights.check c.program) (respects : Respects value facts path)
    (settled : c.settledWithin facts depth t path) : value.within .nothing := by
  induction depth using Nat.strongRecOn generalizing value t path with | _ depth ih
  unfold Context.settledWithin at settled
  simp only [Bool.or_eq_true] at settled
  obtain (light | empty) | parts := settled
  · exact typed.within valid (by simpa [Context.isBurdened] using light)
  · simp [respects.hole empty, Value.within, Value.all, Value.duty]
  obtain _ | depth := depth
  · cases parts
  simp only [Bool.and_eq_true, decide_eq_true_eq] at parts
  have own : value.duty = .nothing := by
    have fits := typed.fits
    have each := parts.2
    cases value <;> cases shape : c.program.shape t <;> rw [shape] at each <;>
      first | contradiction | simp_all [Head.fits, Value.head, Value.duty]
  refine Value.all_iff_parts.2 ⟨by simp [own], fun key part isPart => ?_⟩
  obtain ⟨u, type, typed⟩ | ⟨-, _, rfl⟩ := typed.inner isPart
  · obtain ⟨index, rfl, settled⟩ := eachPart_sound parts.2 type
    exact ih depth (by omega) typed (respects.inner isPart) settled
  · simp [Value.all, Value.duty]

end Tenure.Ownership

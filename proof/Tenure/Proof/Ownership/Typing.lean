import Tenure.Check.Ownership.Places
import Tenure.Proof.Ownership.Heads
import Tenure.Proof.Shaped

/-! # Well-typed values, and the duties that they can have -/

namespace Tenure.Ownership

def Typed (program : Program) (value : Value) (t : TypeId) : Prop :=
  ∀ path head, value.look path = some head →
    ∃ u, program.partType t path = some u ∧ head.fits program u

variable {program : Program} {weights : Weights} {value part : Value} {t u : TypeId}
  {path rest : Path}
  {key : Key} {shape : Shape}

theorem partType_append :
    program.partType t (path ++ rest) =
      (program.partType t path).bind (program.partType · rest) := by
  induction path generalizing t <;> simp_all [Program.partType, Option.bind_assoc]

theorem typeAt_extend {frames a} :
    program.typeAt frames (a.extend path) =
      (program.typeAt frames a).bind (program.partType · path) :=
  partType_append

@[simp] theorem partType_singleton : program.partType t [key] = (program.shape t).part key := by
  simp [Program.partType]

theorem typed_iff : Typed program value t ↔ value.head.fits program t ∧ ∀ key part,
    value.part key = some part → ∃ u, (program.shape t).part key = some u ∧
      Typed program part u := by
  constructor
  · refine fun typed => ⟨by simpa [Program.partType] using typed [] _ rfl,
      fun key part isPart => ?_⟩
    obtain ⟨u, type, -⟩ := typed [key] part.head (by simp [Value.look_cons, isPart])
    rw [partType_singleton] at type
    refine ⟨u, type, fun path head there => ?_⟩
    simpa [Program.partType, type] using
      typed (key :: path) head (by simpa [Value.look_cons, isPart])
  · rintro ⟨fits, parts⟩ (_ | ⟨key, path⟩) head there
    · cases there; exact ⟨t, rfl, fits⟩
    · obtain ⟨part, isPart, there⟩ := Option.bind_eq_some_iff.1 (Value.look_cons ▸ there)
      obtain ⟨u, type, typed⟩ := parts key part isPart
      simpa [Program.partType, type] using typed path head there

theorem typed_hole : Typed program .hole t := typed_iff.2 ⟨rfl, by simp⟩

theorem typed_scalar {bits} (shape : program.shape t = .scalar) : Typed program (.scalar bits) t :=
  typed_iff.2 ⟨by simp [Head.fits, Value.head, shape], by simp⟩

theorem typed_view {view : View} (fits : (Head.view view.kind).fits program t) :
    Typed program (.view view) t :=
  typed_iff.2 ⟨fits, by simp⟩

theorem typed_list {duty parts}
    (shape : program.shape t = .list u ∨ program.shape t = .array u parts.size) :
    Typed program (.node duty parts) t ↔
      duty = (program.type t).duty ∧ ∀ part ∈ parts, Typed program part u := by
  rw [typed_iff]
  refine and_congr ?_ ⟨fun each part mem => ?_, fun each key part isPart => ?_⟩
  · rcases shape with shape | shape <;> simp [Head.fits, Value.head, shape]
  · obtain ⟨index, got⟩ := Array.getElem?_of_mem mem
    have := each (.part index) part got
    rcases shape with shape | shape <;> simp only [shape, Shape.part] at this <;> grind
  · cases key <;> simp at isPart
    refine ⟨u, ?_, each part (Array.mem_of_getElem? isPart)⟩
    rcases shape with shape | shape <;> simp only [shape, Shape.part] <;> grind

/-- What a value is, given its type and that it is not a hole. -/
def HasShape (value : Value) (t : TypeId) : Shape → Prop
  | .scalar => ∃ bits, value = .scalar bits
  | .view _ exclusive => ∃ view, value = .view view ∧ view.kind = ⟨t, exclusive⟩
  | .sum types => ∃ duty tag payload, value = .variant duty tag payload ∧ tag < types.size
  | .record types => ∃ duty parts, value = .node duty parts ∧ parts.size = types.size
  | .array _ length => ∃ duty parts, value = .node duty parts ∧ parts.size = length
  | .list _ => ∃ duty parts, value = .node duty parts

theorem Typed.hasShape (typed : Typed program value t) (present : value.isHole = false)
    (is : program.shape t = shape) : HasShape value t shape := by
  obtain ⟨fits, parts⟩ := typed_iff.1 typed
  cases value <;> cases shape <;> simp [Head.fits, Value.head, is] at fits <;>
    first | cases present | skip
  case variant.sum tag payload _ =>
    obtain ⟨_, type, -⟩ := parts (.part tag) payload (by simp)
    exact ⟨_, _, _, rfl, (Array.getElem?_eq_some_iff.1 (by simpa [is, Shape.part] using type)).1⟩
  all_goals simp only [HasShape]; grind

theorem fits_view {kind} (fits : (Head.view kind).fits program t) :
    kind.type = t ∧ program.shape t = .view (program.targetOf kind) kind.exclusive := by
  cases shape : program.shape t <;> simp [Head.fits, shape] at fits
  simp [fits, Program.targetOf, shape]

theorem duty_le (fits : value.head.fits program t) : value.duty ≤ (program.type t).duty := by
  cases value <;> cases shape : program.shape t <;> simp_all [Head.fits, Value.head, Value.duty]

/-! ## Weights -/

theorem mem_partTypes (isPart : shape.part key = some u) : u ∈ partTypes shape := by
  unfold Shape.part at isPart
  split at isPart
  case h_4 length _ => cases length <;> simp_all [partTypes]
  all_goals simp only [partTypes]; grind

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

theorem Typed.weighs (typed : Typed program value t) (valid : weights.check program)
    (got : value.get path = some part) :
    ∃ u, part.head.fits program u ∧ ownWeight (program.type u) ≤ weights.of t := by
  obtain ⟨u, type, fits⟩ := typed path part.head (by simp [Value.look, got])
  exact ⟨u, fits, Weights.part_le valid type⟩

theorem Typed.within (typed : Typed program value t) (valid : weights.check program) {limit : Nat}
    (light : weights.of t ≤ Weight.within limit) : value.within limit := by
  refine Value.within_iff.2 fun path part got => ?_
  obtain ⟨u, fits, weight⟩ := typed.weighs valid got
  have := duty_le fits
  unfold ownWeight at weight
  grind

theorem Typed.copyable (typed : Typed program value t) (valid : weights.check program)
    (light : weights.of t = .copyable) : value.copyable := by
  refine Bool.and_eq_true_iff.2 ⟨typed.within valid (by simp [light]), Value.all_iff.2 ?_⟩
  intro path part got
  obtain ⟨u, fits, weight⟩ := typed.weighs valid got
  cases part <;> try rfl
  have shape : (program.type u).shape = _ := (fits_view fits).2
  simp only [ownWeight, shape, light] at weight
  simp only [Value.asView, Option.all_some]
  grind

/-! ## Values with no duty left -/

variable {c : Context} {facts : Facts}

theorem eachPart_sound {test} (each : Context.eachPart shape test)
    (isPart : shape.part key = some u) :
    ∃ index, key = .part index ∧ test u index := by
  cases key with
  | shell => cases shape <;> cases isPart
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

theorem Typed.settled {depth} (typed : Typed c.program value t) (valid : c.weights.check c.program)
    (respects : Respects value facts path) (settled : c.settledWithin facts depth t path) :
    value.within .nothing := by
  induction depth using Nat.strongRecOn generalizing value t path with | _ depth ih
  unfold Context.settledWithin at settled
  simp only [Bool.or_eq_true] at settled
  obtain (light | empty) | parts := settled
  · exact typed.within valid (by simpa [Context.isBurdened] using light)
  · simp [respects.hole empty, Value.within, Value.all, Value.duty]
  obtain _ | depth := depth
  · cases parts
  simp only [Bool.and_eq_true, decide_eq_true_eq] at parts
  obtain ⟨fits, typed⟩ := typed_iff.1 typed
  refine Value.all_iff_parts.2 ⟨by simpa [parts.1] using duty_le fits, fun key part isPart => ?_⟩
  obtain ⟨u, type, typed⟩ := typed key part isPart
  obtain ⟨index, rfl, settled⟩ := eachPart_sound parts.2 type
  exact ih depth (by omega) typed (respects.inner isPart) settled

end Tenure.Ownership

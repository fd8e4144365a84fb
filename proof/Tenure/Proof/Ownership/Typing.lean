import Tenure.Check.Types
import Tenure.Proof.Value

/-! # Well-typed values -/

namespace Tenure

/-- The pointers that may be held anywhere. -/
abbrev Pointers := Pointer → Prop

def Pointers.without (loans : Pointers) (ends : Pointer → Bool) : Pointers := fun p => loans p ∧ !ends p

def Program.rootType (program : Program) (root : Root) : TypeId :=
  program.localType root.function root.var

def Program.typeAt (program : Program) (a : Address) : Option TypeId :=
  program.partType (program.rootType a.root) a.path

/-- A hole has every type. -/
def Typed (program : Program) (loans : Pointers) : Value → TypeId → Prop
  | .hole, _ => True
  | .view held, t => ∃ target exclusive, program.shape t = .view target exclusive ∧
      ∀ p, held = some p → loans p ∧ p.exclusive = exclusive ∧
        ∃ u, program.typeAt p.address = some u ∧ program.accepts target u
  | .node duty keys part, t => duty = (program.type t).duty ∧ (program.shape t).admits keys ∧
      ∀ i ∈ keys, ∃ u, (program.shape t).part i = some u ∧ Typed program loans (part i) u

variable {program : Program} {loans : Pointers} {v w : Value} {t u : TypeId} {p q : Path}

theorem Program.partType_append :
    program.partType t (p ++ q) = (program.partType t p).bind (program.partType · q) := by
  induction p generalizing t <;> simp_all [partType, Option.bind_assoc]

theorem Program.typeAt_extend {a : Address} (h : program.typeAt a = some t) :
    program.typeAt (a.extend p) = program.partType t p := by
  simp_all [typeAt, Address.extend, partType_append]

theorem Shape.part_mem {shape : Shape} {i} (h : shape.part i = some u) : u ∈ shape.parts := by
  cases shape <;> simp_all [part, parts] <;> exact List.mem_of_getElem? h

theorem Shape.part_of_admits {shape : Shape} {keys i} (h : shape.admits keys) (mem : i ∈ keys) :
    ∃ u, shape.part i = some u := by
  cases shape <;> simp_all [part, admits]

theorem Shape.asView_eq {shape : Shape} {view} :
    shape.asView = some view ↔ shape = .view view.1 view.2 := by
  cases shape <;> simp [asView, Prod.ext_iff]

theorem Program.burden_bounds (h : program.burdensHold) (t) :
    (program.type t).duty ≤ (program.type t).burden ∧
      ∀ u ∈ (program.shape t).parts, (program.type u).burden ≤ (program.type t).burden := by
  by_cases bound : t < program.types.size
  · have := Array.all_eq_true.1 h t bound
    simpa [shape, type, bound] using this
  · simp [shape, type, bound, Shape.parts]

namespace Typed

theorem mono {more : Pointers} (h : Typed program loans v t) (sub : ∀ p, loans p → more p) :
    Typed program more v t := by
  induction v generalizing t <;> simp only [Typed] at * <;> grind

theorem endViews (h : Typed program loans v t) (ends) :
    Typed program (loans.without ends) (v.endViews ends) t := by
  induction v generalizing t with
  | hole => trivial
  | view held =>
    obtain ⟨target, exclusive, shape, valid⟩ := h
    refine ⟨target, exclusive, shape, fun p kept => ?_⟩
    obtain ⟨same, live⟩ := Option.filter_eq_some_iff.1 kept
    exact ⟨⟨(valid p same).1, live⟩, (valid p same).2⟩
  | node duty keys part ih => simp only [Typed, Value.endViews] at *; grind

theorem get (h : Typed program loans v t) (found : v.get p = some w) :
    ∃ u, program.partType t p = some u ∧ Typed program loans w u := by
  induction p generalizing v t with
  | nil => simp_all [Program.partType]
  | cons i p ih =>
    cases v <;> simp [Value.get] at found
    obtain ⟨u, part, typed⟩ := h.2.2 i found.1
    simpa [Program.partType, part] using ih typed found.2

theorem set (h : Typed program loans v t) (type : program.partType t p = some u)
    (new : Typed program loans w u) : Typed program loans (v.set p w) t := by
  induction p generalizing v t with
  | nil => simp_all [Program.partType, Value.set]
  | cons i p ih =>
    cases v with
    | node duty keys part =>
      refine ⟨h.1, h.2.1, fun j mem => ?_⟩
      obtain ⟨c, partType, typed⟩ := h.2.2 j mem
      refine ⟨c, partType, ?_⟩
      by_cases same : j = i <;> simp_all [Program.partType]
    | _ => exact h

theorem within (burdens : program.burdensHold) (h : Typed program loans v t) {limit : Nat}
    (light : (program.type t).burden ≤ limit) : v.within limit := by
  induction v generalizing t with
  | node duty keys part ih =>
    obtain ⟨own, parts⟩ := Program.burden_bounds burdens t
    simp only [Value.within, Bool.and_eq_true, decide_eq_true_eq, List.all_eq_true]
    refine ⟨h.1 ▸ Nat.le_trans own light, fun i mem => ?_⟩
    obtain ⟨u, partType, typed⟩ := h.2.2 i mem
    exact ih i typed (Nat.le_trans (parts u (Shape.part_mem partType)) light)
  | _ => rfl

/-- What is neither a hole nor of a view type is a node. -/
theorem node (h : Typed program loans v t) (present : v.isHole = false)
    (data : (program.shape t).asView = none) : ∃ duty keys part, v = .node duty keys part := by
  cases v with
  | hole => contradiction
  | view => obtain ⟨_, _, shape, _⟩ := h; simp [shape, Shape.asView] at data
  | node => exact ⟨_, _, _, rfl⟩

end Typed

end Tenure

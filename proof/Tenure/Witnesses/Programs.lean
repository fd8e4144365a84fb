import Tenure.Proof.Soundness

/-! # What the witnesses are made of -/

namespace Tenure.Witnesses

def number : TypeId := 0
def box : TypeId := 1
def guarded : TypeId := 2
def option : TypeId := 3
def list : TypeId := 4
def shared : Kind := ⟨5, false, false⟩
def exclusive : Kind := ⟨6, true, false⟩
def watch : Kind := ⟨7, false, false⟩

def types : Array Ty := #[
  { shape := .scalar },
  { shape := .record #[number], duty := .free },
  { shape := .record #[number], duty := .destroy },
  { shape := .sum #[number, number] },
  { shape := .list number },
  { shape := .view (.one number) false },
  { shape := .view (.one number) true },
  { shape := .view .shell false }]

/-- The variables, each named for its type. -/
def x : Var := 0
def y : Var := 1
def b : Var := 2
def b' : Var := 3
def g : Var := 4
def o : Var := 5
def l : Var := 6
def s : Var := 7
def e : Var := 8
def w : Var := 9

def locals : Array TypeId :=
  #[number, number, box, box, guarded, option, list, shared.type, exclusive.type, watch.type]

instance : Coe Var Place := ⟨({ var := · })⟩

/-- The entry does the operations. One that fails halts, unless `failed` says otherwise. -/
def entry (ops : List Op) (last : Code := .ret) (failed : Option Label := some 1) : Program :=
  ⟨types, #[], #[⟨[], locals, #[ops.foldr (.op · failed) last, .halt]⟩]⟩

def newNumber : Op := .literal x (.scalar 0)
def newBox : Op := .literal b (.node .free #[.scalar 0])
def newGuarded : Op := .literal g (.node .destroy #[.scalar 0])
def newOption : Op := .literal o (.variant .nothing 1 (.scalar 0))
def newList : Op := .literal l (.node .nothing #[.scalar 0])

def firstElement : Place := ⟨l, [.elements, .index x]⟩
def through (view : Var) (kind : Kind) : Place := ⟨view, [.target kind]⟩

def read (place : Place) : Op := .compute none default [place]
def write (place : Place) : Op := .compute place default []

def schedule : Schedule := .replicate 24 (0, some 0)

def claims : Claims where
  layout := ⟨types.mapIdx fun t type => Layout.needed ⟨#[]⟩ t type.shape⟩
  summaries := #[{ returns := some {} }]
  saturated _ _ := false
  discards _ _ := false
  promise _ := none
  threaded := false

def Ends (program : Program) (schedule : Schedule) (test : System → Bool) : Prop :=
  (program.run schedule).toOption.join.any test

instance {program schedule test} : Decidable (Ends program schedule test) :=
  inferInstanceAs (Decidable (_ = _))

def isFinished (system : System) : Bool := system.threads.all (·.running.isNone)

theorem join_toOption {α} {result : Except Fault (Option α)} {a} :
    result.toOption.join = some a ↔ result = .ok (some a) := by
  cases result <;> simp [Except.toOption]

end Tenure.Witnesses

import Tenure.Theorems

/-!
# The theorems say something

For each fault there is a program that runs into it, and that the checker therefore refuses
whatever it is told. Their sound twins are accepted, and run to their end.
-/

namespace Tenure.Witnesses

def scalar := 0
def box := 1
def guard := 2
def option := 3
def list := 4
def shared := 5
def exclusive := 6
def boxView := 7
def optionView := 8
def listView := 9
def slice := 10

def types : Array Ty := #[
  { shape := .record [] },
  { shape := .record [scalar], duty := .free, burden := .free },
  { shape := .record [], duty := .destroy, burden := .destroy },
  { shape := .sum [scalar, box], burden := .free },
  { shape := .list scalar },
  { shape := .view (.one scalar) false },
  { shape := .view (.one scalar) true },
  { shape := .view (.one box) true },
  { shape := .view (.one option) true },
  { shape := .view (.one list) true },
  { shape := .view (.many scalar) false }]

instance (var : Nat) : OfNat Place var := ⟨⟨var, []⟩⟩

/-- Each step is given the index of the next. A step that fails goes there too. -/
def function (locals : List TypeId) (steps : List (Nat → Instruction)) (last := Instruction.ret) :
    Function :=
  ⟨locals.toArray, (steps.mapIdx (fun index step => step (index + 1)) ++ [last]).toArray⟩

def ops (ops : List Op) : List (Nat → Instruction) := ops.map fun op next => .op op next next

/-- An entry whose locals from 1 on have the given types. -/
def entry (locals : List TypeId) (body : List Op) (last := Instruction.ret) : Program :=
  ⟨types, #[function (scalar :: locals) (ops (body ++ [.make 0 .nothing []])) last]⟩

def newScalar (to : Place) : List Op := [.make to .nothing []]

def newBox (var : Nat) : List Op := .make ⟨var, []⟩ .free [0] :: newScalar ⟨var, [0]⟩

def outcome (program : Program) : Except Fault State := run program (List.replicate 30 0)

def Faults (program : Program) (fault : Fault) : Prop := outcome program = .error fault

theorem Faults.refused {program fault} (h : Faults program fault) (claims certificate) :
    ¬ (checkOwnership program claims ∧ checkViews program certificate) :=
  fun ⟨owned, viewed⟩ => never_stuck owned viewed _ _ h

def sound (program : Program) : Bool :=
  verify program = .proved && outcome program matches .ok (.finished _)

example : Faults (entry [scalar] [.inspect 1]) .absent := rfl
example : Faults (entry [box, box] (newBox 1 ++ [.move 2 1, .inspect 1])) .absent := rfl
example : Faults (entry [box] (newBox 1 ++ [.drop 1, .drop 1])) .doubleFree := rfl
example : Faults (entry [box] (newBox 1)) .leak := rfl
example : Faults (entry [box] (newBox 1) .unwind) .leak := rfl
example : Faults (entry [box] (newBox 1 ++ newBox 1 ++ [.drop 1])) .leak := rfl
#guard sound (entry [box, box] (newBox 1 ++ [.move 2 1, .drop 2]))
#guard sound (entry [box] (newBox 1 ++ [.drop 1]) .unwind)

example : Faults (entry [guard] [.make 1 .destroy [], .drop 1]) .skippedDestructor := rfl
#guard sound (entry [guard] [.make 1 .destroy [], .release 1])

example : Faults (entry [box, boxView, box] (newBox 1 ++ [.borrow 2 1 true, .load 3 2])) .copiedOwner := rfl
example : Faults (entry [scalar, scalar] (newScalar 1 ++ [.load 2 1])) .confusion := rfl
example : Faults ⟨types, #[⟨#[scalar], #[.op .choose 7 7]⟩]⟩ .wildJump := rfl

example : Faults (entry [scalar, shared] (newScalar 1 ++ [.borrow 2 1 false, .swap 2 2])) .readOnly := rfl
#guard sound (entry [scalar, exclusive] (newScalar 1 ++ [.borrow 2 1 true, .swap 2 2]))

-- The wrong variant, and an index that was not checked.
example : Faults (entry [option, optionView, boxView]
  (newScalar 0 ++ [.wrap 1 .nothing 0 0, .borrow 2 1 true, .project 3 2 [1] true])) .noSuchPart := rfl
example : Faults (entry [list, listView, shared]
  [.make 1 .nothing [], .borrow 2 1 true, .project 3 2 [0] false]) .noSuchPart := rfl

def viewOfBox (uses : List Op) : Program :=
  entry [box, shared, scalar] (newBox 1 ++ .borrow 2 ⟨1, [0]⟩ false :: uses)

example : Faults (viewOfBox [.drop 1, .load 3 2]) .endedView := rfl
#guard sound (viewOfBox [.load 3 2, .drop 1])

def viewOfElement (uses : List Op) : Program :=
  let push := newScalar 3 ++ [.push 2 3]
  let steps := ops ([.make 1 .nothing [], .borrow 2 1 true] ++ push ++ [.borrow 4 1 false]) ++
    [fun next => .op (.select 5 4 none) next (next + uses.length)] ++ ops (uses ++ newScalar 0)
  ⟨types, #[function [scalar, list, listView, scalar, slice, shared] steps]⟩

-- Growing a list may move its elements.
example : Faults (viewOfElement (newScalar 3 ++ [.push 2 3, .load 3 5])) .endedView := rfl
#guard sound (viewOfElement ([.load 3 5] ++ newScalar 3 ++ [.push 2 3]))

/-- Keeps a view of a box's content across a call that is given an exclusive view of the box. -/
def acrossCall (callee : List Op) : Program :=
  ⟨types, #[
    function [scalar, box, shared, boxView, scalar]
      (ops (newBox 1 ++ [.borrow 2 ⟨1, [0]⟩ false, .borrow 3 1 true]) ++
        [fun next => .call 4 1 3 next next] ++ ops ([.load 4 2, .drop 1] ++ newScalar 0)),
    function [scalar, boxView, box, boxView] (ops (callee ++ newScalar 0))]⟩

example : Faults (acrossCall (newBox 2 ++ [.borrow 3 2 true, .swap 1 3, .drop 2])) .endedView := rfl
#guard sound (acrossCall [])

/-- Follows the view that a call returns. -/
def resultOfCall (callee : List Op) : Program :=
  ⟨types, #[
    function [scalar, scalar, shared, shared]
      (ops (newScalar 1 ++ [.borrow 2 1 false]) ++ [fun next => .call 3 1 2 next (next + 2)] ++
        ops [.load 0 3] ++ [fun _ => .ret]) .unwind,
    function [shared, shared, scalar] (ops callee)]⟩

example : Faults (resultOfCall (newScalar 2 ++ [.borrow 0 2 false])) .endedView := rfl
#guard sound (resultOfCall [.move 0 1])

end Tenure.Witnesses

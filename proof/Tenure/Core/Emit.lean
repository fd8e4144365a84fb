import Std.Data.HashSet
import Tenure.Core.Types

/-! # Writing the code of one kernel function -/

namespace Tenure.Expand

structure Context where
  core : Core.Program
  function : Core.Function
  /-- Where a fault in the instruction at hand goes on. -/
  panicked : Label

/-- Code that waits for what comes next. -/
inductive Line
  | op (op : Op) (failed : Option Label)
  | call (callee : Nat) (arguments : List Place) (panicked : Label)
  | spawn (to : Var) (callee : Nat) (job : Var) (marks : List Kind)
  | join (to handle : Var)

/-- Where the code of one of Core's instructions starts, for messages. -/
structure Mark where
  label : Label
  line : Nat
  block : Label
  position : Nat
  deriving Inhabited

structure Draft where
  locals : Array TypeId
  blocks : Array Code
  /-- The block that is being written. -/
  label : Label := 0
  lines : Array Line := #[]
  marks : Array Mark := #[]
  /-- The hidden locals that the instruction at hand has taken, and the others, by their sort. -/
  busy : List (Nat × Var) := []
  idle : Std.HashMap Nat (List Var) := {}
  /-- The hidden locals that watch an enum, for each variant whose payload is used. -/
  watches : Std.HashMap (Core.Place × Nat) (List Var) := {}
  /-- The same, by the local that the enum is reached from. -/
  watchesFrom : Std.HashMap Var (List Var) := {}
  /-- The true locals that stand in for the parameters that are used as indices. -/
  standIns : List (Var × Var) := []
  /-- The locals that are ever lent `inout`. -/
  exposed : Std.HashSet Var := {}
  /-- In the glue of a counted box, the list that has its content once it has been released. -/
  released : Option Var := none

/-- It fails with the name of a construct that is outside the theorem. -/
abbrev Emit := ReaderT Context (EStateM String Draft)

@[inline] def program : Emit Core.Program := return (← read).core

@[inline] def panicked : Emit Label := return (← read).panicked

/-- Block 1 is `halt`. It is the failure edge of what Core says cannot fail. -/
def impossible : Label := 1

/-- Blocks 2 and 3 leave the function. -/
def returning : Label := 2
def unwinding : Label := 3

/-- The label of one of Core's blocks. -/
def labelOf (block : Label) : Label := block + 4

/-- The index of one of Core's functions. -/
def functionOf (function : Core.FunctionId) : Nat := function + 1

/-! ## Blocks -/

def write (line : Line) : Emit Unit := modify fun d => { d with lines := d.lines.push line }

@[inline] def emit (op : Op) (failed : Label := impossible) : Emit Unit := write (.op op failed)

def newLabel : Emit Label :=
  modifyGet fun d => (d.blocks.size, { d with blocks := d.blocks.push .halt })

/-- Starts a block. The one before must be finished. -/
def enter (label : Label) : Emit Unit := modify fun d =>
  { d with label, marks := d.marks.push { d.marks.back?.getD default with label, line := 0 } }

def mark (block : Label) (position : Nat) : Emit Unit := modify fun d =>
  { d with marks := d.marks.push ⟨d.label, d.lines.size, block, position⟩ }

def finish (exit : Code) : Emit Unit := modify fun d =>
  let code := d.lines.foldr (init := exit) fun
    | .op op failed => .op op failed
    | .call callee arguments panicked => .call callee arguments panicked
    | .spawn to callee job marks => .spawn to callee job marks
    | .join to handle => .join to handle
  { d with blocks := d.blocks.setIfInBounds d.label code, lines := #[] }

/-- Ends this block by going on in that one. -/
def continueAt (label : Label) : Emit Unit := do
  finish (.goto label)
  enter label

/-- Repeats the body until it leaves for the label that it is given. -/
@[inline] def loop (body : Label → Emit Unit) : Emit Unit := do
  let head ← newLabel
  let done ← newLabel
  continueAt head
  body done
  finish (.goto head)
  enter done

/-- Branches on a scalar or a tag, which is below `count`, and then goes on. -/
@[inline] def cases (place : Place) (count : Nat) (case : Nat → Emit Unit) : Emit Unit := do
  let labels ← (List.range count).mapM fun tag => return (tag, ← newLabel)
  let done ← newLabel
  finish (.switch place labels impossible impossible)
  for (tag, label) in labels do
    enter label
    case tag
    finish (.goto done)
  enter done

/-! ## Locals -/

scoped instance : Coe Var Place := ⟨({ var := · })⟩

def _root_.Tenure.Place.then (place : Place) (steps : List Step) : Place :=
  { place with steps := place.steps ++ steps }

def forget (place : Place) : Emit Unit := write (.op (.discard place .forget) none)

def newLocal (type : TypeId) : Emit Var :=
  modifyGet fun d => (d.locals.size, { d with locals := d.locals.push type })

/-- Instructions take turns with their hidden locals. Those of one sort have one type. -/
def hidden (sort : Nat) (type : TypeId) : Emit Var := do
  let found ← modifyGet fun d =>
    ((d.idle.getD sort []).head?, { d with idle := d.idle.modify sort (·.tail) })
  let var : Var ← found.elim (newLocal type) pure
  modify fun d => { d with busy := (sort, var) :: d.busy }
  return var

def releaseHidden : Emit Unit := modify fun d =>
  let idle := d.busy.foldl (init := d.idle) fun idle (sort, var) =>
    idle.alter sort fun vars => some (var :: vars.getD [])
  { d with busy := [], idle }

/-- A local that holds nothing. When the instruction ends it may hold anything that has no duty. -/
def temporary (type : TypeId) : Emit Var := do
  let var ← hidden (2 * type) type
  forget var
  return var

/-- A local that holds nothing, and will hold nothing again however the instruction ends. -/
def carrier (type : TypeId) : Emit Var := hidden (2 * type + 1) type

def literal (type : TypeId) (value : Value) : Emit Var := do
  let var ← temporary type
  emit (.literal var value)
  return var

/-! ## Primitives that need no arithmetic -/

/-- Gives the number, whatever it is shown. -/
def constantly (bits : Nat) : Primitive := ⟨0, [bits]⟩

/-- Gives the scalar that it is shown. -/
def identity : Primitive := ⟨1, []⟩

/-- Gives what only C or a raw pointer knows. -/
def unknown : Primitive := ⟨2, []⟩

/-- Gives the state of the cell whose field it is shown. -/
def cellState : Primitive := ⟨6, []⟩

/-- Reads the places, and does nothing else. -/
def look (places : List Place) (failed : Label := impossible) : Emit Unit :=
  emit (.compute none (constantly 0) places) failed

end Tenure.Expand

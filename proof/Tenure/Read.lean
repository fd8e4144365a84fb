import Tenure.Machine.Syntax

/-!
# Reading a program

Each line is a word and then numbers. A list is its length and its members, a place is a local and
a list, and an option is a list of at most one. `function` starts the code of the next function.
-/

namespace Tenure.Read

abbrev Line := StateT (List Nat) Option

def number : Line Nat := fun
  | first :: rest => some (first, rest)
  | [] => none

def flag : Line Bool := return (← number) ≠ 0

def list : Line (List Nat) := do
  let length ← number
  guard (length ≤ (← get).length)
  modifyGet (·.splitAt length)

def place : Line Place := return ⟨← number, ← list⟩

def shape : String → Line Shape
  | "record" => return .record (← list)
  | "sum" => return .sum (← list)
  | "list" => return .list (← number)
  | "view" => return .view (.one (← number)) (← flag)
  | "slice" => return .view (.many (← number)) (← flag)
  | _ => failure

def op : String → Line Op
  | "make" => return .make (← place) (← number) (← list)
  | "wrap" => return .wrap (← place) (← number) (← number) (← place)
  | "move" => return .move (← place) (← place)
  | "drop" => return .drop (← place)
  | "release" => return .release (← place)
  | "vacate" => return .vacate (← place)
  | "clear" => return .clear (← place)
  | "inspect" => return .inspect (← place)
  | "test" => return .test (← place)
  | "borrow" => return .borrow (← place) (← place) (← flag)
  | "project" => return .project (← place) (← place) (← list) (← flag)
  | "select" => return .select (← place) (← place) (← list).head?
  | "load" => return .load (← place) (← place)
  | "swap" => return .swap (← place) (← place)
  | "push" => return .push (← place) (← place)
  | "pop" => return .pop (← place) (← place)
  | "choose" => return .choose
  | _ => failure

def instruction : String → Line Instruction
  | "call" => return .call (← place) (← number) (← place) (← number) (← number)
  | "return" => return .ret
  | "unwind" => return .unwind
  | "halt" => return .halt
  | word => return .op (← op word) (← number) (← number)

inductive Item
  | type (type : Ty)
  | function (locals : List TypeId)
  | instruction (instruction : Instruction)

def item (line : String) : Option Item := do
  let word :: numbers := line.splitOn " " | none
  let read : Line Item :=
    if word = "function" then return .function (← list)
    else (return .instruction (← instruction word)) <|> return .type ⟨← shape word, ← number, ← number⟩
  let (item, []) ← read (← numbers.mapM String.toNat?) | none
  return item

/-- The program, or the number of the first line that makes no sense. -/
def program (text : String) : Except Nat Program := do
  let mut types := #[]
  let mut functions : Array Function := #[]
  let mut count := 0
  for line in text.splitOn "\n" do
    count := count + 1
    if line.isEmpty then continue
    match item line, functions.isEmpty with
    | some (.type type), _ => types := types.push type
    | some (.function locals), _ => functions := functions.push ⟨locals.toArray, #[]⟩
    | some (.instruction next), false =>
      functions := functions.modify (functions.size - 1) fun last => { last with code := last.code.push next }
    | _, _ => throw count
  return ⟨types, functions⟩

end Tenure.Read

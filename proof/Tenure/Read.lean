import Tenure.Core.Summaries

/-!
# Reading what `src/verify` writes

Numbers come seven bits to a byte. A list is its length and then its items, and an optional number
is 0 or one more than the number. A choice starts with the index of the C++ enumerator.
-/

namespace Tenure.Read

open Core

structure Input where
  core : Core.Program
  summaries : Summaries

/-- The state is a position. -/
abbrev Reader := ReaderT ByteArray (EStateM Unit Nat)

partial def number : Reader Nat := fun bytes position =>
  if within : position < bytes.size then
    let byte := bytes[position].toNat
    if byte < 128 then .ok byte (position + 1) else
    match number bytes (position + 1) with
    | .ok rest position => .ok (byte - 128 + 128 * rest) position
    | failure => failure
  else .error () position

def flag : Reader Bool := (· != 0) <$> number

def optional : Reader (Option Nat) := do
  let number ← number
  return if number = 0 then none else some (number - 1)

@[inline] def maybe {α} (item : Reader α) : Reader (Option α) := do
  if ← flag then some <$> item else return none

@[specialize] def array {α} (item : Reader α) : Reader (Array α) := do
  let mut items := #[]
  for _ in [:← number] do items := items.push (← item)
  return items

@[inline] def list {α} (item : Reader α) : Reader (List α) := Array.toList <$> array item

def bytes : Reader ByteArray := do
  let size ← number
  let start ← getModify (· + size)
  return (← read).extract start (start + size)

@[inline] def oneOf {α} (choices : Array α) : Reader α := do
  let some choice := choices[← number]? | throw ()
  return choice

def kind : Reader TypeKind := do
  match ← number with
  | 0 => return .bool
  | 1 => return .char
  | 2 => return .int (← number) (← flag)
  | 3 => return .float (← number)
  | 4 => return .struct (← array number)
  | 5 => return .enum (← array do return ⟨← array number, ← number⟩)
  | 6 => return .array (← number) (← number) (← number)
  | 7 => return .slice (← number)
  | 8 => return .box (← number) (← oneOf #[.unique, .rc, .arc, .weakRc, .weakArc, .peek, .thread])
  | 9 =>
    return .buffer (← number) (← number)
      (← oneOf #[.heap, .smallText, .doubleEnded, .inline]) (← number)
  | 10 => return .view (← number) (← flag)
  | 11 => return .raw (← number)
  | 12 => return .dyn (← array do return ⟨← number, ← optional⟩)
  | 13 => return .fnPointer (← array optional).reduceOption
  | _ => throw ()

def type : Reader (Core.Ty × Folding) :=
  return (⟨← kind, ← flag, ← flag, .ofNat (← number), ← flag, ← optional, ← number, ← number,
    ← list flag⟩, ⟨← flag, ← flag, ← maybe (list number)⟩)

partial def constant : Reader Constant := do
  match ← number with
  | 0 => return .scalar (← number)
  | 1 => return .aggregate (← number) (← list constant)
  | 2 => return .bytes (← bytes)
  | 3 => return .view (← number)
  | _ => throw ()

def global : Reader Global := do
  let type ← number
  if ← flag then return ⟨type, .constant (← constant)⟩ else return ⟨type, .initializer (← number)⟩

def step : Reader Core.Step := do
  match ← number with
  | 0 => return .field (← number)
  | 1 => let field ← number; return .payload (← number) field
  | 2 => return .inner
  | 3 => return .target
  | 4 => return .element (← number)
  | 5 => return .range (← number) (← number)
  | _ => throw ()

def place : Reader Core.Place := return ⟨← number, ← list step⟩

def operand : Reader Operand := do
  match ← number with
  | 0 => return .literal (← number) (← constant)
  | 1 => return .place .copy (← place)
  | 2 => return .place .move (← place)
  | 3 => return .place .lent (← place)
  | 4 => return .place .inout (← place)
  | _ => throw ()

def instruction : Reader Instruction := do
  let op ← number
  if Core.Op.join.ctorIdx < op then throw ()
  return ⟨.ofNat op, ← maybe place, ← list operand, ← number, ← optional⟩

def exit : Reader Exit := do
  match ← number with
  | 0 => return .goto (← number)
  | 1 => return .branch (← operand) (← number) (← number)
  | 2 => return .switchValue (← operand) (← list do return (← number, ← number)) (← number)
  | 3 => return .switchVariant (← place) (← list number)
  | 4 => return .ifVariant (← place) (← number) (← number) (← number)
  | 5 => return .ifPresent (← place) (← number) (← number)
  | 6 => return .ret
  | 7 => return .unwind
  | 8 => return .trap
  | _ => throw ()

def body : Reader Body :=
  return ⟨← array number, ← array do return ⟨← array instruction, ← exit, ← optional⟩⟩

def part : Reader Part := do
  let (kind, first, second) := (← number, ← number, ← number)
  match kind with
  | 0 => return .var first
  | 1 => return .entry first
  | 2 => return .beyond first
  | 3 => return .raw
  | 4 => return .ended
  | 5 => return .kept
  | 7 => return .field first
  | 8 => return .payload second first
  | 9 => return .inner
  | 10 => return .element
  | 11 => return .through
  | 12 => return .cell
  | 13 => return .any
  | _ => throw ()

def path : Reader Path := do
  let (root, steps) := (← list part).span (·.isRoot)
  return ⟨root, steps⟩

def output : Reader Output := return ⟨← list part, ← number, ← path⟩

def summary : Reader Core.Summary :=
  return ⟨← list path, ← list path, ← list path, ← list path, ← list output, ← list output⟩

def function (bodies : Array Body) (summaries : Array Core.Summary) :
    Reader (Core.Function × Core.Summary) := do
  let name := (String.fromUTF8? (← bytes)).getD ""
  let kind ← match ← number with
    | 0 => FunctionKind.defined <$> oneOf bodies
    | 1 => FunctionKind.dispatch <$> array number
    | 2 => pure .host
    | 3 => pure .foreign
    | _ => throw ()
  let parameters ← list do return (← oneOf #[Core.Mode.lent, .inout, .sink], ← number)
  let result ← number
  let types ← array number
  -- A callee that no instruction names is not written.
  let callees ← array ((·.getD 0) <$> optional)
  return (⟨name, kind, parameters, result, types, callees, ← flag⟩, ← oneOf summaries)

def input : Reader Input := do
  let entry ← number
  let (types, foldings) := (← array type).unzip
  let globals ← array global
  let (functions, summaries) := (← array (function (← array body) (← array summary))).unzip
  return ⟨⟨types, functions, globals, entry⟩, ⟨foldings, summaries⟩⟩

/-- The program that starts at that position, and where it ends. -/
def next (bytes : ByteArray) (position : Nat := 0) : Option (Input × Nat) :=
  match input bytes position with
  | .ok input position => some (input, position)
  | .error .. => none

end Tenure.Read

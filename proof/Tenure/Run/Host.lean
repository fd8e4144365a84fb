import Tenure.Run.Instructions

/-!
# Calling the runtime

The functions of `runtime/host.def` run in the parent process, `tenure`. A call is one line on
standard output and its reply one on standard input, as `src/interp/host_server.h` describes.
-/

namespace Tenure.Run

def toHex (bytes : List Nat) (text : String) : String :=
  bytes.foldl (fun text byte => (text.push (byte / 16).digitChar).push (byte % 16).digitChar) text

def ofHex (text : String) : Array Nat :=
  let digits := text.toUTF8
  let digit (index : Nat) := let code := digits[index]!.toNat; code % 16 + 9 * (code / 64)
  (Array.range (digits.size / 2)).map fun index => 16 * digit (2 * index) + digit (2 * index + 1)

variable (core : Core.Program)

/-- The format of a scalar, or of the elements of a slice. -/
def unitOf (type : TypeId) : Format :=
  .of core (if core.isScalar type then type else core.element type)

def bytesOf (format : Format) (numbers : List Nat) : List Nat :=
  numbers.flatMap fun bits => (List.range ((format.bits + 7) / 8)).map fun index =>
    (format.toNative bits >>> (8 * index)) % 256

def numbersOf (format : Format) (bytes : Array Nat) : Array Nat :=
  let size := (format.bits + 7) / 8
  (Array.range (bytes.size / size)).map fun index =>
    format.ofNative (littleEndian 8 (bytes.extract (size * index) (size * index + size)).toList)

def request (function : Core.Function) (operands : List Operand) : String :=
  (function.parameters.zip operands).foldl (init := function.name)
    fun text ((mode, type), operand) =>
    let format := unitOf core type
    let lend (numbers : List Nat) :=
      toHex (bytesOf format numbers) (text ++ if mode = .inout then " w" else " r")
    if !core.isScalar type then s!"{lend operand.numbers} {operand.length}"
    else if mode = .inout then lend [operand.bits]
    else s!"{text} {format.toNative operand.bits}"

/-- The result, and then the bytes of each argument. -/
def send (request : String) : IO (Nat × List String) := do
  let output ← IO.getStdout
  output.putStrLn request
  output.flush
  let reply ← (← IO.getStdin).getLine
  -- The parent has gone, as the call was to end the process.
  if reply.isEmpty then IO.Process.exit 0
  let words := (reply.dropEnd 1).toString.splitOn " "
  return (words.head!.toNat!, words.tail)

/-- The result, and what is left in each parameter that is `inout`. -/
def callHost (function : Core.Function) (request : String) : IO (Nat × Array (Array Nat)) := do
  let (result, written) ← send request
  let mut written := written
  let mut outputs := #[]
  for (mode, type) in function.parameters do
    if mode = .inout then
      outputs := outputs.push (numbersOf (unitOf core type) (ofHex written.head!))
      written := written.tail
    else outputs := outputs.push #[]
  return ((Format.of core function.result).ofNative result, outputs)

def startPanic (panic : Panic) : IO Unit :=
  discard <| send s!"tn_panic_fault {panic.cause.ctorIdx} {panic.first % 2 ^ 64} {panic.second} 0"

def reportPanic : IO Unit := discard <| send "tn_panic_report"

end Tenure.Run

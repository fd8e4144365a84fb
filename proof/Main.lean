import Tenure.Explain
import Tenure.Read
import Tenure.Run

open Tenure

/-- Prints the verdict on each program in the file, one to a line. -/
def verifyAll (path : String) : IO UInt32 := do
  let bytes ← IO.FS.readBinFile path
  let mut position := 0
  while position < bytes.size do
    let some (⟨core, summaries⟩, next) := Read.next bytes position
      | IO.eprintln s!"{path}: not written by this version of `tenure verify`"; return 2
    IO.println ((verify core summaries).describe core summaries)
    position := next
  return 0

/-- Runs the program in the file on the machine. -/
def runFirst (path : String) (steps : Nat) : IO UInt32 := do
  let some (⟨core, _⟩, _) := Read.next (← IO.FS.readBinFile path) 0
    | IO.eprintln s!"{path}: not written by this version of `tenure verify`"; return 2
  match expand core with
  | .ok program => Run.run core program steps
  | .error refusal =>
    IO.eprintln s!"error: the machine cannot run {refusal.what}"
    return Run.stoppedStatus

def main : List String → IO UInt32
  | [path] => verifyAll path
  | ["--run", steps, path] => runFirst path (steps.toNat?.getD 0)
  | _ => do
    IO.eprintln
      "usage: tenure-verify [--run STEPS] FILE\n`tenure verify` runs this on a Tenure program."
    return 2

import Tenure.Explain
import Tenure.Read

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

def main : List String → IO UInt32
  | [path] => verifyAll path
  | _ => do
    IO.eprintln "usage: tenure-verify FILE\n`tenure verify` runs this on a Tenure program."
    return 2

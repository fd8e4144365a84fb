import Tenure.Read
import Tenure.Verify

open Tenure

/-- A word, and then the function and instruction of each point. -/
def Tenure.Verdict.describe (verdict : Verdict) : String :=
  let (word, points) := match verdict with
    | .proved => ("proved", [])
    | .ownershipRefused point => ("ownership", point.toList)
    | .viewsRefused points => ("views", points)
  points.foldl (fun text (function, index) => s!"{text} {function} {index}") word

/-- Prints the verdict on each file, one to a line. -/
def main (paths : List String) : IO UInt32 := do
  if paths.isEmpty then
    IO.eprintln "usage: tenure-verify KERNEL_FILE...\n`tenure verify` runs this on a Tenure program."
    return 2
  for path in paths do
    match Read.program (← IO.FS.readFile path) with
    | .ok program => IO.println (verify program).describe
    | .error line =>
      IO.eprintln s!"{path}:{line}: not a line of a kernel program"
      return 2
  return 0

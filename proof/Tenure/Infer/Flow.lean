import Tenure.Machine.Syntax

/-!
# Dataflow

Nothing under `Infer` is proved, or need be: the checker takes what it finds as mere claims.
-/

namespace Tenure

def Op.mayFail : Op → Bool
  | .vacate .. | .test .. | .select .. | .pop .. | .choose => true
  | _ => false

/-- The place that an operation overwrites when it succeeds, and those that it looks at. -/
def Op.places : Op → Option Place × List Place
  | .make to .. | .clear to => (to, [])
  | .move to place | .borrow to place _ | .project to place .. | .select to place _
  | .wrap to _ _ place | .load to place | .pop to place => (to, [place])
  | .drop place | .release place | .vacate place | .inspect place | .test place => (none, [place])
  | .swap left right | .push left right => (none, [left, right])
  | .choose => (none, [])

/-- Where an instruction goes on when it succeeds, and when it fails. -/
def Instruction.edges : Instruction → Option Nat × Option Nat
  | .op operation next failed => (next, if operation.mayFail then failed else none)
  | .call _ _ _ next panicked => (next, panicked)
  | .ret | .unwind | .halt => (none, none)

def Instruction.places : Instruction → Option Place × List Place
  | .op operation .. => operation.places
  | .call to _ argument .. => (to, [argument])
  | .ret => (none, [resultPlace])
  | .unwind | .halt => (none, [])

/-- For each instruction, the locals whose values may still be used, as the bits of a number. -/
def Function.liveness (function : Function) : Array Nat := Id.run do
  let mut live := Array.replicate function.code.size 0
  let mut changed := true
  while changed do
    changed := false
    for index in (List.range function.code.size).reverse do
      let instruction := function.code.getD index .halt
      let (next, failed) := instruction.edges
      let (written, read) := instruction.places
      let mut now := (next.map (live.getD · 0)).getD 0
      if let some ⟨var, path⟩ := written then
        if path ≠ [] then now := now ||| 1 <<< var
        else if now.testBit var then now := now ^^^ 1 <<< var
      now := read.foldl (· ||| 1 <<< ·.var) (now ||| (failed.map (live.getD · 0)).getD 0)
      if now ≠ live[index]! then
        live := live.set! index now
        changed := true
  return live

/-- How many edges lead to each instruction, the function's entry among them. -/
def Function.arrivals (function : Function) : Array Nat :=
  function.code.foldl (init := (Array.replicate function.code.size 0).set! 0 1) fun counts i =>
    (i.edges.1.toList ++ i.edges.2.toList).foldl (·.modify · (· + 1)) counts

/-- A forward analysis of one function. -/
structure Analysis (m : Type → Type) (State : Type) where
  initial : State
  successors : Nat → Instruction → State → m (List (Nat × State))
  /-- Forgets what no longer matters at an instruction. -/
  prune : Nat → State → State
  implies : State → State → Bool
  join : State → State → State

/-- A state for each instruction that is reached. It is quickest if most edges go forward. -/
@[specialize] def Analysis.solve {m : Type → Type} [Monad m] {State : Type}
    (analysis : Analysis m State) (function : Function) : m (Array (Option State)) := do
  let arrivals := function.arrivals
  let mut states := (Array.replicate function.code.size none).set! 0 (some analysis.initial)
  let mut pending := (Array.replicate function.code.size false).set! 0 true
  while pending.contains true do
    for index in [:function.code.size] do
      let (true, some state) := (pending[index]!, states[index]!) | continue
      pending := pending.set! index false
      for (next, state) in ← analysis.successors index (function.code.getD index .halt) state do
        let mut state := analysis.prune next state
        if let some old := states.getD next none then
          if arrivals[next]! > 1 then
            if analysis.implies state old then continue
            state := analysis.join old state
        states := states.setIfInBounds next state
        pending := pending.setIfInBounds next true
  return states

end Tenure

import Std.Data.HashMap
import Tenure.Infer.Flow
import Tenure.Infer.Regions

/-!
# Finding the view check's certificate

Each function is analysed once for each picture that its callers give it, and again whenever the
summary of one of its callees grows.
-/

namespace Tenure

/-- A function under one picture. -/
structure Job where
  annotation : Annotation
  regionTypes : List Target := []
  /-- The jobs that have used its summary. -/
  callers : List Nat := []
  deriving Inhabited

structure Inference where
  jobs : Array Job
  known : Std.HashMap (Entry × List Target) Nat := {}
  /-- The jobs to do again. -/
  stale : List Nat := []
  /-- The calls of the job in hand, by instruction. -/
  calls : Array (Nat × Binding) := #[]

abbrev InferM := StateM Inference

/-- The locals that views may point into. -/
def Loans.viewed (state : Loans) : List Base :=
  state.contents.flatMap fun (_, contents) =>
    contents.filterMap fun (_, aim) => (aim.map (·.name.base)).filter (·.isVar)

/-- Forgets the locals that are neither `live` nor viewed. -/
def Loans.prune (state : Loans) (live : Nat → Bool) : Loans :=
  let viewed := state.viewed
  { contents := state.contents.filterMap fun
      | (.var var, contents) =>
        if live var || viewed.contains (.var var) then some (.var var, contents.simplify) else none
      | (base, contents) => some (base, contents.simplify)
    above := state.above.filter fun (var, place) => live var && live place.var }

/-- What the instructions of an annotation write outside its call. -/
def Annotation.outsideWrites (self : Annotation) (code : Array Instruction) (jobs : Array Job) :
    List (Nat × Pattern) := Id.run do
  let mut found := []
  for instruction in code, state in self.states, (callee, binding) in self.calls do
    let some state := state | continue
    let writes := match instruction with
      | .op op .. => state.writesOf self.summary.toEntry op
      | .call .. => binding.writes jobs[callee]!.annotation.summary {} state
      | _ => []
    for write in writes do
      if let .region index := write.name.base then found := found.insert (index, write.name.pattern)
  return found

/-- The summary, grown to allow all that the annotation's states do. -/
def Annotation.summarise (self : Annotation) (typing : Typing) (jobs : Array Job) : Summary := Id.run do
  let code := (typing.program.function typing.function).code
  let mut summary := self.summary
  let grow (exit : Option Loans) (state : Loans) (kept : Base → Bool) : Loans :=
    let state := typing.widen { contents := state.leaving.contents.filter (kept ·.1) }
    (exit.map fun exit => typing.widen (exit.join state)).getD state
  for instruction in code, state in self.states do
    match instruction, state with
    | .ret, some state =>
      summary := { summary with
        returns := grow summary.returns state fun base => !base.isVar || base = resultPlace.name.base }
    | .unwind, some state => summary := { summary with unwinds := grow summary.unwinds state (!·.isVar) }
    | _, _ => pure ()
  return { summary with writes := typing.widenWrites (self.outsideWrites code jobs ++ summary.writes) }

def Summary.within (summary old : Summary) : Bool :=
  summary.writes.all old.writes.contains &&
    summary.returns.all (old.returns.any ·.implies) && summary.unwinds.all (old.unwinds.any ·.implies)

section

variable (program : Program)

mutual

/-- The job for a callee under a picture, done as far as recursion allows. -/
partial def request (caller : Nat) (entry : Entry) (regionTypes : List Target) : InferM Nat := do
  let id ← match (← get).known[(entry, regionTypes)]? with
    | some id => pure id
    | none =>
      let id := (← get).jobs.size
      modify fun s => { s with
        jobs := s.jobs.push { annotation := { summary := { toEntry := entry } }, regionTypes }
        known := s.known.insert (entry, regionTypes) id }
      settle id
      pure id
  modify fun s => { s with
    jobs := s.jobs.modify id fun job => { job with callers := job.callers.insert caller } }
  return id

/-- Does a new job, and then any job that is as new and has gone stale. -/
partial def settle (first : Nat) : InferM Unit := do
  let outer ← modifyGet fun s => (s.calls, { s with calls := #[], stale := first :: s.stale })
  while true do
    let some id := ((← get).stale.max?).filter (first ≤ ·) | break
    modify fun s => { s with stale := s.stale.erase id }
    analyse id
  modify ({ · with calls := outer })

/-- A local that is viewed on just one path to a join is `pinned`, or the other would forget it. -/
partial def solve (id : Nat) (entry : Entry) (typing : Typing) (pinned : List Base) :
    InferM (Array (Option Loans)) := do
  let function := program.function entry.function
  let live := function.liveness
  modify ({ · with calls := .replicate function.code.size default })
  let states ← Analysis.solve (function := function)
    { initial := entry.initial
      successors index instruction state := do
        let mut (callee, binding) : Summary × Binding := default
        if let .call _ target argument .. := instruction then
          let (inner, types, bound) := (state.calling argument).bind typing entry target argument
          let job ← request id inner types
          modify fun s => { s with calls := s.calls.set! index (job, bound) }
          (callee, binding) := ((← get).jobs[job]!.annotation.summary, bound)
        return (state.successors entry callee binding instruction).map fun (next, state) =>
          (next, if next ≤ index then typing.widen state else state)
      prune index state :=
        state.prune fun var => (live.getD index 0).testBit var || pinned.contains (.var var)
      implies := Loans.implies
      join := Loans.join }
  let lost := (states.zip function.arrivals).toList.flatMap fun
    | (some state, _ + 2) => state.viewed.filter fun base =>
      (state.contents.lookup base).isNone && !pinned.contains base
    | _ => []
  if lost.isEmpty then return states else solve id entry typing (lost.eraseDups ++ pinned)

partial def analyse (id : Nat) : InferM Unit := do
  let job := (← get).jobs[id]!
  let old := job.annotation.summary
  let typing : Typing := ⟨program, old.function, job.regionTypes⟩
  let states ← solve id old.toEntry typing []
  let annotation : Annotation := ⟨old, states, (← get).calls⟩
  let summary := annotation.summarise typing (← get).jobs
  let settled := summary.within old
  modify fun s => { s with
    stale := if settled then s.stale else s.jobs[id]!.callers.foldl (·.insert ·) s.stale
    jobs := s.jobs.modify id
      ({ · with annotation := if settled then annotation else { annotation with summary } }) }

end

/-- A call: the caller's annotation, and the instruction. -/
abbrev Site := Nat × Nat

/-- The certificate, without the jobs that only earlier rounds needed; and for each of its
annotations, a call that leads to it. -/
def inferViews : Certificate × Array (Option Site) := Id.run do
  let entry : Job := { annotation := { summary := { function := 0 } } }
  let jobs := (settle program 0 |>.run { jobs := #[entry] }).2.jobs
  let mut order : Array (Nat × Option Site) := #[(0, none)]
  let mut numbers : Std.HashMap Nat Nat := {(0, 0)}
  let mut certificate : Certificate := #[]
  while certificate.size < order.size do
    let mut annotation := jobs[order[certificate.size]!.1]!.annotation
    for (instruction, index) in (program.function annotation.summary.function).code.zipIdx do
      let (.call .., some _) := (instruction, annotation.states[index]!) | continue
      let (callee, binding) := annotation.calls[index]!
      if !numbers.contains callee then
        numbers := numbers.insert callee order.size
        order := order.push (callee, some (certificate.size, index))
      annotation := { annotation with calls := annotation.calls.set! index (numbers[callee]!, binding) }
    certificate := certificate.push annotation
  return (certificate, order.map (·.2))

end

end Tenure

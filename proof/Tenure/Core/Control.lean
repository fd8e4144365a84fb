import Tenure.Core.Lifetimes
import Tenure.Core.Storage

/-! # Blocks and their exits -/

namespace Tenure.Expand

/-- What decides which variant a place holds: each view and index on the way, and the enum
itself. -/
def sights (place : Place) : List Place :=
  (place.steps.zipIdx.flatMap fun
    | (.target _, taken) => [{ place with steps := place.steps.take taken }]
    | (.index index, _) => [{ var := index }]
    | (.range low high, _) => [{ var := low }, { var := high }]
    | _ => []) ++ [place]

/-- Finds out beforehand which hidden locals a place will need. -/
def survey (place : Core.Place) : Emit Unit := do
  let mut sights := 1
  for (step, taken) in place.steps.zipIdx do
    match step with
    | .field _ | .inner => pure ()
    | .target => sights := sights + 1
    | .element index => standIn index; sights := sights + 1
    | .range low high => standIn low; standIn high; sights := sights + 2
    | .payload tag _ =>
      let key := ({ place with steps := place.steps.take taken }, tag)
      unless (← get).watches.contains key do
        let watches ← (List.range sights).mapM fun _ => do newLocal (← program).watch.type
        modify fun d => { d with
          watches := d.watches.insert key watches
          watchesFrom := d.watchesFrom.alter place.var fun others => watches ++ others.getD [] }
where
  /-- An index must be in a true local, so a parameter goes to one before anything else is done. -/
  standIn (var : Var) : Emit Unit := do
    let some mode ← modeOf var | return
    if var = 0 || mode = .inout || ((← get).standIns.lookup var).isSome then return
    let copy ← newLocal (← typeOfLocal var)
    emit (if mode = .sink then .move copy var else .copy copy var)
    modify fun d => { d with standIns := (var, copy) :: d.standIns }

def surveyBlock (block : Core.Block) : Emit Unit := do
  for instruction in block.instructions do
    if let some place := instruction.result then survey place
    for operand in instruction.operands do
      let .place use place := operand | continue
      survey place
      if use = .inout && instruction.op != .end && place.steps.isEmpty then
        modify fun d => { d with exposed := d.exposed.insert place.var }
  unless block.exit matches .ifPresent .. do block.exit.subject.forM survey

def switchValue (subject : Core.Operand) (cases : List (Nat × Label)) (other : Label) :
    Emit Unit := do
  let input ← findOperand subject
  let place : Place ← if input.literal.isNone && input.use = .copy then pure input.place else do
    checkAll [input] none
    pure ↑(← input.take)
  let cases := cases.map fun (value, block) => (value, labelOf block)
  finish (.switch place cases (labelOf other) (← edgeOf [input.toFound]))

/-- The edge of a variant whose payload is used sets the watches that will vouch for it, and looks
again under them. -/
def switchVariant (subject : Core.Place) (targets : List (Label × Nat)) (other : Label) :
    Emit Unit := do
  let core ← program
  let found ← find subject
  let failed ← edgeOf [found]
  if let (.enum #[_], [(only, _)]) := (core.kind found.type, targets) then
    look [found.place] failed
    return ← finish (.goto (labelOf only))
  let edges ← targets.mapM fun (target, tag) => do
    let watches := (← get).watches.getD (subject, tag) []
    return (tag, ← if watches.isEmpty then pure (labelOf target) else newLabel, watches, target)
  finish (.switch found.place (edges.map fun (tag, label, _) => (tag, label)) other failed)
  for (tag, label, watches, target) in edges do
    if watches.isEmpty then continue
    enter label
    for (watch, sight) in watches.zip (sights found.place) do
      forget watch
      emit (.borrow watch (sight.then [.shell]) core.watch)
    finish (.switch found.place [(tag, labelOf target)] impossible impossible)

def exit : Core.Exit → Emit Unit
  | .goto target => finish (.goto (labelOf target))
  | .branch condition yes no => switchValue condition [(0, no)] yes
  | .switchValue subject cases other => switchValue subject cases other
  | .switchVariant subject targets => switchVariant subject targets.zipIdx impossible
  | .ifVariant subject tag yes no => switchVariant subject [(yes, tag)] (labelOf no)
  | .ifPresent subject yes no => do
    let place := (← find subject).value
    let path := place.steps.filterMap fun
      | .field part | .item part | .payload part => some part
      | _ => none
    finish (.test place.var path (labelOf yes) (labelOf no))
  | .ret => finish (.goto returning)
  | .unwind => finish (.goto unwinding)
  | .trap => finish .halt

/-- One place is in the other, as far as can be told without the indices. -/
def mayOverlap (a b : Place) : Bool :=
  let way (place : Place) := place.steps.filterMap fun
    | .witness _ | .elements | .range .. => none
    | .item _ | .index _ => some (Step.item 0)
    | step => some step
  a.var = b.var && ((way a).zip (way b)).all fun (first, second) => first = second

/-- A place that is both moved and passed. What is behind a shared view does not need that view. -/
def contested (inputs : List Input) : Option Place :=
  let passed := inputs.filter fun input =>
    !input.isValue && !input.place.steps.any (· matches .target { exclusive := false, .. })
  (inputs.find? fun input => input.use = .move && passed.any (mayOverlap input.value ·.place)).map
    (·.value)

/-- Writes one instruction or exit. -/
@[inline] def step (block position : Nat) (onPanic : Option Label) (write : Emit Unit) :
    Emit Unit := do
  mark block position
  withReader ({ · with panicked := (onPanic.map labelOf).getD impossible }) write
  releaseHidden

/-- Forgets the watches of a local that is done with, and the local too unless it may be viewed. -/
def retire (viewed : Core.Locals) (var : Var) : Emit Unit := do
  for watch in (← get).watchesFrom.getD var [] do forget watch
  unless viewed.testBit var || (← modeOf var).isSome || (← program).isScalar (← typeOfLocal var) do
    forget var

def body (code : Core.Body) : Emit Unit := do
  let (blocks, viewed, finished) := (code.blocks, code.viewed, code.finished)
  -- The result holds nothing yet, and this tells the view check so.
  forget (0 : Var)
  blocks.forM surveyBlock
  finish (.goto (labelOf 0))
  for (block, index) in blocks.zipIdx do
    enter (labelOf index)
    finished[index]!.atHead.toList.forM (retire viewed)
    for (instruction, position) in block.instructions.zipIdx do
      step index position instruction.onPanic do
        let (inputs, result) ← findPlaces instruction
        -- The watch is a fault to the view check, which unlike the ownership check skips no branch.
        match contested inputs with
        | some place => keepApart place (execute instruction inputs result)
        | none => execute instruction inputs result
      finished[index]!.after[position]!.forM (retire viewed)
    step index block.instructions.size block.onPanic (exit block.exit)

/-- Both exits end the `sink` parameters. The checks see to the true locals. -/
def exits : Emit Unit := do
  let core ← program
  let function := (← read).function
  let endParameters : Emit Unit := do
    for ((mode, _), var) in function.parameters.zipIdx 1 do
      if mode = .sink then endLocal var
  enter returning
  endParameters
  if core.isScalar function.result && core.kind function.result matches .struct _ &&
      (core.type function.result).isCopy then
    emit (.compute (some (0 : Var)) (constantly 0) [])
  finish .ret
  enter unwinding
  endParameters
  forget (0 : Var)
  finish .unwind

end Tenure.Expand

import Tenure.Core.Control
import Tenure.Core.Parallel

/-!
# The meaning of Core

A Core program does what the kernel machine does with its expansion.
-/

namespace Tenure

namespace Expand

/-- Something outside the theorem. It is in that kernel function, at that instruction of Core. -/
structure Refusal where
  what : String
  function : Nat
  block : Label
  position : Nat

/-- The entry makes the globals, and then runs Core's own. -/
def startUp : Emit Unit := do
  let core ← program
  for (global, index) in core.globals.zipIdx do
    if let (.constant value, false) := (global.origin, core.isEmptySlice global) then
      emit (.define index (← constant global.type value))
    releaseHidden
  for (global, index) in core.globals.zipIdx do
    if let .initializer function := global.origin then emit (.define index (← invoke function []))
    releaseHidden
  emit (.compute none identity [↑(← invoke core.entry [])])
  finish .ret
  enter unwinding
  finish .unwind

def definition (id : Core.FunctionId) : Emit Unit := do
  let function := (← read).function
  match function.kind with
  | .defined code => body code
  | .dispatch targets => dispatch targets
  | .host | .foreign =>
    let inputs := (← parameters).map fun input =>
      if input.isValue then { input with use := .copy } else input
    let isNever := (← program).kind function.result matches .enum #[]
    callOutside id inputs
      (if isNever then none else some { place := (0 : Var), type := function.result })
    finish (if isNever then .halt else .goto returning)
  exits

def signature (core : Core.Program) (function : Core.Function) : List Parameter :=
  ⟨.result, .one function.result⟩ :: function.parameters.map fun
    | (.lent, type) => ⟨.lent, core.target type⟩
    | (.inout, type) => ⟨.inout, core.target type⟩
    | (.sink, type) => ⟨.sink, .one type⟩

/-- One function of the kernel program, and where its code came from. -/
def function (core : Core.Program) (index : Nat) : Except Refusal (Function × Array Mark) :=
  match index with
  | 0 => run default [] #[] 0 startUp
  | id + 1 =>
    let source := core.function id
    let (locals, blocks) := match source.kind with
      | .defined body => (body.locals.map (source.types.getD · 0), body.blocks.size)
      | _ => ((source.result :: source.parameters.map (·.2)).toArray, 0)
    run source (signature core source) locals blocks (definition id)
where
  run source parameters locals blocks (write : Emit Unit) :=
    match write ⟨core, source, unwinding⟩
      { locals, blocks := .replicate (labelOf blocks) .halt } with
    | .ok _ draft => .ok (⟨parameters, draft.locals, draft.blocks⟩, draft.marks)
    | .error what draft =>
      let mark := draft.marks.back?.getD default
      .error ⟨what, index, mark.block, mark.position⟩

end Expand

def expand (core : Core.Program) : Except Expand.Refusal Program := do
  let functions ← (inParallel (core.functions.size + 1) ((·.1) <$> Expand.function core ·)).mapM id
  return ⟨core.kernelTypes, core.globals.map core.globalType, functions.toArray⟩

end Tenure

import Tenure.Core.Operands

/-! # Calls, and the functions that dispatch them -/

namespace Tenure.Expand

/-- Calls with arguments that are ready, and gives the result in a carrier. -/
def invoke (callee : Core.FunctionId) (arguments : List Place) : Emit Var := do
  let result ← carrier ((← program).function callee).result
  write (.call (functionOf callee) (result :: arguments) (← panicked))
  return result

def Input.isValue (input : Input) : Bool := input.use = .copy || input.use = .move

/-- A place is passed as it is, and a value in a carrier, which the callee empties. -/
def Input.pass (input : Input) (callee : Core.FunctionId) (parameter : Var) : Emit Place := do
  if input.isValue then return ↑(← input.carry (functionOf callee, parameter))
  else return input.place

def call (callee : Core.FunctionId) (inputs : List Input) (result : Option Found) : Emit Unit := do
  probe ((inputs.filter fun input =>
    if input.isValue then input.indexed else input.indirect).map (·.toFound))
  let count := ((← program).function callee).parameters.length
  let arguments ← ((inputs.take count).zipIdx 1).mapM fun (input, var) => input.pass callee var
  -- A variadic C function is given more than it declares.
  for input in inputs.drop count do discard input.take
  give result (← invoke callee arguments)

/-- A function's own parameters, as operands. -/
def parameters : Emit (List Input) := do
  return (← read).function.parameters.zipIdx 1 |>.map fun ((mode, type), (var : Var)) =>
    { place := var, type,
      use := match mode with | .lent => .lent | .inout => .inout | .sink => .move }

/-- Passes the inputs on. One of a `Copy` type may be lent here and `sink` there, or the reverse. -/
def forward (target : Core.FunctionId) (inputs : List Input) : Emit Unit := do
  let inputs := inputs.zipWith (ys := ((← program).function target).parameters)
    fun input (mode, _) =>
    if mode != .sink then { input with use := .lent }
    else if input.isValue then input else { input with use := .copy }
  call target inputs (some { place := (0 : Var), type := (← read).function.result })

def dispatch (targets : Array Core.FunctionId) : Emit Unit := do
  let subject :: others ← parameters | throw "a dispatch on nothing"
  match (← program).kind subject.type with
  | .fnPointer members =>
    let labels ← members.toList.mapM fun member => return (member, ← newLabel)
    finish (.switch subject.place labels impossible none)
    for (member, label) in labels do
      enter label
      forward member others
      leave
  | .dyn members =>
    if subject.isValue then
      let cases := (members.zip targets).zipIdx
      let labels ← cases.toList.mapM fun (_, tag) => return (tag, ← newLabel)
      finish (.switch subject.place labels impossible none)
      for (((member, target), tag), _, label) in cases.toList.zip labels do
        enter label
        let value ← unwrap subject.place.var tag member.type
        forward target ({ subject with place := value, type := member.type } :: others)
        leave
    else
      forMember subject.place members.size fun tag place => do
        forward targets[tag]! ({ subject with place, type := members[tag]!.type } :: others)
        releaseHidden
      leave
  | _ => throw "a dispatch on a type that has no members"
where
  leave : Emit Unit := do
    finish (.goto returning)
    releaseHidden

end Tenure.Expand

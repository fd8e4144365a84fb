import Tenure.Machine.Memory

/-!
# The machine

It never looks at a type. Scalars have no values, so each step takes a `choice` that stands for
whatever they would have decided: which way a branch goes, which element an index picks, and
whether a check panics.
-/

namespace Tenure

/-- One call of a function. -/
structure Scope where
  depth : Nat
  function : Nat

def Scope.root (scope : Scope) (var : Nat) : Root := ⟨scope.depth, scope.function, var⟩

def Scope.address (scope : Scope) (place : Place) : Address := ⟨scope.root place.var, place.path⟩

def Scope.owns (scope : Scope) (program : Program) (root : Root) : Bool :=
  root = scope.root root.var ∧ root.var < (program.function scope.function).locals.size

def Value.open : Value → Except Fault (Duty × List Nat × (Nat → Value))
  | .node duty keys part => .ok (duty, keys, part)
  | .hole => .error .doubleFree
  | .view _ => .error .confusion

def unusedKey (keys : List Nat) : Nat := keys.foldr (fun key least => max (key + 1) least) 0

/-- Whether the operation succeeds, and the memory after it. -/
def Op.execute (scope : Scope) (choice : Nat) (m : Memory) : Op → Except Fault (Bool × Memory)
  | .make to duty parts => do
    return (true, ← m.store (scope.address to) (.node duty parts fun _ => .hole))
  | .wrap to duty variant source => do
    let (value, m) ← m.take (scope.address source)
    return (true, ← m.store (scope.address to) (.node duty [variant] fun _ => value))
  | .move to source => do
    let (value, m) ← m.take (scope.address source)
    return (true, ← m.store (scope.address to) value)
  | .drop place => do
    let (value, m) ← m.take (scope.address place) .doubleFree
    require (value.within .free) .skippedDestructor
    return (true, m)
  | .release place => do
    let (_, keys, part) ← (← m.find (scope.address place)).open
    require (keys.all fun i => (part i).within .nothing) .leak
    return (true, m.put (scope.address place) .hole)
  | .vacate place => do
    let (_, keys, _) ← (← m.find (scope.address place)).open
    return if keys.isEmpty then (true, m.put (scope.address place) .hole) else (false, m)
  | .clear place => do
    return (true, ← m.store (scope.address place) .hole)
  | .inspect place => do
    require (m.holds (scope.address place)) .absent
    return (true, m)
  | .test place =>
    return (m.holds (scope.address place), m.endViews (controlling (scope.address place)))
  | .borrow to source exclusive => do
    let _ ← m.read (scope.address source)
    return (true, ← m.store (scope.address to) (.view (some ⟨scope.address source, exclusive⟩)))
  | .project to view path exclusive => do
    let (pointer, target) ← m.follow (scope.address view)
    require (target.get path).isSome .noSuchPart
    require (pointer.exclusive || !exclusive) .readOnly
    let part := ⟨pointer.address.extend path, exclusive⟩
    return (true, ← m.store (scope.address to) (.view (some part)))
  | .select to view variant => do
    let (pointer, target) ← m.follow (scope.address view)
    let key := variant.getD choice
    if (target.get [key]).isSome then
      let part := ⟨pointer.address.extend [key], pointer.exclusive⟩
      return (true, ← m.store (scope.address to) (.view (some part)))
    else return (false, m)
  | .load to view => do
    let (_, target) ← m.follow (scope.address view)
    require (target.within .nothing) .copiedOwner
    return (true, ← m.store (scope.address to) target)
  | .swap left right => do
    let (p, first) ← m.follow (scope.address left)
    let (q, second) ← m.follow (scope.address right)
    require (p.exclusive && q.exclusive) .readOnly
    -- If one is a part of the other, writing the greater ends the view of the lesser.
    require (!inside p.address q && !inside q.address p) .endedView
    let m := m.replace p.address second
    return (true, m.replace q.address (first.endViews (inside p.address)))
  | .push view source => do
    let (value, m) ← m.take (scope.address source)
    let (pointer, target) ← m.follow (scope.address view)
    require pointer.exclusive .readOnly
    let (duty, keys, part) ← target.open
    let key := unusedKey keys
    let longer := .node duty (key :: keys) fun i => if i = key then value else part i
    return (true, m.replace pointer.address longer)
  | .pop to view => do
    let (pointer, target) ← m.follow (scope.address view)
    require pointer.exclusive .readOnly
    let (duty, keys, part) ← target.open
    if choice ∈ keys then
      let m := m.replace pointer.address (.node duty (keys.filter (· ≠ choice)) part)
      let value := (part choice).endViews (inside pointer.address)
      return (true, ← m.store (scope.address to) value)
    else return (false, m)
  | .choose => return (choice = 0, m)

/-- Ends the storage of a call's locals, and so the views of them in memory and in `result`. -/
def Scope.leave (scope : Scope) (program : Program) (m : Memory) (result : Option Value) :
    Except Fault (Option Value × Memory) := do
  let count := (program.function scope.function).locals.size
  require ((List.range count).all fun var => (m (scope.root var)).within .nothing) .leak
  let ends := fun pointer : Pointer => scope.owns program pointer.address.root
  return (result.map (·.endViews ends),
    fun root => if scope.owns program root then .hole else (m root).endViews ends)

/-- A call that waits for its callee. -/
structure Caller where
  function : Nat
  to : Place
  next : Nat
  panicked : Nat

inductive State
  | running (function instruction : Nat) (callers : List Caller) (memory : Memory)
  /-- The entry has returned or unwound. -/
  | finished (memory : Memory)
  | halted

/-- Goes on in the caller, with a result or else by its panic edge. -/
def resume : List Caller → Option Value → Memory → Except Fault State
  | [], result, m => do
    require (result.all (·.within .nothing)) .leak
    return .finished m
  | caller :: callers, some value, m => do
    let m ← m.store (Scope.address ⟨callers.length, caller.function⟩ caller.to) value
    return .running caller.function caller.next callers m
  | caller :: callers, none, m => return .running caller.function caller.panicked callers m

def step (program : Program) (choice : Nat) : State → Except Fault State
  | .running function index callers m =>
    let scope : Scope := ⟨callers.length, function⟩
    match (program.function function).code[index]? with
    | some (.op op next failed) => do
      let (succeeded, m) ← op.execute scope choice m
      return .running function (if succeeded then next else failed) callers m
    | some (.call to callee argument next panicked) => do
      let (value, m) ← m.take (scope.address argument)
      let m ← m.store (Scope.address ⟨callers.length + 1, callee⟩ argumentPlace) value
      return .running callee 0 (⟨function, to, next, panicked⟩ :: callers) m
    | some .ret => do
      let (value, m) ← m.take (scope.address resultPlace)
      let (result, m) ← scope.leave program m (some value)
      resume callers result m
    | some .unwind => do
      let (result, m) ← scope.leave program m none
      resume callers result m
    | some .halt => return .halted
    | none => throw .wildJump
  | state => return state

/-- The state after one step for each choice, or the first fault on the way. -/
def run (program : Program) (choices : List Nat) : Except Fault State :=
  choices.foldlM (fun state choice => step program choice state) (.running 0 0 [] .empty)

end Tenure

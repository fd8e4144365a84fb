/-!
# The kernel

The few operations in which the meaning of every Core instruction is spelled out. Types,
functions, locals, blocks and globals are named by their index.
-/

namespace Tenure

abbrev TypeId := Nat
abbrev Var := Nat
abbrev Label := Nat

/-- What must be done before a value may be forgotten. A greater duty is a heavier one. -/
abbrev Duty := Nat

abbrev Duty.nothing : Duty := 0
abbrev Duty.free : Duty := 1
abbrev Duty.destroy : Duty := 2
/-- That of a handle or a mark, which only its own operation discharges. -/
abbrev Duty.account : Duty := 3

/-! ## Values -/

inductive Key
  /-- A field, an element or a variant. -/
  | part (index : Nat)
  /-- What a value is apart from its parts: its tag, its length, or where it points. -/
  | shell
  deriving DecidableEq, Hashable, Inhabited

/-- A thread's number and then those of its spawners, but for the first thread, which has none. -/
abbrev ThreadId := List Nat

/-- Storage that is used again for another type is another root. -/
inductive Root
  | stack (thread : ThreadId) (index : Nat) (type : TypeId)
  | global (index : Nat)
  /-- What a vault holds. -/
  | vault (share : Nat) (type : TypeId)
  deriving DecidableEq, Inhabited

/-- A value is a tree that contains all that it owns, so an address is a root and a path. -/
structure Address where
  root : Root
  path : List Key := []
  deriving DecidableEq, Inhabited

/-- What a wide pointer has besides an address. -/
inductive Window
  | whole
  /-- A slice: the elements from `low` up to `high`. -/
  | range (low high : Nat)
  /-- A `dyn`: the whole, and which of the members' types it has. -/
  | member (tag : Nat)
  deriving DecidableEq, Inhabited

structure Region where
  address : Address
  window : Window := .whole
  deriving DecidableEq, Inhabited

/-- A type of view. -/
structure Kind where
  type : TypeId
  exclusive : Bool
  /-- A *mark* is a view of nothing, with a duty. Some marks make up a thread's handle. -/
  marks : Bool := false
  deriving DecidableEq, Hashable, Inhabited

structure View where
  /-- When it was made. No two views share this, unless they are copies. -/
  birth : Nat
  region : Region
  kind : Kind
  deriving DecidableEq, Inhabited

/-- What a handle is to its share. -/
inductive Tie
  /-- One of the owners of a frozen value. -/
  | strong
  | weak
  /-- The owner of a *vault*: a lock's place for a value, which any thread may put or take. -/
  | vault
  /-- A reader of the value in a vault. -/
  | peek
  deriving DecidableEq, Inhabited

inductive Value
  /-- Never assigned, moved away or freed. -/
  | hole
  | scalar (bits : Nat)
  | view (view : View)
  /-- A struct, an array or a list. A box is a struct with a duty, and a buffer a box of a list. -/
  | node (duty : Duty) (parts : Array Value)
  /-- An enum or a `dyn`. -/
  | variant (duty : Duty) (tag : Nat) (payload : Value)
  /-- A frozen value is addressed through each handle to it, so the handle repeats it. -/
  | handle (share : Nat) (tie : Tie) (payload : Value)
  deriving Inhabited

/-! ## Types -/

/-- What a view or a parameter points to. -/
inductive Target
  | one (type : TypeId)
  | slice (element : TypeId)
  /-- A value of the type of any one variant of this sum. -/
  | member (sum : TypeId)
  /-- A shell, through which nothing can be read. -/
  | shell
  /-- Nothing: the view is a mark. -/
  | mark
  deriving DecidableEq, Hashable, Inhabited

inductive Shape
  | scalar
  | record (fields : Array TypeId)
  | sum (variants : Array TypeId)
  | list (element : TypeId)
  | array (element : TypeId) (length : Nat)
  | view (target : Target) (exclusive : Bool)
  | handle (tie : Tie) (content : TypeId)
  deriving DecidableEq, Inhabited

/-- How threads may meet in a share or a cell. -/
inductive Sharing
  | atomic
  /-- They may not: it is changed by ordinary reads and writes. -/
  | plain
  /-- A lock's vault. It is atomic, and what goes into it must pass the crossing check. -/
  | sealed
  deriving DecidableEq, Inhabited

structure Ty where
  shape : Shape
  /-- The duty of the value itself, whatever its parts have. -/
  duty : Duty := .nothing
  sharing : Sharing := .atomic
  deriving Inhabited

/-! ## Code -/

/-- A step that *fails* leaves the operation undone, and takes its failure edge. -/
inductive Step
  | field (index : Nat)
  /-- An array's element at a fixed index. -/
  | item (index : Nat)
  | payload (tag : Nat)
  /-- The payload of a `dyn`, whichever member it is. -/
  | content
  /-- What a strong handle or a peek stands for, to be read. -/
  | frozen
  /-- All the elements of a list or an array, as a slice. -/
  | elements
  /-- Fails if the index is out of the slice's range. -/
  | index (index : Var)
  /-- Fails if the bounds are out of the slice's range. -/
  | range (low high : Var)
  /-- What a view points to. -/
  | target (kind : Kind)
  /-- Sees a value as that member of a `dyn`. -/
  | upcast (sum : TypeId) (tag : Nat)
  /-- Fails if the `dyn` is another member. -/
  | downcast (tag : Nat)
  | shell
  /-- Goes nowhere, but the view in that local may not have ended. -/
  | witness (view : Var)
  deriving DecidableEq, Hashable, Inhabited

structure Place where
  var : Var
  steps : List Step := []
  deriving DecidableEq, Hashable, Inhabited

/-- Arithmetic, or a function of the runtime. It is shown its operands, and gives a number. -/
structure Primitive where
  code : Nat
  numbers : List Nat := []
  deriving Inhabited

/-- The ways to be rid of a value. -/
inductive Disposal
  /-- No duty is left in it. -/
  | forget
  /-- It is whole, and needs only its memory freed. -/
  | free
  /-- Its own duty is discharged, as its parts have none left. -/
  | release
  /-- It is a list, and fails unless it is empty. -/
  | vacate
  deriving DecidableEq, Inhabited

/-- A `Var` here is a local that is no parameter. One named `to` must hold nothing. -/
inductive Op
  | discard (place : Place) (how : Disposal)
  /-- Fails if the primitive does. -/
  | compute (to : Option Place) (primitive : Primitive) (operands : List Place)
  /-- The value may have holes, to be filled by `store`, but no views. -/
  | literal (to : Var) (value : Value)
  | copy (to : Var) (source : Place)
  | borrow (to : Var) (source : Place) (kind : Kind)
  /-- Views the two sides of `middle` in a slice. Fails if that is out of range. -/
  | split (left right : Var) (source : Place) (middle : Var) (kind : Kind)
  /-- `argument`, a function and a parameter, tells the checker where the value is going. -/
  | move (to : Var) (source : Place) (argument : Option (Nat × Var) := none)
  /-- Moves between a list and an array. Fails if the length is given and is not the value's. -/
  | convert (to source : Var) (length : Option Nat)
  /-- Forgets what the place holds, and moves `source` there. -/
  | store (place : Place) (source : Var)
  | exchange (place : Place) (other : Var)
  /-- Fails if one place is in the other. -/
  | swap (first second : Place)
  /-- Fails if the index is out of range. -/
  | insert (list index source : Var)
  /-- Fails if the index is out of range. -/
  | remove (to list index : Var)
  /-- Gives a global its value for ever. Fails if it has one. -/
  | define (global : Nat) (source : Var)
  /-- Views a global. Fails if it has no value. -/
  | global (to : Var) (global : Nat) (type : TypeId)
  /-- Views a slice of no elements. -/
  | empty (to : Var) (kind : Kind)
  /-- Freezes the one element of a list, and gives its first handle. Fails if there is not one. -/
  | freeze (to source : Var) (content : TypeId) (sharing : Sharing)
  /-- Gives another handle, strong or weak. Fails to give a strong one once the value has gone. -/
  | clone (to : Var) (source : Place) (tie : Tie)
  /-- Gives up a handle, for a list that has the value if this was its last owner and else nothing.
  Fails if `onlyLast` and it is not, and for a vault that is full. -/
  | unshare (to source : Var) (onlyLast : Bool)
  /-- Makes an empty vault. -/
  | build (to : Var) (content : TypeId) (sharing : Sharing)
  /-- Fails if the vault is full. -/
  | put (vault : Place) (source : Var)
  /-- Fails if the vault is empty, or has readers. -/
  | take (to : Var) (vault : Place)
  /-- Fails if the vault is empty. -/
  | peek (to : Var) (vault : Place)
  deriving Inhabited

inductive Code
  | op (op : Op) (failed : Option Label) (next : Code)
  /-- Each parameter stands for its argument's place. -/
  | call (callee : Nat) (arguments : List Place) (panicked : Label) (next : Code)
  /-- Calls a function of one `sink` parameter on a new thread, and gives a record of new marks. -/
  | spawn (to : Var) (callee : Nat) (job : Var) (marks : List Kind) (next : Code)
  /-- Waits for the thread whose marks these are, and gives its result. -/
  | join (to handle : Var) (next : Code)
  | goto (label : Label)
  /-- Branches on a scalar or a tag. -/
  | switch (place : Place) (cases : List (Nat × Label)) (other : Label) (failed : Option Label)
  /-- Branches on whether a part of a local is there. -/
  | test (var : Var) (path : List Nat) (present absent : Label)
  | ret
  | unwind
  /-- Ends the process on the spot. -/
  | halt
  deriving Inhabited

inductive Mode
  /-- The caller's local is to be filled on return. -/
  | result
  /-- The caller's local is to be emptied. -/
  | sink
  | lent
  | inout
  deriving DecidableEq, Inhabited

structure Parameter where
  mode : Mode
  target : Target
  deriving Inhabited

/-- The first variables are the parameters, whose entries in `locals` are not used. -/
structure Function where
  parameters : List Parameter
  locals : Array TypeId
  /-- The code starts at block 0. -/
  blocks : Array Code
  deriving Inhabited

/-- Function 0 is the entry, which has no parameters. -/
structure Program where
  types : Array Ty
  globals : Array TypeId
  functions : Array Function

def Program.function (program : Program) (index : Nat) : Function :=
  program.functions.getD index ⟨[], #[], #[]⟩

end Tenure

import Tenure.Kernel.Types

/-!
# The check of which threads a type may reach

These are the language's `Send` and `Sync`, as far as plain shares depend on them.
-/

namespace Tenure

/-- How tightly a value is tied to its thread. -/
abbrev Level := Nat

/-- Any thread may look at it. -/
abbrev Level.free : Level := 0
/-- It may go to another thread, if it passes the crossing check. -/
abbrev Level.whole : Level := 1
/-- It stays where it is. -/
abbrev Level.bound : Level := 2

/-- That of something through which several threads could look at the content. -/
def Level.shared (content : Level) : Level := if content = .free then .free else .bound

def Sharing.level (isVault : Bool) (content : Level) : Sharing → Level
  | .plain => max .whole content
  | .sealed => if isVault ∧ content = .whole then .free else content.shared
  | .atomic => content.shared

def Target.type : Target → Option TypeId
  | .one t | .slice t | .member t => t
  | .shell | .mark => none

/-- The types of a value's parts, and of what it views or shares. -/
def Shape.leadsTo : Shape → Array TypeId
  | .scalar => #[]
  | .record parts | .sum parts => parts
  | .list part | .array part _ | .handle _ part => #[part]
  | .view target _ => target.type.toArray

def Ty.ownLevel (type : Ty) : Level := if type.sharing = .plain then .whole else .free

/-- The least level that it can have, if it leads to something of that one. -/
def Ty.level (type : Ty) (part : Level) : Level :=
  match type.shape with
  | .view _ false => part.shared
  | .handle tie _ => type.sharing.level (tie = .vault) part
  | _ => part

/-- A level for each type. Nothing is assumed of them. -/
structure Levels where
  table : Array Level := #[]

def Levels.of (levels : Levels) (t : TypeId) : Level := min (levels.table.getD t .free) .bound

/-- Any thread may look at a global, and none into a sealed vault. -/
def Levels.check (levels : Levels) (program : Program) : Bool :=
  program.globals.all (levels.of · = .free) &&
    (List.range program.types.size).all fun t =>
      let type := program.type t
      type.ownLevel ≤ levels.of t &&
        type.shape.leadsTo.all (fun part => type.level (levels.of part) ≤ levels.of t) &&
        (type.sharing ≠ .sealed || type.shape matches .handle .vault _)

end Tenure

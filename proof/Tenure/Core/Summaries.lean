import Tenure.Core.Syntax

/-!
# What the compiler's view check has found

This is `src/ownership/summary.h`, as `docs/views.md` describes it. The theorems assume nothing of
it.
-/

namespace Tenure.Core

/-- One link of a name. -/
inductive Part
  | var (var : Var)
  /-- What that slot of the root before pointed to on entry. -/
  | entry (slot : Nat)
  /-- What any view of that type, that the root before leads to, pointed to on entry. -/
  | beyond (view : TypeId)
  | raw | ended | kept
  | field (index : Nat)
  | payload (variant field : Nat)
  | inner | element | through | cell | any
  deriving DecidableEq, Inhabited

def Part.isRoot : Part → Bool
  | .var _ | .entry _ | .beyond _ | .raw | .ended | .kept => true
  | _ => false

structure Path where
  root : List Part
  steps : List Part
  deriving Inhabited

/-- A slot that was changed but may hold nothing has a loan with no root. -/
structure Output where
  root : List Part
  slot : Nat
  loan : Path
  deriving Inhabited

structure Summary where
  reads : List Path
  writes : List Path
  uses : List Path
  shares : List Path
  onReturn : List Output
  onUnwind : List Output
  deriving Inhabited

structure Folding where
  isRecursive : Bool
  hasThreads : Bool
  /-- If the type is folded, the types of the views that it may own. -/
  views : Option (List TypeId)
  deriving Inhabited

structure Summaries where
  types : Array Folding
  functions : Array Summary
  deriving Inhabited

end Tenure.Core

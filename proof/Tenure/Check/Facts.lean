import Tenure.Check.Types

/-! # What is known of which parts of one value are present -/

namespace Tenure

structure Facts where
  /-- The only paths where there may be a hole, if that is known. -/
  holes : Option (List Path)
  /-- Paths that surely hold something, or surely do not. No exclusive view can change these. -/
  known : List (Path × Bool) := []
  deriving DecidableEq, Inhabited

namespace Facts

def unknown : Facts := { holes := none }

def whole : Facts := { holes := some [] }

def gone : Facts := { holes := some [[]], known := [([], false)] }

/-- A value whose parts are all holes. -/
def shell (keys : List Nat) : Facts :=
  { holes := some (keys.map ([·])), known := keys.map fun key => ([key], false) }

def knows (facts : Facts) (path : Path) (present : Bool) : Bool :=
  facts.known.any fun (other, value) =>
    value = present && if present then path.isPrefixOf other else other.isPrefixOf path

def noHole (facts : Facts) (among : Path → Bool) : Bool := facts.holes.any (!·.any among)

def implies (facts other : Facts) : Bool :=
  other.holes.all (fun allowed => facts.noHole (!allowed.contains ·)) &&
    other.known.all fun (path, present) => facts.knows path present

/-- The type of the part at `here ++ path`, if that surely exists, given that the one at `here`
does and has type `t`. It may be a hole. -/
def reach (facts : Facts) (program : Program) (t : TypeId) (here : Path) : Path → Option TypeId
  | [] => some t
  | i :: path => do
    guard (facts.noHole (· == here))
    guard ((program.shape t).isRecord || facts.knows (here ++ [i]) true)
    facts.reach program (← (program.shape t).part i) (here ++ [i]) path

/-- Whether `holds` is true of each possible part of a type. -/
def eachPart (shape : Shape) (holds : TypeId → Nat → Bool) : Bool :=
  match shape with
  | .record types | .sum types => types.zipIdx.all fun (t, i) => holds t i
  | _ => false

/-- Whether no duty is left at `path`, which has type `t`, looking `depth` levels into it. -/
def settled (facts : Facts) (program : Program) : (depth : Nat) → TypeId → Path → Bool
  | 0, _, _ => false
  | depth + 1, t, path =>
    (program.type t).burden = .nothing || facts.knows path false ||
      (program.type t).duty = .nothing &&
        eachPart (program.shape t) fun part i => facts.settled program depth part (path ++ [i])

/-- After the part at `path` is replaced by a value of which `new` is known. -/
def put (facts : Facts) (path : Path) (new : Facts) : Facts :=
  if path = [] then new else
  { holes := facts.holes.bind fun old => new.holes.map fun added =>
      added.map (path ++ ·) ++ old.filter (!path.isPrefixOf ·)
    known := new.known.map (fun (part, present) => (path ++ part, present)) ++
      facts.known.filter (!path.isPrefixOf ·.1) }

/-- After an exclusive view of `path` is made, through which its variants may change. -/
def lend (facts : Facts) (path : Path) : Facts :=
  { facts with known := facts.known.filter fun (part, _) => !path.isPrefixOf part || path = part }

/-- The other variants of the enum that `path` is a variant of, in a value of type `t`, as far as
they may have duties or holes. -/
def rivals (facts : Facts) (program : Program) (t : TypeId) (path : Path) : List Path :=
  match (program.partType t path.dropLast).map program.shape, path.getLast? with
  | some (.sum variants), some key =>
    let matters (variant i) :=
      (program.type variant).burden ≠ .nothing || !facts.noHole (path.dropLast ++ [i]).isPrefixOf
    (variants.zipIdx.filter fun (variant, i) => i ≠ key && matters variant i).map
      fun (_, i) => path.dropLast ++ [i]
  | _, _ => []

/-- After a test has found nothing at `path`. -/
def missed (facts : Facts) (path : Path) : Facts :=
  { holes := facts.holes.map (·.filter fun hole => !path.isPrefixOf hole || path = hole)
    known := (path, false) :: facts.known }

/-- After a test has found something at `path`, and so nothing at `rivals`. -/
def found (facts : Facts) (path : Path) (rivals : List Path) : Facts :=
  rivals.foldr (fun rival facts => facts.missed rival)
    { holes := facts.holes.map (·.filter (!·.isPrefixOf path)), known := (path, true) :: facts.known }

end Facts

end Tenure

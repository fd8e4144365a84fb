import Tenure.Check.Loans

/-! # Summaries, and calls that are checked against them -/

namespace Tenure

/-- What a function may assume of its callers. -/
structure Entry where
  function : Nat
  argument : Contents := []
  /-- The contents of each region. -/
  regions : List Contents := []
  /-- The regions that have at most one place. -/
  single : List Nat := []
  deriving BEq, Hashable, Inhabited

/-- What a function does with views. It has one summary for each way in which it is called. -/
structure Summary extends Entry where
  /-- What it may write outside itself: regions, and parts of them. -/
  writes : List (Nat × Pattern) := []
  /-- What holds when it returns, if it can. -/
  returns : Option Loans := none
  /-- What holds when it unwinds, if it can. -/
  unwinds : Option Loans := none
  deriving Inhabited

def Entry.exact (entry : Entry) (name : Name) : Bool :=
  name.pattern.exact && match name.base with
    | .var _ => true
    | .region index => entry.single.contains index

def Entry.assumed (entry : Entry) : Loans :=
  { contents := entry.regions.zipIdx.map fun (contents, index) => (.region index, contents) }

def Summary.permits (summary : Summary) (writes : List Write) : Bool :=
  writes.all fun write => write.name.base.isVar ||
    summary.writes.any fun (index, pattern) => Name.contains ⟨.region index, pattern⟩ write.name

/-- One of a callee's regions in its caller's terms: all the addresses of `names`, or only the one
that the view in `anchor` points to. -/
structure Region where
  names : List Name := []
  anchor : Option Place := none
  deriving Inhabited

/-- The callee's regions at one call. -/
structure Binding where
  regions : Array Region := #[]
  deriving Inhabited

namespace Binding

variable (binding : Binding)

def region (index : Nat) : Region := binding.regions.getD index {}

/-- Whether a view in `slot` that points into the caller's `name` points into the callee's
`inner`. -/
def relates (slot name inner : Name) : Bool :=
  match inner.base with
  | .var _ => false
  | .region index =>
    let region := binding.region index
    match region.anchor with
    | some anchor => slot = anchor.name && inner.pattern = .here && region.names.contains name
    | none => region.names.any fun whole =>
      whole.pattern.closed && name.subset (whole.extend inner.pattern)

/-- Whether the callee's `expected` describes what the caller has at `name`. -/
def passes (state : Loans) (name : Name) (expected : Contents) : Bool :=
  (state.get name.base).all fun (slot, aim) => (name.pattern.towards slot).all fun part =>
    expected.any fun (wider, allowed) => part.subset wider && allowed.all fun inner =>
      aim.any fun aim => (!aim.exclusive || inner.exclusive) &&
        binding.relates ⟨name.base, slot⟩ aim.name inner.name

/-- No place of a region overlaps another. -/
def separates : Bool :=
  (List.range binding.regions.size).all fun i => (List.range binding.regions.size).all fun j =>
    (binding.region i).names.all fun name => (binding.region j).names.all fun other =>
      if i = j then (binding.region i).anchor.isSome || !name.mayEnclose other
      else !name.mayCover other

def isSingle (caller : Entry) (index : Nat) : Bool :=
  (binding.region index).anchor.isSome ||
    match (binding.region index).names with
    | [name] => caller.exact name
    | _ => false

/-- Whether the callee's assumptions hold. -/
def meets (caller callee : Entry) (state : Loans) (argument : Place) : Bool :=
  binding.separates && callee.single.all (binding.isSingle caller) &&
    binding.passes state argument.name callee.argument &&
    callee.regions.zipIdx.all fun (expected, index) =>
      (binding.region index).names.all (binding.passes state · expected)

/-- The callee's contents in the caller's terms. -/
def rename (contents : Contents) : Contents :=
  contents.flatMap fun
    | (slot, some ⟨⟨.region index, pattern⟩, exclusive⟩) =>
      (binding.region index).names.map fun name => (slot, some ⟨name.extend pattern, exclusive⟩)
    | (slot, _) => [(slot, none)]

/-- What a call that ends in `exit` writes, in the caller's terms. -/
def writes (callee : Summary) (exit state : Loans) : List Write :=
  callee.writes.flatMap fun (index, pattern) =>
    let region := binding.region index
    region.names.map fun name =>
      { name := name.extend pattern
        contents := binding.rename (exit.read ⟨.region index, pattern⟩)
        strong := region.anchor.isNone && name.pattern.closed
        spared := (region.anchor.map state.over).getD [] }

end Binding

end Tenure

import Std.Data.HashMap
import Tenure.Kernel.Crossing

/-!
# The crossing check, as a test

The library makes its own check, and panics before a step that would fail this one. So a run in
which this fails shows a fault in the library.
-/

namespace Tenure.Run

/-- How many handles to each plain share have been found. -/
abbrev Found := Std.HashMap Nat Nat

variable (m : Memory)

/-- Counts the handles in the value, and in the plain shares that they are the first to lead to. -/
partial def Found.add (lends : Bool) (found : Found) : Value → Found
  | .node _ parts => parts.foldl (add lends) found
  | .variant _ _ payload => add lends found payload
  | .handle index .. =>
    match m.shares[index]?.filter (·.sharing = .plain), found[index]? with
    | none, _ => found
    | some _, some count => found.insert index (count + 1)
    | some share, none => add lends (found.insert index 1) share.payload
  | .view view =>
    if !lends || !view.kind.exclusive || view ∉ m.views then found else
    match m.get view.region.address, view.region.window with
    | some (.node _ parts), .range low high => parts.foldl (add lends) found low high
    | _, .range .. | none, _ => found
    | some value, _ => add lends found value
  | .hole | .scalar _ => found

/-- `Memory.Whole` of what the next step hands over. The counts are those of the handles. -/
def passes (frame : Frame) (code : Code) : Bool :=
  let isWhole (lends : Bool) (var : Var) :=
    (Found.add m lends {} ((m.get (frame.local var)).getD .hole)).all fun index count =>
      m.shares[index]?.any fun share => share.owners + share.others = count
  match code with
  | .spawn _ _ job .. => isWhole true job
  | .op (.put vault source) .. =>
    let share := (m.locate frame vault).toOption.join.bind (m.vaultAt · |>.toOption)
    share.all (·.2.sharing ≠ .sealed) || isWhole false source
  | _ => true

end Tenure.Run

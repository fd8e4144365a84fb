import Tenure.Check.Variants

/-! # Finding what each block needs to know of variants -/

namespace Tenure.Variants

private def successors (found : List Label) : Code → List Label
  | .op _ failed next => successors (failed.toList ++ found) next
  | .call _ _ panicked next => successors (panicked :: found) next
  | .spawn _ _ _ _ next | .join _ _ next => successors found next
  | .goto label => label :: found
  | .switch _ cases other failed => other :: failed.toList ++ cases.map (·.2) ++ found
  | .test _ _ present absent => present :: absent :: found
  | .ret | .unwind | .halt => found

private def predecessors (blocks : Array Code) : Array (List Label) :=
  blocks.size.fold (init := .replicate blocks.size []) fun label _ found =>
    (successors [] blocks[label]).foldl (init := found) fun found successor =>
      found.modify successor fun labels => if labels.head? = label then labels else label :: labels

/-- The least certificate, which `check` accepts if it accepts any. -/
def infer (program : Program) (function : Function) : Certificate := Id.run do
  let blocks := function.blocks
  let mut certificate : Certificate := .replicate blocks.size (some [])
  let isWatchless := !function.locals.any (isWatchType program)
  if isWatchless then return certificate
  let predecessors := predecessors blocks
  let mut pending := Array.range blocks.size
  let mut isPending := Array.replicate blocks.size true
  while !pending.isEmpty do
    let label := pending.back!
    pending := pending.pop
    isPending := isPending.set! label false
    let old := certificate[label]!
    let new := (needs program function certificate blocks[label]!).and old
    if new.map List.length = old.map List.length then continue
    certificate := certificate.set! label new
    for predecessor in predecessors[label]! do
      unless isPending[predecessor]! do
        pending := pending.push predecessor
        isPending := isPending.set! predecessor true
  return certificate

end Tenure.Variants

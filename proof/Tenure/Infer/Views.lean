import Tenure.Check.Views
import Tenure.Infer.Flow

/-! # Finding the loans at the head of each block -/

namespace Tenure

/-- Nothing if `old` allows for `new` already. -/
def Loans.join (old new : Loans) : Option Loans :=
  let gained := new.excess old
  let replaced := old.replaced.filter new.replaced.contains
  let assigned := new.assigned.filter (!old.assigned.contains ·)
  if gained.isEmpty && assigned.isEmpty && replaced.length = old.replaced.length then none
  else some ⟨gained.eraseDups ++ old.held, replaced, assigned ++ old.assigned⟩

def Scene.inferHeads (scene : Scene) : Scene.Heads :=
  let blocks := scene.function.blocks
  solve blocks scene.initial (join := Loans.join) fun code state =>
    (scene.edges state code).map (·.filter fun (label, _) => !(blocks[label]? matches some .halt))

end Tenure

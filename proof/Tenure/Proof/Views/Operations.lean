import Tenure.Proof.Views.Operations.Borrow
import Tenure.Proof.Views.Operations.Erase
import Tenure.Proof.Views.Operations.Exchange
import Tenure.Proof.Views.Operations.Publish
import Tenure.Proof.Views.Operations.Shares

/-! # No operation that the checker allows uses an ended view, and each keeps the invariant -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {op : Op}
  {answer : Option Nat}

theorem Holds.execute (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (transferred : w.scene.transfer state op = some after) :
    (op.execute m w.frame answer).Avoids (· = .endedView) fun
      | .done m' => w.Typed m' →
        ∃ heap', w.Holds after heap' m' ∧ Acts w.frame.thread w.MayWrite heap m heap' m'
      | .failed m' => m' = m := by
  suffices Viewing (op.execute m w.frame answer) (w.Leaves heap m after) from
    this.mono fun
      | .done _, leaves => fun typed => leaves (typed.confined sound)
      | .failed _, same => same
  cases op with
  | discard => exact holds.discard sound typed transferred
  | compute => exact holds.compute sound typed transferred
  | literal => exact holds.literal sound transferred
  | copy => exact holds.copy sound typed transferred
  | borrow => exact holds.borrow sound typed transferred
  | split => exact holds.split sound typed transferred
  | swap => exact holds.swap sound typed transferred
  | insert => exact holds.insert sound typed transferred
  | remove => exact holds.remove sound typed transferred
  | define => exact holds.define sound typed transferred
  | global => exact holds.global sound transferred
  | freeze => exact holds.freeze sound typed transferred
  | clone => exact holds.clone sound typed transferred
  | unshare => exact holds.unshare sound typed transferred
  | put => exact holds.put sound typed transferred
  | take => exact holds.take sound typed transferred
  | peek => exact holds.peek sound typed transferred
  | empty => exact holds.empty sound transferred
  | build => exact holds.build sound transferred
  | move => exact Viewing.at rfl (holds.move sound typed transferred (by split <;> rfl))
  | convert =>
    obtain ⟨_, own, exchanged⟩ := Option.bind_eq_some_iff.1 transferred
    refine Viewing.elements.bind fun _ _ => ?_
    split
    · exact (holds.move sound typed exchanged rfl).of_ok
        (sound.locate_local (by simpa using own)) _ rfl
    · rfl
  | exchange =>
    exact Viewing.at rfl <| (holds.exchange sound typed transferred rfl).imp fun _ exchange =>
      Memory.present_avoids.bind fun _ _ => Memory.present_avoids.bind fun _ _ =>
        Except.avoids_map.2 (exchange nofun)
  | store =>
    obtain ⟨_, exchanged, erased⟩ := Option.bind_eq_some_iff.1 transferred
    obtain ⟨_, claim, -⟩ := Option.bind_eq_some_iff.1 exchanged
    exact Viewing.at rfl <| (holds.exchange sound typed exchanged rfl).imp fun _ exchange =>
      Memory.present_avoids.bind fun _ _ => Viewing.target.bind fun _ _ => Viewing.require fun _ =>
      (exchange nofun).bind fun _ keeps confined =>
      let ⟨_, between, acts⟩ := keeps confined.of_write
      (between.erase_local sound (Scene.claim_eq_some.1 claim).1 erased confined).since holds.tracks
        acts

end Tenure.World

import Tenure.Proof.Views.Return

/-! # The invariant of one thread -/

namespace Tenure

/-- The whole of the view check. -/
structure Viewed where
  program : Program
  claims : Claims
  heads : Nat → Scene.Heads
  layout : claims.layout.check program
  functions : ∀ index < program.functions.size, (claims.scene program index).check (heads index)

namespace Viewed

variable (viewed : Viewed) (finished : Heap → Memory → Prop)

def scene (index : Nat) : Scene := viewed.claims.scene viewed.program index

/-- The callers are ready for either exit, and when the first returns the thread is `finished`. -/
def Awaits (w : World) : List Caller → Prop
  | [] => ∀ exit heap m, w.scene.summary.returns = some exit → w.Left exit heap m → finished heap m
  | caller :: callers => ∃ outer waiting binding, World.Calls outer w waiting binding ∧
    outer.frame = caller.frame ∧ outer.scene = viewed.scene outer.frame.function ∧
    outer.scene.bearsOut (viewed.heads outer.frame.function)
      (caller.panicked, outer.scene.resume waiting binding w.scene.summary.unwinds) ∧
    (∀ exit, w.scene.summary.returns = some exit → outer.scene.accepts
      (viewed.heads outer.frame.function) (outer.scene.resume waiting binding exit) caller.next) ∧
    Awaits outer callers

/-- The call is one of this program's, under those callers. -/
structure Called (w : World) (callers : List Caller) : Prop where
  sound : w.Sound
  scene : w.scene = viewed.scene w.frame.function
  awaits : viewed.Awaits finished w callers

/-- The code has been checked from a state that is true of memory. -/
def Ready (w : World) (code : Code) (heap : Heap) (m : Memory) : Prop :=
  ∃ state, w.Holds state heap m ∧ w.scene.accepts (viewed.heads w.frame.function) state code

end Viewed

variable {scene : Scene} {heads : Scene.Heads} {state : Loans} {code : Code} {edges : Scene.Edges}

theorem Scene.accepts_iff : scene.accepts heads state code ↔
    ∃ edges, scene.edges state code = some edges ∧ ∀ edge ∈ edges, scene.bearsOut heads edge := by
  simp only [accepts, Option.any_eq_true, List.all_eq_true]

/-- What is checked before every step. -/
theorem Scene.accepts_tame (accepted : scene.accepts heads state code) :
    scene.isTame state ∧ (scene.claims.threaded → ∀ use ∈ code.uses, scene.mayUse state use) := by
  obtain ⟨_, found, -⟩ := accepts_iff.1 accepted
  unfold Scene.edges at found
  split at found
  · cases found
  · simp_all

theorem Viewed.checked (viewed : Viewed) {index : Nat}
    (known : index < viewed.program.functions.size) :
    (viewed.scene index).summary.check (viewed.scene index).function viewed.program ∧
      (viewed.scene index).accepts (viewed.heads index) (viewed.scene index).initial (.goto 0) ∧
      ∀ (label : Nat) head code, (viewed.heads index).getD label none = some head →
      (viewed.scene index).function.blocks[label]? = some code →
      (viewed.scene index).accepts (viewed.heads index) head code := by
  have checked := viewed.functions index known
  simp only [Scene.check, Bool.and_eq_true, List.all_eq_true, List.mem_range] at checked
  refine ⟨checked.1.1, checked.1.2, fun label head code claimed block => ?_⟩
  simpa [claimed, show (viewed.claims.scene viewed.program index).function.blocks[label]? =
    _ from block, Viewed.scene] using checked.2 label (by grind)

end Tenure

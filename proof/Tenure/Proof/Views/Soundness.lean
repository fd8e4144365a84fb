import Tenure.Proof.Views.Branches
import Tenure.Proof.Views.Enter
import Tenure.Proof.Views.Operations
import Tenure.Proof.Views.Return

/-! # No step of a program that passes the view check uses an ended view -/

namespace Tenure

/-- The whole of the view check. -/
structure Viewed (program : Program) (claims : Claims) (heads : Nat → Scene.Heads) : Prop where
  layout : claims.layout.check program
  functions : ∀ index < program.functions.size, (claims.scene program index).check (heads index)

section

variable (program : Program) (claims : Claims) (heads : Nat → Scene.Heads)

/-- The world is that of a call in this program, under callers that are ready for either exit. -/
def Awaited (w : World) : List Caller → Prop
  | [] => w.scene = claims.scene program w.frame.function ∧ w.callers = []
  | caller :: callers => w.scene = claims.scene program w.frame.function ∧ ∃ outer waiting binding,
    World.Calls outer w waiting binding ∧ outer.frame = caller.frame ∧ w.callers = outer.frame :: outer.callers ∧
      outer.scene.bearsOut (heads outer.frame.function)
        (caller.panicked, outer.scene.resume waiting binding w.scene.summary.unwinds) ∧
      (∀ exit, w.scene.summary.returns = some exit →
        outer.scene.accepts (heads outer.frame.function) (outer.scene.resume waiting binding exit) caller.next) ∧
      Awaited outer callers

def State.Tracked : State → Prop
  | .running frame code callers m => code = .halt ∨ ∃ w state heap, World.Sound w ∧ w.frame = frame ∧
    w.Holds state heap m ∧ w.scene.accepts (heads frame.function) state code ∧ Awaited program claims heads w callers
  | _ => True

end

variable {program : Program} {claims : Claims} {heads : Nat → Scene.Heads} {w : World} {callers : List Caller}
  {state : Loans} {heap : Heap} {m : Memory} {scene : Scene} {claimed : Scene.Heads}

theorem Awaited.scene_eq (awaited : Awaited program claims heads w callers) :
    w.scene = claims.scene program w.frame.function := by
  cases callers <;> exact awaited.1

theorem Awaited.frames (awaited : Awaited program claims heads w callers) : w.callers = callers.map (·.frame) := by
  induction callers generalizing w with
  | nil => exact awaited.2
  | cons _ _ ih =>
    obtain ⟨-, _, _, _, -, same, frames, -, -, outer⟩ := awaited
    simp [frames, same, ih outer]

theorem Scene.accepts_iff {code} : scene.accepts claimed state code ↔
    ∃ edges, scene.edges state code = some edges ∧ ∀ edge ∈ edges, scene.bearsOut claimed edge := by
  simp only [accepts, Option.any_eq_true, List.all_eq_true]

namespace Viewed

variable (viewed : Viewed program claims heads)
include viewed

theorem checked {index label : Nat} {code} (block : (program.function index).blocks[label]? = some code) :
    (claims.scene program index).check (heads index) :=
  viewed.functions index <| Nat.lt_of_not_le fun outside => by simp [Program.function, outside] at block

theorem jump {label : Option Label} (sound : w.Sound) (holds : w.Holds state heap m)
    (awaited : Awaited program claims heads w callers)
    (borne : ∀ target, label = some target → w.scene.bearsOut (heads w.frame.function) (target, state)) :
    (program.jump w.frame callers m label).Avoids (· = .endedView) (State.Tracked program claims heads) := by
  obtain _ | label := label
  · exact nofun
  simp only [Program.jump]
  split
  case h_2 => exact nofun
  next code block =>
  have checked := viewed.checked block
  have borne := borne label rfl
  rw [← awaited.scene_eq] at checked
  rw [← show w.scene.function = program.function w.frame.function from congrArg (·.function) awaited.scene_eq] at block
  simp only [Scene.bearsOut, block, Bool.or_eq_true, Option.any_eq_true] at borne
  refine borne.imp (by grind) fun ⟨head, claimed, implies⟩ => ⟨w, head, heap, sound, rfl, holds.weaken implies, ?_, awaited⟩
  simp only [Scene.check, Bool.and_eq_true, List.all_eq_true, List.mem_range] at checked
  simpa [claimed, block] using checked.2 label (by grind)

/-- Each step keeps the invariant, if the states on both sides are well typed. -/
theorem step {before : State} (answer) (tracked : before.Tracked program claims heads)
    (formed : before.Shaped program) :
    (step program answer before).Avoids (· = .endedView) fun after =>
      after.Shaped program → after.Tracked program claims heads := by
  obtain ⟨frame, code, callers, m⟩ | _ | _ := before
  case finished | halted => exact fun _ => trivial
  obtain rfl | ⟨w, state, heap, sound, rfl, holds, accepted, awaited⟩ := tracked
  · exact fun _ => trivial
  have same : w.scene.program = program := congrArg (·.program) awaited.scene_eq
  have shaped : Shaped w.scene.program w.frame w.callers m := same ▸ awaited.frames ▸ formed
  have typed : w.Typed m := fun _ _ stored => shaped.stored (Memory.viewAt_eq_some.1 stored)
  have jump {w callers state heap m label} sound holds awaited borne :=
    (viewed.jump (w := w) (callers := callers) (state := state) (heap := heap) (m := m) (label := label)
      sound holds awaited borne).mono (post := fun after => after.Shaped program → after.Tracked program claims heads)
      fun _ tracked _ => tracked
  have leave {exit} (leaves : w.scene.leaves state exit) :
      (m.pop w.frame).Avoids (· = .endedView) fun m => ∃ small, w.Left exit small m :=
    Except.avoids_iff.2 ⟨by simp only [Memory.pop, Except.bind_eq_error, require_eq_error]; grind [Except.pure_eq_ok],
      fun _ popped => holds.leave sound typed leaves (Memory.popped popped)⟩
  obtain ⟨edges, found, borne⟩ := Scene.accepts_iff.1 accepted
  cases code <;> simp only [Scene.edges, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some, Option.pure_def,
    Option.some.injEq, Option.any_eq_true] at found <;> simp only [Tenure.step]
  case op op failed next =>
    obtain ⟨after, transferred, rest, found, rfl⟩ := found
    refine (holds.execute sound typed transferred).bind fun outcome post => ?_
    cases outcome with
    | done m => exact fun _ => .inr (post.elim fun heap holds => ⟨w, after, heap, sound, rfl, holds,
        Scene.accepts_iff.2 ⟨rest, found, fun _ mem => borne _ (List.mem_append_right _ mem)⟩, awaited⟩)
    | failed => exact post ▸ jump sound holds awaited fun _ edge => borne _ (by simp [Scene.onFailure, edge])
  case call index arguments panicked next =>
    obtain ⟨⟨waiting, binding⟩, entered, found⟩ := found
    rw [show w.scene.claims = claims from congrArg (·.claims) awaited.scene_eq] at entered found
    refine Except.avoids_bind.2 ((Memory.leaseAll_spec _).imp fun result leased _ => ?_)
    obtain _ | leases := result
    · exact fun _ => trivial
    refine Except.avoids_iff.2 ⟨by simp only [Program.jump]; split <;> simp +contextual [eq_comm], fun after jumped pushed => ?_⟩
    obtain ⟨code, block, rfl⟩ : ∃ code, (program.function index).blocks[0]? = some code ∧
        .running _ code _ _ = after := by
      simp only [Program.jump] at jumped
      split at jumped <;> cases jumped
      exact ⟨_, ‹_›, rfl⟩
    have checked := viewed.checked block
    simp only [Scene.check, Bool.and_eq_true] at checked
    obtain ⟨callee, calls, initial, scene, frame, frames, memory⟩ := holds.enter (index := index) sound shaped typed
      (claims.scene program index) ⟨same.symm, congrArg (·.claims) awaited.scene_eq.symm, same ▸ rfl⟩ checked.1.1
      entered leased (by rw [same, awaited.frames]; exact pushed)
    refine (viewed.jump (callers := ⟨w.frame, next, panicked⟩ :: callers) (label := some 0) calls.inner initial
      ⟨by rw [scene, frame], w, waiting, binding, calls, rfl, frames, ?_, fun exit returns => ?_, awaited⟩
      (by rintro _ ⟨⟩; rw [scene, frame]; exact checked.1.2)).of_ok (by rw [frame, memory]; exact jumped)
    · rw [scene]
      refine borne _ ?_
      split at found <;> simp only [Option.bind_eq_some_iff] at found <;> obtain ⟨_, -, ⟨⟩⟩ := found <;> exact .head _
    · rw [scene] at returns
      simp only [show (claims.summary index).returns = _ from returns, Option.bind_eq_some_iff] at found
      obtain ⟨rest, found, ⟨⟩⟩ := found
      exact Scene.accepts_iff.2 ⟨rest, found, fun _ mem => borne _ (.tail _ mem)⟩
  case goto => exact jump sound holds awaited (by rintro _ ⟨⟩; exact borne _ (by simp [← found]))
  case switch place cases other failed =>
    obtain ⟨⟨read, _⟩, reached, rfl⟩ := found
    obtain ⟨small, -, quieter, quiet, -, finds⟩ := holds.reach sound typed reached
    refine finds.bind fun result finds => ?_
    obtain _ | pointer := result
    · exact jump sound holds awaited fun _ edge => borne _ (by simp [Scene.onFailure, edge])
    obtain ⟨_, found⟩ := finds pointer rfl
    refine Memory.discriminant_avoids.bind fun tag ⟨whole, absent⟩ => ?_
    have holds := quieter.read (writes := false) found.located nofun (found.quiet quiet)
    cases listed : cases.lookup tag with
    | none => exact jump sound holds awaited (by rintro _ ⟨⟩; exact borne _ (by simp))
    | some label =>
      refine jump sound (holds.learn sound found whole absent) awaited ?_
      rintro _ ⟨⟩
      exact borne _ (List.mem_append_right _ (.tail _ (List.mem_map.2 ⟨_, List.mem_of_lookup_eq_some listed, rfl⟩)))
  case test =>
    obtain ⟨_, accessed, rfl⟩ := found
    obtain ⟨_, started, holds⟩ := holds.test sound accessed
    simp only [started, Except.ok_bind, Except.avoids_bind, avoids_require, reduceCtorEq, false_imp_iff, true_and]
    refine fun whole => (holds (by simpa using whole)).elim fun _ holds => jump sound holds awaited ?_
    exact fun _ edge => borne _ (by grind)
  case ret =>
    obtain ⟨-, ⟨exit, returns, leaves⟩, -⟩ := found
    refine (leave leaves).bind fun m ⟨heap, left⟩ => ?_
    obtain _ | ⟨caller, callers⟩ := callers
    · exact fun _ => trivial
    obtain ⟨-, outer, _, _, calls, frame, -, -, accepted, awaited⟩ := awaited
    exact fun _ => .inr ⟨outer, _, heap, calls.sound, frame, calls.resume left, frame ▸ accepted exit returns, awaited⟩
  case unwind =>
    obtain ⟨-, leaves, -⟩ := found
    refine (leave leaves).bind fun m ⟨heap, left⟩ => ?_
    obtain _ | ⟨caller, callers⟩ := callers
    · exact fun _ => trivial
    obtain ⟨-, outer, _, _, calls, frame, -, borne, -, awaited⟩ := awaited
    simp only [← frame]
    exact jump calls.sound (calls.resume left) awaited (by rintro _ ⟨⟩; exact borne)
  case halt => exact fun _ => trivial

/-- The entry may have no parameters, as nothing calls it. -/
theorem initial (entry : 0 < program.functions.size) (bare : (program.function 0).parameters = []) :
    program.initial.Tracked program claims heads := by
  have checked := viewed.functions 0 entry
  simp only [Scene.check, Bool.and_eq_true] at checked
  let m : Memory :=
    { stack := .replicate (program.function 0).locals.size .hole, globals := .replicate program.globals.size none }
  let w : World := ⟨claims.scene program 0, ⟨0, 0, []⟩, [], fun _ => [], fun _ => none, m, fun _ => False⟩
  have untouched {touch} : touch ∉ w.scene.summary.touches := fun mem => by
    have summary := checked.1.1
    simp only [Summary.check, Bool.and_eq_true, List.all_eq_true] at summary
    simpa [Claims.scene, bare] using summary.2 _ mem
  have empty {cell view} : m.viewAt cell ≠ some view := by
    obtain ⟨_ | _, _ | _⟩ := cell <;>
      simp +contextual [m, Memory.viewAt_eq_some, Memory.get, Memory.root, Array.getElem?_replicate, Option.bind_eq_some_iff,
        Option.join_eq_some_iff, Value.get, Value.part]
  have ordered : Ordered fun _ => none := ⟨nofun, nofun, fun _ => nofun, nofun⟩
  refine .inr ⟨w, w.scene.initial, fun _ => none, ⟨viewed.layout, checked.1.1, by simp [w, Claims.scene, bare], rfl, ordered,
    nofun, fun touched => ?_, (untouched · |>.elim), (untouched · |>.elim), nofun⟩, rfl,
    ⟨⟨ordered, nofun, Nat.one_pos, fun _ stored => (empty stored).elim⟩,
      ⟨nofun, fun _ _ _ => rfl, nofun, Nat.le_refl _, nofun⟩, fun _ _ stored => (empty stored).elim, nofun⟩,
    by simpa [Scene.accepts, Scene.edges] using checked.1.2, rfl, rfl⟩
  exact (List.any_eq_true.1 touched).elim fun _ found => (untouched found.1).elim

end Viewed

end Tenure

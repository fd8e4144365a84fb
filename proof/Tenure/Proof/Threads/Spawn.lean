import Tenure.Proof.Threads.Child
import Tenure.Proof.Threads.Handing
import Tenure.Proof.Threads.Spawned
import Tenure.Proof.Views.Enter

/-!
# Spawning

The job's views go to the new stack first, which gives the world of the thread's first call. That
says what the marks must watch, and then they are added.
-/

namespace Tenure

variable {w : World} {waiting : Loans} {binding : Binding} {heap handed : Heap} {m m' : Memory}
  {inner : Scene} {to job : Var} {bottom first : Frame} {marks : List View} {cell : Address}
  {view : View} {path : List Key}

/-- The checker has allowed a spawn, the machine has done it, and the job's views have been handed
over. -/
structure World.Spawning (w : World) (inner : Scene) (waiting : Loans) (binding : Binding)
    (to job : Var) (bottom first : Frame) (marks : List View) (heap handed : Heap) (m m' : Memory) :
    Prop where
  sound : w.Sound
  holds : w.Holds waiting heap m
  shaped : Shaped w.scene.program m
  formed : Shaped w.scene.program m'
  claimed : w.Claimed heap job
  target : w.Claimed heap to
  differ : to ≠ job
  enters :
    ∃ state, w.scene.Enters state waiting inner.summary [{ var := to }, { var := job }] binding
  known : inner.program = w.scene.program ∧ inner.claims = w.scene.claims
  checked : inner.summary.check inner.function inner.program
  startable : inner.Startable
  base : ∃ number, bottom = .bottom (number :: w.frame.thread) (inner.function.parameterType 0)
    (inner.function.parameterType 1)
  frame : ∃ index clock, first = bottom.first index inner.function.locals clock
  fresh {root} : (m.root root).isSome → ¬bottom.thread <:+ root.thread
  spawned : m.Spawned m' (w.frame.local job) (w.frame.local to) (bottom.local 1) marks first
  hands : heap.Handed handed (w.frame.local job) (bottom.local 1)

/-- Memory as it would be without the marks. -/
def Memory.unmarked (m' : Memory) (to : Address) (clock : Nat) : Memory :=
  { m'.set to .hole with clock }

theorem Memory.viewAt_unmarked {frame : Frame} {clock} :
    (m'.unmarked (frame.local to) clock).viewAt cell =
      if (frame.local to).Contains cell then none else m'.viewAt cell := by
  show (m'.set _ _).viewAt cell = _
  split
  next inside =>
    obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
    exact Option.eq_none_iff_forall_ne_some.2 fun _ stored => by
      simpa using Memory.viewAt_set_inside rfl stored
  · exact Memory.viewAt_set_outside ‹_›

/-- The world of a thread's first call. -/
def World.atBottom (inner : Scene) (bottom first : Frame) (scope : Scope) (heap : Heap)
    (m : Memory) : World :=
  ⟨inner, first, scope, fun var => (bottom.local var).way, heap, m,
    fun index => inner.summary.vouches (.entry index) = false, fun _ => False⟩

theorem World.Finds.rescope {scope scope' base var rest pointer}
    (finds : (World.atBottom inner bottom first scope heap m).Finds base var rest pointer) :
    (World.atBottom inner bottom first scope' heap m).Finds base var rest pointer := by
  induction finds with
  | parameter touched passed => exact .parameter touched passed
  | entry _ admits visible live listed has ih => exact ih.entry admits visible live listed has

theorem World.borrows_rescope (scope scope') :
    (World.atBottom inner bottom first scope heap m).Borrows =
      (World.atBottom inner bottom first scope' heap m).Borrows := by
  ext
  constructor <;> exact .imp fun _ => .imp fun _ => .imp fun _ => Finds.rescope

namespace World.Spawning

variable (spawning : w.Spawning inner waiting binding to job bottom first marks heap handed m m')
include spawning

local notation "halfway" => m'.unmarked (w.frame.local to) m.clock

theorem absent (inside : cell.root.thread = bottom.thread) : m.viewAt cell = none :=
  Option.eq_none_iff_forall_ne_some.2 fun _ stored =>
    spawning.fresh (Memory.root_of_viewAt stored) (inside ▸ List.suffix_rfl)

theorem apart {var index path} :
    ¬(w.frame.local var).Contains ((bottom.local index).extend path) := by
  obtain ⟨_, rfl⟩ := spawning.base
  simp [Address.Contains, Frame.local, Frame.bottom]

theorem halfway_same (notJob : ¬(w.frame.local job).Contains cell)
    (notMoved : ¬(bottom.local 1).Contains cell) : (halfway).viewAt cell = m.viewAt cell := by
  rw [Memory.viewAt_unmarked]
  split
  next inside =>
    obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
    exact spawning.spawned.vacant.symm
  · exact spawning.spawned.same notJob ‹_› notMoved

theorem halfway_moved : (halfway).viewAt ((bottom.local 1).extend path) =
    m.viewAt ((w.frame.local job).extend path) := by
  rw [Memory.viewAt_unmarked, if_neg spawning.apart, spawning.spawned.arrived]

theorem halfway_left (inside : (w.frame.local job).Contains cell) :
    (halfway).viewAt cell = none := by
  obtain ⟨_, rfl⟩ := Address.contains_iff.1 inside
  simp [Memory.viewAt_unmarked, spawning.spawned.left]

theorem spares : w.Spares heap m (m.overwrite (w.frame.owner job)) :=
  Spares.refl.overwrite spawning.sound (spawning.claimed.writing spawning.sound)

theorem tracks : Tracks handed halfway := by
  have tracks := spawning.holds.tracks
  have listed {cell view} (live : heap cell = some view) :
    view ∈ (halfway).views ∧ view.birth < m.clock :=
    ⟨by simpa [Memory.unmarked, spawning.spawned.views] using
      .inr (spawning.spares.views live (tracks.live live).2.1), (tracks.live live).2.2⟩
  refine ⟨spawning.hands.ordered, fun live => ?_, tracks.started, spawning.hands.watch ▸
    tracks.unwatched, fun {_ _ _ address} live watched => ?_, fun {cell _} global stored => ?_⟩
  · obtain ⟨notJob, notMoved, old⟩ | ⟨_, rfl, old⟩ := spawning.hands.source live
    · exact ⟨(spawning.halfway_same notJob notMoved).trans (tracks.live old).1, listed old⟩
    · exact ⟨spawning.halfway_moved.trans (tracks.live old).1, listed old⟩
  · obtain ⟨_, old⟩ := spawning.hands.old live
    obtain ⟨_, _, start, there⟩ :=
      tracks.loan_rooted spawning.shaped old (spawning.hands.settles _ _ _ _ live (.inr watched))
    cases start
    exact Memory.isSome_root_set.trans (spawning.spawned.roots there)
  · have elsewhere {frame : Frame} {var} : ¬(frame.local var).Contains cell := fun inside => by
      simp [← inside.1, Frame.local, Root.isStack] at global
    rw [spawning.halfway_same elsewhere elsewhere] at stored
    obtain ⟨live, plain, unlent⟩ := tracks.eternal global stored
    rw [← spawning.hands.same elsewhere elsewhere] at live
    exact ⟨live, plain, fun _ _ loan => unlent _ _ (spawning.hands.settles _ _ _ _ live loan)⟩

/-- A thread that sees neither the new stack, nor the job unless that is `changed`, notices
nothing. -/
theorem unnoticed {scope id changed others}
    (job' : ∀ {cell}, (w.frame.local job).Contains cell → Scope.Sees scope id cell → changed cell)
    (moved : ∀ {cell}, (bottom.local 1).Contains cell → ¬Scope.Sees scope id cell)
    (leases : ∀ {lease : Lease},
      (∀ address, lease.pointer.covers address → Scope.Sees scope id address) →
      (∀ address, others address → lease.endsBy address = false) →
      lease.endsBy (w.frame.local job) = false) :
    Unnoticed scope id changed others heap m handed halfway where
  clock := Nat.le_refl _
  shrunk live _ := ⟨spawning.hands.old live, fun _ _ => spawning.hands.settles _ _ _ _ live⟩
  same _ sees unchanged := spawning.halfway_same (unchanged <| job' · sees) (moved · sees)
  stays live sees _ unchanged :=
    (spawning.hands.same (unchanged <| job' · sees) (moved · sees)).trans live
  leases listed sees clear := by
    simpa [Memory.unmarked] using
      spawning.spawned.leases.2 (.inr (Memory.mem_overwrite_leases.2 ⟨listed, leases sees clear⟩))

/-- The spawner's state is still true, as the job is now empty. -/
theorem waits (unseen : ∀ {cell}, (bottom.local 1).Contains cell → ¬w.Sees cell) :
    w.Holds waiting handed halfway := by
  obtain ⟨_, enters⟩ := spawning.enters
  have fresh {cell} (inside : (w.frame.local job).Contains cell) : ¬w.IsOld cell.root := by
    simp [← inside.1]
  exact (spawning.holds.unnoticed (changed := (w.frame.local job).Contains)
    (others := (· = w.frame.local job)) spawning.sound enters.tame spawning.tracks
    (spawning.unnoticed (fun inside _ => inside) unseen fun _ clear => clear _ rfl) (fun _ => fresh)
    fun _ _ kept same =>
    kept.spared spawning.sound (.inr (fresh (same ▸ Address.contains_self)))).holds
    fun _ _ inside stored => by simp [spawning.halfway_left inside] at stored

theorem foreign {way} (live : handed cell = some view) (loan : Loan handed view path way) :
    ∃ root rest, way = .root root :: rest ∧ ¬bottom.thread <:+ root.thread :=
  let ⟨_, old⟩ := spawning.hands.old live
  (spawning.holds.tracks.loan_rooted spawning.shaped old
    (spawning.hands.settles _ _ _ _ live loan)).imp fun _ => .imp fun _ => .imp_right spawning.fresh

/-- The only views in the new stack are the job's. -/
theorem only_job (stored : (halfway).viewAt cell = some view)
    (inside : cell.root.thread = bottom.thread) : (bottom.local 1).Contains cell :=
  Classical.byContradiction fun notMoved => by
    by_cases inJob : (w.frame.local job).Contains cell
    · simp [spawning.halfway_left inJob] at stored
    · simp [spawning.halfway_same inJob notMoved, spawning.absent inside] at stored

theorem passed {var : Var} {lease} (passed : first.parameters[var]? = some (some lease)) :
    var < 2 ∧ lease.pointer = bottom.owner var := by
  obtain ⟨_, _, rfl⟩ := spawning.frame
  obtain _ | _ | _ := var <;> cases passed <;> exact ⟨by decide, rfl⟩

theorem outlived {root : Root} (other : root.thread ≠ bottom.thread) : first.outlivedBy root := by
  obtain ⟨_, _, rfl⟩ := spawning.frame
  cases root <;> simp_all [Frame.outlivedBy, Frame.first, Root.thread]

theorem outlived_bottom {var : Var} (small : var < 2) :
    first.outlivedBy (bottom.local var).root := by
  obtain ⟨_, _, rfl⟩ := spawning.frame
  obtain ⟨_, rfl⟩ := spawning.base
  simp [Frame.outlivedBy, Frame.first, Frame.local, Frame.bottom, small]

theorem old (stored : (halfway).viewAt cell = some view) : first.outlivedBy cell.root := by
  by_cases inside : cell.root.thread = bottom.thread
  · exact (spawning.only_job stored inside).1 ▸ spawning.outlived_bottom (by decide)
  · exact spawning.outlived inside

theorem entered (scope) : (World.atBottom inner bottom first scope handed halfway).Entered := by
  have small {touch} (mem : touch ∈ inner.summary.touches) : touch.var < 2 :=
    ((Summary.checked spawning.checked).touches touch mem).elim fun _ found =>
      spawning.startable.arity ▸ (List.getElem?_eq_some_iff.1 found.1).1
  obtain ⟨index, clock, frame⟩ := spawning.frame
  refine ⟨by simpa [World.atBottom, spawning.known] using spawning.sound.layout,
    spawning.checked, by simp [World.atBottom, frame, Frame.first, spawning.startable.arity], by
      rw [World.atBottom, frame]; rfl, spawning.hands.ordered, fun live => ?_, fun {var} touched =>
    ?_, fun _ _ _ _ _ live _ loan hits => ?_, fun _ _ differ _ _ _ comparable =>
    differ (Frame.same_variable comparable), fun doomed => doomed⟩
  · obtain ⟨_, old⟩ := spawning.hands.old live
    obtain ⟨stored, listed, born⟩ := spawning.holds.tracks.live old
    exact ⟨spawning.old (spawning.tracks.live live).1, born, fun _ _ loan =>
      (spawning.foreign live loan).imp fun _ => .imp fun _ => .imp_right fun foreign =>
      spawning.outlived (foreign <| · ▸ List.suffix_rfl),
      spawning.known.1 ▸ spawning.shaped.points (Memory.viewAt_eq_some.1 stored) listed⟩
  · obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 touched
    have small : var < 2 := of_decide_eq_true same ▸ small mem
    have passed : first.parameters[var]? = some (some ⟨clock, bottom.owner var⟩) := by
      obtain _ | _ | _ := var <;> first | (rw [frame]; rfl) | (exfalso; revert small; simp)
    refine ⟨_, _, [], passed, ?_, ⟨fun {path} _ => ⟨true, fun _ => rfl, ?_⟩, nofun⟩, rfl,
      ⟨spawning.outlived_bottom small, rfl, by rw [World.atBottom, frame]; rfl⟩, ?_, fun _ _ _ _ =>
      rfl⟩
    · simpa [World.atBottom, Memory.unmarked] using
        spawning.spawned.leases.2 (.inl (List.mem_of_getElem? passed))
    · exact Address.way_extend ▸ Reach.own ((bottom.local var).extend path)
    · obtain ⟨_, rfl⟩ := spawning.base
      simp only [World.atBottom, spawning.startable.targets small]
      obtain _ | _ | _ := var <;> first | exact ⟨rfl, rfl⟩ | (exfalso; revert small; simp)
  · obtain ⟨_, _, rfl, foreign⟩ := spawning.foreign live loan
    obtain ⟨_, -, comparable⟩ := hits.comparable
    cases (comparable_cons.1 comparable).1
    exact foreign List.suffix_rfl

theorem hands_over (scope) :
    w.Hands (World.atBottom inner bottom first scope handed halfway) binding := by
  intro var lease path view slot index touched passed admits visible stored listed has
  obtain ⟨_, enters⟩ := spawning.enters
  have within := (Finds.parameter touched passed).within (spawning.entered scope) visible
  rw [(spawning.passed passed).2] at stored ⊢
  obtain rfl : var = 1 := by
    have same := (spawning.only_job stored rfl).1
    simp only [Frame.owner, Frame.local, Address.extend_root, Root.stack.injEq] at same
    exact (Nat.add_left_cancel same.2.1).symm
  have names : binding.names (.var 1) = [Scene.wholeOf job] :=
    (Option.some.inj (Scene.findAll_spec (var := 1) enters.found rfl touched)).symm
  have found := found_local (heap := heap) spawning.sound spawning.claimed.own
  exact (spawning.holds.bound spawning.sound spawning.shaped.typed enters.closed enters.permitted
    within (fun _ => names ▸ found.home spawning.holds.tracks.ordered rfl rfl)
    (spawning.halfway_moved ▸ stored) listed has).carry
    spawning.hands.settles spawning.hands.arrived.trans

theorem born {thread : Thread} (waits : w.Holds waiting handed halfway)
    (fitted : thread.Fitted inner) (id : thread.id = bottom.thread)
    (result : thread.result = bottom.local 0) : ∃ scope,
      w.Born (World.atBottom inner bottom first scope handed halfway) waiting binding thread := by
  obtain ⟨_, enters⟩ := spawning.enters
  obtain ⟨_, _, frame⟩ := spawning.frame
  have same : first.thread = bottom.thread := by rw [frame]; rfl
  let scope := thread.scope (World.atBottom inner bottom first w.scope handed halfway).charter
  have entered := spawning.entered scope
  have covered {var} (small : var < 2) :
      (World.atBottom inner bottom first scope handed halfway).Covered var [] true := by
    obtain ⟨-, origin, listed, -, covered⟩ :=
      entered.effect (writes := true) (spawning.startable.owned small)
    obtain ⟨_, -, rfl⟩ := Option.map_eq_some_iff.1 listed
    exact covered [] rfl
  have typed : w.Typed halfway := fun _ _ stored => by
    rw [Memory.viewAt_unmarked] at stored
    exact spawning.formed.typed (Option.ite_none_left_eq_some.1 stored).2
  refine ⟨scope, ⟨⟨spawning.sound, entered, waits, typed, enters.tame, enters.meets,
    fun ⟨_, bound, doomed⟩ => Bool.eq_false_iff.2 fun vouches =>
    spawning.sound.vouched ((Scene.met enters.meets).vouches vouches bound) doomed, enters.closed,
    enters.permitted⟩, spawning.hands_over scope, ?_, fun passed => ?_, fun live loan => ?_⟩,
    spawning.startable, fitted, id.trans same.symm, ?_, not_false,
    ⟨_, by rw [World.atBottom, frame]; rfl, by rw [result]; rfl⟩, fun owns stored => ?_⟩
  · exact spawning.base.imp fun _ base => same.trans (by rw [base]; rfl)
  · rw [(spawning.passed passed).2]
    exact ⟨⟨rfl, same.symm⟩, rfl, covered (spawning.passed passed).1⟩
  · obtain ⟨_, _, rfl, foreign⟩ := spawning.foreign live loan
    exact same ▸ foreign
  · exact congrArg (fun borrows => thread.scope (.of inner borrows first.thread))
      (borrows_rescope _ _)
  · obtain ⟨path, rfl⟩ := Address.contains_iff.1 (spawning.only_job stored (owns.2.trans same))
    exact ⟨path,
      ((Finds.parameter (lease := ⟨_, bottom.owner 1⟩) (covered (var := 1) (by decide)).touched
        (by rw [World.atBottom, frame]; rfl)).lends entered rfl rfl).means⟩

end World.Spawning

end Tenure

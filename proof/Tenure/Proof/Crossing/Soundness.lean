import Tenure.Proof.Crossing.Holders
import Tenure.Proof.Crossing.Shares
import Tenure.Proof.Ownership.Soundness

/-! # The crossing check keeps each plain share to one thread -/

namespace Tenure

open Ownership Memory

variable {viewed : Viewed} {weights : Weights} {heads : Nat → Heads} {system after : System}
  {charters : ThreadId → Charter} {holder : Address → ThreadId} {keepers : Keepers}
  {thread : Thread} {frame : Frame} {code next : Code} {callers : List Caller} {turn : Nat}
  {answer : Option Nat} {a : Address} {var to : Var} {m' : Memory}

/-- What the checks have seen to, for a program with threads. -/
structure Checks (viewed : Viewed) (weights : Weights) (heads : Nat → Heads) : Prop where
  owned : Ownership.check viewed.program weights heads
  valid : viewed.claims.levels.check viewed.program
  threaded : viewed.claims.threaded

structure System.Apart (system : System) (viewed : Viewed) (weights : Weights) (heads : Nat → Heads)
    (charters : ThreadId → Charter) (holder : Address → ThreadId) (keepers : Keepers) : Prop
    extends Checks viewed weights heads where
  fine : Fine viewed.program weights heads system
  tracked : ∃ heap, system.Tracked viewed charters heap
  held : Held viewed.program viewed.claims.levels system.ids charters holder
  confined : Confined viewed.program viewed.claims.levels holder keepers system.memory

theorem Ownership.Context.carriers_local {c : Context} {state after op}
    (check : c.transfer state op = some after) (mem : var ∈ op.carriers) :
    (c.localType var).isSome := by
  rw [Option.isSome_iff_ne_none]
  intro none
  cases op <;> simp only [Op.carriers, List.mem_cons, List.not_mem_nil, or_false] at mem <;>
    (first | subst mem | obtain rfl | rfl := mem) <;>
    simp [transfer, produce, produceShape, elementOf, filled, vacant, none,
      Option.bind_eq_some_iff] at check
  case move => obtain ⟨_ | _, -, check⟩ := check <;> simp [Option.bind_eq_some_iff] at check
  case unshare => obtain ⟨_, -, check⟩ := check; split at check <;> cases check
  all_goals
    obtain ⟨tie, _, _, -, check⟩ := check
    cases tie <;> simp [Option.bind_eq_some_iff] at check

theorem System.ids_set {running} (atTurn : system.threads[turn]? = some thread) :
    (system.threads.set turn { thread with running }).map (·.id) = system.ids := by
  simpa [rosterOf, System.ids, Function.comp_def] using
    congrArg (List.map (·.1)) (rosterOf_set (running := running) atTurn)

namespace System.Apart

variable (apart : system.Apart viewed weights heads charters holder keepers)
include apart

local notation "level" => viewed.claims.levels.at viewed.program

theorem graded : Graded viewed.program viewed.claims.levels system.memory := by
  obtain ⟨_, mem, -⟩ := apart.fine.roster.first
  obtain ⟨_, mem, -⟩ := List.mem_map.1 mem
  obtain ⟨_, _, resident, -, h, -⟩ := (apart.fine.healthy mem).scope
  exact resident.inProgram ▸ h.graded (resident.inProgram ▸ apart.valid)

theorem holds {writes} (mem : thread ∈ system.threads) (uses : thread.Uses system.memory a writes)
    (own : ∀ index, a.root ≠ .global index) (tied : 0 < level a) : holder a = thread.id :=
  apart.tracked.elim fun _ tracked => apart.held.of_controls (List.mem_map_of_mem mem)
    (tracked.controls (apart.fine.shaped apart.owned) apart.threaded mem uses own).2 tied

/-- The thread keeps each share that it finds on the way to a place that is not free. -/
theorem keeps {writes t index tie copy path} (mem : thread ∈ system.threads)
    (leads : Leads viewed.program false a t)
    (got : system.memory.get a = some (.handle index tie copy))
    (uses : thread.Uses system.memory (a.extend path) writes) (tied : 0 < level (a.extend path)) :
    keepers.Allow (.thread thread.id) index := by
  obtain ⟨s, _, resident, -, h, -⟩ := (apart.fine.healthy mem).scope
  have ⟨⟨_, valid, _⟩, fine, _, held, confined⟩ := apart
  have own := h.not_global (levels := viewed.claims.levels) (resident.inProgram ▸ valid) got rfl
    (resident.inProgram ▸ tied)
  have last := apart.holds mem uses own tied
  have uniform := held.uniform
  rw [← resident.inProgram] at valid confined uniform leads tied
  obtain ⟨_, -, shape, -⟩ := (h.sound.typed_get got leads).share
  rw [← last, uniform leads.typeAt shape tied]
  simpa using confined.found valid h fine.tally uniform leads got (path := []) rfl
    (Nat.lt_of_lt_of_le tied (by simpa using Levels.at_extend valid a path))

theorem race_free : ¬system.RacesOnShare viewed.program := by
  suffices ∀ {thread index}, thread ∈ system.threads →
      thread.Touches viewed.program system.memory index → keepers index = .thread thread.id from
    fun ⟨_, left, _, right, different, _, one, other⟩ =>
      different (Keeper.thread.inj ((this left one).symm.trans (this right other)))
  rintro thread index mem ⟨a, tie, copy, path, writes, got, uses, plain⟩
  obtain ⟨s, _, resident, -, h, -⟩ := (apart.fine.healthy mem).scope
  have start : Leads viewed.program false { root := a.root } (viewed.program.rootType a.root) := by
    obtain ⟨_ | _ | _, _⟩ := a <;> try constructor
    obtain ⟨_, tracked⟩ := apart.tracked
    cases (tracked.controls (apart.fine.shaped apart.owned) apart.threaded mem uses nofun).1
  obtain ⟨t, leads, plain⟩ := start.of_isPlain plain
  have tied := Levels.pos_of_isPlain apart.valid leads plain
  refine (apart.keeps mem leads got uses tied).resolve_left fun free => ?_
  obtain ⟨share, there, shape, suits⟩ := (h.sound.typed_get got (resident.inProgram ▸ leads)).share
  rw [show s.setting.program = viewed.program from resident.inProgram] at shape suits
  refine Nat.ne_of_gt ?_ ((apart.confined.housed.free there).1 free)
  obtain _ | ⟨key, path⟩ := path
  · exact Levels.pos_of_plain (suits.2.trans (of_decide_eq_true plain))
  obtain ⟨u, inner, plain⟩ := leads.of_isPlain (path := [key]) plain
  have part : (Shape.handle tie share.type).part key = some u := by
    have := inner.typeAt
    rwa [typeAt_extend, leads.typeAt, Option.bind_some, partType_singleton, shape] at this
  obtain ⟨open_, rfl⟩ : tie ≠ .vault ∧ share.type = u := by
    obtain (_ | _) | _ := key <;> cases tie <;> simp_all [Shape.part]
  have := Nat.lt_of_lt_of_le (Levels.pos_of_isPlain apart.valid inner plain)
    (Levels.at_extend apart.valid ..)
  rw [Levels.at, inner.typeAt] at this
  exact Nat.lt_of_lt_of_le this
    (Levels.content_le fun _ => Levels.unsealed apart.valid shape suits open_)

section Running

variable (mem : thread ∈ system.threads) (running : thread.running = some (frame, code, callers))
include mem running

/-- What the ownership check knows of a running thread. -/
theorem scope : ∃ (s : Ownership.Scope) (state : Presence), s.frame = frame ∧
    s.c.program = viewed.program ∧ s.frame.thread = thread.id ∧ s.Inv state system.memory ∧
    s.c.Accepts (heads s.frame.function) state code := by
  have safe := apart.fine.healthy mem
  simp only [Healthy, Thread.state, running] at safe
  obtain ⟨checked, -, h, accepts⟩ := safe
  exact ⟨_, _, rfl, checked.inProgram, checked.thread, h, accepts⟩

theorem has_local (writes : Use.writes var ∈ code.uses) (own : frame.parameters.length ≤ var) :
    Grip.Has ⟨viewed.program, viewed.claims.levels, holder, thread.id⟩ (frame.local var) :=
  fun _ => apart.holds mem ⟨frame, code, callers, _, frame.owner var, running, writes,
    by simp [Memory.locate, Memory.start, Memory.walk, own], Region.covers_extend, fun _ => rfl⟩
    (fun _ => nofun)

end Running

theorem operate {op failed outcome} (mem : thread ∈ system.threads)
    (running : thread.running = some (frame, .op op failed next, callers))
    (whole : system.memory.Whole (system.memory.Crosses frame (.op op failed next)))
    (ok : op.execute system.memory frame answer = .ok outcome) :
    ∃ keepers, Confined viewed.program viewed.claims.levels holder keepers outcome.memory := by
  obtain ⟨s, state, rfl, program, -, h, -, _, check, -⟩ := apart.scope mem running
  have := h.alive apart.fine.tally
  have ready : Grip.Ready ⟨viewed.program, viewed.claims.levels, holder, thread.id⟩ keepers
      system.memory s.frame op := by
    refine ⟨apart.confined, apart.graded, apart.fine.tally, h.orderly apart.fine.tally check,
      fun var listed => ?_, fun used located target exposed _ => ?_,
      fun {place pointer _ _ _ _} named located found => ?_⟩
    · obtain ⟨_, isLocal⟩ := Option.isSome_iff_exists.1 (Context.carriers_local check listed)
      refine apart.has_local mem running ?_
        (h.wf.count ▸ (Ownership.Scope.localType_eq_some.1 isLocal).1)
      cases op <;> simp_all [Op.carriers, Code.uses, Op.uses] <;> grind
    · obtain ⟨writable, window, -⟩ := target_eq_ok.1 target
      obtain ⟨_, _, _, stack⟩ := exposed.stack
      exact apart.holds mem ⟨_, _, _, _, _, running, used,
        located, by simp [window], fun _ => writable⟩ (by simp [stack])
    have got := (of_shareAt found).1
    have window : pointer.window = .whole := by
      obtain ⟨_, whole, -⟩ := Except.bind_eq_ok.1 found
      simpa using whole
    obtain ⟨⟨_, _, _⟩, handleAt⟩ : ∃ sort, s.c.handleAt state place = some sort := by
      cases op <;> cases named <;> exact (Option.bind_eq_some_iff.1 check).imp fun _ => And.left
    obtain ⟨⟨_, leads⟩, -⟩ := (h.handleAt handleAt).of_ok located
    by_cases tied : 0 < level pointer.address
    · refine apart.keeps (path := []) (writes := false) mem (program ▸ leads) got
        ⟨_, _, _, place, _, running, ?_, located, by rw [Region.covers_extend, window]; rfl, nofun⟩
        (by simpa using tied)
      cases op <;> cases named <;> exact .tail _ (.head _)
    obtain ⟨_, there, low⟩ := apart.graded.placed got
    exact .inl ((apart.confined.housed.free there).2 (by omega))
  cases plain : op.isOnShares
  · exact ⟨_, ready.plain plain ok, (Op.steady ok).2.2 plain ▸ apart.confined.housed⟩
  cases op <;> try contradiction
  case freeze => exact ready.freeze ok
  case clone => exact ⟨_, ready.clone ok⟩
  case unshare => exact ⟨_, ready.unshare ok⟩
  case build => exact ready.build ok
  case take => exact ready.take ok
  case peek => exact ⟨_, ready.peek ok⟩
  refine ready.put apart.valid (fun located found => ?_) whole ok
  obtain ⟨⟨tie, _, _⟩, handleAt, check⟩ := Option.bind_eq_some_iff.1 check
  cases tie <;> try contradiction
  obtain ⟨-, _, _, _, handles⟩ := (h.handleAt handleAt).of_ok located
  cases found.symm.trans handles.vault
  simp [h.wf.locals, handles.type,
    (Ownership.Scope.localType_eq_some.1 (h.filled (guard_bind_eq_some.1 check).1).1).2]

theorem spawn {callee job kinds new} (atTurn : system.threads[turn]? = some thread)
    (running : thread.running = some (frame, .spawn to callee job kinds next, callers))
    (whole : system.memory.Whole (system.memory.Carries (frame.local job)))
    (ok : system.memory.spawn frame viewed.program to callee job kinds = .ok (new, m'))
    (is : after =
      ⟨system.threads.set turn { thread with running := some (frame, next, callers) } ++ [new], m'⟩)
    (fine : Fine viewed.program weights heads after) :
    ∃ charters holder keepers, after.Apart viewed weights heads charters holder keepers := by
  subst is
  have mem := List.mem_of_getElem? atTurn
  have shaped := apart.fine.shaped apart.owned
  obtain ⟨_, tracked⟩ := apart.tracked
  obtain ⟨s, _, -, program, -, h, -⟩ := apart.scope mem running
  obtain ⟨next, ⟨_, tracked'⟩, grown⟩ :=
    (tracked.spawn shaped atTurn running).of_ok ok (fine.shaped apart.owned).memory
  have chartered := (tracked'.guarded (thread := new) (by simp)).toChartered
  have fresh id (mem : id ∈ system.ids) : ¬new.id <:+ id :=
    (List.mem_map.1 mem).elim fun _ found => found.2 ▸ grown.id ▸ shaped.unborn found.1
  have held := apart.held.spawn apart.valid mem grown chartered
    fun type shape ⟨cell, view, carries, stored, live, exclusive, covers⟩ =>
      ⟨cell, view, carries, stored, live, exclusive,
        h.outermost live exclusive (program ▸ type) (program ▸ shape) covers⟩
  obtain ⟨_, confined⟩ := apart.confined.spawn apart.valid apart.graded shaped.memory whole
    (grown.lends apart.valid) chartered.sees
    (apart.held.of_childless fun id mem descends => absurd descends (fresh id mem)) ok
  exact ⟨next, _, _, apart.toChecks, fine, ⟨_, tracked'⟩,
    by rwa [System.ids, List.map_append, System.ids_set atTurn], confined⟩

theorem join {handle parts} {child : Thread} (mem : thread ∈ system.threads)
    (running : thread.running = some (frame, .join to handle next, callers))
    (elements : system.memory.elements frame handle = .ok parts) (listed : child ∈ system.threads)
    (found : (child.running = none ∧ child.id ≠ []) ∧
      child.marks.map some = parts.toList.map (·.asView))
    (ok : system.memory.join frame to handle child = .ok m') :
    ∃ holder keepers,
      Held viewed.program viewed.claims.levels (system.ids.filter (· ≠ child.id)) charters holder ∧
      Confined viewed.program viewed.claims.levels holder keepers m' := by
  obtain ⟨⟨finished, spawned⟩, marks⟩ := found
  have shaped := apart.fine.shaped apart.owned
  obtain ⟨_, tracked⟩ := apart.tracked
  obtain ⟨s, _, rfl, -, own, h, _, check, -⟩ := apart.scope mem running
  have childless id (mem : id ∈ system.ids) : child.id <:+ id → id = child.id :=
    (List.mem_map.1 mem).elim fun _ found =>
      found.2 ▸ tracked.childless shaped listed finished found.1
  have done := apart.fine.healthy listed
  simp only [Healthy, Thread.state, finished] at done
  obtain _ | ⟨⟨first⟩ | ⟨-, -, -, -, result⟩⟩ := done
  · contradiction
  have isLocal : s.frame.parameters.length ≤ to := by
    simp only [Context.join, Context.produce, Context.vacant, Option.bind_eq_bind,
      Option.bind_eq_some_iff, guard_eq_some, Option.ite_none_right_eq_some] at check
    obtain ⟨_, -, _, -, -, -, -, ⟨-, isLocal⟩, -⟩ := check
    exact h.wf.count ▸ (Ownership.Scope.localType_eq_some.1 isLocal).1
  refine ⟨_, _, apart.held.join spawned childless,
    apart.confined.join apart.graded (result ▸ exposed_root) (fun _ =>
      apart.held.of_childless childless (by rw [result]; rfl)) ?_ ok⟩
  rw [tracked.spawner shaped listed spawned elements marks, own]
  exact apart.has_local mem running (.head _) isLocal

theorem step (passes : system.Passes turn)
    (ok : system.step viewed.program turn answer = .ok (some after)) :
    ∃ charters holder keepers, after.Apart viewed weights heads charters holder keepers := by
  have fine := (((apart.fine.step apart.owned).of_ok ok) after rfl).toFine
  have same (other : ¬system.Spawns turn) : ∃ heap, after.Tracked viewed charters heap :=
    apart.tracked.elim fun _ tracked =>
      (tracked.unspawned (apart.fine.shaped apart.owned) answer other).of_ok ok after rfl
        (fine.shaped apart.owned)
  have idle (still : Except.ok (ε := Fault) (some system) = .ok (some after)) :
      ∃ charters holder keepers, after.Apart viewed weights heads charters holder keepers := by
    cases still; exact ⟨_, _, _, apart⟩
  cases atTurn : system.threads[turn]? with
  | none => simp only [System.step, atTurn] at ok; exact idle ok
  | some thread =>
  obtain running | ⟨⟨frame, code, callers⟩, running⟩ := thread.running.eq_none_or_eq_some
  · simp only [System.step, atTurn, running] at ok; exact idle ok
  have mem := List.mem_of_getElem? atTurn
  have whole := passes _ _ _ _ atTurn running
  simp only [System.Spawns, atTurn, Option.some.injEq, exists_and_left, exists_eq_left', running]
    at same
  simp only [System.step, atTurn, running] at ok
  split at ok
  · obtain ⟨⟨_, _⟩, spawned, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    exact apart.spawn atTurn running whole spawned rfl fine
  · obtain ⟨_, elements, ok⟩ := Except.bind_eq_ok.1 ok
    split at ok
    case h_2 => exact idle ok
    rename_i found
    obtain ⟨_, joined, ⟨⟩⟩ := Except.bind_eq_ok.1 ok
    obtain ⟨_, _, held, confined⟩ := apart.join mem running elements
      (List.mem_of_find?_eq_some found) (by simpa using List.find?_some found) joined
    rw [← System.ids_set atTurn, List.filter_map] at held
    exact ⟨_, _, _, apart.toChecks, fine, same (by simp), held, confined⟩
  obtain ⟨following, running', m', stepped, goesOn, rfl⟩ : ∃ following running m',
      Tenure.step viewed.program answer (.running frame code callers system.memory) =
        .ok following ∧ memoryOf following = some m' ∧
        after = ⟨system.threads.set turn { thread with running }, m'⟩ := by
    generalize (_ && _ && _ : Bool) = unwinds at ok
    cases unwinds
    case true => cases ok
    obtain ⟨_, stepped, ok⟩ := Except.bind_eq_ok.1 ok
    split at ok <;> cases ok <;> exact ⟨_, _, _, stepped, rfl, rfl⟩
  suffices ∃ keepers, Confined viewed.program viewed.claims.levels holder keepers m' from
    this.elim fun _ confined => ⟨_, _, _, apart.toChecks, fine, same (by grind),
      by rw [System.ids, System.ids_set atTurn]; exact apart.held, confined⟩
  obtain ⟨_, _, _, _, rfl, executed, rfl⟩ | ⟨-, idles⟩ := step_cases stepped goesOn
  · exact apart.operate mem running whole executed
  · exact ⟨keepers, fun _ _ found => apart.confined.stacked (idles.handleAt.2 found),
      idles.handleAt.1 ▸ apart.confined.housed⟩

end System.Apart

theorem Checks.initial (checks : Checks viewed weights heads)
    (tracked : ∃ heap, viewed.program.initial.Tracked viewed (fun _ => {}) heap) :
    viewed.program.initial.Apart viewed weights heads (fun _ => {}) (·.root.thread)
      fun _ => .anyone := by
  refine ⟨checks, fine_initial checks.owned, tracked,
    ⟨fun _ => .inl rfl, fun _ _ ⟨_, _, _, _, sees⟩ => sees, fun _ _ => False.elim,
      fun _ _ _ _ _ _ _ _ => rfl⟩, fun _ _ _ _ => .inl rfl, ?_, ?_⟩ <;>
    simp [Program.initial]

end Tenure

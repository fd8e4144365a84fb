import Tenure.Run.Crossing
import Tenure.Witnesses.Programs

/-! # Each kind of race can happen -/

namespace Tenure.Witnesses

/-! ## On a place -/

/-- It gives a thread an exclusive view of `x`, and both then write there. -/
def racy : Program :=
  let start := [newNumber, .borrow e x exclusive].foldr (Code.op · (some 1))
  ⟨types, #[], #[
    ⟨[], locals, #[start (.spawn w 1 e [] (.op (write x) (some 1) .ret)), .halt]⟩,
    ⟨[⟨.result, .one number⟩, ⟨.sink, .one exclusive.type⟩], #[number, exclusive.type],
      #[.op (write (through 1 exclusive)) (some 1) .ret, .halt]⟩]⟩

def isUsing (m : Memory) (address : Address) (writes : Bool) (thread : Thread) : Bool :=
  thread.running.any fun (frame, code, _) => code.uses.any fun (place, how) => how = writes &&
    (m.locate frame place).toOption.join.any fun found =>
      found.covers address && (!writes || found.writable)

theorem uses_of_isUsing {m address writes thread} (using_ : isUsing m address writes thread) :
    thread.Uses m address writes := by
  simp only [isUsing, Option.any_eq_true, List.any_eq_true, Bool.and_eq_true, join_toOption,
    decide_eq_true_eq] at using_
  obtain ⟨⟨frame, code, callers⟩, running, ⟨place, _⟩, used, rfl, finds⟩ := using_
  obtain ⟨pointer, found, covers, writable⟩ := finds
  exact ⟨frame, code, callers, place, pointer, running, used, found, covers, by grind⟩

theorem race : ∃ schedule system, racy.run schedule = .ok (some system) ∧ system.Races := by
  have both : Ends racy [(0, none), (0, none), (0, none), (0, none), (1, none)] fun system =>
      let writers :=
        system.threads.filter (isUsing system.memory { root := .stack [] x number } true)
      writers.any fun one => writers.any (one.id ≠ ·.id) := by decide_cbv
  simp only [Ends, Option.any_eq_true, join_toOption, List.any_eq_true, List.mem_filter,
    decide_eq_true_eq] at both
  obtain ⟨system, ran, one, ⟨first, writes⟩, other, ⟨second, also⟩, apart⟩ := both
  exact ⟨_, system, ran, one, first, other, second, apart, _, _, uses_of_isUsing writes,
    uses_of_isUsing also⟩

theorem racy_refused : ¬Accepted racy := fun accepted =>
  have ⟨_, _, ran, races⟩ := race
  accepted.race_free ran races

/-! ## On a plain count -/

def rc : TypeId := 8
def sharedRc : Kind := ⟨9, false, false⟩
def marks : List Kind := [⟨10, false, true⟩, ⟨11, true, true⟩]
def handle : TypeId := 12

def r : Var := 10
def r' : Var := 11
def r'' : Var := 12
def sr : Var := 13
def t : Var := 14

def sequence (ops : List Op) (last : Code) : Code := ops.foldr (.op · (some 1)) last

def release (var list : Var) : List Op := [.unshare list var false, .discard list .free]

def cloneAndRelease (source : Place) (var list : Var) : List Op :=
  .clone var source .strong :: release var list

/-- The entry makes an `Rc` in `r`, does `before`, and spawns a thread that does `work` with the
job. Unless `r` is the job, the entry uses it while the thread runs. -/
def withRc (before : List Op) (job : Var) (work : List Op) (sharing := Sharing.plain) : Program :=
  let locals := locals ++ #[rc, rc, rc, sharedRc.type, handle]
  let ifKept (ops : List Op) := sequence (if job = r then [] else ops)
  let entry := sequence ([newList, .freeze r l number sharing] ++ before) <| .spawn t 1 job marks <|
    ifKept (cloneAndRelease r r'' l) <| .join x t <| ifKept (release r l) .ret
  { types := types ++ #[⟨.handle .strong number, .account, sharing⟩,
      { shape := .view (.one rc) false }, { shape := .view .mark false },
      { shape := .view .mark true }, { shape := .record #[10, 11] }]
    globals := #[]
    functions := #[⟨[], locals, #[entry, .halt]⟩,
      ⟨[⟨.result, .one number⟩, ⟨.sink, .one locals[job]!⟩], #[number, locals[job]!, rc, list, rc],
        #[sequence (work ++ [write (0 : Var)]) .ret, .halt]⟩] }

def useHandle : List Op := cloneAndRelease (1 : Var) 2 3 ++ .move 4 (1 : Var) :: release 4 3

/-- One handle goes to the thread, and another stays behind. -/
def straying : Program := withRc [.clone r' r .strong] r' useHandle

/-- The only handle goes. -/
def crossing : Program := withRc [] r useHandle

/-- No handle goes, but the thread is given a view of one. -/
def peering (sharing : Sharing) : Program := withRc [.borrow sr r sharedRc] sr
  (cloneAndRelease (through 1 sharedRc) 2 3 ++ [.discard (1 : Var) .forget]) sharing

def steps (thread count : Nat) : Schedule := .replicate count (thread, some 0)

/-- Both threads are about to clone. -/
def bothClone : Schedule := steps 0 5 ++ steps 1 1

def isTouching (program : Program) (m : Memory) (address : Address) (thread : Thread) : Bool :=
  isUsing m address false thread && program.isPlain (program.rootType address.root) address.path &&
    m.get address matches some (.handle 0 ..)

theorem touches_of_isTouching {program m address thread}
    (touching : isTouching program m address thread) : thread.Touches program m 0 := by
  simp only [isTouching, Bool.and_eq_true] at touching
  obtain ⟨⟨uses, plain⟩, isHandle⟩ := touching
  split at isHandle
  · exact ⟨address, _, _, [], false, ‹_›, by simpa using uses_of_isUsing uses, by simpa using plain⟩
  · cases isHandle

theorem race_on_count :
    ∃ system, straying.run bothClone = .ok (some system) ∧ system.RacesOnShare straying := by
  have both : Ends straying bothClone fun system => system.threads.any fun one =>
      isTouching straying system.memory { root := .stack [] r rc } one &&
        system.threads.any fun other => one.id ≠ other.id &&
          isTouching straying system.memory { root := .stack [1] 1 rc } other := by decide_cbv
  simp only [Ends, Option.any_eq_true, join_toOption, List.any_eq_true, Bool.and_eq_true,
    decide_eq_true_eq] at both
  obtain ⟨system, ran, one, first, touches, other, second, apart, also⟩ := both
  exact ⟨system, ran, one, first, other, second, apart, 0, touches_of_isTouching touches,
    touches_of_isTouching also⟩

/-- So the run-time check stops it, if the checker does not. -/
theorem straying_stopped (accepted : Accepted straying) : ¬straying.Passes bothClone :=
  have ⟨_, ran, races⟩ := race_on_count
  (accepted.shares_race_free ran · races)

/-- The check can be passed: here the one handle that there is goes along. -/
theorem crossing_passes : ∃ system, crossing.run (steps 0 3) = .ok (some system) ∧
    let carried := system.memory.Carries { root := .stack [] r rc }
    system.memory.Takes carried 0 ∧ system.memory.Whole carried := by
  have alone : Ends crossing (steps 0 3) fun ⟨_, m⟩ =>
      m.handleAt { root := .stack [] r rc } = some 0 && m.shares[0]?.any (·.sharing = .plain) &&
        m.shares.toList.all (·.payload matches .scalar _) &&
        m.stacks.toList.all fun stack => stack.toList.all fun (root, value) =>
          root = .stack [] r rc || value.isHole := by decide_cbv
  simp only [Ends, Option.any_eq_true, join_toOption, List.all_eq_true, Bool.and_eq_true,
    Bool.or_eq_true, decide_eq_true_eq, Array.mem_toList_iff] at alone
  obtain ⟨system, ran, ⟨⟨held, plain⟩, scalars⟩, holes⟩ := alone
  refine ⟨system, ran, .held (.own []) held plain, fun _ _ => ⟨fun address found => ?_, ?_⟩⟩
  · obtain ⟨stack, _, root, found⟩ := Memory.handleAt_eq_some.1 found
    obtain ⟨_ | _ | _, path⟩ := address <;> cases stack
    have entry := Memory.root_stack_eq_some.1 root
    obtain same | hole := holes _ (Array.mem_of_getElem? (Memory.stacks_of_stack entry)) _
      (Array.mem_of_getElem? entry)
    · cases same; exact .own path
    · cases Value.isHole_iff.1 hole
      cases path <;> cases found
  · rintro _ ⟨_, there, holds⟩
    have scalar := scalars _ (Array.mem_of_getElem? there)
    split at scalar <;> simp_all [Value.Holds, Value.owned]

def threadClaims (program : Program) (summary : Summary := {}) : Claims :=
  { claims with
    layout := ⟨program.types.zipIdx.foldl (init := #[]) fun table (type, t) =>
      table.push (Layout.needed ⟨table⟩ t type.shape)⟩
    summaries := #[{ returns := some {} },
      { summary with
        writes := [0, 1].map Scene.wholeOf, touches := [⟨0, .here, true⟩, ⟨1, .here, true⟩]
        returns := some {} }]
    threaded := true, levels := .infer program }

/-- Whether the first thread's next step, which is the spawn, passes the check. -/
def spawnPasses (system : System) : Bool :=
  system.threads.all fun thread => thread.running.any fun (frame, code, _) =>
    code matches .spawn .. && Run.passes system.memory frame code

#guard judge straying (threadClaims straying) matches .proved
#guard Ends straying (steps 0 4) (!spawnPasses ·)

#guard judge crossing (threadClaims crossing) matches .proved
#guard Ends crossing (steps 0 3) spawnPasses
#guard Ends crossing (steps 0 4 ++ steps 1 12 ++ steps 0 2) isFinished

def peers : Summary where
  entries := #[⟨.one rc, 1, .one .target, true, false, false, false⟩]
  initial := [(⟨.var 1, .here, sharedRc⟩, 0)]
  reads := [{ base := .entry 0 }]
  uses := [0]

-- The run-time check sees nothing wrong with a view, so the checker allows that only of an `Arc`.
#guard Ends (peering .plain) (steps 0 4) spawnPasses
#guard Ends (peering .plain) bothClone fun system =>
  system.threads.all (isTouching (peering .plain) system.memory { root := .stack [] r rc })
#guard judge (peering .plain) (threadClaims (peering .plain) peers) matches .refused .views 0
#guard judge (peering .atomic) (threadClaims (peering .atomic) peers) matches .proved

end Tenure.Witnesses

import Tenure.Proof.Variants.Step

/-! # The variant check is sound, for any schedule -/

namespace Tenure.Variants

variable (program : Program) (certificates : Nat → Certificate)

structure Sound (m : Memory) (thread : Thread) : Prop where
  result : thread.id ≠ [] → ∃ type, thread.result.root = .stack thread.id 0 type
  running : ∀ frame code callers, thread.running = some (frame, code, callers) →
    Running program certificates thread.id frame code callers m

def Invariant (system : System) : Prop :=
  ∀ thread ∈ system.threads, Sound program certificates system.memory thread

variable {program certificates} {m m' : Memory} {frame : Frame} {thread other : Thread}
  {spared : Root → Prop} {system : System}

theorem Sound.evolves (sound : Sound program certificates m thread) (so : Evolves spared m m')
    (spares : ∀ index type, HasWatchType program (.stack thread.id index type) →
      spared (.stack thread.id index type)) : Sound program certificates m' thread :=
  ⟨sound.result, fun _ _ _ isRunning =>
    have ⟨checked, waiting, met⟩ := sound.running _ _ _ isRunning
    ⟨checked, waiting.evolves so fun _ _ _ => spares _ _, checked.keeps met so fun _ _ _ =>
      spares _ _⟩⟩

theorem Sound.moved {running} (sound : Sound program certificates m thread)
    (goes : ∀ frame code callers, running = some (frame, code, callers) →
      Running program certificates thread.id frame code callers m') :
    Sound program certificates m' { thread with running } := ⟨sound.result, goes⟩

theorem same_of_number (shaped : system.Shaped program) (one : thread ∈ system.threads)
    (two : other ∈ system.threads) (same : thread.id.number = other.id.number) :
    thread = other := by
  obtain ⟨i, _, rfl⟩ := List.getElem_of_mem one
  obtain ⟨j, _, rfl⟩ := List.getElem_of_mem two
  have distinct := List.pairwise_iff_getElem.1 shaped.distinct
  grind [distinct i j, distinct j i]

theorem reserved (shaped : system.Shaped program) (listed : thread ∈ system.threads) :
    system.memory.Reserved thread.id := by
  intro _ _ _ same there
  obtain ⟨other, also, rfl⟩ := shaped.stacks there
  rw [same_of_number shaped also listed same]

theorem mem_moved {turn moved} (shaped : system.Shaped program)
    (found : system.threads[turn]? = some thread) (listed : other ∈ system.threads.set turn moved) :
    other = moved ∨ other ∈ system.threads ∧ other.id ≠ thread.id := by
  obtain ⟨index, inside, rfl⟩ := List.getElem_of_mem listed
  have distinct := List.pairwise_iff_getElem.1 shaped.distinct
  grind [distinct index turn, distinct turn index]

theorem Evolves.newStack {stack marks clock} (so : Evolves spared m m') (later : m'.clock ≤ clock)
    (new : ∀ mark ∈ marks, m'.clock ≤ mark.birth) :
    Evolves spared m
      { m' with stacks := m'.stacks.push stack, views := marks ++ m'.views, clock } := by
  refine so.extend later (fun _ listed => (List.mem_append.1 listed).symm.imp_right (new _))
    fun root _ _ found => ?_
  cases root <;> try exact found
  have inside := Memory.number_lt_of_root (Option.isSome_of_eq_some found)
  simpa [Memory.root, Memory.stack, Array.getElem?_push, Nat.ne_of_lt inside] using found

theorem safe_spawn {to callee job kinds} :
    Safe (m.spawn frame program to callee job kinds) fun (child, m') =>
      Evolves (Untouched program frame [job]) m m' ∧
        (∃ type, child.result.root = .stack child.id 0 type) ∧ ∃ first second, child.running =
        some (⟨child.id, callee, 2, (program.function callee).locals, [first, second]⟩, .goto 0,
          []) := by
  simp only [Memory.spawn, Except.avoids_bind, safe_present, safe_vacant]
  refine fun value got there vacant => ⟨Evolves.push ?_, ⟨_, rfl⟩, _, _, rfl⟩
  have emptied : Evolves (Untouched program frame [job]) m (m.write (frame.owner job) .hole) :=
    .write .refl fun spared => spared.2 job (.head _) rfl
  refine (emptied.fill (vacant_after_write vacant got there)).newStack (by simp) ?_
  simp only [View.marks, List.mem_mapIdx]
  rintro _ ⟨_, _, rfl⟩
  simp

theorem safe_join {to handle child duty parts type} (reserved : m.Reserved child.id)
    (got : m.get (frame.local handle) = some (.node duty parts)) (apart : frame.thread ≠ child.id)
    (result : child.result.root = .stack child.id 0 type) :
    Safe (m.join frame to handle child)
      (Evolves (fun root => Untouched program frame [handle] root ∧ ∀ index type,
        root ≠ .stack child.id index type) m) := by
  simp only [Memory.join, Except.avoids_bind, safe_present, safe_vacant]
  refine fun value _ _ vacant => (safe_of_ne (by simp [Memory.pop])).2 fun m' ok => ?_
  refine .trans (.fill (.write (.write .refl ?_) ?_) ?_)
    ((Evolves.pop (Memory.popped ok) ?_).mono ?_)
  · exact fun spared => spared.1.2 handle (.head _) rfl
  · exact fun spared => spared.2 _ _ result
  · rw [Memory.get_write, Memory.get_set_other (by simp [result, Frame.local, Ne.symm apart])]
    exact vacant_after_write vacant got rfl
  · exact fun _ _ _ same there => reserved same (by simpa [Memory.root_write] using there)
  · rintro (_ | _ | _) ⟨-, foreign⟩ <;> simp [Frame.bottom]
    grind

/-- A step of a shaped system keeps the invariant, and does not meet the wrong variant. -/
theorem step_sound (accepts : Accepts program certificates) {turn answer}
    (shaped : system.Shaped program) (invariant : Invariant program certificates system) :
    Safe (system.step program turn answer) fun next => ∀ system, next = some system →
      Invariant program certificates system := by
  obtain ⟨threads, m⟩ := system
  simp only [System.step]
  split; case h_2 => simpa
  next thread found =>
  split; case h_2 => simpa
  next frame code callers isRunning =>
  have listed := List.mem_of_getElem? found
  have sound := invariant thread listed
  have running := sound.running _ _ _ isRunning
  have ⟨checked, waiting, met⟩ := running
  have moves {m' running} (so : Evolves (Foreign program thread.id) m m')
      (goes : ∀ frame code callers, running = some (frame, code, callers) →
        Running program certificates thread.id frame code callers m') :
      Invariant program certificates ⟨threads.set turn { thread with running }, m'⟩ := by
    intro other listed
    obtain rfl | ⟨listed, apart⟩ := mem_moved shaped found listed
    · exact sound.moved goes
    · exact (invariant _ listed).evolves so fun _ _ watch => ⟨watch, by simp [apart]⟩
  split
  next to callee job kinds next =>
    simp only [needsOf, needs] at met
    split at met <;> simp only [Needs.all_none, Needs.all_each] at met
    next binary =>
    refine safe_spawn.bind fun (child, m') ⟨so, result, _, _, starts⟩ => ?_
    rintro _ ⟨⟩
    refine List.forall_mem_append.2 ⟨moves (checked.foreign so) ?_, List.forall_mem_singleton.2
      ⟨fun _ => result, fun _ _ _ same => ?_⟩⟩
    · rintro _ _ _ ⟨⟩
      exact ⟨checked, waiting.untouched so, met.mono fun _ => holds_of_survives checked.locals so⟩
    cases starts.symm.trans same
    suffices first : Checked program certificates child.id _ from ⟨first, trivial, first.starts⟩
    obtain ⟨_, defined, binary⟩ := (Option.any_eq_true _ _).1 binary
    exact ⟨accepts callee (Array.getElem?_eq_some_iff.1 defined).1,
      by simpa [Program.function, defined, eq_comm] using binary, rfl, rfl⟩
  next to handle next =>
    simp only [Except.avoids_bind, safe_elements]
    intro _ _ got
    split; case h_2 => simpa
    next child isChild =>
    have isListed := List.mem_of_find?_eq_some isChild
    obtain ⟨⟨finished, spawned⟩, -⟩ : (child.running = none ∧ child.id ≠ []) ∧ _ := by
      simpa only [Bool.and_eq_true, decide_eq_true_eq, Option.isNone_iff_eq_none] using
        List.find?_some isChild
    have apart : thread.id ≠ child.id := fun same => by
      simp [← same_of_number shaped listed isListed (same ▸ rfl), isRunning] at finished
    obtain ⟨_, result⟩ := (invariant _ isListed).result spawned
    refine (safe_join (program := program) (reserved shaped isListed) got (checked.thread ▸ apart)
      result).bind fun m' so => ?_
    rintro _ ⟨⟩ other remains
    obtain ⟨listed, notChild⟩ := List.mem_filter.1 remains
    obtain rfl | ⟨listed, notSelf⟩ := mem_moved shaped found listed
    · refine sound.moved ?_
      rintro _ _ _ ⟨⟩
      refine ⟨checked, waiting.evolves so fun _ _ _ watch => ⟨⟨watch, ?_⟩, by simp [apart]⟩,
        (Needs.all_each.1 met).mono fun _ => holds_of_survives_in checked.locals so ?_⟩
      · grind [Frame.local]
      · exact fun _ untouched => ⟨untouched, by simp [Frame.local, checked.thread, apart]⟩
    · refine (invariant _ listed).evolves so fun _ _ watch => ⟨⟨watch, ?_⟩, ?_⟩
      · simp [Frame.local, checked.thread, notSelf]
      · grind
  · refine iteInduction (motive := (Safe · _)) (fun _ => nofun) fun _ => ?_
    have top := shaped.threads listed
    simp only [Thread.state, isRunning] at top
    refine (thread_sound accepts top (reserved shaped listed) running).bind fun state stepped => ?_
    split <;> rintro _ ⟨⟩
    · exact moves stepped.2 (by rintro _ _ _ ⟨⟩; exact stepped.1)
    · exact moves stepped nofun

theorem initial_sound (accepts : Accepts program certificates)
    (hasEntry : 0 < program.functions.size) (closed : (program.function 0).parameters = []) :
    Invariant program certificates program.initial := by
  refine List.forall_mem_singleton.2 ⟨by simp, ?_⟩
  rintro _ _ _ ⟨⟩
  suffices entry : Checked program certificates [] _ from ⟨entry, trivial, entry.starts⟩
  exact ⟨accepts 0 hasEntry, by simp [closed], rfl, rfl⟩

end Tenure.Variants

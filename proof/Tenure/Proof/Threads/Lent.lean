import Tenure.Proof.Crossing.Levels
import Tenure.Proof.Threads.Marking

/-!
# What is lent to a new thread

Of the places that are not free, it borrows just those that the crossing check has looked at, and
has them to itself.
-/

namespace Tenure

structure Lends (program : Program) (levels : Levels) (m : Memory) (job : Address)
    (charter : Charter) : Prop where
  light : levels.at program job ≤ 1
  lent {address} : 0 < levels.at program address → m.Behind job address → charter.lent address
  behind {address} : 0 < levels.at program address → charter.Sees address → m.Behind job address

variable {w child : World} {waiting : Loans} {binding : Binding} {heap marked : Heap}
  {m m' : Memory} {to job var : Var} {bottom : Frame} {thread : Thread} {cell address : Address}
  {view : View} {path : List Key} {base : Base} {rest : Way} {pointer : Pointer}

theorem Scene.light_of_spawn {state after callee kinds} (sound : w.Sound)
    (allowed : w.scene.spawn state to callee job kinds = some after) :
    w.scene.claims.levels.at w.scene.program (w.frame.local job) ≤ 1 := by
  obtain ⟨_, light, -⟩ := Option.bind_eq_some_iff.1 allowed
  show w.scene.claims.levels.of (w.frame.locals.getD job 0) ≤ 1
  exact sound.locals ▸ guard_eq_some.1 light

namespace World.Marking

variable (marking : w.Marking child waiting binding to job bottom thread heap marked m m')
include marking

local notation "level" => w.scene.claims.levels.at w.scene.program

private theorem borrows_next (finds : child.Finds base var rest pointer)
    (whole : child.scene.takesWhole base) (admits : pointer.window.admits path)
    (stored : child.memory.viewAt (pointer.address.extend path) = some view)
    (exclusive : view.kind.exclusive) (tied : 0 < w.scene.claims.levels.of view.kind.type) :
    ∃ index, child.scene.summary.controls index ∧ child.Borrows index view := by
  have ⟨spawning, born, inner, _, _, _, _⟩ := marking
  obtain ⟨_, fits⟩ := finds.fits inner
  obtain ⟨slot, mem, has⟩ :=
    fits.points.has inner.layout admits (spawning.known.1 ▸ born.typed stored)
  have taken := List.all_eq_true.1 whole slot mem
  simp only [has.2, exclusive, spawning.known.2, Nat.ne_of_gt tied, Bool.not_true, decide_false,
    Bool.false_or, Bool.and_eq_true, Option.any_eq_true, List.any_eq_true, Name.encloses,
    decide_eq_true_eq] at taken
  obtain ⟨⟨index, listed, controls⟩, effect, among, same, encloses⟩ := taken
  replace listed := List.mem_of_lookup_eq_some listed
  have shell : (slot.pattern ++ .one (.key .shell)).Matches (keys (path ++ [.shell])) :=
    keys_append ▸ has.1.append ⟨_, _, rfl, rfl, rfl⟩
  obtain ⟨_, matched, _, equal⟩ := shell.enclosed encloses
  obtain ⟨front, back, split, rfl, -⟩ := keys_eq_append equal.symm
  have visible : child.Visible base path :=
    .inr ⟨effect, among, same, front, matched, back, split.symm⟩
  obtain ⟨used, -⟩ := Summary.controls_iff.1 controls
  obtain ⟨live, -⟩ := (born.bound born.hands finds admits visible stored listed has).resolve_left
    (mt born.doomed (born.spared used))
  exact ⟨index, controls, _, _, _, finds.entry admits visible live listed has⟩

private theorem finds_job : child.Finds (.var 1) 1 [] (bottom.owner 1) := by
  obtain ⟨-, _, listed, -, covered⟩ :=
    marking.inner.effect (writes := true) (marking.born.startable.owned (var := 1) (by decide))
  obtain ⟨_, -, rfl⟩ := Option.map_eq_some_iff.1 listed
  have touched := (covered [] rfl).touched
  obtain ⟨_, _, _, passed, -⟩ := marking.inner.leased touched
  exact (marking.spawning.passed passed).2 ▸ .parameter touched passed

variable (valid : w.scene.claims.levels.check w.scene.program)
include valid

private theorem borrows (carries : m.Carries (w.frame.local job) cell)
    (stored : m.get cell = some (.view view)) (exclusive : view.kind.exclusive)
    (tied : 0 < level cell) :
    ∃ index, child.scene.summary.controls index ∧ child.Borrows index view := by
  have ⟨spawning, born, _, memory, _, _, _⟩ := marking
  have typed {cell view} (stored : m.get cell = some (.view view)) (tied : 0 < level cell) :
      0 < w.scene.claims.levels.of view.kind.type := by
    simpa [Levels.at, (spawning.shaped.stored stored).1] using tied
  have own {cell view} (inside : (w.frame.local job).Contains cell)
      (stored : m.get cell = some (.view view)) (exclusive : view.kind.exclusive)
      (tied : 0 < level cell) :
      ∃ index, child.scene.summary.controls index ∧ child.Borrows index view := by
    obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
    exact marking.borrows_next (path := path) marking.finds_job born.startable.job rfl
      (memory ▸ spawning.halfway_moved.trans (Memory.viewAt_eq_some.2 stored)) exclusive
      (typed stored tied)
  induction carries generalizing view with
  | own => exact own Address.contains_extend stored exclusive tied
  | @behind _ _ cell _ outer live strong covers ih =>
    by_cases inside : (w.frame.local job).Contains cell
    · exact own inside stored exclusive tied
    obtain ⟨_, controls, _, _, _, finds⟩ := ih outer strong
      (Nat.lt_of_lt_of_le tied (Levels.at_view valid spawning.shaped outer live covers).1)
    obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
    have there := Memory.viewAt_eq_some.2 stored
    refine marking.borrows_next finds (born.startable.behind controls) admits
      (memory ▸ (spawning.halfway_same inside fun moved => ?_).trans there) exclusive
      (typed stored tied)
    cases there.symm.trans (spawning.absent (congrArg Root.thread moved.1.symm))

private theorem behind (light : level (w.frame.local job) ≤ 1)
    (finds : child.Finds base var rest pointer) (covers : pointer.covers address)
    (tied : 0 < level address) :
    (∃ var, base = .var var) ∧ address.root.thread = bottom.thread ∨
      m.Behind (w.frame.local job) address := by
  have spawning := marking.spawning
  induction finds generalizing address with
  | parameter _ passed =>
    rw [(spawning.passed passed).2] at covers
    exact .inl ⟨⟨_, rfl⟩, congrArg Root.thread (Region.contains_of_covers covers).1.symm⟩
  | @entry _ _ _ _ _ view _ _ _ admits _ live _ _ ih =>
    suffices ∃ cell,
        heap cell = some view ∧ (0 < level cell → m.Carries (w.frame.local job) cell) by
      obtain ⟨cell, old, carries⟩ := this
      obtain ⟨stored, listed, -⟩ := spawning.holds.tracks.live old
      replace stored := Memory.viewAt_eq_some.1 stored
      obtain ⟨higher, exclusive⟩ := Levels.at_view valid spawning.shaped stored listed covers
      replace carries := carries (by omega)
      exact .inr ⟨cell, view, carries, stored, listed,
        exclusive tied (Nat.le_trans (Levels.at_carried valid spawning.shaped carries) light),
        covers⟩
    obtain ⟨-, -, old⟩ | ⟨path, -, old⟩ := spawning.hands.source live
    case inr => exact ⟨_, old, fun _ => .own path⟩
    refine ⟨_, old, fun tied => Memory.carries_iff.2 (.inr ?_)⟩
    refine (ih (Region.covers_extend.trans admits) tied).resolve_left fun ⟨_, new⟩ => ?_
    cases (spawning.holds.tracks.live old).1.symm.trans (spawning.absent new)

theorem lends (light : level (w.frame.local job) ≤ 1) :
    Tenure.Lends w.scene.program w.scene.claims.levels m (w.frame.local job) child.charter where
  light := light
  lent tied := by
    rintro ⟨cell, view, carries, stored, live, exclusive, covers⟩
    obtain ⟨index, controls, borrows⟩ := marking.borrows valid carries stored exclusive
      (Nat.lt_of_lt_of_le tied (Levels.at_view valid marking.spawning.shaped stored live covers).1)
    have stack := borrows.live.elim fun _ live =>
      marking.inner.ordered.stack_of_exclusive live exclusive covers
    obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
    exact ⟨index, view, path, controls, borrows, admits, stack, rfl⟩
  behind tied := by
    rintro ⟨_, _, _, _, pins⟩
    obtain ⟨-, _, _, -, ⟨_, _, _, finds⟩, covers⟩ := Pins.borrowed pins
    exact (marking.behind valid light finds covers tied).resolve_left (by simp)

omit valid in
/-- The spawner could have used what it lends. -/
theorem controls (lent : child.charter.lent address) :
    address.root.isStack ∧ w.Sees address ∧ ∀ {other : Thread} {charter},
      other.Protected charter heap → charter.lent address → other.id <:+ thread.id := by
  have born := marking.born
  obtain ⟨index, view, path, controls, borrows, admits, stack, rfl⟩ := lent
  obtain ⟨used, -⟩ := Summary.controls_iff.1 controls
  obtain ⟨_, live⟩ := borrows.live
  obtain ⟨name, _, bound, -, means⟩ := born.lends born.hands
    (borrows.lends (born.inner.ordered.own_loan live admits stack)) (born.spared used)
  refine ⟨stack, .inr ⟨stack, means.shielded born.sound
    (born.sound.not_doomed ((Scene.met born.meets).uses _ used name bound)) nofun⟩,
    fun guarded also => ?_⟩
  obtain ⟨_, _, _, finds⟩ := borrows
  obtain ⟨_, fits⟩ := finds.fits born.inner
  obtain ⟨_, -, reach⟩ := fits.located.reach admits
  obtain ⟨_, _, _, -, -, -, start, ⟨-, owns⟩, -⟩ := born.inner.leased fits.touched
  have descends := (marking.spares guarded).excludes (writes := true) also reach
    ((born.quiet (path := path) finds).imp (fun _ same => same ▸ List.prefix_rfl) fun _ => rfl)
  rw [start] at descends
  exact born.id ▸ owns.2 ▸ descends

end World.Marking

end Tenure

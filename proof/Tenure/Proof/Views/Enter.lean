import Tenure.Proof.Views.Acts
import Tenure.Proof.Views.Binding

/-! # A call that the checker allows gives its callee a sound world -/

namespace Tenure

variable {w : World} {scene : Scene} {state waiting : Loans} {heap : Heap} {m : Memory}
  {frame : Frame} {callee : Summary} {arguments : List Place} {binding : Binding} {place : Place}

theorem Memory.leaseAll_spec (parameters : List Parameter) :
    (m.leaseAll frame arguments parameters).Avoids (· = .endedView) fun result =>
      ∀ leases, result = some leases → leases.length = parameters.length ∧ ∀ (var : Nat) place,
      arguments[var]? = some place → ∃ parameter lease, parameters[var]? = some parameter ∧
      leases[var]? = some lease ∧ m.lease frame place parameter = .ok (some lease) := by
  induction arguments generalizing parameters with
  | nil => cases parameters <;> simp [leaseAll]
  | cons place places ih =>
    obtain _ | ⟨parameter, parameters⟩ := parameters
    · simp [leaseAll]
    have lenient : (m.lease frame place parameter).Avoids (· = .endedView) fun _ => True := by
      unfold lease
      split <;> simp_all
    refine Except.avoids_bind.2 (lenient.imp fun first leased _ => ?_)
    cases first with
    | none => exact fun _ => nofun
    | some lease =>
      refine (ih parameters).bind fun others spec _ found => ?_
      obtain ⟨leases, rfl, rfl⟩ := Option.map_eq_some_iff.1 found
      refine ⟨by simpa using (spec _ rfl).1, fun var => ?_⟩
      cases var with
      | zero => simpa
      | succ var => simpa using (spec _ rfl).2 var

theorem Scene.findAll_spec {first var : Nat} {all}
    (found : scene.findAll state callee first arguments = some all)
    (passed : arguments[var]? = some place) (touched : callee.isTouched (first + var)) :
    scene.find state place = some (all.getD var []) := by
  induction arguments generalizing first var all with
  | nil => cases passed
  | cons _ _ ih =>
    have := @ih (first + 1) (var - 1)
    cases var <;> simp only [findAll, Option.bind_eq_bind] at found <;> split at found <;>
      simp only [Option.bind_eq_some_iff] at found <;> grind

theorem Binding.close_spec {rounds closed}
    (found : binding.close state callee rounds = some closed) :
    closed.parameters = binding.parameters ∧ closed.isClosed state callee := by
  have same (binding : Binding) : (binding.widen state callee).parameters = binding.parameters :=
    List.foldlRecOn (motive := fun other : Binding => other.parameters = binding.parameters) _ _ rfl
      fun _ ih _ _ => ih
  fun_induction close state callee binding rounds <;> grind

namespace World

theorem Holds.accessAll {touches} (sound : w.Sound) (holds : w.Holds state heap m)
    (accessed : w.scene.accessAll state touches = some waiting) : ∃ small, small.Sub heap ∧
      w.Holds waiting small m ∧ Acts w.frame.thread w.MayWrite heap m small m ∧ ∀ touch ∈ touches,
      Quiet small (Hits (w.way touch.var) touch.pattern (.of touch.writes)) touch.writes ∧
      (w.scene.isParameter touch.var →
        w.scene.summary.covers touch.var touch.pattern touch.writes) := by
  induction touches generalizing state heap with
  | nil => cases accessed; exact ⟨heap, ⟨id, rfl⟩, holds, .refl, nofun⟩
  | cons touch _ ih =>
    obtain ⟨_, first, others⟩ := Option.bind_eq_some_iff.1 accessed
    obtain ⟨middle, sub, accessed, quiet, acts⟩ := holds.access sound first
    obtain ⟨small, smaller, final, later, rest⟩ := ih accessed others
    have writes : (Access.of touch.writes).writes = touch.writes := by cases touch.writes <;> rfl
    exact ⟨small, smaller.trans sub, final, acts.trans later holds.tracks, List.forall_mem_cons.2
      ⟨by simpa only [writes] using
        And.intro (quiet.anti smaller) (Scene.access_eq_some.1 first).1, rest⟩⟩

/-- The ways from two variables meet only if both are the same, where an effect may write. -/
theorem Sound.same_variable {a b : Touch} {rest more} (sound : w.Sound)
    (left : w.scene.isParameter a.var → w.scene.summary.covers a.var a.pattern a.writes)
    (right : w.scene.isParameter b.var → w.scene.summary.covers b.var b.pattern b.writes)
    (conflict : a.writes || b.writes) (first : a.pattern.Matches rest)
    (second : b.pattern.Matches more)
    (comparable : Comparable (w.way a.var ++ rest) (w.way b.var ++ more)) : a.conflicts b := by
  suffices same : a.var = b.var by
    simp [Touch.conflicts, same, conflict, first.overlaps second (by simpa [same] using comparable)]
  have old {var rest writes} (covered : w.Covered var rest writes) :
    w.IsOldWay (w.ways var ++ rest) :=
    (sound.old_way covered.touched).extend (List.prefix_append ..)
  cases one : w.scene.isParameter a.var <;> cases two : w.scene.isParameter b.var <;>
    simp only [World.way, one, two] at comparable
  · exact Frame.same_variable comparable
  · exact absurd comparable (old (covered_of_covers (right two) second)).apart
  · exact absurd comparable.symm (old (covered_of_covers (left one) first)).apart
  · exact (covered_of_covers (left one) first).apart sound
      (covered_of_covers (right two) second) conflict comparable

theorem Holds.push (holds : w.Holds state heap m) : w.Holds state heap (m.push frame) := by
  obtain ⟨⟨ordered, live, -, unwatched, rooted, eternal⟩, ⟨stays, same, shrunk, clock, leases⟩,
    held, replaced, unassigned⟩ := holds
  refine ⟨⟨ordered, fun stored =>
    ?_, by simp, (Nat.lt_succ_of_lt <| unwatched ·), fun live watched => ?_, ?_⟩,
    ⟨stays, ?_, shrunk, Nat.le_succ_of_le clock, (Memory.mem_push_leases.2 <| .inr <| leases ·)⟩,
    ?_, replaced, ?_⟩
  · simpa using (live stored).imp_right (.imp_right Nat.lt_succ_of_lt)
  · obtain ⟨_, found⟩ := Option.isSome_iff_exists.1 (rooted live watched)
    simp [Memory.root_push_of_root found]
  all_goals rw [Memory.viewAt_push]; assumption

theorem _root_.Tenure.Acts.push {thread writes} : Acts thread writes heap m heap (m.push frame) :=
  ⟨rfl, Nat.le_succ _, fun live _ => ⟨⟨_, live⟩, fun _ _ =>
    id⟩, by simp, fun live _ => .inl live, fun _ =>
      id, (.inl <| Memory.mem_push_leases.2 <| .inr ·)⟩

/-- Each loan of a live view starts in storage that is there. -/
theorem _root_.Tenure.Tracks.loan_rooted {program cell view path way} (tracks : Tracks heap m)
    (shaped : Shaped program m) (live : heap cell = some view) (loan : Loan heap view path way) :
    ∃ root rest, way = .root root :: rest ∧ (m.root root).isSome := by
  have stored {cell view} (live : heap cell = some view) : (m.root cell.root).isSome :=
    Memory.root_of_viewAt (tracks.live live).1
  obtain ⟨_, reach⟩ := loan.reach tracks.ordered live
  generalize way.address = address at reach
  refine (reach.own_or_stored (fun root => (m.root root).isSome) stored).elim (fun own =>
    ⟨_, _, own, ?_⟩) id
  obtain ⟨admits, _, -, older⟩ | watched := own ▸ loan
  · cases Address.address_way.symm.trans older.address_eq
    exact shaped.rooted (Memory.viewAt_eq_some.1 (tracks.live live).1) (tracks.live live).2.1
      (Window.isEmpty_eq_false.2 ⟨_, admits⟩)
  · exact tracks.rooted live watched

/-- A callee in the same thread inherits what its caller has been promised. -/
theorem Calls.inner_sound {callee : World} (calls : w.Calls callee waiting binding)
    (program : callee.scene.program = w.scene.program)
    (guarded : ∀ {var}, callee.scene.summary.isTouched var →
      w.Guarded callee.before (callee.ways var))
    (marks : ∀ {cell view}, w.Owns cell → callee.memory.viewAt cell = some view → view.kind.marks →
      callee.before cell = some view ∧ w.Safe callee.before view) :
    callee.Sound := by
  have meets := Scene.met calls.meets
  have owns : callee.Owns = w.Owns := by unfold Owns; rw [calls.thread]
  refine ⟨calls.inner, calls.static calls.hands, fun {base _ way exclusive} lends spared strong =>
    ?_, fun touched => ?_, fun own _ => ?_, fun written => ?_, ?_, fun kept => ?_⟩ <;>
    simp only [Shielded, Safe, Sees, Guarded, calls.scope, calls.thread, calls.beneath, owns,
      program] at *
  · cases own : callee.scene.isLocal base
    case true =>
      obtain ⟨var, rfl, mine⟩ := isLocal_iff.1 own
      cases (means_local calls.inner mine).1 lends.means
      exact .inl calls.thread
    obtain ⟨name, _, bound, -, means⟩ := calls.lends lends own spared
    cases lends with
    | «local» mine => simp [Scene.isLocal, mine] at own
    | parameter finds =>
      obtain ⟨_, fits⟩ := finds.fits calls.inner
      obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 fits.touched
      cases of_decide_eq_true same
      refine means.shielded calls.sound
        (calls.sound.not_doomed (meets.touches touch mem name bound).1) fun wanted => ?_
      have strong := strong wanted
      simp only [Scene.lendsExclusively, calls.inner.isParameter fits.touched, Bool.not_true,
        Bool.false_or, List.any_eq_true, Bool.and_eq_true, decide_eq_true_eq]
        at strong
      obtain ⟨other, mem, same, writes⟩ := strong
      exact (meets.touches other mem name (same ▸ bound)).2 writes
    | entry =>
      refine means.shielded calls.sound (spared <| calls.doomed ⟨name, bound, ·⟩) fun wanted => ?_
      obtain ⟨entry, listed, exclusive⟩ := (Option.any_eq_true ..).1 (strong wanted)
      exact (meets.entries _ entry listed name bound).2 exclusive
  · exact guarded touched
  · exact marks own
  · exact (calls.mayWrite (.inl written)).allowed calls.sound
  · exact calls.sound.viewless
  · exact ⟨calls.holds.evolved.leases kept, fun _ => kept.sees calls.sound,
      fun _ writes => kept.spared calls.sound (calls.mayWrite writes)⟩

/-- What the machine has made of an argument that the callee touches. -/
private structure Passed (w : World) (callee : Summary) (heap : Heap) (names : List Name)
    (var : Var) (place : Place) (way : Way) (lease : Lease) : Prop where
  spans : w.Spans heap names way lease.pointer
  guarded : w.Guarded heap way
  written : ∃ rest, way = w.way place.var ++ rest ∧ place.name.pattern.Matches rest
  writable : ∀ touch ∈ callee.touches, touch.var = var → touch.writes → lease.pointer.writable

private theorem Holds.pass {var names parameter lease} (sound : w.Sound)
    (holds : w.Holds state heap m) (typed : w.Typed m) (touched : callee.isTouched var)
    (found : w.scene.find state place = some names)
    (leased : m.lease w.frame place parameter = .ok (some lease))
    (allowed : ∀ touch ∈ callee.touches, touch.var = var →
      (w.scene.isParameter place.var → ∃ rest, w.Covered place.var rest touch.writes) ∧
      (touch.writes → place.steps.all Step.isExclusive ∧ parameter.mode ≠ .lent)) :
    ∃ way found, lease = some found ∧ Passed w callee heap names var place way found := by
  obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 touched
  have mine parameter :=
    ((allowed touch mem (by simpa using same)).1 parameter).elim fun _ => Covered.touched
  have finds := holds.find sound typed mine found
  unfold Memory.lease at leased
  split at leased <;> try (cases leased; done)
  case h_3 ended => exact absurd rfl (finds.of_error ended)
  next pointer located =>
  cases leased
  obtain ⟨way, found⟩ := finds.of_ok located pointer rfl
  refine ⟨way, _, rfl, ⟨⟨fun admits => ?_, found.located.live⟩, found.named⟩, found.guarded,
    found.written, fun touch mem same writes => ?_⟩
  · exact (found.located.reach admits).imp fun _ => .imp_left (by grind)
  obtain ⟨_, started, -, writable⟩ := holds.start sound mine
  obtain ⟨covered, exclusive⟩ := allowed touch mem same
  simp only [Memory.locate, started, Except.ok_bind] at located
  simp only [Memory.walk_writable located (exclusive writes).1, Bool.and_eq_true, decide_eq_true_eq]
  exact ⟨writable (writes ▸ covered), (exclusive writes).2⟩

/-- What `Scene.enter` has done. -/
structure _root_.Tenure.Scene.Enters (scene : Scene) (state waiting : Loans) (callee : Summary)
    (arguments : List Place) (binding : Binding) : Prop where
  apart : Scene.areApart arguments callee
  places : ∀ touch ∈ callee.touches, ∃ place, arguments[touch.var]? = some place ∧
    place.var < scene.function.locals.size ∧ (touch.writes → place.steps.all Step.isExclusive)
  accessed : scene.accessAll state (callee.touches.map (·.inCaller arguments)) = some waiting
  found : scene.findAll waiting callee 0 arguments = some binding.parameters
  closed : binding.isClosed waiting callee
  tame : scene.isTame waiting
  meets : scene.meets callee binding
  permitted {writes : Bool} {effect name} :
    effect ∈ (if writes then callee.writes else callee.reads) → name ∈ binding.names effect.base →
      scene.permits writes (name.extend effect.pattern)

theorem _root_.Tenure.Scene.enters
    (entered : scene.enter state callee arguments = some (waiting, binding)) :
    scene.Enters state waiting callee arguments binding := by
  simp only [Scene.enter, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some,
    Option.pure_def, Option.some.injEq, Prod.mk.injEq, Bool.and_eq_true]
    at entered
  obtain ⟨-, apart, -, places, _, accessed, _, found, _, closed, -, ⟨tame, meets⟩, -, permitted,
    rfl, rfl⟩ := entered
  obtain ⟨same, closed⟩ := Binding.close_spec closed
  simp only [List.all_eq_true] at permitted
  refine ⟨apart, fun touch mem =>
    ?_, accessed, same ▸ found, closed, tame, meets, fun {writes _ _} mem bound => ?_⟩
  · exact ((Option.any_eq_true ..).1 (List.all_eq_true.1 places touch mem)).imp fun _ =>
      .imp_right (by grind)
  · cases writes
    · exact permitted.1 _ mem _ bound
    · exact permitted.2 _ mem _ bound

theorem Holds.enter {index leases} (sound : w.Sound) (holds : w.Holds state heap m)
    (shaped : Shaped w.scene.program m) (framed : w.frame.Shaped w.scene.program m)
    (typed : w.Typed m) (inner : Scene)
    (known : inner.program = w.scene.program ∧ inner.claims = w.scene.claims ∧
      inner.function = w.scene.program.function index)
    (checked : inner.summary.check inner.function inner.program)
    (enters : w.scene.Enters state waiting inner.summary arguments binding)
    (leased : m.leaseAll w.frame arguments inner.function.parameters = .ok (some leases))
    (made : frame =
      ⟨w.frame.thread, index, (m.stack w.frame.thread).size, inner.function.locals, leases⟩)
    (pushed : frame.Shaped w.scene.program (m.push frame)) :
    ∃ callee, w.Calls callee waiting binding ∧ callee.Sound ∧
      callee.Holds inner.initial callee.before callee.memory ∧
      Acts w.frame.thread w.MayWrite heap m callee.before callee.memory ∧ callee.scene = inner ∧
      callee.frame = frame ∧ callee.memory = m.push frame := by
  have tracks := holds.tracks
  obtain ⟨before, -, holds, acts, touches⟩ := holds.accessAll sound enters.accessed
  have places := enters.places
  replace touches {touch : Touch} {place : Place} (mem : touch ∈ inner.summary.touches)
      (passed : arguments[touch.var]? = some place) :=
    touches ⟨place.var, place.name.pattern ++ touch.pattern, touch.writes⟩
      (List.mem_map.2 ⟨touch, mem, by simp [Touch.inCaller, passed]⟩)
  obtain ⟨arity, each⟩ := (Memory.leaseAll_spec _).of_ok leased _ rfl
  have passes var : ∃ way, inner.summary.isTouched var → ∃ place lease, arguments[var]? =
      some place ∧ place.var < w.scene.function.locals.size ∧ leases[var]? = some (some lease) ∧
      Passed w inner.summary before (binding.names (.var var)) var place way lease := by
    by_cases touched : inner.summary.isTouched var
    case neg => exact ⟨[], (absurd · touched)⟩
    obtain ⟨touch, mem, equal⟩ := List.any_eq_true.1 touched
    cases of_decide_eq_true equal
    obtain ⟨place, passed, inRange, -⟩ := places touch mem
    obtain ⟨parameter, lease, declared, listed, leased⟩ := each _ _ passed
    obtain ⟨way, lease, rfl, passes⟩ := holds.pass sound typed touched
      (Scene.findAll_spec enters.found passed (by simpa)) leased fun other mem equal => by
        refine ⟨fun mine => ?_, fun writes => ⟨by grind, ?_⟩⟩
        · exact (Pattern.exists_matches _).imp fun _ =>
            covered_of_covers ((touches mem (equal ▸ passed)).2 mine)
        · simpa [equal, declared, writes] using (Summary.checked checked).touches _ mem
    exact ⟨way, fun _ => ⟨place, lease, passed, inRange, listed, passes⟩⟩
  obtain ⟨ways, passes⟩ := Classical.axiomOfChoice passes
  have touched {touch} (mem : touch ∈ inner.summary.touches) : inner.summary.isTouched touch.var :=
    List.any_eq_true.2 ⟨touch, mem, by simp⟩
  subst made
  let frame : Frame :=
    ⟨w.frame.thread, index, (m.stack w.frame.thread).size, inner.function.locals, leases⟩
  have old {root} (there : (m.root root).isSome) : frame.outlivedBy root :=
    Memory.outlives_next there rfl
  have stored {cell view} (stored : m.viewAt cell = some view) : frame.outlivedBy cell.root :=
    old (Memory.root_of_viewAt stored)
  have later : w.frame.base ≤ frame.base := by simp [frame, framed.size]
  let callee : World := ⟨inner, frame, w.scope, ways, before, m.push frame,
    fun index => ∃ name ∈ binding.names (.entry index), w.Doomed name.base, w.Kept⟩
  have inside : callee.Entered := by
    refine ⟨?_, checked, arity, rfl, holds.tracks.ordered, fun live => ?_, fun {var} touched =>
      ?_, fun {touch} mem =>
      ?_, fun {a b rest more} left right differ conflict first second comparable =>
      ?_, fun ⟨name, bound, doomed⟩ => Bool.eq_false_iff.2 fun vouches =>
      sound.vouched ((Scene.met enters.meets).vouches vouches bound) doomed⟩
    · simpa [callee, known] using sound.layout
    · obtain ⟨kept, listed, born⟩ := holds.tracks.live live
      exact ⟨stored kept, Nat.lt_succ_of_lt born, fun _ _ loan =>
        (holds.tracks.loan_rooted shaped live loan).imp fun _ => .imp fun _ =>
        .imp_right old, known.1 ▸ shaped.points (Memory.viewAt_eq_some.1 kept) listed⟩
    · obtain ⟨place, lease, passed, inRange, listed, spans, -, ⟨rest, written, -⟩, writable⟩ :=
        passes var touched
      obtain ⟨parameter, _, declared, -⟩ := each _ _ passed
      have member :=
        (Memory.mem_push_leases (m := m) (frame := frame)).2 (.inl (List.mem_of_getElem? listed))
      have mine (parameter : w.scene.isParameter place.var) :
          w.scene.summary.isTouched place.var := by
        obtain ⟨touch, mem, equal⟩ := List.any_eq_true.1 touched
        cases of_decide_eq_true equal
        obtain ⟨_, matched⟩ := (place.name.pattern ++ touch.pattern).exists_matches
        exact (covered_of_covers ((touches mem passed).2 parameter) matched).touched
      obtain ⟨root, more, start, owns⟩ := sound.way_thread mine
      have below : frame.outlivedBy root := by
        cases parameter : w.scene.isParameter place.var <;>
          simp only [World.way, parameter] at start
        · cases start
          simpa [frame, Frame.outlivedBy, Frame.local, framed.size, sound.locals]
        · obtain ⟨_, _, equal, older⟩ := sound.old_way (mine parameter)
          cases start.symm.trans equal
          cases root <;> simp_all [IsOld, Frame.outlivedBy, frame]
          grind
      refine ⟨lease, root, more ++ rest, listed, member,
        spans.located, by simp [callee, written, start], ⟨below, owns⟩, ?_, writable⟩
      simp only [callee, Scene.target, declared, known.1]
      exact pushed.leased listed (known.2.2 ▸ declared) member
        (spans.located.holds (m := m) holds.tracks)
    · obtain ⟨place, _, passed, -, -, -, -, ⟨rest, written, outer⟩, -⟩ := passes _ (touched mem)
      refine (touches mem passed).1.imp (fun _ hits => ?_) id
      obtain ⟨more, matched, comparable⟩ := hits.comparable
      exact .of_comparable (outer.append matched) (by simpa [callee, written] using comparable)
        (by cases touch.writes <;> simp [Access.of])
    · obtain ⟨one, _, passed, -, -, -, -, ⟨_, written, outer⟩, -⟩ := passes _ (touched left)
      obtain ⟨two, _, passed', -, -, -, -, ⟨_, written', outer'⟩, -⟩ := passes _ (touched right)
      have conflicts :=
        sound.same_variable (a := ⟨_, _, _⟩) (b := ⟨_, _, _⟩) (touches left passed).2
          (touches right passed').2 conflict (outer.append first) (outer'.append second)
          (by simpa [callee, written, written'] using comparable)
      have apart := enters.apart
      simp only [Scene.areApart, List.all_map, List.all_eq_true, Function.comp_apply] at apart
      simpa [Touch.inCaller, passed, passed', differ, conflicts] using apart a left b right
  have passed {var lease} (touched : inner.summary.isTouched var)
      (listed : leases[var]? = some (some lease)) :
      w.Spans before (binding.names (.var var)) (ways var) lease.pointer := by
    obtain ⟨_, _, -, -, same, passes⟩ := passes var touched
    cases listed.symm.trans same
    exact passes.spans
  have calls : w.Calls callee waiting binding :=
    ⟨⟨sound, inside,
      holds.push, by simpa [Typed, callee] using typed, enters.tame, enters.meets, id,
        enters.closed, enters.permitted⟩,
    rfl, rfl, later, rfl, id, passed⟩
  refine ⟨callee, calls, calls.inner_sound known.1 (fun touched => ?_) fun owns kept => ?_,
    calls.initial calls.hands (fun kept => stored (by simpa [callee] using kept))
      calls.holds.evolved.leases, acts.trans .push tracks, rfl, rfl, rfl⟩
  · obtain ⟨_, _, -, -, -, passes⟩ := passes _ touched
    exact passes.guarded
  · exact holds.mark sound typed framed enters.tame owns (by simpa [callee] using kept)

end World

end Tenure

import Tenure.Proof.Views.Binding

/-! # A call that the checker allows gives its callee a sound world -/

namespace Tenure

variable {w : World} {scene : Scene} {state waiting : Loans} {heap : Heap} {m : Memory} {frame : Frame}
  {callee : Summary} {arguments : List Place} {binding : Binding} {place : Place}

theorem Memory.leaseAll_spec (parameters : List Parameter) :
    (m.leaseAll frame arguments parameters).Avoids (· = .endedView) fun result => ∀ leases, result = some leases →
      leases.length = parameters.length ∧ ∀ (var : Nat) place, arguments[var]? = some place →
        ∃ parameter lease, parameters[var]? = some parameter ∧ leases[var]? = some lease ∧
          m.lease frame place parameter = .ok (some lease) := by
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

theorem Scene.findAll_spec {first var : Nat} {all} (found : scene.findAll state callee first arguments = some all)
    (passed : arguments[var]? = some place) (touched : callee.isTouched (first + var)) :
    scene.find state place = some (all.getD var []) := by
  induction arguments generalizing first var all with
  | nil => cases passed
  | cons _ _ ih =>
    have := @ih (first + 1) (var - 1)
    cases var <;> simp only [findAll, Option.bind_eq_bind] at found <;> split at found <;>
      simp only [Option.bind_eq_some_iff] at found <;> grind

theorem Binding.close_spec {rounds closed} (found : binding.close state callee rounds = some closed) :
    closed.parameters = binding.parameters ∧ closed.isClosed state callee := by
  have same (binding : Binding) : (binding.widen state callee).parameters = binding.parameters :=
    List.foldlRecOn (motive := fun other : Binding => other.parameters = binding.parameters) _ _ rfl
      fun _ ih _ _ => ih
  fun_induction close state callee binding rounds <;> grind

namespace World

theorem Holds.accessAll {touches} (sound : w.Sound) (holds : w.Holds state heap m)
    (accessed : w.scene.accessAll state touches = some waiting) :
    ∃ small, small.Sub heap ∧ w.Holds waiting small m ∧ ∀ touch ∈ touches,
      Quiet small (Hits (w.way touch.var) touch.pattern (.of touch.writes)) touch.writes ∧
        (w.scene.isParameter touch.var → w.scene.summary.covers touch.var touch.pattern touch.writes) := by
  induction touches generalizing state heap with
  | nil => cases accessed; exact ⟨heap, fun _ _ => id, holds, nofun⟩
  | cons touch _ ih =>
    obtain ⟨_, first, others⟩ := Option.bind_eq_some_iff.1 accessed
    obtain ⟨middle, sub, holds, quiet⟩ := holds.access sound first
    obtain ⟨small, smaller, holds, rest⟩ := ih holds others
    have writes : (Access.of touch.writes).writes = touch.writes := by cases touch.writes <;> rfl
    exact ⟨small, fun _ _ live => sub (smaller live), holds, List.forall_mem_cons.2
      ⟨by simpa only [writes] using And.intro (quiet.anti smaller) (Scene.access_eq_some.1 first).1, rest⟩⟩

/-- The ways from two variables meet only if both are the same, where an effect may write. -/
theorem Sound.same_variable {a b : Touch} {rest more} (sound : w.Sound)
    (left : w.scene.isParameter a.var → w.scene.summary.covers a.var a.pattern a.writes)
    (right : w.scene.isParameter b.var → w.scene.summary.covers b.var b.pattern b.writes)
    (conflict : a.writes || b.writes) (first : a.pattern.Matches rest) (second : b.pattern.Matches more)
    (comparable : Comparable (w.way a.var ++ rest) (w.way b.var ++ more)) : a.conflicts b := by
  suffices same : a.var = b.var by
    simp [Touch.conflicts, same, conflict, first.overlaps second (by simpa [same] using comparable)]
  have old {var rest writes} (covered : w.Covered var rest writes) : w.IsOldWay (w.ways var ++ rest) :=
    (sound.old_way covered.touched).extend (List.prefix_append ..)
  cases one : w.scene.isParameter a.var <;> cases two : w.scene.isParameter b.var <;>
    simp only [World.way, one, two] at comparable
  · simpa [Frame.local] using (comparable_cons.1 comparable).1
  · exact absurd comparable (old (covered_of_covers (right two) second)).apart
  · exact absurd comparable.symm (old (covered_of_covers (left one) first)).apart
  · exact (covered_of_covers (left one) first).apart sound (covered_of_covers (right two) second) conflict comparable

theorem Holds.push {locals leases} (holds : w.Holds state heap m) : w.Holds state heap (m.push locals leases) := by
  obtain ⟨⟨ordered, live, -, eternal⟩, ⟨stays, same, shrunk, clock, leases⟩, held, replaced⟩ := holds
  refine ⟨⟨ordered, fun stored => ?_, by simp, ?_⟩, ⟨stays, ?_, shrunk, by simp; omega,
    fun listed spared => Memory.mem_push_leases.2 (.inr (leases listed spared))⟩, ?_, replaced⟩
  · simpa using (live stored).imp_right (.imp_right Nat.lt_succ_of_lt)
  all_goals rw [Memory.viewAt_push]; assumption

/-- What the machine has made of an argument that the callee touches. -/
private structure Passed (w : World) (callee : Summary) (heap : Heap) (names : List Name) (var : Var) (place : Place)
    (way : Way) (lease : Lease) : Prop where
  spans : w.Spans heap names way lease.pointer
  written : ∃ rest, way = w.way place.var ++ rest ∧ place.name.pattern.Matches rest
  writable : ∀ touch ∈ callee.touches, touch.var = var → touch.writes → lease.pointer.writable

private theorem Holds.pass {var names parameter lease} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (touched : callee.isTouched var) (found : w.scene.find state place = some names)
    (leased : m.lease w.frame place parameter = .ok (some lease))
    (allowed : ∀ touch ∈ callee.touches, touch.var = var →
      (w.scene.isParameter place.var → ∃ rest, w.Covered place.var rest touch.writes) ∧
        (touch.writes → place.steps.all Step.isExclusive ∧ parameter.mode ≠ .lent)) :
    ∃ way found, lease = some found ∧ Passed w callee heap names var place way found := by
  obtain ⟨touch, mem, same⟩ := List.any_eq_true.1 touched
  have mine parameter := ((allowed touch mem (by simpa using same)).1 parameter).elim fun _ => Covered.touched
  have finds := holds.find sound typed mine found
  unfold Memory.lease at leased
  split at leased <;> try (cases leased; done)
  case h_3 ended => exact absurd rfl (finds.of_error ended)
  next pointer located =>
  cases leased
  obtain ⟨way, found⟩ := finds.of_ok located pointer rfl
  refine ⟨way, _, rfl, ⟨⟨fun admits => ?_, found.located.live⟩, found.named⟩, found.written, fun touch mem same writes => ?_⟩
  · exact (found.located.reach admits).imp fun _ => .imp_left (by grind)
  obtain ⟨_, started, -, writable⟩ := holds.start sound mine
  obtain ⟨covered, exclusive⟩ := allowed touch mem same
  simp only [Memory.locate, started, Except.ok_bind] at located
  simp only [Memory.walk_writable located (exclusive writes).1, Bool.and_eq_true, decide_eq_true_eq]
  exact ⟨writable (writes ▸ covered), (exclusive writes).2⟩

theorem Holds.enter {index leases} (sound : w.Sound) (holds : w.Holds state heap m)
    (shaped : Shaped w.scene.program w.frame w.callers m) (typed : w.Typed m)
    (inner : Scene) (known : inner.program = w.scene.program ∧ inner.claims = w.scene.claims ∧
      inner.function = w.scene.program.function index)
    (checked : inner.summary.check inner.function inner.program)
    (entered : w.scene.enter state inner.summary arguments = some (waiting, binding))
    (leased : m.leaseAll w.frame arguments inner.function.parameters = .ok (some leases))
    (pushed : Shaped w.scene.program ⟨index, m.stack.size, leases⟩ (w.frame :: w.callers)
      (m.push inner.function.locals.size leases)) :
    ∃ callee, w.Calls callee waiting binding ∧ callee.Holds inner.initial callee.before callee.memory ∧
      callee.scene = inner ∧ callee.frame = ⟨index, m.stack.size, leases⟩ ∧ callee.callers = w.frame :: w.callers ∧
      callee.memory = m.push inner.function.locals.size leases := by
  simp only [Scene.enter, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some, List.all_eq_true,
    Option.pure_def, Option.some.injEq, Prod.mk.injEq, Bool.and_eq_true, Option.any_eq_true] at entered
  obtain ⟨-, apart, -, places, waiting, accessed, parameters, found, binding, closed, -, follows, -, permitted, rfl, rfl⟩ := entered
  obtain ⟨before, -, holds, touches⟩ := holds.accessAll sound accessed
  replace touches {touch : Touch} {place : Place} (mem : touch ∈ inner.summary.touches)
      (passed : arguments[touch.var]? = some place) :=
    touches ⟨place.var, place.name.pattern ++ touch.pattern, touch.writes⟩
      (List.mem_map.2 ⟨touch, mem, by simp [Touch.inCaller, passed]⟩)
  obtain ⟨arity, each⟩ := (Memory.leaseAll_spec _).of_ok leased _ rfl
  obtain ⟨same, closed⟩ := Binding.close_spec closed
  have passes var : ∃ way, inner.summary.isTouched var → ∃ place lease, arguments[var]? = some place ∧
      place.var < w.scene.function.locals.size ∧ leases[var]? = some (some lease) ∧
      Passed w inner.summary before (binding.names (.var var)) var place way lease := by
    by_cases touched : inner.summary.isTouched var
    case neg => exact ⟨[], (absurd · touched)⟩
    obtain ⟨touch, mem, equal⟩ := List.any_eq_true.1 touched
    cases of_decide_eq_true equal
    obtain ⟨place, passed, inRange, -⟩ := places touch mem
    obtain ⟨parameter, lease, declared, listed, leased⟩ := each _ _ passed
    obtain ⟨way, lease, rfl, passes⟩ := holds.pass sound typed touched
      (Scene.findAll_spec found passed (by simpa)) leased fun other mem equal => by
        refine ⟨fun mine => ?_, fun writes => ⟨by grind, ?_⟩⟩
        · exact (Pattern.exists_matches _).imp fun _ => covered_of_covers ((touches mem (equal ▸ passed)).2 mine)
        · simp only [Summary.check, Bool.and_eq_true, List.all_eq_true] at checked
          simpa [equal, declared, writes] using checked.2 _ mem
    exact ⟨way, fun _ => ⟨place, lease, passed, by simpa using inRange, listed, by simpa [Binding.names, same]⟩⟩
  obtain ⟨ways, passes⟩ := Classical.axiomOfChoice passes
  have touched {touch} (mem : touch ∈ inner.summary.touches) : inner.summary.isTouched touch.var :=
    List.any_eq_true.2 ⟨touch, mem, by simp⟩
  have old {root} (there : (m.root root).isSome) : root.Below m.stack.size := by
    rintro _ rfl
    simpa [Memory.root] using there
  have stored {cell view} (stored : m.viewAt cell = some view) : cell.root.Below m.stack.size := by
    refine old (Option.isSome_iff_ne_none.2 fun gone => ?_)
    simp [Memory.viewAt, Memory.get, gone] at stored
  have later : w.frame.base ≤ m.stack.size := shaped.size ▸ Nat.le_add_right ..
  let callee : World := ⟨inner, ⟨index, m.stack.size, leases⟩, w.frame :: w.callers, ways, before,
    m.push inner.function.locals.size leases, fun index => ∃ name ∈ binding.names (.entry index), w.Doomed name.base⟩
  have inside : callee.Sound := by
    refine ⟨?_, checked, arity, ?_, holds.tracks.ordered, fun live => ?_, fun {var} touched => ?_,
      fun {touch} mem => ?_, fun {a b rest more} left right differ conflict first second comparable => ?_,
      fun ⟨name, bound, doomed⟩ used => sound.not_doomed (follows _ used name bound) doomed⟩
    · simpa [callee, known] using sound.layout
    · simp [callee, known]
    · obtain ⟨kept, listed, born⟩ := holds.tracks.live live
      have got := Memory.viewAt_eq_some.1 kept
      exact ⟨stored kept, Nat.lt_succ_of_lt born, (old <| shaped.rooted got listed ·),
        known.1 ▸ pushed.points (Memory.get_push_of_get got) listed⟩
    · obtain ⟨place, lease, passed, inRange, listed, spans, ⟨rest, written, -⟩, writable⟩ := passes var touched
      obtain ⟨parameter, _, declared, -⟩ := each _ _ passed
      have member := Memory.mem_push_leases (m := m) (locals := inner.function.locals.size).2
        (.inl (List.mem_of_getElem? listed))
      obtain ⟨root, more, start, below⟩ : ∃ root more, w.way place.var = .root root :: more ∧ root.Below m.stack.size := by
        cases mine : w.scene.isParameter place.var <;> simp only [World.way, mine]
        · exact ⟨_, _, rfl, by simpa [Frame.local, shaped.size, ← sound.function]⟩
        obtain ⟨touch, mem, equal⟩ := List.any_eq_true.1 touched
        cases of_decide_eq_true equal
        obtain ⟨_, matched⟩ := (place.name.pattern ++ touch.pattern).exists_matches
        obtain ⟨root, more, start, below⟩ := sound.old_way (covered_of_covers ((touches mem passed).2 mine) matched).touched
        exact ⟨root, more, start, fun _ stack => Nat.lt_of_lt_of_le (below _ stack) later⟩
      refine ⟨lease, root, more ++ rest, listed, member, spans.located, by simp [callee, written, start], below, ?_, writable⟩
      simp only [callee, Scene.target, declared, known.1]
      exact pushed.leased listed (known.2.2 ▸ declared) member (spans.located.holds (m := m) holds.tracks)
    · obtain ⟨place, _, passed, -, -, -, ⟨rest, written, outer⟩, -⟩ := passes _ (touched mem)
      refine (touches mem passed).1.weaken (fun _ hits => ?_) id
      obtain ⟨more, matched, comparable⟩ := hits.comparable
      exact .of_comparable (outer.append matched) (by simpa [callee, written] using comparable)
        (by cases touch.writes <;> simp [Access.of])
    · obtain ⟨one, _, passed, -, -, -, ⟨_, written, outer⟩, -⟩ := passes _ (touched left)
      obtain ⟨two, _, passed', -, -, -, ⟨_, written', outer'⟩, -⟩ := passes _ (touched right)
      have conflicts := sound.same_variable (a := ⟨_, _, _⟩) (b := ⟨_, _, _⟩) (touches left passed).2 (touches right passed').2
        conflict (outer.append first) (outer'.append second) (by simpa [callee, written, written'] using comparable)
      simp only [Scene.areApart, List.all_map, List.all_eq_true, Function.comp_apply] at apart
      simpa [Touch.inCaller, passed, passed', differ, conflicts] using apart a left b right
  have calls : w.Calls callee waiting binding :=
    ⟨sound, inside, holds.push, by simpa [Typed, callee] using typed, later, .rfl,
      fun {var _} touched listed => by
        obtain ⟨_, _, -, -, same, passes⟩ := passes var touched
        cases listed.symm.trans same
        exact passes.spans,
      closed, fun {writes _ _} mem bound => by
        cases writes
        · exact permitted.1 _ mem _ bound
        · exact permitted.2 _ mem _ bound⟩
  exact ⟨callee, calls, calls.initial fun kept => stored (by simpa [callee] using kept), rfl, rfl, rfl, rfl⟩

end World

end Tenure

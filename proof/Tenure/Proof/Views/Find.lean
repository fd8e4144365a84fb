import Tenure.Proof.Views.Contents
import Tenure.Proof.Views.Steps

/-! # The machine finds a place where the checker says, and follows no ended view on the way -/

namespace Tenure.World

variable {w : World} {state after : Loans} {heap : Heap} {m : Memory} {names next : List Name}
  {written : Name} {way other : Way} {pointer : Pointer} {place : Place} {path : List Key}
  {pattern : Pattern} {var : Var} {window : Window} {how : Access} {writes : Bool}

/-- The way leads to the pointer, and all ways above it are among the names. -/
structure Spans (w : World) (heap : Heap) (names : List Name) (way : Way) (pointer : Pointer) :
    Prop where
  located : Located heap way pointer
  named {path : List Key} {other : Way} : pointer.window.admits path →
    Above heap (way ++ keys path) other → w.Named (· ∈ names) path other

theorem Spans.home (spans : w.Spans heap names way pointer) (ordered : Ordered heap)
    (admits : pointer.window.admits path) (stack : pointer.address.root.isStack) :
    w.Named (· ∈ names) path (pointer.address.extend path).way :=
  (spans.located.reach admits).elim fun _ found =>
    spans.named admits (found.2.above_home ordered stack)

theorem Found.spans (found : w.Found heap place names way pointer) :
    w.Spans heap names way pointer :=
  ⟨found.located, found.named⟩

theorem Found.home (ordered : Ordered heap) (found : w.Found heap place names way pointer)
    (admits : pointer.window.admits path) (stack : pointer.address.root.isStack) :
    w.Named (· ∈ names) path (pointer.address.extend path).way :=
  found.spans.home ordered admits stack

theorem _root_.Tenure.Located.holds (located : Located heap way pointer) (tracks : Tracks heap m) :
    m.holds pointer := by
  cases via : pointer.via with
  | none => simp [Memory.holds, via]
  | some view =>
    obtain ⟨_, _, _, _, _, -, -, live⟩ := located.live via
    simpa [Memory.holds, via] using (tracks.live live).2.1

/-- A step that goes through no view. -/
private theorem Spans.descend (spans : w.Spans heap names way pointer) (inner : Pointer)
    (more : List Key) (matched : pattern.Matches (keys more)) (via : inner.via = pointer.via)
    (writable : inner.writable → pointer.writable)
    (part : ∀ path, inner.window.admits path →
      pointer.window.admits (more ++ path) ∧ inner.address = pointer.address.extend more) :
    w.Spans heap (w.scene.descend written names pattern) (way ++ keys more) inner := by
  refine ⟨⟨fun {path} admits => ?_, fun last => ?_⟩, fun {path _} admits above => ?_⟩
  · obtain ⟨_, allowed, reach⟩ := spans.located.reach (part path admits).1
    exact ⟨_, allowed ∘ writable, by simpa [Pointer.birth, via, (part path admits).2] using reach⟩
  · obtain ⟨start, rest, cell, birth, writable, rfl, reach⟩ := spans.located.live (via ▸ last)
    exact ⟨start, rest ++ more, cell, birth, writable, by simp, reach⟩
  · obtain ⟨name, rest, mem, outer, means⟩ :=
      spans.named (part path admits).1 (by simpa using above)
    obtain ⟨longer, mem, base, matched⟩ :=
      w.scene.descend_matches (written := written) mem outer matched
    exact ⟨longer, _, mem, matched, by simpa [base] using means⟩

private theorem Spans.follow {view : View} {loans : List Name}
    (spans : w.Spans heap names way pointer) (whole : pointer.window = .whole)
    (live : heap pointer.address = some view)
    (lent : ∀ path way, Loan heap view path way → w.Named (· ∈ loans) path way) :
    w.Spans heap (if view.kind.exclusive then
      (w.scene.descend written names (.one .target) ++ loans).eraseDups else loans)
    (way ++ [.through view]) ⟨view.region, view, pointer.writable && view.kind.exclusive⟩ := by
  have admits : pointer.window.admits [] := by simp [whole]
  refine ⟨by simpa using spans.located.follow admits (by simpa), fun {path _} _ above => ?_⟩
  rcases above_via.1 (by simpa using above) with loan | ⟨exclusive, start, higher, rfl⟩
  · exact (lent _ _ (.inl loan)).mono (by split <;> simp +contextual)
  · obtain ⟨name, rest, mem, outer, means⟩ := spans.named admits (by simpa using higher)
    obtain ⟨longer, mem, base, matched⟩ := w.scene.descend_matches (written := written) mem outer
      (Pattern.matches_target view)
    exact ⟨longer, _, by simp [exclusive, mem], matched,
      by simpa [base] using means.extend (.through view :: keys path)⟩

/-- The machine has gone on from the pointer by some steps, as the checker has to `names`. -/
private def Arrives (w : World) (heap : Heap) (names : List Name) (way : Way) (pattern : Pattern)
    (result : Option Pointer) : Prop :=
  ∀ pointer, result = some pointer → ∃ more, pattern.Matches more ∧
    w.Spans heap names (way ++ more) pointer ∧ (w.Guarded heap way → w.Guarded heap (way ++ more))

private theorem Holds.target {kind} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (spans : w.Spans heap names way pointer)
    (advanced : w.scene.advance state written names (.target kind) = some next) :
    (m.advance w.frame pointer (.target kind)).Avoids (· = .endedView)
      (Arrives w heap next way (.one .target)) := by
  simp only [Scene.advance, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some,
    List.all_eq_true, Option.pure_def, Option.some.injEq] at advanced
  obtain ⟨-, permitted, -, follows, rfl⟩ := advanced
  cases whole : pointer.window <;> simp only [Memory.advance, whole] <;> try simp; done
  refine Except.avoids_bind.2 (Memory.present_avoids.mono fun value stored => ?_)
  cases value <;> try simp; done
  rename View => view
  simp only [Except.avoids_bind, avoids_require, reduceCtorEq, false_imp_iff, true_and,
    decide_eq_true_eq]
  rintro rfl
  have admits : pointer.window.admits [] := by simp [whole]
  have describes :=
    holds.contents_of_visible (slot := ⟨.here, view.kind⟩) (path := []) sound typed
      (fun stack => by simpa using spans.home holds.tracks.ordered admits stack)
      (fun name mem start matched =>
      permits_visible (name := name.extend _) (start := start ++ [.shell]) (permitted name mem)
        (keys_append ▸ matched.append (Pattern.matches_key _)) (by simp))
    (Memory.viewAt_eq_some.2 stored) ⟨rfl, rfl⟩
  simp only [Bool.and_eq_true] at follows
  obtain ⟨live, lent⟩ := describes.followed sound (follows · · |>.1)
  have safe :=
    (describes.safe sound (fun loan mem => sound.not_doomed (follows loan mem).1) (by grind)).2
  refine ⟨fun _ => (holds.tracks.live live).2.1, fun _ _ found => ?_⟩
  cases found
  obtain ⟨_, -, reach⟩ := spans.located.reach admits
  refine ⟨_, Pattern.matches_target view, spans.follow whole live lent, (·.extend fun _ on => ?_)⟩
  cases List.mem_singleton.1 on
  exact ⟨safe, way, _, _, _, List.prefix_rfl, by simpa using reach, live⟩

private theorem Holds.witness (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (spans : w.Spans heap names way pointer)
    (advanced : w.scene.advance state written names (.witness var) = some next) :
    (m.advance w.frame pointer (.witness var)).Avoids (· = .endedView)
      (Arrives w heap next way .here) := by
  simp only [Scene.advance, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some,
    List.all_eq_true, Option.pure_def, Option.some.injEq] at advanced
  obtain ⟨-, own, -, follows, rfl⟩ := advanced
  simp only [Memory.advance, Memory.follow, Except.avoids_bind]
  refine Memory.present_avoids.mono fun value stored => ?_
  cases value <;> try simp; done
  have stored := Memory.viewAt_eq_some.2 stored
  have isAt : w.At (.var var) [] (w.frame.local var) :=
    (at_local sound (by simpa using own)).2 (by simp)
  obtain ⟨slot, mem, has⟩ := isAt.has sound plain_var (typed stored)
  have live := ((holds.held isAt (.inl own) stored mem has).followed sound
    fun _ mem => by simpa using follows _ mem).1
  simpa [(holds.tracks.live live).2.1, Arrives]

private theorem Holds.advance {step} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (spans : w.Spans heap names way pointer)
    (advanced : w.scene.advance state written names step = some next) :
    (m.advance w.frame pointer step).Avoids (· = .endedView)
      (Arrives w heap next way step.pattern) := by
  by_cases follows : (∃ kind, step = .target kind) ∨ ∃ var, step = .witness var
  · rcases follows with ⟨_, rfl⟩ | ⟨_, rfl⟩
    · exact holds.target sound typed spans advanced
    · exact holds.witness sound typed spans advanced
  obtain rfl : w.scene.descend written names step.pattern = next := by
    cases step <;> simp_all [Scene.advance]
  refine (Memory.advance_inside follows).mono fun _ inside inner found => ?_
  obtain ⟨more, matched, via, writable, part⟩ := inside inner found
  exact ⟨_, matched, spans.descend inner more matched via (by grind) part, (·.extend (by simp))⟩

private theorem Holds.walk {steps} (sound : w.Sound) (holds : w.Holds state heap m)
    (typed : w.Typed m) (spans : w.Spans heap names way pointer)
    (walked : w.scene.walk state written names steps = some next) :
    (m.walk w.frame pointer steps).Avoids (· = .endedView)
      (Arrives w heap next way (.ofSteps steps)) := by
  induction steps generalizing names way pointer written with
  | nil => cases walked; rintro _ ⟨⟩; exact ⟨[], rfl, by simpa⟩
  | cons step steps ih =>
    obtain ⟨middle, advanced, walked⟩ := Option.bind_eq_some_iff.1 walked
    refine (holds.advance sound typed spans advanced).bind fun result arrives => ?_
    cases result with
    | none => exact fun _ => nofun
    | some inner =>
      obtain ⟨front, first, spans, early⟩ := arrives inner rfl
      refine (ih spans walked).mono fun _ arrives last found => ?_
      obtain ⟨back, others, spans, late⟩ := arrives last found
      exact ⟨front ++ back, first.append others, by simpa using spans,
        by simpa using late ∘ early⟩

theorem found_local (sound : w.Sound) (own : w.scene.isParameter var = false) :
    w.Found heap { var } [{ base := .var var }] (w.frame.local var).way (w.frame.owner var) := by
  refine ⟨⟨[], by simp [World.way, own], rfl⟩, ⟨fun {path} _ => ⟨true, id, ?_⟩, nofun⟩,
    fun _ above => ?_, by simp [Guarded, Address.way]⟩
  · exact Address.way_extend ▸ Reach.own ((w.frame.local var).extend path)
  · cases (above_own.1 (Address.way_extend ▸ above)).2
    exact ⟨_, [], .head _, rfl, (means_local sound own).2 Address.way_extend⟩

theorem Holds.start (sound : w.Sound) (holds : w.Holds state heap m)
    (touched : w.scene.isParameter var → w.scene.summary.isTouched var) : ∃ pointer,
      m.start w.frame var = .ok pointer ∧ w.Spans heap [{ base := .var var }] (w.way var) pointer ∧
      ((w.scene.isParameter var → ∃ rest, w.Covered var rest true) → pointer.writable) := by
  cases parameter : w.scene.isParameter var
  · have : w.frame.parameters[var]? = none := by
      simpa [Scene.isParameter, sound.arity] using parameter
    exact ⟨w.frame.owner var, by simp [Memory.start, this],
      by simpa [World.way, parameter] using (found_local sound parameter).spans, fun _ => rfl⟩
  obtain ⟨lease, passed, listed, located, lends⟩ :=
    holds.evolved.parameter sound (touched parameter)
  obtain ⟨_, _, _, same, -, -, -, -, -, writable⟩ := sound.leased (touched parameter)
  cases passed.symm.trans same
  simp only [World.way, parameter]
  refine ⟨lease.pointer, by simp [Memory.start, passed, listed, located.holds holds.tracks],
    ⟨located, fun admits above => ⟨_, [], .head _, rfl, (lends _ _ admits above).means⟩⟩,
    fun covered => ?_⟩
  obtain ⟨_, touch, mem, same, strong, -⟩ := covered trivial
  exact writable touch mem same (strong rfl)

theorem Holds.find (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (touched : w.scene.isParameter place.var → w.scene.summary.isTouched place.var)
    (found : w.scene.find state place = some names) :
    (m.locate w.frame place).Avoids (· = .endedView) fun result =>
      ∀ pointer, result = some pointer → ∃ way, w.Found heap place names way pointer := by
  obtain ⟨_, started, spans, -⟩ := holds.start sound touched
  simp only [Memory.locate, started, Except.ok_bind]
  refine (holds.walk sound typed spans found).mono fun _ arrives pointer found => ?_
  obtain ⟨more, matched, spans, safe⟩ := arrives pointer found
  exact ⟨_, ⟨more, rfl, matched⟩, spans.located, spans.named,
    safe (holds.evolved.guarded sound touched)⟩

theorem Holds.reach (sound : w.Sound) (holds : w.Holds state heap m) (typed : w.Typed m)
    (reached : w.scene.reach state place how = some (after, names)) : ∃ small,
      small.Sub heap ∧ w.Holds after small m ∧ Acts w.frame.thread w.MayWrite heap m small m ∧
      Quiet small (Hits (w.way place.var) place.name.pattern how) how.writes ∧
      (∀ name ∈ names, w.scene.permits how.writes name) ∧
      (m.locate w.frame place).Avoids (· = .endedView) fun result =>
    ∀ pointer, result = some pointer → ∃ way, w.Found small place names way pointer := by
  simp only [Scene.reach, Option.bind_eq_bind, Option.bind_eq_some_iff, guard_eq_some,
    List.all_eq_true, Option.pure_def, Option.some.injEq, Prod.mk.injEq]
    at reached
  obtain ⟨_, accessed, _, found, -, permitted, rfl, rfl⟩ := reached
  obtain ⟨small, sub, holds, quiet, acts⟩ := holds.access sound accessed
  exact ⟨small, sub, holds, acts, quiet, permitted,
    holds.find sound typed (touched_of_access accessed) found⟩

/-- The machine's access ends only views that the checker's has. -/
theorem Holds.read (holds : w.Holds state heap m) (located : Located heap way pointer)
    (allowed : writes → pointer.writable)
    (quiet : Quiet heap (fun loan => ∃ path, loan = way ++ keys path) writes) :
    w.Holds state heap (m.access pointer writes) :=
  have tracks := holds.tracks
  { holds with
    tracks := { tracks with
      live := fun live => (tracks.live live).imp_right
        (.imp_left (tracks.ordered.spared located allowed quiet live)) }
    evolved := { holds.evolved with } }

theorem Found.quiet (found : w.Found heap place names way pointer)
    (quiet : Quiet heap (Hits (w.way place.var) place.name.pattern how) writes) :
    Quiet heap (fun loan => ∃ path, loan = way ++ keys path) writes := by
  obtain ⟨rest, rfl, matched⟩ := found.written
  exact quiet.imp (fun _ ⟨path, equal⟩ => ⟨rest, matched, .inl ⟨path, equal ▸ List.prefix_rfl⟩⟩) id

end Tenure.World

import Tenure.Proof.Ownership.Scope

/-!
# What a branch learns

A switch or a test ends the exclusive views that could change its answer, so the answer lasts.
-/

namespace Tenure.Ownership.Scope.Inv

variable {s : Scope} {state : Presence} {m : Memory} {var : Var} {t : TypeId} {path : Path}
  {facts : Facts}

theorem learn (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (hole : ∀ path, m.get (s.address var path) = some .hole → path ∈ facts.holes)
    (gap : ∀ path, facts.isEmpty path → (state.facts var).isEmpty path ∨
      ¬Filled (m.look (s.address var path)) ∧
        ∀ region target, Loan s.setting m region target true →
          ¬region.covers (s.address var path)) :
    s.Inv (state.set var facts) m := by
  have full {a} (full : (s.outline state).full a)
      (claimed : Filled (m.look a) ∨ ∃ region target, Loan s.setting m region target true ∧
        region.covers a) :
      (s.outline (state.set var facts)).full a := by
    obtain ⟨path, rfl⟩ | other := address_cases (s := s) var a
    · simp only [h.wf.full_iff owned, Presence.facts_set, if_true] at full ⊢
      have := gap path
      grind
    · exact (outline_other other).2.2 full
  refine { h with sound := h.sound.reoutline (fun a is => ?_) ?_ fun _ _ a loan covers => ?_ }
  · obtain ⟨path, rfl⟩ | other := address_cases (s := s) var a
    · simpa [h.wf.hole_iff owned] using hole path (by simpa using is)
    · exact (outline_other other).1.2 (h.sound.hole is)
  · exact fun _ filled => full (h.sound.full filled) (.inl filled)
  · exact full ((h.sound.opens loan).2 a covers).2 (.inr ⟨_, _, loan, covers⟩)

theorem found (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (filled : Filled (m.look (s.address var path))) :
    s.Inv (state.set var ((state.facts var).found path)) m := by
  refine h.learn owned (fun other hole => ?_) fun _ => .inl
  simp only [Facts.found, List.mem_filter, h.mem_holes owned hole, true_and, Bool.not_eq_true',
    ← Bool.not_eq_true, List.isPrefixOf_iff_prefix]
  exact fun above =>
    (Memory.filled_around (a := s.address var other) (b := s.address var path) ⟨rfl, above⟩
      filled).2 (Memory.look_eq_hole.2 hole)

theorem missed {gap : Gap} (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (empty : ∀ path head, gap.covers path → m.look (s.address var path) = some head →
      path = gap.path ∧ head = .hole)
    (sealed : ∀ region target b, Loan s.setting m region target true → region.covers b →
      ¬(s.address var gap.path).Contains b) :
    s.Inv (state.set var ((state.facts var).missed gap)) m := by
  refine h.learn owned (fun path hole => ?_) fun path isEmpty => ?_
  · have := empty path .hole
    simp only [Facts.missed, List.mem_filter, h.mem_holes owned hole, Memory.look_eq_hole] at this ⊢
    grind
  · refine (Facts.isEmpty_missed isEmpty).symm.imp_right fun covers => ⟨fun filled => ?_, ?_⟩
    · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
      exact filled.2 ((empty path head covers is).2 ▸ is)
    · exact fun _ _ loan hit => sealed _ _ _ loan hit ⟨rfl, Gap.prefix_of_covers covers⟩

/-- After a switch has found a variant. -/
theorem switched {duty tag payload} (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (got : m.get (s.address var path) = some (.variant duty tag payload)) :
    s.Inv (state.set var ((state.facts var).missed (.except path [.part tag])))
      (m.access { address := s.address var path } false) := by
  refine h.access.missed owned (fun other head covers there => ?_)
    fun _ _ _ loan => h.loan_ended (owns owned) loan (.inr rfl)
  obtain ⟨key, rest, rfl, rival⟩ := Gap.covers_except.1 covers
  have := (Memory.look_extend (path := key :: rest) got).symm.trans there
  cases key <;> simp_all [Value.look_cons]

/-- After a test has found nothing. -/
theorem absent (h : s.Inv state m) (owned : s.c.ownedType var = some t)
    (absent : ¬Filled (m.look (s.address var path))) :
    s.Inv (state.set var ((state.facts var).missed (.all path)))
      (m.access { address := (s.address var path).extend [.shell] } false) := by
  refine h.access.missed owned (fun other head covers there => ?_)
    fun _ _ b loan covers inside => ?_
  · refine Classical.byContradiction fun part => absent ?_
    refine Memory.filled_of_part (b := s.address var other) ⟨rfl, Gap.covers_all.1 covers⟩ there ?_
    simpa [Gap.path] using part
  · obtain ⟨cell, _, solid, covered, within⟩ :=
      (h.sound.access.valid loan).fits.cell_around (h.sound.access.opens loan).1 covers
    obtain above | below := contains_total within inside
    · refine h.loan_ended (owns owned) loan (.inr rfl) ?_ Address.contains_self
      exact covers_inside covered (above.trans Address.contains_extend)
    · exact absent (Memory.filled_around below solid.filled)

end Tenure.Ownership.Scope.Inv

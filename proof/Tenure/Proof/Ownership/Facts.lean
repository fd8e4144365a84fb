import Tenure.Check.Facts
import Tenure.Proof.Ownership.World

/-! # What facts mean, and that each operation on them keeps them true -/

namespace Tenure

@[simp] theorem guard_eq_some {p : Prop} [Decidable p] {u : Unit} : (guard p : Option Unit) = some u ↔ p := by
  unfold guard; split <;> simp_all [failure]

namespace Facts

structure Describes (facts : Facts) (value : Value) : Prop where
  holes : ∀ holes, facts.holes = some holes → ∀ path, value.status path = .hole → path ∈ holes
  known : ∀ path present, (path, present) ∈ facts.known → (value.status path = .full ↔ present)

structure Holds (facts : Facts) (w : World) (root : Root) : Prop
    extends facts.Describes (w.memory root) where
  sealed : ∀ path present, (path, present) ∈ facts.known → w.Sealed root path

variable {program : Program} {facts other : Facts} {w w' : World} {root : Root} {loans : Pointers}
  {v part : Value} {path here : Path} {t u : TypeId}

theorem describes_whole (whole : v.whole) : Facts.whole.Describes v :=
  ⟨fun _ _ path hole => absurd hole (Value.whole_iff.1 whole path), by simp [Facts.whole]⟩

theorem describes_gone : gone.Describes .hole := by
  refine ⟨?_, by simp [gone, Value.isHole]⟩
  rintro _ ⟨⟩ (_ | _) <;> simp

theorem describes_shell {duty keys} : (shell keys).Describes (.node duty keys fun _ => .hole) := by
  refine ⟨?_, by simp +contextual [shell, Value.isHole]⟩
  rintro _ ⟨⟩ (_ | ⟨i, _ | _⟩) <;> simp [Value.isHole] <;> grind

theorem holds_unknown : unknown.Holds w root := ⟨⟨by simp [unknown], by simp [unknown]⟩, by simp [unknown]⟩

theorem holds_gone (hole : w.memory root = .hole) : gone.Holds w root :=
  ⟨hole ▸ describes_gone, by simp +contextual [gone, World.Sealed]⟩

theorem Holds.keep (h : facts.Holds w root) (keeps : w.Keeps w' root) : facts.Holds w' root where
  holes holes listed path hole := h.holes holes listed path (keeps.holes path hole)
  known path _ mem := (keeps.sealed path (h.sealed _ _ mem)).2.trans (h.known _ _ mem)
  sealed path _ mem := (keeps.sealed path (h.sealed _ _ mem)).1

theorem Describes.noHole {among} (h : facts.Describes v) (none : facts.noHole among)
    (mem : among path) : v.status path ≠ .hole := by
  have := h.holes
  cases listed : facts.holes <;> simp [Facts.noHole, listed] at none
  grind

theorem Describes.knows {present} (h : facts.Describes v) (knows : facts.knows path present) :
    v.status path = .full ↔ present := by
  obtain ⟨⟨other, value⟩, mem, related⟩ := List.any_eq_true.1 knows
  have := h.known _ _ mem
  have := @Value.full_of_prefix v
  simp at related
  grind

theorem Holds.sealed_of_knows {present} (h : facts.Holds w root) (sound : w.Sound program)
    (knows : facts.knows path present) : w.Sealed root path := by
  obtain ⟨⟨other, value⟩, mem, related⟩ := List.any_eq_true.1 knows
  rintro p loan exclusive rfl above
  have sealed := h.sealed _ _ mem p loan exclusive rfl
  have full := (sound.solid p loan).1
  have known := h.known _ _ mem
  cases present <;> simp at related <;> obtain ⟨rfl, related⟩ := related
  · have : ¬ other <+: p.address.path := fun h => by simp [Value.full_of_prefix full h] at known
    have := List.prefix_or_prefix_of_prefix related above
    grind
  · exact above.eq_of_length_le (sealed (above.trans related) ▸ related.length_le)

theorem Holds.implies (h : facts.Holds w root) (sound : w.Sound program)
    (implies : facts.implies other) : other.Holds w root := by
  simp only [Facts.implies, Bool.and_eq_true, List.all_eq_true] at implies
  refine ⟨⟨fun holes listed path hole => ?_, fun _ _ mem => h.knows (implies.2 _ mem)⟩,
    fun _ _ mem => h.sealed_of_knows sound (implies.2 _ mem)⟩
  have := h.noHole (path := path) (by simpa only [listed, Option.all_some] using implies.1)
  simpa [hole] using this

theorem Describes.reach (h : facts.Describes v) (found : v.get here = some part)
    (typed : Typed program loans part t) (reach : facts.reach program t here path = some u) :
    (∃ value, v.get (here ++ path) = some value) ∧ program.partType t path = some u := by
  induction path generalizing here part t with
  | nil => simp_all [Facts.reach, Program.partType]
  | cons i path ih =>
    simp only [Facts.reach, bind, Option.bind_eq_some_iff, guard_eq_some] at reach
    obtain ⟨_, noHole, _, sure, c, partType, reach⟩ := reach
    have present := h.noHole (path := here) noHole (by simp)
    rw [Value.status_of_get found] at present
    obtain ⟨duty, keys, parts, rfl⟩ := typed.node (by simpa using present)
      (by cases shape : program.shape t <;> simp_all [Shape.part, Shape.asView])
    have mem : i ∈ keys := by
      rcases Bool.or_eq_true_iff.1 sure with record | knows
      · have admits := typed.2.1
        cases shape : program.shape t <;> simp_all [Shape.isRecord, Shape.admits, Shape.part]
        grind
      · have := (h.knows knows).2 rfl
        rw [Value.status_append found, Value.status_node] at this
        grind
    obtain ⟨c', partType', typed⟩ := typed.2.2 i mem
    obtain rfl : c = c' := by simp_all
    have := ih (by simp [Value.get_append, found, Value.get, mem]) typed reach
    simpa [Program.partType, partType] using this

theorem eachPart_sound {shape : Shape} {holds i} (h : eachPart shape holds)
    (part : shape.part i = some u) : holds u i := by
  cases shape <;> simp only [eachPart, List.all_eq_true, Bool.false_eq_true] at h <;>
    exact h (u, i) (List.mem_zipIdx_iff_getElem?.2 part)

theorem Describes.settled {depth} (h : facts.Describes v) (burdens : program.burdensHold)
    (found : v.get path = some part) (typed : Typed program loans part t)
    (settled : facts.settled program depth t path) : part.within .nothing := by
  induction depth generalizing path part t with
  | zero => contradiction
  | succ depth ih =>
    simp only [Facts.settled, Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq] at settled
    rcases settled with (light | knows) | ⟨free, each⟩
    · exact typed.within burdens (Nat.le_of_eq light)
    · have := h.knows knows
      rw [Value.status_of_get found] at this
      cases part <;> simp_all [Value.isHole, Value.within]
    · cases part with
      | node duty keys parts =>
        simp only [Value.within, Bool.and_eq_true, decide_eq_true_eq, List.all_eq_true]
        refine ⟨Nat.le_of_eq (typed.1.trans free), fun i mem => ?_⟩
        obtain ⟨u, partType, typed⟩ := typed.2.2 i mem
        exact ih (by simp [Value.get_append, found, Value.get, mem]) typed (eachPart_sound each partType)
      | _ => rfl

theorem Holds.put {new old} (h : facts.Holds w root) (found : w.memory.get ⟨root, path⟩ = some old)
    (described : Describes new v) :
    (facts.put path new).Holds (w.write ⟨root, path⟩ v (touching ⟨root, path⟩)) root := by
  have after := World.status_write (new := v) (ends := touching ⟨root, path⟩) found root
  simp only [World.status, true_and] at after
  have sealed q : (w.write ⟨root, path⟩ v (touching ⟨root, path⟩)).Sealed root (path ++ q) := by
    intro p ⟨_, apart⟩ _ same above
    have := List.prefix_or_prefix_of_prefix above (List.prefix_append path q)
    simp [touching, Address.overlaps, Address.covers] at apart
    grind
  unfold Facts.put
  split
  · subst path
    exact ⟨⟨by simpa [after] using described.holes, by simpa [after] using described.known⟩,
      fun q _ _ => sealed q⟩
  have cases {q present} (mem : (q, present) ∈
      new.known.map (fun (part, present) => (path ++ part, present)) ++
        facts.known.filter (!path.isPrefixOf ·.1)) :
      (∃ part, (part, present) ∈ new.known ∧ q = path ++ part) ∨
        (q, present) ∈ facts.known ∧ ¬ path <+: q := by
    simp only [List.mem_append, List.mem_map, List.mem_filter] at mem
    grind [List.isPrefixOf_iff_prefix]
  refine ⟨⟨fun holes listed q hole => ?_, fun q present mem => ?_⟩, fun q present mem => ?_⟩
  · simp only [Option.bind_eq_some_iff, Option.map_eq_some_iff] at listed
    obtain ⟨kept, listed, added, listed', rfl⟩ := listed
    rw [after] at hole
    split at hole
    next below => obtain ⟨q, rfl⟩ := below; simp_all [described.holes _ listed' q]
    next => have := h.holes _ listed q hole; grind [List.isPrefixOf_iff_prefix]
  · rcases cases mem with ⟨q, added, rfl⟩ | ⟨mem, apart⟩
    · simpa [after] using described.known _ _ added
    · simpa [after, apart] using h.known _ _ mem
  · rcases cases mem with ⟨q, mem, rfl⟩ | ⟨mem, apart⟩
    · exact sealed q
    · exact fun p loan => h.sealed _ _ mem p loan.1

theorem Holds.lend {exclusive} (h : facts.Holds w root) :
    (facts.lend path).Holds (w.lend ⟨⟨root, path⟩, exclusive⟩) root := by
  refine ⟨⟨h.holes, fun _ _ mem => h.known _ _ (List.mem_filter.1 mem).1⟩, fun q _ mem => ?_⟩
  obtain ⟨mem, kept⟩ := List.mem_filter.1 mem
  rintro p (loan | rfl)
  · exact h.sealed _ _ mem p loan
  · grind [List.isPrefixOf_iff_prefix]

theorem sealed_test : (w.endViews (controlling ⟨root, path⟩)).Sealed root path := by
  intro p ⟨_, kept⟩
  simp [controlling, Address.encloses, Address.covers] at kept
  grind

theorem Holds.missed (h : facts.Holds w root) (sealed : w.Sealed root path)
    (absent : w.status root path ≠ .full) : (facts.missed path).Holds w root := by
  have := h.known
  have := h.sealed
  refine ⟨⟨fun holes listed q hole => ?_, ?_⟩, ?_⟩
  · obtain ⟨holes, before, rfl⟩ := Option.map_eq_some_iff.1 listed
    have := h.holes _ before q hole
    have := @Value.full_above (w.memory root) path q
    grind [List.isPrefixOf_iff_prefix, World.status]
  all_goals simp only [Facts.missed, World.status] at *; grind

theorem mem_rivals {rival} (mem : rival ∈ facts.rivals program t path) :
    ∃ parent key i u variants, path = parent ++ [key] ∧ rival = parent ++ [i] ∧ i ≠ key ∧
      program.partType t parent = some u ∧ program.shape u = .sum variants := by
  rcases List.eq_nil_or_concat path with rfl | ⟨parent, key, rfl⟩
  · simp [rivals] at mem
  · unfold rivals at mem
    split at mem
    next variants key' shape last =>
      simp at shape last mem
      obtain ⟨u, type, shape⟩ := shape
      obtain ⟨_, i, ⟨_, differs, _⟩, rfl⟩ := mem
      exact ⟨parent, key, i, u, variants, by simp, rfl, last ▸ differs, type, shape⟩
    next => simp at mem

/-- Where one variant is present, another is not, and no view can change that alone. -/
theorem rival_absent {rival} (sound : w.Sound program) (sealed : w.Sealed root path)
    (present : w.status root path = .full)
    (mem : rival ∈ facts.rivals program (program.rootType root) path) :
    w.status root rival ≠ .full ∧ w.Sealed root rival := by
  obtain ⟨parent, key, i, u, variants, rfl, rfl, differs, type, shape⟩ := mem_rivals mem
  obtain ⟨value, found⟩ := Value.get_of_full (Value.full_of_prefix present (List.prefix_append ..))
  obtain ⟨u', type', typed⟩ := (sound.typed root).get found
  obtain rfl : u = u' := by simp_all
  constructor
  · simp only [World.status, Value.status_append found] at present ⊢
    rcases value with _ | _ | ⟨duty, keys, part⟩ <;> try contradiction
    have admits := typed.2.1
    simp only [shape, Shape.admits, Bool.and_eq_true, decide_eq_true_eq] at admits
    obtain ⟨only, rfl⟩ := List.length_eq_one_iff.1 admits.1
    simp only [Value.status_node] at *
    grind
  · intro p loan exclusive same above
    refine (List.prefix_concat_iff.1 above).resolve_right fun higher => ?_
    have := sealed p loan exclusive same (higher.trans (List.prefix_append ..))
    have := (this ▸ higher).length_le
    simp at this
    omega

theorem Holds.found (h : facts.Holds w root) (sound : w.Sound program) (sealed : w.Sealed root path)
    (present : w.status root path = .full) :
    (facts.found path (facts.rivals program (program.rootType root) path)).Holds w root := by
  have absent := fun rival => rival_absent (facts := facts) (rival := rival) sound sealed present
  refine List.foldrRecOn (motive := fun (facts : Facts) => facts.Holds w root) _ _ ?_
    fun _ h rival mem => h.missed (absent rival mem).2 (absent rival mem).1
  clear absent
  have known := h.known
  have := h.sealed
  refine ⟨⟨fun holes listed q hole => ?_, ?_⟩, ?_⟩
  · obtain ⟨holes, before, rfl⟩ := Option.map_eq_some_iff.1 listed
    have := h.holes _ before q hole
    have := Value.full_of_prefix (p := q) present
    grind [List.isPrefixOf_iff_prefix]
  all_goals simp only [World.status] at *; grind

end Facts

end Tenure

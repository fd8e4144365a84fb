import Tenure.Proof.Memory

/-! # A cell stays as it is for as long as a view of its shell lasts -/

namespace Tenure.Variants

/-- What a switch, an index or a `target` step finds in a cell. -/
inductive Sight
  | number (bits : Nat)
  | view (view : View)

def sightOf : Value → Option Sight
  | .scalar bits | .variant _ bits _ => some (.number bits)
  | .view view => some (.view view)
  | _ => none

def sight (m : Memory) (address : Address) : Option Sight := (m.get address).bind sightOf

/-- An address, and where a slice of it starts. -/
abbrev Spot := Address × Option Nat

def spot (region : Region) : Spot :=
  (region.address, match region.window with | .range low _ => some low | _ => none)

def InVault (root : Root) : Prop := ∃ share type, root = .vault share type

def Watches (view : View) (address : Address) : Prop :=
  spot view.region = (address.extend [.shell], none)

variable {m m' m'' : Memory} {address other : Address} {change : Value → Value} {value : Value}
  {pointer : Pointer} {view : View} {seen : Sight} {spared : Root → Prop} {frame : Frame}

theorem sight_modify (outside : ¬address.Contains other) :
    sight (m.modify address change) other = sight m other := by
  by_cases above : other.Contains address
  · obtain ⟨_ | ⟨key, path⟩, rfl⟩ := Address.contains_iff.1 above
    · simp at outside
    cases root : other.root with
    | global => rw [Memory.modify_global (address := other.extend _) root]
    | vault => rw [Memory.modify_vault (address := other.extend _) root]
    | stack =>
      have same (value : Value) : sightOf (value.modify change (key :: path)) = sightOf value := by
        obtain (_ | _) | _ := key <;> cases value <;> rfl
      simp [sight, Memory.get_modify_above root, Option.bind_map, Function.comp_def, same]
  · simp [sight, Memory.get_modify_apart outside above]

theorem Watches.displaced (watches : Watches view other) (inside : address.Contains other) :
    view.region.displacedBy address := by
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 inside
  obtain ⟨_, ⟨shell, window⟩, _⟩ := view
  obtain ⟨rfl, whole⟩ := Prod.mk.inj watches
  refine Region.displacedBy_iff.2 ⟨⟨path ++ [.shell], Region.covers_iff.2 ⟨[], ?_, by simp⟩⟩, ?_⟩
  · cases window <;> simp at whole ⊢
  · simp [← Bool.not_eq_true, Region.covers_iff, eq_comm (a := address)]

/-- `m'` comes after `m`. No view is revived, and no cell changes that is spared or still
watched. -/
structure Evolves (spared : Root → Prop) (m m' : Memory) : Prop where
  clock : m.clock ≤ m'.clock
  views {view : View} : view ∈ m'.views → view.birth < m.clock → view ∈ m.views
  keeps {address : Address} {seen : Sight} : sight m address = some seen → ¬InVault address.root →
    (spared address.root ∨ ∃ view ∈ m'.views, view.birth < m.clock ∧ Watches view address) →
    sight m' address = some seen

namespace Evolves

theorem refl : Evolves spared m m := ⟨Nat.le_refl _, fun listed _ => listed, fun sees _ _ => sees⟩

theorem trans (first : Evolves spared m m') (second : Evolves spared m' m'') :
    Evolves spared m m'' where
  clock := Nat.le_trans first.clock second.clock
  views listed old := first.views (second.views listed (Nat.lt_of_lt_of_le old first.clock)) old
  keeps sees outside reason := by
    obtain spared | ⟨view, listed, old, watches⟩ := reason
    · exact second.keeps (first.keeps sees outside (.inl spared)) outside (.inl spared)
    have older := Nat.lt_of_lt_of_le old first.clock
    exact second.keeps
      (first.keeps sees outside (.inr ⟨view, second.views listed older, old, watches⟩)) outside
      (.inr ⟨view, listed, older, watches⟩)

theorem mono {fewer} (so : Evolves spared m m') (subset : ∀ root, fewer root → spared root) :
    Evolves fewer m m' :=
  ⟨so.clock, so.views, fun sees outside reason =>
    so.keeps sees outside (reason.imp_left (subset _))⟩

/-- Nothing is lost that was there, and what is listed anew is new. -/
theorem extend (so : Evolves spared m m') (clock : m'.clock ≤ m''.clock)
    (views : ∀ view ∈ m''.views, view ∈ m'.views ∨ m'.clock ≤ view.birth)
    (roots : ∀ root value, ¬InVault root → m'.root root = some value → m''.root root = some value) :
    Evolves spared m m'' := by
  refine so.trans ⟨clock, fun listed old => (views _ listed).resolve_right (by omega), ?_⟩
  simp only [sight, Memory.get, Option.bind_eq_some_iff]
  rintro _ _ ⟨_, ⟨_, found, got⟩, sees⟩ outside -
  exact ⟨_, ⟨_, roots _ _ outside found, got⟩, sees⟩

theorem access {writes} (so : Evolves spared m m') : Evolves spared m (m'.access pointer writes) :=
  so.trans ⟨Nat.le_refl _, fun listed _ => (Memory.mem_access_views.1 listed).1, fun sees _ _ =>
    sees⟩

theorem overwrite (so : Evolves spared m m') (exposed : ¬spared pointer.address.root) :
    Evolves spared m ((m'.overwrite pointer).modify pointer.address change) := by
  refine so.trans ⟨by simp, fun listed _ => ?_, fun sees _ reason => ?_⟩
  · exact (Memory.mem_access_views.1 (Memory.mem_overwrite_views.1 (by simpa using listed)).1).1
  refine (sight_modify fun inside => ?_).trans sees
  obtain isSpared | ⟨view, listed, -, watches⟩ := reason
  · exact exposed (inside.1 ▸ isSpared)
  · simp [Memory.mem_overwrite_views, watches.displaced inside] at listed

theorem write (so : Evolves spared m m') (exposed : ¬spared pointer.address.root) :
    Evolves spared m (m'.write pointer value) := so.overwrite exposed

/-- There is nothing to see in a hole. -/
theorem fill (so : Evolves spared m m') (vacant : m'.get address = some .hole) :
    Evolves spared m (m'.set address value) := by
  refine so.trans
    ⟨by simp, by simp +contextual, fun sees _ _ => (sight_modify fun inside => ?_).trans sees⟩
  obtain ⟨_ | _, rfl⟩ := Address.contains_iff.1 inside <;>
    simp [sight, Memory.get_extend, vacant, sightOf, Value.get_cons] at sees

theorem grant {region kind} (so : Evolves spared m m') (vacant : m'.get address = some .hole) :
    Evolves spared m (m'.grant address region kind) := by
  refine fill (so.trans ⟨Nat.le_succ _, fun listed old => ?_, fun sees _ _ => sees⟩) vacant
  obtain rfl | listed := List.mem_cons.1 listed
  · exact absurd old (Nat.lt_irrefl _)
  · exact listed

theorem define {index} (so : Evolves spared m m') (undefined : m'.globals[index]? = some none) :
    Evolves spared m { m' with globals := m'.globals.setIfInBounds index value } := by
  refine so.extend (Nat.le_refl _) (fun _ => .inl) fun root _ _ found => ?_
  cases root <;> try exact found
  simp only [Memory.root] at found ⊢
  grind

theorem shares {shares} (so : Evolves spared m m') : Evolves spared m { m' with shares } := by
  refine so.extend (Nat.le_refl _) (fun _ => .inl) fun root _ outside found => ?_
  cases root <;> first | exact found | simp [InVault] at outside

theorem push (so : Evolves spared m m') : Evolves spared m (m'.push frame) :=
  so.extend (by simp) (fun _ => .inl) fun _ _ _ => Memory.root_push_of_root

theorem pop (popped : m.Popped m' frame) (reserved : m.Reserved frame.thread) :
    Evolves (frame.outlivedBy ·) m m' := by
  refine ⟨Nat.le_of_eq popped.clock.symm, fun listed _ => (popped.views.1 listed).1,
    fun {address _} sees _ reason => ?_⟩
  suffices below : frame.outlivedBy address.root by
    simpa [sight, Memory.get, popped.root_below reserved below] using sees
  obtain below | ⟨⟨_, ⟨_, window⟩, _⟩, listed, -, watches⟩ := reason
  · exact below
  obtain ⟨rfl, whole⟩ := Prod.mk.inj watches
  have := (popped.views.1 listed).2
  cases window <;> simp_all [Window.isEmpty]

end Evolves

end Tenure.Variants

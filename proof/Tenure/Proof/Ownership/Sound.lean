import Tenure.Proof.Ownership.Fits
import Tenure.Proof.Ownership.Layout

/-!
# The invariant of memory

Memory is well typed, and each view or lease that has not ended points to whole values of its type.
An *outline* bounds where there may be holes, and where there may be values or a way to write one.
-/

namespace Tenure.Ownership

structure Outline where
  hole : Address → Prop
  full : Address → Prop

/-- A whole value may be written anywhere in the region. -/
def Outline.Opens (outline : Outline) (region : Region) : Prop :=
  ∀ a, region.covers a → (∃ thread, a.root.On thread) ∧ outline.full a

/-- The calls in progress, as far as memory is concerned. -/
structure Setting where
  program : Program
  weights : Weights
  /-- Their lent and `inout` parameters. -/
  leases : Lease → Target → Prop

def Solid (program : Program) (m : Memory) (writes : Bool) (a : Address) (t : TypeId) : Prop :=
  Leads program writes a t ∧ ∃ value, m.get a = some value ∧ value.whole

/-- The root is a variable or a global that exists. -/
def Housed (m : Memory) (root : Root) : Prop :=
  (m.root root).isSome ∧ ∀ index t, root ≠ .vault index t

structure Valid (program : Program) (m : Memory) (region : Region) (target : Target)
    (writes : Bool) : Prop where
  fits : Fits program (Solid program m writes) region target
  rooted {a : Address} : region.covers a → Housed m a.root

/-- What a share holds is of its type, has no mark, and is whole if it is there. -/
structure Stocked (s : Setting) (shares : Array Share) (share : Share) : Prop where
  typed : Typed s.program shares share.payload share.type
  whole : share.payload = .hole ∨ share.payload.whole
  unmarked : s.weights.isUnmarked share.type

/-- The views and leases that have not ended: where they point, and whether they may write. -/
inductive Loan (s : Setting) (m : Memory) : Region → Target → Bool → Prop
  | view {view : View} : view ∈ m.views →
    Loan s m view.region (s.program.targetOf view.kind) view.kind.exclusive
  | lease {lease target} : s.leases lease target → lease ∈ m.leases → m.holds lease.pointer →
    Loan s m lease.pointer.toRegion target lease.pointer.writable

structure Sound (s : Setting) (outline : Outline) (m : Memory) : Prop where
  typed {a : Address} {head} :
    m.look a = some head → Conforms s.program m.shares head (s.program.typeAt a)
  stocked {share} : share ∈ m.shares → Stocked s m.shares share
  hole {a} : m.look a = some .hole → outline.hole a
  full {a} : Filled (m.look a) → outline.full a
  valid {region target writes} : Loan s m region target writes →
    Valid s.program m region target writes
  opens {region target} : Loan s m region target true → target ≠ .shell ∧ outline.Opens region
  started : 0 < m.clock
  /-- So what has ended is never listed again. -/
  viewsBorn {view} : view ∈ m.views → 0 < view.birth ∧ view.birth < m.clock
  leasesBorn {lease target} : s.leases lease target →
    lease.birth < m.clock ∧ lease.pointer.birth < m.clock

variable {s : Setting} {outline outline' : Outline} {m m' : Memory} {region : Region}
  {target : Target}
  {a b : Address} {t : TypeId} {value old new : Value} {writes : Bool} {pointer : Pointer}
  {program : Program} {thread : ThreadId} {type : TypeId}

theorem solid_iff : Solid program m writes a t ↔
    Leads program writes a t ∧ m.look a ≠ none ∧ ∀ path, m.look (a.extend path) ≠ some .hole := by
  refine and_congr_right fun _ => ?_
  cases got : m.get a with
  | none => simp [Memory.look, got]
  | some => simp [Memory.look_of_get got, Memory.look_extend got, Value.whole_iff]

theorem Solid.filled (solid : Solid program m writes a t) : Filled (m.look a) :=
  have ⟨_, value, got, whole⟩ := solid
  Memory.filled_iff.2 ⟨value, got, Value.isHole_of_whole whole⟩

theorem Solid.mono {less} (solid : Solid program m writes a t) (allowed : less = true → writes) :
    Solid program m less a t := solid.imp_left (·.mono allowed)

theorem Solid.part {key u} (solid : Solid program m writes a t) (got : m.get a = some value)
    (isPart : value.part key = some new) (type : (program.shape t).part key = some u)
    (enters : ∀ tie content, program.shape t = .handle tie content → writes = false ∧ tie ≠ .weak) :
    Solid program m writes (a.extend [key]) u := by
  obtain ⟨outer, _, got', whole⟩ := solid
  cases got.symm.trans got'
  exact ⟨outer.part type enters, new, by simp [Memory.get_extend, got, isPart],
    (Value.all_iff_parts.1 whole).2 key new isPart⟩

theorem Valid.mono {less} (valid : Valid program m region target writes)
    (allowed : less = true → writes) : Valid program m region target less :=
  ⟨valid.fits.mono fun _ _ _ _ _ solid => solid.mono allowed, valid.rooted⟩

theorem Valid.transfer (valid : Valid program m region target writes)
    (same : ∀ a, region.covers a → m'.root a.root = m.root a.root) :
    Valid program m' region target writes :=
  ⟨valid.fits.mono fun _ a t covers _ => by simp [Solid, Memory.get, same a covers],
    fun covers => (valid.rooted covers).imp_left (same _ covers ▸ ·)⟩

theorem Valid.congr (valid : Valid program m region target writes) (same : m'.root = m.root) :
    Valid program m' region target writes :=
  valid.transfer fun _ _ => same ▸ rfl

/-- Nothing points into a hole. -/
theorem Valid.misses_hole {root} (valid : Valid program m region target writes)
    (hole : m.get ⟨root, []⟩ = some .hole)
    (data : target ≠ .shell) (covers : region.covers b) :
    ¬Address.Contains ⟨root, []⟩ b := fun inside =>
  have ⟨_, _, solid, _, within⟩ := valid.fits.cell_around data covers
  (Memory.filled_around (a := ⟨root, []⟩) ⟨inside.1.trans within.1.symm, List.nil_prefix⟩
    solid.filled).2 (Memory.look_eq_hole.2 hole)

/-- A region stays valid if a write misses it, or puts a whole value inside it. -/
theorem Valid.set {index} (valid : Valid program m region target writes)
    (stack : a.root = .stack thread index type) (there : m.get a = some old)
    (inside : target ≠ .shell → ∀ b, a.Contains b → region.covers b → region.covers a ∧ new.whole) :
    Valid program (m.set a new) region target writes := by
  refine ⟨valid.fits.mono fun data c t covers outermost solid =>
    ?_, by simpa [Housed] using @valid.rooted⟩
  obtain ⟨type, exists_, whole⟩ := solid_iff.1 solid
  refine solid_iff.2 ⟨type, ?_, fun path => ?_⟩
  · by_cases hit : a.Contains c
    · obtain rfl := outermost a (inside data c hit covers).1 hit
      simp [Memory.look_of_get (Memory.get_set_self stack there)]
    · rwa [Memory.look_set_outside hit]
  · by_cases hit : a.Contains (c.extend path)
    · have := (inside data _ hit (Region.covers_part covers path)).2
      obtain ⟨rest, is⟩ := Address.contains_iff.1 hit
      rw [is, Memory.look_set_below stack there]
      simpa using Value.whole_iff.1 this rest
    · rw [Memory.look_set_outside hit]; exact whole path

theorem holds_iff : m.holds pointer ↔ ∀ view, pointer.via = some view → view ∈ m.views := by
  simp [Memory.holds, Option.all_eq_true]

theorem Loan.mono (loan : Loan s m' region target writes)
    (views : ∀ view ∈ m'.views, view ∈ m.views)
    (leases : ∀ lease ∈ m'.leases, lease ∈ m.leases) : Loan s m region target writes := by
  cases loan with
  | view listed => exact .view (views _ listed)
  | lease known listed holds =>
    exact .lease known (leases _ listed)
      (holds_iff.2 fun _ via => views _ (holds_iff.1 holds _ via))

namespace Sound

theorem typed_at (h : Sound s outline m) (got : m.get a = some value)
    (type : s.program.typeAt a = some t) : Typed s.program m.shares value t :=
  fun path head there => by
  simpa [typeAt_extend, type] using h.typed ((Memory.look_extend got).trans there)

theorem typed_get (h : Sound s outline m) (got : m.get a = some value)
    (leads : Leads s.program writes a t) : Typed s.program m.shares value t :=
  h.typed_at got leads.typeAt

theorem reoutline (h : Sound s outline m) (hole : ∀ a, m.look a = some .hole → outline'.hole a)
    (full : ∀ a, Filled (m.look a) → outline'.full a)
    (lent : ∀ region target a, Loan s m region target true → region.covers a → outline'.full a) :
    Sound s outline' m :=
  { h with
    hole := hole _, full := full _
    opens := fun loan => ⟨(h.opens loan).1, fun a covers =>
      ⟨((h.opens loan).2 a covers).1, lent _ _ a loan covers⟩⟩ }

/-- Ending views and leases does no harm. -/
theorem ending (h : Sound s outline m) {views leases} (fewerViews : ∀ view ∈ views, view ∈ m.views)
    (fewerLeases : ∀ lease ∈ leases, lease ∈ m.leases) :
    Sound s outline { m with views, leases } where
  typed := h.typed
  stocked := h.stocked
  hole := h.hole
  full := h.full
  valid loan := (h.valid (loan.mono fewerViews fewerLeases)).congr rfl
  opens loan := h.opens (loan.mono fewerViews fewerLeases)
  started := h.started
  viewsBorn listed := h.viewsBorn (fewerViews _ listed)
  leasesBorn := h.leasesBorn

theorem access (h : Sound s outline m) : Sound s outline (m.access pointer writes) :=
  h.ending (fun _ listed => (List.mem_filter.1 listed).1) fun _ => id

theorem overwrite (h : Sound s outline m) : Sound s outline (m.overwrite pointer) :=
  h.access.ending (fun _ listed => (List.mem_filter.1 listed).1)
    fun _ listed => (List.mem_filter.1 listed).1

theorem set {index} (h : Sound s outline m) (stack : a.root = .stack thread index type)
    (there : m.get a = some old) (typeAt : s.program.typeAt a = some t)
    (typed : Typed s.program m.shares new t)
    (hole : ∀ path, new.get path = some .hole → outline'.hole (a.extend path))
    (full : ∀ path, Filled (new.look path) → outline'.full (a.extend path))
    (outside : ∀ b, ¬a.Contains b →
      (outline.hole b → outline'.hole b) ∧ (outline.full b → outline'.full b))
    (lent : ∀ region target writes b, Loan s m region target writes → target ≠ .shell →
      a.Contains b → region.covers b → (region.covers a ∧ new.whole) ∧ outline'.full b) :
    Sound s outline' (m.set a new) := by
  have look (b) : (∃ path, b = a.extend path ∧ (m.set a new).look b = new.look path) ∨
      ¬a.Contains b ∧ (m.set a new).look b = m.look b := by
    by_cases hit : a.Contains b
    · obtain ⟨path, rfl⟩ := Address.contains_iff.1 hit
      exact .inl ⟨path, rfl, Memory.look_set_below stack there⟩
    · exact .inr ⟨hit, Memory.look_set_outside hit⟩
  have older {region target writes} (loan : Loan s (m.set a new) region target writes) :
    Loan s m region target writes := loan.mono (by simp) (by simp)
  refine ⟨@fun b _ =>
    ?_, by simpa using @h.stocked, @fun b => ?_, @fun b => ?_, fun loan => ?_, fun loan =>
      ?_, by simpa using h.started, by simpa using @h.viewsBorn, by simpa using @h.leasesBorn⟩
  · obtain ⟨path, rfl, is⟩ | ⟨_, is⟩ := look b <;> rw [is]
    · simpa [typeAt_extend, typeAt] using typed path _
    · simpa using h.typed
  · obtain ⟨path, rfl, is⟩ | ⟨missed, is⟩ := look b <;> rw [is]
    · simpa using hole path
    · exact (outside b missed).1 ∘ h.hole
  · obtain ⟨path, rfl, is⟩ | ⟨missed, is⟩ := look b <;> rw [is]
    · exact full path
    · exact (outside b missed).2 ∘ h.full
  · exact (h.valid (older loan)).set stack there fun data b hit covers =>
      (lent _ _ _ b (older loan) data hit covers).1
  · obtain ⟨data, opens⟩ := h.opens (older loan)
    refine ⟨data, fun b covers => ⟨(opens b covers).1, ?_⟩⟩
    by_cases hit : a.Contains b
    · exact (lent _ _ _ b (older loan) data hit covers).2
    · exact (outside b hit).2 (opens b covers).2

/-- A whole value may replace a whole value, since that ends all loans of its parts. -/
theorem replace (h : Sound s outline m) (solid : Solid s.program m true pointer.address t)
    (opens : outline.Opens { address := pointer.address }) (typed : Typed s.program m.shares new t)
    (whole : new.whole) : Sound s outline (m.write pointer new) := by
  obtain ⟨type, old, there, -⟩ := solid
  have inside (b) (hit : pointer.address.Contains b) := opens b (Region.covers_whole.2 hit)
  obtain ⟨_, _, _, stack⟩ := (inside _ Address.contains_self).1
  refine h.overwrite.set stack there type.typeAt typed (fun path hole => ?_)
    (fun _ _ => (inside _ Address.contains_extend).2) (fun _ _ => ⟨id, id⟩)
    fun region _ _ b loan _ hit covers => ⟨⟨?_, whole⟩, (inside b hit).2⟩
  · exact absurd hole (Value.whole_iff.1 whole path)
  have stays : region.displacedBy pointer.address = false := by
    cases loan with
    | view listed => exact (Memory.mem_overwrite_views.1 listed).2
    | @lease lease _ _ listed holds =>
      have ends := (Memory.mem_overwrite_leases.1 listed).2
      have via : lease.pointer.via.all (!·.region.displacedBy pointer.address) :=
        (Option.all_eq_true ..).2 fun _ via => by
          simp [(Memory.mem_overwrite_views.1 (holds_iff.1 holds _ via)).2]
      simpa only [Lease.endsBy, via, Bool.and_true] using ends
  obtain ⟨path, rfl⟩ := Address.contains_iff.1 hit
  have := Region.displacedBy_iff (region := region) (address := pointer.address)
  grind

/-- Lists new views. -/
theorem list {views : List View} {clock} (h : Sound s outline m) (later : m.clock ≤ clock)
    (born : ∀ view ∈ views, m.clock ≤ view.birth ∧ view.birth < clock)
    (valid : ∀ view ∈ views,
      Valid s.program m view.region (s.program.targetOf view.kind) view.kind.exclusive)
    (opens : ∀ view ∈ views, view.kind.exclusive →
      s.program.targetOf view.kind ≠ .shell ∧ outline.Opens view.region) :
    Sound s outline { m with views := views ++ m.views, clock } := by
  have older {region target writes}
      (loan : Loan s { m with views := views ++ m.views, clock } region target writes) :
      Loan s m region target writes ∨ ∃ view ∈ views, region = view.region ∧
        target = s.program.targetOf view.kind ∧ view.kind.exclusive = writes := by
    cases loan with
    | view listed => exact (List.mem_append.1 listed).symm.imp .view (⟨_, ·, rfl, rfl, rfl⟩)
    | lease known listed holds =>
      refine .inl (.lease known listed (holds_iff.2 fun view via => ?_))
      refine (List.mem_append.1 (holds_iff.1 holds view via)).resolve_left fun new => ?_
      exact Nat.not_lt.2 (born _ new).1 (by simpa [Pointer.birth, via] using (h.leasesBorn known).2)
  refine ⟨h.typed, h.stocked, h.hole, h.full, fun loan => ?_, fun loan => ?_,
    Nat.lt_of_lt_of_le h.started later, ?_, ?_⟩
  · obtain loan | ⟨_, new, rfl, rfl, rfl⟩ := older loan
    · exact (h.valid loan).congr rfl
    · exact (valid _ new).congr rfl
  · obtain loan | ⟨_, new, rfl, rfl, exclusive⟩ := older loan
    · exact h.opens loan
    · exact opens _ new exclusive
  · have := h.started; have := @h.viewsBorn; grind
  · have := @h.leasesBorn; grind

/-- Changes the shares. Nothing points into one but through a handle. -/
theorem reshare {shares} (h : Sound s outline m) (persist : Persist m.shares shares)
    (stocked : ∀ share ∈ shares, Stocked s shares share)
    (free : ∀ index t path,
      outline.hole ⟨.vault index t, path⟩ ∧ outline.full ⟨.vault index t, path⟩) :
    Sound s outline { m with shares } := by
  have older {region target writes} (loan : Loan s { m with shares } region target writes) :
    Loan s m region target writes := loan.mono (fun _ => id) fun _ => id
  refine ⟨@fun ⟨root, path⟩ head there => ?_, stocked _, @fun ⟨root, _⟩ => ?_, @fun ⟨root, _⟩ => ?_,
    fun loan => ?_, fun loan => h.opens (older loan), h.started, h.viewsBorn, h.leasesBorn⟩
  · cases root with
    | vault index t =>
      simp only [Memory.look, Memory.get, Memory.root, Option.map_bind, Option.bind_eq_some_iff,
        Option.map_eq_some_iff, Option.filter_eq_some_iff, Bool.and_eq_true, decide_eq_true_eq]
        at there
      obtain ⟨_, ⟨share, ⟨got, -, rfl⟩, rfl⟩, there⟩ := there
      exact (stocked share (Array.mem_of_getElem? got)).typed path head there
    | _ => exact .mono (by apply h.typed; exact there) persist
  · cases root with
    | vault => exact fun _ => (free ..).1
    | _ => exact fun there => by apply h.hole; exact there
  · cases root with
    | vault => exact fun _ => (free ..).2
    | _ => exact fun there => by apply h.full; exact there
  have valid := h.valid (older loan)
  refine valid.transfer fun ⟨root, _⟩ covers => ?_
  cases root with
  | vault => exact absurd rfl ((valid.rooted covers).2 _ _)
  | _ => rfl

/-- Gives a global its value. -/
theorem define {index} (h : Sound s outline m) (unset : m.globals[index]? = some none)
    (typed : Typed s.program m.shares value (s.program.rootType (.global index)))
    (whole : value.whole)
    (full : ∀ path, outline.full ⟨.global index, path⟩) :
    Sound s outline { m with globals := m.globals.setIfInBounds index value } := by
  generalize is : { m with globals := m.globals.setIfInBounds index value } = m'
  have root (root) : m'.root root = if root = .global index then some value else m.root root := by
    subst is; cases root <;> simp only [Memory.root, Memory.stack] <;> grind
  have look (a) : m'.look a = if a.root = .global index then value.look a.path else m.look a := by
    simp only [Memory.look, Memory.get, root]; split <;> rfl
  have before : m.root (.global index) = none := by simp [Memory.root, unset]
  have older {region target writes} (loan : Loan s m' region target writes) :
    Loan s m region target writes := by subst is; exact loan.mono (fun _ => id) fun _ => id
  have shares : m'.shares = m.shares := is ▸ rfl
  refine ⟨@fun a _ => ?_, shares ▸ h.stocked, @fun a => ?_, @fun a => ?_, fun loan => ?_,
    fun loan => h.opens (older loan), is ▸ h.started, is ▸ h.viewsBorn, is ▸ h.leasesBorn⟩
  · rw [look, shares]; split
    next global => simpa [Program.typeAt, global] using typed a.path _
    · exact h.typed
  · rw [look]; split
    · simp [Value.whole_iff.1 whole]
    · exact h.hole
  · rw [look]; split
    next global => exact fun _ => by simpa [← global] using full a.path
    · exact h.full
  · have valid := h.valid (older loan)
    refine valid.transfer fun a covers => ?_
    have := (valid.rooted covers).1
    grind

end Sound

end Tenure.Ownership

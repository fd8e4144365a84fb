import Tenure.Proof.Ownership.Frames

/-!
# One thread's steps keep another's invariant

For the length of one operation, another thread is to a call what its caller is: someone with facts
and leases, which the invariant respects whatever they are.
-/

namespace Tenure.Ownership

variable {program : Program} {weights : Weights} {s other : Scope} {state theirs : Presence}
  {m m' m'' : Memory} {a : Address} {thread : ThreadId} {frame : Frame}

/-- A call on some thread of the program. -/
structure Resident (program : Program) (weights : Weights) (s : Scope) : Prop extends s.Modest where
  inProgram : s.c.program = program
  withWeights : s.c.weights = weights

/-- The change of memory keeps the invariant of every thread but this one. -/
def Spares (program : Program) (weights : Weights) (thread : ThreadId) (m m' : Memory) : Prop :=
  ∀ ⦃s state⦄, Resident program weights s → s.frame.thread.number ≠ thread.number →
    s.Inv state m → s.Inv state m'

theorem Spares.trans (first : Spares program weights thread m m')
    (second : Spares program weights thread m' m'') : Spares program weights thread m m'' :=
  fun _ _ resident apart h => second resident apart (first resident apart h)

theorem _root_.Tenure.Root.On.unique {root : Root} {other} (on : root.On thread)
    (also : root.On other) : thread = other :=
  have ⟨_, _, first⟩ := on
  have ⟨_, _, second⟩ := also
  (Root.stack.inj (first.symm.trans second)).1

namespace Scope

theorem Inv.foreign (h : s.Inv state m) (modest : s.Modest) (on : a.root.On thread)
    (apart : thread ≠ s.frame.thread) : (s.outline state).hole a ∧ (s.outline state).full a :=
  have off := h.wf.outline_off (state := state) (mt on.unique apart)
  (modest.foreign on apart).imp off.1.2 off.2.2

/-- Wherever one thread may write, the other expects it. -/
theorem Inv.expects {region target} (h : s.Inv state m) (modest : s.Modest)
    (they : other.Inv theirs m) (theirModest : other.Modest)
    (apart : other.frame.thread ≠ s.frame.thread) (loan : Loan other.setting m region target true)
    (covers : region.covers a) : (s.outline state).full a := by
  have viewed {view : View} (listed : view ∈ m.views) (exclusive : view.kind.exclusive)
      (covers : view.region.covers a) :=
    have loan : Loan s.setting m _ _ _ := .view listed
    ((h.sound.opens (exclusive ▸ loan)).2 a covers).2
  generalize writes : true = writable at loan
  cases loan with
  | view listed => exact viewed listed writes.symm covers
  | @lease lease _ known _ holds =>
    cases via : lease.pointer.via with
    | none => exact (h.foreign modest ((theirModest.leases known covers).2 via) apart).2
    | some view =>
      obtain ⟨covers, exclusive⟩ := (they.wf.guards known covers).via via
      exact viewed (holds_iff.1 holds view via) (exclusive writes.symm) covers

/-- The call, answering also to another thread. -/
abbrev beside (s other : Scope) (theirs : Presence) : Scope :=
  { s with
    leases lease target := s.leases lease target ∨ other.leases lease target
    outer.hole a := s.outer.hole a ∧ (other.outline theirs).hole a
    outer.full a := s.outer.full a ∧ (other.outline theirs).full a }

theorem Wf.beside (wf : s.Wf) (they : other.Wf) (modest : other.Modest)
    (same : other.c.program = s.c.program) (apart : other.frame.thread ≠ s.frame.thread) :
    (s.beside other theirs).Wf :=
  { wf with
    lent := fun declared borrows given => (wf.lent declared borrows given).imp_left .inl
    guards := by
      rintro _ _ _ (known | known) covers
      · exact { wf.guards known covers with }
      · exact ⟨(they.guards known covers).via, fun direct owns =>
          (apart (((modest.leases known covers).2 direct).unique (wf.on owns))).elim, nofun⟩
    globals := fun index path =>
      have off :=
        they.outline_off (state := theirs) (a := ⟨.global index, path⟩) (by simp [Root.On])
      ⟨(wf.globals index path).1 ∘ And.left, (wf.globals ..).2.1 ∘ And.left, fun bound =>
        ⟨(wf.globals ..).2.2 bound, off.2.2 ((they.globals ..).2.2 (same ▸ bound))⟩⟩
    vaults := fun index t path =>
      have off :=
        they.outline_off (state := theirs) (a := ⟨.vault index t, path⟩) (by simp [Root.On])
      ⟨⟨(wf.vaults ..).1, off.1.2 (they.vaults ..).1⟩, (wf.vaults ..).2,
        off.2.2 (they.vaults ..).2⟩ }

theorem Inv.beside (h : s.Inv state m) (mine : Resident program weights s)
    (they : other.Inv theirs m) (resident : Resident program weights other)
    (apart : other.frame.thread ≠ s.frame.thread) : (s.beside other theirs).Inv state m := by
  have same := resident.inProgram.trans mine.inProgram.symm
  have full {a} (own : (s.outline state).full a) (their : (other.outline theirs).full a) :
      ((s.beside other theirs).outline state).full a :=
    ⟨own.1, fun unowned => ⟨(own.2 unowned).1, (own.2 unowned).2, their⟩⟩
  have either {region target writes}
      (loan : Loan (s.beside other theirs).setting m region target writes) :
      Loan s.setting m region target writes ∨ Loan other.setting m region target writes := by
    cases loan with
    | view listed => exact .inl (.view (s := s.setting) listed)
    | lease known listed holds => exact known.imp (.lease · listed holds) (.lease · listed holds)
  refine ⟨h.wf.beside they.wf resident.toModest same apart,
    ⟨h.sound.typed, fun mem => { h.sound.stocked mem with }, fun hole => ?_, fun filled =>
      full (h.sound.full filled) (they.sound.full filled), fun loan => ?_, fun loan =>
      ?_, h.sound.started, h.sound.viewsBorn, (·.elim h.sound.leasesBorn they.sound.leasesBorn)⟩,
    h.laid⟩
  · have own := h.sound.hole hole
    exact ⟨own.1, fun unowned outlived => ⟨own.2 unowned outlived, they.sound.hole hole⟩⟩
  · obtain loan | loan := either loan
    · exact h.sound.valid loan
    · simpa only [same] using they.sound.valid loan
  · obtain loan | loan := either loan
    · exact (h.sound.opens loan).imp_right fun opens a covers => (opens a covers).imp_right
        (full · (they.expects resident.toModest h mine.toModest apart.symm loan covers))
    · exact (they.sound.opens loan).imp_right fun opens a covers => (opens a covers).imp_right
        (full (h.expects mine.toModest they resident.toModest apart loan covers))

theorem Inv.of_beside {next} (h : (s.beside other theirs).Inv next m')
    (mine : Resident program weights s) (they : other.Inv theirs m)
    (resident : Resident program weights other) (apart : other.frame.thread ≠ s.frame.thread)
    (layout : m'.layout = m.layout) : other.Inv theirs m' := by
  have setting : other.setting = ⟨s.c.program, s.c.weights, other.leases⟩ := by
    simp [resident.inProgram, mine.inProgram, resident.withWeights, mine.withWeights]
  have outline (a) :
      (((s.beside other theirs).outline next).hole a → (other.outline theirs).hole a) ∧
        (((s.beside other theirs).outline next).full a → (other.outline theirs).full a) := by
    by_cases on : a.root.On s.frame.thread
    · exact (they.foreign resident.toModest on apart.symm).imp (fun is _ => is) fun is _ => is
    · exact (h.wf.outline_off on).imp (·.1 · |>.2) (·.1 · |>.2)
  have wider {region target writes}
      (loan : Loan ⟨s.c.program, s.c.weights, other.leases⟩ m' region target writes) :
      Loan (s.beside other theirs).setting m' region target writes := by
    cases loan with
    | view listed => exact .view (s := (s.beside other theirs).setting) listed
    | lease known listed holds => exact .lease (.inr known) listed holds
  refine ⟨they.wf, ?_, by simpa [Memory.Laid, layout] using they.laid⟩
  rw [setting]
  exact ⟨h.sound.typed, fun mem => { h.sound.stocked mem with }, (outline _).1 ∘ h.sound.hole,
    (outline _).2 ∘ h.sound.full, h.sound.valid ∘ wider,
    fun loan => (h.sound.opens (wider loan)).imp_right fun opens a covers =>
      (opens a covers).imp_right (outline a).2,
    h.sound.started, h.sound.viewsBorn, fun known => h.sound.leasesBorn (.inr known)⟩

/-- What keeps a call's invariant, whoever it answers to, spares the other threads. -/
theorem Inv.spares (h : s.Inv state m) (mine : Resident program weights s)
    (layout : m'.layout = m.layout)
    (keeps : ∀ leases outer, Inv { s with leases, outer } state m →
      ∃ next, Inv { s with leases, outer } next m') :
    Spares program weights s.frame.thread m m' := by
  intro other theirs resident apart they
  have apart := mt (congrArg ThreadId.number) apart
  obtain ⟨_, after⟩ := keeps _ _ (h.beside mine they resident apart)
  exact after.of_beside mine they resident apart layout

/-- Other threads' variables may come, and go once no view of them is left. -/
theorem Inv.bystander (h : s.Inv state m) (modest : s.Modest)
    (laid : m'.Laid s.frame.thread (s.below ++ s.frame.locals)) (shares : m'.shares = m.shares)
    (roots : ∀ root value, m'.root root = some value →
      m.root root = some value ∨ (∃ thread ≠ s.frame.thread, root.On thread) ∧
      Typed s.c.program m.shares value (s.c.program.rootType root))
    (kept : ∀ a : Address, (m.root a.root).isSome →
      (a.root.On s.frame.thread ∨ ∃ view ∈ m'.views, view.region.covers a) →
      m'.root a.root = m.root a.root)
    (views : ∀ view ∈ m'.views, view ∈ m.views)
    (leases : ∀ lease ∈ m'.leases, lease ∈ m.leases ∨ m.clock ≤ lease.birth)
    (later : m.clock ≤ m'.clock) : s.Inv state m' := by
  have look {a head} (there : m'.look a = some head) : m.look a = some head ∨
      ((s.outline state).hole a ∧ (s.outline state).full a) ∧
        Conforms s.c.program m.shares head (s.c.program.typeAt a) := by
    obtain ⟨_, got, rfl⟩ := Option.map_eq_some_iff.1 there
    obtain ⟨_, root, got⟩ := Option.bind_eq_some_iff.1 got
    refine (roots _ _ root).imp (by simp +contextual [Memory.look, Memory.get, got]) ?_
    exact fun ⟨⟨_, apart, on⟩, typed⟩ =>
      ⟨h.foreign modest on apart, typed _ _ (by simp [Value.look, got])⟩
  have older {region target writes} (loan : Loan s.setting m' region target writes) :
      Loan s.setting m region target writes ∧ ∀ a, region.covers a →
        a.root.On s.frame.thread ∨ ∃ view ∈ m'.views, view.region.covers a := by
    cases loan with
    | view listed => exact ⟨.view (views _ listed), fun _ covers => .inr ⟨_, listed, covers⟩⟩
    | @lease lease _ known listed holds =>
      refine ⟨.lease known
        ((leases _ listed).resolve_right (Nat.not_le.2 (h.sound.leasesBorn known).1))
        (holds_iff.2 fun _ via => views _ (holds_iff.1 holds _ via)), fun a covers => ?_⟩
      cases via : lease.pointer.via with
      | none => exact .inl ((modest.leases known covers).2 via)
      | some view => exact .inr ⟨_, holds_iff.1 holds _ via, ((h.wf.guards known covers).via via).1⟩
  have grow {birth} (born : birth < m.clock) := Nat.lt_of_lt_of_le born later
  refine ⟨h.wf, ⟨fun there => shares ▸ (look there).elim h.sound.typed And.right,
    shares ▸ h.sound.stocked, fun there => (look there).elim h.sound.hole (·.1.1), fun filled => ?_,
    fun loan => ?_, fun loan => h.sound.opens (older loan).1, grow h.sound.started, fun listed =>
    (h.sound.viewsBorn (views _ listed)).imp_right grow, fun known =>
    (h.sound.leasesBorn known).imp grow grow⟩, laid⟩
  · obtain ⟨head, is⟩ := Option.ne_none_iff_exists'.1 filled.1
    exact (look is).elim (fun there => h.sound.full (there ▸ is ▸ filled)) (·.1.2)
  · have valid := h.sound.valid (older loan).1
    exact valid.transfer fun a covers => kept a (valid.rooted covers).1 ((older loan).2 a covers)

end Scope

theorem spares_push (born : ∀ lease, some lease ∈ frame.parameters → lease.birth = m.clock) :
    Spares program weights frame.thread m (m.push frame) := fun s _ resident apart h => by
  refine h.bystander resident.toModest
    (h.laid.congr (by simp) (Memory.push_stack_other apart.symm)) rfl (fun root value got =>
    (Memory.of_root_push got).imp_right ?_) (fun a there _ => ?_) (fun _ => id) (fun _ listed =>
    (Memory.mem_push_leases.1 listed).symm.imp_right (born _ · ▸ Nat.le_refl _)) (Nat.le_succ _)
  · rintro ⟨rfl, _, -, rfl⟩
    exact ⟨⟨_, mt (congrArg ThreadId.number) apart.symm, _, _, rfl⟩, typed_hole⟩
  · obtain ⟨_, got⟩ := Option.isSome_iff_exists.1 there
    rw [got, Memory.root_push_of_root got]

theorem spares_pop (popped : m.Popped m' frame) (reserved : m.Reserved frame.thread) :
    Spares program weights frame.thread m m' := fun s _ resident apart h => by
  refine h.bystander resident.toModest (h.laid.congr (Nat.le_of_eq popped.stacks.symm)
    (by rw [popped.stack, if_neg apart.symm])) popped.shares (fun root value got => .inl ?_)
    (fun a _ used => popped.root_below reserved ?_) (fun _ listed => (popped.views.1 listed).1)
    (fun _ listed => .inl (popped.leases ▸ listed)) (Nat.le_of_eq popped.clock.symm)
  · by_cases outlived : frame.outlivedBy root
    · rwa [← popped.root_below reserved outlived]
    · cases (popped.root_gone outlived).symm.trans got
  · obtain ⟨_, _, own⟩ | ⟨view, listed, covers⟩ := used
    · simp [own, mt (congrArg ThreadId.number) apart]
    · obtain ⟨path, admits, rfl⟩ := Region.covers_iff.1 covers
      exact (popped.views.1 listed).2.resolve_right
        (by simp [Window.isEmpty_eq_false.2 ⟨path, admits⟩])

end Tenure.Ownership

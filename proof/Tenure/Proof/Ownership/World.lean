import Tenure.Proof.Ownership.Typing

/-! # The invariant of all memory, and the two kinds of write that keep it -/

namespace Tenure

structure World where
  loans : Pointers
  memory : Memory

namespace World

def status (w : World) (root : Root) (path : Path) : Status := (w.memory root).status path

/-- Memory is well typed, and each view that has not ended points to a whole value. -/
structure Sound (w : World) (program : Program) : Prop where
  typed : ∀ root, Typed program w.loans (w.memory root) (program.rootType root)
  solid : ∀ p, w.loans p → (w.memory p.address.root).Solid p.address.path

/-- No write through a view can change whether there is something at this path. -/
def Sealed (w : World) (root : Root) (path : Path) : Prop :=
  ∀ p, w.loans p → p.exclusive → p.address.root = root → p.address.path <+: path →
    p.address.path = path

/-- What the owner of `root` may rely on while others act. -/
structure Keeps (w w' : World) (root : Root) : Prop where
  holes : ∀ path, w'.status root path = .hole → w.status root path = .hole
  sealed : ∀ path, w.Sealed root path →
    w'.Sealed root path ∧ (w'.status root path = .full ↔ w.status root path = .full)

def endViews (w : World) (ends : Pointer → Bool) : World :=
  ⟨w.loans.without ends, w.memory.endViews ends⟩

def write (w : World) (a : Address) (value : Value) (ends : Pointer → Bool) : World :=
  ⟨w.loans.without ends, (w.memory.set a value).endViews ends⟩

def lend (w : World) (p : Pointer) : World := ⟨fun q => w.loans q ∨ q = p, w.memory⟩

variable {program : Program} {w w' w'' : World} {root : Root} {a : Address} {old new : Value}
  {t : TypeId} {p : Pointer} {ends : Pointer → Bool}

theorem Keeps.refl : Keeps w w root := ⟨fun _ h => h, fun _ h => ⟨h, .rfl⟩⟩

theorem Keeps.trans (h : Keeps w w' root) (h' : Keeps w' w'' root) : Keeps w w'' root where
  holes path hole := h.holes path (h'.holes path hole)
  sealed path sealed :=
    have first := h.sealed path sealed
    have second := h'.sealed path first.1
    ⟨second.1, second.2.trans first.2⟩

theorem Keeps.of_same (same : ∀ path, w'.status root path = w.status root path)
    (fewer : ∀ p, w'.loans p → p.address.root = root → w.loans p) : Keeps w w' root where
  holes path := by simp [same]
  sealed path sealed := ⟨fun p loan e r => sealed p (fewer p loan r) e r, by simp [same]⟩

theorem Keeps.hole (h : Keeps w w' root) (hole : w.memory root = .hole) :
    w'.memory root = .hole := by
  have := (h.sealed [] fun _ _ _ _ above => List.prefix_nil.1 above).2
  cases value : w'.memory root <;> simp_all [status, Value.isHole]

theorem Sound.get (h : w.Sound program) (found : w.memory.get a = some old) :
    ∃ t, program.typeAt a = some t ∧ Typed program w.loans old t :=
  (h.typed a.root).get found

@[simp] theorem status_endViews {path} : (w.endViews ends).status root path = w.status root path :=
  Value.status_endViews

theorem Sound.endViews (h : w.Sound program) (ends) : (w.endViews ends).Sound program where
  typed root := (h.typed root).endViews ends
  solid p loan := by simpa [World.endViews, Memory.endViews, Value.Solid] using h.solid p loan.1

theorem keeps_endViews : Keeps w (w.endViews ends) root := .of_same (by simp) fun _ h _ => h.1

theorem status_write (found : w.memory.get a = some old) (root path) :
    (w.write a new ends).status root path =
      if root = a.root ∧ a.path <+: path then new.status (path.drop a.path.length)
      else w.status root path :=
  Memory.status_write found ..

theorem Sound.typed_write (h : w.Sound program) (type : program.typeAt a = some t)
    (typed : Typed program w.loans new t) (root) :
    Typed program (w.write a new ends).loans ((w.write a new ends).memory root)
      (program.rootType root) := by
  refine Typed.endViews ?_ ends
  unfold Memory.set
  split
  · subst root; exact (h.typed _).set type typed
  · exact h.typed root

/-- The owner may write anything of the right type, since that ends every view of the place. -/
theorem Sound.put (h : w.Sound program) (found : w.memory.get a = some old)
    (type : program.typeAt a = some t) (typed : Typed program w.loans new t) :
    (w.write a new (touching a)).Sound program where
  typed := h.typed_write type typed
  solid p := by
    intro ⟨loan, apart⟩
    have solid := h.solid p loan
    have after := status_write (new := new) (ends := touching a) found p.address.root
    have := fun q => @List.prefix_or_prefix_of_prefix _ a.path q p.address.path
    simp [touching, Address.overlaps, Address.covers] at apart
    simp only [Value.Solid, status] at *
    grind

theorem keeps_put (found : w.memory.get a = some old) (other : root ≠ a.root) :
    Keeps w (w.write a new ends) root :=
  .of_same (by simp [status_write found, other]) fun _ h _ => h.1

/-- Through a view, a whole value may replace a whole value. -/
theorem Sound.replace (h : w.Sound program) (loan : w.loans p) (exclusive : p.exclusive)
    (type : program.typeAt p.address = some t) (typed : Typed program w.loans new t)
    (whole : new.whole) :
    (w.write p.address new (inside p.address)).Sound program ∧
      ∀ root, Keeps w (w.write p.address new (inside p.address)) root := by
  have solid := h.solid p loan
  obtain ⟨old, found⟩ := Value.get_of_full solid.1
  have after := status_write (w := w) (a := p.address) (new := new) (ends := inside p.address) found
  have noHole := Value.whole_iff.1 whole
  have full : new.status [] = .full := by cases new <;> simp_all [Value.whole, Value.isHole]
  have drop : p.address.path.drop p.address.path.length = [] := by simp
  refine ⟨⟨h.typed_write type typed, fun q ⟨loan, outside⟩ => ?_⟩, fun root => ⟨?_, ?_⟩⟩
  · have := h.solid q loan
    simp [inside, Address.encloses, Address.covers] at outside
    simp only [Value.Solid, status] at *
    grind
  · grind
  · refine fun path sealed => ⟨fun q loan => sealed q loan.1, ?_⟩
    have := sealed p loan exclusive
    simp only [Value.Solid, status] at *
    grind

theorem Sound.lend (h : w.Sound program) (solid : (w.memory p.address.root).Solid p.address.path) :
    (w.lend p).Sound program where
  typed root := (h.typed root).mono fun _ => .inl
  solid q loan := loan.elim (h.solid q) (· ▸ solid)

/-- A view that is shared, or lies within an exclusive one, gives no new power. -/
theorem keeps_lend
    (within : p.exclusive → ∃ q, w.loans q ∧ q.exclusive ∧ q.address.covers p.address) :
    Keeps w (w.lend p) root where
  holes _ h := h
  sealed path sealed := by
    refine ⟨fun r loan exclusive same above => ?_, .rfl⟩
    rcases loan with loan | rfl
    · exact sealed r loan exclusive same above
    · obtain ⟨q, loan, exclusive, covers⟩ := within exclusive
      simp [Address.covers] at covers
      have := sealed q loan exclusive (covers.1.trans same) (covers.2.trans above)
      exact above.eq_of_length_le (this ▸ covers.2.length_le)

end World

end Tenure

import Tenure.Kernel.Memory

/-! # Reasoning about computations that may fault -/

namespace Except

variable {ε α β : Type} {result : Except ε α} {next : α → Except ε β} {a : α} {b : β} {e : ε}

@[simp] theorem pure_eq_ok : (pure a : Except ε α) = .ok a := rfl
@[simp] theorem throw_eq_error : (throw e : Except ε α) = .error e := rfl
@[simp] theorem ok_bind : .ok a >>= next = next a := rfl
@[simp] theorem error_bind : .error e >>= next = .error e := rfl
@[simp] theorem fmap_ok {f : α → β} : f <$> (.ok a : Except ε α) = .ok (f a) := rfl
@[simp] theorem fmap_error {f : α → β} : f <$> (.error e : Except ε α) = .error e := rfl

@[simp] theorem bind_eq_ok : result >>= next = .ok b ↔ ∃ a, result = .ok a ∧ next a = .ok b := by
  cases result <;> simp

@[simp] theorem bind_eq_error :
    result >>= next = .error e ↔ result = .error e ∨ ∃ a, result = .ok a ∧ next a = .error e := by
  cases result <;> simp

@[simp] theorem fmap_eq_ok {f : α → β} : f <$> result = .ok b ↔ ∃ a, result = .ok a ∧ f a = b := by
  cases result <;> simp

@[simp] theorem fmap_eq_error {f : α → β} : f <$> result = .error e ↔ result = .error e := by
  cases result <;> simp

/-- An error is not `bad`, and a success satisfies `post`. -/
def Avoids (result : Except ε α) (bad : ε → Prop) (post : α → Prop) : Prop :=
  match result with
  | .ok a => post a
  | .error e => ¬bad e

variable {bad : ε → Prop} {post middle : α → Prop} {last : β → Prop}

@[simp] theorem avoids_ok : Avoids (.ok a) bad post ↔ post a := .rfl
@[simp] theorem avoids_error : Avoids (.error e) bad post ↔ ¬bad e := .rfl

@[simp] theorem avoids_bind :
    Avoids (result >>= next) bad last ↔ Avoids result bad fun a => Avoids (next a) bad last := by
  cases result <;> rfl

@[simp] theorem avoids_map {f : α → β} :
    Avoids (f <$> result) bad last ↔ Avoids result bad fun a => last (f a) := by
  cases result <;> rfl

theorem avoids_iff : Avoids result bad post ↔
    (∀ e, result = .error e → ¬bad e) ∧ ∀ a, result = .ok a → post a := by
  cases result <;> simp

namespace Avoids

theorem pure (holds : post a) : Avoids (Pure.pure a) bad post := holds

theorem of_ok (avoids : Avoids result bad post) (ok : result = .ok a) : post a :=
  (avoids_iff.1 avoids).2 a ok

theorem of_error (avoids : Avoids result bad post) (error : result = .error e) : ¬bad e :=
  (avoids_iff.1 avoids).1 e error

/-- As `mono`, but remembering where the value came from. -/
theorem imp (avoids : Avoids result bad middle) (weaken : ∀ a, result = .ok a → middle a → post a) :
    Avoids result bad post := by
  cases result with
  | ok a => exact weaken a rfl avoids
  | error => exact avoids

theorem mono (avoids : Avoids result bad middle) (weaken : ∀ a, middle a → post a) :
    Avoids result bad post :=
  avoids.imp fun a _ => weaken a

theorem bind (first : Avoids result bad middle) (rest : ∀ a, middle a → Avoids (next a) bad last) :
    Avoids (result >>= next) bad last :=
  avoids_bind.2 (first.mono rest)

theorem and (left : Avoids result bad middle) (right : Avoids result bad post) :
    Avoids result bad fun a => middle a ∧ post a :=
  left.imp fun _ ok holds => ⟨holds, right.of_ok ok⟩

end Avoids

end Except

namespace Tenure

variable {condition : Bool} {fault other : Fault}

@[simp] theorem require_true : require true fault = .ok () := rfl
@[simp] theorem require_false : require false fault = .error fault := rfl

@[simp] theorem require_eq_ok {done : Unit} : require condition fault = .ok done ↔ condition := by
  cases condition <;> simp

@[simp] theorem require_eq_error :
    require condition fault = .error other ↔ condition = false ∧ fault = other := by
  cases condition <;> simp

@[simp] theorem avoids_require {bad : Fault → Prop} {post : Unit → Prop} :
    (require condition fault).Avoids bad post ↔
      (bad fault → condition) ∧ (condition → post ()) := by
  cases condition <;> simp

end Tenure

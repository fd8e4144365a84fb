import Tenure.Proof.Counts.Weighing

/-! # What no operation changes -/

namespace Tenure

open Memory

variable {m : Memory} {frame : Frame} {place : Place} {answer : Option Nat}
  {outcome : Outcome} {op : Op}

def Outcome.memory : Outcome → Memory
  | .done m | .failed m => m

def Op.isOnShares : Op → Bool
  | .freeze .. | .clone .. | .unshare .. | .build .. | .put .. | .take .. | .peek .. => true
  | _ => false

theorem _root_.Except.avoids_any {ε α} {result : Except ε α} {post : α → Prop}
    (each : ∀ a, post a) : result.Avoids (fun _ => False) post := by cases result <;> simp [each]

theorem Memory.at_cases {rest} (ok : m.at frame place rest = .ok outcome) :
    m.locate frame place = .ok none ∧ outcome = .failed m ∨
      ∃ pointer, m.locate frame place = .ok (some pointer) ∧ rest pointer = .ok outcome := by
  obtain ⟨_ | pointer, located, ok⟩ := Except.bind_eq_ok.1 ok
  · cases ok; exact .inl ⟨located, rfl⟩
  · exact .inr ⟨pointer, located, ok⟩

@[simp] theorem Memory.allot_layout {to share tie payload} :
    (m.allot frame to share tie payload).layout = m.layout :=
  set_layout (m := { m with shares := m.shares.push share })

theorem Memory.readAll_avoids {pointers} {post : Memory → Prop}
    (each : ∀ views, post { m with views }) : (m.readAll pointers).Avoids (fun _ => False) post :=
  Except.avoids_iff.2 ⟨nofun, fun _ ok => (readAll_eq_ok ok).elim fun _ is => is ▸ each _⟩

/-- No operation changes which variables there are, or turns the clock back. -/
theorem Op.steady (ok : op.execute m frame answer = .ok outcome) :
    outcome.memory.layout = m.layout ∧ m.clock ≤ outcome.memory.clock ∧
      (op.isOnShares = false → outcome.memory.shares = m.shares) := by
  refine Except.Avoids.of_ok (bad := fun _ => False) (post := fun outcome : Outcome =>
    outcome.memory.layout = m.layout ∧ m.clock ≤ outcome.memory.clock ∧
      (op.isOnShares = false → outcome.memory.shares = m.shares)) ?_ ok
  cases op
  case freeze =>
    refine Except.avoids_bind.2 (Except.avoids_any ?_)
    rintro ⟨_ | ⟨_, _ | _⟩⟩ <;> try exact ⟨rfl, Nat.le_refl _, nofun⟩
    exact Except.avoids_bind.2 (Except.avoids_any fun _ =>
      ⟨allot_layout.trans write_layout, Nat.le_refl _, nofun⟩)
  all_goals
    simp only [execute, Memory.at, Memory.move, Memory.exchange, putNumber]
    repeat' first
      | simp only [Except.avoids_bind, Except.avoids_map, Except.avoids_ok, Except.pure_eq_ok,
          Except.throw_eq_error, Except.avoids_error, not_false_eq_true]
      | exact ⟨rfl, Nat.le_refl _, fun _ => rfl⟩
      | refine ⟨?_, ?_, ?_⟩ <;>
          simp [Outcome.memory, isOnShares, reallocate, Nat.add_assoc] <;>
          first | rfl | exact write_layout
      | split
      | with_reducible refine readAll_avoids fun _ => ?_
      | refine Except.avoids_any fun _ => ?_

end Tenure

import Tenure.Proof.Region
import Tenure.Proof.Ways.Reach

/-! # Ways as lists of hops -/

namespace Tenure

variable {way other start rest : Way} {address address' : Address} {view view' : View}
  {path path' : List Key}

@[simp] theorem keys_nil : keys [] = [] := rfl
theorem keys_cons {key} : keys (key :: path) = .key key :: keys path := rfl
@[simp] theorem keys_append {a b} : keys (a ++ b) = keys a ++ keys b := List.map_append

theorem keys_injective {a b} (equal : keys a = keys b) : a = b :=
  (List.map_inj_right fun _ _ => Hop.key.inj).1 equal

@[simp] theorem through_not_mem_keys : .through view ∉ keys path := by simp [keys]
@[simp] theorem through_not_mem_way : .through view ∉ address.way := by simp [Address.way]

theorem Address.way_extend : (address.extend path).way = address.way ++ keys path := by
  simp [Address.way]

theorem Way.address_keys : Way.address (way ++ keys path) = way.address.extend path := by
  simp only [Way.address, List.foldl_append]
  generalize way.foldl Address.hop default = start
  induction path generalizing start with
  | nil => simp
  | cons key path ih => simp [keys_cons, ih, Address.hop]

@[simp] theorem Address.address_way : address.way.address = address :=
  Way.address_keys (way := [.root address.root])

theorem Address.way_injective (equal : address.way = address'.way) : address = address' := by
  simpa using congrArg Way.address equal

@[simp] theorem Way.address_via :
    Way.address (way ++ .through view :: keys path) = view.region.address.extend path := by
  rw [List.append_cons, Way.address_keys]
  simp [Way.address, Address.hop]

@[simp] theorem Address.root_way : address.way.root = address.root := rfl
@[simp] theorem Address.thread_way : address.way.thread = address.root.thread := rfl
@[simp] theorem Way.root_cons {root} : Way.root (.root root :: rest) = root := rfl
@[simp] theorem Way.thread_cons {root} : Way.thread (.root root :: rest) = root.thread := rfl

theorem Way.root_append (some : way ≠ []) : Way.root (way ++ rest) = way.root := by
  obtain _ | ⟨_ | _ | _, _⟩ := way <;> trivial

theorem Way.thread_append (some : way ≠ []) : Way.thread (way ++ rest) = way.thread :=
  congrArg Root.thread (root_append some)

@[simp] theorem Way.root_keys : Way.root (way ++ keys path) = way.root := by
  cases way
  · cases path <;> rfl
  · exact root_append (by simp)

@[simp] theorem Way.thread_keys : Way.thread (way ++ keys path) = way.thread :=
  congrArg Root.thread root_keys

theorem Way.thread_of_prefix (shorter : start <+: way) (nonempty : start ≠ []) :
    way.thread = start.thread := by
  obtain ⟨_, rfl⟩ := shorter
  obtain _ | ⟨_ | _ | _, _⟩ := start <;> first | rfl | contradiction

theorem Way.address_append {a b} (same : Way.address a = Way.address b) :
    Way.address (a ++ rest) = Way.address (b ++ rest) := by
  simp only [Way.address, List.foldl_append] at same ⊢
  rw [same]

namespace Root.Outlasts

variable {root middle holder : Root}

theorem of_stack (outlasts : root.Outlasts holder) (isStack : root.isStack) :
    holder.isStack ∧ root.thread <:+ holder.thread :=
  (outlasts.resolve_left fun ⟨_, same⟩ => by subst same; cases isStack).2

theorem thread (outlasts : root.Outlasts holder) : root.thread <:+ holder.thread :=
  outlasts.elim (fun ⟨_, same⟩ => same ▸ List.nil_suffix) (·.2.2)

theorem trans (first : root.Outlasts middle) (second : middle.Outlasts holder) :
    root.Outlasts holder :=
  first.imp_right fun ⟨first, between, inner⟩ =>
    ⟨first, (second.of_stack between).1, inner.trans second.thread⟩

end Root.Outlasts

theorem Address.way_ne_via : address.way ≠ way ++ .through view :: rest := fun equal =>
  through_not_mem_way (view := view) (address := address) (by rw [equal]; simp)

/-- A view on a way is its last, or is on the way to the last one's cell. -/
theorem via_eq_via (equal : way ++ .through view :: keys path = start ++ .through view' :: rest) :
    (way = start ∧ view = view' ∧ keys path = rest) ∨
      ∃ between, way = start ++ .through view' :: between ∧
        rest = between ++ .through view :: keys path := by
  obtain ⟨_ | ⟨hop, more⟩, rfl, tail⟩ | ⟨_ | ⟨hop, more⟩, rfl, tail⟩ :=
    List.append_eq_append_iff.1 equal
  · simp_all
  · exact absurd (by rw [(List.cons.inj tail).2]; simp)
      (through_not_mem_keys (view := view') (path := path))
  · simp_all
  · obtain ⟨rfl, rfl⟩ := List.cons.inj tail
    exact .inr ⟨more, rfl, rfl⟩

theorem via_injective
    (equal : way ++ .through view :: keys path = other ++ .through view' :: keys path') :
    way = other ∧ view = view' ∧ path = path' := by
  obtain ⟨ways, views, paths⟩ | ⟨_, -, tail⟩ := via_eq_via equal
  · exact ⟨ways, views, keys_injective paths⟩
  · exact absurd (by rw [tail]; simp) (through_not_mem_keys (view := view) (path := path'))

theorem Comparable.of_prefixes (left : start <+: way) (right : other <+: way) :
    Comparable start other :=
  List.prefix_or_prefix_of_prefix left right

end Tenure

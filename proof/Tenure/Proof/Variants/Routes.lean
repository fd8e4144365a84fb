import Tenure.Proof.Variants.Operations

/-! # Where a route leads depends only on what is seen in its cells -/

namespace Tenure.Variants

/-- `sees` says what is in the cell at an address. -/
inductive Leads (frame : Frame) (sees : Address → Sight → Prop) : Route → Spot → Prop
  | own {var} : frame.parameters[var]? = none → Leads frame sees (.root var) (frame.local var, none)
  | leased {var lease} : frame.parameters[var]? = some (some lease) →
    Leads frame sees (.root var) (spot lease.pointer.toRegion)
  | part {route address index} : Leads frame sees route (address, none) →
    Leads frame sees (.part route index) (address.extend [.part index], none)
  | shell {route address} : Leads frame sees route (address, none) →
    Leads frame sees (.shell route) (address.extend [.shell], none)
  | nothing {route address low} : Leads frame sees route (address, some low) →
    Leads frame sees (.shell route) (address, some 0)
  | elements {route address} : Leads frame sees route (address, none) →
    Leads frame sees (.elements route) (address, some 0)
  | index {route address low var index} : Leads frame sees route (address, some low) →
    frame.parameters[var]? = none → sees (frame.local var) (.number index) →
    Leads frame sees (.index route var) (address.extend [.part (low + index)], none)
  | range {route address low var first last} : Leads frame sees route (address, some low) →
    frame.parameters[var]? = none → sees (frame.local var) (.number first) →
    Leads frame sees (.range route var last) (address, some (low + first))
  | target {route address view} : Leads frame sees route (address, none) →
    sees address (.view view) → Leads frame sees (.target route) (spot view.region)

def Holding (m : Memory) (address : Address) (seen : Sight) : Prop := sight m address = some seen

variable {frame : Frame} {m : Memory} {route : Route} {pointer next : Pointer} {step : Step}
  {sees sees' : Address → Sight → Prop} {there other : Spot}

/-- It is enough to go on seeing what is in the route's cells. -/
theorem Leads.imp (leads : Leads frame sees route there)
    (same : ∀ cell ∈ route.cells, ∀ address seen, Leads frame sees cell (address, none) →
      sees address seen → sees' address seen) : Leads frame sees' route there := by
  induction leads with
  | own own => exact .own own
  | leased leased => exact .leased leased
  | part _ before => exact .part (before same)
  | shell _ before => exact .shell (before same)
  | nothing _ before => exact .nothing (before same)
  | elements _ before => exact .elements (before same)
  | index _ own seen before =>
    exact .index (before (same · <| .tail _ ·)) own (same _ (.head _) _ _ (.own own) seen)
  | range _ own seen before =>
    exact .range (before (same · <| .tail _ <| .tail _ ·)) own
      (same _ (.tail _ (.head _)) _ _ (.own own) seen)
  | target leads seen before =>
    exact .target (before (same · <| .tail _ ·)) (same _ (.head _) _ _ leads seen)

theorem Leads.mono (leads : Leads frame sees route there)
    (same : ∀ {address seen}, sees address seen → sees' address seen) :
    Leads frame sees' route there :=
  leads.imp fun _ _ _ _ _ => same

theorem Leads.isPlain (leads : Leads frame sees route there) : route.isPlain := by
  induction leads <;> first | rfl | assumption

theorem Leads.unique (leads : Leads frame (Holding m) route there)
    (also : Leads frame (Holding m) route other) : there = other := by
  induction leads generalizing other <;> cases also <;> grind [Holding]

/-- What it takes for a step to succeed, and where it goes. -/
def Steps (m : Memory) (frame : Frame) (pointer next : Pointer) : Step → Prop
  | .field index | .item index | .payload index =>
    pointer.window = .whole ∧ next = pointer.enter (.part index)
  | .frozen => pointer.window = .whole ∧ next.toRegion = (pointer.enter (.part 0)).toRegion
  | .elements => pointer.window = .whole ∧ ∃ high, next = { pointer with window := .range 0 high }
  | .index var => ∃ low high index, pointer.window = .range low high ∧ low + index < high ∧
    sight m (frame.local var) = some (.number index) ∧ next = pointer.enter (.part (low + index))
  | .range var _ => ∃ low high first last, pointer.window = .range low high ∧ low + last ≤ high ∧
    sight m (frame.local var) = some (.number first) ∧
    next = { pointer with window := .range (low + first) (low + last) }
  | .target kind => pointer.window = .whole ∧ ∃ view ∈ m.views,
    m.get pointer.address = some (.view view) ∧ view.kind = kind ∧ next.toRegion = view.region
  | .witness var => next = pointer ∧ ∃ view ∈ m.views, sight m (frame.local var) = some (.view view)
  | .shell => match pointer.window with
    | .range .. => next = { pointer with window := .range 0 0 }
    | _ => next = pointer.enter .shell
  | .content | .upcast .. | .downcast _ =>
    pointer.window.isEmpty = false ∧ next.address.root = pointer.address.root

theorem safe_advance
    (known : ∀ tag, step = .payload tag → sight m pointer.address = some (.number tag)) :
    Safe (m.advance frame pointer step) fun found => ∀ next, found = some next →
      Steps m frame pointer next step := by
  unfold Memory.advance
  split <;> try simp only [Memory.follow, Except.avoids_bind, safe_present, safe_number]
  all_goals try (intro (value : Value) got _; cases value)
  all_goals simp_all [Steps, sight, sightOf, Window.isEmpty, Pointer.enter, and_assoc]
  all_goals first | exact fun _ => safe_share | grind

theorem safe_start {var} : Safe (m.start frame var) fun pointer =>
    frame.parameters[var]? = none ∧ pointer = frame.owner var ∨
    ∃ lease ∈ m.leases, frame.parameters[var]? = some (some lease) ∧ m.holds lease.pointer ∧
      pointer = lease.pointer := by
  unfold Memory.start
  split <;> simp_all
  grind

end Tenure.Variants

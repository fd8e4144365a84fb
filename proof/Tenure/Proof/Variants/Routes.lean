import Tenure.Proof.Variants.Operations

/-! # Where a route leads depends only on what is seen in its cells -/

namespace Tenure.Variants

/-- `sees` says what is in the cell at the end of a route, given its address. -/
inductive Leads (frame : Frame) (sees : Route → Address → Sight → Prop) : Route → Spot → Prop
  | own {var} : frame.parameters[var]? = none → Leads frame sees (.root var) (frame.local var, none)
  | leased {var lease} : frame.parameters[var]? = some (some lease) →
    Leads frame sees (.root var) (spot lease.pointer.toRegion)
  | part {route address index} : Leads frame sees route (address, none) →
    Leads frame sees (.part route index) (address.extend [.part index], none)
  | shell {route address} : Leads frame sees route (address, none) →
    Leads frame sees (.shell route) (address.extend [.shell], none)
  | elements {route address} : Leads frame sees route (address, none) →
    Leads frame sees (.elements route) (address, some 0)
  | index {route address low var index} : Leads frame sees route (address, some low) →
    frame.parameters[var]? = none → sees (.root var) (frame.local var) (.number index) →
    Leads frame sees (.index route var) (address.extend [.part (low + index)], none)
  | range {route address low var first last} : Leads frame sees route (address, some low) →
    frame.parameters[var]? = none → sees (.root var) (frame.local var) (.number first) →
    Leads frame sees (.range route var last) (address, some (low + first))
  | target {route address view} : Leads frame sees route (address, none) →
    sees route address (.view view) → Leads frame sees (.target route) (spot view.region)

variable {frame : Frame} {m : Memory} {route : Route} {pointer next : Pointer} {step : Step}

theorem Leads.mono {sees sees' there} (leads : Leads frame sees route there)
    (same : ∀ cell ∈ route.cells, ∀ address seen, Leads frame sees cell (address, none) →
      sees cell address seen → sees' cell address seen) : Leads frame sees' route there := by
  induction leads with
  | own own => exact .own own
  | leased leased => exact .leased leased
  | part _ before => exact .part (before same)
  | shell _ before => exact .shell (before same)
  | elements _ before => exact .elements (before same)
  | index _ own seen before =>
    exact .index (before (same · <| .tail _ ·)) own (same _ (.head _) _ _ (.own own) seen)
  | range _ own seen before =>
    exact .range (before (same · <| .tail _ <| .tail _ ·)) own
      (same _ (.tail _ (.head _)) _ _ (.own own) seen)
  | target leads seen before =>
    exact .target (before (same · <| .tail _ ·)) (same _ (.head _) _ _ leads seen)

/-- What it takes for a step to succeed, and where it goes. -/
def Steps (m : Memory) (frame : Frame) (pointer next : Pointer) : Step → Prop
  | .field index | .item index | .payload index =>
    pointer.window = .whole ∧ next = pointer.enter (.part index)
  | .elements => pointer.window = .whole ∧ ∃ high, next = { pointer with window := .range 0 high }
  | .index var => ∃ low high index, pointer.window = .range low high ∧ low + index < high ∧
    sight m (frame.local var) = some (.number index) ∧ next = pointer.enter (.part (low + index))
  | .range var _ => ∃ low high first last, pointer.window = .range low high ∧ low + last ≤ high ∧
    sight m (frame.local var) = some (.number first) ∧
    next = { pointer with window := .range (low + first) (low + last) }
  | .target kind => pointer.window = .whole ∧ ∃ view ∈ m.views,
    m.get pointer.address = some (.view view) ∧ view.kind = kind ∧ next.toRegion = view.region
  | .witness var => next = pointer ∧ ∃ view ∈ m.views, sight m (frame.local var) = some (.view view)
  | .shell => if pointer.window matches .range .. then next.window = .range 0 0
    else next = pointer.enter .shell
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
  all_goals grind

/-- If the route leads anywhere, it is to the pointer. -/
def Agrees (m : Memory) (frame : Frame) (route : Route) (pointer : Pointer) : Prop :=
  ∀ there, Leads frame (fun _ address seen => sight m address = some seen) route there →
    there = spot pointer.toRegion

theorem Agrees.spot_eq {sees there} (agrees : Agrees m frame route pointer)
    (leads : Leads frame sees route there)
    (sound : ∀ cell address seen, sees cell address seen → sight m address = some seen) :
    there = spot pointer.toRegion :=
  agrees _ (leads.mono fun _ _ _ _ _ => sound _ _ _)

theorem Agrees.advance (agrees : Agrees m frame route pointer)
    (steps : Steps m frame pointer next step) : Agrees m frame (route.step step) next := by
  intro there leads
  cases step
  case witness => exact steps.1 ▸ agrees _ leads
  all_goals
    cases leads
  all_goals
    have := agrees _ ‹_›
    simp only [Steps, spot, Pointer.enter, sight] at *
    grind [sightOf]

theorem safe_start {var} : Safe (m.start frame var) fun pointer =>
    frame.parameters[var]? = none ∧ pointer = frame.owner var ∨
    ∃ lease ∈ m.leases, frame.parameters[var]? = some (some lease) ∧ m.holds lease.pointer ∧
      pointer = lease.pointer := by
  unfold Memory.start
  split <;> simp_all
  grind

theorem agrees_start {var} : Safe (m.start frame var) (Agrees m frame (.root var)) := by
  refine safe_start.mono fun pointer started there leads => ?_
  cases leads <;> grind [spot, Frame.owner]

end Tenure.Variants

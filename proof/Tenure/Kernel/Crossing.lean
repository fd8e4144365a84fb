import Tenure.Kernel.Ledger
import Tenure.Kernel.Races
import Tenure.Kernel.Types

/-!
# Plain shares, and the crossing check

The counts of an `Rc` and the cells of a `Shared` are not atomic, so two threads must never be about
to use the same one. The check that keeps them apart is made at run time, on each value that goes to
a new thread or into a lock.
-/

namespace Tenure

/-! ## Races on plain shares -/

/-- The part is a plain handle or cell. What a weak handle repeats is out of reach. -/
def Program.isPlain (program : Program) (t : TypeId) : List Key → Bool
  | [] => (program.type t).sharing = .plain
  | key :: path =>
    !(program.shape t matches .handle .weak _) &&
      ((program.shape t).part key).any (program.isPlain · path)

/-- The thread's next step uses a plain handle to the share, or something plain inside it. -/
def Thread.Touches (thread : Thread) (program : Program) (m : Memory) (share : Nat) : Prop :=
  ∃ handle tie copy path writes, m.get handle = some (.handle share tie copy) ∧
    thread.Uses m (handle.extend path) writes ∧
    program.isPlain (program.rootType handle.root) (handle.path ++ path)

/-- It is a race even if both threads only read. -/
def System.RacesOnShare (system : System) (program : Program) : Prop :=
  ∃ one ∈ system.threads, ∃ other ∈ system.threads, one.id ≠ other.id ∧ ∃ share,
    one.Touches program system.memory share ∧ other.Touches program system.memory share

/-! ## The check -/

/-- The share that a handle at the path stands for, unless the path goes into a handle. -/
def Value.handleAt : Value → List Key → Option Nat
  | .handle share .., path => if path = [] then share else none
  | _, [] => none
  | value, key :: path => (value.part key).bind (·.handleAt path)

namespace Memory

variable (m : Memory)

def handleAt (address : Address) : Option Nat :=
  if address.root matches .stack .. then (m.root address.root).bind (·.handleAt address.path)
  else none

/-- The address is in the variable, or behind exclusive views in it. -/
inductive Carries (start : Address) : Address → Prop
  | own (path : List Key) : Carries start (start.extend path)
  | behind {cell view address} : Carries start cell → m.get cell = some (.view view) →
    view ∈ m.views → view.kind.exclusive → view.region.covers address → Carries start address

def IsPlain (index : Nat) : Prop := ∃ share ∈ m.shares[index]?, share.sharing = .plain

def Keeps (outer inner : Nat) : Prop := ∃ share ∈ m.shares[outer]?, share.payload.Holds inner

/-- The plain share has a handle at one of the addresses, or in another such share. -/
inductive Takes (inside : Address → Prop) : Nat → Prop
  | held {address share} : inside address → m.handleAt address = some share → m.IsPlain share →
    Takes inside share
  | kept {outer share} : Takes inside outer → m.Keeps outer share → m.IsPlain share →
    Takes inside share

/-- The check passes: no handle to a plain share that goes along, strong or weak, stays behind. -/
def Whole (inside : Address → Prop) : Prop :=
  ∀ share, m.Takes inside share → (∀ address, m.handleAt address = some share → inside address) ∧
    ∀ outer, m.Keeps outer share → m.Takes inside outer

def IsSealed (frame : Frame) (vault : Place) : Prop :=
  ∃ pointer index share, m.locate frame vault = .ok (some pointer) ∧
    m.vaultAt pointer = .ok (index, share) ∧ share.sharing = .sealed

/-- The addresses that the next step hands to a new thread or puts in a lock. -/
def Crosses (frame : Frame) : Code → Address → Prop
  | .spawn _ _ job .., address => m.Carries (frame.local job) address
  | .op (.put vault source) .., address =>
    m.IsSealed frame vault ∧ address.root = (frame.local source).root
  | _, _ => False

end Memory

def System.Passes (system : System) (turn : Nat) : Prop :=
  ∀ thread frame code callers, system.threads[turn]? = some thread →
    thread.running = some (frame, code, callers) →
    system.memory.Whole (system.memory.Crosses frame code)

/-- Each step of the run passes the check. -/
def Program.Passes (program : Program) (schedule : Schedule) : Prop :=
  ∀ earlier turn answer system, earlier ++ [(turn, answer)] <+: schedule →
    program.run earlier = .ok (some system) → system.Passes turn

end Tenure

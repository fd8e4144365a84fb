import Std.Data.HashSet
import Tenure.Kernel.Threads

/-!
# Keeping the lists of views and leases short

The machine only asks whether a view or a lease is listed when it has one in hand. So those that
nothing holds can be struck off, and no step can tell.
-/

namespace Tenure.Run

structure Census where
  births : Std.HashSet Nat := {}
  /-- The work that it took to find them, where looking at a scalar counts for one. -/
  cost : Nat := 0

/-- The work of noting a birth, or of testing one view for a conflict. -/
def viewCost : Nat := 32

def Census.note (census : Census) (birth : Nat) : Census :=
  ⟨census.births.insert birth, census.cost + viewCost⟩

partial def Census.value (census : Census) : Value → Census
  | .view view => census.note view.birth
  | .node _ parts => parts.foldl value { census with cost := census.cost + parts.size }
  | .variant _ _ payload | .handle _ _ payload => census.value payload
  | .hole | .scalar _ => census

def Census.root (census : Census) (value : Value) : Census :=
  { census with cost := census.cost + 1 }.value value

def Census.frame (census : Census) (frame : Frame) : Census :=
  (frame.parameters.filterMap id).foldl (init := census) fun census lease =>
    (census.note lease.birth).note lease.pointer.birth

/-- Also gives how many views could have been tested in the time. -/
def collect : System → System × Nat
  | ⟨threads, m⟩ =>
    let running := threads.filterMap (·.running)
    let census := running.foldl (init := Census.mk {} 0) fun census (frame, _, callers) =>
      callers.foldl (·.frame ·.frame) (Census.frame census frame)
    let census := m.globals.foldl (fun census global => census.value (global.getD .hole)) census
    let census := m.shares.foldl (·.root ·.payload) census
    let census := m.stacks.foldl (fun census stack => stack.foldl (·.root ·.2) census) census
    let views := m.views.filter (census.births.contains ·.birth)
    let leases := m.leases.filter (census.births.contains ·.birth)
    (⟨threads, { m with views, leases }⟩, census.cost / viewCost)

end Tenure.Run

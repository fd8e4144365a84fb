import Tenure.Proof.Views.Running

/-!
# The invariant of all threads

Each thread has its own invariant, which speaks only of its own stack and of what its marks watch.
The marks are in its spawner's stack, and the spawner's invariant says that they have not ended.
-/

namespace Tenure

/-- What was settled for a thread when it was spawned. -/
structure Charter where
  watch : View → Watch := fun _ => {}
  /-- What it may write outside its own stack. -/
  writes : Address → Prop := fun _ => False
  /-- What other threads may not even read. -/
  lent : Address → Prop := fun _ => False

/-- The thread has borrowed the address, if only to read it. -/
def Charter.Sees (charter : Charter) (address : Address) : Prop :=
  ∃ mark path birth strict, (charter.watch mark).sees path address birth strict

namespace Thread

variable (thread : Thread) (charter : Charter)

/-- The mark minds the way, at that path, whenever the way leads anywhere. -/
def _root_.Tenure.Charter.Minds (mark : View) (path : List Key) (way : Way) : Prop :=
  ∃ views, Watched ⟨views, charter.watch⟩ mark path way

def scope : Scope where
  shields exclusive way :=
    ∃ mark ∈ thread.marks, mark.kind.exclusive = exclusive ∧ ∃ path, charter.Minds mark path way
  writes := charter.writes

/-- The marks watch all that the thread has borrowed. -/
structure Chartered : Prop where
  child {mark} :
    mark ∈ thread.marks → thread.id ≠ [] ∧ mark.kind.marks ∧ (charter.watch mark).child = thread.id
  reads {mark path address birth strict} : mark ∈ thread.marks →
    (charter.watch mark).sees path address birth strict → address.root.thread <:+ thread.id.tail ∧
    ∃ pin ∈ thread.marks, ∀ more birth, (charter.watch pin).sees [] (address.extend more) birth true
  writes {address} : charter.writes address → charter.lent address
  lent {address} : charter.lent address → address.root.isStack ∧ ∃ pin ∈ thread.marks,
    pin.kind.exclusive ∧ ∀ birth, (charter.watch pin).sees [] address birth false
  result : thread.id ≠ [] → thread.result.root.isStack ∧ thread.result.root.thread = thread.id

variable {thread charter} in
theorem Chartered.sees {address} (chartered : thread.Chartered charter)
    (lent : charter.lent address) : charter.Sees address :=
  have ⟨_, _, _, _, sees⟩ := chartered.lent lent
  ⟨_, _, 0, _, sees 0⟩

/-- The marks are live, in the spawner's stack. -/
structure Protected (heap : Heap) : Prop extends thread.Chartered charter where
  held {mark} : mark ∈ thread.marks → heap.watch mark = charter.watch mark ∧
    ∃ cell, heap cell = some mark ∧ cell.root.isStack ∧ cell.root.thread = thread.id.tail

/-- Each view in the result is live, and a mark that stands for its slot holds its loans. -/
def Finished (claims : Claims) (heap : Heap) (m : Memory) : Prop :=
  thread.id ≠ [] → ∀ ⦃path view⦄, m.viewAt (thread.result.extend path) = some view →
    heap (thread.result.extend path) = some view ∧ view.kind.marks = false ∧ ∀ inner way,
    Loan heap view inner way →
    ∃ mark ∈ thread.marks, ∃ slot, claims.promise mark.kind = some slot ∧ slot.Has path view.kind ∧
    mark.kind.exclusive = view.kind.exclusive ∧ charter.Minds mark inner way

/-- `busy` is what the threads that descend from this one may write. -/
def Active (viewed : Viewed) (busy : Address → Prop) (heap : Heap) (m : Memory) : Prop :=
  match thread.running with
  | none => thread.Finished charter viewed.claims heap m
  | some (frame, code, callers) =>
    ∃ w : World, w.frame = frame ∧ frame.thread = thread.id ∧ w.scope = thread.scope charter ∧
      viewed.Called (thread.Finished charter viewed.claims) w callers ∧ viewed.Ready w code heap m ∧
      ∀ ⦃lease address⦄, w.Kept lease → busy address → lease.endsBy address = false

end Thread

def busy (threads : List Thread) (charters : ThreadId → Charter) (id : ThreadId)
    (address : Address) : Prop :=
  ∃ thread ∈ threads, thread.id ≠ id ∧ id <:+ thread.id ∧ (charters thread.id).writes address

/-- The address is the thread's own or borrowed, and lent to none but it and its spawners. -/
structure System.Controls (system : System) (charters : ThreadId → Charter) (id : ThreadId)
    (address : Address) : Prop where
  near : address.root.thread = id ∨ (charters id).Sees address
  first {other} : other ∈ system.threads → (charters other.id).lent address → other.id <:+ id

structure System.Tracked (system : System) (viewed : Viewed) (charters : ThreadId → Charter)
    (heap : Heap) : Prop where
  tracks : Tracks heap system.memory
  guarded {thread} : thread ∈ system.threads → thread.Protected (charters thread.id) heap
  active {thread} : thread ∈ system.threads → thread.Active (charters thread.id) viewed
    (busy system.threads charters thread.id) heap system.memory
  spawned {thread} :
    thread ∈ system.threads → thread.id ≠ [] → viewed.claims.threaded ∧ thread.marks ≠ []
  marks {mark} : (heap.watch mark).child ≠ [] → ∃ thread ∈ system.threads, mark ∈ thread.marks

end Tenure

import Tenure.Proof.Soundness

/-!
# The theorems say something

For each fault there is a program that the machine runs into it, and that the checker therefore
refuses, whatever certificates it is given. One that makes none of these mistakes is accepted, and
runs to its end.
-/

namespace Tenure.Witnesses

/-! ## Small programs -/

def number : TypeId := 0
def box : TypeId := 1
def guarded : TypeId := 2
def option : TypeId := 3
def list : TypeId := 4
def shared : Kind := ⟨5, false, false⟩
def exclusive : Kind := ⟨6, true, false⟩
def watch : Kind := ⟨7, false, false⟩

def types : Array Ty := #[
  { shape := .scalar },
  { shape := .record #[number], duty := .free },
  { shape := .record #[number], duty := .destroy },
  { shape := .sum #[number, number] },
  { shape := .list number },
  { shape := .view (.one number) false },
  { shape := .view (.one number) true },
  { shape := .view .shell false }]

/-- The variables, each named for its type. -/
def x : Var := 0
def y : Var := 1
def b : Var := 2
def b' : Var := 3
def g : Var := 4
def o : Var := 5
def l : Var := 6
def s : Var := 7
def e : Var := 8
def w : Var := 9

def locals : Array TypeId :=
  #[number, number, box, box, guarded, option, list, shared.type, exclusive.type, watch.type]

instance : Coe Var Place := ⟨({ var := · })⟩

/-- The entry does the operations. One that fails halts, unless `failed` says otherwise. -/
def entry (ops : List Op) (last : Code := .ret) (failed : Option Label := some 1) : Program :=
  ⟨types, #[], #[⟨[], locals, #[ops.foldr (.op · failed) last, .halt]⟩]⟩

def newNumber : Op := .literal x (.scalar 0)
def newBox : Op := .literal b (.node .free #[.scalar 0])
def newGuarded : Op := .literal g (.node .destroy #[.scalar 0])
def newOption : Op := .literal o (.variant .nothing 1 (.scalar 0))
def newList : Op := .literal l (.node .nothing #[.scalar 0])

def firstElement : Place := ⟨l, [.elements, .index x]⟩
def through (view : Var) (kind : Kind) : Place := ⟨view, [.target kind]⟩

def read (place : Place) : Op := .compute none default [place]
def write (place : Place) : Op := .compute place default []

def schedule : Schedule := .replicate 24 (0, some 0)

/-! ## Each fault can happen -/

def Faults (program : Program) (fault : Fault) : Prop :=
  (match program.run schedule with | .error found => some found | .ok _ => none) = some fault

instance {program fault} : Decidable (Faults program fault) := inferInstanceAs (Decidable (_ = _))

/-- So the checker refuses each of the programs below. -/
theorem Faults.refused {program fault} (faults : Faults program fault) : ¬Accepted program :=
  fun accepted => by
    obtain ⟨_, runs⟩ := accepted.never_stuck schedule
    simp [Faults, runs] at faults

theorem use_after_free : Faults (entry
    [newBox, .borrow s ⟨b, [.field 0]⟩ shared, .discard b .free, read (through s shared)])
    .endedView := by decide_cbv

theorem use_after_reallocation : Faults (entry
    [newList, newNumber, .borrow s firstElement shared, .copy y x, .insert l x y,
      read (through s shared)]) .endedView := by decide_cbv

/-- Here and in the next two, what the view points to is still there. -/
theorem shared_view_after_write : Faults (entry
    [newNumber, .borrow s x shared, write x, read (through s shared)]) .endedView := by decide_cbv

theorem exclusive_view_after_read : Faults (entry
    [newNumber, .borrow e x exclusive, read x, write (through e exclusive)]) .endedView := by
  decide_cbv

theorem reborrow_after_write : Faults (entry
    [newNumber, .borrow e x exclusive, .borrow s (through e exclusive) shared,
      write (through e exclusive), read (through s shared)]) .endedView := by decide_cbv

theorem wrong_variant : Faults (entry [newOption, read ⟨o, [.payload 0]⟩]) .wrongVariant := by
  decide_cbv

theorem use_after_move : Faults (entry [newBox, .move b' b, read ⟨b, [.field 0]⟩]) .absent := by
  decide_cbv

theorem double_free : Faults (entry [newBox, .discard b .free, .discard b .free]) .doubleFree := by
  decide_cbv

theorem leak_on_return : Faults (entry [newBox]) .leak := by decide_cbv

theorem leak_on_panic : Faults (entry [newBox] .unwind) .leak := by decide_cbv

theorem leak_by_overwriting : Faults (entry [newBox, .move b' b, newBox, .store b b']) .leak := by
  decide_cbv

theorem skipped_destructor : Faults (entry [newGuarded, .discard g .free]) .skippedDestructor := by
  decide_cbv

theorem copied_owner : Faults (entry [newBox, .copy b' b]) .copiedOwner := by decide_cbv

theorem unchecked_index : Faults (entry
    [newList, .literal x (.scalar 1), read firstElement] (failed := none)) .unchecked := by
  decide_cbv

theorem number_as_view : Faults (entry [newNumber, read (through x shared)]) .confusion := by
  decide_cbv

theorem write_through_shared_view : Faults (entry
    [newNumber, .borrow s x shared, write (through s shared)]) .readOnly := by decide_cbv

theorem wild_jump : Faults (entry [] (.goto 2)) .wildJump := by decide_cbv

/-! ## Shares -/

def strong : TypeId := 8
def vault : TypeId := 9

/-- A strong handle to a vault, which holds the `content`. -/
def withShares (content : TypeId) (ops : List Op) : Program :=
  { entry ops with
    types := types ++ #[⟨.handle .strong vault, .account⟩, ⟨.handle .vault content, .account⟩,
      { shape := .list vault }]
    functions :=
      (entry ops).functions.map ({ · with locals := locals ++ #[strong, strong, vault, 10] }) }

def h : Var := 10
def h' : Var := 11
def v : Var := 12
def vs : Var := 13

def newShare (content : TypeId) : List Op :=
  [.build v content, .literal vs (.node .nothing #[]), newNumber, .insert vs x v,
    .freeze h vs vault]

/-- The second handle is forged, and so not counted. -/
def forgery : Program := withShares number (newShare number ++
  [.literal h' (.handle 1 .strong (.scalar 0)), .unshare vs h false, read ⟨h', [.frozen]⟩])

#guard Faults forgery .freed

/-- It puts a handle in the share's own vault, and gives up the other. -/
def cycle : Program := withShares strong (newShare strong ++
  [.clone h' h .strong, .put ⟨h, [.frozen]⟩ h', .unshare vs h false, .discard vs .vacate])

def Ends (program : Program) (schedule : Schedule) (test : System → Bool) : Prop :=
  (program.run schedule).toOption.join.any test

instance {program schedule test} : Decidable (Ends program schedule test) :=
  inferInstanceAs (Decidable (_ = _))

def isFinished (system : System) : Bool := system.threads.all (·.running.isNone)

-- It ends with a share that has an owner, though nothing is left to reach it from.
#guard Ends cycle schedule fun system =>
  isFinished system && system.memory.globals.isEmpty && system.memory.shares.any (0 < ·.owners)

/-! ## A race -/

/-- It gives a thread an exclusive view of `x`, and both then write there. -/
def racy : Program :=
  let start := [newNumber, .borrow e x exclusive].foldr (Code.op · (some 1))
  ⟨types, #[], #[
    ⟨[], locals, #[start (.spawn w 1 e [] (.op (write x) (some 1) .ret)), .halt]⟩,
    ⟨[⟨.result, .one number⟩, ⟨.sink, .one exclusive.type⟩], #[number, exclusive.type],
      #[.op (write (through 1 exclusive)) (some 1) .ret, .halt]⟩]⟩

def isWriting (m : Memory) (address : Address) (thread : Thread) : Bool :=
  thread.running.any fun (frame, code, _) => code.uses.any fun (place, writes) => writes &&
    (m.locate frame place).toOption.join.any fun found => found.covers address && found.writable

theorem join_toOption {α} {result : Except Fault (Option α)} {a} :
    result.toOption.join = some a ↔ result = .ok (some a) := by
  cases result <;> simp [Except.toOption]

theorem uses_of_isWriting {m address thread} (writing : isWriting m address thread) :
    thread.Uses m address true := by
  simp only [isWriting, Option.any_eq_true, List.any_eq_true, Bool.and_eq_true, join_toOption]
    at writing
  obtain ⟨⟨frame, code, callers⟩, running, ⟨place, _⟩, used, rfl, finds⟩ := writing
  obtain ⟨pointer, found, covers, writable⟩ := finds
  exact ⟨frame, code, callers, place, pointer, running, used, found, covers, fun _ => writable⟩

theorem race : ∃ schedule system, racy.run schedule = .ok (some system) ∧ system.Races := by
  have both : Ends racy [(0, none), (0, none), (0, none), (0, none), (1, none)] fun system =>
      let writers := system.threads.filter (isWriting system.memory { root := .stack [] x number })
      writers.any fun one => writers.any (one.id ≠ ·.id) := by decide_cbv
  simp only [Ends, Option.any_eq_true, join_toOption, List.any_eq_true, List.mem_filter,
    decide_eq_true_eq] at both
  obtain ⟨system, ran, one, ⟨first, writes⟩, other, ⟨second, also⟩, apart⟩ := both
  exact ⟨_, system, ran, one, first, other, second, apart, _, _, uses_of_isWriting writes,
    uses_of_isWriting also⟩

theorem racy_refused : ¬Accepted racy := fun accepted =>
  have ⟨_, _, ran, races⟩ := race
  accepted.race_free ran races

/-! ## Not every program is refused -/

def sound : Program := entry [
  newBox, .borrow e ⟨b, [.field 0]⟩ exclusive, .borrow s (through e exclusive) shared,
  read (through s shared), write (through e exclusive), .move b' b, .discard b' .free,
  newGuarded, .discard g .release, newList, newNumber, .copy y x, .insert l x y, read firstElement]

theorem sound_finishes : Ends sound schedule isFinished := by decide_cbv

def claims : Claims where
  layout := ⟨types.mapIdx fun t type => Layout.needed ⟨#[]⟩ t type.shape⟩
  summaries := #[{ returns := some {} }]
  saturated _ _ := false
  discards _ _ := false
  promise _ := none
  threaded := false

-- Finding the certificates is not a function that the kernel can reduce, so these are run.
#guard judge sound claims matches .proved
#guard judge forgery claims matches .refused .ownership _
#guard judge cycle claims matches .refused .cycles _
#guard judge (entry [newBox]) claims matches .refused .ownership _
#guard judge (entry [newOption, read ⟨o, [.payload 0]⟩]) claims matches .refused .variants _
#guard judge (entry [newNumber, .borrow s x shared, write x, read (through s shared)]) claims
  matches .refused .views _

end Tenure.Witnesses

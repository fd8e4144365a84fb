import Tenure.Witnesses.Programs

/-!
# Each fault can happen

For each there is a program that the machine runs into it, and that the checker therefore refuses,
whatever certificates it is given. One that makes none of these mistakes is accepted, and runs to
its end.
-/

namespace Tenure.Witnesses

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
    types := types ++ #[⟨.handle .strong vault, .account, .atomic⟩,
      ⟨.handle .vault content, .account, .atomic⟩, { shape := .list vault }]
    functions :=
      (entry ops).functions.map ({ · with locals := locals ++ #[strong, strong, vault, 10] }) }

def h : Var := 10
def h' : Var := 11
def v : Var := 12
def vs : Var := 13

def newShare (content : TypeId) : List Op :=
  [.build v content .atomic, .literal vs (.node .nothing #[]), newNumber, .insert vs x v,
    .freeze h vs vault .atomic]

/-- The second handle is forged, and so not counted. -/
def forgery : Program := withShares number (newShare number ++
  [.literal h' (.handle 1 .strong (.scalar 0)), .unshare vs h false, read ⟨h', [.frozen]⟩])

#guard Faults forgery .freed

/-- It puts a handle in the share's own vault, and gives up the other. -/
def cycle : Program := withShares strong (newShare strong ++
  [.clone h' h .strong, .put ⟨h, [.frozen]⟩ h', .unshare vs h false, .discard vs .vacate])

-- It ends with a share that has an owner, though nothing is left to reach it from.
#guard Ends cycle schedule fun system =>
  isFinished system && system.memory.globals.isEmpty && system.memory.shares.any (0 < ·.owners)

/-! ## Not every program is refused -/

def sound : Program := entry [
  newBox, .borrow e ⟨b, [.field 0]⟩ exclusive, .borrow s (through e exclusive) shared,
  read (through s shared), write (through e exclusive), .move b' b, .discard b' .free,
  newGuarded, .discard g .release, newList, newNumber, .copy y x, .insert l x y, read firstElement]

theorem sound_finishes : Ends sound schedule isFinished := by decide_cbv

-- Finding the certificates is not a function that the kernel can reduce, so these are run.
#guard judge sound claims matches .proved
#guard judge forgery claims matches .refused .ownership _
#guard judge cycle claims matches .refused .cycles _
#guard judge (entry [newBox]) claims matches .refused .ownership _
#guard judge (entry [newOption, read ⟨o, [.payload 0]⟩]) claims matches .refused .variants _
#guard judge (entry [newNumber, .borrow s x shared, write x, read (through s shared)]) claims
  matches .refused .views _

end Tenure.Witnesses

import Std.Data.HashMap

/-! # The functions of `runtime/threads.h`, for threads that take turns -/

namespace Tenure.Run

/-- Why a wait has ended, in the order of `Waking` there. -/
inductive Waking | woken | timedOut | deadlock | abandoned

/-- A thread that waits for a word to be woken, for a time, or for the holder of a lock to end. -/
structure Parked where
  thread : Nat
  word : Option Nat := none
  deadline : Option Nat := none
  holder : Option Nat := none

structure Waits where
  /-- Those that have waited longest come first. -/
  parked : List Parked := []
  woken : List (Nat × Waking) := []
  /-- Each thread with each lock that it is reading. -/
  reading : List (Nat × Nat) := []

/-- What a thread can see when it calls. Threads go by their ids, and cells by their names. -/
structure Scene where
  thread : Nat
  newestChild : Nat
  running : List Nat
  load : Nat → Nat
  now : Nat

def Waits.wake (waits : Waits) (why : Waking) (chosen : List Parked) : Waits :=
  { waits with
    parked := waits.parked.filter fun parked => chosen.all (·.thread != parked.thread)
    woken := chosen.map (·.thread, why) ++ waits.woken }

def Waits.wakeDue (waits : Waits) (scene : Scene) : Waits :=
  let waits := waits.wake .timedOut (waits.parked.filter (·.deadline.any (· ≤ scene.now)))
  waits.wake .woken (waits.parked.filter (·.holder.any fun holder =>
    scene.load holder != 0 && !scene.running.contains (scene.load holder)))

def noTimeout : Nat := 2 ^ 64 - 1

/-- Gives nothing while the thread has to wait, and is then called again. Nothing at all if there is
no function of that name. -/
def Waits.call (waits : Waits) (scene : Scene) (name : String) (arguments : List Nat) :
    Option (Option Nat × Waits) :=
  let thread := scene.thread
  let give (bits : Nat) (waits := waits) := some (some bits, waits)
  let park (parked : Parked) := some (none, { waits with parked := waits.parked ++ [parked] })
  let after (time : Nat) := if time = noTimeout then none else some (scene.now + time)
  if let some why := waits.woken.lookup thread then
    give why.ctorIdx { waits with woken := waits.woken.filter (·.1 != thread) }
  else if waits.parked.any (·.thread = thread) then some (none, waits.wakeDue scene)
  else match name, arguments with
    | "tn_thread_id", _ => give thread
    | "tn_thread_newest", _ => give scene.newestChild
    | "tn_thread_has_ended", [other] => give (!scene.running.contains other).toNat
    | "tn_thread_yield", _ | "tn_spin", _ | "tn_thread_prepare", _ => give 0
    | "tn_core_count", _ => give 4
    | "tn_thread_sleep", [time] => park { thread, deadline := scene.now + time }
    | "tn_park", [word, expected, time] =>
      if scene.load word != expected then give Waking.woken.ctorIdx
      else park { thread, word, deadline := after time }
    | "tn_park_on_lock", [word, holder] =>
      if scene.load word != 1 || scene.load holder = 0 then give Waking.woken.ctorIdx
      else if !scene.running.contains (scene.load holder) then give Waking.abandoned.ctorIdx
      else park { thread, word, holder }
    | "tn_wake", [word, count] =>
      give 0 (waits.wake .woken ((waits.parked.filter (·.word = some word)).take count))
    | "tn_reading_begin", [word] =>
      give (!waits.reading.contains (thread, word)).toNat
        { waits with reading := waits.reading.insert (thread, word) }
    | "tn_reading_end", [word] =>
      give 0 { waits with reading := waits.reading.erase (thread, word) }
    | _, _ => none

end Tenure.Run

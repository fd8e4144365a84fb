#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>

namespace tenure::codegen {

/// A comparison that LLVM has made of a signed overflow check: `value` must be from `least` to `most`.
struct SignedLimits {
  static std::optional<SignedLimits> of(llvm::CmpInst::Predicate fails_if, llvm::Value* left,
                                        llvm::Value* right);

  llvm::Value* value;
  int64_t least;
  int64_t most;
};

/// Writes code outside a loop that bounds the loop's integers over all its turns, by interval arithmetic.
class Prover {
 public:
  using Value = llvm::Value;
  /// For a value that the prover cannot bound, gives the union of its `magnitude_bits` on all turns.
  using Measure = llvm::function_ref<Value*(llvm::Instruction*, bool is_signed)>;

  /// Writes before `place`. Turns are counted from 0 to `last_turn`, an i64 that is not negative.
  Prover(const llvm::Loop& loop, llvm::Instruction* place, Value* last_turn, Measure measure = nullptr);

  /// A condition under which `condition` is `value` on no turn, or null if none is found.
  Value* never(Value* condition, bool value);

  /// A word with no fewer significant bits than the magnitude of `value`.
  static Value* magnitude_bits(llvm::IRBuilderBase& b, Value* value, bool is_signed);

 private:
  /// If `holds`, the value wraps to the same bits as some number from `low` to `high`, which are i64s.
  struct Interval {
    Value* low;
    Value* high;
    Value* holds;
  };
  using Bounds = std::optional<Interval>;

  Value* never_compares(llvm::CmpInst::Predicate predicate, Value* left, Value* right);

  /// `is_signed` says how to read what could be read either way.
  Bounds bounds(Value* value, bool is_signed);
  /// Bounds on the value itself, and not only on its bits.
  Bounds exact(Value* value, bool is_signed);
  Bounds derive(llvm::Instruction& instruction, bool is_signed);
  Bounds of_operation(unsigned opcode, Value* left, Value* right, bool is_signed);
  Bounds of_accumulator(llvm::PHINode& phi, bool is_signed);
  /// How much more than `phi` the value is.
  Bounds growth(Value* value, llvm::PHINode& phi, bool is_signed, unsigned depth = 0);
  Bounds of_unknown(llvm::Instruction& instruction, bool is_signed);

  Interval point(Value* value, bool is_signed);
  Bounds fitting(const Bounds& bounds, llvm::Type* type, bool is_signed);
  Bounds within(const Bounds& bounds, int64_t least, int64_t most);
  Bounds combine(unsigned opcode, const Bounds& left, const Bounds& right);
  Bounds hull(const Bounds& left, const Bounds& right);

  const llvm::Loop& loop_;
  llvm::IRBuilder<llvm::InstSimplifyFolder> b_;
  Value* last_turn_;
  Measure measure_;
  llvm::DenseMap<llvm::PointerIntPair<Value*, 1, bool>, Bounds> known_;
  /// Within the step of an accumulator, where even all that a byte can hold is a useful bound.
  bool is_in_step_ = false;
};

}  // namespace tenure::codegen

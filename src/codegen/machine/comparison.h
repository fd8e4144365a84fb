#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "codegen/ir/unit.h"

namespace tenure::codegen {

/// Something that is worked out from one element, and compared with the same of the other.
struct SortKey {
  enum class Kind : uint8_t { Unsigned, Signed, Float, Bytes };
  Kind kind;
  /// Of the left element. Bytes have a length too.
  llvm::Value* value;
  llvm::Value* length = nullptr;

  bool operator==(const SortKey&) const = default;
};

/// The one way that a comparison takes, given how some keys relate.
struct ComparisonPath {
  struct Step {
    llvm::Value* value;
    /// For a check, what the value must be. Any other step is an instruction.
    std::optional<bool> must_be;

    bool operator==(const Step&) const = default;
  };
  std::vector<Step> steps;
  llvm::SmallVector<SortKey> keys;
  bool is_less = false;
};

/// Runs a comparison of two elements on symbols: from the entry of the function that has `question`, a call
/// of `tn_rank`, to its call of `tn_verdict`. Equal expressions become one instruction, in a block apart,
/// which lasts as long as this does.
class Comparison {
 public:
  /// `answer` is what stands for the question's result.
  Comparison(llvm::CallInst& question, llvm::Constant* answer);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison();

  /// How the left element's key compares with the right one's (-1, 0 or 1), if that is given.
  using Relation = llvm::function_ref<std::optional<int>(const SortKey&)>;

  /// Nothing if the way or the verdict hangs on more than that and on checks of single elements, or if there
  /// is an effect on the way.
  std::optional<ComparisonPath> follow(Relation relation);

 private:
  enum Sides : uint8_t { kNeither, kLeft, kRight, kBoth };

  llvm::Value* value_of(llvm::Value* written) const { return values_.lookup_or(written, written); }
  llvm::Value* evaluate(const llvm::Instruction& written);
  llvm::Value* intern(llvm::Instruction* fresh);
  llvm::Constant* decide(llvm::Instruction& test);
  std::optional<int> relate(SortKey left, SortKey right);
  bool mirrors(llvm::Value* left, llvm::Value* right, unsigned& budget) const;
  llvm::BasicBlock* successor(llvm::Instruction& exit);
  bool require_number(llvm::Value* value);
  bool require(llvm::Value* condition, bool must_be);

  llvm::CallInst& question_;
  llvm::Constant* answer_;
  llvm::BasicBlock* expressions_;
  /// Which elements each expression hangs on.
  llvm::DenseMap<llvm::Value*, uint8_t> sides_;

  // Of the path that is being followed.
  Relation relation_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> values_;
  ComparisonPath path_;
};

}  // namespace tenure::codegen

#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "verify/translate.h"
#include "verify/types.h"

namespace tenure::verify {

/// What all the functions of one translation share.
///
/// The kernel has no globals. Constants and globals are fields of one record, the *statics*, which the first
/// function makes and every call is given a view of.
class Unit {
 public:
  /// A field of the statics.
  struct Static {
    core::TypeId type;
    /// None for a global that is made at startup, whose field is a sum: nothing yet, or the value.
    core::ConstantId value;
  };

  explicit Unit(const core::Program& program);

  /// The kernel function for a callee, which will be translated in its turn.
  uint32_t function(core::FunctionId callee, Span called_at);
  /// A record of the parameters, and last a view of the statics, which is exclusive for the sake of `&mut
  /// []`.
  KernelType argument_of(core::FunctionId function);

  uint32_t static_of(core::ConstantId value, core::TypeId type);
  uint32_t static_of(core::GlobalId global);
  /// Equal for constants that differ only in their scalars.
  std::string outline(core::ConstantId value, core::TypeId type);
  /// The types of an aggregate constant's parts.
  [[nodiscard]] core::TypeId part_type(const core::Constant& whole, core::TypeId type, size_t part) const;

  void trust(std::string what, Span span);
  void refuse(std::string what, Span span);

  const core::Program& program;
  Types types;
  const KernelType statics_type;
  std::vector<Static> statics;
  Translation out;
  /// The kernel function being written.
  uint32_t current = 0;

 private:
  llvm::DenseMap<core::FunctionId, uint32_t> functions_;
  llvm::StringMap<uint32_t> fields_;
  llvm::StringSet<> trusted_;
};

}  // namespace tenure::verify

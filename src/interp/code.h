#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "core/program.h"
#include "interp/region.h"
#include "interp/shape.h"

/// A function decoded for running: one flat list of instructions, with types and slots turned into offsets.
namespace tenure::interp {

/// Core's instructions, with the same numbers, and then its exits.
enum class Opcode : uint8_t {
#define OP(name, text, can_fault) name,
#include "core/ops.def"
  Goto,
  Branch,
  SwitchValue,
  SwitchVariant,
  IfVariant,
  IfPresent,
  Return,
  Unwind,
  Trap,
};

enum class HopKind : uint8_t {
  Offset,     ///< moves on by `size` bytes
  Variant,    ///< checks that the enum `shape` holds variant `first`
  Content,    ///< into a box of a `shape`
  Frozen,     ///< into a box that others may hold too
  Elements,   ///< into a buffer whose elements are `size` apart
  Target,     ///< through a view of a `shape`
  RawTarget,  ///< through a raw pointer to a `shape`
  Array,      ///< treats an array of `size` elements as a slice
  Element,    ///< at index `first` of the code's `indexes`, with elements `size` apart
  Range,      ///< from index `first` to the one after it
};

/// A step of a place.
struct Hop {
  HopKind kind;
  uint32_t first = 0;
  size_t size = 0;
  const Shape* shape = nullptr;
};

enum class Form : uint8_t {
  None,     ///< there is no result
  Literal,  ///< at `literal`
  Plain,    ///< at `offset` of the frame, in a local that nothing ever points to
  Local,    ///< from `offset` of the frame by `hops`
  Param,    ///< by `hops` from the caller's place, which is kept at `offset`
};

struct Operand {
  Form form = Form::None;
  core::OperandKind kind = core::OperandKind::Inout;
  /// Its position among the operands of its instruction.
  uint32_t position = 0;
  size_t offset = 0;
  const Shape* shape = nullptr;
  core::Run hops;
  Cells literal;
  core::PlaceId place = core::PlaceId::None;

  [[nodiscard]] bool needs_walk() const { return form >= Form::Local; }
};

struct Code;

struct Instruction {
  Opcode opcode;
  /// Some place of it has to be found before it runs.
  bool needs_walk = false;
  /// It moves a scalar or a raw pointer.
  bool moves_scalars = false;
  /// An injected panic may start here.
  bool is_panic_point = false;
  /// A variant, function, type or global. For an exit, where its targets start in the code's `targets`.
  uint32_t index = 0;
  uint32_t on_panic = kNoId;
  core::Run operands;
  const Operand* first_operand = nullptr;
  Operand result;
  Span span;
  const core::Instruction* source = nullptr;
  /// What it has called, if that is the same each time.
  mutable Code* callee = nullptr;
};

struct Code {
  core::FunctionId function;
  bool is_library = false;
  bool is_glue = false;
  size_t frame_size = 0;
  /// For each local.
  std::vector<size_t> offsets;
  const Shape* result = nullptr;

  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  std::vector<Operand> indexes;
  std::vector<Hop> hops;
  std::vector<uint32_t> targets;
  /// The most that one instruction has.
  uint32_t operand_limit = 0;

  /// The frames of calls that have returned, ready for the next.
  std::vector<Region*> spare_frames;

  /// Glue is free, since dropping a deep value never overflows the stack.
  [[nodiscard]] size_t stack_cost() const { return is_glue ? 0 : frame_size + sizeof(Region); }
};

/// A place that has been found.
struct Location {
  Pointer pointer;
  /// The last handle on the way that other views cover, among those that the thread holds; or kNoId.
  uint32_t covered = kNoId;

  [[nodiscard]] Cells cells() const { return pointer.region->cells(pointer.at); }
};

using MakeLiteral = llvm::function_ref<Cells(const core::Literal&, const Shape&)>;

/// Requires a function with a body.
Code decode(const core::Program& program, core::FunctionId function, Shapes& shapes,
            MakeLiteral make_literal);

}  // namespace tenure::interp

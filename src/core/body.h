#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/source.h"
#include "base/store.h"
#include "base/symbol.h"

namespace tenure::core {

enum class LocalId : uint32_t { Result = 0, None = kNoId };
enum class BlockId : uint32_t { Entry = 0, None = kNoId };
enum class PlaceId : uint32_t { None = kNoId };
enum class LiteralId : uint32_t { None = kNoId };
enum class ConstantId : uint32_t { None = kNoId };
enum class GlobalId : uint32_t { None = kNoId };
enum class StatementId : uint16_t { None = UINT16_MAX };

/// A body names types and callees by slot. Each function that shares the body fills the slots.
enum class TypeSlot : uint32_t { None = kNoId };
enum class CalleeSlot : uint32_t { None = kNoId };

enum class Op : uint8_t {
#define OP(name, text, can_fault) name,
#include "core/ops.def"
};

std::string_view op_text(Op op);
/// Whether the operation itself may panic, apart from its places and what it calls.
bool can_fault(Op op);

/// What an instruction's `index` stands for.
enum class IndexKind : uint8_t { Unused, Variant, Callee, Type, Tag, Global };
IndexKind index_kind(Op op);

enum class StepKind : uint8_t {
  Field,    ///< field `first` of a struct, or element `first` of an array
  Payload,  ///< field `first` of variant `second`, which a switch has shown to be the present one
  Inner,    ///< a box's content, or a buffer's elements as a slice
  Target,   ///< what a view or a raw pointer points to
  Element,  ///< of a slice or array, at the u64 in local `first`
  Range,    ///< of a slice or array, as a slice, from the u64 in local `first` up to that in `second`
};

struct Step {
  StepKind kind;
  uint32_t first = 0;
  uint32_t second = 0;
  bool operator==(const Step&) const = default;
};

/// A run of a body's `steps` or `operands`.
struct Run {
  uint32_t start = 0;
  uint32_t size = 0;
};

/// Places are not interned: two ids may spell the same place.
struct Place {
  LocalId local;
  Run steps;
};

/// A scalar, or else `constant`. An integer is in two's complement, of which the type takes the low bits;
/// a float of either width is the bits of an f64.
struct Literal {
  Uint128 bits = 0;
  TypeSlot type;
  ConstantId constant = ConstantId::None;
};

enum class OperandKind : uint8_t { Literal, Copy, Move, Lent, Inout };

struct Operand {
  OperandKind kind = OperandKind::Literal;
  uint32_t id = kNoId;
  Span span;

  [[nodiscard]] bool is_place() const { return kind != OperandKind::Literal; }
  [[nodiscard]] PlaceId place() const { return static_cast<PlaceId>(id); }
  [[nodiscard]] LiteralId literal() const { return static_cast<LiteralId>(id); }
};

/// As the `index` of a `drop`: all that it would free lies in a pool, so a back end may skip it.
inline constexpr uint32_t kOnlyPoolMemory = 2;

struct Instruction {
  Op op;

  /// None outside a pool.
  StatementId statement = StatementId::None;
  /// Where the result goes. None if the operation has none, or if a call's is unit.
  PlaceId result = PlaceId::None;
  Run operands;
  /// A variant, callee slot, type slot or global, as ops.def says.
  uint32_t index = 0;
  /// Where a panic goes on. None only if the instruction cannot panic.
  BlockId on_panic = BlockId::None;
  Span span;
};

enum class ExitKind : uint8_t {
  Goto,           ///< to targets[0]
  Branch,         ///< on a bool: true to targets[0], false to targets[1]
  SwitchValue,    ///< on an integer or char: values[i] to targets[i], any other to the last target
  SwitchVariant,  ///< on a lent enum: one target for each variant
  IfVariant,      ///< to targets[0] if the lent enum holds `variant`, else to targets[1]
  IfPresent,      ///< to targets[0] if the lent place holds a value, else to targets[1]
  Return,
  Unwind,  ///< leaves the function by its panic exit
  Trap,    ///< ends the process; stands where the front end knows that control never comes
};

inline bool has_subject(ExitKind kind) { return kind > ExitKind::Goto && kind < ExitKind::Return; }

struct Exit {
  ExitKind kind = ExitKind::Trap;
  Operand subject;
  llvm::SmallVector<BlockId, 2> targets;
  /// Indexes of literals.
  std::vector<LiteralId> values;
  uint32_t variant = 0;
  /// Where a bad index in `subject` goes on.
  BlockId on_panic = BlockId::None;
  Span span;
};

struct Block {
  std::vector<Instruction> instructions;
  Exit exit;
};

struct Local {
  TypeSlot type;
  /// Empty for a temporary.
  Symbol name;
  Span span;
  /// False for a binding without `mut`, which is assigned once and never changed.
  bool is_mutable = true;
  /// `#[nll_drop]` destroys it ahead of its block's end.
  bool drops_early = false;
  /// How many pools it is declared in.
  uint8_t pool_depth = 0;
};

/// Why a statement in a pool allocates from the ordinary heap.
enum class HeapReason : uint8_t {
  None,
  ChangesOutside,  ///< it may store memory in a place outside the pool, or gives a value that leaves it
  Shares,          ///< it may make or store into a share, or start a thread
  Rescues,         ///< it moves an error that `?` carries out
  Enclosed,        ///< it is part of a statement that does
};

/// A `pool` block; or a statement, a condition or a leaving value in one.
struct PooledStatement {
  Span span;
  /// None for the block itself.
  StatementId parent = StatementId::None;
  uint8_t depth = 0;
  HeapReason reason = HeapReason::None;

  [[nodiscard]] bool is_pool() const { return parent == StatementId::None; }
};

/// The code of a function, shared by all its instances. Local 0 is the result; the parameters follow.
struct Body {
  uint32_t param_count = 0;
  uint32_t type_slot_count = 0;
  uint32_t callee_slot_count = 0;
  Store<LocalId, Local> locals;
  Store<BlockId, Block> blocks;
  Store<PlaceId, Place> places;
  Store<LiteralId, Literal> literals;
  std::vector<Step> steps;
  std::vector<Operand> operands;
  /// If there are any, no two functions share the body.
  Store<StatementId, PooledStatement> pooled;
  /// It has an `unsafe` block or is an `unsafe fn`, so inference assumes the worst of it.
  bool is_unsafe = false;

  [[nodiscard]] List<Step> steps_of(PlaceId place) const {
    const Run run = places[place].steps;
    return {steps.data() + run.start, run.size};
  }
  [[nodiscard]] List<Operand> operands_of(const Instruction& instruction) const {
    return {operands.data() + instruction.operands.start, instruction.operands.size};
  }
  [[nodiscard]] static LocalId param(uint32_t index) { return static_cast<LocalId>(index + 1); }

  /// Whether finding the place checks an index, and so may panic.
  [[nodiscard]] bool is_indexed(PlaceId place) const;

  PlaceId add_place(LocalId local, List<Step> path = {});
  PlaceId extend_place(PlaceId base, Step step);
  Run add_operands(List<Operand> list);
};

}  // namespace tenure::core

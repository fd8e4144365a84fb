#pragma once

#include <vector>

#include "ownership/frame.h"

namespace tenure::ownership {

struct Argument {
  core::OperandKind kind;
  Span span;
  /// A literal's has only a type.
  Place place;
  /// Set once a literal, a copy or a move has been taken.
  Value value;
  /// The operation reads or writes somewhere in the place.
  bool is_touched = false;

  [[nodiscard]] bool is_value() const {
    return kind != core::OperandKind::Lent && kind != core::OperandKind::Inout;
  }
};

/// The operands and the result place of the current instruction, and the checks between them.
class Arguments {
 public:
  explicit Arguments(Frame& frame) : frame_(frame) {}

  void clear();
  /// Finds the places of an instruction.
  void find(const core::Instruction& instruction);
  void add(core::OperandKind kind, Span span, Place place) {
    list_.push_back({kind, span, std::move(place)});
  }

  Argument& operator[](uint32_t index) { return list_[index]; }
  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(list_.size()); }
  [[nodiscard]] bool has_result() const { return result_.written != NameId::None; }
  [[nodiscard]] bool is_result_indexed() const { return has_result() && result_.is_indexed; }
  [[nodiscard]] core::TypeId result_type() const { return result_.type; }

  /// Checks the indices before anything changes. A call also finds the way to each place that it passes.
  void probe(bool is_call);
  /// Takes the value of an argument, if it is one. A move accesses its place as `moving` says.
  void take(uint32_t index, Access moving = Access::Write);
  /// Accesses a place, as written, that lies within an argument's or behind its exclusive views.
  void touch(uint32_t index, NameId written, Access how);
  /// Takes each value, reads each lent place, writes each `inout` one, and checks them.
  void use_all();
  /// Reads the operands that are copied.
  void read_copies();
  /// Requires that the accesses so far have left each other's places alone.
  void check();
  void store_result(Value value);
  /// Reports a value that the user's code keeps although a view in it has ended.
  void require_whole(Value value);

 private:
  struct Touched {
    uint32_t index;
    NameId written;
    bool is_write;
    Event event;
    bool is_move = false;
    /// The place is only passed, which nothing but a move conflicts with.
    bool is_only_passed = false;
  };

  void check_pairs();
  void check_overlap(const Touched& touched, const Touched& other);

  Frame& frame_;
  std::vector<Argument> list_;
  std::vector<Touched> touched_;
  Place result_;
  Span span_;
};

/// Whether the stricter rules for the user's own code apply.
inline bool is_users(const core::Function& function) {
  return function.kind == core::FunctionKind::Defined && !function.is_library && !function.is_glue;
}

}  // namespace tenure::ownership

#pragma once

#include <map>

#include "verify/frame.h"

namespace tenure::verify {

/// Writes the kernel code for a Core body.
class Body {
 public:
  Body(Frame& frame, const core::Function& function, List<Slot> params);

  void write();

 private:
  /// An operand whose place has been found.
  struct Input {
    core::Operand operand;
    Location place;
  };

  /// A variant that a payload step enters behind a view or an index: the local, the steps to the enum, and
  /// the variant. The switch that shows the variant keeps a view of it, and the step goes through that view.
  using VariantKey = Numbers;
  struct Variant {
    bool is_written = false;
    Slot view;
  };

  // control.cpp
  void survey();
  void write_exit(const core::Exit& exit);
  void write_switch(const core::Exit& exit);
  void end_local(core::LocalId local);
  void leave(std::string_view word);
  Mark mark_of(core::BlockId block);

  // places.cpp
  static VariantKey key_of(core::LocalId local, List<core::Step> steps, uint32_t variant);
  /// How many steps, from the first, stay within what the kernel local owns; -1 if it is a view itself.
  [[nodiscard]] int owned_steps(core::PlaceId place) const;
  [[nodiscard]] bool is_owned(core::PlaceId place) const;
  void note_variants(core::PlaceId place, bool is_written);
  const Slot& variant_view(Variant& variant, KernelType fields);
  void forget_variants(core::PlaceId written);
  Location locate(core::PlaceId place, bool is_written);
  Location behind(const Slot& view, core::TypeId type);
  Location step_into(Location from, core::Step step, bool is_written);
  Location through_raw(core::TypeId type);

  // operations.cpp
  void write_instruction(const core::Instruction& instruction);
  void write_operation(const core::Instruction& instruction, List<Input> inputs, const Slot& to);
  void write_call(const core::Instruction& instruction, List<Input> inputs);
  void write_drop(const Input& input);
  void write_make(List<Input> inputs, const Slot& whole);
  void write_unsize(const core::Instruction& instruction, const Input& input, const Slot& to);
  void write_global(core::GlobalId global, const Slot& to);
  void pass(const Slot& to, const Input& input);
  Slot value_of(const Input& input);
  /// Uses an operand without keeping anything of it.
  void touch(const Input& input);
  Slot owned(const Input& input);
  [[nodiscard]] core::TypeId type_of(const Input& input) const;

  // lists.cpp
  void write_list_operation(const core::Instruction& instruction, List<Input> operands, const Slot& to);
  Slot reallocate(const Input& buffer);
  void copy_elements(const Input& source, llvm::function_ref<void(const Slot&)> use);
  void repeat_value(const Slot& list, const Slot& value, core::TypeId type);
  void convert(const Slot& to, core::TypeId to_type, const Slot& from, core::TypeId from_type);
  void free_buffer(const Slot& buffer);

  Frame& frame_;
  Code& code_;
  Types& types_;
  const core::Program& program_;
  const core::Function& function_;
  const core::Body& body_;
  Store<core::LocalId, Slot> locals_;
  Store<core::BlockId, Mark> blocks_;
  std::map<VariantKey, Variant> variants_;
  /// The variants that each local is on the way to, and its path to the first view or index on that way.
  std::multimap<core::LocalId, std::pair<const Variant*, List<core::Step>>> ways_;
  /// Where the instruction in hand goes on after a panic.
  Mark panicked_ = Mark::None;
};

}  // namespace tenure::verify

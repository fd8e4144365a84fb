#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <string>
#include <vector>

#include "core/layout.h"
#include "verify/encode.h"

namespace tenure::verify {

/// Numbers, seven bits to a byte. A list is its length and then its items.
class Bytes {
 public:
  template <typename... Numbers>
  void put(Numbers... numbers) {
    (put_one(static_cast<Uint128>(numbers)), ...);
  }
  void put_text(std::string_view text) {
    put(text.size());
    text_ += text;
  }
  /// One more than the id, so that None is 0.
  template <typename Id>
  void put_optional(Id id) {
    put(index_of(id) + 1);
  }
  template <typename Items, typename Put>
  void put_each(const Items& items, Put put_item) {
    put(items.size());
    for (const auto& item : items) put_item(item);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void put_one(Uint128 number) {
    for (; number >= 128; number >>= 7) text_ += static_cast<char>(number | 128);
    text_ += static_cast<char>(number);
  }

  std::string text_;
};

/// A list that is written an item at a time.
class Table {
 public:
  /// Gives the item's index.
  uint32_t add(const Bytes& item) {
    items_ += item.text();
    return size_++;
  }
  /// Equal items share an index.
  uint32_t intern(const Bytes& item) {
    const auto [found, is_new] = known_.try_emplace(item.text(), size_);
    return is_new ? add(item) : found->second;
  }
  void append_to(std::string& out) const {
    Bytes size;
    size.put(size_);
    out.append(size.text()).append(items_);
  }

 private:
  std::string items_;
  uint32_t size_ = 0;
  llvm::StringMap<uint32_t> known_;
};

/// Numbers types, functions and globals afresh as it meets them, so that it writes only what is reached.
class Encoder {
 public:
  Encoder(const core::Program& program, const ownership::Summaries& summaries);
  Encoding run(List<core::FunctionId> also);

 private:
  uint32_t number(core::TypeId type);
  uint32_t reach(core::FunctionId function, Span at);
  /// None if it is not reached.
  [[nodiscard]] core::FunctionId number_if_reached(core::FunctionId function) const;
  uint32_t global(core::GlobalId id);
  uint32_t global(core::ConstantId value, core::TypeId type);
  void trust(std::string what);

  void put_type(Bytes& out, core::TypeId id);
  void put_kind(Bytes& out, core::TypeId id);
  void put_function(Bytes& out, core::FunctionId id);
  void put_constant(Bytes& out, core::ConstantId id, core::TypeId type);
  [[nodiscard]] Uint128 cut(Uint128 bits, core::TypeId type) const;

  // bodies.cpp
  uint32_t body(const core::Function& function);
  void survey(const core::Function& function, const core::Instruction& instruction);
  void put_instruction(Bytes& out, const core::Function& function, const core::Instruction& instruction);
  void put_exit(Bytes& out, const core::Function& function, const core::Exit& exit);
  void put_operand(Bytes& out, const core::Function& function, const core::Operand& operand);
  void put_place(Bytes& out, const core::Function& function, core::PlaceId place);

  // summaries.cpp
  uint32_t summary(core::FunctionId function);
  void put_path(Bytes& out, ownership::PathId path);
  void put_folding(Bytes& out, core::TypeId type);

  const core::Program& program_;
  const ownership::Summaries& summaries_;
  core::Layouts layouts_;
  Encoding result_;
  /// The function being written, among those reached, and the place in it.
  uint32_t current_ = kNoId;
  Span at_;
  bool spawns_ = false;
  bool uses_cells_ = false;
  bool clones_rc_ = false;

  std::vector<core::TypeId> types_;
  Store<core::TypeId, uint32_t> type_numbers_;
  Store<core::FunctionId, uint32_t> function_numbers_;
  llvm::DenseMap<core::GlobalId, uint32_t> startup_numbers_;
  llvm::DenseMap<std::pair<core::ConstantId, core::TypeId>, uint32_t> constant_numbers_;
  llvm::DenseMap<ownership::SummaryId, uint32_t> summary_numbers_;
  Table globals_;
  Table bodies_;
  Table distinct_summaries_;
};

}  // namespace tenure::verify

#pragma once

#include <llvm/ADT/DenseMapInfo.h>

#include <cstdint>
#include <string_view>

namespace tenure {

/// An interned name, compared by address. Only one thread may intern; any may read.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_ == nullptr ? std::string_view() : *text_; }
  [[nodiscard]] bool empty() const { return text_ == nullptr; }
  bool operator==(const Symbol&) const = default;
  bool operator==(std::string_view other) const { return text() == other; }

 private:
  friend struct llvm::DenseMapInfo<Symbol>;
  explicit Symbol(const std::string_view* text) : text_(text) {}

  const std::string_view* text_ = nullptr;
};

}  // namespace tenure

template <>
struct llvm::DenseMapInfo<tenure::Symbol> {
  using Pointer = DenseMapInfo<const std::string_view*>;
  static tenure::Symbol getEmptyKey() { return tenure::Symbol(Pointer::getEmptyKey()); }
  static tenure::Symbol getTombstoneKey() { return tenure::Symbol(Pointer::getTombstoneKey()); }
  static unsigned getHashValue(tenure::Symbol symbol) { return Pointer::getHashValue(symbol.text_); }
  static bool isEqual(tenure::Symbol a, tenure::Symbol b) { return a == b; }
};

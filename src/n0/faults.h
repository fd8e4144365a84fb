#pragma once

#include <llvm/ADT/ScopeExit.h>

#include <optional>

#include "base/text.h"
#include "n0/program.h"

namespace tenure::n0 {

/// Collects refusals, each with the path to where the verifier then stands.
class Faults {
 public:
  /// Extends the path by `word` and `number` for as long as the result lives.
  [[nodiscard]] auto at(std::string_view word, std::optional<uint32_t> number = std::nullopt) {
    path_.emplace_back(word, number);
    return llvm::scope_exit([this] { path_.pop_back(); });
  }

  template <typename... Parts>
  void add(std::string_view code, const Parts&... message) {
    // The affine rule is the last stage of a function, though it is checked on the same walk.
    std::vector<Refusal>& list = code == "OwnershipViolation" ? deferred_ : all_;
    if (list.size() < kMost) list.push_back({code, path(), concat(message...)});
  }
  void end_function() {
    all_.insert(all_.end(), deferred_.begin(), deferred_.end());
    deferred_.clear();
  }

  /// The verifier may stop then, which also bounds the work that a refused program can cause.
  [[nodiscard]] bool is_full() const { return all_.size() >= kMost; }
  [[nodiscard]] bool any() const { return !all_.empty(); }
  std::vector<Refusal> finish() { return std::move(all_); }

 private:
  static constexpr size_t kMost = 20;

  [[nodiscard]] std::string path() const {
    std::string text;
    for (const auto& [word, number] : path_)
      text += concat(text.empty() ? "" : "/", word, number ? concat(*number) : "");
    return text.empty() ? "program" : text;
  }

  std::vector<std::pair<std::string_view, std::optional<uint32_t>>> path_;
  std::vector<Refusal> all_;
  std::vector<Refusal> deferred_;
};

}  // namespace tenure::n0

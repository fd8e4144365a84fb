#pragma once

#include <string_view>

namespace tenure {

/// Names what the compiler is doing while it lives, for the report of a fault of its own.
class Activity {
 public:
  /// `what` completes "while …", as in "checking types".
  explicit Activity(std::string_view what);
  Activity(const Activity&) = delete;
  ~Activity();

  /// Empty if there is none. Safe in a signal handler.
  static std::string_view current();

 private:
  std::string_view outer_;
};

}  // namespace tenure

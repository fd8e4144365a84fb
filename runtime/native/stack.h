#pragma once

#include <cstddef>

namespace tenure::runtime {

/// While it lives, an overflow of this thread's stack is reported, and recursive drops know when to leave it.
class StackWatch {
 public:
  /// `size` is how much stack the thread has left.
  explicit StackWatch(size_t size);
  StackWatch(const StackWatch&) = delete;
  ~StackWatch();

 private:
  /// What the signal handler runs on.
  void* signal_stack_;
};

}  // namespace tenure::runtime

#pragma once

#include <string>

namespace tenure::tools {

/// A private temporary folder, removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  /// False if the folder could not be made, which has been printed.
  explicit operator bool() const { return !folder_.empty(); }
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }

 private:
  std::string folder_;
};

}  // namespace tenure::tools

#pragma once

#include <map>
#include <set>
#include <string>

#include "tools/lsp/workspace.h"

namespace tenure::tools::lsp {

/// Keeps what the editor shows in step with the diagnostics of the programs that have an open document.
class Publisher {
 public:
  explicit Publisher(Workspace& workspace) : workspace_(workspace) {}

  /// Each open document is owed one message, even if its diagnostics stay the same.
  void note_edit();
  /// Checks each program, and tells what it finds as soon as it does. It gives up once `is_unwanted` says so.
  void catch_up(const std::function<bool()>& is_unwanted);

 private:
  /// Each diagnostic as JSON text, since a `json::Object` takes kilobytes.
  using ByUri = std::map<std::string, std::vector<std::string>>;

  void send(Certainty certainty);

  Workspace& workspace_;
  /// By root file, or by document where its package is broken.
  std::map<std::string, ByUri> found_;
  ByUri shown_;
  std::set<std::string> owed_;
  bool is_behind_ = false;
};

}  // namespace tenure::tools::lsp

#pragma once

#include <llvm/Support/JSON.h>

#include <cstdint>
#include <string>

#include "base/report.h"

namespace tenure {

/// Each target defines this.
void fuzz(const std::string& input);

inline void require(bool holds, std::string_view property) {
  if (!holds) internal_error(property);
}

/// Every diagnostic must be printable, whatever its spans.
inline void render(const Diagnostics& diagnostics, const Sources& sources) {
  for (const Diagnostic& diagnostic : presentable(diagnostics, sources)) {
    require(llvm::json::isUTF8(render_text(diagnostic, sources, Colour::Off)), "a message is UTF-8");
    require(!llvm::errorToBool(llvm::json::parse(render_json(diagnostic, sources)).takeError()),
            "a message is JSON");
  }
}

}  // namespace tenure

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tenure::fuzz(std::string(data, data + size));
  return 0;
}

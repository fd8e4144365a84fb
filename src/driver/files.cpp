#include "driver/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "base/text.h"

namespace tenure::driver {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Without a mark, UTF-16 shows in the zero byte of its first ASCII character.
bool is_utf16(std::string_view bytes) {
  return llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()}) ||
         (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0));
}

}  // namespace

const SourceFile& add_source(Sources& sources, std::string path, std::string bytes,
                             Diagnostics& diagnostics) {
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  // Were lone CRs not line ends, the first comment would swallow the whole file.
  if (bytes.find('\n') == std::string::npos) std::replace(bytes.begin(), bytes.end(), '\r', '\n');
  const bool is_wide = is_utf16(bytes);
  size_t fault = 0;
  if (!is_wide && llvm::json::isUTF8(bytes, &fault)) return sources.add(std::move(path), std::move(bytes));

  const std::string message = is_wide ? "this file is UTF-16, not UTF-8"
                                      : concat("this file is not UTF-8: it has the byte 0x",
                                               llvm::toHex(bytes.substr(fault, 1)), " here");
  const SourceFile& shown = sources.add(path, is_wide ? "" : llvm::json::fixUTF8(bytes));
  const uint32_t at = shown.start + static_cast<uint32_t>(fault);
  diagnostics.error("encoding", {at, at}, message).help("save it as UTF-8").shadow = kEverywhere;
  return sources.add(std::move(path), "");
}

}  // namespace tenure::driver

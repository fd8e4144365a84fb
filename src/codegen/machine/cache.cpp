#include "codegen/machine/cache.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <utime.h>

#include <fstream>

#include "base/text.h"

namespace tenure::codegen {
namespace {

namespace fs = llvm::sys::fs;

// An entry lies in one of 16 shards, by the first digit of its name. Each has its own limits, so that storing
// looks at few files.
constexpr uint64_t kShardBytes = 32 << 20;
constexpr size_t kShardEntries = 128;
constexpr size_t kNameBytes = 16;

/// Changes whenever the compiler is built or installed again.
std::string compiler_identity() {
  fs::file_status status;
  std::ignore = fs::status("/proc/self/exe", status);
  return concat(status.getUniqueID().getFile(), ' ', status.getSize(), ' ',
                status.getLastModificationTime().time_since_epoch().count());
}

std::string name_for(const llvm::Module& module, llvm::StringRef settings) {
  static const std::string compiler = compiler_identity();
  Bytes bitcode;
  llvm::BitcodeWriter writer(bitcode);
  writer.writeModule(module);
  writer.writeStrtab();
  llvm::BLAKE3 hash;
  hash.update(concat(compiler, '\n', std::string_view(settings), '\n'));
  hash.update(bitcode);
  return llvm::toHex(hash.final<kNameBytes>(), true);
}

void trim(const std::string& shard) {
  std::vector<std::pair<fs::file_status, std::string>> entries;
  std::error_code error;
  for (fs::directory_iterator it(shard, error), end; !error && it != end; it.increment(error)) {
    if (fs::file_status status; !fs::status(it->path(), status)) entries.emplace_back(status, it->path());
  }
  llvm::sort(entries, [](const auto& a, const auto& b) {
    return a.first.getLastModificationTime() > b.first.getLastModificationTime();
  });
  uint64_t bytes = 0;
  for (const auto& [index, entry] : llvm::enumerate(entries)) {
    bytes += entry.first.getSize();
    if (index >= kShardEntries || bytes > kShardBytes) std::ignore = fs::remove(entry.second);
  }
}

}  // namespace

CacheEntry::CacheEntry(const std::string& cache, const llvm::Module& module, llvm::StringRef settings) {
  const std::string name = name_for(module, settings);
  path_ = concat(cache, '/', name[0], '/', name);
}

/// It covers the name too, so an entry is good under no other.
std::string CacheEntry::checksum(llvm::StringRef object) const {
  return llvm::utohexstr(llvm::xxh3_64bits(object) ^ llvm::xxh3_64bits(path_.filename().native()), true, 16);
}

std::optional<Bytes> CacheEntry::load() const {
  // Read and not mapped, since another build may cut it short meanwhile.
  const auto file = llvm::MemoryBuffer::getFile(path_.native(), false, false, /*IsVolatile=*/true);
  if (!file) return std::nullopt;
  const auto [object, sum] = (*file)->getBuffer().rsplit('\n');
  if (sum != checksum(object)) return std::nullopt;
  utime(path_.c_str(), nullptr);
  return Bytes(object);
}

void CacheEntry::store(llvm::StringRef object) const {
  const std::string shard = path_.parent_path();
  if (object.size() > kShardBytes / 2 || fs::create_directories(shard, true, fs::owner_all)) return;
  std::ofstream(path_, std::ios::binary) << std::string_view(object) << '\n' << checksum(object);
  trim(shard);
}

}  // namespace tenure::codegen

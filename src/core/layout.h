#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/program.h"

namespace tenure::core {

/// What one machine register holds.
enum class Scalar : uint8_t { I8, I16, I32, I64, I128, F32, F64, Pointer };

uint32_t size_of(Scalar scalar);
Scalar integer_of_size(uint64_t bytes);

/// A scalar within a value.
struct Part {
  uint64_t offset = 0;
  Scalar scalar = Scalar::I8;
};

/// Values that a part never has, which an enum around it may use for its other variants.
struct Niche {
  Part part;
  uint64_t first = 0;
  uint64_t count = 0;
};

/// How an enum tells its variants apart.
struct Tag {
  enum class Kind : uint8_t {
    None,    ///< it has at most one
    Direct,  ///< `part` holds the discriminant
    Niche,   ///< `part` lies in variant `untagged`; the others count up from `first`, in their order
  };
  Kind kind = Kind::None;
  bool is_signed = false;
  Part part;
  uint32_t untagged = 0;
  uint64_t first = 0;
};

/// A value of more parts than this is handled in memory.
inline constexpr size_t kMaxParts = 3;
/// Sizes stop growing here, so that they never wrap. No such value can exist.
inline constexpr uint64_t kHugeSize = uint64_t{1} << 56;

/// Where a type's values keep what, on x86-64. docs/code-generation.md describes each case.
struct Layout {
  uint64_t size = 0;
  uint32_t align = 1;
  /// For each variant, of each field. A buffer of the inline layout has its length and its elements as
  /// fields.
  llvm::SmallVector<llvm::SmallVector<uint64_t, 4>, 1> offsets;
  Tag tag;
  Niche niche;
  /// Whether `parts`, in order of offset, are all of the value. Each field's parts are then among them.
  bool has_parts = true;
  bool has_cell = false;
  llvm::SmallVector<Part, kMaxParts> parts;
};

/// What a buffer of the inline layout counts its elements in.
Scalar inline_length_scalar(const Type& buffer);

/// What marks `variant`. Nothing if the enum has no tag, or if that is its untagged variant.
std::optional<uint64_t> tag_value(const Type& type, const Tag& tag, uint32_t variant);

/// Computes each layout when it is first asked for; the program may grow meanwhile. Asking for one again
/// changes nothing, so threads may share that. An unsized or opaque type has size 0.
class Layouts {
 public:
  explicit Layouts(const Program& program) : program_(program) {}

  const Layout& of(TypeId type);

 private:
  const Program& program_;
  std::vector<std::unique_ptr<Layout>> known_;
};

}  // namespace tenure::core

#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>
#include <vector>

#include "core/program.h"

namespace tenure::interp {

/// The C++ type that computes with a scalar. A raw pointer counts as its address.
enum class Number : uint8_t { None, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64 };

/// How the interpreter lays a type out: packed, with no niches, so that every byte of a value is present.
struct Shape {
  core::TypeId type;
  core::TypeKind kind;
  core::TypeId element;
  Number number = Number::None;
  /// The bytes before the fields: an enum's tag, after the mark of a destructor. A struct that would be
  /// empty has one too, so that it can be present or absent.
  uint8_t header = 0;
  uint8_t tag_size = 0;
  bool has_destructor = false;
  /// It holds no information, so it may be read without having been assigned.
  bool is_unit = false;
  /// 0 if unsized. Saturates at kLargestSize.
  size_t size = 0;
  /// Of an array.
  size_t length = 0;
  /// For each variant, where its fields start.
  std::vector<llvm::SmallVector<size_t, 4>> offsets;

  /// The distance between elements of this shape.
  [[nodiscard]] size_t stride() const { return size == 0 ? 1 : size; }
  [[nodiscard]] uint32_t variant(const uint8_t* value) const;
};

/// No frame or allocation of the interpreted program reaches this many bytes.
inline constexpr size_t kLargestSize = size_t{1} << 32;

class Shapes {
 public:
  explicit Shapes(const core::Program& program) : program_(program) {}

  const Shape& of(core::TypeId type) {
    const auto known = shapes_.find(index_of(type));
    return known != shapes_.end() ? *known->second : add(type);
  }

 private:
  const Shape& add(core::TypeId type);
  void lay_out_fields(const core::Type& type, Shape& shape);

  const core::Program& program_;
  llvm::DenseMap<uint32_t, std::unique_ptr<Shape>> shapes_;
};

}  // namespace tenure::interp

// The only C functions that the machine has: those that give out raw memory.

#include <llvm/Support/MathExtras.h>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

/// A program asks for native sizes, and the machine's values are larger: a pointer takes 32 bytes.
constexpr uint64_t kRoomForAByte = 8;

}  // namespace

Pointer Machine::c_allocate(uint64_t size, Mark content) {
  size = llvm::SaturatingMultiply(size, kRoomForAByte);
  if (size >= kLargestSize) return {};
  Region& block = allocate(RegionKind::CBlock, size);
  block.cells().mark(size, content);
  return block.start();
}

Region& Machine::c_block(const Pointer& pointer) {
  check_raw(pointer, 0);
  if (pointer.region->kind != RegionKind::CBlock || pointer.at != pointer.region->data)
    stop("bad-pointer", "a pointer is freed that the C library did not give out");
  return *pointer.region;
}

bool Machine::call_c(Symbol name) {
  // The declaration is the program's own, so it may be wrong.
  auto is = [&](std::string_view function, std::initializer_list<core::TypeKind> params) {
    size_t position = 0;
    return prepare_ == nullptr && name == function && now_->operands.size == params.size() &&
           (function == "free" || now_->result.shape->kind == core::TypeKind::Raw) &&
           llvm::all_of(params, [&](core::TypeKind kind) {
             const Shape& given = *operand(position++).shape;
             return given.kind == kind && given.size >= sizeof(uint64_t);
           });
  };
  auto number = [&](size_t position) { return peek<uint64_t>(operand(position)); };
  using enum core::TypeKind;
  if (is("malloc", {Int})) return give(c_allocate(number(0), Mark::Absent), Mark::Pointer);
  if (is("aligned_alloc", {Int, Int})) return give(c_allocate(number(1), Mark::Absent), Mark::Pointer);
  if (is("calloc", {Int, Int}))
    return give(c_allocate(llvm::SaturatingMultiply(number(0), number(1)), Mark::Data), Mark::Pointer);
  if (is("realloc", {Raw, Int})) {
    const auto old = peek<Pointer>(operand(0));
    const Pointer moved = c_allocate(number(1), Mark::Absent);
    if (old.at != nullptr && moved.at != nullptr) {
      Region& block = c_block(old);
      move(moved.region->cells(), block.cells(), std::min(block.size, moved.region->size));
      free_region(block);
    }
    return give(moved, Mark::Pointer);
  }
  if (is("free", {Raw})) {
    if (const auto pointer = peek<Pointer>(operand(0)); pointer.at != nullptr) free_region(c_block(pointer));
    done();
    return true;
  }
  Diagnostic refusal =
      report("unsupported", concat("the interpreter cannot call the C function `", name, '`'));
  if (prepare_ == nullptr) refusal.help("run the program without `--interpret`");
  throw Stopped{std::move(refusal)};
}

}  // namespace tenure::interp

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/ModRef.h>

#include "codegen/ir/unit.h"
#include "runtime/host.h"

namespace tenure::codegen {
namespace {

using llvm::Attribute;
using llvm::MemoryEffects;

std::optional<runtime::Effect> host_effect(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<runtime::Effect>>(name)
#define HOST(effect, result, host_name, parameters) .Case(#host_name, runtime::Effect::effect)
#include "runtime/host.def"
      .Default(std::nullopt);
}

void describe_host(llvm::Function& function, runtime::Effect effect) {
  for (llvm::Argument& argument : function.args()) {
    if (argument.getType()->isPointerTy())
      argument.addAttr(Attribute::getWithCaptureInfo(function.getContext(), llvm::CaptureInfo::none()));
  }
  // Any other may be where this thread sees what another has written.
  if (effect != runtime::Effect::Pure) return;
  function.setMemoryEffects(MemoryEffects::argMemOnly());
  function.setWillReturn();
}

/// Lets LLVM remove an allocation that is only written and freed.
void describe_allocator(llvm::Function& function, llvm::AllocFnKind kind) {
  function.addFnAttr(Attribute::getWithAllocKind(function.getContext(), kind));
  function.addFnAttr("alloc-family", "tenure");
  function.setWillReturn();
  if (kind == llvm::AllocFnKind::Free) {
    function.addParamAttr(0, Attribute::AllocatedPointer);
    function.getArg(0)->addAttr(
        Attribute::getWithCaptureInfo(function.getContext(), llvm::CaptureInfo::none()));
    function.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
  } else {
    function.addFnAttr(Attribute::getWithAllocSizeArgs(function.getContext(), 0, std::nullopt));
    function.addRetAttr(Attribute::NoAlias);
    function.addRetAttr(Attribute::NonNull);
    function.setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  }
}

}  // namespace

void add_runtime_attributes(const Plan& plan, llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  function.setDoesNotThrow();
  if (!name.starts_with("tn_")) return;
  function.setDSOLocal(true);
  if (function.getReturnType()->isIntegerTy(1)) function.addRetAttr(Attribute::ZExt);
  if (const std::optional<runtime::Effect> effect = host_effect(name)) describe_host(function, *effect);

  if (name == "tn_first_bytes" || name == "tn_compare_bytes") {
    function.setOnlyReadsMemory();
    // It will be a few instructions.
    function.addFnAttr("call-inline-cost", "25");
  } else if (name == "tn_fault" || name == "tn_blame") {
    function.addFnAttr(Attribute::Cold);
    // A check should not keep a function from being inlined: this makes up for its test and its path.
    function.addFnAttr("call-inline-cost", "0");
    function.addFnAttr("call-threshold-bonus", "20");
    function.setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
    function.setWillReturn();
  } else if (name == "tn_copy_into_room") {
    describe_host(function, runtime::Effect::Pure);
    function.addParamAttr(0, Attribute::WriteOnly);
    function.addParamAttr(1, Attribute::ReadOnly);
  } else if (name.starts_with("tn_deque_") || name == "tn_heap_grow") {
    // The others also reach the elements, through the buffer that they are given.
    if (name == "tn_heap_grow") function.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
    if (name.starts_with("tn_deque_"))
      function.getArg(0)->addAttr(
          Attribute::getWithCaptureInfo(function.getContext(), llvm::CaptureInfo::none()));
  } else if (plan.uses_own_allocator() && name == "tn_alloc") {
    describe_allocator(function, llvm::AllocFnKind::Alloc | llvm::AllocFnKind::Uninitialized);
  } else if (plan.uses_own_allocator() && name == "tn_free") {
    describe_allocator(function, llvm::AllocFnKind::Free);
  }
}

}  // namespace tenure::codegen

#pragma once

#include <llvm/IR/DerivedTypes.h>

#include <type_traits>

#include "runtime/native/abi.h"

namespace tenure::codegen {

/// A function of runtime/native/abi.h or of libc. Its LLVM type is read off its C++ declaration.
struct RuntimeFunction {
  const char* name;
  llvm::FunctionType* (*type)(llvm::LLVMContext&);
};

template <typename T>
llvm::Type* llvm_type_of(llvm::LLVMContext& context) {
  if constexpr (std::is_void_v<T>) {
    return llvm::Type::getVoidTy(context);
  } else if constexpr (std::is_same_v<T, bool>) {
    return llvm::Type::getInt1Ty(context);
  } else if constexpr (std::is_pointer_v<T>) {
    return llvm::PointerType::getUnqual(context);
  } else if constexpr (std::is_same_v<T, runtime::Allocation>) {
    return llvm::StructType::get(llvm_type_of<void*>(context), llvm_type_of<size_t>(context));
  } else {
    static_assert(sizeof(T) <= 8 && !std::is_floating_point_v<T>);
    return llvm::Type::getIntNTy(context, sizeof(T) * 8);
  }
}

template <typename Result, typename... Params>
constexpr RuntimeFunction describe_runtime_function(const char* name, Result (* /*null*/)(Params...)) {
  return {name, [](llvm::LLVMContext& context) {
            return llvm::FunctionType::get(llvm_type_of<Result>(context), {llvm_type_of<Params>(context)...},
                                           false);
          }};
}

#define TENURE_RUNTIME(name) describe_runtime_function(#name, static_cast<decltype(&::name)>(nullptr))

}  // namespace tenure::codegen

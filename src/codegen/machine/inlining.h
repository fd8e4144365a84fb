#pragma once

#include <llvm/Analysis/InlineAdvisor.h>

namespace tenure::codegen {

/// Inlines more than LLVM would where that makes few copies, since a call that may panic costs a test as
/// well.
llvm::InlineAdvisor* make_inline_advisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                         llvm::InlineParams unused, llvm::InlineContext context);

/// Writes a small function once in place of its calls to itself, which LLVM never does. In a tree of calls
/// most are leaves, and cost more to enter than to run. Says whether anything changed.
bool unroll_recursion(llvm::Function& function);

}  // namespace tenure::codegen

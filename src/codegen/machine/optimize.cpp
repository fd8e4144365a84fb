#include "codegen/machine/optimize.h"

#include <llvm/Passes/PassBuilder.h>

#include "codegen/ir/unit.h"

namespace tenure::codegen {
namespace {

std::string pipeline_for(const Options& options) {
  std::string pipeline = options.profile == Profile::Release ? "default<O3>," : "";
  if (options.sanitizer == Sanitizer::Address) pipeline += "asan<use-after-scope>,";
  if (options.sanitizer == Sanitizer::Thread) pipeline += "tsan-module,function(tsan),";
  if (!pipeline.empty()) pipeline.pop_back();
  return pipeline;
}

/// ThreadSanitizer's copy of the call stack has a fixed size, which a recursive drop would exceed.
void hide_drops_from_call_stack(llvm::Module& module) {
  for (const char* name : {"__tsan_func_entry", "__tsan_func_exit"}) {
    llvm::Function* hook = module.getFunction(name);
    if (hook == nullptr) continue;
    for (llvm::User* user : llvm::make_early_inc_range(hook->users())) {
      auto* call = llvm::cast<llvm::Instruction>(user);
      if (call->getFunction()->hasFnAttribute(kDropAttribute)) call->eraseFromParent();
    }
  }
}

}  // namespace

void optimize(llvm::Module& module, llvm::TargetMachine& machine, const Options& options) {
  const std::string pipeline = pipeline_for(options);
  if (pipeline.empty()) return;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder builder(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
  hide_drops_from_call_stack(module);
}

}  // namespace tenure::codegen

#include "codegen/machine/optimize.h"

#include <llvm/Passes/PassBuilder.h>

#include "codegen/ir/unit.h"
#include "codegen/machine/wide_versions.h"

namespace tenure::codegen {
namespace {

class Pipelines {
 public:
  Pipelines(llvm::Module& module, llvm::TargetMachine& machine)
      : module_(module), builder_(&machine, tuning()) {
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(call_graph_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, call_graph_, modules_);
  }

  /// Inlines and cleans up.
  void simplify() { run(builder_.buildModuleSimplificationPipeline(llvm::OptimizationLevel::O3, llvm::ThinOrFullLTOPhase::None)); }
  /// Vectorises and unrolls.
  void tune() { run(builder_.buildModuleOptimizationPipeline(llvm::OptimizationLevel::O3, llvm::ThinOrFullLTOPhase::None)); }

  void instrument(llvm::StringRef pipeline) {
    llvm::ModulePassManager passes;
    llvm::cantFail(builder_.parsePassPipeline(passes, pipeline));
    run(std::move(passes));
  }

 private:
  static llvm::PipelineTuningOptions tuning() {
    llvm::PipelineTuningOptions options;
    options.SLPVectorization = true;
    return options;
  }

  void run(llvm::ModulePassManager passes) {
    passes.run(module_, modules_);
    // The module is about to be changed behind the analyses' backs.
    modules_.clear();
  }

  llvm::Module& module_;
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager call_graph_;
  llvm::ModuleAnalysisManager modules_;
};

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
  if (options.profile == Profile::Debug && options.sanitizer == Sanitizer::None) return;
  Pipelines pipelines(module, machine);
  if (options.profile == Profile::Release) {
    pipelines.simplify();
    std::optional<WideVersions> versions;
    if (options.cpu == Cpu::Baseline) versions.emplace(module);
    pipelines.tune();
    if (versions) versions->choose();
  }
  if (options.sanitizer == Sanitizer::Address) pipelines.instrument("asan<use-after-scope>");
  if (options.sanitizer == Sanitizer::Thread) {
    pipelines.instrument("tsan-module,function(tsan)");
    hide_drops_from_call_stack(module);
  }
}

}  // namespace tenure::codegen

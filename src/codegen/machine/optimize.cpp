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

  void run(llvm::StringRef pipeline) {
    llvm::ModulePassManager passes;
    llvm::cantFail(builder_.parsePassPipeline(passes, pipeline));
    passes.run(module_, modules_);
    // The module is about to be changed behind the analyses' backs.
    modules_.clear();
  }
  void stage(int n) {
    if (const char* text = getenv(n == 0 ? "P0" : "P1")) return run(text);
    (n == 0 ? builder_.buildModuleSimplificationPipeline(llvm::OptimizationLevel::O3,
                                                         llvm::ThinOrFullLTOPhase::None)
            : builder_.buildModuleOptimizationPipeline(llvm::OptimizationLevel::O3,
                                                       llvm::ThinOrFullLTOPhase::None))
        .run(module_, modules_);
    modules_.clear();
  }

 private:
  static llvm::PipelineTuningOptions tuning() {
    llvm::PipelineTuningOptions options;
    options.SLPVectorization = true;
    return options;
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
    pipelines.stage(0);
    std::optional<WideVersions> versions;
    if (options.cpu == Cpu::Baseline) versions.emplace(module);
    pipelines.stage(1);
    if (versions) versions->choose();
  }
  if (options.sanitizer == Sanitizer::Address) pipelines.run("asan<use-after-scope>");
  if (options.sanitizer == Sanitizer::Thread) {
    pipelines.run("tsan-module,function(tsan)");
    hide_drops_from_call_stack(module);
  }
}

}  // namespace tenure::codegen

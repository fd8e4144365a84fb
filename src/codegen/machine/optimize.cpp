#include "codegen/machine/optimize.h"

#include <llvm/Analysis/ReplayInlineAdvisor.h>
#include <llvm/Passes/PassBuilder.h>

#include "codegen/ir/unit.h"
#include "codegen/machine/giants.h"
#include "codegen/machine/inlining.h"
#include "codegen/machine/loops/checks.h"
#include "codegen/machine/sort_keys.h"
#include "codegen/machine/tail_calls.h"
#include "codegen/machine/wide_versions.h"

namespace tenure::codegen {
namespace {

// These follow LLVM's -O3, without the passes that serve other languages, and cleaning up less often.
#define COMBINE "instcombine<max-iterations=1;no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>"

/// Inlines and simplifies.
constexpr llvm::StringLiteral kSimplify =
    "inferattrs,function<eager-inv>(sroa<modify-cfg>,early-cse," TIDY
    "),ipsccp,globalopt,require<profile-summary>,"
    "cgscc(devirt<1>(inline,function-attrs<skip-non-recursive-function-attrs>,argpromotion,function<eager-"
    "inv;no-rerun>"
    "("
    "sroa<modify-cfg>,early-cse<memssa>,jump-threading,correlated-propagation," TIDY "," COMBINE
    ",aggressive-instcombine,"
    "tailcallelim,reassociate,constraint-elimination,"
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-"
    "unswitch<nontrivial>)," TIDY
    ",loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),"
    "sroa<modify-cfg>,gvn,sccp," COMBINE
    ",jump-threading,correlated-propagation,adce,memcpyopt,dse,loop-mssa(licm),"
    "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>),"
    "function-attrs,function(require<should-not-run-function-passes>))),"
    "deadargelim,globalopt,globaldce";

/// A change that LLVM has no pass for, with the passes that it needs first and those that tidy up after it.
struct Rewrite {
  bool (*apply)(llvm::Function&, llvm::FunctionAnalysisManager&);
  llvm::StringLiteral before;
  llvm::StringLiteral after;
};

constexpr Rewrite kRewrites[] = {
    {[](llvm::Function& function, llvm::FunctionAnalysisManager&) { return find_sort_keys(function); },
     "no-op-function", TIDY ",early-cse," COMBINE "," TIDY},
    {[](llvm::Function& function, llvm::FunctionAnalysisManager&) { return expose_tail_calls(function); },
     "no-op-function", "tailcallelim," TIDY "," COMBINE ",loop-mssa(loop-rotate,licm)"},
    {[](llvm::Function& function, llvm::FunctionAnalysisManager&) { return unroll_recursion(function); },
     "no-op-function", "early-cse," COMBINE ",jump-threading,correlated-propagation," TIDY},
    {flatten_checked_arms, "loop-simplify", TIDY},
    {add_unchecked_loops, "loop-simplify,lcssa",
     "sroa<modify-cfg>,early-cse," COMBINE "," TIDY ",loop-mssa(loop-rotate,licm),loop(indvars,loop-idiom)"}};

/// Vectorises and unrolls.
constexpr llvm::StringLiteral kTune =
    "function<eager-inv>(drop-unnecessary-assumes,lower-constant-intrinsics,loop(loop-rotate,loop-deletion),"
    "loop-vectorize,"
    "infer-alignment," COMBINE
    ",simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;"
    "hoist-common-insts;sink-common-insts>,slp-vectorizer,vector-combine,loop-unroll<O3>,sroa<preserve-cfg>"
    "," COMBINE
    ","
    "loop-mssa(licm),instsimplify,div-rem-pairs,tailcallelim,simplifycfg<switch-range-to-icmp;speculate-"
    "unpredictables>),"
    "globaldce,constmerge";

#undef COMBINE
#undef TIDY

class Pipelines {
 public:
  Pipelines(llvm::Module& module, llvm::TargetMachine& machine)
      : module_(module), builder_(&machine, tuning(), std::nullopt, &callbacks_) {
    callbacks_.registerShouldRunOptionalPassCallback(is_optimised);
    modules_.registerPass([] { return llvm::PluginInlineAdvisorAnalysis(make_inline_advisor); });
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

  void run(List<Rewrite> rewrites) {
    // This is what makes clearing the module's analyses clear its functions' too.
    modules_.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module_);
    for (const Rewrite& rewrite : rewrites) {
      llvm::FunctionPassManager before;
      llvm::FunctionPassManager after;
      llvm::cantFail(builder_.parsePassPipeline(before, rewrite.before));
      llvm::cantFail(builder_.parsePassPipeline(after, rewrite.after));
      for (llvm::Function& function : module_) {
        if (function.isDeclaration() || function.hasOptNone()) continue;
        before.run(function, functions_);
        if (!rewrite.apply(function, functions_)) continue;
        functions_.invalidate(function, llvm::PreservedAnalyses::none());
        after.run(function, functions_);
      }
    }
    modules_.clear();
  }

  /// Holds for the next pipeline.
  void use_own_inliner() {
    modules_.getResult<llvm::InlineAdvisorAnalysis>(module_).tryCreate(
        {}, llvm::InliningAdvisorMode::Default, {},
        {llvm::ThinOrFullLTOPhase::None, llvm::InlinePass::CGSCCInliner});
  }

 private:
  static bool is_optimised(llvm::StringRef /*pass*/, const llvm::Any& code) {
    if (const auto* loop = llvm::any_cast<const llvm::Loop*>(&code))
      return !(*loop)->getHeader()->getParent()->hasOptNone();
    const auto* function = llvm::any_cast<const llvm::Function*>(&code);
    return function == nullptr || !(*function)->hasOptNone();
  }

  static llvm::PipelineTuningOptions tuning() {
    llvm::PipelineTuningOptions options;
    options.SLPVectorization = true;
    return options;
  }

  llvm::Module& module_;
  llvm::PassInstrumentationCallbacks callbacks_;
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
  if (options.profile == Profile::Release) exempt_giants(module);
  Pipelines pipelines(module, machine);
  if (options.profile == Profile::Release) {
    pipelines.use_own_inliner();
    pipelines.run(kSimplify);
    pipelines.run(kRewrites);
    std::optional<WideVersions> versions;
    if (options.cpu == Cpu::Baseline) versions.emplace(module);
    pipelines.run(kTune);
    if (versions) versions->choose();
  }
  if (options.sanitizer == Sanitizer::Address) pipelines.run("asan<use-after-scope>");
  if (options.sanitizer == Sanitizer::Thread) {
    pipelines.run("tsan-module,function(tsan)");
    hide_drops_from_call_stack(module);
  }
}

}  // namespace tenure::codegen

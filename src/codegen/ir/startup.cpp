// What runs before the program's entry.
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

/// Gives the first two fields of a ProgramInfo.
std::array<llvm::Constant*, 2> name_tables(Unit& unit) {
  std::string names;
  llvm::StringMap<uint32_t> starts;
  std::vector<uint32_t> functions;
  for (const FunctionId id : unit.plan.blamed) {
    if (id == FunctionId::None) {
      functions.insert(functions.end(), 2, 0);
      continue;
    }
    const Function& function = unit.program.functions[id];
    for (const std::string_view name :
         {function.name.text(), std::string_view(unit.sources.file_at(function.span.begin).path)}) {
      const auto [entry, is_new] = starts.try_emplace(name, names.size());
      if (is_new) names.append(name).push_back('\0');
      functions.push_back(entry->second);
    }
  }
  auto global = [&](llvm::Constant* data) {
    return new llvm::GlobalVariable(unit.module, data->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                    data);
  };
  return {global(llvm::ConstantDataArray::get(unit.context, functions)),
          global(llvm::ConstantDataArray::getString(unit.context, names))};
}

void define_program_info(Unit& unit) {
  const Plan& plan = unit.plan;
  const auto [functions, names] = name_tables(unit);
  auto flag = [&](bool value) { return llvm::ConstantInt::get(unit.type_of(Scalar::I8), value ? 1 : 0); };
  llvm::Constant* info = llvm::ConstantStruct::getAnon(
      {functions, names, flag(plan.traces_panics()), flag(!plan.uses_own_allocator()), flag(plan.has_pools)});
  new llvm::GlobalVariable(unit.module, info->getType(), true, llvm::GlobalValue::ExternalLinkage, info,
                           "tn_program");
}

/// A root stays a function of its own, since it may choose a version by what `tn_start` finds out.
Datum call_root(Builder& b, FunctionId root, const Datum& wanted) {
  if (!b.is_reachable()) return wanted;
  llvm::cast<llvm::Function>(b.unit.function(root).address)->addFnAttr(llvm::Attribute::NoInline);
  return call_function(b, root, {}, wanted);
}

void make_globals(Builder& b) {
  for (const GlobalId id : b.plan.program.startup) {
    const Global& global = b.plan.program.globals[id];
    const Datum place{global.type, b.unit.global(id)};
    const Datum value = call_root(b, global.initializer, place);
    if (b.is_reachable()) b.store(place, value);
  }
}

void define_main(Builder& b, const Signature& /*signature*/) {
  BasicBlock* panicked = b.new_block();
  auto panic_target = [&] { return panicked; };
  b.panic_edge = {panic_target};
  b.call(TENURE_RUNTIME(tn_start), {b.function.getArg(0), b.function.getArg(1)});
  make_globals(b);
  const FunctionId entry = b.plan.program.entry;
  const Datum status = call_root(b, entry, {b.plan.program.functions[entry].result});
  if (b.is_reachable()) b.CreateRet(b.call(TENURE_RUNTIME(tn_finish), {b.scalar(status)}));
  b.begin(panicked);
  b.CreateRet(b.call(TENURE_RUNTIME(tn_finish_panicking), {}));
}

void define_library_start(Builder& b, const Signature& signature) {
  define_with(b, signature, [&](List<Datum> /*arguments*/, const Datum& result) {
    b.call(TENURE_RUNTIME(tn_start_library), {});
    make_globals(b);
    return result;
  });
}

}  // namespace

void emit_startup(Unit& unit) {
  define_program_info(unit);
  if (unit.plan.options.output == Output::StaticLibrary || unit.program.entry == FunctionId::None) {
    const Signature signature{.type = TENURE_RUNTIME(tn_start_library).type(unit.context)};
    llvm::appendToGlobalCtors(
        unit.module,
        llvm::cast<llvm::Function>(unit.add_function("start", signature, define_library_start).address),
        UINT16_MAX);
    return;
  }
  llvm::Type* integer = unit.type_of(Scalar::I32);
  const Signature signature{
      .type = llvm::FunctionType::get(integer, {integer, unit.type_of(Scalar::Pointer)}, false)};
  llvm::cast<llvm::Function>(unit.add_function("main", signature, define_main).address)
      ->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

}  // namespace tenure::codegen

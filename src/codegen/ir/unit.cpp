#include "codegen/ir/unit.h"

#include <llvm/IR/MDBuilder.h>

#include "codegen/ir/debug_info.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

using llvm::Attribute;
using llvm::GlobalValue;

llvm::AttributeSet attributes_for(const Plan& plan, llvm::LLVMContext& context) {
  llvm::AttrBuilder attributes(context);
  attributes.addAttribute(Attribute::NoUnwind).addUWTableAttr(llvm::UWTableKind::Sync);
  // A large frame must not step over the stack's guard page.
  attributes.addAttribute("probe-stack", "inline-asm");
  if (!plan.is_release() || plan.options.sanitizer != Sanitizer::None)
    attributes.addAttribute("frame-pointer", "all");
  if (plan.options.sanitizer == Sanitizer::Address) attributes.addAttribute(Attribute::SanitizeAddress);
  if (plan.options.sanitizer == Sanitizer::Thread) attributes.addAttribute(Attribute::SanitizeThread);
  return llvm::AttributeSet::get(context, attributes);
}

void define_own(Builder& b, FunctionId id, const Signature& signature) {
  const Function& function = b.plan.program.functions[id];
  define_with(b, signature, [&](List<Datum> arguments, const Datum& result) {
    if (function.kind == FunctionKind::Dispatch) return emit_dispatch(b, function, arguments, result);
    if (b.plan.of(id).guards_stack) guard_stack(b, signature, arguments[0]);
    return emit_body(b, id, arguments, result);
  });
}

/// The body of a function that only adapts a call to `target`.
auto forward_to(FunctionId target) {
  return [target](Builder& b, const Signature& signature) {
    define_with(b, signature, [&](List<Datum> arguments, const Datum& result) {
      llvm::SmallVector<Datum, 4> passed(arguments);
      for (const auto [param, argument] : llvm::zip(b.plan.program.functions[target].params, passed)) {
        if (param.mode == Mode::Sink && b.type(param.type).is_copy) argument = b.copied(argument);
      }
      return call_function(b, target, passed, result);
    });
  };
}

/// Every unit that needs such a function has it, and the linker keeps one, so that pointers compare equal.
Callee merged_at_link(Callee callee) {
  auto* function = llvm::cast<llvm::Function>(callee.address);
  function->setLinkage(GlobalValue::WeakODRLinkage);
  function->setVisibility(GlobalValue::HiddenVisibility);
  return callee;
}

}  // namespace

Unit::Unit(const Plan& plan, const Sources& sources, uint32_t index, llvm::Module& module)
    : plan(plan),
      program(plan.program),
      sources(sources),
      module(module),
      context(module.getContext()),
      index_(index),
      common_attributes_(attributes_for(plan, context)) {
  for (const Scalar integer : {Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::I128}) {
    scalars_[index_of(integer)] = llvm::Type::getIntNTy(context, size_of(integer) * 8);
  }
  scalars_[index_of(Scalar::F32)] = llvm::Type::getFloatTy(context);
  scalars_[index_of(Scalar::F64)] = llvm::Type::getDoubleTy(context);
  scalars_[index_of(Scalar::Pointer)] = llvm::PointerType::getUnqual(context);
}

void Unit::emit() {
  std::optional<DebugInfo> dwarf;
  if (plan.options.debug_info) debug_info = &dwarf.emplace(*this);
  for (const FunctionId id : plan.units[index_]) {
    function(id);
    if (program.functions[id].has_c_abi) export_to_c(id);
  }
  if (index_ == 0) emit_startup(*this);
  if (index_ == 0 && dwarf && !plan.is_release()) dwarf->attach_script();
  for (; !pending_.empty(); pending_.pop_front()) {
    Builder builder(*this, *pending_.front().function);
    pending_.front().define(builder);
    builder.finish();
  }
  if (dwarf) std::exchange(debug_info, nullptr)->finish();
  // The program may also have declared an exported name, to call it as C would.
  for (const auto& [name, entry] : exports_) {
    auto* alias = llvm::GlobalAlias::create(GlobalValue::ExternalLinkage, name, entry);
    llvm::Function* declared = module.getFunction(name);
    if (declared == nullptr || !declared->isDeclaration()) continue;
    declared->replaceAllUsesWith(alias);
    alias->takeName(declared);
    declared->eraseFromParent();
  }
}

llvm::Function* Unit::declare(const llvm::Twine& name, const Signature& signature) {
  auto* function = llvm::Function::Create(signature.type, GlobalValue::InternalLinkage, name, module);
  function->setCallingConv(signature.convention);
  function->setAttributes(
      signature.attributes.addFnAttributes(context, llvm::AttrBuilder(context, common_attributes_)));
  return function;
}

const Callee& Unit::function(FunctionId id) {
  id = plan.twin(id);
  if (const Callee* known = functions_.lookup(id)) return *known;
  Callee& callee = *(functions_[id] = &callees_.emplace_back());
  const Function& function = program.functions[id];
  const bool is_external = function.kind == FunctionKind::Host || function.kind == FunctionKind::Foreign;
  is_external ? declare_external(function, callee) : declare_own(id, callee);
  callee.signature.may_return = plan.of(id).may_return;
  return callee;
}

void Unit::declare_own(FunctionId id, Callee& callee) {
  const Function& function = program.functions[id];
  const FunctionPlan& planned = plan.of(id);
  callee.signature = own_signature(*this, function.params, function.result, planned.may_panic, &planned);
  // The number keeps instances apart, and the program's names from C's.
  llvm::Function* declared =
      declare(llvm::Twine(function.name.text()) + "." + llvm::Twine(planned.label), callee.signature);
  callee.address = declared;
  if (function.is_glue) declared->addFnAttr(kDropAttribute);
  if (function.wants_inlining) declared->addFnAttr(Attribute::InlineHint);
  if (function.forbids_inlining) declared->addFnAttr(Attribute::NoInline);
  if (function.is_cold || (planned.may_panic && !planned.may_return && function.is_library)) {
    declared->addFnAttr(Attribute::Cold);
    declared->addFnAttr(Attribute::NoInline);
  }
  if (planned.is_shared && plan.units.size() > 1) {
    declared->setLinkage(GlobalValue::ExternalLinkage);
    declared->setVisibility(GlobalValue::HiddenVisibility);
  }
  if (planned.unit == index_ || planned.is_copied)
    pending_.push_back({declared, [id, &callee](Builder& b) { define_own(b, id, callee.signature); }});
}

void Unit::declare_external(const Function& function, Callee& callee) {
  const auto fixed_count = function.is_variadic ? std::optional(function.params.size()) : std::nullopt;
  callee.signature = c_signature(*this, function.params, function.result, fixed_count);
  const llvm::StringRef name = c_name(function);
  callee.address =
      module.getOrInsertFunction(name, callee.signature.type, callee.signature.attributes).getCallee();
  if (function.kind == FunctionKind::Host)
    add_runtime_attributes(plan, *llvm::cast<llvm::Function>(callee.address));
}

const Callee& Unit::helper(Helper kind, uint64_t key, llvm::function_ref<Callee()> declare) {
  if (const Callee* known = helpers_.lookup({kind, key})) return *known;
  Callee& callee = callees_.emplace_back(declare());
  return *(helpers_[{kind, key}] = &callee);
}

Callee Unit::add_function(const llvm::Twine& name, Signature signature,
                          std::function<void(Builder&, const Signature&)> define) {
  llvm::Function* function = declare(name, signature);
  pending_.push_back(
      {function, [signature, define = std::move(define)](Builder& b) { define(b, signature); }});
  return {function, std::move(signature)};
}

llvm::FunctionCallee Unit::runtime(RuntimeFunction wanted) {
  llvm::FunctionCallee callee = module.getOrInsertFunction(wanted.name, wanted.type(context));
  auto& function = *llvm::cast<llvm::Function>(callee.getCallee());
  if (!function.doesNotThrow()) add_runtime_attributes(plan, function);
  return callee;
}

const Callee& Unit::entry_from_c(FunctionId id) {
  return helper(Helper::FromC, index_of(id), [&] {
    const Function& function = program.functions[id];
    Callee entry = add_function(llvm::Twine(function.name.text()) + ".c" + llvm::Twine(plan.of(id).label),
                                c_signature(*this, function.params, function.result), forward_to(id));
    return merged_at_link(std::move(entry));
  });
}

void Unit::export_to_c(FunctionId id) {
  auto* entry = llvm::cast<llvm::Function>(entry_from_c(id).address);
  exports_.emplace_back(c_name(program.functions[id]), entry);
}

llvm::Constant* Unit::pointer_to(FunctionId id, TypeId fn_pointer) {
  const Type& type = program.types[fn_pointer];
  const Callee* callee = &function(id);
  if (plan.is_c_pointer(fn_pointer)) {
    if (program.functions[id].kind != FunctionKind::Foreign) callee = &entry_from_c(id);
  } else if (Signature wanted =
                 own_signature(*this, type.params, type.element, true, &plan.pointers.at(fn_pointer));
             !callee->signature.may_panic || wanted.params != callee->signature.params ||
             !llvm::equal(type.params, program.functions[id].params)) {
    callee = &helper(Helper::Pointer, uint64_t{index_of(fn_pointer)} << 32 | index_of(id), [&] {
      const std::string name =
          (callee->address->getName() + ".pointer" + llvm::Twine(plan.type_labels[fn_pointer])).str();
      return merged_at_link(add_function(name, std::move(wanted), forward_to(id)));
    });
  }
  return llvm::cast<llvm::Constant>(callee->address);
}

llvm::MDNode* Unit::storage_of(TypeId element) {
  // A box of an array may become a box of a slice.
  while (program.types[element].kind == TypeKind::Array) element = program.types[element].element;
  llvm::MDBuilder nodes(context);
  llvm::MDNode* kind = nodes.createTBAAScalarTypeNode(std::to_string(index_of(plan.shapes[element].twin)),
                                                      nodes.createTBAARoot("storage"));
  return nodes.createTBAAStructTagNode(kind, kind, 0);
}

llvm::GlobalVariable* Unit::global(GlobalId id) {
  const Global& global = program.globals[id];
  const std::string name =
      (llvm::Twine(global.name.text()) + ".global" + llvm::Twine(plan.global_labels[id])).str();
  if (llvm::GlobalVariable* known = module.getNamedGlobal(name)) return known;
  const Layout& layout = plan.layout(global.type);
  llvm::Type* bytes = llvm::ArrayType::get(type_of(Scalar::I8), layout.size);
  auto* variable =
      new llvm::GlobalVariable(module, bytes, false, GlobalValue::ExternalLinkage,
                               index_ == 0 ? llvm::Constant::getNullValue(bytes) : nullptr, name);
  variable->setVisibility(GlobalValue::HiddenVisibility);
  variable->setAlignment(llvm::Align(layout.align));
  return variable;
}

}  // namespace tenure::codegen

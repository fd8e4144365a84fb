#include "sema/sema.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "sema/check/item_checks.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// The item and then its members.
llvm::SmallVector<const Item*, 16> with_members(Context& context, const Item& item) {
  llvm::SmallVector<const Item*, 16> all{&item};
  if (const auto* trait = item.try_as<Trait>()) llvm::append_range(all, trait->members);
  if (const auto* impl = item.try_as<Impl>()) llvm::append_range(all, context.modules.members(*impl));
  return all;
}

bool has_body(const Item& item) {
  if (const auto* function = item.try_as<Function>()) return function->source == Function::Source::Written;
  return item.is<Value>() && item.syntax->as<ast::ValueItem>().value != nullptr;
}

}  // namespace

Sema::Sema(Sources& sources, ModuleLoader& loader, Diagnostics& diagnostics, Evaluate evaluate)
    : context_(std::make_unique<Context>(sources, loader, diagnostics, std::move(evaluate))) {}

Sema::~Sema() = default;

void Sema::load(const SourceFile& root) { context_->modules.load_program(root); }

std::vector<const Body*> Sema::check_program(List<std::string> library_modules) {
  Context& context = *context_;
  for (const std::string& path : library_modules) {
    const Item* module = &context.modules.library();
    for (const llvm::StringRef name : llvm::split(path, '/'))
      module = context.modules.child(module->as<Module>(), Symbol(name));
  }
  std::vector<const Body*> bodies = check_items(!library_modules.empty(), [](Span) { return true; });
  check_dyn_uses(context);
  if (const Function* main = main_function()) check_main(context, *main);
  return bodies;
}

std::vector<const Body*> Sema::check_part(llvm::function_ref<bool(Span item)> is_wanted) {
  return check_items(false, is_wanted);
}

std::vector<const Body*> Sema::check_items(bool includes_library, llvm::function_ref<bool(Span)> wants_body) {
  Context& context = *context_;
  auto is_wanted = [&](const Item& item) { return !item.module->is_library || includes_library; };
  const std::vector<const Item*>& items = context.modules.items();
  std::vector<const Body*> bodies;
  // Checking a body may load a module or declare a block's items, which then join the list.
  for (size_t begin = 0, end = items.size(); begin < end; begin = std::exchange(end, items.size())) {
    for (size_t& i = checked_declarations_; i < end; ++i) {
      if (!is_wanted(*items[i])) continue;
      for (const Item* item : with_members(context, *items[i])) check_item(context, *item);
    }
    for (size_t i = begin; i < end; ++i) {
      if (!is_wanted(*items[i])) continue;
      for (const Item* item : with_members(context, *items[i])) {
        const Body* checked =
            has_body(*item) && wants_body(item->syntax->span) ? context.body(*item) : nullptr;
        // Derived code has its types checked now, and is lowered only if it is used.
        if (checked != nullptr && item->is_library == item->module->is_library) bodies.push_back(checked);
      }
    }
  }
  return bodies;
}

std::vector<Ty> Sema::program_types() {
  std::vector<Ty> found;
  for (const Item* item : context_->modules.items()) {
    if (!item->is<Adt>() || item->module->is_library || !generics(*item).identity.empty()) continue;
    found.push_back(types().of_item(TypeKind::Adt, *item, {}));
  }
  return found;
}

std::vector<std::string> Sema::linked_libraries() {
  std::vector<std::string> found;
  for (const Item* item : context_->modules.items()) {
    for (const ast::Attribute& attribute :
         item->is_library ? List<ast::Attribute>() : item->syntax->attributes) {
      if (attribute.name.symbol != "link") continue;
      for (const auto& [key, value] : attribute.arguments) {
        if (key.symbol == "name" && !llvm::is_contained(found, value)) found.emplace_back(value);
      }
    }
  }
  return found;
}

const Function* Sema::main_function() {
  const Item* item =
      context_->modules.member(context_->modules.program(), Symbol("main"), Namespace::Values).item;
  return item == nullptr ? nullptr : item->try_as<Function>();
}

const Function& Sema::add_harness(const SourceFile& file) {
  const Module& harness = context_->modules.load_harness(file);
  return context_->modules.member(harness, Symbol("main"), Namespace::Values).item->as<Function>();
}

Mentions& Sema::mentions() { return context_->mentions; }

const Item& Sema::library_item(std::string_view path) { return context_->library_item(path); }

TypeTable& Sema::types() { return context_->types; }

const Generics& Sema::generics(const Item& item) { return context_->collector.generics(item); }

const Signature& Sema::signature(const Function& function) { return context_->collector.signature(function); }

Ty Sema::type_of(const Value& value) { return context_->collector.type_of(value); }

const Body* Sema::body(const Item& item) { return context_->body(item); }

const Env* Sema::env(const Item& item) { return env_of(*context_, item); }

Ty Sema::instantiate(Ty type, Args args, const Env* env) {
  return sema::instantiate(*context_, type, args, env);
}

Target Sema::resolve(const Callee& callee, const Env* env) {
  const Target target = resolve_callee(*context_, callee, env);
  const Item* parent = target.item == nullptr ? nullptr : target.item->parent;
  const auto* impl = parent == nullptr || parent->module->is_library ? nullptr : parent->try_as<Impl>();
  if (impl == nullptr || impl->trait == nullptr) return target;
  // The member of a refused impl may not take or give what the trait says.
  check_impl(*context_, *impl);
  return impl->has_errors ? Target{Target::Kind::Unknown} : target;
}

llvm::SmallVector<Ty, 4> Sema::fields(Ty type, uint32_t variant, const Env* env) {
  if (!type->is(TypeKind::Adt))
    return llvm::map_to_vector<4>(parts_of(*context_, type),
                                  [&](Ty part) { return instantiate(part, {}, env); });
  return llvm::map_to_vector<4>(context_->collector.field_types(*type->item<Adt>().variants[variant]),
                                [&](Ty field) { return instantiate(field, type->args, env); });
}

int64_t Sema::discriminant(const Variant& variant) { return context_->collector.discriminant(variant); }

std::optional<Callee> Sema::destructor(Ty type) { return find_destructor(*context_, type); }

const Contract* Sema::inherited_contract(const Function& function) {
  const auto* impl = function.parent == nullptr ? nullptr : function.parent->try_as<Impl>();
  const Item* declared =
      impl == nullptr || impl->trait == nullptr ? nullptr : impl->trait->member(function.name);
  if (declared == nullptr || !declared->is<Function>() || declared->as<Function>().decl().from == nullptr)
    return nullptr;
  return signature(declared->as<Function>()).contract;
}

bool Sema::implements(Ty type, const Trait& trait, const Env* env) {
  return sema::implements(*context_, type, trait, env);
}

bool Sema::is_copy(Ty type, const Env* env) { return sema::is_copy(*context_, type, env); }

bool Sema::needs_drop(Ty type, const Env* env) { return sema::needs_drop(*context_, type, env); }

bool Sema::shows_view(Ty type, const Env* env) { return sema::shows_view(*context_, type, env); }

bool Sema::is_library_data(Ty type) { return sema::is_library_data(*context_, type); }

bool Sema::only_owns_memory(Ty type, const Env* env) { return sema::only_owns_memory(*context_, type, env); }

}  // namespace tenure::sema

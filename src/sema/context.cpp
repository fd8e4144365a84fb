#include "sema/context.h"

#include <llvm/ADT/StringRef.h>

#include "base/text.h"
#include "sema/check/checker.h"

namespace tenure::sema {

Context::Context(Sources& all_sources, ModuleLoader& loader, Diagnostics& sink, Sema::Evaluate evaluator)
    : sources(all_sources),
      diagnostics(sink),
      modules(*this, loader),
      collector(*this),
      impls(*this),
      evaluate_(std::move(evaluator)) {
  for (size_t kind = 0; kind < kPrimitiveNames.size(); ++kind) {
    primitives_[Symbol(kPrimitiveNames[kind])] = types.primitive(static_cast<TypeKind>(kind));
  }
}

const Item& Context::library_item(std::string_view path) {
  const Item* item = &modules.library();
  for (llvm::StringRef rest = path; !rest.empty();) {
    auto [head, tail] = rest.split("::");
    const Symbol name{std::string_view(head)};
    rest = tail;
    if (const auto* trait = item->try_as<Trait>()) {
      item = trait->member(name);
    } else if (const auto* adt = item->try_as<Adt>()) {
      const auto members = impls.inherent_members(collector.self_type(*adt), 0, name);
      item = members.empty() ? nullptr : members.front();
    } else {
      const Item* value = rest.empty() ? modules.member(*item, name, Namespace::Values).item : nullptr;
      item = value != nullptr ? value : modules.member(*item, name, Namespace::Types).item;
    }
    if (item == nullptr) internal_error(concat("the library lacks std::", path));
  }
  return *item;
}

const Item& Context::known(Known which) {
  static constexpr std::array kPaths = {
#define KNOWN(name, path) path,
#include "sema/library.def"
  };
  const auto index = static_cast<size_t>(which);
  if (known_[index] == nullptr) known_[index] = &library_item(kPaths[index]);
  return *known_[index];
}

const Body* Context::body(const Item& item) {
  auto [entry, is_new] = bodies_.try_emplace(&item, BodyEntry{.is_under_way = true});
  if (!is_new) {
    if (entry->second.is_under_way) {
      entry->second.is_under_way = false;
      diagnostics
          .error("definition-cycle", item.span, concat("checking `", item.name, "` needs its own result"))
          .help("a constant or an `impl Trait` that it uses leads back to it; break the cycle");
    }
    return entry->second.body;
  }
  const Body* body = check_body(*this, item);
  bodies_[&item] = {.body = body};
  return body;
}

std::optional<Uint128> Context::evaluate(const Callee& constant) {
  const std::optional<Evaluated> whole = evaluate_whole(constant);
  return whole ? std::optional(whole->bits) : std::nullopt;
}

std::optional<Evaluated> Context::evaluate_whole(const Callee& constant) {
  const Body* checked = body(*constant.item);
  if (checked == nullptr) return std::nullopt;
  if (const auto* literal = checked->code.expr->try_as<LiteralExpr>()) return Evaluated{literal->bits};
  return evaluate_(constant);
}

}  // namespace tenure::sema

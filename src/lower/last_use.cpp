#include "lower/last_use.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;

constexpr uint32_t kAtEnd = UINT32_MAX;

void for_each_owned_param(const Code& code, llvm::function_ref<void(const Local&)> visit) {
  for (const Code::Param& param : code.params) {
    if (param.local->mode == Mode::Sink) visit(*param.local);
    if (param.pattern != nullptr) {
      for_each_binding(*param.pattern, [&](const BindPattern& binding) { visit(*binding.local); });
    }
  }
}

void for_each_mention(const Expr* expr, llvm::function_ref<void(const Local*)> visit) {
  if (expr == nullptr) return;
  walk(*expr, [&](const Expr& part) {
    if (const auto* named = part.try_as<LocalExpr>()) visit(named->local);
  });
}

bool keeps_block_timing(const Stmt& let) { return let.is_nodrop || let.is_lexical_drop; }

}  // namespace

struct LastUses::Binding {
  const Local* local;
  /// Null for a parameter, and where there is none.
  const Expr* initializer;
  /// How many statements it must outlast.
  uint32_t needed_for;
};

LastUses::LastUses(Services& services, const Body& body, const Code& code)
    : services_(services),
      body_(body),
      code_(code),
      identity_(services.sema.generics(*body.owner).identity),
      env_(services.sema.env(*body.owner)),
      attribute_(body.owner->attribute("nll_drop")) {}

bool LastUses::is_retimed(const Local& local) {
  return services_.types.owns(type_id(local.type), kOwnsMemory | kOwnsDestructor) &&
         !owns_lexical(local.type);
}

/// In order of declaration.
std::vector<LastUses::Binding> LastUses::bindings_of(const BlockExpr& block) {
  std::vector<Binding> bindings;
  if (&block == code_.expr) {
    for_each_owned_param(code_, [&](const Local& local) {
      bindings.push_back({&local, nullptr, is_retimed(local) ? 0 : kAtEnd});
    });
  }
  for (const auto [i, statement] : llvm::enumerate(block.statements)) {
    if (statement.kind != StmtKind::Let) continue;
    for_each_binding(*statement.pattern, [&](const BindPattern& binding) {
      const bool is_early = !keeps_block_timing(statement) && is_retimed(*binding.local);
      bindings.push_back({binding.local, statement.expr, is_early ? static_cast<uint32_t>(i + 1) : kAtEnd});
    });
  }
  return bindings;
}

std::vector<EarlyDrop> LastUses::plan(const BlockExpr& block) {
  if (attribute_ == nullptr || block.is_transparent) return {};
  std::vector<Binding> bindings = bindings_of(block);
  if (bindings.empty()) return {};
  llvm::DenseMap<const Local*, Binding*> by_local;
  for (Binding& binding : bindings) by_local[binding.local] = &binding;
  auto keep_mentioned = [&](const Expr* expr, uint32_t count) {
    for_each_mention(expr, [&](const Local* local) {
      if (Binding* binding = by_local.lookup(local))
        binding->needed_for = std::max(binding->needed_for, count);
    });
  };

  for (const auto [i, statement] : llvm::enumerate(block.statements)) {
    keep_mentioned(statement.expr, statement.kind == StmtKind::Defer ? kAtEnd : i + 1);
    keep_mentioned(statement.otherwise, i + 1);
  }
  keep_mentioned(block.result, kAtEnd);

  // Latest first, so that a holder's own time is settled before it keeps what it was made from.
  std::vector<EarlyDrop> drops;
  for (const Binding& binding : llvm::reverse(bindings)) {
    if (binding.needed_for != kAtEnd) drops.push_back({binding.local, binding.needed_for});
    const TypeId type = type_id(binding.local->type);
    if (!services_.types.owns(type, kOwnsMemory | kOwnsDestructor)) continue;
    if (services_.types.owns(type, kOwnsRaw)) {
      keep_mentioned(binding.initializer, kAtEnd);
    } else if (shows_view(binding.local->type)) {
      keep_mentioned(binding.initializer, binding.needed_for);
    }
  }
  llvm::sort(drops, [&](const EarlyDrop& a, const EarlyDrop& b) {
    return a.after != b.after ? a.after < b.after : by_local[a.local] > by_local[b.local];
  });
  return drops;
}

bool LastUses::has_retimed_binding(const Code& code) {
  bool found = false;
  for_each_owned_param(code, [&](const Local& local) { found |= is_retimed(local); });
  walk(*code.expr, [&](const Expr& expr) {
    const auto* block = expr.try_as<BlockExpr>();
    if (block == nullptr || block->is_transparent) return;
    for (const Stmt& statement : block->statements) {
      if (statement.kind != StmtKind::Let || keeps_block_timing(statement)) continue;
      for_each_binding(*statement.pattern,
                       [&](const BindPattern& binding) { found |= is_retimed(*binding.local); });
    }
  });
  return found;
}

void LastUses::check_attribute() {
  if (attribute_ == nullptr || &code_ != &body_.code || has_retimed_binding(code_)) return;
  if (llvm::any_of(body_.closures,
                   [&](const Closure* closure) { return has_retimed_binding(closure->code); }))
    return;
  services_.diagnostics.warning("nothing-to-retime", attribute_->span, "`#[nll_drop]` has no effect here")
      .here(
          concat("no `let` binding or `sink` parameter of `", body_.owner->name, "` can be destroyed early"))
      .help("remove the attribute")
      .fix(attribute_->span, "");
}

/// A generic function has made the guard that it gives only if no argument could have held an older one.
bool LastUses::makes_guard(const CallExpr& call) {
  const Item& item = *call.callee.item;
  if (!item.is<Function>()) return true;
  Sema& sema = services_.sema;
  const TypeId declared = services_.types.of(sema.signature(item.as<Function>()).result,
                                             sema.generics(item).identity, sema.env(item));
  if (services_.types.owns(declared, kOwnsLexical)) return true;
  if (Ty self = call.callee.args.empty() ? nullptr : call.callee.args[0];
      self != nullptr && self->is(TypeKind::Closure) && self->closure().enclosing == &body_ &&
      item.parent != nullptr && item.parent->is<Trait>())
    return is_new_guard(*self->closure().code.expr);
  bool may_be_old = false;
  bool is_given_new = false;
  for (const Argument& argument : call.arguments) {
    // What `insert` or `replace` gives back is the old one.
    if (argument.mode == Mode::Inout) return false;
    is_given_new |= argument.mode == Mode::Sink && is_new_guard(*argument.expr);
    may_be_old |= owns_lexical(argument.expr->type) || shows_view(argument.expr->type);
  }
  return is_given_new || !may_be_old;
}

bool LastUses::shows_view(Ty type) {
  return services_.sema.shows_view(services_.types.instantiate(type, identity_, env_), env_);
}

/// Whether the value holds a guard that has just been made, rather than one taken from somewhere.
bool LastUses::is_new_guard(const Expr& value) {
  if (!owns_lexical(value.type)) return false;
  if (const auto* call = value.try_as<CallExpr>()) return makes_guard(*call);
  if (const auto* make = value.try_as<MakeExpr>()) {
    return (value.type->is(TypeKind::Adt) && value.type->item<Adt>().attribute("lexical_drop") != nullptr) ||
           llvm::any_of(make->parts, [&](const MakeExpr::Part& part) { return is_new_guard(*part.value); });
  }
  if (const auto* match = value.try_as<MatchExpr>();
      match != nullptr && match->origin == MatchExpr::Origin::Try) {
    return is_new_guard(*match->scrutinee);
  }
  bool found = false;
  for_each_result(value, [&](const Expr& result) { found |= is_new_guard(result); });
  return found;
}

void LastUses::check_discard(const Expr& value) {
  if (!body_.owner->is_library && !value.type->is_unit() && is_new_guard(value))
    report_discard(value.type, value.span);
}

void LastUses::check_discards(const Expr& value, const Pattern& pattern, bool is_refutable) {
  // The `_` of a last arm stands for the other variants, which may hold no guard at all.
  const bool is_catch_all = is_refutable && pattern.is<WildPattern>();
  if (!body_.owner->is_library && !is_catch_all && is_new_guard(value)) check_wildcards(pattern);
}

void LastUses::check_wildcards(const Pattern& pattern) {
  if (pattern.is<BindPattern>() || !owns_lexical(pattern.type)) return;
  if (pattern.is<WildPattern>()) return report_discard(pattern.type, pattern.span);
  for_each_part(pattern, [&](const Pattern& part) { check_wildcards(part); });
}

void LastUses::report_discard(Ty type, Span span) {
  const bool is_thread =
      type->is(TypeKind::Adt) && type->item<Adt>().is_library && type->item<Adt>().name == "JoinHandle";
  services_.diagnostics
      .error("guard-discarded", span, concat("this new `", to_string(type), "` is thrown away"))
      .here(is_thread ? "dropping it waits for the thread, so nothing would run beside it"
                      : "it is meant to last to the end of a block")
      .help(is_thread ? "keep it, as in `let worker = …;` or in a `Vec`, and `join` it later"
                      : "give it a name, as in `let _guard = …;`, or pass it to `drop` to destroy it now");
}

void LastUses::check_nodrop(const Stmt& let) {
  if (!has_bindings(*let.pattern)) {
    services_.diagnostics
        .error("must-consume", let.pattern->span, "a `nodrop` value needs a name to be moved away by")
        .help("bind it, or remove `nodrop`");
  }
  for_each_binding(*let.pattern, [&](const BindPattern& binding) {
    const Local& local = *binding.local;
    if (!services_.program.types[type_id(local.type)].is_copy) return;
    services_.diagnostics
        .error("nodrop-on-copy", local.span, concat("`", local.name, "` is `nodrop`, but its type is `Copy`"))
        .here(concat("a `", to_string(local.type), "` is copied, so it can never be moved away"))
        .help("remove `nodrop`");
  });
}

}  // namespace tenure::lower

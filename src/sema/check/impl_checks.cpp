// That an impl is what its trait asks for, and the only one for its types.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/item_checks.h"
#include "sema/check/obligations.h"
#include "sema/names/type_resolver.h"
#include "sema/traits/queries.h"
#include "sema/walk.h"

namespace tenure::sema {
namespace {

/// Solves goals under one item's bounds, and reports those that fail.
struct Prover {
  Prover(Context& context, const Env* env)
      : inference(context, env),
        solver(context, inference, env, false),
        obligations(context, inference, solver) {}

  Ty normalize(Ty type, Span span) {
    Predicates nested;
    type = solver.normalize(type, span, nested);
    obligations.add(nested);
    obligations.settle();
    return type;
  }
  void require(const Predicate& goal, Span span) {
    Predicates nested;
    obligations.add(solver.normalize(goal, span, nested));
    obligations.add(nested);
    obligations.settle();
  }

  Inference inference;
  Solver solver;
  Obligations obligations;
};

bool mentions(Ty type, Ty param) {
  return type == param || (!type->is(TypeKind::Projection) &&
                           llvm::any_of(type->args, [&](Ty part) { return mentions(part, param); }));
}

bool is_users(Ty type) {
  if (type->is(TypeKind::Adt) || type->is(TypeKind::Bound)) {
    if (!type->item<Item>().is_library) return true;
  }
  return llvm::any_of(type->args, is_users);
}

/// `fn(sink T)` is `fn(T)` wherever `T` turns out to be `Copy`.
Ty lend_generic_params(TypeTable& types, Ty type) {
  if (!type->has(Type::HasFnType)) return type;
  uint64_t value = type->value;
  for (size_t i = 0; type->has_modes() && i < type->args.size() && i < kMaxFnTypeParams; ++i) {
    if (type->mode(i) == Mode::Sink && type->args[i]->has(Type::HasParam)) value ^= mode_bits(i, Mode::Sink);
  }
  return types.get(type->kind,
                   llvm::map_to_vector(type->args, [&](Ty part) { return lend_generic_params(types, part); }),
                   value, type->owner);
}

class ImplChecker {
 public:
  ImplChecker(Context& context, const Impl& impl)
      : context_(context), impl_(impl), self_(context.impls.self_type(impl)) {}

  void run() {
    const auto& syntax = impl_.syntax->as<ast::ImplItem>();
    if (context_.types.tuple(impl_.args)->has(Type::HasError) ||
        (syntax.trait != nullptr && impl_.trait == nullptr))
      return;
    if (self_->is(TypeKind::Projection)) {
      error("bad-impl", impl_.span, "an impl cannot be for an associated type").help("name the type itself");
      return;
    }
    check_params_are_determined();
    if (!impl_.is_library && !check_ownership()) return;
    if (!impl_.is_library) check_overlap();
    if (impl_.trait == nullptr) return;
    const bool needs_unsafe =
        impl_.trait->syntax->as<ast::TraitItem>().is_unsafe || is_auto_trait(context_, *impl_.trait);
    if (needs_unsafe && !syntax.is_unsafe && !impl_.is_negative && !impl_.is_library) {
      error("needs-unsafe", impl_.span, concat("implementing `", impl_.trait->name, "` needs `unsafe impl`"));
    }
    if (impl_.is_negative) return;
    check_members();
    Prover prover(context_, env_of(context_, impl_));
    for (const Predicate& super : context_.collector.supertraits(*impl_.trait))
      prover.require(context_.collector.substitute(super, impl_.args), impl_.span);
    if (impl_.trait == &context_.known(Known::Copy)) check_copy();
    if (impl_.trait == &context_.known(Known::Drop)) check_drop();
  }

 private:
  Diagnostic& error(std::string_view code, Span span, std::string message) {
    return context_.diagnostics.error(code, span, std::move(message));
  }

  void check_params_are_determined() {
    const Generics& generics = context_.collector.generics(impl_);
    for (const GenericParam* param : generics.params) {
      const bool is_bound = llvm::any_of(generics.predicates, [&](const Predicate& bound) {
        return (bound.value != nullptr && mentions(bound.value, param->type)) ||
               (is_fn_trait(context_, *bound.trait) && mentions(bound.args[1], param->type));
      });
      if (is_bound || mentions(context_.types.tuple(impl_.args), param->type)) continue;
      error("bad-impl", param->span,
            concat("nothing in this impl's type or trait says what `", param->name, "` is"))
          .help("move it to the function that uses it");
    }
  }

  bool check_ownership() {
    const bool is_own_type = (self_->is(TypeKind::Adt) && !self_->item<Item>().is_library) ||
                             (self_->is(TypeKind::Dyn) && !self_->args[0]->item<Item>().is_library);
    const Trait* trait = impl_.trait;
    if (trait == nullptr) {
      if (!is_own_type)
        error("bad-impl", impl_.span, concat("methods cannot be added to `", to_string(self_), "`"))
            .help("declare a trait, and implement it for the type");
      return is_own_type;
    }
    if (!trait->is_library) return true;
    if (trait->numbers != 0 || is_fn_trait(context_, *trait) || trait->attribute("sealed") != nullptr) {
      error("bad-impl", impl_.span,
            concat("only the compiler and its library implement `", trait->name, "`"));
      return false;
    }
    const bool needs_own_type = is_auto_trait(context_, *trait) || trait == &context_.known(Known::Copy) ||
                                trait == &context_.known(Known::Drop);
    if (needs_own_type ? is_own_type && self_->is(TypeKind::Adt) : is_users(context_.types.tuple(impl_.args)))
      return true;
    error("bad-impl", impl_.span,
          concat("both `", trait->name, "` and `", to_string(self_),
                 "` belong to the library, which may have its own impl"))
        .help("wrap the type in a `newtype`");
    return false;
  }

  void check_overlap() {
    auto others = context_.impls.candidates(impl_.trait, self_, 0);
    for (const Impl* other : others) {
      // Each pair is reported once, at the user's later impl.
      const bool is_blanket = other->args[0]->is(TypeKind::Param) && !self_->is(TypeKind::Param);
      if (other == &impl_ || other->is_fallback ||
          (!other->is_library && !is_blanket && other->span.begin > impl_.span.begin))
        continue;
      if (context_.types.tuple(other->args)->has(Type::HasError)) continue;
      const Item* twin = nullptr;
      if (impl_.trait == nullptr) {
        for (const Item* member : context_.modules.members(impl_))
          twin = context_.modules.member_named(*other, member->name) != nullptr ? member : twin;
        if (twin == nullptr) continue;
      }
      Prover prover(context_, nullptr);
      Predicates bounds;
      auto header = [&](const Impl& impl) {
        const Args args = prover.inference.fresh_args(impl, {});
        prover.solver.add_bounds(impl, args, {}, bounds);
        Ty types = lend_generic_params(context_.types, context_.types.tuple(impl.args));
        return prover.solver.normalize(context_.types.substitute(types, args), {}, bounds);
      };
      if (!prover.inference.unify(header(impl_), header(*other)) ||
          prover.solver.solve_all(bounds) == Answer::No)
        continue;
      const Span earlier = context_.sources.file_at(other->span.begin).is_library ? Span() : other->span;
      if (twin != nullptr) {
        error("duplicate-name", twin->span,
              concat("`", twin->name, "` is defined twice for `", to_string(self_), "`"))
            .label(earlier, "first in this impl");
      } else {
        error("bad-impl", impl_.span,
              concat("`", to_string(self_), "` already implements `", impl_.trait->name, "`"))
            .label(earlier, "by this impl");
      }
      return;
    }
  }

  bool holds_self(const Function& function) {
    const Env* env = env_of(context_, function);
    Ty self = context_.collector.self_type(function);
    if (llvm::any_of(env->assumptions, [&](const Predicate& bound) {
          return bound.trait == &context_.known(Known::Sized) && bound.args[0] == self;
        }))
      return false;
    const Body* body = context_.body(function);
    auto stores = [&](auto& recur, Ty type) -> bool {
      const bool is_pointer = type->is(TypeKind::View) || type->is(TypeKind::Raw) ||
                              type->is(TypeKind::Projection) || type->is(TypeKind::Closure);
      return llvm::any_of(type->args,
                          [&](Ty part) { return part == self ? !is_pointer : recur(recur, part); });
    };
    auto needs_size = [&](const Expr& expr) {
      if (const auto* cast = expr.try_as<CastExpr>())
        return cast->cast == CastKind::Unsize && cast->operand->type->args[0] == self;
      const auto* call = expr.try_as<CallExpr>();
      return call != nullptr && llvm::any_of(context_.collector.params(*call->callee.item).params,
                                             [&](const GenericParam* param) {
                                               return !param->may_be_unsized &&
                                                      call->callee.args[param->type->value] == self;
                                             });
    };
    bool found = false;
    if (body != nullptr) {
      walk(*body->code.expr, [&](const Expr& expr) {
        found |= stores(stores, expr.type) || (expr.type == self && !expr.is_place()) || needs_size(expr);
      });
    }
    return found;
  }

  void check_members() {
    const Trait& trait = *impl_.trait;
    const List<const Item*> members = context_.modules.members(impl_);
    std::string missing;
    for (const Item* wanted : trait.members) {
      const bool has_default = wanted->is<Function>()
                                   ? wanted->as<Function>().source == Function::Source::Written
                               : wanted->is<Alias>() ? wanted->syntax->as<ast::AliasItem>().type != nullptr
                                                     : wanted->syntax->as<ast::ValueItem>().value != nullptr;
      // A default that holds a `Self` by value cannot serve a type without a size.
      const bool is_usable = has_default && (!self_->is_unsized() || wanted->is_library ||
                                             !wanted->is<Function>() || !holds_self(wanted->as<Function>()));
      if (find_named(members, wanted->name) != nullptr) continue;
      if (!is_usable) missing += concat(missing.empty() ? "`" : ", `", wanted->name, "`");
      if (is_usable && wanted->is<Alias>()) check_type_or_constant(*wanted, *wanted);
    }
    if (!missing.empty()) {
      error("bad-impl", impl_.span, concat("this impl of `", trait.name, "` lacks ", missing))
          .help(impl_.is_library && trait.name == "Default" ? "mark the variant to give with `#[default]`"
                                                            : "");
    }
    for (const Item* member : members) {
      const Item* wanted = trait.member(member->name);
      context_.mentions.note(member->span, wanted);
      if (wanted == nullptr || wanted->kind != member->kind) {
        error("bad-impl", member->span,
              concat("the trait `", trait.name, "` has no ", describe(*member), " `", member->name, "`"));
      } else if (member->is<Function>()) {
        check_function(member->as<Function>(), wanted->as<Function>());
      } else {
        check_type_or_constant(*member, *wanted);
      }
    }
  }

  void check_type_or_constant(const Item& member, const Item& wanted) {
    Collector& collector = context_.collector;
    Prover prover(context_, env_of(context_, impl_));
    if (wanted.is<Alias>()) {
      for (const Predicate& bound : collector.bounds_of(wanted.as<Alias>()))
        prover.require(collector.substitute(bound, impl_.args), member.span);
      Ty type = collector.type_of(member.as<Alias>());
      const bool may_be_unsized = llvm::any_of(wanted.syntax->as<ast::AliasItem>().bounds,
                                               [](const ast::Bound& bound) { return bound.is_optional; });
      if (type == nullptr || (!may_be_unsized && !is_sized(type)))
        error("bad-impl", member.span, concat("`", member.name, "` must be a type of known size"));
      return;
    }
    Ty expected = prover.normalize(
        context_.types.substitute(collector.type_of(wanted.as<Value>()), impl_.args), member.span);
    if (!prover.inference.unify(expected,
                                prover.normalize(collector.type_of(member.as<Value>()), member.span))) {
      error("bad-impl", member.span,
            concat("the trait says that `", member.name, "` is a `", to_string(expected), "`"));
    }
  }

  /// Null for a type parameter.
  Ty type_of_constant(const Function& function, const GenericParam& param) {
    return param.is_const ? TypeResolver(context_, function, *function.module).type_of_const_param(param)
                          : nullptr;
  }

  void check_function(const Function& function, const Function& wanted) {
    Collector& collector = context_.collector;
    auto differs = [&](Span span, const std::string& how) -> Diagnostic& {
      return error("bad-impl", span,
                   concat("in the trait `", impl_.trait->name, "`, `", function.name, "` ", how))
          .label(wanted.is_library ? Span() : wanted.span, "declared here");
    };
    const Generics& generics = collector.generics(function);
    const Generics& wanted_generics = collector.generics(wanted);
    const Signature& own = collector.signature(function);
    const Signature& declared = collector.signature(wanted);
    const size_t count = wanted_generics.params.size() - wanted_generics.inherited;
    if (generics.params.size() - generics.inherited != count) {
      differs(function.span, concat("has ", count, " generic parameters"));
      return;
    }
    for (const auto [param, twin] :
         llvm::zip_equal(generics.params.take_back(count), wanted_generics.params.take_back(count))) {
      Ty constant = type_of_constant(wanted, *twin);
      if (constant == type_of_constant(function, *param) && (param->may_be_unsized || !twin->may_be_unsized))
        continue;
      differs(param->span, constant != nullptr ? concat("takes a constant `", to_string(constant), "` here")
                           : twin->may_be_unsized ? "takes a `?Sized` type here"
                                                  : "takes a type here");
      return;
    }
    if (own.params.size() != declared.params.size() || function.decl().has_self != wanted.decl().has_self) {
      differs(
          function.span,
          concat("is `",
                 context_.sources.text(
                     {wanted.span.begin,
                      (wanted.decl().params.empty() ? wanted.span : wanted.decl().params.back().span).end}),
                 wanted.decl().params.empty() ? "()`" : ")`"));
      return;
    }
    if (function.decl().is_unsafe && !wanted.decl().is_unsafe) differs(function.span, "is not `unsafe`");
    llvm::SmallVector<Ty, 6> args(impl_.args);
    llvm::append_range(args, generics.identity.drop_front(generics.inherited));

    // The function may count only on the impl's bounds and on those that the trait gives it.
    Predicates assumed;
    for (const Predicate& bound : collector.generics(impl_).predicates) collector.elaborate(bound, assumed);
    for (const Predicate& bound :
         wanted_generics.predicates.drop_front(collector.generics(*impl_.trait).predicates.size())) {
      collector.elaborate(collector.substitute(bound, args), assumed);
    }
    const Env* env = make_env(context_, assumed);
    Prover prover(context_, env);
    for (const Predicate& bound : generics.predicates.drop_front(collector.generics(impl_).predicates.size()))
      prover.require(bound, bound.span);

    const auto hidden = llvm::map_to_vector(
        declared.opaque_bounds, [&](List<Predicate>) { return prover.inference.fresh(function.span); });
    auto open_opaques = [&](auto& self, Ty type) -> Ty {
      if (!type->has(Type::HasOpaque)) return type;
      if (type->is(TypeKind::Opaque)) return hidden[type->value];
      return context_.types.with_args(
          type, llvm::map_to_vector(type->args, [&](Ty part) { return self(self, part); }));
    };
    auto expected = [&](Ty type) {
      return prover.normalize(context_.types.substitute(type, args), function.span);
    };
    for (size_t i = 0; i < own.params.size(); ++i) {
      Ty type = expected(declared.params[i].type);
      const Mode mode = declared.params[i].mode;
      const bool is_same_type =
          prover.inference.unify(type, prover.normalize(own.params[i].type, function.span));
      const bool is_either = mode != Mode::Inout && own.params[i].mode != Mode::Inout &&
                             is_copy(context_, prover.inference.resolve(type), env);
      const bool dismantles = function.is_library && function.attribute("dismantles") != nullptr;
      if (is_same_type && (mode == own.params[i].mode || is_either || dismantles)) continue;
      const ast::Param& written = function.decl().params[i];
      const Mode wanted_mode = wanted.decl().params[i].mode;
      const std::string_view word = wanted_mode == Mode::Inout  ? "inout "
                                    : wanted_mode == Mode::Sink ? "sink "
                                                                : "";
      const std::string spelling =
          concat(word, context_.sources.text(written.pattern->span),
                 written.type == nullptr ? "" : concat(": ", prover.inference.describe(type)));
      differs(written.span, concat("takes `", spelling, "`"))
          .help(is_same_type && word.empty() ? "it is only lent; `clone` what must be kept"
                                             : "write the same here")
          .fix(written.span, spelling);
      return;
    }
    const Span result_span = function.decl().result != nullptr ? function.decl().result->span : function.span;
    Ty result = expected(open_opaques(open_opaques, declared.result));
    if (!prover.inference.unify(result, prover.normalize(own.result, function.span))) {
      differs(result_span, concat("returns `", prover.inference.describe(result), "`"));
      return;
    }
    for (const List<Predicate> bounds : declared.opaque_bounds) {
      for (Predicate bound : bounds) {
        bound.args = open_opaques(open_opaques, context_.types.tuple(bound.args))->args;
        if (bound.value != nullptr) bound.value = open_opaques(open_opaques, bound.value);
        prover.require(collector.substitute(bound, args), result_span);
      }
    }
  }

  void check_copy() {
    if (!self_->is(TypeKind::Adt)) return;
    if (find_destructor(context_, self_))
      error("bad-impl", impl_.span,
            concat("`", to_string(self_), "` has a destructor, so it cannot be `Copy`"));
    const Env* env = env_of(context_, impl_);
    for (const Variant* variant : self_->item<Adt>().variants) {
      for (const auto& [type, field] :
           llvm::zip(context_.collector.field_types(*variant), variant->decl->fields)) {
        Ty actual = instantiate(context_, type, self_->args, env);
        if (!is_copy(context_, actual, env))
          error("bad-impl", field.type->span,
                concat("`", to_string(actual), "` is not `Copy`, so `", self_->item<Adt>().name,
                       "` cannot be"));
      }
    }
  }

  /// Whether a value has a destructor must not depend on its arguments.
  void check_drop() {
    const Generics& generics = context_.collector.generics(impl_);
    const bool covers_all =
        self_->is(TypeKind::Adt) && self_->args.size() == generics.params.size() &&
        llvm::all_of(generics.identity, [&](Ty param) { return llvm::is_contained(self_->args, param); });
    if (!covers_all) {
      error("bad-impl", impl_.span, "a `Drop` impl must be for the whole type, whatever its arguments");
      return;
    }
    const std::optional<Callee> destructor =
        find_destructor(context_, context_.collector.self_type(self_->item<Adt>()));
    Prover prover(context_, env_of(context_, self_->item<Adt>()));
    for (const Predicate& bound : destructor ? generics.predicates : List<Predicate>()) {
      if (prover.solver.evaluate(context_.collector.substitute(bound, destructor->args)) == Answer::Yes)
        continue;
      error("bad-impl", bound.span, "a `Drop` impl may have only the bounds that its type has")
          .help("add this bound to the type too");
    }
  }

  Context& context_;
  const Impl& impl_;
  Ty self_;
};

}  // namespace

void check_impl(Context& context, const Impl& impl) {
  if (std::exchange(impl.is_checked, true)) return;
  const size_t earlier_errors = context.diagnostics.error_count();
  ImplChecker(context, impl).run();
  impl.has_errors = context.diagnostics.error_count() != earlier_errors;
}

}  // namespace tenure::sema

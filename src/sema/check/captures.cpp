#include "sema/check/captures.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "base/text.h"
#include "sema/traits/queries.h"
#include "sema/walk.h"

namespace tenure::sema {
namespace {

/// One mention of a local from outside the closure.
struct Mention {
  /// The slots of the local and then of each step from it, as far as the capture reaches.
  llvm::SmallVector<Expr**, 4> path;
  /// How it is captured: Sink by value, else by a view.
  Mode mode;
  Span span;
};

bool is_view_step(const Expr* place) {
  return place->is<DerefExpr>() && base_of(*place)->type->is(TypeKind::View);
}

bool covers(const Mention& outer, const Mention& inner) {
  return outer.path.size() <= inner.path.size() &&
         std::equal(outer.path.begin(), outer.path.end(), inner.path.begin(),
                    [](Expr** a, Expr** b) { return is_same_step(**a, **b); });
}

bool mentions_closure(Ty type, const Closure& closure) {
  return type->has(Type::HasClosure) && (type->owner == &closure || llvm::any_of(type->args, [&](Ty part) {
                                           return mentions_closure(part, closure);
                                         }));
}

std::string spell(const Expr* place) {
  if (const auto* local = place->try_as<LocalExpr>()) return concat(local->local->name);
  const Expr* base = base_of(*place);
  const auto* field = place->try_as<FieldExpr>();
  if (field == nullptr) return spell(base);
  if (base->type->is(TypeKind::Tuple)) return concat(spell(base), ".", field->field);
  return concat(spell(base), ".",
                base->type->item<Adt>().variants[0]->decl->fields[field->field].name.symbol);
}

class CaptureFinder {
 public:
  CaptureFinder(Context& context, Builder& build, const Env* env, Closure& closure)
      : context_(context), build_(build), env_(env), closure_(closure) {}

  void run() {
    for (const Code::Param& param : closure_.code.params) {
      own_locals_.insert(param.local);
      if (param.pattern != nullptr) declare(*param.pattern);
    }
    visit(closure_.code.expr, Use::Value);
    rewrite();
    closure_.is_analysed = true;
  }

 private:
  void declare(const Pattern& pattern) {
    for_each_binding(pattern, [&](const BindPattern& binding) { own_locals_.insert(binding.local); });
  }

  /// What the patterns' bindings need of their scrutinee.
  Mode demand_of(List<Pattern*> patterns) {
    Mode mode = Mode::Lent;
    for (const Pattern* pattern : patterns) {
      for_each_binding(*pattern, [&](const BindPattern& binding) {
        if (binding.mode != Mode::Sink || !is_copy(context_, binding.type, env_))
          mode = std::max(mode, binding.mode);
      });
    }
    return mode;
  }

  void visit(Expr*& slot, Use use, List<Pattern*> patterns = {}) {
    for (const Pattern* pattern : patterns) declare(*pattern);
    if (auto* block = slot->try_as<BlockExpr>()) {
      for (const Stmt& statement : block->statements) {
        if (statement.pattern != nullptr && statement.expr == nullptr) declare(*statement.pattern);
      }
    }
    const Local* root = use == Use::Base ? nullptr : root_of(*slot);
    if (root != nullptr && !own_locals_.contains(root)) {
      const bool moves = use == Use::Value && !is_copy(context_, slot->type, env_);
      mention(slot, *root,
              !patterns.empty()    ? demand_of(patterns)
              : moves              ? Mode::Sink
              : use == Use::Change ? Mode::Inout
                                   : Mode::Lent);
    }
    for_each_child(*slot, [&](Expr*& child, Use child_use, List<Pattern*> child_patterns) {
      visit(child, child_use, child_patterns);
    });
  }

  void mention(Expr*& slot, const Local& root, Mode demand) {
    Mention found{.mode = demand, .span = slot->span};
    for (Expr** step = &slot;;) {
      found.path.insert(found.path.begin(), step);
      if ((*step)->is<LocalExpr>()) break;
      for_each_child(**step,
                     [&](Expr*& child, Use use, List<Pattern*>) { step = use == Use::Base ? &child : step; });
    }
    auto cut_before = [&](auto is_limit) {
      auto limit = std::find_if(found.path.begin() + 1, found.path.end(),
                                [&](Expr** step) { return is_limit(*step); });
      found.path.erase(limit, found.path.end());
    };
    auto any_step = [&](auto is_wanted) {
      return llvm::any_of(found.path, [&](Expr** step) { return is_wanted(*step); });
    };
    const bool is_behind_view = any_step(is_view_step);
    // What lies behind a pointer that only reads is not changed or moved through the capture; Core reports
    // the attempt.
    if (any_step([](const Expr* step) {
          Ty base = step->is<DerefExpr>() ? base_of(*step)->type : nullptr;
          return base != nullptr &&
                 (base->is(TypeKind::Raw) || (base->is(TypeKind::View) && !base->is_exclusive()));
        }) ||
        (demand == Mode::Sink && (is_behind_view || root.mode != Mode::Sink))) {
      demand = found.mode = Mode::Lent;
    }
    if (demand > closure_.self_mode) {
      closure_.self_mode = demand;
      closure_.decided_at = found.span;
    }
    cut_before([](const Expr* step) {
      return !step->is<FieldExpr>() && !is_view_step(step) &&
             !(step->is<DerefExpr>() && builtin_of(base_of(*step)->type) == Builtin::Box);
    });

    const bool is_copied_param =
        root.mode == Mode::Lent && root.name != "self" && is_copy(context_, root.type, env_);
    if (demand == Mode::Sink || (closure_.is_move && (root.mode == Mode::Sink || is_copied_param))) {
      if (demand == Mode::Inout && !root.is_mutable && !is_behind_view) {
        context_.diagnostics
            .error("not-mutable", found.span,
                   concat("`", root.name, "` cannot be changed, since it is not `mut`"))
            .label(root.span, "declared here")
            .help(concat("declare it `mut ", root.name, "`"))
            .fix({root.span.begin, root.span.begin}, "mut ");
      }
      cut_before([&](const Expr* step) {
        return step->is<DerefExpr>() || find_destructor(context_, base_of(*step)->type);
      });
      found.mode = Mode::Sink;
    }
    mentions_.push_back(std::move(found));
  }

  /// Merges each mention into the shortest one that covers it.
  void rewrite() {
    std::vector<Mention> captured;
    for (const Mention& mention : mentions_) {
      auto first = llvm::find_if(
          captured, [&](const Mention& other) { return covers(other, mention) || covers(mention, other); });
      if (first == captured.end()) {
        captured.push_back(mention);
        continue;
      }
      first->path.truncate(std::min(first->path.size(), mention.path.size()));
      first->mode = std::max(first->mode, mention.mode);
      auto is_merged = [&](const Mention& other) {
        if (covers(*first, other)) first->mode = std::max(first->mode, other.mode);
        return covers(*first, other);
      };
      captured.erase(std::remove_if(first + 1, captured.end(), is_merged), captured.end());
    }
    llvm::SmallVector<Closure::Capture, 4> captures;
    for (const Mention& capture : captured) {
      Expr* place = *capture.path.back();
      Expr* value = place;
      // An exclusive view that is only changed through is viewed anew, so its holder need not be `mut`.
      const bool is_reborrowed = capture.mode == Mode::Inout && is_only_followed(capture);
      if (is_reborrowed) value = build_.view(build_.deref(place, place->type->args[0]), true);
      if (!is_reborrowed && capture.mode != Mode::Sink)
        value = build_.view(place, capture.mode == Mode::Inout);
      captures.push_back({Symbol(spell(place)), value});
      if (mentions_closure(place->type, closure_)) {
        context_.diagnostics
            .error("infinite-type", capture.span,
                   "a closure cannot capture a value whose type is made from that closure")
            .help("for recursion, write a `fn`");
        value->type = context_.types.error();
      }
    }
    llvm::SmallVector<std::pair<Expr**, Expr*>, 8> replacements;
    for (const Mention& mention : mentions_) {
      const auto index = static_cast<uint32_t>(
          llvm::find_if(captured, [&](const Mention& each) { return covers(each, mention); }) -
          captured.begin());
      Expr** slot = mention.path[captured[index].path.size() - 1];
      auto* field = build_.make<CaptureExpr>(captures[index].value->type, (*slot)->span);
      field->index = index;
      replacements.emplace_back(slot,
                                field->type == (*slot)->type ? field : build_.deref(field, (*slot)->type));
    }
    for (const auto& [slot, replacement] : replacements) *slot = replacement;
    closure_.captures = context_.arena.copy(captures);
  }

  bool is_only_followed(const Mention& capture) {
    Ty type = (*capture.path.back())->type;
    return type->is(TypeKind::View) && type->is_exclusive() &&
           llvm::none_of(mentions_, [&](const Mention& mention) {
             return mention.mode != Mode::Lent && covers(mention, capture);
           });
  }

  Context& context_;
  Builder& build_;
  const Env* env_;
  Closure& closure_;
  llvm::SmallPtrSet<const Local*, 8> own_locals_;
  std::vector<Mention> mentions_;
};

}  // namespace

void find_captures(Context& context, Builder& build, const Env* env, Closure& closure) {
  CaptureFinder(context, build, env, closure).run();
}

}  // namespace tenure::sema

#include "sema/check/captures.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <deque>

#include "base/text.h"
#include "sema/traits/queries.h"
#include "sema/walk.h"
#include "sema/whole_closure.h"

namespace tenure::sema {
namespace {

/// The slots of a local and then of each step from it.
using Path = llvm::SmallVector<Expr**, 4>;

/// One mention of a local from outside the closure.
struct Mention {
  /// As far as the capture reaches.
  Path path;
  /// How it is captured: Sink by value, else by a view.
  Mode mode;
  Span span;
};

bool is_view_step(const Expr* place) {
  return place->is<DerefExpr>() && base_of(*place)->type->is(TypeKind::View);
}

/// A place from outside the closure that patterns take apart.
struct Scrutiny {
  Expr* parent;
  Path path;
  llvm::SmallVector<Pattern*, 2> patterns;
};

Path path_to(Expr*& place) {
  Path path{&place};
  while (!(*path.back())->is<LocalExpr>()) {
    for_each_child(**path.back(), [&](Expr*& child, Use use, List<Pattern*>) {
      if (use == Use::Base) path.push_back(&child);
    });
  }
  std::ranges::reverse(path);
  return path;
}

/// Whether a capture can reach past the base of `step`.
bool is_capturable(const Expr* step) {
  return step->is<LocalExpr>() || step->is<FieldExpr>() || is_view_step(step) ||
         (step->is<DerefExpr>() && builtin_of(base_of(*step)->type) == Builtin::Box);
}

bool starts_with(const Path& path, const Path& start) {
  return start.size() <= path.size() && std::equal(start.begin(), start.end(), path.begin(),
                                                   [](Expr** a, Expr** b) { return is_same_step(**a, **b); });
}

bool covers(const Mention& outer, const Mention& inner) { return starts_with(inner.path, outer.path); }

void replace_patterns(Expr& parent, const llvm::DenseMap<Pattern*, Pattern*>& replacements) {
  auto replace = [&](Pattern*& slot) { slot = replacements.lookup_or(slot, slot); };
  if (auto* test = parent.try_as<MatchesExpr>()) {
    replace(test->pattern);
  } else if (auto* match = parent.try_as<MatchExpr>()) {
    for (MatchExpr::Arm& arm : match->arms) replace(arm.pattern);
  } else {
    for (Stmt& statement : parent.as<BlockExpr>().statements) replace(statement.pattern);
  }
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
  CaptureFinder(Context& context, Builder& build, const Env* env, ClosureExpr& made)
      : context_(context), build_(build), env_(env), type_(made.type), closure_(*made.closure) {}

  void run() {
    for (const Code::Param& param : closure_.code.params) {
      own_locals_.insert(param.local);
      if (param.pattern != nullptr) declare(*param.pattern);
    }
    visit(closure_.code.expr, Use::Value);
    if (closure_.is_const && !mentions_.empty()) {
      context_.diagnostics.error("bad-expression", mentions_[0].span, "a `const` block cannot use a variable")
          .help("make it a `const`, or remove `const` from the block");
    }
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

  void visit(Expr*& slot, Use use, Expr* parent = nullptr, List<Pattern*> patterns = {}) {
    for (const Pattern* pattern : patterns) declare(*pattern);
    if (auto* block = slot->try_as<BlockExpr>()) {
      for (const Stmt& statement : block->statements) {
        if (statement.pattern != nullptr && statement.expr == nullptr) declare(*statement.pattern);
      }
    }
    const Local* root = use == Use::Base ? nullptr : root_of(*slot);
    if (root != nullptr && !own_locals_.contains(root)) {
      const bool moves = use == Use::Value && !is_copy(context_, slot->type, env_);
      if (!patterns.empty()) {
        mention_matched({parent, path_to(slot), {patterns.begin(), patterns.end()}}, *root);
      } else {
        mention(path_to(slot), *root, moves ? Mode::Sink : use == Use::Change ? Mode::Inout : Mode::Lent);
      }
    }
    if (const auto* assignment = slot->try_as<AssignExpr>()) note_assigned(*assignment->place);
    for_each_child(*slot, [&](Expr*& child, Use child_use, List<Pattern*> child_patterns) {
      visit(child, child_use, slot, child_patterns);
    });
  }

  void note_assigned(const Expr& place) {
    const auto* name = place.try_as<LocalExpr>();
    if (name != nullptr && name->local->is_nodrop) assigned_nodrops_.try_emplace(name->local, place.span);
  }

  /// What is captured by view is whole when the closure is made, and cannot be moved away in it.
  void check_nodrop(const Mention& capture) {
    const Local& local = *root_of(**capture.path[0]);
    const auto assigned = assigned_nodrops_.find(&local);
    if (capture.mode == Mode::Sink || assigned == assigned_nodrops_.end()) return;
    context_.diagnostics
        .error("must-consume", local.span,
               concat("`", local.name, "` is `nodrop`, but is assigned before it is moved away"))
        .here("declared `nodrop` here")
        .label(assigned->second, "the closure only views it, so the old value is still here")
        .help(concat("take the old value out with `mem::replace(&mut ", local.name, ", …)`"));
  }

  /// Follows `pattern` down from `path` through structs, tuples, pointers and choices, and passes over its
  /// wildcards. `take` is offered each part, with whether it could be taken apart further, and says whether
  /// it took it.
  void descend(Pattern* pattern, Path path, llvm::function_ref<bool(Pattern*, const Path&, bool)> take) {
    if (pattern->is<WildPattern>()) return;
    const auto* parts = pattern->try_as<PartsPattern>();
    const bool is_enum = pattern->type->is(TypeKind::Adt) && pattern->type->item<Adt>().is_enum;
    if (take(pattern, path,
             (parts != nullptr && !is_enum) || pattern->is<DerefPattern>() || pattern->is<OrPattern>()))
      return;
    if (const auto* either = pattern->try_as<OrPattern>()) {
      for (Pattern* choice : either->choices) descend(choice, path, take);
      return;
    }
    Expr* base = *path.back();
    auto enter = [&](Pattern* inner, Expr* step) {
      path.push_back(&made_steps_.emplace_back(step));
      descend(inner, path, take);
      path.pop_back();
    };
    if (parts == nullptr) {
      Pattern* inner = pattern->as<DerefPattern>().inner;
      return enter(inner, build_.deref(base, inner->type));
    }
    for (const PartsPattern::Part& part : parts->parts)
      enter(part.pattern, build_.field(base, part.field, part.pattern->type, base->span));
  }

  /// Mentions only the parts that the patterns test or bind.
  void mention_matched(const Scrutiny& scrutiny, const Local& root) {
    auto all_steps = [&](auto test) {
      return llvm::all_of(scrutiny.path, [&](Expr** step) { return test(*step); });
    };
    // An owned place that is bound by views was written as `&place`, which mentions all of it.
    bool is_viewed = false;
    for (const Pattern* pattern : scrutiny.patterns)
      for_each_binding(*pattern,
                       [&](const BindPattern& binding) { is_viewed |= binding.mode != Mode::Sink; });
    const bool is_taken_whole = closure_.is_move && is_viewed && root.mode == Mode::Sink &&
                                all_steps([](const Expr* step) { return !is_view_step(step); });
    if (is_taken_whole || !all_steps(is_capturable))
      return mention(scrutiny.path, root, demand_of(scrutiny.patterns));
    for (Pattern* pattern : scrutiny.patterns) {
      descend(pattern, scrutiny.path, [&](Pattern* part, const Path& path, bool has_parts) {
        if (!has_parts) mention(path, root, demand_of(part));
        return !has_parts;
      });
    }
    scrutinies_.push_back(scrutiny);
  }

  void mention(const Path& path, const Local& root, Mode demand) {
    Mention found{.path = path, .mode = demand, .span = (*path.back())->span};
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
    cut_before([](const Expr* step) { return !is_capturable(step); });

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
        Ty base = base_of(*step)->type;
        return step->is<DerefExpr>() || find_destructor(context_, base) || Collector::derefs_field(base);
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
      check_nodrop(capture);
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
    closure_.captures = context_.arena.copy(captures);
    llvm::SmallVector<std::pair<Expr**, Expr*>, 8> replacements;
    llvm::DenseMap<Pattern*, Pattern*> new_patterns;
    llvm::SmallPtrSet<Expr*, 4> parents;
    for (const Scrutiny& scrutiny : scrutinies_) {
      const auto whole =
          llvm::find_if(captured, [&](const Mention& each) { return starts_with(scrutiny.path, each.path); });
      if (whole != captured.end()) {
        mentions_.push_back({scrutiny.path, whole->mode, whole->span});
        continue;
      }
      auto* self = build_.make<CaptureExpr>(type_, (*scrutiny.path.back())->span);
      self->index = kWholeClosure;
      replacements.emplace_back(scrutiny.path.back(), self);
      for (Pattern* pattern : scrutiny.patterns)
        new_patterns[pattern] = over_captures(pattern, scrutiny.path, captured);
      parents.insert(scrutiny.parent);
    }
    for (Expr* parent : parents) replace_patterns(*parent, new_patterns);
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
  }

  /// Restates a pattern for the place at `start`, whose parts are captured one by one, as one for the
  /// closure.
  Pattern* over_captures(Pattern* pattern, const Path& start, List<Mention> captured) {
    if (const auto* written = pattern->try_as<OrPattern>()) {
      llvm::SmallVector<Pattern*, 2> choices;
      for (Pattern* choice : written->choices) choices.push_back(over_captures(choice, start, captured));
      auto* either = build_.make<OrPattern>(type_, pattern->span);
      either->choices = context_.arena.copy(choices);
      return either;
    }
    llvm::SmallVector<PartsPattern::Part, 4> parts;
    descend(pattern, start, [&](Pattern* part, const Path& path, bool has_parts) {
      const auto* capture =
          llvm::find_if(captured, [&](const Mention& each) { return starts_with(path, each.path); });
      if (capture != captured.end()) {
        const auto index = static_cast<uint32_t>(capture - captured.begin());
        parts.push_back({index, through_capture(part, closure_.captures[index].value->type)});
      } else if (part->is<OrPattern>()) {
        parts.push_back({kWholeClosure, over_captures(part, path, captured)});
      } else {
        return !has_parts;
      }
      return true;
    });
    auto* fields = build_.make<PartsPattern>(type_, pattern->span);
    fields->parts = context_.arena.copy(parts);
    return fields;
  }

  /// The capture has the type `held`, which is the pattern's or a view of it.
  Pattern* through_capture(Pattern* pattern, Ty held) {
    if (held == pattern->type) return pattern;
    auto* target = build_.make<DerefPattern>(held, pattern->span);
    target->inner = pattern;
    return target;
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
  Ty type_;
  Closure& closure_;
  llvm::SmallPtrSet<const Local*, 8> own_locals_;
  std::vector<Mention> mentions_;
  std::vector<Scrutiny> scrutinies_;
  llvm::SmallDenseMap<const Local*, Span> assigned_nodrops_;
  /// The slots of the steps that patterns take, which the tree does not have.
  std::deque<Expr*> made_steps_;
};

}  // namespace

void find_captures(Context& context, Builder& build, const Env* env, ClosureExpr& made) {
  CaptureFinder(context, build, env, made).run();
}

}  // namespace tenure::sema

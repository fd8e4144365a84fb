#include "tools/lsp/preview.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/report.h"
#include "sema/browser.h"
#include "syntax/lexer.h"
#include "tools/describe.h"
#include "tools/lsp/revision.h"

namespace tenure::tools::lsp {
namespace {

using sema::Function;
using Words = std::vector<std::string_view>;

/// An edit that changes more names is not worth searching for their users.
constexpr size_t kMaxNames = 16;

/// One version of the code around a change.
struct Surroundings {
  /// Those that the change touches, in order.
  std::vector<const Function*> functions;
  /// From the last function before the change to the first one after it.
  Span extent;
};

Surroundings surroundings_of(Span change, driver::Compilation& compilation) {
  const Span file = syntax::Lexer(compilation.sources().file_at(change.begin)).whole();
  Surroundings found{.extent = file};
  auto visit = [&](const sema::Item* item) {
    const auto* function = item->try_as<Function>();
    if (function == nullptr || !function->decl().body_span.is_known()) return;
    const Span span = function->syntax->span;
    if (touches(span, change)) {
      found.functions.push_back(function);
    } else if (span.end < change.begin) {
      found.extent.begin = std::max(found.extent.begin, span.end);
    } else {
      found.extent.end = std::min(found.extent.end, span.begin);
    }
  };
  sema::Browser browser(compilation.sema());
  for (const sema::Item* item : browser.items()) {
    if (!touches(item->span, file) || !sema::Browser::is_at_top(*item)) continue;
    visit(item);
    if (!item->is<sema::Adt>()) llvm::for_each(browser.members(*item), visit);
  }
  return found;
}

/// The tokens of `extent` but for those in `holes`, which are in order.
Words words_of(Span extent, List<Span> holes, const Sources& sources) {
  const syntax::Lexer lexer(sources.file_at(extent.begin));
  Words words;
  for (syntax::Token token = lexer.token_at(extent.begin); token.span.begin < extent.end;) {
    const bool is_hole = !holes.empty() && token.span.begin >= holes.front().begin;
    if (!is_hole) words.push_back(lexer.text(token.span));
    token = is_hole ? lexer.token_at(holes.consume_front().end) : lexer.after(token);
  }
  return words;
}

bool is_in_name(char byte) { return llvm::isAlnum(byte) || byte == '_' || !llvm::isASCII(byte); }

class Preview {
 public:
  Preview(driver::Compilation& compilation, Analysis& before)
      : now_(compilation), before_(before), revision_(before.sources(), compilation.sources()) {
    keeps_declarations_ = revision_.has_same_files();
    for (const Revision::Change& change : revision_.changes()) compare(change);
    if (names_.size() > kMaxNames) names_.clear();
    for (const SourceFile& file : llvm::make_filter_range(now_.sources().files(), is_users)) {
      for (const std::string_view name : names_) find_mentions(name, file);
    }
    llvm::sort(mentions_);
  }

  void run(llvm::function_ref<void(const std::vector<Diagnostic>&, Certainty)> show) {
    if (revision_.changes().empty()) return;
    const std::vector<const sema::Body*> bodies =
        now_.sema().check_part([&](Span item) { return take(item); });
    llvm::sort(part_, [](Span a, Span b) { return a.begin < b.begin; });
    // An item in a block lies within the function that has the block.
    part_.erase(llvm::unique(part_, [](Span outer, Span next) { return next.end <= outer.end; }),
                part_.end());
    if (llvm::any_of(now_.diagnostics().all(), [&](const Diagnostic& it) { return is_in_part(it); }))
      show(merged({}), Certainty::Partial);
    // The view check is the only work that is done again, so it is not worth doing for most of the program.
    constexpr size_t kFewFunctions = 200;
    const size_t limit = std::max<size_t>(kFewFunctions, before_.compilation.program().functions.size() / 2);
    Diagnostics errors;
    if (!now_.check_views_early(bodies, limit, errors)) return;
    show(merged(errors), is_contained() ? Certainty::Likely : Certainty::Partial);
  }

 private:
  /// The tokens of one version, without the functions' bodies and without the functions that only it has.
  Words declarations_of(const Surroundings& version, const Surroundings& other, const Sources& sources,
                        std::vector<const Function*>& shared) {
    llvm::DenseSet<Symbol> others;
    for (const Function* function : other.functions) others.insert(function->name);
    std::vector<Span> holes;
    for (const Function* function : version.functions) {
      const bool is_shared = others.contains(function->name);
      holes.push_back(is_shared ? function->decl().body_span : function->syntax->span);
      if (is_shared) shared.push_back(function);
      if (!is_shared) names_.insert(function->name.text());
      // An impl's member matters even where nothing names it.
      keeps_declarations_ &= is_shared || function->parent == nullptr;
    }
    return words_of(version.extent, holes, sources);
  }

  /// Notes the names that a change may give another meaning.
  void compare(const Revision::Change& change) {
    const Surroundings old = surroundings_of(change.before, before_.compilation);
    const Surroundings present = surroundings_of(change.after, now_);
    touched_count_ += present.functions.size();
    const Words old_words = declarations_of(old, present, before_.sources(), old_functions_);
    const Words words = declarations_of(present, old, now_.sources(), functions_);
    if (old_words == words) return;
    keeps_declarations_ = false;
    for (const Function* function : present.functions) names_.insert(function->name.text());
    std::ranges::set_symmetric_difference(std::set(old_words.begin(), old_words.end()),
                                          std::set(words.begin(), words.end()),
                                          std::inserter(names_, names_.end()));
    std::erase_if(names_, [](std::string_view word) { return !is_in_name(word.front()); });
  }

  void find_mentions(llvm::StringRef name, const SourceFile& file) {
    const llvm::StringRef text = file.text;
    for (size_t at = text.find(name); at != llvm::StringRef::npos; at = text.find(name, at + name.size())) {
      const size_t end = at + name.size();
      if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end])))
        mentions_.push_back(file.start + at);
    }
  }

  /// Whether the item belongs to the part that is checked early.
  bool take(Span item) {
    const auto mention = llvm::lower_bound(mentions_, item.begin);
    const bool is_taken = (mention != mentions_.end() && *mention < item.end) ||
                          llvm::any_of(revision_.changes(),
                                       [&](const Revision::Change& it) { return touches(item, it.after); });
    if (is_taken) part_.push_back(item);
    return is_taken;
  }

  [[nodiscard]] bool is_in_part(const Diagnostic& diagnostic) const {
    const Span main = diagnostic.labels.front().span;
    const auto item = llvm::partition_point(part_, [&](Span it) { return it.end < main.begin; });
    return item != part_.end() && touches(*item, main);
  }

  /// Whether the rest of the program sees of the changed functions what it saw before.
  [[nodiscard]] bool is_contained() const {
    if (!keeps_declarations_ || part_.size() != touched_count_ || before_.compilation.summaries() == nullptr)
      return false;
    const Inferred old(before_.compilation);
    const Inferred present(now_);
    return llvm::equal(old_functions_, functions_, [&](const Function* earlier, const Function* function) {
      const bool is_plain = now_.sema().generics(*function).params.empty() &&
                            now_.sema().signature(*function).opaque_bounds.empty();
      return is_plain && old.summary_of(*earlier) == present.summary_of(*function);
    });
  }

  [[nodiscard]] std::vector<Diagnostic> merged(const Diagnostics& more) const {
    Diagnostics all = now_.diagnostics();
    auto add = [&](const Diagnostic& diagnostic) { all.error(diagnostic.code, {}, {}) = diagnostic; };
    llvm::for_each(more.all(), add);
    for (const Diagnostic& earlier : before_.diagnostics) {
      // A syntax error that is still there has been found again.
      const std::optional<Diagnostic> carried =
          earlier.shadow.is_known() ? std::nullopt : revision_.carry(earlier);
      if (carried && !is_in_part(*carried)) add(*carried);
    }
    return presentable(all, now_.sources());
  }

  driver::Compilation& now_;
  Analysis& before_;
  Revision revision_;
  /// Whether the changes only alter functions' bodies, or add or remove free functions.
  bool keeps_declarations_;
  /// The touched functions that both versions have.
  std::vector<const Function*> old_functions_;
  std::vector<const Function*> functions_;
  size_t touched_count_ = 0;
  std::set<std::string_view> names_;
  std::vector<uint32_t> mentions_;
  std::vector<Span> part_;
};

}  // namespace

void preview(driver::Compilation& compilation, Analysis& before,
             llvm::function_ref<void(const std::vector<Diagnostic>&, Certainty)> show) {
  Preview(compilation, before).run(show);
}

}  // namespace tenure::tools::lsp

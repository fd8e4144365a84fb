// How the parser reports errors, and where it goes on after one.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/foreign_words.h"
#include "syntax/parser.h"
#include "syntax/unicode.h"

namespace tenure::syntax {
namespace {

constexpr size_t kMaxErrors = 100;

/// Characters that word processors and web pages put in place of ASCII.
struct Lookalike {
  std::u32string_view characters;
  std::string_view name;
  std::string_view meant;
};

constexpr Lookalike kLookalikes[] = {
    {U"\u201C\u201D\u201E", "a curly quote", "\""},
    {U"\u2018\u2019", "a curly quote", "'"},
    {U"\u00A0\u202F\u2007", "a no-break space", " "},
    {U"\u2002\u2003\u2009\u200A\u3000", "a typographic space", " "},
    {U"\u200B\u200C\u200D\u2060\uFEFF", "an invisible character", ""},
    {U"\u2010\u2011\u2013\u2014\u2212", "a typographic dash", "-"},
    {U"\u037E\uFF1B", "a lookalike of the semicolon", ";"},
    {U"\uFF0C", "a full-width comma", ","},
};

const Lookalike* lookalike_of(char32_t character) {
  const auto* found = llvm::find_if(kLookalikes, [&](const Lookalike& lookalike) {
    return lookalike.characters.find(character) != std::u32string_view::npos;
  });
  return found == std::end(kLookalikes) ? nullptr : found;
}

/// The brackets that are open while tokens are skipped. A `}` also closes whatever was left open inside it.
class OpenBrackets {
 public:
  void pass(Tok kind) {
    if (is_opener(kind)) open_.push_back(kind);
    if (kind == Tok::OpenBrace) ++braces_;
    if (kind == Tok::CloseBrace && braces_ != 0) {
      while (open_.pop_back_val() != Tok::OpenBrace) continue;
      --braces_;
    } else if (is_closer(kind) && !open_.empty() && open_.back() != Tok::OpenBrace) {
      open_.pop_back();
    }
  }
  [[nodiscard]] bool in_braces() const { return braces_ != 0; }
  [[nodiscard]] bool in_array() const { return !open_.empty() && open_.back() == Tok::OpenBracket; }

 private:
  llvm::SmallVector<Tok, 16> open_;
  unsigned braces_ = 0;
};

uint32_t width(Span span) { return span.end - span.begin; }

/// Whether `token` starts a line that is indented no more than `limit`.
bool is_outdented(const Lexer& lexer, uint32_t previous_end, const Token& token, uint32_t limit) {
  const std::string_view gap = lexer.text({previous_end, token.span.begin});
  const size_t line_break = gap.rfind('\n');
  return line_break != std::string_view::npos && gap.size() - line_break - 1 <= limit;
}

bool starts_item(Tok kind) { return kind == Tok::Hash || is_item_keyword(kind); }

/// The first `{` after `from` that indentation says is closed by another's `}`.
std::optional<Token> misaligned_brace(const Lexer& lexer, const Token& from) {
  llvm::SmallVector<Token, 16> open;
  uint32_t previous_end = from.span.begin;
  for (Token token = from; token.kind != Tok::End;
       previous_end = token.span.end, token = lexer.after(token)) {
    if (token.kind == Tok::OpenBrace) open.push_back(token);
    if (token.kind != Tok::CloseBrace || open.empty()) continue;
    const Token opener = open.pop_back_val();
    if (is_outdented(lexer, previous_end, token, UINT32_MAX) &&
        width(lexer.indentation(token.span.begin)) < width(lexer.indentation(opener.span.begin))) {
      return opener;
    }
  }
  return std::nullopt;
}

}  // namespace

Diagnostic& Parser::report(Span span, std::string message, std::string_view code) {
  if (has_given_up() || errors_.size() >= kMaxErrors) return unheard_ = {.labels = {{}}};
  return *errors_.emplace_back(&diagnostics_.error(code, span, std::move(message)));
}

Diagnostic& Parser::give_up(Span span, std::string message, std::string_view code) {
  Diagnostic& error = report(span, std::move(message), code);
  if (!has_given_up()) stuck_at_ = token_;
  token_ = {.kind = Tok::End, .span = {previous_end_, previous_end_}};
  is_hopeless_ |= errors_.size() >= kMaxErrors;
  return error;
}

Diagnostic& Parser::expected(std::string_view what) {
  if (at(Tok::Flawed)) return report_flaw();
  const std::string found = at(Tok::Name) ? concat('`', text(), '`') : std::string(describe(token_.kind));
  const Span where = at(Tok::End) ? Span{previous_end_, previous_end_} : token_.span;
  const std::string_view cure =
      cure_for_foreign_word(lexer_.text({lexer_.whole().begin, previous_end_}), at(Tok::Name) ? text() : "");
  return give_up(where, concat("expected ", what, ", found ", found))
      .here(concat("expected ", what))
      .help(std::string(cure));
}

Diagnostic& Parser::report_flaw() {
  const Span span = token_.span;
  const Span start{span.begin, span.begin + 1};
  switch (token_.flaw) {
    case Flaw::OpenComment:
      is_hopeless_ = true;
      return give_up(start, "this comment is never closed").help("each `/*` needs its own `*/`");
    case Flaw::OpenText:
      is_hopeless_ = true;
      return give_up(start, "this string is never closed")
          .help("a `\"` is missing here or in an earlier string");
    case Flaw::OpenChar: return give_up(span, "this character literal is never closed");
    case Flaw::OpenHole:
      return give_up(span, "a hole of this f-string is never closed, or nests too deep")
          .help("end the hole with `}`, or write `{{` for a brace; quotes inside a hole need no `\\`");
    case Flaw::None:
    case Flaw::StrayCharacter: break;
  }
  const char32_t character = first_character(text()).value;
  const std::string number = "U+" + llvm::utohexstr(character, false, 4);
  if (const Lookalike* lookalike = lookalike_of(character)) {
    const std::string_view meant = lookalike->meant;
    return give_up(span, concat("found ", lookalike->name, " (", number, ")"))
        .help(meant.empty()  ? "delete it"
              : meant == " " ? "write a plain space"
                             : concat("write `", meant, "`"))
        .fix(span, std::string(meant));
  }
  const bool is_visible = character > ' ' && (character < 0x7F || character > 0xA0);
  return give_up(span, concat("unexpected character ", is_visible ? concat('`', text(), '`') : number));
}

void Parser::report_unclosed(const Token& opener) {
  const Token culprit = misaligned_brace(lexer_, opener).value_or(opener);
  give_up(culprit.span, concat("this ", describe(culprit.kind), " is never closed"))
      .help(concat("add the missing ", describe(closer_of(culprit.kind))));
  is_hopeless_ = true;
}

void Parser::refuse_nesting() {
  give_up(token_.span, concat("this is nested more than ", kMaxNesting, " levels deep"), "limit")
      .help("give some of the parts names of their own");
  is_hopeless_ = true;
}

/// A chain such as `a + b + c` is read by a loop, but later passes recurse on its tree.
void Parser::count_link(unsigned& links) {
  if (++links <= kMaxChain) return;
  give_up(token_.span, concat("this chain has more than ", kMaxChain, " links"), "limit")
      .help("split it into several statements");
}

void Parser::resume_at(const Token& token, uint32_t previous_end) {
  // An error that swallows the rest of the file must not be followed by one for each open brace.
  is_hopeless_ |= token.kind == Tok::End;
  if (is_hopeless_) return;
  stuck_at_.reset();
  previous_end_ = previous_end;
  token_ = token;
}

void Parser::resume_after_statement(const Token& first) {
  if (is_hopeless_ || !stuck_at_) return;
  const uint32_t stuck = stuck_at_->span.begin;
  const uint32_t indentation = width(lexer_.indentation(first.span.begin));
  OpenBrackets brackets;
  Token previous = first;
  Token token = first;
  for (; token.kind != Tok::End; previous = token, token = lexer_.after(token)) {
    if (token.span.begin >= stuck && token.span != first.span && !brackets.in_braces()) {
      const bool follows_end = previous.kind == Tok::Semicolon && previous.span.begin >= stuck;
      const bool continues = is_closer(token.kind) || token.kind == Tok::Else || token.kind == Tok::OpenBrace;
      if (token.kind == Tok::CloseBrace || (follows_end && !brackets.in_array())) break;
      if (!continues && is_outdented(lexer_, previous.span.end, token, indentation)) break;
    }
    brackets.pass(token.kind);
  }
  resume_at(token, previous.span.end);
}

/// Braces are not to be trusted here, so it goes by indentation.
void Parser::resume_after_item(const Token& first) {
  if (is_hopeless_ || !stuck_at_) return;
  const uint32_t indentation = width(lexer_.indentation(first.span.begin));
  const bool is_member = depth_ != 0;
  uint32_t previous_end = previous_end_;
  Token token = *stuck_at_;
  for (; token.kind != Tok::End; previous_end = token.span.end, token = lexer_.after(token)) {
    if (token.span == first.span) continue;
    if (starts_item(token.kind) && is_outdented(lexer_, previous_end, token, is_member ? indentation : 0))
      break;
    const bool may_end_members = is_member && indentation != 0 && token.kind == Tok::CloseBrace;
    if (may_end_members && is_outdented(lexer_, previous_end, token, indentation - 1)) break;
  }
  resume_at(token, previous_end);
}

void Parser::cast_shadows(size_t first_error, Span shadow) {
  for (Diagnostic* error : llvm::drop_begin(errors_, first_error)) {
    if (!error->shadow.is_known()) error->shadow = shadow;
  }
}

}  // namespace tenure::syntax

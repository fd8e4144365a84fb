// What a Rust programmer writes by habit: each gets an error that shows the Tenure spelling.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/parser.h"

namespace tenure::syntax {
namespace {

using Texts = llvm::SmallVector<std::string_view, 4>;

/// The text between `opener` and `closer`, cut at each `separator` outside brackets.
Texts split(const Lexer& lexer, const Token& opener, const Token& closer, Tok separator) {
  Texts parts;
  Span part;
  for (Token token = lexer.after(opener); token.span.begin < closer.span.begin; token = lexer.after(token)) {
    if (token.kind == separator) {
      if (part.is_known()) parts.push_back(lexer.text(std::exchange(part, {})));
      continue;
    }
    if (!part.is_known()) part.begin = token.span.begin;
    if (is_opener(token.kind)) token = lexer.closer_for(token);
    part.end = token.span.end;
  }
  if (part.is_known()) parts.push_back(lexer.text(part));
  return parts;
}

/// A format string and its arguments as one f-string.
std::string as_f_string(List<std::string_view> arguments, std::string_view ending = "") {
  if (arguments.empty()) return concat('"', ending, '"');
  const std::string_view format = arguments.consume_front();
  if (!format.starts_with('"') || !format.ends_with('"')) return std::string(format);
  std::string out = format.find('{') == std::string_view::npos ? "" : "f";
  for (size_t at = 0; at + 1 < format.size(); ++at) {
    out += format[at];
    if (format[at] != '{') continue;
    const char next = format[at + 1];
    if (next == '{') out += format[++at];
    if ((next == '}' || next == ':') && !arguments.empty()) out += arguments.consume_front();
  }
  return concat(out, ending, '"');
}

/// Empty if Tenure has nothing like the macro.
std::string spelling_of(std::string_view macro, List<std::string_view> parts, List<std::string_view> repeat) {
  auto is_any = [&](std::initializer_list<std::string_view> names) {
    return llvm::is_contained(names, macro);
  };
  if (is_any({"print", "println", "eprint", "eprintln", "panic", "todo", "unreachable"})) {
    return concat(macro, '(', parts.empty() ? "" : as_f_string(parts), ')');
  }
  if (macro == "vec") {
    if (repeat.size() == 2) return concat("Vec::filled(", repeat[0], ", ", repeat[1], ')');
    return parts.empty() ? "Vec::new()" : concat("Vec::from([", llvm::join(parts, ", "), "])");
  }
  if (macro == "unimplemented") return "todo()";
  if (parts.empty()) return "";
  if (macro == "format") {
    const std::string text = as_f_string(parts);
    return text.starts_with('"') ? 'f' + text : text;
  }
  if (is_any({"write", "writeln"})) {
    return concat(parts[0], ".write(", as_f_string(parts.drop_front(), macro == "write" ? "" : "\\n"), ')');
  }
  if (is_any({"assert", "debug_assert"})) {
    return concat("assert(", parts[0], parts.size() == 1 ? "" : ", " + as_f_string(parts.drop_front()), ')');
  }
  if (parts.size() < 2) return "";
  if (is_any({"assert_eq", "assert_ne"})) return concat(macro, '(', parts[0], ", ", parts[1], ')');
  if (macro != "matches") return "";
  const bool has_choices = parts[1].find('|') != std::string_view::npos;
  return has_choices ? concat(parts[0], " is (", parts[1], ')') : concat(parts[0], " is ", parts[1]);
}

}  // namespace

Diagnostic& Parser::habit(Span span, std::string message) {
  return report(span, std::move(message), "rust-habit");
}

bool Parser::skip_lifetime() {
  if (!at(Tok::Label)) return false;
  const uint32_t before = previous_end_;
  const Span lifetime = advance();
  while (eat(Tok::Colon) || (at(Tok::Plus) && peek().kind == Tok::Label && eat(Tok::Plus))) eat(Tok::Label);

  Span removed{lifetime.begin, at(Tok::Comma) || at(Tok::Plus) ? peek().span.begin : here()};
  const char preceding = lexer_.byte(before - 1);
  if (preceding == '<' && at(Tok::Gt)) removed = {before - 1, token_.span.end};
  if (preceding == '+') removed = {before - 1, previous_end_};
  if (lifetime_error_ == nullptr || lifetime_error_ == &unheard_) {
    lifetime_error_ = &habit(lifetime, "Tenure has no lifetimes")
                           .here("remove this")
                           .help("write `&T` and `Name<T>`: the compiler infers what each value views");
  }
  lifetime_error_->fix(removed, "");
  return true;
}

/// `for<'a>`
void Parser::skip_lifetime_binder() {
  if (at(Tok::For) && peek().kind == Tok::Lt && eat(Tok::For)) std::ignore = generic_params();
}

bool Parser::skip_ref() {
  if (!at_word("ref") || (peek().kind != Tok::Name && peek().kind != Tok::Mut)) return false;
  const uint32_t begin = advance().begin;
  const bool is_exclusive = eat(Tok::Mut);
  habit(since(begin), "Tenure has no `ref` patterns")
      .help(concat("leave it out and match on a view, `", is_exclusive ? "&mut " : "&", "value`"))
      .fix({begin, here()}, "");
  return true;
}

void Parser::skip_mod() {
  const uint32_t begin = advance().begin;
  const Symbol module = name().symbol;
  Diagnostic& error = habit(since(begin), "Tenure has no `mod`: each file is a module");
  if (eat(Tok::Semicolon)) {
    error.help(concat("remove this line; `use ", module, "::Name;` reads `", module, ".tn`"))
        .fix(since(begin), "");
    return;
  }
  error.help(concat("move its items to `", module, ".tn`; tests are `#[test]` functions in any file"));
  error.shadow = kEverywhere;
  if (at(Tok::OpenBrace)) move_to(lexer_.closer_for(token_).span.end);
}

/// Reads what stands before `self` in `&self`, `&mut self` and `mut self`.
bool Parser::rust_receiver(Mode& mode) {
  if (!at(Tok::Amp) && !at(Tok::Mut)) return false;
  Token self = at(Tok::Amp) ? peek() : token_;
  if (self.kind == Tok::Label) self = lexer_.after(self);
  const bool has_mut = self.kind == Tok::Mut;
  if (has_mut) self = lexer_.after(self);
  if (self.kind != Tok::Self) return false;

  const std::string_view spelling = at(Tok::Mut) ? "sink self" : has_mut ? "inout self" : "self";
  mode = at(Tok::Mut) ? Mode::Sink : has_mut ? Mode::Inout : Mode::Lent;
  const Span written = token_.span.to(self.span);
  habit(written, concat("`", lexer_.text(written), "` is spelled `", spelling, "` in Tenure"))
      .help("`self` is lent for reading, `inout self` for changing, and `sink self` is handed over")
      .fix(written, std::string(spelling));
  move_to(self.span.begin);
  return true;
}

/// Reads `x: &mut T`, which starts at `begin`, as `inout x: T`.
void Parser::mend_exclusive_param(Mode& mode, const ast::Type*& type, uint32_t begin) {
  const auto* view = type->try_as<ast::ViewType>();
  if (mode != Mode::Lent || view == nullptr || !view->is_exclusive || has_given_up()) return;
  const Span written{begin, type->span.end};
  const std::string spelling =
      concat("inout ", lexer_.text({begin, type->span.begin}), lexer_.text(view->target->span));
  habit(written, concat("a parameter lent for changing is spelled `", spelling, "`"))
      .help(
          concat("write `", spelling, "`, or `sink ", lexer_.text(written), "` to hand over the view itself"))
      .fix(written, spelling);
  mode = Mode::Inout;
  type = view->target;
}

ast::Expr* Parser::macro_call(const ast::Path& path) {
  const Span name = path.span.to(advance());
  const Token opener = token_;
  const Token closer = lexer_.closer_for(opener);
  move_to(closer.span.end);

  const std::string spelling =
      spelling_of(path.segments.back().name.symbol.text(), split(lexer_, opener, closer, Tok::Comma),
                  split(lexer_, opener, closer, Tok::Semicolon));
  Diagnostic& error = habit(name, concat("Tenure has no macros, so no `", lexer_.text(name), "`"));
  if (spelling.empty()) {
    error.help("use a function, which may be generic");
  } else {
    error.help(concat("write `", spelling, "`")).fix(since(name.begin), spelling);
  }
  return error_expr(name.begin);
}

}  // namespace tenure::syntax

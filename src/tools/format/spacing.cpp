// Whether two words on one line have a space between them.

#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

/// As in `use a::{b, c}`.
bool opens_imports(const Words& words, size_t brace) {
  return words[brace - 1].kind == Tok::PathSep || words[brace - 1].kind == Tok::Use;
}

bool clings_to_next(const Words& words, size_t at) {
  const Word& word = words[at];
  const Word& next = words[at + 1];
  if (word.roles.is_infix) return false;
  switch (word.kind) {
    case Tok::OpenParen:
    case Tok::OpenBracket:
    case Tok::Dot:
    case Tok::PathSep:
    case Tok::Hash:
    case Tok::Minus:
    case Tok::Star:
    case Tok::Amp:
    case Tok::Lt: return true;
    case Tok::OpenBrace: return next.kind == Tok::CloseBrace || opens_imports(words, at);
    case Tok::Bang:
    case Tok::DotDot:
    case Tok::DotDotEq: return next.roles.starts_term;
    case Tok::Pipe:
    case Tok::Question: return word.roles.starts_term;
    default: return false;
  }
}

bool clings_to_previous(const Words& words, size_t at) {
  const Word& word = words[at];
  if (word.roles.is_infix || word.roles.starts_term || word.roles.starts_element) return false;
  switch (word.kind) {
    case Tok::CloseParen:
    case Tok::CloseBracket:
    case Tok::Comma:
    case Tok::Semicolon:
    case Tok::Colon:
    case Tok::OpenParen:
    case Tok::OpenBracket:
    case Tok::Question:
    case Tok::Lt:
    case Tok::Gt:
    case Tok::Pipe: return true;
    case Tok::PathSep: return words[at - 1].kind != Tok::Use;
    // `1. ..2.` is not `1...2.`
    case Tok::Dot:
    case Tok::DotDot:
    case Tok::DotDotEq: return !words[at - 1].text.ends_with('.');
    case Tok::CloseBrace: return opens_imports(words, word.partner);
    default: return false;
  }
}

}  // namespace

bool has_space_between(const Words& words, size_t second) {
  return !clings_to_next(words, second - 1) && !clings_to_previous(words, second);
}

}  // namespace tenure::tools::format

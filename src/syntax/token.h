#pragma once

#include <cstdint>

#include "base/source.h"

namespace tenure::syntax {

/// The words that are keywords only in some places, such as `sink` and `is`, are Names.
enum class Tok : uint8_t {
#define TOKEN(name, description) name,
#include "syntax/tokens.def"
};

/// What is wrong with a Flawed token.
enum class Flaw : uint8_t { None, StrayCharacter, OpenComment, OpenText, OpenChar, OpenHole };

struct Token {
  Tok kind = Tok::End;
  Flaw flaw = Flaw::None;
  Span span;
};

constexpr bool is_between(Tok kind, Tok first, Tok last) { return first <= kind && kind <= last; }
constexpr bool is_keyword(Tok kind) { return is_between(kind, Tok::As, Tok::Underscore); }
constexpr bool is_opener(Tok kind) { return is_between(kind, Tok::OpenParen, Tok::OpenBrace); }
constexpr bool is_closer(Tok kind) { return is_between(kind, Tok::CloseParen, Tok::CloseBrace); }
constexpr bool is_binary_operator(Tok kind) { return is_between(kind, Tok::Plus, Tok::PipePipe); }
constexpr bool is_compound_assignment(Tok kind) { return is_between(kind, Tok::PlusEq, Tok::ShrEq); }

constexpr bool is_literal(Tok kind) {
  return is_between(kind, Tok::Int, Tok::Text) || kind == Tok::True || kind == Tok::False;
}

constexpr bool is_segment(Tok kind) {
  return kind == Tok::Name || kind == Tok::Self || kind == Tok::SelfType || kind == Tok::Crate ||
         kind == Tok::Super;
}

constexpr bool starts_path(Tok kind) {
  return is_segment(kind) || kind == Tok::PathSep || kind == Tok::Lt || kind == Tok::Shl;
}

constexpr int distance(Tok from, Tok to) { return static_cast<int>(to) - static_cast<int>(from); }
constexpr Tok offset_by(Tok kind, int steps) { return static_cast<Tok>(static_cast<int>(kind) + steps); }
constexpr Tok closer_of(Tok opener) { return offset_by(opener, distance(Tok::OpenParen, Tok::CloseParen)); }

}  // namespace tenure::syntax

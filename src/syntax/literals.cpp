// The values of numbers, characters and strings.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/parser.h"
#include "syntax/unicode.h"

namespace tenure::syntax {
namespace {

using ast::LiteralKind;

constexpr std::string_view kIntegerSuffixes[] = {"i8", "i16", "i32", "i64", "i128", "isize",
                                                 "u8", "u16", "u32", "u64", "u128", "usize"};

bool holds_bytes(LiteralKind kind) { return kind == LiteralKind::Byte || kind == LiteralKind::Bytes; }

unsigned take_base(llvm::StringRef& digits) {
  if (digits.consume_front("0x")) return 16;
  if (digits.consume_front("0o")) return 8;
  return digits.consume_front("0b") ? 2 : 10;
}

std::optional<char> simple_escape(char letter) {
  switch (letter) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '0': return '\0';
    case '\\':
    case '\'':
    case '"': return letter;
    default: return std::nullopt;
  }
}

std::string without_underscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

/// The value of `digits`, or else what is wrong with them.
std::string_view read_integer(std::string_view digits, unsigned base, Uint128& value) {
  if (digits.find_first_not_of('_') == std::string_view::npos) return "this number has no digits";
  for (const char digit : digits) {
    if (digit == '_') continue;
    if (llvm::hexDigitValue(digit) >= base) return "this number has a digit too large for its base";
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, llvm::hexDigitValue(digit), &value)) {
      return "this number does not fit in 128 bits";
    }
  }
  return {};
}

}  // namespace

ast::LiteralExpr* Parser::literal() {
  auto* node = start<ast::LiteralExpr>(here());
  switch (token_.kind) {
    case Tok::Int:
    case Tok::Float: read_number(*node); break;
    case Tok::Char: read_char(*node); break;
    case Tok::Text: read_text(*node); break;
    default: node->literal = LiteralKind::Bool; node->value = at(Tok::True) ? 1 : 0;
  }
  advance();
  return finish(node);
}

void Parser::read_number(ast::LiteralExpr& literal) {
  llvm::StringRef rest = text();
  const unsigned base = take_base(rest);
  const std::string_view digits = rest.take_while([&](char byte) {
    if (base == 16) return llvm::isHexDigit(byte) || byte == '_';
    return llvm::isDigit(byte) || byte == '_' || (at(Tok::Float) && llvm::StringRef(".eE+-").contains(byte));
  });
  const std::string_view suffix = rest.drop_front(digits.size());
  const bool has_float_suffix = base == 10 && (suffix == "f32" || suffix == "f64");
  const bool is_float = at(Tok::Float) || has_float_suffix;
  if (suffix.empty() || has_float_suffix || (!is_float && llvm::is_contained(kIntegerSuffixes, suffix))) {
    literal.suffix = Symbol(suffix);
  } else {
    report(token_.span, concat("`", suffix, "` is no suffix for this number"))
        .help(is_float ? "a float may end in `f32` or `f64`"
                       : "a suffix names a type, such as `u8` or `i64`");
  }

  literal.literal = is_float ? LiteralKind::Float : LiteralKind::Int;
  if (is_float) {
    literal.text = arena_.copy_text(without_underscores(digits));
  } else if (const std::string_view fault = read_integer(digits, base, literal.value); !fault.empty()) {
    report(token_.span, std::string(fault));
  }
}

void Parser::read_char(ast::LiteralExpr& literal) {
  const bool is_byte = text().starts_with('b');
  literal.literal = is_byte ? LiteralKind::Byte : LiteralKind::Char;
  const Span inside{here() + (is_byte ? 2 : 1), token_.span.end - 1};
  std::string decoded;
  if (inside.begin == inside.end || decode_one(inside, literal.literal, decoded) != inside.end) {
    report(token_.span, "a character literal holds exactly one character")
        .help("a string is written in `\"`");
  } else if (!decoded.empty()) {
    literal.value = is_byte ? static_cast<unsigned char>(decoded[0]) : first_character(decoded).value;
  }
}

void Parser::read_text(ast::LiteralExpr& literal) {
  const std::string_view prefix = text().substr(0, text().find('"'));
  literal.literal = prefix.starts_with('b')   ? LiteralKind::Bytes
                    : prefix.starts_with('c') ? LiteralKind::CText
                                              : LiteralKind::Text;
  const bool is_raw = prefix.find('r') != std::string_view::npos;
  Span rest{here() + static_cast<uint32_t>(prefix.size()) + 1,
            token_.span.end - static_cast<uint32_t>(llvm::count(prefix, '#')) - 1};
  literal.text = lexer_.text(rest);
  if (literal.literal == LiteralKind::Text && literal.text.find_first_of("\\\r") == std::string_view::npos)
    return;

  std::string decoded;
  while (rest.begin < rest.end) {
    if (is_raw && lexer_.byte(rest.begin) == '\\') {
      decoded += lexer_.byte(rest.begin++);
    } else {
      rest.begin = decode_one(rest, literal.literal, decoded);
    }
  }
  if (literal.literal == LiteralKind::CText && decoded.find('\0') != std::string::npos) {
    report(token_.span, "a C string cannot hold a zero byte");
  }
  literal.text = arena_.copy_text(decoded);
}

/// Appends the first character or escape of `rest`, and gives the offset after it.
uint32_t Parser::decode_one(Span rest, LiteralKind kind, std::string& out) {
  const std::string_view written = lexer_.text(rest);
  if (written.starts_with('\\')) return decode_escape(rest, kind, out);
  if (written.starts_with("\r\n")) return rest.begin + 1;
  const unsigned size = first_character(written).size;
  if (size > 1 && holds_bytes(kind)) {
    report({rest.begin, rest.begin + size}, "a byte literal holds only ASCII")
        .help("write other bytes as `\\xFF`");
  }
  out += written.substr(0, size);
  return rest.begin + size;
}

uint32_t Parser::decode_escape(Span rest, LiteralKind kind, std::string& out) {
  const llvm::StringRef written = lexer_.text(rest).substr(1);
  const char letter = written.empty() ? ' ' : written.front();
  if (const std::optional<char> meant = simple_escape(letter)) {
    out += *meant;
    return rest.begin + 2;
  }
  if (letter == '\n' || letter == '\r') return rest.end - written.ltrim().size();
  if (letter == 'u') return decode_unicode_escape(rest, kind, out);

  uint8_t byte = 0;
  if (letter == 'x' && written.size() > 2 && llvm::tryGetHexFromNibbles(written[1], written[2], byte)) {
    if (byte < 0x80 || holds_bytes(kind) || kind == LiteralKind::CText) {
      out += static_cast<char>(byte);
    } else {
      report({rest.begin, rest.begin + 4}, "in text, `\\x` goes only up to `\\x7F`").help("write `\\u{…}`");
    }
    return rest.begin + 4;
  }
  const Span escape{rest.begin, std::min(rest.end, rest.begin + 1 + first_character(written).size)};
  report(escape, letter == 'x' ? "`\\x` needs two hexadecimal digits"
                               : concat("unknown escape `", lexer_.text(escape), "`"))
      .help("write `\\\\` for a backslash");
  return escape.end;
}

uint32_t Parser::decode_unicode_escape(Span rest, LiteralKind kind, std::string& out) {
  llvm::StringRef written = lexer_.text(rest);
  const bool opens = written.consume_front("\\u{");
  const llvm::StringRef digits = written.take_while([](char c) { return llvm::isHexDigit(c) || c == '_'; });
  if (!opens || !written.drop_front(digits.size()).starts_with('}')) {
    report({rest.begin, rest.begin + 2}, "a Unicode escape is written like `\\u{1F600}`");
    return rest.begin + (opens ? 3 : 2);
  }
  const Span escape{rest.begin, rest.begin + static_cast<uint32_t>(digits.size()) + 4};
  Uint128 value = 0;
  if (holds_bytes(kind)) {
    report(escape, "a byte literal cannot hold a Unicode escape");
  } else if (!read_integer(digits, 16, value).empty() || value > 0x10FFFF ||
             (value >> 11) == (0xD800 >> 11)) {
    report(escape, concat("`", lexer_.text(escape), "` is not a Unicode scalar value"));
  } else {
    append_character(out, static_cast<char32_t>(value));
  }
  return escape.end;
}

}  // namespace tenure::syntax

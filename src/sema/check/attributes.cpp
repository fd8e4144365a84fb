// The attributes that a program may put on an item.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/item_checks.h"
#include "sema/names/suggest.h"

namespace tenure::sema {
namespace {

constexpr auto kAttributes = std::to_array<std::string_view>(
    {"cfg", "cold", "default", "derive", "ignore", "inline", "lexical_drop", "link", "link_name", "nll_drop",
     "repr", "should_panic", "test",
     // These speak to Rust's tools, and mean nothing here.
     "allow", "deny", "deprecated", "doc", "expect", "forbid", "must_use", "no_mangle", "non_exhaustive",
     "skip", "track_caller", "unsafe", "warn"});

void check_repr(Context& context, const ast::Attribute& repr) {
  for (const auto& [word, value] : repr.arguments) {
    Ty number = context.primitive_named(word.symbol);
    if (word.symbol == "C" || word.symbol == "Rust" || word.symbol == "transparent" ||
        (number != nullptr && number->is_integer()))
      continue;
    // Alone, it is mostly a wish for speed. Beside `C` it is a promise to other code.
    if (word.symbol == "align" && repr.arguments.size() == 1) {
      context.diagnostics.warning("bad-attribute", word.span, "`repr(align)` has no effect")
          .help("to keep values apart, add a field of padding");
    } else {
      context.diagnostics
          .error("bad-attribute", repr.span, concat("there is no `repr(", word.symbol, value, ")`"))
          .help("`repr` knows `C`, `transparent` and the integer types");
    }
  }
}

}  // namespace

void warn_of_misplaced_nll_drop(Context& context, const ast::Attribute& attribute) {
  context.diagnostics.warning("nothing-to-retime", attribute.span, "`#[nll_drop]` has no effect here")
      .help("it belongs on a function");
}

void check_attributes(Context& context, const Item& item) {
  for (const ast::Attribute& attribute : item.syntax->attributes) {
    const Symbol name = attribute.name.symbol;
    if (name == "repr") check_repr(context, attribute);
    if (name == "nll_drop" && !item.is<Function>()) warn_of_misplaced_nll_drop(context, attribute);
    if (name == "cfg" && (attribute.arguments.size() != 1 || attribute.arguments[0].key.symbol != "test")) {
      context.diagnostics.error("bad-attribute", attribute.span, "the only condition is `#[cfg(test)]`")
          .help("a program means the same in every build, so remove the attribute or the item");
    }
    if (llvm::is_contained(kAttributes, name.text())) continue;
    Suggestion suggestion(attribute.name);
    for (const std::string_view known : kAttributes) suggestion.consider(Symbol(known));
    suggestion.offer(context.diagnostics.error("bad-attribute", attribute.name.span,
                                               concat("there is no attribute `", name, "`")));
  }
}

}  // namespace tenure::sema

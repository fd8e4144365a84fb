#pragma once

#include <string_view>

namespace tenure::syntax {

/// For a syntax error at the token `found`: the cure if it, or the word that ends `before`, comes from
/// another language or is out of its place. Empty otherwise.
std::string_view cure_for_foreign_word(std::string_view before, std::string_view found);

}  // namespace tenure::syntax

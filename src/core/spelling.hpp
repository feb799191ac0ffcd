#pragma once

// Comparing names and words however people spelled them.

#include <optional>
#include <string>
#include <string_view>

namespace wattbridge {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Whether `text` is one or more digits and nothing else.
bool is_digits(std::string_view text);

/// Only the letters, in lower case, the digits and '%', with µ as u: "SM Active" gives "smactive".
std::string name_key(std::string_view name);

/// The position of `word` among the space-separated `words`.
std::optional<int> word_index(std::string_view words, std::string_view word);

}  // namespace wattbridge

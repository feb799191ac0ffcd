#include "core/spelling.hpp"

#include <algorithm>

namespace wattbridge {

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string name_key(std::string_view name) {
  std::string key;
  char previous = 0;
  for (const char c : name) {
    if (is_letter(c)) key += static_cast<char>(c | 0x20);
    if (is_digit(c) || c == '%') key += c;
    // The micro sign, and the Greek letter.
    if ((previous == '\xC2' && c == '\xB5') || (previous == '\xCE' && c == '\xBC')) key += 'u';
    previous = c;
  }
  return key;
}

std::optional<int> word_index(std::string_view words, std::string_view word) {
  for (int index = 0; !words.empty(); ++index) {
    const std::size_t end = std::min(words.find(' '), words.size());
    if (words.substr(0, end) == word) return index;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return std::nullopt;
}

}  // namespace wattbridge

#include "core/spelling.hpp"

#include <algorithm>
#include <bit>

namespace wattbridge {
namespace {

bool is_utf8(std::string_view text) {
  int expected = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    if ((ones == 1) != (expected > 0) || ones > 4) return false;
    expected = ones > 1 ? ones - 1 : expected - ones;
  }
  return expected == 0;
}

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string name_key(std::string_view name) {
  std::string key;
  char previous = 0;
  for (const char c : name) {
    if (is_letter(c)) key += static_cast<char>(c | 0x20);
    if (is_digit(c) || c == '%') key += c;
    // The micro sign in Latin-1 or UTF-8, and the Greek letter.
    const bool is_ascii = static_cast<unsigned char>(previous) < 0x80;
    if (c == '\xB5' ? is_ascii || previous == '\xC2' : c == '\xBC' && previous == '\xCE')
      key += 'u';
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

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const unsigned following = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  out += static_cast<char>((0xFF80U >> following) | (code >> (6 * following)));
  for (unsigned k = following; k-- > 0;)
    out += static_cast<char>(0x80U | ((code >> (6 * k)) & 63U));
}

std::string to_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  // Where Windows-1252 differs from Latin-1, from 0x80 on.
  constexpr std::u16string_view windows =
      u"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
  std::string converted;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    append_utf8(converted, byte >= 0x80 && byte < 0xA0 ? windows[byte - 0x80] : byte);
  }
  return converted;
}

}  // namespace wattbridge

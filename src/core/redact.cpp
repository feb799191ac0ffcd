#include "core/redact.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The length of the first word. After "://user:" and anything but a port it runs on to the next
/// @, since a password may hold blanks.
std::size_t word_length(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \n"));
  const std::size_t scheme = word.find("://");
  if (scheme == none || word.find_first_of("@[") != none) return word.size();
  const std::size_t colon = word.find(':', scheme + 1);
  const bool is_cut = colon != none && word.find_first_not_of("0123456789:\",;?)", colon) <
                                           std::min(word.find('/', colon), word.size());
  const std::size_t at = is_cut ? text.find_first_of("@\n") : none;
  if (at == none || text[at] != '@') return word.size();
  return std::min(text.find_first_of(" \n", at), text.size());
}

std::string redacted(std::string word) {
  const std::size_t scheme = word.find("://");
  const std::size_t colon = word.find(':');
  const std::size_t at = word.rfind('@');
  const std::size_t mark = word.find('?');
  // An @ in a query: what follows it may be the rest of a token, and no host.
  const bool at_in_query = at != none && word.find('/', scheme == none ? 0 : scheme + 3) < mark &&
                           word.find('=', mark) < at && word.find('@') > mark;
  if (at != none && colon < at && !at_in_query) {
    const std::size_t start = colon + (scheme == colon ? 3 : 1);
    word.replace(start, at - start, "***");
  }
  const std::size_t query = word.find('?');
  const std::size_t end = word.find_last_not_of("\":,;)") + 1;
  if (query != none && query + 1 < end && (scheme != none || word.find('=', query) != none)) {
    word.replace(query + 1, end - query - 1, "***");
  }
  return word;
}

}  // namespace

std::string without_secrets(std::string_view message) {
  std::string safe;
  while (!message.empty()) {
    const std::size_t length = std::max<std::size_t>(word_length(message), 1);
    safe += redacted(std::string(message.substr(0, length)));
    message.remove_prefix(length);
  }
  return safe;
}

std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  return join(lines, "\n");
}

}  // namespace wattbridge

#include "core/text.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/redact.hpp"
#include "core/unicode.hpp"

namespace wattbridge {

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string joined;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) joined += separator;
    joined += items[i];
  }
  return joined;
}

std::string count_of(std::size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code >= 0x20 && (code < 0x7F || code > 0x9F)) {
      safe += bytes;
      continue;
    }
    for (const char c : bytes) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return safe;
}

std::string in_quotes(std::string_view text) {
  const std::string whole = without_secrets(text);  // A cut could hide that it is an address.
  std::string_view rest = whole;
  for (int shown = 0; shown < 60 && !rest.empty(); ++shown) take_character(rest);
  text = {whole.data(), whole.size() - rest.size()};
  return fmt::format("\"{}{}\"", printable(text), rest.empty() ? "" : "...");
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replaced, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

std::string text_table(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment, std::size_t indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 0);
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(printable(row[i])));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - display_width(cell), ' ');
      const bool right = i < alignment.size() && alignment[i] == 'r';
      line.append(right ? padding : cell).append(right ? cell : padding).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table.append(line).push_back('\n');
  }
  return table;
}

}  // namespace wattbridge

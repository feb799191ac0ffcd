#include "core/name_pattern.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

std::string_view without_ending(std::string_view path, std::string_view endings) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return path;
  return word_index(endings, lower_case(path.substr(dot + 1))) ? path.substr(0, dot) : path;
}

std::string_view unpacked(std::string_view path) { return without_ending(path, "gz zst xz bz2"); }

}  // namespace

NamePattern::NamePattern(std::string_view pattern) : folders_(std::ranges::count(pattern, '/')) {
  const auto take_literal = [rest = &pattern] {
    const std::string_view literal = rest->substr(0, rest->find_first_of("*{"));
    rest->remove_prefix(literal.size());
    return std::string(literal);
  };
  const std::string whole = in_quotes(pattern);
  start_ = take_literal();
  while (!pattern.empty()) {
    const std::size_t end = pattern[0] == '*' ? 0 : pattern.find('}');
    const std::string_view name = pattern.substr(1, std::max<std::size_t>(end, 1) - 1);
    const ColumnSpec* spec = find_column(name);
    if (end == std::string_view::npos ||
        (end > 0 && (spec == nullptr || spec->unit != Unit::text))) {
      throw UsageError(fmt::format("--name-pattern: {} is no identity column", in_quotes(name)),
                       "Use * for any text, and {workload}, {run}, {host}, {gpu} or {job}");
    }
    pattern.remove_prefix(end + 1);
    pieces_.push_back({std::string(name), take_literal()});
  }
  constexpr std::size_t max_pieces = 8;
  const auto is_wildcard = [](const Piece& piece) { return piece.column.empty(); };
  if (std::ranges::all_of(pieces_, is_wildcard) || pieces_.size() > max_pieces) {
    throw UsageError(fmt::format("--name-pattern: {} must name a column, among at most {} parts",
                                 whole, max_pieces),
                     "Write it like 'GA100-{workload}-*'");
  }
}

bool NamePattern::match_from(std::size_t piece, std::string_view rest, Values& values) const {
  if (piece == pieces_.size()) return rest.empty();
  const auto& [name, literal] = pieces_[piece];
  const std::size_t longest = std::min(rest.find('/'), rest.size());
  for (std::size_t size = name.empty() ? 0 : 1; size <= longest; ++size) {
    if (!rest.substr(size).starts_with(literal) ||
        !match_from(piece + 1, rest.substr(size + literal.size()), values)) {
      continue;
    }
    if (!name.empty()) values[name] = rest.substr(0, size);
    return true;
  }
  return false;
}

std::optional<NamePattern::Values> NamePattern::match(std::string_view path) const {
  while (static_cast<std::size_t>(std::ranges::count(path, '/')) > folders_) {
    path.remove_prefix(path.find('/') + 1);
  }
  for (const std::string_view name : {without_extensions(path), unpacked(path), path}) {
    Values values;
    if (name.starts_with(start_) && match_from(0, name.substr(start_.size()), values))
      return values;
  }
  return std::nullopt;
}

std::string_view without_extensions(std::string_view path) {
  return without_ending(unpacked(path), "csv tsv txt log dmon prom out dat");
}

}  // namespace wattbridge

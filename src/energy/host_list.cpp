#include "energy/host_list.hpp"

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace wattbridge::energy {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t max_names = 100'000;
constexpr std::size_t max_digits = 9;

/// "01-03,07" as its numbers, each as wide as the start of its range.
std::optional<Names> expand_ranges(std::string_view ranges) {
  Names numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string first(range.substr(0, dash));
    const std::string last(range.substr(dash + 1));
    if (!is_digits(first) || !is_digits(last) || first.size() > max_digits ||
        last.size() > max_digits || std::stoi(last) < std::stoi(first)) {
      return {};
    }
    for (int number = std::stoi(first), end = std::stoi(last); number <= end; ++number) {
      if (numbers.size() == max_names) return {};
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
    }
  }
  return numbers;
}

/// Expands the pattern at the start of `rest`, and leaves `rest` at the comma after it.
std::optional<Names> expand_pattern(std::string_view& rest) {
  Names names = {""};
  while (!rest.empty() && rest.front() != ',') {
    const bool bracket = rest.front() == '[';
    const std::size_t end = bracket ? rest.find(']') : rest.find_first_of("[,");
    if (bracket && end == std::string_view::npos) return {};
    const auto endings =
        bracket ? expand_ranges(rest.substr(1, end - 1)) : Names{std::string(rest.substr(0, end))};
    if (!endings || names.size() * endings->size() > max_names) return {};
    rest.remove_prefix(bracket ? end + 1 : endings->front().size());

    Names longer;
    for (const std::string& name : names) {
      for (const std::string& ending : *endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

}  // namespace

std::optional<Names> expand_host_list(std::string_view list) {
  Names all;
  while (!list.empty()) {
    const auto names = expand_pattern(list);
    if (!names || all.size() + names->size() > max_names) return {};
    all.insert(all.end(), names->begin(), names->end());
    if (!list.empty()) list.remove_prefix(1);
  }
  return all;
}

}  // namespace wattbridge::energy

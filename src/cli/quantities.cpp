#include "cli/quantities.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::cli {

double parse_quantity(std::string_view option, std::string_view text, Unit unit) {
  text = trim(text);
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const std::string_view spelling = trim(text.substr(end));
  auto scale = spelling.empty() ? Scale() : unit_scale(unit, spelling);
  if (unit == Unit::watts && spelling == "MW") scale = {.exponent = 6};  // Logs mean milliwatts.
  const char* first = std::to_address(text.begin());
  const char* last = first + end;
  double value = missing;
  if (!scale || std::from_chars(first, last, value).ptr != last || is_missing(value)) {
    throw UsageError(
        fmt::format("{} is {}, but it must be a number", option, in_quotes(text)),
        fmt::format("Write a plain number, or one with a unit: {}", unit_choices(unit)));
  }
  return scale->apply(value);
}

std::vector<double> parse_quantities(std::string_view option, std::span<const std::string> lists,
                                     Unit unit) {
  std::vector<double> values;
  for (const std::string& list : lists) {
    for (const std::string_view text : split(list, ',')) {
      values.push_back(parse_quantity(option, text, unit));
    }
  }
  return values;
}

std::map<std::string, double> parse_gpu_hour_prices(std::span<const std::string> texts) {
  std::map<std::string, double> prices;
  for (const std::string& text : texts) {
    const std::size_t start = text.rfind('=') + 1;
    const std::string gpu = text.substr(0, std::max<std::size_t>(start, 1) - 1);
    if (prices.contains(gpu))
      throw UsageError("--gpu-hour-price: " + in_quotes(text) +
                       " is a second price for the same GPUs");
    parse_value("--gpu-hour-price", text.substr(start), prices[gpu]);
  }
  return prices;
}

}  // namespace wattbridge::cli

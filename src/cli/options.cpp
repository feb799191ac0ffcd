#include "cli/options.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::cli {
namespace {

template <class T>
void parse_number(std::string_view option, const std::string& text, T& value,
                  std::string_view kind) {
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, value);
  if (problem != std::errc() || stop != end || !std::isfinite(static_cast<double>(value))) {
    throw UsageError(fmt::format("{} is {}, but it must be {}",
                                 split(split(option, ' ').front(), ',').back(), in_quotes(text),
                                 kind));
  }
}

}  // namespace

void parse_value(std::string_view /*option*/, const std::string& text, std::string& value) {
  value = text;
}

void parse_value(std::string_view option, const std::string& text, double& value) {
  parse_number(option, text, value, "a number");
}

void parse_value(std::string_view option, const std::string& text, std::uint64_t& value) {
  parse_number(option, text, value, "a whole number from 0 up");
}

}  // namespace wattbridge::cli

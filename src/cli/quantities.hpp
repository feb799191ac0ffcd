#pragma once

#include <map>
#include <span>

#include "cli/options.hpp"
#include "core/units.hpp"

namespace wattbridge::cli {

/// A number, with any unit of its kind or none: "250", "20kW".
double parse_quantity(std::string_view option, std::string_view text, Unit unit);

/// Those of a repeated option, each with commas between.
std::vector<double> parse_quantities(std::string_view option, std::span<const std::string> lists,
                                     Unit unit);

/// The values of --gpu-hour-price, by GPU. The price for any GPU has the empty key.
std::map<std::string, double> parse_gpu_hour_prices(std::span<const std::string> texts);

/// Binds an option such as "--budget WATTS" to a double, or to an optional one.
template <class Value>
Option add_quantity(Options& options, const std::string& names, Value& value, Unit unit,
                    const std::string& help) {
  return options.add_handler(names, help, [names, unit, &value](const std::string& text) {
    value = parse_quantity(names.substr(0, names.find(' ')), text, unit);
  });
}

}  // namespace wattbridge::cli

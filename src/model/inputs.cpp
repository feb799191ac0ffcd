#include "model/inputs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {

std::vector<std::string> usable_counters(const Samples& samples, const FitOptions& options) {
  const auto has_values = [&](std::string_view name) {
    return !std::ranges::all_of(samples.numbers(name), is_missing);
  };
  for (const std::string& name : options.extra_counters) {
    if (!has_values(name)) {
      throw Error(fmt::format("the samples have no values for the counter {}", in_quotes(name)),
                  "Check the name against the file's header");
    }
  }
  std::vector<std::string> counters = samples.column_names();
  std::erase_if(counters, [&](const std::string& name) {
    const ColumnSpec* spec = find_column(name);
    const bool counter = spec != nullptr ? spec->role == Role::counter
                                         : std::ranges::count(options.extra_counters, name) > 0;
    return !counter || std::ranges::count(options.without, name) > 0 || !has_values(name);
  });
  if (counters.empty()) {
    throw Error("the samples have no known counter with any value",
                "A model needs at least one, such as sm_active, dram_active or gpu_util. To use a "
                "column of your own, pass --counter NAME");
  }
  return counters;
}

Peak find_peak(std::string_view name, std::span<const double> values) {
  constexpr double idle_share = 0.01;
  const ColumnSpec* spec = find_column(name);
  const double full_scale = spec != nullptr ? spec->full_scale : 0;
  std::vector<double> sizes(values.begin(), values.end());
  for (double& size : sizes) size = std::abs(size);
  for (const double level : {0.99, 1.0}) {
    const double peak = quantile(sizes, level);
    if (peak > idle_share * full_scale) return {.value = peak};
  }
  return {.value = full_scale > 0 ? full_scale : 1, .never_ran = true};
}

std::vector<std::span<const double>> columns_of(std::span<const ModelInput> inputs,
                                                const Samples& samples) {
  std::vector<std::span<const double>> columns;
  columns.reserve(inputs.size());
  for (const ModelInput& input : inputs) columns.push_back(samples.numbers(input.name));
  return columns;
}

std::vector<std::string> names_of(std::span<const ModelInput> inputs) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const ModelInput& input : inputs) names.push_back(input.name);
  return names;
}

}  // namespace wattbridge

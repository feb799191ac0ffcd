#include "wattbridge/fit_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

void validate_counters(const FitOptions& options) {
  for (const std::string& name : options.extra_counters) {
    const ColumnSpec* spec = find_column(name);
    if ((spec != nullptr && spec->role != Role::counter) ||
        std::ranges::count(descriptor_names, name) > 0) {
      throw UsageError(fmt::format("{} cannot be a counter", name),
                       "The name is reserved, and power or energy would leak the label");
    }
  }
  for (const std::string& name : options.without) {
    const ColumnSpec* spec = find_column(name);
    if ((spec == nullptr || spec->role != Role::counter) &&
        std::ranges::count(options.extra_counters, name) == 0) {
      throw UsageError(fmt::format("cannot leave out {}, which is not a counter", in_quotes(name)),
                       "Use the sample table's name for it, such as gpu_temp_c");
    }
  }
  for (const auto& [name, peak] : options.peaks) {
    if (!std::isfinite(peak) || peak <= 0) {
      throw UsageError(fmt::format("the usual maximum of {} is {}, but it must be above 0",
                                   in_quotes(name), peak));
    }
  }
}

void validate_gated(const FitOptions& options) {
  const GatedOptions& gated = options.gated;
  if (gated.lambda && !(*gated.lambda >= 0 && *gated.lambda <= 1e9)) {
    throw UsageError(fmt::format("lambda is {}, but it must be from 0 to 1e9", *gated.lambda));
  }
  if (find_column(gated.base_column) != nullptr ||
      std::ranges::count(options.extra_counters, gated.base_column) > 0) {
    throw UsageError(fmt::format("{} cannot hold the base predictions", gated.base_column),
                     "Put them in a column of their own, such as base_w");
  }
  if (!gated.base_column.empty() && gated.scale_base) {
    throw UsageError("a column of base predictions cannot be scaled, since its GPU is unknown",
                     "Scale the column yourself");
  }
}

}  // namespace

void validate(const FitOptions& options) {
  validate_counters(options);
  validate_gated(options);
}

}  // namespace wattbridge

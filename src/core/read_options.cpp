#include "wattbridge/read_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/name_pattern.hpp"
#include "core/text.hpp"
#include "core/time_zone.hpp"
#include "core/units.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

const ColumnSpec& named_column(std::string_view option, std::string_view name) {
  if (const ColumnSpec* spec = find_column(name)) return *spec;
  const ColumnSpec nearest = std::ranges::min(
      schema(), {}, [&](const ColumnSpec& spec) { return edit_distance(spec.name, name); });
  throw UsageError(fmt::format("{}: {} is no column of the sample table", option, in_quotes(name)),
                   fmt::format("The nearest is {}", nearest.name));
}

void check_unit(std::string_view option, const ColumnSpec& spec, std::string_view unit) {
  if (unit_scale(spec.unit, unit)) return;
  throw UsageError(fmt::format("{}: {} is no unit of {}", option, in_quotes(unit), spec.name),
                   fmt::format("It takes {}", unit_choices(spec.unit)));
}

}  // namespace

void validate(const ReadOptions& options) {
  for (const auto& [name, heading] : options.columns) {
    if (std::ranges::count(options.extra_columns, name) == 0) named_column("--column", name);
  }
  for (const auto& [name, unit] : options.units) {
    check_unit("--unit", named_column("--unit", name), unit);
  }
  if (!options.labels.unit.empty()) {
    check_unit("--labels-unit", *find_column(column::power), options.labels.unit);
  }
  if (!options.name_pattern.empty()) static_cast<void>(NamePattern(options.name_pattern));
  time_zone_of(options);
  if (options.decimal_mark && *options.decimal_mark != '.' && *options.decimal_mark != ',') {
    throw UsageError("the decimal mark must be a point or a comma");
  }
  if (options.interval_s && !(*options.interval_s > 0 && std::isfinite(*options.interval_s))) {
    throw UsageError("--interval must be longer than 0");
  }
  if (options.since && options.until && *options.since > *options.until) {
    throw UsageError("--since is after --until");
  }
}

}  // namespace wattbridge

#include "model/row_flags.hpp"

#include <algorithm>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// How far outside the labelled range, as a share of the peak, still counts as seen. Power is
/// steep in the clock, so clocks get less room.
double range_slack(const ModelInput& input) {
  const ColumnSpec* spec = find_column(input.name);
  return (spec != nullptr && spec->unit == Unit::megahertz ? 0.03 : 0.1) * input.peak;
}

}  // namespace

bool measures_activity(std::string_view name) {
  const ColumnSpec* spec = find_column(name);
  return spec == nullptr || spec->is_activity();
}

RowFlagger::RowFlagger(std::span<const ModelInput> inputs) {
  const bool any_activity = std::ranges::any_of(inputs, measures_activity, &ModelInput::name);
  for (const ModelInput& input : inputs) {
    rules_.push_back({.low = input.min - range_slack(input),
                      .high = input.max + range_slack(input),
                      .suffices = !any_activity || measures_activity(input.name)});
  }
}

void RowFlagger::flag_rows(InputColumns columns, std::span<Flags> flags) const {
  const bool any_absent = std::ranges::any_of(columns, &std::span<const double>::empty);
  std::ranges::fill(flags, flag::no_counters | (any_absent ? flag::missing_counter : 0));
  for (std::size_t k = 0; k < rules_.size(); ++k) {
    const Rule rule = rules_[k];
    const Flags kept_if_present = rule.suffices ? ~flag::no_counters : ~Flags{0};
    const std::span<const double> values = columns[k];
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double value = values[row];
      const Flags outside = (value < rule.low ? flag::out_of_range : 0) |
                            (value > rule.high ? flag::out_of_range : 0);
      flags[row] = is_missing(value) ? flags[row] | flag::missing_counter
                                     : (flags[row] & kept_if_present) | outside;
    }
  }
}

}  // namespace wattbridge

#include "model/row_flags.hpp"

#include <algorithm>

#include "core/columns.hpp"
#include "numeric/vectorised.hpp"

namespace wattbridge {
namespace {

/// How far outside the labelled range, as a share of the peak, still counts as seen. Power is
/// steep in the clock, so clocks get less room.
double range_slack(const ModelInput& input) {
  const ColumnSpec* spec = find_column(input.name);
  return (spec != nullptr && spec->unit == Unit::megahertz ? 0.03 : 0.1) * input.peak;
}

// A clone inlines no function, so this loop calls none.
WATTBRIDGE_VECTORISED
void flag_column(const double* values, std::size_t rows, double low, double high,
                 Flags cleared_if_present, Flags* flags) {
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = values[row];
    const Flags outside =
        (value < low ? flag::out_of_range : 0) | (value > high ? flag::out_of_range : 0);
    const Flags before = flags[row];
    flags[row] = __builtin_isnan(value) ? before | flag::missing_counter
                                        : (before & ~cleared_if_present) | outside;
  }
}

}  // namespace

bool measures_activity(std::string_view name) {
  return is_own_counter(name) || find_column(name)->is_activity();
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
    const Rule& rule = rules_[k];
    flag_column(columns[k].data(), columns[k].size(), rule.low, rule.high,
                rule.suffices ? flag::no_counters : 0, flags.data());
  }
}

}  // namespace wattbridge

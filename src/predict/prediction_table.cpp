#include "predict/prediction_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/columns.hpp"

namespace wattbridge {
namespace {

void add_watts(std::string_view name, std::span<const double> watts, Samples& batch) {
  std::ranges::transform(watts, batch.add_numbers(name).begin(),
                         [](double value) { return std::round(value * 1000) / 1000; });
}

}  // namespace

std::vector<std::string> prediction_columns(std::span<const std::string> sample_columns) {
  std::vector<std::string> columns;
  for (const ColumnSpec& spec : schema()) {
    const bool identifies = spec.role == Role::time || spec.role == Role::identity;
    if (identifies && std::ranges::count(sample_columns, spec.name) > 0) {
      columns.emplace_back(spec.name);
    }
  }
  columns.insert(columns.end(), {"predicted_w", "low_w", "high_w", "flags"});
  return columns;
}

void add_predictions(const Predictions& predictions, Samples& batch) {
  add_watts("predicted_w", predictions.watts, batch);
  add_watts("low_w", predictions.low_w, batch);
  add_watts("high_w", predictions.high_w, batch);
  TextColumn& names = batch.add_text("flags");
  std::map<Flags, std::uint32_t> codes;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const auto [entry, is_new] = codes.try_emplace(predictions.flags[row]);
    if (is_new) entry->second = names.intern(flag_names(entry->first));
    names.set_code(row, entry->second);
  }
}

}  // namespace wattbridge

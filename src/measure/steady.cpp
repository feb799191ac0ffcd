#include "measure/steady.hpp"

#include <algorithm>
#include <numeric>

#include "signal/windows.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

Samples mean_row(const Samples& rows) {
  RowWindow whole{.rows = std::vector<std::size_t>(rows.size())};
  std::iota(whole.rows.begin(), whole.rows.end(), 0);
  return window_means(rows, std::array{whole});
}

std::optional<Samples> busiest_steady_window(const Samples& rows, Seconds shortest) {
  const WindowOptions options{.min_s = shortest.count(), .max_s = 3600};
  const Samples windows = stable_windows(rows, options);
  const std::span<const double> watts = windows.numbers(column::power);
  if (watts.empty()) return {};
  const auto busiest = std::ranges::max_element(watts);
  if (*busiest < (1 - options.tolerance) * mean_row(rows).number_at(column::power, 0)) return {};
  return windows.select(std::array{static_cast<std::size_t>(busiest - watts.begin())});
}

}  // namespace wattbridge

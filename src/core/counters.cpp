#include "core/counters.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace wattbridge {
namespace {

// An idle GPU still refreshes its memory and answers the driver.
constexpr double quiet_activity = 0.005;

}  // namespace

std::span<const ColumnSpec> counter_specs() {
  static const std::vector<ColumnSpec> specs = [] {
    std::vector<ColumnSpec> counters;
    std::ranges::copy_if(schema(), std::back_inserter(counters),
                         [](const ColumnSpec& spec) { return spec.role == Role::counter; });
    return counters;
  }();
  return specs;
}

double Counters::operator[](std::string_view name) const {
  const auto specs = counter_specs();
  const auto known = std::ranges::find(specs, name, &ColumnSpec::name);
  if (known != specs.end()) return values[known - specs.begin()];
  const auto extra = std::ranges::find(extras, name, &std::pair<std::string, double>::first);
  return extra == extras.end() ? missing : extra->second;
}

std::vector<std::string> Counters::present() const {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!is_missing(values[k])) names.emplace_back(counter_specs()[k].name);
  }
  return names;
}

double Counters::activity() const {
  const auto specs = counter_specs();
  double on_chip = missing;
  double links = 0;
  for (std::size_t k = 0; k < specs.size(); ++k) {
    if (!specs[k].is_activity()) continue;
    double& busiest = specs[k].unit == Unit::bytes_per_second ? links : on_chip;
    busiest = std::fmax(busiest, values[k] / specs[k].full_scale);
  }
  // Silent links say nothing of the chip.
  return is_missing(on_chip) ? missing : std::max(on_chip, links);
}

bool Counters::is_quiet() const { return activity() < quiet_activity; }

}  // namespace wattbridge

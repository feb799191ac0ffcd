#include "measure/choice.hpp"

#include <algorithm>
#include <map>

#include "core/columns.hpp"
#include "wattbridge/suggest.hpp"

namespace wattbridge {
namespace {

/// A part of a run, and the row where it ran alone.
struct Basis {
  std::size_t row;
  double intensity;
};

using RowsByName = std::map<std::string, std::size_t, std::less<>>;

std::vector<Basis> bases_of(const Run& run, const RowsByName& rows) {
  std::vector<Basis> bases;
  for (const RunPart& part : run.parts.empty() ? std::vector<RunPart>{{"idle"}} : run.parts) {
    const auto found = rows.find(Run{.parts = {{part.workload}}, .size = run.size}.name());
    if (found == rows.end()) return {};
    bases.push_back({found->second, part.intensity});
  }
  return bases;
}

double expected(const ColumnSpec& spec, const Run& run, const std::vector<Basis>& bases,
                std::span<const double> values) {
  if (spec.name == column::sm_clock && run.clock_mhz != 0) return run.clock_mhz;
  const double first = values[bases.front().row];
  if (!spec.is_activity()) return first;
  // A paced warp still holds its SM, and one SM at work still keeps the GPU busy.
  if (spec.name == "gr_active" || spec.name == "gpu_util") return first * run.duty;
  if (spec.name == "sm_active" || spec.name == "sm_occupancy") {
    return first * run.duty * run.sm_share;
  }
  double sum = 0;
  double most = spec.full_scale;
  for (const Basis& basis : bases) {
    sum += basis.intensity * values[basis.row];
    most = std::max(most, values[basis.row]);
  }
  return std::min(sum, most) * run.duty * run.sm_share;
}

}  // namespace

Samples forecast(const std::vector<Run>& runs, const Samples& measured) {
  RowsByName rows;
  for (std::size_t row = 0; row < measured.size(); ++row) {
    rows.emplace(measured.text_at(column::workload, row), row);
  }
  Samples counters(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::vector<Basis> bases = bases_of(runs[i], rows);
    for (const ColumnSpec& spec : schema()) {
      if (bases.empty() || spec.role != Role::counter || !measured.has(spec.name)) continue;
      counters.add_numbers(spec.name)[i] =
          expected(spec, runs[i], bases, measured.numbers(spec.name));
    }
  }
  return counters;
}

std::optional<std::size_t> most_informative(const std::vector<Run>& runs, const Samples& measured,
                                            const Model& model) {
  const Samples counters = forecast(runs, measured);
  if (counters.column_names().empty()) return {};
  return suggest(model, counters, 1).rows.front().row;
}

}  // namespace wattbridge

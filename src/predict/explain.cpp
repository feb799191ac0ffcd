#include "wattbridge/explain.hpp"

#include <algorithm>
#include <numeric>

#include "core/columns.hpp"
#include "model/headed_model.hpp"
#include "model/physical/physical_estimator.hpp"
#include "model/predict_as_given.hpp"
#include "predict/predictor.hpp"

namespace wattbridge {
namespace {

/// A head moves the idle power by its own amount, and the other parts share the rest.
void follow_heads(const Model& model, Samples samples, std::vector<physical::Parts>& parts) {
  for (const ModelInput& input : model.info().inputs) {
    const ColumnSpec* spec = find_column(input.name);
    if (spec != nullptr && spec->is_activity())
      std::ranges::fill(samples.add_numbers(input.name), 0);
  }
  const std::vector<double> with = predict_as_given(model, samples).watts;
  const std::vector<double> without = predict_as_given(plain_model(model), samples).watts;
  for (std::size_t row = 0; row < parts.size(); ++row) {
    const auto work = std::span(parts[row]).subspan(1);
    const double work_w = std::accumulate(work.begin(), work.end(), 0.0);
    if (!(work_w > 0)) continue;
    const double more_w = std::min(parts[row][0] * (with[row] / without[row] - 1), work_w);
    parts[row][0] += more_w;
    for (double& watts : work) watts *= 1 - more_w / work_w;
  }
}

}  // namespace

Breakdown explain_prepared(const Model& model, const Samples& samples) {
  const physical::PhysicalEstimator& estimator =
      physical::estimator_of(model, "say where the watts go");
  const std::vector<double> watts = predict_as_given(model, samples).watts;
  std::vector<physical::Parts> parts = estimator.explain(model.input_columns(samples), watts);
  if (chooses_by_board(model)) follow_heads(model, samples, parts);
  const auto column = [&](physical::Part part) {
    std::vector<double> values(parts.size(), missing);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!is_missing(watts[row])) values[row] = parts[row][static_cast<std::size_t>(part)];
    }
    return values;
  };
  return {column(physical::Part::idle), column(physical::Part::compute),
          column(physical::Part::memory), column(physical::Part::transfer)};
}

Breakdown explain(const Model& model, const Samples& samples) {
  Samples prepared = samples;
  Predictor(model).prepare(prepared);
  return explain_prepared(model, prepared);
}

}  // namespace wattbridge

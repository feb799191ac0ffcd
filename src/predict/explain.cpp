#include "wattbridge/explain.hpp"

#include "model/physical/physical_estimator.hpp"
#include "model/predict_as_given.hpp"
#include "predict/predictor.hpp"

namespace wattbridge {

Breakdown explain_prepared(const Model& model, const Samples& samples) {
  const physical::PhysicalEstimator& estimator =
      physical::estimator_of(model, "say where the watts go");
  const std::vector<double> watts = predict_as_given(model, samples).watts;
  const std::vector<physical::Parts> parts = estimator.explain(model.input_columns(samples), watts);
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

#include "study/learners.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/boosting.hpp"
#include "model/gated/mlp.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t boosting_rounds = 150;
constexpr double learning_rate = 0.1;

InputMatrix view_of(const Matrix& features, std::span<const std::string> names) {
  return {features.rows(), names, {features.data(), features.rows() * features.columns()}};
}

void check_predictions(std::span<const double> watts, std::size_t rows) {
  if (watts.size() != rows) {
    throw Error(fmt::format("the base regressor returned {} for {}",
                            count_of(watts.size(), "prediction"), count_of(rows, "row")),
                "It must return one value in watts for each row");
  }
  if (!std::ranges::all_of(watts, [](double value) { return std::isfinite(value); })) {
    throw Error("the base regressor returned a prediction that is not finite",
                "It must return one value in watts for each row");
  }
}

}  // namespace

Learned learn_trees(const Examples& examples, std::uint64_t seed) {
  return [trees = gated::boost(examples.features, examples.watts, boosting_rounds, seed,
                               learning_rate)](const Matrix& features) {
    return trees.predict(features);
  };
}

Learned learn_mlp(const Examples& examples, std::uint64_t seed) {
  return [mlp = gated::fit_mlp(examples.features, examples.watts, {}, seed).fitted](
             const Matrix& features) { return mlp.predict(features); };
}

Learned learn_base(const Examples& examples, const StudyOptions& options, std::uint64_t seed) {
  if (!options.base) return learn_trees(examples, seed);
  FittedRegressor fitted =
      options.base(view_of(examples.features, examples.names), examples.watts, seed);
  if (!fitted) throw Error("the base regressor's fit returned no function to predict with");
  return [fitted = std::move(fitted), names = examples.names](const Matrix& features) {
    std::vector<double> watts = fitted(view_of(features, names));
    check_predictions(watts, features.rows());
    return watts;
  };
}

}  // namespace wattbridge

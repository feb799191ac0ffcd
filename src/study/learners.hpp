#pragma once

#include <functional>
#include <string>
#include <vector>

#include "numeric/matrix.hpp"
#include "wattbridge/study.hpp"

namespace wattbridge {

/// Watts from features.
using Learned = std::function<std::vector<double>(const Matrix& features)>;

struct Examples {
  Matrix features;
  std::vector<double> watts;
  std::vector<std::string> names{};  ///< Of the features.
};

/// Boosted trees with the settings of `train --method gated`, for a fixed number of rounds:
/// early stopping would multiply the cost of hundreds of fits by ten.
Learned learn_trees(const Examples& examples, std::uint64_t seed);

Learned learn_mlp(const Examples& examples, std::uint64_t seed);

/// The caller's regressor if the study has one, with its predictions checked, or else trees.
Learned learn_base(const Examples& examples, const StudyOptions& options, std::uint64_t seed);

}  // namespace wattbridge

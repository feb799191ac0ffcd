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

/// Boosted trees like those of `train --method gated`, but with a fixed number of larger steps in
/// place of early stopping, since a study fits hundreds of them.
Learned learn_trees(const Examples& examples, std::uint64_t seed);

Learned learn_mlp(const Examples& examples, std::uint64_t seed);

/// The caller's regressor if the study has one, with its predictions checked, or else trees.
Learned learn_base(const Examples& examples, const StudyOptions& options, std::uint64_t seed);

}  // namespace wattbridge

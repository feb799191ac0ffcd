#include "model/physical/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/board/board_physics.hpp"
#include "model/board/constants.hpp"
#include "model/row_flags.hpp"

namespace wattbridge::physical {
namespace {

/// Each borrowed surface adds to the cost of every prediction.
constexpr std::size_t most_borrowed = 2;

/// The datasheet counts as this many sources.
constexpr double datasheet_weight = 0.3;
/// A source of the very same part, with the same counters, counts as this many more.
constexpr double twin_weight = 20;
constexpr double twin_distance = 0.03;
/// How uncertain it is that a source's log offsets, and its correction, hold on the target.
constexpr double offset_trust_sd = 0.3;
constexpr double surface_trust_sd = 0.2;
/// The share of the datasheet's uncertainty that a twin removes. That of other sources is fitted.
constexpr double twin_narrowing = 0.5;

/// The activity counters that both have, as a share of those that either has.
double overlap(const SourcePrior& source, const std::vector<Input>& inputs) {
  double both = 0;
  double either = static_cast<double>(std::ranges::count_if(source.inputs, measures_activity));
  for (const Input& input : inputs) {
    if (input.is_activity()) (std::ranges::count(source.inputs, input.name) > 0 ? both : either)++;
  }
  return both / std::max(either, 1.0);
}

/// How much a source counts on one target. What each term draws, idle included, depends on which
/// other counters share the load, and vendors mean different things by a counter of one name.
double relevance(const SourcePrior& source, const Gpu& gpu, const std::vector<Input>& inputs) {
  if (!same_maker(source.gpu, gpu)) return 0;
  const double distance = architectural_distance(gpu, source.gpu);
  const double shared = overlap(source, inputs);
  const double apart = std::hypot(distance, std::log(gpu.tdp_w / source.gpu.tdp_w)) / twin_distance;
  const double twin = twin_weight * std::exp(-apart * apart) * std::pow(shared, 8);
  return shared * shared + twin;
}

/// The source's correction as a function of the target's inputs. Empty if the target lacks any.
Surface borrow(const SourcePrior& source, const std::vector<Input>& inputs) {
  const Surface& surface = source.correction;
  std::vector<std::size_t> on_target;
  for (const std::size_t input : surface.inputs()) {
    const auto found = std::ranges::find(inputs, source.inputs[input], &Input::name);
    if (found == inputs.end()) return {};
    on_target.push_back(found - inputs.begin());
  }
  if (on_target.empty() || surface.size() == 0) return {};
  return {std::move(on_target), surface.centres(), surface.weights()};
}

void learn_coefficients(Gaussian& belief, const Equation& equation, const Gpu& gpu,
                        std::span<const SourcePrior> sources) {
  const std::vector<std::string> names = equation.coefficient_names();
  Vector shift(names.size());
  Vector weights(names.size(), datasheet_weight);
  // Even a source that counts for nothing shows a way in which GPUs can differ.
  constexpr double least_share = 0.005;
  double total = 0;
  for (const SourcePrior& source : sources) {
    total += relevance(source, gpu, equation.inputs()) + least_share;
  }
  for (const SourcePrior& source : sources) {
    const double weight = relevance(source, gpu, equation.inputs());
    Vector log_offset(names.size());
    // The limit is a setting of each board, so nothing is learned about it.
    for (std::size_t k = 0; k < equation.limit_index(); ++k) {
      const auto found = source.log_offsets.find(names[k]);
      if (found == source.log_offsets.end()) continue;
      log_offset[k] = found->second;
      shift[k] += weight * log_offset[k];
      weights[k] += weight;
    }
    const double share = (weight + least_share) / total;
    add_outer(belief.covariance, offset_trust_sd * offset_trust_sd * share, log_offset);
  }
  // Where a twin has been measured, only the differences between boards are left to learn.
  Vector kept(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    belief.mean[k] += shift[k] / weights[k];
    const double narrowing =
        weights[k] > twin_weight / 2 ? twin_narrowing : physics_constants().source_narrowing;
    kept[k] = 1 - narrowing * (1 - datasheet_weight / weights[k]);
  }
  for (std::size_t j = 0; j < names.size(); ++j) {
    for (std::size_t i = 0; i < names.size(); ++i) belief.covariance(i, j) *= kept[i] * kept[j];
  }
}

void borrow_surfaces(Prior& prior, const Gpu& gpu, std::span<const SourcePrior> sources) {
  const std::vector<Input>& inputs = prior.trend.equation.inputs();
  std::multimap<double, const SourcePrior*, std::greater<>> ranked;
  for (const SourcePrior& source : sources) {
    ranked.emplace(relevance(source, gpu, inputs), &source);
  }
  Vector weights;
  for (const auto& [weight, source] : ranked) {
    if (weights.size() == most_borrowed) break;
    Surface surface = borrow(*source, inputs);
    if (surface.size() == 0) continue;
    prior.trend.borrowed.push_back(std::move(surface));
    weights.push_back(weight);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), datasheet_weight);
  for (const double weight : weights) {
    append_parameter(prior.belief, weight / total, surface_trust_sd);
  }
}

}  // namespace

void append_parameter(Gaussian& belief, double mean, double sd) {
  const std::size_t size = belief.mean.size();
  Matrix grown(size + 1, size + 1);
  for (std::size_t k = 0; k < size; ++k) {
    std::ranges::copy(belief.covariance.column(k), grown.column(k).begin());
  }
  grown(size, size) = sd * sd;
  belief.mean.push_back(mean);
  belief.covariance = std::move(grown);
}

Prior informed_prior(const DatasheetPrior& datasheet, const Gpu& gpu,
                     std::span<const SourcePrior> sources) {
  Prior prior = {{datasheet.equation, {}}, datasheet.belief};
  learn_coefficients(prior.belief, datasheet.equation, gpu, sources);
  borrow_surfaces(prior, gpu, sources);
  return prior;
}

}  // namespace wattbridge::physical

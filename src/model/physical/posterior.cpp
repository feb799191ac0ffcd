#include "model/physical/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "numeric/folds.hpp"

namespace wattbridge::physical {
namespace {

/// Keeps interpolation between centres stable enough for single precision.
constexpr double centre_jitter = 1e-3;
/// A lone label brings back half of its offset, which may be noise. A program with several brings
/// back nearly all, or a few that draw twice as much as the rest would be a tenth too low.
constexpr double lone_ridge = 1;
constexpr double program_ridge = 0.1;

/// Each next centre is the observation that those before it describe worst.
std::vector<std::size_t> choose_centres(const Matrix& similarity) {
  std::vector<std::size_t> order(similarity.rows());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t count = std::min(order.size(), most_centres);
  Matrix left = similarity;
  for (auto next = order.begin(); next != order.begin() + static_cast<std::ptrdiff_t>(count);
       ++next) {
    std::iter_swap(next, std::ranges::max_element(next, order.end(), {},
                                                  [&](std::size_t i) { return left(i, i); }));
    const Vector column(left.column(*next).begin(), left.column(*next).end());
    add_outer(left, -1 / (column[*next] + centre_jitter), column);
  }
  order.resize(count);
  return order;
}

/// Centres by observations: each observation as a blend of the centres.
Matrix blend_of(const Matrix& similarity, std::span<const std::size_t> centres) {
  if (centres.size() == similarity.rows()) {
    Matrix itself(centres.size(), centres.size());
    for (std::size_t k = 0; k < centres.size(); ++k) itself(k, centres[k]) = 1;
    return itself;
  }
  Matrix among = principal_block(similarity, centres);
  for (std::size_t i = 0; i < among.rows(); ++i) among(i, i) += centre_jitter;
  return product(inverse(among), similarity.select_rows(centres));
}

/// Observations by features: times a row's features, it gives their covariance with that row.
Matrix link_to_features(const Prior& prior, const Inference& inference, const Matrix& mix) {
  const Matrix through_trend = product(inference.gradients, prior.belief.covariance);
  const std::size_t parameters = through_trend.columns();
  Matrix link(mix.columns(), parameters + mix.rows());
  for (std::size_t i = 0; i < link.rows(); ++i) {
    for (std::size_t k = 0; k < parameters; ++k) link(i, k) = through_trend(i, k);
    for (std::size_t k = 0; k < mix.rows(); ++k) {
      link(i, parameters + k) =
          inference.variances.correction * inference.error_scales[i] * mix(k, i);
    }
  }
  return link;
}

/// Rows to predict carry no group, so the groups' offsets would be lost. Where many labels show
/// that the counters give a group away, these weights bring its offset back.
Vector offset_weights(std::span<const Observation> observations, const Inference& inference) {
  std::map<std::size_t, double> offset_of_group;
  std::map<std::size_t, std::size_t> size_of_group;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    ++size_of_group[observations[i].group];
    offset_of_group[observations[i].group] +=
        inference.variances.group * inference.error_scales[i] * inference.weights[i];
  }
  Vector offsets(observations.size());
  Matrix system = inference.similarity;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    offsets[i] = offset_of_group[observations[i].group];
    const double ridge = size_of_group[observations[i].group] > 1 ? program_ridge : lone_ridge;
    system(i, i) += ridge + inference.outlier_variance[i] / inference.variances.correction;
  }
  return solve(system, offsets);
}

/// With fewer centres than observations, these come nearest to the exact correction at them all.
Vector correction_weights(std::span<const Observation> observations, const Inference& inference,
                          std::span<const std::size_t> centres) {
  Vector exact = inference.weights;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    exact[i] *= inference.variances.correction * inference.error_scales[i];
    exact[i] += observations[i].anchor_weight.value_or(0);
  }
  add_scaled(1, offset_weights(observations, inference), exact);
  if (centres.size() == exact.size()) return take(exact, centres);
  const Matrix near = inference.similarity.select_rows(centres);
  Matrix normal = product(near, transposed(near));
  add_matrix(normal, centre_jitter, principal_block(inference.similarity, centres));
  for (std::size_t k = 0; k < normal.rows(); ++k) normal(k, k) += 1e-6;  // Centres may coincide.
  return solve(normal, product(near, product(inference.similarity, exact)));
}

Surface make_surface(const Equation& equation, std::span<const Observation> observations,
                     std::span<const std::size_t> centres, Vector weights) {
  std::vector<std::size_t> inputs;
  for (std::size_t k = 0; k < equation.inputs().size(); ++k) {
    if (equation.inputs()[k].kind != InputKind::state) inputs.push_back(k);
  }
  Matrix places(centres.size(), inputs.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      places(i, k) = observations[centres[i]].point.place[inputs[k]];
    }
  }
  return {std::move(inputs), std::move(places), std::move(weights)};
}

}  // namespace

Posterior summarise(const Prior& prior, std::span<const Observation> observations,
                    const Inference& inference) {
  const std::vector<std::size_t> centres = choose_centres(inference.similarity);
  const auto first = std::span(centres).first(std::min(centres.size(), most_variance_centres));
  const Matrix link = link_to_features(prior, inference, blend_of(inference.similarity, first));
  const std::size_t parameters = inference.parameters.size();

  const Matrix learned = cross_product(link, product(inference.precision, link));
  Matrix update(learned.rows(), learned.rows());
  for (std::size_t j = 0; j < update.rows(); ++j) {
    for (std::size_t i = 0; i <= j; ++i) {
      const double before = j < parameters ? prior.belief.covariance(i, j) : 0;
      update(i, j) = update(j, i) = before - learned(i, j);
    }
  }

  return {.trend = prior.trend,
          .parameters = inference.parameters,
          .correction = make_surface(prior.trend.equation, observations, centres,
                                     correction_weights(observations, inference, centres)),
          .update = std::move(update),
          .variances = inference.variances};
}

}  // namespace wattbridge::physical

#include "model/physical/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wattbridge::physical {
namespace {

/// Keeps interpolation between centres stable enough for single precision.
constexpr double centre_jitter = 1e-3;

/// Takes, again and again, the observation that those taken so far describe worst.
std::vector<std::size_t> choose_centres(const Matrix& similarity) {
  Matrix left = similarity;
  std::vector<std::size_t> chosen;
  while (chosen.size() < most_centres) {
    std::size_t next = 0;
    for (std::size_t i = 0; i < left.rows(); ++i) {
      if (left(i, i) > left(next, next)) next = i;
    }
    if (left(next, next) < centre_jitter) break;
    chosen.push_back(next);
    const Vector column(left.column(next).begin(), left.column(next).end());
    add_outer(left, -1 / column[next], column);
  }
  return chosen;
}

struct Centres {
  std::vector<std::size_t> observations;
  Matrix mix;  ///< Centres by observations: each observation as a blend of the centres.
};

Centres find_centres(const Matrix& similarity) {
  const std::size_t size = similarity.rows();
  if (size <= most_centres) {
    Centres all = {std::vector<std::size_t>(size), Matrix(size, size)};
    std::iota(all.observations.begin(), all.observations.end(), 0);
    for (std::size_t i = 0; i < size; ++i) all.mix(i, i) = 1;
    return all;
  }
  std::vector<std::size_t> chosen = choose_centres(similarity);
  Matrix among = principal_block(similarity, chosen);
  for (std::size_t i = 0; i < among.rows(); ++i) among(i, i) += centre_jitter;
  Matrix mix = product(inverse(among), similarity.select_rows(chosen));
  return {std::move(chosen), std::move(mix)};
}

/// Observations by features: times a row's features, it gives their covariance with that row.
Matrix link_to_features(const Prior& prior, const Inference& inference, const Matrix& mix) {
  const Matrix through_trend = product(inference.gradients, prior.belief.covariance);
  const std::size_t parameters = through_trend.columns();
  Matrix link(mix.columns(), parameters + mix.rows());
  for (std::size_t i = 0; i < link.rows(); ++i) {
    for (std::size_t k = 0; k < parameters; ++k) link(i, k) = through_trend(i, k);
    for (std::size_t k = 0; k < mix.rows(); ++k) {
      link(i, parameters + k) = inference.variances.correction * inference.reaches[i] * mix(k, i);
    }
  }
  return link;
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
  const Centres centres = find_centres(inference.similarity);
  const Matrix link = link_to_features(prior, inference, centres.mix);
  const std::size_t parameters = inference.parameters.size();

  const Matrix learned = cross_product(link, product(inference.precision, link));
  Matrix update(learned.rows(), learned.rows());
  for (std::size_t j = 0; j < update.rows(); ++j) {
    for (std::size_t i = 0; i <= j; ++i) {
      const double before = j < parameters ? prior.belief.covariance(i, j) : 0;
      update(i, j) = update(j, i) = before - learned(i, j);
    }
  }

  Vector weights = cross_product(link, inference.weights);
  weights.erase(weights.begin(), weights.begin() + static_cast<std::ptrdiff_t>(parameters));
  return {.trend = prior.trend,
          .parameters = inference.parameters,
          .correction = make_surface(prior.trend.equation, observations, centres.observations,
                                     std::move(weights)),
          .update = std::move(update),
          .variances = inference.variances};
}

}  // namespace wattbridge::physical

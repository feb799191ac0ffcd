#include "model/physical/inference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wattbridge::physical {
namespace {

// Typical errors in log(watts). The labels rescale them together: fitting each on its own does
// worse on unseen workloads.
constexpr double correction_sd = 0.075;
constexpr double group_sd = 0.05;
constexpr double noise_sd = 0.025;
/// The standard deviation of the logarithm of that scale.
constexpr double scale_sd = 0.4;
/// Raw logs are far noisier than means over runs, so the noise alone may also grow, never shrink.
constexpr double extra_noise_sd = 0.35;

/// A label that the others contradict by more standard deviations than this loses weight.
constexpr double outlier_sds = 4;
/// In a change of load, the counters and the sensor often show different moments. Such rows are all
/// that lies between the steady loads, so a mistimed one would set the power of all work there.
constexpr double fleeting_outlier_sds = 2.5;
/// Beyond two labels and this share of them, they are a mode of the GPU and no fault of the sensor.
constexpr double most_outlier_share = 0.05;
/// A lower bound is this loose, and gives way ever more where the others predict above it.
constexpr double bound_sd = 0.2;
constexpr double bound_give = 3;
constexpr double most_idle_scale = 0.5;
constexpr double fewest_idle_rows = 5;
/// Otherwise the fit can explain odd labels away with a limit far under the real one.
constexpr double most_limit_drop = 0.1;
constexpr double most_parameter_move = 8;
constexpr int rounds = 5;

Vector difference(std::span<const double> a, std::span<const double> b) {
  Vector result(a.size());
  std::ranges::transform(a, b, result.begin(), std::minus());
  return result;
}

double variance(double typical_sd, double log_scale) {
  return typical_sd * typical_sd * std::exp(2 * log_scale);
}

/// Of the labels' log-probability, in the logarithm of a standard deviation.
struct Evidence {
  double slope = 0;
  double curvature = 0;
};

struct Linearisation {
  Vector residuals;
  Matrix gradients;
  Vector error_scales;
};

/// Alternates between the parameters, the weight of each label and the scale of the errors.
class Solver {
 public:
  Solver(const Prior& prior, std::span<const Observation> observations,
         const Inheritance& inheritance)
      : prior_(prior),
        inheritance_(inheritance),
        observations_(observations),
        size_(observations.size()),
        prior_precision_(inverse(prior.belief.covariance)) {
    state_.parameters = prior.belief.mean;
    state_.outlier_variance.resize(size_);
    state_.similarity = Matrix(size_, size_);
    for (std::size_t j = 0; j < size_; ++j) {
      for (std::size_t i = 0; i < size_; ++i) {
        state_.similarity(i, j) =
            similarity(observations[i].point.place, observations[j].point.place);
      }
    }
    line_ = linearise(state_.parameters);
  }

  void fit_parameters(int most_steps) {
    state_.variances = {variance(correction_sd, log_scale_), variance(group_sd, log_scale_),
                        variance(noise_sd, log_scale_ + log_extra_noise_)};
    if (inheritance_.variances) state_.variances = *inheritance_.variances;
    state_.error_scales = line_.error_scales;
    error_precision_ = inverse(error_covariance());
    for (int step = 0; step < most_steps && improve(); ++step) {
    }
    integrate_parameters();
  }

  /// Gives extra variance to labels that lie beyond `outlier_sds` of what the others predict.
  /// The worst goes first, so that it cannot make its neighbours look wrong.
  void reweigh_labels() {
    for (std::size_t i = 0; i < size_; ++i) {
      if (!observations_[i].is_lower_bound) continue;
      const double above = bound_give * std::min(state_.weights[i] / state_.precision(i, i), 0.0);
      add_outlier_variance(i, above * above - state_.outlier_variance[i]);
    }
    for (std::size_t pass = 0; pass < 1 + size_ / 10; ++pass) {
      std::size_t worst = 0;
      double change = 0;
      double effect = 0.1;
      const double allowed = outlier_rows_allowed();
      for (std::size_t i = 0; i < size_; ++i) {
        const bool is_new = state_.outlier_variance[i] == 0;
        if (!is_reading(i) || (is_new && observations_[i].rows > allowed)) continue;
        const double step = wanted_outlier_variance(i) - state_.outlier_variance[i];
        if (std::abs(step) * state_.precision(i, i) <= effect) continue;
        worst = i;
        change = step;
        effect = std::abs(step) * state_.precision(i, i);
      }
      if (change == 0) return;
      add_outlier_variance(worst, change);
    }
  }

  /// What an idle GPU draws depends on a state that counters may not show. Idle rows that differ
  /// get a variance of their own, so that they do not set the scale of the busy ones' errors.
  /// Returns whether they have one.
  bool allow_for_idle_states() {
    double excess = 0;
    double count = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!is_idle(i)) continue;
      const double miss = state_.weights[i] / state_.precision(i, i);
      excess += miss * miss - 1 / state_.precision(i, i);
      ++count;
    }
    if (count >= fewest_idle_rows) idle_variance_ = std::max(idle_variance_ + excess / count, 0.0);
    return idle_variance_ > 0;
  }

  /// One Newton step towards the scales that make the labels most probable.
  void rescale() {
    const Evidence all = evidence_on(state_.variances);
    const Evidence noise = evidence_on({.noise = state_.variances.noise});
    const double scale_pull = 1 / (scale_sd * scale_sd);
    const double noise_pull = 1 / (extra_noise_sd * extra_noise_sd);
    const double slope = all.slope - scale_pull * log_scale_;
    const double curvature = all.curvature + scale_pull;
    const double coupling = noise.curvature / curvature;
    const double wanted = (noise.slope - noise_pull * log_extra_noise_ - coupling * slope) /
                          (noise.curvature * (1 - coupling) + noise_pull);
    const double noise_step = std::max(wanted, -log_extra_noise_);
    log_extra_noise_ += noise_step;
    log_scale_ += slope / curvature - coupling * noise_step;
  }

  Inference take_result() {
    state_.gradients = std::move(line_.gradients);
    if (!inheritance_.variances) {
      state_.extra_noise = state_.variances.noise - variance(noise_sd, log_scale_);
    }
    return std::move(state_);
  }

 private:
  bool is_reading(std::size_t i) const {
    return !observations_[i].is_lower_bound && !observations_[i].anchor_weight;
  }

  bool is_idle(std::size_t i) const {
    const double log_limit = state_.parameters[prior_.trend.equation.limit_index()];
    return is_reading(i) && state_.error_scales[i] < most_idle_scale &&
           observations_[i].log_watts < log_limit - std::numbers::ln2;
  }

  /// How many more rows may lose weight.
  double outlier_rows_allowed() const {
    double rows = 0;
    double taken = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!is_reading(i)) continue;
      rows += observations_[i].rows;
      if (state_.outlier_variance[i] > 0) taken += observations_[i].rows;
    }
    return std::max(2.0, most_outlier_share * rows) - taken;
  }

  Linearisation linearise(std::span<const double> parameters) const {
    Linearisation line = {Vector(size_), Matrix(size_, parameters.size()), Vector(size_)};
    const Vector coefficients = prior_.trend.coefficients(parameters);
    Vector gradient(parameters.size());
    for (std::size_t i = 0; i < size_; ++i) {
      const Level level = prior_.trend.evaluate(coefficients, observations_[i].point, gradient);
      line.residuals[i] = observations_[i].log_watts - level.log_watts;
      line.error_scales[i] = level.error_scale;
      for (std::size_t k = 0; k < gradient.size(); ++k) line.gradients(i, k) = gradient[k];
    }
    return line;
  }

  Matrix covariance_of(const Variances& variances) const {
    const auto& [correction, group, noise] = variances;
    Matrix covariance(size_, size_);
    for (std::size_t j = 0; j < size_; ++j) {
      for (std::size_t i = 0; i < size_; ++i) {
        const double shared = observations_[i].group == observations_[j].group ? group : 0;
        covariance(i, j) = state_.error_scales[i] * state_.error_scales[j] *
                           (correction * state_.similarity(i, j) + shared);
      }
      covariance(j, j) += noise;
    }
    return covariance;
  }

  Evidence evidence_on(const Variances& variances) const {
    const Matrix errors = covariance_of(variances);
    double expected = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      expected += dot(errors.column(i), state_.precision.column(i));
    }
    const double seen = dot(state_.weights, product(errors, state_.weights));
    return {seen - expected, seen + expected};
  }

  Matrix error_covariance() const {
    Matrix covariance = covariance_of(state_.variances);
    for (std::size_t i = 0; i < size_; ++i) {
      covariance(i, i) += observations_[i].imputation_variance + state_.outlier_variance[i];
      if (is_idle(i)) covariance(i, i) += idle_variance_;
      if (observations_[i].is_lower_bound) covariance(i, i) += bound_sd * bound_sd;
      for (std::size_t j = 0; j < size_ && observations_[i].anchor_weight; ++j) {
        if (!observations_[j].anchor_weight) continue;
        covariance(j, i) += inheritance_.drift_variance * (1 + state_.similarity(j, i));
      }
    }
    return covariance;
  }

  double cost(std::span<const double> parameters, const Linearisation& line) const {
    const Vector moved = difference(parameters, prior_.belief.mean);
    return dot(line.residuals, product(error_precision_, line.residuals)) +
           dot(moved, product(prior_precision_, moved));
  }

  /// The precision of the parameters, given `weighted` = error precision times gradients.
  Matrix curvature(const Matrix& weighted) const {
    Matrix result = cross_product(line_.gradients, weighted);
    add_matrix(result, 1, prior_precision_);
    return result;
  }

  Vector moved_by(std::span<const double> step, double length) const {
    Vector parameters = state_.parameters;
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      const double centre = prior_.belief.mean[k];
      const bool is_limit = k == prior_.trend.equation.limit_index();
      parameters[k] = std::clamp(parameters[k] + length * step[k],
                                 centre - (is_limit ? most_limit_drop : most_parameter_move),
                                 centre + most_parameter_move);
    }
    return parameters;
  }

  /// A Gauss-Newton step. Returns whether it gained enough to try another.
  bool improve() {
    const Matrix weighted = product(error_precision_, line_.gradients);
    const Vector moved = difference(state_.parameters, prior_.belief.mean);
    const Vector step = solve(
        curvature(weighted),
        difference(cross_product(weighted, line_.residuals), product(prior_precision_, moved)));
    double length = 1;
    for (const double move : step) length = std::min(length, 1 / std::abs(move));
    const double before = cost(state_.parameters, line_);
    for (int attempt = 0; attempt < 8; ++attempt, length /= 2) {
      Vector parameters = moved_by(step, length);
      Linearisation line = linearise(parameters);
      const double gain = before - cost(parameters, line);
      if (!(gain > 0)) continue;
      state_.parameters = std::move(parameters);
      line_ = std::move(line);
      return gain > 0.01;
    }
    return false;
  }

  /// Adds the parameters' uncertainty to that of the errors, by the Woodbury identity.
  void integrate_parameters() {
    const Matrix weighted = product(error_precision_, line_.gradients);
    state_.precision = error_precision_;
    add_matrix(state_.precision, -1,
               product(product(weighted, inverse(curvature(weighted))), transposed(weighted)));
    const Vector back = product(line_.gradients, difference(prior_.belief.mean, state_.parameters));
    state_.weights = product(state_.precision, difference(line_.residuals, back));
  }

  double wanted_outlier_variance(std::size_t i) const {
    const double miss = state_.weights[i] / state_.precision(i, i);
    const double expected = std::max(1 / state_.precision(i, i) - state_.outlier_variance[i], 1e-9);
    const double sds = observations_[i].is_fleeting ? fleeting_outlier_sds : outlier_sds;
    const double excess = miss * miss / (sds * sds * expected);
    // Squaring it leaves a gross error with less pull than a slight one.
    return std::clamp((excess * excess - 1) * expected, 0.0, miss * miss);
  }

  void add_outlier_variance(std::size_t i, double change) {
    const auto view = state_.precision.column(i);
    const Vector column(view.begin(), view.end());
    const double factor = change / (1 + change * column[i]);
    const double weight = state_.weights[i];
    for (std::size_t k = 0; k < size_; ++k) state_.weights[k] -= factor * weight * column[k];
    add_outer(state_.precision, -factor, column);
    state_.outlier_variance[i] += change;
  }

  const Prior& prior_;
  Inheritance inheritance_;
  std::span<const Observation> observations_;
  std::size_t size_;
  Matrix prior_precision_;
  Matrix error_precision_;
  Linearisation line_;
  Inference state_;
  double idle_variance_ = 0;
  double log_scale_ = 0;
  double log_extra_noise_ = 0;
};

}  // namespace

Inference infer(const Prior& prior, std::span<const Observation> observations,
                const Progress& progress, const Inheritance& inheritance) {
  Solver solver(prior, observations, inheritance);
  for (int round = 0; round < rounds; ++round) {
    if (progress) progress("fitting", round, rounds + 1);
    // The first round only gets near, so that a wrong label is found before it bends the trend.
    solver.fit_parameters(round == 0 ? 2 : 12);
    if (solver.allow_for_idle_states()) solver.fit_parameters(2);
    solver.reweigh_labels();
    if (!inheritance.variances) solver.rescale();
  }
  solver.fit_parameters(12);
  return solver.take_result();
}

}  // namespace wattbridge::physical

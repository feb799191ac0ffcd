#include "forecast/learner.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge::forecasting {
namespace {

// Variances of a miss: what all jobs share, what jobs that are alike share at each of two
// distances, what is a workload's own, and what a repeat would not show again.
constexpr double shared_variance = 2;
constexpr double alike_variance = 0.25;
constexpr double near_distance = 0.25;
constexpr double far_distance = 0.75;
constexpr double own_variance = 0.17;
constexpr double repeat_variance = 0.03;

/// One or two pairs cannot show how much of their miss others share, so more counts as their own.
constexpr double lone_variance = 3;

/// A miss whose square is over this many times the usual one is believed less.
constexpr double outlier_square = 3;
/// The variances above count for as much as this many measured programs.
constexpr double prior_programs = 4;
/// A change that is correlated less than this with the one asked about is of no use.
constexpr double least_correlation = 0.3;
/// Settings this close are one, and differ only by the drift of a free clock.
constexpr double same_setting = 0.02;
constexpr std::size_t most_pairs = 300;

/// The variance of the miss between two settings, which grows like a fractional Brownian motion.
/// The way to another part leads through the default setting of each.
double variogram(const Setting& a, const Setting& b) {
  const auto within_part = [](double clocks, double limits) {
    const double distance = std::sqrt(square(std::log(clocks)) + square(std::log(limits)));
    return distance * std::sqrt(distance);
  };
  if (a.part == b.part) return within_part(a.clock_mhz / b.clock_mhz, a.limit_w / b.limit_w);
  return 1 + within_part(a.clock_mhz / a.part->top_mhz, a.limit_w / a.part->gpu.tdp_w) +
         within_part(b.clock_mhz / b.part->top_mhz, b.limit_w / b.part->gpu.tdp_w);
}

bool changes_setting(const Change& change) {
  return variogram(change.from, change.to) > same_setting * std::sqrt(same_setting);
}

bool changes_limit(const Change& change) {
  const auto share = [](const Setting& setting) {
    return setting.limit_w / setting.part->gpu.tdp_w;
  };
  constexpr double sensor_overshoot = 0.04;
  return std::abs(share(change.from) - share(change.to)) > sensor_overshoot;
}

double correlation(const Change& a, const Change& b) {
  return (variogram(a.from, b.to) + variogram(a.to, b.from) - variogram(a.from, b.from) -
          variogram(a.to, b.to)) /
         (2 * std::sqrt(variogram(a.from, a.to) * variogram(b.from, b.to)));
}

/// 0 stands for a counter that the log lacks. Roots spread out the small values that most have.
std::vector<double> features_of(const Job& job) {
  const auto root_of = [&](const auto& figure) {
    return std::sqrt(std::fmax(job.busy_mean(figure), 0));
  };
  std::vector<double> features = {
      2 * std::log(job.power_w / job.part->gpu.tdp_w),
      root_of([](const Phase& phase) { return phase.reading().activity.busy(); }),
      1.5 * job.busy_mean([](const Phase& phase) { return phase.roofline().memory(); })};
  for (std::size_t k = Activity::sm; k < Activity::names.size(); ++k) {
    if (k == Activity::dram) continue;
    const bool is_pipe = k >= Activity::fp32;
    features.push_back(root_of([&](const Phase& phase) {
      return phase.reading().activity[k] / (is_pipe ? phase.roofline().busy() : 1);
    }));
  }
  return features;
}

double covariance(const Change& a, const Change& b, std::size_t pairs) {
  double distance = 0;
  for (std::size_t k = 0; k < a.features.size(); ++k) {
    distance += square(a.features[k] - b.features[k]) / 2;
  }
  const double alike =
      std::exp(-distance / square(near_distance)) + std::exp(-distance / square(far_distance));
  const double own = own_variance + lone_variance / square(static_cast<double>(pairs));
  return correlation(a, b) * a.effect * b.effect *
         (shared_variance + alike_variance * alike + (a.job->name == b.job->name ? own : 0));
}

/// What a repeat of the change would not show again.
double noise_variance(const Change& change) { return repeat_variance + square(1 - change.effect); }

double effect_of(LogRatio prior) { return std::max(1 - repeat_sd / prior.sd, 0.0); }

/// How much wider the intervals must be to hold 90% of the programs when each is left out in turn.
double interval_scale(std::span<const Change> changes, const Matrix& precision,
                      const Vector& weights) {
  std::map<std::string_view, std::vector<std::size_t>> programs;
  for (std::size_t k = 0; k < changes.size(); ++k) {
    const std::string_view name = changes[k].job->name;
    programs[name.substr(0, name.rfind('/'))].push_back(k);
  }
  Vector errors;
  for (const auto& [name, own] : programs) {
    const Matrix held_out = inverse(principal_block(precision, own));
    for (std::size_t i = 0; i < own.size(); ++i) {
      double error = 0;
      for (std::size_t j = 0; j < own.size(); ++j) error += held_out(i, j) * weights[own[j]];
      errors.push_back(std::abs(error) / std::sqrt(held_out(i, i)));
    }
  }
  // The next program may be worse than any of so few.
  constexpr double level = 0.92;
  const auto count = static_cast<double>(programs.size());
  return std::sqrt((prior_programs + count * square(quantile(errors, level) / z_90)) /
                   (prior_programs + count));
}

}  // namespace

MissModel::MissModel(std::vector<Change> changes, const Vector& misses)
    : changes_(std::move(changes)) {
  const std::size_t size = changes_.size();
  Matrix prior(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      prior(i, j) = prior(j, i) = covariance(changes_[i], changes_[j], size);
    prior(i, i) += noise_variance(changes_[i]);
  }
  precision_ = inverse(prior);
  weights_ = product(precision_, misses);
  interval_scale_ = interval_scale(changes_, precision_, weights_);

  // A second fit, in which a run that the others cannot explain has more noise.
  constexpr double median_square_of_normal = 0.455;
  Vector squares(size);
  for (std::size_t i = 0; i < size; ++i) squares[i] = square(weights_[i]) / precision_(i, i);
  const auto count = static_cast<double>(size);
  const double usual = (count * quantile(squares, 0.5) / median_square_of_normal + prior_programs) /
                       (count + prior_programs);
  for (std::size_t i = 0; i < size; ++i) {
    prior(i, i) +=
        (own_variance + repeat_variance) * std::max(squares[i] / usual / outlier_square - 1, 0.0);
  }
  precision_ = inverse(prior);
  weights_ = product(precision_, misses);
}

LogRatio MissModel::correct(Change change, LogRatio prior) const {
  change.effect = effect_of(prior);
  Vector shared(changes_.size());
  std::ranges::transform(changes_, shared.begin(), [&](const Change& known) {
    return covariance(change, known, shared.size());
  });
  const double variance = covariance(change, change, shared.size()) + noise_variance(change) -
                          dot(shared, product(precision_, shared));
  // Runs that say little about this change leave its interval as it was.
  const double sd = std::min(interval_scale_ * std::sqrt(variance), std::max(interval_scale_, 1.0));
  return {prior.mean + prior.sd * dot(shared, weights_), prior.sd * sd};
}

Learner::Learner(std::vector<Job> runs) {
  std::map<std::string, std::vector<Run>> by_name;
  for (Job& job : runs) {
    const Setting setting = job.complete({.part = job.part, .limit_w = job.logged_limit_w()});
    std::vector<Run>& own = by_name[job.name];
    own.push_back({std::move(job), setting});
  }
  for (auto& [name, own] : by_name) {
    const Setting first = own.front().setting;
    const auto differs = [&](const Run& run) {
      return changes_setting({.from = first, .to = run.setting});
    };
    if (std::ranges::any_of(own, differs)) workloads_.push_back(std::move(own));
  }
}

/// From each workload, the one pair of runs that is most like the change asked about.
Learner::Models Learner::fit(const Change& asked) const {
  std::vector<std::pair<Change, const Job*>> pairs;
  for (const std::vector<Run>& runs : workloads_) {
    const Run& from = *std::ranges::min_element(
        runs, {}, [&](const Run& run) { return variogram(run.setting, asked.from); });
    const auto likeness = [&](const Run& run) {
      const Change change{.from = from.setting, .to = run.setting};
      return changes_setting(change) ? correlation(change, asked) : 0;
    };
    const Run& to = *std::ranges::max_element(runs, {}, likeness);
    if (likeness(to) < least_correlation) continue;
    pairs.push_back({{&from.job, from.setting, to.setting, features_of(from.job)}, &to.job});
  }
  std::ranges::stable_sort(pairs, std::greater(),
                           [&](const auto& pair) { return correlation(pair.first, asked); });
  if (pairs.size() > most_pairs) pairs.resize(most_pairs);

  Models models;
  std::array<std::vector<Change>, 2> changes;
  std::array<Vector, 2> misses;
  for (const auto& [change, after] : pairs) {
    const Job& before = *change.job;
    const Outcome prior = before.at(change.to);
    const auto add = [&, &change = change](std::size_t k, double ratio, LogRatio expected) {
      if (is_missing(ratio)) return;
      changes[k].emplace_back(change).effect = effect_of(expected);
      misses[k].push_back((std::log(ratio) - expected.mean) / expected.sd);
    };
    if (before.is_measured() && after->is_measured()) {
      add(0, after->power_w / before.power_w, prior.power);
    }
    add(1, after->duration_s / before.duration_s, prior.time);
    models.saw_limit |= changes_limit(change);
  }
  if (!misses[0].empty()) models.power.emplace(std::move(changes[0]), misses[0]);
  if (!misses[1].empty()) models.time.emplace(std::move(changes[1]), misses[1]);
  return models;
}

/// Jobs whose settings are nearly equal share one fit.
const Learner::Models& Learner::models_for(const Change& change) {
  static const Models none;
  if (workloads_.empty() || !changes_setting(change)) return none;
  const auto rounded = [](Setting setting) {
    for (double* value : {&setting.clock_mhz, &setting.limit_w}) {
      *value = std::exp(std::round(std::log(*value) / same_setting) * same_setting);
    }
    return setting;
  };
  const Change asked{.from = rounded(change.from), .to = rounded(change.to)};
  if (!changes_setting(asked)) return none;
  const std::pair key{SettingKey(asked.from.part, asked.from.clock_mhz, asked.from.limit_w),
                      SettingKey(asked.to.part, asked.to.clock_mhz, asked.to.limit_w)};
  auto found = fitted_.find(key);
  if (found == fitted_.end()) {
    constexpr std::size_t most_kept = 128;
    if (fitted_.size() == most_kept) fitted_.clear();
    found = fitted_.emplace(key, fit(asked)).first;
  }
  return found->second;
}

Learner::Answer Learner::at(const Job& job, const Setting& setting) {
  Outcome outcome = job.at(setting);
  Change change{&job, job.complete({job.part}), job.complete(setting), features_of(job)};
  const Models* models = &models_for(change);
  const bool saw_limit = models->saw_limit;
  if (!saw_limit && changes_limit(change) && outcome.clock_mhz < change.to.clock_mhz) {
    // A limit acts through the clock, so runs at other clocks tell of it too. If the job draws more
    // at that clock than was thought, the limit holds it to a lower one.
    Setting limited = change.to;
    change.to.clock_mhz = outcome.clock_mhz;
    change.to.limit_w = setting.part == job.part ? change.from.limit_w : setting.part->gpu.tdp_w;
    models = &models_for(change);
    if (models->power) {
      const double more = models->power->correct(change, {0, outcome.power.sd}).mean;
      limited.limit_w /= std::exp(more);
      outcome = job.at(limited);
      outcome.power.mean += more;
    }
  } else if (models->power) {
    outcome.power = models->power->correct(change, outcome.power);
  }
  if (models->time) outcome.time = models->time->correct(change, outcome.time);
  return {outcome, models->power.has_value(), models->time.has_value(), saw_limit};
}

}  // namespace wattbridge::forecasting

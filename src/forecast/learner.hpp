#pragma once

#include <map>
#include <optional>
#include <vector>

#include "forecast/job.hpp"
#include "numeric/linear_algebra.hpp"

namespace wattbridge::forecasting {

/// A job that goes from one setting to another.
struct Change {
  const Job* job = nullptr;
  Setting from{};
  Setting to{};
  std::vector<double> features{};  ///< Jobs that are near each other in these behave alike.
  /// The share of the expected miss that is not noise. A limit that never binds teaches nothing.
  double effect = 1;
};

/// A Gaussian process on how far the datasheet's forecast missed some measured changes, in units of
/// that forecast's own standard deviation.
class MissModel {
 public:
  MissModel(std::vector<Change> changes, const Vector& misses);
  LogRatio correct(Change change, LogRatio prior) const;

 private:
  std::vector<Change> changes_;
  Matrix precision_;
  Vector weights_;
  double interval_scale_ = 1;
};

/// Corrects forecasts by what measured runs did in a like change.
class Learner {
 public:
  explicit Learner(std::vector<Job> runs);

  /// How many workloads were measured at two settings or more.
  std::size_t paired_workloads() const { return workloads_.size(); }

  struct Answer {
    Outcome outcome;
    bool learned_power = false;
    bool learned_time = false;
    bool saw_limit = false;  ///< Runs were measured under such a limit.
  };
  Answer at(const Job& job, const Setting& setting);

 private:
  struct Run {
    Job job;
    Setting setting;
  };
  struct Models {
    std::optional<MissModel> power{};
    std::optional<MissModel> time{};
    bool saw_limit = false;
  };
  using SettingKey = std::tuple<const Part*, double, double>;

  const Models& models_for(const Change& change);
  Models fit(const Change& asked) const;

  std::vector<std::vector<Run>> workloads_;
  std::map<std::pair<SettingKey, SettingKey>, Models> fitted_;
};

}  // namespace wattbridge::forecasting

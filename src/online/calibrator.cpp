#include "online/calibrator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "predict/prediction_queue.hpp"

namespace wattbridge::online {
namespace {

// The wait between fits starts at this many labels, and doubles up to four times.
constexpr std::size_t first_wait = 6;
constexpr std::size_t most_doublings = 4;
// A model this good is left alone.
constexpr double good_enough = 0.01;
// A candidate must win clearly, or noise alone would swap models.
constexpr double winning_ratio = 0.9;
// The model's error differs between unlike kinds of work, by about this much per unit of distance.
constexpr double slack_per_distance = 0.1;

double measured_over_predicted(const Model& model, const Label& label) {
  return label.watts / predict_row(model, label.counters).watts;
}

double relative_error(const Model& model, const Label& label) {
  return std::abs(1 / measured_over_predicted(model, label) - 1);
}

}  // namespace

Calibrator::Calibrator(const Samples& labels) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    Label label{.watts = labels.number_at(column::power, row)};
    for (std::size_t k = 0; k < label.counters.values.size(); ++k) {
      label.counters.values[k] = labels.number_at(counter_specs()[k].name, row);
    }
    if (!is_missing(label.watts)) reservoir_.add(label);
  }
}

Outcome Calibrator::observe(const Label& label, const Model& serving) {
  const double ratio = measured_over_predicted(serving, label);
  if (is_missing(ratio)) return {};
  const double error = std::abs(1 / ratio - 1);
  ++labels_since_fit_;
  error_since_fit_ += error;

  if (const auto drift = learn(label, serving, ratio)) {
    trial_.reset();
    fit_outdated_ = fitting_;
    drifted_ = true;
    return {.drift = drift};
  }
  return {.swap = judge(label, error)};
}

/// Drift is judged against the nearest label, not the model alone: a new kind of work that the
/// model gets wrong is something to learn, and no reason to distrust the older labels.
std::optional<double> Calibrator::learn(const Label& label, const Model& serving, double ratio) {
  const auto neighbour = reservoir_.nearest(label.counters);
  const double change =
      neighbour ? std::log(ratio / measured_over_predicted(serving, *neighbour->label)) : missing;
  if (is_missing(change)) {
    reservoir_.add(label);
    return {};
  }
  if (!detector_.suspicious()) additions_before_doubt_ = reservoir_.additions();
  const bool familiar = neighbour->distance < Reservoir::same_work;
  const auto shift = detector_.add(change, slack_per_distance * neighbour->distance);
  if (shift) reservoir_.rescale(std::exp(*shift), additions_before_doubt_);
  // Averaging a doubtful label into its neighbour would erase the evidence.
  if (!familiar || !detector_.suspicious()) reservoir_.add(label);
  return shift ? std::optional(std::exp(*shift)) : std::nullopt;
}

std::optional<Outcome::Swap> Calibrator::judge(const Label& label, double serving_error) {
  if (!trial_) return {};
  trial_->candidate_error += relative_error(trial_->candidate, label) / trial_labels;
  trial_->serving_error += serving_error / trial_labels;
  if (++trial_->labels < trial_labels) return {};

  const Trial trial = *std::exchange(trial_, std::nullopt);
  if (!(trial.candidate_error < winning_ratio * trial.serving_error)) return {};
  return Outcome::Swap{.model = trial.candidate,
                       .old_error = trial.serving_error,
                       .new_error = trial.candidate_error};
}

std::optional<Samples> Calibrator::begin_fit() {
  if (fitting_ || trial_) return {};
  if (drifted_) {
    fits_ = 0;
  } else {
    if (labels_since_fit_ < first_wait << std::min(fits_, most_doublings)) return {};
    if (error_since_fit_ < good_enough * static_cast<double>(labels_since_fit_)) {
      labels_since_fit_ = 0;
      error_since_fit_ = 0;
      return {};
    }
    ++fits_;
  }
  fitting_ = true;
  drifted_ = false;
  labels_since_fit_ = 0;
  error_since_fit_ = 0;
  return reservoir_.table();
}

void Calibrator::propose(std::optional<Model> candidate) {
  fitting_ = false;
  if (std::exchange(fit_outdated_, false) || !candidate) return;
  trial_ = Trial{.candidate = std::move(*candidate)};
}

}  // namespace wattbridge::online

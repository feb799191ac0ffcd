#pragma once

#include <optional>

#include "online/drift.hpp"
#include "online/reservoir.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::online {

/// What one label led to.
struct Outcome {
  /// The factor by which the board's power has moved, for the same work.
  std::optional<double> drift{};

  struct Swap {
    Model model;
    /// Mean relative errors on the labels that came after the fit.
    double old_error;
    double new_error;
  };
  std::optional<Swap> swap{};
};

/// Decides, for one board, when to fit a model and whether to serve it. The caller does the fit.
class Calibrator {
 public:
  /// A candidate is judged on this many labels, all later than those that it was fitted on.
  static constexpr std::size_t trial_labels = 6;

  Calibrator() = default;
  /// Resumes from a table that `labels` gave.
  explicit Calibrator(const Samples& labels);

  Outcome observe(const Label& label, const Model& serving);

  /// The labels to fit, when a fit is due. None is due again until `propose` has been called.
  std::optional<Samples> begin_fit();
  /// Puts the result on trial. Nothing stands for a fit that failed.
  void propose(std::optional<Model> candidate);

  const Reservoir& labels() const { return reservoir_; }

 private:
  struct Trial {
    Model candidate;
    double candidate_error = 0;
    double serving_error = 0;
    std::size_t labels = 0;
  };

  std::optional<double> learn(const Label& label, const Model& serving, double ratio);
  std::optional<Outcome::Swap> judge(const Label& label, double serving_error);

  Reservoir reservoir_;
  DriftDetector detector_;
  std::uint64_t additions_before_doubt_ = 0;
  std::optional<Trial> trial_;
  bool fitting_ = false;
  bool fit_outdated_ = false;
  std::size_t labels_since_fit_ = 0;
  double error_since_fit_ = 0;
  std::size_t fits_ = 0;  ///< Since the start or the last drift.
  bool drifted_ = false;
};

}  // namespace wattbridge::online

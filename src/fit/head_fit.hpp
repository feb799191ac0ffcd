// Heads by Bayesian ridge regression on the errors of the part's model. How far boards differ, and
// how noisy their labels are, is learned from all of them together.
#pragma once

#include <span>
#include <vector>

#include "model/head.hpp"

namespace wattbridge {

/// Labels of one board that count as one piece of evidence: those of one program or stretch of time
/// at about one power.
struct Cell {
  /// Equal in cells of different boards that did the same work.
  std::size_t work = 0;
  std::size_t program = 0;
  std::size_t rows = 0;
  /// A variance of `log_ratio` that is known, and that the fit must not learn away.
  double known_variance = 0;
  // Sums over the rows.
  double measured_w = 0;
  double predicted_w = 0;
  double noise_variance = 0;
  double systematic_sd = 0;
  /// The weight of each level, then each centred input. These are means.
  std::vector<double> features{};

  double log_ratio() const;
  /// The variance that the model's own noise leaves in `log_ratio`.
  double mean_noise() const;
};

struct BoardEvidence {
  BoardAddress board{};
  std::vector<Cell> cells{};
  double ceiling_w = 0;
};

/// Compares the labelled rows, which are cleaned and aligned, with `model`. `rows_of_board` has the
/// rows of each board. Rows that the power limit held down say nothing, and are left out.
std::vector<BoardEvidence> gather_evidence(const Model& model, const Samples& labelled,
                                           std::span<const std::vector<std::size_t>> rows_of_board);
/// The same, with predictions that were made already.
std::vector<BoardEvidence> gather_evidence(const ModelInfo& info, const Predictions& predicted,
                                           const Samples& labelled,
                                           std::span<const std::vector<std::size_t>> rows_of_board);

/// A head for each. All must have a cell. Each head has the spread that they show together.
std::vector<Head> fit_heads(std::span<const BoardEvidence> boards);

}  // namespace wattbridge

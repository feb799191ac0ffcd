#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/boards.hpp"
#include "wattbridge/heads.hpp"

namespace wattbridge {

/// How one board differs from its part's model, whatever that model's method:
///
///     watts * exp(log gain at the level of watts + sum of slope * centred input)
struct Head {
  /// The part's prediction as a share of the TDP. Values are linear between these and flat beyond.
  /// The last two are close because boards that differ below the power limit all meet at it.
  static constexpr std::array levels = {0.1, 0.25, 0.5, 0.85, 1.0};
  using ByLevel = std::array<double, levels.size()>;
  /// The spread of a part whose boards have not been compared.
  static constexpr double usual_spread = 0.03;

  BoardAddress board{};
  std::size_t labels = 0;  ///< 0 only in the neutral head.
  double excess = 0;       ///< Measured over predicted power on its labels, less 1.
  ByLevel log_gains{};
  ByLevel sds{};                 ///< The error of the correction, in log(watts).
  std::vector<double> slopes{};  ///< For each input of the model. The neutral head has none.
  double ceiling_w = 0;          ///< The head raises no prediction above this.
  double spread = usual_spread;  ///< The standard deviation of log(watts) between boards.

  /// For a board that has no head. It only widens the interval.
  static Head neutral(const Gpu& gpu, double spread);

  /// Corrects what the estimator of the model with this `info` has put in `out`.
  void apply(const ModelInfo& info, InputColumns inputs, const PredictionBuffers& out) const;
};

/// The share that each level has in a value at this share of the TDP.
Head::ByLevel level_weights(double share_of_tdp);
/// What a slope multiplies: from -1 to 1, and 0 for a missing reading.
double centred_input(const ModelInput& input, double reading);

/// What the row itself says of its board.
BoardName board_in_row(const Samples& samples, std::size_t row);
BoardAddress address_of(const BoardName& name);
BoardName name_of(const BoardAddress& board);
/// For messages, with all that is known of it.
std::string describe_board(const BoardAddress& board);

}  // namespace wattbridge

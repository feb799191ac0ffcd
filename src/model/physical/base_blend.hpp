#pragma once

#include <optional>
#include <span>

#include "model/groups.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::physical {

/// A weighted geometric mean of the model's own prediction and the user's. A row's *gap* is
/// log(scale * base / own).
struct BaseBlend {
  double weight = 0;  ///< The base's share.
  double weight_variance = 0;
  double scale = 1;     ///< What the base is multiplied by.
  double gap_sd = 0;    ///< Over the labels.
  double variance = 0;  ///< What the base's errors add to the variance of log(watts).
  double gain = 1;      ///< A factor that removes the bias in energy.

  /// A gap counts up to this many standard deviations. The rest of it only widens the interval.
  static constexpr double most_gap_sds = 4;
  static constexpr double most_variance = 4;

  /// Turns the model's own predictions into blended ones, which the base takes no higher than
  /// `ceiling_w`. A row whose base is missing or not positive stays as it is, and is flagged.
  void apply(std::span<const double> base_w, double ceiling_w, const PredictionBuffers& out) const;
};

/// The blend that the labels support, if they support any. `held_out_w` is the model's own
/// prediction of each label without its group, and the blend then replaces those.
std::optional<BaseBlend> fit_base_blend(std::span<const double> base_w,
                                        std::span<const double> watts, const Groups& groups,
                                        std::span<double> held_out_w);

/// Raises the variance to what the base adds to the error of `own_w` on these rows. A base that
/// follows stable windows may not follow the rows as they were logged.
void cover_rows(BaseBlend& blend, std::span<const double> watts, std::span<const double> own_w,
                std::span<const double> blended_w);

}  // namespace wattbridge::physical

#pragma once

#include "sim/counters.hpp"
#include "sim/kernel.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::sim {

/// Where a simulated part's power goes. It follows a board from the transistors to the plug, with
/// effects that no model in this project has a term for: pipes that share their issue energy,
/// operand-dependent switching, DRAM row misses, leakage that feeds on heat, and regulator loss.
class Silicon {
 public:
  /// The figures come from the datasheet, with a scatter that is fixed for each part.
  explicit Silicon(const Gpu& gpu);

  /// The watts that the work itself draws, were it on the whole board.
  double switching_w(const Kernel& kernel, const Counters& activity, double clock_share) const;

  struct Draw {
    double watts;
    double temperature_c;
  };
  /// The whole board, once its temperature has settled.
  Draw board(double switching_w, double clock_share) const;

 private:
  double tdp_w_;
  double knee_;  ///< The share of the top clock below which voltage falls no further.
  double fp32_w_, fp64_w_, fp16_w_, tensor_w_, integer_w_, sfu_w_, shared_w_, l2_w_;
  double issue_w_, clock_tree_w_, dram_w_, link_w_, leakage_w_, standby_w_;

  double volts(double clock_share) const;
};

}  // namespace wattbridge::sim

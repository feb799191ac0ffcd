#include "model/head.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {

Head Head::neutral(const Gpu& gpu, double spread) {
  Head head{.ceiling_w = gpu.tdp_w, .spread = spread};
  head.sds.fill(spread);
  return head;
}

void Head::apply(const ModelInfo& info, InputColumns inputs, const PredictionBuffers& out) const {
  for (std::size_t row = 0; row < out.watts.size(); ++row) {
    const double before = out.watts[row];
    const ByLevel weights = level_weights(before / info.gpu.tdp_w);
    double log_gain = std::inner_product(weights.begin(), weights.end(), log_gains.begin(), 0.0);
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      if (!inputs[k].empty()) log_gain += slopes[k] * centred_input(info.inputs[k], inputs[k][row]);
    }
    const double sd = std::inner_product(weights.begin(), weights.end(), sds.begin(), 0.0);
    const double watts = std::min(before * std::exp(log_gain), std::max(before, ceiling_w));
    const double below = std::hypot(std::log(before / out.low_w[row]), z_90 * sd);
    const double above = std::hypot(std::log(out.high_w[row] / before), z_90 * sd);
    const double highest = std::max(out.high_w[row] * watts / before, ceiling_w);
    out.watts[row] = watts;
    out.low_w[row] = watts * std::exp(-below);
    out.high_w[row] = std::min(watts * std::exp(above), highest);
    out.systematic_sd[row] = std::hypot(out.systematic_sd[row], sd);
    if (labels == 0) out.flags[row] |= flag::no_head;
  }
}

Head::ByLevel level_weights(double share_of_tdp) {
  const auto& levels = Head::levels;
  std::size_t upper = 1;
  while (upper + 1 < levels.size() && share_of_tdp > levels[upper]) ++upper;
  const double along = (share_of_tdp - levels[upper - 1]) / (levels[upper] - levels[upper - 1]);
  Head::ByLevel weights{};
  weights[upper] = std::clamp(along, 0.0, 1.0);
  weights[upper - 1] = 1 - weights[upper];
  return weights;
}

double centred_input(const ModelInput& input, double reading) {
  return is_missing(reading) ? 0 : std::clamp((reading - input.mean) / input.peak, -1.0, 1.0);
}

BoardName board_in_row(const Samples& samples, std::size_t row) {
  BoardName name;
  for (const auto& [column, member] : board_fields) name.*member = samples.text_at(column, row);
  return name;
}

BoardAddress address_of(const BoardName& name) { return {name.host, name.device, name.uuid}; }

BoardName name_of(const BoardAddress& board) {
  return {.host = board.host, .device = board.device, .uuid = board.uuid};
}

std::string describe_board(const BoardAddress& board) {
  if (board.device.empty() && board.uuid.empty() && !board.host.empty()) {
    return "the device of " + in_quotes(board.host);
  }
  const bool has_both = !board.device.empty() && !board.uuid.empty();
  return name_of(board).description() + (has_both ? " (" + printable(board.uuid) + ")" : "");
}

}  // namespace wattbridge

#include <algorithm>
#include <cmath>
#include <map>

#include "core/columns.hpp"
#include "fit/board_rows.hpp"
#include "fit/head_fit.hpp"
#include "model/inputs.hpp"
#include "model/power_limit.hpp"
#include "model/predict_as_given.hpp"
#include "numeric/folds.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {
namespace {

/// Cells divide the range up to the TDP into this many bands, and have one more for the rest.
constexpr std::size_t bands = 10;
constexpr double largest_log_ratio = 1.5;

/// The columns that get a slope. Temperature and memory in use creep with time, so a slope on one
/// would carry whatever else crept in the labels on into the future.
std::vector<std::span<const double>> sloped_columns(const ModelInfo& info, const Samples& samples) {
  std::vector<std::span<const double>> columns = columns_of(info.inputs, samples);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const ColumnSpec* spec = find_column(info.inputs[k].name);
    if (spec != nullptr && !spec->is_activity() && spec->unit != Unit::megahertz) columns[k] = {};
  }
  return columns;
}

class Gatherer {
 public:
  Gatherer(const ModelInfo& info, const Predictions& predicted, const Samples& labelled)
      : info_(info),
        inputs_(sloped_columns(info, labelled)),
        measured_(labelled.numbers(column::power)),
        limits_(limits_of(labelled, missing)),
        predicted_(predicted),
        stretches_(labelled) {}

  BoardEvidence gather(std::span<const std::size_t> rows) const {
    std::map<std::pair<std::size_t, std::size_t>, Cell> cells;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const std::size_t row = rows[k];
      if (!tells(row)) continue;
      const double share = predicted_.watts[row] / info_.gpu.tdp_w;
      const auto band = static_cast<std::size_t>(std::min(share, 1.0) * bands);
      const std::size_t work = stretches_.program(row) * (bands + 1) + band;
      Cell& cell = cells[{work, stretches_.of(rows, k)}];
      cell.work = work;
      cell.program = stretches_.program(row);
      add(row, cell);
    }
    BoardEvidence evidence{.ceiling_w =
                               std::fmax(info_.gpu.tdp_w, quantile(take(measured_, rows), 0.97))};
    for (auto& [key, cell] : cells) {
      for (double& feature : cell.features) feature /= static_cast<double>(cell.rows);
      evidence.cells.push_back(std::move(cell));
    }
    return evidence;
  }

 private:
  bool tells(std::size_t row) const {
    const double watts = predicted_.watts[row];
    const bool is_held =
        is_at_limit(watts, limits_[row]) && is_at_limit(measured_[row], limits_[row]);
    return !is_missing(watts) && measured_[row] > 0 && !is_held;
  }

  void add(std::size_t row, Cell& cell) const {
    ++cell.rows;
    cell.measured_w += measured_[row];
    cell.predicted_w += predicted_.watts[row];
    cell.noise_variance += predicted_.noise_sd[row] * predicted_.noise_sd[row];
    cell.systematic_sd += predicted_.systematic_sd[row];
    const Head::ByLevel weights = level_weights(predicted_.watts[row] / info_.gpu.tdp_w);
    cell.features.resize(weights.size() + inputs_.size());
    for (std::size_t k = 0; k < weights.size(); ++k) cell.features[k] += weights[k];
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      if (inputs_[k].empty()) continue;
      cell.features[weights.size() + k] += centred_input(info_.inputs[k], inputs_[k][row]);
    }
  }

  const ModelInfo& info_;
  std::vector<std::span<const double>> inputs_;
  std::span<const double> measured_;
  std::vector<double> limits_;
  const Predictions& predicted_;
  Stretches stretches_;
};

}  // namespace

double Cell::log_ratio() const {
  return std::clamp(std::log(measured_w / predicted_w), -largest_log_ratio, largest_log_ratio);
}

double Cell::mean_noise() const { return noise_variance / static_cast<double>(rows * rows); }

std::vector<BoardEvidence> gather_evidence(
    const Model& model, const Samples& labelled,
    std::span<const std::vector<std::size_t>> rows_of_board) {
  return gather_evidence(model.info(), predict_as_given(model, labelled), labelled, rows_of_board);
}

std::vector<BoardEvidence> gather_evidence(
    const ModelInfo& info, const Predictions& predicted, const Samples& labelled,
    std::span<const std::vector<std::size_t>> rows_of_board) {
  const Gatherer gatherer(info, predicted, labelled);
  std::vector<BoardEvidence> boards;
  boards.reserve(rows_of_board.size());
  for (const std::vector<std::size_t>& rows : rows_of_board)
    boards.push_back(gatherer.gather(rows));
  return boards;
}

}  // namespace wattbridge

#include "fit/even_labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fit/board_rows.hpp"
#include "fit/head_fit.hpp"
#include "fit/shared_work.hpp"
#include "model/groups.hpp"
#include "model/head_index.hpp"
#include "model/power_limit.hpp"
#include "model/predict_as_given.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fold_count = 3;
constexpr std::size_t fewest_labels = 6;

struct HeldOut {
  std::vector<std::size_t> rows;
  /// Of the boards that ran their program, or 0 where programs have no names.
  double share_of_boards = 0;
};
using Folds = std::array<std::vector<HeldOut>, fold_count>;

/// The boards of each program are dealt into the folds, so that a model has always seen the program
/// on another board. A program that only one board ran says nothing about boards.
Folds folds_by_program(const std::vector<RowsByBoard>& programs) {
  Folds folds;
  for (std::size_t program = 0; program < programs.size(); ++program) {
    const RowsByBoard& boards = programs[program];
    if (boards.size() < 2) continue;
    std::array<HeldOut, fold_count> parts;
    std::size_t next = program;
    for (const auto& [board, rows] : boards) {
      HeldOut& part = parts[next++ % fold_count];
      part.rows.insert(part.rows.end(), rows.begin(), rows.end());
      part.share_of_boards += 1 / static_cast<double>(boards.size());
    }
    for (std::size_t k = 0; k < fold_count; ++k) {
      if (!parts[k].rows.empty()) folds[k].push_back(std::move(parts[k]));
    }
  }
  return folds;
}

Folds folds_by_stretch(const Samples& samples, const BoardRows& boards) {
  const Stretches stretches(samples);
  const std::vector<bool> is_shared = shares_work(samples, boards);
  Folds folds;
  for (std::size_t board = 0; board < boards.labelled_rows.size(); ++board) {
    if (!is_shared[board]) continue;
    const std::vector<std::size_t>& rows = boards.labelled_rows[board];
    std::size_t next = board;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (k > 0 && stretches.of(rows, k) != stretches.of(rows, k - 1)) ++next;
      std::vector<HeldOut>& fold = folds[next % fold_count];
      fold.resize(1);
      fold[0].rows.push_back(rows[k]);
    }
  }
  return folds;
}

void predict_fold(const Samples& rows, std::span<const HeldOut> fold,
                  const std::function<Model(const Samples&)>& fit, Predictions& held_out) {
  Samples others = rows;
  const std::span<double> labels = others.add_numbers(column::power);
  for (const HeldOut& part : fold) {
    for (const std::size_t row : part.rows) labels[row] = missing;
  }
  if (fold.empty() || labelled_rows(others).size() < fewest_labels) return;
  const Model model = fit(others);
  const Predictions predicted = predict_as_given(model, aligned_for(model, std::move(others)));
  for (const HeldOut& part : fold) {
    for (const std::size_t row : part.rows) {
      held_out.watts[row] = predicted.watts[row];
      held_out.noise_sd[row] = std::hypot(predicted.noise_sd[row], predicted.systematic_sd[row]);
    }
    // The model is of the other boards, and the comparison must be with the mean of all.
    remove_common_error(rows.numbers(column::power), part.rows, part.share_of_boards,
                        held_out.watts);
  }
}

/// One gain for all levels below the TDP. Gains that differ by level would pass their own noise on
/// to the labels.
void flatten(const BoardEvidence& evidence, Head& head) {
  double sum = 0;
  double total = 0;
  for (const Cell& cell : evidence.cells) {
    for (std::size_t level = 0; level + 1 < Head::levels.size(); ++level) {
      sum += cell.predicted_w * cell.features[level] * head.log_gains[level];
      total += cell.predicted_w * cell.features[level];
    }
  }
  head.log_gains.fill(total > 0 ? sum / total : 0);
  head.log_gains.back() = 0;
}

/// What all the boards have in common is the model's to learn.
void centre(std::vector<Head>& heads) {
  for (std::size_t level = 0; level < Head::levels.size(); ++level) {
    double sum = 0;
    for (const Head& head : heads) sum += head.log_gains[level];
    for (Head& head : heads) head.log_gains[level] -= sum / static_cast<double>(heads.size());
  }
}

}  // namespace

std::vector<Head> held_out_heads(const Samples& rows, const Gpu& gpu,
                                 const std::function<Model(const Samples&)>& fit) {
  const BoardRows boards = find_boards(rows);
  const auto has_labels = [](const auto& own) { return !own.empty(); };
  if (std::ranges::count_if(boards.labelled_rows, has_labels) < 2) return {};
  const std::vector<RowsByBoard> programs = Stretches(rows).programs_of(boards);
  Predictions held_out;
  std::ranges::fill(held_out.buffers(rows.size()).watts, missing);
  for (const auto& fold :
       programs.empty() ? folds_by_stretch(rows, boards) : folds_by_program(programs)) {
    predict_fold(rows, fold, fit, held_out);
  }
  std::vector<BoardEvidence> evidence =
      gather_evidence({.gpu = gpu}, held_out, rows, boards.labelled_rows);
  for (std::size_t k = 0; k < evidence.size(); ++k) evidence[k].board = boards.addresses[k];
  std::erase_if(evidence, [](const BoardEvidence& board) { return board.cells.empty(); });
  if (evidence.empty()) return {};
  std::vector<Head> heads = fit_heads(evidence);
  for (std::size_t k = 0; k < heads.size(); ++k) flatten(evidence[k], heads[k]);
  centre(heads);
  return heads;
}

void remove_common_error(std::span<const double> labels, std::span<const std::size_t> rows,
                         double share, std::span<double> watts) {
  std::vector<double> errors;
  for (const std::size_t row : rows) {
    if (labels[row] > 0) errors.push_back(std::log(labels[row] / watts[row]));
  }
  const double factor = std::exp(share * mean(errors));
  if (is_missing(factor)) return;
  for (const std::size_t row : rows) watts[row] *= factor;
}

Samples with_even_labels(Samples samples, std::span<const Head> heads, const Gpu& gpu) {
  const HeadIndex index(heads);
  const BoardRows boards = find_boards(samples);
  const std::vector<double> limits = limits_of(samples, gpu.tdp_w);
  const std::span<double> labels = samples.add_numbers(column::power);
  for (std::size_t board = 0; board < boards.addresses.size(); ++board) {
    const auto found = index.find(name_of(boards.addresses[board]));
    if (!found) continue;
    const Head::ByLevel& gains = heads[*found].log_gains;
    for (const std::size_t row : boards.labelled_rows[board]) {
      if (is_at_limit(labels[row], limits[row])) continue;
      const Head::ByLevel weights = level_weights(labels[row] / gpu.tdp_w);
      labels[row] /=
          std::exp(std::inner_product(weights.begin(), weights.end(), gains.begin(), 0.0));
    }
  }
  return samples;
}

}  // namespace wattbridge

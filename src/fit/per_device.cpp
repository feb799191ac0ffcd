#include "wattbridge/per_device.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "fit/head_fit.hpp"
#include "fit/odd_boards.hpp"
#include "fit/prepare.hpp"
#include "model/head_index.hpp"
#include "model/headed_model.hpp"
#include "model/inputs.hpp"
#include "signal/aligner.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

struct Boards {
  std::vector<BoardAddress> addresses;
  std::vector<std::vector<std::size_t>> labelled_rows;
  std::size_t nameless_labels = 0;
};

Boards find_boards(const Samples& samples) {
  BoardRegistry registry;
  const std::vector<std::uint32_t> numbers = registry.identify(samples);
  std::vector<std::size_t> position(registry.size(), SIZE_MAX);
  Boards boards;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const BoardName& name = *registry[numbers[row]];
    const bool is_labelled = !is_missing(samples.number_at(column::power, row));
    if (name.is_anonymous() && name.device.empty()) {
      boards.nameless_labels += is_labelled ? 1 : 0;
      continue;
    }
    if (position[name.id] == SIZE_MAX) {
      position[name.id] = boards.addresses.size();
      boards.addresses.emplace_back();
      boards.labelled_rows.emplace_back();
    }
    // A board that has moved is known by where it was last.
    BoardAddress& address = boards.addresses[position[name.id]];
    if (address.host != name.host || address.device != name.device || address.uuid.empty()) {
      address = address_of(name);
    }
    if (is_labelled) boards.labelled_rows[position[name.id]].push_back(row);
  }
  return boards;
}

void require_labelled_board(const Samples& samples) {
  const Boards boards = find_boards(samples);
  if (boards.addresses.empty()) {
    throw Error("no row says which board it is of, so there is no head to fit",
                "Give the samples a device_uuid column, or host and device; or leave out "
                "--per-device");
  }
  if (std::ranges::all_of(boards.labelled_rows, [](const auto& rows) { return rows.empty(); })) {
    throw Error("no board has a label, so there is no head to fit",
                "A label is a value in the power_w column. With none, leave out --per-device");
  }
}

/// Every usable row, as `model` gets it when it predicts.
TrainingSet rows_for(const Model& model, const Samples& samples, FitOptions options) {
  options.align = options.windows = false;
  TrainingSet set = prepare_training_set(samples, model.info().gpu, options);
  Aligner(model.info().preprocessing, names_of(model.info().inputs)).align(set.pool);
  return set;
}

/// Of the boards that have any.
std::vector<BoardEvidence> evidence_in(const Samples& rows, const Model& model,
                                       FitSummary& summary) {
  const Boards boards = find_boards(rows);
  std::vector<BoardEvidence> evidence = gather_evidence(model, rows, boards.labelled_rows);
  std::vector<std::string> without;
  for (std::size_t k = 0; k < evidence.size(); ++k) {
    evidence[k].board = boards.addresses[k];
    if (evidence[k].cells.empty()) without.push_back(describe_board(boards.addresses[k]));
  }
  std::erase_if(evidence, [](const BoardEvidence& board) { return board.cells.empty(); });
  if (evidence.empty()) {
    throw Error("no board has a label below its power limit, so there is no head to fit",
                "At the limit all boards draw the same. Add other work, or leave out --per-device");
  }
  if (!without.empty()) {
    summary.notes.push_back(
        fmt::format("fitted no head for {} with no label below the power limit, such as {}",
                    count_of(without.size(), "board"), without.front()));
  }
  if (boards.nameless_labels > 0) {
    summary.notes.push_back(fmt::format("no head learns from the {} that name no board",
                                        count_of(boards.nameless_labels, "label")));
  }
  return evidence;
}

bool keeps_model(std::span<const Model> sources, const Gpu& gpu, const FitOptions& options) {
  if (sources.size() != 1 || heads_of(sources[0]).empty()) return false;
  const ModelInfo& info = sources[0].info();
  return same_part(info.gpu.name, gpu.name) && options.method.value_or(info.method) == info.method;
}

/// A model that never saw these labels may be wrong about their work, and the head cannot tell that
/// from the board. So as much of the head as the model's own error could explain is in doubt.
void allow_for_model_error(const BoardEvidence& evidence, Head& head) {
  double sum = 0;
  for (const Cell& cell : evidence.cells) sum += cell.systematic_sd;
  const double doubt = std::min(sum / static_cast<double>(head.labels), std::abs(head.excess));
  for (double& sd : head.sds) sd = std::hypot(sd, doubt);
}

/// Adds the heads of `earlier` that none of `heads` replaces, and returns how many.
std::size_t keep_other_heads(const Model& earlier, std::vector<Head>& heads) {
  const HeadIndex fresh(heads);
  std::set<std::string> keys;
  for (const Head& head : heads) keys.insert(name_of(head.board).key());
  const std::size_t before = heads.size();
  for (const Head& head : heads_of(earlier)) {
    const BoardName name = name_of(head.board);
    const auto successor = fresh.find(name);
    if (!successor && !keys.contains(name.key())) heads.push_back(head);
    // Samples with no UUID do not make a board lose its own.
    if (successor && heads[*successor].board.uuid.empty()) heads[*successor].board = head.board;
  }
  return heads.size() - before;
}

void describe_heads(std::span<const Head> heads, double spread, FitSummary& summary) {
  const auto [least, most] = std::ranges::minmax_element(heads, {}, &Head::excess);
  summary.notes.push_back(fmt::format(
      "fitted {}, for boards that draw from {:+.1f}% to {:+.1f}% of the part's model; a board with "
      "no head is taken to be within {:.1f}% of it, as one standard deviation",
      count_of(heads.size(), "head"), 100 * least->excess, 100 * most->excess, 100 * spread));
  if (std::ranges::any_of(heads, [](const Head& h) { return name_of(h.board).is_anonymous(); })) {
    summary.warnings.emplace_back(
        "some boards have only an index, so their heads go to that index in any log that names no "
        "host or UUID. If there are several machines, name them, as with --name-pattern '{host}'");
  }
}

Fit fit_part_and_heads(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
                       const FitOptions& options) {
  Fit fit = adapt(sources, samples, gpu, options);
  const auto evidence =
      evidence_in(rows_for(fit.model, samples, options).pool, fit.model, fit.summary);
  std::vector<Head> heads = fit_heads(evidence);
  const double spread = heads.front().spread;
  // To have measured a board cannot leave it less known than one that nobody has.
  for (Head& head : heads) {
    for (double& sd : head.sds) sd = std::min(sd, spread);
  }
  describe_heads(heads, spread, fit.summary);
  if (evidence.size() > 1) {
    std::ranges::copy(describe_odd_boards(evidence), std::back_inserter(fit.summary.warnings));
  }
  fit.model = with_heads(fit.model, std::move(heads), spread);
  return fit;
}

Fit add_heads(const Model& earlier, const Samples& samples, FitOptions options) {
  const Model& model = plain_model(earlier);
  options.extra_counters = model.extra_columns();
  options.gated = {};
  const TrainingSet set = rows_for(model, samples, options);
  FitSummary summary{model.info(), set.notes, {}};
  for (const ModelInput& input : model.info().inputs) {
    if (samples.has(input.name)) continue;
    throw Error(
        fmt::format("the samples lack {}, which the part's model reads", in_quotes(input.name)),
        "A head would take the error that this causes for the board's own. Log that counter too");
  }
  const std::vector<BoardEvidence> evidence = evidence_in(set.pool, model, summary);
  std::vector<Head> heads = fit_heads(evidence);
  const double spread = head_of(earlier)->spread;
  for (std::size_t k = 0; k < heads.size(); ++k) {
    heads[k].spread = spread;
    allow_for_model_error(evidence[k], heads[k]);
  }
  describe_heads(heads, spread, summary);
  std::ranges::copy(describe_odd_boards(evidence), std::back_inserter(summary.warnings));
  summary.notes.push_back(fmt::format(
      "kept the part's model, which the lines above describe, and {}; to fit it again, start from "
      "the folder's model.json",
      count_of(keep_other_heads(earlier, heads), "earlier head")));
  return {with_heads(earlier, std::move(heads), spread), std::move(summary)};
}

}  // namespace

Fit adapt_per_device(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
                     const FitOptions& options) {
  require_labelled_board(samples);
  return keeps_model(sources, gpu, options) ? add_heads(sources[0], samples, options)
                                            : fit_part_and_heads(sources, samples, gpu, options);
}

}  // namespace wattbridge

#include "predict/predictor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/headed_model.hpp"
#include "model/inputs.hpp"
#include "model/predict_as_given.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

Predictor::Predictor(Model model)
    : model_(std::move(model)),
      mismatch_(model_.info().gpu),
      aligner_(model_.info().preprocessing, names_of(model_.info().inputs)) {}

Predictor::Predictor(Model model, std::span<const std::string> columns)
    : Predictor(std::move(model)) {
  for (const ModelInput& input : model_.info().inputs) {
    if (std::ranges::count(columns, input.name) == 0) absent_inputs_.push_back(input.name);
  }
  if (absent_inputs_.size() == model_.info().inputs.size()) {
    throw Error("the samples have none of the model's counters",
                fmt::format("The model reads {}", printable(join(absent_inputs_))));
  }
}

Predictions Predictor::predict(const Samples& batch) {
  const bool is_ready = batch.is_clean() && !batch.has(column::timestamp) &&
                        !batch.has(column::elapsed) && !chooses_by_board(model_);
  Samples prepared = is_ready ? Samples() : batch;
  prepare(prepared);
  return predict_prepared(is_ready ? batch : prepared);
}

void Predictor::prepare(Samples& batch) {
  cleaner_.clean_in_place(batch, cleaning_);
  aligner_.align(batch);
  if (chooses_by_board(model_)) complete_uuids(batch);
}

/// A row with no UUID is of the board that was last seen with its host and index, which may not be
/// the one that was there when the heads were fitted.
void Predictor::complete_uuids(Samples& batch) {
  if (batch.text(column::device_uuid) == nullptr && last_uuids_.empty()) return;
  const RowKeys sockets(batch, std::array{column::host, column::device});
  std::vector<std::string*> last(sockets.count);
  TextColumn& uuids = batch.add_text(column::device_uuid);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::string*& uuid = last[sockets.of_row[row]];
    if (uuid == nullptr) {
      const BoardName name = board_in_row(batch, row);
      uuid = &last_uuids_[{name.host, name.device}];
    }
    if (!uuids[row].empty()) {
      *uuid = uuids[row];
    } else if (!batch.text_at(column::device, row).empty() && !uuid->empty()) {
      uuids.set(row, *uuid);
    }
  }
}

Predictions Predictor::predict_prepared(const Samples& batch) {
  mismatch_.observe(batch);
  mismatch_.refuse_other_parts();
  Predictions predictions = predict_as_given(model_, batch);
  const std::vector<bool>& bridged = aligner_.bridged();
  for (std::size_t row = 0; row < std::min(bridged.size(), batch.size()); ++row) {
    if (bridged[row]) predictions.flags[row] |= flag::missing_counter;
  }
  rows_ += batch.size();
  for (const Flags flags : predictions.flags) {
    if ((flags & flag::out_of_range) != 0) ++out_of_range_;
    if ((flags & flag::no_counters) != 0) ++unusable_;
  }
  note_ranges(batch, predictions.flags);
  if (chooses_by_board(model_)) note_headless(batch, predictions.flags);
  return predictions;
}

void Predictor::note_headless(const Samples& batch, std::span<const Flags> flags) {
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if ((flags[row] & flag::no_head) == 0 || headless_++ > 0) continue;
    first_headless_ = describe_board(address_of(board_in_row(batch, row)));
  }
}

void Predictor::note_ranges(const Samples& batch, std::span<const Flags> flags) {
  const std::vector<ModelInput>& inputs = model_.info().inputs;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const std::span<const double> readings = batch.numbers(inputs[k].name);
    for (std::size_t row = 0; row < readings.size() && out_of_range_ > 0; ++row) {
      if ((flags[row] & flag::out_of_range) == 0) continue;
      const double beyond = std::max(inputs[k].min - readings[row], readings[row] - inputs[k].max);
      if (beyond > furthest_.distance * inputs[k].peak) {
        furthest_ = {beyond / inputs[k].peak, readings[row], k};
      }
    }
  }
}

std::vector<std::string> Predictor::warnings() const {
  std::vector<std::string> warnings = mismatch_.warnings();
  if (!absent_inputs_.empty()) {
    warnings.push_back(
        fmt::format("the samples lack {}, which the model reads; intervals are wider",
                    printable(join(absent_inputs_))));
  }
  if (out_of_range_ > 0) {
    const ModelInput& input = model_.info().inputs[furthest_.input];
    warnings.push_back(fmt::format(
        "outside what the model's labels cover: {} of {}; {} is furthest out, at {:.4g} where the "
        "labels go from {:.4g} to {:.4g}",
        out_of_range_, count_of(rows_, "row"), printable(input.name), furthest_.reading, input.min,
        input.max));
  }
  if (headless_ > 0) {
    warnings.push_back(fmt::format(
        "of boards with no head, which get the part's model and wider intervals: {} of {}; the "
        "first is {}",
        headless_, count_of(rows_, "row"), first_headless_));
  }
  if (unusable_ > 0) {
    warnings.push_back(fmt::format("no prediction, for lack of counters: {} of {}", unusable_,
                                   count_of(rows_, "row")));
  }
  return warnings;
}

Predictions Model::predict(const Samples& samples) const {
  return Predictor(*this).predict(samples);
}

}  // namespace wattbridge

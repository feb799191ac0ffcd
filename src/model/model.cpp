#include "wattbridge/model.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/parallel.hpp"
#include "model/estimator.hpp"
#include "model/headed_model.hpp"
#include "model/inputs.hpp"
#include "model/model_json.hpp"
#include "model/power_limit.hpp"
#include "model/predict_as_given.hpp"
#include "model/row_flags.hpp"
#include "numeric/folds.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// Stands in for the buffers that the caller left empty.
struct Scratch {
  template <class T>
  using Block = std::array<T, Estimator::max_rows>;

  Block<double> low_w, high_w, systematic_sd, noise_sd;
  Block<Flags> flags;

  PredictionBuffers block_of(const PredictionBuffers& out, std::size_t start, std::size_t rows) {
    const auto part = [&](auto given, auto& spare) {
      return given.empty() ? decltype(given)(spare.data(), rows) : given.subspan(start, rows);
    };
    return {.watts = out.watts.subspan(start, rows),
            .low_w = part(out.low_w, low_w),
            .high_w = part(out.high_w, high_w),
            .flags = part(out.flags, flags),
            .systematic_sd = part(out.systematic_sd, systematic_sd),
            .noise_sd = part(out.noise_sd, noise_sd)};
  }
};

void check_sizes(std::size_t input_count, InputColumns inputs, const PredictionBuffers& out) {
  if (inputs.size() != input_count && inputs.size() != input_count + 1) {
    throw UsageError(fmt::format("the model has {} inputs, but {} columns were given", input_count,
                                 inputs.size()));
  }
  const auto check = [rows = out.watts.size()](std::size_t size) {
    if (size == 0 || size == rows) return;
    throw UsageError(fmt::format("a column has {} values, but there are {} rows", size, rows));
  };
  for (const auto column : inputs) check(column.size());
  for (const auto buffer : {out.low_w, out.high_w, out.systematic_sd, out.noise_sd}) {
    check(buffer.size());
  }
  check(out.flags.size());
}

void blank_row(const PredictionBuffers& out, std::size_t row, Flags reason) {
  for (const auto buffer : {out.watts, out.low_w, out.high_w, out.systematic_sd, out.noise_sd}) {
    buffer[row] = missing;
  }
  out.flags[row] = reason;
}

/// Every buffer of `out` must be given. One share or less stays on the caller's thread.
void predict_on_all_cores(const Model& model, InputColumns inputs, const PredictionBuffers& out) {
  constexpr std::size_t share = 32'768;
  const std::size_t rows = out.watts.size();
  if (rows <= share) {
    model.predict(inputs, out);
    return;
  }
  run_in_parallel((rows + share - 1) / share, 0, [&](std::size_t k) {
    const auto part = [&](auto all) {
      return all.empty() ? all : all.subspan(k * share, std::min(share, rows - k * share));
    };
    std::vector<std::span<const double>> columns(inputs.size());
    std::ranges::transform(inputs, columns.begin(), part);
    model.predict(columns, {part(out.watts), part(out.low_w), part(out.high_w), part(out.flags),
                            part(out.systematic_sd), part(out.noise_sd)});
  });
}

/// The rows of `samples` that each model of a board gets.
std::map<const Model*, std::vector<std::size_t>> rows_by_model(const Model& model,
                                                               const Samples& samples) {
  const RowKeys keys(samples, std::array{column::device_uuid, column::host, column::device});
  std::map<const Model*, std::vector<std::size_t>> rows;
  std::vector<std::vector<std::size_t>*> of_key(keys.count);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    std::vector<std::size_t>*& own = of_key[keys.of_row[row]];
    if (own == nullptr) own = &rows[&board_model(model, board_in_row(samples, row))];
    own->push_back(row);
  }
  return rows;
}

void predict_by_board(const Model& model, const Samples& samples, Predictions& all) {
  const std::vector<std::span<const double>> inputs = model.input_columns(samples);
  std::vector<std::vector<double>> gathered(inputs.size());
  Predictions some;
  for (const auto& [own, rows] : rows_by_model(model, samples)) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!inputs[k].empty()) gathered[k] = take(inputs[k], rows);
    }
    const std::vector<std::span<const double>> columns(gathered.begin(), gathered.end());
    predict_on_all_cores(*own, columns, some.buffers(rows.size()));
    for (std::size_t k = 0; k < rows.size(); ++k) {
      for (const auto column : {&Predictions::watts, &Predictions::low_w, &Predictions::high_w,
                                &Predictions::systematic_sd, &Predictions::noise_sd}) {
        (all.*column)[rows[k]] = (some.*column)[k];
      }
      all.flags[rows[k]] = some.flags[k];
    }
  }
}

}  // namespace

PredictionBuffers Predictions::buffers(std::size_t rows) {
  for (auto* values : {&watts, &low_w, &high_w, &systematic_sd, &noise_sd}) values->resize(rows);
  flags.resize(rows);
  return {watts, low_w, high_w, flags, systematic_sd, noise_sd};
}

struct Model::State {
  ModelInfo info;
  std::shared_ptr<const Estimator> estimator;
  std::string id;
  RowFlagger flagger;
};

Model::Model(ModelInfo info, std::shared_ptr<const Estimator> estimator, std::string id) {
  if (id.empty()) id = model_content(info, *estimator).content_hash();
  RowFlagger flagger(info.inputs);
  state_ = std::make_shared<State>(
      State{std::move(info), std::move(estimator), std::move(id), std::move(flagger)});
}

const ModelInfo& Model::info() const { return state_->info; }

const std::string& Model::id() const { return state_->id; }

const Estimator& estimator_in(const Model& model) { return *model.state_->estimator; }

void Model::predict(InputColumns inputs, const PredictionBuffers& out) const {
  check_sizes(info().inputs.size(), inputs, out);
  Scratch scratch;
  std::vector<std::span<const double>> with_limit(info().inputs.size() + 1);
  const InputColumns columns = std::span(with_limit).first(info().inputs.size());
  for (std::size_t start = 0; start < out.watts.size(); start += Estimator::max_rows) {
    const std::size_t rows = std::min(Estimator::max_rows, out.watts.size() - start);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!inputs[k].empty()) with_limit[k] = inputs[k].subspan(start, rows);
    }
    const PredictionBuffers block = scratch.block_of(out, start, rows);
    state_->flagger.flag_rows(columns, block.flags);
    if (info().origin.labels == 0) {
      for (Flags& flags : block.flags) flags |= flag::no_labels;
    }
    state_->estimator->predict(columns, block);
    hold_under_limits(with_limit.back(), state_->estimator->limit_w(), block);
    for (std::size_t row = 0; row < rows; ++row) {
      if ((block.flags[row] & flag::no_counters) != 0) blank_row(block, row, flag::no_counters);
    }
  }
}

Predictions predict_as_given(const Model& model, const Samples& samples) {
  Predictions predictions;
  const PredictionBuffers out = predictions.buffers(samples.size());
  if (chooses_by_board(model)) {
    predict_by_board(model, samples, predictions);
  } else {
    predict_on_all_cores(model, model.input_columns(samples), out);
  }
  if (const TextColumn* slices = samples.text(column::slice)) {
    for (std::size_t row = 0; row < samples.size(); ++row) {
      if (slices->codes()[row] != 0) blank_row(out, row, flag::slice);
    }
  }
  return predictions;
}

std::vector<std::span<const double>> Model::input_columns(const Samples& samples) const {
  std::vector<std::span<const double>> columns = columns_of(info().inputs, samples);
  if (samples.has(column::power_limit)) columns.push_back(samples.numbers(column::power_limit));
  return columns;
}

std::vector<std::string> Model::extra_columns() const {
  std::vector<std::string> names;
  for (const ModelInput& input : info().inputs) {
    if (is_own_counter(input.name)) names.push_back(input.name);
  }
  return names;
}

}  // namespace wattbridge

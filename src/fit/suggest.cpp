#include "wattbridge/suggest.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "fit/prepare.hpp"
#include "model/inputs.hpp"
#include "model/physical/design.hpp"
#include "model/physical/physical.hpp"
#include "model/row_flags.hpp"
#include "signal/cleaner.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// `labels` is empty, or has a value for each row that needs no measuring.
Suggestions choose(const physical::PhysicalEstimator& estimator, std::span<const ModelInput> inputs,
                   Samples samples, std::span<const double> labels, std::size_t count) {
  ReadReport discarded;
  Cleaner().clean(samples, discarded);
  std::vector<Flags> flags(samples.size());
  RowFlagger(inputs).flag_rows(columns_of(inputs, samples), flags);
  std::vector<std::size_t> usable;
  std::vector<bool> eligible;
  std::vector<bool> whole;
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if ((flags[row] & flag::no_counters) != 0 || !samples.text_at(column::slice, row).empty())
      continue;
    usable.push_back(row);
    eligible.push_back(labels.empty() || is_missing(labels[row]));
    whole.push_back(eligible.back() && (flags[row] & flag::missing_counter) == 0);
  }
  // A row in which a counter dropped out would teach the model a guess.
  if (static_cast<std::size_t>(std::ranges::count(whole, true)) >= count) eligible = whole;
  const auto available = static_cast<std::size_t>(std::ranges::count(eligible, true));
  if (available == 0) {
    throw Error("no row with counters lacks a label, so there is nothing to suggest",
                "Leave power_w empty in the rows that you could measure, or pass --column power_w= "
                "to set every label aside");
  }
  Suggestions result;
  if (available < count) {
    result.notes.push_back(fmt::format("only {} can be suggested", count_of(available, "row")));
  }
  const bool all_usable = usable.size() == samples.size();
  const Samples some = all_usable ? Samples() : samples.select(usable);
  for (const physical::Choice& choice : physical::choose_rows(
           estimator, all_usable ? samples : some, eligible, std::min(count, available))) {
    result.rows.push_back({usable[choice.row], choice.remaining_sd});
  }
  return result;
}

}  // namespace

Suggestions suggest(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
                    std::size_t count, const FitOptions& options) {
  FittedEstimator fitted;
  std::vector<std::string> notes;
  std::vector<ModelInput> inputs;
  {  // The training set is freed before the design needs its own memory.
    TrainingSet set = prepare_training_set(samples, gpu, options);
    // Where the built-in prior says that a unit draws little, no label would go to check it.
    fitted =
        sources.empty() ? physical::train(set, options) : physical::adapt(sources, set, options);
    inputs = fitted.inputs.empty() ? set.inputs : fitted.inputs;
    notes = std::move(set.notes);
    notes.insert(notes.end(), set.warnings.begin(), set.warnings.end());
  }
  if (std::ranges::any_of(sources,
                          [](const Model& m) { return m.info().method != Method::physical; })) {
    notes.emplace_back("only physical models guide the choice; other sources play no part in it");
  }
  Suggestions result = choose(dynamic_cast<const physical::PhysicalEstimator&>(*fitted.estimator),
                              inputs, samples, samples.numbers(column::power), count);
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  return result;
}

Suggestions suggest(const Model& model, const Samples& candidates, std::size_t count) {
  return choose(physical::estimator_of(model, "say which rows to measure"), model.info().inputs,
                candidates, {}, count);
}

}  // namespace wattbridge

#include "model/base_column.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/gated_estimator.hpp"
#include "model/headed_model.hpp"
#include "model/physical/physical_estimator.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

// As shares of the TDP. A base may be of a far larger or smaller part.
constexpr double least_base = 0.01;
constexpr double most_base = 10;

bool has_base_column(const Estimator& estimator) {
  if (const auto* head = dynamic_cast<const gated::GatedEstimator*>(&estimator)) {
    return head->parts().base == nullptr;
  }
  const auto* equation = dynamic_cast<const physical::PhysicalEstimator*>(&estimator);
  return equation != nullptr && equation->fitted().base;
}

}  // namespace

std::string_view base_column_of(const Model& model) {
  if (!has_base_column(estimator_in(plain_model(model)))) return {};
  return model.info().inputs.back().name;
}

std::span<const ModelInput> counters_of(const Model& model) {
  const std::span<const ModelInput> inputs = model.info().inputs;
  return inputs.first(inputs.size() - (base_column_of(model).empty() ? 0 : 1));
}

void require_base(const Model& model, const BaseFunction& base) {
  const std::string_view name = base_column_of(model);
  if (name.empty() || base) return;
  throw Error(fmt::format("the model reads your predictions in {}, which would not hold for other "
                          "counters or clocks",
                          in_quotes(name)),
              "Ask a model that has no base, or give the base as a function in Python or C++");
}

void ask_base_again(const Model& model, const BaseFunction& base, Samples& changed) {
  require_base(model, base);
  const std::string_view name = base_column_of(model);
  if (name.empty()) return;
  changed.remove(name);
  const std::vector<double> watts = base(changed);
  if (watts.size() != changed.size()) {
    throw Error(fmt::format("the base gave {} for {}", count_of(watts.size(), "value"),
                            count_of(changed.size(), "row")));
  }
  changed.set_numbers(name, watts);
}

std::optional<std::string> defect_of_base(const TrainingSet& set, std::string_view name) {
  const double usual = quantile(set.pool.numbers(name), 0.5);
  if (!(usual < least_base * set.gpu.tdp_w || usual > most_base * set.gpu.tdp_w)) return {};
  return fmt::format(
      "the base in {} is typically {:.4g} W, which cannot be right for a {:g} W part",
      in_quotes(name), usual, set.gpu.tdp_w);
}

}  // namespace wattbridge

#include <algorithm>

#include <fmt/core.h>

#include "export/methods.hpp"
#include "export/regressors.hpp"
#include "model/gated/gated_estimator.hpp"

namespace wattbridge::c_export {
namespace {

constexpr std::string_view frozen_base_code =
#include "export/runtime/frozen_base.inc"
    ;
constexpr std::string_view gated_code =
#include "export/runtime/gated.inc"
    ;

constexpr std::string_view given_base_code = R"c(
/* The base is the caller's own prediction, in the last input. */
static double wb_base_watts(const double *inputs, const double *encoded) {
  (void)encoded;
  return inputs[wb_input_count - 1];
}
)c";

void write_inputs(CSource& source, const ModelInfo& info, const gated::GatedEstimator& estimator) {
  std::vector<std::string> items;
  for (std::size_t k = 0; k < info.inputs.size(); ++k) {
    const ModelInput& input = info.inputs[k];
    // The caller's own prediction is not encoded, and no distance from its range counts.
    const bool is_encoded = k < estimator.encoder().size();
    const auto range = is_encoded ? estimator.encoder().ranges()[k] : gated::Encoder::Range{0, 1};
    items.push_back(fmt::format(
        "{{{}, {}, {}, {}, {}, {}}}", literal(input.peak), literal(range.low), literal(range.high),
        literal(is_encoded ? input.min : -HUGE_VAL), literal(is_encoded ? input.max : HUGE_VAL),
        literal(estimator.parts().error.missing_sd[k])));
  }
  source.code(
      "\n/* A reading over `peak` is kept from `low` to `high`. The labels go from `min` to `max`. "
      "*/\n"
      "struct wb_input { double peak, low, high, min, max, missing_sd; };\n");
  source.array("struct wb_input", "inputs", items);
}

void write_frozen_base(CSource& source, const ModelInfo& info,
                       const gated::GatedEstimator& estimator) {
  const gated::FrozenBase& base = *estimator.parts().base;
  const std::vector<std::size_t> positions = base.layout.positions_in(estimator.encoder().names());
  std::vector<std::string> features;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const bool is_read = positions[k] < estimator.encoder().size();
    features.push_back(fmt::format("{{{}, {}}}", is_read ? static_cast<int>(positions[k]) : -1,
                                   literal(base.layout.fills[k])));
  }
  for (const double value : descriptors(info.gpu)) {
    features.push_back(fmt::format("{{-1, {}}}", literal(value)));
  }

  if (const auto* mlp = dynamic_cast<const gated::Mlp*>(base.regressor.get())) {
    write_network(source, "base", *mlp);
    source.code("#define wb_regress(features) wb_run_network(&wb_base, features)\n");
  } else {
    write_trees(source, dynamic_cast<const gated::TreeEnsemble&>(*base.regressor), features.size());
    source.code("#define wb_regress wb_sum_trees\n");
  }
  source.code(
      "\n/* A feature of the base is an encoded input, or with -1 always its `fill`. */\n"
      "struct wb_feature { int input; double fill; };\n");
  source.array("struct wb_feature", "base_features", features);
  source.integer("base_feature_count", features.size());
  source.integer("base_takes_gaps", base.regressor->takes_gaps() ? 1 : 0);
  source.number("base_scale", estimator.parts().base_scale);
  source.code(frozen_base_code);
}

}  // namespace

void write_gated(CSource& source, const Model& model) {
  const auto& estimator = dynamic_cast<const gated::GatedEstimator&>(estimator_in(model));
  const gated::Parts& parts = estimator.parts();
  write_inputs(source, model.info(), estimator);

  const auto* mlp =
      parts.base ? dynamic_cast<const gated::Mlp*>(parts.base->regressor.get()) : nullptr;
  if (mlp != nullptr || parts.head) {
    write_network_code(
        source, std::max(estimator.encoder().size(), mlp != nullptr ? mlp->network.inputs : 0));
  }
  if (parts.base) {
    write_frozen_base(source, model.info(), estimator);
  } else {
    source.code(given_base_code);
  }
  if (parts.head) write_network(source, "head", *parts.head);
  source.code(fmt::format("#define wb_head_watts(encoded) {}\n\n",
                          parts.head ? "wb_run_network(&wb_head, encoded)" : "0"));
  source.number("floor_w", parts.floor_w);
  source.number("margin", parts.error.margin);
  source.number("systematic_share", parts.error.systematic_share);
  source.code(gated_code);
}

}  // namespace wattbridge::c_export

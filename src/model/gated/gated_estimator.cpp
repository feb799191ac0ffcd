#include "model/gated/gated_estimator.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "model/gated/gated.hpp"
#include "model/model_report.hpp"
#include "numeric/vector_math.hpp"

namespace wattbridge::gated {
namespace {

constexpr double ceiling_w = 1e5;

}  // namespace

GatedEstimator::GatedEstimator(std::span<const ModelInput> inputs, const Gpu& gpu, Parts parts)
    : parts_(std::move(parts)),
      encoder_(inputs.first(inputs.size() - (parts_.base ? 0 : 1))),
      descriptors_(descriptors(gpu)) {
  if (parts_.base) base_positions_ = parts_.base->layout.positions_in(encoder_.names());
}

std::vector<double> GatedEstimator::base_watts(InputColumns inputs, const Matrix& encoded) const {
  if (!parts_.base) {
    std::vector<double> given(inputs.back().begin(), inputs.back().end());
    given.resize(encoded.rows(), missing);
    return given;
  }
  const FrozenBase& base = *parts_.base;
  auto watts = base.regressor->predict(
      base.layout.features(encoded, base_positions_, descriptors_, base.regressor->takes_gaps()));
  for (double& value : watts) value *= parts_.base_scale;
  return watts;
}

std::vector<double> GatedEstimator::watts(InputColumns inputs, std::size_t rows) const {
  const Matrix encoded = encoder_.encode(inputs, rows);
  std::vector<double> sums = base_watts(inputs, encoded);
  if (parts_.head) add_scaled(1, parts_.head->predict(encoded), sums);
  // Written so that a missing sum becomes the floor.
  for (double& sum : sums) sum = sum > parts_.floor_w ? std::min(sum, ceiling_w) : parts_.floor_w;
  return sums;
}

void GatedEstimator::predict(InputColumns inputs, const PredictionBuffers& out) const {
  std::ranges::copy(watts(inputs, out.watts.size()), out.watts.begin());
  parts_.error.apply(encoder_.inputs(), inputs, out);
  if (parts_.base) return;
  for (std::size_t row = 0; row < out.watts.size(); ++row) {
    if (inputs.back().empty() || is_missing(inputs.back()[row]))
      out.flags[row] |= flag::no_counters;
  }
}

Json GatedEstimator::to_json() const {
  return Json::object()
      .set("base_id", parts_.base ? Json(parts_.base->id) : Json())
      .set("base_scale", parts_.base_scale)
      .set("floor_w", parts_.floor_w)
      .set("interval", parts_.error.to_json())
      .set("head", parts_.head ? parts_.head->to_json() : Json());
}

std::optional<Json> GatedEstimator::base_json() const {
  return parts_.base ? std::optional(parts_.base->to_json()) : std::nullopt;
}

std::vector<Fact> GatedEstimator::describe() const {
  std::vector<Fact> facts = {{"base", "the user's predictions, in the last input"}};
  if (const auto& base = parts_.base) {
    facts[0].value = fmt::format("{} from {}, id {}", base->regressor->describe(), base->gpu.name,
                                 short_id(base->id));
    if (parts_.base_scale != 1) facts[0].value += fmt::format(", times {:.3g}", parts_.base_scale);
  }
  if (parts_.head) facts.push_back({"adapter", parts_.head->describe()});
  const double margin = parts_.error.margin;
  facts.push_back({"interval", fmt::format("{:+.0f}% to {:+.0f}%, and wider for flagged rows",
                                           100 * std::expm1(-margin), 100 * std::expm1(margin))});
  return facts;
}

std::shared_ptr<const Estimator> load(const JsonField& root, const ModelInfo& info,
                                      const LoadOptions& options) {
  const JsonField field = root["gated"];
  Parts parts{.base_scale = field["base_scale"].number(1e-4, 1e4),
              .floor_w = field["floor_w"].number(1e-3, ceiling_w),
              .error = ErrorModel::from_json(field["interval"], info.inputs.size())};
  if (const auto id = field.find("base_id")) parts.base = load_base(root, *id, options);
  if (const auto head = field.find("head")) {
    parts.head = Mlp::from_json(*head, info.inputs.size() - (parts.base ? 0 : 1));
  }
  return std::make_shared<GatedEstimator>(info.inputs, info.gpu, std::move(parts));
}

}  // namespace wattbridge::gated

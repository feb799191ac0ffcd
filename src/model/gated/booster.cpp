#include "model/gated/booster.hpp"

#include <array>
#include <limits>
#include <utility>

#include <fmt/core.h>
#include <xgboost/c_api.h>

#include "core/text.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::gated {
namespace {

void check(int status) {
  if (status == 0) return;
  throw Error(fmt::format("XGBoost failed: {}", split(XGBGetLastError(), '\n').front()));
}

}  // namespace

Booster::Handle Booster::make_dmatrix(const Matrix& features) {
  if (features.rows() == 0) return {nullptr, XGDMatrixFree};
  std::vector<float> by_row;
  by_row.reserve(features.rows() * features.columns());
  for (std::size_t row = 0; row < features.rows(); ++row) {
    for (std::size_t k = 0; k < features.columns(); ++k) {
      by_row.push_back(static_cast<float>(features(row, k)));
    }
  }
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromMat_omp(by_row.data(), features.rows(), features.columns(),
                                   std::numeric_limits<float>::quiet_NaN(), &handle, 1));
  return {handle, XGDMatrixFree};
}

Booster::Booster(const Matrix& features, std::span<const double> targets, std::uint64_t seed,
                 const Matrix& watched, double learning_rate)
    : training_(make_dmatrix(features)),
      watched_(make_dmatrix(watched)),
      booster_(nullptr, XGBoosterFree) {
  check(XGBSetGlobalConfig(R"({"verbosity": 0})"));
  std::vector<float> labels;
  labels.reserve(targets.size());
  for (const double target : targets) labels.push_back(static_cast<float>(target));
  check(XGDMatrixSetFloatInfo(training_.get(), "label", labels.data(), labels.size()));

  // XGBoost caches predictions for these matrices, so each round adds only its own tree.
  const std::array<DMatrixHandle, 2> cached = {training_.get(), watched_.get()};
  BoosterHandle handle = nullptr;
  check(XGBoosterCreate(cached.data(), watched_ ? 2 : 1, &handle));
  booster_.reset(handle);

  const auto settings = std::to_array<std::pair<const char*, std::string>>({
      {"objective", "reg:squarederror"},
      {"tree_method", "hist"},
      {"max_bin", "255"},  // So that a feature's thresholds can be numbered in a byte.
      {"max_depth", "5"},
      {"eta", fmt::format("{}", learning_rate)},
      {"subsample", "0.8"},
      {"min_child_weight", "2"},
      {"base_score", fmt::format("{}", static_cast<float>(mean(targets)))},
      {"nthread", "1"},
      {"seed", std::to_string(seed % 1'000'000'007)},
      {"seed_per_iteration", "1"},  // Boosters on one thread share a generator.
  });
  for (const auto& [name, value] : settings) check(XGBoosterSetParam(handle, name, value.c_str()));
}

void Booster::add_round() {
  check(XGBoosterUpdateOneIter(booster_.get(), rounds_++, training_.get()));
}

std::vector<double> Booster::predict_watched() const {
  constexpr const char* request = R"({"type": 0, "training": false, "iteration_begin": 0,
                                      "iteration_end": 0, "strict_shape": false})";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* values = nullptr;
  check(XGBoosterPredictFromDMatrix(booster_.get(), watched_.get(), request, &shape, &dimensions,
                                    &values));
  return {values, values + shape[0]};
}

std::string Booster::json() const {
  bst_ulong size = 0;
  const char* text = nullptr;
  check(XGBoosterSaveModelToBuffer(booster_.get(), R"({"format": "json"})", &size, &text));
  return {text, size};
}

}  // namespace wattbridge::gated

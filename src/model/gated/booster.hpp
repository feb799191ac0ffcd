#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "numeric/matrix.hpp"

namespace wattbridge::gated {

inline constexpr double default_learning_rate = 0.05;

/// One run of XGBoost's C API on one thread, with the settings that every fit here uses.
class Booster {
 public:
  /// `watched` holds rows to predict as the rounds go by. It may be empty.
  Booster(const Matrix& features, std::span<const double> targets, std::uint64_t seed,
          const Matrix& watched = {}, double learning_rate = default_learning_rate);

  void add_round();
  std::vector<double> predict_watched() const;
  /// The model so far, in XGBoost's JSON.
  std::string json() const;

 private:
  using Handle = std::unique_ptr<void, int (*)(void*)>;
  static Handle make_dmatrix(const Matrix& features);

  Handle training_;
  Handle watched_;
  Handle booster_;
  int rounds_ = 0;
};

}  // namespace wattbridge::gated

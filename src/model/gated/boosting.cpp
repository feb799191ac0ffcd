#include "model/gated/boosting.hpp"

#include <limits>

#include "model/gated/xgboost_json.hpp"

namespace wattbridge::gated {
namespace {

constexpr std::size_t default_rounds = 300;
constexpr std::size_t most_rounds = 600;
constexpr std::size_t patience = 30;
constexpr double least_gain = 0.002;  // Of the held-out loss, for a round to count as better.

struct BestRound {
  std::size_t rounds = default_rounds;
  std::vector<double> held_out;
};

BestRound find_best_round(const Matrix& features, std::span<const double> watts,
                          std::span<const Fold> folds, std::uint64_t seed,
                          const Progress& progress) {
  std::vector<Booster> boosters;
  for (const Fold& fold : folds) {
    boosters.emplace_back(features.select_rows(fold.train), take(watts, fold.train), seed,
                          features.select_rows(fold.test));
  }
  BestRound best;
  double best_loss = std::numeric_limits<double>::infinity();
  std::vector<double> held_out(watts.size());
  for (std::size_t round = 1; round <= most_rounds && round <= best.rounds + patience; ++round) {
    double loss = 0;
    for (std::size_t k = 0; k < folds.size(); ++k) {
      boosters[k].add_round();
      const auto predicted = boosters[k].predict_watched();
      for (std::size_t i = 0; i < predicted.size(); ++i) {
        const std::size_t row = folds[k].test[i];
        held_out[row] = predicted[i];
        loss += (predicted[i] - watts[row]) * (predicted[i] - watts[row]);
      }
    }
    if (loss < (1 - least_gain) * best_loss) {
      best_loss = loss;
      best = {round, held_out};
    }
    if (progress) progress("Boosting rounds", round, 0);
  }
  return best;
}

}  // namespace

TreeEnsemble boost(const Matrix& features, std::span<const double> watts, std::size_t rounds,
                   std::uint64_t seed, double learning_rate) {
  Booster booster(features, watts, seed, {}, learning_rate);
  for (std::size_t round = 0; round < rounds; ++round) booster.add_round();
  return read_xgboost_json(booster.json(), "XGBoost's model");
}

CrossValidated<TreeEnsemble> boost_with_early_stopping(const Matrix& features,
                                                       std::span<const double> watts,
                                                       std::span<const Fold> folds,
                                                       std::uint64_t seed,
                                                       const Progress& progress) {
  BestRound best =
      folds.empty() ? BestRound{} : find_best_round(features, watts, folds, seed, progress);
  return {boost(features, watts, best.rounds, seed), std::move(best.held_out)};
}

}  // namespace wattbridge::gated

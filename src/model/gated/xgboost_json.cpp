#include "model/gated/xgboost_json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/model_json.hpp"
#include "numeric/correlation.hpp"

namespace wattbridge::gated {
namespace {

constexpr std::string_view export_hint =
    "Fit an XGBRegressor on a DataFrame of the inputs that `wattbridge encode` writes, and call "
    "save_model(\"base.json\")";

/// XGBoost writes its parameters as text: "5E-1" in 1.7, and "[1.0E2]" from 3.1.
double parameter(const JsonField& field, double min, double max) {
  std::string_view text = field.text();
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size() ||
      !(value >= min && value <= max)) {
    throw field.error(fmt::format("is {}, but it must be one number from {} to {}",
                                  in_quotes(field.text()), min, max));
  }
  return value;
}

std::size_t count_parameter(const JsonField& field) {
  return static_cast<std::size_t>(parameter(field, 0, 1e6));
}

void require_plain_regression(const JsonField& learner) {
  constexpr auto in_watts = std::to_array<std::string_view>(
      {"reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror", "reg:quantileerror",
       "reg:squaredlogerror"});
  const JsonField objective = learner["objective"]["name"];
  if (std::ranges::count(in_watts, objective.text()) == 0) {
    throw objective.error(fmt::format("is {}, whose trees do not sum to watts; use {}",
                                      in_quotes(objective.text()), in_watts.front()));
  }
  if (const auto targets = learner["learner_model_param"].find("num_target")) {
    if (count_parameter(*targets) > 1) {
      throw targets->error("must be 1: a base predicts one target, or one quantile");
    }
  }
}

/// Up to XGBoost 3.2, DART is a booster of its own that wraps the trees.
JsonField tree_model(const JsonField& booster) {
  const JsonField name = booster["name"];
  if (name.text() == "dart") return booster["gbtree"]["model"];
  if (name.text() == "gbtree") return booster["model"];
  throw name.error(fmt::format("is {}, but it must be gbtree or dart", in_quotes(name.text())));
}

/// What DART multiplies each tree by. Versions differ in where they keep it.
std::vector<double> tree_weights(const JsonField& booster, std::size_t trees) {
  if (booster["name"].text() == "dart") return stored_numbers(booster["weight_drop"], trees);
  for (const JsonField& holder : {booster, booster["model"]}) {
    const auto weights = holder.find("weight_drop");
    if (weights && !weights->items().empty()) return stored_numbers(*weights, trees);
  }
  std::vector<double> ones(trees, 1);
  return ones;
}

/// Our number for each of the model's features.
std::vector<std::size_t> match_features(const JsonField& learner,
                                        std::span<const std::string> ours) {
  if (ours.empty()) {
    std::vector<std::size_t> same(count_parameter(learner["learner_model_param"]["num_feature"]));
    std::iota(same.begin(), same.end(), 0);
    return same;
  }
  const JsonField theirs = learner["feature_names"];
  std::vector<std::size_t> numbers;
  for (const std::string& name : theirs.texts()) {
    numbers.push_back(std::ranges::find(ours, name) - ours.begin());
    if (numbers.back() == ours.size()) {
      throw theirs.error(fmt::format("has {}, which is not among the encoded inputs: {}",
                                     in_quotes(name), printable(join(ours))));
    }
  }
  if (numbers.empty()) throw theirs.error("is empty, but features are matched by name");
  return numbers;
}

/// Lays the nodes out breadth first, which puts siblings side by side and skips pruned nodes.
Tree read_tree(const JsonField& field, std::span<const std::size_t> feature_numbers,
               double weight) {
  const auto left = field["left_children"].numbers();
  const auto right = field["right_children"].numbers(left.size());
  const auto features = field["split_indices"].numbers(left.size());
  const auto values = stored_numbers(field["split_conditions"], left.size());
  const auto default_left = field["default_left"].numbers(left.size());
  if (const auto types = field.find("split_type")) {
    if (std::ranges::any_of(types->numbers(), [](double type) { return type != 0; })) {
      throw types->error("has a categorical split, but every input is a number");
    }
  }
  const auto index = [&](double value, std::size_t size) {
    if (value < 0 || value >= static_cast<double>(size)) throw field.error("has a bad index");
    return static_cast<std::size_t>(value);
  };

  Tree tree;
  std::vector<std::size_t> queue = {index(0, left.size())};
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const std::size_t node = queue[i];
    tree.push_back({.value = static_cast<float>(values[node])});
    if (left[node] < 0) {
      tree.back().value *= static_cast<float>(weight);
      continue;
    }
    tree.back().default_left = default_left[node] != 0;
    if (queue.size() + 2 > left.size()) throw field.error("is not a tree");
    tree.back().left = static_cast<std::uint32_t>(queue.size());
    tree.back().feature =
        static_cast<std::uint32_t>(feature_numbers[index(features[node], feature_numbers.size())]);
    queue.push_back(index(left[node], left.size()));
    queue.push_back(index(right[node], left.size()));
  }
  return tree;
}

/// After early stopping the file also holds the rounds past the best one.
std::size_t trees_in_use(const JsonField& learner, const JsonField& model, std::size_t stored) {
  const auto attributes = learner.find("attributes");
  const auto best = attributes ? attributes->find("best_iteration") : std::nullopt;
  if (!best) return stored;
  const std::size_t rounds = count_parameter(*best) + 1;
  // From 2.0 the file says where each round starts, since rounds may differ in size.
  if (const auto starts = model.find("iteration_indptr")) {
    const auto items = starts->items();
    return rounds < items.size() ? std::min(stored, items[rounds].count()) : stored;
  }
  const auto per_round = model["gbtree_model_param"].find("num_parallel_tree");
  return std::min(stored, rounds * (per_round ? count_parameter(*per_round) : 1));
}

/// A fit that meets no missing value gives every split the same default direction.
bool met_missing_values(const TreeEnsemble& ensemble) {
  std::array<bool, 2> seen{};
  for (const Tree& tree : ensemble.trees()) {
    for (const TreeNode& node : tree) {
      if (!node.is_leaf()) seen.at(node.default_left ? 1 : 0) = true;
    }
  }
  return seen[0] && seen[1];
}

}  // namespace

TreeEnsemble read_xgboost_json(std::string_view text, const std::string& origin,
                               std::span<const std::string> feature_names) {
  if (text.starts_with("{L")) {
    throw Error(fmt::format("{}: this is XGBoost's binary format, UBJSON", origin),
                "Call save_model with a name that ends in .json");
  }
  const Json json = Json::parse(text, origin);
  const JsonField learner = JsonField(json, origin, std::string(export_hint))["learner"];
  require_plain_regression(learner);
  const auto feature_numbers = match_features(learner, feature_names);
  const JsonField model = tree_model(learner["gradient_booster"]);
  const auto stored = model["trees"].items();
  const auto weights = tree_weights(learner["gradient_booster"], stored.size());

  std::vector<Tree> trees(trees_in_use(learner, model, stored.size()));
  for (std::size_t i = 0; i < trees.size(); ++i) {
    trees[i] = read_tree(stored[i], feature_numbers, weights[i]);
  }
  const double offset = parameter(learner["learner_model_param"]["base_score"],
                                  -largest_stored_number, largest_stored_number);
  return {static_cast<float>(offset), std::move(trees)};
}

CrossValidated<TreeEnsemble> infer_missing_values(const TreeEnsemble& trees, const Matrix& filled,
                                                  const Matrix& with_gaps,
                                                  std::span<const double> watts) {
  const auto reading = [&](MissingValues missing_values) {
    CrossValidated<TreeEnsemble> read{{trees.offset(), trees.trees(), missing_values}, {}};
    read.held_out = read.fitted.predict(missing_values.gaps ? with_gaps : filled);
    return read;
  };
  // Unlike an error in watts, this does not reward a reading for offsetting the base's bias.
  const auto unexplained = [&](const auto& read) {
    return 1 - squared_correlation(read.held_out, watts);
  };
  // Trees with no sign of missing values keep the plain reading, unless another makes the labels
  // far likelier: by this much in log-likelihood, for normal errors.
  constexpr double decisive = 10;
  const bool met = met_missing_values(trees);
  auto best = reading({.gaps = met});
  double to_beat =
      unexplained(best) * (met ? 1 : std::exp(-2 * decisive / static_cast<double>(watts.size())));
  for (const MissingValues other : {MissingValues{.gaps = !met}, MissingValues{.zeros = true},
                                    MissingValues{.gaps = true, .zeros = true}}) {
    auto read = reading(other);
    if (unexplained(read) >= to_beat) continue;
    to_beat = unexplained(read);
    best = std::move(read);
  }
  return best;
}

}  // namespace wattbridge::gated

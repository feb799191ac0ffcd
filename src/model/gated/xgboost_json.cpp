#include "model/gated/xgboost_json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/model_json.hpp"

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
  const JsonField booster = learner["gradient_booster"]["name"];
  if (booster.text() != "gbtree") {
    throw booster.error(fmt::format("is {}, but it must be gbtree", in_quotes(booster.text())));
  }
  if (const auto targets = learner["learner_model_param"].find("num_target")) {
    if (count_parameter(*targets) > 1) throw targets->error("must be 1");
  }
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
Tree read_tree(const JsonField& field, std::span<const std::size_t> feature_numbers) {
  const auto left = field["left_children"].numbers();
  const auto right = field["right_children"].numbers(left.size());
  const auto features = field["split_indices"].numbers(left.size());
  const auto values = stored_numbers(field["split_conditions"], left.size());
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
    if (left[node] < 0) continue;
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
std::size_t trees_in_use(const JsonField& learner, std::size_t stored) {
  const auto attributes = learner.find("attributes");
  const auto best = attributes ? attributes->find("best_iteration") : std::nullopt;
  if (!best) return stored;
  const auto per_round =
      learner["gradient_booster"]["model"]["gbtree_model_param"].find("num_parallel_tree");
  return std::min(stored,
                  (count_parameter(*best) + 1) * (per_round ? count_parameter(*per_round) : 1));
}

}  // namespace

TreeEnsemble read_xgboost_json(std::string_view text, const std::string& origin,
                               std::span<const std::string> feature_names) {
  const Json json = Json::parse(text, origin);
  const JsonField learner = JsonField(json, origin, std::string(export_hint))["learner"];
  require_plain_regression(learner);
  const auto feature_numbers = match_features(learner, feature_names);
  const auto stored = learner["gradient_booster"]["model"]["trees"].items();

  std::vector<Tree> trees;
  for (const JsonField& tree : std::span(stored).first(trees_in_use(learner, stored.size()))) {
    trees.push_back(read_tree(tree, feature_numbers));
  }
  const double offset = parameter(learner["learner_model_param"]["base_score"],
                                  -largest_stored_number, largest_stored_number);
  return {static_cast<float>(offset), std::move(trees)};
}

}  // namespace wattbridge::gated

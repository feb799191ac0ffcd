#include "model/gated/tree_ensemble.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "model/model_json.hpp"

namespace wattbridge::gated {
namespace {

Json tree_to_json(const Tree& tree, bool with_defaults) {
  Json left = Json::array();
  Json feature = Json::array();
  Json value = Json::array();
  Json default_left = Json::array();
  for (const TreeNode& node : tree) {
    default_left.append(node.default_left ? 1 : 0);
    left.append(node.left);
    feature.append(node.feature);
    value.append(node.value);
  }
  Json json = Json::object();
  json.set("left", std::move(left)).set("feature", std::move(feature));
  json.set("value", std::move(value));
  if (with_defaults) json.set("default_left", std::move(default_left));
  return json;
}

bool is_index(double value, std::size_t from, std::size_t end) {
  return value == std::floor(value) && value >= static_cast<double>(from) &&
         value < static_cast<double>(end);
}

Tree tree_from_json(const JsonField& field, std::size_t feature_count, bool with_defaults) {
  const auto left = field["left"].numbers();
  const auto feature = field["feature"].numbers(left.size());
  const auto value = stored_numbers(field["value"], left.size());
  const auto default_left =
      with_defaults ? field["default_left"].numbers(left.size()) : std::vector<double>(left.size());
  if (left.empty()) throw field.error("has no nodes");
  Tree tree;
  for (std::size_t i = 0; i < left.size(); ++i) {
    // Children come after their parent, so every walk ends.
    if (left[i] != 0 && !is_index(left[i], i + 1, left.size() - 1)) {
      throw field["left"].error("points outside the tree, or backwards");
    }
    if (!is_index(feature[i], 0, feature_count)) {
      throw field["feature"].error("names a feature that the base does not have");
    }
    tree.push_back({.left = static_cast<std::uint32_t>(left[i]),
                    .feature = static_cast<std::uint32_t>(feature[i]),
                    .value = static_cast<float>(value[i]),
                    .default_left = default_left[i] != 0});
  }
  return tree;
}

}  // namespace

TreeEnsemble::TreeEnsemble(float offset, std::vector<Tree> trees, MissingValues missing_values)
    : offset_(offset),
      trees_(std::move(trees)),
      missing_values_(missing_values),
      packed_(PackedForest::pack(trees_)) {}

TreeEnsemble TreeEnsemble::from_json(const JsonField& field, std::size_t feature_count) {
  MissingValues missing_values;
  if (const auto stored = field.find("missing")) {
    missing_values = {.gaps = (*stored)["gaps"].boolean(), .zeros = (*stored)["zeros"].boolean()};
  }
  std::vector<Tree> trees;
  for (const JsonField& tree : field["trees"].items()) {
    trees.push_back(tree_from_json(tree, feature_count, missing_values.any()));
  }
  const double offset = field["offset"].number(-largest_stored_number, largest_stored_number);
  return {static_cast<float>(offset), std::move(trees), missing_values};
}

std::vector<double> TreeEnsemble::predict(const Matrix& features) const {
  std::vector<float> sums(features.rows(), offset_);
  // The vector kernels know no default directions.
  const std::span values(features.data(), features.rows() * features.columns());
  const bool needs_defaults =
      missing_values_.zeros || (missing_values_.gaps && std::ranges::any_of(values, is_missing));
  if (packed_ && !needs_defaults) {
    packed_->add_leaves(features, sums, supported_kernels().back());
  } else {
    add_leaves(trees_, features, sums, missing_values_.zeros);
  }
  return {sums.begin(), sums.end()};
}

Json TreeEnsemble::to_json() const {
  Json trees = Json::array();
  for (const Tree& tree : trees_) trees.append(tree_to_json(tree, missing_values_.any()));
  Json json = Json::object();
  json.set("kind", "trees").set("offset", offset_).set("trees", std::move(trees));
  if (missing_values_.any()) {
    // Under its own kind, a program that knows no default directions refuses the file.
    json.set("kind", "trees-with-defaults");
    json.set("missing",
             Json::object().set("gaps", missing_values_.gaps).set("zeros", missing_values_.zeros));
  }
  return json;
}

std::string TreeEnsemble::describe() const {
  return count_of(trees_.size(), "boosted tree") +
         (missing_values_.zeros ? " that take 0 as missing" : "");
}

}  // namespace wattbridge::gated

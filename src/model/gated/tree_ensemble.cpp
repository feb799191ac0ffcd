#include "model/gated/tree_ensemble.hpp"

#include <cmath>

#include "core/text.hpp"
#include "model/model_json.hpp"

namespace wattbridge::gated {
namespace {

Json tree_to_json(const Tree& tree) {
  Json left = Json::array();
  Json feature = Json::array();
  Json value = Json::array();
  for (const TreeNode& node : tree) {
    left.append(node.left);
    feature.append(node.feature);
    value.append(node.value);
  }
  Json json = Json::object();
  json.set("left", std::move(left)).set("feature", std::move(feature));
  json.set("value", std::move(value));
  return json;
}

bool is_index(double value, std::size_t from, std::size_t end) {
  return value == std::floor(value) && value >= static_cast<double>(from) &&
         value < static_cast<double>(end);
}

Tree tree_from_json(const JsonField& field, std::size_t feature_count) {
  const auto left = field["left"].numbers();
  const auto feature = field["feature"].numbers(left.size());
  const auto value = stored_numbers(field["value"], left.size());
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
                    .value = static_cast<float>(value[i])});
  }
  return tree;
}

}  // namespace

TreeEnsemble::TreeEnsemble(float offset, std::vector<Tree> trees)
    : offset_(offset), trees_(std::move(trees)), packed_(PackedForest::pack(trees_)) {}

TreeEnsemble TreeEnsemble::from_json(const JsonField& field, std::size_t feature_count) {
  std::vector<Tree> trees;
  for (const JsonField& tree : field["trees"].items()) {
    trees.push_back(tree_from_json(tree, feature_count));
  }
  const double offset = field["offset"].number(-largest_stored_number, largest_stored_number);
  return {static_cast<float>(offset), std::move(trees)};
}

std::vector<double> TreeEnsemble::predict(const Matrix& features) const {
  std::vector<float> sums(features.rows(), offset_);
  if (packed_) {
    packed_->add_leaves(features, sums, supported_kernels().back());
  } else {
    add_leaves(trees_, features, sums);
  }
  return {sums.begin(), sums.end()};
}

Json TreeEnsemble::to_json() const {
  Json trees = Json::array();
  for (const Tree& tree : trees_) trees.append(tree_to_json(tree));
  Json json = Json::object();
  json.set("kind", "trees").set("offset", offset_).set("trees", std::move(trees));
  return json;
}

std::string TreeEnsemble::describe() const { return count_of(trees_.size(), "boosted tree"); }

}  // namespace wattbridge::gated

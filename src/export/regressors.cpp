#include "export/regressors.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

namespace wattbridge::c_export {
namespace {

constexpr std::string_view trees_code =
#include "export/runtime/trees.inc"
    ;
constexpr std::string_view network_code =
#include "export/runtime/network.inc"
    ;

constexpr std::size_t trees_in_step = 8;

std::size_t depth_of(const gated::Tree& tree) {
  std::vector<std::size_t> below(tree.size());
  for (std::size_t i = tree.size(); i-- > 0;) {
    if (!tree[i].is_leaf()) below[i] = 1 + std::max(below[tree[i].left], below[tree[i].left + 1]);
  }
  return below[0];
}

/// A leaf reads slot 0, which is below every value, and so a walk stays there.
std::string node_literal(const gated::TreeNode& node, std::size_t position) {
  if (node.is_leaf()) return fmt::format("{{{}, 0, 0}}", literal(node.value));
  return fmt::format("{{{}, {}, {}}}", literal(node.value),
                     2 * node.feature + (node.default_left ? 2 : 1), node.left - position);
}

}  // namespace

void write_trees(CSource& source, const gated::TreeEnsemble& ensemble, std::size_t feature_count) {
  const std::vector<gated::Tree>& trees = ensemble.trees();
  std::vector<std::string> nodes = {node_literal({}, 0)};  // An empty tree, to fill the last group.
  std::vector<std::string> roots;
  std::vector<std::string> depths;
  std::size_t largest = 2 * feature_count;
  for (std::size_t first = 0; first < trees.size(); first += trees_in_step) {
    std::size_t depth = 0;
    for (std::size_t k = first; k < std::min(first + trees_in_step, trees.size()); ++k) {
      roots.push_back(std::to_string(nodes.size()));
      for (std::size_t i = 0; i < trees[k].size(); ++i)
        nodes.push_back(node_literal(trees[k][i], i));
      depth = std::max(depth, depth_of(trees[k]));
      largest = std::max(largest, trees[k].size());
    }
    roots.resize(first + trees_in_step, "0");
    depths.push_back(std::to_string(depth));
  }

  source.code(
      fmt::format("\n/* A row moves on by `step` nodes if its slot is below `value`, and else by "
                  "one more. A leaf\n"
                  "   is worth `value`. */\n"
                  "struct wb_node {{ float value; {} slot, step; }};\n",
                  largest <= std::numeric_limits<std::uint16_t>::max() ? "uint16_t" : "uint32_t"));
  source.integer("tree_feature_count", feature_count);
  source.integer("tree_group_count", depths.size());
  source.integer("zero_is_missing", ensemble.missing_values().zeros ? 1 : 0);
  source.code(fmt::format("static const float wb_tree_offset = {};\n", literal(ensemble.offset())));
  source.array("int32_t", "tree_roots", roots);
  source.array("int32_t", "tree_group_depths", depths);
  source.array("struct wb_node", "nodes", nodes);
  source.code(trees_code);
}

void write_network_code(CSource& source, std::size_t most_features) {
  source.integer("most_features", std::max<std::size_t>(most_features, 1));
  source.code(network_code);
}

void write_network(CSource& source, const std::string& name, const gated::Mlp& mlp) {
  std::vector<double> weights;
  for (std::size_t c = 0; c < mlp.network.channels; ++c) {
    const auto channel = mlp.network.fixed_channel(mlp.weights, c);
    weights.insert(weights.end(), {channel.bias, mlp.output_scale * channel.readout});
    weights.insert(weights.end(), channel.weights.begin(), channel.weights.end());
  }
  source.code("\n");
  source.numbers(name + "_centres", mlp.scaling.centres);
  source.numbers(name + "_gains", mlp.scaling.gains);
  source.numbers(name + "_weights", weights);
  source.code(
      fmt::format("static const struct wb_network wb_{0} = {{\n"
                  "  {1}, {2}, {3}, wb_{0}_centres, wb_{0}_gains, wb_{0}_weights}};\n",
                  name, mlp.network.inputs, mlp.network.channels,
                  literal(mlp.output_centre + mlp.output_scale * mlp.weights.back())));
}

}  // namespace wattbridge::c_export

#pragma once

#include "export/c_source.hpp"
#include "model/gated/mlp.hpp"
#include "model/gated/tree_ensemble.hpp"

namespace wattbridge::c_export {

/// Defines `wb_sum_trees`, on an array of `feature_count` numbers. A file has one ensemble at most.
void write_trees(CSource& source, const gated::TreeEnsemble& ensemble, std::size_t feature_count);

/// Defines `wb_run_network`, which must come before any network.
void write_network_code(CSource& source, std::size_t most_features);
/// Defines `wb_` + `name`, for `wb_run_network`.
void write_network(CSource& source, const std::string& name, const gated::Mlp& mlp);

}  // namespace wattbridge::c_export

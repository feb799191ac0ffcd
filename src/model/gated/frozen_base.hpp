#pragma once

#include <memory>
#include <string>

#include "model/gated/encoding.hpp"
#include "model/gated/regressor.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge::gated {

/// The source GPU's regressor, shared unchanged by every model adapted from it.
struct FrozenBase {
  Gpu gpu;
  FeatureLayout layout;
  std::shared_ptr<const Regressor> regressor;
  std::string id;  ///< The hash of `to_json()`.

  Json to_json() const;
};

std::shared_ptr<const FrozenBase> freeze(Gpu gpu, FeatureLayout layout,
                                         std::shared_ptr<const Regressor> regressor);

/// The base named by `id`: from the model file `root`, or for a head-only model from another
/// model file among `options.base_paths`.
std::shared_ptr<const FrozenBase> load_base(const JsonField& root, const JsonField& id,
                                            const LoadOptions& options);

}  // namespace wattbridge::gated

#include "cli/attribution_options.hpp"

#include "wattbridge/identify_gpu.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge::cli {

void AttributionArguments::declare(Options& options) {
  options.add("--model", models_, "A model for the part that it names; other parts get the prior")
      .value_name("MODEL");
  options.add("--gpu", gpu_, "The part, for GPUs with no name or one that the catalogue lacks")
      .value_name("GPU");
  options.add("--idle", idle_, "List idle power apart (the default), or spread it by slice size")
      .choices({"separate", "spread"});
}

std::vector<Model> AttributionArguments::load_models() const {
  std::vector<Model> models;
  models.reserve(models_.size());
  for (const std::string& path : models_) models.push_back(load_model(path));
  return models;
}

std::optional<Gpu> AttributionArguments::gpu() const {
  return gpu_ ? std::optional(named_gpu(*gpu_)) : std::nullopt;
}

}  // namespace wattbridge::cli

#include "cli/attribution_options.hpp"

#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {

void AttributionArguments::declare(Options& options, bool always_spreads) {
  options.add("--model MODEL", models_,
              "A model for the part that it names; other parts get the built-in prior");
  options.add("--gpu GPU", gpu_, "The part, for GPUs with no name or one that the catalogue lacks");
  if (always_spreads) {
    idle_ = "spread";
    options.add("--idle", idle_, "Tenants always pay for the idle power of what they hold")
        .choices({"spread"});
    return;
  }
  options
      .add("--idle", idle_,
           "Take idle power out of every tenant's share, busy or not, and list it apart (the "
           "default); or charge it to them by their size")
      .choices({"separate", "spread"});
}

std::optional<Gpu> AttributionArguments::gpu() const {
  return gpu_ ? std::optional(named_gpu(*gpu_)) : std::nullopt;
}

}  // namespace wattbridge::cli

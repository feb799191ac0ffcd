#include "cli/prediction_inputs.hpp"

#include "read/gpu_checks.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {

void PredictionArguments::declare_model(Options& options) {
  model_.declare(options);
  options.add("--gpu GPU", gpu_,
              "The part that the samples are of, whatever they name. A model of another part is "
              "carried over to it, with wide intervals");
}

PredictionInputs PredictionArguments::load() const {
  const Model model = model_.load();
  ReadOptions read = read_.options(model.extra_columns());
  if (!gpu_) return {model, read_.open_inputs(read_.inputs(), read)};
  const Gpu gpu = named_gpu(*gpu_);
  read.gpu = gpu.name;
  return {model_for(model, gpu), rename_part(read_.open_inputs(read_.inputs(), read), gpu)};
}

}  // namespace wattbridge::cli

#include "cli/fit_options.hpp"

#include "cli/console.hpp"
#include "model/methods.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/identify_gpu.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge::cli {
namespace {

Samples collect_with_notes(SampleReader& reader) {
  Samples samples = collect(reader);
  print_notes(reader.notes());
  return samples;
}

}  // namespace

void FitArguments::declare_method(Options& options) {
  options
      .add_handler("--method", "The kind of model",
                   [this](const std::string& name) { options_.method = parse_method(name); })
      .choices(method_names());
  options.add("--seed N", options_.seed, "The same seed gives the same model (default 0)");
}

void FitArguments::declare(Options& options) {
  options.section("GPU and counters");
  options.add("--gpu GPU", gpu_,
              "A catalogue name or a JSON file (default: what the samples name, or X.json beside "
              "X.csv)");
  options.add("--peaks SAMPLES", peak_files_,
              "A calibration run that shows each counter's usual maximum");
  options.add("--counter NAME", options_.extra_counters, "Use a column of your own as a counter");
  options.add("--without NAME", options_.without, "Leave a counter out");
  options.section("For a time series");
  options.flag("--no-align", no_align_, "Do not align the counters with the power sensor");
  options.flag("--no-windows", no_windows_, "Fit on every row, not on steady means");
  read_.declare(options);
}

FitInputs FitArguments::load() const {
  validate(options_);
  FitInputs inputs{.options = options_};
  inputs.options.align = !no_align_;
  inputs.options.windows = !no_windows_;
  inputs.options.progress = terminal_progress();
  if (gpu_) inputs.gpu = named_gpu(*gpu_);

  std::vector<std::string> extra_columns = options_.extra_counters;
  if (!peak_files_.empty()) {
    const auto calibration = open_samples(peak_files_, {.extra_columns = extra_columns});
    inputs.options.peaks = measure_peaks(collect_with_notes(*calibration), options_);
  }
  if (!options_.gated.base_column.empty()) extra_columns.push_back(options_.gated.base_column);
  inputs.samples = collect_with_notes(*read_.open(extra_columns));
  if (!gpu_) inputs.gpu = identify_gpu(inputs.samples, read_.inputs());
  return inputs;
}

Samples FitArguments::load_for(const Model& model) const {
  if (gpu_ || !peak_files_.empty() || !options_.extra_counters.empty() ||
      !options_.without.empty()) {
    throw UsageError("the model gives the GPU, the counters and their usual maxima",
                     "Leave out --gpu, --peaks, --counter and --without");
  }
  return collect_with_notes(*read_.open(model.extra_columns()));
}

}  // namespace wattbridge::cli

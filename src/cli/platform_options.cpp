#include "cli/platform_options.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {
namespace {

/// There are several tables here, so an error must say which.
Gpu gpu_of(const Samples& samples, const std::string& path, std::string_view cure) {
  try {
    return identify_gpu(samples, {&path, 1});
  } catch (const Error& error) {
    const bool names_option = error.hint().find("--gpu") != std::string_view::npos;
    throw Error(fmt::format("{}: {}", printable(path), error.cause()),
                names_option ? cure : error.hint());
  }
}

void give_peaks(const std::string& path, const Gpu& gpu, const Peaks& peaks,
                PlatformArguments::Loaded& loaded) {
  bool used = false;
  for (std::vector<Platform>* side : {&loaded.sources, &loaded.targets}) {
    for (Platform& platform : *side) {
      if (!same_part(platform.gpu.name, gpu.name)) continue;
      if (!platform.calibration_peaks.empty()) {
        throw Error(
            fmt::format("{}: a second calibration run of {}", printable(path), in_quotes(gpu.name)),
            "Give one for each GPU; it may be a folder of logs");
      }
      platform.calibration_peaks = peaks;
      used = true;
    }
  }
  if (used) return;
  print_notes(std::vector{
      fmt::format("{} is not used: the study has no {}", printable(path), printable(gpu.name))});
}

}  // namespace

void PlatformArguments::declare(Options& options, std::vector<std::string>& extra_counters) {
  options.section("GPUs and samples");
  options
      .add("--source SAMPLES", sources_.paths,
           "The GPU to transfer from. Further ones join the ablations with several sources")
      .several()
      .required();
  options.add("--target SAMPLES", targets_.paths, "The GPUs to transfer to").several().required();
  for (Side* side : {&sources_, &targets_}) {
    options
        .add(side->option + "-gpu GPU", side->gpus,
             fmt::format("The part of each {}, in order (default: what its samples name, or X.json "
                         "beside X.csv)",
                         side->option.substr(2)))
        .several();
  }
  options.add("--peaks SAMPLES", calibrations_, "A calibration run of each GPU, for one ablation")
      .several();
  options.add("--counter NAME", extra_counters, "Use a column of your own as a counter");
  read_.declare_flags(options);
}

PlatformArguments::Loaded PlatformArguments::load(
    const std::vector<std::string>& extra_counters) const {
  Loaded loaded{load(sources_, extra_counters), load(targets_, extra_counters)};
  for (const std::string& path : calibrations_) {
    const Samples samples = read(path, extra_counters);
    give_peaks(path, gpu_of(samples, path, "Put the GPU's datasheet values in X.json beside X.csv"),
               measure_peaks(samples, {.extra_counters = extra_counters}), loaded);
  }
  return loaded;
}

Samples PlatformArguments::read(const std::string& path,
                                const std::vector<std::string>& extra_counters) const {
  const auto reader = read_.open_inputs({path}, read_.options(extra_counters));
  Samples samples = collect(*reader);
  print_notes(reader->notes());
  if (samples.empty()) {
    throw Error(fmt::format("{}: there are no samples", printable(path)), "Give at least one row");
  }
  return samples;
}

std::vector<Platform> PlatformArguments::load(
    const Side& side, const std::vector<std::string>& extra_counters) const {
  if (!side.gpus.empty() && side.gpus.size() != side.paths.size()) {
    throw UsageError(
        fmt::format("{0}-gpu names {1} for {2} of {0}", side.option,
                    count_of(side.gpus.size(), "GPU"), count_of(side.paths.size(), "table")),
        "Name one for each, in the same order");
  }
  const std::string cure = fmt::format(
      "Pass {}-gpu with a name from `wattbridge gpus` or a JSON file of datasheet values",
      side.option);
  std::vector<Platform> platforms;
  for (std::size_t i = 0; i < side.paths.size(); ++i) {
    Platform platform{.samples = read(side.paths[i], extra_counters)};
    platform.gpu =
        side.gpus.empty() ? gpu_of(platform.samples, side.paths[i], cure) : named_gpu(side.gpus[i]);
    platforms.push_back(std::move(platform));
  }
  return platforms;
}

}  // namespace wattbridge::cli

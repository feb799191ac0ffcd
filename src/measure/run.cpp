#include "measure/run.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "forecast/part.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

std::string Run::name() const {
  std::vector<std::string> programs;
  std::vector<std::string> intensities;
  for (const RunPart& part : parts) {
    programs.push_back(part.workload);
    intensities.push_back(fmt::format("{:g}", part.intensity));
  }
  std::vector<std::string> settings;
  if (!size.empty()) settings.push_back(size);
  if (std::ranges::any_of(parts, [](const RunPart& part) { return part.intensity != 1; })) {
    settings.push_back(join(intensities, "+"));
  }
  if (sm_share != 1) settings.push_back(fmt::format("sms={:g}", sm_share));
  if (duty != 1) settings.push_back(fmt::format("duty={:g}", duty));
  if (clock_mhz != 0) settings.push_back(fmt::format("{}MHz", clock_mhz));
  std::string setting = join(settings, " ");
  std::ranges::replace(setting, '/', '_');  // The last slash ends the program's name.
  return (parts.empty() ? "idle" : join(programs, "+")) + (setting.empty() ? "" : "/") + setting;
}

std::vector<std::string> Run::stress_arguments() const {
  std::vector<std::string> terms;
  terms.reserve(parts.size());
  for (const RunPart& part : parts) {
    terms.push_back(fmt::format("{}:{:g}", part.workload, part.intensity));
  }
  std::vector<std::string> arguments = {join(terms, "+"), "--sm-share",
                                        fmt::format("{:g}", sm_share), "--duty",
                                        fmt::format("{:g}", duty)};
  if (!size.empty()) arguments.insert(arguments.end(), {"--size", size});
  return arguments;
}

double seconds_per_work(const Samples& row, const Gpu& gpu) {
  constexpr double least_counted = 0.02;
  const forecasting::Part part(completed(gpu));
  const Activity activity = ActivityColumns(row)[0];
  const double clock_mhz = row.number_at(column::sm_clock, 0);
  double busiest = activity[Activity::dram];
  double rate = std::fmax(busiest, 0) * gpu.bandwidth_gbs / 1000;
  for (std::size_t k = 0; k < part.tflops_per_mhz.size(); ++k) {
    const double share = std::fmax(activity[Activity::fp32 + k], 0);
    const double peak = part.tflops_per_mhz[k];
    rate += share * clock_mhz * (is_missing(peak) ? part.tflops_per_mhz[0] : peak);
    busiest = std::fmax(busiest, share);
  }
  return busiest >= least_counted ? 1 / rate : missing;
}

}  // namespace wattbridge

#include "measure/run.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"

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

}  // namespace wattbridge

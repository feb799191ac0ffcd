#include "cli/source_options.hpp"

#include "io/http/client.hpp"

namespace wattbridge::cli {

void declare_source(Options& options, SourceOptions& source, const std::string& device_help) {
  source.fetch = [](const std::string& url) {
    return http_get_body(metrics_url(url), {.timeout_s = 5});
  };
  options.section("Telemetry");
  options.add("--device INDEX|UUID", source.devices, device_help);
  options
      .add_handler("--source", "The feed that counters come from [best]",
                   [&source](const std::string& name) { source.kind = source_kind(name); })
      .choices({"best", "nvml", "dcgm", "exporter", "sysfs"});
  options.add("--exporter URL", source.exporter_url, "A dcgm-exporter to read");
}

}  // namespace wattbridge::cli

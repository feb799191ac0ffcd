#include "cli/energy_options.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "cli/quantities.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "formats/side_series.hpp"

namespace wattbridge::cli {

void EnergyArguments::declare(Options& options, EnergyOptions& energy,
                              const std::string& by_default) {
  options.add("--by NAME", by_,
              "host, gpu, device, slice, run, workload, job, namespace, pod, container, "
              "label_NAME for a Kubernetes label, or any exporter label, column or sacct field; "
              "or several, with commas. By default " +
                  by_default);
  options.add("--groups FILE", energy.groups,
              "A table of new names to sum by, such as namespace,team; may be repeated");
  options.add("--only NAME=VALUE", only_,
              "Keep only these tenants, such as team=research; may be repeated");
  options
      .add_handler("--every", "Sum each such period apart",
                   [&energy](const std::string& text) { energy.every = parse_every(text); })
      .choices({"hour", "day", "week", "month"});
  attribution_.declare(options);
  options.add("--sacct FILE", energy.sacct, "Take jobs from the output of sacct --parsable2");
  options.add_handler(
      "--max-gap DURATION", "A longer step is a gap; by default five times the usual step",
      [&energy](const std::string& text) { energy.max_gap_s = parse_duration(text); });
  options.add("--price NUMBER", energy.price_per_kwh, "The price of a kWh");
  options.add("--carbon NUMBER", energy.carbon_g_per_kwh, "Grams of CO2e per kWh");
  options.add("--gpu-hour-price PRICE", hour_prices_,
              "The price of a GPU-hour, or GPU=PRICE for one part; may be repeated");
  options.add("--currency CODE", energy.currency, "What the prices are in, such as EUR");
  options.flag("--host-power", energy.host_power,
               "Add what each server's own meter shows beyond its GPUs");
  options.add("--meter-hosts FILE", energy.meter_hosts,
              "A table of instance,host, for meters that do not name their host");
  options.add(
      "--per COUNTER", energy.per,
      "Give joules and cost for each unit of a rising count: a column, a metric, or tokens");
}

void EnergyArguments::complete(EnergyOptions& energy) const {
  if (!by_.empty()) energy.by.clear();
  for (const std::string& levels : by_) {
    for (const std::string_view level : split(levels, ',')) energy.by.emplace_back(trim(level));
  }
  for (const std::string_view text : only_) {
    const std::size_t sign = std::min(text.find('='), text.size());
    energy.only[std::string(trim(text.substr(0, sign)))].emplace_back(
        trim(text.substr(std::min(sign + 1, text.size()))));
  }
  energy.price_per_gpu_hour = parse_gpu_hour_prices(hour_prices_);
  validate(energy);
  energy.spread_idle = attribution_.spread_idle();
  energy.gpu = attribution_.gpu();
  energy.models = attribution_.load_models();
  energy.progress = terminal_progress();
}

ReadOptions EnergyArguments::reading(const ReadArguments& read, const EnergyOptions& energy) {
  if (std::ranges::none_of(read.inputs(), is_http_url) && !read.server_options().match.empty())
    throw UsageError("--match is for a server, and no input is one", "Pass --only NAME=VALUE");
  if (!energy.host_power) return read.options();
  return read.options({std::string(host_power_column)});
}

}  // namespace wattbridge::cli

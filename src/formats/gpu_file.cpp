#include "wattbridge/gpu_file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "core/warnings.hpp"
#include "formats/gpu_json.hpp"
#include "io/read_file.hpp"

namespace wattbridge {

Json gpu_to_json(const Gpu& gpu) {
  Json json = Json::object().set("name", gpu.name);
  const Descriptors values = descriptors(gpu);
  for (std::size_t k = 0; k < descriptor_count; ++k) json.set(descriptor_names[k], values[k]);
  json.set("tdp_w", gpu.tdp_w);
  for (const OptionalFigure& figure : optional_figures()) {
    if (gpu.*figure.member) json.set(figure.key, gpu.*figure.member);
  }
  if (!gpu.architecture.empty()) json.set("architecture", gpu.architecture);
  return json;
}

Gpu gpu_from_json(const JsonField& field) {
  Gpu gpu;
  gpu.name = field["name"].text();
  gpu.sm_count = field["sm_count"].number();
  gpu.fp32_tflops = field["fp32_tflops"].number();
  gpu.bandwidth_gbs = field["bandwidth_gbs"].number();
  gpu.base_clock_mhz = field["base_clock_mhz"].number();
  gpu.process_nm = field["process_nm"].number();
  gpu.tdp_w = field["tdp_w"].number();
  for (const OptionalFigure& figure : optional_figures()) {
    if (const auto value = field.find(figure.key)) gpu.*figure.member = value->number();
  }
  if (const auto value = field.find("architecture")) gpu.architecture = value->text();
  try {
    validate(gpu);
  } catch (const Error& error) {
    throw field.error(fmt::format("is not a plausible GPU: {}", error.cause()));
  }
  return gpu;
}

Gpu load_gpu(const std::string& path) { return gpu_from_text(read_file(path), printable(path)); }

Gpu gpu_from_text(std::string_view text, const std::string& origin) {
  const Json json = Json::parse(text, origin);
  const JsonField root(json, origin, "`wattbridge gpus t4 --json` prints an example");
  Gpu gpu = gpu_from_json(root);
  std::vector<std::string> unknown;
  for (const std::string& key : root.keys()) {
    if (std::ranges::count(descriptor_names, key) > 0) continue;
    if (std::ranges::count(optional_figures(), key, &OptionalFigure::key) > 0) continue;
    if (!word_index("name tdp_w architecture", key)) unknown.push_back(in_quotes(key));
  }
  if (!unknown.empty()) {
    warning_sink(fmt::format("{}: ignored {} that no GPU file has: {}", origin,
                             count_of(unknown.size(), "key"), join(unknown)));
  }
  return gpu;
}

std::string gpu_file_text(const Gpu& gpu) { return gpu_to_json(gpu).text(); }

}  // namespace wattbridge

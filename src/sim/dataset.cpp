#include "sim/dataset.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "formats/table_writer.hpp"
#include "io/folder.hpp"
#include "sim/tables.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::sim {
namespace {

constexpr std::size_t most_rows = 2'000'000;

std::string file_stem(const Gpu& gpu) {
  if (const CatalogueEntry* entry = lookup_gpu(gpu.name)) return entry->id;
  std::string stem = lower_case(gpu.name);
  std::ranges::replace_if(
      stem, [](char c) { return !((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')); }, '-');
  return stem;
}

std::vector<Gpu> gpus_of(const DatasetOptions& options) {
  if (!options.gpus.empty()) return options.gpus;
  return {find_gpu("v100-pcie"), find_gpu("rtx2080ti"), find_gpu("t4"), find_gpu("a100-pcie-40gb")};
}

bool holds_simulated_table(const std::string& path) {
  const std::string start = start_of_file(path);
  const std::vector<std::string_view> lines = split(start, '\n');
  return lines.size() > 1 && std::ranges::count(split(lines[0], ','), "throttle_reasons") > 0 &&
         std::ranges::count(split(lines[1], ','), "simulated") > 0;
}

std::string write_part(const std::filesystem::path& folder, const Gpu& gpu, const Samples& table) {
  make_folder(folder);
  const std::string stem = folder / file_stem(gpu);
  write_table(stem + ".csv", table);
  write_file(stem + ".json", gpu_file_text(gpu));
  return stem + ".csv";
}

}  // namespace

std::vector<Destination> dataset_files(const std::string& folder, const DatasetOptions& options) {
  std::vector<Destination> files;
  for (const Gpu& gpu : gpus_of(options)) {
    for (const char* part : {"", "calibration", "logs"}) {
      const std::string stem = std::filesystem::path(folder) / part / file_stem(gpu);
      const bool simulated = holds_simulated_table(stem + ".csv");
      const std::string sidecar = start_of_file(stem + ".json");
      files.push_back({stem + ".csv", "simulated", simulated});
      files.push_back(
          {stem + ".json", "the GPU file of simulated samples",
           sidecar == gpu_file_text(gpu) || (simulated && sidecar.starts_with("{\n  \"name\":"))});
    }
  }
  return files;
}

std::vector<std::string> write_dataset(const std::string& folder, const DatasetOptions& options) {
  if (options.rows < 1 || options.rows > most_rows) {
    throw UsageError(fmt::format("the number of samples is {}, but it must be from 1 to {}",
                                 options.rows, most_rows));
  }
  const std::filesystem::path root = folder;
  std::vector<std::string> sweeps;
  for (const Gpu& gpu : gpus_of(options)) {
    sweeps.push_back(write_part(root, gpu, sweep_table(gpu, options.rows, options.seed)));
    write_part(root / "calibration", gpu, stress_table(gpu, options.seed));
    write_part(root / "logs", gpu, log_table(gpu, {.seed = options.seed}));
  }
  return sweeps;
}

}  // namespace wattbridge::sim

#include "sim/dataset.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "formats/table_writer.hpp"
#include "io/folder.hpp"
#include "io/output.hpp"
#include "sim/tables.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/gpu_file.hpp"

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

std::string write_table(const std::filesystem::path& folder, const Gpu& gpu, const Samples& table) {
  make_folder(folder);
  const std::string stem = folder / file_stem(gpu);
  Output output(stem + ".csv");
  TableWriter(output, table.column_names()).write(table);
  output.commit();
  write_file(stem + ".json", gpu_file_text(gpu));
  return stem + ".csv";
}

}  // namespace

std::vector<std::string> write_dataset(const std::string& folder, const DatasetOptions& options) {
  if (options.rows < 1 || options.rows > most_rows) {
    throw UsageError(fmt::format("the number of samples is {}, but it must be from 1 to {}",
                                 options.rows, most_rows));
  }
  std::vector<Gpu> gpus = options.gpus;
  if (gpus.empty()) {
    gpus = {find_gpu("v100-pcie"), find_gpu("rtx2080ti"), find_gpu("t4"),
            find_gpu("a100-pcie-40gb")};
  }
  const std::filesystem::path root = folder;
  std::vector<std::string> sweeps;
  for (const Gpu& gpu : gpus) {
    sweeps.push_back(write_table(root, gpu, sweep_table(gpu, options.rows, options.seed)));
    write_table(root / "calibration", gpu, stress_table(gpu, options.seed));
    write_table(root / "logs", gpu, log_table(gpu, {.seed = options.seed}));
  }
  return sweeps;
}

}  // namespace wattbridge::sim

#include "measure/folder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "formats/table_writer.hpp"
#include "model/model_text.hpp"
#include "wattbridge/read.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// The rows of an earlier calibration, which numbers its runs, or none if the file is another's.
Samples earlier_runs(const std::string& path) {
  const std::string start = start_of_file(path);
  const std::vector<std::string_view> headings = split(split(start, '\n').front(), ',');
  if (std::ranges::count(headings, column::run) == 0) return {};
  Samples samples = read_samples(path);
  // Writing the table again would lose a column that is not read.
  if (!std::ranges::all_of(headings, [&](auto name) { return samples.has(name); })) return {};
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const std::string_view run = samples.text_at(column::run, row);
    if (run.empty() || !std::ranges::all_of(run, is_digit)) return {};
    if (samples.text_at(column::workload, row).empty()) return {};
  }
  return samples;
}

}  // namespace

CalibrationFolder::CalibrationFolder(std::string path, const Gpu& gpu,
                                     const std::string& driver_name, bool overwrite)
    : path_(std::move(path)), lock_(path_, "calibration") {
  // A calibration writes its GPU file before anything else.
  const std::string gpu_path = files(path_)[1].path;
  const std::string earlier_gpu = start_of_file(gpu_path);
  if (earlier_gpu.find("\"tdp_w\"") != std::string::npos) samples_ = earlier_runs(samples_path());
  const bool resumes = !samples_.empty();
  constexpr std::string_view kind = "from a calibration";
  check_destinations(
      std::vector<Destination>{
          {samples_path(), kind, resumes},
          {gpu_path, kind, resumes || earlier_gpu == gpu_file_text(gpu)},
          {model_path(), kind, resumes && model_destination(model_path()).is_of_kind}},
      overwrite);
  for (std::size_t row = 0; row < samples_.size(); ++row) {
    const std::string_view name = samples_.text_at(column::gpu, row);
    if (same_part(name, driver_name)) continue;
    if (!overwrite) {
      throw Error(fmt::format("{} is from {}, and this GPU is {}", printable(samples_path()),
                              in_quotes(name), in_quotes(driver_name)),
                  "Choose another folder, or pass --overwrite to start afresh");
    }
    samples_ = {};
  }
  write_file(gpu_path, gpu_file_text(gpu));
}

void CalibrationFolder::add(const Samples& rows) {
  samples_.append(rows);
  write_table(samples_path(), samples_);
}

}  // namespace wattbridge

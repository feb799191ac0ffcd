#include "measure/folder.hpp"

#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "formats/table_writer.hpp"
#include "io/output.hpp"
#include "io/system_error.hpp"
#include "wattbridge/gpu_file.hpp"
#include "wattbridge/read.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

CalibrationFolder::CalibrationFolder(std::string path, const Gpu& gpu,
                                     const std::string& driver_name)
    : path_(std::move(path)) {
  std::error_code failure;
  std::filesystem::create_directories(path_, failure);
  if (failure) throw file_error(path_, "create", failure.value());
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  try {
    // Some cluster file systems have no locks, which is no reason to refuse.
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error(fmt::format("{}: another calibration is using this folder", path_),
                  "Give each one a folder of its own");
    }
    resume(driver_name);
    write_file(path_ + "/samples.json", gpu_file_text(gpu));
  } catch (...) {
    close(lock_);
    throw;
  }
}

CalibrationFolder::~CalibrationFolder() { close(lock_); }

void CalibrationFolder::resume(const std::string& driver_name) {
  if (!std::filesystem::exists(samples_path())) {
    if (!std::filesystem::exists(model_path())) return;
    throw Error(fmt::format("{} is there, but not the samples that it came from", model_path()),
                "It would be overwritten: move it, or choose another folder");
  }
  samples_ = read_samples(samples_path());
  for (std::size_t row = 0; row < samples_.size(); ++row) {
    const std::string_view name = samples_.text_at(column::gpu, row);
    if (samples_.text_at(column::run, row).empty()) {
      throw Error(fmt::format("{} is not from a calibration", samples_path()),
                  "Choose another folder");
    }
    if (!same_part(name, driver_name)) {
      throw Error(fmt::format("{} is from {}, and this GPU is {}", samples_path(), in_quotes(name),
                              in_quotes(driver_name)),
                  "Choose another folder");
    }
  }
}

void CalibrationFolder::add(const Samples& rows) {
  samples_.append(rows);
  Output output(samples_path());
  TableWriter(output, samples_.column_names()).write(samples_);
  output.commit();
}

}  // namespace wattbridge

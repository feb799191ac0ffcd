#include "io/output.hpp"

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.hpp"
#include "io/system_error.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t buffer_limit = std::size_t{1} << 16U;
constexpr mode_t default_mode = 0666;

/// Makes a rename survive a power cut. Some file systems cannot, which is no reason to fail.
void sync_folder_of(const std::filesystem::path& file) {
  const auto folder = file.has_parent_path() ? file.parent_path() : ".";
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

Output::Output(std::string path, Mode mode) : path_(std::move(path)) {
  struct stat existing{};
  const bool exists = path_ != "-" && ::stat(path_.c_str(), &existing) == 0;
  if (path_ == "-") {
    path_ = "standard output";
    descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (mode == Mode::in_place) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, default_mode);
  } else {
    open_temporary();
  }
  if (descriptor_ < 0) throw file_error(path_, "write", errno);
  if (exists && !temporary_.empty()) ::fchmod(descriptor_, existing.st_mode & ALLPERMS);
}

Output::~Output() { discard(); }

void Output::open_temporary() {
  static std::atomic<unsigned> serial = 0;
  std::error_code unresolved;
  std::filesystem::path target = std::filesystem::weakly_canonical(path_, unresolved);
  if (unresolved) target = path_;
  target_ = target;
  do {
    temporary_ = target.parent_path() / fmt::format(".wattbridge-{}-{}.tmp", ::getpid(), serial++);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, default_mode);
  } while (descriptor_ < 0 && errno == EEXIST);
}

void Output::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_limit) flush();
  if (bytes.size() > buffer_limit) {
    write_through(bytes);
  } else {
    buffer_.append(bytes);
  }
}

void Output::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void Output::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw file_error(path_, "write", errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void Output::commit() {
  flush();
  if (temporary_.empty()) return;
  if (::fsync(descriptor_) != 0 || ::close(std::exchange(descriptor_, -1)) != 0 ||
      ::rename(temporary_.c_str(), target_.c_str()) != 0) {
    throw file_error(path_, "write", errno);
  }
  temporary_.clear();
  sync_folder_of(target_);
}

void Output::discard() noexcept {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void write_file(const std::string& path, std::string_view bytes) {
  Output output(path);
  output.write(bytes);
  output.commit();
}

void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs) {
  std::error_code absent;
  for (const std::string& input : inputs) {
    if (std::filesystem::is_regular_file(input, absent) &&
        std::filesystem::equivalent(input, output, absent)) {
      throw UsageError(fmt::format("{} is an input, and would be overwritten", printable(output)),
                       "Choose another name for the output");
    }
  }
}

}  // namespace wattbridge

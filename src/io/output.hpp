#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wattbridge {

/// Buffered writing to standard output (the path "-") or to a file that is replaced atomically:
/// until `commit` succeeds an existing file stays whole, and without it nothing is left behind.
class Output {
 public:
  /// `in_place` empties the file at once and keeps all that is flushed, as a recording must.
  enum class Mode { atomic, in_place };

  explicit Output(std::string path, Mode mode = Mode::atomic);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view bytes);
  /// Hands over what is buffered, for a reader at the other end of a pipe.
  void flush();
  void commit();

 private:
  void open_temporary();
  void write_through(std::string_view bytes);
  void discard() noexcept;

  std::string path_;
  std::string target_;     ///< `path_` with links followed, so that a link stays a link.
  std::string temporary_;  ///< Empty when writing in place, as to a pipe or a device.
  int descriptor_ = -1;
  std::string buffer_;
};

/// Writes a whole file through an `Output`.
void write_file(const std::string& path, std::string_view bytes);

/// Throws UsageError if writing `output` would destroy one of `inputs`.
void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs);

}  // namespace wattbridge

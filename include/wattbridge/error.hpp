#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace wattbridge {

/// Bad input or a failed run. `what()` is the cause, then the cure on an indented line.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view cause, std::string_view hint = {});

  /// What went wrong, starting with the file and line where there is one.
  std::string_view cause() const noexcept;
  /// What to do about it. May be empty.
  std::string_view hint() const noexcept;

 private:
  std::size_t cause_size_;
};

/// Options that are malformed or contradict each other, whatever the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace wattbridge

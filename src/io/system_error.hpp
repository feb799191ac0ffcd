#pragma once

#include <string_view>

#include "wattbridge/error.hpp"

namespace wattbridge {

/// A file that could not be read or written.
class FileError : public Error {
 public:
  FileError(std::string_view cause, std::string_view hint, int code)
      : Error(cause, hint), code_(code) {}

  int code() const { return code_; }  ///< The errno value.

 private:
  int code_;
};

/// "PATH: cannot ACTION: REASON" for the errno value `code`, with a cure where one is known.
FileError file_error(std::string_view path, std::string_view action, int code);

}  // namespace wattbridge

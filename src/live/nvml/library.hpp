#pragma once

#include <string>

#include "live/nvml/api.hpp"

namespace wattbridge::nvml {

/// The driver's management library, loaded and initialised.
class Library : public Api {
 public:
  /// Throws, with the cause and its cure, if there is no working driver.
  Library();
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  /// NVML's own words for a status.
  std::string describe(Status status) const;
  std::string version() const;

 private:
  const char* (*error_string_)(Status) = nullptr;
};

}  // namespace wattbridge::nvml

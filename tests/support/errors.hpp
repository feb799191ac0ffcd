#pragma once

#include <string>

#include "wattbridge/error.hpp"

namespace wattbridge::test {

/// The full message of the error that `action` throws, or "(no error)".
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace wattbridge::test

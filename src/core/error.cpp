#include "wattbridge/error.hpp"

#include <algorithm>

#include "core/redact.hpp"

namespace wattbridge {
namespace {

constexpr std::string_view hint_separator = "\n  ";

std::string full_message(std::string_view cause, std::string_view hint) {
  std::string message = without_secrets(cause);
  if (!hint.empty()) message.append(hint_separator).append(without_secrets(hint));
  // A NUL from a damaged file would end what() early.
  std::ranges::replace(message, '\0', '?');
  return message;
}

}  // namespace

Error::Error(std::string_view cause, std::string_view hint)
    : std::runtime_error(full_message(cause, hint)), cause_size_(without_secrets(cause).size()) {}

std::string_view Error::cause() const noexcept { return {what(), cause_size_}; }

std::string_view Error::hint() const noexcept {
  std::string_view rest = what();
  rest.remove_prefix(std::min(rest.size(), cause_size_ + hint_separator.size()));
  return rest;
}

}  // namespace wattbridge

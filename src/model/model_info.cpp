#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

std::string_view method_name(Method method) {
  return method == Method::gated ? "gated" : "physical";
}

Method parse_method(std::string_view name) {
  for (const Method method : {Method::physical, Method::gated}) {
    if (name == method_name(method)) return method;
  }
  throw UsageError(fmt::format("there is no method {}", in_quotes(name)),
                   "The methods are physical and gated");
}

}  // namespace wattbridge

#include "model/methods.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/gated.hpp"
#include "model/physical/physical.hpp"
#include "wattbridge/error.hpp"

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

MethodTable method_table(Method method) {
  if (method == Method::gated) return {gated::train, gated::adapt, gated::load};
  return {physical::train, physical::adapt, physical::load};
}

}  // namespace wattbridge

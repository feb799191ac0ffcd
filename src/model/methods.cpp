#include "model/methods.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/gated.hpp"
#include "model/physical/physical.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

// In the order of the enumeration.
constexpr auto methods = std::to_array<MethodTable>({
    {"physical", physical::train, physical::adapt, physical::load},
    {"gated", gated::train, gated::adapt, gated::load},
});

}  // namespace

MethodTable method_table(Method method) { return methods.at(static_cast<std::size_t>(method)); }

std::string_view method_name(Method method) { return method_table(method).name; }

std::vector<std::string> method_names() {
  std::vector<std::string> names;
  names.reserve(methods.size());
  for (const MethodTable& method : methods) names.emplace_back(method.name);
  return names;
}

Method parse_method(std::string_view name) {
  const auto* found = std::ranges::find(methods, name, &MethodTable::name);
  if (found != methods.end()) return static_cast<Method>(found - methods.begin());
  throw UsageError(fmt::format("there is no method {}", in_quotes(name)),
                   "The methods are " + join(method_names(), " and "));
}

}  // namespace wattbridge

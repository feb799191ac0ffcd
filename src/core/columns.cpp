#include "core/columns.hpp"

#include <utility>

namespace wattbridge {

std::vector<std::string> in_table_order(std::vector<std::string> names) {
  std::ranges::sort(names, {}, [](const std::string& name) {
    const ColumnSpec* spec = find_column(name);
    return std::pair(spec == nullptr ? std::ssize(schema()) : spec - schema().data(),
                     std::string_view(name));
  });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace wattbridge

#pragma once

#include <span>

#include "formats/binding.hpp"

namespace wattbridge {

/// Holds each unit that nothing states against the values in the first rows. It corrects a field
/// whose values allow only one unit, and throws where they allow two.
void check_units(const TableHead& head, std::span<BoundField> fields, ReadContext& context);

}  // namespace wattbridge

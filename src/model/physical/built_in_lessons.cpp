#include "model/physical/transfer.hpp"

namespace wattbridge::physical {

std::span<const Lesson> built_in_lessons() { return {}; }

}  // namespace wattbridge::physical

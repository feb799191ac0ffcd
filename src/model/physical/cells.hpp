#pragma once

#include <span>
#include <vector>

#include "model/physical/equation.hpp"
#include "numeric/matrix.hpp"

namespace wattbridge::physical {

/// Row numbers.
using Cell = std::vector<std::size_t>;

/// Gathers similar rows of `x` into at most `most` cells, in time linear in the rows. With that
/// many rows or fewer, only equal ones share a cell. Groups stay apart unless they outnumber half
/// the cells.
std::vector<Cell> gather_cells(const std::vector<Input>& inputs, const Matrix& x,
                               std::span<const std::size_t> group_of_row, std::size_t most);

}  // namespace wattbridge::physical

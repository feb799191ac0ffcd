#include "fit/shared_work.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/columns.hpp"
#include "numeric/folds.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t most_references = 2000;
constexpr std::size_t most_rows_per_board = 16;
/// A sibling did a row's work if it has one within this share of each counter's full scale, or one
/// that is at most this many times as far as the board's own nearest.
constexpr double same_work = 0.03;
constexpr double as_near = 1.5;

struct Place {
  std::size_t board = 0;
  std::size_t row = 0;
  std::vector<double> shares{};  ///< Of each counter's full scale.
};

Place locate(const Samples& rows, Place place) {
  for (const ColumnSpec& spec : schema()) {
    if (spec.is_activity() && rows.has(spec.name)) {
      place.shares.push_back(rows.number_at(spec.name, place.row) / spec.full_scale);
    }
  }
  return place;
}

bool is_shared(const Place& place, std::span<const Place> references) {
  double own = std::numeric_limits<double>::infinity();
  double siblings = own;
  for (const Place& other : references) {
    if (other.row == place.row) continue;
    double& nearest = other.board == place.board ? own : siblings;
    double distance = 0;
    for (std::size_t k = 0; k < place.shares.size() && distance < nearest; ++k) {
      distance = std::max(distance, std::abs(place.shares[k] - other.shares[k]));
    }
    nearest = std::min(nearest, distance);
    if (siblings <= same_work) return true;
  }
  return std::isfinite(siblings) && siblings <= as_near * own;
}

}  // namespace

std::vector<bool> shares_work(const Samples& rows, const BoardRows& boards) {
  std::vector<Place> labels;
  for (std::size_t board = 0; board < boards.labelled_rows.size(); ++board) {
    for (const std::size_t row : boards.labelled_rows[board]) labels.push_back({board, row});
  }
  std::vector<Place> references = take(labels, some_of(labels.size(), most_references));
  for (Place& place : references) place = locate(rows, place);

  std::vector<bool> result;
  for (std::size_t board = 0; board < boards.labelled_rows.size(); ++board) {
    const std::vector<std::size_t>& own = boards.labelled_rows[board];
    const std::vector<std::size_t> tried = take(own, some_of(own.size(), most_rows_per_board));
    const std::size_t shared = std::ranges::count_if(
        tried, [&](std::size_t row) { return is_shared(locate(rows, {board, row}), references); });
    result.push_back(2 * shared >= tried.size());
  }
  return result;
}

}  // namespace wattbridge

#include "model/physical/cells.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/physical/kernel.hpp"

namespace wattbridge::physical {
namespace {

/// A cell, and where to cut it.
struct Candidate {
  Cell rows;
  std::size_t input = 0;
  double threshold = 0;
};

/// Halves the most scattered cell again and again, each time along its widest input.
class Splitter {
 public:
  Splitter(const std::vector<Input>& inputs, const Matrix& x) : inputs_(inputs), x_(x) {}

  std::size_t size() const { return queue_.size(); }

  void add(Cell rows) {
    if (rows.empty()) return;
    Candidate candidate = {std::move(rows)};
    const auto count = static_cast<double>(candidate.rows.size());
    double widest = 0;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      double sum = 0;
      double squares = 0;
      for (const std::size_t row : candidate.rows) {
        const double value = place(row, k);
        sum += value;
        squares += value * value;
      }
      const double variance = squares / count - (sum / count) * (sum / count);
      if (variance <= widest) continue;
      widest = variance;
      candidate.input = k;
      candidate.threshold = sum / count;
    }
    // The root keeps a long steady run from taking the cells that rare rows need.
    queue_.emplace(widest * std::sqrt(count), std::move(candidate));
  }

  /// Returns false once every cell holds only equal rows.
  bool split() {
    if (queue_.begin()->first < 1e-8) return false;
    const Candidate chosen = std::move(queue_.extract(queue_.begin()).mapped());
    Cell below;
    Cell above;
    for (const std::size_t row : chosen.rows) {
      (place(row, chosen.input) <= chosen.threshold ? below : above).push_back(row);
    }
    const bool divided = !below.empty() && !above.empty();
    add(std::move(below));
    add(std::move(above));
    return divided;
  }

  std::vector<Cell> take_cells() {
    std::vector<Cell> cells;
    cells.reserve(size());
    for (auto& [scatter, candidate] : queue_) cells.push_back(std::move(candidate.rows));
    std::ranges::sort(cells, {}, [](const Cell& cell) { return cell.front(); });
    return cells;
  }

 private:
  double place(std::size_t row, std::size_t k) const {
    return coordinate(inputs_[k].kind, x_(row, k));
  }

  const std::vector<Input>& inputs_;
  const Matrix& x_;
  std::multimap<double, Candidate, std::greater<>> queue_;
};

}  // namespace

std::vector<Cell> gather_cells(const std::vector<Input>& inputs, const Matrix& x,
                               std::span<const std::size_t> group_of_row, std::size_t most) {
  if (x.rows() == 0) return {};
  const std::size_t groups = std::ranges::max(group_of_row) + 1;
  std::vector<Cell> starts(groups <= most / 2 || x.rows() <= most ? groups : 1);
  for (std::size_t row = 0; row < x.rows(); ++row) {
    starts[group_of_row[row] % starts.size()].push_back(row);
  }
  Splitter splitter(inputs, x);
  for (Cell& start : starts) splitter.add(std::move(start));
  while (splitter.size() < most && splitter.split()) {
  }
  return splitter.take_cells();
}

}  // namespace wattbridge::physical

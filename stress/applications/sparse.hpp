#pragma once

#include <vector>

#include "stress/portable.hpp"

namespace wattbridge::stress {

/// A directed graph, or the pattern of a square matrix, in compressed rows.
struct Graph {
  std::vector<int> starts;
  std::vector<int> targets;
};

/// 1 to 15 edges a vertex. Three in four stay nearby, as in a mesh; the rest go anywhere.
inline Graph random_graph(int vertices) {
  const auto count = static_cast<std::uint32_t>(vertices);
  Graph graph;
  graph.starts.push_back(0);
  std::uint32_t draw = 0;
  for (std::uint32_t vertex = 0; vertex < count; ++vertex) {
    for (std::uint32_t edges = 1 + scramble(draw++) % 15; edges > 0; --edges) {
      const std::uint32_t bits = scramble(draw++);
      const std::uint32_t hop = bits % 4 == 0 ? bits / 4 : bits / 4 % 64;
      graph.targets.push_back(static_cast<int>((vertex + 1 + hop) % count));
    }
    graph.starts.push_back(static_cast<int>(graph.targets.size()));
  }
  return graph;
}

inline constexpr int unreached = -1;

/// Starts a search from vertex 0. One thread a vertex.
struct SearchStart {
  int* levels;
  int* deepest;

  WATTBRIDGE_DEVICE void operator()(int vertex) const {
    levels[vertex] = vertex == 0 ? 0 : unreached;
    if (vertex == 0) {
      *deepest = 0;
    }
  }
};

/// Reaches the neighbours of the vertices at `level`. One thread a vertex. Threads that race all
/// write the same value.
struct SearchLevel {
  const int* starts;
  const int* targets;
  int* levels;
  int* deepest;
  int level;

  WATTBRIDGE_DEVICE void operator()(int vertex) const {
    if (levels[vertex] != level) {
      return;
    }
    for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
      if (levels[targets[edge]] == unreached) {
        levels[targets[edge]] = level + 1;
        *deepest = level + 1;
      }
    }
  }
};

/// y = A x for a matrix in compressed rows. One thread a row.
struct SparseProduct {
  const int* starts;
  const int* columns;
  const double* values;
  const double* x;
  double* y;

  WATTBRIDGE_DEVICE void operator()(int row) const {
    double sum = 0;
    for (int entry = starts[row]; entry < starts[row + 1]; ++entry) {
      sum += values[entry] * x[columns[entry]];
    }
    y[row] = sum;
  }
};

}  // namespace wattbridge::stress

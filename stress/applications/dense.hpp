#pragma once

#include <cmath>

#include "stress/portable.hpp"

// A block kernel is a sequence of `block.step(body)`: every thread runs `body(thread, registers)`,
// then all wait at a barrier. `block.shared` is the block's shared memory.

namespace wattbridge::stress {

/// y = A x for a row-major matrix. One block a row.
struct MatrixVector {
  static constexpr int threads = 256;
  using Shared = Array<float, threads>;
  struct Registers {};

  const float* matrix;
  const float* x;
  float* y;
  int order;

  [[nodiscard]] int blocks() const { return order; }

  template <class Block>
  WATTBRIDGE_DEVICE void operator()(Block& block) const {
    Shared& sums = block.shared;
    block.step([&](int thread, Registers&) {
      float sum = 0;
      for (int column = thread; column < order; column += threads) {
        sum += matrix[block.index * order + column] * x[column];
      }
      sums[thread] = sum;
    });
    for (int half = threads / 2; half > 0; half /= 2) {
      block.step([&](int thread, Registers&) {
        if (thread < half) {
          sums[thread] += sums[thread + half];
        }
      });
    }
    block.step([&](int thread, Registers&) {
      if (thread == 0) {
        y[block.index] = sums[0];
      }
    });
  }
};

/// C = A B for row-major matrices. A block makes a 64 x 64 tile of C, and a thread 4 x 4 of that.
struct MatrixProduct {
  static constexpr int side = 16;
  static constexpr int patch = 4;
  static constexpr int tile = side * patch;
  static constexpr int threads = side * side;
  struct Shared {
    Array<Array<float, side>, tile> a;
    Array<Array<float, tile>, side> b;
  };
  using Registers = Array<Array<float, patch>, patch>;

  const float* a;
  const float* b;
  float* c;
  int order;

  [[nodiscard]] int blocks() const { return groups_of(tile, order) * groups_of(tile, order); }

  template <class Block>
  WATTBRIDGE_DEVICE void operator()(Block& block) const {
    const int top = block.index / groups_of(tile, order) * tile;
    const int left = block.index % groups_of(tile, order) * tile;
    for (int depth = 0; depth < order; depth += side) {
      block.step([&](int thread, Registers&) {
        for (int i = thread; i < tile * side; i += threads) {
          block.shared.a[i / side][i % side] = at(a, top + i / side, depth + i % side);
          block.shared.b[i / tile][i % tile] = at(b, depth + i / tile, left + i % tile);
        }
      });
      block.step([&](int thread, Registers& sums) { multiply(block.shared, thread, sums); });
    }
    block.step([&](int thread, Registers& sums) {
      WATTBRIDGE_UNROLL
      for (int i = 0; i < patch * patch; ++i) {
        const int row = top + i / patch * side + thread / side;
        const int column = left + i % patch * side + thread % side;
        if (row < order && column < order) {
          c[row * order + column] = sums[i / patch][i % patch];
        }
      }
    });
  }

  [[nodiscard]] WATTBRIDGE_DEVICE float at(const float* matrix, int row, int column) const {
    return row < order && column < order ? matrix[row * order + column] : 0;
  }

  WATTBRIDGE_DEVICE static void multiply(Shared& tiles, int thread, Registers& sums) {
    for (int k = 0; k < side; ++k) {
      WATTBRIDGE_UNROLL
      for (int i = 0; i < patch * patch; ++i) {
        sums[i / patch][i % patch] += tiles.a[i / patch * side + thread / side][k] *
                                      tiles.b[k][i % patch * side + thread % side];
      }
    }
  }
};

/// The softened pull on each of `count` bodies of unit mass from all the others. Positions and
/// forces are x, y, z triples. One thread a body.
struct Forces {
  static constexpr int threads = 128;
  static constexpr float softening = 0.01F;
  using Shared = Array<float, 3 * threads>;
  struct Registers {
    Array<float, 3> position;
    Array<float, 3> force;
  };

  const float* positions;
  float* forces;
  int count;

  [[nodiscard]] int blocks() const { return groups_of(threads, count); }

  template <class Block>
  WATTBRIDGE_DEVICE void operator()(Block& block) const {
    const int first = block.index * threads;
    block.step([&](int thread, Registers& body) {
      for (int axis = 0; axis < 3 && first + thread < count; ++axis) {
        body.position[axis] = positions[3 * (first + thread) + axis];
      }
    });
    for (int start = 0; start < count; start += threads) {
      const int others = count - start < threads ? count - start : threads;
      block.step([&](int thread, Registers&) {
        for (int i = thread; i < 3 * others; i += threads) {
          block.shared[i] = positions[3 * start + i];
        }
      });
      block.step([&](int, Registers& body) { pull(block.shared, others, body); });
    }
    block.step([&](int thread, Registers& body) {
      for (int axis = 0; axis < 3 && first + thread < count; ++axis) {
        forces[3 * (first + thread) + axis] = body.force[axis];
      }
    });
  }

  WATTBRIDGE_DEVICE static void pull(Shared& tile, int others, Registers& body) {
    for (int other = 0; other < others; ++other) {
      const float dx = tile[3 * other] - body.position[0];
      const float dy = tile[3 * other + 1] - body.position[1];
      const float dz = tile[3 * other + 2] - body.position[2];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float strength = inverse * inverse * inverse;
      body.force[0] += dx * strength;
      body.force[1] += dy * strength;
      body.force[2] += dz * strength;
    }
  }
};

}  // namespace wattbridge::stress

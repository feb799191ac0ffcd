#pragma once

#include "stress/portable.hpp"

namespace wattbridge::stress {

/// One step of heat flow on an `edge` x `edge` chip with insulated borders, a source in every cell
/// and a loss to the air. One thread a cell.
struct HeatStep {
  static constexpr float conduction = 0.2F;
  static constexpr float loss = 0.1F;

  const float* in;
  const float* source;
  float* out;
  int edge;

  WATTBRIDGE_DEVICE void operator()(int cell) const {
    const int x = cell % edge;
    const int y = cell / edge;
    const float centre = in[cell];
    const float around = in[x > 0 ? cell - 1 : cell] + in[x + 1 < edge ? cell + 1 : cell] +
                         in[y > 0 ? cell - edge : cell] + in[y + 1 < edge ? cell + edge : cell];
    out[cell] = centre + conduction * (around - 4 * centre) - loss * centre + source[cell];
  }
};

/// One Jacobi sweep for Poisson's equation on a cube with zeros outside it. One thread a cell.
struct JacobiStep {
  const double* in;
  const double* source;
  double* out;
  int edge;

  WATTBRIDGE_DEVICE void operator()(int cell) const {
    double sum = source[cell];
    int stride = 1;
    WATTBRIDGE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int position = cell / stride % edge;
      sum += position > 0 ? in[cell - stride] : 0;
      sum += position + 1 < edge ? in[cell + stride] : 0;
      stride *= edge;
    }
    out[cell] = sum * (1.0 / 6);
  }
};

}  // namespace wattbridge::stress

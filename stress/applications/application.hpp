#pragma once

#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "stress/applications/dense.hpp"
#include "stress/applications/neural.hpp"
#include "stress/applications/sparse.hpp"
#include "stress/applications/stencils.hpp"
#include "stress/workloads.hpp"

// Each application sets up its data on a backend, which is the GPU or the host and offers:
//   T* store(const std::vector<T>&)      a copy that lives as long as the backend
//   std::vector<T> fetch(const T*, int)  waits for the work so far, and reads values back
//   void for_each(int count, Kernel)     runs kernel(i) for every i below count
//   void run_blocks(Kernel)              runs a block kernel

namespace wattbridge::stress {

struct Application {
  /// Starts one more iteration.
  std::function<void()> step;
  /// The output, for checking.
  std::function<std::vector<double>()> result;
};

namespace applications {

template <class Backend, class T>
std::function<std::vector<double>()> reader(Backend& backend, const T* data, int count) {
  return [&backend, data, count] {
    const std::vector<T> values = backend.fetch(data, count);
    return std::vector<double>(values.begin(), values.end());
  };
}

template <class T, class Backend>
T* random_array(Backend& backend, int count, std::uint32_t seed) {
  return backend.store(random_values<T>(count, seed));
}

template <class Step, class T, class Backend>
Application stencil(Backend& backend, int edge, int cells) {
  T* even = random_array<T>(backend, cells, 1);
  T* odd = random_array<T>(backend, cells, 2);
  const T* source = random_array<T>(backend, cells, 3);
  return {[=, &backend] {
            backend.for_each(cells, Step{even, source, odd, edge});
            backend.for_each(cells, Step{odd, source, even, edge});
          },
          reader(backend, even, cells)};
}

template <class Backend>
Application search(Backend& backend, int vertices) {
  const Graph graph = random_graph(vertices);
  const int* starts = backend.store(graph.starts);
  const int* targets = backend.store(graph.targets);
  int* levels = backend.store(std::vector<int>(static_cast<std::size_t>(vertices)));
  int* deepest = backend.store(std::vector<int>(1));
  return {[=, &backend] {
            backend.for_each(vertices, SearchStart{levels, deepest});
            for (int level = 0; backend.fetch(deepest, 1)[0] == level; ++level) {
              backend.for_each(vertices, SearchLevel{starts, targets, levels, deepest, level});
            }
          },
          reader(backend, levels, vertices)};
}

template <class Backend>
Application sparse_product(Backend& backend, int rows) {
  const Graph pattern = random_graph(rows);
  const SparseProduct kernel{backend.store(pattern.starts), backend.store(pattern.targets),
                             random_array<double>(backend, pattern.starts.back(), 1),
                             random_array<double>(backend, rows, 2),
                             random_array<double>(backend, rows, 3)};
  return {[=, &backend] { backend.for_each(rows, kernel); }, reader(backend, kernel.y, rows)};
}

/// The shape of the first stage of ResNet-50.
template <class Backend>
Application convolution(Backend& backend, int batch) {
  constexpr int channels = 64;
  constexpr int edge = 56;
  const int count = batch * channels * edge * edge;
  const Convolution kernel{random_array<float>(backend, count, 1),
                           random_array<float>(backend, channels * channels * 9, 2),
                           random_array<float>(backend, count, 3), channels, edge};
  return {[=, &backend] { backend.for_each(count / Convolution::outputs_per_thread, kernel); },
          reader(backend, kernel.out, count)};
}

template <class Backend, class Kernel>
Application in_blocks(Backend& backend, const Kernel& kernel, const float* out, int count) {
  return {[=, &backend] { backend.run_blocks(kernel); }, reader(backend, out, count)};
}

template <class Backend>
Application matrix_vector(Backend& backend, int order) {
  const MatrixVector kernel{random_array<float>(backend, order * order, 1),
                            random_array<float>(backend, order, 2),
                            random_array<float>(backend, order, 3), order};
  return in_blocks(backend, kernel, kernel.y, order);
}

template <class Backend>
Application matrix_product(Backend& backend, int order) {
  const int count = order * order;
  const MatrixProduct kernel{random_array<float>(backend, count, 1),
                             random_array<float>(backend, count, 2),
                             random_array<float>(backend, count, 3), order};
  return in_blocks(backend, kernel, kernel.c, count);
}

template <class Backend>
Application forces(Backend& backend, int bodies) {
  const Forces kernel{random_array<float>(backend, 3 * bodies, 1),
                      random_array<float>(backend, 3 * bodies, 2), bodies};
  return in_blocks(backend, kernel, kernel.forces, 3 * bodies);
}

template <class Backend>
Application attention(Backend& backend, int length) {
  constexpr int heads = 32;
  const int count = heads * length * Attention::width;
  const Attention kernel{random_array<float>(backend, count, 1),
                         random_array<float>(backend, count, 2),
                         random_array<float>(backend, count, 3),
                         random_array<float>(backend, count, 4),
                         heads,
                         length};
  return in_blocks(backend, kernel, kernel.out, count);
}

}  // namespace applications

/// Any application but the cuBLAS ones. `backend` must outlive it.
template <class Backend>
Application make_application(Backend& backend, Id id, int size) {
  switch (id) {
    case Id::stencil2d:
      return applications::stencil<HeatStep, float>(backend, size, size * size);
    case Id::stencil3d:
      return applications::stencil<JacobiStep, double>(backend, size, size * size * size);
    case Id::bfs:
      return applications::search(backend, size);
    case Id::spmv:
      return applications::sparse_product(backend, size);
    case Id::gemv:
      return applications::matrix_vector(backend, size);
    case Id::matmul:
      return applications::matrix_product(backend, size);
    case Id::nbody:
      return applications::forces(backend, size);
    case Id::convolution:
      return applications::convolution(backend, size);
    case Id::attention:
      return applications::attention(backend, size);
    default:
      throw std::logic_error("the workload has no kernel of its own");
  }
}

}  // namespace wattbridge::stress

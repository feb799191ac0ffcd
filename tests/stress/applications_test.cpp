// The application kernels run on the host, against textbook versions in double precision. Sizes
// are no multiple of any tile, so that the edges count.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include <gmock/gmock.h>

#include "stress/applications/application.hpp"
#include "stress/applications/host_backend.hpp"

namespace wattbridge::stress {
namespace {

template <class T>
void expect_close(const std::vector<T>& found, const std::vector<double>& expected, double error) {
  EXPECT_THAT(std::vector<double>(found.begin(), found.end()),
              testing::Pointwise(testing::DoubleNear(error), expected));
}

class Kernels : public testing::TestWithParam<HostBackend::Order> {
 protected:
  HostBackend host_{GetParam()};
};

TEST_P(Kernels, HeatFlowsBetweenNeighboursOnly) {
  const std::vector<float> in = {0, 0, 0, 0, 10, 0, 0, 0, 5};
  const std::vector<float> source = {1, 0, 0, 0, 0, 0, 0, 0, 0};
  std::vector<float> out(9);
  host_.for_each(9, HeatStep{in.data(), source.data(), out.data(), 3});
  expect_close(out, {1, 2, 0, 2, 1, 3, 0, 3, 2.5}, 1e-6);
}

TEST_P(Kernels, JacobiAveragesSixNeighbours) {
  constexpr int edge = 5;
  const auto in = random_values<double>(edge * edge * edge, 1);
  const auto source = random_values<double>(edge * edge * edge, 2);
  const auto at = [&](int x, int y, int z) {
    const bool outside = std::min({x, y, z}) < 0 || std::max({x, y, z}) >= edge;
    return outside ? 0 : in[(z * edge + y) * edge + x];
  };
  std::vector<double> expected;
  for (int cell = 0; cell < edge * edge * edge; ++cell) {
    const int x = cell % edge;
    const int y = cell / edge % edge;
    const int z = cell / edge / edge;
    expected.push_back((at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) +
                        at(x, y, z - 1) + at(x, y, z + 1) + source[cell]) /
                       6);
  }
  std::vector<double> out(in.size());
  host_.for_each(edge * edge * edge, JacobiStep{in.data(), source.data(), out.data(), edge});
  expect_close(out, expected, 1e-14);
}

TEST_P(Kernels, SearchFindsShortestPathsEveryTime) {
  constexpr int vertices = 3001;
  const Graph graph = random_graph(vertices);
  std::vector<double> expected(vertices, unreached);
  expected[0] = 0;
  std::queue<int> queue;
  for (queue.push(0); !queue.empty(); queue.pop()) {
    for (int edge = graph.starts[queue.front()]; edge < graph.starts[queue.front() + 1]; ++edge) {
      if (expected[graph.targets[edge]] != unreached) continue;
      expected[graph.targets[edge]] = expected[queue.front()] + 1;
      queue.push(graph.targets[edge]);
    }
  }
  ASSERT_LT(std::ranges::count(expected, unreached), vertices / 100);
  const Application search = make_application(host_, Id::bfs, vertices);
  search.step();
  search.step();
  EXPECT_EQ(search.result(), expected);
}

TEST_P(Kernels, SparseProduct) {
  const std::vector<int> starts = {0, 2, 2, 3};
  const std::vector<int> columns = {0, 2, 1};
  const std::vector<double> values = {2, 3, -4};
  const std::vector<double> x = {1, 10, 100};
  std::vector<double> y(3, 7);
  host_.for_each(3,
                 SparseProduct{starts.data(), columns.data(), values.data(), x.data(), y.data()});
  expect_close(y, {302, 0, -40}, 0);
}

TEST_P(Kernels, MatrixVector) {
  constexpr int order = 301;
  const auto matrix = random_values<float>(order * order, 1);
  const auto x = random_values<float>(order, 2);
  std::vector<double> expected(order);
  for (int row = 0; row < order; ++row) {
    expected[row] = std::inner_product(x.begin(), x.end(), &matrix[row * order], 0.0);
  }
  std::vector<float> y(order);
  host_.run_blocks(MatrixVector{matrix.data(), x.data(), y.data(), order});
  expect_close(y, expected, 1e-4);
}

TEST_P(Kernels, MatrixProduct) {
  constexpr int order = 77;
  const auto a = random_values<float>(order * order, 1);
  const auto b = random_values<float>(order * order, 2);
  std::vector<double> expected(a.size());
  for (int i = 0; i < order * order; ++i) {
    for (int k = 0; k < order; ++k)
      expected[i] += a[i / order * order + k] * b[k * order + i % order];
  }
  std::vector<float> c(a.size());
  host_.run_blocks(MatrixProduct{a.data(), b.data(), c.data(), order});
  expect_close(c, expected, 1e-4);
}

TEST_P(Kernels, Forces) {
  constexpr int count = 150;
  const auto p = random_values<float>(3 * count, 1);
  std::vector<double> expected(p.size());
  for (int i = 0; i < 3 * count; i += 3) {
    for (int j = 0; j < 3 * count; j += 3) {
      const double r = std::hypot(p[j] - p[i], p[j + 1] - p[i + 1], p[j + 2] - p[i + 2]);
      for (int axis = 0; axis < 3; ++axis) {
        expected[i + axis] += (p[j + axis] - p[i + axis]) / std::pow(r * r + 0.01, 1.5);
      }
    }
  }
  std::vector<float> forces(p.size());
  host_.run_blocks(Forces{p.data(), forces.data(), count});
  expect_close(forces, expected, 1e-3);
}

TEST_P(Kernels, Convolution) {
  constexpr int channels = 8;
  constexpr int edge = 5;
  constexpr int count = 2 * channels * edge * edge;
  const auto in = random_values<float>(count, 1);
  const auto weights = random_values<float>(channels * channels * 9, 2);
  // Scatters each input to the outputs that it reaches, where the kernel gathers.
  std::vector<double> expected(count);
  for (int i = 0; i < count; ++i) {
    const int channel = i / (edge * edge) % channels;
    const int image = i / (edge * edge * channels);
    for (int tap = 0; tap < channels * 9; ++tap) {
      const int y = i / edge % edge + 1 - tap % 9 / 3;
      const int x = i % edge + 1 - tap % 3;
      if (std::min(x, y) < 0 || std::max(x, y) >= edge) continue;
      expected[((image * channels + tap / 9) * edge + y) * edge + x] +=
          in[i] * weights[(tap / 9 * channels + channel) * 9 + tap % 9];
    }
  }
  for (double& value : expected) value = std::max(value, 0.0);
  std::vector<float> out(count, -1);
  host_.for_each(count / 4, Convolution{in.data(), weights.data(), out.data(), channels, edge});
  expect_close(out, expected, 1e-5);
}

TEST_P(Kernels, Attention) {
  constexpr int length = 70;
  constexpr int width = Attention::width;
  constexpr int count = 2 * length * width;
  const auto q = random_values<float>(count, 1);
  const auto k = random_values<float>(count, 2);
  const auto v = random_values<float>(count, 3);
  std::vector<double> expected(count);
  for (int query = 0; query < 2 * length; ++query) {
    double total = 0;
    for (int key = query / length * length; key < (query / length + 1) * length; ++key) {
      const float* row = &q[query * width];
      const double weight =
          std::exp(std::inner_product(row, row + width, &k[key * width], 0.0) / 8);
      total += weight;
      for (int i = 0; i < width; ++i) expected[query * width + i] += weight * v[key * width + i];
    }
    for (int i = 0; i < width; ++i) expected[query * width + i] /= total;
  }
  std::vector<float> out(count);
  host_.run_blocks(Attention{q.data(), k.data(), v.data(), out.data(), 2, length});
  expect_close(out, expected, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(ThreadOrders, Kernels,
                         testing::Values(HostBackend::Order::forward, HostBackend::Order::backward),
                         [](const auto& order) {
                           return order.index == 0 ? "forward" : "backward";
                         });

// Zeros and infinities would draw less power than real data.
TEST(Applications, KeepTheirDataFiniteAndVaried) {
  const std::vector<std::tuple<Id, int, int>> runs = {
      {Id::stencil2d, 12, 200}, {Id::stencil3d, 6, 200}, {Id::spmv, 99, 2},    {Id::gemv, 33, 2},
      {Id::matmul, 9, 2},       {Id::nbody, 33, 2},      {Id::attention, 2, 1}};
  for (const auto& [id, size, steps] : runs) {
    HostBackend host;
    const Application application = make_application(host, id, size);
    for (int step = 0; step < steps; ++step) application.step();
    std::vector<double> values = application.result();
    ASSERT_THAT(values, testing::Each(testing::AllOf(testing::Gt(-1e3), testing::Lt(1e3))));
    std::ranges::sort(values);
    EXPECT_LT(std::ranges::unique(values).size(), values.size() / 10) << static_cast<int>(id);
  }
}

}  // namespace
}  // namespace wattbridge::stress

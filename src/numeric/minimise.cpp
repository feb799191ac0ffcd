#include "numeric/minimise.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <memory>
#include <new>

#include <lbfgs.h>

namespace wattbridge {
namespace {

struct Search {
  const Objective& objective;
  const MinimiseOptions& options;
  std::vector<double> best;
  double best_loss = std::numeric_limits<double>::infinity();
  double checkpoint_loss = std::numeric_limits<double>::infinity();
  std::exception_ptr failure;  ///< An exception may not cross the C library.
};

// A huge finite loss makes the line search step back, where NaN would derail it.
constexpr double rejected_loss = 1e100;
constexpr int iterations_per_check = 10;

double evaluate(void* context, const double* point, double* gradient, int padded_size,
                double /*step*/) {
  auto& search = *static_cast<Search*>(context);
  const std::size_t size = search.best.size();
  std::fill_n(gradient, padded_size, 0.0);
  double loss = rejected_loss;
  try {
    if (!search.failure) loss = search.objective({point, size}, {gradient, size});
  } catch (...) {
    search.failure = std::current_exception();
  }
  if (!std::isfinite(loss) || search.failure) {
    std::fill_n(gradient, padded_size, 0.0);
    return rejected_loss;
  }
  if (loss < search.best_loss) {
    search.best_loss = loss;
    std::copy_n(point, size, search.best.begin());
  }
  return loss;
}

int should_stop(void* context, const double* /*point*/, const double* /*gradient*/, double loss,
                double /*point_norm*/, double /*gradient_norm*/, double /*step*/, int /*size*/,
                int iteration, int /*evaluations*/) {
  auto& search = *static_cast<Search*>(context);
  if (search.failure) return 1;
  if (iteration % iterations_per_check != 0) return 0;
  const double gain = search.checkpoint_loss - loss;
  search.checkpoint_loss = loss;
  return gain < search.options.tolerance * std::abs(loss) ? 1 : 0;
}

}  // namespace

std::vector<double> minimise(const Objective& objective, std::vector<double> start,
                             const MinimiseOptions& options) {
  if (start.empty()) return start;
  // SSE builds of libLBFGS want aligned memory, and a size that is a multiple of 8.
  const int padded_size = static_cast<int>((start.size() + 7) / 8 * 8);
  const std::unique_ptr<double, void (*)(double*)> point(lbfgs_malloc(padded_size), lbfgs_free);
  if (!point) throw std::bad_alloc();
  std::fill_n(point.get(), padded_size, 0.0);
  std::ranges::copy(start, point.get());

  lbfgs_parameter_t parameters;
  lbfgs_parameter_init(&parameters);
  parameters.m = 10;
  parameters.epsilon = 1e-9;
  parameters.max_iterations = options.max_iterations;
  Search search{.objective = objective, .options = options, .best = std::move(start)};
  lbfgs(padded_size, point.get(), nullptr, evaluate, should_stop, &search, &parameters);
  if (search.failure) std::rethrow_exception(search.failure);
  return std::move(search.best);
}

}  // namespace wattbridge

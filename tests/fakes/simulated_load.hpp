#pragma once

#include "sim/kernel.hpp"
#include "stress/options.hpp"

namespace wattbridge::fake {

/// What a run of wattbridge-stress asks of a simulated GPU. The figures are invented.
sim::Kernel kernel_of(const stress::Options& options);

}  // namespace wattbridge::fake

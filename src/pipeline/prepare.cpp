#include "pipeline/prepare.hpp"

namespace wattbridge {

Prepared prepare_for_fit(const Samples& samples, const FitOptions& /*options*/) {
  return {.samples = samples};
}

}  // namespace wattbridge

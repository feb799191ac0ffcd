#include "model/methods.hpp"

#include "model/gated/gated.hpp"
#include "model/physical/physical.hpp"

namespace wattbridge {

MethodTable method_table(Method method) {
  if (method == Method::gated) return {gated::train, gated::adapt, gated::load};
  return {physical::train, physical::adapt, physical::load};
}

}  // namespace wattbridge

#include "model/methods.hpp"

#include "model/gated/gated.hpp"

namespace wattbridge {

MethodTable method_table(Method method) {
  if (method != Method::gated) throw UsageError("this build has only the gated method");
  return {gated::train, gated::adapt, gated::load};
}

}  // namespace wattbridge

#include "numeric/vector_width.hpp"

#include <algorithm>
#include <atomic>

namespace wattbridge {
namespace {

std::atomic<VectorWidth> limit = VectorWidth::avx512;

VectorWidth widest_supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return VectorWidth::avx512;
  if (__builtin_cpu_supports("avx2")) return VectorWidth::avx2;
#endif
  return VectorWidth::portable;
}

}  // namespace

VectorWidth vector_width() {
  return std::min(widest_supported(), limit.load(std::memory_order_relaxed));
}

void limit_vector_width(VectorWidth widest) { limit = widest; }

}  // namespace wattbridge

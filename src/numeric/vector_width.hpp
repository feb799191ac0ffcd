#pragma once

// Compiles a loop once for each instruction set, and runs the widest that the processor has.

namespace wattbridge {

enum class VectorWidth { portable, avx2, avx512 };

/// The widest that this processor has, within the limit.
VectorWidth vector_width();
/// For the whole process, so that tests and benchmarks can compare widths on one machine.
void limit_vector_width(VectorWidth widest);

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

// All that a loop calls is inlined here, and so takes the instruction set.

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx512f"), gnu::flatten]] auto run_with_avx512(const Loop& loop) {
  return loop.template run<Floats16>();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(const Loop& loop) {
  return loop.template run<Floats8>();
}
#endif

/// Calls `loop.run<Floats>()`, where `Floats` fills one register.
template <class Loop>
auto run_widest(const Loop& loop) {
#ifdef __x86_64__
  const VectorWidth width = vector_width();
  if (width == VectorWidth::avx512) return run_with_avx512(loop);
  if (width == VectorWidth::avx2) return run_with_avx2(loop);
#endif
  return loop.template run<Floats4>();
}

}  // namespace wattbridge

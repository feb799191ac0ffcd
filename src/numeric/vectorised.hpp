#pragma once

/// Compiles a function's loops for several vector widths, and picks one when the program starts.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WATTBRIDGE_VECTORISED \
  __attribute__((target_clones("default", "avx2", "avx512f"), optimize("O3", "no-trapping-math")))
#else
#define WATTBRIDGE_VECTORISED
#endif

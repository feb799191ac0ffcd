// What the definitions of an exported file start with.
R"c(
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NaN marks a missing input: compile this file without -ffast-math and -ffinite-math-only"
#endif

/* Sums in single precision follow wattbridge's order and are not fused, to give its watts. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#endif

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define wb_UNROLL _Pragma("GCC unroll 8")
#define wb_UNROLL_LANES _Pragma("GCC unroll 4") /* After the loop has become vectors. */
#else
#define wb_UNROLL
#define wb_UNROLL_LANES
#endif

static double wb_min(double a, double b) { return b < a ? b : a; }
static double wb_max(double a, double b) { return a < b ? b : a; }
/* NaN stays NaN. */
static double wb_clamp(double value, double low, double high) { return wb_min(wb_max(value, low), high); }

static int wb_is_same(const char *a, const char *b) {
  if (a == NULL || b == NULL) return 0;
  while (*a != '\0' && *a == *b) ++a, ++b;
  return *a == *b;
}

/* A reading outside low to high is flagged. A row needs one input that suffices. */
struct wb_rule { double low, high; int suffices; };
)c"

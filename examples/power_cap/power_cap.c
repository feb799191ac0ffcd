/* Holds a node's boards within a budget by their clocks, from counters alone: power_cap WATTS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "boards.h"

#define gpu_DECLARATIONS_ONLY
#include "model.c"

enum { seconds = 120, seconds_per_job = 20 };
/* Counters shift with the clock, so they say little about one that is much higher. */
enum { largest_rise_mhz = 4 * step_mhz };

/* The top of the interval, if the board's work went on at `mhz`. */
static double high_w_at(int head, const struct counters *now, int mhz) {
  double inputs[gpu_input_count];
  for (int k = 0; k < gpu_input_count; ++k) inputs[k] = NAN;
  inputs[gpu_sm_active] = now->sm_active;
  inputs[gpu_fp32_active] = now->fp32_active;
  inputs[gpu_tensor_active] = now->tensor_active;
  inputs[gpu_dram_active] = now->dram_active;
  inputs[gpu_sm_clock_mhz] = mhz;
  return gpu_predict_board(head, inputs, NAN).high_w;
}

/* Sets the highest clock that all boards can share. Returns the most that they should draw there,
   which is over the budget if even the lowest clock is too high. */
static double hold(const int *heads, double budget_w) {
  struct counters now[board_count];
  for (int board = 0; board < board_count; ++board) now[board] = read_counters(board);

  int mhz = now[0].sm_clock_mhz + largest_rise_mhz;
  if (mhz > top_mhz) mhz = top_mhz;
  double high_w;
  for (;; mhz -= step_mhz) {
    high_w = 0;
    for (int board = 0; board < board_count; ++board) {
      high_w += high_w_at(heads[board], &now[board], mhz);
    }
    /* A board with no prediction makes the sum NaN, and so gets the lowest clock. */
    if (high_w <= budget_w || mhz == lowest_mhz) break;
  }
  for (int board = 0; board < board_count; ++board) set_clock(board, mhz);
  return high_w;
}

int main(int argc, char **argv) {
  char *end = NULL;
  const double budget_w = argc == 2 ? strtod(argv[1], &end) : 0;
  if (!(budget_w > 0) || *end != '\0') {
    fputs("usage: power_cap WATTS\n", stderr);
    return 2;
  }
  int heads[board_count];
  for (int board = 0; board < board_count; ++board) {
    heads[board] = gpu_find_head(board_uuid(board), NULL, NULL);
  }
  puts("second,sm_clock_mhz,high_w,true_w");
  for (int second = 0; second < seconds; ++second) {
    const int round = second / seconds_per_job;
    for (int board = 0; board < board_count; ++board) {
      start_job(board, (5 * round + board * (round + 1)) % job_count);
    }
    const double high_w = hold(heads, budget_w);
    double true_w = 0;
    for (int board = 0; board < board_count; ++board) true_w += true_watts(board);
    printf("%d,%d,%.0f,%.0f\n", second, read_counters(0).sm_clock_mhz, high_w, true_w);
  }
  return 0;
}

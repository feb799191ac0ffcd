/* Writes a sample table of the first eight jobs. The loop also meets the other four. */
#include <stdio.h>

#include "boards.h"

int main(void) {
  puts("device_uuid,workload,sm_active,fp32_active,tensor_active,dram_active,sm_clock_mhz,power_w");
  for (int board = 0; board < board_count; ++board) {
    for (int job = 0; job < 8; ++job) {
      start_job(board, job);
      for (int mhz = top_mhz - board * step_mhz; mhz >= lowest_mhz; mhz -= 20 * step_mhz) {
        set_clock(board, mhz);
        const struct counters now = read_counters(board);
        printf("%s,job%d,%.3f,%.3f,%.3f,%.3f,%d,%.1f\n", board_uuid(board), job, now.sm_active,
               now.fp32_active, now.tensor_active, now.dram_active, mhz, true_watts(board));
      }
    }
  }
  return 0;
}

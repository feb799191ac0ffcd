/* Simulated boards. On a real node these calls would go to DCGM and NVML. */
#ifndef BOARDS_H
#define BOARDS_H

enum { board_count = 8, job_count = 12, lowest_mhz = 510, top_mhz = 1410, step_mhz = 15 };

struct counters {
  double sm_active, fp32_active, tensor_active, dram_active;
  int sm_clock_mhz;
};

const char *board_uuid(int board);
void start_job(int board, int job);
void set_clock(int board, int mhz);
struct counters read_counters(int board);

/* What a meter would show. It labels the samples and checks the loop, and the loop never acts on it. */
double true_watts(int board);

#endif

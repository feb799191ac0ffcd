/* Invented boards, which say nothing about any real GPU. */
#include "boards.h"

#include <math.h>

/* How busy a job keeps each unit at the top clock. */
static const struct job { double fp32, tensor, dram; } jobs[job_count] = {
    {0.85, 0.00, 0.10}, {0.10, 0.00, 0.85}, {0.10, 0.80, 0.30}, {0.45, 0.00, 0.45},
    {0.15, 0.05, 0.10}, {0.30, 0.45, 0.60}, {0.60, 0.20, 0.20}, {0.05, 0.25, 0.70},
    {0.70, 0.00, 0.35}, {0.20, 0.65, 0.45}, {0.25, 0.10, 0.65}, {0.40, 0.35, 0.15}};

/* No two chips draw quite the same. */
static struct board { const char *uuid; double gain; int job, mhz; } boards[board_count] = {
    {"GPU-sim-0", 1.00, 0, top_mhz}, {"GPU-sim-1", 0.96, 0, top_mhz},
    {"GPU-sim-2", 1.03, 0, top_mhz}, {"GPU-sim-3", 0.98, 0, top_mhz},
    {"GPU-sim-4", 1.06, 0, top_mhz}, {"GPU-sim-5", 0.99, 0, top_mhz},
    {"GPU-sim-6", 1.02, 0, top_mhz}, {"GPU-sim-7", 0.95, 0, top_mhz}};

const char *board_uuid(int board) { return boards[board].uuid; }
void start_job(int board, int job) { boards[board].job = job; }
void set_clock(int board, int mhz) { boards[board].mhz = mhz; }

struct counters read_counters(int board) {
  const struct job *job = &jobs[boards[board].job];
  const double clock = (double)boards[board].mhz / top_mhz;
  /* A lower clock slows a job only once its pipes are busier than its memory. */
  const double pipes = fmax(job->fp32, job->tensor);
  const double speed = fmax(pipes, job->dram) / fmax(pipes / clock, job->dram);
  const struct counters counters = {.sm_active = fmin(1, 0.3 + fmax(pipes, job->dram)),
                                    .fp32_active = job->fp32 * speed / clock,
                                    .tensor_active = job->tensor * speed / clock,
                                    .dram_active = job->dram * speed,
                                    .sm_clock_mhz = boards[board].mhz};
  return counters;
}

double true_watts(int board) {
  const struct counters now = read_counters(board);
  const double clock = (double)now.sm_clock_mhz / top_mhz;
  const double volts = fmax(0.75, 0.35 + 0.65 * clock);
  const double switching = 40 * now.sm_active + 150 * now.fp32_active + 190 * now.tensor_active;
  return boards[board].gain * (45 + volts * volts * (20 + clock * switching) + 110 * now.dram_active);
}

/* Times an exported model on one row at a time, in CPU time, for export_check.py.

       export_speed ROWS < the rows' inputs as doubles */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define wattbridge_DECLARATIONS_ONLY
#include "model.c"

int main(int argc, char **argv) {
  const size_t rows = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  double (*inputs)[wattbridge_input_count] = calloc(rows, sizeof *inputs);
  if (rows == 0 || inputs == NULL || fread(inputs, sizeof *inputs, rows, stdin) != rows) {
    fputs("usage: export_speed ROWS < INPUTS\n", stderr);
    return 2;
  }
  double best = INFINITY;
  for (int run = 0; run < 5; ++run) {
    const clock_t start = clock();
    for (size_t row = 0; row < rows; ++row) {
      volatile double high_w = wattbridge_predict(inputs[row], NAN).high_w;
      (void)high_w;
    }
    best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  printf("%.1f\n", 1e9 * best / (double)rows);
  free(inputs);
  return 0;
}

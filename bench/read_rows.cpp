// Reads logs as every command does, and prints the rows and the CPU seconds that took.
// read_speed.py runs it beside pandas and Arrow.

#include <ctime>
#include <exception>

#include <fmt/core.h>

#include "wattbridge/read.hpp"

int main(int argc, char** argv) try {
  const std::clock_t start = std::clock();
  const auto reader = wattbridge::open_samples({argv + 1, argv + argc});
  std::size_t rows = 0;
  for (wattbridge::Samples batch; reader->next(batch);) rows += batch.size();
  fmt::print("{} {}\n", rows, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}

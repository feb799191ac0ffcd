#pragma once

#include <string>
#include <vector>

#include "io/output.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Writes samples as CSV. Numbers read back exactly, and `timestamp` is RFC 3339 in UTC.
class TableWriter {
 public:
  /// Writes the header at once. `columns` may be any of numbers or text.
  TableWriter(Output& output, std::vector<std::string> columns);

  /// Missing values, and columns that `samples` lacks, are empty cells.
  void write(const Samples& samples);

 private:
  Output* output_;
  std::vector<std::string> columns_;
  std::string line_;
};

/// Replaces a file with the whole of `table`.
void write_table(const std::string& path, const Samples& table,
                 Output::Mode mode = Output::Mode::atomic);

}  // namespace wattbridge

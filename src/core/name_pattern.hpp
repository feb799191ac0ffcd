#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge {

/// A pattern on file names, such as "GA100-{workload}-*". `*` stands for any text and `{COLUMN}`
/// for the value of an identity column; each takes as little as it can.
class NamePattern {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  /// Throws UsageError.
  explicit NamePattern(std::string_view pattern);

  /// Matches the end of `path`: the file's name, with or without its extensions, and as many
  /// folders above it as the pattern has slashes.
  std::optional<Values> match(std::string_view path) const;

 private:
  struct Piece {
    std::string column;   ///< Empty for `*`.
    std::string literal;  ///< What follows.
  };

  bool match_from(std::size_t piece, std::string_view rest, Values& values) const;

  std::string start_;
  std::vector<Piece> pieces_;
  std::size_t folders_ = 0;
};

/// `path` without an ending such as ".gz", and then without one such as ".csv".
std::string_view without_extensions(std::string_view path);

}  // namespace wattbridge

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge::c_export {

/// Literals that a C compiler reads back to the same bits.
std::string literal(double value);
std::string literal(float value);
/// The values in braces. With none, it sets an array to zeros.
std::string initialiser(std::span<const double> values);

/// A C file under construction. In code, each `wb_` becomes the prefix. Text from
/// a model enters only through `text` and `texts`, which escape it and put no prefix in it.
class CSource {
 public:
  /// Throws UsageError unless `prefix` can start a C name.
  explicit CSource(std::string prefix);

  void code(std::string_view code);

  /// These define `wb_` + `name`, within the file.
  void integer(std::string_view name, std::size_t value);
  void number(std::string_view name, double value);
  /// `items` are code. An empty array gets one unused item, since C has none.
  void array(std::string_view type, std::string_view name, std::span<const std::string> items);
  void numbers(std::string_view name, std::span<const double> values);
  void numbers(std::string_view name, std::span<const float> values);

  /// These define strings that other files can see.
  void text(std::string_view name, std::string_view value);
  void texts(std::string_view name, std::span<const std::string> values);

  const std::string& str() const { return source_; }

 private:
  std::string prefix_;
  std::string source_;
};

}  // namespace wattbridge::c_export

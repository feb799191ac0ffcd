#include "export/c_source.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::c_export {
namespace {

constexpr std::string_view placeholder = "wb_";
constexpr std::size_t line_width = 100;

constexpr std::size_t longest_prefix = 64;
/// The longest string literal that C99 promises.
constexpr std::size_t longest_literal = 4095;

bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

template <class Number>
std::string number_literal(Number value, std::string_view suffix) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  std::string digits = fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits.append(suffix);
}

template <class Number>
std::vector<std::string> literals(std::span<const Number> values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const Number value : values) items.push_back(literal(value));
  return items;
}

/// The items with commas between them, on indented lines.
std::string wrapped(std::span<const std::string> items) {
  std::string lines;
  std::size_t width = line_width;
  for (const std::string& item : items) {
    if (width + item.size() + 2 > line_width) {
      lines += "\n ";
      width = 1;
    }
    lines.append(" ").append(item).append(",");
    width += item.size() + 2;
  }
  return lines + "\n";
}

/// All but the plainest characters become octal escapes, which unlike hexadecimal ones end after
/// three digits. So no quote, trigraph, comment mark or line end is left.
std::string string_literal(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(
        fmt::format("the name {} holds a zero byte, which ends a string in C", in_quotes(text)),
        "Rename it, and fit the model again");
  }
  const auto escape = [](char c) { return fmt::format("\\{:03o}", static_cast<unsigned char>(c)); };
  if (text.size() >= longest_literal) {
    std::vector<std::string> characters;
    for (const char c : text) characters.push_back("'" + escape(c) + "'");
    characters.emplace_back("0");
    return "(const char[]){" + wrapped(characters) + "}";
  }
  std::string quoted = "\"";
  for (const char c : text) {
    quoted += is_name_part(c) || c == ' ' || c == '-' || c == '.' ? std::string(1, c) : escape(c);
  }
  return quoted + "\"";
}

}  // namespace

std::string literal(double value) { return number_literal(value, ""); }
std::string literal(float value) { return number_literal(value, "f"); }

std::string initialiser(std::span<const double> values) {
  return values.empty() ? "{0}" : "{" + wrapped(literals(values)) + "  }";
}

CSource::CSource(std::string prefix) : prefix_(std::move(prefix)) {
  if (prefix_.empty() || prefix_.size() > longest_prefix || !is_letter(prefix_[0]) ||
      !std::ranges::all_of(prefix_, is_name_part)) {
    throw UsageError(
        fmt::format("the name {} cannot start a name in C", in_quotes(prefix_)),
        fmt::format("Give up to {} ASCII letters, digits and underscores, starting with "
                    "a letter, such as a100",
                    longest_prefix));
  }
}

void CSource::code(std::string_view code) {
  for (std::size_t at = code.find(placeholder); at != std::string_view::npos;
       at = code.find(placeholder)) {
    source_.append(code.substr(0, at)).append(prefix_).append("_");
    code.remove_prefix(at + placeholder.size());
  }
  source_.append(code);
}

void CSource::integer(std::string_view name, std::size_t value) {
  code(fmt::format("#define wb_{} {}\n", name, value));
}

void CSource::number(std::string_view name, double value) {
  code(fmt::format("static const double wb_{} = {};\n", name, literal(value)));
}

void CSource::array(std::string_view type, std::string_view name,
                    std::span<const std::string> items) {
  code(fmt::format("static const {} wb_{}[] = {{{}}};\n", type, name,
                   items.empty() ? "0" : wrapped(items)));
}

void CSource::numbers(std::string_view name, std::span<const double> values) {
  array("double", name, literals(values));
}

void CSource::numbers(std::string_view name, std::span<const float> values) {
  array("float", name, literals(values));
}

void CSource::text(std::string_view name, std::string_view value) {
  code(fmt::format("const char *const wb_{} = ", name));
  source_ += string_literal(value) + ";\n";
}

void CSource::texts(std::string_view name, std::span<const std::string> values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const std::string& value : values) items.push_back(string_literal(value));
  code(fmt::format("const char *const wb_{}[] = {{", name));
  source_ += wrapped(items) + "};\n";
}

}  // namespace wattbridge::c_export

#include "signal/part_rules.hpp"

#include <algorithm>
#include <utility>

#include "core/columns.hpp"
#include "core/spelling.hpp"
#include "signal/stage.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change module_energy = {"set aside", "energy reading",
                                              "of a GH200, whose counter covers the CPU too"};

/// The rows whose part has `model` in its name.
std::vector<std::size_t> rows_of(const Samples& rows, std::string_view model,
                                 std::string_view unnamed) {
  const auto is_model = [&](std::string_view name) {
    return name_key(name.empty() ? unnamed : name).find(model) != std::string::npos;
  };
  const TextColumn* names = rows.text(column::gpu);
  std::vector<bool> by_code = {is_model("")};
  if (names != nullptr) {
    for (const std::string& name : names->dictionary().subspan(1))
      by_code.push_back(is_model(name));
  }
  std::vector<std::size_t> found;
  if (std::ranges::count(by_code, true) == 0) return found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (by_code[names != nullptr ? names->codes()[row] : 0]) found.push_back(row);
  }
  return found;
}

bool is_second_die(std::string_view device) {
  return !device.empty() && is_digit(device.back()) && (device.back() - '0') % 2 == 1;
}

/// Where odd devices have power too, the log has a device for each card already.
bool has_bare_second_dies(const Samples& rows, const std::vector<std::size_t>& dies) {
  bool found = false;
  for (const std::size_t row : dies) {
    if (!rows.text_at(column::slice, row).empty()) return false;
    if (!is_second_die(rows.text_at(column::device, row))) continue;
    if (rows.number_at(column::power, row) > 0 || rows.number_at(column::energy, row) > 0) {
      return false;
    }
    found = true;
  }
  return found;
}

class PartStage : public Stage {
 public:
  PartStage(std::unique_ptr<SampleReader> reader, ReadContext& context)
      : Stage(std::move(reader)), rules_(context.options.gpu), report_(&context.report) {
    const std::vector<std::string> names = Stage::columns();
    if (has_column(names, column::device) && !has_column(names, column::slice_profile) &&
        (has_column(names, column::gpu) || !context.options.gpu.empty())) {
      read(first_);
    }
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names = Stage::columns();
    if (!rules_.pairs_dies()) return names;
    names.insert(names.end(), {std::string(column::slice), std::string(column::slice_profile)});
    return in_table_order(std::move(names));
  }

  bool next(Samples& batch) override {
    if (first_.empty()) return read(batch);
    batch = std::exchange(first_, {});
    return true;
  }

 private:
  bool read(Samples& batch) {
    if (!source().next(batch)) return false;
    rules_.apply(batch, *report_);
    return true;
  }

  PartRules rules_;
  ReadReport* report_;
  Samples first_;
};

}  // namespace

void PartRules::apply(Samples& rows, ReadReport& report) {
  if (rows.has(column::energy) && !std::ranges::all_of(rows.numbers(column::power), is_missing)) {
    const auto joules = rows.add_numbers(column::energy);
    for (const std::size_t row : rows_of(rows, "gh200", gpu_)) {
      if (!is_missing(std::exchange(joules[row], missing))) report.count(module_energy);
    }
  }
  if (!pairs_dies_.value_or(true)) return;
  const std::vector<std::size_t> dies = rows_of(rows, "mi250", gpu_);
  if (!pairs_dies_) pairs_dies_ = has_bare_second_dies(rows, dies);
  if (!pairs_dies()) return;
  report.add_remark("took each two devices of an MI250 as halves of one board");
  pair_dies(rows, dies);
}

void PartRules::pair_dies(Samples& rows, const std::vector<std::size_t>& dies) {
  for (const std::size_t row : dies) {
    std::string device(rows.text_at(column::device, row));
    const bool is_second = is_second_die(device);
    if (is_second) --device.back();
    rows.add_text(column::device).set(row, device);
    rows.add_text(column::slice).set(row, is_second ? "1" : "0");
    rows.add_text(column::slice_profile).set(row, "1/2");
    if (rows.has(column::device_uuid)) {
      std::string& uuid = uuids_[{std::string(rows.text_at(column::host, row)), device}];
      if (!is_second) uuid = rows.text_at(column::device_uuid, row);
      rows.add_text(column::device_uuid).set(row, uuid);
    }
    for (const auto name : {column::power, column::energy, column::power_limit}) {
      if (is_second && rows.has(name)) rows.add_numbers(name)[row] = missing;
    }
  }
}

std::unique_ptr<SampleReader> with_part_rules(std::unique_ptr<SampleReader> source,
                                              ReadContext& context) {
  return std::make_unique<PartStage>(std::move(source), context);
}

}  // namespace wattbridge

#include <nanobind/stl/function.h>

#include "billing/bill.hpp"
#include "bindings.hpp"
#include "read/http/prometheus.hpp"
#include "wattbridge/report.hpp"

namespace wattbridge::python {
namespace {

using NextBatch = std::function<std::optional<Samples>()>;

class BatchReader : public SampleReader {
 public:
  explicit BatchReader(NextBatch next) : next_(std::move(next)) {}

  std::vector<std::string> columns() const override { return {}; }
  bool next(Samples& batch) override {
    std::optional<Samples> rows = next_();
    if (rows) batch = std::move(*rows);
    return rows.has_value();
  }

 private:
  NextBatch next_;
};

Bill bill_inputs(const std::vector<std::string>& inputs, const ReadOptions& reading,
                 const BillOptions& options) {
  InputReader reader(inputs, reading, prometheus_opener({}));
  Bill bill = make_bill(reader, options);
  const std::vector<std::string> notes = reader.notes();
  bill.notes.insert(bill.notes.begin(), notes.begin(), notes.end());
  return bill;
}

Bill bill_table(const Samples& samples, const BillOptions& options, ZoneUse zones) {
  return bill_for({samples, zones}, options);
}

Bill bill_batches(NextBatch next, const BillOptions& options) {
  BatchReader reader(std::move(next));
  return bill_for(energy::Rows(reader, {.has_zone = true}), options);
}

}  // namespace

void bind_billing(nb::module_& module) {
  nb::class_<BillOptions>(module, "BillOptions")
      .def(nb::init<EnergyOptions, std::string, double, double>());
  nb::class_<Bill>(module, "Bill")
      .def("json", &Bill::json)
      .def("report", [](const Bill& bill) { return lenient_text(bill.report()); })
      .def("html", [](const Bill& bill) { return lenient_text(html_report(bill)); })
      .def("save", save_bill, WithoutGil());
  module.def("bill_reading", nb::overload_cast<const BillOptions&, ReadOptions>(reading_for));
  module.def("bill_inputs", bill_inputs, WithoutGil());
  module.def("bill_table", bill_table, WithoutGil());
  module.def("bill_batches", bill_batches, WithoutGil());
}

}  // namespace wattbridge::python

#include "live/nvml/gpm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/vendor_fields.hpp"

namespace wattbridge::nvml {
namespace {

const std::vector<VendorField>& gpm_fields() {
  static const auto fields = [] {
    std::vector<VendorField> found;
    std::ranges::copy_if(vendor_fields(), std::back_inserter(found), [](const VendorField& field) {
      return field.dialect == Dialect::nvidia_smi_dmon && field.id != 0;
    });
    return found;
  }();
  return fields;
}

}  // namespace

std::unique_ptr<GpmCounters> GpmCounters::open(const NvmlDevice& board,
                                               std::optional<unsigned> slice) {
  const Library& api = board.library();
  GpmSupport support{.version = gpm_version};
  if (api.gpm_support(board.handle(), &support) != success || support.supported == 0) return {};
  auto counters = std::make_unique<GpmCounters>(api, board.handle(), slice);
  GpmRequest& request = counters->request_;
  const bool started = api.gpm_allocate(&request.first) == success &&
                       api.gpm_allocate(&request.second) == success &&
                       counters->sample(request.first) == success;
  return started ? std::move(counters) : nullptr;
}

GpmCounters::~GpmCounters() {
  for (GpmSample sample : {request_.first, request_.second}) {
    if (sample != nullptr) library_->gpm_free(sample);
  }
}

Status GpmCounters::sample(GpmSample into) const {
  return slice_ ? library_->gpm_slice_sample(handle_, *slice_, into)
                : library_->gpm_sample(handle_, into);
}

DeviceValues GpmCounters::read() {
  if (sample(request_.second) != success) return {};
  const std::vector<VendorField>& metrics = gpm_fields();
  request_.count = static_cast<unsigned>(metrics.size());
  for (std::size_t i = 0; i < metrics.size(); ++i)
    request_.metrics[i] = {.id = static_cast<unsigned>(metrics[i].id)};
  const Status status = library_->gpm_metrics(&request_);
  std::swap(request_.first, request_.second);
  DeviceValues values;
  for (std::size_t i = 0; i < metrics.size() && status == success; ++i) {
    const GpmMetric& answer = request_.metrics[i];
    // The links are the board's, whichever slice is asked about.
    if (slice_ && metrics[i].column.ends_with("_bytes")) continue;
    if (answer.status == success && std::isfinite(answer.value)) {
      values[metrics[i].column] = metrics[i].scale().apply(answer.value);
    }
  }
  return values;
}

DeviceValues GpmCounters::blank() {
  DeviceValues values;
  for (const VendorField& metric : gpm_fields()) values[metric.column] = missing;
  return values;
}

}  // namespace wattbridge::nvml

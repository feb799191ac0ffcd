#include "live/nvml/gpm.hpp"

#include <cmath>
#include <utility>

namespace wattbridge::nvml {
namespace {

struct Metric {
  unsigned id;
  std::string_view column;
  double scale;
};

constexpr double percent = 0.01;
constexpr double mebibytes = 1 << 20;

constexpr auto metrics = std::to_array<Metric>({
    {gpm_graphics, "gr_active", percent},
    {gpm_sm, "sm_active", percent},
    {gpm_occupancy, "sm_occupancy", percent},
    {gpm_integer, "int_active", percent},
    {gpm_tensor, "tensor_active", percent},
    {gpm_dram, "dram_active", percent},
    {gpm_fp64, "fp64_active", percent},
    {gpm_fp32, "fp32_active", percent},
    {gpm_fp16, "fp16_active", percent},
    {gpm_pcie_tx, "pcie_tx_bytes", mebibytes},
    {gpm_pcie_rx, "pcie_rx_bytes", mebibytes},
    {gpm_nvlink_tx, "nvlink_tx_bytes", mebibytes},
    {gpm_nvlink_rx, "nvlink_rx_bytes", mebibytes},
});

}  // namespace

std::unique_ptr<GpmCounters> GpmCounters::open(const Board& board) {
  const Library& api = board.library();
  GpmSupport support{.version = gpm_version};
  if (api.gpm_support(board.handle(), &support) != success || support.supported == 0) return {};
  auto counters = std::make_unique<GpmCounters>(api, board.handle());
  GpmRequest& request = counters->request_;
  const bool started = api.gpm_allocate(&request.first) == success &&
                       api.gpm_allocate(&request.second) == success &&
                       api.gpm_sample(board.handle(), request.first) == success;
  return started ? std::move(counters) : nullptr;
}

GpmCounters::~GpmCounters() {
  for (GpmSample sample : {request_.first, request_.second}) {
    if (sample != nullptr) library_->gpm_free(sample);
  }
}

Reading GpmCounters::read() {
  if (library_->gpm_sample(handle_, request_.second) != success) return {};
  request_.count = metrics.size();
  for (std::size_t i = 0; i < metrics.size(); ++i) request_.metrics[i] = {.id = metrics[i].id};
  const Status status = library_->gpm_metrics(&request_);
  std::swap(request_.first, request_.second);
  Reading reading;
  for (std::size_t i = 0; i < metrics.size() && status == success; ++i) {
    const GpmMetric& answer = request_.metrics[i];
    if (answer.status == success && std::isfinite(answer.value)) {
      reading[metrics[i].column] = answer.value * metrics[i].scale;
    }
  }
  return reading;
}

Reading GpmCounters::blank() {
  Reading reading;
  for (const Metric& metric : metrics) reading[metric.column] = missing;
  return reading;
}

}  // namespace wattbridge::nvml

// Stands in for libnvidia-ml.so.1. It is as strict as the real one about versions and about how
// often GPM may be sampled.

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <limits>

#include "fakes/simulated_device.hpp"
#include "live/nvml/api.hpp"

using namespace wattbridge;
using namespace wattbridge::nvml;

struct wattbridge::nvml::OpaqueDevice {
  fake::SimulatedDevice* simulated;
  double clock_readings = 0;
};

struct wattbridge::nvml::OpaqueGpmSample {
  Handle device;
  double time;
};

namespace {

constexpr Status invalid_argument = 2;
constexpr Status wrong_struct_version = 25;
constexpr unsigned long long gibibyte = 1ULL << 30U;

bool has(Handle device, const char* trait) { return device->simulated->has(trait); }

/// Stores `value` unless the device is lost or does not support it.
template <class T, class Value>
Status answer(Handle device, T* out, Value value, bool supported = true) {
  if (has(device, "lost-after") &&
      device->clock_readings > device->simulated->number("lost-after")) {
    return gpu_lost;
  }
  if (!supported) return not_supported;
  *out = static_cast<T>(value);
  return success;
}

Status answer_text(const std::string& text, char* out, unsigned size) {
  std::snprintf(out, size, "%s", text.c_str());
  return success;
}

double milliwatts(Handle device, double window) {
  if (const double microseconds = device->simulated->number("call-us"); microseconds > 0) {
    for (const auto start = std::clock();
         static_cast<double>(std::clock() - start) < microseconds;) {
    }
  }
  return 1000 * device->simulated->sensed_watts(window);
}

}  // namespace

extern "C" {

Status nvmlInit_v2() {
  return std::getenv("WATTBRIDGE_FAKE_NODE") != nullptr ? success : driver_not_loaded;
}
Status nvmlShutdown() { return success; }

const char* nvmlErrorString(Status status) {
  if (status == driver_not_loaded) return "Driver Not Loaded";
  if (status == no_permission) return "Insufficient Permissions";
  return status == gpu_lost ? "GPU is lost" : "Unknown Error";
}

Status nvmlSystemGetDriverVersion(char* out, unsigned size) {
  return answer_text("0.0 (simulated)", out, size);
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(fake::devices().size());
  return success;
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* device) {
  static std::array<OpaqueDevice, 16> handles;
  *device = &handles.at(index);
  (*device)->simulated = &fake::devices().at(index);
  return has(*device, "broken") ? 999 : success;
}

Status nvmlDeviceGetName(Handle device, char* out, unsigned size) {
  return answer_text(device->simulated->name(), out, size);
}
Status nvmlDeviceGetUUID(Handle device, char* out, unsigned size) {
  return answer_text(device->simulated->uuid(), out, size);
}
Status nvmlDeviceGetCudaComputeCapability(Handle device, int* major, int* minor) {
  *minor = has(device, "ada") ? 9 : 0;
  return answer(device, major, has(device, "hopper") ? 9 : 8);
}
Status nvmlDeviceGetMigMode(Handle device, unsigned* mode, unsigned* /*pending*/) {
  return answer(device, mode, has(device, "mig"), !has(device, "ada"));
}
Status nvmlDeviceGetNumGpuCores(Handle device, unsigned* out) { return answer(device, out, 16896); }
Status nvmlDeviceGetMemoryBusWidth(Handle device, unsigned* out) {
  return answer(device, out, 5120);
}
Status nvmlDeviceGetMaxClockInfo(Handle device, int type, unsigned* out) {
  return answer(device, out,
                type == clock_memory ? 2619 : device->simulated->board().clocks_mhz().back());
}
Status nvmlDeviceGetEnforcedPowerLimit(Handle device, unsigned* out) {
  return answer(device, out, 1000 * device->simulated->board().gpu().tdp_w);
}
Status nvmlDeviceGetPowerManagementDefaultLimit(Handle device, unsigned* out) {
  return answer(device, out, 1000 * device->simulated->board().gpu().tdp_w);
}

Status nvmlDeviceGetPowerUsage(Handle device, unsigned* out) {
  const double window = has(device, "hopper") || has(device, "ada") ? 1 : 0.025;
  return answer(device, out, milliwatts(device, window), !has(device, "no-power"));
}

Status nvmlDeviceGetFieldValues(Handle device, int count, FieldValue* fields) {
  for (FieldValue* field = fields; field != fields + count; ++field) {
    field->type = value_unsigned;
    field->value.wide = ~0ULL;  // The half that does not count is garbage.
    field->status = answer(device, &field->value.narrow, milliwatts(device, 0.025),
                           field->id == field_power_instant && has(device, "hopper"));
  }
  return success;
}

Status nvmlDeviceGetTotalEnergyConsumption(Handle device, unsigned long long* out) {
  return answer(device, out, 1000 * device->simulated->sensed_joules(), !has(device, "no-energy"));
}

Status nvmlDeviceGetUtilizationRates(Handle device, Utilization* out) {
  const fake::State state = device->simulated->mean(fake::now() - 0.05, fake::now());
  const Utilization percent{static_cast<unsigned>(state.counters.gpu_util + 0.01),
                            static_cast<unsigned>(state.counters.mem_util + 0.01)};
  return answer(device, out, percent, !has(device, "no-gpu-util") && !has(device, "mig"));
}

Status nvmlDeviceGetClockInfo(Handle device, int type, unsigned* out) {
  if (type == clock_memory) return answer(device, out, 2619);
  ++device->clock_readings;
  return answer(device, out, device->simulated->current().counters.sm_clock_mhz);
}

Status nvmlDeviceGetMemoryInfo(Handle device, Memory* out) {
  return answer(device, out, Memory{80 * gibibyte, 78 * gibibyte, 2 * gibibyte});
}

Status nvmlDeviceGetMemoryInfo_v2(Handle device, MemoryV2* out) {
  if (out->version != memory_v2_version) return wrong_struct_version;
  return answer(device, &out->used, gibibyte, has(device, "hopper"));
}

// nvmlDeviceGetTemperatureV, nvmlDeviceGetClock and the newer name for the reasons are left out, as
// on an old driver.
Status nvmlDeviceGetTemperature(Handle device, int /*sensor*/, unsigned* out) {
  return answer(device, out,
                device->simulated->mean(fake::now() - 5, fake::now()).counters.gpu_temp_c);
}
Status nvmlDeviceGetCurrentClocksThrottleReasons(Handle device, unsigned long long* out) {
  return answer(device, out, device->simulated->current().counters.gr_active == 0);
}

Status nvmlDeviceSetGpuLockedClocks(Handle device, unsigned /*lowest*/, unsigned highest) {
  if (!has(device, "root")) return no_permission;
  device->simulated->lock_clock(highest);
  return success;
}
Status nvmlDeviceResetGpuLockedClocks(Handle device) {
  return nvmlDeviceSetGpuLockedClocks(device, 0, 0);
}

Status nvmlDeviceGetComputeRunningProcesses(Handle device, unsigned* count, Process* processes) {
  *count = 0;
  if (has(device, "stranger")) processes[(*count)++] = {.pid = 4242};
  if (device->simulated->current().counters.gr_active > 0) processes[(*count)++] = {.pid = 1000};
  return success;
}

Status nvmlGpmQueryDeviceSupport(Handle device, GpmSupport* out) {
  if (out->version != gpm_version) return wrong_struct_version;
  return answer(device, &out->supported, has(device, "hopper"));
}
Status nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = new OpaqueGpmSample();
  return success;
}
Status nvmlGpmSampleFree(GpmSample sample) {
  delete sample;
  return success;
}
Status nvmlGpmSampleGet(Handle device, GpmSample sample) {
  return answer(device, sample, OpaqueGpmSample{device, fake::now()}, has(device, "hopper"));
}

Status nvmlGpmMetricsGet(GpmRequest* request) {
  if (request->version != gpm_version) return wrong_struct_version;
  if (request->second->time - request->first->time <= 0.1) return invalid_argument;
  Handle device = request->first->device;
  const fake::State state = device->simulated->mean(request->first->time, request->second->time);
  for (unsigned i = 0; i < request->count; ++i) {
    GpmMetric& metric = request->metrics.at(i);
    metric.status = not_supported;
    for (const fake::Counter& counter : fake::counters) {
      if (counter.gpm_id != metric.id) continue;
      const double unit = counter.is_rate() ? 1 << 20 : 0.01;
      double value = std::max(0.0, state.counters[counter.column]) / unit;
      if (counter.column.starts_with("nvlink") && has(device, "no-nvlink")) {
        value = std::numeric_limits<double>::quiet_NaN();
      }
      metric.status = answer(device, &metric.value, value,
                             counter.column != "fp64_active" || !has(device, "no-fp64"));
    }
  }
  return success;
}

}  // extern "C"

// Compiles only if our NVML declarations match NVIDIA's header.

#include <cstddef>
#include <type_traits>

#include <gtest/gtest.h>

#include "core/vendor_fields.hpp"
#include "live/nvml/api.hpp"

#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS  // Names then mean the symbols that they spell.
#include <nvml.h>
#endif

#if NVML_API_VERSION >= 13

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace wattbridge::nvml {
namespace {

static_assert(success == NVML_SUCCESS);
static_assert(not_supported == NVML_ERROR_NOT_SUPPORTED);
static_assert(no_permission == NVML_ERROR_NO_PERMISSION);
static_assert(not_found == NVML_ERROR_NOT_FOUND);
static_assert(driver_not_loaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(function_not_found == NVML_ERROR_FUNCTION_NOT_FOUND);
static_assert(gpu_lost == NVML_ERROR_GPU_IS_LOST);
static_assert(reset_required == NVML_ERROR_RESET_REQUIRED);
static_assert(version_mismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);

static_assert(clock_graphics == NVML_CLOCK_GRAPHICS);
static_assert(clock_sm == NVML_CLOCK_SM);
static_assert(clock_memory == NVML_CLOCK_MEM);
static_assert(clock_id_default == NVML_CLOCK_ID_APP_CLOCK_DEFAULT);
static_assert(sensor_gpu == NVML_TEMPERATURE_GPU);
static_assert(mig_enabled == NVML_DEVICE_MIG_ENABLE);
static_assert(field_power_instant == NVML_FI_DEV_POWER_INSTANT);
static_assert(value_unsigned == NVML_VALUE_TYPE_UNSIGNED_INT);
static_assert(value_unsigned_long == NVML_VALUE_TYPE_UNSIGNED_LONG);
static_assert(value_unsigned_long_long == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
static_assert(text_size >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(text_size >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(text_size >= NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);
static_assert(memory_v2_version == nvmlMemory_v2);
static_assert(temperature_version == nvmlTemperature_v1);

static_assert(gpm_version == NVML_GPM_METRICS_GET_VERSION);
static_assert(gpm_version == NVML_GPM_SUPPORT_VERSION);

/// Our type for one of NVIDIA's.
template <class T>
struct Ours {
  using type = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;
};
template <class T>
using OursOf = typename Ours<T>::type;
template <class T>
struct Ours<T*> {
  using type = OursOf<T>*;
};
template <class Result, class... Parameters>
struct Ours<Result(Parameters...)> {
  using type = OursOf<Result>(OursOf<Parameters>...);
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members
#define PAIR(ours, theirs) \
  template <>              \
  struct Ours<theirs> {    \
    using type = ours;     \
  }
#define RECORD(ours, theirs) \
  PAIR(ours, theirs);        \
  static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs))
#define MEMBER(theirs, their_member, our_member)                                          \
  static_assert(offsetof(theirs, their_member) == offsetof(OursOf<theirs>, our_member) && \
                sizeof(theirs::their_member) == sizeof(OursOf<theirs>::our_member))

PAIR(Handle, nvmlDevice_t);
PAIR(GpmSample, nvmlGpmSample_t);

RECORD(Utilization, nvmlUtilization_t);
MEMBER(nvmlUtilization_t, gpu, gpu);
MEMBER(nvmlUtilization_t, memory, memory);

RECORD(Memory, nvmlMemory_t);
MEMBER(nvmlMemory_t, total, total);
MEMBER(nvmlMemory_t, used, used);

RECORD(MemoryV2, nvmlMemory_v2_t);
MEMBER(nvmlMemory_v2_t, version, version);
MEMBER(nvmlMemory_v2_t, used, used);

RECORD(Temperature, nvmlTemperature_t);
MEMBER(nvmlTemperature_t, version, version);
MEMBER(nvmlTemperature_t, sensorType, sensor);
MEMBER(nvmlTemperature_t, temperature, celsius);

RECORD(FieldValue, nvmlFieldValue_t);
MEMBER(nvmlFieldValue_t, fieldId, id);
MEMBER(nvmlFieldValue_t, scopeId, scope);
MEMBER(nvmlFieldValue_t, valueType, type);
MEMBER(nvmlFieldValue_t, nvmlReturn, status);
MEMBER(nvmlFieldValue_t, value, value);

RECORD(Process, nvmlProcessInfo_v1_t);
MEMBER(nvmlProcessInfo_v1_t, pid, pid);

RECORD(ProcessSample, nvmlProcessUtilizationSample_t);
MEMBER(nvmlProcessUtilizationSample_t, pid, pid);
MEMBER(nvmlProcessUtilizationSample_t, timeStamp, timestamp_us);
MEMBER(nvmlProcessUtilizationSample_t, smUtil, sm);

RECORD(GpmSupport, nvmlGpmSupport_t);
MEMBER(nvmlGpmSupport_t, version, version);
MEMBER(nvmlGpmSupport_t, isSupportedDevice, supported);

RECORD(GpmMetric, nvmlGpmMetric_t);
MEMBER(nvmlGpmMetric_t, metricId, id);
MEMBER(nvmlGpmMetric_t, nvmlReturn, status);
MEMBER(nvmlGpmMetric_t, value, value);

PAIR(GpmRequest, nvmlGpmMetricsGet_t);
MEMBER(nvmlGpmMetricsGet_t, version, version);
MEMBER(nvmlGpmMetricsGet_t, numMetrics, count);
MEMBER(nvmlGpmMetricsGet_t, sample1, first);   // NOLINT(bugprone-sizeof-expression)
MEMBER(nvmlGpmMetricsGet_t, sample2, second);  // NOLINT(bugprone-sizeof-expression)
static_assert(offsetof(nvmlGpmMetricsGet_t, metrics) == offsetof(GpmRequest, metrics));

#define SIGNATURE(name, symbol, parameters) \
  static_assert(std::is_same_v<OursOf<decltype(symbol)>, Status parameters>, #symbol);
WATTBRIDGE_NVML_FUNCTIONS(SIGNATURE)
// NOLINTEND(bugprone-macro-parentheses)
static_assert(std::is_same_v<OursOf<decltype(nvmlErrorString)>, const char*(Status)>);

TEST(NvmlHeader, HasTheGpmIdsOfOurTable) {
  const auto id_of = [](const char* column) {
    return find_vendor_field(Dialect::nvidia_smi_dmon, column)->id;
  };
  EXPECT_EQ(id_of("gr_active"), NVML_GPM_METRIC_GRAPHICS_UTIL);
  EXPECT_EQ(id_of("sm_active"), NVML_GPM_METRIC_SM_UTIL);
  EXPECT_EQ(id_of("sm_occupancy"), NVML_GPM_METRIC_SM_OCCUPANCY);
  EXPECT_EQ(id_of("int_active"), NVML_GPM_METRIC_INTEGER_UTIL);
  EXPECT_EQ(id_of("tensor_active"), NVML_GPM_METRIC_ANY_TENSOR_UTIL);
  EXPECT_EQ(id_of("dram_active"), NVML_GPM_METRIC_DRAM_BW_UTIL);
  EXPECT_EQ(id_of("fp64_active"), NVML_GPM_METRIC_FP64_UTIL);
  EXPECT_EQ(id_of("fp32_active"), NVML_GPM_METRIC_FP32_UTIL);
  EXPECT_EQ(id_of("fp16_active"), NVML_GPM_METRIC_FP16_UTIL);
  EXPECT_EQ(id_of("pcie_tx_bytes"), NVML_GPM_METRIC_PCIE_TX_PER_SEC);
  EXPECT_EQ(id_of("pcie_rx_bytes"), NVML_GPM_METRIC_PCIE_RX_PER_SEC);
  EXPECT_EQ(id_of("nvlink_rx_bytes"), NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
  EXPECT_EQ(id_of("nvlink_tx_bytes"), NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);
}

TEST(NvmlHeader, MatchesAndOurRequestHasRoomForAllItsMetrics) {
  EXPECT_GE(sizeof(GpmRequest), sizeof(nvmlGpmMetricsGet_t));
}

}  // namespace
}  // namespace wattbridge::nvml

#else

TEST(NvmlHeader, Matches) { GTEST_SKIP() << "needs nvml.h 13: pip install nvidia-nvml-dev"; }

#endif

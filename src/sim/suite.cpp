#include "sim/suite.hpp"

#include <algorithm>
#include <array>

namespace wattbridge::sim {
namespace {

constexpr Program application(std::string_view name, Kernel kernel, double occupancy, double toggle,
                              double locality) {
  kernel.occupancy = occupancy;
  kernel.toggle = toggle;
  kernel.locality = locality;
  return {name, kernel};
}

// clang-format off
constexpr auto application_table = std::to_array<Program>({
    //                              fp32 fp64 fp16 tens  int  sfu shrd   l2 dram   tx   rx  nvl   occ togl  loc
    application("backprop",        {.22,   0,   0,   0, .25, .08, .30, .10, .45, .02, .05,   0}, .80, .50, .80),
    application("bfs",             {  0,   0,   0,   0, .22,   0,   0, .25, .35, .01, .02,   0}, .70, .20, .15),
    application("btree",           {  0,   0,   0,   0, .45,   0, .05, .30, .25, .02, .03,   0}, .85, .25, .30),
    application("cfd",             {.30,   0,   0,   0, .12, .10,   0, .30, .70,   0,   0,   0}, .50, .70, .55),
    application("gaussian",        {.06,   0,   0,   0, .15,   0,   0, .20, .28,   0,   0,   0}, .35, .45, .70),
    application("heartwall",       {.28,   0,   0,   0, .35, .06, .10, .35, .15, .01, .12,   0}, .45, .45, .60),
    application("hotspot",         {.42, .15,   0,   0, .40, .05, .35, .10, .25,   0,   0,   0}, .85, .55, .90),
    application("kmeans",          {.15,   0,   0,   0, .18,   0,   0, .30, .72, .10, .08,   0}, .90, .60, .50),
    application("lavamd",          {.08, .85,   0,   0, .10, .15, .25, .04, .03,   0,   0,   0}, .42, .80, .80),
    application("leukocyte",       {.55,   0,   0,   0, .25, .40, .20, .06, .02, .01, .04,   0}, .55, .55, .80),
    application("lud",             {.30,   0,   0,   0, .20,   0, .62, .15, .22,   0,   0,   0}, .75, .65, .85),
    application("myocyte",         {.05, .02,   0,   0, .04, .05,   0, .02, .01, .01, .01,   0}, .05, .60, .70),
    application("nw",              {  0,   0,   0,   0, .18,   0, .28, .08, .12, .02, .02,   0}, .15, .25, .65),
    application("particlefilter",  {.04, .35,   0,   0, .22, .10, .05, .25, .05, .03, .03,   0}, .50, .70, .60),
    application("pathfinder",      {  0,   0,   0,   0, .60,   0, .42, .08, .30, .01, .25,   0}, .90, .20, .90),
    application("srad",            {.38, .08,   0,   0, .28, .15, .15, .15, .55, .01, .01,   0}, .88, .60, .88),
    application("streamcluster",   {.08,   0,   0,   0, .10,   0,   0, .15, .62, .20, .15,   0}, .80, .55, .45),
    application("2dconv",          {.25,   0,   0,   0, .20,   0,   0, .30, .82,   0,   0,   0}, .86, .50, .92),
    application("3dconv",          {.22,   0,   0,   0, .24,   0,   0, .40, .60,   0,   0,   0}, .72, .50, .80),
    application("2mm",             {.35,   0,   0,   0, .18,   0,   0, .72, .12,   0,   0,   0}, .95, .45, .85),
    application("3mm",             {.33,   0,   0,   0, .18,   0,   0, .75, .16,   0,   0,   0}, .95, .50, .85),
    application("atax",            {.04,   0,   0,   0, .04,   0,   0, .20, .48,   0, .01,   0}, .12, .45, .50),
    application("bicg",            {.05,   0,   0,   0, .04,   0,   0, .18, .52,   0, .01,   0}, .12, .45, .55),
    application("correlation",     {.10,   0,   0,   0, .08, .03,   0, .45, .20,   0,   0,   0}, .20, .55, .60),
    application("covariance",      {.09,   0,   0,   0, .08,   0,   0, .48, .22,   0,   0,   0}, .20, .50, .60),
    application("fdtd-2d",         {.12, .12,   0,   0, .15,   0,   0, .20, .88,   0,   0,   0}, .85, .40, .93),
    application("gesummv",         {.03,   0,   0,   0, .03,   0,   0, .25, .40,   0,   0,   0}, .10, .45, .35),
    application("gramschmidt",     {.04,   0,   0,   0, .05, .02,   0, .15, .14, .01, .01,   0}, .10, .60, .60),
    application("mvt",             {.04,   0,   0,   0, .05,   0,   0, .22, .45,   0,   0,   0}, .14, .40, .45),
    application("syrk",            {.18,   0,   0,   0, .12,   0,   0, .85, .08,   0,   0,   0}, .92, .45, .70),
    application("sgemm",           {.92,   0,   0,   0, .06,   0, .40, .15, .14,   0,   0,   0}, .25, .80, .90),
    application("dgemm",           {  0, .93,   0,   0, .06,   0, .38, .15, .16,   0,   0,   0}, .22, .80, .90),
    application("hgemm",           {  0,   0, .88,   0, .06,   0, .42, .15, .12,   0,   0,   0}, .25, .70, .90),
    application("tensor-gemm",     {.02,   0, .05, .85, .05,   0, .50, .30, .28,   0,   0,   0}, .14, .75, .90),
    application("sgemv",           {.07,   0,   0,   0, .05,   0, .05, .10, .92,   0,   0,   0}, .60, .75, .95),
    application("daxpy",           {  0, .04,   0,   0, .04,   0,   0, .05, .94,   0,   0,   0}, .90, .70, .97),
    application("strsm",           {.50,   0,   0,   0, .12, .03, .35, .12, .15,   0,   0,   0}, .30, .70, .85),
    application("resnet50-fp32",   {.62,   0,   0,   0, .15, .01, .32, .18, .38, .01, .22,   0}, .40, .45, .85),
    application("resnet50-fp16",   {.10,   0, .16, .42, .14, .01, .30, .22, .52, .01, .40, .03}, .35, .40, .85),
    application("encoder-fp32",    {.78,   0,   0,   0, .09, .04, .36, .16, .24, .01, .03,   0}, .30, .65, .88),
    application("encoder-fp16",    {.10,   0, .10, .58, .09, .07, .38, .25, .42, .01, .05, .12}, .25, .65, .88),
    application("encoder-long",    {.14,   0, .18, .35, .10, .18, .30, .25, .70, .01, .03, .25}, .45, .55, .85),
});
// clang-format on

constexpr auto stress_recipes = std::to_array<Program>({
    {"idle", {}},
    {"fp32", {.fp32 = 1, .occupancy = 1}},
    {"fp64", {.fp64 = 1}},
    {"fp16", {.fp16 = 1}},
    {"tensor", {.tensor = 1, .shared = 0.3}},
    {"integer", {.integer = 1}},
    {"sfu", {.sfu = 1}},
    {"shared", {.integer = 0.1, .shared = 1}},
    {"l2", {.integer = 0.1, .l2 = 1}},
    {"dram", {.integer = 0.05, .dram = 1, .occupancy = 1, .memory_mib = 8192}},
    {"pcie", {.pcie_tx = 1, .pcie_rx = 1}},
    {"nvlink", {.nvlink = 1}},
});

constexpr double v100_fp32_tflops = 15.7;
constexpr double v100_fp64_tflops = 7;
constexpr double v100_bandwidth_gbs = 900;

}  // namespace

std::span<const Program> applications() { return application_table; }

std::span<const Program> stress_kernels() { return stress_recipes; }

Kernel fitted(const Kernel& application, const Gpu& gpu, double size) {
  // Demands are shares of each unit, so a unit that is slow beside FP32 is asked for more.
  const double speed = gpu.fp32_tflops / v100_fp32_tflops;
  Kernel kernel = application;
  kernel.fp64 *= speed * v100_fp64_tflops / gpu.fp64_tflops.value_or(gpu.fp32_tflops / 32);
  kernel.dram *= speed * v100_bandwidth_gbs / gpu.bandwidth_gbs;
  kernel.pcie_tx *= speed;
  kernel.pcie_rx *= speed;
  if (gpu.tdp_w < 150) kernel.nvlink = 0;

  const double in_cache = 0.7 * (1 - size) * (1 - size);
  kernel.l2 += 0.3 * in_cache * application.dram;
  kernel.dram *= 1 - in_cache;
  kernel.sm_share = std::min(1.0, (16 + 220 * size * size) / gpu.sm_count);
  kernel.duty = 0.55 + 0.45 * std::min(1.0, 1.4 * size);
  kernel.occupancy *= 0.6 + 0.4 * size;
  kernel.memory_mib = 400 + 8000 * size * size * (0.15 + application.dram);
  return kernel;
}

}  // namespace wattbridge::sim

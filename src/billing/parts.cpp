#include "billing/parts.hpp"

#include <sstream>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

// Each structured binding names all of its type's members, so a new one cannot be forgotten here.
#define WATTBRIDGE_MEMBERS(Type, ...)             \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& value) { \
    auto& [__VA_ARGS__] = value;                  \
    archive(__VA_ARGS__);                         \
  }

namespace wattbridge {

WATTBRIDGE_MEMBERS(Period, start, end)
WATTBRIDGE_MEMBERS(BoardName, host, gpu, device, uuid, cluster, id, number)
WATTBRIDGE_MEMBERS(EnergyPart, survey, sums)
WATTBRIDGE_MEMBERS(BillPart, survey, tenants, holders, peaks, busy)

template <class Archive>
void save(Archive& archive, const Owner& owner) {
  archive(owner.labels());
}

template <class Archive>
void load(Archive& archive, Owner& owner) {
  Owner::Labels labels;
  archive(labels);
  owner = Owner(std::move(labels));
}

namespace energy {

WATTBRIDGE_MEMBERS(Energy, seconds, gap, counter, power, model, systematic, noise)
WATTBRIDGE_MEMBERS(Group, start, key)
WATTBRIDGE_MEMBERS(Vacancy, host, stretch, board, run, kind, owner, start, sum)
WATTBRIDGE_MEMBERS(Sums, totals, vacancies, unlisted, named_jobs)
WATTBRIDGE_MEMBERS(FewNames, first, count)
WATTBRIDGE_MEMBERS(Occurrences, count, seconds, boards)
WATTBRIDGE_MEMBERS(HostSpan, seen, longest_step, ends_busy)
WATTBRIDGE_MEMBERS(Survey, findings, is_simulated, has_fitting_model, unused_models, model_notes)
WATTBRIDGE_MEMBERS(Findings, boards, total, dated, span, covered, hosts, longest_step, between_runs,
                   out_of_range, steps, gaps, longest_gap, longest_gap_text, incidents, impossible,
                   frozen_rows, clashes, aliases, beside_meters, always_zero, time_shared,
                   repeated_rows, untimed_rows, remarks, routine_remarks, has_healthy_board,
                   sickness, cure)

template <class Archive>
void serialize(Archive& archive, Sum& sum) {
  archive(static_cast<Energy&>(sum));
  for (const auto member : Sum::own_members()) archive(sum.*member);
}

}  // namespace energy

namespace tuning {

WATTBRIDGE_MEMBERS(Profile::Bin, sums, seconds)
WATTBRIDGE_MEMBERS(Profile, bins)

}  // namespace tuning

namespace billing {

WATTBRIDGE_MEMBERS(Peaks::Window, joules, from, to)
WATTBRIDGE_MEMBERS(Peaks::Socket, limit, seconds, at_limit, seen, is_placed)
WATTBRIDGE_MEMBERS(Peaks::Heat, board, seconds, hot, highest)
WATTBRIDGE_MEMBERS(Peaks::Host, blocks, periods)
WATTBRIDGE_MEMBERS(Peaks, hosts, blocks, heat)
WATTBRIDGE_MEMBERS(BusyWork, parts)

}  // namespace billing

namespace {

template <class Part>
std::string packed(const Part& part) {
  std::ostringstream bytes;
  cereal::PortableBinaryOutputArchive{bytes}(part);
  return std::move(bytes).str();
}

template <class Part>
Part unpacked(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Part part;
  cereal::PortableBinaryInputArchive{stream}(part);
  return part;
}

}  // namespace

std::string to_bytes(const EnergyPart& part) { return packed(part); }
std::string to_bytes(const BillPart& part) { return packed(part); }

void merge_bytes(EnergyPart& whole, std::string_view bytes) {
  whole.merge(unpacked<EnergyPart>(bytes));
}

void merge_bytes(BillPart& whole, std::string_view bytes) {
  whole.merge(unpacked<BillPart>(bytes));
}

}  // namespace wattbridge

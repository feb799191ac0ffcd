#include "energy/job_schedule.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

/// Slurm names a node without its domain, and exporters often with it.
std::string short_name(std::string_view host) { return lower_case(host.substr(0, host.find('.'))); }

}  // namespace

JobSchedule::JobSchedule(std::vector<Job> jobs) : jobs_(std::move(jobs)), matched_(jobs_.size()) {
  std::ranges::sort(jobs_, {}, [](const Job& job) { return std::tie(job.start_s, job.id); });
  for (std::size_t k = 0; k < jobs_.size(); ++k) {
    for (const std::string& host : jobs_[k].hosts) {
      std::vector<Entry>& entries = hosts_[short_name(host)];
      const double before = entries.empty() ? 0 : entries.back().latest_end_s;
      entries.push_back({.job = k, .latest_end_s = std::max(before, jobs_[k].end_s)});
    }
  }
}

std::vector<std::string> JobSchedule::jobs_at(const Snapshot& snapshot) {
  if (!snapshot.dated) {
    throw Error("the samples have no dates, so they cannot be matched with the sacct file",
                "Use a log with timestamps");
  }
  if (snapshot.board->host.empty() && hosts_.size() > 1) {
    throw Error("the samples name no host, but the sacct file has several",
                "Add a host column, or make the file for one node with sacct --nodelist");
  }
  const auto host =
      snapshot.board->host.empty() ? hosts_.begin() : hosts_.find(short_name(snapshot.board->host));
  if (host == hosts_.end()) return {};

  // A sample stands for the time before it, so a job has the one at its end but not at its start.
  const std::vector<Entry>& entries = host->second;
  auto entry = std::ranges::lower_bound(entries, snapshot.time_s, {}, &Entry::latest_end_s);
  std::vector<std::string> ids;
  for (; entry != entries.end() && jobs_[entry->job].start_s < snapshot.time_s; ++entry) {
    const Job& job = jobs_[entry->job];
    const bool on_device =
        job.devices.empty() || std::ranges::count(job.devices, snapshot.board->device) > 0;
    if (job.end_s < snapshot.time_s || !on_device) continue;
    matched_[entry->job] = true;
    ids.push_back(job.id);
  }
  return ids;
}

void JobSchedule::label(Snapshot& snapshot) {
  const std::vector<std::string> ids = jobs_at(snapshot);
  if (ids.empty()) return;
  std::vector<Tenant> tenants;
  for (Tenant& tenant : snapshot.tenants) {
    if (!tenant.owner[column::job].empty()) {
      tenants.push_back(std::move(tenant));
      continue;
    }
    for (const std::string& id : ids)
      tenants.push_back({tenant.owner.with(column::job, id), tenant.counters});
  }
  snapshot.tenants = std::move(tenants);
}

std::vector<std::string> JobSchedule::warnings() const {
  const auto unmatched =
      static_cast<std::size_t>(std::count(matched_.begin(), matched_.end(), false));
  if (jobs_.empty()) return {"the sacct file lists no job that started"};
  if (unmatched == 0) return {};
  return {fmt::format("no sample falls within {} of the {} in the sacct file{}", unmatched,
                      count_of(jobs_.size(), "job"),
                      unmatched < jobs_.size() ? "" : "; check the host names and --time-zone")};
}

}  // namespace wattbridge::energy

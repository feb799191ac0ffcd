#include "energy/job_schedule.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

/// Slurm names a node without its domain, and exporters often with it, or with a port.
std::string short_name(std::string_view host) {
  const bool is_address = !host.empty() && is_digit(host[0]);
  return lower_case(host.substr(0, host.find_first_of(is_address ? ":" : ".:")));
}

bool names_slices(const Job& job, std::string_view profile) { return job.slices.contains(profile); }

}  // namespace

JobSchedule::JobSchedule(std::vector<Job> jobs) : jobs_(std::move(jobs)) {
  std::ranges::sort(jobs_, {}, [](const Job& job) { return std::tie(job.start_s, job.id); });
  for (std::uint32_t k = 0; k < jobs_.size(); ++k) {
    for (const std::string& host : *jobs_[k].hosts) hosts_[short_name(host)].jobs.push_back(k);
    by_id_[jobs_[k].id] = by_id_[jobs_[k].raw_id] = &jobs_[k];
  }
}

std::string JobSchedule::host_of(const BoardName& board) const {
  if (!board.host.empty() || hosts_.empty()) return short_name(board.host);
  if (hosts_.size() == 1) return hosts_.begin()->first;
  throw Error("the samples name no host, but the sacct file has several",
              "Add a host column, or make the file for one node with sacct --nodelist");
}

Period JobSchedule::stretch_at(const std::string& host, double time_s) {
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return {};
  auto& [jobs, latest_ends_s, changes_s] = found->second;
  if (changes_s.empty()) {
    changes_s = {-forever, forever};
    for (const std::uint32_t k : jobs) {
      changes_s.insert(changes_s.end(), {jobs_[k].start_s, jobs_[k].end_s});
      latest_ends_s.push_back(
          std::max(jobs_[k].end_s, latest_ends_s.empty() ? 0 : latest_ends_s.back()));
    }
    std::ranges::sort(changes_s);
  }
  const auto next = std::ranges::upper_bound(changes_s, time_s);
  return {*std::prev(next), *next};
}

Owner JobSchedule::completed(const Owner& owner) {
  const auto found = owner[column::job].empty() ? by_id_.end() : by_id_.find(owner[column::job]);
  if (found == by_id_.end()) return owner;
  named_.insert(found->second);
  matched_.insert(found->second);
  return owner.with(found->second->labels);
}

std::vector<const Job*> JobSchedule::jobs_at(const std::string& host, double time_s) {
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return {};
  const Host& own = found->second;
  std::vector<const Job*> active;
  for (std::size_t k =
           std::ranges::upper_bound(own.latest_ends_s, time_s) - own.latest_ends_s.begin();
       k < own.jobs.size() && jobs_[own.jobs[k]].start_s <= time_s; ++k) {
    const Job* job = &jobs_[own.jobs[k]];
    if (job->end_s > time_s && !named_.contains(job)) active.push_back(job);
  }
  return active;
}

std::vector<JobSchedule::Pool> JobSchedule::deal(const std::string& host, double time_s,
                                                 std::span<const Unit> units) {
  const std::vector<const Job*> jobs = jobs_at(host, time_s);
  // Units are alike to the jobs if the same ones list their device, and ask for their profile.
  std::map<std::pair<std::string_view, std::string_view>, Pool> alike;
  for (std::size_t k = 0; k < units.size(); ++k) {
    const auto& [device, profile] = units[k];
    const bool is_listed =
        std::ranges::any_of(jobs, [&, name = std::string_view(device)](const Job* job) {
          return has_column(job->devices, name);
        });
    const bool is_asked_for = std::ranges::any_of(
        jobs, [name = profile](const Job* job) { return names_slices(*job, name); });
    alike[{is_listed ? std::string_view(device) : "", is_asked_for ? profile : ""}].units.push_back(
        k);
  }
  std::vector<Pool> pools;
  for (auto& [kind, pool] : alike) {
    std::vector<const Job*> holders = jobs;
    std::erase_if(holders, [&, kind = kind](const Job* job) {
      if (!kind.second.empty()) return !names_slices(*job, kind.second);
      if (!kind.first.empty()) return !has_column(job->devices, kind.first);
      return !job->devices.empty() || (!job->slices.empty() && job->gpus == 0);
    });
    deal_pool(pools.emplace_back(std::move(pool)), holders, kind.second);
  }
  return pools;
}

void JobSchedule::deal_pool(Pool& pool, std::span<const Job* const> jobs,
                            std::string_view profile) {
  const auto size = static_cast<double>(pool.units.size());
  double claimed = 0;
  double shards = 0;
  double sharers = 0;
  for (const Job* job : jobs) {
    matched_.insert(job);
    const auto nodes = static_cast<double>(job->hosts->size());
    const double count = !profile.empty()       ? job->slices.find(profile)->second
                         : job->devices.empty() ? job->gpus
                                                : 0;
    Hand hand{job, size, size, size};
    if (count > 0) {
      // A job has at least one on each of its nodes, and Slurm does not say how many more.
      hand = {job, std::min(count / nodes, size), std::clamp(count - (nodes - 1) * size, 1.0, size),
              std::clamp(count - (nodes - 1), 1.0, size)};
    } else if (job->shards > 0) {
      hand = {job, 0, 0, 1};
      shards += job->shards / nodes;
      ++sharers;
    }
    claimed += pool.hands.emplace_back(hand).share;
  }
  const double shared = std::min(sharers, std::max(size - claimed, 1.0));
  const double dealt = std::max(claimed + shared, size);
  Hand rest{nullptr, dealt - claimed - shared, size, size};
  for (Hand& hand : pool.hands) {
    if (hand.share == 0)
      hand.share =
          shared * hand.job->shards / static_cast<double>(hand.job->hosts->size()) / shards;
    if (dealt > size) hand.fewest = 0;  // They took turns.
    if (hand.fewest < size) guessed_.insert(hand.job);
    rest.fewest = std::max(rest.fewest - hand.most, 0.0);
    rest.most -= hand.fewest;
  }
  if (rest.share > 1e-9) pool.hands.push_back(rest);
  for (Hand& hand : pool.hands) hand.share /= dealt;
}

std::vector<std::string> JobSchedule::warnings() const {
  if (jobs_.empty()) return {"the sacct file lists no job that started"};
  std::vector<std::string> warnings;
  if (!guessed_.empty()) {
    warnings.push_back(
        fmt::format("sacct does not say which GPU each job had, so for {} the node's energy is "
                    "split by count, and the "
                    "intervals hold every way that the GPUs could have been dealt. A column with "
                    "gpu:2(IDX:0-1), or the "
                    "exporter's hpc_job, makes it exact",
                    count_of(guessed_.size(), "job")));
  }
  if (matched_.size() < jobs_.size()) {
    warnings.push_back(
        fmt::format("no sample falls within {} of the {} in the sacct file{}",
                    jobs_.size() - matched_.size(), count_of(jobs_.size(), "job"),
                    matched_.empty() ? "; check the host names and --time-zone" : ""));
  }
  return warnings;
}

}  // namespace wattbridge::energy

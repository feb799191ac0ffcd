#include "measure/own_processes.hpp"

#include "core/processes.hpp"
#include "live/allocation.hpp"
#include "live/process_names.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

OwnProcesses::OwnProcesses(const Samples& before) : verdicts_{{"", false}} {
  for (std::size_t row = 0; row < before.size(); ++row)
    verdicts_.emplace(before.text_at(column::process, row), false);
}

bool OwnProcesses::owns(const Samples& rows, std::size_t row) {
  const auto [verdict, is_new] =
      verdicts_.try_emplace(std::string(rows.text_at(column::process, row)));
  if (!is_new) return verdict->second;
  const bool is_hidden = rows.text_at(column::user, row).empty();
  has_assumed_ |= is_hidden;
  // srun has the node's daemon start the program.
  const std::string_view job = rows.text_at(column::job, row);
  verdict->second = is_hidden || (!job.empty() && job == batch_job()) ||
                    is_descendant(static_cast<unsigned>(std::stoul(verdict->first)));
  return verdict->second;
}

}  // namespace wattbridge

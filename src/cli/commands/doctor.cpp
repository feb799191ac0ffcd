#include "measure/doctor.hpp"

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/source_options.hpp"

namespace wattbridge::cli {
namespace {

class DoctorCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "doctor",
            .summary = "Show this node's GPUs and counters, and what to enable for more",
            .example = "wattbridge doctor\nwattbridge doctor --draft > gpu.json"};
  }

  void declare(Options& options) override {
    options.flag("--draft", draft_, "Print only a GPU file, drafted from the driver's figures");
    declare_source(options, source_, "Look at this device only; may be repeated");
  }

  int run() override {
    print(draft_ ? draft_gpu_file(source_) : examine_node(source_));
    return 0;
  }

 private:
  bool draft_ = false;
  SourceOptions source_{.interval = counter_period};
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace wattbridge::cli

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/read_options.hpp"
#include "formats/table_writer.hpp"
#include "formats/wanted_columns.hpp"

namespace wattbridge::cli {
namespace {

class ConvertCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "convert",
            .summary = "Write logs as a sample table",
            .details = "Every command reads logs as they are; this one shows what they read.",
            .example =
                "wattbridge convert dmon.txt.gz -o samples.csv\n"
                "wattbridge convert runs/ --interval 100ms --name-pattern '{workload}-*'\n"
                "wattbridge convert http://prometheus:9090 --since 6h --step 30s"};
  }

  void declare(Options& options) override {
    options.add_output(output_);
    options.add("--keep COLUMN", keep_,
                "Also write this column, metric or exporter label from outside the schema");
    read_.declare(options);
  }

  int run() override {
    const auto reader = read_.open(keep_);
    WantedColumns wanted;
    for (const std::string& name : keep_) wanted.unseen[name] = name;
    Samples batch;
    // A log that fails in its first rows leaves no header behind.
    bool more = reader->next(batch);
    Output output(output_);
    TableWriter writer(output, reader->columns());
    for (; more; more = reader->next(batch)) {
      wanted.check_off(batch, false, "--keep");
      writer.write(batch);
      output.flush();
    }
    wanted.check_off({}, true, "--keep");
    output.commit();
    print_notes(reader->notes());
    return 0;
  }

 private:
  ReadArguments read_;
  std::string output_;
  std::vector<std::string> keep_;
};

}  // namespace

std::unique_ptr<Command> make_convert_command() { return std::make_unique<ConvertCommand>(); }

}  // namespace wattbridge::cli

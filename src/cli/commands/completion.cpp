#include "cli/command.hpp"
#include "cli/completion_scripts.hpp"
#include "cli/console.hpp"

namespace wattbridge::cli {
namespace {

class CompletionCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "completion",
            .summary = "Print a script that completes commands and options in a shell",
            .details = "The .deb and `cmake --install` put these in place already.",
            .example =
                "source <(wattbridge completion bash)\n"
                "wattbridge completion zsh > \"${fpath[1]}/_wattbridge\"\n"
                "wattbridge completion fish | source"};
  }

  void declare(Options& options) override {
    options.add("SHELL", shell_, "The shell").choices({"bash", "zsh", "fish"}).required();
  }

  int run() override {
    if (shell_ == "bash") print(bash_completion());
    if (shell_ == "zsh") print(zsh_completion());
    if (shell_ == "fish") print(fish_completion());
    return 0;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> make_completion_command() { return std::make_unique<CompletionCommand>(); }

}  // namespace wattbridge::cli

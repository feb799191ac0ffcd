#include "cli/completion_scripts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/parser.hpp"
#include "core/text.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::cli {
namespace {

/// The values that an option is known to take, separated by spaces. Empty means a file or text.
std::string known_values(const OptionSummary& option) {
  std::string values;
  if (option.value_name == "GPU") {
    for (const CatalogueEntry& entry : catalogue()) values += entry.id + " ";
  } else if (option.value_name.find('|') != std::string::npos) {
    values = option.value_name;
    std::ranges::replace(values, '|', ' ');
  }
  return std::string(trim(values));
}

/// Within single quotes for fish, which has backslash escapes there.
std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' || c == '\\' ? "\\" : "").push_back(c);
  return quoted + "'";
}

/// The body of a `case` on "COMMAND WORD-BEFORE WORD" that sets `words`, in bash and zsh alike.
std::string word_cases() {
  std::string cases;
  std::string names;
  for (const auto& command : all_commands()) {
    const std::string_view name = command->help().name;
    names += fmt::format("{} ", name);
    std::string flags;
    for (const OptionSummary& option : options_of(*command)) {
      flags += option.names.back() + " ";
      if (const std::string values = known_values(option); !values.empty()) {
        cases += fmt::format("    '{} {} '*) words='{}' ;;\n", name, option.names.back(), values);
      }
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", name, trim(flags));
  }
  return cases + fmt::format("    'first '*) words='{}--help --version' ;;\n", names);
}

}  // namespace

std::string bash_completion() {
  return fmt::format(R"sh(_wattbridge() {{
  local command=first words=
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  case "$command $3 $2" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _wattbridge wattbridge
)sh",
                     word_cases());
}

std::string zsh_completion() {
  return fmt::format(R"sh(#compdef wattbridge
_wattbridge_words() {{
  local words=
  case $1 in
{}  esac
  print -r -- "$words"
}}
local command=first
((CURRENT > 2)) && command=$words[2]
compadd -- $(_wattbridge_words "$command $words[CURRENT-1] $words[CURRENT]") || _files
)sh",
                     word_cases());
}

std::string fish_completion() {
  std::string script;
  for (const auto& command : all_commands()) {
    const CommandHelp help = command->help();
    script += fmt::format("complete -c wattbridge -f -n __fish_use_subcommand -a {} -d {}\n",
                          help.name, fish_quoted(help.summary));
    for (const OptionSummary& option : options_of(*command)) {
      script +=
          fmt::format("complete -c wattbridge -n '__fish_seen_subcommand_from {}'", help.name);
      for (const std::string& name : option.names) {
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!option.value_name.empty()) script += " -r -a " + fish_quoted(known_values(option));
      script += fmt::format(" -d {}\n", fish_quoted(option.help));
    }
  }
  return script;
}

}  // namespace wattbridge::cli

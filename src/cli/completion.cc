// `bowshot completion`: scripts made from the commands' own flags.

#include <algorithm>
#include <map>

#include "cli/command.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

// The words that may follow each beginning of a command line. A flag's choices follow the flag.
using Followers = std::map<std::string, std::vector<std::string>>;

void Add(std::vector<std::string>& words, const std::string& word) {
  if (std::ranges::count(words, word) == 0) words.push_back(word);
}

Followers AllFollowers() {
  Followers followers;
  for (const Command& command : Commands()) {
    const std::string name(command.name);
    const auto words = SplitList(name, ' ');
    Add(followers[""], words[0]);
    if (words.size() > 1) Add(followers[words[0]], words[1]);
    for (const char* flag : {"--help", "--json", "--quiet", "--verbose"})
      Add(followers[name], flag);
    for (const OptionGroup& group : FlagsOf(command)) {
      for (const Option& option : group.options) {
        const std::string flag = "--" + std::string(option.name);
        Add(followers[name], flag);
        for (const std::string& choice : SplitList(option.choices, '|'))
          Add(followers[flag], choice);
      }
    }
  }
  return followers;
}

std::string Bash() {
  std::string script = R"(_bowshot() {
  local word=${COMP_WORDS[COMP_CWORD]} after=${COMP_WORDS[COMP_CWORD - 1]} words=
  if ((COMP_CWORD == 1)); then
    after=
  elif [[ $word == -* ]]; then
    after=${COMP_WORDS[1]}
    [[ $after == conns ]] && after+=" ${COMP_WORDS[2]}"
  elif [[ $after != --* && $after != conns ]]; then
    return
  fi
  case $after in
)";
  for (const auto& [after, words] : AllFollowers()) {
    script += "    " + Quote(after, '\'') + ") words=" + Quote(Join(words, " "), '\'') + " ;;\n";
  }
  return script + R"(  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _bowshot bowshot)";
}

std::string Fish() {
  const Followers followers = AllFollowers();
  std::vector<std::string> lines;
  for (const auto& [after, words] : followers) {
    if (after.starts_with("--")) continue;
    const std::string start = after.empty()
                                  ? "complete -c bowshot -n __fish_use_subcommand"
                                  : "complete -c bowshot -n '__fish_seen_subcommand_from " +
                                        SplitList(after, ' ').back() + "'";
    for (const std::string& word : words) {
      lines.push_back(start);
      lines.back() += word.starts_with("--") ? " -l " + word.substr(2) : " -f -a " + word;
      if (followers.contains(word) && word.starts_with("--"))
        lines.back() += " -x -a " + Quote(Join(followers.at(word), " "), '\'');
    }
  }
  return Join(lines, "\n");
}

arrow::Result<int> Print(const Call& call, Console& console, const std::stop_token& /*stop*/) {
  const std::string& shell = call.operands[0];
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    return UsageError("the shells are bash, zsh and fish");
  console.Result(shell == "fish"
                     ? Fish()
                     : (shell == "zsh" ? "autoload -U bashcompinit && bashcompinit\n" : "") +
                           Bash());
  return kArrived;
}

}  // namespace

Command CompletionCommand() {
  return {.name = "completion",
          .operands = "SHELL",
          .help = "Print the completions for bash, zsh or fish",
          .run = Print,
          .footer = "Example:\n  source <(bowshot completion bash)"};
}

}  // namespace bowshot::cli

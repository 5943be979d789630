#include "cli/arguments.h"

#include <algorithm>
#include <vector>

#include <CLI/CLI.hpp>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

std::string Placeholder(const Option& option) {
  switch (option.kind) {
    case Option::Kind::kInteger:
      return "N";
    case Option::Kind::kBytes:
      return "SIZE";
    case Option::Kind::kList:
      return "A,B";
    case Option::Kind::kChoice:
      return std::string(option.choices);
    default:
      return "TEXT";
  }
}

// Has the option's value, if it is given, put into `values`.
void AddOption(CLI::App& app, const Command& command, const Option& option, std::string_view group,
               Options::Values& values) {
  const std::string name(option.name);
  std::string spellings = "--" + name;
  for (const std::string& pair : SplitList(command.short_flags)) {
    if (pair.substr(2) == name) spellings += ",-" + pair.substr(0, 1);
  }
  const std::string help(option.help);
  CLI::Option* added = nullptr;
  if (option.kind == Option::Kind::kFlag) {
    const auto set = [&values, name](int64_t count) {
      values[name] = count > 0 ? "true" : "false";
    };
    added = app.add_flag_function(spellings, set, help);
  } else {
    const auto set = [&values, name](const CLI::results_t& given) {
      values[name] = Join(given, ",");
      return true;
    };
    added = app.add_option(spellings, set, help)->type_name(Placeholder(option));
    if (option.kind == Option::Kind::kList)
      added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  added->group(std::string(group));
}

// Names a stray flag but never a stray value, which may be a URL with a password.
arrow::Status TakeOperands(const CLI::App& app, Call& call) {
  bool flags_ended = false;
  for (const std::string& word : app.remaining()) {
    if (flags_ended || word.size() < 2 || !word.starts_with('-')) {
      call.operands.push_back(word);
    } else if (word == "--") {
      flags_ended = true;
    } else {
      std::vector<std::string> known;
      for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
      const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
      const auto nearest = Nearest(name, known);
      return UsageError("there is no flag " + name +
                        (nearest ? ". Did you mean " + *nearest + "?" : ""));
    }
  }
  const std::string operands(call.command->operands);
  const auto names = SplitList(operands, ' ');
  const auto required =
      std::ranges::count_if(names, [](const std::string& name) { return name[0] != '['; });
  const bool too_many =
      call.operands.size() > names.size() && operands.find("...") == std::string::npos;
  if (std::ssize(call.operands) >= required && !too_many) return arrow::Status::OK();
  return UsageError(
      app.get_name() + " takes " + (names.empty() ? "only flags" : operands) +
      (too_many ? ", and was given more. Put a glob or a query in quotes" : ". See --help"));
}

arrow::Result<Call> ParseCommand(const Command& command, std::span<char*> arguments) {
  Call call{.command = &command};
  CLI::App app(std::string(command.help), "bowshot " + std::string(command.name));
  app.allow_extras();
  app.usage("Usage: " + app.get_name() + " " + std::string(command.operands) + " [FLAGS]");
  app.get_formatter()->column_width(32);
  app.get_formatter()->right_column_width(68);
  app.add_flag("--json", call.json, "Print the result as JSON");
  app.add_flag_callback(
      "-q,--quiet", [&] { call.verbosity = Verbosity::kQuiet; }, "Print only errors");
  app.add_flag_callback(
      "-v,--verbose,-d,--debug,--trace", [&] { call.verbosity = Verbosity::kDebug; },
      "Print decisions and statements too");
  const std::vector<OptionGroup> groups = FlagsOf(command);
  for (size_t i = 0; i < groups.size(); ++i) {
    auto& values = i < command.flags.size() ? call.flags : call.job_options;
    for (const Option& option : groups[i].options)
      AddOption(app, command, option, groups[i].title, values);
  }
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    return Call{.help = app.help() + "\n" + std::string(command.footer)};
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what());
  }
  ARROW_RETURN_NOT_OK(TakeOperands(app, call));
  for (const auto& [name, value] : call.flags) {
    // An unset shell variable must not turn a filtered copy into a whole one.
    if (Trim(value).empty()) return UsageError("--" + name + " is empty");
  }
  ARROW_RETURN_NOT_OK(Options(call.flags).Validate(command.flags));
  return call;
}

std::string Overview() {
  constexpr size_t kWidth = 16;
  std::string text = "bowshot moves tables between databases and files.\n\nCommands:\n";
  for (const Command& command : Commands()) {
    text.append("  ")
        .append(command.name)
        .append(kWidth - command.name.size(), ' ')
        .append(command.help) += '\n';
  }
  return text + "\nbowshot COMMAND --help lists a command's flags.\n\n" +
         std::string(Commands().front().footer);
}

}  // namespace

arrow::Result<Call> ParseArguments(std::span<char*> arguments) {
  const std::string first = arguments.size() > 1 ? arguments[1] : "";
  const std::string second = arguments.size() > 2 ? arguments[2] : "";
  if (first == "--version") return Call{.help = "bowshot " BOWSHOT_VERSION};
  const std::string both = first + " " + second;
  std::vector<std::string> names;
  for (const Command& command : Commands()) {
    if (first == command.name) return ParseCommand(command, arguments.subspan(1));
    if (both == command.name) return ParseCommand(command, arguments.subspan(2));
    names.emplace_back(command.name);
  }
  if (first == "help" || first == "--help" || first == "-h" || second == "--help" ||
      second == "-h") {
    return Call{.help = Overview()};
  }
  const auto nearest = Nearest(first == "conns" ? both : first, names);
  return UsageError("begin with a command: " + Join(names, ", ") +
                    (nearest ? ". Did you mean " + *nearest + "?" : ". See bowshot --help"));
}

}  // namespace bowshot::cli

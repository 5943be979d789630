#include "cli/arguments.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <CLI/CLI.hpp>

#include "cli/job_flags.h"
#include "core/error.h"
#include "core/strings.h"
#include "engine/connectors.h"

namespace bowshot::cli {
namespace {

constexpr const char* kEnds =
    "SOURCE and TARGET are a file, folder or glob, - for stdin or stdout, or a URL:\n"
    "  postgres://  mysql://  sqlite:///  duckdb:///  adbc://  s3://  gs://  az://\n"
    "A path ending in .duckdb, .sqlite or .db is that database. A target ending in / is a folder\n"
    "of parts. Exit 0: every row arrived. 1: the run failed. 2: the call was wrong.\n\n";

constexpr const char* kExamples = R"(Examples:
  bowshot copy postgres://user@host/db orders.parquet --table public.orders
  bowshot copy postgres://user@host/db - --query "select id, total from orders"
  bowshot copy 'exports/*.csv' postgres://user@host/db --into orders --mode append
  bowshot copy mysql://user@host/shop shop.duckdb --table orders \
      --mode incremental --primary-key id --update-key updated_at
  bowshot copy orders.parquet s3://bucket/orders/ --partition-by country
  bowshot plan orders.csv shop.sqlite
  bowshot verify postgres://user@host/db orders.parquet --table public.orders)";

struct Verb {
  const char* name;
  Command command;
  const char* help;
};

constexpr Verb kVerbs[] = {
    {"copy", Command::kCopy, "Move a table, exactly, and all or nothing"},
    {"plan", Command::kPlan, "Show the lanes, splits, types and SQL of a copy, and write nothing"},
    {"verify", Command::kVerify, "Compare two tables, and name the columns that differ"},
    {"demo", Command::kDemo, "Move sample data to Parquet and read it back"},
};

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
void AddOption(CLI::App& app, const Option& option, std::string_view group,
               Options::Values& values) {
  const std::string name(option.name);
  const std::string help(option.help);
  CLI::Option* added = nullptr;
  if (option.kind == Option::Kind::kFlag) {
    const auto set = [&values, name](int64_t count) {
      values[name] = count > 0 ? "true" : "false";
    };
    added = app.add_flag_function("--" + name, set, help);
  } else {
    const auto set = [&values, name](const CLI::results_t& given) {
      values[name] = Join(given, ",");
      return true;
    };
    added = app.add_option("--" + name, set, help)->type_name(Placeholder(option));
    if (option.kind == Option::Kind::kList)
      added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  added->group(std::string(group));
}

// Names a stray flag but never a stray value, which may be a URL with a password.
arrow::Status RefuseExtras(const CLI::App& app) {
  const std::vector<std::string> extras = app.remaining();
  const auto flag = std::ranges::find_if(extras, [](const std::string& word) {
    return word.size() > 1 && word.starts_with('-') && word != "--";
  });
  if (flag == extras.end()) {
    if (app.remaining_size() == 0) return arrow::Status::OK();
    return UsageError(
        "there are more arguments than SOURCE and TARGET. Put a glob in quotes, so "
        "that the shell leaves it whole");
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string name = flag->substr(0, flag->starts_with("--") ? flag->find('=') : 2);
  const auto nearest = Nearest(name, known);
  return UsageError("there is no flag " + name +
                    (nearest ? ". Did you mean " + *nearest + "?" : ""));
}

arrow::Result<Invocation> ParseVerb(const Verb& verb, std::span<char*> arguments) {
  Invocation call{.command = verb.command};
  CLI::App app(verb.help, std::string("bowshot ") + verb.name);
  app.allow_extras();
  app.get_formatter()->column_width(32);
  app.get_formatter()->right_column_width(68);
  Options::Values job_flags;
  if (verb.command != Command::kDemo) {
    app.add_option("SOURCE", call.job.source, "What to read")->type_name("")->required();
    app.add_option("TARGET", call.job.target, "Where it goes")->type_name("")->required();
    app.add_flag("--json", call.json, "Print the result as JSON");
    app.add_flag_callback(
        "-q,--quiet", [&] { call.verbosity = Verbosity::kQuiet; }, "Print only errors");
    app.add_flag_callback(
        "-v,--verbose", [&] { call.verbosity = Verbosity::kDebug; },
        "Print decisions and statements too");
    for (const OptionGroup& group : JobFlags()) {
      for (const Option& option : group.options) AddOption(app, option, group.title, job_flags);
    }
    for (const OptionGroup& group : AllOptions()) {
      for (const Option& option : group.options)
        AddOption(app, option, group.title, call.job.options);
    }
  }
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    const std::string footer =
        verb.command == Command::kDemo ? "" : std::string("\n") + kEnds + kExamples;
    return Invocation{.help = app.help() + footer};
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what());
  }
  ARROW_RETURN_NOT_OK(RefuseExtras(app));
  ARROW_RETURN_NOT_OK(ApplyJobFlags(job_flags, call.job));
  return call;
}

std::string Overview() {
  std::string text = "bowshot moves tables between databases and files.\n\nCommands:\n";
  for (const Verb& verb : kVerbs) {
    text +=
        "  " + std::string(verb.name).append(8 - std::strlen(verb.name), ' ') + verb.help + "\n";
  }
  return text + "\nbowshot COMMAND --help lists a command's flags.\n\n" + kEnds + kExamples;
}

}  // namespace

arrow::Result<Invocation> ParseArguments(std::span<char*> arguments) {
  const std::string word = arguments.size() > 1 ? arguments[1] : "";
  if (word == "--help" || word == "-h" || word == "help") return Invocation{.help = Overview()};
  if (word == "--version") return Invocation{.help = "bowshot " BOWSHOT_VERSION};
  std::vector<std::string> names;
  for (const Verb& verb : kVerbs) {
    if (word == verb.name) return ParseVerb(verb, arguments.subspan(1));
    names.emplace_back(verb.name);
  }
  const auto nearest = Nearest(word, names);
  return UsageError("begin with a command: " + Join(names, ", ") +
                    (nearest ? ". Did you mean " + *nearest + "?" : ". See bowshot --help"));
}

}  // namespace bowshot::cli

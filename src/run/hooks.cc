#include "run/hooks.h"

#include <arrow/type.h>

#include "config/expression.h"
#include "config/stream.h"
#include "core/strings.h"
#include "engine/inspect.h"
#include "run/command.h"
#include "run/statements.h"

namespace bowshot::run {
namespace {

using config::Hook;
using config::Node;
using config::Variables;

constexpr int64_t kMaxResultRows = 10'000;
constexpr auto kData = Variables::Trust::kData;

arrow::Result<config::Connection> ConnectionOf(const Hook& hook,
                                               const config::Replication& replication,
                                               const Variables& variables) {
  Node name = hook.keys["connection"];
  name.text = variables.FillPlainly(name.text);
  // An end that was given as a URL has no name to look up.
  for (const auto& [side, end] :
       {std::pair{"source", &replication.source}, std::pair{"target", &replication.target}}) {
    const std::string& written = hook.keys["connection"].text;
    if (written == side || (written.find(side) == 1 && EqualIgnoringCase(name.text, end->name)))
      return *end;
  }
  return replication.connections.Find(name);
}

void Store(const TextTable& table, const std::string& name, Variables& variables) {
  Variables rows;
  rows.Set(name + ".#", std::to_string(table.rows.size()));
  for (size_t row = 0; row < table.rows.size(); ++row) {
    const std::string prefix = name + "[" + std::to_string(row) + "].";
    for (int column = 0; column < table.schema->num_fields(); ++column) {
      const std::string& field = table.schema->field(column)->name();
      for (const std::string& spelling : {field, Lower(field)}) {
        rows.Set(prefix + spelling, table.rows[row][column], kData);
      }
    }
  }
  variables.Adopt(rows, name + "[");
  variables.Adopt(rows, name + ".#");
}

// One run of one hook.
struct Step {
  const Hook& hook;
  const config::Replication& replication;
  Variables& variables;
  const Monitor& monitor;
  const Node& keys = hook.keys;
  const std::string state = "state." + keys["id"].text;

  arrow::Status Run() {
    if (!keys["if"].is_null()) {
      ARROW_ASSIGN_OR_RAISE(const bool wanted, config::IsTrue(keys["if"].text, variables));
      if (!wanted) return arrow::Status::OK();
    }
    const arrow::Status status = Act();
    variables.Set(state + ".status", status.ok() ? "success" : "error");
    return status;
  }

  arrow::Status Act() {
    switch (hook.type) {
      case Hook::Type::kQuery:
        return Query();
      case Hook::Type::kCheck:
        return Check();
      case Hook::Type::kCommand:
        return Command();
      case Hook::Type::kLog:
        break;
    }
    const std::string message = variables.FillPlainly(keys["message"].text);
    const std::string& level = keys["level"].text;
    (level == "debug" ? monitor.debug : monitor.notice)(
        level == "warn" || level == "error" ? level + ": " + message : message);
    variables.Set(state + ".message", message, kData);
    return arrow::Status::OK();
  }

  arrow::Status Query() {
    ARROW_ASSIGN_OR_RAISE(const auto connection, ConnectionOf(hook, replication, variables));
    ARROW_ASSIGN_OR_RAISE(std::string sql, config::SqlOf(keys["query"].text));
    ARROW_ASSIGN_OR_RAISE(sql, variables.FillSql(sql, connection.type));
    // A SELECT whose result nobody can name is run for its effect, which a source would undo.
    const bool named = !keys["id"].is_null() || !keys["into"].is_null();
    if (!named || !IsQuery(sql) || !connection.is_database)
      return Execute(connection.Locate(), sql, monitor).status();
    ARROW_ASSIGN_OR_RAISE(
        const TextTable table,
        ReadAsText({.source = connection.Locate(), .query = sql}, kMaxResultRows, monitor));
    Store(table, keys["into"].is_null() ? state + ".result" : "store." + keys["into"].text,
          variables);
    return arrow::Status::OK();
  }

  arrow::Status Check() {
    Variables scope = variables;
    for (const Node& variable : keys["vars"].items)
      scope.Set(variable.key, variables.FillPlainly(variable.text), kData);
    ARROW_ASSIGN_OR_RAISE(const bool holds, config::IsTrue(keys["check"].text, scope));
    variables.Set(state + ".result", holds ? "true" : "false");
    if (holds) {
      if (!keys["success_message"].is_null())
        monitor.notice(scope.FillPlainly(keys["success_message"].text));
      return arrow::Status::OK();
    }
    const Node& message = keys[keys["failure_message"].is_null() ? "message" : "failure_message"];
    return arrow::Status::Invalid(message.is_null() ? "this is not true: " + keys["check"].text
                                                    : scope.FillPlainly(message.text));
  }

  arrow::Status Command() {
    ARROW_ASSIGN_OR_RAISE(const auto command, CommandOf(keys, variables));
    ARROW_ASSIGN_OR_RAISE(const Output output, RunCommand(command, monitor.stop));
    const std::string both(Trim(output.out + output.err));
    if (*keys["print"].Flag() && !both.empty()) monitor.notice(both);
    variables.Set(state + ".output.stdout", std::string(Trim(output.out)), kData);
    variables.Set(state + ".output.stderr", std::string(Trim(output.err)), kData);
    variables.Set(state + ".output.combined", both, kData);
    if (output.status == 0) return arrow::Status::OK();
    constexpr size_t kShown = 500;
    const std::string_view said = Trim(output.err);
    return arrow::Status::IOError("the command exited with ", output.status,
                                  said.empty() ? "" : ": ",
                                  said.substr(said.size() - std::min(said.size(), kShown)));
  }
};

}  // namespace

arrow::Result<AfterHooks> RunHooks(std::span<const Hook> hooks,
                                   const config::Replication& replication, Variables& variables,
                                   const Monitor& monitor) {
  for (const Hook& hook : hooks) {
    if (monitor.stop.stop_requested()) return arrow::Status::Cancelled("stopped");
    const arrow::Status status = Step{hook, replication, variables, monitor}.Run();
    if (status.ok()) continue;
    const std::string message = "hook at " + hook.keys.Place() + ": " + status.message();
    switch (hook.on_failure) {
      case Hook::OnFailure::kAbort:
        return arrow::Status(status.code(), message);
      case Hook::OnFailure::kWarn:
        monitor.notice(message);
        break;
      case Hook::OnFailure::kQuiet:
        break;
      case Hook::OnFailure::kSkip:
        return AfterHooks::kSkip;
      case Hook::OnFailure::kBreak:
        return AfterHooks::kGoOn;
    }
  }
  return AfterHooks::kGoOn;
}

arrow::Status CheckConnections(const config::Replication& replication, const Variables& variables) {
  std::vector<const std::vector<Hook>*> lists = {&replication.start, &replication.end};
  for (const config::StreamSpec& spec : replication.streams) {
    if (!spec.disabled) lists.insert(lists.end(), {&spec.pre, &spec.post});
  }
  for (const auto* hooks : lists) {
    for (const Hook& hook : *hooks) {
      // What a hook has yet to give cannot be checked.
      const bool known =
          variables.FillPlainly(hook.keys["connection"].text).find('{') == std::string::npos;
      if (hook.type == Hook::Type::kQuery && known)
        ARROW_RETURN_NOT_OK(ConnectionOf(hook, replication, variables));
    }
  }
  return arrow::Status::OK();
}

}  // namespace bowshot::run

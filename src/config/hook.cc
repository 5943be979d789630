#include "config/hook.h"

#include <algorithm>
#include <array>

#include "config/expression.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

struct Shape {
  std::string_view type;
  std::string_view main_key;  // Required, and implies the type.
  std::string_view other_keys;
};

// In the order of Hook::Type.
constexpr std::array<Shape, 4> kShapes = {{
    {"query", "query", "connection,into,transient"},
    {"check", "check", "failure_message,success_message,message,vars"},
    {"log", "message", "level"},
    {"command", "command", "print,capture,working_dir,env,timeout"},
}};

std::vector<std::string> KeysOf(const Shape& shape) {
  return SplitList("type,id,if,on_failure," + std::string(shape.main_key) + "," +
                   std::string(shape.other_keys));
}

// Returns the position of the node's text among `choices`, of which null is the first.
arrow::Result<int> Choose(const Node& node, std::string_view choices) {
  const auto names = SplitList(choices);
  const auto found = node.is_null() ? names.begin() : std::ranges::find(names, node.text);
  if (found == names.end()) return node.Problem(node.key + " is one of " + Join(names, ", "));
  return static_cast<int>(found - names.begin());
}

arrow::Status CheckValue(const Node& value) {
  const std::string& key = value.key;
  if (key == "vars" || key == "env") return value.ExpectMap();
  if (key == "command") return value.Texts().status();
  if (key == "print" || key == "capture" || key == "transient") return value.Flag().status();
  if (key == "level") return Choose(value, "info,warn,error,debug").status();
  if (key == "timeout" && ParseInteger(value.text).value_or(-1) < 0)
    return value.Problem("timeout takes seconds");
  ARROW_RETURN_NOT_OK(value.Text());
  const arrow::Status syntax =
      key == "check" || key == "if" ? CheckSyntax(value.text) : arrow::Status::OK();
  return syntax.ok() ? syntax : value.Problem(syntax.message());
}

arrow::Result<Hook> ParseHook(const Node& node) {
  ARROW_RETURN_NOT_OK(node.ExpectMap());
  const Node& type = node["type"];
  const auto* shape = std::ranges::find_if(kShapes, [&](const Shape& candidate) {
    return type.is_null() ? !node[candidate.main_key].is_null() : candidate.type == type.text;
  });
  if (shape == kShapes.end()) {
    return (type.is_null() ? node : type)
        .Problem("the types of hook that are supported are query, check, log and command");
  }
  ARROW_RETURN_NOT_OK(node.CheckKeys(KeysOf(*shape)));
  for (const Node& value : node.items) ARROW_RETURN_NOT_OK(CheckValue(value));
  for (const std::string_view key :
       {shape->main_key, shape->type == "query" ? "connection" : shape->main_key}) {
    if (node[key].text.empty() && node[key].items.empty()) {
      return node.Problem("a " + std::string(shape->type) + " hook needs " + std::string(key));
    }
  }
  ARROW_ASSIGN_OR_RAISE(const int on_failure,
                        Choose(node["on_failure"], "abort,warn,quiet,skip,break,error"));
  constexpr int kError = 5;
  return Hook{
      static_cast<Hook::Type>(shape - kShapes.begin()),
      on_failure == kError ? Hook::OnFailure::kAbort : static_cast<Hook::OnFailure>(on_failure),
      node};
}

}  // namespace

arrow::Result<std::vector<Hook>> ParseHooks(const Node& list) {
  if (!list.is_null() && list.kind != Node::Kind::kList)
    return list.Problem(list.key + " takes a list of hooks");
  std::vector<Hook> hooks;
  for (const Node& item : list.items) {
    ARROW_ASSIGN_OR_RAISE(hooks.emplace_back(), ParseHook(item));
  }
  return hooks;
}

std::vector<std::string> HookKeys() {
  std::vector<std::string> keys;
  for (const Shape& shape : kShapes) {
    for (std::string& key : KeysOf(shape)) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    }
  }
  return keys;
}

}  // namespace bowshot::config

#include "config/stream_spec.h"

#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "core/types.h"
#include "engine/column_steps.h"

namespace bowshot::config {
namespace {

using arrow::Status;

template <auto kMember>
Status SpecText(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  return node.Text().Value(&(spec.*kMember));
}

template <auto kMember>
Status SpecFlag(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  return node.Flag().Value(&(spec.*kMember));
}

template <auto kMember>
Status JobText(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  return node.Text().Value(&(spec.job.*kMember));
}

template <auto kMember>
Status JobList(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  ARROW_RETURN_NOT_OK(node.Texts().Value(&(spec.job.*kMember)));
  if (node.kind == Node::Kind::kScalar) spec.job.*kMember = SplitList(node.text);
  return Status::OK();
}

Status ForPeople(const Setting& /*setting*/, const Node& /*node*/, StreamSpec& /*spec*/) {
  return Status::OK();
}

Status ApplyMode(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  // In the order of Mode, after kCreate.
  const auto modes =
      SplitList("full-refresh,truncate,append,snapshot,incremental,backfill,definition-only");
  const auto mode = std::ranges::find(modes, node.text);
  if (mode == modes.end()) return node.Problem("mode is one of " + Join(modes, ", "));
  spec.job.mode = static_cast<Mode>(1 + (mode - modes.begin()));
  return Status::OK();
}

Status AddColumn(const Node& place, std::string name, const std::string& written,
                 StreamSpec& spec) {
  if (name.starts_with('+')) name.erase(0, 1);
  const std::string lower = Lower(Trim(written));
  const std::string type =
      lower == "decimal" ? "decimal(38,9)" : (lower == "timez" ? "text" : lower);
  if (const auto parsed = ParseType(type); !parsed.ok()) {
    const bool more = type.find_first_of(" |", type.find(')') + 1) != std::string::npos;
    return place.Problem(more ? "modifiers and constraints of columns are not supported"
                              : parsed.status().message().substr(2));
  }
  std::erase_if(spec.job.columns,
                [&](const Job::ColumnType& column) { return column.column == name; });
  spec.job.columns.push_back({std::move(name), type});
  return Status::OK();
}

Status ApplyColumns(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  if (node.kind == Node::Kind::kScalar) return node.ExpectMap();
  for (const Node& column : node.items) {
    if (node.kind == Node::Kind::kList) {
      ARROW_RETURN_NOT_OK(column.CheckKeys(SplitList("name,type")));
      ARROW_RETURN_NOT_OK(AddColumn(column, column["name"].text, column["type"].text, spec));
    } else {
      ARROW_RETURN_NOT_OK(AddColumn(column, column.key, column.text, spec));
    }
  }
  return Status::OK();
}

// Adds "hash_md5", or an expression that only nests such names around the value:
// "lower(trim_space(value))".
Status AddSteps(const std::string& column, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const auto texts, node.Texts());
  for (const std::string& text : texts) {
    std::vector<std::string> steps;
    std::string_view rest = Trim(text);
    for (size_t open = 0;
         (open = rest.find('(')) != std::string_view::npos && rest.ends_with(')');) {
      steps.emplace(steps.begin(), Trim(rest.substr(0, open)));
      rest = Trim(rest.substr(open + 1, rest.size() - open - 2));
    }
    if (rest.find_first_of(" .,+'\"") != std::string_view::npos ||
        (!steps.empty() && rest != "value")) {
      return node.Problem(
          "expressions are not supported in transforms, but for named transforms around value. Use "
          "sql");
    }
    if (steps.empty()) steps.emplace_back(rest);
    for (const std::string& step : steps) {
      if (const auto known = ColumnStep::Named(step); !known.ok())
        return node.Problem(known.status().message());
    }
    spec.job.transforms.push_back({column, std::move(steps)});
  }
  return Status::OK();
}

Status ApplyTransforms(const Setting& setting, const Node& node, StreamSpec& spec) {
  if (node.kind == Node::Kind::kScalar) return AddSteps("*", node, spec);
  for (const Node& item : node.items) {
    ARROW_RETURN_NOT_OK(node.kind == Node::Kind::kMap ? AddSteps(item.key, item, spec)
                                                      : ApplyTransforms(setting, item, spec));
  }
  return Status::OK();
}

Status ApplyHooks(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  for (const char* stage : {"pre_merge", "post_merge"}) {
    if (!node[stage].is_null()) {
      return node[stage].Problem(std::string(stage) +
                                 " is not supported. pre_sql runs in the load's transaction");
    }
  }
  ARROW_RETURN_NOT_OK(node.CheckKeys(SplitList("pre,post")));
  ARROW_RETURN_NOT_OK(ParseHooks(node["pre"]).Value(&spec.pre));
  return ParseHooks(node["post"]).Value(&spec.post);
}

constexpr Setting kStream[] = {
    {"object", "string", "The target table or path", SpecText<&StreamSpec::object>},
    {"mode", "string",
     "full-refresh, truncate, append, snapshot, incremental, backfill or definition-only",
     ApplyMode},
    {"primary_key", "string,array", "The columns that rows are merged by",
     JobList<&Job::primary_key>},
    {"update_key", "string", "The column that grows when a row is added or changed",
     JobText<&Job::update_key>},
    {"select", "string,array", "Names, 'a as b', globs and -exclusions", JobList<&Job::select>},
    {"where", "string", "Only the rows that meet this condition", JobText<&Job::where>},
    {"sql", "string", "A query, or file://query.sql", JobText<&Job::query>},
    {"columns", "object,array", "Types to cast to, by column", ApplyColumns},
    {"transforms", "object,array", "Named transforms, for all text or by column", ApplyTransforms},
    {"source_options", "object", "How to read",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return ApplySettings(SourceSettings(), node, spec);
     }},
    {"target_options", "object", "How to write",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return ApplySettings(TargetSettings(), node, spec);
     }},
    {"hooks", "object", "Steps to run before and after the stream", ApplyHooks},
    {"disabled", "boolean", "Leave the stream out", SpecFlag<&StreamSpec::disabled>},
    {"single", "boolean", "Read all files that match as one stream", SpecFlag<&StreamSpec::single>},
    {"tags", "string,array", "For --streams tag:NAME",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return node.Texts().Value(&spec.tags);
     }},
    {"id", "string", "Another name for --streams", SpecText<&StreamSpec::id>},
    {"description", "string", "For people", ForPeople},
    {"schedule", "string,array", "For the scheduler that runs the file", ForPeople},
    {"files", "", "Name the files with a glob"},
    {"change_capture_options", "", "Use mode: incremental"},
};

// A stream's keys replace the defaults', but for maps of options and hooks, and "+column".
Node Merged(const Node& stream, const Node& defaults) {
  Node merged = defaults;
  for (const Node& member : stream.items) {
    const bool adds =
        member.key.ends_with("_options") || member.key == "hooks" ||
        (member.key == "columns" && std::ranges::any_of(member.items, [](const Node& column) {
           return column.key.starts_with('+');
         }));
    Node value = member;
    if (adds && member.kind == Node::Kind::kMap && defaults[member.key].kind == Node::Kind::kMap) {
      value.items = defaults[member.key].items;
      for (const Node& option : member.items) value.Set(option);
    }
    merged.Set(std::move(value));
  }
  return merged;
}

}  // namespace

std::span<const Setting> StreamSettings() { return kStream; }

Status ApplySettings(std::span<const Setting> settings, const Node& map, StreamSpec& spec) {
  std::vector<std::string> keys(settings.size());
  std::ranges::transform(settings, keys.begin(), &Setting::key);
  ARROW_RETURN_NOT_OK(map.CheckKeys(keys));
  for (const Node& member : map.items) {
    const Setting& setting = *std::ranges::find(settings, member.key, &Setting::key);
    if (member.is_null()) continue;
    if (!setting.apply)
      return member.Problem(member.key + " is not supported. " + std::string(setting.help));
    ARROW_RETURN_NOT_OK(setting.apply(setting, member, spec));
  }
  return Status::OK();
}

arrow::Result<StreamSpec> StreamSpec::Parse(const Node& stream, const Node& defaults) {
  ARROW_RETURN_NOT_OK(stream.ExpectMap());
  ARROW_RETURN_NOT_OK(defaults.ExpectMap());
  StreamSpec spec;
  spec.place = stream;
  spec.job.column_casing = Casing::kNormalize;
  spec.presets = {{"header", "true"},
                  {"clean-header", "true"},
                  {"null", "NULL"},
                  {"json-column", "data"},
                  {"part-names", "sling"}};
  spec.shares_columns = !defaults["columns"].is_null() || !defaults["transforms"].is_null();
  ARROW_RETURN_NOT_OK(ApplySettings(kStream, Merged(stream, defaults), spec));

  auto& select = spec.job.select;
  if (!select.empty() && select[0] == "@columns") {
    select.erase(select.begin());
    for (size_t i = 0; i < spec.job.columns.size(); ++i)
      select.insert(select.begin() + i, spec.job.columns[i].column);
  }
  return spec;
}

}  // namespace bowshot::config

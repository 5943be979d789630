// SourceSettings() and TargetSettings() of stream_spec.h: Sling's options, as ours.

#include <algorithm>
#include <map>
#include <utility>

#include "config/stream_spec.h"
#include "core/strings.h"
#include "engine/connectors.h"

namespace bowshot::config {
namespace {

using arrow::Status;

// Checks the value now, while its line is known.
Status SetOption(std::string_view name, const std::string& value, const Node& node,
                 StreamSpec& spec) {
  const Status valid = Options({{std::string(name), value}}).Validate(AllOptions());
  if (!valid.ok())
    return node.Problem(node.key + valid.message().substr(valid.message().find(' ')));
  spec.job.options[std::string(name)] = value;
  return Status::OK();
}

Status AsItIs(const Setting& setting, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, node.Text());
  return text.empty() || text == "auto"
             ? Status::OK()
             : SetOption(setting.option, text == "\\t" ? "tab" : text, node, spec);
}

Status UnlessZero(const Setting& setting, const Node& node, StreamSpec& spec) {
  return node.text == "0" ? Status::OK() : AsItIs(setting, node, spec);
}

Status WhenFalse(const Setting& setting, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const bool flag, node.Flag());
  if (flag) return Status::OK();
  if (setting.option == "no-header") spec.presets.erase("header");
  return SetOption(setting.option, "true", node, spec);
}

// Sling's spelling of a value, where it is not ours.
Status Respelt(const Setting& setting, const Node& node, StreamSpec& spec) {
  static const std::map<std::string, std::string> spellings = {{"jsonlines", "jsonl"},
                                                               {"latin5", "ISO-8859-9"},
                                                               {"latin9", "ISO-8859-15"},
                                                               {"utf8", "auto"},
                                                               {"utf8_bom", "auto"},
                                                               {"utf16", "UTF-16"},
                                                               {"windows1250", "windows-1250"},
                                                               {"windows1252", "windows-1252"}};
  Node ours = node;
  ours.text = Lower(node.text);
  if (spellings.contains(ours.text)) ours.text = spellings.at(ours.text);
  return AsItIs(setting, ours, spec);
}

Status NoEffect(const Setting& setting, const Node& node, StreamSpec& spec) {
  spec.notices.push_back(
      node.Problem(node.key + " has no effect: " + std::string(setting.help)).message());
  return Status::OK();
}

Status Count(const Node& node, int64_t& count) {
  count = ParseInteger(node.text).value_or(-1);
  return count >= 0 ? Status::OK() : node.Problem(node.key + " takes a whole number");
}

Status Limit(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  int64_t limit = 0;
  ARROW_RETURN_NOT_OK(Count(node, limit));
  if (limit > 0) spec.job.limit = limit;
  return Status::OK();
}

Status Flatten(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  const auto depth = ParseInteger(node.text);
  ARROW_ASSIGN_OR_RAISE(const bool flatten, depth ? *depth >= 0 : node.Flag());
  if (!flatten) return Status::OK();
  spec.presets.erase("json-column");
  return depth > 0 ? SetOption("flatten-depth", node.text, node, spec)
                   : SetOption("flatten", "true", node, spec);
}

Status JmesPath(const Setting& setting, const Node& node, StreamSpec& spec) {
  std::string path = node.text;
  for (const std::string_view all : {"[*]", "[]"}) {
    if (path.ends_with(all)) path.resize(path.size() - all.size());
  }
  if (path.find_first_of("[]{}|*@?( ") != std::string::npos)
    return node.Problem("jmespath is supported only as a path of keys to an array");
  return path.empty() ? Status::OK() : SetOption(setting.option, path, node, spec);
}

// Every usual spelling is read, so all that a format can add is the order of day and month.
Status DateOrder(const Setting& setting, const Node& node, StreamSpec& spec) {
  const size_t day = node.text.find("DD");
  const size_t month = node.text.find("MM");
  if (Lower(node.text) == "auto" || node.text.starts_with("YYYY-")) return Status::OK();
  if (day == std::string::npos || month == std::string::npos ||
      node.text.find_first_of("/.- ") == std::string::npos) {
    return node.Problem(
        "datetime_format is supported with DD and MM between separators, as in DD/MM/YYYY");
  }
  return node.text.starts_with("YY")
             ? Status::OK()
             : SetOption(setting.option, day < month ? "dmy" : "mdy", node, spec);
}

Status EmptyAsNull(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const bool flag, node.Flag());
  if (flag) spec.job.transforms.push_back({"*", {"empty_as_null"}});
  return Status::OK();
}

Status SkipBlankLines(const Setting& setting, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const bool flag, node.Flag());
  return flag ? SetOption(setting.option, "skip", node, spec) : Status::OK();
}

constexpr std::string_view kSplitsItself = "tables are split and read in parallel by themselves";
constexpr std::string_view kOneTransaction = "every load is one transaction";

constexpr Setting kSource[] = {
    {"header", "boolean", "The first row has names", WhenFalse, "no-header"},
    {"delimiter", "string", "The character between fields", AsItIs, "delimiter"},
    {"quote", "string", "The character around fields", AsItIs, "quote"},
    {"escape", "string", "The character before a quote in a field", AsItIs, "escape"},
    {"null_if", "string", "The text that stands for NULL", AsItIs, "null"},
    {"empty_as_null", "boolean", "Empty text becomes NULL", EmptyAsNull},
    {"skip_blank_lines", "boolean", "Leave out rows without values", SkipBlankLines, "empty-rows"},
    {"skip_lines", "integer", "Lines above the table", UnlessZero, "skip-lines"},
    {"flatten", "boolean,integer", "Make columns of the keys of JSON, to this depth", Flatten},
    {"jmespath", "string", "The keys that lead to the array of rows", JmesPath, "json-rows"},
    {"format", "string", "csv, json, jsonlines, parquet or arrow", Respelt, "source-format"},
    {"encoding", "string", "The encoding of text files", Respelt, "encoding"},
    {"datetime_format", "string", "Gives the order of day and month", DateOrder, "date-order"},
    {"range", "string,array", "For backfill: the first and the last update key",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       ARROW_RETURN_NOT_OK(node.Texts().Value(&spec.job.range));
       if (node.kind == Node::Kind::kScalar) spec.job.range = SplitList(node.text);
       return Status::OK();
     }},
    {"limit", "integer", "At most this many rows", Limit},
    {"offset", "integer", "Skip this many rows first",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return Count(node, spec.job.offset);
     }},
    {"compression", "string", "a file's name or first bytes tell its codec", NoEffect},
    {"max_decimals", "integer", "every digit is kept", NoEffect},
    {"fields_per_rec", "integer", "the header tells the number of fields", NoEffect},
    {"chunk_size", "string,integer", kSplitsItself, NoEffect},
    {"chunk_count", "integer", kSplitsItself, NoEffect},
    {"chunk_expr", "string", kSplitsItself, NoEffect},
    {"parallel_scan", "integer", kSplitsItself, NoEffect},
    {"jq", "", "Use jmespath with a path of keys"},
    {"sheet", "", "Save the sheet as CSV"},
};

Status ColumnCasing(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  const auto names = SplitList("source,normalize,target,snake,upper,lower,camel");  // As in Casing.
  const auto name = std::ranges::find(names, Lower(node.text));
  if (name == names.end()) return node.Problem("column_casing is one of " + Join(names, ", "));
  spec.job.column_casing = static_cast<Casing>(name - names.begin());
  return Status::OK();
}

// `setting.option` is how far the table may still be altered when the key is false.
Status SchemaChanges(const Setting& setting, const Node& node, StreamSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const bool allowed, node.Flag());
  if (!allowed && spec.presets["schema-changes"] != "none")
    spec.presets["schema-changes"] = setting.option;
  return Status::OK();
}

Status TableKeys(const Setting& /*setting*/, const Node& node, StreamSpec& spec) {
  ARROW_RETURN_NOT_OK(node.CheckKeys(SplitList("primary,unique,index")));
  ARROW_RETURN_NOT_OK(node["primary"].Texts().Value(&spec.table_key));
  for (const std::string kind : {"unique", "index"}) {
    const Node& list = node[kind];
    std::vector<std::string> indexes;
    for (const Node& index : list.kind == Node::Kind::kScalar ? std::vector{list} : list.items) {
      ARROW_ASSIGN_OR_RAISE(auto columns, index.Texts());
      for (std::string& column : columns) column = Quote(column);
      indexes.push_back("(" + Join(columns, ",") + ")");
    }
    if (indexes.empty()) continue;
    // Sling makes one index of each column, but one unique constraint of all.
    if (kind == "unique" && std::ranges::none_of(list.items, [](const Node& n) {
          return n.kind == Node::Kind::kList;
        })) {
      for (std::string& index : indexes) index = index.substr(1, index.size() - 2);
      indexes = {"(" + Join(indexes, ",") + ")"};
    }
    ARROW_RETURN_NOT_OK(SetOption(kind, Join(indexes, ","), list, spec));
  }
  return Status::OK();
}

Status DeleteMissing(const Setting& setting, const Node& node, StreamSpec& spec) {
  if (node.kind == Node::Kind::kScalar) return AsItIs(setting, node, spec);
  if (!node["source_where"].is_null())
    return node["source_where"].Problem(
        "source_where is not supported. Filter in the stream's sql, and give target_where");
  ARROW_RETURN_NOT_OK(node.CheckKeys(SplitList("type,where,target_where")));
  const Node& where = node[node["target_where"].is_null() ? "where" : "target_where"];
  if (!where.is_null()) ARROW_RETURN_NOT_OK(SetOption("delete-where", where.text, where, spec));
  return SetOption(setting.option, node["type"].text, node, spec);
}

Status Statements(const Node& node, std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto statements, node.Texts());
  sql = Join(statements, "\n;\n");
  return Status::OK();
}

constexpr Setting kTarget[] = {
    {"header", "boolean", "Write the row of names", WhenFalse, "out-no-header"},
    {"delimiter", "string", "The character between fields", AsItIs, "out-delimiter"},
    {"format", "string", "csv, json, jsonlines, parquet or arrow", Respelt, "format"},
    {"compression", "string", "gzip, zstd, snappy or none", Respelt, "compression"},
    {"file_max_rows", "integer", "The most rows in a part", UnlessZero, "file-max-rows"},
    {"file_max_bytes", "integer", "The most bytes in a part", UnlessZero, "file-max-bytes"},
    {"column_casing", "string", "normalize, source, target, snake, upper, lower or camel",
     ColumnCasing},
    {"add_new_columns", "boolean", "Add the columns that the target lacks", SchemaChanges, "none"},
    {"adjust_column_type", "boolean", "Widen a column that cannot hold a value", SchemaChanges,
     "add"},
    {"table_keys", "object", "primary, unique and index", TableKeys},
    {"merge_strategy", "string", "update_insert, delete_insert, insert or update", AsItIs,
     "merge-strategy"},
    {"delete_missing", "string,object", "hard or soft", DeleteMissing, "delete-missing"},
    {"pre_sql", "string,array", "Runs in the load's transaction, before the target changes",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return Statements(node, spec.job.options["pre-sql"]);
     }},
    {"post_sql", "string,array", "Runs after the load is committed",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return Statements(node, spec.post_sql);
     }},
    {"ignore_existing", "boolean", "Skip the stream if its target exists",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       return node.Flag().Value(&spec.skip_if_exists);
     }},
    {"use_bulk", "boolean", "false takes the rows lane",
     [](const Setting&, const Node& node, StreamSpec& spec) {
       ARROW_ASSIGN_OR_RAISE(const bool bulk, node.Flag());
       if (!bulk) spec.job.lane = LaneSwitch::kOff;
       return Status::OK();
     }},
    {"concurrency", "integer", "SLING_THREADS sets the threads of the whole run", NoEffect},
    {"max_decimals", "integer", "every digit is kept", NoEffect},
    {"direct_insert", "boolean",
     "rows are staged only where a failure could else leave some behind", NoEffect},
    {"table_tmp", "string", "staging tables get names of their own", NoEffect},
    {"batch_limit", "integer", kOneTransaction, NoEffect},
    {"batch_max_duration", "string,integer", kOneTransaction, NoEffect},
    {"isolation_level", "string", kOneTransaction, NoEffect},
    {"datetime_format", "", "Times are written in ISO 8601; format them in sql"},
    {"encoding", "", "Files are written in UTF-8"},
    {"column_typing", "", "Use columns"},
    {"table_ddl", "", "Create the table in a pre hook, and use mode: truncate"},
};

}  // namespace

std::span<const Setting> SourceSettings() { return kSource; }
std::span<const Setting> TargetSettings() { return kTarget; }

}  // namespace bowshot::config

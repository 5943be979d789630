#include "config/stream.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "config/replication.h"
#include "core/strings.h"
#include "engine/column_names.h"
#include "sql/table.h"

namespace bowshot::config {
namespace {

namespace fs = std::filesystem;
using Trust = Variables::Trust;

bool IsCompressed(const fs::path& path) {
  return path.extension() == ".gz" || path.extension() == ".zst";
}

std::string WithoutScheme(const std::string& url) {
  const size_t mark = url.find("://");
  return mark == std::string::npos ? url : url.substr(mark + 3);
}

std::string FullName(const std::string& schema, const std::string& table, const std::string& type) {
  return (schema.empty() ? "" : QuoteName(schema, type) + ".") + QuoteName(table, type);
}

// In the form of Job::table and Job::into.
std::string JobName(const std::string& schema, const std::string& table) {
  const auto part = [](const std::string& name) {
    return name.find_first_of(".\"` ") == std::string::npos ? name : Quote(name);
  };
  return (schema.empty() ? "" : part(schema) + ".") + part(table);
}

void SetStreamVariables(const Origin& origin, const Connection& source, Variables& variables) {
  const auto set = [&](const std::string& name, const std::string& value) {
    variables.Set("stream." + name, value, Trust::kName);
  };
  const std::string full_name =
      origin.table.empty() ? "" : FullName(origin.schema, origin.table, source.type);
  set("name", Lower(origin.matched && !full_name.empty() ? full_name : origin.name));
  set("full_name", full_name);
  for (const auto& [name, value] :
       {std::pair{"schema", origin.schema}, std::pair{"table", origin.table}}) {
    set(name, value);
    set(std::string(name) + "_lower", Lower(value));
    set(std::string(name) + "_upper", Upper(value));
  }
  fs::path path = WithoutScheme(origin.path);
  if (source.type != "file" && path != origin.path)
    path = path.lexically_relative(*path.begin());  // The bucket.
  set("file_path", path.relative_path().string());
  set("file_folder", path.parent_path().filename().string());
  if (IsCompressed(path)) path.replace_extension();
  set("file_name", path.stem().string());
  set("file_ext", path.extension().string().substr(path.has_extension() ? 1 : 0));
}

// What was found cannot add a folder or a schema to the name.
arrow::Result<std::string> FillObject(const StreamSpec& spec, const Variables& variables) {
  const auto filled = variables.Fill(
      spec.object, [](std::string_view, const Variables::Value& value, std::string_view) {
        std::string text = value.text.value_or("");
        return value.trust == Trust::kAuthored ? text : Cleaned(text);
      });
  if (!filled.ok()) return spec.place.Problem("object: " + filled.status().message());
  const std::string& object = *filled;
  for (size_t open = 0; (open = object.find('{', open)) != std::string::npos; ++open) {
    if (object.compare(open, 6, "{part_") == 0) continue;
    return spec.place.Problem("object: there is no variable " +
                              object.substr(open, object.find('}', open) + 1 - open));
  }
  return object;
}

arrow::Status AimAtTable(const Connection& target, Stream& stream) {
  const auto name = sql::TableName::Parse(stream.object);
  if (!name.ok()) return stream.spec->place.Problem("object: " + name.status().message());
  stream.object_schema = name->schema.empty() ? target.schema : name->schema;
  stream.object_table = name->name;
  stream.job.target = target.Locate();
  stream.job.into = (name->catalog.empty() ? "" : Quote(name->catalog) + ".") +
                    JobName(stream.object_schema, stream.object_table);
  const std::string full_name = FullName(stream.object_schema, stream.object_table, target.type);
  stream.variables.Set("object.name", full_name, Trust::kName);
  stream.variables.Set("object.full_name", full_name, Trust::kName);
  // An embedded database has one writer at a time.
  const bool embedded = target.type == "sqlite" || target.type == "duckdb";
  stream.writes = target.base + "\n" + (embedded ? "" : Lower(stream.object_table) + "\n");
  return arrow::Status::OK();
}

// Takes the {part_*} folders off the end of `path`.
arrow::Status Partition(std::string& path, Stream& stream) {
  const size_t first = path.find("{part_");
  if (first == std::string::npos) return arrow::Status::OK();
  const Node& place = stream.spec->place;
  if (stream.job.update_key.empty())
    return place.Problem("an object with {part_*} needs an update_key");
  std::vector<std::string> parts;
  for (const fs::path& segment : fs::path(path.substr(first))) {
    const std::string text = segment.string();
    if (text.starts_with("{part_") && text.ends_with('}')) {
      parts.push_back(text.substr(6, text.size() - 7) + "(" +
                      Quote(WithTargetKeys(stream.job).update_key) + ")");
    } else if (text.starts_with("*.")) {
      stream.presets["format"] = Lower(text.substr(2));
    } else if (!text.empty()) {
      return place.Problem("each {part_*} must be a folder of its own, at the end of the object");
    }
  }
  stream.job.options["partition-by"] = Join(parts, ",");
  stream.presets.emplace("format", "parquet");
  path.resize(first);
  if (!path.ends_with('/')) path += '/';
  return arrow::Status::OK();
}

// Decides, as Sling does, between one file and a folder of parts.
arrow::Status AimAtFiles(const Connection& target, Stream& stream) {
  std::string path = stream.object;
  auto& options = stream.job.options;
  ARROW_RETURN_NOT_OK(Partition(path, stream));
  fs::path name = fs::path(path).filename();
  if (IsCompressed(name)) {
    stream.presets["compression"] = name.extension() == ".gz" ? "gzip" : "zstd";
    name.replace_extension();
  }
  const std::string extension =
      Lower(name.extension().string()).substr(name.has_extension() ? 1 : 0);
  const bool known =
      std::ranges::count(SplitList("csv,tsv,json,jsonl,parquet,arrow"), extension) > 0;
  stream.presets.emplace("format", known ? extension : "csv");
  if (name.string().starts_with('*')) {
    path.resize(path.rfind('*'));
    if (path.empty()) path = "./";
    stream.presets.insert({{"file-max-rows", "100000"}, {"file-max-bytes", "50000000"}});
  } else if ((options.contains("file-max-rows") || options.contains("file-max-bytes")) &&
             !name.empty()) {
    path += '/';
  } else if (const std::string& format =
                 options.contains("format") ? options["format"] : stream.presets["format"];
             !name.empty() && path != "-" && !IsCompressed(path) && format != "parquet" &&
             format != "arrow" && options.contains("compression") &&
             options["compression"] != "none") {
    path += options["compression"] == "gzip" ? ".gz" : ".zst";
  }
  stream.job.target = target.Locate(path);
  stream.variables.Set("object.name", stream.object, Trust::kName);
  stream.variables.Set("object.full_name", stream.object, Trust::kName);
  return arrow::Status::OK();
}

void SettleMode(const Replication& replication, Stream& stream) {
  Job& job = stream.job;
  const bool has_keys = !job.primary_key.empty() || !job.update_key.empty();
  if (job.mode == Mode::kCreate) job.mode = has_keys ? Mode::kIncremental : Mode::kFullRefresh;
  if (job.mode != Mode::kIncremental && job.mode != Mode::kBackfill) {
    // Sling's keys only steer merges. It is table_keys that makes a constraint.
    job.primary_key =
        replication.target.is_database ? stream.spec->table_key : std::vector<std::string>();
    job.update_key.clear();
    for (const char* merging : {"merge-strategy", "delete-missing", "delete-where"})
      job.options.erase(merging);
  } else if (job.primary_key.empty() && !stream.spec->table_key.empty()) {
    job.primary_key = stream.spec->table_key;
  }
  if (job.mode != Mode::kBackfill) job.range.clear();
  if (job.mode == Mode::kFullRefresh || job.mode == Mode::kDefinitionOnly)
    stream.presets["schema-changes"] = "recreate";
}

void AddSettings(const Replication& replication, Stream& stream) {
  const RunSettings& settings = replication.settings;
  Job& job = stream.job;
  if (job.lane == LaneSwitch::kAuto) job.lane = settings.lane;
  if (settings.use_adbc) stream.presets["use-adbc"] = "true";
  job.metadata = settings.metadata;
  const bool from_files = !replication.source.is_database && replication.target.is_database;
  const bool stamped = std::ranges::any_of(
      job.metadata, [](const std::string& name) { return name.find("_at") != std::string::npos; });
  if (!stamped && (job.mode == Mode::kSnapshot || (from_files && settings.stamp_files))) {
    job.metadata.insert(job.metadata.begin(), "loaded_at_unix");
  }
}

}  // namespace

arrow::Result<Stream> Stream::Of(const Replication& replication, const StreamSpec& spec,
                                 const Origin& origin, const Variables& shared) {
  const Connection& source = replication.source;
  Stream stream{.spec = &spec,
                .name = origin.name,
                .shares_columns = spec.shares_columns || origin.matched,
                .job = spec.job,
                .presets = spec.presets};
  SetStreamVariables(origin, source, stream.variables);
  stream.job.source = source.Locate(origin.path);
  if (!source.is_database) {
    stream.reads = FileKey(stream.job.source);
  } else if (stream.job.query.empty() && !origin.table.empty()) {
    stream.job.table = JobName(origin.schema, origin.table);
  } else if (stream.job.query.empty()) {
    stream.job.query = origin.name;
  }
  // A view or a query may read any table.
  if (source.is_database) stream.reads = source.base + "\n";

  Variables all = shared;
  all.Adopt(stream.variables, "stream.");
  ARROW_ASSIGN_OR_RAISE(stream.object, FillObject(spec, all));
  if (replication.target.is_database) {
    ARROW_RETURN_NOT_OK(AimAtTable(replication.target, stream));
  } else {
    ARROW_RETURN_NOT_OK(AimAtFiles(replication.target, stream));
    stream.writes = FileKey(stream.job.target);
  }
  stream.variables.Set("object.schema", stream.object_schema, Trust::kName);
  stream.variables.Set("object.table", stream.object_table, Trust::kName);
  SettleMode(replication, stream);
  AddSettings(replication, stream);
  return stream;
}

std::string FileKey(const std::string& url) {
  const std::string path = url.substr(0, url.find_first_of("*?["));
  std::error_code ignored;
  const bool local = path.starts_with("file://") || path.find("://") == std::string::npos;
  return local ? fs::absolute(WithoutScheme(path), ignored).lexically_normal().string() : path;
}

arrow::Result<std::string> SqlOf(const std::string& text) {
  const bool is_file = text.starts_with("file://") ||
                       (text.ends_with(".sql") && text.find_first_of(" \n") == std::string::npos);
  return is_file ? ReadFile(WithoutScheme(text)) : text;
}

}  // namespace bowshot::config

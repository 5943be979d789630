#include "run/state_file.h"

#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "core/json_text.h"
#include "core/strings.h"
#include "engine/column_names.h"
#include "engine/inspect.h"
#include "engine/value_hash.h"

namespace bowshot::run {
namespace {

constexpr std::string_view kVersion = "1";

const std::vector<Job::ColumnType> kAllText = {{"*", "text"}};

}  // namespace

arrow::Result<StateFile> StateFile::Of(const config::Replication& replication,
                                       const config::Stream& stream) {
  const std::string& setting = replication.settings.state_folder;
  const bool is_url = setting.find("://") != std::string::npos;
  const size_t slash = is_url ? setting.size() : std::min(setting.find('/'), setting.size());
  ARROW_ASSIGN_OR_RAISE(const auto store,
                        replication.connections.Find(config::Given("", setting.substr(0, slash))));
  if (store.is_database)
    return UsageError("SLING_STATE takes a folder of a file connection, as in LOCAL/state");

  StateFile file;
  file.stream_ = Join(std::vector{replication.source.name, stream.name, replication.target.name,
                                  stream.spec->object},
                      " > ");
  file.update_key_ = stream.job.update_key;
  constexpr size_t kReadable = 60;
  const std::string name = Cleaned(stream.name).substr(0, kReadable) + "-" +
                           std::to_string(HashBytes(file.stream_)) + ".jsonl";
  const std::string folder = setting.substr(std::min(slash + 1, setting.size()));
  file.location_ = store.Locate((folder.empty() || folder.ends_with('/') ? folder : folder + "/") +
                                "bowshot-" + name);
  return file;
}

arrow::Result<std::string> StateFile::Read(const Monitor& monitor) const {
  ARROW_ASSIGN_OR_RAISE(const auto files, ListPlace(location_, monitor));
  if (files.empty()) return "";
  const Job read{
      .source = location_, .select = {"version", "update_key", "watermark"}, .columns = kAllText};
  ARROW_ASSIGN_OR_RAISE(const TextTable table, ReadAsText(read, 1, monitor));
  if (table.rows.empty() || table.rows[0][0] != kVersion) {
    return arrow::Status::Invalid(files[0].name, " is damaged, or was written by a later bowshot");
  }
  return table.rows[0][1] == update_key_ ? table.rows[0][2].value_or("") : "";
}

arrow::Status StateFile::Write(const std::string& watermark, const Monitor& monitor) const {
  using json_text::String;
  // A copy is what reaches every store, and replaces a file atomically.
  std::error_code ignored;
  const auto local =
      std::filesystem::temp_directory_path(ignored) / ("bowshot-state-" + RandomHex(16) + ".jsonl");
  std::ofstream file(local);
  file << json_text::Object({{"version", String(kVersion)},
                             {"stream", String(stream_)},
                             {"update_key", String(update_key_)},
                             {"watermark", String(watermark)}})
       << '\n';
  file.close();
  const arrow::Status status =
      file ? Copy({.source = local, .target = location_, .columns = kAllText},
                  {.stop = monitor.stop})
                 .status()
           : SystemError("writing " + local.string());
  std::filesystem::remove(local, ignored);
  return status;
}

}  // namespace bowshot::run

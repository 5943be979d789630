#include "format/text/reject_file.h"

#include <cstdio>
#include <filesystem>
#include <utility>

#include <arrow/io/file.h>

#include "core/error.h"
#include "core/text/column_printer.h"
#include "core/text/print.h"
#include "core/text/validate.h"

namespace bowshot {
namespace {

constexpr std::string_view kRejectedRows = "rows rejected";

// Always the same name, so that the next run clears what a killed one has left.
std::string StagedPath(const std::string& path) {
  const std::filesystem::path file(path);
  return file.parent_path() / ("." + file.filename().string() + ".bowshot-staged");
}

// Appends "name":"text", or "name_hex":"00ff" for bytes that JSON cannot hold.
void AppendMember(std::string_view name, std::string_view text, TextBuffer& out) {
  out.Append(",\"");
  out.Append(name);
  if (!text::FindInvalidUtf8(text)) {
    out.Append("\":");
    return PrintJsonString(text, out);
  }
  out.Append("_hex\":\"");
  out.Commit(text::PrintHex(text, out.Reserve(2 * text.size())));
  out.Append('"');
}

}  // namespace

arrow::Result<std::shared_ptr<RejectFile>> RejectFile::Of(Context& context,
                                                          const std::string& path) {
  const auto make = [&]() -> arrow::Result<std::shared_ptr<SideFile>> {
    auto staged = arrow::io::FileOutputStream::Open(StagedPath(path));
    ARROW_RETURN_NOT_OK(Within("--rejects " + path, staged.status()));
    context.Count(kRejectedRows, 0);
    return std::make_shared<RejectFile>(context, path, *std::move(staged));
  };
  ARROW_ASSIGN_OR_RAISE(const auto file, context.Side("rejects", make));
  return std::static_pointer_cast<RejectFile>(file);
}

RejectFile::RejectFile(Context& context, std::string path,
                       std::shared_ptr<arrow::io::OutputStream> staged)
    : context_(context), path_(std::move(path)), staged_(std::move(staged)) {}

RejectFile::~RejectFile() { std::remove(StagedPath(path_).c_str()); }

arrow::Status RejectFile::Add(std::string_view file, int64_t line, std::string_view reason,
                              std::string_view row) {
  TextBuffer record;
  record.Append(R"({"version":1)");
  AppendMember("file", file, record);
  record.Append(",\"line\":" + std::to_string(line));
  AppendMember("reason", reason, record);
  AppendMember("row", row, record);
  record.Append("}\n");
  context_.Count(kRejectedRows, 1);
  // Unbuffered, so that a full disk fails the run before its data is published.
  const std::lock_guard lock(mutex_);
  return Within("--rejects " + path_, staged_->Write(record.view()));
}

arrow::Status RejectFile::Publish() {
  ARROW_RETURN_NOT_OK(staged_->Close());
  if (std::rename(StagedPath(path_).c_str(), path_.c_str()) == 0) return arrow::Status::OK();
  return SystemError("cannot write " + path_);
}

}  // namespace bowshot

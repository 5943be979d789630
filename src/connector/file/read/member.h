#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <arrow/result.h>

#include "connector/file/read/listing.h"
#include "core/source.h"

namespace bowshot::files {

// One file of a set. It remembers the file's schema and splits, but need not keep the format's
// source, whose footer or sample would add up over thousands of files.
class Member {
 public:
  // `format` overrides what the file's name or content says, and may be null.
  Member(ListedFile file, const Format* format, size_t number, Context& context)
      : file_(std::move(file)), given_format_(format), number_(number), context_(context) {}

  // Opens the file afresh, and with `survey` looks at every value. Unless `keep`, it is opened
  // once more when it is read.
  arrow::Status Inspect(std::shared_ptr<const ReadRequest> request, bool survey, bool keep);

  // Lets equal schemas share one object.
  void ShareSchema(const std::shared_ptr<arrow::Schema>& other);

  // Returns the source for reading one split. Thread-safe.
  arrow::Result<std::shared_ptr<Source>> SourceForSplit();

  size_t number() const { return number_; }  // In the listing.
  const std::string& name() const { return file_.input.name; }
  const ListedFile& file() const { return file_; }
  bool from_text() const { return file_.kind.format->outer_compression; }
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  const std::vector<Split>& splits() const { return splits_; }
  bool guessed() const { return guessed_; }
  bool open_ended() const { return open_ended_; }
  const std::string& lane() const { return lane_; }

 private:
  arrow::Status SettleKind();
  arrow::Result<ReadPlan> Open();

  ListedFile file_;
  const Format* const given_format_;
  const size_t number_;
  Context& context_;

  std::shared_ptr<const ReadRequest> request_;
  bool survey_ = false;
  bool keep_ = false;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Split> splits_;
  bool guessed_ = false;
  bool open_ended_ = false;
  std::string lane_;

  std::mutex mutex_;
  std::shared_ptr<Source> source_;
  size_t splits_opened_ = 0;
};

}  // namespace bowshot::files

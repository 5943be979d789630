#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/file/read/listing.h"
#include "core/source.h"

namespace bowshot::files {

// What a file's source says of itself.
struct Shape {
  std::shared_ptr<arrow::Schema> schema;
  SourceTraits traits;
};

// The shapes that files have had under one request, so that equal ones are worked out and held
// only once. Remembers a few. Thread-safe.
class KnownShapes {
 public:
  // Returns null if no file with this SchemaKey() has been added.
  std::shared_ptr<const Shape> Find(const std::string& key) const;
  std::shared_ptr<const Shape> Add(Shape shape, std::optional<std::string> key);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Shape>> by_key_;
  std::shared_ptr<const Shape> latest_;
};

// One file of a set. It remembers the file's shape and splits, but need not keep the format's
// source, whose footer or sample would add up over thousands of files.
class Member {
 public:
  // `format` overrides what the file's name or content says, and may be null.
  Member(ListedFile file, const Format* format, size_t number, Context& context)
      : file_(std::move(file)), given_format_(format), number_(number), context_(context) {}

  // Learns the shape afresh, and with `survey` from every value. Unless `keep`, the file is opened
  // once more when it is read.
  arrow::Status Inspect(std::shared_ptr<const ReadRequest> request, bool survey, bool keep,
                        KnownShapes& known);

  // Thread-safe. The batches have this file's schema.
  arrow::Result<std::unique_ptr<BatchReader>> Read(const Split& split);

  size_t number() const { return number_; }  // In the listing.
  const ListedFile& file() const { return file_; }
  const std::string& name() const { return file_.input.name; }
  bool from_text() const { return file_.kind.format->outer_compression; }
  const std::shared_ptr<arrow::Schema>& schema() const { return shape_->schema; }
  const SourceTraits& traits() const { return shape_->traits; }
  const std::vector<Split>& splits() const { return splits_; }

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
  bool unplanned_ = false;  // One split stands for all that the source will turn out to have.
  std::shared_ptr<const Shape> shape_;
  std::vector<Split> splits_;

  std::mutex mutex_;
  std::shared_ptr<Source> source_;
  size_t splits_opened_ = 0;
};

}  // namespace bowshot::files

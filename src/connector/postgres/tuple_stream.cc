#include "connector/postgres/tuple_stream.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/postgres/connection.h"
#include "core/context.h"
#include "core/strings.h"

namespace bowshot::postgres {
namespace {

// Returns cursors over the tuples of `bytes` that end at `ends`, the first beginning at `start`.
void Cut(const std::string& bytes, size_t start, std::span<const size_t> ends,
         std::vector<Cursor>& tuples) {
  tuples.clear();
  for (const size_t end : ends) tuples.push_back({&bytes[std::exchange(start, end)], &bytes[end]});
}

class SelectStream final : public TupleStream {
 public:
  explicit SelectStream(Connection& connection) : connection_(connection) {}

  arrow::Result<std::span<Cursor>> Next() override {
    // Rows are taken one at a time, since their size is not known beforehand.
    constexpr size_t kEnoughBytes = 64 << 10;
    bytes_.clear();
    ends_.clear();
    while (!ended_ && ends_.size() < kMostTuples && bytes_.size() < kEnoughBytes) {
      ARROW_ASSIGN_OR_RAISE(const Rows row, connection_.Receive());
      ended_ = !row;
      if (row && row.status() == PGRES_SINGLE_TUPLE) Append(row);
    }
    bytes_.append(kCursorSlack, '\0');
    Cut(bytes_, 0, ends_, tuples_);
    return std::span(tuples_);
  }

 private:
  void Append(const Rows& row) {
    for (int column = 0; column < PQnfields(row.get()); ++column) {
      const std::string_view value = row.View(0, column);
      char length[4];
      Store(row.IsNull(0, column) ? kNullLength : static_cast<int32_t>(value.size()), length);
      bytes_.append(length, sizeof length).append(value);
    }
    ends_.push_back(bytes_.size());
  }

  Connection& connection_;
  std::string bytes_;
  std::vector<size_t> ends_;
  std::vector<Cursor> tuples_;
  bool ended_ = false;
};

class SavedStream final : public TupleStream {
 public:
  SavedStream(const std::string& bytes, std::span<const size_t> ends)
      : bytes_(bytes), ends_(ends) {}

  arrow::Result<std::span<Cursor>> Next() override {
    const size_t count = std::min(kMostTuples, ends_.size() - next_);
    Cut(bytes_, next_ == 0 ? 0 : ends_[next_ - 1], ends_.subspan(next_, count), tuples_);
    next_ += count;
    return std::span(tuples_);
  }

 private:
  const std::string& bytes_;
  const std::span<const size_t> ends_;
  size_t next_ = 0;
  std::vector<Cursor> tuples_;
};

class TupleReader final : public BatchReader {
 public:
  TupleReader(std::unique_ptr<TupleStream> tuples, std::vector<ReadColumn> columns,
              Context& context)
      : tuples_(std::move(tuples)),
        columns_(std::move(columns)),
        decoder_(columns_),
        context_(context) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    // NULL composites take no Arrow bytes at all.
    constexpr int64_t kMostRows = 1 << 20;
    const int64_t enough = context_.batch_bytes();
    while (tuples_ != nullptr && decoder_.bytes() < enough && decoder_.rows() < kMostRows) {
      ARROW_ASSIGN_OR_RAISE(const std::span<Cursor> tuples, tuples_->Next());
      if (tuples.empty()) {
        End();
      } else {
        ARROW_RETURN_NOT_OK(decoder_.Append(tuples));
      }
    }
    if (decoder_.rows() == 0) return nullptr;
    return decoder_.Finish();
  }

 private:
  void End() {
    tuples_.reset();
    for (int i = 0; i < std::ssize(columns_); ++i) {
      if (decoder_.nulled(i) == 0) continue;
      context_.Count("values of " + Quote(columns_[i].field->name()) + " written as NULL",
                     decoder_.nulled(i));
    }
  }

  std::unique_ptr<TupleStream> tuples_;
  const std::vector<ReadColumn> columns_;
  BatchDecoder decoder_;
  Context& context_;
};

}  // namespace

arrow::Result<std::unique_ptr<TupleStream>> SelectRows(Connection& connection,
                                                       const std::string& select) {
  ARROW_RETURN_NOT_OK(connection.Send(select, {}));
  PQsetSingleRowMode(connection.get());
  return std::make_unique<SelectStream>(connection);
}

void SavedTuples::Add(std::span<const Cursor> tuples) {
  bytes_.resize(bytes());
  for (const Cursor& tuple : tuples) {
    bytes_.append(tuple.position, tuple.end);
    ends_.push_back(bytes_.size());
  }
  bytes_.append(kCursorSlack, '\0');
}

std::unique_ptr<TupleStream> SavedTuples::Read() const {
  return std::make_unique<SavedStream>(bytes_, ends_);
}

std::unique_ptr<BatchReader> DecodeTuples(std::unique_ptr<TupleStream> tuples,
                                          std::vector<ReadColumn> columns, Context& context) {
  return std::make_unique<TupleReader>(std::move(tuples), std::move(columns), context);
}

}  // namespace bowshot::postgres

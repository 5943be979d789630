#include "connector/mysql/result_reader.h"

#include <utility>

#include "core/context.h"

namespace bowshot::mysql {
namespace {

class ResultReader final : public BatchReader {
 public:
  ResultReader(std::shared_ptr<Connection> connection, RowDecoder decoder, Context& context)
      : connection_(std::move(connection)), decoder_(std::move(decoder)), context_(context) {}
  ~ResultReader() override { connection_->Abandon(); }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    if (more_) {
      ARROW_ASSIGN_OR_RAISE(more_, connection_->Fetch(decoder_, context_.batch_bytes()));
    }
    if (const int64_t nulled = decoder_.TakeNulledDates(); nulled > 0) {
      context_.Notice("dates that no calendar has, such as 0000-00-00, are read as NULL");
      context_.Count("dates read as NULL", nulled);
    }
    if (decoder_.rows() == 0) return nullptr;
    return decoder_.Finish();
  }

 private:
  const std::shared_ptr<Connection> connection_;
  RowDecoder decoder_;
  Context& context_;
  bool more_ = true;
};

}  // namespace

arrow::Result<std::unique_ptr<BatchReader>> ReadResult(std::shared_ptr<Connection> connection,
                                                       std::string_view select, Protocol protocol,
                                                       InvalidDates policy, Context& context) {
  ARROW_ASSIGN_OR_RAISE(const auto columns, connection->Start(select, protocol));
  return std::make_unique<ResultReader>(std::move(connection),
                                        RowDecoder(columns, protocol, policy), context);
}

}  // namespace bowshot::mysql

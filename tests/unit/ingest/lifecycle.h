#pragma once

#include <future>
#include <memory>
#include <string>
#include <utility>

#include <arrow/api.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>

#include "bowshot/ingest.h"
#include "ingest/scripted_server.h"
#include "ingest/wire/flight.h"
#include "testing.h"

namespace bowshot::ingest {

using namespace std::chrono_literals;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using testing::HasSubstr;

// Runs a call of the client that blocks until the script has gone on.
template <typename Function>
auto Meanwhile(Function function) {
  return std::async(std::launch::async, std::move(function));
}

inline BatchPtr BatchOf(const std::shared_ptr<arrow::Array>& column) {
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("v", column->type())}),
                                  column->length(), {column});
}

// The numbers from `first` to before `end`.
inline BatchPtr Rows(int64_t first, int64_t end) {
  arrow::Int64Builder builder;
  for (int64_t value = first; value < end; ++value) Must(builder.Append(value));
  return BatchOf(Must(builder.Finish()));
}

// An Arrow stream, and the server's end of its current call.
class Lifecycle : public testing::Test {
 protected:
  Lifecycle() { options_.stream.recovery_backoff = 1ms; }

  auto BeginOpen() {
    return Meanwhile([this] { return ArrowStream::Open(destination_, schema_, options_); });
  }

  void Open() {
    stream_.reset();
    auto opening = BeginOpen();
    Accept();
    stream_ = Must(opening.get());
  }

  void Accept(const wire::FlightAck& ready = {}) {
    call_ = server_->Accept();
    frames_ = 0;
    const std::string first = call_->Read().value();
    sent_schema_ = Must(arrow::ipc::ReadSchema(*MessageOf(first), &memo_));
    call_->Write(wire::EncodePutResult(ready));
  }

  BatchPtr Read() {
    const std::string message = call_->Read().value();
    frame_bytes_ = std::ssize(message);
    EXPECT_EQ(Must(wire::ParseFlightData(message)).app_metadata,
              "{\"offset_id\":" + std::to_string(frames_++) + "}");
    auto batch = Must(arrow::ipc::ReadRecordBatch(*MessageOf(message), sent_schema_, &memo_, {}));
    Must(batch->ValidateFull());
    return batch;
  }

  void ExpectRows(int64_t first, int64_t end) {
    const BatchPtr batch = Read();
    EXPECT_TRUE(batch->Equals(*Rows(first, end))) << batch->ToString();
  }

  // Ingests the rows, and reads them as one frame.
  void Pass(int64_t first, int64_t end) {
    Must(stream_->Ingest(Rows(first, end)));
    ExpectRows(first, end);
  }

  void Ack(int64_t rows, std::optional<int64_t> close_after_ms = {}) {
    call_->Write(wire::EncodePutResult({rows > 0 ? frames_ - 1 : -1, rows, close_after_ms}));
  }

  void ExpectHalfClose() { EXPECT_FALSE(call_->Read()); }

  const std::unique_ptr<ScriptedServer> server_ = ScriptedServer::Start();
  Destination destination_{server_->address, "main.default.events", /*tls=*/false};
  ArrowOptions options_;
  std::shared_ptr<arrow::Schema> schema_ = Rows(0, 1)->schema();
  std::unique_ptr<ScriptedCall> call_;
  std::unique_ptr<ArrowStream> stream_;
  int64_t frame_bytes_ = 0;  // Of the last one read.

 private:
  static std::unique_ptr<arrow::ipc::Message> MessageOf(const std::string& message) {
    const wire::FlightData data = Must(wire::ParseFlightData(message));
    EXPECT_FALSE(data.descriptor);
    return Must(arrow::ipc::Message::Open(arrow::Buffer::FromString(std::string(data.header)),
                                          arrow::Buffer::FromString(std::string(data.body))));
  }

  arrow::ipc::DictionaryMemo memo_;
  std::shared_ptr<arrow::Schema> sent_schema_;
  int64_t frames_ = 0;
};

}  // namespace bowshot::ingest

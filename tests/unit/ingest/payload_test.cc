// What the streams admit, and how it is framed.

#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/compression.h>

#include "ingest/lifecycle.h"
#include "ingest/wire/ephemeral.h"

namespace bowshot::ingest {
namespace {

using Payload = Lifecycle;
using testing::ElementsAre;

std::string IpcOf(const arrow::RecordBatchVector& batches, bool compressed = false) {
  arrow::ipc::IpcWriteOptions options;
  if (compressed) options.codec = Must(arrow::util::Codec::Create(arrow::Compression::ZSTD));
  const auto sink = Must(arrow::io::BufferOutputStream::Create());
  const auto writer = Must(arrow::ipc::MakeStreamWriter(sink, batches[0]->schema(), options));
  for (const BatchPtr& batch : batches) Must(writer->WriteRecordBatch(*batch));
  Must(writer->Close());
  return Must(sink->Finish())->ToString();
}

BatchPtr Texts(const std::vector<size_t>& sizes) {
  arrow::StringBuilder builder;
  for (const size_t size : sizes) Must(builder.Append(std::string(size, 'x')));
  return BatchOf(Must(builder.Finish()));
}

TEST_F(Payload, FramesAreCutAt2MiBAndALargerRowGoesAlone) {
  std::vector<size_t> sizes(5000, 1000);
  sizes[3000] = 3 << 20;
  const BatchPtr batch = Texts(sizes);
  schema_ = batch->schema();
  Open();
  EXPECT_THAT(ErrorOf(stream_->Ingest(Texts({1, 10 << 20}))), HasSubstr("a message holds 10 MiB"));
  EXPECT_EQ(Must(stream_->Ingest(batch)), 0);
  int frames = 0;
  for (int64_t row = 0; row < 5000; ++frames) {
    const BatchPtr frame = Read();
    EXPECT_TRUE(frame->Equals(*batch->Slice(row, frame->num_rows())));
    EXPECT_TRUE(row == 3000 ? frame->num_rows() == 1 : frame_bytes_ <= 2 << 20) << row;
    row += frame->num_rows();
  }
  EXPECT_LT(frames, 20);
  stream_->Abort();
  EXPECT_TRUE(Must(stream_->UnackedBatches()).at(0)->Equals(*batch));
}

TEST_F(Payload, CompressedFramesAreSmallAndCanBeReplayedInPart) {
  for (const auto codec : {ArrowOptions::Compression::kLz4, ArrowOptions::Compression::kZstd}) {
    options_.compression = codec;
    Open();
    Pass(0, 50'000);
    EXPECT_LT(frame_bytes_, 300'000);
    Ack(49'000);
    call_->Finish(GRPC_STATUS_UNAVAILABLE);
    Accept();
    ExpectRows(49'000, 50'000);
  }
}

TEST_F(Payload, DictionariesAndViewsTravelAsPlainValues) {
  const auto words = arrow::dictionary(arrow::int8(), arrow::large_utf8());
  const std::tuple<std::shared_ptr<arrow::DataType>, std::shared_ptr<arrow::DataType>, const char*>
      cases[] = {{words, arrow::large_utf8(), R"(["a", null, "b", "a"])"},
                 {arrow::list(words), arrow::list(arrow::large_utf8()), R"([["a"], null, ["b"]])"},
                 {arrow::utf8_view(), arrow::large_utf8(), R"(["a", null, "longer than a view"])"}};
  for (const auto& [given, sent, json] : cases) {
    const BatchPtr batch = BatchOf(ArrayOf(given, json))->Slice(1);
    schema_ = batch->schema();
    Open();
    Must(stream_->Ingest(batch));
    Must(stream_->IngestIpc(IpcOf({batch})));
    for (int i = 0; i < 2; ++i)
      EXPECT_TRUE(Read()->column(0)->Equals(ArrayOf(sent, json)->Slice(1)));
  }
}

TEST_F(Payload, BadInputIsRefusedAndTheStreamGoesOn) {
  options_.stream.max_buffered_bytes = 100'000;
  Open();
  const std::string good = IpcOf({Rows(0, 10)}, /*compressed=*/true);
  const std::pair<std::string, const char*> cases[] = {
      {"", "0 batches"},
      {"garbage, and more of it", "malformed"},
      {good.substr(0, good.size() - 20), "cut short"},
      {good + good, "follow the end"},
      {IpcOf({Rows(0, 1), Rows(1, 2)}), "2 batches"},
      {IpcOf({Rows(0, 0)}), "at least one row"},
      {IpcOf({Texts({1})}), "schema is not the stream's"},
      {IpcOf({Rows(0, 20'000)}, /*compressed=*/true), "expands to 160000 bytes"},
  };
  for (const auto& [ipc, error] : cases) {
    EXPECT_THAT(ErrorOf(stream_->IngestIpc(ipc)), HasSubstr(error));
  }
  EXPECT_THAT(ErrorOf(stream_->Ingest(Rows(0, 0))), HasSubstr("at least one row"));
  EXPECT_THAT(ErrorOf(stream_->Ingest(Texts({1}))), HasSubstr("schema is not the stream's"));
  EXPECT_THAT(ErrorOf(stream_->Ingest(Rows(0, 20'000))), HasSubstr("exceeds the stream's buffer"));

  EXPECT_EQ(Must(stream_->Ingest(Rows(0, 20'000)->Slice(5, 10))), 0);
  ExpectRows(5, 15);
  std::string unaligned = " " + good;
  EXPECT_EQ(Must(stream_->IngestIpc(std::string_view(unaligned).substr(1))), 1);
  unaligned.assign(unaligned.size(), 'x');
  ExpectRows(0, 10);
}

TEST_F(Payload, AFullBufferBlocksUntilAnAck) {
  options_.stream.flush_timeout = 20ms;
  for (const bool by_bytes : {true, false}) {
    options_.stream.max_buffered_bytes = by_bytes ? 12'000 : 1 << 20;
    options_.max_inflight_batches = by_bytes ? 1000 : 1;
    Open();
    Pass(0, 1000);
    EXPECT_THAT(ErrorOf(stream_->Ingest(Rows(1000, 2000))), HasSubstr("for room"));
    Ack(1000);
    while (stream_->Flush().IsIOError()) {
    }
    Pass(1000, 2000);
  }
}

TEST_F(Payload, RecordsAreStampedAnewOnEachCall) {
  using namespace std::string_literals;
  auto opening = Meanwhile([&] {
    return RecordStream::OpenProto({server_->address, "a.b.c", false}, "\n\1M", {options_.stream});
  });
  const auto accept = [&](std::optional<int64_t> resume) {
    call_ = server_->Accept();
    EXPECT_EQ(call_->method, "/databricks.zerobus.Zerobus/EphemeralStream");
    // The bytes of this test are those that test_official_sdk.py sees from the official client.
    EXPECT_EQ(call_->Read(), "\n\x0e\n\5a.b.c\x1a\3\n\1M \1");
    call_->Write(wire::EncodeResponse(wire::StreamCreated{"id", resume}));
  };
  accept({});
  const auto records = Must(opening.get());
  const std::string_view batch[] = {"\x08\2", "\x08\3"};
  Must(records->Ingest("\x08\1"));
  Must(records->IngestBatch(batch));
  Must(records->Ingest("\x08\4"));
  EXPECT_EQ(call_->Read(), "\x12\6\x08\0\x12\2\x08\1"s);
  EXPECT_EQ(call_->Read(), "\x1a\x0c\x08\1\x12\x08\n\2\x08\2\n\2\x08\3");
  call_->Read();
  call_->Write(wire::EncodeResponse(wire::RecordsDurable{0}));
  call_->Write(wire::EncodeResponse(wire::CloseSignal{1}));
  ExpectHalfClose();
  call_->Finish(GRPC_STATUS_OK);

  accept(2);
  EXPECT_EQ(call_->Read(), "\x12\6\x08\0\x12\2\x08\4"s);
  Must(records->IngestBatch(batch));
  call_->Read();
  call_->Write(wire::EncodeResponse(wire::RecordsDurable{2}));
  EXPECT_THAT(ErrorOf(records->Close()), HasSubstr("request 2 was never sent"));
  EXPECT_THAT(Must(records->UnackedBatches()),
              ElementsAre(ElementsAre("\x08\4"), ElementsAre("\x08\2", "\x08\3")));
}

TEST_F(Payload, WaitingRecordsShareARequestThatStaysTheSameOnReplay) {
  auto opening = Meanwhile([&] { return RecordStream::OpenJson(destination_, {options_.stream}); });
  const auto accept = [&] {
    call_ = server_->Accept();
    call_->Read();
  };
  const auto ready = [&] { call_->Write(wire::EncodeResponse(wire::StreamCreated{"id"})); };
  const auto read = [&] {
    const std::string message = call_->Read().value();
    const auto records = std::get<wire::IngestRecords>(Must(wire::ParseRequest(message))).records;
    return std::vector<std::string>(records.begin(), records.end());
  };
  accept();
  ready();
  const auto records = Must(opening.get());
  for (const bool replay : {false, true}) {
    call_->Finish(GRPC_STATUS_UNAVAILABLE);
    accept();
    Must(records->Ingest(replay ? "3" : "1"));
    Must(records->Ingest(replay ? "4" : "2"));
    ready();
    EXPECT_THAT(read(), ElementsAre("1", "2"));
  }
  EXPECT_THAT(read(), ElementsAre("3", "4"));
  call_->Write(wire::EncodeResponse(wire::RecordsDurable{0}));
  Must(records->WaitForOffset(1));
  records->Abort();
  EXPECT_TRUE(records->WaitForOffset(2).IsCancelled());
  EXPECT_THAT(Must(records->UnackedBatches()), ElementsAre(ElementsAre("3", "4")));
}

TEST_F(Payload, JsonThatCouldNeverArriveIsRefusedAndABackwardAckIsFatal) {
  auto opening =
      Meanwhile([&] { return RecordStream::OpenJson(destination_, {.join_records = false}); });
  call_ = server_->Accept();
  call_->Read();
  call_->Write(wire::EncodeResponse(wire::StreamCreated{"id"}));
  const auto records = Must(opening.get());
  EXPECT_THAT(ErrorOf(records->Ingest("\"\xff\"")), HasSubstr("not UTF-8"));
  EXPECT_THAT(ErrorOf(records->Ingest(std::string(10 << 20, ' '))), HasSubstr("a request holds"));
  EXPECT_THAT(ErrorOf(records->IngestBatch({})), HasSubstr("at least one record"));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Must(records->Ingest("{}")), i);
  for (int i = 0; i < 3; ++i) call_->Read();
  for (const int offset : {1, 1, 0})
    call_->Write(wire::EncodeResponse(wire::RecordsDurable{offset}));
  EXPECT_THAT(ErrorOf(records->Flush()), HasSubstr("goes back"));
}

}  // namespace
}  // namespace bowshot::ingest

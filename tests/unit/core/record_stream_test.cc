#include "core/record_stream.h"

#include <thread>

#include <arrow/api.h>

#include "testing.h"

namespace bowshot {
namespace {

// Eight bytes a row, each holding `value`.
std::shared_ptr<arrow::RecordBatch> Rows(int64_t count, int64_t value = 0) {
  return arrow::RecordBatch::Make(
      arrow::schema({arrow::field("v", arrow::int64())}), count,
      {Must(arrow::MakeArrayFromScalar(arrow::Int64Scalar(value), count))});
}

TEST(RecordStream, KeepsOrderWithinItsBound) {
  RecordStream stream(/*capacity_bytes=*/240, {});
  const std::jthread producer([&] {
    for (int i = 0; i < 500; ++i) Must(stream.Push(Rows(10, i)));
    stream.Close();
  });
  int64_t popped = 0;
  while (true) {
    EXPECT_LE(stream.bytes() - popped * 80, 240);
    const auto batch = Must(stream.Pop());
    if (!batch) break;
    EXPECT_TRUE(batch->Equals(*Rows(10, popped++)));
  }
  EXPECT_EQ(popped, 500);
  EXPECT_EQ(stream.rows(), 5000);
}

TEST(RecordStream, TakesAnOversizedBatchAloneAndCountsOnlyASlice) {
  RecordStream stream(8, {});
  Must(stream.Push(Rows(1000)->Slice(10, 5)));
  EXPECT_EQ(stream.bytes(), 40);
}

TEST(RecordStream, CarriesAFailureBothWays) {
  RecordStream full(8, {});
  RecordStream empty(8, {});
  Must(full.Push(Rows(1)));
  const std::jthread other([&] {
    full.Fail(arrow::Status::IOError("from the consumer"));
    empty.Fail(arrow::Status::IOError("from the producer"));
  });
  EXPECT_EQ(ErrorOf(full.Push(Rows(1))), "from the consumer");
  EXPECT_EQ(ErrorOf(empty.Pop()), "from the producer");
}

TEST(RecordStream, WakesWhenStopped) {
  const std::stop_source stop;
  RecordStream stream(8, stop.get_token());
  const std::jthread other([&] { stop.request_stop(); });
  EXPECT_TRUE(stream.Pop().status().IsCancelled());
}

}  // namespace
}  // namespace bowshot

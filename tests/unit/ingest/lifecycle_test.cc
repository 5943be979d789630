// Opening, acks, recovery, rotation and closing, over real gRPC.

#include "ingest/lifecycle.h"

#include "ingest/wire/protobuf.h"
#include "ingest/wire/schema_mismatch.h"

namespace bowshot::ingest {
namespace {

constexpr int64_t kLongGrace = 600'000;

TEST_F(Lifecycle, OpenTimesOut) {
  options_.stream.connect_timeout = 50ms;
  options_.stream.recovery = false;
  EXPECT_THAT(ErrorOf(BeginOpen().get()), HasSubstr("did not accept the stream in time"));
}

TEST_F(Lifecycle, OpenNamesTheCausesOfASchemaRejection) {
  auto opening = BeginOpen();
  server_->Accept()->Finish(GRPC_STATUS_INVALID_ARGUMENT, "no match",
                            wire::EncodeSchemaMismatch("no match", "FIELD_NOT_IN_TABLE"));
  EXPECT_EQ(ErrorOf(opening.get()), "INVALID_ARGUMENT: no match (FIELD_NOT_IN_TABLE)");
}

TEST_F(Lifecycle, OpenRenewsCredentialsOnceAndNeverShowsThem) {
  int asked = 0;
  destination_.headers = [&] {
    return Headers{{"Authorization", "Bearer secret-" + std::to_string(++asked)},
                   {"x-databricks-zerobus-table-name", "other"}};
  };
  auto opening = BeginOpen();
  server_->Accept()->Finish(GRPC_STATUS_UNAUTHENTICATED);
  call_ = server_->Accept();
  EXPECT_EQ(call_->headers["authorization"], "Bearer secret-2");
  EXPECT_EQ(call_->headers["x-databricks-zerobus-table-name"], "main.default.events");
  call_->Finish(GRPC_STATUS_PERMISSION_DENIED, "secret-2 is bad");
  EXPECT_EQ(ErrorOf(opening.get()), "PERMISSION_DENIED: *** is bad");
}

TEST_F(Lifecycle, OpenUsesItsRetriesUp) {
  options_.stream.recovery_retries = 2;
  auto opening = BeginOpen();
  server_->Accept()->Finish(GRPC_STATUS_FAILED_PRECONDITION);
  server_->Accept()->Finish(GRPC_STATUS_RESOURCE_EXHAUSTED);
  server_->Accept()->Finish(GRPC_STATUS_UNAVAILABLE, "busy");
  EXPECT_EQ(ErrorOf(opening.get()), "UNAVAILABLE: busy (tried 3 times)");
}

TEST_F(Lifecycle, StopEndsAHandshake) {
  std::stop_source stop;
  options_.stream.stop = stop.get_token();
  options_.stream.connect_timeout = 1h;
  auto opening = BeginOpen();
  call_ = server_->Accept();
  stop.request_stop();
  EXPECT_TRUE(opening.get().status().IsCancelled());
}

TEST_F(Lifecycle, PartialRepeatedLowerAndReadyAcksCompleteNothingMore) {
  Open();
  Pass(0, 10);
  Pass(10, 20);
  for (const int rows : {4, 15, 15, 3, 0}) Ack(rows);
  Must(stream_->WaitForOffset(0));
  call_->Finish(GRPC_STATUS_NOT_FOUND, "dropped");
  EXPECT_EQ(ErrorOf(stream_->WaitForOffset(1)), "NOT_FOUND: dropped");
  Must(stream_->WaitForOffset(0));
  EXPECT_THAT(ErrorOf(stream_->WaitForOffset(2)), HasSubstr("nothing was ingested"));
  EXPECT_EQ(stream_->counts().durable, 15);
  EXPECT_EQ(stream_->counts().in_doubt, 5);
}

TEST_F(Lifecycle, BadAcksAreFatal) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"ack_up_to_offset":0,"ack_up_to_records":11})", "only 10 were sent"},
      {R"({"ack_up_to_offset":1,"ack_up_to_records":10})", "frame 1 was never sent"},
      {R"({"ack_up_to_offset":0})", "lacks ack_up_to_records"},
      {R"({"ack_up_to_offset":0,"ack_up_to_records":1,"ack_up_to_records":10})", "twice"},
      {R"({"ack_up_to_offset":0,"ack_up_to_records":10.0})", "not an integer"},
      {R"({"ack_up_to_offset":0,"ack_up_to_records":null})", "not an integer"},
      {R"({"ack_up_to_offset":0,"ack_up_to_records":-1})", "not an integer"},
      {R"({"ack_up_to_offset":0,"ack_up_to_records":10} x)", "not a JSON object"},
  };
  for (const auto& [json, error] : cases) {
    Open();
    Pass(0, 10);
    call_->Write(wire::BytesField(1, json));
    EXPECT_THAT(ErrorOf(stream_->Flush()), HasSubstr(error));
    EXPECT_EQ(stream_->counts().durable, 0);
  }
}

TEST_F(Lifecycle, SilenceTimesOutButIdleTimeDoesNot) {
  options_.stream.ack_timeout = 50ms;
  options_.stream.recovery = false;
  Open();
  std::this_thread::sleep_for(150ms);
  Must(stream_->Ingest(Rows(0, 10)));
  EXPECT_THAT(ErrorOf(stream_->Flush()), HasSubstr("acknowledged nothing for 50 ms"));
  EXPECT_EQ(stream_->counts().in_doubt, 10);
}

TEST_F(Lifecycle, With4200Of5000RowsAcknowledgedExactly800GoAgain) {
  for (const grpc_status_code end : {GRPC_STATUS_UNAVAILABLE, GRPC_STATUS_OK}) {
    Open();
    Pass(0, 5000);
    Ack(4200);
    call_->Finish(end);
    EXPECT_EQ(Must(stream_->Ingest(Rows(5000, 5010))), 1);
    Accept();
    ExpectRows(4200, 5000);
    ExpectRows(5000, 5010);
    Ack(810);
    Must(stream_->Flush());
    EXPECT_EQ(stream_->counts().durable, 5010);
  }
}

TEST_F(Lifecycle, ACallThatBreaksDuringASendIsReplayed) {
  Open();
  Must(stream_->Ingest(Rows(0, 1'000'000)));
  Read();
  call_.reset();
  Accept();
  int64_t rows = 0;
  while (rows < 1'000'000) {
    const BatchPtr batch = Read();
    EXPECT_EQ(batch->column_data(0)->GetValues<int64_t>(1)[0], rows);
    rows += batch->num_rows();
  }
  Ack(rows);
  Must(stream_->Flush());
}

TEST_F(Lifecycle, OnlyProgressRestoresTheRetries) {
  options_.stream.recovery_retries = 1;
  Open();
  Pass(0, 10);
  for (int row = 1; row <= 3; ++row) {
    Ack(1);
    call_->Finish(GRPC_STATUS_UNAVAILABLE);
    Accept();
    ExpectRows(row, 10);
  }
  call_->Finish(GRPC_STATUS_UNAVAILABLE);
  EXPECT_THAT(ErrorOf(stream_->Flush()), HasSubstr("tried 2 times"));
}

TEST_F(Lifecycle, WithoutRecoveryTheUnackedSuffixCanBeReadAndSentAgain) {
  options_.stream.recovery = false;
  Open();
  Pass(0, 10);
  Pass(10, 20);
  EXPECT_THAT(ErrorOf(stream_->UnackedBatches()), HasSubstr("still open"));
  EXPECT_THAT(ErrorOf(stream_->Recreate()), HasSubstr("still open"));
  Ack(7);
  call_->Finish(GRPC_STATUS_UNAVAILABLE);
  EXPECT_TRUE(stream_->Close().IsIOError());

  auto failing = Meanwhile([&] { return stream_->Recreate(); });
  server_->Accept()->Finish(GRPC_STATUS_UNAVAILABLE);
  EXPECT_FALSE(failing.get().ok());
  for (int time = 0; time < 2; ++time) {
    const auto unacked = Must(stream_->UnackedBatches());
    ASSERT_EQ(unacked.size(), 2);
    EXPECT_TRUE(unacked[0]->Equals(*Rows(7, 10)) && unacked[1]->Equals(*Rows(10, 20)));
  }

  auto recreating = Meanwhile([&] { return stream_->Recreate(); });
  Accept();
  Must(recreating.get());
  ExpectRows(7, 10);
  ExpectRows(10, 20);
  Ack(13);
  Must(stream_->WaitForOffset(1));
}

TEST_F(Lifecycle, AResumeCountSkipsRowsThatWereStoredButNotAcknowledged) {
  Open();
  const std::string producer = call_->headers["x-bowshot-producer"];
  EXPECT_THAT(producer, testing::MatchesRegex("[0-9a-f]{32}"));
  Pass(0, 10);
  Pass(10, 20);
  Ack(4);
  call_->Finish(GRPC_STATUS_UNAVAILABLE);
  Accept({.resume = 13});
  EXPECT_EQ(call_->headers["x-bowshot-producer"], producer);
  EXPECT_EQ(call_->headers["x-bowshot-durable"], "4");
  ExpectRows(13, 20);
  call_->Finish(GRPC_STATUS_UNAVAILABLE);
  Accept({.resume = 21});
  EXPECT_THAT(ErrorOf(stream_->Flush()), HasSubstr("would resume at 21"));
}

TEST_F(Lifecycle, RotationCostsNoRetryAndReplaysOnlyWhatIsNotDurable) {
  struct Case {
    const char* name;
    int inline_rows;
    int64_t grace_ms;
    std::optional<StreamOptions::Duration> max_pause = {};
    int later_rows = 0;
    grpc_status_code end = GRPC_STATUS_OK;
  };
  const Case cases[] = {
      {"close only, acknowledged in the grace", 0, kLongGrace, {}, 10},
      {"inline full ack", 10, kLongGrace},
      {"inline partial ack, capped by the server", 4, 510},
      {"capped by the client", 4, kLongGrace, 10ms},
      {"no wait", 0, kLongGrace, 0ms},
      {"error in the grace", 4, kLongGrace, {}, 0, GRPC_STATUS_UNAVAILABLE},
  };
  options_.stream.recovery_retries = 0;
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    options_.stream.max_pause = c.max_pause;
    Open();
    Pass(0, 10);
    Ack(c.inline_rows, c.grace_ms);
    if (c.later_rows > 0) Ack(c.later_rows);
    if (c.end == GRPC_STATUS_OK) ExpectHalfClose();
    call_->Finish(c.end);
    Accept();
    const int durable = std::max(c.inline_rows, c.later_rows);
    if (durable < 10) ExpectRows(durable, 10);
    Pass(10, 20);
    Ack(20 - durable);
    Must(stream_->Flush());
  }
}

TEST_F(Lifecycle, APausedStreamBuffersAndAFatalErrorInTheGraceEndsIt) {
  Open();
  Pass(0, 10);
  Pass(10, 20);
  Ack(10, kLongGrace);
  Must(stream_->WaitForOffset(0));
  Must(stream_->Ingest(Rows(20, 30)));
  Ack(20);
  ExpectHalfClose();
  call_->Finish(GRPC_STATUS_OK);
  Accept();
  ExpectRows(20, 30);
  Ack(0, kLongGrace);
  call_->Finish(GRPC_STATUS_UNAUTHENTICATED, "revoked");
  EXPECT_EQ(ErrorOf(stream_->Flush()), "UNAUTHENTICATED: revoked");
}

TEST_F(Lifecycle, CloseIsConcurrentRepeatableAndIgnoresALateError) {
  Open();
  Must(stream_->Flush());
  Pass(0, 10);
  auto first = Meanwhile([&] { return stream_->Close(); });
  auto second = Meanwhile([&] { return stream_->Close(); });
  Ack(10);
  ExpectHalfClose();
  call_->Finish(GRPC_STATUS_INTERNAL);
  Must(first.get());
  Must(second.get());
  Must(stream_->Close());
  EXPECT_EQ(ErrorOf(stream_->Ingest(Rows(0, 1))), "the stream is closed");
  EXPECT_TRUE(Must(stream_->UnackedBatches()).empty());
}

TEST_F(Lifecycle, CloseOutlastsNeitherASilentServerNorAReconnection) {
  Open();
  Must(stream_->Close());
  options_.stream.connect_timeout = 1h;
  Open();
  call_->Finish(GRPC_STATUS_UNAVAILABLE);
  call_ = server_->Accept();
  Must(stream_->Close());
}

TEST_F(Lifecycle, AfterAFlushTimeoutCloseFailsUnlessALateAckComes) {
  options_.stream.flush_timeout = 20ms;
  for (const int late_rows : {9, 10}) {
    Open();
    Pass(0, 10);
    EXPECT_EQ(ErrorOf(stream_->Flush()), "waited 20 ms for an ack");
    auto closing = Meanwhile([&] { return stream_->Close(); });
    ExpectHalfClose();
    Ack(late_rows);
    call_->Finish(GRPC_STATUS_OK);
    EXPECT_EQ(ErrorOf(closing.get()), late_rows == 10 ? "" : "waited 20 ms for an ack");
    EXPECT_EQ(stream_->Close().ok(), late_rows == 10);
  }
}

}  // namespace
}  // namespace bowshot::ingest

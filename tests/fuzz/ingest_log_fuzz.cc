// However a log is overwritten or cut, recovery keeps only records that were written, in order.

#include <algorithm>
#include <string>
#include <string_view>

#include <arrow/buffer.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>

#include "fuzzing.h"
#include "ingest/server/log_record.h"

namespace bowshot {
namespace {

std::string MakeLog() {
  const auto type = arrow::struct_({{"n", arrow::int64()}, {"s", arrow::utf8()}});
  const auto batch = Require(arrow::RecordBatch::FromStructArray(
      Require(arrow::json::ArrayFromJSONString(type, R"([[1, "a"], [null, "bc"]])"))));
  std::string log;
  for (int units = 1; units <= 3; ++units) {
    const server::Record record =
        Require(server::EncodeRecord(*batch, {std::string(32, 'a'), units}));
    for (const auto& piece : record.pieces) log += piece->ToString();
  }
  return log;
}

}  // namespace

// The input is where to overwrite, where to cut, and the bytes to put there.
void Fuzz(std::string_view input) {
  static const std::string whole = MakeLog();
  if (input.size() < 4) return;
  const auto place = [&](size_t at) {
    return (static_cast<uint8_t>(input[at]) * 256 + static_cast<uint8_t>(input[at + 1])) %
           (whole.size() + 1);
  };
  std::string log = whole;
  log.replace(place(0), input.size() - 4, input.substr(4));
  log.resize(log.size() - std::min(place(2), log.size()));

  int64_t records = 0;
  const size_t kept = server::ScanRecords(log, [&](const server::Stamp& stamp) {
    Require(stamp.units == ++records, "records are in order");
  });
  const size_t intact = std::ranges::mismatch(log, whole).in1 - log.begin();
  Require(kept == intact - intact % (whole.size() / 3), "just the intact records are kept");
}

}  // namespace bowshot

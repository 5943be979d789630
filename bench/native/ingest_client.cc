// Loads an Arrow IPC or JSON Lines file, and times ingesting it through the public streams.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include "bowshot/ingest.h"

namespace {

namespace ingest = bowshot::ingest;
using Clock = std::chrono::steady_clock;

struct Plan {
  ingest::Destination destination;
  std::string input;
  int64_t batch_rows = 0;
  int64_t passes = 0;
  int64_t streams = 0;
  bool waiting = false;
};

// One pass over the input.
struct Load {
  int64_t rows = 0;
  int64_t bytes = 0;
  size_t batches = 0;
  std::function<arrow::Result<std::unique_ptr<ingest::Stream>>()> open;
  std::function<arrow::Result<int64_t>(ingest::Stream&, size_t batch)> send;
};

arrow::Result<Load> LoadArrow(const Plan& plan) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(plan.input));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file));
  ARROW_ASSIGN_OR_RAISE(const auto table, reader->ToTable());
  ARROW_ASSIGN_OR_RAISE(const auto whole, table->CombineChunksToBatch());
  arrow::RecordBatchVector batches;
  for (int64_t row = 0; row < whole->num_rows(); row += plan.batch_rows) {
    batches.push_back(whole->Slice(row, plan.batch_rows));
  }
  return Load{
      whole->num_rows(), arrow::util::TotalBufferSize(*whole), batches.size(),
      [&plan, whole] { return ingest::ArrowStream::Open(plan.destination, whole->schema()); },
      [batches](ingest::Stream& stream, size_t batch) {
        return static_cast<ingest::ArrowStream&>(stream).Ingest(batches[batch]);
      }};
}

arrow::Result<Load> LoadJson(const Plan& plan) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(plan.input));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto text, file->Read(size));
  std::vector<std::string_view> lines;
  for (std::string_view rest(*text); !rest.empty();) {
    lines.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), lines.back().size() + 1));
  }
  const auto rows = static_cast<size_t>(plan.batch_rows);
  return Load{std::ssize(lines), size, (lines.size() + rows - 1) / rows,
              [&plan] { return ingest::RecordStream::OpenJson(plan.destination); },
              [text, lines, rows](ingest::Stream& stream, size_t batch) {
                auto& records = static_cast<ingest::RecordStream&>(stream);
                if (rows == 1) return records.Ingest(lines[batch]);
                const auto rest = std::span(lines).subspan(batch * rows);
                return records.IngestBatch(rest.first(std::min(rows, rest.size())));
              }};
}

arrow::Status Produce(const Plan& plan, const Load& load, std::vector<double>& latencies_ms) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, load.open());
  for (size_t i = 0; i < plan.passes * load.batches; ++i) {
    const Clock::time_point start = plan.waiting ? Clock::now() : Clock::time_point();
    ARROW_ASSIGN_OR_RAISE(const int64_t offset, load.send(*stream, i % load.batches));
    if (!plan.waiting) continue;
    ARROW_RETURN_NOT_OK(stream->WaitForOffset(offset));
    latencies_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  return stream->Close();
}

arrow::Status Run(const Plan& plan, bool json) {
  ARROW_ASSIGN_OR_RAISE(const Load load, json ? LoadJson(plan) : LoadArrow(plan));
  std::vector<arrow::Status> outcomes(plan.streams);
  std::vector<std::vector<double>> latencies(plan.streams);
  const Clock::time_point wall_start = Clock::now();
  const std::clock_t cpu_start = std::clock();
  {
    std::vector<std::jthread> threads(plan.streams);
    for (int64_t i = 0; i < plan.streams; ++i) {
      threads[i] = std::jthread([&, i] { outcomes[i] = Produce(plan, load, latencies[i]); });
    }
  }
  const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> wall = Clock::now() - wall_start;
  for (const arrow::Status& outcome : outcomes) ARROW_RETURN_NOT_OK(outcome);

  std::vector<double> all;
  for (const auto& some : latencies) all.insert(all.end(), some.begin(), some.end());
  std::ranges::sort(all);
  const auto percentile = [&](size_t p) { return all.empty() ? 0 : all[all.size() * p / 100]; };
  const int64_t times = plan.passes * plan.streams;
  std::printf(R"({"rows": %ld, "bytes": %ld, "wall": %.4f, "cpu": %.4f, )"
              R"("p50_ms": %.3f, "p99_ms": %.3f})"
              "\n",
              load.rows * times, load.bytes * times, wall.count(), cpu, percentile(50),
              percentile(99));
  return arrow::Status::OK();
}

}  // namespace

int main(int count, char** arguments) {
  constexpr std::string_view kScheme = "grpc://";
  const std::vector<std::string> words(arguments, arguments + count);
  if (count != 9 || !words[2].starts_with(kScheme)) {
    std::fputs(
        "usage: bench_ingest_client arrow|json grpc://HOST:PORT TABLE INPUT BATCH_ROWS PASSES "
        "STREAMS pipelined|waiting\n",
        stderr);
    return 2;
  }
  const auto number = [&](int i) { return std::max(1L, std::strtol(arguments[i], nullptr, 10)); };
  const Plan plan{.destination = {words[2].substr(kScheme.size()), words[3], /*tls=*/false},
                  .input = words[4],
                  .batch_rows = number(5),
                  .passes = number(6),
                  .streams = number(7),
                  .waiting = words[8] == "waiting"};
  const arrow::Status status = Run(plan, words[1] == "json");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}

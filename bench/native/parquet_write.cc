// Loads an Arrow IPC file, and times writing it as Parquet through the public class.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>

#include "bowshot/parquet_writer.h"

namespace {

arrow::Result<std::shared_ptr<arrow::Table>> Load(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file));
  return reader->ToTable();
}

arrow::Status Write(const arrow::Table& table, const std::string& path, const std::string& codec,
                    int threads) {
  bowshot::ParquetWriterOptions options;
  ARROW_ASSIGN_OR_RAISE(options.compression,
                        arrow::util::Codec::GetCompressionType(codec == "none"  ? "uncompressed"
                                                               : codec == "lz4" ? "lz4_raw"
                                                                                : codec));
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        bowshot::ParquetWriter::Open(table.schema(), file, options));
  ARROW_RETURN_NOT_OK(writer->WriteTable(table, threads));
  ARROW_RETURN_NOT_OK(writer->Finish());
  return file->Close();
}

arrow::Status Run(char** arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto table, Load(arguments[1]));
  const auto wall_start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  ARROW_RETURN_NOT_OK(Write(*table, arguments[2], arguments[3],
                            static_cast<int>(std::strtol(arguments[4], nullptr, 10))));
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_start;
  std::printf("{\"wall\": %.4f, \"cpu\": %.4f}\n", wall.count(),
              static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
  return arrow::Status::OK();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 5) {
    std::fputs("usage: bench_parquet_write INPUT.arrow OUTPUT.parquet CODEC THREADS\n", stderr);
    return 2;
  }
  const arrow::Status status = Run(arguments);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}

#include "format/parquet/parquet.h"

#include <array>
#include <utility>

#include "core/context.h"
#include "format/codec_choice.h"
#include "format/parquet/read/source.h"
#include "format/parquet/write/file_writer.h"
#include "format/parquet/write/row_group_encoder.h"

namespace bowshot {
namespace {

using parquet_format::Layout;
using enum Option::Kind;

constexpr Option kRowGroupRows{"row-group-rows", kInteger, "Most rows in a row group (1048576)"};
constexpr Option kRowGroupSize{"row-group-size", kBytes,
                               "Most bytes in a row group (128MiB, or less to fit --memory)"};
constexpr Option kPageSize{"page-size", kBytes, "Most bytes in a page before compression (1MiB)"};
constexpr Option kDictionary{"dictionary", kChoice, "Dictionary encoding where it pays (on)",
                             "on|off"};
constexpr Option kProfile{"parquet-profile", kChoice,
                          "compat uses only PLAIN and dictionary encodings, for old readers",
                          "default|compat"};
constexpr Option kBloomFilter{"bloom-filter", kList, "Columns that get a bloom filter"};
constexpr Option kPageChecksums{"page-checksums", kFlag, "Give each page a CRC-32"};
constexpr Option kTimestampUnit{"timestamp-unit", kChoice,
                                "How timestamps are stored (each column's own unit)",
                                "ms|us|ns|int96"};
constexpr Option kDecimalLayout{"decimal-layout", kChoice,
                                "How decimals of up to 18 digits are stored (integer)",
                                "integer|fixed"};
constexpr std::array kOptions = {kRowGroupRows,  kRowGroupSize,  kPageSize,
                                 kDictionary,    kProfile,       kBloomFilter,
                                 kPageChecksums, kTimestampUnit, kDecimalLayout};

arrow::Result<ParquetWriterOptions> WriterOptions(const Options& given) {
  ParquetWriterOptions options;
  ARROW_ASSIGN_OR_RAISE(const CodecChoice choice, ChooseCodec(given, options.compression));
  options.compression = choice.codec;
  options.compression_level = choice.level;
  options.row_group_rows = given.Number(kRowGroupRows).value_or(options.row_group_rows);
  options.row_group_bytes = given.Number(kRowGroupSize).value_or(options.row_group_bytes);
  options.page_bytes = given.Number(kPageSize).value_or(options.page_bytes);
  options.dictionary = given.Text(kDictionary) != "off";
  options.compat = given.Text(kProfile) == "compat";
  options.bloom_filters = given.List(kBloomFilter);
  options.page_checksums = given.Flag(kPageChecksums);
  options.fixed_decimals = given.Text(kDecimalLayout) == "fixed";
  const auto unit = given.Text(kTimestampUnit);
  options.int96_timestamps = unit == "int96";
  if (unit == "ms") options.timestamp_unit = arrow::TimeUnit::MILLI;
  if (unit == "us") options.timestamp_unit = arrow::TimeUnit::MICRO;
  if (unit == "ns") options.timestamp_unit = arrow::TimeUnit::NANO;
  return options;
}

class ParquetEncoding : public FileEncoding {
 public:
  explicit ParquetEncoding(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return layout_->schema; }
  std::vector<std::string> type_names() const override { return layout_->TypeNames(); }

  arrow::Result<std::unique_ptr<BlockEncoder>> NewEncoder(int64_t memory) const override {
    return std::make_unique<parquet_format::RowGroupEncoder>(layout_, memory);
  }

  arrow::Result<std::unique_ptr<FileWriter>> NewFile(
      std::shared_ptr<arrow::io::OutputStream> stream) const override {
    return parquet_format::MakeFileWriter(layout_, std::move(stream));
  }

 private:
  const std::shared_ptr<const Layout> layout_;
};

arrow::Result<std::unique_ptr<FileEncoding>> Encode(const EncodingRequest& request,
                                                    Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto options, WriterOptions(context.options()));
  ARROW_ASSIGN_OR_RAISE(auto layout, Layout::Make(*request.offered, std::move(options)));
  return std::make_unique<ParquetEncoding>(std::move(layout));
}

}  // namespace

const Format& ParquetFormat() {
  static const Format format{.name = "parquet",
                             .extensions = {".parquet", ".parq", ".pq"},
                             .dictionaries = true,
                             .open = parquet_format::OpenSource,
                             .encode = Encode};
  return format;
}

std::vector<OptionGroup> ParquetOptions() { return {{"Parquet files written", kOptions}}; }

}  // namespace bowshot

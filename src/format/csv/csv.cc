#include "format/csv/csv.h"

#include "core/source.h"
#include "format/csv/csv_options.h"
#include "format/csv/csv_source.h"
#include "format/csv/csv_writer.h"
#include "format/text/text_options.h"

namespace bowshot {
namespace {

template <char kUsualDelimiter>
Format Delimited(std::string_view name, const std::vector<std::string_view>& extensions) {
  return {.name = name,
          .extensions = extensions,
          .outer_compression = true,
          .untyped = true,
          .open =
              [](const InputFile& file, const ReadRequest& request, Context& context) {
                return csv::OpenSource(kUsualDelimiter, file, request, context);
              },
          .encode =
              [](const EncodingRequest& request, Context& context) {
                return csv::MakeEncoding(kUsualDelimiter, request, context);
              }};
}

}  // namespace

const Format& CsvFormat() {
  static const Format format = Delimited<','>("csv", {".csv"});
  return format;
}

const Format& TsvFormat() {
  static const Format format = Delimited<'\t'>("tsv", {".tsv", ".tab"});
  return format;
}

std::vector<OptionGroup> CsvOptions() {
  return {kTextOptionGroup, csv::ReadOptions::Group(), csv::WriteOptions::Group()};
}

}  // namespace bowshot

#include "format/parquet/read/int96.h"

#include <limits>
#include <utility>

#include "core/error.h"
#include "format/parquet/read/page_parts.h"
#include "format/parquet/types.h"

namespace bowshot::parquet_format {
namespace {

using arrow::TimeUnit;

constexpr size_t kValueBytes = 12;
constexpr TimeUnit::type kUnitsByPreference[] = {TimeUnit::MICRO, TimeUnit::NANO, TimeUnit::MILLI};

std::optional<int64_t> Count(const uint8_t* value, TimeUnit::type unit) {
  const int64_t nanos_per_unit = NanosPerUnit(unit);
  const auto nanos = Load<int64_t>(value);
  const int64_t day = Load<int32_t>(value + 8);
  if (nanos % nanos_per_unit != 0) return std::nullopt;
  const __int128_t per_day = kNanosPerDay / nanos_per_unit;
  const __int128_t since_day_zero = day * per_day + nanos / nanos_per_unit;
  const __int128_t count = since_day_zero - kJulianDayOfEpoch * per_day;
  // Spark counts microseconds from day zero in 64 bits, which wrap for its latest timestamps.
  const bool wrapped_by_spark =
      unit == TimeUnit::MICRO && day < 0 && since_day_zero >= std::numeric_limits<int64_t>::min();
  if (count != static_cast<int64_t>(count) && !wrapped_by_spark) return std::nullopt;
  return static_cast<int64_t>(count);
}

// Calls `visit` with each value that the page itself holds, as opposed to a key.
template <typename Visit>
void ForEachValue(const parquet::Page& page, const parquet::ColumnDescriptor& column,
                  const Visit& visit) {
  ByteSpan values = BytesOf(page);
  if (page.type() != parquet::PageType::DICTIONARY_PAGE) {
    const auto& data = static_cast<const parquet::DataPage&>(page);
    if (data.encoding() != parquet::Encoding::PLAIN) return;
    values = PageParts::Of(data, column).values;
  }
  for (size_t at = 0; at + kValueBytes <= values.size(); at += kValueBytes) visit(&values[at]);
}

class ConvertedPages : public parquet::PageReader {
 public:
  ConvertedPages(std::unique_ptr<PageReader> pages, const parquet::ColumnDescriptor& column,
                 TimeUnit::type unit)
      : pages_(std::move(pages)), column_(column), unit_(unit) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    auto page = pages_->NextPage();
    // The fetcher's pages are read once, so they can be changed in place.
    if (page) {
      ForEachValue(*page, column_, [&](const uint8_t* at) { Convert(const_cast<uint8_t*>(at)); });
    }
    return page;
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  void Convert(uint8_t* value) const {
    const std::optional<int64_t> count = Count(value, unit_);
    if (!count) {
      OrThrow(GuessMissed("an INT96 timestamp needs another unit"));
    }
    Store(value, *count);
    Store<int32_t>(value + 8, kJulianDayOfEpoch);
  }

  const std::unique_ptr<PageReader> pages_;
  const parquet::ColumnDescriptor& column_;
  const TimeUnit::type unit_;
};

}  // namespace

std::unique_ptr<parquet::PageReader> ConvertInt96(std::unique_ptr<parquet::PageReader> pages,
                                                  const parquet::ColumnDescriptor& column,
                                                  TimeUnit::type unit) {
  return std::make_unique<ConvertedPages>(std::move(pages), column, unit);
}

void Int96Survey::Add(parquet::PageReader& pages) {
  while (const auto page = pages.NextPage()) {
    ForEachValue(*page, column_, [&](const uint8_t* value) {
      for (const TimeUnit::type unit : kUnitsByPreference) ruled_out_[unit] |= !Count(value, unit);
    });
  }
}

TimeUnit::type Int96Survey::unit() const {
  for (const TimeUnit::type unit : kUnitsByPreference) {
    if (!ruled_out_[unit]) return unit;
  }
  throw parquet::ParquetStatusException(arrow::Status::Invalid(
      "column \"", column_.path()->ToDotString(),
      "\" holds INT96 timestamps with nanoseconds and others outside the years 1677 to 2262, and "
      "no timestamp type holds both. Leave it out with --select"));
}

}  // namespace bowshot::parquet_format

#pragma once

#include <memory>
#include <optional>
#include <string>

#include <arrow/type_fwd.h>
#include <parquet/column_reader.h>

// INT96 holds nanoseconds over millions of years, and no Arrow timestamp does both. libparquet
// would wrap or round what does not fit, so the values are converted before it sees them.
namespace bowshot::parquet_format {

// Returns pages whose values libparquet reads as nanoseconds, but which are counts of `unit`.
// Throws GuessMissed() for a value that the unit cannot hold.
std::unique_ptr<parquet::PageReader> ConvertInt96(std::unique_ptr<parquet::PageReader> pages,
                                                  const parquet::ColumnDescriptor& column,
                                                  arrow::TimeUnit::type unit);

// Finds a unit that holds every value of a column.
class Int96Survey {
 public:
  explicit Int96Survey(const parquet::ColumnDescriptor& column) : column_(column) {}

  void Add(parquet::PageReader& pages);
  // Throws a refusal if there is none.
  arrow::TimeUnit::type unit() const;

 private:
  const parquet::ColumnDescriptor& column_;
  bool ruled_out_[4] = {};
};

}  // namespace bowshot::parquet_format

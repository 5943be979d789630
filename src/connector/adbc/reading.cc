#include "connector/adbc/reading.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/array.h>

#include "connector/adbc/nested.h"
#include "connector/adbc/readers.h"
#include "core/context.h"
#include "core/error.h"
#include "core/text/calendar.h"

namespace bowshot::adbc {
namespace {

template <typename Integer>
bool AllWithin(const arrow::Array& values, Integer first, Integer end) {
  const Integer* raw = values.data()->GetValues<Integer>(1);
  for (int64_t row = 0; row < values.length(); ++row) {
    if ((raw[row] < first || raw[row] >= end) && values.IsValid(row)) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> SelectList(const sql::Dialect& dialect,
                                    const std::vector<Output>& outputs) {
  std::vector<std::string> list;
  list.reserve(outputs.size());
  for (const Output& output : outputs) {
    const std::string name = dialect.Quote(output.field->name());
    list.push_back(output.expression.empty() ? name : output.expression + " AS " + name);
  }
  return list;
}

bool ReadAsTheyAre(const std::vector<Output>& outputs) {
  return std::ranges::all_of(outputs, [](const Output& each) { return each.expression.empty(); });
}

arrow::Result<std::unique_ptr<BatchReader>> ReadOutputs(const Vendor& vendor,
                                                        std::shared_ptr<Connection> connection,
                                                        const std::string& select,
                                                        const std::vector<Output>& outputs,
                                                        Lane lane) {
  struct Opened {
    std::shared_ptr<Connection> connection;
    std::unique_ptr<Stream> stream;
  };
  const auto opened = std::make_shared<Opened>(std::move(connection));
  const Values options = vendor.ReadOptions(lane, opened->connection->context());
  ARROW_ASSIGN_OR_RAISE(opened->stream, opened->connection->Query(select, options));
  const auto mend = [&vendor, outputs](const std::shared_ptr<arrow::Array>& values, int column) {
    return vendor.Mend(values, *outputs[column].field);
  };
  return std::make_unique<TransformedRows>(*opened->stream, outputs.size(), mend, opened);
}

arrow::Status RefuseEndless(const arrow::Array& values, const arrow::Field& field,
                            int32_t first_day, int64_t first_instant) {
  return VisitLeaves(values, [&](const arrow::Array& leaf) {
    bool real = true;
    if (leaf.type_id() == arrow::Type::DATE32) {
      real = AllWithin(leaf, first_day, std::numeric_limits<int32_t>::max());
    } else if (leaf.type_id() == arrow::Type::TIMESTAMP) {
      real = AllWithin(leaf, first_instant, std::numeric_limits<int64_t>::max());
    } else if (leaf.type_id() == arrow::Type::TIME64) {
      const auto unit = static_cast<const arrow::TimeType&>(*leaf.type()).unit();
      real = AllWithin<int64_t>(leaf, 0, text::kSecondsPerDay * text::UnitsPerSecond(unit));
    }
    if (real) return arrow::Status::OK();
    return Refusal(
        field.name(), leaf.type_id() == arrow::Type::TIME64 ? "24:00:00" : "infinity or -infinity",
        "has no place in " + leaf.type()->ToString(), "Read the column as text with --columns");
  });
}

}  // namespace bowshot::adbc

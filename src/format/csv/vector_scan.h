#pragma once

#include <string_view>

#include "format/csv/byte_marks.h"
#include "format/csv/dialect.h"
#include "format/csv/row_index.h"

// Searches that take 64 bytes at a time, with the widest vectors that the processor has. Each
// text is followed by 64 readable bytes.
namespace bowshot::csv {

// Indexes text that follows RFC 4180. Gives up at the first quote that is anywhere else than around
// a field or doubled inside one. Knows no escape, and skips no spaces.
bool ScanWithVectors(std::string_view text, const Dialect& dialect, RowIndex::Tables& tables);

// Marks the bytes that make a field need quotes, and among them the quotes. Returns whether there
// are any.
bool MarkSpecialBytes(std::string_view text, char delimiter, ByteMarks& special, ByteMarks& quotes);

}  // namespace bowshot::csv

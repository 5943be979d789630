#include "format/csv/fields.h"

#include <algorithm>

namespace bowshot::csv {

std::span<std::string_view> FieldReader::Read(const RowIndex& index,
                                              std::span<const RowIndex::Row> rows, size_t column,
                                              NullRule nulls) {
  if (values_.size() < rows.size()) values_.resize(rows.size());
  const std::span values(values_.data(), rows.size());
  const Dialect& dialect = index.dialect();
  const char quote = dialect.quote;
  const bool all_plain = nulls.texts.empty() && !dialect.skip_spaces && dialect.escape == 0;
  if (index.drops() != nullptr) {
    rewritten_.clear();
    rewritten_.Reserve(index.text().size());  // So that it never moves.
  }
  const RowIndex::Cutter cutter = index.cutter();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (column >= rows[i].width) [[unlikely]] {
      values[i] = {};
      continue;
    }
    const std::string_view field = cutter.Field(rows[i], column);
    // The first byte of an empty field is its delimiter.
    if (all_plain && *field.data() != quote) [[likely]] {
      values[i] = {field.empty() ? nullptr : field.data(), field.size()};
    } else {
      values[i] = Unquote(index, field, nulls);
    }
  }
  return values;
}

inline std::string_view FieldReader::Unquote(const RowIndex& index, std::string_view field,
                                             const NullRule& nulls) {
  const Dialect& dialect = index.dialect();
  while (dialect.skip_spaces && field.starts_with(' ')) field.remove_prefix(1);
  const bool quoted = !field.empty() && dialect.IsQuote(field.front());
  if (quoted) {
    while (field.back() != dialect.quote) field.remove_suffix(1);
    field = field.substr(1, field.size() - 2);
  }
  if (!quoted || nulls.quoted_too) {
    if (field.empty() && (nulls.empty_too || nulls.texts.empty())) return {};
    if (std::ranges::find(nulls.texts, field) != nulls.texts.end()) return {};
  }
  return index.drops() == nullptr ? field : WithoutDrops(index, field);
}

inline std::string_view FieldReader::WithoutDrops(const RowIndex& index, std::string_view value) {
  const char* const text = index.text().data();
  size_t from = value.data() - text;
  const size_t end = from + value.size();
  if (!index.drops()->Any(from, end)) return value;
  char* const begin = rewritten_.Reserve(value.size());
  char* out = begin;
  index.drops()->ForEach(from, end, [&](size_t drop) {
    out = CopyLoosely(text + from, drop - from, out);
    from = drop + 1;
  });
  out = CopyLoosely(text + from, end - from, out);
  rewritten_.Commit(out);
  return {begin, out};
}

}  // namespace bowshot::csv

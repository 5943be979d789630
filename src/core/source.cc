#include "core/source.h"

#include <arrow/type.h>

#include "core/types.h"

namespace bowshot {

std::shared_ptr<arrow::DataType> ReadRequest::TypeInsteadOfGuess(std::string_view column) const {
  if (const auto index = FindColumn(declared, column)) return declared[*index]->type();
  if (const auto all = FindColumn(declared, "*")) return declared[*all]->type();
  const auto index = FindColumn(existing, column);
  return index && IsText(*existing[*index]->type()) ? arrow::utf8() : nullptr;
}

}  // namespace bowshot

#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>

#include "connector/postgres/codec/decoder.h"
#include "connector/postgres/system_catalog.h"
#include "core/source.h"

namespace bowshot::postgres {

// What to ask the server for in order to read a column, and how to decode the answer.
struct Projection {
  std::string expression;
  ReadColumn column;
};

// Reads a column in the way that `request` calls for. A column whose type is a guess has yet to
// be given one with Retype(). Only if `may_be_native` can its values go undecoded.
Projection Project(const Attribute& attribute, const ReadRequest& request, bool may_be_native);

// Reads a column under the name of `wanted`, in a type that casts to that of `wanted`.
Projection ProjectAs(const Attribute& attribute, const arrow::Field& wanted);

// Gives the type for the numerics in a column that declare no bounds.
void Retype(ReadColumn& column, const std::shared_ptr<arrow::DataType>& open_numeric);

}  // namespace bowshot::postgres

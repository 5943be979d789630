#pragma once

#include <string>
#include <string_view>

// How a refused schema is explained: a google.rpc.Status in kStatusDetailsTrailer, which holds an
// ErrorInfo. Its causes are separated by commas, such as "FIELD_NOT_IN_TABLE,TYPE_INCOMPATIBLE".
namespace bowshot::wire {

// The details that go with INVALID_ARGUMENT and `message`.
std::string EncodeSchemaMismatch(std::string_view message, std::string_view causes);

// Returns the causes, which are empty if the details are about something else.
std::string_view ParseSchemaMismatch(std::string_view details);

}  // namespace bowshot::wire

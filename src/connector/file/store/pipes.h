#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "connector/file/store/store.h"

namespace bowshot::files {

// The path that stands for standard input and output. The functions below take it, or the path
// of a pipe or device. All their waits end when the run is stopped.
inline constexpr std::string_view kStandardStream = "-";

// Reads the input to its end, into a temporary file unless it is a file already.
arrow::Result<InputFile> SpoolPipe(const std::string& path, const Context& context);

// Unlike other replacements, this one passes each byte on as it is written.
arrow::Result<std::unique_ptr<Replacement>> WriteToPipe(const std::string& path,
                                                        const Context& context);

// Whether the path leads to this process's standard output, as /dev/stdout does.
bool IsStandardOutput(const std::string& path);

}  // namespace bowshot::files

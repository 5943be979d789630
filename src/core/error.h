#pragma once

#include <string>
#include <string_view>

#include <arrow/status.h>

namespace bowshot {

// The job is wrong whatever the data holds. The command exits with 2.
arrow::Status UsageError(std::string message);

// A usage error, unless the source is open-ended and a survey finds the column.
arrow::Status UnknownColumn(std::string message);
bool IsUnknownColumn(const arrow::Status& status);

// A value cannot arrive exactly. Reads: column "v": value NaN <reason>. <remedy>
// Long values are shortened. `remedy` is a sentence that names the option that resolves it.
arrow::Status Refusal(std::string_view column, std::string_view value, std::string_view reason,
                      std::string_view remedy);

// A value does not fit the type that was guessed for its column. The engine answers by
// discarding what was staged, calling Source::Survey() and starting again.
arrow::Status GuessMissed(std::string what);
bool IsGuessMissed(const arrow::Status& status);

// Marks a failure that may pass by itself: a lost or refused connection, a deadlock, a busy
// server. A run of many streams tries such a stream again where that is safe.
arrow::Status Transient(const arrow::Status& status);
bool IsTransient(const arrow::Status& status);

// Puts "<where>: " before the message of a failed status, and keeps its kind.
arrow::Status Within(std::string_view where, const arrow::Status& status);

// Describes `errno` after a failed system call: "<action>: No space left on device".
arrow::Status SystemError(std::string_view action);

}  // namespace bowshot

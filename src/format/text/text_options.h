#pragma once

#include "core/options.h"

namespace bowshot {

inline constexpr Option kEncoding{"encoding", Option::Kind::kText,
                                  "Encoding of the text read, such as windows-1252 (UTF-8)"};
inline constexpr Option kRejects{"rejects", Option::Kind::kText,
                                 "Write bad rows to this local file and go on"};
inline constexpr Option kMaxRowBytes{"max-row-bytes", Option::Kind::kBytes,
                                     "Longest row of text, up to 1GiB (64MiB)"};

inline constexpr Option kTextOptions[] = {kEncoding, kRejects, kMaxRowBytes};
inline constexpr OptionGroup kTextOptionGroup{"Reading CSV and JSON", kTextOptions};

}  // namespace bowshot

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

#include "format/format.h"

namespace bowshot::files {

inline constexpr std::string_view kFormatNames = "parquet|arrow|csv|tsv|jsonl|json";
inline constexpr Option kFormat{"format", Option::Kind::kChoice,
                                "Format of the files written (default: by extension; Parquet in "
                                "a folder, CSV on stdout)",
                                kFormatNames};
inline constexpr Option kSourceFormat{
    "source-format", Option::Kind::kChoice,
    "Format of the files read (default: by extension, or else by their first bytes)", kFormatNames};

// A format and the codec around it.
struct FileKind {
  const Format* format = nullptr;  // Null when unknown.
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;

  // Such as ".csv.gz".
  std::string extension() const;
};

// Returns the format that `option` names, or null if it was not given.
const Format* ChosenFormat(const Options& options, const Option& option);

// Reads "a.csv.gz" as gzip around CSV, in any letter case.
FileKind KindByName(std::string_view path);

// Tells a file's kind by its first bytes. What is not recognised is CSV.
arrow::Result<FileKind> KindByContent(const InputFile& file);

// Returns bytes that are equal only for files of equal schemas, where that is quicker than opening.
std::optional<std::string> SchemaKey(const Format& format, const InputFile& file);

// Returns the kind to write at a path, given `--format` and `--compression`. `fallback` serves
// where neither names a format, and may be null.
arrow::Result<FileKind> KindToWrite(std::string_view path, const Format* fallback,
                                    const Options& options);

// The options of all formats.
std::vector<OptionGroup> FormatOptions();

}  // namespace bowshot::files

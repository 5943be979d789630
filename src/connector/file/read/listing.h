#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/file/formats.h"
#include "connector/file/publication.h"

namespace bowshot::files {

struct ListedFile {
  InputFile input;
  FileKind kind;        // Without a format if the file's content has to tell.
  std::string folders;  // Those between the source's base and the file.
  std::string origin;   // See Split.
  int64_t modified = 0;
};

struct Listing {
  std::vector<ListedFile> files;  // In the order of their paths.
  std::vector<std::string> resources;
  // Null unless the format was given, which then holds whatever a file's name or content says.
  const Format* format = nullptr;
};

// Lists a file, a pipe, a folder or a glob. There may be no such file. For `one_table`, the
// files of a folder must be of one format.
arrow::Result<Listing> ListSource(const Place& place, const Format* format, Context& context,
                                  bool one_table = true);

// Returns a listing of these files of a folder.
Listing ListingOf(const Place& folder, const std::vector<PublishedFile>& files,
                  const Format* format);

}  // namespace bowshot::files

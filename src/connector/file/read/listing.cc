#include "connector/file/read/listing.h"

#include <algorithm>
#include <utility>

#include "connector/file/read/glob.h"
#include "connector/file/store/pipes.h"
#include "connector/file/store/posix.h"
#include "core/context.h"

namespace bowshot::files {
namespace {

using Files = std::vector<PublishedFile>;

const Format* FormatOf(const PublishedFile& file) { return KindByName(file.path).format; }

ListedFile Describe(Store& store, const Entry& file, std::string_view name, std::string url) {
  return {store.Input(file), KindByName(name), "", std::move(url), file.modified};
}

// Drops the files for which `unwanted` holds, and says so.
template <typename Test>
void PassOver(Files& files, Test unwanted, std::string_view why, const Place& folder,
              Context& context) {
  const auto first = std::ranges::find_if(files, unwanted);
  if (first == files.end()) return;
  const std::string name = folder.store->Name(folder / first->path);
  const size_t others = std::erase_if(files, unwanted) - 1;
  context.Notice("not reading " + name +
                 (others > 0 ? " and " + std::to_string(others) + " more" : "") + ": " +
                 std::string(why));
}

void DropHiddenFiles(Files& files, const Place& folder, Context& context) {
  std::erase_if(files, [](const PublishedFile& file) {
    const std::string_view name = BaseName(file.path);
    return HasHiddenName(Parent(file.path)) || name.starts_with('.') ||
           (IsHidden(name) && FormatOf(file) == nullptr);
  });
  const auto hidden = [](const PublishedFile& file) { return IsHidden(BaseName(file.path)); };
  PassOver(files, hidden, "a name that begins with _ is hidden in a folder", folder, context);
}

// A folder holds one table, in one format, and perhaps notes beside it.
arrow::Status KeepOneFormat(Files& files, const Format* format, const Place& folder,
                            Context& context) {
  const auto known = std::ranges::find_if(files, [&](const PublishedFile& file) {
    return format ? FormatOf(file) == format : FormatOf(file) != nullptr;
  });
  if (known == files.end()) return arrow::Status::OK();
  const Format* found = FormatOf(*known);
  for (const PublishedFile& file : files) {
    if (format == nullptr && FormatOf(file) != nullptr && FormatOf(file) != found) {
      return arrow::Status::Invalid(folder.name(), " holds files of several formats, such as ",
                                    known->path, " and ", file.path,
                                    ". Choose with --source-format, or with a glob");
    }
  }
  const auto other = [&](const PublishedFile& file) { return FormatOf(file) != found; };
  PassOver(files, other, "not named as a " + std::string(found->name) + " file", folder, context);
  return arrow::Status::OK();
}

// A text file of no bytes has no rows. A Parquet file of no bytes is damaged, and is kept.
void DropEmptyFiles(Files& files, const Format* format) {
  const auto empty = [&](const PublishedFile& file) {
    const Format* own = format ? format : FormatOf(file);
    return file.entry.size == 0 && (own == nullptr || own->outer_compression);
  };
  if (!std::ranges::all_of(files, empty)) std::erase_if(files, empty);
}

arrow::Result<Listing> ListFolder(const Place& folder, const Format* format, bool one_table,
                                  Context& context) {
  ARROW_ASSIGN_OR_RAISE(Files files, ListPublished(folder));
  DropHiddenFiles(files, folder, context);
  if (one_table || format != nullptr) {
    ARROW_RETURN_NOT_OK(KeepOneFormat(files, format, folder, context));
  } else {
    std::erase_if(files, [](const PublishedFile& file) { return FormatOf(file) == nullptr; });
  }
  DropEmptyFiles(files, format);
  return ListingOf(folder, files, format);
}

arrow::Result<Listing> ListGlob(const Place& pattern, const Format* format) {
  ARROW_ASSIGN_OR_RAISE(GlobMatches matches, ExpandGlob(pattern));
  DropEmptyFiles(matches.files, format);
  return ListingOf(matches.base, matches.files, format);
}

arrow::Result<Listing> ListPipe(const std::string& path, const Format* format, Context& context) {
  ARROW_ASSIGN_OR_RAISE(InputFile input, SpoolPipe(path, context));
  return Listing{.files = {{std::move(input), KindByName(path)}}, .format = format};
}

}  // namespace

arrow::Result<Listing> ListSource(const Place& place, const Format* format, Context& context,
                                  bool one_table) {
  Store& store = *place.store;
  if (!store.remote() && place.path == kStandardStream)
    return ListPipe(place.path, format, context);

  // A name such as "sales [final].csv" is a glob only if there is no such file.
  const std::string path = WithoutLastSlash(place.path);
  ARROW_ASSIGN_OR_RAISE(const Entry entry, store.Stat(path));
  switch (entry.kind) {
    case Entry::Kind::kFile:
      return Listing{
          {Describe(store, entry, path, store.Url(path))}, {store.Resource(path)}, format};
    case Entry::Kind::kPipe:
      return ListPipe(path, format, context);
    case Entry::Kind::kFolder:
      return ListFolder({place.store, path}, format, one_table, context);
    default:
      return HasWildcard(path) ? ListGlob(place, format) : Listing();
  }
}

Listing ListingOf(const Place& folder, const Files& files, const Format* format) {
  Listing listing{.format = format};
  const std::string base = folder.store->Resource(folder.path);
  const std::string url = folder.store->Url(folder.path);
  for (const auto& [path, entry] : files) {
    listing.files.push_back(Describe(*folder.store, entry, path, JoinPath(url, path)));
    listing.files.back().folders = Parent(path);
    listing.resources.push_back(JoinPath(base, path));
  }
  return listing;
}

}  // namespace bowshot::files

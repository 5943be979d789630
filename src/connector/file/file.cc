#include "connector/file/file.h"

#include <array>
#include <utility>

#include "connector/file/formats.h"
#include "connector/file/read/file_set.h"
#include "connector/file/read/glob.h"
#include "connector/file/remote/object_store.h"
#include "connector/file/store/local_store.h"
#include "connector/file/store/pipes.h"
#include "connector/file/store/posix.h"
#include "connector/file/write/file_target.h"
#include "connector/file/write/folder_target.h"
#include "core/catalog.h"
#include "core/context.h"
#include "core/error.h"
#include "core/location.h"

namespace bowshot {
namespace files {
namespace {

constexpr std::array kOptions = {kFormat,      kSourceFormat, kCompression,  kCompressionLevel,
                                 kPartitionBy, kFileMaxRows,  kFileMaxBytes, kPartNames};

arrow::Result<Place> PlaceOf(const Location& location, Context& context) {
  const std::string& scheme = location.scheme;
  if (scheme == "file") return Place{LocalStore(), location.path};
  if (location.host.empty() || HasWildcard(location.host)) {
    return UsageError("the URL must name one bucket, as in " + scheme + "://bucket/key");
  }
  const auto open = scheme == "s3" ? OpenS3 : scheme == "gs" ? OpenGcs : OpenAzure;
  ARROW_ASSIGN_OR_RAISE(auto store, open(location, context));
  return Place{std::move(store), location.host + location.path};
}

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(const Place place, PlaceOf(location, context));
  const Format* format = ChosenFormat(context.options(), request.written ? kFormat : kSourceFormat);
  ARROW_ASSIGN_OR_RAISE(Listing listing, ListSource(place, format, context));
  if (listing.files.empty()) {
    return arrow::Status::IOError(
        HasWildcard(place.path) ? "no file matches " : "there is no file to read at ",
        place.name());
  }
  return OpenFileSet(std::move(listing), request, context);
}

class FileCatalog final : public Catalog {
 public:
  FileCatalog(Place place, Context& context) : place_(std::move(place)), context_(context) {}

  arrow::Result<std::vector<CatalogEntry>> List() override {
    const Format* format = ChosenFormat(context_.options(), kSourceFormat);
    ARROW_ASSIGN_OR_RAISE(const Entry entry, place_.store->Stat(WithoutLastSlash(place_.path)));
    // Listing a pipe would use it up.
    if (entry.kind == Entry::Kind::kPipe || place_.path == kStandardStream) {
      return std::vector<CatalogEntry>{{"", place_.path, "file"}};
    }
    ARROW_ASSIGN_OR_RAISE(const Listing listing,
                          ListSource(place_, format, context_, /*one_table=*/false));
    std::vector<CatalogEntry> entries;
    entries.reserve(listing.files.size());
    for (const ListedFile& file : listing.files) entries.push_back({"", file.input.name, "file"});
    return entries;
  }

 private:
  const Place place_;
  Context& context_;
};

arrow::Result<std::unique_ptr<Catalog>> OpenCatalog(const Location& location, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Place place, PlaceOf(location, context));
  return std::make_unique<FileCatalog>(std::move(place), context);
}

// Asks the store only where the name leaves a doubt, so that the right to write is enough.
arrow::Result<Entry::Kind> KindOfTarget(const Place& place, bool folder_meant) {
  if (!place.store->remote() && IsStandardOutput(place.path)) return Entry::Kind::kPipe;
  if (place.store->remote() && (folder_meant || KindByName(place.path).format != nullptr)) {
    return Entry::Kind::kMissing;
  }
  ARROW_ASSIGN_OR_RAISE(const Entry entry, place.store->Stat(place.path));
  return entry.kind;
}

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Place place, PlaceOf(location, context));
  if (place.path.find('*') != std::string::npos) {
    return UsageError("a target cannot be a glob. End it with / for a folder of parts");
  }
  const bool folder_meant = place.path.ends_with('/') || AsksForFolder(context.options());
  place.path = WithoutLastSlash(place.path);
  ARROW_ASSIGN_OR_RAISE(const Entry::Kind kind, KindOfTarget(place, folder_meant));
  if (kind == Entry::Kind::kFolder || (folder_meant && kind == Entry::Kind::kMissing)) {
    return OpenFolderTarget(std::move(place), request.dry_run, context);
  }
  if (folder_meant) {
    return UsageError(place.name() +
                      " is not a folder. A last /, --partition-by, --file-max-rows " +
                      "and --file-max-bytes each ask for one");
  }
  return OpenFileTarget(std::move(place), kind == Entry::Kind::kPipe, context);
}

std::vector<OptionGroup> OptionGroups() {
  std::vector<OptionGroup> groups = FormatOptions();
  groups.insert(groups.begin(), {"Files", kOptions});
  return groups;
}

}  // namespace
}  // namespace files

const Connector& FileConnector() {
  static const Connector connector{.options = files::OptionGroups(),
                                   .open_source = files::OpenSource,
                                   .open_target = files::OpenTarget,
                                   .open_catalog = files::OpenCatalog};
  return connector;
}

}  // namespace bowshot

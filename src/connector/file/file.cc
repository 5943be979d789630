#include "connector/file/file.h"

#include <array>
#include <utility>

#include "connector/file/formats.h"
#include "connector/file/store/local_store.h"
#include "connector/file/store/pipes.h"
#include "connector/file/write/file_target.h"
#include "core/context.h"
#include "core/location.h"
#include "core/source.h"

namespace bowshot {
namespace files {
namespace {

constexpr std::array kOptions = {kFormat, kSourceFormat, kCompression, kCompressionLevel};

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  const auto store = LocalStore();
  ARROW_ASSIGN_OR_RAISE(const Entry entry, store->Stat(location.path));
  if (entry.kind == Entry::Kind::kMissing && location.path != kStandardStream) {
    return arrow::Status::IOError("there is no file ", location.path);
  }
  InputFile file = store->Input(entry);
  if (entry.kind != Entry::Kind::kFile) {
    ARROW_ASSIGN_OR_RAISE(file, SpoolPipe(location.path, context));
  }
  FileKind kind = KindByName(location.path);
  if (kind.format == nullptr) {
    ARROW_ASSIGN_OR_RAISE(kind, KindByContent(file));
  }
  if (const Format* chosen = ChosenFormat(context.options(), kSourceFormat)) kind.format = chosen;
  file.compression = kind.compression;
  return kind.format->open(file, request, context);
}

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& /*request*/,
                                                  Context& context) {
  Place place{LocalStore(), location.path};
  ARROW_ASSIGN_OR_RAISE(const Entry entry, place.store->Stat(place.path));
  const bool piped = IsStandardOutput(place.path) || entry.kind == Entry::Kind::kPipe;
  return OpenFileTarget(std::move(place), piped, context);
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
                                   .open_target = files::OpenTarget};
  return connector;
}

}  // namespace bowshot

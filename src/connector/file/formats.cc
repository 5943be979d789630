#include "connector/file/formats.h"

#include <algorithm>
#include <array>
#include <span>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include "core/error.h"
#include "core/strings.h"
#include "format/csv/csv.h"
#include "format/ipc/ipc.h"
#include "format/json/json.h"
#include "format/parquet/parquet.h"
#include "format/parquet/schema_key.h"

namespace bowshot::files {
namespace {

using arrow::Compression;

struct NamedFormat {
  std::string_view name;
  const Format& (*get)();
};

constexpr std::array<NamedFormat, 6> kFormats = {{{"parquet", ParquetFormat},
                                                  {"arrow", IpcFormat},
                                                  {"csv", CsvFormat},
                                                  {"tsv", TsvFormat},
                                                  {"jsonl", JsonLinesFormat},
                                                  {"json", JsonFormat}}};

struct OuterCodec {
  std::string_view name;
  std::string_view extension;
  std::string_view magic;
  Compression::type type;
};

// The first entry of a type is the one that is written.
constexpr std::array<OuterCodec, 4> kCodecs = {{
    {"gzip", ".gz", "\x1f\x8b", Compression::GZIP},
    {"gzip", ".gzip", "\x1f\x8b", Compression::GZIP},
    {"zstd", ".zst", "\x28\xb5\x2f\xfd", Compression::ZSTD},
    {"zstd", ".zstd", "\x28\xb5\x2f\xfd", Compression::ZSTD},
}};

template <typename Test>
const OuterCodec* FindCodec(Test test) {
  const auto found = std::ranges::find_if(kCodecs, test);
  return found == kCodecs.end() ? nullptr : &*found;
}

// Takes the known extensions off the end of `name`.
FileKind TakeExtensions(std::string_view& name) {
  const auto take = [&name](std::string_view extension) {
    const size_t stem = name.size() - std::min(name.size(), extension.size());
    if (!EqualIgnoringCase(name.substr(stem), extension)) return false;
    name = name.substr(0, stem);
    return true;
  };
  FileKind kind;
  if (const auto* codec = FindCodec([&](const OuterCodec& c) { return take(c.extension); })) {
    kind.compression = codec->type;
  }
  for (const NamedFormat& named : kFormats) {
    if (std::ranges::any_of(named.get().extensions, take)) return {&named.get(), kind.compression};
  }
  return kind;
}

const Format& FormatByFirstBytes(std::string_view head) {
  if (head.starts_with("PAR1") || head.starts_with("PARE")) return ParquetFormat();
  if (head.starts_with("ARROW1") || head.starts_with("\xff\xff\xff\xff")) return IpcFormat();
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  head = Trim(head);
  if (head.starts_with('{')) return JsonLinesFormat();
  // A header such as "[id],[name]" is not JSON.
  const bool array = head.starts_with('[') && Trim(head.substr(1)).find_first_of("{[]") == 0;
  return array ? JsonFormat() : CsvFormat();
}

arrow::Result<Compression::type> OuterCompression(std::string_view path, Compression::type by_name,
                                                  const Options& options) {
  const std::optional<std::string> name = options.Text(kCompression);
  if (!name) return by_name;
  const OuterCodec* codec = FindCodec([&](const OuterCodec& c) { return c.name == *name; });
  if (codec == nullptr && *name != "none") {
    return UsageError("--compression " + *name + " is for Parquet and Arrow files. CSV and JSON " +
                      "take gzip, zstd or none");
  }
  const Compression::type chosen = codec ? codec->type : Compression::UNCOMPRESSED;
  if (by_name != Compression::UNCOMPRESSED && by_name != chosen) {
    return UsageError("--compression " + *name + " contradicts the name " + std::string(path));
  }
  return chosen;
}

}  // namespace

std::string FileKind::extension() const {
  const OuterCodec* codec = FindCodec([&](const OuterCodec& c) { return c.type == compression; });
  return std::string(format->extensions.front()).append(codec ? codec->extension : "");
}

const Format* ChosenFormat(const Options& options, const Option& option) {
  const std::string name = options.Text(option).value_or("");
  const auto named = std::ranges::find(kFormats, name, &NamedFormat::name);
  return named == kFormats.end() ? nullptr : &named->get();
}

FileKind KindByName(std::string_view path) { return TakeExtensions(path); }

arrow::Result<FileKind> KindByContent(const InputFile& file) {
  constexpr int64_t kHeadBytes = 1024;
  ARROW_ASSIGN_OR_RAISE(const auto opened, file.open());
  ARROW_ASSIGN_OR_RAISE(auto head, opened->ReadAt(0, std::min(file.size, kHeadBytes)));
  const OuterCodec* outer =
      FindCodec([&](const OuterCodec& c) { return std::string_view(*head).starts_with(c.magic); });
  if (outer == nullptr) return FileKind{&FormatByFirstBytes(std::string_view(*head))};

  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(outer->type));
  ARROW_ASSIGN_OR_RAISE(const auto raw,
                        arrow::io::RandomAccessFile::GetStream(opened, 0, file.size));
  ARROW_ASSIGN_OR_RAISE(const auto plain, arrow::io::CompressedInputStream::Make(codec.get(), raw));
  const auto inner = plain->Read(kHeadBytes);
  ARROW_RETURN_NOT_OK(Within(file.name, inner.status()));
  return FileKind{&FormatByFirstBytes(std::string_view(**inner)), outer->type};
}

std::optional<std::string> SchemaKey(const Format& format, const InputFile& file) {
  return &format == &ParquetFormat() ? ParquetSchemaKey(file) : std::nullopt;
}

arrow::Result<FileKind> KindToWrite(std::string_view path, const Format* fallback,
                                    const Options& options) {
  FileKind kind = KindByName(path);
  if (const Format* chosen = ChosenFormat(options, kFormat)) kind.format = chosen;
  if (kind.format == nullptr) kind.format = fallback;
  if (kind.format == nullptr) {
    return UsageError("the name " + std::string(path) + " tells no format. Give --format (" +
                      std::string(kFormatNames) + "), or end it with / for a folder of parts");
  }
  if (kind.format->outer_compression) {
    ARROW_ASSIGN_OR_RAISE(kind.compression, OuterCompression(path, kind.compression, options));
  } else if (kind.compression != Compression::UNCOMPRESSED) {
    return UsageError(std::string(path) + ": this format is compressed inside the file. Drop the " +
                      "last extension and give --compression");
  }
  return kind;
}

std::vector<OptionGroup> FormatOptions() {
  std::vector<OptionGroup> groups;
  for (const auto& more : {ParquetOptions(), IpcOptions(), CsvOptions(), JsonOptions()}) {
    groups.insert(groups.end(), more.begin(), more.end());
  }
  return groups;
}

}  // namespace bowshot::files

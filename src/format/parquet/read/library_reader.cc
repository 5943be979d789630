#include "format/parquet/read/library_reader.h"

#include <utility>

#include <arrow/array.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "core/cast.h"
#include "format/parquet/codec/memory.h"

namespace bowshot::parquet_format {
namespace {

class OneRowGroup : public parquet::ParquetFileReader::Contents {
 public:
  OneRowGroup(std::shared_ptr<parquet::FileMetaData> metadata, OpenLeaf open)
      : metadata_(std::move(metadata)), group_(metadata_->RowGroup(0)), open_(std::move(open)) {}

  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int /*index*/) override {
    return std::make_shared<parquet::RowGroupReader>(std::make_unique<Pages>(*this));
  }
  std::shared_ptr<parquet::FileMetaData> metadata() const override { return metadata_; }
  void Close() override {}
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override { return nullptr; }
  parquet::BloomFilterReader& GetBloomFilterReader() override { parquet::ParquetException::NYI(); }

 private:
  struct Pages : parquet::RowGroupReader::Contents {
    explicit Pages(const OneRowGroup& file) : file(file) {}

    std::unique_ptr<parquet::PageReader> GetColumnPageReader(int leaf) override {
      return file.open_(leaf);
    }
    const parquet::RowGroupMetaData* metadata() const override { return file.group_.get(); }
    const parquet::ReaderProperties* properties() const override { return &file.properties_; }

    const OneRowGroup& file;
  };

  const std::shared_ptr<parquet::FileMetaData> metadata_;
  const std::unique_ptr<parquet::RowGroupMetaData> group_;
  const parquet::ReaderProperties properties_;
  const OpenLeaf open_;
};

DataPtr JoinInterval(const arrow::ArrayData& parts, const TypePtr& type) {
  PoolVector<arrow::MonthDayNanoIntervalType::MonthDayNanos> values;
  const auto* months = parts.child_data[0]->GetValues<int32_t>(1);
  const auto* days = parts.child_data[1]->GetValues<int32_t>(1);
  const auto* nanos = parts.child_data[2]->GetValues<int64_t>(1);
  auto* out = values.Extend(parts.offset + parts.length);
  for (int64_t i = 0; i < values.size(); ++i) out[i] = {months[i], days[i], nanos[i]};
  return arrow::ArrayData::Make(type, parts.length, {parts.buffers[0], values.Take()},
                                parts.null_count, parts.offset);
}

DataPtr Relabel(const arrow::ArrayData& array, TypePtr type) {
  DataPtr copy = array.Copy();
  copy->type = std::move(type);
  return copy;
}

DataPtr RestoreChildren(const arrow::ArrayData& array, const arrow::DataType& type) {
  DataPtr restored = Relabel(array, WithChildren(*array.type, type.fields()));
  for (int i = 0; i < type.num_fields(); ++i) {
    restored->child_data.at(i) = Restore(array.child_data.at(i), type.field(i)->type());
  }
  return restored;
}

}  // namespace

std::unique_ptr<parquet::arrow::FileReader> OpenLibraryReader(const parquet::FileMetaData& file,
                                                              int group, OpenLeaf open) {
  std::shared_ptr<parquet::FileMetaData> bare =
      parquet::FileMetaDataBuilder::Make(file.schema(), parquet::default_writer_properties())
          ->Finish();
  bare->AppendRowGroups(*file.Subset({group}));
  auto reader = std::make_unique<parquet::ParquetFileReader>();
  reader->Open(std::make_unique<OneRowGroup>(std::move(bare), std::move(open)));
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  return OrThrow(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(reader),
                                                  properties));
}

DataPtr Restore(const DataPtr& array, const TypePtr& type) {
  if (array->type == type || array->type->Equals(*type)) return array;
  switch (type->id()) {
    case arrow::Type::EXTENSION:
      return Relabel(*Restore(array, StorageOf(type)), type);
    case arrow::Type::TIMESTAMP:
    case arrow::Type::DURATION:
      return Relabel(*array, type);
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return JoinInterval(*array, type);
    default:
      const DataPtr values = type->num_fields() > 0 ? RestoreChildren(*array, *type) : array;
      if (type->num_fields() > 0 && values->type->id() == type->id()) return Relabel(*values, type);
      return OrThrow(CastExactly(arrow::MakeArray(values), type, ""))->data();
  }
}

}  // namespace bowshot::parquet_format

#include "connector/file/write/parts.h"

#include <utility>

#include <arrow/io/interfaces.h>

#include "core/context.h"
#include "core/strings.h"

namespace bowshot::files {
namespace {

// Leaves a little of a file for what its format adds to the blocks.
Room ForBlocks(Room limit) {
  if (limit.bytes != kUnlimited) limit.bytes -= limit.bytes / 32;
  return limit;
}

class OwnPartsWriter final : public Writer {
 public:
  OwnPartsWriter(PartMaker& maker, const Context& context)
      : series_(maker, maker.NewSeries()), builder_(maker.encoding(), context) {}

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    return builder_.Write(batch, series_);
  }

  arrow::Result<Receipt> Finish() override {
    ARROW_RETURN_NOT_OK(builder_.Flush(series_));
    ARROW_RETURN_NOT_OK(series_.EndPart());
    return Receipt();
  }

 private:
  PartSeries series_;
  BlockBuilder builder_;
};

// Where order does not matter, no worker needs to wait for another.
class OwnParts final : public Writers {
 public:
  OwnParts(PartMaker& maker, const Context& context) : maker_(maker), context_(context) {}

  std::unique_ptr<Writer> Open() override {
    return std::make_unique<OwnPartsWriter>(maker_, context_);
  }
  arrow::Status Finish() override { return arrow::Status::OK(); }

 private:
  PartMaker& maker_;
  const Context& context_;
};

class SharedParts final : public Writers {
 public:
  SharedParts(PartMaker& maker, const Context& context)
      : series_(maker, maker.NewSeries()),
        writers_(ShareOutput(maker.encoding(), series_, /*ordered=*/true,
                             ScratchFolderFor(maker.folder()), context)) {}

  std::unique_ptr<Writer> Open() override { return writers_->Open(); }

  arrow::Status Finish() override {
    ARROW_RETURN_NOT_OK(writers_->Finish());
    return series_.EndPart();
  }

 private:
  PartSeries series_;
  const std::unique_ptr<Writers> writers_;
};

}  // namespace

PartMaker::PartMaker(Place folder, const FileEncoding& encoding, Room limit, PartSignal finished)
    : folder_(std::move(folder)),
      encoding_(encoding),
      limit_(ForBlocks(limit)),
      finished_(std::move(finished)),
      prefix_(RandomHex(12) + '-') {}

Room PartSeries::room() const {
  const Room limit = maker_.limit_;
  return {limit.rows - part_.rows,
          limit.bytes == kUnlimited ? kUnlimited : limit.bytes - part_.file.size};
}

arrow::Status PartSeries::Append(BlockEncoder& block, int64_t rows) {
  if (rows > room().rows || block.bytes() > room().bytes) ARROW_RETURN_NOT_OK(EndPart());
  if (!file_) ARROW_RETURN_NOT_OK(BeginPart());
  ARROW_RETURN_NOT_OK(file_->Append(block));
  part_.rows += rows;
  ARROW_ASSIGN_OR_RAISE(part_.file.size, stream_->Tell());
  // To fill the last of a part would take ever smaller blocks.
  const bool full = room().rows == 0 || room().bytes < maker_.limit_.bytes / 8;
  return full ? EndPart() : arrow::Status::OK();
}

arrow::Status PartSeries::BeginPart() {
  part_.number = maker_.next_number_++;
  part_.file = {maker_.folder_ / (maker_.prefix_ + std::to_string(part_.number) + ".tmp"),
                Entry::Kind::kFile};
  ARROW_ASSIGN_OR_RAISE(stream_, maker_.folder_.store->Create(part_.file.path));
  return maker_.encoding_.NewFile(stream_).Value(&file_);
}

arrow::Status PartSeries::EndPart() {
  if (!file_) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(file_->Finish());
  ARROW_ASSIGN_OR_RAISE(part_.file.size, stream_->Tell());
  ARROW_RETURN_NOT_OK(stream_->Close());
  file_.reset();
  stream_.reset();
  return maker_.finished_(
      std::exchange(part_, {.partition = part_.partition, .series = part_.series}));
}

std::unique_ptr<Writers> WriteParts(PartMaker& maker, bool ordered, const Context& context) {
  if (ordered && context.threads() > 1) return std::make_unique<SharedParts>(maker, context);
  return std::make_unique<OwnParts>(maker, context);
}

}  // namespace bowshot::files

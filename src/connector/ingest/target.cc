#include "connector/ingest/target.h"

#include <string>
#include <utility>

#include <arrow/type.h>

#include "bowshot/ingest.h"
#include "connector/ingest/settings.h"
#include "connector/ingest/zerobus_types.h"
#include "core/context.h"
#include "core/error.h"
#include "core/location.h"
#include "core/types.h"

namespace bowshot::ingest {
namespace {

// Rows cannot be taken back, so each way of failing says how many have arrived.
class StreamSink final : public Sink {
 public:
  StreamSink(std::unique_ptr<ArrowStream> stream, std::string name, Context& context)
      : stream_(std::move(stream)), name_(std::move(name)), context_(context) {}

  ~StreamSink() override {
    if (!concluded_) context_.Notice(name_ + ": " + Abandon());
  }

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override {
    return std::make_unique<StreamWriter>(*this);
  }

  arrow::Status Commit(std::span<const Receipt> /*receipts*/, const StagedCheck&) override {
    ARROW_RETURN_NOT_OK(Explain(stream_->Close()));
    concluded_ = true;
    return arrow::Status::OK();
  }

 private:
  class StreamWriter final : public Writer {
   public:
    explicit StreamWriter(StreamSink& sink) : sink_(sink) {}

    arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      return sink_.Explain(sink_.stream_->Ingest(batch).status());
    }
    arrow::Result<Receipt> Finish() override { return Receipt(); }

   private:
    StreamSink& sink_;
  };

  // Ends the stream, so that the counts are final.
  std::string Abandon() {
    stream_->Abort();
    const auto [durable, in_doubt] = stream_->counts();
    std::string text =
        std::to_string(durable) + (durable == 1 ? " row is" : " rows are") + " durable";
    if (in_doubt > 0) text += ", and up to " + std::to_string(in_doubt) + " more may be";
    return text;
  }

  arrow::Status Explain(const arrow::Status& status) {
    // The message of a stopped run is never shown. The destructor speaks for it.
    if (status.ok() || context_.stop().stop_requested()) return status;
    concluded_ = true;
    return status.WithMessage(name_, ": ", status.message(), ". ", Abandon());
  }

  const std::unique_ptr<ArrowStream> stream_;
  const std::string name_;
  Context& context_;
  bool concluded_ = false;
};

class StreamTarget final : public Target {
 public:
  StreamTarget(TargetSettings settings, std::string name, Context& context)
      : settings_(std::move(settings)), name_(std::move(name)), context_(context) {}

  TargetTraits traits() const override { return {.can_discard = false}; }

  arrow::Result<std::shared_ptr<arrow::Scalar>> Watermark() override {
    return UsageError("a stream cannot tell which rows it holds");
  }

  arrow::Result<Landing> Accept(const std::shared_ptr<arrow::Schema>& offered) override {
    Landing landing{.lanes = {.bulk = "Flight DoPut"}, .max_writers = 1};
    arrow::FieldVector fields = offered->fields();
    for (auto& field : fields) {
      if (settings_.zerobus) {
        ARROW_ASSIGN_OR_RAISE(field, ZerobusField(*field));
      } else {
        field = field->WithType(PlainType(field->type()));
      }
      landing.type_names.push_back(field->type()->ToString());
    }
    landing.schema = schema_ = arrow::schema(std::move(fields));
    return landing;
  }

  arrow::Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& /*request*/) override {
    if (std::exchange(opened_, true)) {
      return arrow::Status::Invalid(
          "a column's type changed while it was read, and a stream cannot start over. Give the "
          "type with --columns");
    }
    settings_.options.stream.stop = context_.stop();
    auto stream = ArrowStream::Open(settings_.destination, schema_, settings_.options);
    ARROW_RETURN_NOT_OK(Within(name_, stream.status()));
    return std::make_unique<StreamSink>(std::move(stream).ValueUnsafe(), name_, context_);
  }

 private:
  TargetSettings settings_;
  const std::string name_;
  Context& context_;
  std::shared_ptr<arrow::Schema> schema_;
  bool opened_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Target>> OpenTarget(const Location& location,
                                                  const TargetRequest& request, Context& context) {
  const Mode mode = context.job().mode;
  if (mode != Mode::kCreate && mode != Mode::kAppend && mode != Mode::kSnapshot) {
    return UsageError("a stream can only add rows, so its --mode is append or snapshot");
  }
  ARROW_ASSIGN_OR_RAISE(auto settings, TargetSettings::Of(location, request.table, context));
  return std::make_unique<StreamTarget>(std::move(settings), location.display, context);
}

}  // namespace bowshot::ingest

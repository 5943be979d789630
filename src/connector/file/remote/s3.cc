// OpenS3() of object_store.h.

#include <cstdlib>
#include <new>
#include <utility>

#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/RetryStrategy.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/sts/STSClient.h>

#include "connector/file/remote/object_store.h"
#include "connector/file/remote/settings.h"
#include "core/error.h"

namespace bowshot::files {
namespace {

using arrow::fs::S3Options;
using StreamPtr = std::shared_ptr<arrow::io::OutputStream>;

constexpr int kAttempts = 5;
constexpr int kConnectSeconds = 10;
constexpr int kSilentSeconds = 60;
constexpr int64_t kPartBytes = 10 << 20;  // Arrow's. A smaller object takes one request.
constexpr int64_t kLargestCopy = int64_t{5} << 30;

// Arrow's stream queues parts without limit, and completes its upload when it is destroyed.
class S3Upload final : public arrow::io::OutputStream {
 public:
  S3Upload(ObjectStore& store, std::string path, StreamPtr stream, bool leaves_trace)
      : store_(store),
        path_(std::move(path)),
        stream_(std::move(stream)),
        leaves_trace_(leaves_trace) {}

  ~S3Upload() override {
    if (stream_->closed()) return;
    // A part that arrived after the abort would be kept.
    std::ignore = stream_->Flush();
    if (stream_->Abort().ok()) return;
    // The stream is still open, and its destructor would publish half a file. So it is leaked.
    std::ignore = new (std::nothrow) StreamPtr(stream_);
  }

  arrow::Status Write(const void* data, int64_t size) override {
    if (leaves_trace_ && written_ + size >= kPartBytes) {
      // Not every server lists the open uploads of a folder, so an empty object names this one.
      leaves_trace_ = false;
      ARROW_RETURN_NOT_OK(WriteWhole(store_, path_, ""));
    }
    if (written_ - sent_ >= 2 * kPartBytes) {
      ARROW_RETURN_NOT_OK(store_.Failure("write", path_, stream_->Flush()));
      sent_ = written_ / kPartBytes * kPartBytes;
    }
    written_ += size;
    return store_.Failure("write", path_, stream_->Write(data, size));
  }

  arrow::Status Close() override {
    ARROW_RETURN_NOT_OK(store_.Failure("write", path_, stream_->Flush()));
    const arrow::Status status = stream_->Close();
    // A stream that fails to close forgets its upload.
    if (!status.ok() && written_ >= kPartBytes) store_.AbortUploads(path_, INT64_MAX);
    return store_.Failure("write", path_, status);
  }

  arrow::Result<int64_t> Tell() const override { return written_; }
  bool closed() const override { return stream_->closed(); }

 private:
  ObjectStore& store_;
  const std::string path_;
  const StreamPtr stream_;
  bool leaves_trace_;
  int64_t written_ = 0;
  int64_t sent_ = 0;
};

Aws::S3::S3ClientConfiguration ConfigurationOf(const S3Options& options,
                                               const std::string& region) {
  Aws::S3::S3ClientConfiguration configuration(/*useSmartDefaults=*/true,
                                               options.smart_defaults.c_str(),
                                               /*shouldDisableIMDS=*/true);
  configuration.region = region;
  configuration.endpointOverride = options.endpoint_override;
  configuration.useVirtualAddressing = options.endpoint_override.empty();
  configuration.scheme =
      options.scheme == "http" ? Aws::Http::Scheme::HTTP : Aws::Http::Scheme::HTTPS;
  configuration.caFile = options.tls_ca_file_path;
  configuration.connectTimeoutMs = kConnectSeconds * 1000;
  configuration.requestTimeoutMs = kSilentSeconds * 1000;
  configuration.retryStrategy = std::make_shared<Aws::Client::StandardRetryStrategy>(kAttempts);
  return configuration;
}

class S3Store final : public ObjectStore {
 public:
  S3Store(const std::shared_ptr<arrow::fs::S3FileSystem>& files, const S3Options& options)
      : ObjectStore(files, "s3", options.endpoint_override),
        client_(options.credentials_provider, nullptr, ConfigurationOf(options, files->region())) {}

  arrow::Result<StreamPtr> Create(const std::string& path) override { return Open(path, true); }
  arrow::Result<StreamPtr> Upload(const std::string& path) override { return Open(path, false); }

  // Arrow would take three requests, and leave a marker for the folder.
  arrow::Status Remove(const std::string& path) override {
    const auto [bucket, key] = BucketAndKey(path);
    const auto outcome =
        client_.DeleteObject(Aws::S3::Model::DeleteObjectRequest().WithBucket(bucket).WithKey(key));
    if (outcome.IsSuccess() ||
        outcome.GetError().GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY) {
      return arrow::Status::OK();
    }
    return Failure("remove", path, arrow::Status::IOError(outcome.GetError().GetMessage()));
  }

  void AbortUploads(const std::string& path, int64_t time) override {
    const auto [bucket, key] = BucketAndKey(path);
    const auto listing = client_.ListMultipartUploads(
        Aws::S3::Model::ListMultipartUploadsRequest().WithBucket(bucket).WithPrefix(key));
    if (!listing.IsSuccess()) return;
    for (const auto& upload : listing.GetResult().GetUploads()) {
      if (upload.GetKey() != key || upload.GetInitiated().Millis() >= time / 1000) continue;
      client_.AbortMultipartUpload(Aws::S3::Model::AbortMultipartUploadRequest()
                                       .WithBucket(bucket)
                                       .WithKey(key)
                                       .WithUploadId(upload.GetUploadId()));
    }
  }

 private:
  arrow::Status Copy(const Entry& from, const std::string& to) override {
    return from.size <= kLargestCopy ? ObjectStore::Copy(from, to) : CopyByUpload(from, to);
  }

  arrow::Result<StreamPtr> Open(const std::string& path, bool leaves_trace) {
    const auto stream = files().OpenOutputStream(path);
    ARROW_RETURN_NOT_OK(Failure("write", path, stream.status()));
    return std::make_shared<S3Upload>(*this, path, *stream, leaves_trace);
  }

  const Aws::S3::S3Client client_;
};

arrow::Status SetCredentials(const Settings& settings, const Location& location,
                             S3Options& options) {
  const std::string id = location.user.empty() ? settings.Get("access_key_id") : location.user;
  const std::string secret = location.password.value_or(settings.Secret("secret_access_key"));
  const std::string role = settings.Get("role_arn");
  const std::string profile = settings.Get("profile");
  if (id.empty() != secret.empty()) {
    return UsageError("give an S3 URL both access_key_id and secret_access_key, or neither");
  }
  if (settings.Flag("anonymous")) {
    options.ConfigureAnonymousCredentials();
  } else if (!id.empty()) {
    options.ConfigureAccessKey(id, secret, settings.Secret("session_token"));
  } else if (!profile.empty()) {
    Aws::Client::ClientConfiguration::CredentialProviderConfiguration chain;
    chain.profile = profile;
    chain.region = options.region;
    options.credentials_provider =
        std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(chain);
  } else {
    options.ConfigureDefaultCredentials();
  }
  if (role.empty()) return arrow::Status::OK();
  Aws::Client::ClientConfiguration sts(/*useSmartDefaults=*/true, "standard",
                                       /*shouldDisableIMDS=*/true);
  sts.region = options.region;
  sts.endpointOverride = settings.Get("", {"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"});
  options.ConfigureAssumeRoleCredentials(
      role, "bowshot", "", options.load_frequency,
      std::make_shared<Aws::STS::STSClient>(options.credentials_provider, sts));
  return arrow::Status::OK();
}

arrow::Status StartSdk() {
  ARROW_RETURN_NOT_OK(arrow::fs::EnsureS3Initialized());
  // The first filesystem makes static objects that finalising uses. They are destroyed after the
  // exit handlers that are registered later than they were made.
  S3Options idle = S3Options::Anonymous();
  idle.region = "us-east-1";
  ARROW_RETURN_NOT_OK(arrow::fs::S3FileSystem::Make(idle));
  std::atexit([] { std::ignore = arrow::fs::EnsureS3Finalized(); });
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<std::shared_ptr<Store>> OpenS3(const Location& location, Context& context) {
  const Settings settings(location, context);
  ARROW_RETURN_NOT_OK(settings.Check({"region", "endpoint", "access_key_id", "secret_access_key",
                                      "session_token", "profile", "role_arn", "anonymous"}));
  ARROW_ASSIGN_OR_RAISE(
      const Endpoint endpoint,
      Endpoint::Parse(settings.Get("endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"})));
  static const arrow::Status started = StartSdk();
  ARROW_RETURN_NOT_OK(started);

  S3Options options;
  options.scheme = endpoint.scheme;
  options.endpoint_override = endpoint.authority + endpoint.path;
  options.region = settings.Get("region", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (options.region.empty()) {
    const auto region = endpoint.authority.empty() ? arrow::fs::ResolveS3BucketRegion(location.host)
                                                   : std::string("us-east-1");
    ARROW_RETURN_NOT_OK(Within("cannot find the region of " + location.display, region.status()));
    options.region = *region;
  }
  options.tls_ca_file_path = settings.Get("", {"AWS_CA_BUNDLE"});
  options.connect_timeout = kConnectSeconds;
  options.request_timeout = kSilentSeconds;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsStandardRetryStrategy(kAttempts);
  options.allow_delayed_open = true;
  ARROW_RETURN_NOT_OK(SetCredentials(settings, location, options));
  ARROW_ASSIGN_OR_RAISE(const auto files, arrow::fs::S3FileSystem::Make(options));
  return std::make_shared<S3Store>(files, options);
}

}  // namespace bowshot::files

// OpenAzure() of object_store.h.

#include <algorithm>
#include <future>
#include <map>
#include <utility>
#include <vector>

#include <arrow/filesystem/azurefs.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>
#include <azure/core/base64.hpp>
#include <azure/storage/blobs/blob_service_client.hpp>
#include <azure/storage/blobs/block_blob_client.hpp>

#include "connector/file/remote/object_store.h"
#include "connector/file/remote/settings.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::files {
namespace {

namespace blobs = Azure::Storage::Blobs;
using arrow::fs::AzureOptions;
using StreamPtr = std::shared_ptr<arrow::io::OutputStream>;

constexpr size_t kBlockBytes = 10 << 20;

template <typename Call>
arrow::Status Caught(Call call) {
  try {
    call();
    return arrow::Status::OK();
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return arrow::Status::IOError(message.substr(0, message.find("\nRequestId")));
  }
}

// Arrow's stream empties the blob as it opens. This one stages blocks, which nobody sees until
// their list is committed, and which the service drops by itself if that never happens.
class BlockUpload final : public arrow::io::OutputStream {
 public:
  BlockUpload(const ObjectStore& store, std::string path, blobs::BlockBlobClient blob)
      : store_(store), path_(std::move(path)), blob_(std::move(blob)) {}

  arrow::Status Write(const void* data, int64_t size) override {
    written_ += size;
    for (const auto *next = static_cast<const uint8_t*>(data), *end = next + size; next < end;) {
      const size_t taken = std::min<size_t>(end - next, kBlockBytes - block_.size());
      block_.insert(block_.end(), next, next + taken);
      next += taken;
      if (block_.size() == kBlockBytes) ARROW_RETURN_NOT_OK(StageBlock());
    }
    return arrow::Status::OK();
  }

  arrow::Status Close() override {
    if (!ids_.empty() && !block_.empty()) ARROW_RETURN_NOT_OK(StageBlock());
    ARROW_RETURN_NOT_OK(AwaitBlock());
    ARROW_RETURN_NOT_OK(store_.Failure("write", path_, Caught([&] {
                                         Azure::Core::IO::MemoryBodyStream whole(block_);
                                         ids_.empty() ? void(blob_.Upload(whole))
                                                      : void(blob_.CommitBlockList(ids_));
                                       })));
    closed_ = true;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Tell() const override { return written_; }
  bool closed() const override { return closed_; }

 private:
  // One block travels while the next fills.
  arrow::Status StageBlock() {
    ARROW_RETURN_NOT_OK(AwaitBlock());
    const std::string name = RandomHex(24);  // All of a blob's must have one length.
    ids_.push_back(Azure::Core::Convert::Base64Encode({name.begin(), name.end()}));
    staging_ =
        std::async(std::launch::async, [this, id = ids_.back(), block = std::exchange(block_, {})] {
          Azure::Core::IO::MemoryBodyStream body(block);
          return Caught([&] { blob_.StageBlock(id, body); });
        });
    block_.reserve(kBlockBytes);
    return arrow::Status::OK();
  }

  arrow::Status AwaitBlock() {
    return staging_.valid() ? store_.Failure("write", path_, staging_.get()) : arrow::Status::OK();
  }

  const ObjectStore& store_;
  const std::string path_;
  const blobs::BlockBlobClient blob_;
  std::vector<std::string> ids_;
  std::vector<uint8_t> block_;
  int64_t written_ = 0;
  bool closed_ = false;
  std::future<arrow::Status> staging_;  // Last, since its destruction waits for the block.
};

class AzureStore final : public ObjectStore {
 public:
  AzureStore(std::shared_ptr<arrow::fs::FileSystem> files, std::string server,
             std::unique_ptr<blobs::BlobServiceClient> service)
      : ObjectStore(std::move(files), "az", std::move(server)), service_(std::move(service)) {}

  arrow::Result<StreamPtr> Upload(const std::string& path) override {
    return std::make_shared<BlockUpload>(*this, path, Blob(path));
  }

  // Arrow would leave a marker for the folder.
  arrow::Status Remove(const std::string& path) override {
    return Failure("remove", path, Caught([&] { Blob(path).DeleteIfExists(); }));
  }

 private:
  blobs::BlockBlobClient Blob(const std::string& path) const {
    const auto [container, name] = BucketAndKey(path);
    return service_->GetBlobContainerClient(container).GetBlockBlobClient(name);
  }

  const std::unique_ptr<blobs::BlobServiceClient> service_;
};

struct Account {
  std::string name;
  std::string key;
  std::string sas;
  std::string endpoint;
};

Account ParseConnectionString(std::string_view text) {
  std::map<std::string, std::string> values;
  for (const std::string& pair : SplitList(text, ';')) {
    const size_t equals = pair.find('=');
    if (equals != std::string::npos)
      values[Lower(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
  Account account{values["accountname"], values["accountkey"], values["sharedaccesssignature"],
                  values["blobendpoint"]};
  if (account.endpoint.empty() && !values["endpointsuffix"].empty()) {
    account.endpoint = account.name + ".blob." + values["endpointsuffix"];
  }
  return account;
}

// Whatever the URL says of the account or its credentials keeps the environment from saying it.
Account AccountOf(const Settings& settings) {
  const auto given = [&](const char* parameter) { return !settings.Get(parameter).empty(); };
  const bool has_credentials =
      given("account_key") || given("sas_token") || given("connection_string");
  Account account =
      ParseConnectionString(has_credentials || given("account")
                                ? settings.Secret("connection_string")
                                : settings.Secret("", {"AZURE_STORAGE_CONNECTION_STRING"}));
  const auto complete = [&](std::string& value, const char* parameter,
                            std::initializer_list<const char*> variables) {
    if (given(parameter) || value.empty()) value = settings.Get(parameter, variables);
  };
  complete(account.name, "account", {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
  complete(account.endpoint, "endpoint", {"AZURE_STORAGE_SERVICE_ENDPOINT"});
  complete(account.key, "account_key", {});
  complete(account.sas, "sas_token", {});
  if (account.key.empty() && account.sas.empty()) {
    account.key = settings.Get("", {"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
    account.sas = settings.Get("", {"AZURE_STORAGE_SAS_TOKEN"});
  }
  return account;
}

// An endpoint names the account first in its host, or else in its path, as emulators do.
arrow::Status SetEndpoint(const Account& account, AzureOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const Endpoint endpoint, Endpoint::Parse(account.endpoint));
  options.account_name = account.name;
  if (options.account_name.empty()) {
    options.account_name = endpoint.path.empty()
                               ? endpoint.authority.substr(0, endpoint.authority.find('.'))
                               : endpoint.path.substr(1);
  }
  if (options.account_name.empty()) {
    return UsageError("name the storage account, with ?account=NAME or AZURE_STORAGE_ACCOUNT");
  }
  if (endpoint.authority.empty()) return arrow::Status::OK();
  const bool in_host =
      endpoint.path.empty() && endpoint.authority.starts_with(options.account_name + '.');
  options.blob_storage_authority =
      endpoint.authority.substr(in_host ? options.account_name.size() : 0);
  options.dfs_storage_authority = options.blob_storage_authority;
  if (options.dfs_storage_authority.starts_with(".blob."))
    options.dfs_storage_authority.replace(1, 4, "dfs");
  options.blob_storage_scheme = options.dfs_storage_scheme = endpoint.scheme;
  return arrow::Status::OK();
}

// Arrow's messages quote whole URLs.
void HideSignature(std::string_view sas, Context& context) {
  for (const std::string& pair : SplitList(sas, '&')) {
    if (!pair.starts_with("sig=")) continue;
    const std::string plain = arrow::util::UriUnescape(pair.substr(4));
    for (std::string spelling : {pair.substr(4), plain, arrow::util::UriEscape(plain)}) {
      context.AddSecret(std::move(spelling));
    }
  }
}

}  // namespace

arrow::Result<std::shared_ptr<Store>> OpenAzure(const Location& location, Context& context) {
  const Settings settings(location, context);
  ARROW_RETURN_NOT_OK(settings.Check(
      {"account", "account_key", "sas_token", "connection_string", "endpoint", "anonymous"}));
  Account account = AccountOf(settings);
  if (account.sas.starts_with('?')) account.sas.erase(0, 1);
  context.AddSecret(account.key);
  HideSignature(account.sas, context);

  AzureOptions options;
  ARROW_RETURN_NOT_OK(SetEndpoint(account, options));
  if (settings.Flag("anonymous")) {
    ARROW_RETURN_NOT_OK(options.ConfigureAnonymousCredential());
  } else if (!account.key.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureAccountKeyCredential(account.key));
  } else if (!account.sas.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureSASCredential('?' + account.sas));
  } else if (options.blob_storage_scheme == "http") {
    return UsageError(
        "an Azure endpoint without TLS needs account_key, sas_token or anonymous=true");
  }
  ARROW_ASSIGN_OR_RAISE(auto files, arrow::fs::AzureFileSystem::Make(options));
  ARROW_ASSIGN_OR_RAISE(auto service, options.MakeBlobServiceClient());
  return std::make_shared<AzureStore>(
      std::move(files), options.AccountBlobUrl(options.account_name), std::move(service));
}

}  // namespace bowshot::files

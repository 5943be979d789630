#include <memory>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>
#include <parquet/schema.h>

#include "format/parquet/write/string_dictionary.h"
#include "format/parquet/write/strings.h"
#include "format/parquet/write/value_encoder.h"

namespace bowshot::parquet_format {
namespace {

void Hash(const Strings& values, PoolVector<uint64_t>& hashes) {
  for (int64_t i = 0; i < values.count; ++i) {
    hashes.Push(BloomHash(values[i].data(), std::ssize(values[i])));
  }
}

// BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY and INT96. While the dictionary is in use only keys are
// staged, so a repeated string is never copied.
class StringEncoder : public ValueEncoder {
 public:
  StringEncoder(const Leaf& leaf, Workspace& workspace)
      : leaf_(leaf),
        workspace_(workspace),
        fixed_size_(leaf.descriptor->physical_type() != parquet::Type::BYTE_ARRAY),
        state_(workspace.options.dictionary ? State::kKeys : State::kValues),
        dictionary_(workspace.options.pool),
        keys_(workspace.options.pool),
        staged_(workspace.options.pool),
        key_at_(workspace.options.pool) {}

  void Add(const DataPtr& array, const Selection& values) override {
    if (leaf_.keyed && state_ == State::kKeys) return AddKeys(array, values);
    const Strings strings = SelectStrings(leaf_, *array, values, workspace_);
    string_bytes_ += strings.bytes();
    if (state_ == State::kValues) return staged_.Append(strings);
    dictionary_.Encode(strings, keys_.Extend(strings.count));
    seen_ += strings.count;
    if (TooManyDistinct(dictionary_.size(), seen_, kMaxDictionarySize, workspace_) ||
        dictionary_.values().bytes() > workspace_.dictionary_bytes) {
      GiveUpDictionary();
    }
  }

  int64_t staged_bytes() const override { return keys_.bytes() + staged_.bytes(); }
  int64_t memory() const override {
    // Writing the dictionary takes two more copies of it.
    return keys_.memory() + staged_.memory() + key_at_.memory() + dictionary_.memory() +
           2 * dictionary_.values().bytes();
  }
  bool page_must_end() const override { return state_ == State::kLastKeys; }

  EncodedValues EncodePage(int pages_left, Bytes& page) override {
    // A chunk of one page whose values hardly repeat is smaller without a dictionary.
    if (state_ == State::kKeys && !leaf_.keyed && pages_left == 1 && seen_ == keys_.size() &&
        dictionary_.size() > kFewValues && dictionary_.size() * 4 > seen_ * 3) {
      GiveUpDictionary();
    }
    return state_ == State::kValues ? EncodeValues(page) : EncodeStagedKeys(page);
  }

  void Clear() override {
    staged_.Clear();
    keys_.Truncate(0);
    if (state_ == State::kLastKeys) {
      keys_.Take();
      state_ = State::kValues;
    }
  }

  int32_t EncodeDictionary(Bytes& page) const override {
    const StringList& values = dictionary_.values();
    if (fixed_size_) {
      page.Append(values.data().data(), std::ssize(values.data()));
    } else {
      values.EncodePlain(page);
    }
    return static_cast<int32_t>(dictionary_.size());
  }

  void HashStaged(PoolVector<uint64_t>& hashes) const override { Hash(staged_.view(), hashes); }
  void HashDictionary(PoolVector<uint64_t>& hashes) const override {
    Hash(dictionary_.values().view(), hashes);
  }

  std::optional<int64_t> string_bytes() const override {
    return fixed_size_ ? std::nullopt : std::optional(string_bytes_);
  }

 private:
  enum class State { kKeys, kLastKeys, kValues };

  static constexpr uint32_t kUnknown = ~uint32_t{0};
  static constexpr int64_t kFewValues = 64;
  // An input dictionary up to this size goes out whole, which keeps the order of categories.
  static constexpr int64_t kMostCategories = 4096;

  void GiveUpDictionary() {
    dictionary_.Close();
    const bool first_page = seen_ == keys_.size();
    if (!first_page || string_bytes_ > 2 * workspace_.page_bytes) {
      state_ = State::kLastKeys;
      return;
    }
    const Strings known = dictionary_.values().view();
    for (const uint32_t key : keys_.span()) staged_.Push(known[key]);
    keys_.Take();
    dictionary_.Clear();
    state_ = State::kValues;
  }

  // Translates positions in an input dictionary, looking each of its values up at most once.
  void AddKeys(const DataPtr& input, const Selection& values) {
    if (input_.lock() != input) Adopt(input);
    uint32_t* keys = keys_.Extend(values.count);
    uint32_t* key_at = key_at_.data();
    values.Shifted(-input->offset).ForEach([&](int64_t i, int64_t index) {
      if (key_at[index] == kUnknown) [[unlikely]] {
        key_at[index] = LookUp(*input, index);
      }
      keys[i] = key_at[index];
    });
    const int32_t* offsets = dictionary_.values().view().offsets;
    int64_t bytes = 0;
    for (int64_t i = 0; i < values.count; ++i) bytes += offsets[keys[i] + 1] - offsets[keys[i]];
    string_bytes_ += bytes;
  }

  void Adopt(const DataPtr& input) {
    input_ = input;
    std::fill_n(key_at_.Reset(input->length), input->length, kUnknown);
    if (input->length > kMostCategories) return;
    for (int64_t index = 0; index < input->length; ++index) {
      if (dictionary_.values().bytes() > workspace_.dictionary_bytes) return;
      if (input->IsValid(index)) key_at_[index] = LookUp(*input, index);
    }
  }

  uint32_t LookUp(const arrow::ArrayData& input, int64_t index) {
    return dictionary_.KeyOf(SelectStrings(leaf_, input, {input.offset + index, 1}, workspace_)[0]);
  }

  // Returns the staged keys, without repeats if that makes them fewer.
  std::span<const uint32_t> KeysInUse() {
    const int64_t size = dictionary_.size();
    if (size >= keys_.size()) return keys_.span();
    uint32_t* used = workspace_.keys.Reset(size);
    std::fill_n(used, size, 0);
#pragma GCC unroll 4
    for (const uint32_t key : keys_.span()) used[key] = 1;
    size_t count = 0;
    for (uint32_t key = 0; key < size; ++key) {
      const uint32_t in_use = used[key];
      used[count] = key;
      count += in_use;
    }
    return {used, count};
  }

  EncodedValues EncodeStagedKeys(Bytes& page) {
    EncodedValues encoded{parquet::Encoding::RLE_DICTIONARY,
                          dictionary_.values().FindBounds(leaf_.order, KeysInUse())};
    EncodeKeys(keys_.span(), dictionary_.size(), page);
    return encoded;
  }

  EncodedValues EncodeValues(Bytes& page) {
    auto bounds = staged_.FindBounds(leaf_.order);
    if (fixed_size_) return {parquet::Encoding::PLAIN, std::move(bounds), staged_.data()};
    // libparquet cannot read delta-encoded lengths back into a dictionary.
    if (leaf_.keyed || workspace_.options.compat || staged_.size() < kFewValues) {
      staged_.EncodePlain(page);
      return {parquet::Encoding::PLAIN, std::move(bounds)};
    }
    staged_.EncodeDeltaLengths(workspace_.keys, page);
    return {parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY, std::move(bounds), staged_.data()};
  }

  const Leaf& leaf_;
  Workspace& workspace_;
  const bool fixed_size_;
  State state_;
  int64_t seen_ = 0;
  int64_t string_bytes_ = 0;

  StringDictionary dictionary_;
  PoolVector<uint32_t> keys_;
  StringList staged_;

  std::weak_ptr<arrow::ArrayData> input_;  // The last input dictionary,
  PoolVector<uint32_t> key_at_;            // and our key for each of its values.
};

}  // namespace

std::unique_ptr<ValueEncoder> MakeStringEncoder(const Leaf& leaf, Workspace& workspace) {
  return std::make_unique<StringEncoder>(leaf, workspace);
}

}  // namespace bowshot::parquet_format

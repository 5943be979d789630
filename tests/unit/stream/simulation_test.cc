// Runs the core against a seeded server that acknowledges in part, drops calls and rotates.

#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "ingest/stream/stream.h"

namespace bowshot::stream {
namespace {

using Ids = std::vector<int64_t>;  // One for each unit.

constexpr int64_t kBudget = 2000;

Frame FrameOf(Ids ids) {
  const auto owner = std::make_shared<Ids>(std::move(ids));
  return {{owner, reinterpret_cast<const char*>(owner->data())},
          owner->size() * sizeof(int64_t),
          std::ssize(*owner)};
}

Ids IdsOf(const Frame& frame) {
  Ids ids(frame.units);
  std::memcpy(ids.data(), frame.data.get(), frame.size);
  return ids;
}

class IdEncoder final : public Encoder {
 public:
  std::string Stamp(const Frame&, int64_t offset) const override { return std::to_string(offset); }

  Result<Frames> DropUnits(const Frame& frame, int64_t units) const override {
    const Ids ids = IdsOf(frame);
    Frames frames = {FrameOf({ids.begin() + units, ids.end()})};
    return frames;
  }

  std::optional<Frame> Join(std::span<const Frame> frames) const override {
    Ids ids;
    for (const Frame& frame : frames) std::ranges::copy(IdsOf(frame), std::back_inserter(ids));
    return FrameOf(ids);
  }
};

// An ack is a count, after a "!" if it asks for a rotation.
Result<Ack> ReadAck(std::string_view message, const Outstanding&) {
  const bool rotate = message.starts_with('!');
  return Ack{std::stoll(std::string(message.substr(rotate))),
             rotate ? std::optional(Duration(4)) : std::nullopt};
}

struct Server {
  std::mt19937_64 random;
  bool exactly_once = false;

  std::mutex mutex;
  std::condition_variable woken;
  Ids stored;            // Each unit at its position, once.
  int64_t told = 0;      // How many of them the client has heard of.
  int64_t repeated = 0;  // Units that were stored a second time.

  bool Chance(int percent) { return static_cast<int>(random() % 100) < percent; }
};

class Call final : public Wire {
 public:
  explicit Call(Server& server) : server_(server), base_(server.told) {}

  void Send(std::string_view head, const Frame& frame, bool more) override {
    const std::lock_guard lock(server_.mutex);
    EXPECT_FALSE(sending_ || half_closed_);
    EXPECT_EQ(head, std::to_string(messages_++));
    for (const int64_t id : IdsOf(frame)) received_.push_back(id);
    if (!more) flushed_ = std::ssize(received_);
    EXPECT_LE((std::ssize(received_) - acked_) * int64_t{sizeof(int64_t)}, kBudget);
    sending_ = true;
  }

  void CloseSend() override {
    const std::lock_guard lock(server_.mutex);
    EXPECT_FALSE(sending_ || half_closed_);
    flushed_ = std::ssize(received_);
    half_closed_ = true;
  }

  Event Next(Clock::time_point deadline) override {
    std::unique_lock lock(server_.mutex);
    Store(stored_ + static_cast<int64_t>(server_.random() % (flushed_ - stored_ + 1)));
    if (server_.Chance(3)) return Ended{Error{Error::Kind::kRetryable, "dropped"}};
    if (server_.Chance(1)) return Ended{};
    if (server_.Chance(1)) mute_ = true;
    if (sending_ && (acked_ == flushed_ || mute_ || server_.Chance(70))) {
      sending_ = false;
      return Sent{};
    }
    if (!mute_ && server_.Chance(3)) return Received{std::to_string(acked_ / 2)};
    if (!mute_ && acked_ < flushed_) {
      acked_ += static_cast<int64_t>(server_.random() % (stored_ - acked_ + 1));
      server_.told = base_ + acked_;
      return Received{(server_.Chance(4) ? "!" : "") + std::to_string(acked_)};
    }
    if (half_closed_ && !mute_) return Ended{};
    deadline = std::min(deadline, Clock::now() + std::chrono::hours(1));  // Or it may overflow.
    server_.woken.wait_until(lock, deadline, [&] { return std::exchange(wake_, false); });
    return Idle{};
  }

  void Wake() override {
    const std::lock_guard lock(server_.mutex);
    wake_ = true;
    server_.woken.notify_all();
  }

 private:
  void Store(int64_t end) {
    for (; stored_ < end; ++stored_) {
      if (base_ + stored_ == std::ssize(server_.stored)) {
        server_.stored.push_back(received_[stored_]);
      } else {
        EXPECT_EQ(server_.stored[base_ + stored_], received_[stored_]);
        ++server_.repeated;
      }
    }
  }

  Server& server_;
  const int64_t base_;  // A call must begin with the first unit that was never acknowledged.
  Ids received_;
  int64_t messages_ = 0;
  int64_t flushed_ = 0;
  int64_t stored_ = 0;
  int64_t acked_ = 0;
  bool sending_ = false;
  bool half_closed_ = false;
  bool mute_ = false;
  bool wake_ = false;
};

Protocol ProtocolOf(Server& server) {
  return {std::make_shared<IdEncoder>(), ReadAck,
          [&server](const OpenRequest& request) -> Result<Opened> {
            const std::lock_guard lock(server.mutex);
            EXPECT_EQ(request.durable_units, server.told);
            if (server.Chance(20)) return Error{Error::Kind::kRetryable, "refused"};
            if (!server.exactly_once) return Opened{std::make_unique<Call>(server)};
            server.told = std::ssize(server.stored);
            return Opened{std::make_unique<Call>(server), server.told};
          }};
}

// Ingests items of unique ids with wrong estimates, and returns those admitted by their offsets.
std::map<int64_t, Ids> Produce(Stream& stream, Server& server, uint64_t seed, int64_t next_id) {
  std::mt19937_64 random(seed);
  std::map<int64_t, Ids> admitted;
  for (int item = 0; item < 25; ++item) {
    Ids ids;
    Frames frames(1 + random() % 3);
    for (Frame& frame : frames) {
      Ids part(1 + random() % 20);
      std::iota(part.begin(), part.end(), next_id);
      next_id += std::ssize(part);
      ids.insert(ids.end(), part.begin(), part.end());
      frame = FrameOf(part);
      frame.joinable = random() % 2 == 0;
    }
    const auto estimate = static_cast<int64_t>(random() % 10 == 0 ? 10 * kBudget : random() % 600);
    const Result<int64_t> offset = stream.Ingest(estimate, [&] { return frames; });
    if (const auto* error = std::get_if<Error>(&offset)) {
      EXPECT_EQ(error->message, "the stream is closed");
      break;
    }
    admitted[std::get<int64_t>(offset)] = ids;
    if (random() % 8 == 0) {
      EXPECT_FALSE(stream.WaitForOffset(std::get<int64_t>(offset)));
      const std::lock_guard lock(server.mutex);
      EXPECT_THAT(server.stored, testing::Contains(ids.back()));
    }
  }
  return admitted;
}

// Returns how many units were stored twice.
int64_t Simulate(uint64_t seed, bool exactly_once) {
  SCOPED_TRACE(seed);
  Server server{std::mt19937_64(seed), exactly_once};
  Stream stream(ProtocolOf(server), {.max_bytes = kBudget,
                                     .max_items = 6,
                                     .retries = 1000,
                                     .connect_timeout = Duration(60'000),
                                     .ack_timeout = Duration(3),
                                     .flush_timeout = Duration(60'000),
                                     .drain = Duration(2)});
  EXPECT_FALSE(stream.Start());

  std::array<std::map<int64_t, Ids>, 3> admitted;
  {
    std::array<std::jthread, 3> producers;
    for (int i = 0; i < 3; ++i) {
      producers[i] = std::jthread([&, i] {
        admitted[i] = Produce(stream, server, seed * 3 + i, i * 1'000'000);
        // In some runs the first to finish closes the stream under the others.
        if (seed % 3 == 0) {
          EXPECT_FALSE(stream.Close());
        }
      });
    }
  }
  EXPECT_FALSE(stream.Close());

  admitted[0].merge(admitted[1]);
  admitted[0].merge(admitted[2]);
  Ids expected;
  for (const auto& [offset, ids] : admitted[0])
    expected.insert(expected.end(), ids.begin(), ids.end());
  EXPECT_EQ(server.stored, expected);
  EXPECT_EQ(stream.units().durable, std::ssize(expected));
  EXPECT_EQ(stream.units().sent, std::ssize(expected));
  return server.repeated;
}

TEST(Simulation, EveryUnitArrivesInOrderAndOnlyUnacknowledgedOnesAgain) {
  int64_t repeated = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) repeated += Simulate(seed, /*exactly_once=*/false);
  EXPECT_GT(repeated, 0);
}

TEST(Simulation, NoUnitArrivesTwiceWithAResumeCount) {
  for (uint64_t seed = 100; seed < 200; ++seed) EXPECT_EQ(Simulate(seed, /*exactly_once=*/true), 0);
}

}  // namespace
}  // namespace bowshot::stream

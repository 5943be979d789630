// Reads COPY TO STDOUT straight from the connection's socket, or from its TLS session.
//
// libpq would wake for every 8 kB that the server sends, and allocate and copy every row. So for
// this one statement, while libpq is idle, the protocol is spoken here: a Query message goes out,
// and messages are read up to ReadyForQuery, which leaves the session as libpq believes it to be.

#include <algorithm>
#include <cerrno>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include "connector/postgres/connection.h"
#include "connector/postgres/tuple_stream.h"
#include "core/error.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;

// The bytes of a borrowed connection.
class Channel {
 public:
  explicit Channel(Connection& connection)
      : connection_(connection),
        socket_(PQsocket(connection.get())),
        tls_(static_cast<SSL*>(PQsslStruct(connection.get(), "OpenSSL"))) {}

  Status Write(std::string_view bytes) {
    while (!bytes.empty()) {
      ClearErrors();
      const ssize_t sent = tls_ ? SSL_write(tls_, bytes.data(), Clamp(bytes.size()))
                                : send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent > 0) {
        bytes.remove_prefix(sent);
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const short events, Awaited(sent, POLLOUT));
      ARROW_RETURN_NOT_OK(connection_.Poll(events, -1));
    }
    return Status::OK();
  }

  // Reads at least one byte, and then as many as have arrived.
  arrow::Result<size_t> Read(char* out, size_t size) {
    size_t total = 0;
    while (true) {
      if (drained_) ARROW_RETURN_NOT_OK(AwaitInput());
      ClearErrors();
      const ssize_t got =
          tls_ ? SSL_read(tls_, out + total, Clamp(size - total)) : recv(socket_, out, size, 0);
      drained_ = got <= 0 || (tls_ == nullptr && static_cast<size_t>(got) < size);
      total += std::max<ssize_t>(got, 0);
      // An error that follows data is met again by the next call.
      if (total > 0 && (drained_ || total == size)) {
        received_ += total;
        return total;
      }
      if (got > 0) continue;
      ARROW_ASSIGN_OR_RAISE(awaited_, Awaited(got, POLLIN));
    }
  }

  // Leaves the socket as libpq needs it.
  void Release() { SetLowWater(1); }

 private:
  static int Clamp(size_t size) { return static_cast<int>(std::min<size_t>(size, 1 << 30)); }

  void ClearErrors() const {
    errno = 0;
    if (tls_) ERR_clear_error();
  }

  // After a call that moved nothing: returns what to wait for before the next.
  arrow::Result<short> Awaited(ssize_t result, short events) const {
    if (tls_) {
      const int error = SSL_get_error(tls_, static_cast<int>(result));
      if (error == SSL_ERROR_WANT_READ) return POLLIN;
      if (error == SSL_ERROR_WANT_WRITE) return POLLOUT;
    } else if (result < 0 && (errno == EAGAIN || errno == EINTR)) {
      return events;
    }
    constexpr std::string_view kLost = "lost the connection to the server";
    return Transient(errno == 0 || errno == EAGAIN ? Status::IOError(kLost) : SystemError(kLost));
  }

  // Once a stream is under way, sleeps until much has arrived: waking costs both sides more than
  // decoding does. The last bytes never make up that much, so the wait is a short one.
  Status AwaitInput() {
    constexpr int kManyBytes = 128 << 10;
    constexpr int kPatienceMs = 2;
    if (received_ >= kManyBytes && awaited_ == POLLIN) {
      SetLowWater(kManyBytes);
      ARROW_ASSIGN_OR_RAISE(const bool ready, connection_.Poll(POLLIN, kPatienceMs));
      if (ready) return Status::OK();
      SetLowWater(1);
    }
    return connection_.Poll(awaited_, -1).status();
  }

  void SetLowWater(int bytes) {
    if (std::exchange(low_water_, bytes) == bytes) return;
    setsockopt(socket_, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
  }

  Connection& connection_;
  const int socket_;
  SSL* const tls_;
  bool drained_ = true;  // Nothing more had arrived at the last read.
  short awaited_ = POLLIN;
  int64_t received_ = 0;
  int low_water_ = 1;
};

// An ErrorResponse is a list of fields, each a letter and a text that ends in NUL.
Status ErrorOf(std::string_view fields) {
  ServerError error;
  while (fields.size() > 1) {
    const std::string_view text = fields.substr(1, fields.find('\0', 1) - 1);
    if (fields[0] == 'C') error.code = text;
    if (fields[0] == 'M') error.message = text;
    if (fields[0] == 'D') error.detail = text;
    if (fields[0] == 'H') error.hint = text;
    fields.remove_prefix(std::min(fields.size(), text.size() + 2));
  }
  return error.ToStatus();
}

class CopyStream final : public TupleStream {
 public:
  explicit CopyStream(Connection& connection) : connection_(connection), channel_(connection) {
    tuples_.reserve(kMostTuples);
  }

  Status Start(const std::string& statement) {
    ARROW_RETURN_NOT_OK(connection_.Borrow());
    std::string message = "Q...." + statement + '\0';
    Store(static_cast<int32_t>(message.size() - 1), &message[1]);
    return channel_.Write(message);
  }

  arrow::Result<std::span<Cursor>> Next() override {
    tuples_.clear();
    while (state_ != State::kEnded && tuples_.size() < kMostTuples) {
      // A message is a letter, a length that counts itself, and a body.
      const int64_t size =
          unread_.left() < 5 ? 5 : 1 + int64_t{Load<int32_t>(unread_.position + 1)};
      if (size < 5) return Malformed();
      if (size > unread_.left()) {
        if (!tuples_.empty()) break;
        ARROW_RETURN_NOT_OK(Fill(size));
        continue;
      }
      const char type = *unread_.position;
      const Cursor body{unread_.position + 5, unread_.position + size};
      unread_.position = body.end;
      // The server sends each tuple as one message.
      if (type == 'd' && state_ == State::kTuples && body.left() > 2) [[likely]] {
        tuples_.push_back({body.position + 2, body.end});
      } else {
        ARROW_RETURN_NOT_OK(Handle(type, {body.position, body.end}));
      }
    }
    return std::span(tuples_);
  }

 private:
  enum class State { kHeader, kTuples, kTrailer, kEnded };

  Status Handle(char type, std::string_view body) {
    switch (type) {
      case 'd':
        return HandleData(body);
      case 'E':
        return ErrorOf(body);
      case 'Z':
        if (state_ != State::kTrailer) return Malformed();
        state_ = State::kEnded;
        channel_.Release();
        connection_.Restore();
        return Status::OK();
      case 'H':  // CopyOutResponse
      case 'c':  // CopyDone
      case 'C':  // CommandComplete
      case 'N':  // NoticeResponse
      case 'S':  // ParameterStatus
      case 'A':  // NotificationResponse
        return Status::OK();
      default:
        return Malformed();
    }
  }

  // The header comes in one message with the first tuple, or with the trailer.
  Status HandleData(std::string_view data) {
    if (state_ == State::kHeader && data.starts_with(kCopyHeader)) {
      data.remove_prefix(kCopyHeader.size());
      state_ = State::kTuples;
      if (data.empty()) return Status::OK();
    }
    if (state_ != State::kTuples || data.size() < 2) return Malformed();
    if (data == kCopyTrailer) {
      state_ = State::kTrailer;
    } else {
      tuples_.push_back(Cursor::Over(data.substr(2)));
    }
    return Status::OK();
  }

  // Reads more, into a buffer that has room for a message of `size` bytes.
  Status Fill(int64_t size) {
    constexpr int64_t kUsualCapacity = 256 << 10;
    const int64_t kept = unread_.left();
    if (size > capacity_) {
      capacity_ = std::max(size + size / 8, kUsualCapacity);
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_ + kCursorSlack);
      std::copy_n(unread_.position, kept, larger.get());
      buffer_ = std::move(larger);
    } else if (unread_.position != buffer_.get()) {
      std::memmove(buffer_.get(), unread_.position, kept);
    }
    // A long message gets no more company than a short one.
    const int64_t room = std::min(capacity_, std::max(size, kUsualCapacity)) - kept;
    ARROW_ASSIGN_OR_RAISE(const size_t got, channel_.Read(buffer_.get() + kept, room));
    unread_ = {buffer_.get(), buffer_.get() + kept + got};
    return Status::OK();
  }

  Connection& connection_;
  Channel channel_;
  State state_ = State::kHeader;
  std::unique_ptr<char[]> buffer_;
  int64_t capacity_ = 0;
  Cursor unread_{};
  std::vector<Cursor> tuples_;
};

}  // namespace

std::string CopyStatement(const std::string& select) {
  // The line break ends a comment at the end of the user's own query.
  const bool commented = select.find("--") != std::string::npos;
  return "COPY (" + select + (commented ? "\n" : "") + ") TO STDOUT (FORMAT binary)";
}

std::string CopyOutObstacle(const Connection& connection) {
  return PQgssEncInUse(connection.get()) != 0 ? "the connection is encrypted with GSSAPI" : "";
}

arrow::Result<std::unique_ptr<TupleStream>> CopyOut(Connection& connection,
                                                    const std::string& select) {
  auto stream = std::make_unique<CopyStream>(connection);
  ARROW_RETURN_NOT_OK(stream->Start(CopyStatement(select)));
  return stream;
}

}  // namespace bowshot::postgres

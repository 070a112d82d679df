#include "runtime/channel.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "plan/hash.hpp"
#include "plan/text.hpp"

namespace kernpick::detail {
namespace {

// A message follows its length and its hash. A damaged binary could crash the driver that loads it.
constexpr std::size_t length_digits = 9;

bool should_retry(ssize_t result) { return result < 0 && (errno == EINTR || errno == EAGAIN); }

}  // namespace

Channel::~Channel() { close(socket_); }

bool Channel::send(std::string_view message, const GoOn& go_on) const {
  const std::string framed =
      fmt::format("{:0{}}{}{}", message.size(), length_digits, hash(message), message);
  for (std::string_view rest = framed; !rest.empty();) {
    if (!wait_for(POLLOUT, go_on)) return false;
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (should_retry(sent)) continue;
    if (sent <= 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::receive(const GoOn& go_on) const {
  std::string header(length_digits + hash_length, '\0');
  std::size_t length = 0;
  if (!read(header, go_on) || !read_number(header.substr(0, length_digits), length))
    return std::nullopt;
  std::string message(length, '\0');
  if (!read(message, go_on) || !header.ends_with(hash(message))) return std::nullopt;
  return message;
}

bool Channel::read(std::string& bytes, const GoOn& go_on) const {
  for (std::size_t done = 0; done < bytes.size();) {
    if (!wait_for(POLLIN, go_on)) return false;
    const ssize_t got = recv(socket_, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
    if (should_retry(got)) continue;
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

bool Channel::wait_for(short event, const GoOn& go_on) const {
  constexpr int milliseconds = 20;
  pollfd wanted{socket_, event, 0};
  while (go_on()) {
    if (poll(&wanted, 1, milliseconds) > 0) return true;
  }
  return false;
}

}  // namespace kernpick::detail

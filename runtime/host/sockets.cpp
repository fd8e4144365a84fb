#include <arpa/inet.h>
#include <netdb.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/host.h"
#include "runtime/host/system.h"

using namespace tenure::runtime;

namespace {

/// std/net/address.tn and std/os/unix/net.tn say how an address is passed.
constexpr size_t kAddressBytes = 27;
constexpr uint8_t kPathAddress = 1;

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
  sockaddr_un local;
};

/// 0 if a path is too long.
socklen_t decode(const uint8_t* bytes, Address& address) {
  address.local = {};
  if (bytes[0] == kPathAddress) {
    address.local.sun_family = AF_UNIX;
    const size_t length = std::strlen(c_text(bytes + 1));
    if (length >= sizeof address.local.sun_path) return 0;
    std::memcpy(address.local.sun_path, bytes + 1, length);
    return sizeof address.local;
  }
  std::memcpy(&address.v4.sin_port, bytes + 1, 2);
  if (bytes[0] == 4) {
    address.v4.sin_family = AF_INET;
    std::memcpy(&address.v4.sin_addr, bytes + 3, 4);
    return sizeof address.v4;
  }
  address.v6.sin6_family = AF_INET6;
  std::memcpy(&address.v6.sin6_addr, bytes + 3, 16);
  std::memcpy(&address.v6.sin6_flowinfo, bytes + 19, 4);
  std::memcpy(&address.v6.sin6_scope_id, bytes + 23, 4);
  address.v6.sin6_scope_id = ntohl(address.v6.sin6_scope_id);
  return sizeof address.v6;
}

void encode(const Address& address, uint8_t* bytes) {
  std::memset(bytes, 0, kAddressBytes);
  const bool is_v4 = address.any.sa_family == AF_INET;
  bytes[0] = is_v4 ? 4 : 6;
  std::memcpy(bytes + 1, &address.v4.sin_port, 2);
  if (is_v4) {
    std::memcpy(bytes + 3, &address.v4.sin_addr, 4);
  } else {
    const uint32_t scope = htonl(address.v6.sin6_scope_id);
    std::memcpy(bytes + 3, &address.v6.sin6_addr, 16);
    std::memcpy(bytes + 19, &address.v6.sin6_flowinfo, 4);
    std::memcpy(bytes + 23, &scope, 4);
  }
}

template <typename Value>
int64_t set_option(int socket, int level, int name, Value value) {
  return system_call([&] { return setsockopt(socket, level, name, &value, sizeof value); });
}

/// Opens a socket for `bytes`, and closes it again unless `use` succeeds.
template <typename Use>
int64_t open_socket(int kind, const uint8_t* bytes, Use use) {
  Address address;
  const socklen_t length = decode(bytes, address);
  if (length == 0) return -ENAMETOOLONG;
  const int64_t opened = system_call([&] { return socket(address.any.sa_family, kind | SOCK_CLOEXEC, 0); });
  if (opened < 0) return opened;
  const int64_t status = use(static_cast<int>(opened), &address.any, length);
  if (status >= 0) return opened;
  close(static_cast<int>(opened));
  return status;
}

}  // namespace

int64_t tn_resolve(const uint8_t* host, size_t /*length*/, uint8_t* out, size_t room) {
  flush_before_waiting();
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(c_text(host), nullptr, &hints, &first) != 0) return 0;
  size_t count = 0;
  for (const addrinfo* found = first; found != nullptr && (count + 1) * kAddressBytes <= room;
       found = found->ai_next) {
    Address address{};
    std::memcpy(&address, found->ai_addr, found->ai_addrlen);
    encode(address, out + (kAddressBytes * count++));
  }
  freeaddrinfo(first);
  return static_cast<int64_t>(count);
}

int64_t tn_listen(const uint8_t* address, size_t /*length*/) {
  is_server = true;
  return open_socket(SOCK_STREAM, address,
                     [](int socket, const sockaddr* place, socklen_t length) -> int64_t {
                       set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
                       return bind(socket, place, length) == 0 && listen(socket, SOMAXCONN) == 0 ? 0 : -errno;
                     });
}

// The timeout of writing limits connecting too.
int64_t tn_connect(const uint8_t* address, size_t /*length*/, int64_t microseconds) {
  return open_socket(SOCK_STREAM, address, [&](int socket, const sockaddr* place, socklen_t length) {
    if (microseconds != 0) tn_set_timeout(socket, true, microseconds);
    const int64_t status = waiting_call([&] { return connect(socket, place, length); });
    if (microseconds != 0) tn_set_timeout(socket, true, 0);
    return status == -EINPROGRESS ? -ETIMEDOUT : status;
  });
}

int64_t tn_socket_pair(int32_t* ends, size_t /*count*/) {
  return system_call([&] { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); });
}

int64_t tn_accept(int32_t listener, uint8_t* peer, size_t /*room*/) {
  Address address{};
  socklen_t length = sizeof address;
  const int64_t accepted =
      waiting_call([&] { return accept4(listener, &address.any, &length, SOCK_CLOEXEC); });
  encode(address, peer);
  return accepted;
}

int64_t tn_socket_address(int32_t socket, bool of_peer, uint8_t* out, size_t /*room*/) {
  Address address{};
  socklen_t length = sizeof address;
  const int64_t status =
      system_call([&] { return (of_peer ? getpeername : getsockname)(socket, &address.any, &length); });
  encode(address, out);
  return status;
}

int64_t tn_send(int32_t socket, const uint8_t* bytes, size_t length) {
  return waiting_call([&] { return send(socket, bytes, length, MSG_NOSIGNAL); });
}

int64_t tn_bind_datagrams(const uint8_t* address, size_t /*length*/) {
  return open_socket(SOCK_DGRAM, address, [](int socket, const sockaddr* place, socklen_t length) {
    return system_call([&] { return bind(socket, place, length); });
  });
}

int64_t tn_set_peer(int32_t socket, const uint8_t* address, size_t /*length*/) {
  Address peer;
  const socklen_t length = decode(address, peer);
  return system_call([&] { return connect(socket, &peer.any, length); });
}

int64_t tn_send_to(int32_t socket, const uint8_t* bytes, size_t length, const uint8_t* address,
                   size_t /*address_length*/) {
  Address peer;
  const socklen_t peer_length = decode(address, peer);
  return waiting_call([&] { return sendto(socket, bytes, length, 0, &peer.any, peer_length); });
}

int64_t tn_receive_from(int32_t socket, uint8_t* out, size_t room, uint8_t* peer, size_t /*peer_room*/,
                        bool peeks) {
  Address address{};
  socklen_t length = sizeof address;
  const int64_t count =
      waiting_call([&] { return recvfrom(socket, out, room, peeks ? MSG_PEEK : 0, &address.any, &length); });
  encode(address, peer);
  return count;
}

int64_t tn_shut_down(int32_t socket, int32_t how) {
  return system_call([&] { return shutdown(socket, how); });
}

int64_t tn_set_nonblocking(int32_t socket, bool is_on) {
  const int value = is_on ? 1 : 0;
  return system_call([&] { return ioctl(socket, FIONBIO, &value); });
}

int64_t tn_option(int32_t socket, int32_t level, int32_t name) {
  int value = 0;
  socklen_t length = sizeof value;
  return getsockopt(socket, level, name, &value, &length) == 0 ? value : -errno;
}

int64_t tn_set_option(int32_t socket, int32_t level, int32_t name, int32_t value) {
  return set_option(socket, level, name, value);
}

int64_t tn_timeout(int32_t socket, bool of_writing) {
  timeval limit{};
  socklen_t length = sizeof limit;
  if (getsockopt(socket, SOL_SOCKET, of_writing ? SO_SNDTIMEO : SO_RCVTIMEO, &limit, &length) != 0)
    return -errno;
  return (limit.tv_sec * 1'000'000) + limit.tv_usec;
}

int64_t tn_set_timeout(int32_t socket, bool of_writing, int64_t microseconds) {
  const timeval limit{microseconds / 1'000'000, microseconds % 1'000'000};
  return set_option(socket, SOL_SOCKET, of_writing ? SO_SNDTIMEO : SO_RCVTIMEO, limit);
}

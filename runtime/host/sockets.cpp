#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/host.h"
#include "runtime/host/system.h"

using namespace tenure::runtime;

namespace {

/// An address as std/net.tn passes it: 4 or 6, the port's two bytes in network order, and the host's 16.
constexpr size_t kAddressBytes = 19;

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

socklen_t decode(const uint8_t* bytes, Address& address) {
  address.v6 = {};
  std::memcpy(&address.v4.sin_port, bytes + 1, 2);
  if (bytes[0] == 4) {
    address.v4.sin_family = AF_INET;
    std::memcpy(&address.v4.sin_addr, bytes + 3, 4);
    return sizeof address.v4;
  }
  address.v6.sin6_family = AF_INET6;
  std::memcpy(&address.v6.sin6_addr, bytes + 3, 16);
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
    std::memcpy(bytes + 3, &address.v6.sin6_addr, 16);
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
  const int64_t opened = system_call([&] { return socket(address.any.sa_family, kind | SOCK_CLOEXEC, 0); });
  if (opened < 0) return opened;
  const int64_t status = use(static_cast<int>(opened), &address.any, length);
  if (status >= 0) return opened;
  close(static_cast<int>(opened));
  return status;
}

}  // namespace

int64_t tn_resolve(const uint8_t* host, size_t /*length*/, bool is_numeric, uint8_t* out, size_t room) {
  if (!is_numeric) flush_before_waiting();
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = is_numeric ? AI_NUMERICHOST : 0;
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

int64_t tn_host_text(const uint8_t* address, size_t /*length*/, uint8_t* out, size_t room) {
  char text[INET6_ADDRSTRLEN];
  return give_text(inet_ntop(address[0] == 4 ? AF_INET : AF_INET6, address + 3, text, sizeof text), out,
                   room);
}

int64_t tn_listen(const uint8_t* address, size_t /*length*/) {
  return open_socket(SOCK_STREAM, address,
                     [](int socket, const sockaddr* place, socklen_t length) -> int64_t {
                       set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
                       return bind(socket, place, length) == 0 && listen(socket, SOMAXCONN) == 0 ? 0 : -errno;
                     });
}

int64_t tn_connect(const uint8_t* address, size_t /*length*/) {
  return open_socket(SOCK_STREAM, address, [](int socket, const sockaddr* place, socklen_t length) {
    return waiting_call([&] { return connect(socket, place, length); });
  });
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

int64_t tn_receive_from(int32_t socket, uint8_t* out, size_t room, uint8_t* peer, size_t /*peer_room*/) {
  Address address{};
  socklen_t length = sizeof address;
  const int64_t count = waiting_call([&] { return recvfrom(socket, out, room, 0, &address.any, &length); });
  encode(address, peer);
  return count;
}

int64_t tn_shut_down(int32_t socket, int32_t how) {
  return system_call([&] { return shutdown(socket, how); });
}

int64_t tn_set_no_delay(int32_t socket, bool is_on) {
  return set_option(socket, IPPROTO_TCP, TCP_NODELAY, is_on ? 1 : 0);
}

int64_t tn_set_timeout(int32_t socket, bool of_writing, int64_t microseconds) {
  const timeval limit{microseconds / 1'000'000, microseconds % 1'000'000};
  return set_option(socket, SOL_SOCKET, of_writing ? SO_SNDTIMEO : SO_RCVTIMEO, limit);
}

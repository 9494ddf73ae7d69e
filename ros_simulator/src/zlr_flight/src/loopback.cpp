// Preloaded into rviz. roscpp opens its XML-RPC port on every interface whatever ROS_IP says, and
// has no setting for it; this binds such a socket to loopback instead.
#include <dlfcn.h>
#include <netinet/in.h>

extern "C" int bind(int socket, const sockaddr* address, socklen_t length) noexcept {
  static const auto next = reinterpret_cast<decltype(&bind)>(dlsym(RTLD_NEXT, "bind"));
  if (address && address->sa_family == AF_INET && length >= sizeof(sockaddr_in)) {
    auto own = *reinterpret_cast<const sockaddr_in*>(address);
    if (own.sin_addr.s_addr == htonl(INADDR_ANY)) own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return next(socket, reinterpret_cast<sockaddr*>(&own), sizeof own);
  }
  if (address && address->sa_family == AF_INET6 && length >= sizeof(sockaddr_in6)) {
    auto own = *reinterpret_cast<const sockaddr_in6*>(address);
    if (IN6_IS_ADDR_UNSPECIFIED(&own.sin6_addr)) own.sin6_addr = in6addr_loopback;
    return next(socket, reinterpret_cast<sockaddr*>(&own), sizeof own);
  }
  return next(socket, address, length);
}

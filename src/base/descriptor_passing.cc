#include "base/descriptor_passing.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace drover {
namespace {

struct Envelope {
  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_passed_descriptors * sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

ssize_t send_with(int socket, std::string_view bytes, std::span<const Fd> descriptors, int flags) {
  if (descriptors.empty()) return ::send(socket, bytes.data(), bytes.size(), flags);
  if (descriptors.size() > most_passed_descriptors) {
    errno = ETOOMANYREFS;
    return -1;
  }
  Envelope envelope{{const_cast<char*>(bytes.data()), bytes.size()}};
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  *rights = {CMSG_LEN(descriptors.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    const int number = descriptors[i].get();
    std::memcpy(CMSG_DATA(rights) + (i * sizeof number), &number, sizeof number);
  }
  envelope.message.msg_controllen = CMSG_SPACE(descriptors.size() * sizeof(int));
  return ::sendmsg(socket, &envelope.message, flags);
}

ssize_t receive_with(int socket, std::span<char> buffer, std::vector<Fd>& descriptors, int flags) {
  Envelope envelope{{buffer.data(), buffer.size()}};
  const ssize_t count = ::recvmsg(socket, &envelope.message, flags | MSG_CMSG_CLOEXEC);
  if (count < 0) return count;
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  if (rights != nullptr && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
      descriptors.emplace_back(number);
    }
  }
  if ((envelope.message.msg_flags & MSG_CTRUNC) == 0) return count;
  errno = EMFILE;
  return -1;
}

}  // namespace drover

#include "os/parcel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace drover::os {
namespace {

constexpr std::size_t most_files = 8;
constexpr std::uint64_t largest_parcel = 256U << 20U;

/// The length of the bytes, which travels with the files.
struct Header {
  std::uint64_t length = 0;
  iovec part{&length, sizeof length};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_files * sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

Parcel Parcel::of(Fd file) {
  Parcel parcel;
  parcel.files.push_back(std::move(file));
  return parcel;
}

Result<> send_parcel(int socket, const Parcel& parcel) {
  if (parcel.files.size() > most_files) return fail(ErrorCode::Internal, "too many files to send");
  Header header;
  header.length = parcel.bytes.size();
  cmsghdr* rights = CMSG_FIRSTHDR(&header.message);
  *rights = {CMSG_LEN(parcel.files.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  for (std::size_t i = 0; i < parcel.files.size(); ++i) {
    const int fd = parcel.files[i].get();
    std::memcpy(CMSG_DATA(rights) + i * sizeof fd, &fd, sizeof fd);
  }
  header.message.msg_controllen = CMSG_SPACE(parcel.files.size() * sizeof(int));
  if (TEMP_FAILURE_RETRY(::sendmsg(socket, &header.message, MSG_NOSIGNAL)) < 0) {
    return fail_errno("cannot reach a helper process");
  }
  for (std::string_view rest = parcel.bytes; !rest.empty();) {
    const auto sent = TEMP_FAILURE_RETRY(::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return fail_errno("cannot reach a helper process");
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  return {};
}

Result<Parcel> receive_parcel(int socket) {
  Header header;
  const auto got = TEMP_FAILURE_RETRY(::recvmsg(socket, &header.message, MSG_CMSG_CLOEXEC));
  if (got == 0) return fail(ErrorCode::NotFound, "a helper process ended without an answer");
  if (got < 0) return fail_errno("no answer from a helper process");

  Parcel parcel;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header.message)) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      parcel.files.emplace_back(fd);
    }
  }
  if ((header.message.msg_flags & MSG_CTRUNC) != 0) return fail_errno("cannot take a file", EMFILE);
  if (got != sizeof header.length || header.length > largest_parcel) {
    return fail(ErrorCode::TooLarge, "a helper process's answer is too large");
  }
  parcel.bytes.resize(header.length);
  for (std::size_t filled = 0; filled < header.length;) {
    const auto more =
        TEMP_FAILURE_RETRY(::recv(socket, parcel.bytes.data() + filled, header.length - filled, 0));
    if (more <= 0) return fail(ErrorCode::Unavailable, "a helper process's answer was cut short");
    filled += static_cast<std::size_t>(more);
  }
  return parcel;
}

}  // namespace drover::os

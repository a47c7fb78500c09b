#include "os/parcel.h"

#include <sys/socket.h>

#include <array>
#include <bit>
#include <cerrno>

#include "base/descriptor_passing.h"

namespace drover::os {
namespace {

constexpr std::uint64_t largest_parcel = 256U << 20U;

/// The length of the bytes, which travels with the files.
using Header = std::array<char, sizeof(std::uint64_t)>;

}  // namespace

Parcel Parcel::of(Fd file) {
  Parcel parcel;
  parcel.files.push_back(std::move(file));
  return parcel;
}

Result<> send_parcel(int socket, const Parcel& parcel) {
  const auto header = std::bit_cast<Header>(std::uint64_t{parcel.bytes.size()});
  const std::string_view length(header.data(), header.size());
  if (TEMP_FAILURE_RETRY(send_with(socket, length, parcel.files, MSG_NOSIGNAL)) < 0) {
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
  Header header{};
  Parcel parcel;
  const auto got = TEMP_FAILURE_RETRY(receive_with(socket, header, parcel.files, 0));
  if (got == 0) return fail(ErrorCode::NotFound, "a helper process ended without an answer");
  if (got < 0) {
    return fail_errno(errno == EMFILE ? "cannot take a file" : "no answer from a helper process");
  }
  const auto length = std::bit_cast<std::uint64_t>(header);
  if (got != std::ssize(header) || length > largest_parcel) {
    return fail(ErrorCode::TooLarge, "a helper process's answer is too large");
  }
  parcel.bytes.resize(length);
  for (std::size_t filled = 0; filled < length;) {
    const auto more =
        TEMP_FAILURE_RETRY(::recv(socket, parcel.bytes.data() + filled, length - filled, 0));
    if (more <= 0) return fail(ErrorCode::Unavailable, "a helper process's answer was cut short");
    filled += static_cast<std::size_t>(more);
  }
  return parcel;
}

}  // namespace drover::os

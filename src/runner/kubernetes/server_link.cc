#include "runner/kubernetes/server_link.h"

#include <array>
#include <cerrno>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "protocol/kubernetes_access.h"

namespace drover::runner::kubernetes {

namespace frame = protocol::kubernetes::frame;

Result<> answer(const Result<std::string>& outcome) {
  if (outcome) return os::write_all(STDOUT_FILENO, encode_frame(frame::answer, *outcome));
  const Error& error = outcome.error();
  const protocol::kubernetes::Refusal refusal{error.code, error.message, error.hint};
  return os::write_all(STDOUT_FILENO, encode_frame(frame::refusal, to_json(refusal)));
}

std::optional<Frame> Requests::next() {
  for (std::array<char, 64U << 10U> buffer;;) {
    auto whole = reader_.next();
    if (!whole) return std::nullopt;
    if (*whole) return std::move(*whole);
    const std::string_view bytes = os::read_some(STDIN_FILENO, buffer).value_or("");
    if (bytes.empty()) return std::nullopt;
    reader_.feed(bytes);
  }
}

Result<> Requests::copy_content(int file, const std::string& name) {
  Result<> written;
  while (const auto piece = next()) {
    if (piece->channel != frame::content) break;
    if (piece->payload.empty()) return written;
    if (!written || file < 0 || os::write_all(file, piece->payload)) continue;
    const int reason = errno;
    written = fail_errno("cannot write " + quote(name), reason);
  }
  return fail(ErrorCode::Unavailable, quote(name) + " did not arrive whole");
}

}  // namespace drover::runner::kubernetes

#include "engines/kubernetes/pod_link.h"

#include <array>

#include "base/exec_stream.h"
#include "base/json.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

constexpr std::size_t longest_words = 1000;
constexpr std::size_t piece_size = 128U << 10U;
constexpr std::size_t frame_header_size = 5;

/// A pod cannot make its refusal pass for one of the server's own, such as of the caller's token.
Failure refusal_in(std::string_view payload) {
  using enum ErrorCode;
  const auto refusal = payload.size() <= 16 * longest_words
                           ? from_own_json<contract::Refusal>(payload).value_or(contract::Refusal{})
                           : contract::Refusal{};
  const ErrorCode code = refusal.code;
  const bool is_usual = code == NotFound || code == Forbidden || code == Conflict ||
                        code == TooLarge || code == NoSpace || code == Unsupported;
  return fail(is_usual ? code : Invalid, pods_words(refusal.message), pods_words(refusal.hint));
}

}  // namespace

std::string pods_words(std::string_view text) {
  return printable(trim(text.substr(0, longest_words)));
}

Result<Fd> start_part(const kube::Client& client, const PodName& pod, std::string_view container,
                      std::string_view part, const std::vector<std::string>& arguments) {
  std::vector<std::string> command{std::string(contract::runner_path),
                                   std::string(contract::option), std::string(part)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return client.exec({pod.name_space, pod.name, std::string(container)}, command);
}

Result<std::optional<Frame>> RunnerFrames::next() {
  for (;;) {
    auto own = inner_.next();
    if (own && *own) {
      held_ -= frame_header_size + (*own)->payload.size();
      if ((*own)->payload.size() <= largest_) return own;
    }
    if (!own || *own || held_ > largest_ + frame_header_size) {
      return fail(ErrorCode::Unavailable, "the pod sent what no runner would");
    }
    const auto piece = TRY(outer_.next());
    if (!piece) return std::nullopt;
    if (piece->channel == exec_stream::output) {
      held_ += piece->payload.size();
      inner_.feed(piece->payload);
    } else if (piece->channel == exec_stream::error_output && errors_.size() < longest_words) {
      errors_ += piece->payload.substr(0, longest_words);
    } else if (piece->channel == exec_stream::end) {
      has_exited_ = true;
      return ending(piece->payload);
    }
  }
}

Failure RunnerFrames::ending(std::string_view status) const {
  constexpr std::string_view lead = "drover: ";
  if (errors_.starts_with(lead)) {
    return fail(ErrorCode::Unavailable, pods_words(errors_.substr(lead.size())));
  }
  if (!has_exited_) return fail(ErrorCode::Unavailable, "the connection to the pod was lost");
  const Value said = parse_json(status).value_or(Value{});
  const std::string why = pods_words(errors_.empty() ? value_at(said, "message").text : errors_);
  // The runner is killed when its container ends.
  if (why.empty() || (errors_.empty() && value_at(said, "reason").text == "NonZeroExitCode")) {
    return fail(ErrorCode::Unavailable, "the container has ended");
  }
  return fail(ErrorCode::Unavailable, "cannot enter the container: " + why);
}

Result<> PodLink::send(char channel, std::string_view payload) {
  Result<> sent = stream_.send(encode_frame(exec_stream::input, encode_frame(channel, payload)),
                               net::Clock::now() + usual_patience);
  if (sent && !stream_.stopping()) return sent;
  // Its last words say more.
  Result<std::string> said = receive(0s);
  if (!said && has_exited()) return fail(std::move(said.error()));
  return fail(ErrorCode::Unavailable, "the connection to the pod was lost");
}

Result<> PodLink::send_content(int file) {
  for (std::int64_t offset = 0;;) {
    const std::string piece = TRY(os::read_at(file, offset, piece_size));
    TRY(send(contract::frame::content, piece));
    if (piece.empty()) return {};
    offset += std::ssize(piece);
  }
}

Result<std::string> PodLink::receive(Duration patience) {
  const net::Deadline deadline = net::Clock::now() + patience;
  for (std::array<char, 64U << 10U> buffer;;) {
    if (auto frame = TRY(frames_.next())) {
      if (frame->channel == contract::frame::answer) return std::move(frame->payload);
      if (frame->channel == contract::frame::refusal) return refusal_in(frame->payload);
      return fail(ErrorCode::Unavailable, "the pod sent what no runner would");
    }
    const Result<std::size_t> count = stream_.receive(buffer, deadline);
    if (!count || (patience > 0s && net::Clock::now() > deadline)) {
      return fail(ErrorCode::Unavailable,
                  "the pod gave no answer" + (count ? "" : ": " + count.error().message));
    }
    if (*count == 0) return frames_.ending();
    frames_.feed({buffer.data(), *count});
  }
}

}  // namespace drover::engines::kubernetes

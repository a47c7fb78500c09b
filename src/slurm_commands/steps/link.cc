#include "slurm_commands/steps/link.h"

#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

Link::Link(Fd stream, std::unique_ptr<client::ExecChannel> relay, const char* mode)
    : relay_(std::move(relay)), stream_(std::move(stream)) {
  stream_.send(exec_stream::start, to_json(exec_stream::ExecStart{{"drover", "srun", mode}}));
}

void Link::send(char channel, std::string_view payload) {
  constexpr std::size_t largest_piece = 64U << 10U;
  const std::string bytes = has_ended_ ? "" : encode_frame(channel, payload);
  for (std::size_t at = 0; at < bytes.size(); at += largest_piece) {
    stream_.send(exec_stream::input, std::string_view(bytes).substr(at, largest_piece));
  }
}

pollfd Link::watched(bool reads) const {
  const int events = (reads ? POLLIN : 0) | (stream_.unsent() > 0 ? POLLOUT : 0);
  return {has_ended_ || events == 0 ? -1 : stream_.fd(), static_cast<short>(events), 0};
}

void Link::exchange(bool reads) {
  stream_.flush();
  if (reads && !has_ended_ && !stream_.receive()) is_closed_ = true;
}

std::optional<Frame> Link::next() {
  while (!has_ended_) {
    if (auto whole = inner_.next().value_or(std::nullopt)) return whole;
    std::optional<Frame> outer = stream_.next();
    if (!outer) {
      has_ended_ = is_closed_;
      break;
    }
    if (outer->channel == exec_stream::output) inner_.feed(outer->payload);
    if (outer->channel == exec_stream::error_output) {
      return Frame{frame::error_output, std::move(outer->payload)};
    }
    if (outer->channel == exec_stream::end) {
      const auto end =
          from_own_json<exec_stream::ExecEnd>(outer->payload).value_or(exec_stream::ExecEnd{1});
      last_words_ = end.message.empty()
                        ? formatted("its process there ended with code {}", end.exit_code)
                        : end.message;
      has_ended_ = true;
    }
  }
  return std::nullopt;
}

Error read_refusal(std::string_view payload) {
  const auto detail = from_own_json<ErrorDetail>(payload);
  if (!detail) return detail.error();
  return {parse_enum<ErrorCode>(detail->code).value_or(ErrorCode::Internal), detail->message,
          detail->hint};
}

}  // namespace drover::slurm_commands::steps

#include "runner/slurm/orders.h"

#include <array>

#include "base/mapping.h"
#include "os/file.h"

namespace drover::runner::slurm {
namespace {
constexpr std::size_t longest_line = 4096;
}  // namespace

void send_order(int fd, const Order& order) {
  (void)os::write_all(fd, to_json(order) + '\n');
}

void send_news(int fd, std::string_view token, News news) {
  news.exit.key.clear();
  for (auto* text : {&news.exit.message, &news.exit.warning, &news.exit.fault}) text->clear();
  news.exit.results.clear();
  (void)os::write_all(fd, formatted("{}{}\n", token, to_json(news)));
}

std::optional<Order> order_in(std::string_view line) {
  const auto order = from_own_json<Order>(line);
  return order ? std::optional(*order) : std::nullopt;
}

std::optional<News> news_in(std::string_view line, std::string_view token) {
  const std::size_t at = line.find(token);
  if (at == std::string_view::npos) return std::nullopt;
  const auto news = from_own_json<News>(line.substr(at + token.size()));
  return news ? std::optional(*news) : std::nullopt;
}

Lines::Lines(Fd source) : source_(std::move(source)) {
  os::set_nonblocking(source_.get());
}

std::optional<std::string> Lines::next() {
  std::array<char, longest_line> piece;
  while (source_ && buffer_.find('\n') == std::string::npos && buffer_.size() < longest_line) {
    const auto bytes = os::read_some(source_.get(), piece);
    if (!bytes) return std::nullopt;
    if (bytes->empty()) source_.reset();
    buffer_ += *bytes;
  }
  if (buffer_.empty()) return std::nullopt;
  std::string line = buffer_.substr(0, buffer_.find('\n'));
  buffer_.erase(0, line.size() + 1);
  return line;
}

}  // namespace drover::runner::slurm

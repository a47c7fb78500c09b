#pragma once

// What the runner's processes in a job say to each other. Each message is a short line, since
// srun keeps those whole. Both ends are the same program, so nothing here has to last.

#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "protocol/messages.h"

namespace drover::runner::slurm {

/// With `end`, Slurm is ending the job, and the pod may have had its TERM.
BOOST_DEFINE_ENUM_CLASS(Demand, stop, end, signal)

struct Order {
  Demand demand = Demand::stop;
  int number = 0;
  protocol::Recipients to = protocol::Recipients::Command;
};
DROVER_RECORD(Order, (), demand, number, to)

/// A pod has ended. The line begins with the plan's token, since srun and prologs write there too.
struct News {
  int rank = 0;
  protocol::Exit exit;
};
DROVER_RECORD(News, (), rank, exit)

/// That nobody listens any more is no error.
void send_order(int fd, const Order& order);
void send_news(int fd, std::string_view token, News news);
std::optional<Order> order_in(std::string_view line);
std::optional<News> news_in(std::string_view line, std::string_view token);

/// The lines that arrive on a descriptor.
class Lines {
 public:
  explicit Lines(Fd source);

  /// -1 after its end.
  [[nodiscard]] int fd() const { return source_.get(); }

  /// Without waiting.
  std::optional<std::string> next();

 private:
  Fd source_;
  std::string buffer_;
};

}  // namespace drover::runner::slurm

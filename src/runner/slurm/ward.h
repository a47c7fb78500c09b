#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "runner/slurm/orders.h"

namespace drover::runner::slurm {

/// A child that takes orders on its standard input.
class Ward {
 public:
  /// `body` runs in the child, and must not return.
  static Result<Ward> start(const std::function<void()>& body);

  void send(const Order& order) const { send_order(orders_.get(), order); }

  /// Collects every child that has ended. Once the ward is among them, gives its wait status.
  std::optional<int> reap();

 private:
  Ward(pid_t pid, Fd orders) : pid_(pid), orders_(std::move(orders)) {}

  pid_t pid_;
  Fd orders_;
  std::optional<int> status_;
};

}  // namespace drover::runner::slurm

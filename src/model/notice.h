#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// `failed` is a last failure, with no retry to follow; `ended` is any other end. An owner hears
/// of `debugging` and `idle` without asking.
BOOST_DEFINE_ENUM_CLASS(NoticeKind, began, ended, failed, preempted, credit_low, debugging, idle)

/// What a workload's owner wants to hear of.
struct Notify {
  std::vector<NoticeKind> on;
  std::string email;  ///< By default, the owner's.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Notify, (), on, email)

/// How notices leave the server. With neither `sendmail` nor `webhook`, none do.
struct NoticeConfig {
  std::string sendmail;  ///< The program's path.
  std::string from;
  std::string domain;  ///< For a user who has no address.
  std::string webhook;
};
DROVER_RECORD(NoticeConfig, (), sendmail, from, domain, webhook)

}  // namespace drover

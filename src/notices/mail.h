#pragma once

#include "notices/notice.h"
#include "os/spawner.h"

namespace drover::notices {

/// Hands a notice to sendmail, which runs as the server's account and is killed after `patience`.
Result<> send_mail(const os::Spawner& spawner, const NoticeConfig& config, const std::string& to,
                   const Notice& notice, Duration patience);

}  // namespace drover::notices

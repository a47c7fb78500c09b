#include "runner/ports/account_library.h"

#include "base/embed.h"

DROVER_EMBED(ssh_account, DROVER_SSH_ACCOUNT_FILE)

namespace drover::runner::ports {

std::string_view account_library() {
  return embedded_ssh_account_file();
}

}  // namespace drover::runner::ports

#include "runner/ports/account_library.h"

asm(".pushsection .rodata.drover_ssh_account, \"a\"\n"
    "drover_ssh_account_begin:\n"
    ".incbin \"" DROVER_SSH_ACCOUNT_FILE
    "\"\n"
    "drover_ssh_account_end:\n"
    ".popsection\n");

extern "C" {
__attribute__((visibility("hidden"))) extern const char drover_ssh_account_begin[];
__attribute__((visibility("hidden"))) extern const char drover_ssh_account_end[];
}

namespace drover::runner::ports {

std::string_view account_library() {
  return {drover_ssh_account_begin, drover_ssh_account_end};
}

}  // namespace drover::runner::ports

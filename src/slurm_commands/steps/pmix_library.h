#pragma once

#include <pmix.h>
#include <pmix_server.h>

#include "slurm_commands/steps/protocol.h"

// clang-format off
#define DROVER_PMIX_FUNCTIONS(each) \
  each(PMIx_Error_string) each(PMIx_Info_load) each(PMIx_generate_ppn) each(PMIx_generate_regex) \
  each(PMIx_server_dmodex_request) each(PMIx_server_finalize) each(PMIx_server_init) \
  each(PMIx_server_register_client) each(PMIx_server_register_nspace) each(PMIx_server_setup_fork)
// clang-format on

namespace drover::slurm_commands::steps {

/// The system's PMIx, of version 4.2 or later.
struct PmixLibrary {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared.
#define DROVER_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
  DROVER_PMIX_FUNCTIONS(DROVER_DECLARE_FUNCTION)
#undef DROVER_DECLARE_FUNCTION

  [[nodiscard]] Result<> check(pmix_status_t status, std::string_view doing) const;

  /// Starts the server with the host's `functions`, and tells it about the step's tasks.
  [[nodiscard]] Result<> start_server(pmix_server_module_t& functions, const std::string& world,
                                      const Launch& launch, const std::string& directory) const;
};

/// It stays loaded.
const Result<PmixLibrary>& pmix_library();

pmix_proc_t pmix_process(const std::string& world, int rank);

}  // namespace drover::slurm_commands::steps

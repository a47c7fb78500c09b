#include <fcntl.h>
#include <unistd.h>

#include "app/background.h"
#include "app/backup.h"
#include "app/doctor.h"
#include "app/embedded_console.h"
#include "app/embedded_runner.h"
#include "app/references.h"
#include "app/server.h"
#include "client/ssh/roles.h"
#include "slurm_commands/commands.h"

namespace {

/// Otherwise a socket could take a closed stream's number, and be written to as that stream.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace drover;
  occupy_standard_streams();
  if (const auto status = slurm_commands::run(argc, argv)) return *status;
  if (const auto status = client::ssh::run_role(argc, argv)) return *status;
  const auto server = [](const cli::ServerOptions& options) {
    return app::run_server(options, app::embedded_runner(), app::embedded_console());
  };
  const auto doctor = [](const std::string& config, bool json) {
    return app::doctor(config, json, app::embedded_runner());
  };
  return cli::run(argc, argv,
                  {server, app::up, app::down, doctor, app::backup, app::restore,
                   app::print_openapi, app::print_schema, app::print_reference});
}

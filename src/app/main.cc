#include "app/background.h"
#include "app/backup.h"
#include "app/doctor.h"
#include "app/embedded_runner.h"
#include "app/server.h"

int main(int argc, char** argv) {
  using namespace drover;
  const auto server = [](const cli::ServerOptions& options) {
    return app::run_server(options, app::embedded_runner());
  };
  return cli::run(argc, argv, {server, app::up, app::down, app::doctor, app::backup, app::restore});
}

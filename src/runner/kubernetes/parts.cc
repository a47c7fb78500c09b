#include "runner/kubernetes/parts.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "protocol/kubernetes_access.h"
#include "protocol/kubernetes_probe.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/mpi.h"
#include "runner/kubernetes/output_offer.h"
#include "runner/kubernetes/server_link.h"

namespace drover::runner::kubernetes {
namespace {

namespace part = contract::part;

Result<> play_errand(const std::string& name, const std::vector<std::string>& rest) {
  if (name == part::prepare) return make_work_dir();
  if (name == part::session) return serve_session();
  if (name == part::news) return tell_news(rest);
  if (name == part::files) return serve_files();
  const Result<Fd> presence = join_callers();
  if (name == part::inputs) return receive_inputs();
  if (name == part::gate) {
    TRY(open_gate());
  } else if (name == part::reader) {
    TRY(note_reader());
  } else if (name == part::dismiss) {
    TRY(dismiss());
  } else if (name == part::signal && rest.size() == 2) {
    TRY(send_signal(rest[0], rest[1]));
  } else if (name == part::hang_up && rest.size() == 1) {
    hang_up_session(rest[0]);
  } else {
    return fail(ErrorCode::Unsupported, formatted("the pod's runner has no part {}", quote(name)),
                "it may be older than the server: restart the workload");
  }
  return answer("");
}

}  // namespace

std::optional<int> run_part(const std::vector<std::string>& words) {
  if (!words.empty() && is_mpi_agent(words[0])) return run_mpi_agent(words);
  if (words.size() < 3 || words[1] != contract::option) return std::nullopt;
  ::prctl(PR_SET_NAME, "pod-runner");
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  const std::string& name = words[2];
  std::vector<std::string> rest(words.begin() + 3, words.end());
  if (name == part::main) {
    if (!rest.empty() && rest.front() == "--") rest.erase(rest.begin());
    return run_main(std::move(rest));
  }
  if (name == part::side) return run_side(rest);
  if (name == part::probe) return run_probe(rest);
  if (name == part::setup) return run_setup();
  if (name == part::sources) return run_sources();
  if (name == part::visit) return run_visit();
  if (name == ranks_part && rest.size() == 1) return run_ranks(rest[0]);
  const Result<> done = play_errand(name, rest);
  if (!done) complain(done.error());
  return done ? 0 : 1;
}

}  // namespace drover::runner::kubernetes

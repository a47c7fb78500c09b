#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/base64.h"
#include "base/environment.h"
#include "base/mapping.h"
#include "base/random.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "os/sshd.h"
#include "runner/child.h"
#include "runner/exec_command.h"
#include "runner/kubernetes/container.h"
#include "runner/ports/account_library.h"
#include "runner/ports/services.h"
#include "runner/ports/ssh_plan.h"
#include "runner/quoting.h"
#include "runner/session_environment.h"

namespace drover::runner::ports {
namespace {

/// The one account has no password, so the client's first try, with no credential, succeeds. An
/// agent's socket would be out of a container's sight, and be left in /tmp when sshd is killed.
constexpr std::string_view settings = R"(
PasswordAuthentication yes
PermitEmptyPasswords yes
PubkeyAuthentication no
ChallengeResponseAuthentication no
AllowAgentForwarding no
PermitUserRC no
PrintMotd no
PrintLastLog no
MaxSessions 100
LogLevel FATAL
)";

/// A P-256 key in the form of RFC 5915, without the public half, which sshd works out.
std::string new_host_key() {
  using namespace std::string_literals;
  std::string secret = random_bytes(32);
  secret[0] =
      static_cast<char>(0x40U | (static_cast<unsigned char>(secret[0]) & 0x3fU));  // In range.
  const std::string bytes =
      "\x30\x31\x02\x01\x01\x04\x20"s + secret + "\xa0\x0a\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07";
  std::string text = to_base64(bytes);
  return formatted("-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----\n",
                   text.insert(64, "\n"));
}

/// Files that last as long as this process, and that only its account can open.
class HeldFiles {
 public:
  [[nodiscard]] static std::string own(std::string_view name) {
    return formatted("/proc/{}/{}", ::getpid(), name);
  }

  /// Its path.
  Result<std::string> add(std::string_view content) {
    const Fd& file = files_.emplace_back(::memfd_create("ssh", MFD_CLOEXEC));
    if (!file || ::fchmod(file.get(), 0400) != 0) return fail_errno("cannot make a file in memory");
    TRY(os::write_all(file.get(), content));
    return own(formatted("fd/{}", file.get()));
  }

 private:
  std::vector<Fd> files_;
};

Result<std::string> choose_sshd(const exec_stream::ExecStart& request,
                                const protocol::Launch& launch) {
  if (!kubernetes::is_on_kubernetes(launch)) {
    return os::find_sshd(request.command.empty() ? "" : request.command[0]);
  }
  if (Result<std::string> sshd = os::find_sshd("")) return sshd;
  return fail(ErrorCode::Unsupported,
              "on Kubernetes, SSH needs OpenSSH's sshd in the image, and this one has none",
              "install openssh-server in it, or use `drover shell`, `cp` and `port-forward`");
}

}  // namespace

Result<std::vector<std::string>> ssh_server_command(const exec_stream::ExecStart& request,
                                                    const protocol::Launch& launch) {
  const std::string sshd = TRY(choose_sshd(request, launch));
  const bool is_on_host = !launch.has_containers() && request.container.empty();
  const std::string container = is_on_host ? "" : TRY(choose_container(request.container, launch));
  const SshPlan plan{.sshd = sshd,
                     .shell = usable_shell(launch.shell),
                     .private_dir = launch.setup ? launch.setup->private_dir : "",
                     .container = container,
                     .umask = static_cast<int>(launch.umask)};
  return std::vector<std::string>{"/proc/self/exe", std::string(keeper_option), to_json(plan)};
}

Result<int> keep_ssh_server(SshPlan plan) {
  ::prctl(PR_SET_NAME, "pod-ssh");
  plan.runner = HeldFiles::own("exe");
  plan.environment = own_variables();

  HeldFiles files;
  const std::string library = TRY(files.add(account_library()));
  const std::string host_key = TRY(files.add(new_host_key()));
  const std::string plan_file = TRY(files.add(to_json(plan)));
  const std::string config = TRY(files.add(
      formatted("{}HostKey {}\nForceCommand {}{}\nSubsystem sftp {}\n{}", settings, host_key,
                session_prefix, plan_file, sftp_subsystem, os::settings_for_parts_of(plan.sshd))));

  const pid_t sshd = ::fork();
  if (sshd < 0) return fail_errno("cannot start a process");
  if (sshd == 0) {
    const ExecFailure failure = exec_program({plan.sshd, "-i", "-e", "-f", config},
                                             {"LD_PRELOAD=" + library, "SHELL=" + plan.runner,
                                              formatted("HOME=/proc/{}/cwd", ::getppid())});
    (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", failure.message));
    ::_exit(failure.exit_code);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(sshd, &status, 0));
  return os::exit_code_of(status);
}

}  // namespace drover::runner::ports

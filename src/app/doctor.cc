#include "app/doctor.h"

#include <sys/stat.h>

#include <algorithm>

#include "app/certificate.h"
#include "app/config_file.h"
#include "app/detection.h"
#include "app/doctor_containers.h"
#include "app/doctor_exporters.h"
#include "app/doctor_kubernetes.h"
#include "app/doctor_slurm.h"
#include "app/finding.h"
#include "app/home_lock.h"
#include "auth/vault_opening.h"
#include "base/text.h"
#include "client/client.h"
#include "files/disk.h"
#include "model/partitions.h"
#include "net/server.h"
#include "oidc/provider.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/sshd.h"
#include "store/secrets.h"
#include "store/store.h"

namespace drover::app {
namespace {

struct FindingList {
  std::vector<Finding> findings;
  std::int64_t total = 0;
};
DROVER_RECORD(FindingList, (), findings, total)

class Examination {
 public:
  explicit Examination(Home home) : home_(std::move(home)) {}

  std::vector<Finding> run(const std::string& config_path, std::string_view runner_program) {
    const auto server = client::Client({.socket = home_.socket()}).status();
    check_home();
    const bool has_another =
        config_path.empty() && server && server->value.config != home_.config();
    const Config config = check_config(has_another ? server->value.config : config_path);
    if (server) {
      add("server", Level::ok,
          formatted("version {} answers at {}", server->value.version, server->value.url));
      for (const auto& warning : server->value.warnings) {
        add("server", Level::warning, warning, "see " + home_.server_log());
      }
      check_vault_key(std::nullopt);  // Only the server can read the database now.
    } else {
      check_stopped_server(config);
    }
    Config local = config;
    std::erase_if(local.pools, is_remote);
    const bool has_slurm = std::ranges::any_of(config.pools, is_of_cluster);
    if (!local.pools.empty()) check_machine(local, server.has_value());
    if (has_slurm) {
      const std::vector<Finding> more = examine_slurm(config, home_, runner_program);
      findings_.insert(findings_.end(), more.begin(), more.end());
    }
    if (std::ranges::count(config.pools, EngineKind::kubernetes, &PoolConfig::engine) > 0) {
      std::ranges::move(examine_kubernetes(config, projects()), std::back_inserter(findings_));
    }
    if (config.ssh.enabled) check_sshd(config.ssh, local.pools.size() < config.pools.size());
    for (const PoolConfig& pool : config.pools) {
      if (pool.work_dir.starts_with('/') && pool.work_dir != home_.shared()) {
        check_is_passable(pool.work_dir);
      }
    }
    return findings_;
  }

 private:
  void add(std::string check, Level level, std::string message, std::string hint = {}) {
    findings_.push_back({std::move(check), level, std::move(message), std::move(hint)});
  }
  void check_sshd(const SshConfig& ssh, bool has_other_nodes) {
    const Result<std::string> sshd = os::find_sshd(ssh.sshd);
    if (sshd) return add("ssh", Level::ok, "this machine's pods are entered through " + *sshd);
    add("ssh", has_other_nodes ? Level::warning : Level::error, sshd.error());
  }
  void add(std::string check, Level level, const Error& error) {
    add(std::move(check), level,
        describe({.message = error.message, .file = error.file, .line = error.line}), error.hint);
  }

  /// Only the default one, unless the server answers.
  [[nodiscard]] std::vector<Project> projects() const {
    const auto listed = client::Client({.socket = home_.socket()}).projects({client::largest_page});
    if (!listed) return Organization().projects;
    return {listed->value.projects.begin(), listed->value.projects.end()};
  }

  void check_home() {
    std::string nearest = home_.root();
    while (!os::exists(nearest)) nearest = os::parent_of(nearest);
    if (::access((nearest + "/.").c_str(), W_OK) != 0) {
      return add("home", Level::error, fail_errno("cannot write in " + nearest).value().message,
                 "set DROVER_HOME to a directory of your own, or run this as the server's account");
    }
    add("home", Level::ok,
        formatted("{}{}{}", home_.root(), nearest == home_.root() ? "" : " (to be created)",
                  os::is_network_file_system(nearest)
                      ? ", on a network file system, held by a lease"
                      : ""));
    if (const auto room = files::room_for_new_work(Home(nearest))) {
      add("disk", Level::ok, "room for " + format_bytes_roughly(*room));
    } else {
      add("disk", Level::error, room.error());
    }
    check_is_passable(nearest);
  }

  void check_is_passable(const std::string& directory) {
    for (std::string path = directory; ::geteuid() == 0 && path != "/";
         path = os::parent_of(path)) {
      struct stat status{};
      if (::stat(path.c_str(), &status) != 0 || (status.st_mode & S_IXOTH) != 0) continue;
      return add("accounts", Level::warning,
                 formatted("other accounts cannot pass through {}", path),
                 formatted("if they are to use this server: chmod o+x {}", shell_quote(path)));
    }
  }

  Config check_config(const std::string& given) {
    const ConfigFile file(home_, given);
    const Result<Config> config = file.read();
    if (!config) {
      add("configuration", Level::error, config.error());
    } else {
      add("configuration", Level::ok,
          os::exists(file.path()) ? file.path()
                                  : formatted("the defaults, as there is no {}", file.path()));
    }
    if (config) check_certificate(*config, file.path());
    if (config) check_sendmail(config->notices.sendmail);
    if (config && !config->notices.webhook.empty()) check_is_private(file.path());
    if (config) check_provider(*config, file.path());
    return config.value_or(Config{});
  }

  void check_certificate(const Config& config, const std::string& config_path) {
    const auto tls = load_certificate(config, config_path);
    if (!tls) return add("tls", Level::error, tls.error());
    if (!*tls) return;
    const auto warning = expiry_warning(**tls, now());
    add("tls", warning ? Level::warning : Level::ok,
        warning.value_or("the certificate is valid until " + format_time((*tls)->expiry())));
  }

  void check_is_private(const std::string& config_path) {
    struct stat status{};
    if (::stat(config_path.c_str(), &status) != 0 || (status.st_mode & S_IROTH) == 0) return;
    add("webhook", Level::warning, "every account can read its URL in the configuration",
        formatted("if it holds a password: chmod 600 {}", shell_quote(config_path)));
  }

  void check_sendmail(const std::string& program) {
    if (program.empty()) return;
    constexpr auto hint = "install a mail transfer agent, or correct notices.sendmail";
    struct stat status{};
    if (::stat(program.c_str(), &status) != 0 || ::access(program.c_str(), X_OK) != 0) {
      return add("sendmail", Level::error, fail_errno("cannot run " + program).value().message,
                 hint);
    }
    if (!S_ISREG(status.st_mode))
      return add("sendmail", Level::error, program + " is not a file", hint);
    add("sendmail", Level::ok, program + " can be run");
  }

  void check_vault_key(const std::optional<std::string>& proof) {
    const std::string path = auth::Vault::key_path(home_);
    // Another account is not meant to read it, and has been told that the home is not its own.
    if (::access(path.c_str(), R_OK) != 0 && ::access(home_.root().c_str(), W_OK) != 0) return;
    if (const Result<> checked = auth::check_vault_key(home_, proof); !checked) {
      return add("vault", Level::error, checked.error());
    }
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
      return add("vault", Level::error, path + " is open to other accounts",
                 "chmod 600 " + shell_quote(path));
    }
    add("vault", Level::ok, path + (proof ? " is the database's key" : " is whole and private"));
  }

  /// With the home's lock held.
  [[nodiscard]] Result<std::optional<std::string>> read_key_proof() const {
    return store::load_key_proof(*TRY(store::Database::open(home_.database())));
  }

  void check_provider(const Config& config, const std::string& config_path) {
    const auto settings = oidc::load_settings(config, config_path);
    if (!settings) return add("sign-in", Level::error, settings.error());
    if (!*settings) return;
    const auto endpoints = oidc::Provider(**settings).discover();
    if (!endpoints) {
      return add("sign-in", Level::error, endpoints.error().message,
                 "check signIn.oidc.issuer and caFile, and that the provider is up");
    }
    add("sign-in", Level::ok,
        formatted("{} answers, and has {} device flow", (*settings)->issuer,
                  endpoints->device.empty() ? "no" : "a"));
  }

  void check_stopped_server(const Config& config) {
    if (HomeLock::is_held(home_)) {
      return add("server", Level::error, "a server holds the home, but does not answer here",
                 formatted("{} names its host and pid", home_.lock()));
    }
    add("server", Level::warning, "it is not running", "start it with `drover up`");
    const auto listener =
        net::parse_host_port(config.listen.empty() ? default_address : config.listen)
            .and_then(net::listen_tcp);
    if (!listener && config.listen.empty()) {
      add("address", Level::warning, listener.error().message, "`drover up` will take a free port");
    } else if (!listener) {
      add("address", Level::error, listener.error());
    } else if (const Result<> safe =
                   net::local_address(listener->get()).and_then([&](const net::HostPort& bound) {
                     return check_exposure(bound, config);
                   });
               !safe) {
      add("address", Level::error, safe.error());
    }
    if (!os::exists(home_.database())) return;
    std::optional<std::string> proof;
    const Result<> checked =
        HomeLock::take(home_).and_then([&](const std::unique_ptr<HomeLock>& /*held*/) {
          Result<> whole = store::Store::examine(home_.database());
          if (whole) proof = read_key_proof().value_or(std::nullopt);
          return whole;
        });
    if (checked) add("database", Level::ok, "every page is whole, and the ledger balances");
    if (!checked) add("database", Level::error, checked.error());
    if (proof) check_vault_key(proof);
  }

  void check_machine(const Config& config, bool server_answers) {
    const Detection found = detect(os::find_cgroup_parents(false));
    const engines::local::Machine& machine = found.machine;
    add("machine", Level::ok,
        formatted("{} has {} and {} of memory", machine.name, amount_of(machine.cpus, "CPU"),
                  format_bytes_roughly(machine.memory)));
    for (const Error& problem : found.gpu_problems) add("gpus", Level::warning, problem);
    if (!found.has_gpu_driver)
      add("gpus", Level::ok, "none: there is no NVIDIA driver (libnvidia-ml.so.1)");
    for (const Gpu& gpu : machine.gpus) {
      add("gpus", Level::ok,
          formatted("{}: {}, {}", gpu.index, gpu.model, format_bytes_roughly(gpu.memory)));
      if (gpu.memory > Bytes{}) continue;
      add("limits", Level::warning,
          formatted("parts of GPU {}: not enforced, as it tells no size of its memory", gpu.index),
          "pods that share it must keep to their parts themselves");
    }
    for (const PoolConfig& pool : config.pools) {
      if (config.pools.size() == 1 || (pool.cpus && pool.memory)) continue;
      add("pools", Level::warning,
          formatted("pool {} counts all of the machine, which others share", pool.name),
          "give it `cpus` and `memory`");
    }
    const std::vector<Node> nodes = machine.divide(config.pools, {});
    for (const PoolConfig& pool : config.pools) examine_exporters(pool, nodes, findings_);
    for (const Node& node : nodes) {
      const auto placeholders = std::ranges::count(node.gpus, true, &Gpu::placeholder);
      if (placeholders == 0) continue;
      add("gpus", Level::warning,
          formatted("pool {} has {} with no device", node.pool,
                    count_of(placeholders, "placeholder GPU")),
          "that suits a rehearsal; otherwise lower its `gpus`");
    }
    for (const EnforcementReport& limit : limits_of(machine, server_answers)) {
      if (limit.limit == "gpus" && machine.gpus.empty()) continue;
      // The detail of a limit that is not enforced is its cause, then its remedy.
      const auto cut = std::min(limit.detail.find("; "), limit.detail.size());
      add("limits", limit.enforced ? Level::ok : Level::warning,
          formatted("{}: {} {}", limit.limit, limit.enforced ? "enforced by" : "not enforced, as",
                    limit.detail.substr(0, cut)),
          limit.detail.substr(std::min(cut + 2, limit.detail.size())));
    }
    std::ranges::move(examine_containers(config.pools, !machine.gpus.empty()),
                      std::back_inserter(findings_));
    check_descriptors(machine);
  }

  /// The server's own, if it runs: it may be in other cgroups than this process.
  [[nodiscard]] std::vector<EnforcementReport> limits_of(const engines::local::Machine& machine,
                                                         bool server_answers) const {
    if (server_answers) {
      const auto pools = client::Client({.socket = home_.socket()}).pools();
      for (const PoolReport& pool : pools ? pools->value.pools : std::vector<PoolReport>{}) {
        if (pool.engine == name_of(EngineKind::local)) return pool.nodes.at(0).limits;
      }
    }
    return report_on(machine.enforcements());
  }

  void check_descriptors(const engines::local::Machine& machine) {
    const std::int64_t limit = os::raise_descriptor_limit();
    if (limit >= 4 * machine.cpus.count / 1000 + 256) return;
    add("open files", Level::warning,
        formatted("a limit of {} caps how many pods run at once", limit),
        "raise the hard limit (ulimit -Hn, or LimitNOFILE in a systemd unit)");
  }

  Home home_;
  std::vector<Finding> findings_;
};

}  // namespace

Result<> doctor(const std::string& config, bool json, std::string_view runner_program) {
  const std::vector<Finding> findings =
      Examination(TRY(Home::of_this_account())).run(config, runner_program);
  std::string text;
  for (const Finding& finding : findings) {
    text += formatted("{:<8} {:<14} {}\n", name_of(finding.level), finding.check,
                      printable(finding.message));
    if (!finding.hint.empty()) text += formatted("{:<23} hint: {}\n", "", printable(finding.hint));
  }
  TRY(os::write_all(STDOUT_FILENO,
                    json ? to_json(FindingList{findings, std::ssize(findings)}) + '\n' : text));
  const auto errors = std::ranges::count(findings, Level::error, &Finding::level);
  if (errors == 0) return {};
  return fail(ErrorCode::Invalid, formatted("found {}", count_of(errors, "error")));
}

}  // namespace drover::app

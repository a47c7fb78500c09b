#include "app/server.h"

#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

#include "api/audit_log.h"
#include "api/census.h"
#include "api/dispatcher.h"
#include "api/passes.h"
#include "app/certificate.h"
#include "app/config_file.h"
#include "app/detection.h"
#include "app/home_lock.h"
#include "app/janitor.h"
#include "app/systemd.h"
#include "assets/data_sources.h"
#include "auth/sign_in.h"
#include "auth/vault_opening.h"
#include "base/log.h"
#include "base/unix_socket.h"
#include "base/version.h"
#include "console/site.h"
#include "engines/kubernetes/kubernetes_engine.h"
#include "engines/local/local_engine.h"
#include "engines/port_links.h"
#include "engines/router.h"
#include "engines/slurm/slurm_engine.h"
#include "gateway/gateway.h"
#include "mcp/http.h"
#include "monitor/monitor.h"
#include "monitor/scraper.h"
#include "notices/notifier.h"
#include "oidc/relying_party.h"
#include "os/machine.h"
#include "os/signals.h"
#include "serving/fleet.h"

namespace drover::app {
namespace {

/// Descriptors for the store, the listeners and the like. The rest are shared out.
constexpr std::int64_t own_descriptors = 64;
constexpr std::int64_t most_connections = 4096;

/// The API and the gateway each take up to so many connections. One of the API's may have a file
/// open, and one of the gateway's a socket pair to its pod; the gateway has as many ports, too.
constexpr std::int64_t descriptors_per_connection = 2 + 3 + 1;

/// A file may be saved in several writes, so it is read once they have paused for this long.
constexpr int settling_milliseconds = 100;

telemetry::SeriesStore::Bounds bounds_of(const MetricsConfig& metrics) {
  return {metrics.retention, metrics.max_size, metrics.interval};
}

/// The parts of a server, wired together. They are declared in the order that they start.
class Server {
 public:
  Server(Home home, const cli::ServerOptions& options, os::Spawner spawner, console::Site site)
      : home_(std::move(home)),
        config_file_(home_, options.config),
        listen_option_(options.listen),
        console_(std::move(site)),
        spawner_(std::move(spawner)),
        work_dirs_(home_, spawner_, accounts_) {}

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    if (http_) ::unlink(home_.socket().c_str());
    fleet_.stop();
    if (scraper_) scraper_->stop();
    if (gateway_) gateway_->stop();
    http_.reset();
    dispatcher_.reset();
    gateway_.reset();
    port_links_.reset();
    if (janitor_) janitor_->stop();
    if (monitor_) monitor_->stop();
    control_.reset();
  }

  Result<> serve(os::CgroupParents cgroups, std::string_view runner_program,
                 const SystemdService& service) {
    const Fd watch = config_file_.watch();
    const Config config = TRY(config_file_.read());
    lock_ = TRY(HomeLock::take(home_));
    // Before anything runs, so that a busy port leaves the home as it was.
    tls_ = TRY(load_certificate(config, config_file_.path()));
    relying_party_.configure(TRY(oidc::load_settings(config, config_file_.path())));
    Fd tcp = TRY(listen_for(config));
    url_ = url_for(config);
    store_ = TRY(store::Store::open(home_.database(), [this] { return lock_->confirm(); }));
    if (!store_->loss().empty()) warnings_.push_back(store_->loss());
    vault_ = TRY(auth::open_vault(home_, *store_));
    secrets_.emplace(*store_, *vault_);
    notifier_.emplace(*store_, spawner_).configure(config.notices);
    TRY(notifier_->resume());
    monitor_.emplace(series_.emplace(home_.metrics(), bounds_of(config.metrics)));
    scraper_.emplace(*store_, *series_);

    const std::int64_t spare =
        std::max<std::int64_t>(os::raise_descriptor_limit() - own_descriptors, 16);
    const std::int64_t connections = std::min(spare / 8, most_connections);
    Detection found = detect(std::move(cgroups));
    for (const Error& problem : found.gpu_problems) warnings_.push_back(problem.message);
    found.machine.most_pods = spare - connections * descriptors_per_connection;
    engines::EngineSet engines;
    engines[EngineKind::local] = TRY(engines::local::make_local_engine(
        home_, std::move(found.machine), runner_program, spawner_, accounts_));
    engines[EngineKind::slurm] =
        engines::slurm::make_slurm_engine(home_, runner_program, spawner_, accounts_);
    engines[EngineKind::kubernetes] =
        engines::kubernetes::make_kubernetes_engine(home_, runner_program, spawner_);
    engine_ = engines::make_router(std::move(engines), config);
    engine_->send_samples_to(
        [this](engines::PodSamples samples) { monitor_->take(std::move(samples)); });
    people_.emplace(*store_, accounts_).configure(config);
    TRY(people_->load(::geteuid()));
    janitor_.emplace(home_, *store_, work_dirs_, *engine_, *series_);
    store::LiveState stored = TRY(store_->read(store::load_live_state));
    series_->forget_from(stored.next_id);
    if (stored.behind) series_->flush();
    control_.emplace(std::move(stored), *store_, *engine_, config, surroundings());
    janitor_->start(*control_);
    monitor_->start(*control_);

    TRY(start_api(std::move(tcp), static_cast<std::size_t>(connections)));
    for (const std::string& warning : warnings_) log_warning(warning);
    log_info(formatted("Drover {} serves {} at {}", version(), home_.root(), url_));
    service.report_ready();
    await_end(watch.get());
    log_info("the server is stopping; workloads go on");
    return {};
  }

 private:
  control::Surroundings surroundings() {
    return {.clear_files = [this](control::ClearFiles files) { janitor_->clear(std::move(files)); },
            .load_spec = [this](std::int64_t id,
                                int revision) { return secrets_->whole_spec(id, revision); },
            .read_secrets =
                [this](std::int64_t id, const WorkloadSpec& spec) {
                  return secrets_->values_at_launch(id, spec);
                },
            .resolve_sources =
                [this](std::int64_t id, const WorkloadSpec& spec, const Config& config) {
                  return assets::DataSources(*store_, config.data_sources)
                      .resolve_at_launch(id, spec, *secrets_);
                },
            .on_events =
                [this](const std::vector<store::EventRow>& events) { notifier_->take(events); },
            .on_service_changed =
                [this](std::int64_t id) {
                  fleet_.note_change(id);
                  scraper_->note_change(id);
                },
            .user_of = [this](const engines::FoundJob& job) { return user_of(job); }};
  }

  /// A user who only shares a Unix account's name must not own that account's jobs.
  std::string user_of(const engines::FoundJob& job) {
    const auto user = people_->known(job.user);
    const bool is_namesake =
        user && job.uid != ::geteuid() && (!user->is_local() || user->uid != job.uid);
    return is_namesake ? formatted("{} (uid {})", job.user, job.uid) : job.user;
  }

  Result<> start_api(Fd tcp, std::size_t connections) {
    authority_.emplace(*store_, *people_);
    sign_in_.emplace(*store_, *people_, *vault_);
    audit_.emplace(*store_);
    TRY(start_gateway(connections));
    dispatcher_.emplace(api::Services{home_,
                                      *store_,
                                      *control_,
                                      *engine_,
                                      *authority_,
                                      *people_,
                                      *sign_in_,
                                      relying_party_,
                                      work_dirs_,
                                      *secrets_,
                                      *audit_,
                                      *port_links_,
                                      *gateway_,
                                      *series_,
                                      *monitor_,
                                      passes_,
                                      census_,
                                      [this] { return describe_self(); },
                                      [this] { return reload(); },
                                      [] { ::kill(::getpid(), SIGTERM); }},
                        connections);
    announce_listener();
    Fd socket = TRY(listen_unix(home_.socket()));
    // Anyone may connect, and is then known by their account.
    if (::chmod(home_.socket().c_str(), 0666) != 0) return fail_errno("cannot open up the socket");
    const mcp::Host own{.api = [this](net::Exchange& exchange) { dispatcher_->serve(exchange); },
                        .url = [this] { return describe_self().url; }};
    http_.emplace(
        [this, own](net::Exchange& exchange) {
          if (gateway_->serve(exchange) || console_.serve(exchange)) return;
          if (!mcp::serve_http(exchange, own)) own.api(exchange);
        },
        connections);
    http_->listen("tcp", std::move(tcp), tls_);
    http_->listen("socket", std::move(socket));
    return {};
  }

  Result<> start_gateway(std::size_t connections) {
    const auto audit = [this](const AuditEntry& entry) {
      return audit_->enter(entry, api::AuditLog::Sync::now);
    };
    gateway_.emplace(gateway::Parts{*store_, *control_, *authority_, *people_, *vault_,
                                    port_links_.emplace(*engine_), fleet_, audit},
                     connections);
    TRY(scraper_->start(*control_, *port_links_));
    TRY(fleet_.start(
        {*store_, *control_, *port_links_, *series_,
         [this](const telemetry::Source& replica) { return scraper_->finish(replica); }}));
    TRY(gateway_->load());
    gateway_->configure(*control_->config(), bound_, tls_);
    return {};
  }

  void announce_listener() {
    const Result<> noted = lock_->announce((tls_ ? "https://" : "http://") + bound_.text());
    if (!noted) log_warning(noted.error().message);
  }

  [[nodiscard]] std::string address_in(const Config& config) const {
    return listen_option_.empty() ? config.listen : listen_option_;
  }

  Result<Fd> listen_for(const Config& config) {
    const std::string given = address_in(config);
    net::HostPort address = TRY(net::parse_host_port(given.empty() ? default_address : given));
    Result<Fd> listener = net::listen_tcp(address);
    const bool is_busy = !listener && listener.error().code == ErrorCode::Conflict;
    if (is_busy && given.empty() && std::getenv(any_port_variable) != nullptr) {
      address.port = 0;
      listener = net::listen_tcp(address);
    }
    if (!listener) return listener;
    const net::HostPort bound = TRY(net::local_address(listener->get()));
    TRY(check_exposure(bound, config));
    bound_ = bound;
    return listener;
  }

  [[nodiscard]] std::string url_for(const Config& config) const {
    std::string url = config.public_url;
    while (url.ends_with('/')) url.pop_back();
    return url.empty() ? (config.tls ? "https://" : "http://") + bound_.text() : url;
  }

  void await_end(int watch) {
    for (bool is_saved = false;;) {
      std::array watched{pollfd{signals_.fd(), POLLIN, 0}, pollfd{watch, POLLIN, 0}};
      const bool is_quiet =
          ::poll(watched.data(), watched.size(), is_saved ? settling_milliseconds : -1) == 0;
      const auto signal = signals_.take();
      if (signal && signal != SIGHUP) return;
      if (signal || is_quiet) audit_->enter_own("reload", signal ? "SIGHUP" : "file", reload());
      is_saved =
          (watched[1].revents != 0 && config_file_.was_saved(watch)) || (is_saved && !is_quiet);
    }
  }

  Result<> reload() {
    const std::scoped_lock lock(mutex_);
    Result<> applied =
        config_file_.read().and_then([&](Config config) { return apply(std::move(config)); });
    config_problem_ = applied ? ""
                              : "the old configuration stays in force: " +
                                    describe({.message = applied.error().message,
                                              .file = applied.error().file,
                                              .line = applied.error().line});
    if (applied) log_info("read the configuration again");
    if (!applied) log_warning(config_problem_);
    return applied;
  }

  Result<> apply(Config config) {
    const auto tls = TRY(load_certificate(config, config_file_.path()));
    auto provider = TRY(oidc::load_settings(config, config_file_.path()));
    const std::string address = address_in(config);
    if (address == address_in(*control_->config()) || address == bound_.text()) {
      TRY(check_exposure(bound_, config));
      http_->set_tls("tcp", tls);
    } else {
      http_->listen("tcp", TRY(listen_for(config)), tls);
    }
    tls_ = tls;
    announce_listener();
    relying_party_.configure(std::move(provider));
    url_ = url_for(config);
    notifier_->configure(config.notices);
    people_->configure(config);
    gateway_->configure(config, bound_, tls_);
    series_->configure(bounds_of(config.metrics));
    control_->configure(std::move(config));
    janitor_->sweep_soon();
    return {};
  }

  ServerStatus describe_self() {
    const std::scoped_lock lock(mutex_);
    ServerStatus status{.version = std::string(version()),
                        .host = os::host_name(),
                        .pid = ::getpid(),
                        .home = home_.root(),
                        .config = config_file_.path(),
                        .url = url_,
                        .started_at = started_at_,
                        .warnings = warnings_};
    if (!config_problem_.empty()) status.warnings.push_back(config_problem_);
    for (const std::string& problem : engine_->problems()) status.warnings.push_back(problem);
    for (const std::string& problem : notifier_->problems()) status.warnings.push_back(problem);
    if (const std::string problem = series_->problem(); !problem.empty()) {
      status.warnings.push_back(problem);
    }
    if (const auto warning = tls_ ? expiry_warning(*tls_, now()) : std::nullopt) {
      status.warnings.push_back(*warning);
    }
    return status;
  }

  const Home home_;
  const ConfigFile config_file_;
  const std::string listen_option_;
  const console::Site console_;
  const TimePoint started_at_ = now();
  os::Signals signals_{SIGTERM, SIGINT, SIGHUP};
  std::vector<std::string> warnings_;

  std::mutex mutex_;  ///< For a reload, and what it changes.
  net::HostPort bound_;
  std::optional<net::TlsContext> tls_;
  std::string url_;
  std::string config_problem_;

  const os::Spawner spawner_;
  os::Accounts accounts_;
  const files::WorkDirs work_dirs_;
  std::unique_ptr<HomeLock> lock_;
  std::unique_ptr<store::Store> store_;
  std::optional<auth::Vault> vault_;
  std::optional<auth::Secrets> secrets_;
  std::optional<notices::Notifier> notifier_;
  std::optional<telemetry::SeriesStore> series_;
  std::optional<monitor::Monitor> monitor_;
  std::optional<monitor::Scraper> scraper_;
  std::unique_ptr<engines::Engine> engine_;
  std::optional<Janitor> janitor_;
  serving::Fleet fleet_;  ///< Control tells it of changes before it is started.
  std::optional<control::Control> control_;
  std::optional<auth::People> people_;
  std::optional<auth::Authority> authority_;
  std::optional<auth::SignIn> sign_in_;
  oidc::RelyingParty relying_party_;
  std::optional<api::AuditLog> audit_;
  api::Census census_;
  std::optional<engines::PortLinks> port_links_;
  std::optional<gateway::Gateway> gateway_;
  api::Passes passes_;
  std::optional<api::Dispatcher> dispatcher_;
  std::optional<net::Server> http_;
};

}  // namespace

Result<> run_server(const cli::ServerOptions& options, std::string_view runner_program,
                    std::string_view console_pack) {
  const Home home = TRY(Home::of_this_account());
  TRY(prepare_home(home));
  ::umask(077);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  SystemdService service;
  service.enter_workloads_scope();
  os::CgroupParents cgroups = os::find_cgroup_parents(true);
  os::Spawner spawner = TRY(os::Spawner::start());
  service.leave_workloads_scope();
  Server server(home, options, std::move(spawner), TRY(console::Site::load(console_pack)));
  return server.serve(std::move(cgroups), runner_program, service);
}

}  // namespace drover::app

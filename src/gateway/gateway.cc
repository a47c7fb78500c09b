#include "gateway/gateway.h"

#include <condition_variable>
#include <thread>

#include "gateway/origin_ports.h"
#include "gateway/reception.h"
#include "serving/fleet.h"

namespace drover::gateway {
namespace {

constexpr Duration review_interval = 1s;

/// Between sweeps of the ports, when no request has changed anything.
constexpr Duration sweep_interval = 1min;

}  // namespace

class Gateway::Implementation {
 public:
  Implementation(Parts its_parts, std::size_t most_connections)
      : parts(std::move(its_parts)),
        // With a domain, the rest of the listener's connections stay free for the API.
        reception(parts, most_connections * 3 / 4),
        server_(
            std::in_place, [this](net::Exchange& exchange) { serve_on_port(exchange); },
            most_connections) {
    ports.emplace(parts.store, *server_, most_connections);
  }

  ~Implementation() {
    reception.stop.raise();
    wake();
    if (caretaker_.joinable()) caretaker_.join();
    server_.reset();
  }

  [[nodiscard]] std::shared_ptr<const Front> front() const {
    const std::scoped_lock lock(mutex_);
    return front_;
  }

  void configure(Front its_front) {
    ports->configure(its_front);
    {
      const std::scoped_lock lock(mutex_);
      front_ = std::make_shared<const Front>(std::move(its_front));
    }
    reception.directory.forget();
    if (ports->sweep()) wake();
  }

  bool serve_by_name(net::Exchange& exchange) {
    const net::Request& request = exchange.request();
    Site site{net::find_header(request.headers, "Host").value_or(""), request.has_tls};
    const auto in_force = front();
    const auto named = application_in(site.host, in_force->domain);
    if (!named) return false;
    // A proxy in front of the server may have spoken the TLS.
    if (in_force->is_secure_outside && !site.is_secure) {
      site.is_secure = in_force->url_of_label(named->label) == "https://" + site.host;
    }
    wake();
    reception.serve(exchange, *named, site);
    return true;
  }

  /// Has the caretaker go on, or begin.
  void wake() {
    const std::scoped_lock lock(mutex_);
    has_work_ = true;
    if (std::exchange(is_asleep_, false) || reception.stop.raised()) woken_.notify_one();
    if (!caretaker_.joinable() && !reception.stop.raised()) {
      caretaker_ = std::thread([this] { take_care(); });
    }
  }

  const Parts parts;
  Reception reception;
  std::optional<OriginPorts> ports;

 private:
  void serve_on_port(net::Exchange& exchange) {
    const net::Request& request = exchange.request();
    const auto id = ports->application_at(request.local_port);
    if (!id) return refuse(exchange, {no_such_application().value()});
    wake();
    reception.serve(exchange, {*id},
                    {net::find_header(request.headers, "Host").value_or(""), request.has_tls});
  }

  /// Access also ends with no request to tell of it, as when a token expires.
  void take_care() {
    const auto is_stopping = [&] { return reception.stop.raised(); };
    std::uint64_t swept_generation = 0;
    net::Deadline next_sweep;
    bool is_listening = false;
    std::unique_lock lock(mutex_);
    while (!woken_.wait_for(lock, review_interval, is_stopping)) {
      has_work_ = false;
      lock.unlock();
      const std::uint64_t generation = reception.directory.generation();
      if (std::exchange(swept_generation, generation) != generation ||
          net::Clock::now() > next_sweep) {
        is_listening = ports->sweep();
        next_sweep = net::Clock::now() + sweep_interval;
      }
      const bool is_needed = reception.look_after() || is_listening;
      lock.lock();
      is_asleep_ = !is_needed && !has_work_;
      woken_.wait(lock, [&] { return !is_asleep_ || is_stopping(); });
    }
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const Front> front_;
  std::condition_variable woken_;
  bool has_work_ = false;
  bool is_asleep_ = false;
  std::thread caretaker_;
  std::optional<net::Server> server_;
};

Gateway::Gateway(Parts parts, std::size_t most_connections)
    : implementation_(std::make_unique<Implementation>(std::move(parts), most_connections)) {}

Gateway::~Gateway() = default;

Result<> Gateway::load() {
  return implementation_->ports->load();
}

void Gateway::configure(const Config& config, const net::HostPort& bound,
                        const std::optional<net::TlsContext>& tls) {
  implementation_->configure(Front::of(config, bound, tls));
}

bool Gateway::serve(net::Exchange& exchange) {
  return implementation_->serve_by_name(exchange);
}

void Gateway::note_change() {
  implementation_->reception.directory.forget();
}

Result<std::string> Gateway::open(const WorkloadHeader& workload, const std::string& connection) {
  if (implementation_->front()->domain.empty()) {
    TRY(implementation_->ports->open({workload.id, connection}, workload.user));
    implementation_->wake();
  }
  return url_of(workload, connection);
}

std::string Gateway::url_of(const WorkloadHeader& workload, const std::string& connection) const {
  const auto front = implementation_->front();
  if (!front->domain.empty()) return front->url_of_label(label_of(workload, connection));
  const auto port = implementation_->ports->port_of({workload.id, connection});
  return port ? front->url_of_port(*port) : "";
}

void Gateway::keep_only(std::int64_t workload, const std::vector<ConnectionSpec>& kept) {
  implementation_->ports->keep_only(workload, kept);
}

std::vector<serving::Figures> Gateway::service_figures() const {
  return implementation_->parts.fleet.figures();
}

Result<> Gateway::probe(std::int64_t workload, const std::string& connection) {
  const Application application =
      TRY(implementation_->parts.store.read([&](store::Database& database) {
        return load_application(database, {workload, connection});
      }));
  Refusal refusal = application.absence(true);
  if (application.is_service()) {
    const auto balancer = TRY(implementation_->parts.fleet.find(workload));
    if (balancer && balancer->is_available()) return {};
  } else if (application.address) {
    const Result<Fd> socket = implementation_->parts.port_links.dial(*application.address);
    if (socket) return {};
    refusal = application.silence(socket.error(), true);
  }
  if (!refusal.may_pass) refusal.error.code = ErrorCode::Conflict;
  return fail(std::move(refusal.error));
}

Result<TicketReport> Gateway::issue_ticket(const WorkloadHeader& workload,
                                           const std::string& connection, const std::string& user,
                                           auth::Credentials credentials) {
  const std::string url = TRY(open(workload, connection));
  const std::string label = label_of(workload, connection);
  const TimePoint at = now();
  const std::string secret =
      implementation_->reception.tickets.issue(user, label, std::move(credentials), at);
  return TicketReport{workload.id, connection, formatted("{}{}?ticket={}", url, entrance, secret),
                      at + ticket_lifetime, formatted("{}.{}", label, tunnel_domain)};
}

void Gateway::stop() {
  implementation_->reception.stop.raise();
}

}  // namespace drover::gateway

#include "monitor/scraper.h"

#include <set>

#include "control/control.h"
#include "monitor/replica_scraper.h"
#include "store/services.h"

namespace drover::monitor {

using telemetry::Source;

class Scraper::Implementation {
 public:
  Implementation(store::Store& store, telemetry::SeriesStore& series)
      : store_(store), series_(series) {}

  Result<> start(const control::Control& control, engines::PortLinks& port_links) {
    control_ = &control;
    port_links_ = &port_links;
    for (const std::int64_t id : TRY(store_.read(store::list_live_services))) {
      TRY(refresh(id, true));
    }
    thread_ = std::thread([this] { run(); });
    return {};
  }

  void stop() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    lock.unlock();
    wake_.notify_all();
    if (thread_.joinable()) thread_.join();
    lock.lock();
    auto services = std::exchange(services_, {});
    lock.unlock();
    for (auto& [id, service] : services) stop_all(service.replicas);
  }

  void note_change(std::int64_t workload) {
    const std::scoped_lock lock(mutex_);
    changed_.insert(workload);
    wake_.notify_all();
  }

  bool finish(const Source& replica) {
    const std::scoped_lock lock(mutex_);
    const auto service = services_.find(replica.workload);
    if (service == services_.end()) return true;
    const auto found = service->second.replicas.find(replica);
    return found == service->second.replicas.end() || found->second.finish();
  }

 private:
  using Replicas = std::map<Source, ReplicaScraper>;

  struct Service {
    std::shared_ptr<ScrapeGroup> group;
    Replicas replicas;
  };

  /// So that they end side by side, and not each in its destructor.
  static void stop_all(Replicas& replicas) {
    for (auto& [source, scraper] : replicas) scraper.stop();
  }

  void run() {
    std::set<std::int64_t> unread;
    for (;;) {
      std::unique_lock lock(mutex_);
      const auto has_news = [&] { return is_stopping_ || !changed_.empty(); };
      if (unread.empty()) {
        wake_.wait(lock, has_news);
      } else {
        wake_.wait_for(lock, 1s, has_news);
      }
      if (is_stopping_) return;
      unread.merge(std::exchange(changed_, {}));
      lock.unlock();
      std::erase_if(unread, [&](std::int64_t id) { return refresh(id, false).has_value(); });
    }
  }

  Result<> refresh(std::int64_t id, bool is_at_start) {
    const std::optional<store::Service> stored = TRY(
        store_.read([&](store::Database& database) { return store::load_service(database, id); }));
    Replicas ended;  // They are waited for once the lock is given up.
    const std::scoped_lock lock(mutex_);
    Service& service = services_[id];
    ended.swap(service.replicas);
    if (stored) keep_up_with(*stored, is_at_start, service, ended);
    stop_all(ended);
    if (service.replicas.empty()) services_.erase(id);
    return {};
  }

  /// Gives `service` a scraper for each replica that answers: its earlier one, if it has one.
  void keep_up_with(const store::Service& stored, bool is_at_start, Service& service,
                    Replicas& earlier) {
    if (!service.group) {
      service.group = std::make_shared<ScrapeGroup>(
          *port_links_, series_, [this] { return control_->config()->metrics.interval; });
    }
    for (const store::Replica& replica : stored.replicas) {
      const Source source{stored.workload.id, replica.position, replica.attempt};
      if (auto known = earlier.extract(source)) {
        service.replicas.insert(std::move(known));
      } else if (replica.has_answered) {
        const engines::PodAddress address{
            .key = replica.key,
            .port = replica.port,
            .variable = std::string(replica.port == 0 ? port_variable : "")};
        service.replicas.try_emplace(
            source, service.group, ScrapeTarget{source, address, stored.metrics_path, is_at_start});
      }
    }
  }

  store::Store& store_;
  telemetry::SeriesStore& series_;
  const control::Control* control_ = nullptr;
  engines::PortLinks* port_links_ = nullptr;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::set<std::int64_t> changed_;
  bool is_stopping_ = false;
  std::map<std::int64_t, Service> services_;

  std::thread thread_;
};

Scraper::Scraper(store::Store& store, telemetry::SeriesStore& series)
    : implementation_(std::make_unique<Implementation>(store, series)) {}

Scraper::~Scraper() {
  stop();
}

Result<> Scraper::start(const control::Control& control, engines::PortLinks& port_links) {
  return implementation_->start(control, port_links);
}

void Scraper::stop() {
  implementation_->stop();
}

void Scraper::note_change(std::int64_t workload) {
  implementation_->note_change(workload);
}

bool Scraper::finish(const Source& replica) {
  return implementation_->finish(replica);
}

}  // namespace drover::monitor

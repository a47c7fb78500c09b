#include "monitor/dcgm_exporters.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/log.h"
#include "model/exporter_url.h"
#include "monitor/dcgm_page.h"

namespace drover::monitor {
namespace {

using Cards = Result<std::vector<DcgmCard>>;

constexpr std::size_t most_threads = 32;

/// How far apart a page and a sample may be, besides two intervals. Nodes' clocks differ.
constexpr Duration leeway = 30s;

}  // namespace

class DcgmExporters::Implementation {
 public:
  ~Implementation() {
    {
      const std::scoped_lock lock(mutex_);
      stop_.raise();
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// The latest page, if it is of about that time. A newer one is sent for, if it is due.
  std::shared_ptr<const Cards> page_at(const std::string& url, Duration interval, TimePoint time) {
    const std::scoped_lock lock(mutex_);
    const Duration reach = 2 * interval + leeway;
    const auto moment = net::Clock::now();
    if (moment >= tidy_at_) {
      tidy_at_ = moment + reach;
      std::erase_if(exporters_, [&](const auto& one) {
        return !one.second.is_asked && one.second.due + reach < moment;
      });
    }
    Exporter& exporter = exporters_[url];
    if (!exporter.is_asked && moment >= exporter.due) {
      exporter.is_asked = true;
      // A little early, since the samples that ask come with some jitter.
      exporter.due = moment + interval * 9 / 10;
      waiting_.push_back(url);
      if (waiting_.size() > idle_threads_ && threads_.size() < most_threads) {
        try {
          threads_.emplace_back([this] { work(); });
        } catch (const std::system_error& error) {
          log_warning(formatted("cannot start a thread for dcgm-exporter: {}", error.what()));
        }
      }
      wake_.notify_one();
    }
    if (std::chrono::abs(time - now()) > reach) return too_late_;
    return exporter.cards && now() - exporter.read_at <= reach ? exporter.cards : too_early_;
  }

 private:
  struct Exporter {
    bool is_asked = false;
    net::Deadline due;
    TimePoint read_at;
    std::shared_ptr<const Cards> cards;
  };

  static std::shared_ptr<const Cards> excuse(const char* why) {
    return std::make_shared<const Cards>(fail(ErrorCode::Unavailable, why));
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      ++idle_threads_;
      wake_.wait(lock, [this] { return stop_.raised() || !waiting_.empty(); });
      --idle_threads_;
      if (stop_.raised()) return;
      const std::string url = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      auto cards = std::make_shared<const Cards>(fetch_dcgm_page(url, stop_));
      lock.lock();
      Exporter& exporter = exporters_[url];
      exporter.is_asked = false;
      exporter.read_at = now();
      exporter.cards = std::move(cards);
    }
  }

  const std::shared_ptr<const Cards> too_early_ = excuse("has not answered yet");
  const std::shared_ptr<const Cards> too_late_ = excuse("was not read at that time");

  std::mutex mutex_;
  std::condition_variable wake_;
  net::StopSignal stop_;
  std::map<std::string, Exporter> exporters_;  ///< By URL.
  net::Deadline tidy_at_;
  std::deque<std::string> waiting_;
  std::vector<std::thread> threads_;
  std::size_t idle_threads_ = 0;
};

DcgmExporters::DcgmExporters() : implementation_(std::make_unique<Implementation>()) {}

DcgmExporters::~DcgmExporters() = default;

void DcgmExporters::fill(const GpuPlace& place, Duration interval, protocol::Sample& sample) {
  if (place.exporter.empty() || !lacks_gpu_figures(sample)) return;
  if (const auto url = exporter_url(place.exporter, place.node, place.address)) {
    complete(sample, place, *implementation_->page_at(*url, interval, sample.at));
  }
}

}  // namespace drover::monitor

#include "kube/watch.h"

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "base/json.h"
#include "kube/pages.h"
#include "kube/status.h"

namespace drover::kube {
namespace {

constexpr std::size_t largest_event = 64U << 20U;

std::string name_of(const Value& object) {
  return value_at(object, "metadata.namespace").text + '/' + value_at(object, "metadata.name").text;
}

/// All that is remembered of an object, as JSON, which is a fraction of a Value's size.
std::string stub_of(const Value& object) {
  Value metadata = Value::map();
  for (const char* key : {"name", "namespace", "uid", "labels"}) {
    if (const Value* value = value_at(object, "metadata").find(key)) metadata.add(key, *value);
  }
  std::string stub = write_json(Value::map().add("metadata", std::move(metadata)));
  stub.shrink_to_fit();
  return stub;
}

template <class Handler, class... Arguments>
void tell(const Handler& handler, Arguments&&... arguments) {
  if (handler) handler(std::forward<Arguments>(arguments)...);
}

}  // namespace

class Watch::Implementation {
 public:
  Implementation(const Client& client, std::string path, Selection selection,
                 WatchHandlers handlers, WatchTiming timing)
      : client_(client),
        path_(std::move(path)),
        selection_(std::move(selection)),
        handlers_(std::move(handlers)),
        timing_(timing),
        thread_([this] { run(); }) {}
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;

  ~Implementation() {
    stop_.raise();
    thread_.join();
  }

 private:
  struct Known {
    std::string uid;
    std::string stub;
    std::uint64_t listing = 0;  ///< The latest that had it.
  };

  /// After trouble it lists again, since nothing in a watch says when it has caught up.
  void run() {
    do {
      Result<> outcome = list();
      if (outcome) outcome = follow();
      if (stop_.raised()) return;
      if (!outcome) tell(handlers_.on_trouble, outcome.error());
      pause_ = std::clamp(2 * pause_, timing_.first_pause, timing_.longest_pause);
    } while (stop_.sleep(spread(pause_)));
  }

  Result<> list() {
    const auto get = [&](const std::string& target) -> Result<Value> {
      std::string body;
      const auto keep = [&](std::string_view bytes) -> Result<> {
        body += bytes;
        return {};
      };
      TRY(client_.stream(target, keep, stop_, timing_.silence));
      return parse_reply(body);
    };
    version_ = TRY(read_pages(path_, selection_,
                              {.get = get,
                               .on_start = [&] { ++listing_; },
                               .on_item = [&](Value item) { change(std::move(item)); }}));
    std::erase_if(known_, [&](const auto& entry) {
      if (entry.second.listing != listing_) tell_unseen_removal(entry.second);
      return entry.second.listing != listing_;
    });
    tell(handlers_.on_synced);
    return {};
  }

  /// Returns with no error once the version has expired.
  Result<> follow() {
    for (bool was_in_vain = false;;) {
      const std::string before = version_;
      const auto start = net::Clock::now();
      bool was_accepted = false;
      Result<> outcome = watch(was_accepted);
      if (!outcome && outcome.error().code == ErrorCode::Conflict) return {};
      const auto length = net::Clock::now() - start;
      const bool has_moved = version_ != before;
      if (!outcome && !has_moved && length >= timing_.silence) return outcome;
      // A proxy may cut a watch that is only quiet.
      if (has_moved || (was_accepted && length > timing_.renewal / 4)) {
        pause_ = {};
        was_in_vain = false;
        continue;
      }
      if (std::exchange(was_in_vain, true)) {
        TRY(outcome);
        return fail(ErrorCode::Unavailable, "Kubernetes ends each watch of " + path_ + " at once");
      }
      if (!stop_.sleep(timing_.first_pause)) return {};
    }
  }

  Result<> watch(bool& was_accepted) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(spread(timing_.renewal));
    const std::string target = target_of(path_, selection_,
                                         {{"watch", "true"},
                                          {"allowWatchBookmarks", "true"},
                                          {"resourceVersion", version_},
                                          {"timeoutSeconds", std::to_string(seconds.count())}});
    std::string line;
    const auto take = [&](std::string_view bytes) -> Result<> {
      was_accepted = true;
      for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
        line += bytes.substr(0, end);
        bytes.remove_prefix(end + 1);
        if (!line.empty()) TRY(apply(TRY(parse_reply(std::exchange(line, {})))));
      }
      line += bytes;
      if (line.size() > largest_event) return fail(ErrorCode::Unavailable, "an event has no end");
      return {};
    };
    return client_.stream(target, take, stop_, timing_.silence);
  }

  Result<> apply(Value event) {
    const std::string type = value_at(event, "type").text;
    Value object = std::move(event.at("object"));
    object.key.clear();
    if (type == "ERROR") return fail(error_in(object));
    if (const std::string& version = value_at(object, "metadata.resourceVersion").text;
        !version.empty()) {
      version_ = version;
    }
    if (type == "ADDED" || type == "MODIFIED") {
      change(std::move(object));
    } else if (type == "DELETED") {
      known_.erase(name_of(object));
      object.at("metadata").erase("managedFields");
      tell(handlers_.on_removal, std::move(object));
    }
    return {};
  }

  void change(Value object) {
    object.at("metadata").erase("managedFields");
    Known& known = known_[name_of(object)];
    const std::string& uid = value_at(object, "metadata.uid").text;
    if (!known.stub.empty() && known.uid != uid) tell_unseen_removal(known);
    known = {uid, stub_of(object), listing_};
    tell(handlers_.on_change, std::move(object));
  }

  void tell_unseen_removal(const Known& known) const {
    tell(handlers_.on_removal, parse_reply(known.stub).value_or(Value{}));
  }

  /// From three quarters of it up, so that watches do not all come back at once.
  Duration spread(Duration length) {
    return length -
           Duration(std::uniform_int_distribution<Duration::rep>(0, length.count() / 4)(random_));
  }

  const Client& client_;
  const std::string path_;
  const Selection selection_;
  const WatchHandlers handlers_;
  const WatchTiming timing_;

  std::map<std::string, Known> known_;
  std::uint64_t listing_ = 0;
  std::string version_;
  Duration pause_{};
  std::minstd_rand random_{std::random_device()()};
  net::StopSignal stop_;
  std::thread thread_;
};

Watch::Watch(const Client& client, std::string path, Selection selection, WatchHandlers handlers,
             WatchTiming timing)
    : implementation_(std::make_unique<Implementation>(
          client, std::move(path), std::move(selection), std::move(handlers), timing)) {}

Watch::~Watch() = default;

}  // namespace drover::kube

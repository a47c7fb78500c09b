#include "api/cluster_directory.h"

#include "api/cluster_runs.h"
#include "api/collected_outputs.h"
#include "api/entry.h"
#include "api/stored_spec.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::api {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration retry_time = 1s;

class StagedInputs : public engines::RemoteFiles {
 public:
  StagedInputs(std::string root, files::OwnersHands hands)
      : root_(std::move(root)), hands_(std::move(hands)) {}

  Result<std::vector<FileEntry>> list(const std::string& path) override {
    if (os::exists(root_)) return hands_.list(root_, path);
    if (path.empty()) return std::vector<FileEntry>();
    return nothing_yet();
  }

  Result<std::int64_t> size(const std::string& path) override {
    return os::size_of(TRY(open(path)));
  }

  Result<std::string> read(const std::string& path, std::int64_t offset,
                           std::int64_t most) override {
    return os::read_at(TRY(open(path)), offset, static_cast<std::size_t>(most));
  }

  Result<> put(const std::string& path, Fd content, bool executable) override {
    if (os::exists(root_)) return hands_.put(root_, path, std::move(content), executable, true);
    return fail(ErrorCode::Conflict,
                "on Kubernetes, a workload with no inputs has no directory before its first start",
                "copy it when `drover get` shows it Running, or submit the file as an input");
  }

 private:
  static Failure nothing_yet() {
    return fail(ErrorCode::NotFound, "the workload has never started, and has no inputs");
  }

  Result<int> open(const std::string& path) {
    if (!os::exists(root_)) return nothing_yet();
    if (!file_ || path != path_) {
      file_ = TRY(hands_.open(root_, path));
      path_ = path;
    }
    return file_.get();
  }

  std::string root_;
  files::OwnersHands hands_;
  std::string path_;
  Fd file_;
};

bool is_run_of_sweep(const Subject& subject) {
  return subject.workload.sweep && subject.position;
}

bool shares_a_volume(const Workload& workload) {
  const auto& place = workload.handover.kubernetes;
  return place && place->volume == VolumeUse::every_pod;
}

Failure still_starting(const Subject& subject) {
  return fail(ErrorCode::Conflict,
              formatted("workload {} is starting, and its directory is on its way to the pod",
                        subject.reference()),
              "try again when `drover get` shows it Running");
}

}  // namespace

Result<ClusterDirectory::Stage> ClusterDirectory::look() const {
  return call_.services.store.read([&](store::Database& database) -> Result<Stage> {
    const Subject subject = TRY(load_subject(database, call_.subject.target()));
    const Workload& workload = subject.workload;
    Stage stage{.has_started = workload.started_at.has_value(),
                .is_at_rest = TRY(has_come_to_rest(database, subject.target()))};
    const Result<std::int64_t> position = subject.single_position("a working directory");
    if (!position) {
      if (shares_a_volume(workload)) return stage;
      // Each of its runs is sent the inputs afresh.
      if (workload.sweep) return Stage{.is_untouched = true, .is_at_rest = stage.is_at_rest};
      if (stage.has_started) return fail(position.error());
      return stage;
    }
    const Run run = TRY(store::current_run(database, workload, *position));
    if (run.can_be_entered() || (run.phase == Phase::Stopping && run.started_at)) {
      stage.key = pod_key(workload, run);
    }
    stage.is_starting = stage.key.empty() && run.is_with_engine();
    stage.is_untouched = !workload.array && run.attempt == 1 && run.pods.empty();
    if (workload.sweep) stage.has_started = run.attempt > 1;
    stage.has_started = stage.has_started || !stage.key.empty() ||
                        (run.attempt > 1 && !stage.is_starting) || run.started_at;
    return stage;
  });
}

/// As long as `exec` would.
Result<ClusterDirectory::Stage> ClusterDirectory::await_pod() const {
  Stage stage = TRY(look());
  if (!stage.is_starting) return stage;
  (void)find_pod_to_enter(call_, "");
  return look();
}

Result<std::unique_ptr<engines::RemoteFiles>> ClusterDirectory::open(const Stage& stage) const {
  const Workload& workload = call_.subject.workload;
  const KubernetesPlace place = workload.handover.kubernetes.value_or(KubernetesPlace{});
  if (!stage.has_started && stage.key.empty()) {
    if (is_run_of_sweep(call_.subject)) return has_no_directory(call_.subject);
    return std::make_unique<StagedInputs>(call_.services.home.work_of(workload.uuid),
                                          TRY(call_.services.work_dirs.hands_of(workload.uid)));
  }
  // A visitor would take a volume that only one node can have away from the pod.
  if (stage.is_starting && place.volume != VolumeUse::every_pod) {
    return still_starting(call_.subject);
  }
  const std::int64_t index =
      workload.array ? workload.array->index_at(call_.subject.position.value_or(0)) : 0;
  const std::string collected = call_.services.home.outputs_of(workload.uuid);
  const auto is_collected = [&] { return os::exists(Home::run_in(collected, index)); };
  if (stage.key.empty() && is_collected()) return files_of_run(collected_outputs(collected), index);
  auto files = call_.services.engine.files({workload.id, workload.uuid, place}, stage.key);
  // Its pod may have ended just now.
  if (!files && files.error().code == ErrorCode::NotFound && is_collected()) {
    return files_of_run(collected_outputs(collected), index);
  }
  if (!files || !is_run_of_sweep(call_.subject)) return files;
  return files_of_run(std::move(*files), index);
}

Result<> ClusterDirectory::connect() {
  if (!files_) files_ = TRY(open(TRY(await_pod())));
  return {};
}

Result<std::vector<FileEntry>> ClusterDirectory::list(const std::string& path) {
  if (path.empty() && is_run_of_sweep(call_.subject) && !TRY(await_pod()).has_started) {
    return std::vector<FileEntry>();
  }
  TRY(connect());
  return files_->list(path);
}

Result<> ClusterDirectory::pack_runs(const std::function<Result<>(std::string_view)>& write) {
  const Workload& workload = call_.subject.workload;
  if (shares_a_volume(workload)) {
    TRY(connect());
    return pack_runs_in(*files_, write);
  }
  const std::string collected = call_.services.home.outputs_of(workload.uuid);
  if (!os::exists(collected) &&
      TRY(spec_of_subject(call_, CapturedEnvironment::without)).outputs.empty()) {
    return fail(ErrorCode::NotFound,
                formatted("the files of workload {} end with its pods, since its pool has no "
                          "sharedStorage",
                          call_.subject.reference()),
                "name those to keep in `outputs`; `drover results` and `drover logs` have what its "
                "runs printed");
  }
  return pack_runs_in(*collected_outputs(collected), write);
}

Result<> ClusterDirectory::put(const std::string& path, Fd content, bool executable) {
  Stage stage = TRY(await_pod());
  if (!stage.is_untouched) {
    if (stage.is_starting && !stage.has_started) return still_starting(call_.subject);
    stage.has_started = stage.has_started || !is_run_of_sweep(call_.subject);
  }
  files_ = TRY(open(stage));
  TRY(files_->put(path, std::move(content), executable));
  if (!stage.is_untouched || TRY(look()).is_untouched) return {};
  return fail(ErrorCode::Conflict,
              formatted("the workload started while {} was copied, and may lack it", quote(path)),
              "copy it again");
}

/// While there is no way to the file, it seems not to grow.
Result<std::int64_t> ClusterDirectory::followed_size(const std::string& path) {
  const Stage stage = TRY(look());
  const bool is_between_pods = stage.key.empty() && !stage.is_at_rest && stage.has_started &&
                               (call_.subject.position || !call_.subject.workload.array);
  if (stage.key != std::exchange(key_, stage.key) || is_between_pods) files_.reset();
  if (is_between_pods || (!stage.is_at_rest && Clock::now() < next_try_)) return size_.value_or(0);

  Result<> connected;
  if (!files_) {
    connected = open(stage).map([&](auto opened) { files_ = std::move(opened); });
  }
  Result<std::int64_t> size = connected.and_then([&] { return files_->size(path); });
  if (size) return *(size_ = *size);
  const ErrorCode code = size.error().code;
  if (connected && code != ErrorCode::Unavailable) return size;
  files_.reset();
  next_try_ = Clock::now() + retry_time;
  if (stage.is_at_rest && code != ErrorCode::NotFound) return size;
  return size_.value_or(0);
}

files::GrowingFile ClusterDirectory::growing_file(const std::string& path, bool is_followed) {
  if (!is_followed) {
    return files::GrowingFile::elsewhere(
        {.size = [this, path] { return connect().and_then([&] { return files_->size(path); }); },
         .read =
             [this, path](std::int64_t offset, std::int64_t most) {
               return connect().and_then([&] { return files_->read(path, offset, most); });
             }});
  }
  return files::GrowingFile::elsewhere(
      {.size = [this, path] { return followed_size(path); },
       .read = [this, path](std::int64_t offset, std::int64_t most) -> Result<std::string> {
         if (!files_) return "";
         Result<std::string> bytes = files_->read(path, offset, most);
         if (bytes || bytes.error().code != ErrorCode::Unavailable) return bytes;
         files_.reset();
         return "";
       }});
}

}  // namespace drover::api

// The routes that reach into a workload: its files and its inputs.

#include <algorithm>

#include "api/cluster_directory.h"
#include "api/cluster_runs.h"
#include "api/file_search.h"
#include "api/intake.h"
#include "api/logs.h"
#include "api/route.h"
#include "model/outputs.h"
#include "model/search_report.h"

namespace drover::api {
namespace {

constexpr std::string_view tar_type = "application/x-tar";

/// The working directory of the call's workload, and its owner's hands.
struct Directory {
  std::string root;
  bool is_own = false;
  bool is_runs = false;  ///< It is that of one run of a sweep.
  files::OwnersHands hands;
};

/// A directory of the workload's own may be made only when it first starts.
Result<bool> is_unmade(const Call& call, const Directory& directory) {
  if (directory.is_runs) {
    const auto found = directory.hands.check_directory(directory.root, "");
    return !found && found.error().code == ErrorCode::NotFound;
  }
  return directory.is_own &&
         !TRY(call.services.work_dirs.is_made(files::WorkPlace::of(call.subject.workload)));
}

/// An external job has no log, so a file of that name is like any other.
bool names_the_log(const Call& call, const std::string& path) {
  return path == combined_output_name && !call.subject.workload.external;
}

Result<Directory> directory_of(const Call& call) {
  TRY(check_may_reach_in(call));
  const Workload& workload = call.subject.workload;
  if (workload.deleted_at || workload.phase == Phase::Deleting) {
    return fail(ErrorCode::NotFound, formatted("workload {} was deleted", workload.id),
                "`drover events` still shows its history");
  }
  const WorkloadSpec spec = TRY(call.services.store.read([&](store::Database& database) {
    return store::load_spec(database, workload.id, workload.revision);
  }));
  const files::WorkDirs& work_dirs = call.services.work_dirs;
  const files::WorkPlace place = files::WorkPlace::of(workload);
  const std::optional<std::int64_t> position = call.subject.position;
  const bool is_runs = workload.sweep && workload.array && position;
  return Directory{is_runs ? work_dirs.path_of_run(place, workload.array->index_at(*position))
                           : work_dirs.path_of(place, spec),
                   spec.work_dir.empty(), is_runs, TRY(work_dirs.hands_of(workload.uid))};
}

Result<> check_run_has_begun(const Call& call, const Directory& directory) {
  if (!directory.is_runs || call.subject.workload.handover.kubernetes ||
      !TRY(is_unmade(call, directory)))
    return {};
  return has_no_directory(call.subject);
}

/// The query's `path`, without any "./" before it.
std::string path_of(const Call& call) {
  std::string path = call.text("path");
  while (path.starts_with("./")) path.erase(0, 2);
  return path == "." ? "" : path;
}

Result<std::vector<FileEntry>> list_entries(Call& call, const Directory& directory,
                                            const std::string& path) {
  if (call.subject.workload.handover.kubernetes) return ClusterDirectory(call).list(path);
  if (path.empty() && TRY(is_unmade(call, directory))) return std::vector<FileEntry>();
  return directory.hands.list(directory.root, path);
}

Result<> list_files(Call& call) {
  const Directory directory = TRY(directory_of(call));
  const store::Window window = TRY(call.window());
  const std::string path = path_of(call);
  std::optional<FileEntry> log;
  if (path.empty() || names_the_log(call, path)) log = TRY(log_as_entry(call));

  std::vector<FileEntry> entries;
  const bool is_only_the_log = log && !path.empty();
  if (!is_only_the_log) entries = TRY(list_entries(call, directory, path));
  if (log) {
    std::erase_if(entries, [&](const FileEntry& entry) { return entry.name == log->name; });
    entries.insert(std::ranges::lower_bound(entries, log->name, {}, &FileEntry::name), *log);
  }
  auto [items, total] = page_of(std::move(entries), window);
  return call.reply_json(to_value(FileList{std::move(items), total}));
}

/// The file lives only as long as the call of `use`.
Result<> with_file(Call& call, bool is_followed,
                   const std::function<Result<>(files::GrowingFile&)>& use) {
  const std::string path = path_of(call);
  const Directory directory = TRY(directory_of(call));
  const auto open = [&] { return directory.hands.open(directory.root, path); };
  const Workload& workload = call.subject.workload;
  const bool is_on_a_cluster = workload.external || !workload.handover.shared_dir.empty();
  auto file = is_on_a_cluster ? files::GrowingFile::written_afar(open) : files::GrowingFile(open);
  ClusterDirectory in_cluster(call);
  if (workload.handover.kubernetes) file = in_cluster.growing_file(path, is_followed);
  // A file that is followed may be one that the workload has yet to write.
  if (!is_followed) {
    TRY(check_run_has_begun(call, directory));
    TRY(file.open());
  }
  return use(file);
}

Result<> read_file(Call& call) {
  if (names_the_log(call, path_of(call))) return send_log(call);
  const auto is_finished = [&] {
    return call.services.store.read([&](store::Database& database) {
      return has_come_to_rest(database, call.subject.target());
    });
  };
  const bool is_followed = TRY(call.flag("follow")) && !TRY(is_finished());
  return with_file(call, is_followed, [&](files::GrowingFile& file) {
    return send_file(call, std::move(file), raw_bytes.type, {}, is_finished);
  });
}

Result<> search_file(Call& call) {
  if (names_the_log(call, path_of(call))) return search_log(call);
  return with_file(call, false, [&](files::GrowingFile& file) { return send_matches(call, file); });
}

Result<> read_outputs(Call& call) {
  const Directory directory = TRY(directory_of(call));
  const Workload& workload = call.subject.workload;
  const bool has_own_directories =
      workload.sweep || (workload.array && !workload.serving && has_no_volume(workload.handover));
  if (!has_own_directories || call.subject.position) {
    return fail(
        ErrorCode::Invalid, call.subject.reference() + " is not a whole sweep",
        formatted("copy its files with: drover cp {}:. DIRECTORY", call.subject.reference()));
  }
  const auto write = [&](std::string_view bytes) -> Result<> {
    // Not sooner, so that an early error can still be the reply.
    if (!call.has_replied) TRY(call.begin(tar_type));
    return call.exchange.write(bytes);
  };
  const std::string runs_dir = call.services.work_dirs.runs_of(files::WorkPlace::of(workload));
  TRY(workload.handover.kubernetes ? ClusterDirectory(call).pack_runs(write)
                                   : directory.hands.pack_runs(runs_dir, write));
  return call.exchange.finish();
}

Result<UploadReport> receive(Call& call, const std::string& name, bool executable) {
  const files::Uploads uploads(call.services.home);
  const Bytes limit = call.services.control.config()->limits.upload_size;
  const std::uint64_t announced = call.exchange.request().content_length.value_or(0);
  TRY(uploads.check_size({static_cast<std::int64_t>(std::min<std::uint64_t>(announced, INT64_MAX))},
                         limit));
  return uploads.receive(call.caller.name, name, executable, call.body_source(), limit);
}

Result<> upload(Call& call) {
  TRY(caller_as_owner(call));
  return call.reply_json(
      to_value(TRY(receive(call, call.text("name"), TRY(call.flag("executable"))))), 201);
}

Result<> write_file(Call& call) {
  const Directory directory = TRY(directory_of(call));
  const std::string path = path_of(call);
  if (names_the_log(call, path)) {
    return fail_field("path", "that is the name of the workload's log", "choose another");
  }
  TRY(check_run_has_begun(call, directory));
  const bool executable = TRY(call.flag("executable"));
  // The whole body is taken first, so that a broken connection leaves the old file as it was.
  const files::Uploads uploads(call.services.home);
  const std::string input = TRY(receive(call, "content", false)).input;
  Result<files::Uploads::Upload> content = uploads.open(call.caller.name, input);
  uploads.remove(call.caller.name, input);

  if (call.subject.workload.handover.kubernetes) {
    ClusterDirectory in_cluster(call);
    TRY(in_cluster.put(path, TRY(std::move(content)).file, executable));
    const std::vector<FileEntry> written = TRY(in_cluster.list(path));
    if (written.empty()) return fail(ErrorCode::Conflict, "the workload has removed the file");
    return call.reply_json(to_value(written.front()));
  }
  if (TRY(is_unmade(call, directory))) {
    TRY(call.services.work_dirs.make(files::WorkPlace::of(call.subject.workload)));
  }
  TRY(directory.hands.put(directory.root, path, TRY(std::move(content)).file, executable, true));
  return call.reply_json(to_value(TRY(directory.hands.list(directory.root, path)).at(0)));
}

}  // namespace

std::vector<Route> file_routes() {
  using enum Permission;
  const Parameter path{"path", "string", "Relative to the working directory"};
  const Parameter executable{"executable", "boolean", "Whether the file may be run"};
  const Parameter attempt{"attempt", "integer", "Which attempt's log; by default the latest"};
  return {
      Route("GET", "/api/v1/workloads/{id}/files", owner, list_files, "listFiles",
            "List its working directory, or one inside it")
          .takes(std::vector{path})
          .paged()
          .gives(json_of<FileList>),
      Route("GET", "/api/v1/workloads/{id}/files/content", owner, read_file, "readFile",
            "Read a file")
          .takes({path, attempt})
          .takes(extent_parameters())
          .gives(raw_bytes),
      Route("GET", "/api/v1/workloads/{id}/files/matches", owner, search_file, "searchFile",
            "Find the lines of a file that have some text")
          .takes({path, attempt})
          .takes(search_parameters())
          .gives(json_of<MatchList>),
      Route("PUT", "/api/v1/workloads/{id}/files/content", owner, write_file, "writeFile",
            "Write a file")
          .takes({path, executable})
          .takes(raw_bytes)
          .gives(json_of<FileEntry>),
      Route("GET", "/api/v1/workloads/{id}/outputs", owner, read_outputs, "readOutputs",
            "Download the files of all of a sweep's runs")
          .gives({tar_type}),
      Route("POST", "/api/v1/uploads", member, upload, "upload", "Store an input for a submission")
          .takes({{"name", "string", "The file's name, by which an archive is known"}, executable})
          .takes(raw_bytes)
          .gives(json_of<UploadReport>, 201),
  };
}

}  // namespace drover::api

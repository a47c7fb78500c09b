#include "slurm_commands/steps/pmix_library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "base/text.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

Result<PmixLibrary> load() {
  const auto missing = [] {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
    return fail(ErrorCode::Unsupported, formatted("PMIx cannot be loaded: {}", ::dlerror()),
                "install PMIx 4.2 or later (Debian's libpmix2), or start the ranks with mpirun");
  };
  // Global, since its plugins take their symbols from it.
  void* handle = ::dlopen("libpmix.so.2", RTLD_LAZY | RTLD_GLOBAL);
  if (handle == nullptr) return missing();
  PmixLibrary library;
#define DROVER_FIND_FUNCTION(name)                                                 \
  library.name = reinterpret_cast<decltype(library.name)>(::dlsym(handle, #name)); \
  if (library.name == nullptr) return missing();
  DROVER_PMIX_FUNCTIONS(DROVER_FIND_FUNCTION)
#undef DROVER_FIND_FUNCTION
  return library;
}

/// Keys and values for the library. Their copies are made once for each process, and never freed.
class Facts {
 public:
  explicit Facts(const PmixLibrary& library) : library_(library) {}

  void add(const char* key, const void* value, pmix_data_type_t type) {
    library_.PMIx_Info_load(&all_.emplace_back(), key, value, type);
  }
  void add_text(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }

  template <class Number>
  void add_number(const char* key, std::size_t number, pmix_data_type_t type) {
    const auto value = static_cast<Number>(number);
    add(key, &value, type);
  }
  void add_count(const char* key, std::size_t count) {
    add_number<std::uint32_t>(key, count, PMIX_UINT32);
  }
  void add_rank(const char* key, std::size_t rank) {
    add_number<pmix_rank_t>(key, rank, PMIX_PROC_RANK);
  }

  pmix_info_t* data() { return all_.data(); }
  [[nodiscard]] std::size_t size() const { return all_.size(); }

 private:
  const PmixLibrary& library_;
  std::vector<pmix_info_t> all_;
};

Result<> add_maps(const PmixLibrary& library, const Layout& layout, Facts& facts) {
  std::vector<std::string> names;
  std::vector<std::string> ranks;
  for (const Holding& node : layout.nodes) {
    ranks.push_back(with_commas(layout.tasks_on(names.size())));
    names.push_back(node.node);
  }
  char* map = nullptr;
  TRY(library.check(library.PMIx_generate_regex(join(names, ",").c_str(), &map), "list the nodes"));
  facts.add(PMIX_NODE_MAP, map, PMIX_REGEX);
  TRY(library.check(library.PMIx_generate_ppn(join(ranks, ";").c_str(), &map), "list the tasks"));
  facts.add(PMIX_PROC_MAP, map, PMIX_REGEX);
  return {};
}

void add_tasks(const PmixLibrary& library, const Layout& layout, Facts& facts) {
  std::vector<std::size_t> counts(layout.nodes.size());
  for (std::size_t rank = 0; rank < layout.node_of_task.size(); ++rank) {
    const auto node = static_cast<std::size_t>(layout.node_of_task[rank]);
    Facts own(library);
    for (const char* key : {PMIX_RANK, PMIX_GLOBAL_RANK, PMIX_APP_RANK}) own.add_rank(key, rank);
    for (const char* key : {PMIX_LOCAL_RANK, PMIX_NODE_RANK}) {
      own.add_number<std::uint16_t>(key, counts[node], PMIX_UINT16);
    }
    ++counts[node];
    own.add_count(PMIX_APPNUM, 0);
    own.add_count(PMIX_NODEID, node);
    own.add_text(PMIX_HOSTNAME, layout.nodes[node].node);
    const pmix_data_array_t array{PMIX_INFO, own.size(), own.data()};
    facts.add(PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
  }
}

}  // namespace

Result<> PmixLibrary::check(pmix_status_t status, std::string_view doing) const {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return {};
  return fail(ErrorCode::Internal,
              formatted("PMIx cannot {}: {}", doing, PMIx_Error_string(status)),
              "--mpi=none starts the tasks without it");
}

Result<> PmixLibrary::start_server(pmix_server_module_t& functions, const std::string& world,
                                   const Launch& launch, const std::string& directory) const {
  const Layout& layout = launch.layout;
  const auto node = static_cast<std::size_t>(launch.node);
  Facts settings(*this);
  settings.add_text(PMIX_SERVER_TMPDIR, directory);
  settings.add_text(PMIX_SYSTEM_TMPDIR, directory);
  settings.add_text(PMIX_HOSTNAME, layout.nodes[node].node);
  TRY(check(PMIx_server_init(&functions, settings.data(), settings.size()), "start"));

  const std::vector<int> own = layout.tasks_on(node);
  Facts facts(*this);
  facts.add_text(PMIX_JOBID, launch.step);
  for (const char* key : {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS}) {
    facts.add_count(key, layout.node_of_task.size());
  }
  facts.add_count(PMIX_JOB_NUM_APPS, 1);
  facts.add_count(PMIX_NUM_NODES, layout.nodes.size());
  for (const char* key : {PMIX_LOCAL_SIZE, PMIX_NODE_SIZE}) facts.add_count(key, own.size());
  facts.add_text(PMIX_LOCAL_PEERS, with_commas(own));
  facts.add_rank(PMIX_LOCALLDR, static_cast<std::size_t>(own.at(0)));
  for (const char* key : {PMIX_TMPDIR, PMIX_NSDIR}) facts.add_text(key, directory);
  const bool removes_directory = true;
  facts.add(PMIX_TDIR_RMCLEAN, &removes_directory, PMIX_BOOL);
  TRY(add_maps(*this, layout, facts));
  add_tasks(*this, layout, facts);
  return check(
      PMIx_server_register_nspace(pmix_process(world, 0).nspace, static_cast<int>(own.size()),
                                  facts.data(), facts.size(), nullptr, nullptr),
      "register the step");
}

const Result<PmixLibrary>& pmix_library() {
  static const Result<PmixLibrary> library = load();
  return library;
}

pmix_proc_t pmix_process(const std::string& world, int rank) {
  pmix_proc_t process{.rank = static_cast<pmix_rank_t>(rank)};
  world.copy(process.nspace, sizeof process.nspace - 1);
  return process;
}

}  // namespace drover::slurm_commands::steps

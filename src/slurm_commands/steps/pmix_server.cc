#include "slurm_commands/steps/pmix_server.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <span>

#include "base/fd.h"
#include "slurm_commands/steps/pmix_library.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

struct Caller {
  pmix_modex_cbfunc_t reply = nullptr;
  void* context = nullptr;
};

/// What the library's thread shares with the supervisor's.
struct Desk {
  std::mutex mutex;
  Fd bell{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::string world;
  std::vector<Frame> outgoing;
  std::map<std::int64_t, Caller> callers;
  std::int64_t tickets = 0;
  std::set<int> members;
  bool was_used = false;
};

/// The library calls its host with no context. Never destroyed, since its thread may outlive main.
Desk& desk() {
  static Desk* const only = new Desk;
  return *only;
}

void post(char channel, PmixMessage message, Caller caller = {}) {
  Desk& shared = desk();
  const std::scoped_lock lock(shared.mutex);
  if (caller.reply != nullptr) {
    message.ticket = ++shared.tickets;
    shared.callers[message.ticket] = caller;
  }
  shared.outgoing.push_back({channel, to_json(message)});
  ::eventfd_write(shared.bell.get(), 1);
}

pmix_status_t on_connected(const pmix_proc_t* process, void* /*object*/, pmix_op_cbfunc_t /*reply*/,
                           void* /*context*/) {
  const std::scoped_lock lock(desk().mutex);
  desk().members.insert(static_cast<int>(process->rank));
  desk().was_used = true;
  return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t on_finalized(const pmix_proc_t* process, void* /*object*/, pmix_op_cbfunc_t /*reply*/,
                           void* /*context*/) {
  const std::scoped_lock lock(desk().mutex);
  desk().members.erase(static_cast<int>(process->rank));
  return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t on_abort(const pmix_proc_t* process, void* /*object*/, int status,
                       const char* message, pmix_proc_t* /*targets*/, std::size_t /*count*/,
                       pmix_op_cbfunc_t /*reply*/, void* /*context*/) {
  post(frame::abort, {.ranks = {static_cast<int>(process->rank)},
                      .status = status,
                      .data = message == nullptr ? "" : message});
  return PMIX_OPERATION_SUCCEEDED;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the library's signature.
pmix_status_t on_fence(const pmix_proc_t* processes, std::size_t count, const pmix_info_t* /*info*/,
                       std::size_t /*info_count*/, char* data, std::size_t size,
                       pmix_modex_cbfunc_t reply, void* context) {
  std::set<int> ranks;
  bool is_for_all = false;
  for (const pmix_proc_t& process : std::span(processes, count)) {
    if (desk().world != process.nspace) return PMIX_ERR_NOT_SUPPORTED;
    is_for_all = is_for_all || process.rank == PMIX_RANK_WILDCARD;
    ranks.insert(static_cast<int>(process.rank));
  }
  if (is_for_all) ranks.clear();
  post(frame::fence,
       {.ranks = {ranks.begin(), ranks.end()}, .data = size == 0 ? "" : std::string(data, size)},
       {reply, context});
  return PMIX_SUCCESS;
}

pmix_status_t on_fetch(const pmix_proc_t* process, const pmix_info_t* /*info*/,
                       std::size_t /*info_count*/, pmix_modex_cbfunc_t reply, void* context) {
  if (desk().world != process->nspace || process->rank > INT32_MAX) return PMIX_ERR_NOT_FOUND;
  post(frame::fetch, {.ranks = {static_cast<int>(process->rank)}}, {reply, context});
  return PMIX_SUCCESS;
}

/// Only a host that has this function gets the library's removal of a dead task's files.
pmix_status_t on_job_control(const pmix_proc_t* /*asker*/, const pmix_proc_t* /*targets*/,
                             std::size_t /*count*/, const pmix_info_t* /*orders*/,
                             std::size_t /*order_count*/, pmix_info_cbfunc_t /*reply*/,
                             void* /*context*/) {
  return PMIX_ERR_NOT_SUPPORTED;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the library's signature.
void on_fetched(pmix_status_t status, char* data, std::size_t size, void* context) {
  const std::unique_ptr<PmixMessage> request(static_cast<PmixMessage*>(context));
  request->status = status;
  if (size > 0) request->data.assign(data, size);
  post(frame::answer, std::move(*request));
}

void deliver(PmixMessage answer) {
  std::unique_lock lock(desk().mutex);
  const auto waiting = desk().callers.extract(answer.ticket);
  lock.unlock();
  if (!waiting) return;
  auto* data = new std::string(std::move(answer.data));
  waiting.mapped().reply(
      answer.status, data->empty() ? nullptr : data->data(), data->size(), waiting.mapped().context,
      [](void* used) { delete static_cast<std::string*>(used); }, data);
}

}  // namespace

Result<> load_pmix() {
  if (!pmix_library()) return fail(pmix_library().error());
  return {};
}

Result<std::unique_ptr<PmixServer>> PmixServer::start(const Launch& launch,
                                                      const std::string& directory) {
  TRY(load_pmix());
  static pmix_server_module_t functions{.client_connected = on_connected,
                                        .client_finalized = on_finalized,
                                        .abort = on_abort,
                                        .fence_nb = on_fence,
                                        .direct_modex = on_fetch,
                                        .job_control = on_job_control};
  // NOLINTBEGIN(concurrency-mt-unsafe): the library has not started its thread.
  // The stores in shared memory take megabytes for each step, and suit only some clients.
  ::setenv("PMIX_MCA_gds", "hash", 0);
  // Every step would otherwise wake the GPUs' drivers, for a topology that no task is given.
  ::setenv("HWLOC_COMPONENTS", "-cuda,-nvml,-opencl,-rsmi,-levelzero,-gl,-pci", 0);
  // NOLINTEND(concurrency-mt-unsafe)
  desk().world =
      formatted("drover.{}.{}", text_of(formats::own_environment(), "JOB_UUID"), launch.step);
  TRY(pmix_library()->start_server(functions, desk().world, launch, directory));
  return std::unique_ptr<PmixServer>(new PmixServer(desk().world));
}

PmixServer::~PmixServer() {
  std::unique_lock lock(desk().mutex);
  const bool was_used = desk().was_used;
  lock.unlock();
  if (was_used) pmix_library()->PMIx_server_finalize();
}

Result<Environment> PmixServer::admit(int rank) {
  const PmixLibrary& library = *pmix_library();
  const pmix_proc_t process = pmix_process(world_, rank);
  TRY(library.check(library.PMIx_server_register_client(&process, ::geteuid(), ::getegid(), nullptr,
                                                        nullptr, nullptr),
                    "register a task"));
  char** entries = nullptr;
  TRY(library.check(library.PMIx_server_setup_fork(&process, &entries), "prepare a task"));
  return formats::environment_in(entries);
}

int PmixServer::fd() const {
  return desk().bell.get();
}

std::vector<Frame> PmixServer::take_frames() {
  const std::scoped_lock lock(desk().mutex);
  eventfd_t rings = 0;
  ::eventfd_read(fd(), &rings);
  return std::exchange(desk().outgoing, {});
}

Result<> PmixServer::receive(const Frame& arrived) {
  PmixMessage message = TRY(from_own_json<PmixMessage>(arrived.payload));
  if (arrived.channel == frame::answer) {
    deliver(std::move(message));
    return {};
  }
  const pmix_proc_t process = pmix_process(world_, message.ranks.at(0));
  auto* request = new PmixMessage(std::move(message));
  const pmix_status_t status =
      pmix_library()->PMIx_server_dmodex_request(&process, on_fetched, request);
  if (status != PMIX_SUCCESS) on_fetched(status, nullptr, 0, request);
  return {};
}

bool PmixServer::is_member(int rank) const {
  const std::scoped_lock lock(desk().mutex);
  return desk().members.contains(rank);
}

}  // namespace drover::slurm_commands::steps

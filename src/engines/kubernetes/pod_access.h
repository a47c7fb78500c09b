#pragma once

// Reaching into a pod, by running the runner there. Every call waits, and is thread-safe.

#include "engines/kubernetes/provision.h"
#include "protocol/kubernetes.h"
#include "protocol/kubernetes_access.h"

namespace drover::engines::kubernetes {

struct PodName {
  std::string name_space;
  std::string name;
};

using SharedClient = std::shared_ptr<kube::Client>;

/// For Engine::exec. It serves all of exec_stream::Service, in the container that is asked for.
Result<Fd> open_exec(const SharedClient& client, const PodName& pod);

Result<> send_signal(const SharedClient& client, const PodName& pod, int number, SignalTarget to);

/// Tells the main container's runner that its log is being read.
Result<> announce_reader(const kube::Client& client, const PodName& pod,
                         const net::StopSignal& stop);

/// Lets a pod end that stays for its outputs.
Result<> dismiss(const kube::Client& client, const PodName& pod, const net::StopSignal& stop);

// These two are for a pod whose set-up container runs.

/// Copies a directory of the server's into the working directory, unless that was done before.
Result<> send_inputs(const SharedClient& client, const PodName& pod, const std::string& directory,
                     const net::StopSignal& stop);
Result<> open_gate(const SharedClient& client, const PodName& pod);

/// What a pod's runner says between its start and its exit. Its workload could forge all of it.
using PodNews = protocol::kubernetes::News;

struct NewsSource {
  PodName pod;
  std::string container;
  std::optional<protocol::kubernetes::SampleOrder> samples;
};

/// Tells the news as it is now, and after each change, until the container ends or `stop`. A
/// set-up container tells how far it has come.
Result<> follow_news(const SharedClient& client, const NewsSource& source,
                     const std::function<void(PodNews)>& tell, const net::StopSignal& stop);

/// The working directory, through a pod whose main container runs.
std::unique_ptr<RemoteFiles> files_in(SharedClient client, PodName pod);

/// For Engine::files: through `running` if that is given and still runs, and otherwise through a
/// visitor, if the workload has a volume.
Result<std::unique_ptr<RemoteFiles>> files_of(const Cluster& cluster,
                                              const RemoteWorkload& workload,
                                              const PoolConfig& pool,
                                              const std::optional<PodName>& running);

}  // namespace drover::engines::kubernetes

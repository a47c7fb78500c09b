#include "client/destination.h"

#include "client/client.h"
#include "model/destination.h"

namespace drover::client {
namespace {

Result<bool> ask_whether_slurms(const WorkloadSpec& spec) {
  Client client = TRY(Client::connect());
  const auto reply = TRY(client.pools());
  if (!drover::has_slurm_pool(reply->pools)) return false;
  const auto queues = TRY(client.queues());
  return drover::goes_to_slurm(spec, reply->pools, queues->queues);
}

}  // namespace

bool has_slurm_pool() {
  Result<Client> client = Client::connect();
  if (!client) return false;
  const auto reply = client->pools();
  return reply && drover::has_slurm_pool(reply->value.pools);
}

bool goes_to_slurm(const WorkloadSpec& spec) {
  return ask_whether_slurms(spec).value_or(false);
}

}  // namespace drover::client

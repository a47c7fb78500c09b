// How State charges for work, and holds back what nobody can pay for.

#include "billing/prices.h"
#include "control/state.h"

namespace drover::control {
namespace {

billing::Payer payer_of(const WorkloadHeader& header) {
  return {header.project, header.user};
}

}  // namespace

Quote State::quote(const WorkloadHeader& header) const {
  return quote_for(header, *config_, scheduler_.world().cluster());
}

Result<Accepted> State::post(LedgerEntry entry) {
  if (organization_->project(entry.project) == nullptr) {
    return fail(ErrorCode::NotFound, formatted("project {} has been deleted", entry.project));
  }
  credit_watch_.note(entry.project);
  return Accepted{{TRY(accountant_.post(std::move(entry), now_))}};
}

void State::close_sub_wallets(Organization& edited, const std::string& by) {
  std::set<billing::Payer> kept;
  for (Funding& funding : edited.funding) {
    const Project* project = edited.project(funding.project);
    std::erase_if(funding.sub_wallets, [&](const std::string& user) {
      return project == nullptr || !is_member(*project, user);
    });
    for (const std::string& user : funding.sub_wallets) kept.insert({funding.project, user});
  }
  for (const Funding& funding : organization_->funding) {
    for (const std::string& user : funding.sub_wallets) {
      const billing::Payer payer{funding.project, user};
      if (!kept.contains(payer)) accountant_.clear_sub_wallet(payer, by, now_);
    }
  }
}

/// Why it cannot start for want of credit.
std::optional<std::string> State::lack_of_credit(const WorkloadHeader& header) const {
  if (!quote(header).needs_credit()) return std::nullopt;
  const billing::Horizon horizon = accountant_.horizon(payer_of(header), now_);
  if (horizon.at > now_) return std::nullopt;
  return describe(horizon, payer_of(header), now_);
}

/// Without credit it may use only free pools. Gives whether any pool is left to it.
bool State::keep_to_credit(const Workload& workload, scheduler::Job& job) {
  Quote price = workload.runs.pending > 0 ? quote(workload) : Quote{};
  if (price.hourly == Money{}) {
    credit_watch_.forget(payer_of(workload), workload.id);
    return true;
  }
  if (!credit_watch_.follow(accountant_, payer_of(workload), workload.id, now_)) return true;
  job.request.pools = std::move(price.free_pools);
  return !job.request.pools.empty();
}

/// Or it would start only to be stopped.
void State::withdraw_unfunded(LiveWorkload& workload) {
  const Workload& record = workload.record();
  if (workload.first_handed_over() == nullptr || record.external) return;
  const billing::Horizon horizon = accountant_.horizon(payer_of(record), now_);
  if (horizon.at > now_) return;
  const std::string cause = describe(horizon, payer_of(record), now_);
  if (workload.withdraw_for_credit("It waits for credit, since " + cause, step())) {
    unflushed_.insert(record.id);
  }
}

Money State::rate_for(const Workload& workload, const std::string& queue,
                      const std::vector<Placement>& pods) const {
  const bool is_in_projects_account = !workload.handover.account.empty();
  if (workload.external && !(config_->slurm.enforce_credit && is_in_projects_account)) return {};
  return billing::hourly_rate(*config_, pods.at(0).pool, queue, total_of(pods));
}

void State::meter(const Workload& workload, const Run& run) {
  if (!run.started_at || run.terms->rate == Money{}) return;
  accountant_.meters().start({workload.id, run.position}, payer_of(workload), run.terms->rate,
                             *run.started_at);
  credit_watch_.note(workload.project);
}

void State::charge(const Workload& workload, std::int64_t position,
                   const std::optional<billing::Spell>& spell) {
  accountant_.meters().stop({workload.id, position});
  if (spell) accountant_.charge(*spell);
  credit_watch_.note(workload.project);
}

void State::review_credit() {
  const CreditNews news = credit_watch_.review(accountant_, config_->credit.warn_before, now_);
  // An external job was promised its time by its engine, so it runs on and leaves a debt.
  for (const auto& [id, cause] : news.to_warn) {
    if (workloads_.at(id).record().external) continue;
    workloads_.at(id).warn("CreditLow", "It will be stopped unless it ends first, since " + cause,
                           step());
    mark(id);
  }
  for (const auto& [id, cause] : news.to_stop) {
    LiveWorkload& workload = workloads_.at(id);
    if (workload.record().external) continue;
    workload.stop(std::nullopt, Reason::OutOfCredit, "Stopped, since " + cause, step());
    note_stopping(workload);
    mark(id);
  }
  for (const std::int64_t id : news.to_queue_afresh) {
    if (has(id)) mark(id);
  }
  review_blocks();
}

}  // namespace drover::control

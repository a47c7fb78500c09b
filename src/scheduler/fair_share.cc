#include "scheduler/fair_share.h"

#include <algorithm>
#include <cmath>

namespace drover::scheduler {
namespace {

constexpr double most_halvings = 4;

struct Borrower {
  std::size_t claimant = 0;
  int turn = 0;  ///< Lower turns are served in full first.
  double want = 0;
  double weight = 0;
};

std::vector<Borrower> borrowers_among(const std::vector<Claimant>& claimants, double total,
                                      const std::vector<double>& shares) {
  double weights = 0;
  double unpromised = total;
  for (const Claimant& claimant : claimants) {
    if (claimant.demand <= 0) continue;
    weights += claimant.weight;
    unpromised = std::max(unpromised - claimant.quota, 0.0);
  }
  std::vector<Borrower> borrowers;
  for (std::size_t i = 0; i < claimants.size(); ++i) {
    const Claimant& claimant = claimants[i];
    const double want = claimant.demand - shares[i];
    if (want <= 0) continue;
    if (claimant.weight <= 0) {
      borrowers.push_back({i, 1, want, 1});
      continue;
    }
    const double entitled = claimant.quota + unpromised * claimant.weight / weights;
    const double halvings =
        std::min(claimant.recent_use * total / std::max(entitled, 1e-9), most_halvings);
    borrowers.push_back(
        {i, -static_cast<int>(claimant.rank), want, claimant.weight * std::exp2(-halvings)});
  }
  return borrowers;
}

}  // namespace

std::vector<double> fair_shares(double total, const std::vector<Claimant>& claimants) {
  std::vector<double> shares;
  shares.reserve(claimants.size());
  double idle = total;
  for (const Claimant& claimant : claimants) {
    shares.push_back(std::max(std::min(claimant.demand, claimant.quota), claimant.fixed));
    idle -= shares.back();
  }
  if (idle <= 0) return shares;

  // Those who are soonest satisfied come first, so that the others get what they leave.
  std::vector<Borrower> borrowers = borrowers_among(claimants, total, shares);
  std::ranges::sort(borrowers, {}, [](const Borrower& borrower) {
    return std::tuple(borrower.turn, borrower.want / borrower.weight, borrower.claimant);
  });
  std::vector<double> weights_from(borrowers.size());
  for (std::size_t i = borrowers.size(); i-- > 0;) {
    const bool has_peer = i + 1 < borrowers.size() && borrowers[i + 1].turn == borrowers[i].turn;
    weights_from[i] = borrowers[i].weight + (has_peer ? weights_from[i + 1] : 0);
  }
  for (std::size_t i = 0; i < borrowers.size(); ++i) {
    const double lent = std::min(borrowers[i].want, idle * (borrowers[i].weight / weights_from[i]));
    shares[borrowers[i].claimant] += lent;
    idle -= lent;
  }
  return shares;
}

}  // namespace drover::scheduler

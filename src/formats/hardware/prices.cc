// Price lists: Google Cloud's by machine type, and SkyPilot's catalogues.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "formats/hardware/readers.h"

namespace drover::formats::hardware {
namespace {

constexpr double highest_price = 1e9;
constexpr double most_gpus = 100'000;
constexpr double hours_in_month = 730;

/// The lowest price of each machine in each region and tier, whatever the zone.
class Offers {
 public:
  /// Both lists write a price that they lack as nothing, or as 0. Returns whether there is one.
  Result<bool> add(MachinePrice machine, const Row& row, Names columns, Tier tier,
                   std::string term = {}) {
    const double price = TRY(number_in(row, columns, highest_price)).value_or(0);
    machine.hourly = {std::llround(price / (term.empty() ? 1 : hours_in_month) * million)};
    if (machine.hourly == Money{}) return false;
    machine.tier = tier;
    machine.term = std::move(term);
    const auto [entry, is_new] = all_.try_emplace(key_of(machine), machine);
    if (!is_new) entry->second.hourly = std::min(entry->second.hourly, machine.hourly);
    return true;
  }

  /// The machine of that type, in the region and tier of `like`.
  [[nodiscard]] const MachinePrice* find(std::string type, const MachinePrice& like) const {
    const auto found =
        all_.find(key_of({.machine = std::move(type), .region = like.region, .tier = like.tier}));
    return found == all_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::vector<MachinePrice> list() const {
    std::vector<MachinePrice> machines;
    machines.reserve(all_.size());
    for (const auto& entry : all_) machines.push_back(entry.second);
    return machines;
  }

 private:
  static std::string key_of(const MachinePrice& machine) {
    return formatted("{}\n{}\n{}\n{}\n{}\n{}", machine.machine, machine.architecture,
                     machine.gpus.count, machine.region, name_of(machine.tier), machine.term);
  }

  std::map<std::string, MachinePrice> all_;
};

/// In both lists, an A100 with no size is the one of 40 GB.
std::string architecture_of(std::string name) {
  for (char& letter : name)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 32) : letter;
  return name == "A100" ? "A100-40GB" : name;
}

Result<MachinePrice> gcp_machine(const Row& row) {
  MachinePrice machine{.machine = TRY(name_in(row, {"instance"})),
                       .cpus = TRY(number_in(row, {"vcpu"}, 1e6)),
                       .memory_gib = TRY(number_in(row, {"ram_gb"}, 1e9)),
                       .region = TRY(name_in(row, {"region"}))};
  if (row.is_blank({"gpus"})) return machine;
  const std::string cell = TRY(name_in(row, {"gpus"}));
  const auto parts = split(cell, '=');
  const auto count = parts.size() == 2 ? parse_milli(trim(parts[1])).value_or(Milli{}) : Milli{};
  if (count == Milli{} || trim(parts[0]).empty()) {
    return row.refuse({"gpus"}, "is not a model and a count", "write it as h100-80gb=8");
  }
  machine.gpus = count;
  machine.architecture = architecture_of(std::string(trim(parts[0])));
  // Elsewhere "RTX 6000" is a card of two generations before.
  if (machine.architecture == "RTX6000" && machine.machine.starts_with("g4-")) {
    machine.architecture = "RTX-PRO-6000";
  }
  return machine;
}

/// The types of machine that Google Cloud puts so many of these GPUs in, where that is fixed.
std::vector<std::string> hosts_of(const MachinePrice& cards) {
  static const std::map<std::string, std::string> families{
      {"A100-40GB", "a2-highgpu"}, {"A100-80GB", "a2-ultragpu"}, {"H100", "a3-highgpu"},
      {"H100-MEGA", "a3-megagpu"}, {"H200", "a3-ultragpu"},      {"B200", "a4-highgpu"}};
  const std::int64_t count = cards.gpus.count / 1000;
  if (cards.architecture == "A100-40GB" && count == 16) return {"a2-megagpu-16g"};
  if (cards.architecture == "L4" && count == 1) {
    return {"g2-standard-4", "g2-standard-8", "g2-standard-12", "g2-standard-16", "g2-standard-32"};
  }
  if (cards.architecture == "L4") return {formatted("g2-standard-{}", 12 * count)};
  const auto family = families.find(cards.architecture);
  if (family == families.end()) return {};
  return {formatted("{}-{}g", family->second, count)};
}

/// SkyPilot prices Google's GPUs apart from their machines, and neither can be had alone.
void join_cards_to_hosts(const Offers& machines, const Offers& cards, HardwareSet& set) {
  std::erase_if(set.prices, [](const MachinePrice& machine) {
    return machine.gpus == Milli{} &&
           is_among(split(machine.machine, '-')[0], "a2 a3 a4 a4x g2 g4");
  });
  std::int64_t homeless = 0;
  for (const MachinePrice& card : cards.list()) {
    const std::size_t before = set.prices.size();
    for (const std::string& type : hosts_of(card)) {
      const MachinePrice* host = machines.find(type, card);
      if (host == nullptr) continue;
      MachinePrice& joined = set.prices.emplace_back(*host);
      joined.architecture = card.architecture;
      joined.gpus = card.gpus;
      joined.hourly += card.hourly;
    }
    if (set.prices.size() == before) ++homeless;
  }
  if (homeless == 0) return;
  set.notes.push_back(formatted("left out {} of accelerators with no known machine to hold them",
                                count_of(homeless, "price")));
}

}  // namespace

Result<> read_gcp_prices(const Header& header, HardwareSet& set) {
  Offers offers;
  std::int64_t priceless = 0;
  TRY(for_each_row(header, {}, [&](const Row& row) -> Result<> {
    const MachinePrice machine = TRY(gcp_machine(row));
    bool has_price = TRY(offers.add(machine, row, {"hour"}, Tier::on_demand));
    has_price |= TRY(offers.add(machine, row, {"hour_spot"}, Tier::spot));
    has_price |= TRY(offers.add(machine, row, {"month_1y"}, Tier::reserved, "1y"));
    has_price |= TRY(offers.add(machine, row, {"month_3y"}, Tier::reserved, "3y"));
    if (!has_price) ++priceless;
    return {};
  }));
  set.prices = offers.list();
  note_left_out(set, priceless, "with no price");
  return {};
}

// GpuInfo is not read: some catalogues give the host's memory there as the GPU's.
Result<> read_skypilot(const Header& header, HardwareSet& set) {
  Offers machines;
  Offers cards;
  std::int64_t priceless = 0;
  std::int64_t uncounted = 0;
  TRY(for_each_row(header, {}, [&](const Row& row) -> Result<> {
    MachinePrice machine{
        .gpus = {std::llround(TRY(number_in(row, {"AcceleratorCount"}, most_gpus)).value_or(0) *
                              1000)},
        .cpus = TRY(number_in(row, {"vCPUs"}, 1e6)),
        .memory_gib = TRY(number_in(row, {"MemoryGiB"}, 1e9))};
    // It would pass for a machine with no GPUs.
    if (machine.gpus == Milli{} && !row.is_blank({"AcceleratorName"})) {
      ++uncounted;
      return {};
    }
    if (!row.is_blank({"Region"})) machine.region = TRY(name_in(row, {"Region"}));
    if (machine.gpus > Milli{}) {
      machine.architecture = architecture_of(TRY(name_in(row, {"AcceleratorName"})));
    }
    const bool is_card = machine.gpus > Milli{} && row.is_blank({"InstanceType"});
    if (!is_card) machine.machine = TRY(name_in(row, {"InstanceType"}));
    Offers& offers = is_card ? cards : machines;
    bool has_price = TRY(offers.add(machine, row, {"Price"}, Tier::on_demand));
    has_price |= TRY(offers.add(machine, row, {"SpotPrice"}, Tier::spot));
    if (!has_price) ++priceless;
    return {};
  }));
  set.prices = machines.list();
  note_left_out(set, priceless, "with no price");
  note_left_out(set, uncounted, "with an AcceleratorName and no AcceleratorCount");
  if (!cards.list().empty()) join_cards_to_hosts(machines, cards, set);
  return {};
}

}  // namespace drover::formats::hardware

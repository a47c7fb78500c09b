#include "app/doctor_exporters.h"

#include "base/text.h"
#include "model/exporter_url.h"
#include "monitor/dcgm_page.h"

namespace drover::app {
namespace {

constexpr int most_nodes = 3;

Finding examine(const PoolConfig& pool, const Node& node) {
  const std::string url = exporter_url(pool.dcgm_exporter, node.name, node.address).value_or("");
  const auto found = [&](Level level, const std::string& phrase, std::string hint) {
    return Finding{"dcgm-exporter", level, formatted("pool {}: {} {}", pool.name, url, phrase),
                   std::move(hint)};
  };
  const auto cards = monitor::fetch_dcgm_page(url, net::StopSignal());
  if (!cards) {
    return found(Level::warning, cards.error().message,
                 "check the pool's dcgmExporter, and that this machine can reach that port");
  }
  const std::string shown = "shows " + count_of(std::ssize(*cards), "GPU");
  const std::vector<std::string> lacking = monitor::fields_lacking(*cards);
  if (lacking.empty()) return found(Level::ok, shown, "");
  return found(Level::warning, formatted("{}, without {}", shown, join(lacking, ", ")),
               "if the cards have them, add them to the exporter's file of counters");
}

}  // namespace

void examine_exporters(const PoolConfig& pool, const std::vector<Node>& nodes,
                       std::vector<Finding>& findings) {
  if (pool.dcgm_exporter.empty()) return;
  int count = 0;
  for (const Node& node : nodes) {
    if (node.pool != pool.name || node.gpus.empty() || !node.outage.empty()) continue;
    findings.push_back(examine(pool, node));
    ++count;
    if (count == most_nodes) return;
  }
  if (count > 0) return;
  findings.push_back({"dcgm-exporter", Level::warning,
                      formatted("pool {}: no node with GPUs is in service to try it on", pool.name),
                      "remove its dcgmExporter, if it has no GPUs"});
}

}  // namespace drover::app

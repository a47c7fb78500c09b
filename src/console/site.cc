#include "console/site.h"

#include <algorithm>

#include "base/environment.h"
#include "base/random.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::console {
namespace {

constexpr std::string_view plain_text = "text/plain; charset=utf-8";
constexpr std::string_view nonce_placeholder = "DROVER_NONCE";

/// Their names hold their hashes.
constexpr std::string_view assets = "assets/";

constexpr std::string_view no_console =
    "This build of Drover has no web console: it was made with DROVER_CONSOLE=OFF.\n"
    "To use an invitation or a reset link, copy all of it and run:\n\n"
    "    drover login 'LINK'\n";

std::string policy_of_page(std::string_view nonce) {
  return formatted(
      "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self' data:; "
      "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types default",
      nonce);
}

std::string_view type_of(std::string_view path) {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> types{
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".woff2", "font/woff2"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
      {".ico", "image/x-icon"},
      {".json", "application/json"},
      {".txt", plain_text}};
  for (const auto& [ending, type] : types) {
    if (path.ends_with(ending)) return type;
  }
  return "application/octet-stream";
}

/// Whether an Accept or Accept-Encoding header names `wanted`, with a weight above zero.
bool accepts(const net::Request& request, std::string_view header, std::string_view wanted) {
  const std::string given = to_lower(net::find_header(request.headers, header).value_or(""));
  return std::ranges::any_of(split(given, ','), [&](std::string_view item) {
    const std::size_t mark = std::min(item.find(';'), item.size());
    const std::size_t weight = item.find("q=", mark);
    return trim(item.substr(0, mark)) == wanted &&
           (weight == std::string_view::npos ||
            item.find_first_of("123456789", weight) != std::string_view::npos);
  });
}

net::Fields headers_for(std::string_view type, std::string_view caching,
                        std::string policy = "default-src 'none'; frame-ancestors 'none'") {
  return {{"Content-Type", std::string(type)},
          {"Cache-Control", std::string(caching)},
          {"Content-Security-Policy", std::move(policy)},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "no-referrer"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          // Keeps it out of the process of a workload's page on another port of the same host.
          {"Origin-Agent-Cluster", "?1"}};
}

Result<> send_missing(net::Exchange& exchange, std::string_view text) {
  return exchange.respond(404, headers_for(plain_text, "no-store"), text);
}

Result<> send_file(net::Exchange& exchange, std::string_view path, std::string_view packed) {
  net::Fields headers = headers_for(
      type_of(path), path.starts_with(assets) ? "public, max-age=31536000, immutable" : "no-cache");
  headers.emplace_back("Vary", "Accept-Encoding");
  if (!accepts(exchange.request(), "Accept-Encoding", "gzip")) {
    return exchange.respond(200, headers, TRY(gunzip(packed)));
  }
  headers.emplace_back("Content-Encoding", "gzip");
  return exchange.respond(200, headers, packed);
}

}  // namespace

Result<Site> Site::load(std::string_view built_in) {
  Site site;
  if (const std::string path = variable("DROVER_CONSOLE_FILE"); !path.empty()) {
    site.own_pack_ = std::make_unique<const std::string>(TRY(os::read_file(path)));
  }
  site.files_ = TRY(read_pack(site.own_pack_ ? std::string_view(*site.own_pack_) : built_in));
  if (const auto page = site.files_.extract("index.html")) site.page_ = TRY(gunzip(page.mapped()));
  return site;
}

bool Site::serve(net::Exchange& exchange) const {
  const net::Request& request = exchange.request();
  const std::string_view target = request.target;
  if ((request.method != "GET" && request.method != "HEAD") || !target.starts_with('/')) {
    return false;
  }
  const std::string_view path = target.substr(0, target.find('?')).substr(1);
  const std::string_view first = path.substr(0, path.find('/'));
  if (first == "api" || first == "healthz" || first == "metrics" || first == "mcp") return false;

  if (const auto file = files_.find(path); file != files_.end()) {
    (void)send_file(exchange, path, file->second);
  } else if (path.starts_with(assets)) {
    (void)send_missing(exchange, "There is no such file.\n");
  } else if (path.empty() || accepts(request, "Accept", "text/html")) {
    (void)send_page(exchange);
  } else {
    return false;
  }
  return true;
}

Result<> Site::send_page(net::Exchange& exchange) const {
  if (page_.empty()) return send_missing(exchange, no_console);
  const std::string nonce = to_hex(random_bytes(16));
  std::string page = page_;
  for (std::size_t at = page.find(nonce_placeholder); at != std::string::npos;
       at = page.find(nonce_placeholder, at)) {
    page.replace(at, nonce_placeholder.size(), nonce);
  }
  return exchange.respond(
      200, headers_for("text/html; charset=utf-8", "no-store", policy_of_page(nonce)), page);
}

}  // namespace drover::console

#pragma once

#include "api/services.h"
#include "api/subject.h"
#include "model/rights.h"
#include "net/server.h"

namespace drover::api {

class AuditedCall;

/// One request on its way through a route. Its caller has the route's permission.
class Call {
 public:
  Call(Services& all_services, net::Exchange& its_exchange)
      : services(all_services), exchange(its_exchange) {}

  Services& services;
  net::Exchange& exchange;
  auth::Caller caller;
  Rights rights;
  net::Fields query;
  std::string id;    ///< The path's first part in braces, such as {id} or {name}.
  std::string item;  ///< Its second, if it has one.
  Subject subject;   ///< What {id} names, under /workloads.

  /// Set if the request has an Idempotency-Key, to be committed with its change.
  std::optional<store::Receipt> receipt;

  /// Set once its route is known. It hears of every reply before the caller does.
  AuditedCall* audit = nullptr;

  /// Control::change, with this call's entry for the audit log in the same commit.
  Result<control::Accepted> commit(control::Change change) const;

  /// A query parameter; empty if it is not given.
  [[nodiscard]] std::string text(std::string_view name) const;

  template <class T>
  [[nodiscard]] Result<std::optional<T>> parameter(std::string_view name) const {
    const std::string given = text(name);
    if (given.empty()) return std::nullopt;
    T value{};
    TRY(Codec<T>::read(Value::of(given), value, Place{}.under(name)));
    return value;
  }

  [[nodiscard]] Result<bool> flag(std::string_view name) const;

  /// A whole number from 0 to `most`.
  [[nodiscard]] Result<std::optional<std::int64_t>> count(std::string_view name,
                                                          std::int64_t most = INT64_MAX) const;

  /// `limit` and `offset`.
  [[nodiscard]] Result<store::Window> window(std::int64_t default_limit = 1000) const;

  /// The body as JSON, or as YAML if its type says so, read once. An empty one is an empty map.
  Result<const Value*> document();

  /// Null unless `document` has read one.
  [[nodiscard]] const Value* document_read() const { return document_ ? &*document_ : nullptr; }

  /// The body as a stream, for an upload.
  files::Uploads::Source body_source();

  Result<> reply(int status, std::string_view content_type, std::string_view content,
                 net::Fields headers = {});
  Result<> reply_json(const Value& value, int status = 200);

  /// Begins a reply whose body follows through `exchange`.
  Result<> begin(std::string_view content_type, net::Fields headers = {});

  /// Answers with the error, unless a reply has begun. That one is then cut short.
  void refuse(const Error& error);

  /// Set before something other than this class answers.
  bool has_replied = false;

 private:
  Result<std::string> read_body();

  std::optional<Value> document_;
};

/// The items of `all` that fall in the window.
template <class T>
store::Page<T> page_of(std::vector<T> all, store::Window window) {
  const std::int64_t total = std::ssize(all);
  all.erase(all.begin(), all.begin() + std::min(window.offset, total));
  all.resize(static_cast<std::size_t>(std::min<std::int64_t>(window.limit, std::ssize(all))));
  return {std::move(all), total};
}

}  // namespace drover::api

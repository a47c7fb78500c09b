#include "net/openssl.h"

#include <dlfcn.h>

namespace drover::net {
namespace {

Result<OpenSsl> load_the_systems() {
  const auto missing = [] {
    return fail(ErrorCode::Unsupported, formatted("TLS needs OpenSSL 3: {}", ::dlerror()),
                "install the package that has libssl.so.3, such as libssl3");
  };
  void* library = ::dlopen("libssl.so.3", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return missing();
  OpenSsl functions;
#define DROVER_FIND_FUNCTION(name)                                                      \
  functions.name = reinterpret_cast<decltype(functions.name)>(::dlsym(library, #name)); \
  if (functions.name == nullptr) return missing();
  DROVER_OPENSSL_FUNCTIONS(DROVER_FIND_FUNCTION)
#undef DROVER_FIND_FUNCTION
  return functions;
}

Result<OpenSsl> load() {
  Result<OpenSsl> found = load_the_systems();
  if (!found && &built_in_openssl != nullptr) found = built_in_openssl();
  OpenSsl functions = TRY(std::move(found));
  // Its clean-up at exit would pull the ground from under threads that still run.
  if (functions.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr) != 1) {
    return fail(ErrorCode::Unsupported, "cannot start OpenSSL: " + functions.take_reason(),
                "check its configuration file, which OPENSSL_CONF may name");
  }
  return functions;
}

}  // namespace

std::string OpenSsl::take_reason() const {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "OpenSSL gives no reason" : reason;
}

Result<const OpenSsl*> load_openssl() {
  static const Result<OpenSsl> loaded = load();
  if (!loaded) return fail(loaded.error());
  return &*loaded;
}

}  // namespace drover::net

// Links OpenSSL into drover-portable, for machines whose own is older than version 3.

#include "net/openssl.h"

namespace drover::net {

OpenSsl built_in_openssl() {
  OpenSsl functions;
#define DROVER_TAKE_FUNCTION(name) functions.name = &::name;
  DROVER_OPENSSL_FUNCTIONS(DROVER_TAKE_FUNCTION)
#undef DROVER_TAKE_FUNCTION
  functions.is_built_in = true;
  return functions;
}

}  // namespace drover::net

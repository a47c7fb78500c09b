#pragma once

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509_vfy.h>

#include "base/result.h"

// clang-format off
#define DROVER_OPENSSL_FUNCTIONS(each) \
  each(ASN1_TIME_to_tm) each(BIO_clear_flags) each(BIO_free) each(BIO_get_data) \
  each(BIO_meth_new) each(BIO_meth_set_ctrl) each(BIO_meth_set_read) each(BIO_meth_set_write) \
  each(BIO_new) each(BIO_new_mem_buf) each(BIO_set_data) each(BIO_set_flags) \
  each(ERR_clear_error) each(ERR_peek_last_error) each(ERR_reason_error_string) \
  each(EVP_PKEY_free) each(OPENSSL_init_ssl) each(PEM_read_bio_PrivateKey) \
  each(PEM_read_bio_X509) each(SSL_CTX_ctrl) each(SSL_CTX_free) each(SSL_CTX_load_verify_file) \
  each(SSL_CTX_new) each(SSL_CTX_set_default_verify_dir) each(SSL_CTX_set_default_verify_paths) \
  each(SSL_CTX_set_num_tickets) each(SSL_CTX_set_options) each(SSL_CTX_set_verify) \
  each(SSL_CTX_use_PrivateKey) each(SSL_CTX_use_certificate) each(SSL_ctrl) \
  each(SSL_do_handshake) each(SSL_free) each(SSL_get0_param) each(SSL_get_error) \
  each(SSL_get_verify_result) each(SSL_new) each(SSL_peek_ex) each(SSL_read_ex) \
  each(SSL_set_accept_state) each(SSL_set_bio) each(SSL_set_connect_state) each(SSL_shutdown) \
  each(SSL_write_ex) each(TLS_method) each(X509_VERIFY_PARAM_set1_host) \
  each(X509_VERIFY_PARAM_set1_ip_asc) each(X509_VERIFY_PARAM_set_flags) \
  each(X509_check_private_key) each(X509_free) each(X509_get0_notAfter) \
  each(X509_get0_notBefore) each(X509_get_default_cert_dir) each(X509_verify_cert_error_string) \
  each(BN_bin2bn) each(BN_free) each(ECDSA_SIG_free) each(ECDSA_SIG_new) each(ECDSA_SIG_set0) \
  each(EVP_DigestVerify) each(EVP_DigestVerifyInit_ex) each(EVP_MD_CTX_free) each(EVP_MD_CTX_new) \
  each(EVP_PKEY_CTX_free) each(EVP_PKEY_CTX_new_from_name) each(EVP_PKEY_fromdata) \
  each(EVP_PKEY_fromdata_init) each(EVP_PKEY_get_bits) each(OSSL_PARAM_BLD_free) \
  each(OSSL_PARAM_BLD_new) each(OSSL_PARAM_BLD_push_BN) each(OSSL_PARAM_BLD_push_octet_string) \
  each(OSSL_PARAM_BLD_push_utf8_string) each(OSSL_PARAM_BLD_to_param) each(OSSL_PARAM_free) \
  each(i2d_ECDSA_SIG) each(SSL_CTX_get_cert_store) each(SSL_CTX_set_cert_verify_callback) \
  each(X509_STORE_add_cert)
// clang-format on

namespace drover::net {

/// OpenSSL 3. The system's is loaded on first use, so that a command which needs no TLS does not
/// pay for relocating it.
struct OpenSsl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared.
#define DROVER_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
  DROVER_OPENSSL_FUNCTIONS(DROVER_DECLARE_FUNCTION)
#undef DROVER_DECLARE_FUNCTION

  /// It is not the system's, and so does not know where this system keeps its authorities.
  bool is_built_in = false;

  /// The library's words for this thread's latest error, which it then forgets.
  [[nodiscard]] std::string take_reason() const;
};

/// For a system that has none. Only the portable binary defines this; in others its address is
/// null.
[[gnu::weak]] OpenSsl built_in_openssl();

/// Thread-safe. The library stays loaded.
Result<const OpenSsl*> load_openssl();

}  // namespace drover::net

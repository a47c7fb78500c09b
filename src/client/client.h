#pragma once

#include "client/exec_channel.h"
#include "client/transport.h"
#include "model/audit.h"
#include "model/credit_report.h"
#include "model/oidc_report.h"
#include "model/organization_report.h"
#include "model/people_report.h"
#include "model/secret.h"
#include "model/step.h"
#include "model/token_report.h"
#include "model/wait_report.h"
#include "model/workload_query.h"

namespace drover {
struct AttemptList;
struct AttemptQuery;
}  // namespace drover

namespace drover {
struct Structure;
}

namespace drover::client {

/// A reply, and the JSON that it was read from.
template <class T>
struct Reply {
  T value;
  std::string json;

  const T* operator->() const { return &value; }
};

using WorkloadReply = Reply<WorkloadReport>;

/// A part of a list. What is not given is the server's default.
struct Page {
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
};
inline constexpr std::int64_t largest_page = 10'000;

struct ListQuery : WorkloadQuery {
  Page page;
};

/// Which bytes of a log or a file.
struct Extent {
  std::optional<std::int64_t> last_lines;
  bool follow = false;
};

struct LogQuery {
  std::optional<std::int64_t> attempt;
  bool previous = false;
  std::string pod;
  Extent extent;
  bool merge = false;     ///< Even if only one pod has a command.
  std::string container;  ///< Empty for the main one.
};

/// "12", or "12_3" for one run of an array.
std::string reference_to(const WorkloadReport& workload);

/// The API as typed calls, for one thread. A `workload` is an id, ID_INDEX or a name. An empty
/// idempotency `key` stands for a new one.
class Client {
 public:
  explicit Client(Address address, Fd connection = {})
      : transport_(std::move(address), std::move(connection)) {}
  explicit Client(Carrier carrier) : transport_(std::move(carrier)) {}

  /// A client of the server that find_server finds.
  static Result<Client> connect();

  [[nodiscard]] const Address& address() const { return transport_.address(); }

  /// See Transport::outlast_restarts.
  void outlast_restarts(std::function<void()> on_loss, net::Deadline deadline = net::never) {
    transport_.outlast_restarts(std::move(on_loss), deadline);
  }

  Result<WorkloadReply> submit(const WorkloadSpec& spec, const std::string& key);
  Result<WorkloadReply> copy(std::string_view workload, const Value& patch, const std::string& key);
  Result<WorkloadReply> update(std::string_view workload, const Value& patch);
  Result<WorkloadReply> stop(std::string_view workload);
  Result<WorkloadReply> resume(std::string_view workload, const std::string& key);
  Result<WorkloadReply> resume_failed(std::string_view workload, const std::string& key);
  Result<WorkloadReply> restart(std::string_view workload, const std::string& key);
  Result<WorkloadReply> hold(std::string_view workload);
  Result<WorkloadReply> release(std::string_view workload);
  Result<WorkloadReply> restart_held(std::string_view workload);
  Result<WorkloadReply> stop_waiting(std::string_view workload);
  Result<WorkloadReply> signal(std::string_view workload, const std::string& name, SignalTarget to);
  Result<WorkloadReply> remove(std::string_view workload);

  Result<WorkloadReply> get(std::string_view workload);

  /// The workload once it has ended, stopped or been deleted, or as it is after `timeout`.
  Result<WorkloadReply> wait(std::string_view workload, Duration timeout);

  Result<Reply<WaitReport>> why(std::string_view workload);

  /// What submitting would come to. The spec's inputs need not have been uploaded.
  Result<Reply<WaitReport>> dry_run(const WorkloadSpec& spec);

  Result<Reply<WorkloadList>> list(const ListQuery& query);
  Result<> list_as_csv(const ListQuery& query, const net::BodySink& sink);
  Result<Reply<EventList>> events(std::string_view workload, const std::string& search, Page page);
  Result<Reply<PodList>> pods(std::string_view workload, Page page);
  Result<Reply<RunList>> runs(std::string_view workload, const std::string& phase, Page page);
  Result<Reply<AttemptList>> attempts(const AttemptQuery& query);
  Result<Reply<StepList>> steps(std::string_view workload, Page page,
                                std::optional<std::int64_t> attempt = {});
  Result<std::string> yaml(std::string_view workload, const std::string& element = {},
                           bool objects = false);
  Result<Reply<Structure>> structure(std::string_view workload);

  Result<> read_log(std::string_view workload, const LogQuery& query, const net::BodySink& sink);
  Result<Reply<FileList>> files(std::string_view workload, const std::string& path, Page page);
  Result<> read_file(std::string_view workload, const std::string& path, Extent extent,
                     const net::BodySink& sink);
  /// What a sweep's runs have left in their directories, as a tar archive.
  Result<> read_outputs(std::string_view workload, const net::BodySink& sink);
  Result<> write_file(std::string_view workload, const std::string& path, bool executable,
                      const net::StreamedBody& body);
  Result<Reply<UploadReport>> upload(const std::string& name, bool executable,
                                     const net::StreamedBody& body);

  Result<std::unique_ptr<ExecChannel>> open_exec(std::string_view workload,
                                                 const std::string& pod = {});

  Result<Reply<ServerStatus>> status();
  Result<Reply<ServerStatus>> reload();
  Result<Reply<SnapshotReport>> snapshot();
  Result<> shut_down();
  Result<Reply<PoolList>> pools();
  Result<Reply<QueueList>> queues();

  // A `patch` is a JSON merge patch; to create, one of the defaults.
  Result<Reply<ProjectList>> projects(Page page);
  Result<Reply<ProjectReport>> project(std::string_view name);
  Result<Reply<ProjectReport>> create_project(const Value& patch);
  Result<Reply<ProjectReport>> update_project(std::string_view name, const Value& patch);
  Result<Reply<ProjectReport>> delete_project(std::string_view name);
  Result<Reply<ProjectReport>> add_member(std::string_view project, std::string_view user,
                                          const RoleRequest& request);
  Result<Reply<ProjectReport>> remove_member(std::string_view project, std::string_view user);

  Result<Reply<DepartmentList>> departments(Page page);
  Result<Reply<DepartmentReport>> department(std::string_view name);
  Result<Reply<DepartmentReport>> create_department(const Value& patch);
  Result<Reply<DepartmentReport>> update_department(std::string_view name, const Value& patch);
  Result<Reply<DepartmentReport>> delete_department(std::string_view name);
  Result<Reply<DepartmentReport>> add_to_department(std::string_view department,
                                                    std::string_view user,
                                                    const RoleRequest& request);
  Result<Reply<DepartmentReport>> remove_from_department(std::string_view department,
                                                         std::string_view user);

  Result<Reply<CreditList>> credits(Page page);
  Result<Reply<CreditReport>> credit(std::string_view project);
  Result<Reply<CreditReport>> update_credit(std::string_view project, const Value& patch);
  Result<Reply<CreditReport>> close_sub_wallet(std::string_view project, std::string_view user);
  Result<Reply<EntryReport>> grant(std::string_view project, const CreditRequest& request,
                                   const std::string& key);
  Result<Reply<EntryReport>> withdraw(std::string_view project, const CreditRequest& request,
                                      const std::string& key);
  Result<Reply<EntryReport>> transfer(std::string_view project, const TransferRequest& request,
                                      const std::string& key);
  Result<Reply<EntryReport>> refund(std::string_view workload, const CreditRequest& request,
                                    const std::string& key);
  Result<Reply<Statement>> statement(const StatementQuery& query, Page page);
  Result<> statement_as_csv(const StatementQuery& query, const net::BodySink& sink);
  Result<Reply<UsageList>> usage(const UsageQuery& query, Page page);
  Result<> usage_as_csv(const UsageQuery& query, const net::BodySink& sink);

  Result<Reply<AuditList>> audit(const AuditQuery& query, Page page);
  Result<> audit_as_csv(const AuditQuery& query, const net::BodySink& sink);

  Result<Reply<WorkloadTypeList>> workload_types();
  Result<Reply<TypeDefaults>> update_workload_type(std::string_view type, const Value& patch);

  Result<Reply<NodeList>> nodes(Page page);
  Result<Reply<NodeList>> drain(std::string_view node, const DrainRequest& request);
  Result<Reply<NodeList>> undrain(std::string_view node);
  Result<Reply<LicenseList>> licenses(Page page);

  // With no `project`, the caller's own; or, to list, all that the caller may see.
  Result<Reply<SecretList>> secrets(const std::string& project, Page page);
  Result<Reply<SecretReport>> set_secret(std::string_view project, std::string_view name,
                                         std::string_view value);
  Result<std::string> delete_secret(std::string_view project, std::string_view name);

  Result<Reply<UserList>> users(const std::string& state, Page page);
  Result<Reply<UserReport>> user(std::string_view name);
  Result<Reply<UserReport>> create_user(const Value& patch);
  Result<Reply<UserReport>> update_user(std::string_view name, const Value& patch);
  Result<Reply<UserReport>> approve_user(std::string_view name, const Approval& approval);

  /// `verb` is "reject", "activate", "deactivate" or "reset-totp".
  Result<Reply<UserReport>> act_on_user(std::string_view name, std::string_view verb);
  Result<Reply<UserReport>> link_user(std::string_view name, const OidcLinkRequest& request);
  Result<Reply<UserReport>> unlink_user(std::string_view name);
  Result<Reply<LinkReport>> invite(const InvitationRequest& request);
  Result<Reply<LinkReport>> reset_password(std::string_view name);

  Result<Reply<UserReport>> sign_up(const SignUpRequest& request);
  Result<Reply<UserReport>> redeem_link(const LinkRedemption& request);
  Result<Reply<SessionReport>> sign_in(const SignInRequest& request);
  Result<Reply<SignInMethods>> sign_in_methods();
  Result<Reply<OidcFlowReport>> begin_oidc_flow(const OidcFlowRequest& request);
  Result<Reply<OidcProgress>> poll_oidc_flow(const OidcPoll& request);
  Result<Reply<SessionReport>> sign_in_by_oidc(const OidcSignInRequest& request);
  Result<Reply<LinkReport>> create_sign_in_link();
  Result<> sign_out();
  Result<Reply<UserReport>> me();
  Result<Reply<UserReport>> change_password(const PasswordChange& request);
  Result<Reply<TotpEnrollment>> enroll_totp();
  Result<Reply<RecoveryCodes>> confirm_totp(const TotpCode& request);
  Result<Reply<UserReport>> disable_totp(const TotpCode& request);

  Result<Reply<TokenReport>> create_token(const TokenRequest& request);
  Result<Reply<TokenList>> tokens(Page page);

  /// The reply's body.
  Result<std::string> revoke_token(std::int64_t id);

  /// Any call, for typed ones in other files. asking.h defines it.
  template <class T>
  Result<Reply<T>> ask(const Call& call);

  /// The same for a reply that is streamed.
  Result<> download(Call call, const net::BodySink& sink) {
    return transport_.download(std::move(call), sink);
  }

 private:
  Transport transport_;
};

}  // namespace drover::client

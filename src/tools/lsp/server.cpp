#include "tools/lsp/server.h"

#include <llvm/ADT/STLExtras.h>

#include "tools/command.h"
#include "tools/failure.h"
#include "tools/lsp/features.h"
#include "tools/lsp/publisher.h"

namespace tenure::tools::lsp {
namespace {

enum class ErrorCode : int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  ServerNotInitialized = -32002,
  RequestFailed = -32803,
};
constexpr int kIncrementalSync = 2;

/// What a request is answered from.
enum class Need : uint8_t {
  Packages,  ///< any analysis, however old
  Verdict,
  Index,
};

struct Feature {
  llvm::StringRef method;
  llvm::StringRef capability;
  Answer (*answer)(const Query&);
  Need need;
};

constexpr Feature kFeatures[] = {
    {"textDocument/hover", "hoverProvider", hover, Need::Index},
    {"textDocument/definition", "definitionProvider", definition, Need::Index},
    {"textDocument/references", "referencesProvider", references, Need::Index},
    {"textDocument/documentHighlight", "documentHighlightProvider", highlights, Need::Index},
    {"textDocument/rename", "renameProvider", rename, Need::Index},
    {"textDocument/completion", "completionProvider", completion, Need::Packages},
    {"textDocument/documentSymbol", "documentSymbolProvider", symbols, Need::Verdict},
    {"textDocument/formatting", "documentFormattingProvider", formatting, Need::Verdict},
    {"textDocument/codeAction", "codeActionProvider", quick_fixes, Need::Verdict},
    {"textDocument/inlayHint", "inlayHintProvider", drop_hints, Need::Verdict},
};

json::Value introduction() {
  json::Object capabilities;
  for (const Feature& feature : kFeatures) capabilities[feature.capability] = true;
  capabilities["completionProvider"] = json::Object{{"triggerCharacters", {".", ":"}}};
  capabilities["textDocumentSync"] =
      json::Object{{"openClose", true}, {"change", kIncrementalSync}, {"save", true}};
  return json::Object{{"capabilities", std::move(capabilities)},
                      {"serverInfo", json::Object{{"name", "tenure"}, {"version", TENURE_VERSION}}}};
}

void reply(const json::Value& id, json::Value result) {
  Connection::send(json::Object{{"id", id}, {"result", std::move(result)}});
}

void refuse(const json::Value& id, ErrorCode code, const std::string& message) {
  Connection::send(json::Object{
      {"id", id},
      {"error", json::Object{{"code", static_cast<int>(code)}, {"message", json::fixUTF8(message)}}}});
}

class Server {
 public:
  int run() {
    while (const std::optional<std::string> text = connection_.receive()) {
      llvm::Expected<json::Value> message = json::parse(*text);
      if (!message) {
        refuse(nullptr, ErrorCode::ParseError, toString(message.takeError()));
      } else if (text_member(*message, "method") == "exit") {
        break;
      } else {
        handle(*message);
      }
      // While the user types, only the last text is worth checking.
      if (state_ == State::Running && !connection_.is_busy())
        publisher_.catch_up(
            [&] { return connection_.has_waiting("didChange") || connection_.has_waiting("completion"); });
      workspace_.free_stale_analyses(connection_.is_busy());
    }
    return state_ == State::ShutDown ? kSuccess : kRefused;
  }

 private:
  enum class State : uint8_t { New, Running, ShutDown };

  void handle(const json::Value& message) {
    const std::string method = text_member(message, "method");
    const json::Value& id = member(message, "id");
    if (id.kind() == json::Value::Null) {
      if (state_ == State::Running) take_notice(method, member(message, "params"));
    } else if (state_ == State::New && method == "initialize") {
      state_ = State::Running;
      reply(id, introduction());
    } else if (state_ != State::Running) {
      refuse(id, state_ == State::New ? ErrorCode::ServerNotInitialized : ErrorCode::InvalidRequest,
             "the server is not running");
    } else if (method == "shutdown") {
      state_ = State::ShutDown;
      reply(id, nullptr);
    } else {
      answer(id, method, member(message, "params"));
    }
  }

  void take_notice(const std::string& method, const json::Value& params) {
    const std::string path = path_of(text_member(params, "textDocument.uri"));
    const bool is_document = !path.empty() && !is_library_copy(path);
    if (method == "textDocument/didOpen" && is_document) {
      workspace_.set_text(path, text_member(params, "textDocument.text"));
    } else if (method == "textDocument/didChange" && workspace_.documents().texts.contains(path)) {
      change(path, member(params, "contentChanges"));
    } else if (method == "textDocument/didClose") {
      workspace_.close(path);
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      workspace_.outdate_analyses();
    } else {
      return;
    }
    publisher_.note_edit();
  }

  void change(const std::string& path, const json::Value& changes) {
    if (changes.getAsArray() == nullptr) return;
    std::string text = workspace_.documents().texts.at(path);
    for (const json::Value& change : *changes.getAsArray()) {
      const bool is_whole = member(change, "range").kind() == json::Value::Null;
      const size_t begin = index_at(text, member(change, "range.start"));
      const size_t end =
          is_whole ? text.size() : std::max(begin, index_at(text, member(change, "range.end")));
      text.replace(begin, end - begin, text_member(change, "text"));
    }
    workspace_.set_text(path, std::move(text));
  }

  void answer(const json::Value& id, const std::string& method, const json::Value& params) {
    const auto* feature = llvm::find_if(kFeatures, [&](const Feature& it) { return it.method == method; });
    if (feature == std::end(kFeatures))
      return refuse(id, ErrorCode::MethodNotFound, "unknown method " + method);
    const std::string path = path_of(text_member(params, "textDocument.uri"));
    if (!workspace_.documents().texts.contains(path)) return reply(id, nullptr);
    Analysis* analysis = analysis_for(path, feature->need);
    if (analysis == nullptr || analysis->file_at(path) == nullptr) return reply(id, nullptr);
    Answer result = feature->answer({params, workspace_, *analysis, path, *analysis->file_at(path)});
    if (!result) return refuse(id, ErrorCode::RequestFailed, toString(result.takeError()));
    reply(id, std::move(*result));
  }

  /// Null if the package is broken, which is among the diagnostics.
  Analysis* analysis_for(const std::string& path, Need need) {
    if (Analysis* last = need == Need::Packages ? workspace_.last_verdict_on(path) : nullptr) return last;
    publisher_.catch_up(nullptr);
    Analysis* verdict = llvm::expectedToOptional(workspace_.verdict_on(path)).value_or(nullptr);
    return verdict != nullptr && need == Need::Index ? &workspace_.index_of(*verdict) : verdict;
  }

  Connection connection_;
  Workspace workspace_;
  Publisher publisher_{workspace_};
  State state_ = State::New;
};

}  // namespace

int serve() { return Server().run(); }

}  // namespace tenure::tools::lsp

#include "tools/lsp/server.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "tools/command.h"
#include "tools/failure.h"
#include "tools/lsp/features.h"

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

struct Feature {
  llvm::StringRef method;
  llvm::StringRef capability;
  Answer (*answer)(const Query&);
};

constexpr Feature kFeatures[] = {
    {"textDocument/hover", "hoverProvider", hover},
    {"textDocument/definition", "definitionProvider", definition},
    {"textDocument/references", "referencesProvider", references},
    {"textDocument/documentHighlight", "documentHighlightProvider", highlights},
    {"textDocument/rename", "renameProvider", rename},
    {"textDocument/completion", "completionProvider", completion},
    {"textDocument/documentSymbol", "documentSymbolProvider", symbols},
    {"textDocument/formatting", "documentFormattingProvider", formatting},
    {"textDocument/codeAction", "codeActionProvider", quick_fixes},
    {"textDocument/inlayHint", "inlayHintProvider", drop_hints},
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

/// For a fault that has no place in the source.
json::Value at_start(const std::string& message) {
  const json::Value start = json::Object{{"line", 0}, {"character", 0}};
  return json::Object{{"range", json::Object{{"start", start}, {"end", start}}},
                      {"severity", 1},
                      {"source", "tenure"},
                      {"message", json::fixUTF8(message)}};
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
      if (is_stale_ && !connection_.is_busy()) publish_diagnostics();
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
      is_stale_ = false;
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
      workspace_.forget_analyses();
    } else {
      return;
    }
    is_stale_ = true;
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
    llvm::Expected<Analysis&> analysis = workspace_.analysis_of(path);
    if (!analysis) {
      // It is among the diagnostics already.
      llvm::consumeError(analysis.takeError());
      return reply(id, nullptr);
    }
    Answer result = feature->answer({params, workspace_, *analysis, path, *analysis->file_at(path)});
    if (!result) return refuse(id, ErrorCode::RequestFailed, toString(result.takeError()));
    reply(id, std::move(*result));
  }

  /// For every file of every program that has an open document.
  void publish_diagnostics() {
    std::map<std::string, json::Array> by_uri;
    std::set<const Analysis*> seen;
    for (const std::string& path : llvm::make_first_range(workspace_.documents().texts)) {
      json::Array& own = by_uri[uri_of(path)];
      llvm::Expected<Analysis&> analysis = workspace_.analysis_of(path);
      if (!analysis) own.push_back(at_start(toString(analysis.takeError())));
      if (!analysis || !seen.insert(&*analysis).second) continue;
      for (const Diagnostic& diagnostic : analysis->diagnostics) {
        const Span span = diagnostic.labels.front().span;
        json::Array& list = span.is_known() ? by_uri[text_member(analysis->location_of(span), "uri")] : own;
        json::Value shown =
            span.is_known() ? diagnostic_of(diagnostic, *analysis) : at_start(diagnostic.message);
        // Two programs may share a file.
        if (seen.size() == 1 || !llvm::is_contained(list, shown)) list.push_back(std::move(shown));
      }
    }
    for (const std::string& uri : std::exchange(uris_with_diagnostics_, {})) by_uri[uri];
    for (auto& [uri, diagnostics] : by_uri) {
      if (!diagnostics.empty()) uris_with_diagnostics_.push_back(uri);
      Connection::send(
          json::Object{{"method", "textDocument/publishDiagnostics"},
                       {"params", json::Object{{"uri", uri}, {"diagnostics", std::move(diagnostics)}}}});
    }
    is_stale_ = false;
    workspace_.free_stale_analyses();
  }

  Connection connection_;
  Workspace workspace_;
  State state_ = State::New;
  bool is_stale_ = false;
  std::vector<std::string> uris_with_diagnostics_;
};

}  // namespace

int serve() { return Server().run(); }

}  // namespace tenure::tools::lsp

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("tenure").get("path"), args: ["lsp"] };
  client = new LanguageClient("tenure", "Tenure", server, {
    documentSelector: [{ scheme: "file", language: "tenure" }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/{*.tn,tenure.toml,tenure.lock}") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();

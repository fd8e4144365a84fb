-- Drives the server through Neovim's own client. A failed assertion makes Neovim exit with 1.
local function request(method, params)
  params.textDocument = vim.lsp.util.make_text_document_params()
  local _, answer = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 20000)))
  return answer.result
end

local function wait_for_errors(count)
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == count end), "no diagnostics came")
  return vim.diagnostic.get(0)
end

local function session()
  vim.cmd("edit main.tn")
  local misspelt = wait_for_errors(1)[1]
  assert(vim.api.nvim_buf_get_lines(0, 2, 3, true)[1]:sub(misspelt.col + 1, misspelt.end_col) == "counts")

  local start = { line = 2, character = 0 }
  local fixes = request("codeAction", { range = { start = start, ["end"] = start }, context = { diagnostics = {} } })
  vim.lsp.util.apply_workspace_edit(fixes[1].edit, "utf-16")
  wait_for_errors(0)

  vim.fn.search("count")
  local renaming = vim.lsp.util.make_position_params()
  renaming.newName = "größe"
  vim.lsp.util.apply_workspace_edit(request("rename", renaming), "utf-16")
  vim.lsp.util.apply_text_edits(request("formatting", { options = {} }), vim.api.nvim_get_current_buf(), "utf-16")
  vim.cmd("write")
end

local ok, why = pcall(session)
if not ok then io.stderr:write(tostring(why)) end
vim.cmd(ok and "qall!" or "cquit")

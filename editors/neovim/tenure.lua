-- Put this file in ~/.config/nvim/plugin/. `vim.g.tenure_path` may name the compiler.
local client

vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = "*.tn",
  callback = function(event)
    vim.bo[event.buf].filetype = "tenure"
    vim.bo[event.buf].syntax = "rust"
    vim.bo[event.buf].commentstring = "// %s"
    if not (client and vim.lsp.get_client_by_id(client)) then
      -- Before Neovim 0.8 there is only `start_client`.
      local start = vim.lsp.start or vim.lsp.start_client
      client = start({ name = "tenure", cmd = { vim.g.tenure_path or "tenure", "lsp" } })
    end
    vim.lsp.buf_attach_client(event.buf, client)
  end,
})

local handlers = require('askdf.handlers')

---@type vim.lsp.Config
return {
  cmd = { 'askdf', 'lsp' },
  -- Tables have many file types, so the name decides. With no root, one server and one model serve all.
  root_dir = function(buffer, attach)
    if require('askdf').serves(vim.api.nvim_buf_get_name(buffer)) then
      attach(nil)
    end
  end,
  before_init = function(params, config)
    params.initializationOptions = { extensions = true, settings = vim.tbl_get(config, 'settings', 'askdf') }
  end,
  -- The server can only edit a version that it has seen.
  flags = { debounce_text_changes = 20 },
  handlers = handlers,
  on_attach = function(_, buffer)
    require('askdf').attach(buffer)
  end,
  on_exit = vim.schedule_wrap(function()
    require('askdf.display').clear_jobs()
    vim.g.askdf_status = nil
  end),
}

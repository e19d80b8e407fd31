local M = {}

function M.check()
  vim.health.start('askdf')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('This Neovim is too old.', 'Install Neovim 0.11 or later.')
  end
  local command = vim.lsp.config.askdf.cmd
  if type(command) ~= 'table' or vim.fn.executable(command[1]) == 0 then
    return vim.health.error(
      'The askdf program was not found.',
      "Put it on PATH, or name it: vim.lsp.config('askdf', { cmd = { '/path/to/askdf', 'lsp' } })"
    )
  end
  vim.health.ok('Program: ' .. vim.fn.exepath(command[1]))
  if vim.g.askdf_status then
    vim.health.ok('The server is running. Model: ' .. vim.g.askdf_status)
  else
    vim.health.info('The server starts when you open a table or a notebook.')
  end

  vim.health.start('askdf doctor')
  local doctor = vim.system({ command[1], 'doctor' }, { text = true }):wait(60000)
  local report = doctor.code == 0 and vim.health.ok or vim.health.warn
  report(vim.trim(doctor.stdout .. doctor.stderr))
end

return M

if vim.g.loaded_askdf or vim.fn.has('nvim-0.11') == 0 then
  return
end
vim.g.loaded_askdf = true

for name, link in pairs({
  AskdfQuestion = 'Title',
  AskdfStage = 'DiagnosticInfo',
  AskdfProgram = 'Comment',
  AskdfAnswer = 'DiagnosticOk',
  AskdfError = 'DiagnosticError',
  AskdfEvidence = 'LspReferenceText',
}) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end

vim.api.nvim_create_user_command('Ask', function(command)
  require('askdf').ask(command.args)
end, { nargs = '?', desc = 'Ask a question about this table' })

vim.api.nvim_create_user_command('Askdf', function(command)
  require('askdf').command(command.args)
end, {
  nargs = 1,
  desc = 'Act on this notebook or table',
  complete = function(word, line)
    return require('askdf').complete(word, line)
  end,
})

local group = vim.api.nvim_create_augroup('askdf', {})

vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = 'markdown',
  desc = 'Keep the tables in hovers aligned',
  callback = vim.schedule_wrap(function(event)
    require('askdf.display').unwrap_hover(event.buf)
  end),
})

vim.api.nvim_create_autocmd('CmdlineChanged', {
  group = group,
  pattern = ':',
  desc = 'Warm the model while the question is typed',
  callback = function()
    if vim.fn.getcmdline() == 'Ask ' then
      require('askdf').warm()
    end
  end,
})

vim.lsp.enable('askdf')
